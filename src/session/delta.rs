//! The session state, and the invertible delta that one command applies to it.

use std::mem::swap;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::rules_version::{RulesReplacement, RulesVersion};
use crate::eval::{CreatureSnapshot, FieldsSnapshot, FightSnapshot, Phase, PoolSnapshot, StepsSnapshot, TimerSnapshot};
use crate::value::Value;

/// All state that `undo` restores.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct SessionState {
    #[serde(rename = "standing")]
    pub snapshot: FightSnapshot,
    /// The source text of each active `set`. Later settings override earlier ones.
    #[serde(rename = "settings")]
    pub settings: Vec<String>,
    /// The sides whose rolls are entered manually.
    #[serde(rename = "typing")]
    pub manual_dice_sides: Vec<String>,
    /// The ids of creatures that started a turn this round and delayed the rest of it.
    #[serde(rename = "delayed")]
    pub delayed: Vec<String>,
}

impl SessionState {
    /// Creates the state before any command.
    pub(super) fn new(snapshot: FightSnapshot, settings: Vec<String>) -> Self {
        Self { snapshot, settings, manual_dice_sides: Vec::new(), delayed: Vec::new() }
    }
}

/// The new value of each part of the state that differs.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub struct StateDelta {
    #[serde(rename = "clock", skip_serializing_if = "Option::is_none")]
    turn_state: Option<TurnState>,
    #[serde(rename = "encounter", skip_serializing_if = "is_default")]
    encounter: FieldDelta,
    #[serde(rename = "creatures", skip_serializing_if = "IndexMap::is_empty")]
    creatures: IndexMap<String, FieldDelta>,
    /// Creatures stored in full, as when they join or change sides. `None` deletes the creature.
    #[serde(rename = "placed", skip_serializing_if = "IndexMap::is_empty")]
    replaced_creatures: IndexMap<String, Option<CreatureSnapshot>>,
    #[serde(rename = "settings", skip_serializing_if = "Option::is_none")]
    settings: Option<Vec<String>>,
    #[serde(rename = "typing", skip_serializing_if = "Option::is_none")]
    manual_dice_sides: Option<Vec<String>>,
    #[serde(rename = "delayed", skip_serializing_if = "Option::is_none")]
    delayed: Option<Vec<String>>,
    #[serde(rename = "rules", skip_serializing_if = "Option::is_none")]
    rules: Option<Box<RulesReplacement>>,
}

/// The round, phase, active creature and outcome of a fight.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
struct TurnState {
    #[serde(rename = "round")]
    round: i64,
    #[serde(rename = "phase")]
    phase: Phase,
    #[serde(rename = "turn")]
    turn: Option<String>,
    #[serde(rename = "outcome")]
    outcome: Option<String>,
}

/// The changed fields of one creature or of the encounter.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
struct FieldDelta {
    #[serde(rename = "name", skip_serializing_if = "Option::is_none")]
    name: Option<String>,
    #[serde(rename = "out", skip_serializing_if = "Option::is_none")]
    out: Option<bool>,
    #[serde(rename = "initiative", skip_serializing_if = "Option::is_none")]
    initiative: Option<i64>,
    #[serde(rename = "acted", skip_serializing_if = "Option::is_none")]
    acted: Option<bool>,
    #[serde(rename = "stats", skip_serializing_if = "IndexMap::is_empty")]
    stats: IndexMap<String, Value>,
    #[serde(rename = "pools", skip_serializing_if = "IndexMap::is_empty")]
    pools: IndexMap<String, PoolSnapshot>,
    #[serde(rename = "steps", skip_serializing_if = "IndexMap::is_empty")]
    steps: IndexMap<String, StepsSnapshot>,
    #[serde(rename = "thresholds", skip_serializing_if = "IndexMap::is_empty")]
    thresholds: IndexMap<String, bool>,
    /// The complete set of conditions, if any differs.
    #[serde(rename = "conditions", skip_serializing_if = "Option::is_none")]
    conditions: Option<IndexMap<String, Vec<Option<TimerSnapshot>>>>,
}

fn is_default<T: Default + PartialEq>(value: &T) -> bool {
    *value == T::default()
}

/// Returns whether `before` and `after` have the same keys, which differ when an ungranted trait's field is assigned.
fn has_same_fields(before: &CreatureSnapshot, after: &CreatureSnapshot) -> bool {
    let (before, after) = (&before.stats, &after.stats);
    before.stats.keys().eq(after.stats.keys())
        && before.pools.keys().eq(after.pools.keys())
        && before.steps.keys().eq(after.steps.keys())
        && before.thresholds.keys().eq(after.thresholds.keys())
}

/// Returns a clone of `after` if it differs from `before`.
fn diff_value<T: Clone + PartialEq>(before: &T, after: &T) -> Option<T> {
    (before != after).then(|| after.clone())
}

/// Returns the entries of `after` that are absent from or different in `before`.
pub(super) fn diff_map<T: Clone + PartialEq>(
    before: &IndexMap<String, T>,
    after: &IndexMap<String, T>,
) -> IndexMap<String, T> {
    let differing = after.iter().filter(|&(name, value)| before.get(name) != Some(value));
    differing.map(|(name, value)| (name.clone(), value.clone())).collect()
}

/// Swaps `old` with the value in `new`, if there is one.
fn swap_if_present<T>(new: &mut Option<T>, old: &mut T) {
    if let Some(new) = new {
        swap(new, old);
    }
}

/// Swaps each value in `new` with the value of the same key in `old`. Fails if `old` lacks a key.
fn swap_map_values<T>(new: &mut IndexMap<String, T>, old: &mut IndexMap<String, T>) -> Result<(), String> {
    for (name, value) in new {
        swap(value, old.get_mut(name).ok_or_else(|| format!("it changes `{name}`, which is not there"))?);
    }
    Ok(())
}

/// Returns the value of the stat `name`, or the size of the pool `name`.
pub(super) fn get_field_value(
    stats: &IndexMap<String, Value>,
    pools: &IndexMap<String, PoolSnapshot>,
    name: &str,
) -> Option<Value> {
    stats.get(name).cloned().or_else(|| Some(Value::Number(pools.get(name)?.max)))
}

impl TurnState {
    fn from_snapshot(snapshot: &FightSnapshot) -> Self {
        let FightSnapshot { round, phase, turn, outcome, .. } = snapshot;
        Self { round: *round, phase: *phase, turn: turn.clone(), outcome: outcome.clone() }
    }
}

impl FieldDelta {
    /// Returns the stats, pools, steps and thresholds of `after` that differ from `before`.
    fn diff_stats(before: &FieldsSnapshot, after: &FieldsSnapshot) -> Self {
        Self {
            stats: diff_map(&before.stats, &after.stats),
            pools: diff_map(&before.pools, &after.pools),
            steps: diff_map(&before.steps, &after.steps),
            thresholds: diff_map(&before.thresholds, &after.thresholds),
            ..Self::default()
        }
    }

    /// Returns the fields of the creature `after` that differ from `before`.
    fn diff_creature(before: &CreatureSnapshot, after: &CreatureSnapshot) -> Self {
        Self {
            name: diff_value(&before.name, &after.name),
            out: diff_value(&before.out, &after.out),
            initiative: diff_value(&before.initiative, &after.initiative),
            acted: diff_value(&before.acted, &after.acted),
            conditions: diff_value(&before.conditions, &after.conditions),
            ..Self::diff_stats(&before.stats, &after.stats)
        }
    }

    /// Applies this delta to `stats`, keeping the replaced values in `self`.
    fn swap_stats(&mut self, stats: &mut FieldsSnapshot) -> Result<(), String> {
        swap_map_values(&mut self.stats, &mut stats.stats)?;
        swap_map_values(&mut self.pools, &mut stats.pools)?;
        swap_map_values(&mut self.steps, &mut stats.steps)?;
        swap_map_values(&mut self.thresholds, &mut stats.thresholds)
    }

    /// Applies this delta to `creature`, keeping the replaced values in `self`.
    fn swap_creature(&mut self, creature: &mut CreatureSnapshot) -> Result<(), String> {
        swap_if_present(&mut self.name, &mut creature.name);
        swap_if_present(&mut self.out, &mut creature.out);
        swap_if_present(&mut self.initiative, &mut creature.initiative);
        swap_if_present(&mut self.acted, &mut creature.acted);
        swap_if_present(&mut self.conditions, &mut creature.conditions);
        self.swap_stats(&mut creature.stats)
    }
}

impl StateDelta {
    /// Returns the delta from `before` to `after`. `remove` only clears a creature's side, so the only ids that
    /// disappear are those of squares, when an adventure changes its map.
    pub(super) fn diff_states(before: &SessionState, after: &SessionState) -> Self {
        let mut delta = Self {
            turn_state: diff_value(
                &TurnState::from_snapshot(&before.snapshot),
                &TurnState::from_snapshot(&after.snapshot),
            ),
            encounter: FieldDelta::diff_stats(&before.snapshot.encounter, &after.snapshot.encounter),
            settings: diff_value(&before.settings, &after.settings),
            manual_dice_sides: diff_value(&before.manual_dice_sides, &after.manual_dice_sides),
            delayed: diff_value(&before.delayed, &after.delayed),
            ..Self::default()
        };
        for (id, creature) in &after.snapshot.creatures {
            match before.snapshot.creatures.get(id) {
                Some(old)
                    if (&old.side, old.rank) == (&creature.side, creature.rank) && has_same_fields(old, creature) =>
                {
                    let field_delta = FieldDelta::diff_creature(old, creature);
                    if !is_default(&field_delta) {
                        delta.creatures.insert(id.clone(), field_delta);
                    }
                }
                _ => drop(delta.replaced_creatures.insert(id.clone(), Some(creature.clone()))),
            }
        }
        let deleted_ids = before.snapshot.creatures.keys().filter(|id| !after.snapshot.creatures.contains_key(*id));
        delta.replaced_creatures.extend(deleted_ids.map(|id| (id.clone(), None)));
        delta
    }

    /// Returns the delta from `before` to `after`, whose snapshot is that of `replacement`.
    pub(super) fn from_replacement(before: &SessionState, after: &SessionState, replacement: RulesReplacement) -> Self {
        Self {
            settings: diff_value(&before.settings, &after.settings),
            manual_dice_sides: diff_value(&before.manual_dice_sides, &after.manual_dice_sides),
            delayed: diff_value(&before.delayed, &after.delayed),
            rules: Some(Box::new(replacement)),
            ..Self::default()
        }
    }

    pub(super) fn replaces_rules(&self) -> bool {
        self.rules.is_some()
    }

    /// Iterates over the creatures that this delta stores in full, with their ids.
    pub(super) fn iter_replaced_creatures(&self) -> impl Iterator<Item = (&String, &CreatureSnapshot)> {
        self.replaced_creatures.iter().filter_map(|(id, creature)| Some((id, creature.as_ref()?)))
    }

    pub(super) fn changes_clock(&self) -> bool {
        self.turn_state.is_some()
    }

    pub(super) fn changes_settings(&self) -> bool {
        self.settings.is_some()
    }

    /// Records `settings` even if they are unchanged, which identifies the step as a `set`.
    pub(super) fn record_settings(&mut self, settings: &[String]) {
        self.settings = Some(settings.to_vec());
    }

    /// For the inverse of a step, whether the step created the creature `id`.
    pub(super) fn deletes_creature(&self, id: &str) -> bool {
        matches!(self.replaced_creatures.get(id), Some(None))
    }

    /// Returns the ids of the creatures with an edited stat, pool, condition or `out`.
    pub(super) fn list_edited_creatures(&self) -> impl Iterator<Item = &str> {
        let edited = self.creatures.iter().filter(|(_, field_delta)| {
            field_delta.out.is_some()
                || field_delta.conditions.is_some()
                || !field_delta.stats.is_empty()
                || !field_delta.pools.is_empty()
        });
        edited.map(|(id, _)| id.as_str())
    }

    /// Returns the stat value or pool size that this delta assigns. A `creature_id` of `None` means the encounter.
    pub(super) fn get_field_value(&self, creature_id: Option<&str>, name: &str) -> Option<Value> {
        if let Some(Some(creature)) = creature_id.and_then(|id| self.replaced_creatures.get(id)) {
            return get_field_value(&creature.stats.stats, &creature.stats.pools, name);
        }
        let field_delta = creature_id.map_or(Some(&self.encounter), |id| self.creatures.get(id))?;
        get_field_value(&field_delta.stats, &field_delta.pools, name)
    }

    pub(super) fn is_empty(&self) -> bool {
        is_default(self)
    }

    /// Applies this delta, that of the step `step_number`, to `state` and `version`, and replaces `self` with its inverse.
    /// Fails only if the delta was not computed from `state`.
    pub(super) fn apply_and_invert(
        &mut self,
        step_number: usize,
        state: &mut SessionState,
        version: &mut RulesVersion,
    ) -> Result<(), String> {
        let snapshot = &mut state.snapshot;
        if let Some(replacement) = &mut self.rules {
            replacement.swap_rules(step_number, version, snapshot)?;
        }
        let side_order = &version.sides;
        if let Some(turn_state) = &mut self.turn_state {
            swap(&mut turn_state.round, &mut snapshot.round);
            swap(&mut turn_state.phase, &mut snapshot.phase);
            swap(&mut turn_state.turn, &mut snapshot.turn);
            swap(&mut turn_state.outcome, &mut snapshot.outcome);
        }
        self.encounter.swap_stats(&mut snapshot.encounter)?;
        for (id, field_delta) in &mut self.creatures {
            let creature = snapshot.creatures.get_mut(id);
            field_delta.swap_creature(creature.ok_or_else(|| format!("it changes `{id}`, who is not there"))?)?;
        }
        for (id, creature) in &mut self.replaced_creatures {
            *creature = match creature.take() {
                Some(creature) => snapshot.creatures.insert(id.clone(), creature),
                None => snapshot.creatures.swap_remove(id),
            };
        }
        if !self.replaced_creatures.is_empty() {
            let side =
                |creature: &CreatureSnapshot| side_order.iter().position(|side| Some(side) == creature.side.as_ref());
            let sort_key = |creature: &CreatureSnapshot| {
                (creature.is_square, side(creature).unwrap_or(side_order.len()), creature.rank)
            };
            snapshot.creatures.sort_by_cached_key(|_, creature| sort_key(creature));
        }
        swap_if_present(&mut self.settings, &mut state.settings);
        swap_if_present(&mut self.manual_dice_sides, &mut state.manual_dice_sides);
        swap_if_present(&mut self.delayed, &mut state.delayed);
        Ok(())
    }
}
