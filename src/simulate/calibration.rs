//! Calibration trials, which measure the cost of a trial. Cost is counted in steps,
//! never time, so results are reproducible from the seed.

use std::ops::Range;

use rustc_hash::FxHashMap;

use super::accumulator::TrialRunner;
use super::{Setup, SimulationConfig, SimulationError};
use crate::bytecode::{CompiledProgram, header};
use crate::eval::{ExpectationSolver, FightSnapshot};
use crate::limits;
use crate::optimize::{TrialSample, recompile_program};
use crate::value::CreatureId;

/// About one second of work on two cores.
pub(super) const DEFAULT_STEP_BUDGET: u64 = 1_000_000_000;
/// Recompilation breaks even at about this many executed steps for each op of the baseline code.
const BREAK_EVEN_STEPS_PER_OP: u64 = 2_000;
/// The fixed cost of recompilation, as a number of ops.
const RECOMPILATION_OVERHEAD_OPS: u64 = 1_000;
/// Profiling slows a trial several times over, so at most one in this many planned trials is profiled.
const PROFILED_TRIAL_DIVISOR: u64 = 10;
/// The minimum trial count for a meaningful estimate, regardless of cost.
const MIN_TRIAL_COUNT: u64 = 100;
const MAX_CALIBRATION_TRIALS: usize = 100;
const MAX_CALIBRATION_STEPS: u64 = 2_000_000;
/// The target steps per batch, large enough that synchronization cost is negligible.
pub(super) const BATCH_STEPS: u64 = 500_000;
const MAX_BATCH_SIZE: u64 = 2_000;
/// The cost in steps of resetting one creature and accumulating its statistics.
const STEPS_PER_CREATURE: u64 = 8;
/// The cost in VM steps of one Rhai operation.
const STEPS_PER_HOOK_STEP: u64 = 8;

/// The measurements from the calibration trials of one setup.
pub(super) struct Calibration {
    /// The mean step count of a trial, at least 1.
    pub steps_per_trial: u64,
    /// The `name` stat of each creature that is not a copy, keyed by class.
    pub names: FxHashMap<i64, String>,
    seed: u64,
    initial_snapshot: Option<FightSnapshot>,
    /// The trials that were run.
    trials: Range<u64>,
}

impl Calibration {
    /// Runs the first few of `trials` to measure their mean cost.
    pub fn calibrate_setup(
        setup: &Setup<'_>,
        config: SimulationConfig<'_>,
        trials: Range<u64>,
    ) -> Result<Self, SimulationError> {
        let to_error = |trial, error| SimulationError::Runtime { setup: 0, trial, error };
        let mut runner = TrialRunner::new(setup, config.seed).map_err(|error| to_error(trials.start, error))?;
        let (mut steps, mut completed_count) = (0, 0);
        for trial in trials.clone().take(MAX_CALIBRATION_TRIALS) {
            if config.progress.is_interrupted() {
                return Err(SimulationError::Interrupted);
            }
            runner.run_trial(trial).map_err(|error| to_error(trial, error))?;
            let vm = &runner.trials.vm;
            steps += (limits::STEPS - vm.remaining_steps).max(0) as u64
                + vm.iter_creatures().count() as u64 * STEPS_PER_CREATURE;
            steps += vm.hook_steps as u64 * STEPS_PER_HOOK_STEP;
            completed_count += 1;
            if steps > MAX_CALIBRATION_STEPS {
                break;
            }
        }
        let vm = &runner.trials.vm;
        let is_individual = |&creature: &CreatureId| {
            vm.get_word(creature, header::COPY_NUMBER) == 0 && vm.get_word(creature, header::SIDE) != header::ON_MAP
        };
        let names = vm
            .iter_creatures()
            .filter(is_individual)
            .map(|creature| (vm.get_word(creature, header::CLASS), vm.get_creature_ref(creature).name));
        Ok(Self {
            steps_per_trial: (steps / completed_count.max(1)).max(1),
            names: names.collect(),
            seed: config.seed,
            initial_snapshot: setup.initial_snapshot.cloned(),
            trials: trials.start..trials.start + completed_count,
        })
    }

    /// Returns the optimized form of `code` if `trial_count` trials amortize the cost of optimizing.
    pub fn optimize_if_profitable<'p>(
        &self,
        code: &CompiledProgram<'p>,
        solver: &dyn ExpectationSolver,
        trial_count: u64,
    ) -> Option<CompiledProgram<'p>> {
        let break_even_steps = BREAK_EVEN_STEPS_PER_OP * (code.ops.len() as u64 + RECOMPILATION_OVERHEAD_OPS);
        let Range { start, end } = self.trials;
        let sample = TrialSample {
            solver,
            seed: self.seed,
            initial_snapshot: self.initial_snapshot.as_ref(),
            trials: start..end.min(start.saturating_add(trial_count.div_ceil(PROFILED_TRIAL_DIVISOR))),
            planned_count: trial_count,
        };
        (trial_count.saturating_mul(self.steps_per_trial) >= break_even_steps)
            .then(|| recompile_program(code, &sample))?
    }
}

/// Returns the largest trial count in the 1-2-5 series that fits `step_budget`, raised to `MIN_TRIAL_COUNT` and then
/// capped at `max_trials`.
pub(super) fn fit_trial_count(step_budget: u64, steps_per_trial: u64, max_trials: u64) -> u64 {
    let affordable_count = (step_budget / steps_per_trial).max(MIN_TRIAL_COUNT);
    let unit = 10u64.pow(affordable_count.ilog10());
    [5, 2, 1]
        .into_iter()
        .map(|factor| factor * unit)
        .find(|&count| count <= affordable_count)
        .unwrap_or(unit)
        .min(max_trials)
}

/// Returns the number of trials that take about `batch_steps` steps.
pub(super) fn choose_batch_size(batch_steps: u64, steps_per_trial: u64) -> u64 {
    (batch_steps / steps_per_trial).clamp(1, MAX_BATCH_SIZE)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn trial_counts_are_rounded_and_bounded() {
        let runs =
            [1, 10, 11, 30, 700, 1_000_000].map(|steps_per_trial| fit_trial_count(1_000_000, steps_per_trial, 100_000));
        assert_eq!(runs, [100_000, 100_000, 50_000, 20_000, 1_000, 100]);
    }
}
