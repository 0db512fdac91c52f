//! Code generation for exact odds. It preserves the distribution of each result, but not the order of the rolls, so the
//! code runs only under the outcome enumerator.
//!
//! - A list of dice whose order is unobservable becomes a lazy pool: see [`OddsQuery`].
//! - Any other random list is produced one item at a time, as its consumer iterates.
//! - A random rule or loop that does not access the state becomes a chunk whose distribution is memoized.

mod closed;
mod consumers;
mod lazy_lists;
mod local_usage;
mod memoized_calls;
mod order_analysis;
mod pools;

pub use order_analysis::OrderAnalysis;

use rustc_hash::FxHashMap;

use super::Compiler;
use super::builder::Destination;
use super::operand::{Operand, Val};
use crate::bytecode::{OddsQuery, Op, Slot};
use crate::program::*;
use crate::stack::ensure_stack;

/// The compiler's state for exact odds.
#[derive(Default)]
pub struct OddsState {
    order_analysis: OrderAnalysis,
    /// The functions being inlined at a call that does not observe the order of their result.
    unordered_callees: Vec<FunctionId>,
    /// Indexed by [`Val::Lazy`].
    lazy_lists: Vec<lazy_lists::LazyList>,
    /// Indexed by `ChunkRequest::Outlined`.
    outlines: Vec<memoized_calls::Outline>,
    closed_functions: FxHashMap<FunctionId, bool>,
}

/// The `pool` operand of a query that reads no pool: the slot for discarded results.
const NO_POOL: Slot = Slot(0);

impl Compiler<'_, '_> {
    /// Returns whether the current code runs only under the outcome enumerator.
    #[inline]
    pub fn is_compiling_for_odds(&self) -> bool {
        (self.scenario.for_odds || self.scope.flags.is_in_average)
            && !self.scope.flags.is_initializing
            && !self.builder.is_speculative
            && self.scope.function.is_some()
    }

    /// Compiles `expr` in a form that is specific to exact odds. Returns `None`, having emitted nothing, if it has none.
    #[inline]
    pub fn try_compile_for_odds(&mut self, expr: &Expr, destination: Destination) -> Option<Val> {
        self.is_compiling_for_odds().then(|| ensure_stack(|| self.select_odds_form(expr, destination))).flatten()
    }

    fn select_odds_form(&mut self, expr: &Expr, destination: Destination) -> Option<Val> {
        let value = match &expr.kind {
            ExprKind::Let(local, value) => return self.try_bind_lazy_list(expr, *local, value),
            ExprKind::AssignLocal(local, Assign::Add, items) => return self.try_append_to_multiset(*local, items),
            ExprKind::For { .. } | ExprKind::Repeat { .. } => return self.try_compile_memoized_loop(expr),
            _ if self.is_random_list(expr) => {
                let list = self.compile_lazy_list(expr, lazy_lists::Consumer::Query);
                self.make_reusable(list, expr)
            }
            ExprKind::Call(call) => self.try_compile_memoized_call(call)?,
            _ => return self.try_compile_consumer(expr, destination),
        };
        Some(self.apply_destination(value, destination))
    }

    /// Emits `query` on `pool` with the operands `a` and `b`, and returns its result.
    fn emit_odds_query(&mut self, query: OddsQuery, pool: Slot, a: Operand, b: Operand) -> Operand {
        let (a, b) = (self.materialize_slot(a), self.materialize_slot(b));
        self.emit_with_result(|dst| Op::QueryOdds { dst, pool, a, b, query })
    }

    /// Returns whether no code observes the order of the items of `list`, an expression of the current function.
    fn is_unordered(&mut self, list: &Expr) -> bool {
        let Some(function) = self.scope.function else { return false };
        let is_result_ordered = !self.odds.unordered_callees.contains(&function);
        self.odds.order_analysis.analyze_function(self.program, function, is_result_ordered).is_unordered(list.span)
    }

    /// Returns whether `expr` mentions a local that holds a lazy list.
    fn mentions_lazy_list(&self, expr: &Expr) -> bool {
        local_usage::find_free_locals(expr).iter().any(|local| self.holds_lazy_list(*local))
    }

    fn holds_lazy_list(&self, local: LocalId) -> bool {
        matches!(self.scope.locals.get(local.0 as usize), Some(Val::Lazy(_)))
    }

    /// Returns the declaration of `local` in the current function, or `None` for a temporary.
    fn get_local_declaration(&self, local: LocalId) -> Option<&Local> {
        self.program[self.scope.function?].locals.get(local.0 as usize)
    }
}
