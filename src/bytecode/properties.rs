//! Static properties of ops.

use smallvec::SmallVec;

use super::{ControlEffect, Op, Pc, Purity, ResultKind, Slot, SlotAccess, StackEffect};

impl Op {
    /// Returns the op's explicit jump target, if it has one.
    pub fn get_jump_target(mut self) -> Option<Pc> {
        self.get_target_mut().copied()
    }

    /// Returns whether control can continue at the next op.
    pub fn can_fall_through(self) -> bool {
        self.get_effects().control != ControlEffect::Terminator
    }

    /// Returns the control-flow successors of this op when it is at `pc`, excluding exception edges and the branch
    /// table of a `RollAndBranch`.
    pub fn get_successors(self, pc: Pc) -> impl Iterator<Item = Pc> {
        let following_count = self.get_jump_table_length().unwrap_or(self.can_fall_through().into());
        (pc.0 + 1..=pc.0 + following_count).map(Pc).chain(self.get_jump_target())
    }

    /// Returns the number of `Jump` ops after this op that form its jump table, if it has one.
    pub fn get_jump_table_length(self) -> Option<u32> {
        if let ControlEffect::JumpTable(length) = self.get_effects().control { Some(length) } else { None }
    }

    /// Returns whether jump threading may replace this op's target, which is so unless the target also delimits a range of ops.
    pub fn can_thread_jump(self) -> bool {
        !matches!(self.get_effects().control, ControlEffect::CostedLatch | ControlEffect::NestedBlock)
    }

    /// Returns each slot operand with its access mode.
    pub fn get_slots(mut self) -> SmallVec<[(Slot, SlotAccess); 4]> {
        let mut slots = SmallVec::new();
        self.for_each_slot(|slot, access| slots.push((*slot, access)));
        slots
    }

    /// Returns whether `predicate(slot, access)` is true for any slot operand.
    pub fn has_slot_matching(mut self, predicate: impl Fn(Slot, SlotAccess) -> bool) -> bool {
        let mut is_match = false;
        self.for_each_slot(|slot, access| is_match |= predicate(*slot, access));
        is_match
    }

    /// Returns whether this op is the test and backward jump at the end of a loop.
    pub fn is_loop_latch(self) -> bool {
        matches!(self.get_effects().control, ControlEffect::Latch | ControlEffect::CostedLatch)
    }

    /// Returns whether this op is integer arithmetic, an integer comparison or a branch on one.
    pub fn is_arithmetic(self) -> bool {
        self.get_effects().purity == Purity::Arithmetic
    }

    /// Returns whether the op's results and successor depend only on its slots and the values that they hold or refer
    /// to.
    pub fn is_pure(self) -> bool {
        self.get_effects().purity <= Purity::Pure
    }

    /// Returns whether the op modifies no state word other than the slots that it declares as written.
    pub fn preserves_state(self) -> bool {
        self.get_effects().purity <= Purity::Contained
    }

    /// Returns whether the op, or code that it calls, may read the stack or its height.
    pub fn uses_stack(self) -> bool {
        self.get_effects().stack == StackEffect::UsesStack
    }

    /// Returns the destination slot of an op that only writes that slot and always falls through, or `None` for any
    /// other op.
    pub fn get_result_slot_mut(&mut self) -> Option<&mut Slot> {
        let mut destination = None;
        if self.get_effects().result != ResultKind::Fixed {
            self.for_each_slot(|slot, access| {
                if access == SlotAccess::Write {
                    destination = Some(slot);
                }
            });
        }
        destination
    }

    /// Returns whether the op has no effect other than its result and cannot fail.
    pub fn is_removable_if_unused(&self) -> bool {
        self.get_effects().result == ResultKind::Removable
    }

    /// Returns a branch to `to` with the opposite condition, or `None` if this op is not an invertible branch.
    pub fn invert_branch(self, to: Pc) -> Option<Self> {
        Some(match self {
            Op::JumpIfEqual { a, b, .. } => Op::JumpIfNotEqual { a, b, to },
            Op::JumpIfNotEqual { a, b, .. } => Op::JumpIfEqual { a, b, to },
            Op::JumpIfLess { a, b, .. } => Op::JumpIfLessOrEqual { a: b, b: a, to },
            Op::JumpIfLessOrEqual { a, b, .. } => Op::JumpIfLess { a: b, b: a, to },
            Op::JumpIfAnyCondition { creature, condition_mask, expected, .. } => {
                Op::JumpIfAnyCondition { creature, condition_mask, expected: !expected, to }
            }
            Op::JumpIfHandlers { pending: due, .. } => Op::JumpIfHandlers { pending: !due, to },
            Op::JumpIfVisited { square, visited: reached, .. } => Op::JumpIfVisited { square, visited: !reached, to },
            _ => return None,
        })
    }
}
