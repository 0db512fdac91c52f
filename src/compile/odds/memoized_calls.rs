//! Compiles closed random rules and loops as memoized calls. The enumerator computes the distribution of each call once
//! for each argument list, without the caller's state, and then treats the call as one roll.

use super::NO_POOL;
use super::lazy_lists::{Consumer, LazyList, UnrolledFaces};
use super::local_usage::{
    Update, classify_updates, find_free_locals, has_early_exit, reads_local, split_enclosing_block,
};
use crate::bytecode::{OddsQuery, Slot};
use crate::compile::Compiler;
use crate::compile::builder::{Destination, JoinPoint, Label};
use crate::compile::calls::{CallTarget, Scope};
use crate::compile::chunks::ChunkRequest;
use crate::compile::numbers::Predicate;
use crate::compile::operand::{Operand, Val};
use crate::limits;
use crate::program::*;

/// The maximum number of locals that a memoized loop may return.
const MAX_LOOP_OUTPUTS: usize = 4;

/// An expression that is compiled as a chunk of its own.
#[derive(Clone)]
pub struct Outline {
    expr: Expr,
    /// The scope of `expr`, in which each free local is either a constant or one of `parameters`.
    scope: Scope,
    parameters: Vec<LocalId>,
    /// For a loop, the locals that the chunk returns: one as a word, several as a list.
    outputs: Vec<LocalId>,
}

/// A chunk with the arguments for one call of it.
struct ChunkCall {
    request: ChunkRequest,
    arguments: Vec<Operand>,
    /// Whether the call has no counterpart in the source, and must not appear in a stack trace.
    is_synthetic: bool,
}

impl Compiler<'_, '_> {
    /// Compiles `call` as a memoized call if its callee is closed and may roll more than once.
    pub(super) fn try_compile_memoized_call(&mut self, call: &Call) -> Option<Val> {
        let id = self.resolve_static_callee(call).filter(|_| call.receiver.is_none() && !self.scenario.narrated)?;
        let function = &self.program[id];
        if function.effect != Effect::Rolls
            || function.result == Type::Nothing
            || call.arguments.iter().any(|(_, argument)| self.is_random_list(argument))
            || self.estimate_roll_count(&function.body) < 2
            || !self.is_closed_function(id)
        {
            return None;
        }
        let arguments = self.compile_operands(call.arguments.iter().map(|(_, argument)| argument));
        let request = ChunkRequest::Function {
            target: CallTarget::from_function(id),
            classes: None,
            argument_indices: call.arguments.iter().map(|&(index, _)| index).collect(),
            flags: self.scope.flags,
        };
        Some(self.emit_memoized_call(&ChunkCall { request, arguments, is_synthetic: false }).into())
    }

    /// Returns the only function that `call` can run, provided that no hook wraps it.
    pub(super) fn resolve_static_callee(&self, call: &Call) -> Option<FunctionId> {
        match call.callee {
            Callee::Function(function) => Some(function),
            Callee::Routine(routine) => {
                let Routine { owner, versions, hooks, .. } = &self.program[routine];
                versions.last().copied().filter(|_| hooks.is_empty() && (owner.is_none() || versions.len() == 1))
            }
        }
    }

    /// Returns 0, 1 or a larger number as one path through `expr` makes no roll, one roll, or several. A call counts as
    /// one roll.
    pub(super) fn estimate_roll_count(&self, expr: &Expr) -> usize {
        let mut child_counts = Vec::new();
        expr.for_each_child(|child| child_counts.push(self.estimate_roll_count(child)));
        let total: usize = child_counts.iter().sum();
        match &expr.kind {
            ExprKind::If { .. } => child_counts[0] + child_counts[1..].iter().max().unwrap_or(&0),
            ExprKind::Rows(_) => child_counts.into_iter().max().unwrap_or(0),
            ExprKind::For { .. } | ExprKind::Repeat { .. } | ExprKind::ListOperation { .. } => total + child_counts[1],
            ExprKind::BuiltIn(BuiltIn::Faces, _) => total + 2,
            ExprKind::BuiltIn(BuiltIn::Roll | BuiltIn::Check { .. } | BuiltIn::Random, _) => total + 1,
            ExprKind::Call(call) => {
                total
                    + usize::from(
                        self.resolve_static_callee(call).is_some_and(|id| self.program[id].effect > Effect::Reads),
                    )
            }
            _ => total,
        }
    }

    /// Compiles the `for` or `repeat` loop `expr` as a memoized call if it is closed and rolls.
    pub(super) fn try_compile_memoized_loop(&mut self, expr: &Expr) -> Option<Val> {
        let function = &self.program[self.scope.function?];
        if !self.can_outline(expr) || self.estimate_roll_count(expr) < 2 {
            return None;
        }
        let mut outputs = classify_updates(expr);
        if let Some((earlier, later)) = split_enclosing_block(function, expr) {
            outputs.retain(|&(local, _)| {
                !earlier.iter().any(|statement| matches!(statement.kind, ExprKind::Let(other, _) if other == local))
                    || later.iter().any(|statement| reads_local(statement, local))
            });
        }
        if !(1..=MAX_LOOP_OUTPUTS).contains(&outputs.len()) {
            return None;
        }
        // A total that the loop only adds to starts from 0, so that one distribution serves for all its values.
        let is_total = |&(local, update): &(LocalId, Update)| {
            update == Update::Sum && function.locals[local.0 as usize].ty == Type::Number
        };
        let totals: Vec<LocalId> = outputs.iter().copied().filter(is_total).map(|(local, _)| local).collect();
        let outputs: Vec<LocalId> = outputs.into_iter().map(|(local, _)| local).collect();
        let call = self.outline_expr(expr, outputs.clone(), &totals);
        let result = self.emit_memoized_call(&call);
        for (index, local) in outputs.iter().enumerate() {
            let variable = self.materialize_word(self.scope.locals[local.0 as usize]);
            let value = if outputs.len() == 1 { result } else { self.compile_get_item(result, index) };
            let value = if totals.contains(local) { self.compile_add(variable, value) } else { value };
            self.emit_move(variable, value);
        }
        Some(Val::NOTHING)
    }

    /// Returns whether `expr` can be compiled as a memoized chunk.
    pub(super) fn can_outline(&mut self, expr: &Expr) -> bool {
        !self.scenario.narrated && self.is_closed(expr) && !has_early_exit(expr, true) && !self.mentions_lazy_list(expr)
    }

    /// Adds `count` independent samples of `expr` to `pool`. `expr` must satisfy [`Compiler::can_outline`] and assign
    /// no free local.
    pub(super) fn emit_samples(&mut self, pool: Slot, expr: &Expr, count: Operand) {
        let call = self.outline_expr(expr, Vec::new(), &[]);
        let distribution = self.emit_description(OddsQuery::DescribeDie, &call);
        let is_described = Predicate::new_less_or_equal(Operand::ZERO, distribution);
        let done = self.create_label();
        self.compile_when(is_described, |this| {
            this.emit_odds_query(OddsQuery::AddSamples, pool, distribution, count);
            this.emit_jump(done);
        });
        let repetitions = self.create_range_stream(Operand::from_constant(1), count);
        self.compile_for_each(&repetitions, crate::compile::iteration::NO_UNROLL, |this, _, _| {
            let item = this.emit_memoized_call(&call);
            this.emit_odds_query(OddsQuery::AddItem, pool, item, Operand::ZERO);
        });
        self.bind_label(done);
    }

    /// Registers `expr` as a chunk that returns its value or the locals `outputs`, and returns the call of it. The
    /// locals `zeroed` start from 0 in the chunk.
    fn outline_expr(&mut self, expr: &Expr, outputs: Vec<LocalId>, zeroed: &[LocalId]) -> ChunkCall {
        let mut scope = self.scope.clone();
        (scope.receiver, scope.caller, scope.location, scope.continues_after_end) = (None, None, None, false);
        scope.loops.clear();
        let (mut parameters, mut arguments) = (Vec::new(), Vec::new());
        for local in find_free_locals(expr) {
            let value = &mut scope.locals[local.0 as usize];
            let word = if zeroed.contains(&local) { Operand::ZERO } else { self.materialize_word(*value) };
            *value = word.into();
            if word.as_constant().is_none() {
                parameters.push(local);
                arguments.push(word);
            }
        }
        let request = ChunkRequest::Outlined { index: self.odds.outlines.len(), parameter_count: parameters.len() };
        self.odds.outlines.push(Outline { expr: expr.clone(), scope, parameters, outputs });
        ChunkCall { request, arguments, is_synthetic: true }
    }

    /// Compiles the body of the chunk for the outline at `index`, whose parameters are in the registers `arguments`.
    pub fn compile_outlined_body(&mut self, index: usize, arguments: &[Operand]) -> Val {
        let Outline { expr, scope, parameters, outputs } = self.odds.outlines[index].clone();
        self.scope = scope;
        for (local, &argument) in parameters.iter().zip(arguments) {
            self.scope.locals[local.0 as usize] = argument.into();
        }
        for (local, _) in classify_updates(&expr) {
            self.bind_local(local, self.scope.locals[local.0 as usize]);
        }
        let done = self.create_label();
        if let [total] = outputs[..] {
            self.try_compile_convolution(&expr, total, done);
        }
        match &expr.kind {
            ExprKind::For { item, list, body } => self.compile_for_loop(*item, list, body),
            ExprKind::Repeat { count, body } => self.compile_repeat_loop(count, body),
            _ => return self.compile_value(&expr),
        }
        self.bind_label(done);
        let words: Vec<Operand> =
            outputs.iter().map(|local| self.materialize_word(self.scope.locals[local.0 as usize])).collect();
        if let [word] = words[..] { word.into() } else { self.compile_list(&words).into() }
    }

    /// If the iterations of the loop `expr` are independent and only add to `total`, emits code that convolves the
    /// distribution of one iteration and jumps to `done`. That code falls through if the enumerator declines.
    fn try_compile_convolution(&mut self, expr: &Expr, total: LocalId, done: Label) -> Option<()> {
        let (ExprKind::For { list: header, body, .. } | ExprKind::Repeat { count: header, body }) = &expr.kind else {
            return None;
        };
        let is_number = self.get_local_declaration(total)?.ty == Type::Number;
        if !is_number || classify_updates(expr) != [(total, Update::Sum)] || has_early_exit(body, false) {
            return None;
        }
        let create_expr = |kind, ty| Expr::new(kind, ty, header.span);
        let repeat_once = || {
            let count = create_expr(ExprKind::Integer(1), Type::Number).into();
            ExprKind::Repeat { count, body: body.clone() }
        };
        // The header is evaluated again if the code falls through, so it must not roll.
        let (count, iteration) = match (&expr.kind, &header.kind) {
            (&ExprKind::For { item, .. }, ExprKind::BuiltIn(BuiltIn::Faces, arguments)) => {
                let is_fixed = arguments.len() == 1 && self.get_max_effect(&arguments[0]) == Effect::Reads;
                let faces = is_fixed.then(|| self.compile_lazy_list(header, Consumer::Loop))?;
                let LazyList::Faces(UnrolledFaces { terms, .. }) = self.get_lazy_list(faces)? else { return None };
                let [(count, die)] = <[_; 1]>::try_from(terms).ok()?;
                let die = create_expr(ExprKind::Dice(die), Type::Dice);
                let list = create_expr(ExprKind::BuiltIn(BuiltIn::Faces, vec![die]), header.ty.clone()).into();
                (count, ExprKind::For { item, list, body: body.clone() })
            }
            _ if self.get_max_effect(header) != Effect::Reads => return None,
            (&ExprKind::For { item, .. }, _) if reads_local(body, item) => return None,
            (ExprKind::For { .. }, _) => (self.compile_count(header, None), repeat_once()),
            _ => (self.compile_operand(header), repeat_once()),
        };
        if count.high < 2 {
            return None;
        }
        let declined = self.create_label();
        self.emit_branch(Predicate::new_less(count, Operand::from_constant(2)), true, declined);
        self.emit_branch(Predicate::new_less(Operand::from_constant(limits::DICE), count), true, declined);
        let call = self.outline_expr(&Expr::new(iteration, Type::Nothing, expr.span), vec![total], &[total]);
        let distribution = self.emit_description(OddsQuery::DescribeDie, &call);
        self.emit_branch(Predicate::new_less(distribution, Operand::ZERO), true, declined);
        let pool = self.create_pool();
        self.emit_odds_query(OddsQuery::AddSamples, pool, distribution, count);
        let view = self.create_identity_view(pool).view;
        let sum = self.emit_odds_query(OddsQuery::Sum, pool, view, Operand::ZERO);
        let variable = self.materialize_word(self.scope.locals[total.0 as usize]);
        let sum = self.compile_add(variable, sum);
        self.emit_move(variable, sum);
        self.emit_jump(done);
        self.bind_label(declined);
        Some(())
    }

    /// Emits the `DescribeCall` or `DescribeDie` `query` for `call`, and returns its result.
    fn emit_description(&mut self, query: OddsQuery, call: &ChunkCall) -> Operand {
        let chunk = Operand::from_constant(self.request_chunk(call.request.clone()).0.into());
        let arguments = self.compile_list(&call.arguments);
        self.emit_odds_query(query, NO_POOL, chunk, arguments)
    }

    /// Emits code that samples the distribution of `call`, or makes the call if the enumerator declines to describe it.
    fn emit_memoized_call(&mut self, call: &ChunkCall) -> Operand {
        let distribution = self.emit_description(OddsQuery::DescribeCall, call);
        let mut join = JoinPoint::new(Destination::Value);
        self.compile_when(Predicate::new_less_or_equal(Operand::ZERO, distribution), |this| {
            let sample = this.emit_odds_query(OddsQuery::Sample, NO_POOL, distribution, Operand::ZERO);
            this.jump_to_join(&mut join, sample.into());
        });
        let outer = (self.scope.span, self.scope.location);
        if call.is_synthetic {
            (self.scope.span, self.scope.location) = (None, None);
        }
        let result = self.emit_chunk_call(call.request.clone(), &call.arguments);
        (self.scope.span, self.scope.location) = outer;
        let result = self.finish_join(join, result.into());
        self.materialize_word(result)
    }
}
