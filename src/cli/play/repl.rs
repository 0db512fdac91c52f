//! The text interface of `play`, for a terminal or a pipe.

use std::io::IsTerminal;

use crate::diagnostic::{Code, format_count};
use crate::eval::{Event, EventKind, Phase};
use crate::narrate::{Line, LineKind};
use crate::report::narration;
use crate::report::play::forecast::prepend_assumption;
use crate::report::play::output::{render_next_step_hints, render_output};
use crate::report::play::targets::narrate_command;
use crate::report::play::{status, transcript};
use crate::report::style::{DIM, NEGATIVE, STRONG, apply_style, sanitize_line};
use crate::session::{CommandError, CommandOutput, InputRequest, Prompt, Prompter, Session};

use super::input::{CompletionSource, HISTORY_SIZE, InputLine, LineEditor, PipeReader};
use super::persistent_session::PersistentSession;
use crate::cli::flags::quote_for_shell;
use crate::cli::output::{self, CliResult};

/// The read-eval-print loop of a play session.
pub struct Repl {
    editor: Option<LineEditor>,
    pipe: PipeReader,
    /// Whether output other than errors is printed.
    is_verbose: bool,
    /// The first failure to write to standard output, if any.
    output_status: CliResult,
    /// The narration lines of the current command that have been printed.
    printed_lines: Vec<Line>,
    /// The request of the prompt that follows `printed_lines`, if any.
    last_request: Option<InputRequest>,
}

/// Prompts through the REPL while a command is running.
struct ReplPrompter<'a> {
    repl: &'a mut Repl,
    session: &'a Session,
}

impl Prompter for ReplPrompter<'_> {
    fn read_reply(&mut self, events: &[Event], Prompt { request, previous_error }: &Prompt) -> Option<String> {
        let repl = &mut *self.repl;
        let (lines, prompt_text) = transcript::narrate_up_to_prompt(self.session, events, request);
        repl.print_new_narration(lines);
        let default = request.get_default_reply().map(|default| format!(" [{default}]")).unwrap_or_default();
        let is_question = request.is_question();
        repl.last_request = Some(request.clone());
        let prompt = format!("{prompt_text}{default}{} ", if is_question { "" } else { ":" });
        if repl.editor.is_some() {
            if let Some(previous_error) = previous_error {
                repl.print_text(&format!(
                    "  {} {}\n",
                    apply_style(NEGATIVE, &sanitize_line(previous_error)),
                    apply_style(DIM, "(Ctrl-C calls it off)")
                ));
            }
            let input = repl.read_line(&prompt, CompletionSource::Words(request.list_options()));
            return if let InputLine::Line(line) = input { Some(line) } else { None };
        }
        // Piped input cannot correct a rejected reply, and its next line may be the next command instead of a reply.
        let line = match previous_error.is_none().then(|| repl.pipe.read_line())? {
            InputLine::Line(line) if request.may_be_reply(&line) => line,
            InputLine::Line(command) => {
                repl.pipe.pushed_back = Some(command);
                is_question.then(String::new)?
            }
            InputLine::EndOfInput => is_question.then(String::new)?,
            InputLine::Invalid(_) | InputLine::Interrupted => return None,
        };
        repl.echo_input(&prompt, &line);
        Some(line)
    }
}

impl Repl {
    /// Creates a REPL that reads from `editor`, or from standard input if it is `None`.
    pub fn new_verbose(editor: Option<LineEditor>) -> Self {
        Self {
            editor,
            pipe: PipeReader::default(),
            is_verbose: true,
            output_status: Ok(()),
            printed_lines: Vec::new(),
            last_request: None,
        }
    }

    /// Creates a REPL that reads standard input and prints only errors.
    pub fn new_silent() -> Self {
        Self { is_verbose: false, ..Self::new_verbose(None) }
    }

    /// Prints the banner and runs commands until `quit` or the end of input.
    pub fn run_interactive(mut self, mut persistent: PersistentSession) -> CliResult {
        self.print_banner(&persistent);
        self.run_loop(&mut persistent)?;
        if self.editor.is_some() {
            let path = quote_for_shell(&persistent.get_save_path().to_string_lossy());
            self.print_dim_line(&format!("Saved. To go on: hordescript play {path}"));
        }
        self.output_status.and(persistent.into_exit_status())
    }

    /// Runs any piped commands, then prints the whole transcript as Markdown.
    pub fn run_and_print_transcript(mut self, mut persistent: PersistentSession) -> CliResult {
        if !std::io::stdin().is_terminal() {
            self.run_loop(&mut persistent)?;
        }
        output::print_text(&transcript::render_markdown_transcript(&persistent.borrow_session()))?;
        persistent.into_exit_status()
    }

    /// Prints `text`, unless the REPL is silent or an earlier write failed.
    fn print_text(&mut self, text: &str) {
        if self.is_verbose {
            self.output_status = self.output_status.and_then(|()| output::print_text(text));
        }
    }

    fn print_dim_line(&mut self, text: &str) {
        self.print_text(&(apply_style(DIM, &sanitize_line(text)) + "\n"));
    }

    /// Prints `prompt` and a piped `line` as if it had been entered interactively.
    fn echo_input(&mut self, prompt: &str, line: &str) {
        self.print_text(&(sanitize_line(&format!("{prompt}{line}")).trim_end().to_string() + "\n"));
    }

    /// Reads one line from the editor, or reads and echoes one from the pipe.
    fn read_line(&mut self, prompt: &str, completions: CompletionSource) -> InputLine {
        if let Some(editor) = &mut self.editor {
            return editor.read_line(prompt, completions);
        }
        let input = self.pipe.read_line();
        if let InputLine::Line(line) = &input {
            self.echo_input(prompt, line);
        }
        input
    }

    /// Prints the title and the resume point or initial narration. At a terminal, also restores the line history and
    /// prints the status.
    fn print_banner(&mut self, persistent: &PersistentSession) {
        let session = persistent.borrow_session();
        let steps = session.get_history().get_applied_steps();
        let metadata = format!("seed {} · saved in {}", session.get_seed(), persistent.get_save_path().display());
        self.print_text(&format!(
            "{} · {}\n",
            apply_style(STRONG, &sanitize_line(session.get_title())),
            sanitize_line(&metadata)
        ));
        match steps.last().filter(|_| persistent.is_resumed()) {
            Some(last) => self.print_dim_line(&format!(
                "Resumed after {}. The last was `{}`.",
                format_count(steps.len(), "command"),
                last.command
            )),
            None => self.print_new_narration(transcript::narrate_session_events(
                &session,
                &transcript::collect_events(&session, None),
            )),
        }
        let Some(editor) = &mut self.editor else { return };
        steps[steps.len().saturating_sub(HISTORY_SIZE)..].iter().for_each(|step| editor.add_to_history(&step.command));
        self.print_result(status::render_status(&session, false));
        self.print_dim_line(match session.get_state().snapshot.phase {
            Phase::NotStarted => {
                "`next` starts the fight. `dice ask` lets you type the rolls, and `help` lists the rest."
            }
            _ => "`help` lists what you can type.",
        });
    }

    /// Reads and executes lines until `quit`, the end of input or an output failure.
    fn run_loop(&mut self, persistent: &mut PersistentSession) -> CliResult {
        loop {
            self.output_status?;
            let prompt =
                format!("{}> ", persistent.borrow_session().get_state().snapshot.turn.as_deref().unwrap_or_default());
            let line = match self.read_line(&prompt, persistent.get_completion_source()) {
                InputLine::Line(line) => line,
                InputLine::Invalid(error) => {
                    self.print_result(Err(error.into()));
                    continue;
                }
                InputLine::Interrupted => {
                    self.print_dim_line("`quit` or Ctrl-D leaves.");
                    continue;
                }
                InputLine::EndOfInput => return Ok(()),
            };
            self.editor.iter_mut().for_each(|editor| editor.add_to_history(&line));
            match self.execute_line(persistent, &line) {
                Ok(None) => return Ok(()),
                Ok(Some(text)) => self.print_text(&text),
                Err(error) => self.print_result(Err(error)),
            }
        }
    }

    /// Prints `text` to standard output, or its error to standard error.
    fn print_result(&mut self, text: Result<String, CommandError>) {
        match text {
            Ok(text) => self.print_text(&text),
            Err(error) => print_command_error(&error),
        }
    }

    /// Prints `lines` from the first that differs from those already printed. A line that a typed roll has only completed
    /// with its result is not printed again.
    fn print_new_narration(&mut self, mut lines: Vec<Line>) {
        // At a terminal, the status view that follows includes the map.
        lines.retain(|line| line.kind != LineKind::Map || self.editor.is_none());
        let common_count = lines.iter().zip(&self.printed_lines).take_while(|(line, printed)| line == printed).count();
        let skips_line = match self.last_request.take() {
            // The prompt already shows the question and its answer.
            Some(InputRequest::Answer { .. }) => common_count == self.printed_lines.len(),
            Some(InputRequest::Roll { rule, .. }) => {
                rule != "initiative" && common_count + 1 == self.printed_lines.len()
            }
            _ => false,
        };
        self.print_text(&narration::render_text(
            lines.get(common_count + usize::from(skips_line)..).unwrap_or_default(),
        ));
        self.printed_lines = lines;
    }

    /// Evaluates, commits and narrates `line`. Returns the remaining text to print, or `None` to quit.
    fn execute_line(&mut self, persistent: &mut PersistentSession, line: &str) -> Result<Option<String>, CommandError> {
        self.printed_lines.clear();
        self.last_request = None;
        let get_answer = if self.editor.is_some() {
            PersistentSession::answer_interruptibly
        } else {
            PersistentSession::evaluate_line
        };
        let result =
            get_answer(persistent, line, &mut ReplPrompter { repl: self, session: &persistent.borrow_session() })?;
        let (events, command_output) = persistent.commit_result(result)?;
        match &command_output {
            CommandOutput::LogToFile { path, overwrites } => persistent.write_log(path, *overwrites)?,
            // After a prompt, the turn is long past.
            CommandOutput::TakenTurn(turn) if self.printed_lines.is_empty() => {
                self.print_dim_line(&format!("  {}", turn.format_assumption()))
            }
            _ => {}
        }
        let session = persistent.borrow_session();
        self.print_new_narration(narrate_command(&session, &command_output, &events, &self.printed_lines));
        let needs_status = matches!(command_output, CommandOutput::Undone(_) | CommandOutput::Redone(_))
            || events.iter().any(requires_status_refresh);
        let mut text = match command_output {
            CommandOutput::Quit => return Ok(None),
            CommandOutput::Odds(query) => persistent
                .compute_odds(&query, |report, turn| prepend_assumption(report.build_page(), turn).render_text())?,
            CommandOutput::Sim(trial_count) => persistent.simulate_and_render(trial_count, |report| {
                prepend_assumption(report.build_page(), session.get_open_turn()).render_text()
            })?,
            other => render_output(&session, &other, &events, output::get_terminal_width())?,
        };
        if needs_status && self.editor.is_some() {
            text += &format!("\n{}", status::render_status(&session, false)?);
        }
        Ok(Some(text + render_next_step_hints(&session, &events).as_str()))
    }
}

/// Prints errors that have a source location with an excerpt, and usage errors and illegal moves in one or two lines.
fn print_command_error(CommandError { errors, sources }: &CommandError) {
    for error in errors {
        let is_illegal_move = error.code == Code::Refused;
        if !error.labels.is_empty() && !is_illegal_move {
            output::print_diagnostics(std::slice::from_ref(error), sources);
            continue;
        }
        output::print_note(&apply_style(NEGATIVE, &format!("  × {}", sanitize_line(&error.message))));
        error
            .help
            .iter()
            .filter(|_| !is_illegal_move)
            .for_each(|help| output::print_note(&format!("    {}", sanitize_line(help))));
    }
}

/// Returns whether `event` changes the turn, the outcome, the participants or a position.
fn requires_status_refresh(event: &Event) -> bool {
    use EventKind::*;
    matches!(&event.kind, Turn { .. } | End { .. } | Arrival { .. } | Departure { .. })
        || matches!(&event.kind, Stat { stat, .. } if stat == "at")
}
