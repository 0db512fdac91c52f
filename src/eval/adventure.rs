//! The run-time side of waves and adventures: the current fight, the log of finished fights, and their events.

use super::{EventKind, FieldsSnapshot, FightSnapshot, Vm};
use crate::bytecode::{global, header};
use crate::limits;
use crate::program::{Adventure, AdventureStats, Encounter, FieldId, to_synthetic_name};
use crate::value::{CreatureId, ListHandle, TextHandle, Value};

/// The steps charged for each word that a [`FightRecord`] copies, which bounds the memory of the log.
const STEPS_PER_RECORDED_WORD: i64 = 8;

/// The result of one fight of an adventure.
#[derive(Clone, Debug)]
pub struct FightRecord {
    /// The index in [`Adventure::calls`] of the call that played it.
    pub call_index: usize,
    pub outcome: String,
    pub rounds: i64,
    /// The words of each creature on the fight's first side, concatenated.
    pub first_side_words: Vec<i64>,
}

impl FieldsSnapshot {
    /// Returns the value of the `Number` stat `name`, or 0 if there is none.
    pub fn get_number(&self, name: &str) -> i64 {
        if let Some(&Value::Number(number)) = self.stats.get(name) { number } else { 0 }
    }
}

impl FightSnapshot {
    /// Returns the number of rounds played, including those of the earlier fights of an adventure.
    pub fn get_total_rounds(&self) -> i64 {
        self.round.saturating_add(self.encounter.get_number(&to_synthetic_name(AdventureStats::EARLIER_ROUNDS)))
    }
}

impl<'c> Vm<'c> {
    fn get_adventure(&self) -> Option<&'c Adventure> {
        self.code.program[self.code.encounter?].adventure.as_ref()
    }

    fn get_synthetic_stat(&self, field: FieldId) -> i64 {
        self.code.layout.get_field_offset(field).map_or(0, |offset| self.get_global(offset))
    }

    /// Returns the encounter whose creatures and map are present.
    pub(super) fn get_current_encounter(&self) -> Option<&'c Encounter> {
        let index = self.get_adventure().map(|it| self.get_synthetic_stat(it.stats.current_encounter) as usize);
        self.code.program.encounters.get(index.unwrap_or(self.code.encounter?.index()))
    }

    /// Returns the number of rounds played, including those of the earlier fights of an adventure.
    #[inline]
    pub fn get_total_rounds(&self) -> i64 {
        self.get_round() + self.get_adventure().map_or(0, |it| self.get_synthetic_stat(it.stats.earlier_rounds))
    }

    /// Takes every creature off its side. Copies are retired, and so are the squares if `includes_squares` is true.
    pub(super) fn retire_cast(&mut self, includes_squares: bool) {
        self.remaining_steps -= self.get_global(global::CREATURE_COUNT);
        // The order in memory changes when a snapshot is restored, and the new ranks must not depend on it.
        let mut creatures: Vec<CreatureId> = self.iter_creatures().collect();
        creatures.sort_by_key(|&creature| self.get_word(creature, header::RANK));
        for creature in creatures {
            match (self.get_word(creature, header::SIDE), self.get_word(creature, header::COPY_NUMBER)) {
                (header::RETIRED, _) | (header::NO_SIDE, 0) => {}
                (header::ON_MAP, _) if !includes_squares => {}
                (0.., 0) => self.set_side(creature, header::NO_SIDE),
                _ => self.set_side(creature, header::RETIRED),
            }
        }
    }

    /// Appends the fight that has just ended to `fight_log`, unless the VM narrates or computes exact odds.
    pub(super) fn record_fight(&mut self) {
        let Some(adventure) = self.get_adventure().filter(|_| !self.code.narrated && self.exploration_depth == 0)
        else {
            return;
        };
        // A reopened fight has been recorded already.
        if self.get_synthetic_stat(adventure.stats.pending_call) < 0 {
            return;
        }
        let first_side = self.get_current_encounter().and_then(|encounter| encounter.sides.first());
        let side_names = &self.code.layout.side_names;
        let side_index =
            side_names.iter().position(|&name| first_side.is_some_and(|it| it.name == self.heap.get_text(name)));
        let mut first_side_words = Vec::new();
        for creature in side_index.map(|index| self.get_sides()[index].clone()).unwrap_or_default() {
            first_side_words.extend(&self.get_words(creature)[..self.get_class(creature).initial_words.len()]);
        }
        self.remaining_steps -= first_side_words.len() as i64 * STEPS_PER_RECORDED_WORD;
        let outcome = self.heap.get_text(TextHandle(self.get_global(global::OUTCOME)));
        self.fight_log.push(FightRecord {
            call_index: (self.get_synthetic_stat(adventure.stats.pending_call) as usize).saturating_sub(1),
            outcome: outcome[..outcome.floor_char_boundary(limits::OUTCOME_BYTES)].into(),
            rounds: self.get_round(),
            first_side_words,
        });
    }

    /// Returns the event for the start of the current fight of the adventure.
    pub(super) fn build_fight_event(&self) -> EventKind {
        EventKind::Fight {
            title: self.get_current_encounter().map(|encounter| encounter.decl.name.clone()).unwrap_or_default(),
            number: self.get_adventure().map_or(1, |it| self.get_synthetic_stat(it.stats.fight_count)),
        }
    }

    /// Returns the event for the arrival of the list `arrivals`, or `None` if it is empty.
    pub(super) fn build_wave_event(&self, arrivals: ListHandle) -> Option<EventKind> {
        let creatures = || self.heap.get_items(arrivals).iter().copied().map(CreatureId);
        let side = self.get_side_name(creatures().next()?)?;
        let order = creatures().map(|it| (self.get_creature_ref(it), self.get_word(it, header::INITIATIVE))).collect();
        Some(EventKind::Wave { side, order })
    }
}
