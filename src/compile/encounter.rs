//! Compiles rounds, turns and their events. They are ordinary bytecode, so exact odds can suspend anywhere in a fight.

use super::Compiler;
use super::builder::{Destination, Label};
use super::calls::MAX_SPECIALIZATIONS;
use super::chunks::ChunkRequest;
use super::dependencies::Dependency;
use super::iteration::{ItemStream, NO_UNROLL};
use super::numbers::Predicate;
use super::operand::{Operand, Val};
use super::propagation::ValueChange;
use crate::bytecode::{CatchKind, EventTemplate, Moment, Op, Query, QueryScope, Slot, global, header, phase};
use crate::diagnostic::format_thousands;
use crate::limits;
use crate::program::*;
use crate::value::RuntimeError;

/// The point at which the fight loop returns.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum StopCondition {
    Outcome,
    RoundEnd,
    /// A creature's turn has opened.
    Turn,
}

const ONE: Operand = Operand::from_constant(1);

impl Compiler<'_, '_> {
    /// Annotates `creature` as possibly being of any class.
    pub fn with_any_class(&self, creature: Operand) -> Operand {
        self.narrow_classes(creature, 0..self.layout.classes.len() as u32)
    }

    /// Compiles a chunk body that plays until `until` and runs `on end` if the fight is over. Returns the outcome's
    /// text handle.
    pub fn compile_fight(&mut self, until: StopCondition) -> Operand {
        if until == StopCondition::Outcome && self.get_adventure().is_some() {
            let (counter, done) = (self.create_variable(Operand::ZERO).slot, self.create_label());
            // The setup of a fight enforces the limit.
            let last = self.materialize_slot(Operand::from_constant(limits::STEPS));
            let play_fight = |this: &mut Self| {
                this.compile_current_fight(until);
                this.emit_branch(Predicate::new_nonzero(Operand::from_state_offset(global::OVER)), true, done);
            };
            self.compile_loop(counter, play_fight, |to| Op::IncrementAndLoop { counter, last, cost: 0, to });
            self.bind_label(done);
        } else {
            self.compile_current_fight(until);
        }
        Operand::from_state_offset(global::OUTCOME)
    }

    /// Compiles code that plays the current fight, or the pending one of an adventure, until `until` or its end.
    fn compile_current_fight(&mut self, until: StopCondition) {
        let (end_label, pause_label) = (self.create_label(), self.create_label());
        self.emit_branch(Predicate::new_nonzero(Operand::from_state_offset(global::OVER)), true, end_label);
        self.compile_try_catch(CatchKind::End, |this| this.compile_round_loop(until, end_label, pause_label), |_| {});
        self.bind_label(end_label);
        self.compile_fight_end();
        self.bind_label(pause_label);
    }

    /// Compiles the loop over rounds and turns. It jumps to `end_label` when the fight is decided, and to `pause_label`
    /// when `until` is reached.
    fn compile_round_loop(&mut self, until: StopCondition, end_label: Label, pause_label: Label) {
        let (round, phase, turns) =
            (Operand::from_state_offset(global::ROUND), Operand::from_state_offset(global::PHASE), self.create_label());
        if let Some(adventure) = self.get_adventure() {
            self.compile_when(Predicate::new_equal(phase, Operand::from_constant(phase::NOT_STARTED)), |this| {
                this.compile_next_fight_start(adventure, end_label)
            });
        }
        let round_limit = self.compile_round_limit();
        self.compile_when(
            Predicate::new_equal(phase, Operand::from_constant(phase::NOT_STARTED)),
            Self::compile_fight_start,
        );
        let order_index = self.create_variable(Operand::ZERO).slot;
        if self.scenario.resumes {
            if self.scenario.acts_first && until != StopCondition::Turn {
                self.compile_act_in_open_turn();
            }
            self.compile_close_open_turn();
            self.emit_branch(Predicate::new_equal(phase, Operand::from_constant(phase::TURNS)), true, turns);
        }
        self.compile_when(Predicate::new_nonzero(round), |this| this.emit_jump_if_decided(end_label));

        let round_body = |this: &mut Self| {
            this.emit_set_phase(phase::ROUND_START);
            this.emit_op(Op::NewRound {});
            this.clear_delay_markers();
            this.emit_narration(EventTemplate::Round, &[]);
            let new_value = this.snapshot_operand(round.with_bounds(1, limits::ROUNDS));
            let old_value = this.compile_subtract(new_value, ONE);
            this.propagate_change(
                None,
                Dependency::Field(FieldId::ROUND),
                Some(ValueChange { trigger: Trigger::Field(FieldId::ROUND), old_value, new_value }),
            );
            this.propagate_change(None, Dependency::Field(FieldId::ACTED), None);
            this.compile_timer_tick(None, Moment::RoundStart, true);
            this.compile_wave_arrivals();
            this.compile_global_event(Trigger::RoundStart);
            this.reset_side_queue();
            this.emit_set_phase(phase::TURNS);
            // Only exact odds read `order_index`.
            if !this.scenario.plays {
                this.emit_move(Operand::new(order_index), Operand::ZERO);
            }

            this.bind_label(turns);
            this.compile_turn_loop(order_index, end_label, (until == StopCondition::Turn).then_some(pause_label));
            this.emit_jump_if_decided(end_label);

            this.emit_set_phase(phase::ROUND_END);
            this.emit_narration(EventTemplate::RoundEnd, &[]);
            let start_pc = this.get_current_pc();
            this.compile_timer_tick(None, Moment::RoundEnd, true);
            this.compile_global_event(Trigger::RoundEnd);
            this.emit_set_phase(phase::BETWEEN_ROUNDS);
            this.compile_timer_tick(None, Moment::BetweenRounds, true);
            if this.get_current_pc() != start_pc {
                this.emit_jump_if_decided(end_label);
            }
            if until == StopCondition::RoundEnd {
                this.emit_branch(Predicate::new_less(round, round_limit), true, pause_label);
            }
        };
        let last = self.materialize_slot(round_limit);
        self.compile_loop(round.slot, round_body, |to| Op::IncrementAndLoop { counter: round.slot, last, cost: 0, to });
        let outcome = self.intern_text("undecided");
        let outcome = self.materialize_slot(outcome);
        self.emit_op(Op::End { outcome });
    }

    /// Compiles the loop over the remaining turns of a round. It stops, or jumps to `end_label`, once the fight is
    /// decided.
    fn compile_turn_loop(&mut self, order_index: Slot, end_label: Label, pause_label: Option<Label>) {
        let creature = self.allocate_register();
        let actor = self.with_any_class(Operand::new(creature));
        let alternates = self.has_fight_matching(|encounter| encounter.alternates);
        // A wave that is due keeps a fight open, so the op cannot tell whether it is decided.
        let tests_outcome = alternates || self.has_fight_matching(|encounter| !encounter.waves.is_empty());
        let skips_out = !alternates && self.can_skip_out_creatures();
        let has_timers = self.may_have_timers(Duration::Turns) || self.may_have_timers(Duration::Rounds);
        let test_outcome = |this: &mut Self| _ = tests_outcome.then(|| this.emit_jump_if_decided(end_label));
        let turn_body = |this: &mut Self| {
            this.compile_specialized_turn(actor, skips_out && !has_timers, pause_label);
            test_outcome(this);
        };
        let min_side_count = if tests_outcome { 0 } else { 2 };
        test_outcome(self);
        self.compile_loop(order_index, turn_body, |to| match alternates {
            true => Op::NextScheduledTurn { creature, order_index, to },
            false => Op::NextTurn { creature, order_index, skips_out, min_side_count, to },
        });
    }

    /// Emits code that empties the queue of sides, if turns can alternate.
    fn reset_side_queue(&mut self) {
        let sides = self.scenario.encounter.into_iter().flat_map(|id| &self.program[id].sides);
        for field in sides.filter_map(|side| side.queue_position).collect::<Vec<_>>() {
            self.emit_store(None, self.get_field_offset(field), Operand::ZERO);
        }
    }

    /// Compiles the maximum number of rounds of the current fight, and returns it.
    fn compile_round_limit(&mut self) -> Operand {
        if self.get_adventure().is_none() {
            return self.compile_round_formula(self.scenario.encounter.and_then(|id| self.program[id].rounds));
        }
        let round_limit = self.create_variable(Operand::ZERO);
        self.dispatch_on_fight(|this, encounter| {
            let value = this.compile_round_formula(encounter.rounds);
            this.emit_move(round_limit, value);
        });
        round_limit
    }

    /// Compiles an encounter's `rounds` formula or its default, with a range check, and returns the value.
    fn compile_round_formula(&mut self, rounds: Option<FunctionId>) -> Operand {
        let Some(rounds) = rounds else { return Operand::from_constant(limits::DEFAULT_ROUNDS) };
        let cap = self.with_rows_suppressed(|this| this.compile_direct_call(rounds, None, &[], Destination::Value));
        let cap = self.materialize_word(cap);
        (self.scope.span, self.scope.location) = (Some(self.program[rounds].body.span), None);
        self.emit_assertion(Predicate::new_less_or_equal(ONE, cap), || {
            RuntimeError::from_message("a fight needs at least 1 round")
        });
        self.emit_assertion(Predicate::new_less_or_equal(cap, Operand::from_constant(limits::ROUNDS)), || {
            RuntimeError::from_limit_message(format!(
                "a fight may have at most {} rounds",
                format_thousands(limits::ROUNDS)
            ))
        });
        (self.scope.span, self.scope.location) = (None, None);
        self.snapshot_operand(cap)
    }

    /// Only timers, spawns and the table ask what part of the round it is.
    fn emit_set_phase(&mut self, phase: i64) {
        if self.scenario.narrated || self.reachability.cast_can_change || self.may_have_timers(Duration::Rounds) {
            self.emit_store(None, global::PHASE, Operand::from_constant(phase));
        }
    }

    /// Emits a jump to `end_label` that is taken if at most one side is active or has a wave due.
    fn emit_jump_if_decided(&mut self, end_label: Label) {
        if !self.has_fight_matching(|encounter| !encounter.waves.is_empty()) {
            return self.emit_op(Op::JumpIfDecided { to: end_label.0 });
        }
        self.compile_when(
            Predicate::new_less_or_equal(Operand::from_state_offset(global::ACTIVE_SIDE_COUNT), ONE),
            |this| {
                this.emit_chunk_call(ChunkRequest::Decide, &[]);
                this.emit_branch(Predicate::new_nonzero(Operand::from_state_offset(global::OVER)), true, end_label);
            },
        );
    }

    pub fn emit_set_turn(&mut self, actor: Operand) {
        let actor = self.materialize_slot(actor);
        self.emit_op(Op::SetTurn { creature: actor });
    }

    /// Compiles the start of the fight: the initiative rolls and the `on start` handlers.
    fn compile_fight_start(&mut self) {
        self.emit_store(None, global::PHASE, Operand::from_constant(phase::BETWEEN_ROUNDS));
        let combatants = self.compile_creature_list(None, KindId::CREATURE, QueryScope::AllSides);
        self.compile_initiative_rolls(combatants);
        self.emit_op(Op::InvalidateTurnOrder {});
        self.emit_narration(EventTemplate::Initiative, &[]);
        self.propagate_change(None, Dependency::Field(FieldId::INITIATIVE), None);
        self.compile_global_event(Trigger::Start);
    }

    /// Compiles the handlers for `trigger`: the encounter's first, then each creature's in turn order.
    fn compile_global_event(&mut self, trigger: Trigger) {
        self.compile_event_handlers(None, trigger, None);
        let classes = self.find_covering_class_range(|this, kind| {
            !this.handler_index.find_handlers(Some(kind), [trigger]).is_empty()
        });
        let creatures = self.emit_query(None, Query { classes: classes.clone(), scope: QueryScope::TurnOrder });
        self.compile_for_each(&ItemStream::from_list(creatures), NO_UNROLL, |this, creature, _| {
            this.compile_event_handlers(Some(this.narrow_classes(creature, classes.clone())), trigger, None);
        });
    }

    /// Compiles calls of the handlers of `holder` (`None` for the encounter) for `trigger`, passing `actor`. A creature
    /// that is out receives no round or turn events.
    pub fn compile_event_handlers(&mut self, holder: Option<Operand>, trigger: Trigger, actor: Option<Operand>) {
        let handler_index = self.handler_index;
        self.dispatch_on_kind(
            holder,
            Destination::Discard,
            |kind| handler_index.find_handlers(kind, [trigger]),
            |this, handlers, holder| {
                for &(_, function) in handlers.iter() {
                    let skips_if_out = holder.is_some() && !matches!(trigger, Trigger::Start | Trigger::End);
                    let out = if skips_if_out { this.emit_load(holder, header::OUT) } else { Operand::ZERO };
                    this.compile_when(Predicate::new_nonzero(out).to_negated(), |this| {
                        _ = this.compile_direct_call(
                            function,
                            holder,
                            actor.or(holder).as_slice(),
                            Destination::Discard,
                        )
                    });
                }
                Val::NOTHING
            },
        );
    }

    /// Compiles the encounter's and then the creature's handlers for the turn event `trigger` of `actor`.
    fn compile_turn_event(&mut self, actor: Operand, trigger: Trigger) {
        self.compile_event_handlers(None, trigger, Some(actor));
        self.compile_event_handlers(Some(actor), trigger, None);
    }

    /// Compiles `body` so that it ends early, without an error, if it reads an empty list while no foes remain.
    fn compile_turn_section(&mut self, body: impl FnOnce(&mut Self)) {
        self.compile_try_catch(CatchKind::NoFoes, body, Self::emit_handler_drain);
    }

    /// Returns whether skipping the turn slot of a creature that is out and anchors no timer is unobservable.
    fn can_skip_out_creatures(&self) -> bool {
        self.scenario.delay_marker.is_none() && !self.formulas.has_foreign_readers(Dependency::Field(FieldId::ACTED))
    }

    /// Compiles the turn of `actor`, with separate code for each class if there are few enough.
    fn compile_specialized_turn(&mut self, actor: Operand, is_known_active: bool, pause_label: Option<Label>) {
        let can_join_side = &self.addresses.can_join_side;
        let is_specialized = self.should_specialize()
            && can_join_side.iter().filter(|&&can_join_side| can_join_side).count() <= MAX_SPECIALIZATIONS;
        let key = |class: u32| if is_specialized { can_join_side[class as usize].then_some(class) } else { Some(0) };
        self.dispatch_on_class(actor, key, |this, key, actor| {
            key.iter().for_each(|_| this.compile_turn(actor, false, is_known_active, pause_label))
        });
    }

    /// Compiles one turn of `actor`, or only its opening if `pause_label` is `Some`. The timers of a creature that is
    /// out are still decremented.
    fn compile_turn(&mut self, actor: Operand, always_ticks: bool, is_known_active: bool, pause_label: Option<Label>) {
        let skip_label = self.create_label();
        self.propagate_change(None, Dependency::Field(FieldId::ACTED), None);
        let is_starting = Predicate::new_nonzero(self.take_delay_marker(actor)).to_negated();
        self.compile_when(is_starting, |this| this.compile_timer_tick(Some(actor), Moment::TurnStart, always_ticks));
        if !is_known_active {
            self.emit_jump_if_out(actor, skip_label);
        }
        self.emit_narration(EventTemplate::Turn, &[actor]);
        self.compile_turn_section(|this| {
            let (start_pc, done) = (this.get_current_pc(), this.create_label());
            this.compile_when(is_starting, |this| this.compile_turn_event(actor, Trigger::TurnStart));
            if this.get_current_pc() != start_pc {
                this.emit_jump_if_out(actor, done);
            }
            match pause_label {
                Some(pause_label) => this.emit_jump(pause_label),
                None => this.compile_tactics(actor),
            }
            this.bind_label(done);
        });
        self.compile_turn_end(actor, Some(skip_label));
    }

    /// Emits code that clears the delay marker of `creature`, and returns an operand that holds its previous value.
    fn take_delay_marker(&mut self, creature: Operand) -> Operand {
        let Some(offset) = self.scenario.delay_marker.and_then(|marker| self.layout.get_condition_offset(marker))
        else {
            return Operand::ZERO;
        };
        let marker = self.emit_load(Some(creature), offset);
        let marker = self.create_variable(marker);
        self.emit_store(Some(creature), offset, Operand::ZERO);
        marker
    }

    /// A delayed turn that its round did not reach is forfeited.
    fn clear_delay_markers(&mut self) {
        if self.scenario.delay_marker.is_some() {
            let creatures = self.compile_creature_list(None, KindId::CREATURE, QueryScope::AllSides);
            self.compile_for_each(&ItemStream::from_list(creatures), NO_UNROLL, |this, creature, _| {
                _ = this.take_delay_marker(creature)
            });
        }
    }

    fn emit_jump_if_out(&mut self, actor: Operand, label: Label) {
        let out = self.emit_load(Some(actor), header::OUT);
        self.emit_branch(Predicate::new_nonzero(out), true, label);
    }

    /// Compiles the action part of the turn of `actor`: its turn routine, unless its skip condition holds.
    fn compile_tactics(&mut self, actor: Operand) {
        let (skipped, done) = (self.create_label(), self.create_label());
        self.compile_formula(RoutineId::SKIPS, Some(actor), Destination::Jump(true, skipped));
        self.compile_routine_call(RoutineId::TURN, Some(actor), &Vec::new(), Destination::Discard);
        self.emit_jump(done);
        self.bind_label(skipped);
        self.emit_narration(EventTemplate::Skip, &[actor]);
        self.bind_label(done);
    }

    /// Compiles the end-of-turn handlers and timers of `actor`. A jump to `skip_label` bypasses the handlers.
    fn compile_turn_end(&mut self, actor: Operand, skip_label: Option<Label>) {
        self.compile_turn_section(|this| this.compile_turn_event(actor, Trigger::TurnEnd));
        skip_label.into_iter().for_each(|skip_label| self.bind_label(skip_label));
        self.compile_timer_tick(Some(actor), Moment::TurnEnd, true);
    }

    /// Compiles `actor.turn()`, which restores the interrupted turn afterward. An `extra` turn does not decrement
    /// `rounds:` timers twice in a round.
    pub fn compile_explicit_turn(&mut self, actor: Operand, extra: bool) {
        let (actor, previous_turn) =
            (self.with_any_class(actor), self.snapshot_operand(Operand::from_state_offset(global::TURN)));
        self.emit_set_turn(actor);
        self.emit_store(Some(actor), header::ACTED, ONE);
        self.compile_turn(actor, !extra, false, None);
        self.emit_set_turn(previous_turn);
    }

    /// Compiles the end of the open turn, if there is one.
    pub fn compile_close_open_turn(&mut self) {
        let current_creature = self.snapshot_operand(Operand::from_state_offset(global::TURN));
        self.compile_when(Predicate::new_nonzero(current_creature), |this| {
            this.compile_turn_end(this.with_any_class(current_creature), None);
            this.emit_set_turn(Operand::ZERO);
        });
    }

    /// Compiles the tactics of the creature whose turn is open, unless there is none or it is out.
    pub fn compile_act_in_open_turn(&mut self) {
        let (actor, done) = (self.snapshot_operand(Operand::from_state_offset(global::TURN)), self.create_label());
        self.emit_branch(Predicate::new_nonzero(actor), false, done);
        let actor = self.with_any_class(actor);
        self.emit_jump_if_out(actor, done);
        self.compile_turn_section(|this| this.compile_tactics(actor));
        self.bind_label(done);
    }

    /// Compiles code that runs the `on end` handlers once, if there is an outcome.
    pub fn compile_fight_end(&mut self) {
        self.compile_when(Predicate::new_equal(Operand::from_state_offset(global::OVER), ONE), |this| {
            this.emit_store(None, global::OVER, Operand::from_constant(2));
            this.compile_when(Predicate::new_nonzero(Operand::from_state_offset(global::TURN)), |this| {
                this.emit_set_turn(Operand::ZERO)
            });
            this.compile_try_catch(CatchKind::End, |this| this.compile_global_event(Trigger::End), |_| {});
            this.emit_narration(EventTemplate::End, &[]);
            if this.get_adventure().is_some() {
                this.compile_fight_exit();
            }
        });
    }
}
