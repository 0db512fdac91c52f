//! Selects the next turn in a scenario that has a fight with `turns alternate`.

use smallvec::SmallVec;

use super::{DiceSource, Vm};
use crate::bytecode::{global, header};
use crate::value::CreatureId;

impl Vm<'_> {
    /// Opens the next turn of the round, whether or not the fight is decided. Returns its creature and its one-based
    /// position, or `None` if all have acted. `position` is that of the previous turn.
    pub(super) fn open_scheduled_turn(
        &mut self,
        source: &mut impl DiceSource,
        position: i64,
    ) -> Option<(CreatureId, i64)> {
        let (code, alternates) = (self.code, self.get_current_encounter().is_some_and(|it| it.alternates));
        let needs_sort = !self.cast.order.is_valid();
        let order = self.cast.get_turn_order(code, &self.memory[code.state_start..]);
        self.remaining_steps -= if needs_sort { order.get_creatures().len() as i64 } else { 1 };
        let turn = if alternates {
            self.select_alternating_turn().map(|creature| (creature, position + 1))
        } else {
            let turn = order.advance_turn(code, &mut self.memory[code.state_start..], |_| false);
            turn.map(|(creature, _, position)| (creature, position as i64))
        };
        *self.get_global_mut(global::TURN) = turn.map_or(0, |(creature, _)| creature.0);
        self.switch_stream(source);
        turn
    }

    /// Returns the offset of the queue position of `side`. The position is 0 until the round's first turn, and the side
    /// with the lowest one is next.
    fn get_queue_offset(&self, side: usize) -> Option<u32> {
        self.code.layout.get_field_offset(self.code.program[self.code.encounter?].sides[side].queue_position?)
    }

    /// Marks the next creature of the side at the front of the queue as having acted, moves that side to the back, and
    /// returns the creature. A creature that is out passes through its turn, for its timers, without moving its side.
    fn select_alternating_turn(&mut self) -> Option<CreatureId> {
        let side_indices = self.get_sides().iter().enumerate().filter(|(_, side)| !side.is_empty());
        let side_indices: SmallVec<[usize; 4]> = side_indices.map(|(index, _)| index).collect();
        let sides: SmallVec<[(usize, u32); 4]> =
            side_indices.into_iter().filter_map(|side| Some((side, self.get_queue_offset(side)?))).collect();
        self.remaining_steps -= sides.len() as i64;
        let mut last_position = sides.iter().map(|&(_, offset)| self.get_global(offset)).max()?;
        if sides.iter().any(|&(_, offset)| self.get_global(offset) == 0) {
            last_position = self.enqueue_sides(last_position);
        }
        let state = &self.memory[self.code.state_start..];
        let pending = sides.iter().filter_map(|&(side, offset)| {
            Some((state[offset as usize], self.cast.order.find_pending_index(state, side)?, offset))
        });
        let (_, index, offset) = pending.min()?;
        let creature = self.cast.order.get_creatures()[index];
        *self.get_word_mut(creature, header::ACTED) = 1;
        if self.get_word(creature, header::OUT) == 0 {
            *self.get_global_mut(offset) = last_position + 1;
        }
        Some(creature)
    }

    /// Appends the sides that are not in the queue after `last_position`, and returns the new last position. They join
    /// in the order of their highest initiative, among creatures that are not out.
    fn enqueue_sides(&mut self, mut last_position: i64) -> i64 {
        let creature_count = self.cast.order.get_creatures().len();
        self.remaining_steps -= creature_count as i64;
        for out in [0, 1] {
            for index in 0..creature_count {
                let creature = self.cast.order.get_creatures()[index];
                if self.get_word(creature, header::OUT) == out
                    && let Some(offset) = self.get_queue_offset(self.get_word(creature, header::SIDE) as usize)
                    && self.get_global(offset) == 0
                {
                    last_position += 1;
                    *self.get_global_mut(offset) = last_position;
                }
            }
        }
        last_position
    }
}
