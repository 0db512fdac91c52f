//! Recompiles a program for a long simulation, guided by a profile of its calls and then by one of its ops.

use std::ops::Range;

use super::{can_optimize, optimize_hot_paths};
use crate::bytecode::{CompiledProgram, ExecutionProfile};
use crate::compile::{Tier, compile_at_tier};
use crate::eval::{ExpectationSolver, FightSnapshot, Trials};

/// The maximum `hot_interval` of the specialized tier. Beyond it, the code grows much faster than its speed.
const MAX_HOT_INTERVAL: f64 = 40_000_000.0;
/// Compiling and optimizing an expression node costs about as much as inlining saves in this many executions.
const INLINING_BREAK_EVEN: f64 = 20.0;
/// Versioning an op costs about as much as it saves in this many executions.
const OPTIMIZER_BREAK_EVEN: f64 = 4_000.0;

/// The trials from which a simulation is profiled.
pub struct TrialSample<'a> {
    pub solver: &'a dyn ExpectationSolver,
    pub seed: u64,
    pub initial_snapshot: Option<&'a FightSnapshot>,
    pub trials: Range<u64>,
    /// The number of trials that the optimized code will run.
    pub planned_count: u64,
}

impl TrialSample<'_> {
    /// Extrapolates `op_count`, a total over the profiled trials, to the planned ones.
    fn scale_to_plan(&self, op_count: f64) -> f64 {
        op_count * self.planned_count as f64 / self.trials.clone().count().max(1) as f64
    }

    /// Plays the trials on `code` and returns `profile` with their ops. A trial that fails is profiled up to its error,
    /// which the simulation reports.
    fn record_profile(&self, code: &CompiledProgram<'_>, mut profile: ExecutionProfile) -> Option<ExecutionProfile> {
        let mut trials = Trials::new(code, self.solver, self.seed, self.initial_snapshot).ok()?;
        self.trials.clone().for_each(|trial| _ = trials.play_profiled_trial(trial, &mut profile));
        Some(profile)
    }
}

/// Returns a faster program that plays the same fights as `code`, or `None` if `code` cannot be optimized.
pub fn recompile_program<'p>(code: &CompiledProgram<'p>, sample: &TrialSample<'_>) -> Option<CompiledProgram<'p>> {
    let specialized = specialize_program(code, sample)?;
    let profile = sample.record_profile(&specialized, ExecutionProfile::new(&specialized))?;
    let optimized = optimize_hot_paths(
        &specialized,
        sample.solver,
        &profile,
        sample.scale_to_plan(profile.get_total_count()) / OPTIMIZER_BREAK_EVEN,
    );
    optimized.or(Some(specialized))
}

/// Compiles the scenario of `code` in the specialized tier.
pub fn specialize_program<'p>(code: &CompiledProgram<'p>, sample: &TrialSample<'_>) -> Option<CompiledProgram<'p>> {
    can_optimize(code).then_some(())?;
    let instrumented = compile_at_tier(code.program, &code.scenario, Tier::Profiling);
    let profile = sample.record_profile(&instrumented, ExecutionProfile::for_calls(&instrumented))?;
    let tree = profile.get_call_tree()?;
    let hot_interval =
        (sample.scale_to_plan(tree.get_total_op_count() as f64) / INLINING_BREAK_EVEN).min(MAX_HOT_INTERVAL);
    Some(compile_at_tier(code.program, &code.scenario, Tier::Specialized { tree, hot_interval }))
}
