//! Finds the calls of `faces` whose order is unobservable in code that was not compiled with lazy pools, so that only
//! sorted outcomes need to be enumerated.

use rustc_hash::FxHashMap;

use crate::bytecode::{CompiledProgram, Op, Pc, RollDetail};
use crate::compile::OrderAnalysis;
use crate::program::{FunctionId, Program};
use crate::source::Span;

/// The lazily computed result of the order analysis.
pub(super) struct UnorderedRolls<'c> {
    code: &'c CompiledProgram<'c>,
    /// Whether the order of each list is observable. Computed when the first roll of faces is reached.
    list_orders: Option<FxHashMap<Span, bool>>,
}

impl<'c> UnorderedRolls<'c> {
    pub fn new(code: &'c CompiledProgram<'c>) -> Self {
        Self { code, list_orders: None }
    }

    /// Returns whether the op at `pc` rolls faces whose order is unobservable.
    #[inline]
    pub fn is_order_independent(&mut self, pc: Pc) -> bool {
        let code = self.code;
        if !matches!(code.ops[pc.to_index()], Op::Roll { detail: RollDetail::Faces, .. }) {
            return false;
        }
        let list_orders = self.list_orders.get_or_insert_with(|| analyze_list_orders(code.program));
        let span = code.locations[code.op_locations[pc.to_index()] as usize].span;
        span.is_some_and(|span| list_orders.get(&span) == Some(&false))
    }
}

/// Returns the span of each list expression in `program`, with whether any use observes its order.
fn analyze_list_orders(program: &Program) -> FxHashMap<Span, bool> {
    let (mut analysis, mut list_orders) = (OrderAnalysis::default(), FxHashMap::<Span, bool>::default());
    for function in FunctionId::iter_all(program) {
        for (span, is_ordered) in analysis.analyze_function(program, function, true).iter_lists() {
            *list_orders.entry(span).or_default() |= is_ordered;
        }
    }
    list_orders
}
