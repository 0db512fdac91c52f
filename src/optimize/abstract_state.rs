//! The abstract state at a point of the optimized code, which depends on the path that reaches it.

use crate::bytecode::{Op, Slot, SlotAccess};

/// The maximum length of each list in an [`AbstractState`].
const MAX_ENTRIES: usize = 24;

/// The context for basic-block versioning: deferred work and known results.
#[derive(Clone, Debug, Default, PartialEq)]
pub(super) struct AbstractState {
    /// Copies that the original code has performed and the optimized code has not, as `(register, source)`. No source
    /// is itself the target of a deferred copy.
    pub deferred_copies: Vec<(Slot, Slot)>,
    /// The deferred `StackHeight` ops and constant `Push` ops, in order.
    pub deferred_pushes: Vec<Op>,
    /// Pure ops whose result is still in their destination slot, and branches that are known not to be taken.
    pub available_expressions: Vec<Op>,
}

impl AbstractState {
    pub fn is_empty(&self) -> bool {
        self.deferred_copies.is_empty() && self.deferred_pushes.is_empty() && self.available_expressions.is_empty()
    }

    /// Returns whether another copy or push can be deferred.
    pub fn has_capacity(&self) -> bool {
        self.deferred_copies.len() < MAX_ENTRIES && self.deferred_pushes.len() < MAX_ENTRIES
    }

    /// Returns the slot that currently holds the value that the original code has in `slot` (copy propagation).
    pub fn resolve_source(&self, slot: Slot) -> Slot {
        self.deferred_copies.iter().find(|&&(register, _)| register == slot).map_or(slot, |&(_, source)| source)
    }

    /// Removes each deferred copy for which `predicate(dst, src)` is true, and returns it as a `Move`.
    pub fn materialize_copies(&mut self, predicate: impl Fn(Slot, Slot) -> bool) -> Vec<Op> {
        self.deferred_copies
            .extract_if(.., |&mut (dst, a)| predicate(dst, a))
            .map(|(dst, a)| Op::Move { dst, a })
            .collect()
    }

    /// Invalidates everything that depends on the slots selected by `is_written`. Returns the `Move` ops that must run
    /// before those slots are overwritten.
    pub fn invalidate_slots(&mut self, is_written: impl Fn(Slot, SlotAccess) -> bool) -> Vec<Op> {
        self.available_expressions.retain(|op| !op.has_slot_matching(&is_written));
        self.deferred_copies.retain(|&(register, _)| !is_written(register, SlotAccess::Write));
        self.materialize_copies(|_, source| is_written(source, SlotAccess::Read))
    }

    /// Records the result of `op` as available, evicting the oldest entry if the list is full.
    pub fn add_available_expression(&mut self, op: Op) {
        if self.available_expressions.len() == MAX_ENTRIES {
            self.available_expressions.remove(0);
        }
        self.available_expressions.push(op);
    }

    /// Returns the slot that already holds the result of `op` (common-subexpression elimination).
    pub fn find_available_result(&self, op: Op) -> Option<Slot> {
        let split_destination = |mut op: Op| Some((std::mem::take(op.get_result_slot_mut()?), op));
        let (_, expected) = split_destination(op)?;
        self.available_expressions
            .iter()
            .filter_map(|&expression| split_destination(expression))
            .find(|&(_, expression)| expression == expected)
            .map(|(slot, _)| slot)
    }

    /// Returns whether code compiled for the state `other` can be entered from this state, after materializing whatever
    /// `other` does not defer.
    pub fn is_compatible_with(&self, other: &Self) -> bool {
        other.deferred_copies.iter().all(|deferred_copy| self.deferred_copies.contains(deferred_copy))
            && (other.deferred_pushes.is_empty() || other.deferred_pushes == self.deferred_pushes)
            && other.available_expressions.iter().all(|expression| self.available_expressions.contains(expression))
    }

    /// Converts this state to the compatible state `other`, and returns the ops that the conversion requires.
    pub fn weaken_to(&mut self, other: &Self) -> Vec<Op> {
        let mut ops = self.materialize_copies(|register, source| !other.deferred_copies.contains(&(register, source)));
        if other.deferred_pushes.is_empty() {
            ops.append(&mut self.deferred_pushes);
        }
        self.available_expressions.clone_from(&other.available_expressions);
        ops
    }
}
