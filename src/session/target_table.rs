//! Summarizes the events of a command with several targets as one row for each.

use indexmap::IndexMap;
use serde_json::json;

use super::Session;
use super::target_list::format_name_list;
use crate::eval::{CheckResult, Event, EventKind};
use crate::narrate::{format_creature_name, format_net_changes};
use crate::value::{CreatureRef, Value};

/// The outcome of a command for each of its targets.
#[derive(Clone, Debug)]
pub struct TargetTable {
    /// In the order in which the command names the targets.
    pub rows: Vec<TargetRow>,
    /// The events that the rows do not summarize, such as the damage roll and the actor's spent resources.
    pub events: Vec<Event>,
}

/// The outcome of a command for one target.
#[derive(Clone, Debug)]
pub struct TargetRow {
    pub creature: CreatureRef,
    /// The total and the result of each check that the target made.
    pub checks: Vec<(i64, CheckResult)>,
    /// The label of the table row that read the first check.
    label: Option<String>,
    /// The net change of each field, as in "11 → 0 hp (-11) · out", or the value that the command read.
    pub changes: String,
    pub is_out: bool,
}

impl TargetRow {
    /// Formats the first check, as in "12 vs 15, fails", or returns an empty string if there is none.
    pub fn format_check(&self) -> String {
        let Some((total, check)) = self.checks.first() else { return String::new() };
        let verdict = self.label.as_deref().unwrap_or(if check.margin >= 0 { "succeeds" } else { "fails" });
        format!("{total} {} {}, {verdict}", if check.under { "under" } else { "vs" }, check.target)
    }
}

impl TargetTable {
    /// Returns the name, check and changes of each line. Consecutive targets with the same outcome share a line.
    pub fn list_lines(&self) -> Vec<[String; 3]> {
        let runs = self.rows.chunk_by(|a, b| a.checks.is_empty() && b.checks.is_empty() && a.changes == b.changes);
        let format_run = |run: &[TargetRow]| {
            let name = format_name_list(run.iter().map(|row| &row.creature));
            let changes = if run[0].changes.is_empty() { "no change" } else { &run[0].changes };
            [name, run[0].format_check(), changes.into()]
        };
        runs.map(format_run).collect()
    }

    pub fn to_json(&self) -> serde_json::Value {
        let check_to_json = |(total, check): &(i64, CheckResult)| json!({ "total": total, "target": check.target, "success": check.margin >= 0 });
        let row_to_json = |row: &TargetRow| {
            json!({
                "id": row.creature.id,
                "name": format_creature_name(&row.creature.id, &row.creature.name),
                "checks": row.checks.iter().map(check_to_json).collect::<Vec<_>>(),
                "check": row.format_check(),
                "changes": row.changes,
                "out": row.is_out,
            })
        };
        json!({ "targets": self.rows.iter().map(row_to_json).collect::<Vec<_>>() })
    }
}

/// Returns the creature whose field `event` changes.
fn get_changed_creature(event: &EventKind) -> Option<&CreatureRef> {
    use EventKind::*;
    match event {
        Stat { who, .. } | Pool { who, .. } | Steps { who, .. } | Threshold { who, .. } => who.as_ref(),
        Out { who, .. } | Gain { who, .. } | Lose { who, .. } => Some(who),
        _ => None,
    }
}

/// Returns whether the creature `id` acts, makes a check, changes or is an argument in any of `events`.
pub(super) fn is_involved(events: &[Event], id: &str) -> bool {
    events.iter().any(|event| match &event.kind {
        EventKind::Action { who, arguments, .. } => {
            let is_argument = |(_, value): &(String, Value)| matches!(value, Value::Creature(it) if it.id == id);
            who.as_ref().is_some_and(|who| who.id == id) || arguments.iter().any(is_argument)
        }
        EventKind::Roll { check: Some(CheckResult { who: Some(who), .. }), .. } => who.id == id,
        other => get_changed_creature(other).is_some_and(|who| who.id == id),
    })
}

/// Makes the heading of the first action name every target, where it names only the first of `rows`.
fn rename_first_target(events: &mut [Event], rows: &[TargetRow]) {
    let Some(first) = rows.first() else { return };
    let name = format_name_list(rows.iter().map(|row| &row.creature));
    for event in events {
        let EventKind::Action { arguments, .. } = &mut event.kind else { continue };
        for (_, value) in arguments {
            if let Value::Creature(creature) = value
                && creature.id == first.creature.id
            {
                creature.name.clone_from(&name);
            }
        }
    }
}

/// The part of a command that an event belongs to.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Scope {
    /// An action of a target, which its row summarizes.
    Target,
    /// A target's action on another creature, such as a retaliation, which is narrated in full.
    Reaction,
}

impl Session {
    /// Builds the table of `target_ids` from the `events` of one command. `actor_id` is the creature that acts on them.
    pub(super) fn build_target_table(
        &self,
        events: &[Event],
        actor_id: Option<&str>,
        target_ids: &[&str],
    ) -> TargetTable {
        let create_row = |id: &str| TargetRow {
            creature: self.get_creature_ref(id),
            checks: Vec::new(),
            label: None,
            changes: String::new(),
            is_out: self.state.snapshot.creatures.get(id).is_some_and(|creature| creature.out),
        };
        let mut rows: IndexMap<&str, (TargetRow, Vec<&EventKind>)> =
            target_ids.iter().map(|&id| (id, (create_row(id), Vec::new()))).collect();
        let (mut scopes, mut kept_events): (Vec<(u32, Scope)>, Vec<Event>) = Default::default();
        // The row index of each target's first check, keyed by the index of its event.
        let mut first_checks: IndexMap<usize, usize> = IndexMap::new();
        for (event_index, event) in events.iter().enumerate() {
            scopes.retain(|&(depth, _)| depth < event.depth);
            let scope = scopes.last().map(|&(_, scope)| scope);
            let read_check_row = match &event.kind {
                EventKind::Row { links, .. } => {
                    links.roll_offset.and_then(|offset| first_checks.get(&event_index.checked_sub(offset)?)).copied()
                }
                _ => None,
            };
            let find_row = |who: Option<&CreatureRef>| rows.get_index_of(who?.id.as_str());
            let (changed_row, checking_row) = match &event.kind {
                EventKind::Roll { check: Some(check), .. } => (None, find_row(check.who.as_ref())),
                other => (find_row(get_changed_creature(other)), None),
            };
            let is_summarized = match (&event.kind, changed_row.or(checking_row), read_check_row) {
                (change, Some(index), _) if changed_row.is_some() => {
                    if let EventKind::Out { out, .. } = change {
                        rows[index].0.is_out = *out;
                    }
                    rows[index].1.push(change);
                    true
                }
                _ if scope == Some(Scope::Reaction) => false,
                (EventKind::Action { who, arguments, .. }, ..) => {
                    let has_creature = arguments.iter().any(|(_, value)| matches!(value, Value::Creature(_)));
                    let row = find_row(who.as_ref().filter(|who| Some(who.id.as_str()) != actor_id));
                    let inner_scope = row.map(|_| if has_creature { Scope::Reaction } else { Scope::Target });
                    scopes.extend(inner_scope.map(|inner_scope| (event.depth, inner_scope)));
                    inner_scope.or(scope) == Some(Scope::Target)
                }
                (EventKind::Roll { total, check: Some(check), .. }, Some(index), _) => {
                    first_checks.extend(rows[index].0.checks.is_empty().then_some((event_index, index)));
                    rows[index].0.checks.push((*total, check.clone()));
                    true
                }
                (EventKind::Row { label, .. }, _, Some(index)) => {
                    rows[index].0.label = label.clone().or(rows[index].0.label.take());
                    true
                }
                (EventKind::Roll { check: None, .. } | EventKind::Row { .. } | EventKind::Ask { .. }, ..) => {
                    scope.is_some()
                }
                _ => false,
            };
            if !is_summarized {
                kept_events.push(event.clone());
            }
        }
        let finish_row =
            |(row, changes): (TargetRow, Vec<&EventKind>)| TargetRow { changes: format_net_changes(&changes), ..row };
        let rows: Vec<TargetRow> = rows.into_values().map(finish_row).collect();
        if actor_id.is_some() {
            rename_first_target(&mut kept_events, &rows);
        }
        TargetTable { rows, events: kept_events }
    }
}
