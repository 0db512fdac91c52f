//! `tune`, as a search that one worker resumes and jobs that any worker runs.

use serde::{Deserialize, Serialize};

use super::Report;
use super::failure::Failure;
use super::project::{Input, RulesCache, require_title};
use super::variants::{MeasuredRules, Sampling, SimulationParams};
use crate::compile::compile_program;
use crate::diagnostic::{Code, Diagnostic};
use crate::odds::ExactSolver;
use crate::report::page::Interface;
use crate::report::tune;
use crate::simulate::{
    self, Reference, ReferenceOptions, Setup, SweepError, SweepParameter, SweepSummary, Target, TuneJob, TuneJournal,
    TuneRequest,
};
use crate::source::Sources;

#[derive(Deserialize)]
pub struct TuneParams {
    #[serde(flatten)]
    input: Input,
    #[serde(flatten)]
    sampling: Sampling,
    vary: Vec<String>,
    #[serde(default)]
    target: String,
    measure: Option<String>,
    reference: Option<ReferenceParams>,
    /// Each job so far, with the `summary` of its [`JobResult`].
    completed: Vec<(TuneJob, String)>,
}

/// The equivalents of `--match` and `--match-encounter`.
#[derive(Deserialize)]
struct ReferenceParams {
    #[serde(flatten)]
    input: Input,
    /// What the report calls it.
    label: String,
}

#[derive(Serialize)]
pub struct TuneStep {
    /// The jobs to run before the next step. If there are none, `report` is final.
    pending: Vec<TuneJob>,
    report: Option<Report>,
}

#[derive(Serialize)]
pub struct JobResult {
    /// A serialized [`SweepSummary`], opaque to the client.
    summary: String,
}

pub fn serialize_summary(summary: &SweepSummary) -> Result<JobResult, Failure> {
    Ok(JobResult { summary: serde_json::to_string(summary)? })
}

/// Runs the search of `params` as far as its completed jobs allow.
pub fn resume_tuning(cache: &mut RulesCache, params: &TuneParams) -> Result<TuneStep, Failure> {
    let config = params.sampling.build_config()?;
    let MeasuredRules { mut loaded, measures } =
        MeasuredRules::from_request(cache, &params.input, params.measure.as_slice())?;
    let (title, scenario, measure) = (require_title(&loaded)?, loaded.build_scenario(), measures.first());
    let convert_argument_error = |error| Failure::without_location(replace_flag_help(error));
    let parameters: Result<Vec<_>, _> = params.vary.iter().map(|text| SweepParameter::parse_argument(text)).collect();
    let parameters = parameters.map_err(convert_argument_error)?;
    let target =
        Target::parse_argument(&params.target, measure, params.reference.is_some()).map_err(convert_argument_error)?;
    let reference = params.reference.as_ref().map(|it| it.load_reference(params.measure.as_deref())).transpose()?;

    let mut journal = TuneJournal::default();
    for (job, summary) in &params.completed {
        journal.completed.push((job.clone(), serde_json::from_str(summary)?));
    }
    let request = TuneRequest { parameters: &parameters, measure, target: &target, reference: reference.as_ref() };
    let result =
        simulate::tune_parameters(&mut loaded.rules, &scenario, &ExactSolver, request, config, Some(&mut journal));
    let report = match result {
        Ok(result) => {
            let page = tune::build_result_page(&title, &result, Interface::Workbench);
            Some(Report::new(tune::tune_result_to_json(&result), &page)?)
        }
        // The target's outcome may first occur in a pending job.
        Err(_) if !journal.pending.is_empty() => None,
        Err(error) => return Err(convert_sweep_error(error, &loaded.rules.sources)),
    };
    Ok(TuneStep { pending: journal.pending, report })
}

impl ReferenceParams {
    /// Its errors have no location, because its files need not be those of the open project.
    fn load_reference(&self, measure: Option<&str>) -> Result<Reference, Failure> {
        let mut rules = RulesCache::default().load_input(&self.input).map_err(Failure::discard_locations)?.rules;
        let options = ReferenceOptions { encounter: self.input.encounter.as_deref(), measure, ..Default::default() };
        let reference = Reference::new(&mut rules, options);
        let mut reference = reference.map_err(|errors| Failure::new(&errors, &rules.sources).discard_locations())?;
        reference.file_name.clone_from(&self.label);
        Ok(reference)
    }
}

/// Runs a whole job, for one that is too short to be worth compiling on several workers.
pub fn run_tune_job(cache: &mut RulesCache, params: &SimulationParams) -> Result<JobResult, Failure> {
    let phase = params.tune_phase.ok_or_else(|| Failure::from_invalid_request("`tunePhase` is missing"))?;
    let MeasuredRules { loaded, measures } = MeasuredRules::from_request(cache, &params.input, &params.measures)?;
    let code = compile_program(&loaded.rules.program, &loaded.build_simulation_scenario(&measures));
    let setup = Setup { measures: &measures, ..Setup::new(&code, &ExactSolver) };
    let summary = phase.run_simulation(setup, "", params.sampling.build_config()?).map_err(|error| {
        convert_sweep_error(SweepError::from_simulation_error(error, Some(Vec::new())), &loaded.rules.sources)
    })?;
    serialize_summary(&summary)
}

/// Replaces help that shows the command's flags with help about the page's fields.
fn replace_flag_help(error: Diagnostic) -> Diagnostic {
    let help = match error.code {
        _ if !error.help.as_ref().is_some_and(|help| help.contains(" --") || help.contains("`--")) => return error,
        Code::Vary => "give a range, as in `5 to 80` or `1 to 2 by 0.25`, or a list, as in `1d4, 1d6, 1d8`",
        Code::Target => "give a chance, as in `70%`, or the average of a number, as in `4`",
        _ => "on the Tune tab, you can vary any one param or stat",
    };
    error.with_help(help)
}

pub fn convert_sweep_error(error: SweepError, sources: &Sources) -> Failure {
    match error {
        SweepError::Diagnostics(errors) => {
            Failure::new(&Vec::from_iter(errors.into_iter().map(replace_flag_help)), sources)
        }
        SweepError::Runtime { trial, error, .. } => Failure::from_trial(&error, trial, sources),
        SweepError::Reference { .. } | SweepError::Interrupted => {
            unreachable!("a reference is a job of its own, and `()` never interrupts")
        }
    }
}
