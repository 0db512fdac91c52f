//! The transcript of a session, as narration, Markdown or JSON.

use crate::eval::{Event, EventKind};
use crate::narrate::{Line, NarrationOptions, humanize_identifier, narrate_events};
use crate::report::fight::FightReport;
use crate::session::{CommandError, InputRequest, Session};
use crate::value::CreatureRef;
use serde_json::{Value, json};

fn build_narration_options(session: &Session) -> NarrationOptions {
    NarrationOptions { sides: session.get_sides().to_vec(), ..NarrationOptions::default() }
}

pub fn narrate_session_events(session: &Session, events: &[Event]) -> Vec<Line> {
    narrate_events(events, &build_narration_options(session))
}

/// Returns the lines that precede the prompt for `request`, and the prompt's text.
///
/// Both come from narrating a placeholder event for the reply. The placeholder's own line is never returned.
pub fn narrate_up_to_prompt(session: &Session, events: &[Event], request: &InputRequest) -> (Vec<Line>, String) {
    let (depth, kind) = match request {
        InputRequest::Roll { dice, rule, depth, .. } => {
            let (rule, dice) = (rule.clone(), dice.to_string());
            (*depth, EventKind::Roll { rule, dice, faces: Vec::new(), modifier: 0, total: 0, check: None })
        }
        InputRequest::Answer { question, .. } | InputRequest::Selection { question, .. } => {
            let child_depth = |last: &Event| last.depth + u32::from(matches!(last.kind, EventKind::Action { .. }));
            let kind = EventKind::Ask { question: question.clone(), answer: crate::value::Value::Number(0) };
            (events.last().map_or(0, child_depth), kind)
        }
        InputRequest::Argument { .. } => return (Vec::new(), format!("  {}", request.format_question())),
    };
    let known_lines = narrate_session_events(session, events);
    let mut lines = narrate_session_events(session, &[events, &[Event { depth, kind }]].concat());
    let is_narrated = lines != known_lines;
    let Some(placeholder) = lines.pop_if(|_| is_narrated) else {
        return (lines, format!("  {}", request.format_question()));
    };
    let (indent, text) = ("  ".repeat(placeholder.depth + 1), placeholder.to_plain_text());
    let prompt = match request {
        InputRequest::Roll { dice, roller: who, .. } => {
            let label = text.split_once(&dice.to_string()).map_or("", |(label, _)| label);
            let roller = who.as_ref().filter(|&name| Some(name) != find_turn_name(session, events));
            let is_id = |name: &String| session.get_state().snapshot.creatures.contains_key(name);
            let roller = roller.map(|name| if is_id(name) { humanize_identifier(name) } else { name.clone() });
            format!(
                "{}{label}{}",
                roller.map(|name| format!("{name} · ")).unwrap_or_default(),
                request.format_question()
            )
        }
        InputRequest::Answer { question, .. } => {
            request.format_question().replacen(question, text.strip_suffix(" 0").unwrap_or(question), 1)
        }
        InputRequest::Argument { .. } | InputRequest::Selection { .. } => request.format_question(),
    };
    (lines, format!("{indent}{prompt}"))
}

/// Returns the name of the creature whose turn it is after `events`.
fn find_turn_name<'a>(session: &'a Session, events: &'a [Event]) -> Option<&'a String> {
    let snapshot = &session.get_state().snapshot;
    let last_turn = events.iter().rev().find_map(|event| match &event.kind {
        EventKind::Turn { who } => Some(&who.name),
        _ => None,
    });
    last_turn.or_else(|| Some(&snapshot.creatures.get(snapshot.turn.as_ref()?)?.name))
}

/// Returns the events of the last `command_count` commands, or all events. A turn whose first action is another
/// creature's gets a line that names its owner, as the prompt did.
pub fn collect_events(session: &Session, command_count: Option<usize>) -> Vec<Event> {
    let steps = session.get_history().get_applied_steps();
    let mut events = if command_count.is_none() { session.get_initial_events().to_vec() } else { Vec::new() };
    let mut unannounced_creature: Option<&CreatureRef> = None;
    for step in &steps[steps.len().saturating_sub(command_count.unwrap_or(usize::MAX))..] {
        if let Some(EventKind::Action { who: creature, .. }) = step.events.first().map(|event| &event.kind)
            && let Some(turn) = unannounced_creature.take().filter(|&turn| Some(turn) != creature.as_ref())
        {
            events.push(Event { depth: 0, kind: EventKind::Say { text: format!("Turn of {}", turn.name) } });
        }
        let turn_owner = step.events.iter().rev().find_map(|event| match &event.kind {
            EventKind::Turn { who: creature } => Some(creature),
            _ => None,
        });
        unannounced_creature = turn_owner.or(unannounced_creature);
        events.extend_from_slice(&step.events);
    }
    events
}

/// Calls `render` with a report of `events` and the current state.
fn with_fight_report<T>(session: &Session, events: &[Event], render: impl FnOnce(&FightReport) -> T) -> T {
    let (title, seed, snapshot) = (session.get_title(), session.get_seed(), Some(&session.get_state().snapshot));
    render(&FightReport { title, seed, trial: 0, events, options: &build_narration_options(session), snapshot })
}

pub fn render_markdown_transcript(session: &Session) -> String {
    with_fight_report(session, &collect_events(session, None), |report| report.render_markdown())
}

/// Returns the current state in the JSON form of `run`, extended with turn order, timers, the map and settings.
pub fn status_to_json(session: &Session) -> Result<Value, CommandError> {
    let (state, mut report_json) = (session.get_state(), with_fight_report(session, &[], |report| report.to_json()));
    for creature in report_json["creatures"].as_array_mut().into_iter().flatten() {
        let Some(snapshot) = creature["id"].as_str().and_then(|id| state.snapshot.creatures.get(id)) else { continue };
        let next = snapshot.stats.steps.iter().map(|(name, steps)| (name.clone(), json!(steps.next)));
        (creature["to_next"], creature["timers"], creature["acted"]) =
            (next.collect(), json!(snapshot.conditions), json!(snapshot.acted));
    }
    let list_ids = |group: &Vec<(&str, _)>| group.iter().map(|(id, _)| id.to_string()).collect::<Vec<_>>();
    let mut status = json!({
        "title": session.get_title(),
        "seed": session.get_seed(),
        "round": state.snapshot.round,
        "turn": state.snapshot.turn,
        "outcome": state.snapshot.outcome,
        "order": session.get_turn_order().into_iter().map(|(id, _)| id).collect::<Vec<_>>(),
        "groups": session.list_turn_groups().iter().map(list_ids).collect::<Vec<_>>(),
        "creatures": report_json["creatures"].take(),
        "encounter": report_json["encounter"].take(),
        "map": session.build_map_view()?,
        "settings": state.settings,
        "typed_dice": state.manual_dice_sides,
    });
    if let Some(progress) = session.get_adventure_progress() {
        status["fight"] =
            json!({ "number": progress.number, "encounter": progress.title, "started": progress.has_started });
    }
    Ok(status)
}
