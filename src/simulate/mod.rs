//! Monte Carlo simulation: summarizes one setup, compares several, tunes parameters, or ranks them by effect.
//!
//! Trials are numbered from 1. Results depend only on the seed, never on thread count or timing.

mod accumulator;
mod batches;
mod calibration;
mod creature_stats;
mod fights;
mod measure;
mod objective;
mod outcomes;
mod param_steps;
mod plan;
mod reference;
mod search;
mod sensitivity;
mod statistics;
mod summary;
mod sweep_parameter;
mod sweep_progress;
mod sweep_summary;
mod target;
mod time_series;
mod tune;
mod tune_job;

pub use fights::{FightSummary, PartyMemberSummary};
pub use measure::Measure;
pub use objective::{Objective, Statistic};
pub use param_steps::format_value;
pub use plan::{SimulationPlan, Totals};
pub use reference::{Reference, ReferenceOptions, ReferenceResult};
pub use sensitivity::{
    ParamSensitivity, SensitivityPlan, SensitivityRequest, SensitivityResult, SkippedSetting, Variation,
    analyze_sensitivity, evaluate_params,
};
pub use statistics::{Estimate, Rate};
pub use summary::{Comparison, Difference, ExampleTrial, GroupSummary, PoolSummary, SampleStats, Summary};
pub use sweep_parameter::SweepParameter;
pub use sweep_summary::SweepSummary;
pub use target::Target;
pub use time_series::{PoolTimeSeries, add_round_function, sample_pool_time_series};
pub use tune::{SweepError, SweepPoint, TuneRequest, TuneResult, tune_parameters};
pub use tune_job::{TuneJob, TuneJournal, TunePhase};

use std::ops::Range;

use crate::bytecode::CompiledProgram;
use crate::eval::{ExpectationSolver, FightSnapshot, Trials};
use crate::value::RuntimeError;
use accumulator::{Accumulator, TrialRunner};
use calibration::Calibration;

/// The number of trials, unless the caller specifies one or trials are expensive.
pub const DEFAULT_TRIAL_COUNT: u64 = 100_000;

/// A compiled encounter to simulate, with its measures.
#[derive(Clone, Copy)]
pub struct Setup<'c> {
    /// Non-narrating code that runs a whole fight. Its scenario includes the functions of `measures`.
    pub code: &'c CompiledProgram<'c>,
    pub solver: &'c dyn ExpectationSolver,
    /// The state from which each trial resumes, or `None` for the start of the encounter. If set, `code` must be
    /// compiled to resume.
    pub initial_snapshot: Option<&'c FightSnapshot>,
    /// The expressions evaluated at the end of each trial.
    pub measures: &'c [Measure],
    /// Whether to total the damage that each creature deals and takes. If not, the summary has 0 for both.
    pub records_damage: bool,
}

/// The seed, size and parallelism of a simulation.
#[derive(Clone, Copy)]
pub struct SimulationConfig<'a> {
    pub seed: u64,
    /// `None` selects [`DEFAULT_TRIAL_COUNT`], or fewer if calibration measures a high step count.
    pub trial_count: Option<u64>,
    pub thread_count: usize,
    pub progress: &'a dyn Progress,
}

/// Receives progress updates and can request cancellation. The implementation for `()` does neither.
pub trait Progress: Sync {
    /// Called at the start of a phase of `_trial_count` trials. `_label` may be empty.
    fn begin_phase(&self, _label: &str, _trial_count: u64) {}

    /// Called when `_trial_count` more trials have completed.
    fn record_trials(&self, _trial_count: u64) {}

    /// Returns whether to stop and report the completed trials. Polled before every trial.
    fn is_interrupted(&self) -> bool {
        false
    }
}

impl Progress for () {}

/// The reason that a simulation has no result.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum SimulationError {
    /// A runtime error in `trial` of the setup at index `setup`. No earlier trial of that setup fails.
    Runtime { setup: usize, trial: u64, error: Box<RuntimeError> },
    /// Interrupted before any trial was accumulated.
    Interrupted,
}

impl<'c> Setup<'c> {
    /// Creates a setup that starts at the beginning of the encounter and has no measures.
    pub fn new(code: &'c CompiledProgram<'c>, solver: &'c dyn ExpectationSolver) -> Self {
        Self { code, solver, initial_snapshot: None, measures: &[], records_damage: true }
    }

    /// Creates the VM and dice source that run trials of this setup from `seed`.
    fn create_trials(&self, seed: u64) -> Result<Trials<'c>, Box<RuntimeError>> {
        let mut trials = Trials::new(self.code, self.solver, seed, self.initial_snapshot)?;
        if self.records_damage {
            trials.enable_damage_ledger();
        }
        Ok(trials)
    }
}

/// Simulates `setup` and returns its summary.
pub fn run_simulation(setup: Setup<'_>, config: SimulationConfig<'_>) -> Result<Summary, SimulationError> {
    Ok(compare_setups(setup, &[], config)?.baseline)
}

/// Simulates `baseline` and `variants` with common random numbers. All must have the same measures. In an error,
/// `setup` is 0 for the baseline and counts the variants from 1.
pub fn compare_setups<'c>(
    baseline: Setup<'c>,
    variants: &[Setup<'c>],
    config: SimulationConfig<'_>,
) -> Result<Comparison, SimulationError> {
    run_setups(&[&[baseline], variants].concat(), config, TrialRange::FULL)
}

/// Like [`run_simulation`] for `current`. Also returns the summary of `previous` and the paired difference, unless the
/// comparison fails.
pub fn simulate_against_previous<'c>(
    previous: Setup<'c>,
    current: Setup<'c>,
    config: SimulationConfig<'_>,
) -> Result<(Summary, Option<(Summary, Difference)>), SimulationError> {
    let TrialRange { max_trials: runs, step_budget: steps, .. } = TrialRange::FULL;
    // Use the trial count of `run_simulation`, so that unchanged rules give identical results.
    let planned = config.trial_count.or_else(|| {
        Some(calibration::fit_trial_count(
            steps,
            Calibration::calibrate_setup(&current, config, 1..runs + 1).ok()?.steps_per_trial,
            runs,
        ))
    });
    let comparison = compare_setups(previous, &[current], SimulationConfig { trial_count: planned, ..config }).ok();
    let Some((previous, (summary, difference))) =
        comparison.and_then(|mut comparison| Some((comparison.baseline, comparison.variants.pop()?)))
    else {
        return Ok((run_simulation(current, config)?, None));
    };
    Ok((
        Summary { is_budget_limited: config.trial_count.is_none() && summary.planned_count < runs, ..summary },
        Some((previous, difference)),
    ))
}

/// The first trial number, and the limits that apply if the configuration has no trial count.
#[derive(Clone, Copy)]
struct TrialRange<'a> {
    label: &'a str,
    first_trial: u64,
    max_trials: u64,
    /// The trial count is reduced to fit this number of steps.
    step_budget: u64,
    /// The target steps of one batch, over all setups.
    batch_steps: u64,
}

impl TrialRange<'_> {
    const FULL: Self = Self {
        label: "",
        first_trial: 1,
        max_trials: DEFAULT_TRIAL_COUNT,
        step_budget: calibration::DEFAULT_STEP_BUDGET,
        batch_steps: calibration::BATCH_STEPS,
    };
}

/// Calibrates and optimizes each of `setups`, runs the same trials on all of them in parallel batches, and compares the
/// results with those of the first.
fn run_setups<'c>(
    setups: &[Setup<'c>],
    config: SimulationConfig<'_>,
    trial_range: TrialRange<'_>,
) -> Result<Comparison, SimulationError> {
    let plan = SimulationPlan::for_trial_range(setups, config, trial_range)?;
    let codes: Vec<Option<CompiledProgram<'c>>> =
        setups.iter().enumerate().map(|(index, setup)| plan.optimize_code(index, setup.code, setup.solver)).collect();
    let setups: &[Setup<'_>] = &Vec::from_iter(
        setups.iter().zip(&codes).map(|(&setup, code)| Setup { code: code.as_ref().unwrap_or(setup.code), ..setup }),
    );

    config.progress.begin_phase(trial_range.label, plan.trial_count);
    let mut totals = Totals::new(setups);
    plan.run_batches(setups, 0..plan.count_batches(), config, |batch| totals.merge_from(batch))?;
    plan.summarize_totals(setups, &totals).ok_or(SimulationError::Interrupted)
}

/// Runs `trials` on each of `runners` and returns one accumulator for each. Returns `None` once `should_continue`
/// returns false.
fn run_batch(
    runners: &mut [TrialRunner<'_>],
    trials: Range<u64>,
    first_trial: u64,
    should_continue: &dyn Fn() -> bool,
) -> Result<Option<Vec<Accumulator>>, SimulationError> {
    let mut accumulators: Vec<Accumulator> = runners.iter().map(|runner| Accumulator::new(&runner.setup)).collect();
    for trial in trials {
        if !should_continue() {
            return Ok(None);
        }
        for (setup, accumulator) in accumulators.iter_mut().enumerate() {
            runners[setup].run_trial(trial).map_err(|error| SimulationError::Runtime { setup, trial, error })?;
            accumulator.record_trial(&runners[setup], trial, trial - first_trial, (setup > 0).then(|| &runners[0]));
        }
    }
    Ok(Some(accumulators))
}

impl SimulationError {
    /// Attributes a runtime error to the setup at index `setup`.
    fn with_setup_index(self, setup: usize) -> Self {
        match self {
            Self::Runtime { trial, error, .. } => Self::Runtime { setup, trial, error },
            Self::Interrupted => self,
        }
    }
}
