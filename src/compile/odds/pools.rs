//! Compiles the filling of lazy pools, the derivation of their views, and iteration over a view.

use super::NO_POOL;
use super::lazy_lists::{Consumer, LazyList, UnrolledFaces};
use super::local_usage::{is_local, reads_local};
use crate::bytecode::{DiceEffect, OddsQuery, Op, Slot, SortOrder};
use crate::compile::Compiler;
use crate::compile::builder::Destination;
use crate::compile::iteration::{ItemStream, NO_UNROLL};
use crate::compile::numbers::Predicate;
use crate::compile::operand::{Operand, Val};
use crate::program::*;

/// A list that consists of some dice of a lazy pool.
#[derive(Clone, Copy)]
pub struct PoolView {
    /// The register that holds what is known of the pool. All views of one pool share it.
    pub pool: Slot,
    pub view: Operand,
    /// `None` if the list's order is unobservable.
    pub order: Option<SortOrder>,
    /// The non-negative number of leading items to keep. It is `Some` only if `order` is.
    pub limit: Option<Operand>,
}

impl PoolView {
    pub fn get_order(self) -> SortOrder {
        self.order.unwrap_or(SortOrder::Ascending)
    }
}

/// Returns whether `ty` is a list whose items can be the dice of a lazy pool. The face of a heap value is its handle.
pub fn has_pool_items(ty: &Type) -> bool {
    ty.get_item_type().is_some_and(|item| !matches!(item, Type::Creature(_) | Type::Never | Type::Nothing))
}

/// If `condition` compares `item` with an expression that does not read it, returns the comparison with `item` on the
/// left, and that expression.
fn match_comparison(item: LocalId, condition: &Expr) -> Option<(Comparison, &Expr)> {
    use Comparison::*;
    let &ExprKind::BuiltIn(BuiltIn::Compare(comparison), ref operands) = &condition.kind else { return None };
    operands[0].ty.is_immediate().then_some(())?;
    let mirrored = match comparison {
        Less => Greater,
        LessOrEqual => GreaterOrEqual,
        Greater => Less,
        GreaterOrEqual => LessOrEqual,
        Equal | NotEqual => comparison,
    };
    [(comparison, 0), (mirrored, 1)]
        .into_iter()
        .find(|&(_, side)| is_local(&operands[side], item) && !reads_local(&operands[1 - side], item))
        .map(|(comparison, side)| (comparison, &operands[1 - side]))
}

/// Returns whether `op` makes no roll, except by deciding dice of a lazy pool.
fn only_reads_pools(op: &Op) -> bool {
    match op {
        Op::QueryOdds { query, .. } => *query != OddsQuery::Sample,
        _ => op.get_effects().dice == DiceEffect::NoDice,
    }
}

impl Compiler<'_, '_> {
    /// Returns the register of a new, empty pool.
    pub(super) fn create_pool(&mut self) -> Slot {
        self.create_variable(Operand::ZERO).slot
    }

    pub(super) fn create_identity_view(&mut self, pool: Slot) -> PoolView {
        let view = self.emit_odds_query(OddsQuery::SelectAll, pool, Operand::ZERO, Operand::ZERO);
        PoolView { pool, view, order: None, limit: None }
    }

    /// Returns the list of all the dice of `pool`, which must be complete.
    pub(super) fn select_all_dice(&mut self, pool: Slot) -> Val {
        let view = self.create_identity_view(pool);
        self.create_lazy_list(LazyList::View(view))
    }

    /// Evaluates `list`, whose order is unobservable, and adds its items to `pool`.
    pub(super) fn add_to_pool(&mut self, pool: Slot, list: &Expr) {
        match &list.kind {
            ExprKind::BuiltIn(BuiltIn::Add, lists) => {
                lists.iter().for_each(|list| crate::stack::ensure_stack(|| self.add_to_pool(pool, list)));
            }
            ExprKind::List(items) => {
                for item in items {
                    if self.get_max_effect(item) == Effect::Rolls && self.can_outline(item) {
                        self.emit_samples(pool, item, Operand::from_constant(1));
                    } else {
                        let item = self.compile_operand(item);
                        self.emit_odds_query(OddsQuery::AddItem, pool, item, Operand::ZERO);
                    }
                }
            }
            ExprKind::ListOperation { list: source, item, body, .. }
                if !reads_local(body, *item) && self.is_sampling_map(list) =>
            {
                let count = self.compile_count(source, None);
                self.emit_samples(pool, body, count);
            }
            _ => {
                let items = self.compile_lazy_list(list, Consumer::Loop);
                self.add_value_to_pool(pool, items);
            }
        }
    }

    /// Adds the items of the evaluated `list` to `pool`.
    pub(super) fn add_value_to_pool(&mut self, pool: Slot, list: Val) {
        if let Some(LazyList::Faces(faces)) = self.get_lazy_list(list) {
            self.emit_odds_query(OddsQuery::AddFaces, pool, faces.dice, Operand::ZERO);
        } else {
            let items = self.create_list_stream(list);
            self.compile_for_each(&items, 1, |this, item, _| {
                this.emit_odds_query(OddsQuery::AddItem, pool, item, Operand::ZERO);
            });
        }
    }

    /// Returns whether `expr` is a `map` whose order is unobservable and whose body is closed and rolls, so that each
    /// result is an independent die.
    pub(super) fn is_sampling_map(&mut self, expr: &Expr) -> bool {
        let ExprKind::ListOperation { operation: ListOperation::Map, body, .. } = &expr.kind else { return false };
        has_pool_items(&expr.ty)
            && self.get_max_effect(body) == Effect::Rolls
            && self.is_unordered(expr)
            && self.can_outline(body)
    }

    /// Returns a pool with one sample of `body` for each of `faces`, which is bound to `item`.
    pub(super) fn map_faces_to_pool(&mut self, faces: &UnrolledFaces, item: LocalId, body: &Expr) -> Val {
        let (pool, create_expr) = (self.create_pool(), |kind, ty| Expr::new(kind, ty, body.span));
        for (count, die) in &faces.terms {
            let die = create_expr(ExprKind::Dice(die.clone()), Type::Dice);
            let face = create_expr(ExprKind::BuiltIn(BuiltIn::Roll, vec![die]), Type::Number);
            let binding = create_expr(ExprKind::Let(item, face.into()), Type::Nothing);
            self.emit_samples(
                pool,
                &create_expr(ExprKind::Block(vec![binding, body.clone()]), body.ty.clone()),
                *count,
            );
        }
        self.select_all_dice(pool)
    }

    /// Returns whether [`Compiler::derive_view`] can apply the `where` or `map` `operation` with `body`.
    pub(super) fn can_tabulate(&self, operation: ListOperation, item: LocalId, body: &Expr) -> bool {
        self.get_max_effect(body) == Effect::Reads
            && (!self.mentions_lazy_list(body)
                || operation == ListOperation::Where && match_comparison(item, body).is_some())
    }

    /// Returns the result of the `where` or `map` `operation` on `source`, which has no limit. `body` is evaluated once
    /// for each value that a die may have, and no die is decided.
    pub(super) fn derive_view(
        &mut self,
        source: PoolView,
        operation: ListOperation,
        item: LocalId,
        body: &Expr,
    ) -> PoolView {
        let PoolView { pool, view, .. } = source;
        let is_filter = operation == ListOperation::Where;
        let view = match match_comparison(item, body).filter(|_| is_filter) {
            Some((comparison, bound)) if matches!(bound.kind, ExprKind::Integer(_) | ExprKind::Local(_)) => {
                let bound = self.compile_operand(bound);
                self.emit_odds_query(OddsQuery::Select(comparison), NO_POOL, view, bound)
            }
            // Evaluating `bound` may fail, so it is skipped for an empty list.
            Some((comparison, bound)) => {
                let (selected, count) = (self.create_variable(Operand::ZERO), self.compile_view_count(source));
                self.compile_when(Predicate::new_nonzero(count), |this| {
                    let bound = this.compile_operand(bound);
                    let view = this.emit_odds_query(OddsQuery::Select(comparison), NO_POOL, view, bound);
                    this.emit_move(selected, view);
                });
                Operand::new(selected.slot)
            }
            None if !is_filter && is_local(body, item) => view,
            None => {
                let values = self.emit_odds_query(OddsQuery::ListPossibleValues, pool, view, Operand::ZERO);
                let height = self.emit_with_result(|dst| Op::StackHeight { dst }).slot;
                self.compile_for_each(&ItemStream::from_list(values), NO_UNROLL, |this, value, _| {
                    let result = this.compile_lambda(item, value, body, Destination::Value);
                    let result = this.materialize_word(result);
                    this.emit_pushes(&[result]);
                });
                let results = self.emit_with_result(|dst| Op::BuildListFrom { dst, height });
                self.emit_odds_query(if is_filter { OddsQuery::Filter } else { OddsQuery::Map }, pool, view, results)
            }
        };
        PoolView { view, order: source.order.filter(|_| is_filter), ..source }
    }

    /// Compiles the number of items in `view`.
    pub(super) fn compile_view_count(&mut self, view: PoolView) -> Operand {
        let count = self.emit_odds_query(OddsQuery::Count, view.pool, view.view, Operand::ZERO);
        let count = count.with_bounds(0, crate::limits::STEPS);
        view.limit.map_or(count, |limit| self.compile_min(count, limit))
    }

    /// Compiles the number of items in `view`, which has no limit, that equal `value`.
    pub(super) fn compile_value_count(&mut self, view: PoolView, value: Operand) -> Operand {
        let equal_items = self.emit_odds_query(OddsQuery::Select(Comparison::Equal), NO_POOL, view.view, value);
        self.compile_view_count(PoolView { view: equal_items, ..view })
    }

    /// Compiles `visit` for each item of `view` in its order, except for one that equals `removed_value`. The dice are
    /// decided one value at a time.
    pub(super) fn compile_view_iteration(
        &mut self,
        view: PoolView,
        removed_value: Option<Operand>,
        visit: &mut dyn FnMut(&mut Self, Operand),
    ) {
        let (order, done) = (view.get_order(), self.create_label());
        let list = self.emit_odds_query(OddsQuery::ListValues(order), NO_POOL, view.view, Operand::ZERO).slot;
        let remaining_count = view.limit.map(|limit| self.create_variable(limit));
        let (index, item) = (self.create_variable(Operand::ZERO), self.allocate_register());
        let visit_value = |this: &mut Self| {
            let mut count = this.compile_value_count(PoolView { limit: None, ..view }, Operand::new(item));
            if let Some(removed_value) = removed_value {
                let is_removed =
                    this.compile_predicate(Predicate::new_equal(Operand::new(item), removed_value), Destination::Value);
                let is_removed = this.materialize_word(is_removed);
                count = this.compile_subtract(count, is_removed);
            }
            if let Some(remaining_count) = remaining_count {
                count = this.compile_min(count, remaining_count);
                count = this.snapshot_operand(count);
                let difference = this.compile_subtract(remaining_count, count);
                this.emit_move(remaining_count, difference);
            }
            let repetitions = this.create_range_stream(Operand::from_constant(1), count);
            let (first_op, loop_count) = (this.builder.ops.len(), this.builder.loops.len());
            this.compile_for_each(&repetitions, NO_UNROLL, |this, _, _| visit(this, Operand::new(item)));
            // Queries of pools seldom branch after the first repetition, so stopping at its counter would merge nothing.
            if this.builder.loops.len() > loop_count && this.builder.ops[first_op..].iter().all(only_reads_pools) {
                this.builder.loops.pop();
            }
            remaining_count.into_iter().for_each(|count| this.emit_branch(Predicate::new_nonzero(count), false, done));
            let next_index = this.emit_odds_query(OddsQuery::SkipAbsentValues(order), view.pool, view.view, index);
            this.emit_move(index, next_index);
        };
        self.compile_loop(index.slot, visit_value, |to| Op::NextItem { item, index: index.slot, list, cost: 0, to });
        self.bind_label(done);
    }
}
