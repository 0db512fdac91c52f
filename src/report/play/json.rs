//! The prompts and outputs of a play session, for a client that exchanges JSON.

use std::collections::VecDeque;

use serde_json::{Value, json};

use super::{help, transcript};
use crate::eval::Event;
use crate::report::narration;
use crate::session::{CommandError, CommandOutput, InputRequest, Prompt, Prompter, Session};

/// Answers prompts from a queue, and records the first prompt that it cannot answer.
#[derive(Default)]
pub struct QueuedPrompter {
    pub queue: VecDeque<Value>,
    /// Whether an `ask` with no queued reply takes its default. Set while all sides roll automatically.
    pub use_defaults: bool,
    pub unanswered: Option<(Prompt, Vec<Event>)>,
}

impl Prompter for QueuedPrompter {
    fn read_reply(&mut self, events: &[Event], prompt: &Prompt) -> Option<String> {
        match self.queue.pop_front().filter(|_| prompt.previous_error.is_none()) {
            Some(Value::Null) => Some(String::new()),
            Some(Value::String(text)) => Some(text),
            Some(other) => Some(other.to_string()),
            None if self.use_defaults && prompt.previous_error.is_none() && prompt.request.is_question() => {
                Some(String::new())
            }
            None => {
                self.unanswered = Some((prompt.clone(), events.to_vec()));
                None
            }
        }
    }
}

/// Converts an unanswered `request` to the `needs` object of a response.
pub fn input_request_to_json(request: &InputRequest) -> Value {
    let mut needs = match request {
        InputRequest::Roll { dice, rule, roller, .. } => {
            json!({ "type": "roll", "dice": dice.to_string(), "faces": request.needs_faces(), "rule": rule, "who": roller })
        }
        InputRequest::Answer { question, default, choices } => {
            let choices = choices.as_ref().map(|choices| choices.iter().map(|item| item.to_json()).collect::<Value>());
            json!({ "type": "answer", "question": question, "default": default.to_json(), "options": choices })
        }
        InputRequest::Selection { question, default, options } => {
            json!({ "type": "creatures", "question": question, "default": default, "options": options })
        }
        InputRequest::Argument { name, default, options } => {
            json!({ "type": "argument", "name": name, "default": default, "options": options })
        }
    };
    needs["text"] = request.format_question().into();
    needs
}

/// Converts `output` to JSON. The result is null for a forecast, which the caller computes.
pub fn output_to_json(session: &Session, output: &CommandOutput) -> Result<Value, CommandError> {
    Ok(match output {
        CommandOutput::Nothing | CommandOutput::Quit | CommandOutput::TakenTurn(_) => Value::Null,
        CommandOutput::Odds(_) | CommandOutput::Sim(_) => Value::Null,
        CommandOutput::Value(value) => value.to_json(),
        CommandOutput::Targets(table) => table.to_json(),
        CommandOutput::Undone(commands) | CommandOutput::Redone(commands) => json!(commands),
        CommandOutput::DiceMode => json!(session.get_state().manual_dice_sides),
        CommandOutput::Settings => json!(session.get_state().settings),
        CommandOutput::Status { .. } => transcript::status_to_json(session)?,
        CommandOutput::Players => json!(session.build_player_view()?),
        CommandOutput::Creature(id) => {
            let mut snapshot = transcript::status_to_json(session)?;
            let mut creatures = snapshot["creatures"].as_array_mut().into_iter().flatten();
            creatures.find(|item| item["id"] == *id).map(Value::take).unwrap_or_default()
        }
        CommandOutput::Log(None) => transcript::render_markdown_transcript(session).into(),
        CommandOutput::Log(commands) => narration::render_markdown(&transcript::narrate_session_events(
            session,
            &transcript::collect_events(session, *commands),
        ))
        .into(),
        CommandOutput::LogToFile { path, .. } => json!(path),
        CommandOutput::Help(id) => help::help_to_json(session, id.as_deref()),
    })
}
