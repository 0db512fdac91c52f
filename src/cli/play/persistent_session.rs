//! Keeps a session and its journal in sync.

use std::cell::{Ref, RefCell};
use std::path::Path;
use std::rc::Rc;

use crate::diagnostic::{Code, Diagnostic};
use crate::eval::Event;
use crate::report::odds::OddsReport;
use crate::report::play::forecast;
use crate::report::sim::SimulationReport;
use crate::session::{CommandError, CommandOutput, CommandResult, OpenTurn, Prompter, Record, Session};

use super::input::CompletionSource;
use super::journal::Journal;
use super::log_file;
use super::rules_files::FightFiles;
use crate::cli::file_system::FileSystem;
use crate::cli::output::{self, CliResult, Failure};
use crate::cli::progress::ProgressReporter;

/// A session whose every change is first written to a journal.
pub struct PersistentSession {
    /// Shared with the line editor, for completion.
    session: Rc<RefCell<Session>>,
    journal: Journal,
    thread_count: usize,
    /// Whether the fight was begun by an earlier run.
    is_resumed: bool,
    /// Whether saving any command has failed.
    has_save_failed: bool,
}

impl PersistentSession {
    pub fn new(session: Session, journal: Journal, thread_count: usize) -> Self {
        let (session, is_resumed) = (Rc::new(RefCell::new(session)), journal.is_resumed);
        Self { session, journal, thread_count, is_resumed, has_save_failed: false }
    }

    pub fn borrow_session(&self) -> Ref<'_, Session> {
        self.session.borrow()
    }

    pub fn get_save_path(&self) -> &Path {
        &self.journal.path
    }

    pub fn is_resumed(&self) -> bool {
        self.is_resumed
    }

    pub fn get_completion_source(&self) -> CompletionSource {
        CompletionSource::Commands(self.session.clone())
    }

    /// Evaluates `line` without mutating the session.
    pub fn evaluate_line(&self, line: &str, prompter: &mut dyn Prompter) -> Result<CommandResult, CommandError> {
        let files = FightFiles {
            file_system: FileSystem::default(),
            save_path: &self.journal.path,
            is_resumed: self.is_resumed(),
        };
        self.borrow_session().evaluate_line_with_files(line, prompter, &files)
    }

    /// As [`PersistentSession::answer`], but Ctrl-C cancels the command and does not end the program.
    pub fn answer_interruptibly(&self, line: &str, prompter: &mut dyn Prompter) -> Result<CommandResult, CommandError> {
        let meter = ProgressReporter::start_reporting();
        let answer = self.evaluate_line(line, prompter);
        match meter.finish_reporting() {
            true => Err(Diagnostic::new_error(Code::CalledOff, "interrupted, so nothing has changed").into()),
            false => answer,
        }
    }

    /// Appends the record of `result` to the journal, and only then applies it. Returns its events and output.
    pub fn commit_result(&mut self, result: CommandResult) -> Result<(Vec<Event>, CommandOutput), CommandError> {
        let events = result.get_events().to_vec();
        result.record.into_iter().try_for_each(|record| self.save_record(record))?;
        Ok((events, result.output))
    }

    fn save_record(&mut self, record: Record) -> Result<(), Diagnostic> {
        self.journal.append_line(&record.to_json_line()).inspect_err(|_| self.has_save_failed = true)?;
        self.session.borrow_mut().apply_record(record)
    }

    /// Writes the story to `path`, and records its checksum so that a later `log` can detect edits.
    pub fn write_log(&mut self, path: &str, overwrites: bool) -> Result<(), Diagnostic> {
        let text = log_file::write_transcript(&self.borrow_session(), path, overwrites)?;
        let is_recorded = self.borrow_session().get_history().is_unedited_log(text.as_bytes());
        if is_recorded { Ok(()) } else { self.save_record(Record::from_log(text.as_bytes())) }
    }

    /// Computes the odds of `question`, until Ctrl-C. `write` gets the report and the assumption about the open turn.
    pub fn compute_odds<T>(
        &self,
        question: &str,
        write: impl FnOnce(OddsReport<'_>, Option<OpenTurn>) -> T,
    ) -> Result<T, CommandError> {
        let _meter = ProgressReporter::start_reporting();
        let (odds, open_turn) = self.borrow_session().compute_odds(question, ProgressReporter::is_interrupted)?;
        Ok(write(OddsReport { question, odds: &odds, show_all_values: false }, open_turn))
    }

    /// Simulates the rest of the fight, stopping early on Ctrl-C, and passes the report to `render`.
    pub fn simulate_and_render<T>(
        &self,
        trial_count: Option<u64>,
        render: impl FnOnce(&SimulationReport<'_>) -> T,
    ) -> Result<T, CommandError> {
        let session = self.borrow_session();
        let summary =
            session.simulate_remaining_fight(trial_count, self.thread_count, &ProgressReporter::start_reporting())?;
        Ok(forecast::with_simulation_report(&session, &summary, render))
    }

    /// Fails if any command could not be saved. An invalid command does not affect the exit status.
    pub fn into_exit_status(mut self) -> CliResult {
        self.journal.close_file().map_err(|error| output::report_error(&error))?;
        if self.has_save_failed { Err(Failure::ErrorReported) } else { Ok(()) }
    }
}
