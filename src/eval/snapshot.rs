//! Name-keyed snapshots of a fight's state, for reports and saved fights.

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use super::timers::PERMANENT_FLAG;
use super::{Moment, Vm};
use crate::bytecode::{global, header, phase};
use crate::limits;
use crate::program::{ConditionId, FieldCategory, FieldId};
use crate::value::{CreatureId, RuntimeError, RuntimeResult, Value};

/// The complete state between commands. [`Vm::restore_snapshot`] loads it.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct FightSnapshot {
    #[serde(rename = "round")]
    pub round: i64,
    #[serde(rename = "phase")]
    pub phase: Phase,
    /// The id of the creature whose turn is open.
    #[serde(rename = "turn")]
    pub turn: Option<String>,
    #[serde(rename = "outcome")]
    pub outcome: Option<String>,
    /// The encounter's own stats, pools and thresholds.
    #[serde(rename = "encounter")]
    pub encounter: FieldsSnapshot,
    /// Keyed by id: the creatures on a side in side order, then those on no side, then the squares in row-major order.
    #[serde(rename = "creatures")]
    pub creatures: IndexMap<String, CreatureSnapshot>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Phase {
    #[serde(rename = "not_started")]
    NotStarted,
    #[serde(rename = "between_rounds")]
    BetweenRounds,
    #[serde(rename = "in_round")]
    InRound,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct CreatureSnapshot {
    #[serde(rename = "name")]
    pub name: String,
    #[serde(rename = "kind")]
    pub kind: String,
    /// The names of the traits that it has, from bottom to top.
    #[serde(rename = "traits", default, skip_serializing_if = "Vec::is_empty")]
    pub traits: Vec<String>,
    /// The entry that it was instantiated from, or `None` if it was spawned directly from its kind.
    #[serde(rename = "entry")]
    pub entry: Option<String>,
    /// The copy number, or 0 if it is not a copy.
    #[serde(rename = "number")]
    pub number: i64,
    #[serde(rename = "side")]
    pub side: Option<String>,
    /// The sort key within its side.
    #[serde(rename = "rank")]
    pub rank: i64,
    #[serde(rename = "is_square")]
    pub is_square: bool,
    /// Whether it is a copy or square of an earlier fight of the adventure.
    #[serde(rename = "retired", default, skip_serializing_if = "std::ops::Not::not")]
    pub is_retired: bool,
    #[serde(rename = "out")]
    pub out: bool,
    #[serde(rename = "initiative")]
    pub initiative: i64,
    #[serde(rename = "acted")]
    pub acted: bool,
    #[serde(flatten)]
    pub stats: FieldsSnapshot,
    /// For each active condition, its timers. A `None` element means that the condition is permanent until it is lost.
    #[serde(rename = "conditions")]
    pub conditions: IndexMap<String, Vec<Option<TimerSnapshot>>>,
}

/// The field values of a creature or the encounter. Non-narrating code omits unobserved thresholds.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct FieldsSnapshot {
    #[serde(rename = "stats")]
    pub stats: IndexMap<String, Value>,
    #[serde(rename = "pools")]
    pub pools: IndexMap<String, PoolSnapshot>,
    /// The `every` thresholds.
    #[serde(rename = "steps")]
    pub steps: IndexMap<String, StepsSnapshot>,
    /// The `when` thresholds.
    #[serde(rename = "thresholds")]
    pub thresholds: IndexMap<String, bool>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct PoolSnapshot {
    #[serde(rename = "now")]
    pub current: i64,
    #[serde(rename = "max")]
    pub max: i64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct StepsSnapshot {
    #[serde(rename = "now")]
    pub current: i64,
    /// The pool loss at which the threshold next steps.
    #[serde(rename = "next")]
    pub next: i64,
}

/// A timer, which expires after `remaining` more occurrences of `moment`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct TimerSnapshot {
    #[serde(rename = "moment")]
    pub moment: Moment,
    /// The id of the creature in whose turn `moment` occurs.
    #[serde(rename = "of")]
    pub anchor: Option<String>,
    #[serde(rename = "left")]
    pub remaining: i64,
    /// The round in which a `rounds:` timer was set or last decremented.
    #[serde(rename = "round")]
    pub round: i64,
}

/// The fields that a [`FightSnapshot`] stores outside [`FieldsSnapshot`].
pub(super) const BUILT_IN_FIELDS: [FieldId; 5] =
    [FieldId::NAME, FieldId::OUT, FieldId::INITIATIVE, FieldId::ACTED, FieldId::ROUND];

impl Vm<'_> {
    /// Returns a snapshot of the current state. Fails if it exceeds the size limit.
    pub fn take_snapshot(&mut self) -> RuntimeResult<FightSnapshot> {
        let mut order: Vec<CreatureId> = self.iter_creatures().collect();
        order.sort_by_key(|&candidate| match self.get_word(candidate, header::SIDE) {
            header::ON_MAP => (i64::MAX, candidate.0),
            header::NO_SIDE | header::RETIRED => (i64::MAX - 1, self.get_word(candidate, header::RANK)),
            side => (side, self.get_word(candidate, header::RANK)),
        });
        let (mut creatures, mut bytes) = (IndexMap::with_capacity(order.len()), 0);
        for creature in order {
            creatures.insert(self.get_creature_id(creature), self.snapshot_creature(creature, &mut bytes)?);
        }
        for timer in &self.timers {
            let (anchor, name) = (
                timer.anchor.to_option().map(|anchor| self.get_creature_id(anchor)),
                &self.code.program[timer.condition].name,
            );
            let durations = creatures
                .get_mut(&self.get_creature_id(timer.creature))
                .and_then(|candidate| candidate.conditions.get_mut(name));
            durations.into_iter().for_each(|durations| {
                durations.push(Some(TimerSnapshot {
                    moment: timer.moment,
                    anchor: anchor.clone(),
                    remaining: timer.remaining,
                    round: timer.round,
                }));
                durations.sort_by_key(|duration| duration.as_ref().map(|timer| (timer.moment, timer.anchor.clone())));
            });
        }
        Ok(FightSnapshot {
            round: self.get_round(),
            phase: match self.get_global(global::PHASE) {
                phase::NOT_STARTED => Phase::NotStarted,
                phase::BETWEEN_ROUNDS => Phase::BetweenRounds,
                _ => Phase::InRound,
            },
            turn: self.get_current_creature().map(|creature| self.get_creature_id(creature)),
            outcome: self.get_outcome().map(String::from),
            encounter: self.snapshot_fields(CreatureId::ENCOUNTER, &mut bytes)?,
            creatures,
        })
    }

    /// Returns a snapshot of `creature` without its timers.
    pub fn take_creature_snapshot(&mut self, creature: CreatureId) -> RuntimeResult<CreatureSnapshot> {
        self.snapshot_creature(creature, &mut 0)
    }

    /// Returns a snapshot of `creature` without its timers, and adds its size to `total_bytes`.
    fn snapshot_creature(&mut self, creature: CreatureId, total_bytes: &mut usize) -> RuntimeResult<CreatureSnapshot> {
        let (program, class) = (self.code.program, self.get_class(creature));
        let conditions = ConditionId::iter_all(program).filter_map(|condition| {
            let word = self.get_word(creature, self.code.layout.get_condition_offset(condition)?);
            (word != 0).then(|| (program[condition].name.clone(), vec![None; (word & PERMANENT_FLAG) as usize]))
        });
        let snapshot = CreatureSnapshot {
            conditions: conditions.collect(),
            name: self.get_creature_ref(creature).name,
            kind: program[class.kind].decl.name.clone(),
            traits: self.list_trait_names(creature),
            entry: class.entry.map(|_| class.id_prefix.clone()),
            number: self.get_word(creature, header::COPY_NUMBER),
            side: self.get_side_name(creature),
            rank: self.get_word(creature, header::RANK),
            is_square: self.get_word(creature, header::SIDE) == header::ON_MAP,
            is_retired: self.get_word(creature, header::SIDE) == header::RETIRED,
            out: self.get_word(creature, header::OUT) != 0,
            initiative: self.get_word(creature, header::INITIATIVE),
            acted: self.get_word(creature, header::ACTED) != 0,
            stats: self.snapshot_fields(creature, total_bytes)?,
        };
        let names = [&snapshot.name, &snapshot.kind, &class.id_prefix]
            .into_iter()
            .chain(&snapshot.side)
            .chain(snapshot.conditions.keys());
        add_snapshot_bytes(names.map(String::len).sum(), total_bytes)?;
        Ok(snapshot)
    }

    /// Returns the fields of `holder`, a creature or the encounter, that have storage, with their offsets.
    pub(super) fn get_stored_fields(&self, holder: CreatureId) -> Vec<(FieldId, u32)> {
        let fields = self.code.program.get_fields(holder.to_option().map(|holder| self.get_class(holder).kind));
        fields.into_iter().filter_map(|field| Some((field, self.code.layout.get_field_offset(field)?))).collect()
    }

    /// Returns the values of the stored fields of `holder`, except the built-in ones, and adds their size to
    /// `total_bytes`.
    fn snapshot_fields(&mut self, holder: CreatureId, total_bytes: &mut usize) -> RuntimeResult<FieldsSnapshot> {
        let mut stats = FieldsSnapshot::default();
        for (id, offset) in self.get_stored_fields(holder).into_iter().filter(|(id, _)| !BUILT_IN_FIELDS.contains(id)) {
            let field = &self.code.program[id];
            if self.is_unused_trait_field(holder, id) {
                continue;
            }
            let (name, current) = (field.decl.name.clone(), self.get_word(holder, offset));
            add_snapshot_bytes(name.len(), total_bytes)?;
            match field.category {
                FieldCategory::Stat { .. } => {
                    let value = self.decode_value(current, &field.ty)?;
                    add_snapshot_bytes(value.get_size_bytes(), total_bytes)?;
                    stats.stats.insert(name, value);
                }
                FieldCategory::Pool { .. } => {
                    _ = stats.pools.insert(name, PoolSnapshot { current, max: self.get_word(holder, offset + 1) })
                }
                FieldCategory::Every { .. } => {
                    _ = stats.steps.insert(name, StepsSnapshot { current, next: self.get_word(holder, offset + 1) })
                }
                FieldCategory::When { .. } => _ = stats.thresholds.insert(name, current != 0),
            }
        }
        self.heap.pending_steps = 0;
        Ok(stats)
    }
}

/// Adds `added_bytes` to `total_bytes` and checks the size limit. Creatures can share one long text or list, which a
/// [`FightSnapshot`] duplicates for each.
fn add_snapshot_bytes(added_bytes: usize, total_bytes: &mut usize) -> RuntimeResult<()> {
    *total_bytes += added_bytes;
    if *total_bytes > limits::NARRATION_BYTES {
        let limit = limits::NARRATION_BYTES >> 20;
        return Err(RuntimeError::from_limit_message(format!(
            "written out, the creatures' stats would pass the limit of {limit} MiB"
        )));
    }
    Ok(())
}
