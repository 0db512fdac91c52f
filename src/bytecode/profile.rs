//! The execution profile: op counts, branch frequencies and the maximum operand values observed.

use super::call_tree::{CallRecorder, CallTree};
use super::{CompiledProgram, Op, Pc, Slot, SlotAccess};

/// An op's operands are sampled on each of its first this many executions, and then once per this many.
const SAMPLE_INTERVAL: u64 = 8;

/// Statistics collected from the profiling trials, for the optimizer.
#[derive(Clone, Debug)]
pub struct ExecutionProfile {
    /// For each op, its execution count and its fall-through count.
    counts: Vec<(u64, u64)>,
    previous_pc: usize,
    max_values: Vec<Option<u64>>,
    /// If present, it records the ops in place of the fields above.
    call_recorder: Option<CallRecorder>,
}

impl ExecutionProfile {
    pub fn new(code: &CompiledProgram<'_>) -> Self {
        Self {
            counts: vec![(0, 0); code.ops.len()],
            previous_pc: 0,
            max_values: vec![None; code.initial_memory.len()],
            call_recorder: None,
        }
    }

    /// Creates a profile that records only a call tree.
    pub fn for_calls(code: &CompiledProgram<'_>) -> Self {
        Self { call_recorder: Some(CallRecorder::new(code)), ..Self::new(code) }
    }

    /// Returns the call tree of a profile from [`ExecutionProfile::for_calls`].
    pub fn get_call_tree(&self) -> Option<&CallTree> {
        self.call_recorder.as_ref().map(|recorder| &recorder.tree)
    }

    /// Records that the op at `pc` is about to execute on `memory`.
    #[inline]
    pub fn record_op(&mut self, pc: usize, ops: &[Op], memory: &[i64]) {
        if let Some(recorder) = &mut self.call_recorder {
            return recorder.record_op(Pc::from_index(pc), ops, memory);
        }
        self.counts[self.previous_pc].1 += u64::from(pc == self.previous_pc + 1);
        self.previous_pc = pc;
        let execution_count = &mut self.counts[pc].0;
        *execution_count += 1;
        if *execution_count < SAMPLE_INTERVAL || execution_count.is_multiple_of(SAMPLE_INTERVAL) {
            self.sample_operands(ops[pc], memory);
        }
    }

    /// Updates the maximum observed value of each slot that `op` reads.
    #[inline(never)]
    fn sample_operands(&mut self, mut op: Op, memory: &[i64]) {
        op.for_each_slot(|slot, access| {
            if access == SlotAccess::Read {
                let max_value = &mut self.max_values[slot.to_index()];
                *max_value = (*max_value).max(Some(memory[slot.to_index()] as u64));
            }
        });
    }

    /// Returns the maximum value sampled from `slot`, compared as unsigned, so a negative value counts as very large.
    pub fn get_max_value(&self, slot: Slot) -> Option<u64> {
        self.max_values[slot.to_index()]
    }

    /// Returns the total number of ops executed.
    pub fn get_total_count(&self) -> f64 {
        self.counts.iter().map(|&(execution_count, _)| execution_count as f64).sum()
    }

    /// Returns how many times the op at `pc` was executed.
    pub fn get_execution_count(&self, pc: Pc) -> f64 {
        self.counts[pc.to_index()].0 as f64
    }

    /// Returns the fraction of executions in which the op at `pc` jumped.
    pub fn get_jump_probability(&self, pc: Pc) -> f64 {
        let (execution_count, fall_through_count) = self.counts[pc.to_index()];
        execution_count.saturating_sub(fall_through_count) as f64 / execution_count.max(1) as f64
    }
}
