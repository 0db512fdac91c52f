//! Compiles conditionals, blocks, loops and test statements.

use super::Compiler;
use super::builder::{Destination, JoinPoint, Label};
use super::built_ins::get_comparison_type;
use super::calls::count_nodes;
use super::chunks::ChunkRequest;
use super::iteration::ItemStream;
use super::operand::{Operand, Val};
use crate::bytecode::{CatchKind, EventTemplate, ExceptionHandler, Op, RowInput};
use crate::program::*;
use crate::value::{RuntimeError, RuntimeErrorKind};

impl Compiler<'_, '_> {
    /// Compiles `condition` as a jump to `label` if it is false.
    pub fn compile_jump_if_false(&mut self, condition: &Expr, label: Label) {
        self.compile_expr(condition, Destination::Jump(false, label));
    }

    /// Compiles `a or b` if `short_circuit_value` is true, and `a and b` if it is false.
    pub fn compile_short_circuit(
        &mut self,
        a: &Expr,
        b: &Expr,
        short_circuit_value: bool,
        destination: Destination,
    ) -> Val {
        if matches!(destination, Destination::Jump(jump_if, _) if jump_if == short_circuit_value) {
            self.compile_expr(a, destination);
            return self.compile_expr(b, destination);
        }
        let short_circuit = self.create_label();
        self.compile_expr(a, Destination::Jump(short_circuit_value, short_circuit));
        let value = self.compile_expr(b, destination);
        if !self.is_label_used(short_circuit) {
            return value;
        }
        let mut join = JoinPoint::new(destination);
        self.jump_to_join(&mut join, value);
        self.bind_label(short_circuit);
        self.finish_join(join, Operand::from_constant(short_circuit_value.into()).into())
    }

    /// Compiles the result expression of a block or branch: as a statement if `destination` discards it, otherwise as
    /// an expression.
    fn compile_tail_expr(&mut self, expr: &Expr, destination: Destination) -> Val {
        if destination == Destination::Discard {
            self.compile_statement(expr)
        } else {
            self.compile_expr(expr, destination)
        }
    }

    /// Compiles an `if` with the branches `then` and `otherwise`, omitting a branch that is statically unreachable.
    pub fn compile_if(
        &mut self,
        condition: &Expr,
        then: &Expr,
        otherwise: Option<&Expr>,
        destination: Destination,
    ) -> Val {
        let else_label = self.create_label();
        self.compile_jump_if_false(condition, else_label);
        let narrowed = self.narrow_local_bounds(condition);
        let value = self.compile_tail_expr(then, destination);
        narrowed.into_iter().for_each(|(local, value)| self.scope.locals[local] = value);
        if !self.is_label_used(else_label) {
            return value;
        }
        let mut join = JoinPoint::new(destination);
        self.jump_to_join(&mut join, value);
        self.bind_label(else_label);
        let else_value = otherwise.map_or(Val::NOTHING, |otherwise| self.compile_tail_expr(otherwise, destination));
        self.finish_join(join, else_value)
    }

    /// If `condition` compares an immutable local with a constant, narrows the local's interval for the true branch.
    /// Returns the local's index and previous value, for the caller to restore.
    fn narrow_local_bounds(&mut self, condition: &Expr) -> Option<(usize, Val)> {
        let ExprKind::BuiltIn(BuiltIn::Compare(comparison), operands) = &condition.kind else { return None };
        let (&ExprKind::Local(local), &ExprKind::Integer(bound)) = (&operands[0].kind, &operands[1].kind) else {
            return None;
        };
        let (low, high) = match comparison {
            Comparison::Greater => (bound.checked_add(1)?, i64::MAX),
            Comparison::GreaterOrEqual => (bound, i64::MAX),
            Comparison::Less => (i64::MIN, bound.checked_sub(1)?),
            Comparison::LessOrEqual => (i64::MIN, bound),
            Comparison::Equal | Comparison::NotEqual => return None,
        };
        let value = &mut self.scope.locals[local.0 as usize];
        let &mut Val::Word(word @ Operand { is_volatile: false, .. }) = value else { return None };
        Some((local.0 as usize, std::mem::replace(value, word.with_bounds(low, high).into())))
    }

    /// Compiles the rows of a table or ladder as a chain of conditionals with result type `ty`, narrating the matched
    /// row if required.
    pub fn compile_rows(&mut self, rows: &[Row], ty: &Type, destination: Destination) -> Val {
        let narrated_function =
            self.scope.function.filter(|_| self.scenario.narrated && !self.scope.flags.suppresses_rows);
        let narrates_result = narrated_function.is_some() && !matches!(ty, Type::Nothing | Type::Never);
        let (input, input_words) =
            narrated_function.map(|function| self.compile_row_input(function, rows)).unwrap_or_default();
        let mut join = JoinPoint::new(destination);
        for (index, row) in rows.iter().enumerate() {
            let next = self.create_label();
            // The last row always matches, but its condition may still roll dice.
            if index + 1 < rows.len() {
                self.compile_jump_if_false(&row.condition, next);
            } else if self.get_max_effect(&row.condition) > Effect::Reads {
                self.compile_expr(&row.condition, Destination::Discard);
            }
            if let Some(function) = narrated_function.filter(|_| !self.builder.is_unreachable) {
                let ladder = self.ladders.contains(&function);
                let (pattern, label) = (row.pattern.clone(), row.label.clone());
                self.emit_event_op(
                    EventTemplate::Row { function, ladder, pattern, label, input: input.clone() },
                    &input_words,
                );
            }
            let mut value =
                self.compile_tail_expr(&row.result, if narrates_result { Destination::Value } else { destination });
            if narrates_result && !self.builder.is_unreachable {
                let word = self.materialize_word(value);
                self.emit_event_op(EventTemplate::RowResult(ty.clone()), &[word]);
                value = self.apply_destination(value, destination);
            }
            if !self.is_label_used(next) {
                return self.finish_join(join, value);
            }
            self.jump_to_join(&mut join, value);
            self.bind_label(next);
        }
        self.finish_join(join, Val::NOTHING)
    }

    /// Returns what the tests of `rows` read, and the words that a `Note::Row` takes for it.
    fn compile_row_input(&mut self, function: FunctionId, rows: &[Row]) -> (RowInput, Vec<Operand>) {
        if self.ladders.contains(&function) {
            return Default::default();
        }
        let (parameter_count, mut check_index) = (self.program[function].parameters.len(), None);
        for row in rows {
            row.condition.visit_preorder(&mut |expr| match expr.kind {
                ExprKind::Local(LocalId(index)) if expr.ty == Type::Check && (index as usize) < parameter_count => {
                    check_index.get_or_insert(index as usize);
                }
                _ => {}
            });
        }
        let Some(index) = check_index else {
            let roll_spans = self.find_origins(rows.iter().map(|row| &row.condition)).roll_spans;
            return (RowInput::Rolls(roll_spans.into()), Vec::new());
        };
        let check = self.split_check(self.scope.locals[index]);
        (RowInput::Check, vec![check.event_number.unwrap_or(Operand::ZERO), check.high, check.low, check.under])
    }

    /// Compiles `statements` in order. The last one supplies the block's value.
    pub fn compile_block(&mut self, statements: &[Expr], destination: Destination) -> Val {
        let Some((last, rest)) = statements.split_last() else { return Val::NOTHING };
        let outer_variable_count = self.builder.variables.len();
        rest.iter().for_each(|statement| _ = self.compile_statement(statement));
        let value = self.compile_tail_expr(last, destination);
        self.release_variables(outer_variable_count);
        value
    }

    /// Compiles `expr` for its effects. In a test or a command, execution continues after it even if it ends the
    /// encounter.
    pub fn compile_statement(&mut self, expr: &Expr) -> Val {
        let may_end_encounter = matches!(
            expr.kind,
            ExprKind::Call(_)
                | ExprKind::BuiltIn(..)
                | ExprKind::Assign(..)
                | ExprKind::Spawn { .. }
                | ExprKind::Join { .. }
        );
        if may_end_encounter && self.scope.continues_after_end && (self.reachability.can_end || self.scenario.resumes) {
            self.compile_try_catch(
                CatchKind::End,
                |this| _ = this.compile_expr(expr, Destination::Discard),
                |this| _ = this.emit_chunk_call(ChunkRequest::Finish, &[]),
            );
        } else {
            self.compile_expr(expr, Destination::Discard);
        }
        Val::NOTHING
    }

    /// Compiles `for item in list { body }`.
    pub fn compile_for_loop(&mut self, item: LocalId, list: &Expr, body: &Expr) {
        let items = self.compile_item_stream(list, self.get_max_effect(body) == Effect::Reads);
        self.compile_loop_over(items, Some(item), body);
    }

    /// Compiles `repeat count { body }`. For exact odds, `count` is copied to a variable to prevent unrolling,
    /// unless it is beyond the step limit: that constant marks a loop that only the dice can end.
    pub fn compile_repeat_loop(&mut self, count: &Expr, body: &Expr) {
        let count = self.compile_operand(count);
        let count = if self.is_compiling_for_odds() && count.low < crate::limits::STEPS {
            self.create_variable(count)
        } else {
            count
        };
        let items = self.create_range_stream(Operand::from_constant(1), count);
        self.compile_loop_over(items, None, body);
    }

    /// Compiles `body` for each of `items`, binding the local `item` and providing the `break` and `continue` targets.
    fn compile_loop_over(&mut self, mut items: ItemStream<'_>, item: Option<LocalId>, body: &Expr) {
        let end = self.create_label();
        items.assigned_variables = self.find_assigned_variables(body);
        self.compile_for_each_value(&items, count_nodes(body), &mut |this, value, next| {
            let outer_variable_count = this.builder.variables.len();
            item.into_iter().for_each(|item| this.bind_local(item, value));
            this.scope.loops.push((end, next));
            this.compile_statement(body);
            this.scope.loops.pop();
            this.release_variables(outer_variable_count);
        });
        self.bind_label(end);
    }

    /// Compiles `say text`. The line is dropped if evaluating `text` reads an empty list while no foes remain.
    pub fn compile_say(&mut self, text: &Expr) {
        let height = self.emit_with_result(|dst| Op::StackHeight { dst }).slot;
        let say = |this: &mut Self| {
            let text = this.with_rows_suppressed(|this| this.compile_operand(text));
            this.emit_event_op(EventTemplate::Say, &[text]);
        };
        // The handler pops whatever the aborted expression left on the stack.
        self.compile_try_catch(CatchKind::NoFoesInSay, say, |this| {
            _ = this.emit_with_result(|dst| Op::BuildListFrom { dst, height })
        });
    }

    /// Compiles `require`: raises a refusal with `message` if `condition` is false.
    pub fn compile_require(&mut self, condition: &Expr, message: &Expr) {
        self.compile_guarded(
            |this, satisfied| _ = this.compile_expr(condition, Destination::Jump(true, satisfied)),
            |this| {
                let message = this.with_rows_suppressed(|this| this.compile_value(message));
                let message = this.materialize_slot(message);
                this.emit_op(Op::Refuse { message });
            },
        );
    }

    /// Compiles `expect condition`. A conjunction is checked operand by operand, and a failed comparison reports both
    /// values.
    pub fn compile_expect(&mut self, condition: &Expr) {
        let outer = (self.scope.span.replace(condition.span), self.scope.location.take());
        match &condition.kind {
            ExprKind::And(a, b) => [a, b].into_iter().for_each(|part| self.compile_expect(part)),
            ExprKind::BuiltIn(BuiltIn::Compare(comparison), operands) => {
                let (values, ty) = (self.compile_values(operands), get_comparison_type(operands));
                let predicate = self.compile_comparison(*comparison, values[0], values[1], ty);
                self.compile_when(predicate.to_negated(), |this| {
                    let words = [this.materialize_word(values[0]), this.materialize_word(values[1])];
                    this.emit_event_op(EventTemplate::Mismatch(ty.clone()), &words);
                });
            }
            _ => self.compile_guarded(
                |this, satisfied| _ = this.compile_expr(condition, Destination::Jump(true, satisfied)),
                |this| this.emit_error(RuntimeError::new(RuntimeErrorKind::FailedExpectation, "this is not so")),
            ),
        }
        (self.scope.span, self.scope.location) = outer;
    }

    /// Compiles `expect refused`: runs `body`, requires a refusal whose message contains `text`, and rolls the state
    /// back.
    pub fn compile_expect_refused(&mut self, text: Option<&str>, body: &Expr) {
        let message = self.allocate_register();
        self.emit_op(Op::SaveCheckpoint {});
        self.compile_try_catch(
            CatchKind::Refusal(message),
            |this| {
                this.compile_statement(body);
                this.emit_error(RuntimeError::new(
                    RuntimeErrorKind::FailedExpectation,
                    "this was allowed: it met no `require` that refused it",
                ));
            },
            |this| {
                text.into_iter().for_each(|text| {
                    this.emit_event_op(EventTemplate::RefusalText(text.into()), &[Operand::new(message)])
                })
            },
        );
    }

    /// Compiles the block of a `chance` or `average`, and returns the operand for its exact mean.
    pub fn compile_average(&mut self, body: &Expr) -> Operand {
        let after = self.create_label();
        let mean =
            self.emit_with_result(|dst| Op::Average { dst, is_fraction: body.ty == Type::Fraction, to: after.0 });
        let (start, continues_after_end) =
            (self.get_current_pc(), std::mem::replace(&mut self.scope.continues_after_end, true));
        let is_in_average = std::mem::replace(&mut self.scope.flags.is_in_average, true);
        let value = self.with_rows_suppressed(|this| this.compile_value(body));
        let value = self.materialize_slot(value);
        self.emit_op(Op::Yield { value });
        self.scope.flags.is_in_average = is_in_average;
        self.scope.continues_after_end = continues_after_end;
        self.builder.exception_handlers.push(ExceptionHandler {
            ops: start..self.get_current_pc(),
            kind: CatchKind::Barrier,
            target: start,
        });
        self.bind_label(after);
        mean
    }
}
