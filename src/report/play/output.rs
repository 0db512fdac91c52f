//! The text that follows the narration of a command.

use super::{help, players, status, targets, transcript};
use crate::diagnostic::{format_thousands, join_with_and, sanitize_for_terminal};
use crate::eval::{Event, EventKind, Phase};
use crate::report::narration;
use crate::report::style::{DIM, apply_style, sanitize_line};
use crate::session::{CommandError, CommandOutput, Session};
use crate::value::Value;

/// The maximum number of commands listed after `undo` or `redo`.
const MAX_LISTED_COMMANDS: usize = 5;

fn indent_lines(text: &str) -> String {
    format!("  {}\n", sanitize_for_terminal(text).replace('\n', "\n  "))
}

/// Renders the `output` of a command that emitted `events`. The result is empty for a forecast, which the caller computes.
pub fn render_output(
    session: &Session,
    output: &CommandOutput,
    events: &[Event],
    line_width: usize,
) -> Result<String, CommandError> {
    Ok(match output {
        CommandOutput::Nothing | CommandOutput::TakenTurn(_) => String::new(),
        CommandOutput::Odds(_) | CommandOutput::Sim(_) | CommandOutput::Quit => String::new(),
        CommandOutput::Value(value) => match events.last().map(|event| &event.kind) {
            None => indent_lines(&value.to_string()),
            Some(&EventKind::Roll { total, .. }) if *value == Value::Number(total) => String::new(),
            Some(_) => apply_style(DIM, &format!("  result: {}", sanitize_line(&value.to_string()))) + "\n",
        },
        CommandOutput::Targets(table) => targets::render_target_table(table),
        CommandOutput::Undone(commands) => indent_lines(&format!("Undone: {}", format_command_list(commands))),
        CommandOutput::Redone(commands) => indent_lines(&format!("Redone: {}", format_command_list(commands))),
        CommandOutput::DiceMode => indent_lines(&describe_dice_mode(session)),
        CommandOutput::Settings if session.get_state().settings.is_empty() => indent_lines("Nothing has been set."),
        CommandOutput::Settings => indent_lines(&format!("In force: {}", session.get_state().settings.join(", "))),
        CommandOutput::Status { all } => status::render_status(session, *all)?,
        CommandOutput::Players => players::render_player_view(&session.build_player_view()?),
        CommandOutput::Creature(id) => status::render_creature_details(session, id),
        CommandOutput::Log(commands) => narration::render_text(&transcript::narrate_session_events(
            session,
            &transcript::collect_events(session, *commands),
        )),
        CommandOutput::LogToFile { path, .. } => indent_lines(&format!("The story is in {path}.")),
        CommandOutput::Help(id) => help::render_help_text(session, id.as_deref(), line_width),
    })
}

/// Says what `next` will do, if `events` ended, decided or reopened a fight.
pub fn render_next_step_hints(session: &Session, events: &[Event]) -> String {
    let mut text = String::new();
    if events.iter().any(|event| matches!(event.kind, EventKind::End { .. }))
        && let Some(progress) = session.get_adventure_progress().filter(|progress| !progress.has_started)
    {
        text += &indent_lines(&format!("`next` starts fight {}: {}.", progress.number, progress.title));
    }
    if events.iter().any(|event| matches!(event.kind, EventKind::Out { .. } | EventKind::Departure { .. }))
        && session.is_decided()
    {
        text += &indent_lines("No foes are left standing: `next` ends the fight.");
    }
    let snapshot = &session.get_state().snapshot;
    let is_paused = snapshot.turn.is_none() && snapshot.outcome.is_none() && snapshot.phase != Phase::NotStarted;
    if is_paused && events.iter().any(|event| matches!(event.kind, EventKind::Arrival { .. })) {
        text += &indent_lines("The fight goes on: `next` starts the next turn.");
    }
    text
}

/// Formats `commands` as an English list, truncated to `MAX_LISTED_COMMANDS`.
fn format_command_list(commands: &[String]) -> String {
    let omitted_count = commands.len().saturating_sub(MAX_LISTED_COMMANDS);
    let listed = commands.iter().take(MAX_LISTED_COMMANDS).map(|command| format!("`{command}`"));
    join_with_and(listed.chain((omitted_count > 0).then(|| format!("{} more", format_thousands(omitted_count)))))
}

/// Describes which sides enter their rolls manually.
fn describe_dice_mode(session: &Session) -> String {
    let instructions = "Give the total, or press Enter to roll.";
    match &session.get_state().manual_dice_sides[..] {
        [] => "All dice are rolled for you.".into(),
        manual_sides if manual_sides == session.get_sides() => format!("You type all dice. {instructions}"),
        manual_sides => format!("You type the dice of {}. {instructions}", join_with_and(manual_sides)),
    }
}
