//! Compiles the creation of one creature: an entry, a copy, a spawn or a square.

use super::Compiler;
use super::builder::Destination;
use super::chunks::ChunkRequest;
use super::dependencies::{Dependency, StaleFormulas};
use super::layout::get_initializer_offset;
use super::numbers::Predicate;
use super::operand::{Operand, Val};
use crate::bytecode::{EventTemplate, Op, UNINITIALIZED, global, header, phase};
use crate::program::*;
use crate::value::{Operation, RuntimeError};

impl Compiler<'_, '_> {
    pub fn get_entry_class(&self, entry: EntryId) -> u32 {
        self.addresses.classes[&(self.program[entry].kind, Some(entry))]
    }

    pub fn emit_set_side(&mut self, creature: Operand, side: Operand) {
        let (creature, side) = (self.materialize_slot(creature), self.materialize_slot(side));
        self.emit_op(Op::SetSide { creature, side });
    }

    /// Compiles the allocation and initialization of a creature of `class` with the field values `overrides`, adds it
    /// to `side`, and returns it.
    pub fn compile_creation(&mut self, class: u32, overrides: &[(FieldId, Operand)], side: Operand) -> Operand {
        let creature = self.emit_with_result(|dst| Op::CreateCreature { dst, class });
        for &(field, value) in overrides {
            get_initializer_offset(self.program, self.layout, field)
                .into_iter()
                .for_each(|offset| self.emit_store(Some(creature), offset, value));
        }
        self.emit_chunk_call(ChunkRequest::InitCreature(class), &[creature]);
        self.emit_set_side(creature, side);
        self.narrow_classes(creature, class..class + 1)
    }

    /// Compiles a spawn of `kind` or `entry` with `values`, on the side of `beside`. By default the creature takes the
    /// initiative of `beside` and has already acted. If the type of `beside` is `Nothing`, the creature is only created,
    /// on no side.
    pub fn compile_spawn(
        &mut self,
        kind: KindId,
        entry: Option<EntryId>,
        values: &[(FieldId, Expr)],
        beside: &Expr,
    ) -> Operand {
        let joins_fight = beside.ty != Type::Nothing;
        let words = self.compile_operands(values.iter().map(|(_, value)| value).chain([beside]));
        let overrides: Vec<(FieldId, Operand)> =
            values.iter().map(|&(field, _)| field).zip(words.iter().copied()).collect();
        let Some((&class, &beside)) = self.addresses.classes.get(&(kind, entry)).zip(words.last()) else {
            self.emit_error(RuntimeError::from_message("there is no creature of this kind in the encounter"));
            return Operand::ZERO;
        };
        if !joins_fight {
            return self.compile_creation(class, &overrides, Operand::from_constant(header::NO_SIDE));
        }
        let [side, initiative] = [header::SIDE, header::INITIATIVE].map(|offset| self.emit_load(Some(beside), offset));
        // A creature spawned beside a square is on no side.
        let side = self.compile_max(side, Operand::from_constant(header::NO_SIDE));
        let initiative = self.snapshot_operand(initiative);
        let creature = self.compile_creation(class, &overrides, side);
        self.copy_tie_breakers(beside, creature);
        // Only a creature that is spawned before the round's first turn has a turn in that round.
        let is_round_start =
            Predicate::new_equal(Operand::from_state_offset(global::PHASE), Operand::from_constant(phase::ROUND_START));
        let acted = self.compile_predicate(is_round_start.to_negated(), Destination::Value);
        for (field, value) in [(FieldId::INITIATIVE, initiative), (FieldId::ACTED, self.materialize_word(acted))] {
            // A hook's `summon` passes every field, with the omitted ones set to `UNINITIALIZED`.
            let explicit_value = overrides
                .iter()
                .find(|&&(overrides, _)| overrides == field)
                .map_or(Operand::from_constant(UNINITIALIZED), |&(_, word)| word);
            self.compile_when(Predicate::new_equal(explicit_value, Operand::from_constant(UNINITIALIZED)), |this| {
                this.emit_store(Some(creature), this.get_field_offset(field), value)
            });
        }
        self.compile_arrival(creature)
    }

    /// Compiles the addition of a copy of `entry` to `side`, rolling its initiative if the fight has started. Returns
    /// the creature.
    pub fn compile_join_side(&mut self, kind: KindId, entry: EntryId, side: usize) -> Operand {
        let class = self.addresses.classes[&(kind, Some(entry))];
        let creature = self.compile_creation(class, &[], Operand::from_constant(side as i64));
        // Before the fight starts, its initiative is rolled later with all the others.
        self.compile_when(Predicate::new_nonzero(Operand::from_state_offset(global::ROUND)), |this| {
            this.compile_initiative_roll(creature, None)
        });
        self.compile_arrival(creature)
    }

    /// Compiles the updates and the event that follow the arrival of `creature`, and returns it.
    fn compile_arrival(&mut self, creature: Operand) -> Operand {
        self.emit_op(Op::InvalidateTurnOrder {});
        self.recompute_for_new_creature(creature);
        self.emit_narration(EventTemplate::Arrival, &[creature]);
        self.propagate_change(None, Dependency::Cast, None);
        creature
    }

    /// Compiles the removal of `creature` from its side, with the event and the propagation.
    pub fn compile_departure(&mut self, creature: Operand) {
        self.emit_narration(EventTemplate::Departure, &[creature]);
        self.emit_set_side(creature, Operand::from_constant(header::NO_SIDE));
        self.propagate_change(None, Dependency::Cast, None);
    }

    /// Compiles the initialization of a new `creature` of `class`: the entry's values in source order, the other fields
    /// in dependency order, and then the kind's requirements.
    pub fn compile_creature_init(&mut self, class: u32, creature: Operand) {
        let (creature, class_info) =
            (self.narrow_classes(creature, class..class + 1), &self.layout.classes[class as usize]);
        self.scope.flags.is_initializing = true;
        self.scope.initializing_creature = Some(creature);
        let values = self.settings.get_entry_values(class_info.entry);
        // A copy keeps the values of a trait that it has removed.
        for &(field, _) in values.iter().filter(|&&(field, _)| self.program.has_field(class_info.kind, field)) {
            self.compile_field_init(class, creature, field);
        }
        for &field in &self.formulas.get_holder(Some(class_info.kind)).order {
            if values.iter().all(|&(explicit_field, _)| explicit_field != field) {
                self.compile_field_init(class, creature, field);
            }
            self.compile_derived_field_init(Some(creature), Some(class_info.kind), field);
        }
        (self.scope.rule, self.scope.location) = (format!("making {}", class_info.label).into(), None);
        for requirement in self.program.iter_requirements(class_info.kind) {
            self.compile_direct_call(requirement, Some(creature), &[], Destination::Discard);
        }
    }

    /// Compiles the initialization of the stat value or pool size `field`, which is skipped if the creating code has
    /// set it.
    fn compile_field_init(&mut self, class: u32, creature: Operand, field: FieldId) {
        self.enforce_op_limit();
        let class_info = &self.layout.classes[class as usize];
        let Some(offset) = get_initializer_offset(self.program, self.layout, field) else { return };
        (self.scope.rule, self.scope.location) =
            (format!("{} of {}", self.program[field].decl.name, class_info.label).into(), None);
        let existing_value = if class_info.initializer_fields.contains(&field) {
            self.emit_load(Some(creature), offset)
        } else {
            Operand::from_constant(UNINITIALIZED)
        };
        self.compile_when(Predicate::new_equal(existing_value, Operand::from_constant(UNINITIALIZED)), |this| {
            let value = this.compile_initial_value(class, creature, field);
            let value = this.materialize_word(value);
            if value.as_constant() != Some(class_info.initial_words[offset as usize]) {
                this.emit_store(Some(creature), offset, value);
            }
            // Copies of an entry with an explicit name are distinguished by appending their copy number.
            let is_numbered = class_info.counter_offset.is_some() && class_info.entry != this.scenario.unnumbered_entry;
            if field == FieldId::NAME && is_numbered && this.settings.get_entry_value(class_info.entry, field).is_some()
            {
                let number = this.emit_load(Some(creature), header::COPY_NUMBER);
                this.compile_when(Predicate::new_nonzero(number), |this| {
                    let parts = [value, this.intern_text(" "), this.compile_to_text(number, &Type::Number)];
                    let name = parts
                        .into_iter()
                        .reduce(|name, part| this.compile_operation(Operation::ConcatTexts, name, part));
                    this.emit_store(Some(creature), offset, name.unwrap_or(Operand::ZERO));
                });
            }
        });
    }

    /// Compiles the initial value of a stat or the initial size of a pool: the entry's value, or else the kind's
    /// default.
    pub fn compile_initial_value(&mut self, class: u32, creature: Operand, field: FieldId) -> Val {
        let class_info = &self.layout.classes[class as usize];
        let (FieldCategory::Stat { default: formula } | FieldCategory::Pool { size: formula, .. }) =
            self.program[field].category
        else {
            return Val::NOTHING;
        };
        let value = match (
            self.settings.get_entry_value(class_info.entry, field),
            self.program.resolve_version(formula, Some(class_info.kind)),
        ) {
            (Some(value), _) => {
                self.with_rows_suppressed(|this| this.compile_direct_call(value, None, &[], Destination::Value))
            }
            (None, Some(_)) => self.compile_formula(formula, Some(creature), Destination::Value),
            (None, None) if field <= FieldId::ROUND || self.program[field].is_synthetic() => Val::NOTHING,
            (None, None) => {
                let name = &self.program[field].decl.name;
                self.emit_error(RuntimeError::from_message(format!("{} needs a value for `{name}`", class_info.label)));
                Val::NOTHING
            }
        };
        if matches!(self.program[field].category, FieldCategory::Stat { .. }) {
            return value;
        }
        let size = self.materialize_word(value);
        self.compile_max(size, Operand::ZERO).into()
    }

    /// Compiles the initial amount of a pool whose size is already stored, or the initial value of a threshold. For the
    /// encounter (`holder` is `None`), it also initializes stats and pool sizes.
    pub fn compile_derived_field_init(&mut self, holder: Option<Operand>, kind: Option<KindId>, field: FieldId) {
        let Some(offset) = self.layout.get_field_offset(field) else { return };
        match self.program[field].category {
            FieldCategory::Stat { default } if holder.is_none() => {
                let value = self.compile_formula(default, None, Destination::Value);
                self.emit_store(None, offset, value);
            }
            FieldCategory::Stat { .. } => {}
            FieldCategory::Pool { size, starts } => {
                let size = if holder.is_none() {
                    self.compile_formula(size, None, Destination::Value)
                } else {
                    self.emit_load(holder, offset + 1).into()
                };
                let size = self.materialize_word(size);
                let size = self.compile_max(size, Operand::ZERO);
                self.emit_store(holder, offset + 1, size);
                let mut initial_amount = size;
                if self.program.resolve_version(starts, kind).is_some() {
                    let requested_amount = self.compile_formula(starts, holder, Destination::Value);
                    let requested_amount = self.materialize_word(requested_amount);
                    initial_amount = self.compile_clamp(requested_amount, Operand::ZERO, size);
                }
                self.emit_store(holder, offset, initial_amount);
            }
            // `out` may depend on creatures that are not created yet, in which case the fixpoint iteration computes it
            // later.
            _ if field == FieldId::OUT
                && self.formulas.get_recompute_plan(kind, StaleFormulas::Foreign).contains(&field) => {}
            _ if field == FieldId::OUT => {
                let out = self.compile_formula(RoutineId::OUT, holder, Destination::Value);
                self.emit_store(holder, offset, out);
            }
            field_kind => {
                let parts = if matches!(field_kind, FieldCategory::Every { .. }) {
                    &[Part::Value, Part::Next][..]
                } else {
                    &[Part::Value]
                };
                for (&part, offset) in parts.iter().zip(offset..).take(if self.scenario.narrated { 2 } else { 1 }) {
                    let value = self.compile_field_operand(holder, field, part);
                    self.emit_store(holder, offset, value);
                }
            }
        }
    }
}
