//! Register liveness in the original chunk, computed lazily for each register.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::bytecode::{Chunk, CompiledProgram, LivenessAnalysis, Pc, Slot};

/// The steps that the analysis of one register may take, however many registers its chunk has.
const MIN_REGISTER_BUDGET: usize = 500;

/// Memoized live ranges of a chunk's registers.
pub(super) struct LivenessCache<'c> {
    code: &'c CompiledProgram<'c>,
    chunk: &'c Chunk,
    analysis: Option<LivenessAnalysis<'c, 'c>>,
    /// The pcs at which each register is live on entry. `None` means that the slot must be treated as live everywhere.
    live_ranges: FxHashMap<Slot, Option<FxHashSet<Pc>>>,
    pub budget: usize,
}

impl<'c> LivenessCache<'c> {
    pub fn new(code: &'c CompiledProgram<'c>, chunk: &'c Chunk, budget: usize) -> Self {
        Self { code, chunk, analysis: None, live_ranges: FxHashMap::default(), budget }
    }

    /// Returns the pcs at which `slot` is live. Returns `None` if it is not a register, is live at an exception
    /// handler, or the budget is exhausted.
    fn get_live_range(&mut self, slot: Slot) -> Option<&FxHashSet<Pc>> {
        let Self { code, chunk, analysis, live_ranges, budget } = self;
        let compute = || {
            code.is_register(chunk, slot).then_some(())?;
            let mut live_pcs = FxHashSet::default();
            // In a large chunk, a few long ranges would otherwise use up the budget that many short ones need.
            let allowance = (*budget).min(MIN_REGISTER_BUDGET.max(4 * *budget / chunk.registers.len()));
            let mut remaining = allowance;
            let analysis = analysis.get_or_insert_with(|| LivenessAnalysis::new(code, chunk));
            let completion = analysis.visit_live_range(slot, &mut remaining, |pc| _ = live_pcs.insert(pc));
            *budget -= allowance - remaining;
            completion?;
            // Any op can transfer control to an exception handler, with no opportunity to materialize a deferred copy.
            chunk.exception_handlers.iter().all(|handler| !live_pcs.contains(&handler.target)).then_some(live_pcs)
        };
        live_ranges.entry(slot).or_insert_with(compute).as_ref()
    }

    /// Returns whether `slot` is a register whose write can be deferred until it is read.
    pub fn can_defer_write(&mut self, slot: Slot) -> bool {
        self.get_live_range(slot).is_some()
    }

    /// Returns whether `slot` may be live on entry to the op at `pc`.
    pub fn is_live(&mut self, slot: Slot, pc: Pc) -> bool {
        self.get_live_range(slot).is_none_or(|ops| ops.contains(&pc))
    }

    /// Returns whether `slot` may be live on entry to any successor of the op at `pc`.
    pub fn is_live_after(&mut self, slot: Slot, pc: Pc) -> bool {
        self.code.ops[pc.to_index()].get_successors(pc).any(|successor| self.is_live(slot, successor))
    }
}
