//! Compiles operators and built-in functions, specialized by operand type.

use super::Compiler;
use super::builder::Destination;
use super::chunks::ChunkRequest;
use super::encounter::StopCondition;
use super::numbers::{Predicate, create_clamp_bounds_error};
use super::operand::{CheckParts, Operand, Val};
use crate::bytecode::{Op, QueryScope, RollDetail, global, header};
use crate::program::{BuiltIn, Comparison, Effect, Expr, ExprKind, FieldId, KindId, Part, Type};
use crate::value::{Operation, RuntimeError};

impl Compiler<'_, '_> {
    /// Compiles a call of a built-in with `arguments` for `destination`. Boolean built-ins compile directly to
    /// predicates.
    pub fn compile_built_in(&mut self, built_in: BuiltIn, arguments: &[Expr], destination: Destination) -> Val {
        use BuiltIn::*;
        let predicate = match (built_in, destination) {
            (Not, Destination::Jump(jump_if, label)) => {
                return self.compile_expr(&arguments[0], Destination::Jump(!jump_if, label));
            }
            (Not, _) => Predicate::new_nonzero(self.compile_operand(&arguments[0])).to_negated(),
            (Compare(comparison), _) => match (&arguments[0].kind, &arguments[1].kind) {
                (ExprKind::BuiltIn(Count, list), &ExprKind::Integer(bound)) => Predicate::new(
                    comparison,
                    self.compile_count(&list[0], bound.checked_add(1)),
                    Operand::from_constant(bound),
                ),
                _ => {
                    let operands = self.compile_values(arguments);
                    self.compile_comparison(comparison, operands[0], operands[1], get_comparison_type(arguments))
                }
            },
            (Success, _) => {
                let check = self.compile_value(&arguments[0]);
                let CheckParts { high, low, .. } = self.split_check(check);
                Predicate::new_less_or_equal(low, high)
            }
            (Is(kind), _) => {
                let creature = self.compile_operand(&arguments[0]);
                self.compile_kind_test(creature, kind)
            }
            (Has(condition), _) => {
                let creature = self.compile_operand(&arguments[0]);
                Predicate::new_nonzero(
                    self.layout
                        .get_condition_offset(condition)
                        .map_or(Operand::ZERO, |offset| self.emit_load(Some(creature), offset)),
                )
            }
            _ => {
                let value = self.compile_value_built_in(built_in, arguments);
                return self.apply_destination(value, destination);
            }
        };
        self.compile_predicate(predicate, destination)
    }

    /// Returns a predicate that compares `a` with `b`, both of type `ty`. Heap values are compared structurally.
    pub fn compile_comparison(&mut self, comparison: Comparison, a: Val, b: Val, ty: &Type) -> Predicate {
        if *ty == Type::Fraction {
            return self.compile_fraction_comparison(comparison, a, b);
        }
        let (a, b) = (self.materialize_word(a), self.materialize_word(b));
        // Every empty list and empty text is the word 0.
        let either_is_empty =
            matches!(ty, Type::List(_) | Type::Text) && (a.as_constant() == Some(0) || b.as_constant() == Some(0));
        if ty.is_immediate() || either_is_empty {
            return Predicate::new(comparison, a, b);
        }
        let folded = a
            .as_constant()
            .zip(b.as_constant())
            .and_then(|(a, b)| self.heap.is_deep_equal(self.program, ty, a, b).ok());
        let is_equal = folded.map_or_else(
            || {
                let (a, b, ty) = (self.materialize_slot(a), self.materialize_slot(b), self.intern_type(ty));
                self.emit_with_result(|dst| Op::DeepEqual { dst, a, b, ty })
            },
            |is_equal| Operand::from_constant(is_equal.into()),
        );
        Predicate::new(comparison, is_equal, Operand::from_constant(1))
    }

    /// Returns a predicate for whether `creature` is of `kind`, as a range check on its class index.
    pub fn compile_kind_test(&mut self, creature: Operand, kind: KindId) -> Predicate {
        let (possible_classes, kind_classes) =
            (creature.get_class_range(), self.layout.kind_classes[kind.index()].clone());
        if kind_classes.is_empty() || possible_classes.is_empty() {
            return Predicate::new_nonzero(Operand::ZERO);
        }
        if self.program.is_trait(kind) {
            return self.compile_trait_test(creature, kind);
        }
        let class = self
            .emit_load(Some(creature), header::CLASS)
            .with_bounds(possible_classes.start.into(), i64::from(possible_classes.end) - 1);
        let (first, last) = (
            Operand::from_constant(kind_classes.start.into()),
            Operand::from_constant(i64::from(kind_classes.end) - 1),
        );
        match (possible_classes.start >= kind_classes.start, possible_classes.end <= kind_classes.end) {
            (true, _) => Predicate::new_less_or_equal(class, last),
            (_, true) => Predicate::new_less_or_equal(first, class),
            _ => Predicate::new_equal(self.compile_clamp(class, first, last), class),
        }
    }

    /// Compiles `a + b`, or `a - b` if `subtract` is true, where `a` has type `ty`.
    pub fn compile_add_or_subtract(&mut self, a: Val, b: Val, ty: &Type, subtract: bool) -> Val {
        match ty {
            Type::Fraction => self.compile_fraction_arithmetic(
                if subtract { Operation::SubtractFractions } else { Operation::AddFractions },
                a,
                b,
            ),
            Type::Dice => self.compile_dice_addition(a, b, subtract),
            Type::List(_) if self.is_specialized_tier() => self.concatenate_virtual_lists(a, b),
            Type::Check => {
                let parts = self.split_check(a);
                let high = self.compile_add_or_subtract(parts.high.into(), b, &Type::Number, subtract);
                Val::Check(CheckParts { high: self.materialize_word(high), ..parts })
            }
            _ => {
                let (a, b) = (self.materialize_word(a), self.materialize_word(b));
                Val::Word(match ty {
                    Type::Text => self.compile_operation(Operation::ConcatTexts, a, b),
                    Type::List(_) => self.compile_operation(Operation::ConcatLists, a, b),
                    _ if subtract => self.compile_subtract(a, b),
                    _ => self.compile_add(a, b),
                })
            }
        }
    }

    /// Compiles a non-predicate `built_in` and returns its value, keeping fractions, dice and checks in decomposed form
    /// where possible.
    fn compile_value_built_in(&mut self, built_in: BuiltIn, arguments: &[Expr]) -> Val {
        use BuiltIn::*;
        match built_in {
            Floor => return self.compile_rounding(Operation::Floor, &arguments[0]).into(),
            Ceil => return self.compile_rounding(Operation::Ceil, &arguments[0]).into(),
            Nearest => return self.compile_rounding(Operation::RoundNearest, &arguments[0]).into(),
            Check { under } => return self.compile_check(&arguments[0], &arguments[1], arguments.get(2), under),
            Roll | Faces => {
                let need = if built_in == Faces { RollDetail::Faces } else { RollDetail::Total };
                return self.compile_roll(&arguments[0], arguments.get(1), need).0.into();
            }
            Count => return self.compile_count(&arguments[0], None).into(),
            First => return self.compile_first_item(&arguments[0]),
            Ask => return self.compile_ask(arguments),
            _ => {}
        }
        let values = self.compile_values(arguments);
        let ty = arguments.first().map_or(&Type::Nothing, |first| &first.ty);
        let [a, b] = [0, 1].map(|index| values.get(index).copied().unwrap_or(Val::NOTHING));
        let known_value = match built_in {
            At => self.peek_item(a, b),
            Contains => self.try_unroll_contains(a, b, &arguments[1].ty),
            _ => None,
        };
        if let Some(value) = known_value {
            return value;
        }
        match (built_in, ty) {
            (Add | Subtract, _) => self.compile_add_or_subtract(a, b, ty, built_in == Subtract),
            (Multiply, Type::Fraction) => self.compile_fraction_arithmetic(Operation::MultiplyFractions, a, b),
            (Divide, _) => self.compile_fraction_arithmetic(Operation::DivideFractions, a, b),
            (Min, Type::Fraction) => self.select_fraction(Comparison::LessOrEqual, a, b),
            (Max, Type::Fraction) => self.select_fraction(Comparison::GreaterOrEqual, a, b),
            (Clamp, Type::Fraction) => {
                let bounds_are_ordered = self.compile_fraction_comparison(Comparison::LessOrEqual, b, values[2]);
                self.emit_assertion(bounds_are_ordered, create_clamp_bounds_error);
                let lower_bounded = self.select_fraction(Comparison::GreaterOrEqual, a, b);
                self.select_fraction(Comparison::LessOrEqual, lower_bounded, values[2])
            }
            (Foes(kind), _) => {
                let creature = self.materialize_word(a);
                self.compile_active_creatures(creature, kind, false, false)
            }
            (ToFraction, _) => Val::Ratio(self.materialize_word(a), 1),
            (ToDice, _) => Val::Dice(Operand::ZERO, self.materialize_word(a)),
            (Natural | Total | Target | Margin, _) => self.compile_check_property(built_in, a),
            _ => {
                let words: Vec<Operand> = values.into_iter().map(|value| self.materialize_word(value)).collect();
                self.compile_word_built_in(built_in, &words, arguments).into()
            }
        }
    }

    /// Compiles `built_in` on `words`, which are its evaluated `arguments`, and returns the result.
    fn compile_word_built_in(&mut self, built_in: BuiltIn, words: &[Operand], arguments: &[Expr]) -> Operand {
        use BuiltIn::*;
        let [a, b] = [0, 1].map(|index| words.get(index).copied().unwrap_or(Operand::ZERO));
        let is_fraction = arguments.first().is_some_and(|first| first.ty == Type::Fraction);
        let operation = match built_in {
            Multiply => return self.compile_multiply(a, b),
            Min => return self.compile_min(a, b),
            Max => return self.compile_max(a, b),
            Clamp => return self.compile_clamp(a, b, words[2]),
            Power if is_fraction => Operation::FractionPower,
            Power if b.as_constant() == Some(2) => return self.compile_multiply(a, a),
            Power => Operation::Power,
            Mod => Operation::Mod,
            Abs if is_fraction => Operation::FractionAbs,
            Abs => return self.compile_abs(a),
            Of => Operation::RepeatDice,
            WithCount => Operation::WithDiceCount,
            WithSides => Operation::WithDiceSides,
            DiceMin => Operation::DiceMin,
            DiceMax => Operation::DiceMax,
            DiceAverage => Operation::DiceAverage,
            DiceModifier => Operation::DiceModifier,
            DiceOnly => Operation::WithoutDiceModifier,
            Range => Operation::Range,
            Last => Operation::LastItem,
            At => Operation::ItemAt,
            Rung => Operation::Rung,
            Take => Operation::Take,
            Random => return self.compile_random_item(a),
            Without => return self.remove_first_equal(a, b, &arguments[1].ty),
            Contains => {
                let (list, item, ty) =
                    (self.materialize_slot(a), self.materialize_slot(b), self.intern_type(&arguments[1].ty));
                return self.emit_with_result(|dst| Op::Contains { dst, list, item, ty });
            }

            Allies(kind) => {
                let side = self.compile_creature_list(Some(a), kind, QueryScope::OwnSide);
                return self.compile_operation(Operation::Without, side, a);
            }
            All(kind) => {
                return self.compile_creature_list(
                    None,
                    kind,
                    if self.program.is_subkind(kind, KindId::SQUARE) {
                        QueryScope::Squares
                    } else {
                        QueryScope::AllSides
                    },
                );
            }
            Square => {
                let (x, y) = (self.materialize_slot(a), self.materialize_slot(b));
                return self.emit_with_result(|dst| Op::GetSquare { dst, x, y });
            }
            Neighbors => {
                let square = self.materialize_slot(a);
                return self.emit_with_result(|dst| Op::Neighbors { dst, square });
            }
            Line => {
                let (start, end) = (self.materialize_slot(a), self.materialize_slot(b));
                return self.emit_with_result(|dst| Op::Line { dst, start, end });
            }
            Distance => {
                let [columns, rows] = [FieldId::X, FieldId::Y].map(|field| {
                    let [start, end] =
                        [a, b].map(|square| self.compile_field_operand(Some(square), field, Part::Value));
                    let difference = self.compile_subtract(start, end);
                    self.compile_abs(difference)
                });
                return self.compile_max(columns, rows);
            }
            LastOutcome => return self.snapshot_operand(Operand::from_state_offset(global::OUTCOME)),
            Fight => return self.emit_chunk_call(ChunkRequest::Rounds(StopCondition::Outcome), &[]),
            _ => {
                self.compile_statement_built_in(built_in, words, arguments);
                return Operand::ZERO;
            }
        };
        self.compile_operation(operation, a, b)
    }

    /// Compiles a `built_in` that returns no value. `words` are its evaluated `arguments`.
    fn compile_statement_built_in(&mut self, built_in: BuiltIn, words: &[Operand], arguments: &[Expr]) {
        use BuiltIn::*;
        let request = match built_in {
            Gain(condition, duration) => {
                return self.compile_gain(words[0], condition, duration, words.get(1).copied());
            }
            Lose(condition) => return self.compile_lose(words[0], condition),
            Leave => return self.compile_departure(words[0]),
            Turn => ChunkRequest::Turn { extra: !self.scope.continues_after_end },
            PlayRound => ChunkRequest::Rounds(StopCondition::RoundEnd),
            NextTurn => ChunkRequest::Rounds(StopCondition::Turn),
            Act => ChunkRequest::Act,
            _ => {
                for (&word, argument) in words.iter().zip(arguments) {
                    let slot = self.materialize_slot(word);
                    let op = match built_in {
                        End => Op::End { outcome: slot },
                        Rolling => Op::QueueFace { face: slot },
                        _ => Op::QueueAnswer { answer: slot, ty: self.intern_type(&argument.ty) },
                    };
                    self.emit_op(op);
                }
                return;
            }
        };
        self.emit_chunk_call(request, words);
    }

    /// Compiles `ask`. `arguments` are the question, the default and optionally the allowed answers.
    fn compile_ask(&mut self, arguments: &[Expr]) -> Val {
        let only_reads = |this: &Self, skipped: &Expr| this.get_max_effect(skipped) == Effect::Reads;
        // A simulation has no source of answers, so the result is the default.
        if self.scenario.plays
            && !self.scenario.narrated
            && only_reads(self, &arguments[0])
            && arguments.get(2).is_none_or(|options| only_reads(self, options))
        {
            return self.compile_value(&arguments[1]);
        }
        // A range is passed as its two bounds, because it may exceed the list length limit.
        let (options, is_range) = match arguments.get(2).map(|options| &options.kind) {
            Some(ExprKind::BuiltIn(BuiltIn::Range, bounds)) => (&bounds[..], true),
            _ => (&arguments[2..], false),
        };
        let words = self.compile_operands(arguments[..2].iter().chain(options));
        let options = if is_range {
            self.compile_list(&words[2..])
        } else {
            words.get(2).copied().unwrap_or(Operand::from_constant(-1))
        };
        let (question, options) = (self.materialize_slot(words[0]), self.materialize_slot(options));
        let (answer, ty) = (self.create_variable(words[1]).slot, self.intern_type(&arguments[1].ty));
        self.emit_op(Op::Ask { answer, question, options, is_range, ty });
        Operand::new(answer).into()
    }

    /// Compiles a uniform choice from `list`, by rolling a die with one side per item.
    fn compile_random_item(&mut self, list: Operand) -> Operand {
        let count = self.compile_list_length(list);
        self.emit_assertion(Predicate::new_nonzero(count), RuntimeError::new_empty_list);
        let die = self.compile_operation(Operation::DieWithSides, count, Operand::ZERO);
        let (index, _) = self.compile_dice_value(die.into(), RollDetail::Total, Vec::new());
        self.compile_operation(Operation::ItemAt, list, index)
    }
}

/// Returns the type at which the two `operands` are compared. An empty list literal takes the type of the other
/// operand.
pub fn get_comparison_type(operands: &[Expr]) -> &Type {
    let is_undetermined =
        |ty: &Type| std::iter::successors(Some(ty), |ty| ty.get_item_type()).last() == Some(&Type::Never);
    if is_undetermined(&operands[0].ty) { &operands[1].ty } else { &operands[0].ty }
}
