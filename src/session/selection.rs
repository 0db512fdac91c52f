//! Merges a run of yes-or-no questions that differ only in a creature's name into one prompt for a list of creatures.

use indexmap::{IndexMap, IndexSet};

use super::context::CommandContext;
use super::prompt::{InputRequest, Prompter, prompt_until_valid};
use super::session_dice::{Lookahead, Replies, Reply};
use super::target_list::TargetParser;
use super::target_table::is_involved;
use super::tokenize;
use crate::diagnostic::{Code, Diagnostic};
use crate::eval::{Event, EventKind, FightSnapshot, Vm};
use crate::value::Value;

/// Consecutive questions, each about one creature, with nothing between them if every answer is no.
struct QuestionRun {
    /// The text before and after the creature's name.
    template: (String, String),
    /// The id of the creature in each question, keyed by the question.
    ids: IndexMap<String, String>,
}

/// Returns the questions that `events` start with, up to the first event that has an effect.
fn list_leading_questions(events: &[Event]) -> Vec<&str> {
    let is_inert = |event: &&Event| {
        matches!(event.kind, EventKind::Action { .. } | EventKind::Ask { answer: Value::Bool(false), .. })
    };
    let questions = events.iter().take_while(is_inert).filter_map(|event| match &event.kind {
        EventKind::Ask { question, .. } => Some(question.as_str()),
        _ => None,
    });
    questions.collect()
}

impl QuestionRun {
    /// Finds the run of two or more questions that `events` start with. They come from a run that answered no to all.
    fn from_events(events: &[Event], snapshot: &FightSnapshot) -> Option<Self> {
        let questions = list_leading_questions(events);
        let [first, _, ..] = questions[..] else { return None };
        let members = snapshot.creatures.iter().filter(|(_, creature)| creature.side.is_some());
        let ids_by_name: IndexMap<&str, &String> = members.map(|(id, creature)| (creature.name.as_str(), id)).collect();
        let build_run = |(prefix, suffix): (&str, &str)| {
            let mut ids = IndexMap::new();
            for &question in &questions {
                let name = question.strip_prefix(prefix).and_then(|rest| rest.strip_suffix(suffix));
                let Some(&id) = name.and_then(|name| ids_by_name.get(name)) else { break };
                // Two creatures with one name cannot be told apart, so each gets its own question.
                if ids.insert(question.to_string(), id.clone()).is_some() {
                    return None;
                }
            }
            Some(Self { template: (prefix.into(), suffix.into()), ids })
        };
        let templates = ids_by_name.keys().filter_map(|name| first.split_once(name)).filter(|(prefix, suffix)| {
            !prefix.ends_with(tokenize::is_identifier_char) && !suffix.starts_with(tokenize::is_identifier_char)
        });
        templates.filter_map(build_run).max_by_key(|run| run.ids.len()).filter(|run| run.ids.len() > 1)
    }

    /// Returns the ids that get a yes in `events`, up to the end of the turn.
    fn list_accepted_ids(&self, events: &[Event]) -> Vec<String> {
        let in_turn = events.iter().take_while(|event| !matches!(event.kind, EventKind::Turn { .. }));
        let ids = in_turn.filter_map(|event| match &event.kind {
            EventKind::Ask { question, answer: Value::Bool(true) } => self.ids.get(question).cloned(),
            _ => None,
        });
        Vec::from_iter(ids.collect::<IndexSet<_>>())
    }

    fn iter_ids(&self) -> impl Iterator<Item = &String> {
        self.ids.values()
    }

    /// Builds the prompt for the whole run, in which an empty reply selects `default`.
    fn build_request(&self, default: Vec<String>) -> InputRequest {
        let question = match &self.template {
            (prefix, suffix) if prefix == "Is " => format!("Who is{suffix}"),
            (prefix, suffix) => format!("{prefix}…{suffix}"),
        };
        InputRequest::Selection { question, default, options: self.iter_ids().cloned().collect() }
    }

    /// Builds the reply that answers yes for exactly the creatures that `is_selected` accepts.
    fn build_reply(&self, is_selected: impl Fn(&str) -> bool) -> Reply {
        Reply::Batch(self.ids.iter().map(|(question, id)| (question.clone(), (id.clone(), is_selected(id)))).collect())
    }

    /// Parses `line` as a list of creatures of `snapshot`, `all` or `none`. An empty line selects `default`, and `yes` or
    /// `no` answers only the first question. A creature that is already in `events` may be listed, and is ignored.
    fn parse_reply(
        &self,
        line: &str,
        default: &[String],
        snapshot: &FightSnapshot,
        events: &[Event],
    ) -> Result<Reply, Diagnostic> {
        let line = line.replace(['[', ']', '"'], "");
        let selected = match line.to_lowercase().as_str() {
            "y" | "yes" | "true" => return Ok(Reply::Single(Some(Value::Bool(true)))),
            "n" | "no" | "false" => return Ok(Reply::Single(Some(Value::Bool(false)))),
            "" => default.iter().map(String::as_str).collect(),
            "all" => self.iter_ids().map(String::as_str).collect(),
            "none" => IndexSet::new(),
            _ => TargetParser::from_snapshot(snapshot).parse_whole(&line)?,
        };
        let is_invalid = |id: &&&str| !self.iter_ids().any(|option| option == **id) && !is_involved(events, id);
        if let Some(id) = selected.iter().find(is_invalid) {
            let error = Diagnostic::new_error(Code::Answer, format!("the rules do not ask about `{id}`"));
            return Err(error.with_help("leave it out, or call this off and name every target in the command"));
        }
        Ok(self.build_reply(|id| selected.contains(id)))
    }
}

/// Removes the events of the questions that a batch in `replies` has answered.
pub(super) fn remove_batched_questions(events: &mut Vec<Event>, replies: &Replies) {
    for reply in &replies.answers {
        let Reply::Batch(batch) = reply else { continue };
        events.retain(|event| !matches!(&event.kind, EventKind::Ask { question, .. } if batch.contains_key(question)));
    }
}

impl CommandContext<'_> {
    /// Prompts for `request`, at which `vm` is suspended, or for the whole run of questions that it starts.
    /// `look_ahead` returns the events that would follow those of `vm`.
    pub(super) fn prompt_for_answer(
        &self,
        prompter: &mut dyn Prompter,
        vm: &mut Vm<'_>,
        request: &InputRequest,
        look_ahead: &dyn Fn(Lookahead) -> Vec<Event>,
    ) -> Result<Reply, Diagnostic> {
        let is_yes_or_no = matches!(request, InputRequest::Answer { default: Value::Bool(_), .. });
        let later_events = if is_yes_or_no { look_ahead(Lookahead::AnswerNo) } else { Vec::new() };
        let snapshot = (list_leading_questions(&later_events).len() > 1).then(|| vm.take_snapshot().ok()).flatten();
        let run =
            snapshot.as_ref().and_then(|snapshot| Some((QuestionRun::from_events(&later_events, snapshot)?, snapshot)));
        let Some((run, snapshot)) = run else {
            return prompt_until_valid(prompter, &vm.events, request, |line| request.parse_answer(line))
                .map(Reply::Single);
        };
        if run.iter_ids().all(|id| self.named_target_ids.contains(id)) {
            return Ok(run.build_reply(|_| true));
        }
        let mut default: Vec<String> =
            run.iter_ids().filter(|id| self.named_target_ids.contains(id)).cloned().collect();
        if default.is_empty() {
            default = run.list_accepted_ids(&look_ahead(Lookahead::Defaults));
        }
        // The last events open the action that asks about the first creature, which may not be selected.
        let is_about_first = |event: &&Event| matches!(&event.kind, EventKind::Action { who: Some(who), .. } if run.iter_ids().next() == Some(&who.id));
        let shown_count = vm.events.len() - vm.events.iter().rev().take_while(is_about_first).count();
        let (events, request) = (&vm.events[..shown_count], run.build_request(default.clone()));
        prompt_until_valid(prompter, events, &request, |line| run.parse_reply(line, &default, snapshot, events))
    }
}
