//! `hordescript play`.

mod input;
mod journal;
mod json_lines;
mod log_file;
mod persistent_session;
mod repl;
mod rules_files;

use std::path::{Path, PathBuf};

use crate::diagnostic::{Code, Diagnostic};
use crate::session::{CommandError, SaveHeader, Session, SourceBundle};
use clap::ValueHint;

use super::file_system::FileSystem;
use super::flags::{Format, OverrideArgs, SeedArgs, ThreadArgs, quote_for_shell};
use super::open;
use super::output::{self, CliResult, Failure};
use input::{CompletionSource, InputLine, LineEditor};
use journal::Journal;
use persistent_session::PersistentSession;
use repl::Repl;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  hordescript play ghouls.hrd                     begin a fight, saved in ghouls.fight
  hordescript play ghouls.fight                   go on with it
  hordescript play crypt.hrd --party ghouls.fight begin another, with the party's wounds
  hordescript play ghouls.fight --format markdown > story.md
  hordescript play ghouls.hrd --format json       for a chat bot or a virtual tabletop

At the prompt, `help` lists what you can type.")]
pub struct Args {
    /// A .hrd file or the name of a bundled ruleset, to begin a fight; or a .fight file, to resume one
    #[arg(value_hint = ValueHint::FilePath)]
    file: PathBuf,
    #[command(flatten)]
    tweaks: OverrideArgs,
    #[command(flatten)]
    seed: SeedArgs,
    /// Begin with the party as this saved fight left it: its wounds, spent resources and lasting conditions
    #[arg(long, value_name = "FIGHT", value_hint = ValueHint::FilePath)]
    party: Option<PathBuf>,
    /// Where to save a new fight [default: NAME.fight, in this directory]
    #[arg(long, value_name = "PATH", value_hint = ValueHint::FilePath)]
    save: Option<PathBuf>,
    /// Replace the fight that is saved there
    #[arg(long)]
    overwrite: bool,
    /// `json` answers each command on one line; `markdown` writes the story once the piped commands, if any, are done
    #[arg(long, default_value = "text", value_parser = Format::build_value_parser(&[Format::Text, Format::Json, Format::Markdown]))]
    format: Format,
    #[command(flatten)]
    threads: ThreadArgs,
}

/// Prints `error` and returns the failure to propagate.
fn report_command_error(error: CommandError) -> Failure {
    output::report_errors(&error.errors, &error.sources)
}

/// Resumes a saved fight or starts a new one, then runs the interface that `--format` selects.
pub fn run_command(args: &Args) -> CliResult {
    let mut editor = LineEditor::new().filter(|_| args.format == Format::Text);
    let is_saved = args.file.extension().is_some_and(|extension| extension.eq_ignore_ascii_case("fight"))
        || Journal::has_signature(&args.file);
    let (journal, session) = if is_saved {
        let has_overrides = !args.tweaks.set.is_empty() || args.tweaks.encounter.is_some();
        if has_overrides || args.seed.seed.is_some() || args.save.is_some() || args.overwrite {
            return Err(output::report_usage_error(
                "a saved fight keeps its own rules, encounter, seed and file",
                "leave out --set, --encounter, --seed, --save and --overwrite. At the prompt, `set` changes a param",
            ));
        }
        if args.party.is_some() {
            return Err(output::report_usage_error(
                "--party is for a new fight, and this is a saved one",
                "give the `.hrd` file of the new fight first, and the saved fight after --party",
            ));
        }
        resume_fight(&args.file)?
    } else {
        start_fight(args, editor.as_mut())?
    };
    let persistent = PersistentSession::new(session, journal, args.threads.get_thread_count());
    match args.format {
        Format::Json => json_lines::serve_json_lines(persistent),
        Format::Markdown => Repl::new_silent().run_and_print_transcript(persistent),
        _ => Repl::new_verbose(editor).run_interactive(persistent),
    }
}

/// Opens the saved fight at `path`, with a notice if its last record was truncated.
fn resume_fight(path: &Path) -> CliResult<(Journal, Session)> {
    let (journal, session, is_truncated) = Journal::open_existing(path).map_err(report_command_error)?;
    if is_truncated {
        output::print_note(
            "The last command was cut short as it was being saved, so the fight goes on from just before it.",
        );
    }
    Ok((journal, session))
}

/// Creates a session and its journal from the rules in `args`. If the save path already holds a fight, prompts through
/// `editor`, or fails if there is none.
fn start_fight(args: &Args, editor: Option<&mut LineEditor>) -> CliResult<(Journal, Session)> {
    let file_system = FileSystem::default();
    let source = open::read_source(&file_system, &args.file)?;
    let loaded = open::open_source(&file_system, source.clone(), &args.tweaks)?;
    loaded.require_encounter_title()?;
    let encounter = loaded.encounter.ok_or(Failure::ErrorReported)?;

    let default_path = || Path::new(Path::new(&source.name).file_name().unwrap_or_default()).with_extension("fight");
    let (mut path, mut replace) = (args.save.clone().unwrap_or_else(default_path), args.overwrite);
    if !replace && Journal::has_signature(&path) {
        match editor.map(|editor| prompt_conflict_resolution(editor, &path)).transpose()? {
            Some(ConflictResolution::Resume) => return resume_fight(&path),
            Some(ConflictResolution::SaveElsewhere(other)) => path = other,
            Some(ConflictResolution::Overwrite) => replace = true,
            None => {
                let resume = format!("hordescript play {}", quote_for_shell(&path.to_string_lossy()));
                let help = format!("`{resume}` resumes it. For a new fight, add `--save OTHER.fight` or `--overwrite`");
                let error =
                    Diagnostic::new_error(Code::SavedFight, format!("`{}` already holds a fight", path.display()));
                return Err(output::report_error(&error.with_help(help)));
            }
        }
    }
    let sources = SourceBundle::collect_sources(source, &file_system);
    let header = SaveHeader::new(sources, encounter, args.tweaks.set.clone(), args.seed.get_or_generate())
        .map_err(report_command_error)?;
    let mut lines = header.to_json_line();
    let mut session = Session::from_header(header).map_err(report_command_error)?;
    if let Some(party_path) = &args.party {
        let source = Journal::read_session(party_path).map_err(report_command_error)?;
        let command = format!("--party {}", party_path.display());
        if let Some(record) = session.evaluate_party_import(&command, &source).map_err(report_command_error)?.record {
            lines += record.to_json_line().as_str();
            session.apply_record(record).map_err(|error| output::report_error(&error))?;
        }
    }
    Ok((Journal::create_file(&path, lines.as_bytes(), replace).map_err(|error| output::report_error(&error))?, session))
}

/// The user's choice when the save path already holds a fight.
enum ConflictResolution {
    Resume,
    /// Saves the new fight at this path instead.
    SaveElsewhere(PathBuf),
    Overwrite,
}

/// Asks whether to resume the fight at `path`, save under a numbered name, or overwrite it.
fn prompt_conflict_resolution(editor: &mut LineEditor, path: &Path) -> CliResult<ConflictResolution> {
    let alternative_path = journal::find_unused_path(path);
    let menu = format!(
        "{} already holds a fight.\n  resume     go on with it; `reload` then takes up edits to its rules\n  \
         new        keep it, and begin another in {}\n  overwrite  begin another in its place\n",
        path.display(),
        alternative_path.display()
    );
    output::print_text(&crate::diagnostic::sanitize_for_terminal(&menu))?;
    loop {
        let words = ["resume", "new", "overwrite"].map(String::from).to_vec();
        match editor.read_line("Which? [resume] ", CompletionSource::Words(words)) {
            InputLine::Line(line) if "resume".starts_with(line.trim()) => return Ok(ConflictResolution::Resume),
            InputLine::Line(line) if "new".starts_with(line.trim()) => {
                return Ok(ConflictResolution::SaveElsewhere(alternative_path));
            }
            // Overwriting destroys a fight, so it cannot be abbreviated.
            InputLine::Line(line) if line.trim() == "overwrite" => return Ok(ConflictResolution::Overwrite),
            InputLine::Line(_) | InputLine::Invalid(_) => {
                output::print_text("Type `resume`, `new`, or all of `overwrite`.\n")?
            }
            InputLine::Interrupted | InputLine::EndOfInput => return Err(Failure::ErrorReported),
        }
    }
}
