//! Conditions and their expiry timers.

use super::{EventKind, Moment, Vm};
use crate::bytecode::{global, phase};
use crate::program::{ConditionId, Duration};
use crate::value::{CreatureId, ListHandle, RuntimeResult};

/// The bit of a condition word that marks the condition as permanent until it is lost.
pub(super) const PERMANENT_FLAG: i64 = 1;
/// The amount that each timer adds to a condition word.
pub(super) const TIMER_INCREMENT: i64 = 2;

/// A countdown that keeps a condition active. The VM keeps timers sorted, so those with the same anchor and moment are
/// contiguous.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) struct Timer {
    /// The creature whose turn decrements the timer, or [`CreatureId::ENCOUNTER`] for the round.
    pub anchor: CreatureId,
    pub moment: Moment,
    pub creature: CreatureId,
    pub condition: ConditionId,
    /// The number of occurrences of `moment` until expiry.
    pub remaining: i64,
    /// The round in which a `rounds:` timer was set or last decremented, so that an extra turn does not decrement it
    /// again.
    pub round: i64,
}

/// Returns whether the sorted `timers` include one whose anchor is `anchor`.
#[inline(always)]
pub(super) fn is_anchor(timers: &[Timer], anchor: CreatureId) -> bool {
    !timers.is_empty() && timers.binary_search_by_key(&anchor, |timer| timer.anchor).is_ok()
}

impl Vm<'_> {
    /// Returns the word for `condition` in `creature`, or `None` if the condition has no storage.
    pub(super) fn get_condition_word_mut(&mut self, creature: CreatureId, condition: ConditionId) -> Option<&mut i64> {
        Some(self.get_word_mut(creature, self.code.layout.get_condition_offset(condition)?))
    }

    /// Adds `condition` to `creature`, permanently or for `amount` turns or rounds, and emits the event. A timed gain
    /// with `amount <= 0` does nothing.
    pub(super) fn gain_condition(
        &mut self,
        creature: CreatureId,
        condition: ConditionId,
        duration: Duration,
        amount: i64,
    ) {
        let turn = CreatureId(self.get_global(global::TURN));
        let create_timer =
            |anchor, moment, remaining, round| Timer { anchor, moment, creature, condition, remaining, round };
        match duration {
            Duration::Lasting => {
                let Some(word) =
                    self.get_condition_word_mut(creature, condition).filter(|word| **word & PERMANENT_FLAG == 0)
                else {
                    return;
                };
                *word |= PERMANENT_FLAG;
            }
            _ if amount <= 0 => return,
            Duration::Turns => self.insert_timer(create_timer(
                creature,
                Moment::TurnEnd,
                amount.saturating_add((turn == creature).into()),
                0,
            )),
            Duration::Rounds => {
                let moment = match self.get_global(global::PHASE) {
                    _ if turn != CreatureId::ENCOUNTER => Moment::TurnStart,
                    phase::ROUND_START => Moment::RoundStart,
                    phase::ROUND_END => Moment::RoundEnd,
                    _ => Moment::BetweenRounds,
                };
                self.insert_timer(create_timer(turn, moment, amount, self.get_round()));
            }
        }
        if self.code.narrated {
            let amount_for = |unit| (duration == unit).then_some(amount);
            let (who, condition) = (self.get_creature_ref(creature), self.code.program[condition].name.clone());
            self.emit_event(EventKind::Gain {
                who,
                condition,
                turns: amount_for(Duration::Turns),
                rounds: amount_for(Duration::Rounds),
            });
        }
    }

    /// Inserts `timer` in sorted order. If an equivalent timer exists, keeps the one with the larger `remaining`.
    pub(super) fn insert_timer(&mut self, timer: Timer) {
        let key = |timer: &Timer| (timer.anchor, timer.moment, timer.creature, timer.condition);
        match self.timers.binary_search_by_key(&key(&timer), key) {
            Ok(existing) if self.timers[existing].remaining < timer.remaining => self.timers[existing] = timer,
            Ok(_) => {}
            Err(index) => {
                let Some(word) = self.get_condition_word_mut(timer.creature, timer.condition) else { return };
                *word += TIMER_INCREMENT;
                self.remaining_steps -= self.timers.len() as i64 / 8;
                self.timers.insert(index, timer);
            }
        }
    }

    /// Removes `condition` and its timers from `creature`, and emits the event if the condition was active.
    pub(super) fn lose_condition(&mut self, creature: CreatureId, condition: ConditionId) {
        let old_word = self.get_condition_word_mut(creature, condition).map_or(0, std::mem::take);
        if old_word >= TIMER_INCREMENT {
            self.remaining_steps -= self.timers.len() as i64 / 2;
            self.timers.retain(|timer| (timer.creature, timer.condition) != (creature, condition));
        }
        if old_word != 0 {
            self.emit_condition_lost(creature, condition);
        }
    }

    /// Removes every timer, and emits the event for each condition that is not also permanent.
    pub(super) fn expire_timers(&mut self) {
        self.cast.groups.invalidate_groups();
        for Timer { creature, condition, .. } in std::mem::take(&mut self.timers) {
            let Some(word) = self.get_condition_word_mut(creature, condition) else { continue };
            *word -= TIMER_INCREMENT;
            if *word == 0 {
                self.emit_condition_lost(creature, condition);
            }
        }
    }

    fn emit_condition_lost(&mut self, creature: CreatureId, condition: ConditionId) {
        if self.code.narrated {
            self.emit_event(EventKind::Lose {
                who: self.get_creature_ref(creature),
                condition: self.code.program[condition].name.clone(),
            });
        }
    }

    /// Decrements the timers for `anchor` and `moment`, and returns the list of creatures that lost a condition. Unless
    /// `always` is true, skips `rounds:` timers that were set or decremented in this round.
    pub(super) fn tick_timers(
        &mut self,
        anchor: CreatureId,
        moment: Moment,
        always: bool,
    ) -> RuntimeResult<ListHandle> {
        let start = self.timers.partition_point(|timer| (timer.anchor, timer.moment) < (anchor, moment));
        let due_count =
            self.timers[start..].iter().take_while(|timer| (timer.anchor, timer.moment) == (anchor, moment)).count();
        if due_count == 0 {
            return Ok(ListHandle::default());
        }
        self.remaining_steps -= (due_count + self.timers.len() / 8) as i64;
        let round = if moment == Moment::TurnEnd { 0 } else { self.get_round() };
        let expired: smallvec::SmallVec<[Timer; 4]> = (self.timers)
            .extract_if(start..start + due_count, |timer| {
                if always || moment == Moment::TurnEnd || timer.round != round {
                    (timer.remaining, timer.round) = (timer.remaining - 1, round);
                }
                timer.remaining <= 0
            })
            .collect();
        let mut affected_creatures = smallvec::SmallVec::<[i64; 4]>::new();
        for Timer { creature, condition, .. } in expired {
            let Some(word) = self.get_condition_word_mut(creature, condition) else { continue };
            *word -= TIMER_INCREMENT;
            if *word == 0 {
                self.emit_condition_lost(creature, condition);
                affected_creatures.push(creature.0);
            }
        }
        self.heap.alloc_list(&affected_creatures)
    }
}
