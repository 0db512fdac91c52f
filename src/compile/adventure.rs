//! Compiles the transitions between the fights of an adventure.
//!
//! The body runs up to its next `fight("…")` call as soon as a fight ends. That fight is set up when its first round is
//! about to start. The state therefore has an outcome only when the whole adventure has ended.

use super::Compiler;
use super::builder::{Destination, Label};
use super::chunks::ChunkRequest;
use super::numbers::Predicate;
use super::operand::Operand;
use crate::bytecode::{CatchKind, EventTemplate, Op, global, phase};
use crate::diagnostic::format_thousands;
use crate::limits;
use crate::program::*;
use crate::value::RuntimeError;

const ONE: Operand = Operand::from_constant(1);

impl<'p> Compiler<'p, '_> {
    /// Returns the scenario's adventure, if it is one.
    pub fn get_adventure(&self) -> Option<&'p Adventure> {
        self.program[self.scenario.encounter?].adventure.as_ref()
    }

    fn get_synthetic_stat(&self, field: FieldId) -> Operand {
        Operand::from_state_offset(self.get_field_offset(field))
    }

    /// Compiles `body` for each encounter that the scenario can play. Only that of the current one runs.
    pub fn dispatch_on_fight(&mut self, mut body: impl FnMut(&mut Self, &'p Encounter)) {
        let (program, adventure) = (self.program, self.get_adventure());
        for fight in self.scenario.encounter.into_iter().flat_map(|id| program.list_fights(id)) {
            let index = Operand::from_constant(fight.0.into());
            let current = adventure.map_or(index, |it| self.get_synthetic_stat(it.stats.current_encounter));
            self.compile_when(Predicate::new_equal(current, index), |this| body(this, &program[fight]));
        }
    }

    /// Compiles code that starts the body if it has not started, and then sets up the pending fight. It jumps to
    /// `exit_label` if the body ends instead.
    pub fn compile_next_fight_start(&mut self, adventure: &Adventure, exit_label: Label) {
        let pending_call = self.get_synthetic_stat(adventure.stats.pending_call);
        self.compile_when(Predicate::new_nonzero(pending_call).to_negated(), |this| {
            let outcome = this.intern_text("undecided");
            this.emit_store(None, global::OUTCOME, outcome);
            this.emit_chunk_call(ChunkRequest::ResumeAdventure, &[]);
            this.emit_branch(Predicate::new_nonzero(Operand::from_state_offset(global::OVER)), true, exit_label);
        });
        self.emit_chunk_call(ChunkRequest::SetUpFight, &[]);
    }

    /// Compiles code that replaces the creatures and the map of the last fight with those of the pending one.
    pub fn compile_fight_setup(&mut self) {
        let Some(adventure @ Adventure { stats, calls, .. }) = self.get_adventure() else { return };
        let [pending_call, current_encounter, fight_count, earlier_rounds] =
            [stats.pending_call, stats.current_encounter, stats.fight_count, stats.earlier_rounds]
                .map(|field| self.get_synthetic_stat(field));
        let decl = &self.program[adventure.function].decl;
        (self.scope.span, self.scope.location) = (decl.span, None);
        self.emit_assertion(Predicate::new_less(fight_count, Operand::from_constant(limits::FIGHTS as i64)), || {
            let limit = format_thousands(limits::FIGHTS);
            RuntimeError::from_limit_message(format!("this adventure has not ended after the limit of {limit} fights"))
                .with_help("give its `repeat` a lower count, or leave the loop with `break` or `end`")
        });
        (self.scope.span, self.scope.location) = (None, None);

        for (call, encounter) in (1..).zip(calls) {
            self.compile_when(Predicate::new_equal(pending_call, Operand::from_constant(call)), |this| {
                this.emit_move(current_encounter, Operand::from_constant(encounter.0.into()))
            });
        }
        // The cast was created on the map of the first call, so initial values may refer to its squares.
        let is_other_map = self.compile_predicate(
            Predicate::new_equal(current_encounter, Operand::from_constant(calls[0].0.into())).to_negated(),
            Destination::Value,
        );
        let is_other_map = self.materialize_word(is_other_map);
        let replaces_map = self.compile_add(is_other_map, fight_count);
        let replaces_map = self.snapshot_operand(replaces_map);
        let round = Operand::from_state_offset(global::ROUND);
        for (total, increment) in [(fight_count, ONE), (earlier_rounds, round)] {
            let sum = self.compile_add(total, increment);
            self.emit_move(total, sum);
        }
        self.emit_move(round, Operand::ZERO);
        self.emit_narration(EventTemplate::FightStart, &[]);

        let includes_squares = self.materialize_slot(replaces_map);
        self.emit_op(Op::RetireCast { includes_squares });
        self.emit_op(Op::SuppressEvents { suppressed: true });
        self.scope.flags.is_initializing = true;
        self.dispatch_on_fight(|this, encounter| {
            for wave in &encounter.waves {
                if let WaveSchedule::When { has_arrived, .. } = wave.schedule {
                    this.emit_store(None, this.get_field_offset(has_arrived), Operand::ZERO);
                }
            }
            if let Some(map) = &encounter.map {
                this.compile_when(Predicate::new_nonzero(replaces_map), |this| this.compile_square_creation(map));
            }
            this.compile_side_population(encounter, |_| true);
        });
        self.scope.flags.is_initializing = false;
        self.emit_op(Op::SuppressEvents { suppressed: false });
        self.recompute_all_formulas();
    }

    /// Compiles what follows the `on end` handlers of a fight: the adventure stops if the fight's first side is beaten,
    /// and otherwise resumes.
    pub fn compile_fight_exit(&mut self) {
        let (is_beaten, done) = (self.create_label(), self.create_label());
        // An `end` that a test or a command reaches between two fights ends the adventure.
        let (current_phase, not_started) =
            (Operand::from_state_offset(global::PHASE), Operand::from_constant(phase::NOT_STARTED));
        self.emit_branch(Predicate::new_equal(current_phase, not_started), true, is_beaten);
        self.emit_event_op(EventTemplate::FightRecord, &[]);
        self.dispatch_on_fight(|this, encounter| {
            let Some((first_side, other_sides)) = encounter.sides.split_first() else { return };
            let is_outcome = |this: &mut Self, side: &Side| {
                let (outcome, name) = (Operand::from_state_offset(global::OUTCOME), this.intern_text(&side.name));
                this.compile_comparison(Comparison::Equal, outcome.into(), name.into(), &Type::Text)
            };
            let has_lost = is_outcome(this, first_side).to_negated();
            this.compile_when(has_lost, |this| this.compile_jump_if_beaten(encounter, &first_side.name, is_beaten));
            for side in other_sides {
                let has_won = is_outcome(this, side);
                this.emit_branch(has_won, true, is_beaten);
            }
        });
        self.emit_store(None, global::OVER, Operand::ZERO);
        self.emit_store(None, global::PHASE, not_started);
        self.emit_chunk_call(ChunkRequest::ResumeAdventure, &[]);
        self.emit_jump(done);
        self.bind_label(is_beaten);
        self.emit_narration(EventTemplate::AdventureEnd, &[]);
        self.bind_label(done);
    }

    /// Compiles code that ends the timed conditions and runs the body up to its next call. If the body ends instead,
    /// so does the adventure, with the text of its `end` or else the last outcome.
    pub fn compile_adventure_resumption(&mut self) {
        let Some(adventure) = self.get_adventure() else { return };
        let pending_call = self.get_synthetic_stat(adventure.stats.pending_call);
        let resume = |this: &mut Self| {
            if this.may_have_timers(Duration::Turns) || this.may_have_timers(Duration::Rounds) {
                this.compile_when(Predicate::new_nonzero(pending_call), |this| {
                    this.emit_op(Op::ExpireTimers {});
                    this.recompute_all_formulas();
                });
            }
            let done = this.create_label();
            if this.scenario.resumes {
                this.compile_when(Predicate::new_less(pending_call, Operand::ZERO), |this| {
                    let complement = this.compile_subtract(Operand::from_constant(-1), pending_call);
                    this.emit_move(pending_call, complement);
                    this.emit_jump(done);
                });
            }
            this.emit_chunk_call(ChunkRequest::Callback(adventure.function), &[]);
            this.bind_label(done);
        };
        self.compile_try_catch(CatchKind::End, resume, |this| this.emit_move(pending_call, Operand::ZERO));
        self.compile_when(Predicate::new_nonzero(pending_call).to_negated(), |this| {
            this.emit_store(None, global::OVER, Operand::from_constant(2));
            this.emit_narration(EventTemplate::AdventureEnd, &[]);
        });
    }
}
