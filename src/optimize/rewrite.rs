//! Rewrites one original op as zero or more optimized ops.

use super::abstract_state::AbstractState;
use super::trace::{ChunkOptimizer, TracePoint};
use crate::bytecode::{Hazard, IndirectAccess, Op, Pc, RollDetail, Slot, SlotAccess, header};

/// A branch is inverted if it is taken with more than this probability. Leaving more balanced branches alone keeps the
/// copies of a rule alike, which improves the CPU's dispatch prediction.
const BRANCH_INVERSION_THRESHOLD: f64 = 0.85;

/// If `op` branches on equality, returns it and its inverse, both without their target.
fn get_equality_tests(op: Op) -> Option<[Op; 2]> {
    matches!(op, Op::JumpIfEqual { .. } | Op::JumpIfNotEqual { .. }).then_some(())?;
    let inverse = op.invert_branch(Pc(0))?;
    Some([inverse.invert_branch(Pc(0))?, inverse])
}

impl ChunkOptimizer<'_, '_> {
    /// Optimizes and emits the op at the current trace point. Returns the original pc at which to continue, or `None`
    /// if the trace ends.
    pub fn rewrite_current_op(&mut self) -> Option<Pc> {
        let pc = self.point.pc;
        let mut op = self.optimizer.original.ops[pc.to_index()];
        if let Op::Jump { to } = op {
            return Some(to);
        }
        if !self.optimizer.is_hot(self.point.frequency) && self.point.abstract_state.is_empty() {
            return self.emit_with_layout(op);
        }
        op.for_each_slot(|slot, access| {
            if access == SlotAccess::Read {
                *slot = self.point.abstract_state.resolve_source(*slot);
            }
        });
        if let Some(next_pc) =
            self.try_fold_constant(op).or_else(|| self.try_fold_stack_op(op)).or_else(|| self.try_fold_branch(op))
        {
            return Some(next_pc);
        }
        if let Op::Switch { creature, first, .. } = op
            && let Some(class) = self.get_static_class(creature)
            && op.get_successors(pc).any(|entry| entry + first == pc + 1 + class)
        {
            return Some(pc + 1 + class - first);
        }
        let op = self.simplify_op(op);
        if let Op::Move { dst, a } = op {
            self.emit_or_defer_copy(dst, a);
            return Some(pc + 1);
        }
        if let Some((lookup, next_pc)) = self.try_build_lookup(op) {
            return self.emit_lookup(lookup, next_pc);
        }
        self.prepare_for_op(op);
        if let Some(next_pc) = self.try_fuse_roll_and_branch(op) {
            return Some(next_pc);
        }
        let op = self.try_fuse_roll_and_subtract(op).unwrap_or(op);
        let next_pc = self.emit_with_layout(op);
        let result = { op }.get_result_slot_mut().copied();
        if op.is_pure() && result.is_some_and(|result| !op.get_slots().contains(&(result, SlotAccess::Read))) {
            self.point.abstract_state.add_available_expression(op);
        } else if let Some([test, inverse]) = get_equality_tests(op).filter(|_| op.get_jump_target() != Some(pc + 1)) {
            self.point.abstract_state.add_available_expression(if next_pc == Some(pc + 1) { test } else { inverse });
        }
        next_pc
    }

    /// Returns the value of `slot`, if it is constant on the current trace.
    pub fn get_constant(&self, slot: Slot) -> Option<i64> {
        self.optimizer.constants.get_value(self.point.abstract_state.resolve_source(slot))
    }

    /// Evaluates `op` if it is pure and all its inputs are constant, and records its results as copies. Returns the
    /// next pc on success.
    fn try_fold_constant(&mut self, op: Op) -> Option<Pc> {
        op.is_pure().then_some(())?;
        for (slot, access) in self.optimizer.original.ops[self.point.pc.to_index()].get_slots() {
            match access {
                SlotAccess::Write => {}
                SlotAccess::FieldOffset => return None,
                SlotAccess::Read | SlotAccess::Update => {
                    *self.optimizer.evaluator.get_slot_mut(slot) = self.get_constant(slot)?
                }
            }
        }
        let next_pc = self.optimizer.evaluator.execute_op(self.point.pc)?;
        let written =
            op.get_slots().into_iter().filter(|(_, access)| matches!(access, SlotAccess::Write | SlotAccess::Update));
        for (slot, _) in written {
            let word = *self.optimizer.evaluator.get_slot_mut(slot);
            let constant = self.optimizer.constants.intern_constant(word);
            self.emit_or_defer_copy(slot, constant);
        }
        Some(next_pc)
    }

    /// Returns the successor of the branch `op`, if the trace has already made the same test of unchanged slots.
    fn try_fold_branch(&self, op: Op) -> Option<Pc> {
        let [is_untaken, is_taken] =
            get_equality_tests(op)?.map(|test| self.point.abstract_state.available_expressions.contains(&test));
        if is_untaken { Some(self.point.pc + 1) } else { op.get_jump_target().filter(|_| is_taken) }
    }

    /// Defers constant pushes and stack-height reads, and folds a list of only constants. Returns the next pc if `op`
    /// was absorbed.
    fn try_fold_stack_op(&mut self, op: Op) -> Option<Pc> {
        let (abstract_state, constants) = (&mut self.point.abstract_state, &self.optimizer.constants);
        let (dst, first, base) = match op {
            Op::Push { a } if constants.get_value(a).is_none() => return None,
            Op::Push { .. } | Op::StackHeight { .. } => {
                return abstract_state
                    .has_capacity()
                    .then(|| abstract_state.deferred_pushes.push(op))
                    .map(|()| self.point.pc + 1);
            }
            Op::BuildList { dst, count } => {
                abstract_state.deferred_pushes.len().checked_sub(count as usize).map(|first| (dst, first, first))?
            }
            Op::BuildListFrom { dst, height } => abstract_state
                .deferred_pushes
                .iter()
                .rposition(|&op| op == Op::StackHeight { dst: height })
                .map(|base| (dst, base + 1, base))?,
            _ => return None,
        };
        let get_pushed_constant = |op: &Op| if let Op::Push { a } = *op { constants.get_value(a) } else { None };
        let items: Vec<i64> =
            abstract_state.deferred_pushes[first..].iter().map(get_pushed_constant).collect::<Option<_>>()?;
        let list = self.optimizer.evaluator.get_heap_mut().alloc_list(&items).ok()?.0;
        abstract_state.deferred_pushes.truncate(base);
        let list = self.optimizer.constants.intern_constant(list);
        self.emit_or_defer_copy(dst, list);
        Some(self.point.pc + 1)
    }

    /// Returns the absolute slot of `field` in `creature`, if the creature is constant and statically allocated.
    pub fn resolve_field_slot(&self, creature: Slot, field: Slot) -> Option<Slot> {
        let slot = Slot(field.0.checked_add(self.get_constant(creature)?.try_into().ok()?)?);
        (slot.to_index() < self.optimizer.original.initial_memory.len()).then_some(slot)
    }

    /// Returns the class of `creature`, if it is constant and statically allocated.
    fn get_static_class(&self, creature: Slot) -> Option<u32> {
        let original = self.optimizer.original;
        let class = self
            .resolve_field_slot(creature, Slot(original.state_start as u32 + header::CLASS))
            .filter(|_| self.get_constant(creature) != Some(0))?;
        Some(original.initial_memory[class.to_index()] as u32)
    }

    /// Returns a cheaper equivalent of `op`, or `op` itself: a `Move` for a static field access or an available
    /// expression, or a `RollSum` for constant dice.
    fn simplify_op(&mut self, op: Op) -> Op {
        let simpler = match op {
            Op::LoadField { dst, creature, field } => match self.get_static_class(creature) {
                Some(class) if field.to_index() == self.optimizer.original.state_start + header::CLASS as usize => {
                    Some(Op::Move { dst, a: self.optimizer.constants.intern_constant(class.into()) })
                }
                _ => self.resolve_field_slot(creature, field).map(|a| Op::Move { dst, a }),
            },
            Op::StoreField { creature, field, a } => {
                self.resolve_field_slot(creature, field).map(|dst| Op::Move { dst, a })
            }
            Op::Roll { dst, natural, dice, detail } if detail != RollDetail::Faces => {
                self.try_simplify_roll(dst, natural, dice)
            }
            _ => None,
        };
        let reuse_available = || {
            Some(Op::Move {
                dst: *{ op }.get_result_slot_mut()?,
                a: self.point.abstract_state.find_available_result(op)?,
            })
        };
        simpler.or_else(reuse_available).unwrap_or(op)
    }

    /// Copies `a` to `dst`, deferring the `Move` if possible.
    fn emit_or_defer_copy(&mut self, dst: Slot, a: Slot) {
        if dst == a {
            return;
        }
        let op = Op::Move { dst, a };
        self.prepare_for_op(op);
        if self.point.abstract_state.has_capacity() && self.liveness.can_defer_write(dst) {
            self.point.abstract_state.deferred_copies.push((dst, a));
        } else {
            self.emit_op(op);
        }
    }

    /// Emits the `RollLookup` op `lookup`, and returns `next_pc`. A key outside the table branches to a trace that
    /// performs the original roll.
    fn emit_lookup(&mut self, mut lookup: Op, next_pc: Pc) -> Option<Pc> {
        let results = lookup.get_slots();
        let is_written = |slot| results.contains(&(slot, SlotAccess::Write));
        let copies = self.point.abstract_state.materialize_copies(|_, source| is_written(source));
        self.emit_ops(copies);
        *lookup.get_target_mut()? =
            self.queue_trace(TracePoint { is_lookup_fallback: true, frequency: 0.0, ..self.point.clone() });
        self.point.abstract_state.invalidate_slots(|slot, _| is_written(slot));
        self.emit_op(lookup);
        Some(next_pc)
    }

    /// Emits the deferred ops that `op` depends on, and invalidates the abstract state that it may falsify.
    fn prepare_for_op(&mut self, op: Op) {
        let (TracePoint { pc, abstract_state, .. }, slots, original) =
            (&mut self.point, op.get_slots(), self.optimizer.original);
        let effects = op.get_effects();
        let mut required_ops =
            abstract_state.materialize_copies(|register, _| slots.contains(&(register, SlotAccess::Update)));
        abstract_state.deferred_copies.retain(|&(register, _)| self.liveness.is_live_after(register, *pc));
        if effects.hazard == Hazard::StartsTurn {
            required_ops.extend(abstract_state.weaken_to(&AbstractState::default()));
        }
        if op.uses_stack() {
            required_ops.append(&mut abstract_state.deferred_pushes);
        }
        let in_state = |slot: Slot| (original.state_start..original.initial_memory.len()).contains(&slot.to_index());
        let writes = |slot| slots.contains(&(slot, SlotAccess::Write)) || slots.contains(&(slot, SlotAccess::Update));
        let drained_pool = if let IndirectAccess::Decrement { creature, field, .. } = effects.access {
            self.resolve_field_slot(creature, field)
        } else {
            None
        };
        let may_write_any_state = !op.preserves_state() && drained_pool.is_none();
        let may_write_some_state =
            !op.preserves_state() || slots.iter().any(|&(slot, _)| writes(slot) && in_state(slot));
        let abstract_state = &mut self.point.abstract_state;
        required_ops.extend(abstract_state.invalidate_slots(|slot, access| match access {
            SlotAccess::FieldOffset => may_write_some_state,
            _ => writes(slot) || Some(slot) == drained_pool || may_write_any_state && in_state(slot),
        }));
        // Garbage collection at the start of a round can change heap handles.
        if effects.hazard == Hazard::MovesHeap {
            abstract_state.available_expressions.clear();
        }
        self.emit_ops(required_ops);
    }

    /// Emits `op` with its likely successor as the fall-through, and queues traces for its other successors. Returns
    /// the fall-through pc, or `None` if there is none.
    fn emit_with_layout(&mut self, mut op: Op) -> Option<Pc> {
        let (pc, profile) = (self.point.pc, self.optimizer.profile);
        if op.get_jump_table_length().is_some() {
            self.emit_op(op);
            for entry in op.get_successors(pc) {
                let to = self.optimizer.original.ops[entry.to_index()].get_jump_target()?;
                let to = self.queue_trace(TracePoint {
                    pc: to,
                    abstract_state: self.point.abstract_state.clone(),
                    frequency: profile.get_execution_count(to),
                    is_lookup_fallback: false,
                });
                self.emit_op(Op::Jump { to });
            }
            return None;
        }
        let (mut next_pc, mut jump_probability) = (pc + 1, profile.get_jump_probability(pc));
        if let Some((to, inverted)) = op
            .get_jump_target()
            .zip(op.invert_branch(next_pc))
            .filter(|_| jump_probability > BRANCH_INVERSION_THRESHOLD)
        {
            (op, next_pc, jump_probability) = (inverted, to, 1.0 - jump_probability);
        }
        if let Some(to) = op.get_jump_target() {
            let mut side_exit = TracePoint { pc: to, ..self.point.clone() };
            if op.is_loop_latch() {
                side_exit.frequency = profile.get_execution_count(pc) * jump_probability;
            } else {
                side_exit.frequency *= jump_probability;
                self.point.frequency *= 1.0 - jump_probability;
            }
            *op.get_target_mut()? = self.queue_trace(side_exit);
        }
        self.emit_op(op);
        op.can_fall_through().then_some(next_pc)
    }
}
