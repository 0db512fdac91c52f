//! Compiles expressions, dispatching on their kind.

use super::Compiler;
use super::builder::Destination;
use super::numbers::Predicate;
use super::operand::{Operand, Val};
use crate::bytecode::Op;
use crate::program::*;
use crate::stack::ensure_stack;
use crate::value::{Operation, RuntimeError};

impl Compiler<'_, '_> {
    /// Compiles `expr` and returns its value, which may be decomposed.
    pub fn compile_value(&mut self, expr: &Expr) -> Val {
        self.compile_expr(expr, Destination::Value)
    }

    /// Compiles `expr` and returns its value as a single word.
    pub fn compile_operand(&mut self, expr: &Expr) -> Operand {
        let value = self.compile_value(expr);
        self.materialize_word(value)
    }

    /// Compiles `exprs` from left to right, copying each value that a later expression could overwrite.
    pub fn compile_values<'e>(&mut self, exprs: impl IntoIterator<Item = &'e Expr>) -> Vec<Val> {
        let exprs: Vec<&Expr> = exprs.into_iter().collect();
        let last_effect_index =
            (1..exprs.len()).rfind(|&index| self.get_max_effect(exprs[index]) == Effect::Mutates).unwrap_or(0);
        // A loop, because iterator adapters would double the frames of this recursion, and a browser's stack is small.
        let mut values = Vec::with_capacity(exprs.len());
        for (index, expr) in exprs.into_iter().enumerate() {
            let value = self.compile_value(expr);
            values.push(if index < last_effect_index { self.snapshot_value(value) } else { value });
        }
        values
    }

    /// The same as [`Compiler::compile_values`], with each value lowered to a single word.
    pub fn compile_operands<'e>(&mut self, exprs: impl IntoIterator<Item = &'e Expr>) -> Vec<Operand> {
        self.compile_values(exprs).into_iter().map(|value| self.materialize_word(value)).collect()
    }

    /// Returns the strongest effect that `expr` may have. Assigning a local counts as a change.
    pub fn get_max_effect(&self, expr: &Expr) -> Effect {
        use BuiltIn::*;
        let program = self.program;
        let mut max_effect = Effect::Reads;
        expr.visit_preorder(&mut |expr| {
            max_effect = max_effect.max(match &expr.kind {
                ExprKind::Call(Call { callee: Callee::Function(function), .. }) => program[*function].effect,
                ExprKind::Call(Call { callee: Callee::Routine(routine), .. }) => {
                    let Routine { versions, hooks, .. } = &program[*routine];
                    let effects = versions
                        .iter()
                        .map(|&version| program[version].effect)
                        .chain(hooks.iter().map(|&hook| program[hook].max_effect));
                    effects.max().unwrap_or(Effect::Reads)
                }
                ExprKind::BuiltIn(Roll | Faces | Check { .. } | Random | Ask, _) => Effect::Rolls,
                ExprKind::BuiltIn(
                    Gain(..) | Lose(_) | End | Turn | PlayRound | Fight | NextTurn | Act | Leave | Rolling | Answering,
                    _,
                )
                | ExprKind::Assign(..)
                | ExprKind::AssignLocal(..)
                | ExprKind::Spawn { .. }
                | ExprKind::Join { .. }
                | ExprKind::Say(_)
                | ExprKind::Hook(_) => Effect::Mutates,
                _ => Effect::Reads,
            });
        });
        max_effect
    }

    /// Adapts `value` to `destination`: returns it, discards it or branches on it.
    pub fn apply_destination(&mut self, value: Val, destination: Destination) -> Val {
        match destination {
            Destination::Value => value,
            Destination::Discard => Val::NOTHING,
            Destination::Jump(..) => {
                let word = self.materialize_word(value);
                self.compile_predicate(Predicate::new_nonzero(word), destination)
            }
        }
    }

    /// Compiles an expression for `destination`, with its span as the debug location. Emits nothing if the position is
    /// unreachable.
    pub fn compile_expr(&mut self, expr: &Expr, destination: Destination) -> Val {
        self.enforce_op_limit();
        if self.builder.is_unreachable {
            return Val::NOTHING;
        }
        self.expression_count += 1;
        let outer = (self.scope.span.replace(expr.span), self.scope.location.take());
        let destination = if expr.ty == Type::Nothing { Destination::Discard } else { destination };
        let value = self.try_compile_for_odds(expr, destination);
        let value = value.unwrap_or_else(|| {
            ensure_stack(|| match &expr.kind {
                ExprKind::Get(place) => self.compile_place_read(place, destination),
                ExprKind::Call(call) => self.compile_call(call, destination),
                ExprKind::BuiltIn(built_in, arguments) => self.compile_built_in(*built_in, arguments, destination),
                ExprKind::ListOperation { operation: method, list, item, body } => {
                    self.compile_list_method(*method, list, *item, body, destination)
                }
                ExprKind::And(a, b) => self.compile_short_circuit(a, b, false, destination),
                ExprKind::Or(a, b) => match destination {
                    Destination::Jump(jump_if, label) if self.try_emit_condition_jump(expr, jump_if, label) => {
                        Val::NOTHING
                    }
                    _ => self.compile_short_circuit(a, b, true, destination),
                },
                ExprKind::If { condition, then, otherwise } => {
                    self.compile_if(condition, then, otherwise.as_deref(), destination)
                }
                ExprKind::Rows(rows) => self.compile_rows(rows, &expr.ty, destination),
                ExprKind::Block(statements) => self.compile_block(statements, destination),
                _ => {
                    let value = self.compile_context_free_expr(expr);
                    self.apply_destination(value, destination)
                }
            })
        });
        (self.scope.span, self.scope.location) = outer;
        if destination == Destination::Value && !self.builder.is_unreachable {
            self.refine_by_type(value, &expr.ty)
        } else {
            value
        }
    }

    /// Compiles an `expr` whose code does not depend on its destination, and returns its value.
    fn compile_context_free_expr(&mut self, expr: &Expr) -> Val {
        let word = match &expr.kind {
            ExprKind::Integer(word) => Operand::from_constant(*word),
            ExprKind::Fraction(fraction) => {
                let word = self.heap.alloc_fraction(fraction.clone());
                self.unwrap_constant(word)
            }
            ExprKind::Text(text) => self.intern_text(text),
            ExprKind::Dice(dice) => {
                let word = self.heap.intern_dice(dice.clone()).map(|handle| handle.0);
                self.unwrap_constant(word)
            }
            ExprKind::Interpolate(parts) => self.compile_interpolation(parts),
            ExprKind::List(items) => {
                let items = self.compile_values(items);
                return self.compile_list_literal(items);
            }
            ExprKind::Record { record, base, fields } => return self.compile_record(*record, base.as_deref(), fields),
            ExprKind::RecordField(record, index) => {
                let record = self.compile_value(record);
                return self.compile_record_field(record, *index);
            }
            ExprKind::Local(local) => return self.read_variable(self.scope.locals[local.0 as usize]),
            ExprKind::SelfRef => self.scope.receiver.unwrap_or(Operand::ZERO),
            ExprKind::Param(param) => return self.compile_param(*param),
            ExprKind::Entry(entry) => self.compile_entry_ref(*entry),
            ExprKind::Path { from, to, item, exits } => self.compile_path_search(from, to, *item, exits),
            ExprKind::Spawn { kind, entry, values, beside } => self.compile_spawn(*kind, *entry, values, beside),
            ExprKind::Join { kind, entry, side } => self.compile_join_side(*kind, *entry, *side),
            ExprKind::Hook(hook) => {
                let variables = self.scope.locals[..self.program[*hook].variables.len()].to_vec();
                self.compile_hook_call(*hook, &variables)
            }
            ExprKind::Average(body) => self.compile_average(body),
            _ => {
                self.compile_unit_expr(expr);
                Operand::ZERO
            }
        };
        word.into()
    }

    /// Compiles an `expr` that has no value, such as an assignment, a loop or an assertion.
    fn compile_unit_expr(&mut self, expr: &Expr) {
        match &expr.kind {
            ExprKind::Let(local, value) => {
                let value = self.compile_value(value);
                self.bind_local(*local, value);
            }
            ExprKind::AssignLocal(local, operator, value) => {
                let (assigned, variable) = (self.compile_value(value), self.scope.locals[local.0 as usize]);
                let ty = self
                    .scope
                    .function
                    .map_or(&value.ty, |function| &self.program[function].locals[local.0 as usize].ty);
                let value = self.apply_assignment_operator(*operator, self.read_variable(variable), assigned, ty);
                self.assign_variable(variable, value);
            }
            ExprKind::Assign(place, operator, value) => self.compile_field_assignment(place, *operator, value),
            ExprKind::For { item, list, body } => self.compile_for_loop(*item, list, body),
            ExprKind::Repeat { count, body } => self.compile_repeat_loop(count, body),
            ExprKind::Break | ExprKind::Continue => {
                if let Some(&(end, next)) = self.scope.loops.last() {
                    self.emit_jump(if matches!(expr.kind, ExprKind::Break) { end } else { next });
                }
            }
            ExprKind::Return(value) => {
                let value = value
                    .as_ref()
                    .map_or(Val::NOTHING, |value| self.compile_expr(value, self.scope.return_join.destination));
                let mut return_join = self.scope.return_join;
                self.jump_to_join(&mut return_join, value);
                self.scope.return_join = return_join;
            }
            ExprKind::Say(text) if self.scenario.narrated => self.compile_say(text),
            ExprKind::Require { condition, message } => self.compile_require(condition, message),
            ExprKind::Expect(condition) => self.compile_expect(condition),
            ExprKind::ExpectRefused { text, body } => self.compile_expect_refused(text.as_deref(), body),
            _ => {}
        }
    }

    /// Binds `local` to `value`. A local that is reassigned gets its own register.
    pub fn bind_local(&mut self, local: LocalId, value: Val) {
        let is_mutable =
            self.scope.function.is_some_and(|function| self.program[function].locals[local.0 as usize].is_assigned);
        self.scope.locals[local.0 as usize] =
            if is_mutable { self.declare_local(value) } else { self.snapshot_value(value) };
    }

    /// Returns the value that results from applying `operator` (`=`, `+=` or `-=`) to `old_value` and `assigned`.
    pub fn apply_assignment_operator(&mut self, operator: Assign, old_value: Val, assigned: Val, ty: &Type) -> Val {
        if operator == Assign::Set {
            assigned
        } else {
            self.compile_add_or_subtract(old_value, assigned, ty, operator == Assign::Subtract)
        }
    }

    /// Compiles the concatenation of the text forms of `parts`.
    fn compile_interpolation(&mut self, parts: &[Expr]) -> Operand {
        let mut text = Operand::ZERO;
        for part in parts {
            let word = self.compile_operand(part);
            let part_text = self.compile_to_text(word, &part.ty);
            text = if text.as_constant() == Some(0) {
                self.snapshot_operand(part_text)
            } else {
                self.compile_operation(Operation::ConcatTexts, text, part_text)
            };
        }
        text
    }

    /// Compiles the conversion of `word`, of type `ty`, to text.
    pub fn compile_to_text(&mut self, word: Operand, ty: &Type) -> Operand {
        if *ty == Type::Text {
            return word;
        }
        let (a, ty) = (self.materialize_slot(word), self.intern_type(ty));
        self.emit_with_result(|dst| Op::ToText { dst, a, ty })
    }

    /// Compiles a read of a param, folding it to a constant where possible.
    fn compile_param(&mut self, param: ParamId) -> Val {
        let Some(function) = self.settings.get_param_function(param) else {
            let name = &self.program[param].decl.name;
            self.emit_error(
                RuntimeError::from_message(format!("the param `{name}` has no value"))
                    .with_help(format!("give it one with `set {name} = …`")),
            );
            return Val::NOTHING;
        };
        if !self.constant_params.contains_key(&param) {
            // The placeholder stops infinite recursion: a param that depends on itself fails at run time instead.
            self.constant_params.insert(param, None);
            let word =
                self.try_evaluate_constant(|this| this.compile_direct_call(function, None, &[], Destination::Value));
            self.constant_params.insert(param, word);
        }
        match self.constant_params[&param] {
            Some(word) => Operand::from_constant(word).into(),
            None => self.with_rows_suppressed(|this| this.compile_direct_call(function, None, &[], Destination::Value)),
        }
    }

    /// Returns the constant operand for an entry, or emits an error if the encounter contains only copies of it.
    pub fn compile_entry_ref(&mut self, entry: EntryId) -> Operand {
        let offset =
            self.layout.entry_offsets.get(&entry).filter(|_| !self.reachability.copy_only_entries.contains(&entry));
        let Some(&offset) = offset else {
            let Entry { decl, kind, .. } = &self.program[entry];
            let help = format!("pick one of the copies, as in `all({}).first`", self.program[*kind].decl.name);
            self.emit_error(
                RuntimeError::from_message(format!("only copies of `{}` are in this encounter", decl.name))
                    .with_help(help),
            );
            return Operand::ZERO;
        };
        self.narrow_classes(Operand::from_constant(offset.into()), 0..u32::MAX)
    }
}
