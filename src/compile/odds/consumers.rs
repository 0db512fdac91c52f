//! Compiles the list methods that reduce a random list to one value, as queries of its lazy pool where possible.

use super::lazy_lists::{Consumer, LazyList};
use super::local_usage::is_local;
use super::order_analysis::get_key_order;
use super::pools::PoolView;
use crate::bytecode::{OddsQuery, SortOrder};
use crate::compile::Compiler;
use crate::compile::builder::Destination;
use crate::compile::numbers::Predicate;
use crate::compile::operand::{Operand, Val};
use crate::program::*;
use crate::value::{Operation, RuntimeError};

impl Compiler<'_, '_> {
    /// Compiles `expr` if it reduces a random list to one value.
    pub(super) fn try_compile_consumer(&mut self, expr: &Expr, destination: Destination) -> Option<Val> {
        use BuiltIn::*;
        match &expr.kind {
            // The general code generator would fuse the count and the comparison into a loop.
            ExprKind::BuiltIn(Compare(comparison), operands) => {
                let ExprKind::BuiltIn(Count, list) = &operands[0].kind else { return None };
                let words = self.is_random_list(&list[0]).then(|| self.compile_operands(operands))?;
                Some(self.compile_predicate(Predicate::new(*comparison, words[0], words[1]), destination))
            }
            ExprKind::BuiltIn(built_in @ (Count | Contains | First | Last | At), arguments) => self
                .is_random_list(&arguments[0])
                .then(|| self.compile_built_in_consumer(*built_in, arguments, destination)),
            &ExprKind::ListOperation { operation, ref list, item, ref body } if self.is_random_list(list) => {
                self.try_compile_method_consumer(operation, list, item, body, destination)
            }
            _ => None,
        }
    }

    /// Compiles `list`, and returns its view if it is a lazy pool. Otherwise returns an expression for its value.
    fn compile_view(&mut self, list: &Expr) -> Result<PoolView, Expr> {
        let mut value = self.compile_lazy_list(list, Consumer::Query);
        if matches!(self.get_lazy_list(value), Some(LazyList::Faces(_))) && self.is_unordered(list) {
            value = self.make_reusable(value, list);
        }
        match self.get_lazy_list(value) {
            Some(LazyList::View(view)) => Ok(view),
            _ => Err(self.bind_temporary(value, list)),
        }
    }

    /// Returns an expression for `view`, which is the value of `list`.
    fn bind_view(&mut self, view: PoolView, list: &Expr) -> Expr {
        let value = self.create_lazy_list(LazyList::View(view));
        self.bind_temporary(value, list)
    }

    /// Compiles `built_in`, the first of whose `arguments` is a random list.
    fn compile_built_in_consumer(&mut self, built_in: BuiltIn, arguments: &[Expr], destination: Destination) -> Val {
        let list = if matches!(built_in, BuiltIn::Count | BuiltIn::First) {
            self.compile_view(&arguments[0])
        } else {
            let value = self.compile_reusable_list(&arguments[0]);
            match self.get_lazy_list(value) {
                Some(LazyList::View(view)) => Ok(view),
                _ => Err(self.bind_temporary(value, &arguments[0])),
            }
        };
        let result = match (built_in, list) {
            (BuiltIn::Count, Ok(view)) => self.compile_view_count(view),
            (BuiltIn::Contains, Ok(view @ PoolView { limit: None, .. })) if arguments[1].ty.is_immediate() => {
                let value = self.compile_operand(&arguments[1]);
                let count = self.compile_value_count(view, value);
                return self.compile_predicate(Predicate::new_nonzero(count), destination);
            }
            (BuiltIn::First, Ok(view)) => self.compile_view_item(view, Some(Operand::from_constant(1))),
            (BuiltIn::Last, Ok(view)) => self.compile_view_item(view, None),
            (BuiltIn::At, Ok(view)) => {
                let index = self.compile_operand(&arguments[1]);
                self.compile_view_item(view, Some(index))
            }
            (_, list) => {
                let list = list.map_or_else(|list| list, |view| self.bind_view(view, &arguments[0]));
                let arguments: Vec<Expr> = [list].into_iter().chain(arguments[1..].iter().cloned()).collect();
                return self.compile_built_in(built_in, &arguments, destination);
            }
        };
        self.apply_destination(result.into(), destination)
    }

    /// Compiles the item of `view` at the one-based `index`, or its last item if that is `None`.
    fn compile_view_item(&mut self, view: PoolView, index: Option<Operand>) -> Operand {
        let (count, one) = (self.compile_view_count(view), Operand::from_constant(1));
        let index = index.unwrap_or(count);
        // An index that is out of range raises the same error as on any other list of this length.
        for is_invalid in [Predicate::new_less(index, one), Predicate::new_less(count, index)] {
            self.compile_when(is_invalid, |this| {
                let list = this.compile_operation(Operation::Range, one, count);
                this.compile_operation(Operation::ItemAt, list, index);
            });
        }
        self.emit_odds_query(OddsQuery::Rank(view.get_order()), view.pool, view.view, index)
    }

    /// If the temporary `list` is a view without one value, compiles its `Sum`, `Lowest` or `Highest` from queries of
    /// the whole view. `key_order` is as [`get_key_order`] returns it.
    fn try_reduce_without(
        &mut self,
        operation: ListOperation,
        list: &Expr,
        key_order: Option<SortOrder>,
    ) -> Option<Operand> {
        let (&ExprKind::Local(local), Some(SortOrder::Ascending)) = (&list.kind, key_order) else { return None };
        let LazyList::Without { view, value, removed_count } =
            self.get_lazy_list(self.scope.locals[local.0 as usize])?
        else {
            return None;
        };
        let order = match operation {
            ListOperation::Sum => {
                let sum = self.emit_odds_query(OddsQuery::Sum, view.pool, view.view, Operand::ZERO);
                let removed_sum = self.compile_multiply(value, removed_count);
                return Some(self.compile_subtract(sum, removed_sum));
            }
            ListOperation::Lowest => SortOrder::Ascending,
            ListOperation::Highest => SortOrder::Descending,
            _ => return None,
        };
        let (view, count) = (PoolView { order: Some(order), ..view }, self.compile_view_count(view));
        self.emit_assertion(Predicate::new_less(removed_count, count), RuntimeError::new_empty_list);
        let first = self.compile_view_item(view, Some(Operand::from_constant(1)));
        let result = self.create_variable(first);
        self.compile_when(Predicate::new_equal(first, value), |this| {
            let second = this.compile_view_item(view, Some(Operand::from_constant(2)));
            this.emit_move(result, second);
        });
        Some(Operand::new(result.slot))
    }

    /// Compiles `operation` on the random `list`, if a query of a lazy pool could answer it.
    fn try_compile_method_consumer(
        &mut self,
        operation: ListOperation,
        list: &Expr,
        item: LocalId,
        body: &Expr,
        destination: Destination,
    ) -> Option<Val> {
        use ListOperation::*;
        let key_order = get_key_order(item, body);
        let has_query = match operation {
            Any | All => self.can_tabulate(Where, item, body),
            Sum => body.ty == Type::Number && self.can_tabulate(Map, item, body),
            Lowest | Highest => key_order.is_some(),
            _ => false,
        };
        let result = match has_query.then(|| self.compile_view(list))? {
            Ok(view @ PoolView { limit: None, .. }) if operation == Sum => {
                let values = self.derive_view(view, Map, item, body);
                self.emit_odds_query(OddsQuery::Sum, view.pool, values.view, Operand::ZERO)
            }
            Ok(view @ PoolView { limit: None, .. }) if matches!(operation, Lowest | Highest) => {
                let is_ascending = (operation == Lowest) == (key_order == Some(SortOrder::Ascending));
                let order = Some(if is_ascending { SortOrder::Ascending } else { SortOrder::Descending });
                self.compile_view_item(PoolView { order, ..view }, Some(Operand::from_constant(1)))
            }
            Ok(view) if operation == Sum && is_local(body, item) => {
                let (count, sum) = (self.compile_view_count(view), self.create_variable(Operand::ZERO));
                self.compile_when(Predicate::new_nonzero(count), |this| {
                    let query = OddsQuery::SumFirst(view.get_order());
                    let result = this.emit_odds_query(query, view.pool, view.view, count);
                    this.emit_move(sum, result);
                });
                Operand::new(sum.slot)
            }
            // On a sorted list, `any` and `all` may stop before an item for which `body` fails.
            Ok(view @ PoolView { order: None, .. }) => {
                let matching = self.derive_view(view, Where, item, body);
                let matching_count = self.compile_view_count(matching);
                let predicate = match operation {
                    Any => Predicate::new_nonzero(matching_count),
                    _ => Predicate::new_equal(matching_count, self.compile_view_count(view)),
                };
                return Some(self.compile_predicate(predicate, destination));
            }
            other => {
                let list = other.map_or_else(|list| list, |view| self.bind_view(view, list));
                if let Some(result) = self.try_reduce_without(operation, &list, key_order) {
                    return Some(self.apply_destination(result.into(), destination));
                }
                return Some(self.compile_list_method(operation, &list, item, body, destination));
            }
        };
        Some(self.apply_destination(result.into(), destination))
    }
}
