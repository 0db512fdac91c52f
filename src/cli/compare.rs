//! `hordescript compare`.

use std::path::PathBuf;

use crate::report::compare;
use crate::report::page::Interface;
use crate::simulate::{self, SimulationError};
use clap::ValueHint;

use super::file_system::FileSystem;
use super::flags::OverrideArgs;
use super::open::open_rules;
use super::output::{self, CliResult};
use super::progress::ProgressReporter;
use super::sampling::{SamplingArgs, Variant, report_early_interrupt};
use super::unread_settings::reject_unread_settings;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  hordescript compare ghouls.hrd --with morale_dc=15
  hordescript compare ghouls.hrd --with ghouls.size=20 --with \"ghouls.size=20, ghouls.ac=12\"
  hordescript compare ghouls.hrd ghasts.hrd --measure wizard.hp")]
pub struct Args {
    /// The file to start from, then any others to set beside it
    #[arg(required = true, value_name = "FILE", value_hint = ValueHint::FilePath)]
    files: Vec<PathBuf>,
    /// Another version: the first file with these changes, as in `--with "a=1, b=2"`; may be repeated
    #[arg(long, value_name = "CHANGES")]
    with: Vec<String>,
    /// A number, or something true or false, to read as each fight ends; may be repeated
    #[arg(long, value_name = "EXPR", allow_hyphen_values = true)]
    measure: Vec<String>,
    #[command(flatten)]
    tweaks: OverrideArgs,
    #[command(flatten)]
    sampling: SamplingArgs,
}

/// Validates that `args` name at least two variants, then compares them once or after each save.
pub fn run_command(args: &Args) -> CliResult {
    if args.files.len() + args.with.len() < 2 {
        let help = "name a second file, or say what to change, as in `--with ghouls.size=20`";
        return Err(output::report_usage_error("there is only one version to compare", help));
    }
    args.sampling.watch.run_on_each_save(|file_system| compare_once(args, file_system))
}

/// Loads every variant, simulates them with common random numbers and prints the report.
fn compare_once(args: &Args, file_system: &FileSystem) -> CliResult {
    let load_variant = |file: &PathBuf| {
        Variant::new(open_rules(file_system, file, &args.tweaks)?, file.clone(), args.tweaks.clone(), &args.measure)
    };
    // Load every file before returning an error, so that each is reported and watched.
    let mut contenders =
        args.files.iter().map(load_variant).collect::<Vec<_>>().into_iter().collect::<CliResult<Vec<_>>>()?;
    let label = |variant: &Variant| match variant.file.display() {
        file if variant.title == contenders[0].title => file.to_string(),
        file => format!("{file} ({})", variant.title),
    };
    let labels: Vec<String> = contenders.iter().map(label).chain(args.with.iter().cloned()).collect();
    let overridden: Vec<_> = args.with.iter().map(|changes| contenders[0].with_settings("--with", changes)).collect();
    contenders.extend(overridden.into_iter().collect::<CliResult<Vec<_>>>()?);
    let variants: Vec<_> = contenders.iter().map(|variant| (&variant.loaded.rules, variant.build_scenario())).collect();
    reject_unread_settings(&variants, contenders[0].loaded.settings.len())?;

    let codes: Vec<_> = contenders.iter().map(|variant| variant.compile_scenario(None)).collect();
    let setups: Vec<_> = contenders.iter().zip(&codes).map(|(variant, code)| variant.build_setup(code)).collect();
    let progress = ProgressReporter::start_reporting();
    let result = simulate::compare_setups(setups[0], &setups[1..], args.sampling.build_config(&progress));
    let interrupted = progress.finish_reporting();
    let comparison = result.map_err(|error| match error {
        SimulationError::Runtime { setup, trial, error: runtime_error } => {
            contenders[setup].report_trial_error(&runtime_error, &[], args.sampling.seed.get_or_generate(), trial)
        }
        SimulationError::Interrupted => report_early_interrupt(),
    })?;
    let page = || compare::build_page(&contenders[0].title, &labels, &comparison, Interface::Command);
    args.sampling.print_report(page, || compare::comparison_to_json(&labels, &comparison), interrupted)
}
