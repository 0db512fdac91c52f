//! Compiles reads of stats, pools and thresholds.

use super::Compiler;
use super::builder::Destination;
use super::numbers::Predicate;
use super::operand::{Operand, Val};
use crate::bytecode::{Op, Slot, header};
use crate::program::*;
use crate::value::RuntimeError;

impl Compiler<'_, '_> {
    /// Returns an operand for the word at `offset` in `holder` (`None` for the encounter). A statically known holder
    /// needs no op.
    pub fn emit_load(&mut self, holder: Option<Operand>, offset: u32) -> Operand {
        let creature = holder.unwrap_or(Operand::ZERO);
        match creature.as_constant() {
            Some(constant_offset) => Operand::from_state_offset(constant_offset as u32 + offset),
            None => self.emit_with_result(|dst| Op::LoadField {
                dst,
                creature: creature.slot,
                field: Slot::from_state_offset(offset),
            }),
        }
    }

    /// Emits a store of `value` to the word at `offset` in `holder` (`None` for the encounter).
    pub fn emit_store(&mut self, holder: Option<Operand>, offset: u32, value: impl Into<Val>) {
        let (creature, a) = (holder.unwrap_or(Operand::ZERO), self.materialize_slot(value));
        self.forget_stat(creature, offset);
        self.emit_op(match creature.as_constant() {
            Some(constant_offset) => Op::Move { dst: Slot::from_state_offset(constant_offset as u32 + offset), a },
            None => Op::StoreField { creature: creature.slot, field: Slot::from_state_offset(offset), a },
        });
    }

    /// Returns the offset of `field`, which must have storage, as stats, pools and `out` always do.
    pub fn get_field_offset(&self, field: FieldId) -> u32 {
        self.layout.get_field_offset(field).unwrap_or_default()
    }

    /// Compiles a read of `place`. During initialization, first checks that another creature has been created.
    pub fn compile_place_read(&mut self, place: &Place, destination: Destination) -> Val {
        let holder = place.receiver.as_ref().map(|holder| self.compile_operand(holder));
        let is_self = place.receiver.as_ref().is_some_and(|holder| matches!(holder.kind, ExprKind::SelfRef));
        if let Some(creature) = holder.filter(|_| self.scope.flags.is_initializing && !is_self) {
            self.emit_created_check(creature);
        }
        self.compile_field_read(holder, place.field, place.part, destination)
    }

    /// Emits a run-time check that `creature` has been created, unless it is the one being initialized.
    fn emit_created_check(&mut self, creature: Operand) {
        if self.scope.initializing_creature.is_some_and(|initializing_creature| {
            (initializing_creature.slot, initializing_creature.as_constant()) == (creature.slot, creature.as_constant())
        }) {
            return;
        }
        let side = self.emit_load(Some(creature), header::SIDE);
        self.emit_assertion(
            Predicate::new_equal(side, Operand::from_constant(header::NOT_CREATED)).to_negated(),
            || {
                RuntimeError::from_message("this reads a creature that is not made yet")
                    .with_help("two entries cannot each be computed from the other: give one of them a plain value")
            },
        );
    }

    /// Compiles a read of `part` of `field` in `holder`. Thresholds are evaluated from their formulas.
    pub fn compile_field_read(
        &mut self,
        holder: Option<Operand>,
        field: FieldId,
        part: Part,
        destination: Destination,
    ) -> Val {
        if let Some(value) = self.find_known_stat(holder, field) {
            return self.apply_destination(value, destination);
        }
        let word = match (self.program[field].category, part) {
            // A creature without an assigned name is named by its entry and copy number.
            _ if field == FieldId::NAME => {
                self.compile_to_text(holder.unwrap_or(Operand::ZERO), &Type::Creature(KindId::CREATURE))
            }
            _ if field == FieldId::OUT => self.emit_load(holder, header::OUT),
            _ if field == FieldId::ROUND => {
                self.emit_load(None, self.get_field_offset(field)).with_bounds(0, crate::limits::ROUNDS)
            }
            (FieldCategory::Stat { .. }, _) | (FieldCategory::Pool { .. }, Part::Max) => {
                self.load_stat_or_pool_size(holder, field)
            }
            (FieldCategory::Pool { .. }, _) => {
                let max_size = self.get_stat_bounds(holder, field).map_or(i64::MAX, |(_, max_size)| max_size);
                let remaining = self.emit_load(holder, self.get_field_offset(field)).with_bounds(0, max_size);
                if part == Part::Value {
                    remaining
                } else {
                    let size = self.load_stat_or_pool_size(holder, field);
                    self.compile_subtract(size, remaining).with_bounds(0, max_size)
                }
            }
            (FieldCategory::When { condition: test }, _) => return self.compile_formula(test, holder, destination),
            (FieldCategory::Every { step, pool }, _) => self.compile_every_threshold(holder, field, step, pool, part),
        };
        self.apply_destination(word.into(), destination)
    }

    /// Compiles a read of `part` of `field` in `holder`, and returns it as a single word.
    pub fn compile_field_operand(&mut self, holder: Option<Operand>, field: FieldId, part: Part) -> Operand {
        let value = self.compile_field_read(holder, field, part, Destination::Value);
        self.materialize_word(value)
    }

    /// Returns the value of a stat or the size of a pool, as a constant if its bounds allow.
    fn load_stat_or_pool_size(&mut self, holder: Option<Operand>, field: FieldId) -> Operand {
        let is_pool = matches!(self.program[field].category, FieldCategory::Pool { .. });
        match self.get_stat_bounds(holder, field).unwrap_or((if is_pool { 0 } else { i64::MIN }, i64::MAX)) {
            (low, high) if low == high => Operand::from_constant(low),
            (low, high) => {
                self.emit_load(holder, self.get_field_offset(field) + u32::from(is_pool)).with_bounds(low, high)
            }
        }
    }

    /// Compiles a read of `part` of the `every` threshold `field`, which divides `pool` into steps of the size that the
    /// formula `step` returns.
    fn compile_every_threshold(
        &mut self,
        holder: Option<Operand>,
        field: FieldId,
        step: RoutineId,
        pool: FieldId,
        part: Part,
    ) -> Operand {
        let step = self.compile_formula(step, holder, Destination::Value);
        let (step, one) = (self.materialize_word(step), Operand::from_constant(1));
        let name = &self.program[field].decl.name;
        self.emit_assertion(Predicate::new_less_or_equal(one, step), || {
            RuntimeError::from_message(format!("each step of `{name}` has to be at least 1"))
        });
        if self.builder.is_unreachable {
            return Operand::ZERO;
        }
        let (step, holder) = (step.with_bounds(1, i64::MAX), holder.filter(|_| self.program[pool].owner.is_some()));
        let mut count_steps = |part| {
            let amount = self.compile_field_operand(holder, pool, part);
            (amount, self.compile_divide(amount, step, true))
        };
        match part {
            Part::Value | Part::Max => count_steps(part).1,
            Part::Lost => {
                let ((_, total_steps), (_, remaining_steps)) = (count_steps(Part::Max), count_steps(Part::Value));
                self.compile_subtract(total_steps, remaining_steps)
            }
            Part::Next => {
                let (amount, remaining_steps) = count_steps(Part::Value);
                let full_steps = self.compile_subtract(remaining_steps, one);
                let full_steps = self.compile_max(full_steps, Operand::ZERO);
                let full_amount = self.compile_multiply(full_steps, step);
                self.compile_subtract(amount, full_amount)
            }
        }
    }

    /// Returns the minimum and maximum of a stat or pool size over the possible classes of `holder`, if it is constant
    /// in each.
    fn get_stat_bounds(&mut self, holder: Option<Operand>, field: FieldId) -> Option<(i64, i64)> {
        let classes = holder.filter(|_| !self.scenario.narrated && !self.scenario.resumes)?.get_class_range();
        if let Some(&bounds) = self.stat_bounds.get(&(classes.clone(), field)) {
            return bounds;
        }
        let class_values: Option<Vec<i64>> =
            classes.clone().map(|class| self.get_constant_stat(class, field)).collect();
        let bounds =
            class_values.and_then(|class_values| Some((*class_values.iter().min()?, *class_values.iter().max()?)));
        self.stat_bounds.insert((classes, field), bounds);
        bounds
    }

    /// Returns the value of a stat or pool size in `class`, if it is initialized to a constant and never assigned.
    fn get_constant_stat(&mut self, class: u32, field: FieldId) -> Option<i64> {
        let part =
            if matches!(self.program[field].category, FieldCategory::Pool { .. }) { Part::Max } else { Part::Value };
        let is_mutable = matches!(field, FieldId::INITIATIVE | FieldId::ACTED)
            || self.reachability.assigned_fields.contains(&(field, part));
        if is_mutable { None } else { self.get_constant_initial_value(class, field) }
    }

    /// Returns the initial value of a stat or pool size, if it is the same constant for every creature of `class`. The
    /// result is memoized.
    pub fn get_constant_initial_value(&mut self, class: u32, field: FieldId) -> Option<i64> {
        if let Some(&constant) = self.constant_stats.get(&(class, field)) {
            return constant;
        }
        self.constant_stats.insert((class, field), None);
        let class_info = &self.layout.classes[class as usize];
        if class_info.initializer_fields.contains(&field) && !self.scenario.resumes {
            return None;
        }
        let constant = self.try_evaluate_constant(|this| {
            let creature = Operand::new(this.allocate_register());
            this.compile_initial_value(class, this.narrow_classes(creature, class..class + 1), field)
        });
        self.constant_stats.insert((class, field), constant);
        constant
    }

    /// Returns, for each class of squares, the offset and value of each constant initial stat. It is empty unless the
    /// scenario narrates.
    pub fn compute_map_signatures(&mut self) -> Vec<(u32, Vec<(u32, i64)>)> {
        let (program, layout) = (self.program, self.layout);
        let squares = layout.kind_classes[KindId::SQUARE.index()].clone().filter(|_| self.scenario.narrated);
        let signature_for = |class: u32| {
            let mut stats = program.get_fields(Some(layout.classes[class as usize].kind));
            stats.retain(|&field| field > FieldId::ROUND && program[field].ty.is_immediate());
            stats.retain(|&field| matches!(program[field].category, FieldCategory::Stat { .. }));
            (
                class,
                stats
                    .into_iter()
                    .filter_map(|field| {
                        Some((self.get_field_offset(field), self.get_constant_initial_value(class, field)?))
                    })
                    .collect(),
            )
        };
        squares.map(signature_for).collect()
    }
}
