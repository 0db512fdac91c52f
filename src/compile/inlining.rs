//! The budgets for inlining, unrolling and specialization.

use super::Compiler;
use super::calls::count_nodes;
use super::hotness::Tier;
use super::operand::Operand;
use super::settings::iter_root_expressions;
use crate::program::FunctionId;

/// The maximum size of an inlined function, in expression nodes, for non-narrating and for narrating code.
const MAX_INLINE_SIZE: [usize; 2] = [600, 8];
/// The number of expressions compiled into one chunk after which inlining stops.
const CHUNK_INLINE_BUDGET: usize = 12_000;
/// The number of expressions compiled in total after which inlining and specialization stop.
const TOTAL_INLINE_BUDGET: usize = 300_000;
/// The same for the baseline tier of a simulation, which is recompiled if it runs for long.
const SIMULATION_INLINE_BUDGET: usize = 30_000;
/// The maximum nesting of inlined calls, when their size decides and when a profile does.
const MAX_INLINE_DEPTH: [usize; 2] = [24, 96];

impl Compiler<'_, '_> {
    /// Returns whether to compile separate code for each class, so that constant stats can be folded.
    pub fn should_specialize(&self) -> bool {
        !self.scenario.narrated && !self.scenario.resumes && self.has_inline_budget()
    }

    fn has_inline_budget(&self) -> bool {
        let budget = match self.tier {
            Tier::Baseline if self.scenario.plays && !self.scenario.narrated => SIMULATION_INLINE_BUDGET,
            Tier::Profiling => 0,
            _ => TOTAL_INLINE_BUDGET,
        };
        self.expression_count < budget
    }

    /// Returns whether `size` more expression nodes can be inlined within the budgets.
    pub fn can_inline_size(&self, size: usize) -> bool {
        if self.is_profile_guided() {
            return self.has_inline_budget() && self.is_hot(&self.scope.context, size);
        }
        let is_speculative = self.builder.is_speculative;
        let max_size = if self.is_folding_initial_values() {
            CHUNK_INLINE_BUDGET
        } else {
            MAX_INLINE_SIZE[usize::from(self.scenario.narrated && !is_speculative)]
        };
        size <= max_size
            && self.expression_count - self.builder.start_expression_count < CHUNK_INLINE_BUDGET
            && (is_speculative || self.has_inline_budget() || size <= 2)
    }

    /// Returns the number of expression nodes in `function`.
    pub fn get_function_size(&mut self, function: FunctionId) -> usize {
        let compute_size = || iter_root_expressions(&self.program[function]).map(count_nodes).sum();
        *self.function_sizes.entry(function).or_insert_with(compute_size)
    }

    /// Returns whether `function` is not recursive here, and is within the inline depth limit.
    pub fn can_nest_inline(&self, function: FunctionId) -> bool {
        self.scope.inline_stack.len() < MAX_INLINE_DEPTH[usize::from(self.is_profile_guided())]
            && !self.scope.inline_stack.contains(&function)
    }

    /// Returns whether to inline a call of `function` on `receiver`, which is `None` if it is not known.
    pub fn should_inline(&mut self, function: FunctionId, receiver: Option<Operand>) -> bool {
        let size = self.get_function_size(function);
        let is_worthwhile = if self.is_profile_guided() {
            self.has_inline_budget() && self.is_hot(&self.find_callee_context(function, receiver), size)
        } else {
            self.can_inline_size(size)
        };
        is_worthwhile && self.can_nest_inline(function)
    }
}
