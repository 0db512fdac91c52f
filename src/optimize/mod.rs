//! Profile-guided optimization of non-narrating code for simulation, by basic-block versioning.
//!
//! Hot paths are laid out as fall-through traces, because a taken jump costs several times as much as an untaken one.
//! Along each hot trace, the optimizer folds constants, eliminates common subexpressions, defers copies and unrolls
//! loops over constants. The optimized code plays the same fights, whichever profile it was optimized for.

mod abstract_state;
mod constants;
mod liveness;
mod lookup_tables;
mod recompile;
mod rewrite;
mod speculation;
mod superinstructions;
#[cfg(test)]
mod tests;
mod trace;
mod versions;

use crate::bytecode::{Chunk, CompiledProgram, ExecutionProfile, Hazard, LookupTable, Op, Pc};
use crate::eval::{ExpectationSolver, OpEvaluator};
use constants::ConstantPool;
#[cfg(feature = "internals")]
pub use recompile::specialize_program;
pub use recompile::{TrialSample, recompile_program};

/// The total step budget for constant folding.
const MAX_FOLDING_STEPS: i64 = 200_000;
/// A path is hot if it is taken at least once per some number of executed ops, which is within these bounds.
const MIN_HOT_INTERVAL: f64 = 10_000.0;
const MAX_HOT_INTERVAL: f64 = 300_000.0;
/// Once the optimized code has this many ops plus twice the original count, no path counts as hot.
const MAX_CODE_GROWTH: usize = 20_000;

/// The maximum size of a program that is optimized, which bounds the optimizer's time and memory.
const MAX_INPUT_OPS: usize = 500_000;

/// The state shared by the optimization of all chunks.
struct Optimizer<'c> {
    original: &'c CompiledProgram<'c>,
    profile: &'c ExecutionProfile,
    /// The minimum execution frequency of a hot path.
    hot_threshold: f64,
    evaluator: OpEvaluator<'c>,
    constants: ConstantPool,
    lookup_tables: Vec<LookupTable>,
    branch_targets: Vec<Pc>,
    ops: Vec<Op>,
    /// For each emitted op, the pc of the original op at which its errors are reported.
    origins: Vec<Pc>,
    /// The steps that remain for liveness analysis.
    liveness_budget: usize,
}

/// Returns false if `code` narrates, is too large, contains `expect refused`, or computes exact odds, which depend on the
/// original op order.
fn can_optimize(code: &CompiledProgram<'_>) -> bool {
    !code.narrated
        && code.ops.len() <= MAX_INPUT_OPS
        && !code.ops.iter().any(|op| matches!(op.get_effects().hazard, Hazard::NestedQuery | Hazard::Checkpoint))
}

/// Returns `code` with only the hottest paths of `profile` optimized, or `None` if it cannot be optimized.
#[cfg(any(test, feature = "internals"))]
pub fn optimize_program<'p>(
    code: &CompiledProgram<'p>,
    solver: &dyn ExpectationSolver,
    profile: &ExecutionProfile,
) -> Option<CompiledProgram<'p>> {
    optimize_hot_paths(code, solver, profile, MIN_HOT_INTERVAL)
}

/// Returns `code` with the paths optimized that `profile` takes once per `hot_interval` ops, or `None` if it cannot be
/// optimized.
fn optimize_hot_paths<'p>(
    code: &CompiledProgram<'p>,
    solver: &dyn ExpectationSolver,
    profile: &ExecutionProfile,
    hot_interval: f64,
) -> Option<CompiledProgram<'p>> {
    can_optimize(code).then_some(())?;
    let mut optimizer = Optimizer {
        original: code,
        profile,
        hot_threshold: (profile.get_total_count() / hot_interval.clamp(MIN_HOT_INTERVAL, MAX_HOT_INTERVAL)).max(1.0),
        evaluator: OpEvaluator::new(code, solver, MAX_FOLDING_STEPS),
        constants: ConstantPool::new(code),
        lookup_tables: Vec::new(),
        branch_targets: Vec::new(),
        ops: Vec::with_capacity(code.ops.len()),
        origins: Vec::with_capacity(code.ops.len()),
        liveness_budget: 10_000_000,
    };
    let chunks: Vec<Chunk> = code.chunks.iter().map(|chunk| trace::optimize_chunk(&mut optimizer, chunk)).collect();
    let Optimizer { mut evaluator, constants, lookup_tables, branch_targets, ops, origins, .. } = optimizer;
    let op_locations = origins.iter().map(|&origin| code.op_locations[origin.to_index()]).collect();
    let mut optimized = CompiledProgram {
        ops,
        op_locations,
        chunks,
        lookup_tables,
        branch_targets,
        heap: std::mem::take(evaluator.get_heap_mut()),
        suspension_info: Default::default(),
        ..code.clone()
    };
    optimized.heap.pending_steps = 0;
    constants.link_into(&mut optimized);
    Some(optimized.into_verified())
}

impl Optimizer<'_> {
    /// Returns whether a path with `frequency` is worth specializing, given the code growth so far.
    fn is_hot(&self, frequency: f64) -> bool {
        frequency >= self.hot_threshold && self.ops.len() < 2 * self.original.ops.len() + MAX_CODE_GROWTH
    }
}
