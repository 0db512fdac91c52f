//! `hordescript sensitivity`.

use crate::odds::ExactSolver;
use crate::report::page::Interface;
use crate::report::sensitivity;
use crate::simulate::{self, SensitivityRequest};

use super::file_system::FileSystem;
use super::flags::InputArgs;
use super::open::open_rules;
use super::output::CliResult;
use super::progress::ProgressReporter;
use super::sampling::{SamplingArgs, Variant};
use super::tune::report_sweep_error;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  hordescript sensitivity ghouls.hrd
  hordescript sensitivity ghouls.hrd --measure round
  hordescript sensitivity ghouls.hrd --param morale_dc --param breaking_point
  hordescript sensitivity ghouls.hrd --format html > tornado.html")]
pub struct Args {
    #[command(flatten)]
    input: InputArgs,
    /// A number, or something true or false, to read as each fight ends [default: whether the first side wins]
    #[arg(long, value_name = "EXPR", allow_hyphen_values = true)]
    measure: Option<String>,
    /// Move only this param; may be repeated [default: every param that the encounter reads]
    #[arg(long, value_name = "NAME", value_delimiter = ',')]
    param: Vec<String>,
    #[command(flatten)]
    sampling: SamplingArgs,
}

/// Runs the analysis, once or after each save.
pub fn run_command(args: &Args) -> CliResult {
    args.sampling.watch.run_on_each_save(|file_system| analyze_once(args, file_system))
}

/// Loads the rules, moves each param and prints the report.
fn analyze_once(args: &Args, file_system: &FileSystem) -> CliResult {
    let (InputArgs { file, tweaks: overrides }, sampling) = (&args.input, &args.sampling);
    let loaded = open_rules(file_system, file, overrides)?;
    let mut variant = Variant::new(loaded, file.clone(), overrides.clone(), args.measure.as_slice())?;
    let (scenario, progress) = (variant.loaded.build_scenario(), ProgressReporter::start_reporting());
    let request = SensitivityRequest { measure: variant.measures.first(), param_names: &args.param };
    let config = sampling.build_config(&progress);
    let result = simulate::analyze_sensitivity(&mut variant.loaded.rules, &scenario, &ExactSolver, request, config);
    let (seed, interrupted) = (config.seed, progress.finish_reporting());
    let result = result.map_err(|error| report_sweep_error(&variant, error, seed))?;
    sampling.print_report(
        || sensitivity::build_page(&variant.title, &result, Interface::Command),
        || sensitivity::sensitivity_to_json(&result),
        interrupted,
    )
}
