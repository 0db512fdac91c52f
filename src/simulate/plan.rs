//! The division of a simulation into batches, which threads or separate processes run and then merge in order.

use std::ops::Range;

use serde::{Deserialize, Serialize};

use super::accumulator::{Accumulator, TrialRunner};
use super::calibration::{self, Calibration};
use super::{Comparison, Setup, SimulationConfig, SimulationError, TrialRange, batches, run_batch};
use crate::bytecode::CompiledProgram;
use crate::eval::ExpectationSolver;

/// The trial count and batch size of a simulation. They depend only on the setups, the seed and any requested count.
pub struct SimulationPlan {
    /// One for each setup.
    calibrations: Vec<Calibration>,
    seed: u64,
    first_trial: u64,
    pub(super) trial_count: u64,
    is_budget_limited: bool,
    /// The sum over all setups.
    steps_per_trial: u64,
    batch_size: u64,
}

/// The statistics of consecutive trials, with one accumulator for each setup.
#[derive(Serialize, Deserialize)]
pub struct Totals(Vec<Accumulator>);

impl Totals {
    /// Creates the totals of no trials, to merge batches into.
    pub fn new(setups: &[Setup<'_>]) -> Self {
        Self(setups.iter().map(Accumulator::new_aggregate).collect())
    }

    /// Adds `batch`, whose trials follow those of `self`.
    pub fn merge_from(&mut self, batch: Self) {
        self.0.iter_mut().zip(batch.0).for_each(|(total, accumulator)| total.merge_from(accumulator));
    }

    fn count_trials(&self) -> u64 {
        self.0.first().map_or(0, |accumulator| accumulator.trial_count)
    }
}

impl SimulationPlan {
    /// Calibrates `setups` for the trials that [`compare_setups`](super::compare_setups) runs.
    pub fn new(setups: &[Setup<'_>], config: SimulationConfig<'_>) -> Result<Self, SimulationError> {
        Self::for_trial_range(setups, config, TrialRange::FULL)
    }

    pub(super) fn for_trial_range(
        setups: &[Setup<'_>],
        config: SimulationConfig<'_>,
        TrialRange { first_trial, max_trials, step_budget, batch_steps, .. }: TrialRange<'_>,
    ) -> Result<Self, SimulationError> {
        let max_trials = config.trial_count.unwrap_or(max_trials);
        let calibrate = |(index, setup)| {
            Calibration::calibrate_setup(setup, config, first_trial..first_trial.saturating_add(max_trials))
                .map_err(|error| error.with_setup_index(index))
        };
        let calibrations = setups.iter().enumerate().map(calibrate).collect::<Result<Vec<_>, _>>()?;
        let steps_per_trial = calibrations.iter().map(|calibration| calibration.steps_per_trial).sum();
        let trial_count = config
            .trial_count
            .unwrap_or_else(|| calibration::fit_trial_count(step_budget, steps_per_trial, max_trials));
        let is_budget_limited = trial_count < max_trials;
        let (seed, batch_size) = (config.seed, calibration::choose_batch_size(batch_steps, steps_per_trial));
        Ok(Self { calibrations, seed, first_trial, trial_count, is_budget_limited, steps_per_trial, batch_size })
    }

    /// Returns the optimized form of `code`, which belongs to the setup at `index`, if the planned trials amortize it.
    pub fn optimize_code<'p>(
        &self,
        index: usize,
        code: &CompiledProgram<'p>,
        solver: &dyn ExpectationSolver,
    ) -> Option<CompiledProgram<'p>> {
        self.calibrations[index].optimize_if_profitable(code, solver, self.trial_count)
    }

    pub fn count_batches(&self) -> u64 {
        self.trial_count.div_ceil(self.batch_size)
    }

    /// Returns the number of batches that take about `step_count` steps, at least 1.
    pub fn count_batches_within(&self, step_count: u64) -> u64 {
        (step_count / (self.batch_size * self.steps_per_trial)).max(1)
    }

    /// Runs the planned batches with the zero-based `batch_indices`, and passes each to `consume` in order.
    pub fn run_batches(
        &self,
        setups: &[Setup<'_>],
        batch_indices: Range<u64>,
        config: SimulationConfig<'_>,
        consume: impl FnMut(Totals) + Send,
    ) -> Result<(), SimulationError> {
        let (first_trial, batch_size) = (self.first_trial, self.batch_size);
        let to_trial = |batch: u64| first_trial.saturating_add(batch.saturating_mul(batch_size).min(self.trial_count));
        batches::run_batches_in_order(
            to_trial(batch_indices.start)..to_trial(batch_indices.end),
            batch_size,
            config,
            setups.iter().any(|setup| !setup.code.program.hooks.is_empty()),
            || {
                let runner = |(index, setup)| TrialRunner::new(setup, self.seed).map_err(|error| (index, error));
                let runners = setups.iter().enumerate().map(runner).collect::<Result<Vec<_>, _>>();
                runners.map_err(|(setup, error)| SimulationError::Runtime { setup, trial: first_trial, error })
            },
            |runners, trials, should_continue| Ok(run_batch(runners, trials, first_trial, should_continue)?.map(Totals)),
            consume,
        )
    }

    /// Returns whether `totals` include every planned trial.
    pub fn is_complete(&self, totals: &Totals) -> bool {
        totals.count_trials() == self.trial_count
    }

    /// Summarizes a simulation that has ended, by completion or interruption. Returns `None` if `totals` have no trial.
    pub(super) fn summarize_totals(&self, setups: &[Setup<'_>], totals: &Totals) -> Option<Comparison> {
        Comparison::new(setups, &self.calibrations, &totals.0, self.seed, self.trial_count, self.is_budget_limited)
    }

    /// Summarizes a simulation that may still be running, as if its trials so far were all that was requested.
    pub fn summarize_so_far(&self, setups: &[Setup<'_>], totals: &Totals) -> Option<Comparison> {
        let is_budget_limited = self.is_budget_limited && self.is_complete(totals);
        Comparison::new(setups, &self.calibrations, &totals.0, self.seed, totals.count_trials(), is_budget_limited)
    }
}
