//! Compiles assignments to stats and pools, and gaining and losing conditions.

use super::Compiler;
use super::builder::Destination;
use super::dependencies::Dependency;
use super::numbers::Predicate;
use super::operand::{Operand, Val};
use super::propagation::ValueChange;
use crate::bytecode::{EventTemplate, Op, Slot, header};
use crate::program::*;
use crate::value::RuntimeError;

impl Compiler<'_, '_> {
    /// Returns whether a change to `field` is visible beyond the holder's own formulas: to narration, a handler or
    /// another creature's formula.
    pub fn is_observed(&self, field: FieldId) -> bool {
        self.scenario.narrated
            || self.handler_index.count_handlers(Trigger::Field(field)) > 0
            || self.formulas.has_foreign_readers(Dependency::Field(field))
    }

    /// Compiles the assignment of `value` to `place` with `operator`, and the propagation of the change.
    pub fn compile_field_assignment(&mut self, place: &Place, operator: Assign, value: &Expr) {
        let mut values = self.compile_values(place.receiver.as_deref().into_iter().chain([value]));
        let holder = place
            .receiver
            .as_ref()
            .map(|_| self.materialize_word(values.remove(0)))
            .map(|holder| self.snapshot_operand(holder));
        let (field, assigned, offset) = (place.field, values[0], self.get_field_offset(place.field));
        let (ty, ladder_names) = (&self.program[field].ty, self.find_ladders(value));
        let (old_value, new_value) = match (self.program[field].category, place.part) {
            (FieldCategory::Pool { size: formula, .. }, Part::Max) => {
                holder.into_iter().for_each(|holder| self.emit_resize_guard(holder, formula));
                let size = self.emit_load(holder, offset + 1);
                let size = self.apply_assignment_operator(operator, size.into(), assigned, ty);
                self.emit_pool_resize(holder, field, size)
            }
            (FieldCategory::Pool { .. }, _) => {
                let amount = self.materialize_word(assigned);
                return self.compile_pool_assignment(holder, field, operator, amount, ladder_names);
            }
            _ => {
                let old_value = if field == FieldId::NAME {
                    self.compile_field_operand(holder, field, Part::Value)
                } else {
                    self.emit_load(holder, offset)
                };
                let old_value = self.snapshot_operand(old_value);
                let known_value = self.find_known_stat(holder, field).unwrap_or(old_value.into());
                let value = self.apply_assignment_operator(operator, known_value, assigned, ty);
                let value = self.lower_element(value);
                let new_value = self.materialize_word(value);
                let new_value = self.snapshot_operand(new_value);
                self.emit_store(holder, offset, new_value);
                self.remember_stat(holder, field, if let Val::Deferred(_) = value { new_value.into() } else { value });
                if let (Some(creature), FieldId::INITIATIVE | FieldId::ACTED) = (holder, field) {
                    let old_initiative = if field == FieldId::INITIATIVE {
                        old_value
                    } else {
                        self.emit_load(holder, header::INITIATIVE)
                    };
                    let [creature, old_initiative] = [creature, old_initiative].map(|word| self.materialize_slot(word));
                    self.emit_op(Op::UpdateTurnOrder { creature, old_initiative });
                }
                self.emit_change_event(holder, field, old_value, new_value, ladder_names);
                (old_value, new_value)
            }
        };
        self.propagate_change(
            holder,
            Dependency::Field(field),
            Some(ValueChange { trigger: Trigger::Field(field), old_value, new_value }),
        );
    }

    /// Emits a run-time error for the case that the kind of `creature` derives the pool's size from `formula`. The
    /// checker cannot detect this through a base-kind reference.
    fn emit_resize_guard(&mut self, creature: Operand, formula: RoutineId) {
        let program = self.program;
        let name = &program[formula].decl.name;
        let find_formula_owner = |kind| program[program.resolve_live_formula(formula, kind)?].owner;
        self.dispatch_on_kind(Some(creature), Destination::Discard, find_formula_owner, |this, owner, _| {
            if let Some(kind) = *owner {
                let message = format!("in the kind `{}`, `{name}.max` follows a formula", program[kind].decl.name);
                let help = "test the creature's kind with `is`, and change a stat that the formula reads";
                this.emit_error(RuntimeError::from_message(message).with_help(help));
            }
            Val::NOTHING
        });
    }

    /// If the scenario narrates, emits a change event for `field` that runs when `old_value` differs from `new_value`.
    fn emit_change_event(
        &mut self,
        holder: Option<Operand>,
        field: FieldId,
        old_value: Operand,
        new_value: Operand,
        ladder_names: Vec<String>,
    ) {
        if self.scenario.narrated {
            let has_changed = self.compile_comparison(
                Comparison::NotEqual,
                old_value.into(),
                new_value.into(),
                &self.program[field].ty,
            );
            self.compile_when(has_changed, |this| {
                this.emit_ladder_use(ladder_names);
                this.emit_event_op(
                    EventTemplate::Change(field),
                    &[holder.unwrap_or(Operand::ZERO), old_value, new_value],
                );
            });
        }
    }

    /// Compiles `=`, `+=` or `-=` of `amount` on the pool `field`, clamped between 0 and its size, and the propagation
    /// of the change.
    fn compile_pool_assignment(
        &mut self,
        holder: Option<Operand>,
        field: FieldId,
        operator: Assign,
        amount: Operand,
        ladder_names: Vec<String>,
    ) {
        let (offset, done) = (self.get_field_offset(field), self.create_label());
        let old_value = self.compile_field_operand(holder, field, Part::Value);
        let old_value = self.snapshot_operand(old_value);
        if operator == Assign::Subtract {
            // Most pools affect formulas only when they become empty.
            let only_emptiness_matters =
                !self.is_observed(field) && !self.formulas.has_reader_matching(|cell| cell == Dependency::Field(field));
            let (creature, amount, next) = (
                self.materialize_slot(holder.unwrap_or(Operand::ZERO)),
                self.materialize_slot(amount),
                self.create_label(),
            );
            self.emit_op(Op::SubtractFromPool { creature, field: Slot::from_state_offset(offset), amount, to: next.0 });
            if only_emptiness_matters {
                self.emit_jump(done);
            }
            self.bind_label(next);
        } else {
            let size = self.compile_field_operand(holder, field, Part::Max);
            let new_value = if operator == Assign::Set {
                let new_value = self.compile_clamp(amount, Operand::ZERO, size);
                self.emit_recorded_loss(holder, offset, old_value, new_value);
                new_value
            } else {
                let headroom = self.compile_subtract(size, old_value).with_bounds(0, i64::MAX);
                let added = self.compile_clamp(amount, Operand::ZERO, headroom);
                self.compile_add(old_value, added)
            };
            self.emit_store(holder, offset, new_value);
        }
        let new_value = self.emit_load(holder, offset);
        let new_value = self.snapshot_operand(new_value);
        self.emit_change_event(holder, field, old_value, new_value, ladder_names);
        self.propagate_change(
            holder,
            Dependency::Field(field),
            Some(ValueChange { trigger: Trigger::Field(field), old_value, new_value }),
        );
        self.bind_label(done);
    }

    /// In code for simulation, precedes a store of `new_value` to the pool at `offset` with a subtraction of any decrease
    /// from `old_value`, because the VM records damage only in a subtraction.
    fn emit_recorded_loss(&mut self, holder: Option<Operand>, offset: u32, old_value: Operand, new_value: Operand) {
        let Some(holder) = holder.filter(|_| self.scenario.plays && !self.scenario.narrated) else { return };
        let amount = self.compile_subtract(old_value, new_value);
        let (creature, amount, next) =
            (self.materialize_slot(holder), self.materialize_slot(amount), self.create_label());
        self.emit_op(Op::SubtractFromPool { creature, field: Slot::from_state_offset(offset), amount, to: next.0 });
        self.bind_label(next);
    }

    /// Emits code that sets the size of the pool `field` to `size`, preserving the amount lost. Returns the pool's old
    /// and new value.
    pub fn emit_pool_resize(&mut self, holder: Option<Operand>, field: FieldId, size: Val) -> (Operand, Operand) {
        let (offset, size) = (self.get_field_offset(field), self.materialize_word(size));
        let size = self.compile_max(size, Operand::ZERO);
        let [size, old_value, old_size] = [size, self.emit_load(holder, offset), self.emit_load(holder, offset + 1)]
            .map(|word| self.snapshot_operand(word));
        let lost = self.compile_subtract(old_size, old_value);
        let remaining = self.compile_subtract(size, lost);
        let new_value = self.compile_max(remaining, Operand::ZERO);
        self.emit_recorded_loss(holder, offset, old_value, new_value);
        self.emit_store(holder, offset, new_value);
        self.compile_when(Predicate::new_equal(size, old_size).to_negated(), |this| {
            this.emit_store(holder, offset + 1, size);
            this.emit_narration(EventTemplate::Change(field), &[holder.unwrap_or(Operand::ZERO), old_value, new_value]);
            this.mark_formulas_dirty(Dependency::Field(field));
        });
        (old_value, new_value)
    }

    /// Compiles gaining `condition` on `creature` for `duration`. `amount` is the number of turns or rounds.
    pub fn compile_gain(
        &mut self,
        creature: Operand,
        condition: ConditionId,
        duration: Duration,
        amount: Option<Operand>,
    ) {
        let Some(offset) = self.layout.get_condition_offset(condition) else { return };
        let (amount, creature) =
            (self.materialize_slot(amount.unwrap_or(Operand::ZERO)), self.snapshot_operand(creature));
        let has_condition = |this: &mut Self| {
            let word = this.emit_load(Some(creature), offset);
            let has_condition = this.compile_predicate(Predicate::new_nonzero(word), Destination::Value);
            this.materialize_word(has_condition)
        };
        let (old_value, slot) = (has_condition(self), self.materialize_slot(creature));
        self.emit_op(Op::GainCondition { creature: slot, amount, condition, duration });
        let new_value = if duration == Duration::Lasting { Operand::from_constant(1) } else { has_condition(self) };
        self.propagate_condition_change(creature, condition, old_value, new_value);
    }

    /// Compiles the removal of `condition` from `creature`, which does nothing unless `creature` has it.
    pub fn compile_lose(&mut self, creature: Operand, condition: ConditionId) {
        let Some(offset) = self.layout.get_condition_offset(condition) else { return };
        let creature = self.snapshot_operand(creature);
        let word = self.emit_load(Some(creature), offset);
        self.compile_when(Predicate::new_nonzero(word), |this| {
            let slot = this.materialize_slot(creature);
            this.emit_op(Op::LoseCondition { creature: slot, condition });
            this.propagate_condition_change(creature, condition, Operand::from_constant(1), Operand::ZERO);
        });
    }

    fn propagate_condition_change(
        &mut self,
        creature: Operand,
        condition: ConditionId,
        old_value: Operand,
        new_value: Operand,
    ) {
        let change = ValueChange { trigger: Trigger::Condition(condition), old_value, new_value };
        self.propagate_change(Some(creature), Dependency::Condition(condition), Some(change));
    }
}
