//! Compiles change propagation: recomputing dependent formulas, emitting events and queuing handlers.

use std::ops::Range;

use super::Compiler;
use super::builder::Destination;
use super::calls::MAX_SPECIALIZATIONS;
use super::chunks::ChunkRequest;
use super::dependencies::{Dependency, StaleFormulas};
use super::iteration::{ItemStream, NO_UNROLL};
use super::numbers::Predicate;
use super::operand::{Operand, Val};
use super::settings::get_field_formulas;
use crate::bytecode::{EventTemplate, Moment, Op, Query, QueryScope, global, header};
use crate::diagnostic::format_thousands;
use crate::limits;
use crate::program::*;
use crate::value::RuntimeError;

/// The old and new value of an observed field or condition.
#[derive(Clone, Copy)]
pub struct ValueChange {
    pub trigger: Trigger,
    pub old_value: Operand,
    pub new_value: Operand,
}

/// The work that may remain after one holder's formulas are recomputed.
#[derive(Clone, Copy, Default)]
struct PendingUpdates {
    needs_fixpoint: bool,
    needs_handlers: bool,
}

const TRUE: Operand = Operand::from_constant(1);

impl Compiler<'_, '_> {
    /// Returns whether timers of `duration` can exist. A resumed fight can have any.
    pub fn may_have_timers(&self, duration: Duration) -> bool {
        self.scenario.resumes || self.reachability.durations.contains(&duration)
    }

    /// Compiles the decrement of the timers for `moment` that are anchored to `creature` (`None` for the round), and
    /// the propagation of expired conditions.
    pub fn compile_timer_tick(&mut self, creature: Option<Operand>, moment: Moment, always: bool) {
        let duration = if moment == Moment::TurnEnd { Duration::Turns } else { Duration::Rounds };
        if !self.may_have_timers(duration) {
            return;
        }
        let creature = self.materialize_slot(creature.unwrap_or(Operand::ZERO));
        let affected_creatures = self.emit_with_result(|dst| Op::TickTimers { dst, creature, moment, always });
        let is_condition = |dependency| matches!(dependency, Dependency::Condition(_));
        if self.formulas.has_reader_matching(is_condition) {
            self.compile_when(Predicate::new_nonzero(affected_creatures), |this| {
                let mut pending = this.recompute_for_each(
                    affected_creatures,
                    0..this.layout.classes.len() as u32,
                    StaleFormulas::All,
                );
                if let Some(&dependency) = this.formulas.foreign.iter().find(|&&dependency| is_condition(dependency)) {
                    pending.needs_fixpoint |= this.mark_formulas_dirty(dependency);
                }
                this.compile_pending_updates(pending);
            });
        }
    }

    /// Compiles the propagation of a change to `dependency` of `holder` (`None` for the encounter), inline or as a call
    /// of a shared chunk.
    pub fn propagate_change(&mut self, holder: Option<Operand>, dependency: Dependency, change: Option<ValueChange>) {
        if !self.should_outline_propagation(holder, dependency, change.map(|change| change.trigger)) {
            return self.propagate_change_inline(holder, dependency, change);
        }
        let (classes, trigger) = (holder.map(|holder| holder.get_class_range()), change.map(|change| change.trigger));
        let words: Vec<Operand> = holder
            .into_iter()
            .chain(change.iter().flat_map(|value_change| [value_change.old_value, value_change.new_value]))
            .collect();
        self.emit_chunk_call(
            ChunkRequest::PropagateChange { classes, dependency, trigger, flags: self.scope.flags },
            &words,
        );
    }

    /// Returns whether the propagation code is large enough to compile once as a chunk instead of at each assignment.
    fn should_outline_propagation(
        &self,
        holder: Option<Operand>,
        dependency: Dependency,
        trigger: Option<Trigger>,
    ) -> bool {
        let is_long =
            |kind| self.formulas.get_recompute_plan(kind, StaleFormulas::After(dependency)).len() > MAX_SPECIALIZATIONS;
        let is_large = match holder {
            Some(creature) => {
                self.has_many_kinds(creature)
                    || self.iter_kinds_in(creature.get_class_range()).any(|(_, kind)| is_long(Some(kind)))
            }
            None => is_long(None),
        };
        is_large || trigger.is_some_and(|trigger| self.handler_index.count_handlers(trigger) > MAX_SPECIALIZATIONS)
    }

    /// The same as [`Compiler::propagate_change`], but always inline.
    pub fn propagate_change_inline(
        &mut self,
        holder: Option<Operand>,
        dependency: Dependency,
        change: Option<ValueChange>,
    ) {
        let needs_fixpoint = self.mark_formulas_dirty(dependency);
        let pending = self.recompute_stale_formulas(holder, StaleFormulas::After(dependency), change);
        self.compile_pending_updates(PendingUpdates {
            needs_fixpoint: needs_fixpoint || pending.needs_fixpoint,
            ..pending
        });
    }

    /// If another holder's formula reads `dependency`, emits a store to the dirty flag. Returns whether it did.
    pub fn mark_formulas_dirty(&mut self, dependency: Dependency) -> bool {
        let has_foreign_readers = self.formulas.has_foreign_readers(dependency);
        if has_foreign_readers {
            self.emit_store(None, global::FORMULAS_DIRTY, TRUE);
        }
        has_foreign_readers
    }

    /// Emits the calls of the fixpoint iteration and the handler queue that `pending` requires.
    fn compile_pending_updates(&mut self, pending: PendingUpdates) {
        if pending.needs_fixpoint {
            self.compile_when(Predicate::new_nonzero(Operand::from_state_offset(global::FORMULAS_DIRTY)), |this| {
                _ = this.emit_chunk_call(ChunkRequest::Fixpoint, &[])
            });
        }
        if pending.needs_handlers || pending.needs_fixpoint {
            self.emit_handler_drain();
        }
    }

    /// Emits code that runs the queued handlers, unless one is already running.
    pub fn emit_handler_drain(&mut self) {
        if self.handler_index.has_change_handlers {
            self.compile_guarded(
                |this, skip| this.emit_op(Op::JumpIfHandlers { pending: false, to: skip.0 }),
                |this| _ = this.emit_chunk_call(ChunkRequest::RunHandlers, &[]),
            );
        }
    }

    /// Compiles the recomputation of the `stale` formulas of `holder`, and queues the handlers of each changed value.
    /// Returns the work that remains.
    fn recompute_stale_formulas(
        &mut self,
        holder: Option<Operand>,
        stale: StaleFormulas,
        change: Option<ValueChange>,
    ) -> PendingUpdates {
        let (formulas, mut pending) = (self.formulas, PendingUpdates::default());
        let kinds = holder.iter().flat_map(|creature| self.iter_kinds_in(creature.get_class_range()));
        let kinds: Vec<Option<KindId>> = kinds.map(|(_, kind)| Some(kind)).chain([None]).collect();
        let updates_by_kind = |kind| {
            let plan = formulas.get_recompute_plan(kind, stale);
            let dependent_triggers = plan.iter().map(|&field| Trigger::Field(field));
            (
                kind,
                (
                    self.handler_index
                        .find_handlers(kind, change.map(|change| change.trigger).into_iter().chain(dependent_triggers)),
                    plan,
                ),
            )
        };
        let updates_by_kind: rustc_hash::FxHashMap<_, _> = kinds.into_iter().map(updates_by_kind).collect();
        let is_read_by_formula = matches!(stale, StaleFormulas::After(dependency) if formulas.has_foreign_readers(dependency))
            || updates_by_kind.values().any(|(_, plan)| !plan.is_empty());
        holder.filter(|_| is_read_by_formula).into_iter().for_each(|creature| self.emit_regroup(creature));
        self.dispatch_on_kind(
            holder,
            Destination::Discard,
            |kind| &updates_by_kind[&kind],
            |this, (handlers, plan), holder| {
                let mut changes: Vec<ValueChange> = change.into_iter().collect();
                for &field in plan.iter() {
                    let (old_value, new_value) = this.recompute_field(holder, field);
                    changes.push(ValueChange { trigger: Trigger::Field(field), old_value, new_value });
                    pending.needs_fixpoint |= formulas.has_foreign_readers(Dependency::Field(field));
                }
                for &(trigger, function) in handlers {
                    changes
                        .iter()
                        .filter(|change| change.trigger == trigger)
                        .for_each(|&change| this.compile_enqueue_handler(holder, function, change));
                    pending.needs_handlers = true;
                }
                Val::NOTHING
            },
        );
        pending
    }

    /// Compiles a loop that recomputes the `stale` formulas of each of `creatures`, whose classes are within `classes`.
    fn recompute_for_each(&mut self, creatures: Operand, classes: Range<u32>, stale: StaleFormulas) -> PendingUpdates {
        let mut pending = PendingUpdates::default();
        self.compile_for_each(&ItemStream::from_list(creatures), NO_UNROLL, |this, creature, _| {
            pending = this.recompute_stale_formulas(Some(this.narrow_classes(creature, classes.clone())), stale, None);
        });
        pending
    }

    /// Compiles the recomputation of the `stale` formulas of every creature that has any.
    fn recompute_for_all_creatures(&mut self, stale: StaleFormulas) {
        let classes = self
            .find_covering_class_range(|this, kind| !this.formulas.get_recompute_plan(Some(kind), stale).is_empty());
        let creatures = self.emit_query(None, Query { classes: classes.clone(), scope: QueryScope::AllCreated });
        self.recompute_for_each(creatures, classes, stale);
    }

    /// Returns the smallest range that contains every class whose kind satisfies `predicate`.
    pub fn find_covering_class_range(&self, predicate: impl Fn(&Self, KindId) -> bool) -> Range<u32> {
        self.iter_kinds_in(0..self.layout.classes.len() as u32)
            .filter(|&(_, kind)| predicate(self, kind))
            .map(|(class_range, _)| class_range)
            .reduce(|first, last| first.start..last.end)
            .unwrap_or(0..0)
    }

    /// Compiles the recomputation of the cross-creature formulas of a new `creature`, with events suppressed.
    pub fn recompute_for_new_creature(&mut self, creature: Operand) {
        let kinds = creature.get_class_range().map(|class| Some(self.layout.classes[class as usize].kind));
        if kinds.into_iter().any(|kind| !self.formulas.get_recompute_plan(kind, StaleFormulas::Foreign).is_empty()) {
            self.emit_op(Op::SuppressEvents { suppressed: true });
            self.recompute_stale_formulas(Some(creature), StaleFormulas::Foreign, None);
            self.emit_op(Op::SuppressEvents { suppressed: false });
        }
    }

    /// Compiles the recomputation of every formula, as required after a `set` in a play session.
    pub fn recompute_all_formulas(&mut self) {
        self.recompute_stale_formulas(None, StaleFormulas::All, None);
        self.recompute_for_all_creatures(StaleFormulas::All);
        self.compile_pending_updates(PendingUpdates { needs_fixpoint: true, needs_handlers: true });
    }

    /// Compiles a loop that recomputes the cross-creature formulas until none changes, and fails after
    /// `limits::PROPAGATION_STEPS` iterations.
    pub fn compile_fixpoint_loop(&mut self) {
        let (converged, iteration) = (self.create_label(), self.create_variable(Operand::ZERO).slot);
        let last = self.materialize_slot(Operand::from_constant(limits::PROPAGATION_STEPS));
        let iteration_body = |this: &mut Self| {
            this.emit_store(None, global::FORMULAS_DIRTY, Operand::ZERO);
            this.recompute_stale_formulas(None, StaleFormulas::Foreign, None);
            this.compile_guarded(Self::emit_jump_if_formulas_unchanged, |this| {
                this.recompute_for_all_creatures(StaleFormulas::Foreign)
            });
            this.emit_branch(
                Predicate::new_nonzero(Operand::from_state_offset(global::FORMULAS_DIRTY)),
                false,
                converged,
            );
        };
        self.compile_loop(iteration, iteration_body, |to| Op::IncrementAndLoop {
            counter: iteration,
            last,
            cost: 0,
            to,
        });
        self.emit_nonconvergence_error();
        self.bind_label(converged);
    }

    /// Emits the error for a fixpoint iteration that does not converge, located at the first cross-creature formula.
    fn emit_nonconvergence_error(&mut self) {
        let program = self.program;
        let formula = self.iter_kinds_in(0..self.layout.classes.len() as u32).find_map(|(_, kind)| {
            let field = *self.formulas.get_recompute_plan(Some(kind), StaleFormulas::Foreign).first()?;
            program.resolve_version(*get_field_formulas(&program[field]).first()?, Some(kind))
        });
        (self.scope.span, self.scope.location) = (formula.map(|formula| program[formula].body.span), None);
        let limit = format_thousands(limits::PROPAGATION_STEPS);
        self.emit_error(
            RuntimeError::from_limit_message(format!(
                "formulas that read other creatures were still changing after the limit of {limit} tries"
            ))
            .with_help("look for an `out when` that stops being true once the creature is out"),
        );
    }

    /// Compiles the loop that calls queued handlers until the queue is empty.
    pub fn compile_handler_loop(&mut self) {
        let (next, done) = (self.create_label(), self.create_label());
        self.emit_store(None, global::RUNNING_HANDLERS, TRUE);
        self.bind_label(next);
        self.emit_op(Op::CallNextHandler { to: done.0 });
        self.emit_jump(next);
        self.bind_label(done);
        self.emit_store(None, global::RUNNING_HANDLERS, Operand::ZERO);
    }

    /// Emits code that queues the handler `function` for `holder` if `new_value` differs from `old_value`.
    fn compile_enqueue_handler(
        &mut self,
        holder: Option<Operand>,
        function: FunctionId,
        ValueChange { trigger, old_value, new_value }: ValueChange,
    ) {
        let ty = if let Trigger::Field(field) = trigger { &self.program[field].ty } else { &Type::Bool };
        // A `Bool` triggers its handlers only when it becomes true.
        let has_changed = self.compile_comparison(
            if *ty == Type::Bool { Comparison::Less } else { Comparison::NotEqual },
            old_value.into(),
            new_value.into(),
            ty,
        );
        self.compile_when(has_changed, |this| {
            // The encounter's handlers have no receiver, so the values come first.
            let [creature, old_value, new_value] = holder
                .map_or([old_value, new_value, new_value], |creature| [creature, old_value, new_value])
                .map(|word| this.materialize_slot(word));
            let chunk = this.request_chunk(ChunkRequest::Callback(function));
            this.emit_op(Op::EnqueueHandler { creature, old_value, new_value, chunk });
        });
    }

    /// Compiles the recomputation and store of `field`: a pool's size, a threshold or `out`. Returns the old and new
    /// value, which are both 0 for an unobserved `out`.
    pub fn recompute_field(&mut self, holder: Option<Operand>, field: FieldId) -> (Operand, Operand) {
        let (offset, creature) = (self.get_field_offset(field), holder.unwrap_or(Operand::ZERO));
        let new_value = match self.program[field].category {
            FieldCategory::Pool { size, .. } => {
                let size = self.compile_formula(size, holder, Destination::Value);
                return self.emit_pool_resize(holder, field, size);
            }
            FieldCategory::When { condition: test } if field == FieldId::OUT && !self.is_observed(field) => {
                let (not_out, done) = (self.create_label(), self.create_label());
                self.compile_formula(test, holder, Destination::Jump(false, not_out));
                self.emit_set_out(creature, TRUE);
                self.emit_jump(done);
                self.bind_label(not_out);
                let out = self.emit_load(holder, header::OUT);
                self.compile_when(Predicate::new_nonzero(out), |this| this.emit_set_out(creature, Operand::ZERO));
                self.bind_label(done);
                return (Operand::ZERO, Operand::ZERO);
            }
            FieldCategory::When { condition: test } => self.compile_formula(test, holder, Destination::Value),
            _ => self.compile_field_read(holder, field, Part::Value, Destination::Value),
        };
        let [new_value, old_value] =
            [self.materialize_word(new_value), self.emit_load(holder, offset)].map(|word| self.snapshot_operand(word));
        if matches!(self.program[field].category, FieldCategory::Every { .. }) {
            self.emit_store(holder, offset, new_value);
            if self.scenario.narrated {
                let next = self.compile_field_operand(holder, field, Part::Next);
                let (old_next, unchanged, has_changed) =
                    (self.emit_load(holder, offset + 1), self.create_label(), self.create_label());
                self.emit_branch(Predicate::new_equal(old_value, new_value), false, has_changed);
                self.emit_branch(Predicate::new_equal(old_next, next), true, unchanged);
                self.bind_label(has_changed);
                self.emit_store(holder, offset + 1, next);
                self.emit_event_op(EventTemplate::Change(field), &[creature, old_value, new_value, next]);
                self.bind_label(unchanged);
            }
            return (old_value, new_value);
        }
        self.compile_when(Predicate::new_equal(old_value, new_value).to_negated(), |this| {
            if field == FieldId::OUT {
                this.emit_set_out(creature, new_value)
            } else {
                this.emit_store(holder, offset, new_value)
            }
            this.emit_narration(EventTemplate::Change(field), &[creature, old_value, new_value]);
            this.mark_formulas_dirty(Dependency::Field(field));
        });
        (old_value, new_value)
    }

    fn emit_set_out(&mut self, creature: Operand, out: Operand) {
        let (creature, out) = (self.materialize_slot(creature), self.materialize_slot(out));
        self.emit_op(Op::SetOut { creature, out });
    }
}
