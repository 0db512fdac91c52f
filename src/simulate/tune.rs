//! Sweeps one or two parameters to find the values at which an objective is nearest a target.

use std::collections::BTreeMap;

use super::search::{self, COLUMN_RESOLUTION, ROW_RESOLUTION};
use super::sweep_progress::SweepProgress;
use super::{
    Estimate, Measure, Objective, Progress, Reference, ReferenceResult, Setup, SimulationConfig, SimulationError,
    Statistic, SweepParameter, SweepSummary, Target, TuneJob, TuneJournal, TunePhase,
};
use crate::check::CheckedRules;
use crate::compile::{Scenario, compile_program, find_variant_with_unread_settings};
use crate::diagnostic::{Code, Diagnostic, format_thousands};
use crate::eval::ExpectationSolver;
use crate::limits;
use crate::value::RuntimeError;

/// What to vary, and what to aim for.
#[derive(Clone, Copy)]
pub struct TuneRequest<'a> {
    /// One or two parameters, which override the settings of the scenario.
    pub parameters: &'a [SweepParameter],
    /// If present, the objective. It must have been checked against the tuned rules.
    pub measure: Option<&'a Measure>,
    pub target: &'a Target,
    /// If present, its result replaces the value of `target`.
    pub reference: Option<&'a Reference>,
}

/// The evaluated points of a sweep and the best of them.
#[derive(Clone, Debug, PartialEq)]
pub struct TuneResult {
    pub parameters: Vec<SweepParameter>,
    /// For each parameter, the value indices of the coarse grid.
    pub axes: Vec<Vec<u64>>,
    pub seed: u64,
    pub objective: Objective,
    pub target: Target,
    pub reference: Option<ReferenceResult>,
    /// In order of `value_indices`.
    pub points: Vec<SweepPoint>,
    /// The index in `points` of the point nearest the target.
    pub best_index: usize,
    /// The best point rerun on independent trials, to avoid selection bias. `None` after an interruption.
    pub confirmation: Option<SweepPoint>,
    /// Whether the step budget reduced the trial count for any point, or for the reference.
    pub is_budget_limited: bool,
}

/// The simulation result for one combination of values.
#[derive(Clone, Debug, PartialEq)]
pub struct SweepPoint {
    /// For each parameter, the index among its values.
    pub value_indices: Vec<u64>,
    pub statistic: Statistic,
    pub trial_count: u64,
    /// The mean fight length.
    pub mean_rounds: f64,
}

/// The reason that tuning or a sensitivity analysis has no result.
#[derive(Clone, Debug)]
pub enum SweepError {
    Diagnostics(Vec<Diagnostic>),
    /// A runtime error in `trial`, under the additional `name=value` texts of `settings`.
    Runtime {
        settings: Vec<String>,
        trial: u64,
        error: Box<RuntimeError>,
    },
    /// A runtime error in `trial` of the reference file, to whose sources its spans refer.
    Reference {
        trial: u64,
        error: Box<RuntimeError>,
    },
    Interrupted,
}

impl SweepError {
    /// Converts an `error` that occurred under `settings`, or in the reference file if that is `None`.
    pub fn from_simulation_error(error: SimulationError, settings: Option<Vec<String>>) -> Self {
        match (error, settings) {
            (SimulationError::Interrupted, _) => Self::Interrupted,
            (SimulationError::Runtime { trial, error, .. }, Some(settings)) => Self::Runtime { settings, trial, error },
            (SimulationError::Runtime { trial, error, .. }, None) => Self::Reference { trial, error },
        }
    }
}

impl From<Diagnostic> for SweepError {
    fn from(error: Diagnostic) -> Self {
        Self::Diagnostics(vec![error])
    }
}

impl TuneResult {
    /// Returns the confirmation run of the best point, or its sweep result if there is none.
    pub fn get_best_point(&self) -> &SweepPoint {
        self.confirmation.as_ref().unwrap_or(&self.points[self.best_index])
    }

    pub fn is_near_target(&self) -> bool {
        self.target.is_near(self.get_best_point().statistic)
    }

    /// Estimates the confirmation minus the reference. They share no trials, so their errors are independent.
    pub fn estimate_reference_difference(&self) -> Option<Estimate> {
        let (confirmation, reference) = (self.confirmation.as_ref()?, self.reference.as_ref()?);
        Some(confirmation.statistic.to_estimate().subtract_independent(&reference.statistic.to_estimate()))
    }

    /// Returns the indices of the parameters that label the rows and the columns of a two-parameter grid.
    pub fn get_grid_orientation(&self) -> Option<(usize, usize)> {
        select_column_axis(&self.parameters).map(|column_axis| (1 - column_axis, column_axis))
    }

    /// Returns the `name=value` setting of each parameter at `point`.
    pub fn format_settings(&self, point: &SweepPoint) -> Vec<String> {
        format_settings(&self.parameters, &point.value_indices)
    }
}

fn format_settings(parameters: &[SweepParameter], value_indices: &[u64]) -> Vec<String> {
    parameters.iter().zip(value_indices).map(|(parameter, &index)| parameter.format_setting(index)).collect()
}

/// Returns the index of the parameter with fewer values, if there are two.
fn select_column_axis(parameters: &[SweepParameter]) -> Option<usize> {
    let [first, second] = parameters else { return None };
    Some(usize::from(second.count_values() <= first.count_values()))
}

/// Returns the value indices that the coarse grid takes from each of `parameters`. Fails past the limits on its size.
fn build_axes(parameters: &[SweepParameter]) -> Result<Vec<Vec<u64>>, Diagnostic> {
    if !(1..=2).contains(&parameters.len()) {
        let message = format!("`tune` takes one or two `--vary`, but there are {}", parameters.len());
        return Err(Diagnostic::new_error(Code::Vary, message)
            .with_help("fix the others with `--set`. `hordescript sensitivity` shows which params matter most"));
    }
    let build_axis = |(axis, parameter): (usize, &SweepParameter)| match parameter.is_range() {
        true if select_column_axis(parameters) == Some(axis) => {
            search::build_coarse_grid(parameter.count_values(), COLUMN_RESOLUTION)
        }
        true => search::build_coarse_grid(parameter.count_values(), ROW_RESOLUTION),
        false => (0..parameter.count_values()).collect(),
    };
    let axes: Vec<Vec<u64>> = parameters.iter().enumerate().map(build_axis).collect();
    match &axes[..] {
        [first, second] if first.len() * second.len() > limits::TUNED_GRID_CELLS => {
            let (cell_count, limit) = (format_thousands(first.len() * second.len()), limits::TUNED_GRID_CELLS);
            let message = format!(
                "a grid of {} by {} values has {cell_count} cells, and the limit is {limit}",
                first.len(),
                second.len()
            );
            Err(Diagnostic::new_error(Code::Limit, message)
                .with_help("shorten a list, or give it as a range, as in `5 to 80`"))
        }
        _ => Ok(axes),
    }
}

/// Searches the parameters of `request` for the point nearest its target. All points use common random numbers, so the
/// curve is smooth.
///
/// With a `journal`, nothing is simulated. While it has pending jobs, the result is that of an interrupted search.
pub fn tune_parameters(
    rules: &mut CheckedRules,
    scenario: &Scenario,
    solver: &dyn ExpectationSolver,
    request: TuneRequest<'_>,
    config: SimulationConfig<'_>,
    journal: Option<&mut TuneJournal>,
) -> Result<TuneResult, SweepError> {
    let axes = build_axes(request.parameters)?;
    let functions = request.measure.iter().map(|measure| measure.function).collect();
    let scenario = Scenario { functions, plays: true, ..scenario.clone() };
    let is_resumed = journal.as_ref().is_some_and(|journal| !journal.completed.is_empty());
    let mut tuner = Tuner { rules, scenario, solver, request, config, journal, summaries: BTreeMap::new() };
    if !is_resumed {
        tuner.check_axes(&axes)?;
    }
    let reference_summary = request.reference.map(|reference| tuner.simulate_reference(reference)).transpose()?;
    tuner.evaluate_grid(&axes)?;

    let summaries: Vec<&SweepSummary> = tuner.summaries.values().collect();
    let objective = match request.measure {
        _ if summaries.is_empty() => return Err(SweepError::Interrupted),
        Some(measure) => Objective::from_measure(measure),
        None => Objective::resolve_outcome(request.target.outcome.as_deref(), &summaries)?,
    };
    let reference = request.reference.zip(reference_summary.as_ref());
    let reference = reference
        .map(|(reference, summary)| reference.read_result(summary, &objective, request.target.outcome.is_some()))
        .transpose()?;
    let value = reference.as_ref().map_or(request.target.value, |reference| reference.statistic.get_value());
    let target = Target { value, ..request.target.clone() };
    for axis in (0..axes.len()).filter(|&axis| request.parameters[axis].is_range()) {
        tuner.refine_along_axis(axis, &objective, &target)?;
    }

    let best = tuner.find_nearest_point(&objective, &target)?;
    let all_summaries = || tuner.summaries.values().chain(&reference_summary);
    let first_unused_trial = all_summaries().map(|summary| summary.planned_count).max().unwrap_or(0) + 1;
    let is_budget_limited = all_summaries().any(|summary| summary.is_budget_limited);
    let confirmed = if tuner.is_interrupted() {
        None
    } else {
        tuner.simulate_point(&best, TunePhase::Confirmation(first_unused_trial), config.progress)?
    };
    let to_point = |value_indices: &Vec<u64>, summary: &SweepSummary| SweepPoint {
        value_indices: value_indices.clone(),
        statistic: objective.read_statistic(summary),
        trial_count: summary.trial_count,
        mean_rounds: summary.mean_rounds,
    };
    Ok(TuneResult {
        parameters: request.parameters.to_vec(),
        axes,
        seed: config.seed,
        points: tuner.summaries.iter().map(|(value_indices, summary)| to_point(value_indices, summary)).collect(),
        best_index: tuner.summaries.keys().take_while(|&value_indices| *value_indices != best).count(),
        confirmation: confirmed.map(|summary| to_point(&best, &summary)),
        is_budget_limited,
        objective,
        target,
        reference,
    })
}

struct Tuner<'a> {
    rules: &'a mut CheckedRules,
    scenario: Scenario,
    solver: &'a dyn ExpectationSolver,
    request: TuneRequest<'a>,
    config: SimulationConfig<'a>,
    journal: Option<&'a mut TuneJournal>,
    /// Keyed by value indices.
    summaries: BTreeMap<Vec<u64>, SweepSummary>,
}

impl Tuner<'_> {
    fn is_interrupted(&self) -> bool {
        self.config.progress.is_interrupted() || self.journal.as_ref().is_some_and(|it| !it.pending.is_empty())
    }

    fn simulate_reference(&mut self, reference: &Reference) -> Result<SweepSummary, SweepError> {
        let Some(journal) = &mut self.journal else { return reference.run_simulation(self.solver, self.config) };
        let job = TuneJob { phase: TunePhase::Reference, settings: Vec::new() };
        journal.get_or_request(job).ok_or(SweepError::Interrupted)
    }

    /// Type-checks the settings at `value_indices`, and returns the scenario that includes them.
    fn build_scenario(&mut self, value_indices: &[u64]) -> Result<Scenario, SweepError> {
        let mut scenario = self.scenario.clone();
        for text in format_settings(self.request.parameters, value_indices) {
            scenario.settings.extend(self.rules.check_settings("--vary", &text).map_err(SweepError::Diagnostics)?);
        }
        Ok(scenario)
    }

    /// Rejects, before any simulation, a value of the wrong type, a setting with no effect, and a repeated parameter.
    fn check_axes(&mut self, axes: &[Vec<u64>]) -> Result<(), SweepError> {
        let mut scenarios = Vec::new();
        for (axis, indices) in axes.iter().enumerate() {
            for &index in indices {
                let mut value_indices = vec![0; axes.len()];
                value_indices[axis] = index;
                let scenario = self.build_scenario(&value_indices)?;
                // Only the values of a list can read different params.
                if index == 0 || !self.request.parameters[axis].is_range() {
                    scenarios.push(scenario);
                }
            }
        }
        let shared_count = self.scenario.settings.len();
        if let [first, second] = scenarios[0].settings[shared_count..]
            && first.target == second.target
        {
            let message = format!("both `--vary` flags change `{}`", self.request.parameters[0].name);
            return Err(Diagnostic::new_error(Code::Vary, message)
                .with_help("vary two different settings, or remove one flag")
                .into());
        }
        let variants: Vec<_> = scenarios.iter().map(|scenario| (&self.rules.program, scenario)).collect();
        find_variant_with_unread_settings(&variants, shared_count)
            .map_or(Ok(()), |(_, errors)| Err(SweepError::Diagnostics(errors)))
    }

    /// Evaluates every combination of the indices in `axes`.
    fn evaluate_grid(&mut self, axes: &[Vec<u64>]) -> Result<(), SweepError> {
        let progress = self.config.progress;
        let [first_axis, second_axis] = axes else {
            return axes[0].iter().try_for_each(|&index| self.evaluate_point(vec![index], progress));
        };
        let label = format!("{} by {} values", first_axis.len(), second_axis.len());
        let progress = SweepProgress::begin_sweep(progress, &label, first_axis.len() * second_axis.len());
        let mut cells = first_axis.iter().flat_map(|&first| second_axis.iter().map(move |&second| vec![first, second]));
        cells.try_for_each(|value_indices| self.evaluate_point(value_indices, &progress))
    }

    /// Bisects along `axis` through the nearest point so far.
    fn refine_along_axis(&mut self, axis: usize, objective: &Objective, target: &Target) -> Result<(), SweepError> {
        let origin = self.find_nearest_point(objective, target)?;
        let move_origin_to = |index: u64| {
            let mut value_indices = origin.clone();
            value_indices[axis] = index;
            value_indices
        };
        for _ in 0..search::MAX_REFINEMENTS {
            let line = self.summaries.iter().filter(|(indices, _)| **indices == move_origin_to(indices[axis]));
            let estimates =
                line.map(|(indices, summary)| (indices[axis], objective.read_statistic(summary).to_estimate()));
            let next = search::choose_next_index(&estimates.collect(), target.value);
            let Some(index) = next.filter(|_| !self.is_interrupted()) else { break };
            self.evaluate_point(move_origin_to(index), self.config.progress)?;
        }
        Ok(())
    }

    /// Returns the value indices of the evaluated point nearest `target`. Ties resolve to the lowest indices.
    fn find_nearest_point(&self, objective: &Objective, target: &Target) -> Result<Vec<u64>, SweepError> {
        let distance = |summary| target.compute_distance(objective.read_statistic(summary));
        let nearest = self.summaries.iter().min_by(|a, b| distance(a.1).total_cmp(&distance(b.1)));
        nearest.map(|(value_indices, _)| value_indices.clone()).ok_or(SweepError::Interrupted)
    }

    /// Simulates the point at `value_indices` and stores its summary, unless interrupted.
    fn evaluate_point(&mut self, value_indices: Vec<u64>, progress: &dyn Progress) -> Result<(), SweepError> {
        let phase = if value_indices.len() == 1 { TunePhase::Curve } else { TunePhase::Grid };
        let summary = self.simulate_point(&value_indices, phase, progress)?;
        self.summaries.extend(summary.map(|summary| (value_indices, summary)));
        Ok(())
    }

    /// Compiles and simulates the point at `value_indices`. Returns `None` if interrupted or pending.
    fn simulate_point(
        &mut self,
        value_indices: &[u64],
        phase: TunePhase,
        progress: &dyn Progress,
    ) -> Result<Option<SweepSummary>, SweepError> {
        if progress.is_interrupted() {
            return Ok(None);
        }
        let settings = format_settings(self.request.parameters, value_indices);
        if let Some(journal) = &mut self.journal {
            return Ok(journal.get_or_request(TuneJob { phase, settings }));
        }
        let scenario = self.build_scenario(value_indices)?;
        let code = compile_program(&self.rules.program, &scenario);
        let measures = self.request.measure.map_or(&[][..], std::slice::from_ref);
        let setup = Setup { measures, records_damage: false, ..Setup::new(&code, self.solver) };
        match phase.run_simulation(setup, &settings.join(", "), SimulationConfig { progress, ..self.config }) {
            Ok(summary) => Ok(Some(summary)),
            Err(SimulationError::Interrupted) => Ok(None),
            Err(error) => Err(SweepError::from_simulation_error(error, Some(settings))),
        }
    }
}
