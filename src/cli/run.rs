//! `hordescript run`.

use crate::diagnostic::format_count;
use crate::eval::{ScriptedDice, SeededDice};
use crate::narrate::{self, NarratedFight};
use crate::odds;
use crate::report::fight::FightReport;
use crate::report::json;
use crate::report::style::sanitize_line;
use crate::testing::format_truncated_list;

use super::file_system::FileSystem;
use super::flags::{Format, InputArgs, SeedArgs};
use super::open::open_reachable_rules;
use super::output::{self, CliResult};
use super::unread_settings::reject_unread_settings;
use super::watch::WatchArgs;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  hordescript run ghouls.hrd
  hordescript run ghouls.hrd --seed 7 --set ghouls.size=20
  hordescript run ghouls.hrd --watch --detail story
  hordescript run mwdpl_horde --format markdown > fight.md")]
pub struct Args {
    #[command(flatten)]
    input: InputArgs,
    #[command(flatten)]
    seed: SeedArgs,
    /// Replay this fight of the `sim` that had the same seed
    #[arg(long, value_name = "N", requires = "seed")]
    trial: Option<u64>,
    /// The faces of the first dice, as in `--dice 16,3,5`; the rest are rolled
    #[arg(long, value_name = "FACES", value_delimiter = ',', allow_hyphen_values = true, value_parser = parse_face)]
    dice: Vec<i64>,
    /// How much to tell; `story` keeps only `say` lines and changes
    #[arg(long, value_enum, default_value = "full")]
    detail: Detail,
    /// How to write it
    #[arg(long, default_value = "text", value_parser = Format::build_value_parser(&[Format::Text, Format::Json, Format::Markdown]))]
    format: Format,
    #[command(flatten)]
    watch: WatchArgs,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum Detail {
    Full,
    Story,
}

/// Parses one die face of `--dice`.
pub fn parse_face(text: &str) -> Result<i64, &'static str> {
    text.trim().parse().map_err(|_| "give one whole number for each die, as in `--dice 16,3,5`")
}

/// Narrates one fight, once or after each save.
pub fn run_command(args: &Args) -> CliResult {
    args.watch.run_on_each_save(|file_system| narrate_once(args, file_system))
}

/// Loads the rules, runs one fight and prints its report. After a runtime error, also prints the command that
/// reproduces it.
fn narrate_once(args: &Args, file_system: &FileSystem) -> CliResult {
    let loaded = open_reachable_rules(file_system, &args.input.file, &args.input.tweaks)?;
    let (title, program) = (loaded.require_encounter_title()?, &loaded.rules.program);
    // A replay repeats the `--set` flags of a simulation, where a measure or another variant may be their only reader.
    if args.trial.is_none() {
        reject_unread_settings(&[(&loaded.rules, loaded.build_scenario())], 0)?;
    }
    let (seed, trial) = (args.seed.get_or_generate(), args.trial.unwrap_or(0));
    let mut dice = ScriptedDice {
        faces: args.dice.clone().into(),
        fallback: Some(SeededDice::new(seed, trial)),
        ..ScriptedDice::default()
    };
    let verbosity = match args.detail {
        Detail::Full => narrate::Verbosity::Full,
        Detail::Story => narrate::Verbosity::Story,
    };
    let NarratedFight { events, options, snapshot } =
        narrate::run_narrated_fight(program, loaded.build_scenario(), &odds::ExactSolver, &mut dice, verbosity);
    let report =
        FightReport { title, seed, trial, events: &events, options: &options, snapshot: snapshot.as_ref().ok() };
    let error = snapshot.as_ref().err().map(|runtime_error| runtime_error.to_diagnostic());
    let print_result = match args.format {
        Format::Json => output::print_json(
            &report.to_serializable(error.as_ref().map(|error| json::diagnostic_to_json(error, &loaded.rules.sources))),
        ),
        Format::Markdown => output::print_text(&report.render_markdown()),
        _ => output::print_text(&report.render_text()),
    };
    if let Some(error) = error {
        output::print_note("");
        let failure = loaded.report_error(error);
        output::print_note(&format!("To see it again:\n  {}", sanitize_line(&format_replay_command(args, seed))));
        return Err(failure);
    }
    print_result?;
    if !dice.faces.is_empty() {
        let (count, faces) = (format_count(dice.faces.len(), "face"), format_truncated_list(dice.faces.iter()));
        output::print_note(&format!("\nThe fight ended with {count} of `--dice` unused: {faces}."));
    }
    if !args.watch.watch {
        // The process exits next, which is faster than freeing each node.
        std::mem::forget((loaded, events));
    }
    Ok(())
}

/// Returns the command line that reproduces this fight with `seed`.
fn format_replay_command(args: &Args, seed: u64) -> String {
    let mut flags = vec!["--seed".into(), seed.to_string()];
    flags.extend(args.trial.iter().flat_map(|trial| ["--trial".into(), trial.to_string()]));
    if !args.dice.is_empty() {
        flags.extend(["--dice".into(), args.dice.iter().map(i64::to_string).collect::<Vec<_>>().join(",")]);
    }
    args.input.tweaks.format_command_line(
        "run",
        &args.input.file,
        &flags.iter().map(String::as_str).collect::<Vec<_>>(),
    )
}
