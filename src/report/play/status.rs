//! The status view of all creatures, and the detail view of one.

use super::status_rows::{build_rows, render_rows};
use crate::diagnostic::{format_count, format_thousands};
use crate::eval::{CreatureSnapshot, FieldsSnapshot, MapView, Moment, Phase, TimerSnapshot};
use crate::narrate::{is_private, to_singular};
use crate::report::style::{DIM, STRONG, apply_style, sanitize_line};
use crate::session::{AdventureProgress, CommandError, Session, get_square_id};
use crate::value::Value;

/// The maximum number of rows, except for `status all`.
const MAX_ROWS: usize = 16;

/// Formats `text` as one dimmed line with a trailing newline.
pub(super) fn format_dim_line(text: &str) -> String {
    apply_style(DIM, &sanitize_line(text)) + "\n"
}

/// Formats each public pool, repeating threshold and active threshold of `stats`.
fn format_pools_and_thresholds(stats: &FieldsSnapshot) -> Vec<String> {
    let pools = stats.pools.iter().filter(|(name, _)| !is_private(name));
    let pools = pools.map(|(name, pool)| format!("{}/{} {name}", pool.current, pool.max));
    pools.chain(format_steps(stats)).chain(list_active_thresholds(stats)).collect()
}

/// Formats each public repeating threshold of `stats`, with the loss that takes its next step.
pub(super) fn format_steps(stats: &FieldsSnapshot) -> impl Iterator<Item = String> {
    stats.steps.iter().filter(|(name, _)| !is_private(name)).map(|(name, steps)| match steps.current {
        0 => format!("0 {name}"),
        1 => format!("1 {}, {} to the next", to_singular(name), steps.next),
        step_count => format!("{step_count} {name}, {} to the next", steps.next),
    })
}

pub(super) fn list_active_thresholds(stats: &FieldsSnapshot) -> impl Iterator<Item = String> {
    stats.thresholds.iter().filter(|(name, active)| **active && !is_private(name)).map(|(name, _)| name.clone())
}

/// Formats the public scalar stats of `creature` that differ from their initial values.
pub(super) fn format_changed_stats(session: &Session, id: &str, creature: &CreatureSnapshot) -> Vec<String> {
    let changed = creature.stats.stats.iter().filter(|(name, value)| session.has_stat_changed(id, name, value));
    changed.filter_map(|(name, value)| format_scalar_stat(name, value)).collect()
}

/// Formats condition `name` with its longest remaining duration, unless any of its `timers` is indefinite.
pub(super) fn format_condition(name: &str, timers: &[Option<TimerSnapshot>]) -> String {
    let format_remaining = |timer: &TimerSnapshot| {
        format_count(timer.remaining, if timer.moment == Moment::TurnEnd { "turn" } else { "round" })
    };
    let longest = timers.iter().flatten().max_by_key(|timer| timer.remaining).filter(|_| !timers.contains(&None));
    longest.map_or_else(|| name.into(), |timer| format!("{name} ({})", format_remaining(timer)))
}

/// Formats a public boolean, number, choice or dice stat. Returns `None` for any other.
pub(super) fn format_scalar_stat(name: &str, value: &Value) -> Option<String> {
    match value {
        _ if is_private(name) => None,
        Value::Bool(true) => Some(name.into()),
        Value::Bool(false) => Some(format!("not {name}")),
        Value::Number(_) | Value::Fraction(_) | Value::Choice(_) | Value::Dice(_) => Some(format!("{name} {value}")),
        _ => None,
    }
}

/// Formats the pools, thresholds, changed stats and conditions of `creature` on one line, with its position if
/// `with_square`.
pub(super) fn summarize_creature(
    session: &Session,
    id: &str,
    creature: &CreatureSnapshot,
    with_square: bool,
) -> String {
    let mut parts = format_pools_and_thresholds(&creature.stats);
    parts.extend(format_changed_stats(session, id, creature));
    parts.extend(
        creature
            .conditions
            .iter()
            .filter(|(name, _)| !is_private(name))
            .map(|(name, holds)| format_condition(name, holds)),
    );
    parts.extend(
        get_square_id(creature).filter(|_| with_square && !creature.out).map(|square| square.replace("square", "at ")),
    );
    parts.extend(session.get_state().delayed.iter().any(|other| other == id).then(|| "delayed".into()));
    parts.extend(creature.out.then(|| "out".into()));
    parts.join(" · ")
}

/// Returns `id`, which commands use, followed by the creature's name if that differs by more than case and punctuation.
pub(super) fn format_creature_label(id: &str, creature: &CreatureSnapshot) -> String {
    let normalize = |text: &str| text.to_lowercase().replace(|character: char| !character.is_alphanumeric(), "");
    if normalize(id) == normalize(&creature.name) { id.into() } else { format!("{id} ({})", creature.name) }
}

/// Describes the current fight of an adventure, and the round or the outcome.
pub(super) fn describe_progress(session: &Session) -> Vec<String> {
    let snapshot = &session.get_state().snapshot;
    let started = snapshot.phase != Phase::NotStarted;
    let phase_text = match &snapshot.outcome {
        Some(outcome) => format!("over in round {}: {outcome}", snapshot.round),
        None if started => format!("round {}", snapshot.round),
        None => "before initiative".into(),
    };
    let fight_text = session.get_adventure_progress().map(|AdventureProgress { number, title, has_started }| {
        format!("{}fight {number}: {title}", if has_started { "" } else { "before " })
    });
    let phase_text = (started || snapshot.outcome.is_some() || fight_text.is_none()).then_some(phase_text);
    fight_text.into_iter().chain(phase_text).collect()
}

/// Renders the round, the turn order and the map. Unless `show_all`, shows at most `MAX_ROWS` rows around the active
/// creature.
pub fn render_status(session: &Session, show_all: bool) -> Result<String, CommandError> {
    let snapshot = &session.get_state().snapshot;
    let mut metadata = vec![session.get_title().to_string()];
    metadata.extend(describe_progress(session));
    metadata.extend(format_pools_and_thresholds(&snapshot.encounter));
    metadata.extend(snapshot.encounter.stats.iter().filter_map(|(name, value)| format_scalar_stat(name, value)));

    let rows = build_rows(session, show_all);
    let turn = rows.iter().position(|row| row.has_turn).unwrap_or(0);
    let first = if show_all { 0 } else { turn.saturating_sub(2).min(rows.len().saturating_sub(MAX_ROWS)) };
    let visible_rows = &rows[first..if show_all { rows.len() } else { rows.len().min(first + MAX_ROWS) }];
    let mut text = format_dim_line(&metadata.join(" · ")) + render_rows(session, &rows, visible_rows).as_str();

    let hidden_count =
        session.get_turn_order().len() - visible_rows.iter().map(|row| row.creature_count).sum::<usize>();
    if hidden_count > 0 {
        let hidden_label = if visible_rows.len() == rows.len() { "out" } else { "more" };
        text += format_dim_line(&format!(
            "  and {} {hidden_label}: `status all` lists them",
            format_thousands(hidden_count)
        ))
        .as_str();
    }
    let render_map = |map: MapView| {
        render_map_with_coordinates(&map.lines, map.key.iter().map(|key| (key.letter, key.name.as_str())))
    };
    Ok(text + session.build_map_view()?.map(render_map).unwrap_or_default().as_str())
}

/// Renders the `rows` of a map with column and row numbers, which commands use to specify squares, and with its `key`.
pub(super) fn render_map_with_coordinates<'k>(rows: &[String], key: impl Iterator<Item = (char, &'k str)>) -> String {
    let width = rows.iter().map(|line| line.chars().count()).max().unwrap_or(0);
    let ruler = |digit: &dyn Fn(usize) -> String| {
        format_dim_line(&(1..=width).fold(" ".repeat(5), |ruler, x| format!("{ruler} {:1}", digit(x))))
    };
    let tens = (width >= 10).then(|| ruler(&|x| if x < 10 { String::new() } else { (x / 10 % 10).to_string() }));
    let mut keys = key.map(|(letter, name)| format!("    {letter} {name}"));
    let mut lines: Vec<String> = tens.into_iter().chain([ruler(&|x| (x % 10).to_string())]).collect();
    for (y, line) in (1..).zip(rows) {
        let squares: String = line.chars().flat_map(|square| [' ', square]).collect();
        let key = keys.next().unwrap_or_default();
        lines.push([apply_style(DIM, &format!("{y:>5}")), sanitize_line(&squares), format_dim_line(&key)].concat());
    }
    lines.into_iter().chain(keys.map(|key| format_dim_line(&key))).collect()
}

/// Renders every public stat of creature `id`.
pub fn render_creature_details(session: &Session, id: &str) -> String {
    let Some(creature) = session.get_state().snapshot.creatures.get(id) else { return String::new() };
    let metadata = [
        creature.kind.clone(),
        creature.side.clone().unwrap_or_default(),
        format!("initiative {}", creature.initiative),
    ];
    let mut text = format!(
        "{} · {}\n",
        apply_style(STRONG, &sanitize_line(&format_creature_label(id, creature))),
        sanitize_line(&metadata.join(" · "))
    );
    text += &format!("  {}\n", sanitize_line(&summarize_creature(session, id, creature, true)));
    let traits: Vec<&str> = creature.traits.iter().map(String::as_str).filter(|name| !is_private(name)).collect();
    text.extend((!traits.is_empty()).then(|| format!("  traits: {}\n", sanitize_line(&traits.join(", ")))));
    let stats = creature.stats.stats.iter().filter(|(name, _)| !is_private(name));
    let (scalars, composites): (Vec<_>, Vec<_>) =
        stats.partition(|(name, value)| format_scalar_stat(name, value).is_some());
    let scalars: Vec<String> =
        scalars.into_iter().filter_map(|(name, value)| format_scalar_stat(name, value)).collect();
    text.extend(scalars.chunks(5).map(|line| format!("  {}\n", sanitize_line(&line.join(" · ")))));
    for (name, value) in composites {
        let items = match value {
            Value::List(items) if matches!(items.first(), None | Some(Value::Record { .. })) => &items[..],
            _ => std::slice::from_ref(value),
        };
        text.extend(items.iter().map(|item| format!("  {name}: {}\n", sanitize_line(&format_compact_value(item)))));
    }
    text
}

/// Formats `value`, omitting record fields that are zero, false or empty.
fn format_compact_value(value: &Value) -> String {
    match value {
        Value::Record { fields, .. } => {
            let field = |(name, value): (&String, &Value)| match value {
                Value::Text(text) => Some(text.clone()),
                Value::Bool(false) => None,
                Value::Record { .. } | Value::List(_) => Some(format_compact_value(value))
                    .filter(|text| !text.is_empty())
                    .map(|text| format!("{name} ({text})")),
                _ if value.to_string() == "0" => None,
                _ => format_scalar_stat(name, value).or_else(|| Some(format!("{name} {value}"))),
            };
            fields.iter().filter_map(field).collect::<Vec<_>>().join(", ")
        }
        // A record in a nested list is identified by its first field.
        Value::List(items) => {
            let first = |item: &Value| match item {
                Value::Record { fields, .. } => fields.values().next().map(Value::to_string).unwrap_or_default(),
                _ => item.to_string(),
            };
            items.iter().map(first).collect::<Vec<_>>().join(", ")
        }
        _ => value.to_string(),
    }
}
