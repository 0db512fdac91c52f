//! One-at-a-time sensitivity analysis: moves each param that an encounter reads, with common random numbers.

use serde::{Deserialize, Serialize};

use super::param_steps::{format_value, list_neighbors};
use super::{
    Comparison, Estimate, Measure, Objective, Setup, SimulationConfig, SimulationError, SimulationPlan, Statistic,
    SweepError, SweepSummary, TrialRange, run_setups,
};
use crate::bytecode::CompiledProgram;
use crate::check::{CheckedRules, get_file_qualifier};
use crate::compile::{Scenario, compile_program, find_read_params, find_variant_with_unread_settings};
use crate::diagnostic::{Code, Diagnostic, format_thousands, suggest_similar_name};
use crate::eval::{ExpectationSolver, Interrupt, NoDice, Vm};
use crate::limits;
use crate::program::{FunctionId, ParamId, Program, Setting, SettingTarget};
use crate::value::{RuntimeError, RuntimeResult, Value};

/// The trial count and the step budget, which all the variants share. A batch has an accumulator for each variant, so
/// it is larger than usual.
const TRIAL_RANGE: TrialRange<'static> = TrialRange {
    max_trials: 50_000,
    step_budget: 3 * TrialRange::FULL.step_budget,
    batch_steps: 16 * TrialRange::FULL.batch_steps,
    ..TrialRange::FULL
};

/// What to measure, and which params to move.
#[derive(Clone, Copy, Default)]
pub struct SensitivityRequest<'a> {
    /// If absent, the objective is the win rate of the first side.
    pub measure: Option<&'a Measure>,
    /// If empty, every param that the encounter reads.
    pub param_names: &'a [String],
}

#[derive(Clone, Debug, PartialEq)]
pub struct SensitivityResult {
    pub seed: u64,
    pub trial_count: u64,
    /// Exceeds `trial_count` if the simulation was interrupted.
    pub planned_count: u64,
    /// Whether the step budget reduced the trial count.
    pub is_budget_limited: bool,
    pub objective: Objective,
    /// The statistic with no param moved.
    pub baseline: Statistic,
    /// By descending effect, then in order of declaration. A param with no variation is omitted.
    pub params: Vec<ParamSensitivity>,
    pub skipped: Vec<SkippedSetting>,
}

#[derive(Clone, Debug, PartialEq)]
pub struct ParamSensitivity {
    /// The name by which `--set` refers to the param.
    pub name: String,
    /// The current value, as source text.
    pub value: String,
    pub variations: Vec<Variation>,
}

/// The result of giving one param another value.
#[derive(Clone, Debug, PartialEq)]
pub struct Variation {
    /// As source text.
    pub value: String,
    pub statistic: Statistic,
    /// The paired difference from the baseline. The intervals of all variations have 95% simultaneous coverage.
    pub change: Estimate,
    /// Whether every trial had the same outcome, length and measure as the baseline.
    pub is_identical: bool,
}

/// A param that could not be moved, or a value of it that the rules reject.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SkippedSetting {
    pub name: String,
    pub value: Option<String>,
    pub reason: String,
}

impl ParamSensitivity {
    /// Returns the largest absolute change among the variations.
    pub fn compute_effect(&self) -> f64 {
        self.variations.iter().map(|variation| variation.change.value.abs()).fold(0.0, f64::max)
    }

    /// Returns whether any variation has a statistically significant change.
    pub fn is_significant(&self) -> bool {
        self.variations.iter().any(|variation| !variation.change.contains_zero())
    }
}

/// One value to try.
#[derive(Clone)]
struct Candidate {
    /// The index in `SensitivityPlan::params`.
    param_index: usize,
    value: String,
    settings: Vec<Setting>,
}

/// The params to move, whose variations are still empty, and their type-checked values.
#[derive(Clone, Default)]
pub struct SensitivityPlan {
    scenario: Scenario,
    measure: Option<Measure>,
    params: Vec<ParamSensitivity>,
    candidates: Vec<Candidate>,
    skipped: Vec<SkippedSetting>,
}

/// Simulates `scenario` with each neighboring value of each param that it reads, and ranks the params by effect.
pub fn analyze_sensitivity(
    rules: &mut CheckedRules,
    scenario: &Scenario,
    solver: &dyn ExpectationSolver,
    request: SensitivityRequest<'_>,
    config: SimulationConfig<'_>,
) -> Result<SensitivityResult, SweepError> {
    let mut plan = SensitivityPlan::new(rules, scenario, solver, request)?;
    let mut codes = plan.compile_candidates(&rules.program, solver, config)?;
    let comparison =
        plan.retry_without_failures(&mut codes, solver, |setups| run_setups(setups, config, TRIAL_RANGE))?;
    Ok(plan.build_result(&comparison)?)
}

impl SensitivityPlan {
    pub fn new(
        rules: &mut CheckedRules,
        scenario: &Scenario,
        solver: &dyn ExpectationSolver,
        request: SensitivityRequest<'_>,
    ) -> Result<Self, SweepError> {
        let functions = request.measure.iter().map(|measure| measure.function).collect();
        let scenario = &Scenario { functions, plays: true, ..scenario.clone() };
        if let Some((_, errors)) = find_variant_with_unread_settings(&[(&rules.program, scenario)], 0) {
            return Err(SweepError::Diagnostics(errors));
        }
        let params = select_params(&rules.program, scenario, request.param_names)?;
        let values = evaluate_params(&rules.program, scenario, solver, &params);
        let neighbors: Vec<_> = params
            .iter()
            .zip(&values)
            .map(|(&(param, _), value)| {
                value
                    .as_ref()
                    .map_or(Vec::new(), |value| list_neighbors(&rules.program, &rules.program[param].ty, value))
            })
            .collect();
        let value_count: usize = neighbors.iter().map(Vec::len).sum();
        if value_count > limits::SENSITIVITY_VALUES {
            let (value_count, limit) = (format_thousands(value_count), limits::SENSITIVITY_VALUES);
            let message = format!("these params have {value_count} values to try, and the limit is {limit}");
            return Err(Diagnostic::new_error(Code::Limit, message)
                .with_help("choose some of them with `--param NAME`")
                .into());
        }

        let mut plan = Self { scenario: scenario.clone(), measure: request.measure.cloned(), ..Self::default() };
        for ((&(param, _), value), neighbors) in params.iter().zip(values).zip(neighbors) {
            let name = rules.program[param].decl.name.clone();
            let type_name = rules.program[param].ty.to_source_name(&rules.program);
            let reason = match value {
                Err(error) => error.to_diagnostic().message,
                Ok(_) if neighbors.is_empty() => format!("a value of type `{type_name}` has no step"),
                Ok(value) => {
                    plan.add_param(rules, param, format_value(&value), neighbors);
                    continue;
                }
            };
            plan.skipped.push(SkippedSetting { name, value: None, reason });
        }
        Ok(plan)
    }

    /// Adds `param`, whose current value is `value`, and a candidate for each of `neighbors` that type-checks.
    fn add_param(&mut self, rules: &mut CheckedRules, param: ParamId, value: String, neighbors: Vec<String>) {
        let mut name = rules.program[param].decl.name.clone();
        // Another declaration may shadow the bare name.
        let qualified_name = rules.program[param]
            .decl
            .span
            .map(|span| format!("{}.{name}", get_file_qualifier(rules.sources.get_source(span.file))));
        for value in neighbors {
            let mut check_setting = |name: &str| match rules.check_settings("sensitivity", &format!("{name}={value}")) {
                Ok(settings) if settings.iter().all(|setting| setting.target == SettingTarget::Param(param)) => {
                    Ok(settings)
                }
                Ok(_) => Err("another param has the same name".into()),
                Err(errors) => Err(errors.into_iter().next().map(|error| error.message).unwrap_or_default()),
            };
            let settings = check_setting(&name).or_else(|reason: String| {
                let qualified_name = qualified_name.as_ref().ok_or(&reason)?;
                let settings = check_setting(qualified_name).map_err(|_| reason)?;
                name.clone_from(qualified_name);
                Ok(settings)
            });
            match settings {
                Ok(settings) => self.candidates.push(Candidate { param_index: self.params.len(), value, settings }),
                Err(reason) => self.skipped.push(SkippedSetting { name: name.clone(), value: Some(value), reason }),
            }
        }
        self.params.push(ParamSensitivity { name, value, variations: Vec::new() });
    }

    /// Compiles the baseline and then each candidate, and skips those that fail in the first trial. Most errors occur
    /// there, and a restart is cheap until the real run begins.
    pub fn compile_candidates<'p>(
        &mut self,
        program: &'p Program,
        solver: &dyn ExpectationSolver,
        config: SimulationConfig<'_>,
    ) -> Result<Vec<CompiledProgram<'p>>, SweepError> {
        let mut codes = vec![compile_program(program, &self.scenario)];
        for candidate in &self.candidates {
            if config.progress.is_interrupted() {
                return Err(SweepError::Interrupted);
            }
            let settings = [&self.scenario.settings[..], &candidate.settings].concat();
            codes.push(compile_program(program, &Scenario { settings, ..self.scenario.clone() }));
        }
        let config = SimulationConfig { trial_count: Some(1), ..config };
        self.retry_without_failures(&mut codes, solver, |setups| run_setups(setups, config, TRIAL_RANGE))?;
        Ok(codes)
    }

    /// Calibrates `codes` for the trials that [`analyze_sensitivity`] runs. `failures` are the results of
    /// [`Self::describe_failure`] in earlier attempts at those trials.
    pub fn plan_simulation(
        &mut self,
        codes: &mut Vec<CompiledProgram<'_>>,
        failures: &[SkippedSetting],
        solver: &dyn ExpectationSolver,
        config: SimulationConfig<'_>,
    ) -> Result<SimulationPlan, SweepError> {
        for failure in failures {
            let has_failed = |candidate: &Candidate| {
                self.params[candidate.param_index].name == failure.name
                    && failure.value.as_ref() == Some(&candidate.value)
            };
            if let Some(index) = self.candidates.iter().position(has_failed) {
                self.candidates.remove(index);
                codes.remove(index + 1);
            }
        }
        let calibrate = |setups: &[Setup<'_>]| SimulationPlan::for_trial_range(setups, config, TRIAL_RANGE);
        let plan = self.retry_without_failures(codes, solver, calibrate)?;
        self.skipped.extend_from_slice(failures);
        Ok(plan)
    }

    /// Calls `run` on the setups of `codes` until no candidate fails. One that does is skipped and removed from `codes`,
    /// because a step can leave the range that the rules were written for.
    fn retry_without_failures<T>(
        &mut self,
        codes: &mut Vec<CompiledProgram<'_>>,
        solver: &dyn ExpectationSolver,
        run: impl Fn(&[Setup<'_>]) -> Result<T, SimulationError>,
    ) -> Result<T, SweepError> {
        loop {
            let measures = self.measure.as_slice();
            let setups: Vec<_> = codes
                .iter()
                .map(|code| Setup { measures, records_damage: false, ..Setup::new(code, solver) })
                .collect();
            match run(&setups) {
                Err(SimulationError::Runtime { setup: index @ 1.., error, .. }) => {
                    self.skipped.push(self.describe_failure(index, &error));
                    self.candidates.remove(index - 1);
                    codes.remove(index);
                }
                result => return result.map_err(|error| SweepError::from_simulation_error(error, Some(Vec::new()))),
            }
        }
    }

    /// Describes the candidate that caused `error`. `setup_index` counts the candidates from 1.
    pub fn describe_failure(&self, setup_index: usize, error: &RuntimeError) -> SkippedSetting {
        let Candidate { param_index, value, .. } = &self.candidates[setup_index - 1];
        let (name, reason) = (self.params[*param_index].name.clone(), error.to_diagnostic().message);
        SkippedSetting { name, value: Some(value.clone()), reason }
    }

    /// Ranks the params by their effect in `comparison`, which has a variant for each candidate.
    pub fn build_result(&self, comparison: &Comparison) -> Result<SensitivityResult, Diagnostic> {
        let baseline = SweepSummary::from(&comparison.baseline);
        let objective = match &self.measure {
            Some(measure) => Objective::from_measure(measure),
            None => Objective::resolve_outcome(None, &[&baseline])?,
        };
        let mut params = self.params.clone();
        for (candidate, (summary, difference)) in self.candidates.iter().zip(&comparison.variants) {
            let mut change =
                objective.read_change(difference).widen_for_comparisons(comparison.variants.len(), summary.trial_count);
            if objective.is_rate() {
                (change.low, change.high) = (change.low.max(-1.0), change.high.min(1.0));
            }
            params[candidate.param_index].variations.push(Variation {
                value: candidate.value.clone(),
                statistic: objective.read_statistic(&summary.into()),
                change,
                is_identical: difference.is_identical,
            });
        }
        params.retain(|param| !param.variations.is_empty());
        params.sort_by(|a, b| b.compute_effect().total_cmp(&a.compute_effect()));
        Ok(SensitivityResult {
            seed: comparison.baseline.seed,
            trial_count: baseline.trial_count,
            planned_count: baseline.planned_count,
            is_budget_limited: baseline.is_budget_limited,
            baseline: objective.read_statistic(&baseline),
            objective,
            params,
            skipped: self.skipped.clone(),
        })
    }
}

/// Returns the params that `scenario` reads, with their value functions. Unless `names` is empty, returns only those.
fn select_params(
    program: &Program,
    scenario: &Scenario,
    names: &[String],
) -> Result<Vec<(ParamId, FunctionId)>, Diagnostic> {
    let mut params = find_read_params(program, scenario);
    if params.is_empty() {
        let help = "make a number into a param, as in `param morale_dc = 15`, or try a creature's stat with \
            `hordescript compare FILE --with NAME.STAT=VALUE`";
        return Err(Diagnostic::new_error(
            Code::Argument,
            "this encounter reads no param, so there is nothing to move",
        )
        .with_help(help));
    }
    let read_names = || params.iter().map(|&(param, _)| program[param].decl.name.as_str());
    if let Some(name) = names.iter().find(|&name| !read_names().any(|read_name| read_name == name)) {
        let help =
            suggest_similar_name(name, read_names()).unwrap_or("leave out `--param` to see all that it reads".into());
        return Err(Diagnostic::new_error(Code::Argument, format!("this encounter reads no param called `{name}`"))
            .with_help(help));
    }
    params.retain(|&(param, _)| names.is_empty() || names.contains(&program[param].decl.name));
    Ok(params)
}

/// Returns the value of each of `params` under the settings of `scenario`.
pub fn evaluate_params(
    program: &Program,
    scenario: &Scenario,
    solver: &dyn ExpectationSolver,
    params: &[(ParamId, FunctionId)],
) -> Vec<RuntimeResult<Value>> {
    let functions = params.iter().map(|&(_, function)| function).collect();
    let code =
        compile_program(program, &Scenario { functions, settings: scenario.settings.clone(), ..Scenario::default() });
    let mut vm = Vm::new(&code, solver);
    let evaluate_param = |&(param, function): &(ParamId, FunctionId)| {
        let word = vm.call_function(&mut NoDice, function, &[]).map_err(Interrupt::into_error)?;
        vm.decode_value(word, &program[param].ty)
    };
    params.iter().map(evaluate_param).collect()
}
