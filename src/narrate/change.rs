//! Formats state changes of one creature: "ghouls: 268 → 248 hp (-20) · 14 → 13 members, 8 to the next".

use indexmap::IndexMap;

use super::english::{humanize_identifier, to_singular};
use super::naming::{format_value_briefly, get_square_coordinates};
use super::{Line, TextStyle, is_private};
use crate::diagnostic::format_count;
use crate::eval::EventKind;
use crate::value::{CreatureRef, Value};

/// A change to one field of a creature or of the encounter.
pub struct FieldChange<'e> {
    /// The creature that owns the field, or `None` for the encounter.
    pub owner: Option<&'e CreatureRef>,
    pub field: &'e str,
    /// The formatted change, or `None` if it is omitted from the narration.
    pub line: Option<Line>,
    /// The coordinates of the destination square, if the change is a move.
    pub destination: Option<&'e str>,
    /// For a pool, its value before and after.
    pub pool_values: Option<(i64, i64)>,
}

impl<'e> FieldChange<'e> {
    /// Converts `event` to a field change. Returns `None` for events that change no field.
    pub fn from_event(event: &'e EventKind) -> Option<Self> {
        let (mut destination, mut pool_values) = (None, None);
        let (creature, field, line) = match event {
            EventKind::Pool { who: creature, pool, was: old_value, now: new_value, .. } => {
                pool_values = Some((*old_value, *new_value));
                (creature.as_ref(), &**pool, format_pool_change(creature.is_some(), pool, *old_value, *new_value))
            }
            EventKind::Steps { who: creature, threshold, was: old_value, now: new_value, next } => {
                (creature.as_ref(), &**threshold, format_threshold_steps(threshold, *old_value, *new_value, *next))
            }
            EventKind::Stat { who: creature, stat, was: old_value, now: new_value } => {
                if let ("at", Value::Creature(square)) = (&**stat, new_value) {
                    destination = get_square_coordinates(square);
                }
                // Changes to `acted` are omitted: the turn order already shows them.
                (
                    creature.as_ref(),
                    &**stat,
                    (old_value != new_value && stat != "acted").then(|| format_stat_change(stat, old_value, new_value)),
                )
            }
            EventKind::Threshold { who: creature, threshold, now: new_value } => {
                (creature.as_ref(), &**threshold, Some(format_flag_change(threshold, *new_value)))
            }
            EventKind::Out { who: creature, out: true } => {
                (Some(creature), "out", Some(Line::new_entry(TextStyle::Negative, "out")))
            }
            EventKind::Out { who: creature, out: false } => {
                (Some(creature), "out", Some(Line::new_entry(TextStyle::Positive, "back in the fight")))
            }
            EventKind::Gain { who: creature, condition, turns, rounds } => {
                let duration = turns
                    .map(|turns| format_count(turns, "turn"))
                    .or(rounds.map(|rounds| format_count(rounds, "round")));
                let duration = duration.map(|duration| format!(" for {duration}")).unwrap_or_default();
                (
                    Some(creature),
                    &**condition,
                    Some(format_flag_change(condition, true).with_text(TextStyle::Plain, duration)),
                )
            }
            EventKind::Lose { who: creature, condition } => {
                (Some(creature), &**condition, Some(format_flag_change(condition, false)))
            }
            _ => return None,
        };
        Some(Self { owner: creature, field, line: line.filter(|_| !is_private(field)), destination, pool_values })
    }
}

/// Formats the net effect of `events`, which change one creature, as plain text: "11 → 0 hp (-11) · out".
pub fn format_net_changes(events: &[&EventKind]) -> String {
    use EventKind::*;
    let mut net_changes: IndexMap<&str, Option<EventKind>> = IndexMap::new();
    for &event in events {
        let Some(change) = FieldChange::from_event(event) else { continue };
        let (slot, mut merged) = (net_changes.entry(change.field).or_default(), Some(event.clone()));
        match (slot.take(), &mut merged) {
            (Some(Pool { was: first, .. } | Steps { was: first, .. }), Some(Pool { was, .. } | Steps { was, .. })) => {
                *was = first
            }
            (Some(Stat { was: first, .. }), Some(Stat { was, .. })) => *was = first,
            (Some(Gain { .. }), Some(Lose { .. })) | (Some(Threshold { .. } | Out { .. }), _) => merged = None,
            _ => {}
        }
        *slot = merged;
    }
    let lines = net_changes.values().flatten().filter_map(|event| FieldChange::from_event(event)?.line);
    lines.map(|line| line.to_plain_text()).collect::<Vec<_>>().join(" · ")
}

/// Formats a pool change, or returns `None` if the value is unchanged. Without `has_owner` no creature name precedes
/// the text, so the pool name comes first.
pub fn format_pool_change(has_owner: bool, pool: &str, old_value: i64, new_value: i64) -> Option<Line> {
    let delta = i128::from(new_value) - i128::from(old_value);
    let pool = humanize_identifier(pool);
    let line = Line::new_entry(
        TextStyle::Plain,
        if has_owner {
            format!("{old_value} → {new_value} {pool} ")
        } else {
            format!("{pool}: {old_value} → {new_value} ")
        },
    );
    (delta != 0).then(|| {
        line.with_text(if delta < 0 { TextStyle::Negative } else { TextStyle::Positive }, format!("({delta:+})"))
    })
}

/// Formats the step count of a repeating threshold and the distance to its next step. Returns `None` if the count stays
/// at or below 0.
fn format_threshold_steps(threshold: &str, old_value: i64, new_value: i64, distance_to_next: i64) -> Option<Line> {
    let name =
        if new_value == 1 { to_singular(&humanize_identifier(threshold)) } else { humanize_identifier(threshold) };
    let distance_to_next = if new_value > 0 { format!(", {distance_to_next} to the next") } else { String::new() };
    if old_value == new_value {
        return (new_value > 0)
            .then(|| Line::new_entry(TextStyle::Dim, format!("still {new_value} {name}{distance_to_next}")));
    }
    Some(
        Line::new_entry(TextStyle::Highlight, format!("{old_value} → {new_value} {name}"))
            .with_text(TextStyle::Plain, distance_to_next),
    )
}

/// Formats an assignment to `stat`. For a list or record, only `new_value` is shown.
fn format_stat_change(stat: &str, old_value: &Value, new_value: &Value) -> Line {
    match new_value {
        Value::Bool(is_true) => format_flag_change(stat, *is_true),
        Value::List(_) | Value::Record { .. } => Line::new_entry(
            TextStyle::Plain,
            format!("{} now {}", humanize_identifier(stat), format_value_briefly(new_value)),
        ),
        _ => Line::new_entry(
            TextStyle::Plain,
            format!(
                "{} {} → {}",
                humanize_identifier(stat),
                format_value_briefly(old_value),
                format_value_briefly(new_value)
            ),
        ),
    }
}

/// Formats a condition, threshold or boolean stat as "`name`" or "no longer `name`".
fn format_flag_change(name: &str, is_active: bool) -> Line {
    if is_active {
        Line::new_entry(TextStyle::Highlight, humanize_identifier(name))
    } else {
        Line::new_entry(TextStyle::Plain, format!("no longer {}", humanize_identifier(name)))
    }
}
