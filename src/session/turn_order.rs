//! The current fight of a session and its turn order, as read from the snapshot.

use std::cmp::Reverse;

use rustc_hash::FxHashMap;

use super::Session;
use crate::diagnostic::{Code, Diagnostic};
use crate::eval::{CreatureSnapshot, Phase};
use crate::program::{Encounter, EncounterId, FieldId};

/// The position of a session in its adventure.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct AdventureProgress<'s> {
    /// The one-based number of the fight.
    pub number: i64,
    pub title: &'s str,
    /// False between two fights, when this describes the next one.
    pub has_started: bool,
}

impl Session {
    fn get_synthetic_stat(&self, field: FieldId) -> i64 {
        self.state.snapshot.encounter.get_number(&self.get_program()[field].decl.name)
    }

    pub fn is_adventure(&self) -> bool {
        self.get_program()[self.encounter].adventure.is_some()
    }

    /// Returns the encounter whose creatures and map are present.
    pub(super) fn get_current_encounter(&self) -> &Encounter {
        &self.get_program()[self.get_current_encounter_id()]
    }

    pub(super) fn get_current_encounter_id(&self) -> EncounterId {
        let program = self.get_program();
        let index =
            program[self.encounter].adventure.as_ref().map(|it| self.get_synthetic_stat(it.stats.current_encounter));
        index.and_then(|index| EncounterId::iter_all(program).nth(index as usize)).unwrap_or(self.encounter)
    }

    /// Returns the current or next fight of the adventure, or `None` if there is no adventure or it has not started.
    pub fn get_adventure_progress(&self) -> Option<AdventureProgress<'_>> {
        let (program, snapshot) = (self.get_program(), &self.state.snapshot);
        let adventure = program[self.encounter].adventure.as_ref()?;
        let fight_count = self.get_synthetic_stat(adventure.stats.fight_count);
        if snapshot.phase != Phase::NotStarted || snapshot.outcome.is_some() {
            let title = &self.get_current_encounter().decl.name;
            return (fight_count > 0).then_some(AdventureProgress { number: fight_count, title, has_started: true });
        }
        let call_index = (self.get_synthetic_stat(adventure.stats.pending_call) as usize).checked_sub(1)?;
        let title = &program[*adventure.calls.get(call_index)?].decl.name;
        Some(AdventureProgress { number: fight_count.saturating_add(1), title, has_started: false })
    }

    /// Returns an error if the next fight of an adventure is yet to replace the creatures on the sides.
    pub(super) fn ensure_not_between_fights(&self) -> Result<(), Diagnostic> {
        let snapshot = &self.state.snapshot;
        if self.is_adventure() && snapshot.phase == Phase::NotStarted && snapshot.outcome.is_none() {
            let error =
                Diagnostic::new_error(Code::Turn, "the next fight has not started, and it sets up its own sides");
            return Err(error.with_help("`next` starts it, and then creatures can be added or removed"));
        }
        Ok(())
    }

    /// Returns the key that orders `creature` among those with the same initiative, before side order.
    pub(super) fn get_tie_break_key(&self, creature: &CreatureSnapshot) -> Reverse<Vec<i64>> {
        let program = self.get_program();
        Reverse(program.tie_breakers.iter().map(|it| creature.stats.get_number(&program[it.field].decl.name)).collect())
    }

    /// Returns the creatures that are on a side, in the order of their turns in this round.
    pub fn get_turn_order(&self) -> Vec<(&str, &CreatureSnapshot)> {
        let mut order: Vec<_> = self.iter_side_members().collect();
        order.sort_by_cached_key(|(_, creature)| (Reverse(creature.initiative), self.get_tie_break_key(creature)));
        if !self.get_current_encounter().alternates {
            return order;
        }
        // The queue has the side of the latest turn at its back, and is empty before the round's first turn.
        let is_in_round = self.state.snapshot.phase == Phase::InRound;
        let sides = self.get_program()[self.encounter].sides.iter();
        let queue_positions = sides.map(|side| {
            let position = side.queue_position.filter(|_| is_in_round).map_or(0, |it| self.get_synthetic_stat(it));
            let is_leader = |(_, it): &(&str, &CreatureSnapshot)| !it.out && it.side.as_ref() == Some(&side.name);
            (Some(side.name.as_str()), (position == 0, position, order.iter().position(is_leader)))
        });
        let queue_positions: FxHashMap<Option<&str>, _> = queue_positions.collect();
        let (acted, pending): (Vec<_>, Vec<_>) = order.into_iter().partition(|(_, it)| is_in_round && it.acted);
        // Past turns are counted backward from the present, and the remaining ones forward.
        let mut keyed = Vec::new();
        for (direction, creatures) in [(-1, acted.into_iter().rev().collect()), (1, pending)] {
            let mut turn_counts: FxHashMap<Option<&str>, i64> = FxHashMap::default();
            for (id, creature) in creatures {
                let side = creature.side.as_deref();
                let turn_count = turn_counts.entry(side).or_default();
                let key = (direction * (*turn_count + 1), queue_positions.get(&side), direction * keyed.len() as i64);
                keyed.push((key, (id, creature)));
                *turn_count += i64::from(!creature.out);
            }
        }
        keyed.sort_by_key(|&(key, _)| key);
        keyed.into_iter().map(|(_, creature)| creature).collect()
    }
}
