//! Restores a VM's state from a [`FightSnapshot`].

use rustc_hash::FxHashMap;

use super::snapshot::BUILT_IN_FIELDS;
use super::timers::{PERMANENT_FLAG, Timer};
use super::{CreatureSnapshot, DiceSource, FieldsSnapshot, FightSnapshot, Phase, Vm};
use crate::bytecode::{Class, global, header, phase};
use crate::program::{ConditionId, EntryId, FieldCategory, KindId};
use crate::value::{CreatureId, RuntimeError, RuntimeResult};

/// Creates the error for a snapshot that does not match the rules.
fn create_mismatch_error(detail: impl std::fmt::Display) -> Box<RuntimeError> {
    RuntimeError::from_message(format!("the fight does not fit its rules: {detail}"))
}

impl<'c> Vm<'c> {
    /// Loads `snapshot` into a new VM, whose program must have been compiled with `resumes`. Call [`Vm::create_cast`]
    /// next, to create any entries that the snapshot lacks.
    pub fn restore_snapshot(&mut self, source: &mut impl DiceSource, snapshot: &FightSnapshot) -> RuntimeResult<()> {
        let code = self.code;
        // Spawns of one entry or kind may differ in their traits.
        let mut classes: FxHashMap<(Option<&str>, &str), Vec<&Class>> = FxHashMap::default();
        for class in &code.layout.classes {
            let key = (class.entry.map(|_| class.id_prefix.as_str()), code.program[class.kind].decl.name.as_str());
            classes.entry(key).or_default().push(class);
        }
        let mut ids = FxHashMap::default();
        for (id, saved_creature) in &snapshot.creatures {
            let candidates = classes.get(&(saved_creature.entry.as_deref(), saved_creature.kind.as_str()));
            let class =
                candidates.into_iter().flatten().rfind(|class| saved_creature.has_traits_of(code.program, class.kind));
            let class = class.ok_or_else(|| {
                create_mismatch_error(format!("they have no `{}` for `{id}` to be", saved_creature.kind))
            })?;
            ids.insert(id.as_str(), self.restore_creature(class, saved_creature)?);
        }
        let resolve_id = |id: &Option<String>| match id {
            Some(id) => {
                ids.get(id.as_str()).copied().ok_or_else(|| create_mismatch_error(format!("nobody is called `{id}`")))
            }
            None => Ok(CreatureId::ENCOUNTER),
        };

        self.restore_fields(CreatureId::ENCOUNTER, &snapshot.encounter, &ids)?;
        for (id, saved_creature) in &snapshot.creatures {
            let creature = ids[id.as_str()];
            self.restore_fields(creature, &saved_creature.stats, &ids)?;
            for (name, durations) in &saved_creature.conditions {
                let condition =
                    ConditionId::iter_all(code.program).rfind(|&condition| code.program[condition].name == *name);
                let condition =
                    condition.ok_or_else(|| create_mismatch_error(format!("they have no condition `{name}`")))?;
                for duration in durations {
                    match duration {
                        None => self
                            .get_condition_word_mut(creature, condition)
                            .into_iter()
                            .for_each(|word| *word |= PERMANENT_FLAG),
                        Some(timer) => {
                            let (anchor, moment, remaining, round) =
                                (resolve_id(&timer.anchor)?, timer.moment, timer.remaining, timer.round);
                            self.insert_timer(Timer { anchor, moment, creature, condition, remaining, round });
                        }
                    }
                }
            }
        }
        let last_rank = snapshot.creatures.values().map(|saved_creature| saved_creature.rank).max().unwrap_or(0);
        *self.get_global_mut(global::LAST_RANK) = last_rank;
        *self.get_global_mut(global::ROUND) = snapshot.round;
        *self.get_global_mut(global::PHASE) = match snapshot.phase {
            Phase::NotStarted => phase::NOT_STARTED,
            Phase::BetweenRounds => phase::BETWEEN_ROUNDS,
            Phase::InRound => phase::TURNS,
        };
        *self.get_global_mut(global::TURN) = resolve_id(&snapshot.turn)?.0;
        if let Some(outcome) = &snapshot.outcome {
            *self.get_global_mut(global::OVER) = 2;
            *self.get_global_mut(global::OUTCOME) = self.heap.alloc_text(outcome)?.0;
        }
        self.cast.invalidate_membership();
        self.switch_stream(source);
        Ok(())
    }

    /// Makes `number` the copy number of the next creature of `kind` and `entry` that is created. For 0, also empties the
    /// sides, since named creatures are created before those are populated.
    pub fn prepare_creation(&mut self, (kind, entry): (KindId, Option<EntryId>), number: i64) {
        let class = self.code.layout.classes.iter().find(|class| (class.kind, class.entry) == (kind, entry));
        if let Some(counter) = class.and_then(|class| class.counter_offset) {
            *self.get_global_mut(counter) = number.saturating_sub(1);
        }
        if number == 0 {
            self.get_sides().concat().into_iter().for_each(|creature| self.set_side(creature, header::NO_SIDE));
        }
    }

    /// Allocates a creature of `class`, or reuses its fixed offset, and restores its header and side from
    /// `saved_creature`. Returns the creature.
    fn restore_creature(&mut self, class: &'c Class, saved_creature: &CreatureSnapshot) -> RuntimeResult<CreatureId> {
        let layout = &self.code.layout;
        let fixed_offset = class
            .entry
            .filter(|_| saved_creature.number == 0 && !saved_creature.is_square)
            .and_then(|entry| layout.entry_offsets.get(&entry));
        let creature = fixed_offset.map_or_else(|| self.allocate_creature(class), |&offset| CreatureId(offset.into()));
        if let Some(counter) = class.counter_offset {
            *self.get_global_mut(counter) = self.get_global(counter).max(saved_creature.number).max(1);
        }
        let side = match &saved_creature.side {
            Some(name) => (layout.side_names.iter().position(|&side| self.heap.get_text(side) == name))
                .ok_or_else(|| create_mismatch_error(format!("they have no side `{name}`")))?
                as i64,
            None if saved_creature.is_square => header::ON_MAP,
            None if saved_creature.is_retired => header::RETIRED,
            None => header::NO_SIDE,
        };
        self.set_copy_number(creature, saved_creature.number);
        self.set_side(creature, side);
        self.cast.set_out(&mut self.memory[self.code.state_start..], creature, saved_creature.out.into());
        let name = self.heap.alloc_text(&saved_creature.name)?.0;
        for (offset, word) in [
            (header::RANK, saved_creature.rank),
            (header::NAME, name),
            (header::INITIATIVE, saved_creature.initiative),
            (header::ACTED, saved_creature.acted.into()),
        ] {
            *self.get_word_mut(creature, offset) = word;
        }
        Ok(creature)
    }

    /// Restores the stored fields of `holder` from `stats`. `ids` resolves creature references.
    fn restore_fields(
        &mut self,
        holder: CreatureId,
        stats: &FieldsSnapshot,
        ids: &FxHashMap<&str, CreatureId>,
    ) -> RuntimeResult<()> {
        for (id, offset) in self.get_stored_fields(holder).into_iter().filter(|(id, _)| !BUILT_IN_FIELDS.contains(id)) {
            let field = &self.code.program[id];
            let name = &field.decl.name;
            let is_omitted = self.is_omitted_trait_field(holder, id, stats);
            let create_missing_error = || create_mismatch_error(format!("`{name}` has no value"));
            let (word, second_word) = match field.category {
                // The initial word of a class is a placeholder, not the zero value.
                FieldCategory::Pool { .. } if is_omitted => (0, Some(0)),
                FieldCategory::Stat { .. } if is_omitted => (0, None),
                FieldCategory::Stat { .. } => (
                    self.encode_value_with_ids(
                        stats.stats.get(name).ok_or_else(create_missing_error)?,
                        &field.ty,
                        Some(ids),
                    )?,
                    None,
                ),
                FieldCategory::Pool { .. } => {
                    let pool = stats.pools.get(name).ok_or_else(create_missing_error)?;
                    (pool.current.clamp(0, pool.max.max(0)), Some(pool.max.max(0)))
                }
                FieldCategory::Every { .. } => {
                    stats.steps.get(name).map_or((0, None), |steps| (steps.current, Some(steps.next)))
                }
                FieldCategory::When { .. } => (stats.thresholds.get(name).copied().unwrap_or_default().into(), None),
            };
            *self.get_word_mut(holder, offset) = word;
            if let Some(word) = second_word {
                *self.get_word_mut(holder, offset + 1) = word;
            }
        }
        self.heap.pending_steps = 0;
        Ok(())
    }
}
