//! Compiles list methods and `path`.

use super::Compiler;
use super::builder::{Destination, JoinPoint};
use super::calls::count_nodes;
use super::iteration::{ItemSource, ItemStream, StaticMembership};
use super::numbers::Predicate;
use super::operand::{Operand, Val};
use super::scans::{ExtraCondition, Subject};
use crate::bytecode::{Op, Reduction, header};
use crate::program::*;
use crate::value::{ListHandle, Operation, RuntimeError};

impl Compiler<'_, '_> {
    /// Compiles the length of the evaluated `list`.
    pub fn compile_list_length(&mut self, list: Operand) -> Operand {
        match list.as_constant() {
            Some(list) => Operand::from_constant(self.heap.get_length(ListHandle(list))),
            None => self
                .emit_with_result(|dst| Op::ListLength { dst, list: list.slot })
                .with_bounds(0, crate::limits::LIST_ITEMS as i64),
        }
    }

    /// Compiles `list.count`. If `stop_at` is `Some`, a count that reaches it may be replaced by any value that does.
    pub fn compile_count(&mut self, list: &Expr, stop_at: Option<i64>) -> Operand {
        let items = self.compile_item_stream(list, true);
        self.compile_stream_count(&items, list.ty.get_item_type(), stop_at)
    }

    /// Compiles the number of `items`, as [`Compiler::compile_count`] does. `item_type` is their type, if it is known.
    pub fn compile_stream_count(
        &mut self,
        items: &ItemStream<'_>,
        item_type: Option<&Type>,
        stop_at: Option<i64>,
    ) -> Operand {
        let one = Operand::from_constant(1);
        match (&items.source, items.excluded_item, &items.filters[..], item_type) {
            // Only the empty list has the handle 0.
            (&ItemSource::List(list), None, [], _) if stop_at == Some(1) && self.is_specialized_tier() => {
                Operand { classes: None, ..list.with_bounds(0, i64::MAX) }
            }
            (&ItemSource::List(list), None, [], _) => self.compile_list_length(list),
            (&ItemSource::Virtual(list), None, [], _) => self.count_virtual_items(list, stop_at),
            (&ItemSource::KnownList(_, StaticMembership { count: Some(count), .. }), None, [], _) => count,
            // Allies are counted without iterating; otherwise a side whose members all count their allies would take
            // quadratic time.
            (&ItemSource::List(side), Some(subject), [], Some(&Type::Creature(kind))) => {
                let count = self.compile_list_length(side);
                let mut join = JoinPoint::new(Destination::Value);
                let (matches_kind, out, not_in_list) = (
                    self.compile_kind_test(subject, kind),
                    self.emit_load(Some(subject), header::OUT),
                    self.create_label(),
                );
                for predicate in [matches_kind, Predicate::new_nonzero(out).to_negated(), Predicate::new_nonzero(count)]
                {
                    self.emit_branch(predicate, false, not_in_list);
                }
                let others = self.compile_subtract(count, one);
                self.jump_to_join(&mut join, others.into());
                self.bind_label(not_in_list);
                let count = self.finish_join(join, count.into());
                self.materialize_word(count)
            }
            _ => {
                if stop_at == Some(1)
                    && let Some(first) = self.try_emit_scan(items, None, Reduction::First)
                {
                    return self.compile_min(first.with_bounds(0, i64::MAX), one);
                }
                if let Some(count) = self.try_emit_scan(items, None, Reduction::Count) {
                    return count.with_bounds(0, crate::limits::LIST_ITEMS as i64);
                }
                let (count, done) = (self.declare_variable(Operand::ZERO.into()), self.create_label());
                let bound = |this: &mut Self, count| this.materialize_word(count).with_bounds(0, crate::limits::STEPS);
                self.compile_for_each_value(&items.with_assigned_variable(count), 2, &mut |this, _, _| {
                    let previous = bound(this, count);
                    let incremented = this.compile_add(previous, one);
                    this.assign_variable(count, incremented.into());
                    if let Some(stop_at) = stop_at {
                        let count = bound(this, count);
                        this.emit_branch(Predicate::new_less(count, Operand::from_constant(stop_at)), false, done)
                    }
                });
                self.bind_label(done);
                let count = self.finish_variable(count);
                bound(self, count)
            }
        }
    }

    /// Compiles `list.first`, which fails at run time if the list is empty.
    pub fn compile_first_item(&mut self, list: &Expr) -> Val {
        let items = self.compile_item_stream(list, true);
        if let (&ItemSource::List(list), None, []) = (&items.source, items.excluded_item, &items.filters[..])
            && list.as_constant().is_none()
        {
            return self.emit_with_result(|dst| Op::FirstItem { dst, list: list.slot }).into();
        }
        if let Some(first) = self.try_compile_item_scan(&items, Reduction::First) {
            return first.into();
        }
        let mut join = JoinPoint::new(Destination::Value);
        self.compile_for_each_value(&items, 1, &mut |this, item, _| this.jump_to_join(&mut join, item));
        self.emit_error(RuntimeError::new_empty_list());
        self.finish_join(join, Val::NOTHING)
    }

    /// Compiles a scan whose `reduction` selects one of `items`, and fails at run time if there are none.
    fn try_compile_item_scan(&mut self, items: &ItemStream<'_>, reduction: Reduction) -> Option<Operand> {
        let item = self.try_emit_scan(items, None, reduction)?;
        self.emit_assertion(Predicate::new_nonzero(item), RuntimeError::new_empty_list);
        Some(item)
    }

    /// Compiles the higher-order `method` on `list`, whose lambda binds `local` in `body`.
    pub fn compile_list_method(
        &mut self,
        method: ListOperation,
        list: &Expr,
        local: LocalId,
        body: &Expr,
        destination: Destination,
    ) -> Val {
        let value = match method {
            ListOperation::Sorted => {
                let list = self.compile_operand(list);
                let list = self.snapshot_operand(list);
                let keys = self.compile_map_or_filter(&ItemStream::from_list(list), ListOperation::Map, local, body);
                let keys = self.materialize_word(keys);
                self.compile_operation(
                    if body.ty == Type::Fraction { Operation::SortByFraction } else { Operation::SortByNumber },
                    list,
                    keys,
                )
                .into()
            }
            _ => {
                let items = self.compile_item_stream(list, self.get_max_effect(body) == Effect::Reads);
                match method {
                    ListOperation::Any | ListOperation::All => {
                        return self.compile_any_or_all(&items, method == ListOperation::Any, local, body, destination);
                    }
                    ListOperation::Sum => self.compile_sum(&items, local, body),
                    ListOperation::Lowest => self.compile_extreme_item(&items, Comparison::Less, local, body),
                    ListOperation::Highest => self.compile_extreme_item(&items, Comparison::Greater, local, body),
                    _ => self.compile_map_or_filter(&items, method, local, body),
                }
            }
        };
        self.apply_destination(value, destination)
    }

    /// Compiles `where` or `map` over `items`, and returns the resulting list.
    fn compile_map_or_filter(
        &mut self,
        items: &ItemStream<'_>,
        method: ListOperation,
        local: LocalId,
        body: &Expr,
    ) -> Val {
        let condition = Some(ExtraCondition { item: local, body, expected: true });
        if method == ListOperation::Where
            && let Some(list) = self.try_emit_scan(items, condition, Reduction::Filter)
        {
            return list.into();
        }
        let compile_element = &mut |this: &mut Self, item, next| {
            let destination =
                if method == ListOperation::Where { Destination::Jump(false, next) } else { Destination::Value };
            Some(this.compile_lambda(local, item, body, destination)).filter(|_| method != ListOperation::Where)
        };
        let maybe_empty = if let ItemSource::List(list) = items.source { Some(list) } else { None };
        // A filtered side is usually iterated again, which is faster with only its active creatures.
        let can_be_virtual = self.is_specialized_tier() && !matches!(items.source, ItemSource::KnownList(..));
        match can_be_virtual.then(|| self.find_unrolled_segments(items, count_nodes(body))).flatten() {
            Some(segments) => self.transform_segments(items, &segments, compile_element),
            None => Val::Word(self.collect_elements(maybe_empty, compile_element, |this, push_element| {
                this.compile_for_each_value(items, count_nodes(body), push_element)
            })),
        }
    }

    /// Compiles `list.without(removed)`, where `ty` is the type that the items are compared as.
    pub fn remove_first_equal(&mut self, list: Operand, removed: Operand, ty: &Type) -> Operand {
        let (list, removed) = (self.snapshot_operand(list), self.snapshot_operand(removed));
        let is_removed = self.create_variable(Operand::ZERO);
        let height = self.emit_with_result(|dst| Op::StackHeight { dst }).slot;
        self.compile_for_each(&ItemStream::from_list(list), 4, |this, item, next| {
            let keep = this.create_label();
            this.emit_branch(Predicate::new_nonzero(is_removed), true, keep);
            let is_equal = this.compile_comparison(Comparison::Equal, item.into(), removed.into(), ty);
            this.emit_branch(is_equal, false, keep);
            this.emit_move(is_removed, Operand::from_constant(1));
            this.emit_jump(next);
            this.bind_label(keep);
            this.emit_pushes(&[item]);
        });
        self.emit_with_result(|dst| Op::BuildListFrom { dst, height })
    }

    /// Compiles `any` if `short_circuit_value` is true, and `all` if it is false. The loop stops at the first item for
    /// which `body` has that value.
    fn compile_any_or_all(
        &mut self,
        items: &ItemStream<'_>,
        short_circuit_value: bool,
        local: LocalId,
        body: &Expr,
        destination: Destination,
    ) -> Val {
        let condition = Some(ExtraCondition { item: local, body, expected: short_circuit_value });
        if let Some(first) = self.try_emit_scan(items, condition, Reduction::First) {
            let is_found = Predicate::new_nonzero(first);
            return self
                .compile_predicate(if short_circuit_value { is_found } else { is_found.to_negated() }, destination);
        }
        let (short_circuit, mut join) = (self.create_label(), JoinPoint::new(destination));
        self.compile_for_each_value(items, count_nodes(body), &mut |this, item, _| {
            _ = this.compile_lambda(local, item, body, Destination::Jump(short_circuit_value, short_circuit))
        });
        let exhausted_result =
            self.apply_destination(Operand::from_constant((!short_circuit_value).into()).into(), destination);
        self.jump_to_join(&mut join, exhausted_result);
        self.bind_label(short_circuit);
        let early_result =
            self.apply_destination(Operand::from_constant(short_circuit_value.into()).into(), destination);
        self.finish_join(join, early_result)
    }

    /// Compiles the sum of `body` over `items`.
    fn compile_sum(&mut self, items: &ItemStream<'_>, local: LocalId, body: &Expr) -> Val {
        if let Some(sum) = self.try_compile_sum_scan(items, local, body) {
            return sum;
        }
        let total = self.declare_variable(Operand::ZERO.into());
        self.compile_for_each_value(&items.with_assigned_variable(total), count_nodes(body), &mut |this, item, _| {
            let value = this.compile_lambda(local, item, body, Destination::Value);
            let sum = this.compile_add_or_subtract(this.read_variable(total), value, &body.ty, false);
            this.assign_variable(total, sum);
        });
        self.finish_variable(total)
    }

    /// Compiles the selection of the first item with the lowest (`comparison` is `Less`) or highest (`Greater`) key
    /// `body`. Fails at run time if there are no items.
    fn compile_extreme_item(
        &mut self,
        items: &ItemStream<'_>,
        comparison: Comparison,
        local: LocalId,
        body: &Expr,
    ) -> Val {
        let is_highest = comparison == Comparison::Greater;
        if let Some(offset) = self.match_stored_word(Subject::Local(local), body)
            && let Some(best) = self.try_compile_item_scan(items, Reduction::Extreme { offset, is_highest })
        {
            return best.into();
        }
        let variables @ [best, has_item, best_key] = [(); 3].map(|()| self.declare_variable(Operand::ZERO.into()));
        let items = ItemStream { assigned_variables: variables.into(), ..items.clone() };
        self.compile_for_each(&items, count_nodes(body) + 4, |this, item, next| {
            let key = this.compile_lambda(local, item, body, Destination::Value);
            let is_in_register = matches!(this.read_variable(best_key), Val::Word(word) if word.is_volatile);
            let key = if is_in_register { this.materialize_word(key).into() } else { key };
            let is_later_item = Predicate::new_nonzero(this.materialize_word(has_item));
            this.compile_when(is_later_item, |this| {
                let better = this.compile_comparison(comparison, key, this.read_variable(best_key), &body.ty);
                this.emit_branch(better, false, next);
            });
            [(has_item, Operand::TRUE.into()), (best, item.into()), (best_key, key)]
                .into_iter()
                .for_each(|(variable, value)| this.assign_variable(variable, value));
        });
        let is_found = Predicate::new_nonzero(self.materialize_word(has_item));
        self.emit_assertion(is_found, RuntimeError::new_empty_list);
        self.finish_variable(best)
    }

    /// Compiles a breadth-first search from `from` to `to`, where `exits` lists the successors of the square bound to
    /// `local`. Returns the path.
    pub fn compile_path_search(&mut self, from: &Expr, to: &Expr, local: LocalId, exits: &Expr) -> Operand {
        let endpoints = self.compile_operands([from, to]);
        let (from, goal, square) =
            (self.materialize_slot(endpoints[0]), self.materialize_slot(endpoints[1]), self.allocate_register());
        self.emit_op(Op::StartSearch { from, goal });
        let expand_square = |this: &mut Self| {
            this.bind_local(local, Operand::new(square).into());
            let items = ItemStream { skips_visited: true, ..this.compile_item_stream(exits, true) };
            this.compile_for_each(&items, 1, |this, exit, _| {
                let square = this.materialize_slot(exit);
                this.emit_op(Op::VisitSquare { square });
            });
        };
        self.compile_loop(square, expand_square, |to| Op::NextSquare { square, to });
        self.emit_with_result(|dst| Op::EndSearch { dst })
    }
}
