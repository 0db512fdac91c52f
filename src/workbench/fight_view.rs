//! What the Table screen shows, as differences from what it was last sent.

use std::ops::Range;

use rustc_hash::FxHashMap;
use serde::Serialize;
use serde_json::{Value, json};

use super::failure::Failure;
use super::{Json, serialize_json};
use crate::eval::Event;
use crate::narrate::{Line, LineKind};
use crate::report::play::json::input_request_to_json;
use crate::report::play::overview::{self, CreatureOverview, Overview};
use crate::report::play::transcript;
use crate::session::{InputRequest, Prompt, Session};

/// The maximum number of log entries in one response.
const MAX_ENTRIES: usize = 30;
/// The maximum number of lines in one log entry or before a prompt. The last are kept.
const MAX_LINES: usize = 400;

/// The narration of one step of the history. Entry 0 is the creation of the creatures.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct LogEntry<'s> {
    number: usize,
    command: &'s str,
    omitted_line_count: usize,
    lines: Vec<Line>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Update<'s> {
    overview: Overview<'s>,
    /// The creatures that are new or have changed.
    creatures: Vec<CreatureOverview>,
    /// The number of entries in the whole log.
    entry_count: usize,
    /// The last entries, which replace any with the same or a higher number.
    entries: Vec<LogEntry<'s>>,
}

#[derive(Default)]
pub struct SentView {
    creatures: FxHashMap<String, CreatureOverview>,
    /// The number of leading log entries that the page need not be sent.
    entry_count: usize,
}

fn count_entries(session: &Session) -> usize {
    session.get_history().get_applied_steps().len() + 1
}

impl SentView {
    /// Must be called after each record, because a later step may reuse the number of an undone one.
    pub fn discard_undone_entries(&mut self, session: &Session) {
        self.entry_count = self.entry_count.min(count_entries(session));
    }

    pub fn build_update(&mut self, session: &Session) -> Result<Json, Failure> {
        let (overview, entry_count) = (overview::build_overview(session)?, count_entries(session));
        let (previous, mut creatures) = (std::mem::take(&mut self.creatures), Vec::new());
        for (id, creature) in session.get_turn_order() {
            let current = overview::describe_creature(session, id, creature);
            creatures.extend((previous.get(id) != Some(&current)).then(|| current.clone()));
            self.creatures.insert(id.into(), current);
        }
        let entries = list_log_entries(session, std::mem::replace(&mut self.entry_count, entry_count)..entry_count);
        serialize_json(Update { overview, creatures, entry_count, entries })
    }
}

/// Removes the maps from `lines`, and all but the last `MAX_LINES`. Returns the number of the latter.
fn truncate_lines(lines: &mut Vec<Line>) -> usize {
    lines.retain(|line| line.kind != LineKind::Map);
    lines.drain(..lines.len().saturating_sub(MAX_LINES)).count()
}

/// Returns the last `MAX_ENTRIES` entries whose numbers are in `numbers`.
pub fn list_log_entries(session: &Session, numbers: Range<usize>) -> Vec<LogEntry<'_>> {
    let (steps, end) = (session.get_history().get_applied_steps(), numbers.end.min(count_entries(session)));
    let build_entry = |number: usize| {
        let (command, events) = match number.checked_sub(1).map(|index| &steps[index]) {
            Some(step) => (step.command.as_str(), &step.events[..]),
            None => ("", session.get_initial_events()),
        };
        let mut lines = transcript::narrate_session_events(session, events);
        LogEntry { number, command, omitted_line_count: truncate_lines(&mut lines), lines }
    };
    (numbers.start.max(end.saturating_sub(MAX_ENTRIES))..end).map(build_entry).collect()
}

/// Returns the `needs` object of `play`, with the text of the terminal's prompt and the narration of `events`.
pub fn describe_prompt(session: &Session, prompt: &Prompt, events: &[Event]) -> Value {
    let (mut lines, text) = transcript::narrate_up_to_prompt(session, events, &prompt.request);
    truncate_lines(&mut lines);
    let mut needs = input_request_to_json(&prompt.request);
    needs["text"] = text.trim().into();
    if let InputRequest::Selection { question, default, .. } = &prompt.request {
        (needs["text"], needs["defaultIds"]) = (json!(question), json!(default));
    }
    needs["default"] = json!(prompt.request.get_default_reply());
    needs["options"] = json!(prompt.request.list_options());
    needs["error"] = json!(prompt.previous_error);
    needs["lines"] = json!(lines);
    needs
}
