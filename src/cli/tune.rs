//! `hordescript tune`.

use std::path::PathBuf;

use clap::ValueHint;

use crate::odds::ExactSolver;
use crate::report::tune;
use crate::simulate::{self, Reference, ReferenceOptions, SweepError, SweepParameter, Target, TuneRequest};

use super::file_system::FileSystem;
use super::flags::{InputArgs, OverrideArgs};
use super::open::open_rules;
use super::output::{self, CliResult, Failure};
use super::progress::ProgressReporter;
use super::sampling::{SamplingArgs, Variant, report_early_interrupt, report_invalid_flag};

#[derive(clap::Args)]
#[command(after_help = "Examples:
  hordescript tune ghouls.hrd --vary \"ghouls.size=5 to 80\" --target heroes=70%
  hordescript tune ghouls.hrd --vary \"ghouls.size=5 to 80\" --measure round --target 4
  hordescript tune ghouls.hrd --vary \"ghouls.size=5 to 80\" --match book.hrd
  hordescript tune ghouls.hrd --vary \"ghouls.size=5 to 40\" --vary \"ghouls.hit_points=10 to 60 by 10\"
  hordescript tune ghouls.hrd --vary \"ghouls.size=4d6, 6d6, 8d6\" --format html > curve.html")]
pub struct Args {
    #[command(flatten)]
    input: InputArgs,
    /// What to vary, over a range (`size=5 to 80`, `size=5 to 80 by 5`) or a list (`bite=1d4, 1d6, 1d8`); give it twice
    /// for a heat map
    #[arg(long, value_name = "NAME=VALUES")]
    vary: Vec<String>,
    /// An outcome, and how often you want it; with `--measure`, its chance or average [default: the first side, at 50%]
    #[arg(long, value_name = "OUTCOME=CHANCE", allow_negative_numbers = true)]
    target: Option<String>,
    /// Tune a number, or something true or false, that is read as each fight ends
    #[arg(long, value_name = "EXPR", allow_hyphen_values = true)]
    measure: Option<String>,
    /// Take the target from the result of this file
    #[arg(long = "match", value_name = "FILE", value_hint = ValueHint::FilePath)]
    match_file: Option<PathBuf>,
    /// The encounter to play in that file [default: the one with the same title, or its only one]
    #[arg(long, value_name = "TITLE", requires = "match_file")]
    match_encounter: Option<String>,
    #[command(flatten)]
    sampling: SamplingArgs,
}

/// Parses each `--vary`, then tunes once or after each save.
pub fn run_command(args: &Args) -> CliResult {
    // Without `--vary`, the error for an empty argument shows its syntax.
    let texts = if args.vary.is_empty() { &[String::new()][..] } else { &args.vary };
    let parameters: Result<Vec<_>, _> = texts.iter().map(|text| SweepParameter::parse_argument(text)).collect();
    let parameters = parameters.map_err(report_invalid_flag)?;
    args.sampling.watch.run_on_each_save(|file_system| tune_once(args, file_system, &parameters))
}

/// Loads the rules and any reference file, tunes `parameters` and prints the report.
fn tune_once(args: &Args, file_system: &FileSystem, parameters: &[SweepParameter]) -> CliResult {
    let (InputArgs { file, tweaks: overrides }, sampling) = (&args.input, &args.sampling);
    // Load both files before returning an error, so that each is reported and watched.
    let loaded = open_rules(file_system, file, overrides);
    let load_reference = |file: &PathBuf| {
        Variant::new(
            open_rules(file_system, file, &OverrideArgs::default())?,
            file.clone(),
            OverrideArgs::default(),
            &[],
        )
    };
    let mut reference_variant = args.match_file.as_ref().map(load_reference).transpose()?;
    let mut variant = Variant::new(loaded?, file.clone(), overrides.clone(), args.measure.as_slice())?;
    let measure = variant.measures.first();
    let target = Target::parse_argument(args.target.as_deref().unwrap_or_default(), measure, args.match_file.is_some())
        .map_err(report_invalid_flag)?;
    let options = ReferenceOptions {
        encounter: args.match_encounter.as_deref(),
        tuned_title: &variant.title,
        settings: &overrides.set,
        measure: args.measure.as_deref(),
    };
    let reference = reference_variant.as_mut().map(|variant| prepare_reference(variant, options)).transpose()?;

    let request = TuneRequest { parameters, measure, target: &target, reference: reference.as_ref() };
    let (scenario, progress) = (variant.loaded.build_scenario(), ProgressReporter::start_reporting());
    let config = sampling.build_config(&progress);
    let result = simulate::tune_parameters(&mut variant.loaded.rules, &scenario, &ExactSolver, request, config, None);
    let (seed, interrupted) = (config.seed, progress.finish_reporting());
    let result = result.map_err(|error| match (&error, &reference_variant) {
        (SweepError::Reference { .. }, Some(reference_variant)) => report_sweep_error(reference_variant, error, seed),
        _ => report_sweep_error(&variant, error, seed),
    })?;
    let command = |settings: &[String]| overrides.format_command_line("sim", file, &build_set_arguments(settings));
    sampling.print_report(
        || tune::build_page(&variant.title, &result, &command),
        || tune::tune_result_to_json(&result),
        interrupted,
    )
}

/// Applies `options` to `variant`, and records in it the flags that replay its fights.
fn prepare_reference(variant: &mut Variant, options: ReferenceOptions<'_>) -> CliResult<Reference> {
    let rules = &mut variant.loaded.rules;
    let reference = Reference::new(rules, options).map_err(|errors| output::report_errors(&errors, &rules.sources))?;
    variant.overrides =
        OverrideArgs { set: reference.settings.clone(), encounter: Some(reference.encounter_title.clone()) };
    Ok(reference)
}

fn build_set_arguments(settings: &[String]) -> Vec<&str> {
    settings.iter().flat_map(|setting| ["--set", setting]).collect()
}

/// Prints `error`, which arose in `variant` with `seed`.
pub fn report_sweep_error(variant: &Variant, error: SweepError, seed: u64) -> Failure {
    match error {
        SweepError::Diagnostics(errors) => output::report_errors(&errors, &variant.loaded.rules.sources),
        SweepError::Runtime { settings, trial, error } => {
            variant.report_trial_error(&error, &build_set_arguments(&settings), seed, trial)
        }
        SweepError::Reference { trial, error } => variant.report_trial_error(&error, &[], seed, trial),
        SweepError::Interrupted => report_early_interrupt(),
    }
}
