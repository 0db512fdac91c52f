//! The JSON Lines interface of `play`: exactly one line of output for each command.

use std::collections::VecDeque;

use crate::diagnostic::{Code, Diagnostic, format_count};
use crate::eval::Event;
use crate::report;
use crate::report::fight::event_to_json;
use crate::report::json::{diagnostic_to_json, to_compact_string};
use crate::report::odds::OddsReport;
use crate::report::play::forecast::add_open_turn;
use crate::report::play::json::{QueuedPrompter, input_request_to_json, output_to_json};
use crate::session::{CommandError, CommandOutput};
use serde::Deserialize;
use serde_json::{Value, json};

use super::input::{InputLine, PipeReader};
use super::persistent_session::PersistentSession;
use crate::cli::output::{self, CliResult};

/// A command with the replies to its prompts.
#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Request {
    #[serde(rename = "command")]
    command: String,
    #[serde(rename = "replies", default)]
    replies: VecDeque<Value>,
}

impl Request {
    /// Parses `line` as a JSON request object, or else as a plain command.
    fn parse_line(line: &str) -> Result<Self, Diagnostic> {
        if !line.strip_prefix('{').is_some_and(|rest| rest.trim_start().starts_with('"')) {
            return Ok(Self { command: line.into(), replies: VecDeque::new() });
        }
        serde_json::from_str(line).map_err(|_| {
            Diagnostic::new_error(Code::Request, "this line starts as JSON, and is not a command")
                .with_help(r#"send a command as plain text, or as in {"command": "attack ghouls", "replies": [25, 4]}"#)
        })
    }
}

/// Produces the `value` of a response from `command_output`, computing the forecast that it requests.
fn compute_value(persistent: &PersistentSession, command_output: CommandOutput) -> Result<Value, CommandError> {
    let session = persistent.borrow_session();
    Ok(match command_output {
        CommandOutput::Odds(query) => persistent.compute_odds(&query, |report, open_turn| {
            let report = OddsReport { show_all_values: true, ..report };
            add_open_turn(serde_json::from_str(&report.render_json()).unwrap_or_default(), open_turn)
        })?,
        CommandOutput::Sim(trial_count) => add_open_turn(
            persistent.simulate_and_render(trial_count, report::sim::simulation_to_json)?,
            session.get_open_turn(),
        ),
        other => output_to_json(&session, &other)?,
    })
}

/// What a command gives to its response.
struct Response {
    events: Vec<Event>,
    value: Value,
    is_quit: bool,
}

/// Evaluates and commits `line`, and sets `is_for_players` if it is `status players`. Unused replies are an error.
fn execute_line(
    persistent: &mut PersistentSession,
    line: &str,
    prompter: &mut QueuedPrompter,
    is_for_players: &mut bool,
) -> Result<Response, CommandError> {
    let request = Request::parse_line(line)?;
    (prompter.queue, prompter.use_defaults) =
        (request.replies, persistent.borrow_session().get_state().manual_dice_sides.is_empty());
    let result = persistent.evaluate_line(&request.command, prompter)?;
    *is_for_players = matches!(result.output, CommandOutput::Players);
    if !prompter.queue.is_empty() {
        let message =
            format!("the command did not ask for the last {} in `replies`", format_count(prompter.queue.len(), "item"));
        let help =
            "rolls are asked for only after `dice ask`; otherwise give them in the command, as in `attack ghouls @ 25`";
        return Err(Diagnostic::new_error(Code::Request, message).with_help(help).into());
    }
    let (events, command_output) = persistent.commit_result(result)?;
    if let CommandOutput::LogToFile { path, overwrites } = &command_output {
        persistent.write_log(path, *overwrites)?;
    }
    let is_quit = matches!(command_output, CommandOutput::Quit);
    Ok(Response { events, value: compute_value(persistent, command_output)?, is_quit })
}

/// Executes each line of standard input and prints one JSON response for it, until `quit` or the end of input.
pub fn serve_json_lines(mut persistent: PersistentSession) -> CliResult {
    let mut pipe = PipeReader::default();
    loop {
        let (mut prompter, mut is_for_players) = (QueuedPrompter::default(), false);
        let result = match pipe.read_line() {
            InputLine::Line(line) if line.is_empty() => continue,
            InputLine::Line(line) => execute_line(&mut persistent, &line, &mut prompter, &mut is_for_players),
            InputLine::Invalid(error) => Err(error.into()),
            InputLine::Interrupted | InputLine::EndOfInput => break,
        };
        let events_to_json = |events: &[Event]| events.iter().map(event_to_json).collect::<Value>();
        let mut response = match &result {
            Ok(Response { events, value, .. }) => {
                json!({ "ok": true, "value": value, "error": null, "events": events_to_json(events) })
            }
            Err(CommandError { errors, sources }) => json!({
                "ok": false,
                "value": null,
                "error": errors.iter().map(|error| error.message.as_str()).collect::<Vec<_>>().join("; "),
                "events": [],
                "diagnostics": errors.iter().map(|error| diagnostic_to_json(error, sources)).collect::<Value>(),
            }),
        };
        if let Some((prompt, preceding_events)) = &prompter.unanswered {
            response["needs"] = input_request_to_json(&prompt.request);
            response["needs"]["after"] = events_to_json(preceding_events);
        }
        let session = persistent.borrow_session();
        let snapshot = &session.get_state().snapshot;
        // A creature's id and the text of an outcome are not for the players.
        (response["round"], response["turn"], response["outcome"]) = match is_for_players {
            true => (response["value"]["round"].clone(), Value::Null, response["value"]["outcome"].clone()),
            false => (json!(snapshot.round), json!(snapshot.turn), json!(snapshot.outcome)),
        };
        output::print_text(&(to_compact_string(&response) + "\n"))?;
        if matches!(result, Ok(Response { is_quit: true, .. })) {
            break;
        }
    }
    persistent.into_exit_status()
}
