//! Turn-order changes that the game master can make in a play session and that rules cannot.

use super::timers::{PERMANENT_FLAG, TIMER_INCREMENT, Timer};
use super::{DiceSource, Event, EventKind, Interrupt, Moment, Vm};
use crate::bytecode::{global, header};
use crate::program::{ConditionId, FunctionId};
use crate::value::{CreatureId, Value};

impl Vm<'_> {
    /// Emits an event that no rule caused, at depth 0.
    fn emit_top_level_event(&mut self, kind: EventKind) {
        self.events.push(Event { depth: 0, kind });
    }

    /// Leaves the open turn without ending it. The creature gains `marker`, and is yet to act, on `initiative`.
    pub fn delay_turn(&mut self, source: &mut impl DiceSource, initiative: i64, marker: ConditionId) {
        let Some(creature) = self.get_current_creature() else { return };
        self.reanchor_timers(creature);
        self.get_condition_word_mut(creature, marker).into_iter().for_each(|word| *word = PERMANENT_FLAG);
        let old_initiative = std::mem::replace(self.get_word_mut(creature, header::INITIATIVE), initiative);
        *self.get_word_mut(creature, header::ACTED) = 0;
        *self.get_global_mut(global::TURN) = 0;
        self.cast.invalidate_turn_order();
        self.switch_stream(source);
        let (who, stat) = (Some(self.get_creature_ref(creature)), "initiative".into());
        self.emit_top_level_event(EventKind::Stat {
            who,
            stat,
            was: Value::Number(old_initiative),
            now: Value::Number(initiative),
        });
    }

    /// Gives `creature`, whose turn has not opened, a new `initiative`.
    pub fn move_in_turn_order(&mut self, creature: CreatureId, initiative: i64) {
        self.reanchor_timers(creature);
        *self.get_word_mut(creature, header::INITIATIVE) = initiative;
        self.cast.invalidate_turn_order();
    }

    /// A creature is about to leave its position in the turn order, so the timers that wait for its turn wait for what follows that instead.
    pub fn reanchor_timers(&mut self, creature: CreatureId) {
        let order = self.cast.get_turn_order(self.code, &self.memory[self.code.state_start..]);
        let next = order.iter_creatures().skip_while(|&candidate| candidate != creature).nth(1);
        let is_anchored = |timer: &mut Timer| timer.anchor == creature && timer.moment == Moment::TurnStart;
        for timer in self.timers.extract_if(.., is_anchored).collect::<Vec<_>>() {
            self.get_condition_word_mut(timer.creature, timer.condition)
                .into_iter()
                .for_each(|word| *word -= TIMER_INCREMENT);
            // The end of a round decrements a timer even if it was set or already decremented in that round.
            let remaining = timer.remaining.saturating_add((timer.round == self.get_round()).into());
            let at_round_end = Timer { anchor: CreatureId::ENCOUNTER, moment: Moment::RoundEnd, remaining, ..timer };
            self.insert_timer(next.map_or(at_round_end, |anchor| Timer { anchor, ..timer }));
        }
    }

    /// Puts a creature that is on no side at the end of `side`. `initiative_function`, if any, rolls its initiative.
    pub fn rejoin_side(
        &mut self,
        source: &mut impl DiceSource,
        creature: CreatureId,
        side: usize,
        initiative_function: Option<FunctionId>,
    ) -> Result<(), Interrupt> {
        self.set_side(creature, side as i64);
        if let Some(function) = initiative_function {
            // The roll belongs to the creature, so it holds the turn while it rolls.
            let interrupted_turn = std::mem::replace(self.get_global_mut(global::TURN), creature.0);
            self.switch_stream(source);
            *self.get_word_mut(creature, header::INITIATIVE) = self.call_function(source, function, &[creature.0])?;
            *self.get_global_mut(global::TURN) = interrupted_turn;
            self.switch_stream(source);
            self.cast.invalidate_turn_order();
        }
        self.emit_top_level_event(EventKind::Arrival {
            who: self.get_creature_ref(creature),
            side: self.get_side_name(creature),
        });
        Ok(())
    }

    /// Gives `creature` a turn in the current round.
    pub fn clear_acted(&mut self, creature: CreatureId) {
        *self.get_word_mut(creature, header::ACTED) = 0;
        self.cast.invalidate_turn_order();
    }
}
