//! Compiles random lists without building them: as views of lazy pools, or as streams that roll one die at a time.

use std::rc::Rc;

use super::local_usage::{is_filled_before_use, is_iterated_once, split_enclosing_block};
use super::order_analysis::get_key_order;
use super::pools::{PoolView, has_pool_items};
use crate::bytecode::{OddsQuery, Op, RollDetail, Slot};
use crate::compile::Compiler;
use crate::compile::builder::Destination;
use crate::compile::calls::{Scope, count_nodes};
use crate::compile::iteration::{ItemStream, NO_UNROLL};
use crate::compile::numbers::Predicate;
use crate::compile::operand::{Operand, Val};
use crate::dice::{Dice, Term};
use crate::program::*;
use crate::stack::ensure_stack;
use crate::value::{DiceHandle, Operation};

/// The length from which a list is not sorted after each `+=`, which would take quadratic time.
const MAX_SORTED_LENGTH: i64 = 64;

/// A list whose items are not yet decided.
#[derive(Clone)]
pub enum LazyList {
    View(PoolView),
    /// `view.without(value)`, for a view without a limit. `removed_count` is 1 if it contains `value`, and otherwise 0.
    Without {
        view: PoolView,
        value: Operand,
        removed_count: Operand,
    },
    /// A lazy pool in a local that is filled with `+=` before it is read.
    Accumulator(Slot),
    /// `faces(dice)`, not yet rolled. It may be consumed only once.
    Faces(UnrolledFaces),
    /// A `where` or `map` that is fused into the loop of its consumer. It must be consumed once, at once.
    Transform(Rc<Transform>),
}

#[derive(Clone)]
pub struct UnrolledFaces {
    pub dice: Operand,
    /// The number of dice and the single die of each term.
    pub terms: Vec<(Operand, Dice)>,
}

pub struct Transform {
    source: ItemStream<'static>,
    operation: ListOperation,
    item: LocalId,
    body: Expr,
    scope: Scope,
}

/// How a list is about to be used.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Consumer {
    /// By queries, if it is a lazy pool.
    Query,
    /// By a loop that changes nothing.
    Loop,
    /// By a loop that may change the state or a local.
    MutatingLoop,
}

impl Compiler<'_, '_> {
    /// Returns whether `expr` is a list that [`Compiler::compile_lazy_list`] may be able to leave undecided.
    pub fn is_random_list(&self, expr: &Expr) -> bool {
        let is_random = |expr: &Expr| self.get_max_effect(expr) == Effect::Rolls || self.mentions_lazy_list(expr);
        matches!(expr.ty, Type::List(_))
            && match &expr.kind {
                ExprKind::Local(local) => self.holds_lazy_list(*local) && self.get_local_declaration(*local).is_some(),
                ExprKind::BuiltIn(BuiltIn::Faces, _) => true,
                ExprKind::BuiltIn(BuiltIn::Take | BuiltIn::Without, arguments) => self.is_random_list(&arguments[0]),
                ExprKind::BuiltIn(BuiltIn::Add, lists) => lists.iter().any(|list| self.is_random_list(list)),
                ExprKind::ListOperation { operation: ListOperation::Sorted, list, .. } => self.is_random_list(list),
                ExprKind::ListOperation {
                    operation: ListOperation::Where | ListOperation::Map, list, body, ..
                } => self.is_random_list(list) || is_random(body),
                ExprKind::List(_) => has_pool_items(&expr.ty) && self.get_max_effect(expr) == Effect::Rolls,
                ExprKind::Call(_) => is_random(expr),
                _ => false,
            }
    }

    /// Compiles the random `list` for a loop. `is_read_only` is whether the loop changes nothing.
    pub fn compile_random_stream(&mut self, list: &Expr, is_read_only: bool) -> ItemStream<'static> {
        let list = self.compile_lazy_list(list, if is_read_only { Consumer::Loop } else { Consumer::MutatingLoop });
        self.create_list_stream(list)
    }

    /// Compiles the list `expr` for `consumer`. A lazy result must be consumed at once, or passed to
    /// [`Compiler::make_reusable`].
    pub(super) fn compile_lazy_list(&mut self, expr: &Expr, consumer: Consumer) -> Val {
        if self.builder.is_unreachable || !self.is_random_list(expr) {
            return self.compile_value(expr);
        }
        let outer = (self.scope.span.replace(expr.span), self.scope.location.take());
        let list = ensure_stack(|| match &expr.kind {
            ExprKind::Local(local) => match self.get_lazy_list(self.scope.locals[local.0 as usize]) {
                Some(LazyList::Accumulator(pool)) => self.select_all_dice(pool),
                _ => self.scope.locals[local.0 as usize],
            },
            ExprKind::BuiltIn(BuiltIn::Faces, _) => self.compile_lazy_faces(expr),
            ExprKind::BuiltIn(BuiltIn::Take, arguments) => self.compile_lazy_take(&arguments[0], &arguments[1]),
            &ExprKind::ListOperation { operation: ListOperation::Sorted, ref list, item, ref body } => {
                let source = self.compile_reusable_list(list);
                match (self.get_lazy_list(source), get_key_order(item, body)) {
                    (Some(LazyList::View(view @ PoolView { limit: None, .. })), order @ Some(_)) => {
                        self.create_lazy_list(LazyList::View(PoolView { order, ..view }))
                    }
                    _ => {
                        let list = self.bind_temporary(source, list);
                        self.compile_list_method(ListOperation::Sorted, &list, item, body, Destination::Value)
                    }
                }
            }
            ExprKind::ListOperation { .. } => self.compile_lazy_transform(expr, consumer),
            ExprKind::BuiltIn(BuiltIn::Without, arguments) => self.compile_lazy_without(&arguments[0], &arguments[1]),
            ExprKind::Call(call) => self.compile_list_call(expr, call),
            _ if has_pool_items(&expr.ty) && self.is_unordered(expr) => {
                let pool = self.create_pool();
                self.add_to_pool(pool, expr);
                self.select_all_dice(pool)
            }
            ExprKind::BuiltIn(built_in, arguments) => self.compile_built_in(*built_in, arguments, Destination::Value),
            _ => {
                let mut items = Vec::new();
                expr.for_each_child(|item| items.push(item));
                let items = self.compile_operands(items);
                self.compile_list(&items).into()
            }
        });
        (self.scope.span, self.scope.location) = outer;
        list
    }

    /// Compiles `list` as a view or as a plain list.
    pub(super) fn compile_reusable_list(&mut self, list: &Expr) -> Val {
        let value = self.compile_lazy_list(list, Consumer::Query);
        self.make_reusable(value, list)
    }

    /// Converts `list`, the value of `expr`, to a form that can be read any number of times: a view or a plain list.
    pub(super) fn make_reusable(&mut self, list: Val, expr: &Expr) -> Val {
        match self.get_lazy_list(list) {
            None | Some(LazyList::View(_) | LazyList::Without { .. }) => list,
            _ if has_pool_items(&expr.ty) && self.is_unordered(expr) => {
                let pool = self.create_pool();
                self.add_value_to_pool(pool, list);
                self.select_all_dice(pool)
            }
            _ => self.materialize_word(list).into(),
        }
    }

    /// Compiles `expr`, a call of `faces`. Its dice are left unrolled if they are known to be independent.
    fn compile_lazy_faces(&mut self, expr: &Expr) -> Val {
        let ExprKind::BuiltIn(_, arguments) = &expr.kind else { return Val::NOTHING };
        arguments[1..].iter().for_each(|roller| _ = self.compile_value(roller));
        let dice = self.compile_operand(&arguments[0]);
        let dice = self.snapshot_operand(dice);
        let to_single_die = |term: &Term| {
            Dice::from_term(Term::new(1, term.die.clone(), term.suffixes)).ok().filter(|_| term.suffixes.keep.is_none())
        };
        let terms = match (dice.as_constant(), &arguments[0].kind) {
            (Some(handle), _) => (self.heap.get_dice(DiceHandle(handle)).get_terms().iter())
                .map(|term| Some((Operand::from_constant(term.count), to_single_die(term)?)))
                .collect(),
            (None, ExprKind::BuiltIn(BuiltIn::WithCount | BuiltIn::Of, operands)) => match &operands[1].kind {
                ExprKind::Dice(unit) if unit.get_terms().len() == 1 => to_single_die(&unit.get_terms()[0]).map(|die| {
                    vec![(self.emit_odds_query(OddsQuery::CountDice, super::NO_POOL, dice, Operand::ZERO), die)]
                }),
                _ => None,
            },
            _ => None,
        };
        match terms {
            Some(terms) => self.create_lazy_list(LazyList::Faces(UnrolledFaces { dice, terms })),
            None if self.is_unordered(expr) => {
                let pool = self.create_pool();
                self.emit_odds_query(OddsQuery::AddFaces, pool, dice, Operand::ZERO);
                self.select_all_dice(pool)
            }
            None => self.compile_dice_value(dice.into(), RollDetail::Faces, Vec::new()).0.into(),
        }
    }

    /// Compiles `list.take(count)`.
    fn compile_lazy_take(&mut self, list: &Expr, count: &Expr) -> Val {
        let source = self.compile_reusable_list(list);
        let Some(LazyList::View(view @ PoolView { order: Some(_), .. })) = self.get_lazy_list(source) else {
            let arguments = [self.bind_temporary(source, list), count.clone()];
            return self.compile_built_in(BuiltIn::Take, &arguments, Destination::Value);
        };
        let count = self.compile_operand(count);
        let count = self.compile_max(count, Operand::ZERO);
        let limit = view.limit.map_or(count, |limit| self.compile_min(limit, count));
        let limit = Some(self.snapshot_operand(limit));
        self.create_lazy_list(LazyList::View(PoolView { limit, ..view }))
    }

    /// Compiles `list.without(value)`.
    fn compile_lazy_without(&mut self, list: &Expr, value: &Expr) -> Val {
        let source = self.compile_reusable_list(list);
        let lazy_list = self.get_lazy_list(source).filter(|_| value.ty.is_immediate());
        let Some(LazyList::View(view @ PoolView { limit: None, .. })) = lazy_list else {
            let arguments = [self.bind_temporary(source, list), value.clone()];
            return self.compile_built_in(BuiltIn::Without, &arguments, Destination::Value);
        };
        let value = self.compile_operand(value);
        let value = self.snapshot_operand(value);
        let equal_count = self.compile_value_count(view, value);
        let removed_count = self.compile_min(equal_count, Operand::from_constant(1));
        self.create_lazy_list(LazyList::Without { view, value, removed_count })
    }

    /// Compiles `expr`, a `where` or a `map`.
    fn compile_lazy_transform(&mut self, expr: &Expr, consumer: Consumer) -> Val {
        let &ExprKind::ListOperation { operation, ref list, item, ref body } = &expr.kind else { return Val::NOTHING };
        let mutates = self.get_max_effect(body) == Effect::Mutates;
        let is_fusable = !mutates && (consumer != Consumer::MutatingLoop || self.is_invariant(body));
        let can_derive_view = has_pool_items(&expr.ty) && self.can_tabulate(operation, item, body);
        let source_consumer = match consumer {
            _ if mutates => Consumer::MutatingLoop,
            Consumer::MutatingLoop if is_fusable => Consumer::MutatingLoop,
            Consumer::Query | Consumer::MutatingLoop if can_derive_view => Consumer::Query,
            _ => Consumer::Loop,
        };
        let is_pool_source = consumer == Consumer::Query && self.is_sampling_map(expr);
        if is_pool_source && !super::local_usage::reads_local(body, item) {
            let (count, pool) = (self.compile_count(list, None), self.create_pool());
            self.emit_samples(pool, body, count);
            return self.select_all_dice(pool);
        }
        let source = if let ExprKind::BuiltIn(BuiltIn::Range, bounds) = &list.kind {
            let bounds = self.compile_operands(bounds);
            self.create_range_stream(bounds[0], bounds[1])
        } else {
            let mut source = self.compile_lazy_list(list, source_consumer);
            if let Some(LazyList::Faces(faces)) = self.get_lazy_list(source) {
                if is_pool_source {
                    return self.map_faces_to_pool(&faces, item, body);
                } else if source_consumer == Consumer::Query && self.is_unordered(list) {
                    source = self.make_reusable(source, list);
                }
            }
            if let Some(LazyList::View(view @ PoolView { limit: None, .. })) = self.get_lazy_list(source)
                && can_derive_view
                && (operation == ListOperation::Where || self.is_unordered(expr))
            {
                let view = self.derive_view(view, operation, item, body);
                return self.create_lazy_list(LazyList::View(view));
            }
            self.create_list_stream(source)
        };
        let transform = Transform { source, operation, item, body: (**body).clone(), scope: self.scope.clone() };
        let transform = self.create_lazy_list(LazyList::Transform(Rc::new(transform)));
        if is_fusable { transform } else { self.make_reusable(transform, expr) }
    }

    /// Compiles `expr`, which is `call`. If its order is unobservable, an inlined callee may return a view.
    fn compile_list_call(&mut self, expr: &Expr, call: &Call) -> Val {
        let (Callee::Routine(routine), Some(callee), true) =
            (call.callee, self.resolve_static_callee(call), self.is_unordered(expr))
        else {
            return self.try_compile_memoized_call(call).unwrap_or_else(|| self.compile_call(call, Destination::Value));
        };
        // The arguments may call the same function for an ordered result, so they are evaluated first.
        let (receiver, arguments) = self.compile_arguments(call);
        self.odds.unordered_callees.push(callee);
        let list = self.compile_routine_call(routine, receiver, &arguments, Destination::Value);
        self.odds.unordered_callees.pop();
        list
    }

    /// Compiles `statement`, which is `let local = value`, if `local` can hold unrolled dice or an accumulator.
    pub(super) fn try_bind_lazy_list(&mut self, statement: &Expr, local: LocalId, value: &Expr) -> Option<Val> {
        let declaration = self.get_local_declaration(local).filter(|it| has_pool_items(&it.ty))?;
        let (is_assigned, function) = (declaration.is_assigned, &self.program[self.scope.function?]);
        let list = if is_assigned {
            let later = split_enclosing_block(function, statement)?.1;
            let rolls = self.estimate_roll_count(value) > 0 || later.iter().any(|it| self.estimate_roll_count(it) > 0);
            if !(rolls && self.is_unordered(value) && is_filled_before_use(later, local)) {
                return None;
            }
            let pool = self.create_pool();
            self.add_to_pool(pool, value);
            self.create_lazy_list(LazyList::Accumulator(pool))
        } else if matches!(value.kind, ExprKind::BuiltIn(BuiltIn::Faces, _))
            && is_iterated_once(split_enclosing_block(function, statement)?.1, local)
        {
            self.compile_lazy_list(value, Consumer::Loop)
        } else {
            return None;
        };
        self.scope.locals[local.0 as usize] = list;
        Some(Val::NOTHING)
    }

    /// Compiles `local += items`, if `local` holds an accumulator or another list whose order is unobservable.
    pub(super) fn try_append_to_multiset(&mut self, local: LocalId, items: &Expr) -> Option<Val> {
        let variable = self.scope.locals[local.0 as usize];
        if let Some(LazyList::Accumulator(pool)) = self.get_lazy_list(variable) {
            self.add_to_pool(pool, items);
            return Some(Val::NOTHING);
        }
        if !(has_pool_items(&items.ty)
            && self.program[self.scope.function?].effect > Effect::Reads
            && self.is_unordered(items))
        {
            return None;
        }
        let (items, variable) = (self.compile_operand(items), self.materialize_word(variable));
        let list = self.compile_operation(Operation::ConcatLists, variable, items);
        self.emit_move(variable, list);
        // Sorting merges the states that differ only in the list's order.
        let length = self.compile_list_length(list);
        self.compile_when(Predicate::new_less(length, Operand::from_constant(MAX_SORTED_LENGTH)), |this| {
            let sorted = this.compile_operation(Operation::SortByNumber, list, list);
            this.emit_move(variable, sorted);
        });
        Some(Val::NOTHING)
    }

    /// Compiles `visit` for each item of the lazy list at `index`. `size` is the estimated node count of `visit`.
    pub fn compile_lazy_iteration(&mut self, index: usize, size: usize, visit: &mut dyn FnMut(&mut Self, Operand)) {
        match self.odds.lazy_lists[index].clone() {
            LazyList::View(view) => self.compile_view_iteration(view, None, visit),
            LazyList::Without { view, value, .. } => self.compile_view_iteration(view, Some(value), visit),
            LazyList::Accumulator(pool) => {
                let view = self.create_identity_view(pool);
                self.compile_view_iteration(view, None, visit);
            }
            LazyList::Faces(faces) => {
                for (count, die) in faces.terms {
                    let die = self.heap.intern_dice(die).map(|handle| handle.0);
                    let (die, dice) =
                        (self.unwrap_constant(die), self.create_range_stream(Operand::from_constant(1), count));
                    self.compile_for_each(&dice, NO_UNROLL, |this, _, _| {
                        let face = this.compile_dice_value(die.into(), RollDetail::Total, Vec::new()).0;
                        visit(this, face);
                    });
                }
            }
            LazyList::Transform(transform) => ensure_stack(|| {
                let Transform { source, operation, item, body, scope } = &*transform;
                self.compile_for_each(source, size.min(NO_UNROLL / 2) + count_nodes(body), |this, mut value, next| {
                    let outer = std::mem::replace(&mut this.scope, scope.clone());
                    if *operation == ListOperation::Where {
                        this.compile_lambda(*item, value, body, Destination::Jump(false, next));
                    } else {
                        let mapped = this.compile_lambda(*item, value, body, Destination::Value);
                        value = this.materialize_word(mapped);
                    }
                    this.scope = outer;
                    let value = this.snapshot_operand(value);
                    visit(this, value);
                });
            }),
        }
    }

    /// Decides every item of the lazy list at `index`, and returns it as a plain list.
    pub fn materialize_lazy_list(&mut self, index: usize) -> Operand {
        match self.odds.lazy_lists[index].clone() {
            LazyList::View(view @ PoolView { limit: None, .. }) => {
                self.emit_odds_query(OddsQuery::Materialize(view.get_order()), view.pool, view.view, Operand::ZERO)
            }
            LazyList::Faces(faces) => self.compile_dice_value(faces.dice.into(), RollDetail::Faces, Vec::new()).0,
            _ => {
                let height = self.emit_with_result(|dst| Op::StackHeight { dst }).slot;
                self.compile_lazy_iteration(index, 1, &mut |this, item| this.emit_pushes(&[item]));
                self.emit_with_result(|dst| Op::BuildListFrom { dst, height })
            }
        }
    }

    pub(super) fn create_lazy_list(&mut self, list: LazyList) -> Val {
        self.odds.lazy_lists.push(list);
        Val::Lazy(self.odds.lazy_lists.len() - 1)
    }

    pub(super) fn get_lazy_list(&self, value: Val) -> Option<LazyList> {
        if let Val::Lazy(index) = value { Some(self.odds.lazy_lists[index].clone()) } else { None }
    }

    /// Binds `value`, the result of `expr`, to a temporary local. Returns an expression that reads it, which the general
    /// code generator can take in place of `expr`.
    pub(super) fn bind_temporary(&mut self, value: Val, expr: &Expr) -> Expr {
        let value = self.snapshot_value(value);
        self.scope.locals.push(value);
        Expr::new(ExprKind::Local(LocalId(self.scope.locals.len() as u32 - 1)), expr.ty.clone(), expr.span)
    }
}
