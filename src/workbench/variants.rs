//! The rules that a sliced simulation plays, their compiled form, and the report on their totals.

use serde::Deserialize;

use super::failure::Failure;
use super::project::{Input, RulesCache, require_title};
use super::sweeps::{convert_sweep_error, serialize_summary};
use super::{Json, Report, serialize_json};
use crate::bytecode::CompiledProgram;
use crate::compile::compile_program;
use crate::diagnostic::{Code, Diagnostic, format_thousands};
use crate::limits;
use crate::odds::ExactSolver;
use crate::program::FunctionId;
use crate::report::page::Interface;
use crate::report::sim::{SimulationReport, simulation_to_json};
use crate::report::{compare, sensitivity};
use crate::selection::LoadedRules;
use crate::simulate::{
    self, Measure, SensitivityPlan, SensitivityRequest, Setup, SimulationConfig, SimulationError, SimulationPlan,
    SkippedSetting, Totals, TunePhase,
};

/// The equivalents of `--seed` and `--runs`.
#[derive(Clone, PartialEq, Deserialize)]
pub struct Sampling {
    seed: u64,
    runs: Option<u64>,
}

impl Sampling {
    pub fn build_config(&self) -> Result<SimulationConfig<'static>, Failure> {
        if self.runs.is_some_and(|runs| !(1..=limits::RUNS).contains(&runs)) {
            let message = format!("`runs` must be from 1 to {}", format_thousands(limits::RUNS));
            return Err(Failure::without_location(Diagnostic::new_error(Code::Limit, message)));
        }
        Ok(SimulationConfig { seed: self.seed, trial_count: self.runs, thread_count: 1, progress: &() })
    }
}

/// Rules with the measures that were checked against them.
pub struct MeasuredRules {
    pub loaded: LoadedRules,
    pub measures: Vec<Measure>,
}

impl MeasuredRules {
    /// Loads `input`, which must have an encounter, and type-checks `measures`.
    pub fn from_request(cache: &mut RulesCache, input: &Input, measures: &[String]) -> Result<Self, Failure> {
        let mut loaded = cache.load_input(input)?;
        require_title(&loaded)?;
        let measures =
            loaded.check_measures(measures).map_err(|errors| Failure::new(&errors, &loaded.rules.sources))?;
        Ok(Self { loaded, measures })
    }
}

#[derive(Clone, PartialEq, Deserialize)]
pub struct SimulationParams {
    #[serde(flatten)]
    pub input: Input,
    #[serde(flatten)]
    pub sampling: Sampling,
    #[serde(default)]
    pub measures: Vec<String>,
    /// If present, the result is a comparison of `input` with this.
    baseline: Option<Input>,
    /// The names of `baseline` and of `input`.
    labels: Option<[String; 2]>,
    /// If present, the result is a sensitivity analysis without these values, which failed in earlier attempts.
    #[serde(rename = "sensitivityFailures")]
    sensitivity_failures: Option<Vec<SkippedSetting>>,
    /// If present, the simulation is a job of `tune`.
    #[serde(rename = "tunePhase")]
    pub tune_phase: Option<TunePhase>,
}

/// What the totals of a simulation are for.
#[derive(Clone)]
enum Analysis {
    /// The function samples the pool time series.
    Summary(FunctionId),
    Comparison,
    Sensitivity(Box<SensitivityPlan>),
    TuneJob(TunePhase),
}

/// The rules of a simulation: the baseline, if there is one, and then the input.
pub struct Variants {
    pub params: SimulationParams,
    rules: Vec<MeasuredRules>,
    analysis: Analysis,
}

pub struct CompiledVariants<'p> {
    pub codes: Vec<CompiledProgram<'p>>,
    pub plan: SimulationPlan,
    /// Computed for the second slice, so that optimization does not delay the first estimate.
    pub optimized_codes: Option<Vec<Option<CompiledProgram<'p>>>>,
    /// The analysis of the [`Variants`], less any sensitivity candidates that failed in calibration.
    analysis: Analysis,
}

impl Variants {
    pub fn from_request(cache: &mut RulesCache, params: &SimulationParams) -> Result<Self, Failure> {
        let mut current = MeasuredRules::from_request(cache, &params.input, &params.measures)?;
        let load_baseline = |input| MeasuredRules::from_request(&mut RulesCache::default(), input, &params.measures);
        let baseline = params.baseline.as_ref().map(load_baseline).transpose()?;
        let MeasuredRules { loaded, measures } = &mut current;
        let analysis = if baseline.is_some() {
            Analysis::Comparison
        } else if let Some(phase) = params.tune_phase {
            Analysis::TuneJob(phase)
        } else if params.sensitivity_failures.is_some() {
            let (scenario, request) =
                (loaded.build_scenario(), SensitivityRequest { measure: measures.first(), param_names: &[] });
            let plan = SensitivityPlan::new(&mut loaded.rules, &scenario, &ExactSolver, request);
            Analysis::Sensitivity(Box::new(plan.map_err(|error| convert_sweep_error(error, &loaded.rules.sources))?))
        } else {
            Analysis::Summary(simulate::add_round_function(&mut loaded.rules.program))
        };
        Ok(Self { params: params.clone(), rules: baseline.into_iter().chain([current]).collect(), analysis })
    }

    pub fn compile_and_calibrate(&self) -> Result<CompiledVariants<'_>, Failure> {
        let (config, mut analysis) = (self.params.sampling.build_config()?, self.analysis.clone());
        if let Analysis::Sensitivity(candidates) = &mut analysis {
            let rules = &self.rules[0].loaded.rules;
            let convert_error = |error| convert_sweep_error(error, &rules.sources);
            let mut codes =
                candidates.compile_candidates(&rules.program, &ExactSolver, config).map_err(convert_error)?;
            let failures = self.params.sensitivity_failures.as_deref().unwrap_or_default();
            let plan = candidates.plan_simulation(&mut codes, failures, &ExactSolver, config).map_err(convert_error)?;
            return Ok(CompiledVariants { codes, plan, optimized_codes: None, analysis });
        }
        let mut codes = Vec::new();
        for MeasuredRules { loaded, measures } in &self.rules {
            let mut scenario = loaded.build_simulation_scenario(measures);
            if let Analysis::Summary(round_function) = analysis {
                scenario.functions.push(round_function);
            }
            codes.push(compile_program(&loaded.rules.program, &scenario));
        }
        let setups = self.build_setups(codes.iter());
        let plan = match analysis {
            Analysis::TuneJob(phase) => phase.plan_simulation(&setups, config),
            _ => SimulationPlan::new(&setups, config),
        };
        let plan = plan.map_err(|error| self.convert_error(error))?;
        Ok(CompiledVariants { codes, plan, optimized_codes: None, analysis })
    }

    /// The setups of a sensitivity analysis all come from the same rules.
    fn get_rules(&self, setup_index: usize) -> &MeasuredRules {
        self.rules.get(setup_index).unwrap_or(&self.rules[0])
    }

    /// Pairs each of `codes` with the measures of its variant.
    pub fn build_setups<'c>(&'c self, codes: impl Iterator<Item = &'c CompiledProgram<'c>>) -> Vec<Setup<'c>> {
        let build_setup =
            |(index, code)| Setup { measures: &self.get_rules(index).measures, ..Setup::new(code, &ExactSolver) };
        codes.enumerate().map(build_setup).collect()
    }

    /// Returns the report on the trials in `totals`.
    pub fn build_report(&self, compiled: &CompiledVariants<'_>, totals: &Totals) -> Result<Json, Failure> {
        let setups = self.build_setups(compiled.codes.iter());
        let comparison = compiled.plan.summarize_so_far(&setups, totals);
        let comparison = comparison.ok_or_else(|| Failure::from_invalid_request("`slices` has no trial"))?;
        let (title, summary) = (require_title(&self.rules[0].loaded)?, &comparison.baseline);
        serialize_json(match &compiled.analysis {
            Analysis::Summary(round_function) => {
                let config = self.params.sampling.build_config()?;
                let time_series = match compiled.plan.is_complete(totals) {
                    true => simulate::sample_pool_time_series(setups[0], *round_function, summary, config),
                    false => Ok(Vec::new()),
                };
                let time_series = time_series.map_err(|error| self.convert_error(error))?;
                let report = SimulationReport { time_series: &time_series, ..SimulationReport::new(&title, summary) };
                Report::new(simulation_to_json(&report), &report.build_interactive_page())?
            }
            Analysis::Comparison => {
                let labels = self.params.labels.clone().unwrap_or(["baseline", "current"].map(String::from));
                let page = compare::build_page(&title, &labels, &comparison, Interface::Workbench);
                Report::new(compare::comparison_to_json(&labels, &comparison), &page)?
            }
            Analysis::Sensitivity(candidates) => {
                let result = candidates.build_result(&comparison).map_err(Failure::without_location)?;
                let page = sensitivity::build_page(&title, &result, Interface::Workbench);
                Report::new(sensitivity::sensitivity_to_json(&result), &page)?
            }
            Analysis::TuneJob(_) => return serialize_json(serialize_summary(&summary.into())?),
        })
    }

    pub fn convert_error(&self, error: SimulationError) -> Failure {
        match error {
            SimulationError::Runtime { setup, trial, error } => {
                Failure::from_trial(&error, trial, &self.get_rules(setup).loaded.rules.sources)
            }
            SimulationError::Interrupted => unreachable!("`()` never interrupts"),
        }
    }
}

impl CompiledVariants<'_> {
    /// Returns the sensitivity candidate that caused `error`, if one did.
    pub fn find_failed_candidate(&self, error: &SimulationError) -> Option<SkippedSetting> {
        match (&self.analysis, error) {
            (Analysis::Sensitivity(candidates), SimulationError::Runtime { setup: index @ 1.., error, .. }) => {
                Some(candidates.describe_failure(*index, error))
            }
            _ => None,
        }
    }
}
