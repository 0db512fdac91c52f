//! Applies edits of an encounter's sides to its fight.

use indexmap::IndexMap;

use super::factory::{CreatureFactory, Overrides, POSITION_STAT};
use super::format_list;
use crate::eval::{CreatureSnapshot, FieldsSnapshot, FightSnapshot, Phase};
use crate::program::{EncounterId, is_synthetic_name};
use crate::session::{CommandError, get_square_id};

/// A creature that is on no side, and the side that it is to join.
pub(super) struct Arrival {
    pub id: String,
    pub side: String,
}

/// A side, the id prefix of an entry, and whether the creatures are copies of that entry.
type GroupKey<'s> = (&'s str, &'s str, bool);

/// Edits the membership of `snapshot`. The state of `factory` is the start of the current fight under the new rules.
pub(super) struct Lineup<'l, 'f, 'c> {
    factory: &'l mut CreatureFactory<'f, 'c>,
    snapshot: &'l mut FightSnapshot,
    initial_fields: &'l mut IndexMap<String, FieldsSnapshot>,
    arrivals: Vec<Arrival>,
    added_ids: Vec<String>,
    removed_ids: Vec<String>,
    /// The entries of which the sides now list fewer, in a fight that has started.
    reduced_entries: Vec<String>,
}

fn get_group_key(creature: &CreatureSnapshot) -> Option<GroupKey<'_>> {
    Some((creature.side.as_deref()?, creature.entry.as_deref()?, creature.number > 0))
}

fn group_members(snapshot: &FightSnapshot) -> IndexMap<GroupKey<'_>, Vec<&CreatureSnapshot>> {
    let mut groups: IndexMap<_, Vec<_>> = IndexMap::new();
    for (key, creature) in snapshot.creatures.values().filter_map(|it| Some((get_group_key(it)?, it))) {
        groups.entry(key).or_default().push(creature);
    }
    groups
}

/// Returns the stats that the encounter gives `creature`: its square and its initiative group.
pub(super) fn get_placement(creature: &CreatureSnapshot) -> Overrides {
    let stats = creature.stats.stats.iter().filter(|(name, _)| *name == POSITION_STAT || is_synthetic_name(name));
    stats.map(|(name, value)| (name.clone(), value.clone())).collect()
}

impl<'l, 'f, 'c> Lineup<'l, 'f, 'c> {
    pub fn new(
        factory: &'l mut CreatureFactory<'f, 'c>,
        snapshot: &'l mut FightSnapshot,
        initial_fields: &'l mut IndexMap<String, FieldsSnapshot>,
    ) -> Self {
        let (arrivals, added_ids, removed_ids, reduced_entries) = Default::default();
        Self { factory, snapshot, initial_fields, arrivals, added_ids, removed_ids, reduced_entries }
    }

    fn has_started(&self) -> bool {
        self.snapshot.phase != Phase::NotStarted
    }

    fn get_next_rank(&self) -> i64 {
        self.snapshot.creatures.values().map(|creature| creature.rank).max().unwrap_or(0) + 1
    }

    /// Creates the creature `id` on no side, from the entry `prefix`.
    fn insert_creature(
        &mut self,
        id: &str,
        prefix: &str,
        number: i64,
        placement: Overrides,
    ) -> Result<(), CommandError> {
        let session = self.factory.session;
        let entry = session.entries[prefix];
        let mut creature =
            self.factory.create_creature((session.get_program()[entry].kind, Some(entry)), number, &placement)?;
        creature.stats.stats.extend(placement);
        creature.rank = self.get_next_rank();
        self.initial_fields.insert(id.into(), creature.stats.clone());
        self.snapshot.creatures.insert(id.into(), creature);
        Ok(())
    }

    /// Creates each creature that a side or wave of `encounter` lists by name, and that does not exist yet.
    pub fn create_named_members(&mut self, encounter: EncounterId) -> Result<(), CommandError> {
        let session = self.factory.session;
        for member in session.get_program().iter_all_members(encounter).filter(|member| member.is_original()) {
            let Some((id, _)) = session.entries.get_index(member.entry.index()) else { continue };
            if !self.snapshot.creatures.contains_key(id) {
                let placement = session.state.snapshot.creatures.get(id).map(get_placement).unwrap_or_default();
                self.insert_creature(id, id, 0, placement)?;
            }
        }
        Ok(())
    }

    /// Adds the creatures that the sides list now and did not list in `old_reference`. Before the fight starts, also
    /// removes and moves creatures. `sides` maps old side names to new ones.
    pub fn apply_differences(
        &mut self,
        old_reference: &FightSnapshot,
        sides: &IndexMap<String, String>,
    ) -> Result<(), CommandError> {
        let reference = &self.factory.session.state.snapshot;
        let old_groups = group_members(old_reference).into_iter();
        let old_groups =
            old_groups.filter_map(|(key, group)| Some(((sides.get(key.0)?.as_str(), key.1, key.2), group)));
        let (old_groups, groups): (IndexMap<_, _>, _) = (old_groups.collect(), group_members(reference));
        for (&key, old_group) in &old_groups {
            self.remove_members(key, old_group.len().saturating_sub(groups.get(&key).map_or(0, Vec::len)));
        }
        if !self.has_started() {
            self.update_placements(old_reference, reference);
        }
        for (&key, group) in &groups {
            let old_group = old_groups.get(&key).map_or(&[][..], Vec::as_slice);
            let is_old_square = |square| old_group.iter().any(|old| get_square_id(old) == Some(square));
            let mut candidates = group.clone();
            candidates.sort_by_key(|it| !(self.has_started() && get_square_id(it).is_some_and(is_old_square)));
            candidates.into_iter().skip(old_group.len()).try_for_each(|creature| self.add_member(key, creature))?;
        }
        Ok(())
    }

    /// Takes the last `count` creatures of the group `key` off their side, unless the fight has started.
    fn remove_members(&mut self, key: GroupKey<'_>, count: usize) {
        let members = self.snapshot.creatures.iter().rev().filter(|(_, creature)| get_group_key(creature) == Some(key));
        let ids: Vec<String> = members.take(count).map(|(id, _)| id.clone()).collect();
        if self.has_started() {
            return self.reduced_entries.extend((!ids.is_empty()).then(|| key.1.into()));
        }
        for id in ids.into_iter().rev() {
            self.snapshot.creatures[&id].side = None;
            self.removed_ids.push(id);
        }
    }

    /// Gives each creature its new square and initiative group, unless a command has changed them.
    fn update_placements(&mut self, old_reference: &FightSnapshot, reference: &FightSnapshot) {
        for (id, creature) in &mut self.snapshot.creatures {
            let Some((old, new)) = old_reference.creatures.get(id).zip(reference.creatures.get(id)) else { continue };
            for (name, value) in get_placement(new) {
                if old.stats.stats.get(&name).is_none_or(|old| creature.stats.stats.get(&name) == Some(old)) {
                    creature.stats.stats.insert(name, value);
                }
            }
        }
    }

    /// Adds a creature to the group `key`, placed as `model` is.
    fn add_member(
        &mut self,
        (side, prefix, is_copy): GroupKey<'_>,
        model: &CreatureSnapshot,
    ) -> Result<(), CommandError> {
        let mut id = prefix.to_string();
        if is_copy {
            let copies = self.snapshot.creatures.values().filter(|it| it.entry.as_deref() == Some(prefix));
            let mut number = copies.map(|creature| creature.number.max(1)).max().unwrap_or(0) + 1;
            while self.factory.session.entries.contains_key(&format!("{prefix}_{number}")) {
                number += 1;
            }
            id = format!("{prefix}_{number}");
            self.insert_creature(&id, prefix, number, get_placement(model))?;
        }
        let (rank, has_started) = (self.get_next_rank(), self.has_started());
        let Some(creature) = self.snapshot.creatures.get_mut(&id).filter(|it| it.side.is_none()) else { return Ok(()) };
        creature.stats.stats.extend(get_placement(model));
        if has_started {
            self.arrivals.push(Arrival { id, side: side.into() });
        } else {
            (creature.side, creature.rank) = (Some(side.into()), rank);
            self.removed_ids.retain(|removed_id| *removed_id != id);
            self.added_ids.push(format!("{id} (to {side})"));
        }
        Ok(())
    }

    /// Returns the creatures that have yet to join, and a line for each other change.
    pub fn into_changes(self) -> (Vec<Arrival>, Vec<String>) {
        let lists = [
            ("Added", self.added_ids, ""),
            ("Removed", self.removed_ids, ""),
            ("The sides now list fewer of", self.reduced_entries, " They stay until you `remove` them."),
        ];
        let lists = lists.into_iter().filter(|(_, ids, _)| !ids.is_empty());
        (self.arrivals, lists.map(|(label, ids, note)| format!("{label}: {}.{note}", format_list(ids))).collect())
    }
}
