//! The effects of each op: the one table from which the peephole pass, the optimizer and the odds analyses derive theirs.
//!
//! The slots that an op names are declared with the op. This table holds everything else. It has no wildcard arm and no
//! default column, so an op without a complete description does not compile.

use super::{Moment, Op, Slot};
use crate::program::ConditionId;

/// What an op does, apart from reading and writing the slots that it names.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct OpEffects {
    pub control: ControlEffect,
    pub purity: Purity,
    pub result: ResultKind,
    pub stack: StackEffect,
    pub dice: DiceEffect,
    pub access: IndirectAccess,
    pub hazard: Hazard,
}

/// Where execution continues after an op, run-time errors aside.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ControlEffect {
    /// At the next op, or at its jump target if it has one.
    Next,
    /// Never at the next op.
    Terminator,
    /// At one of this many `Jump` ops, which follow it.
    JumpTable(u32),
    /// As `Next`, where the jump is the back edge of a loop.
    Latch,
    /// A `Latch` whose step cost is computed from the distance to its target.
    CostedLatch,
    /// At its jump target, after the ops in between have run in a separate VM.
    NestedBlock,
}

/// How much of the VM an op depends on and modifies. Each level gives the guarantees of those after it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Purity {
    /// Computes an integer from integers, or branches on them.
    Arithmetic,
    /// Its writes and its successor depend only on its slots and the values that they refer to.
    Pure,
    /// Modifies no word of the state except the slots that it names as written.
    Contained,
    /// May modify any word of the state.
    Mutating,
}

/// What a pass may do with the one slot that an op writes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ResultKind {
    /// Nothing: the op has no single result, or must keep its destination.
    Fixed,
    /// Replace it with another slot. The op always continues at the next op.
    Retargetable,
    /// Replace it, or delete the op if the result is dead. The op has no other effect and cannot fail.
    Removable,
}

/// Whether an op, or its callee, may access the operand stack or its height.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum StackEffect {
    NoStack,
    UsesStack,
}

/// Whether an op consumes dice. Exact odds suspend the VM at those that do.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum DiceEffect {
    NoDice,
    /// Makes one roll.
    Rolls,
    /// Runs a hook, which may make any number of rolls and cannot be suspended between them.
    HookRolls,
    /// Enters a chunk that may roll.
    CalleeRolls,
}

/// The stats, pools and conditions that an op accesses without naming their slots. Header words are not tracked.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum IndirectAccess {
    Direct,
    /// Reads `field` of the creature in slot `creature`.
    Load {
        creature: Slot,
        field: Slot,
    },
    /// Writes `field` of the creature in slot `creature`.
    Store {
        creature: Slot,
        field: Slot,
    },
    /// Subtracts the value in slot `amount` from a pool, and observes only whether that empties it.
    Decrement {
        creature: Slot,
        field: Slot,
        amount: Slot,
    },
    /// Reads and writes one condition of the creature in slot `creature`.
    Condition {
        creature: Slot,
        condition: ConditionId,
    },
    /// Reads and writes every condition of the creature in this slot.
    ConditionsOf(Slot),
    /// Reads and writes every condition of every creature.
    AllConditions,
    /// May read any word, but only to build an event or an error message.
    Reporting,
    /// May read any word of memory.
    AllMemory,
}

/// A further dependency that restricts an analysis or a transformation.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Hazard {
    Harmless,
    /// Reads the round number without naming its slot.
    ReadsRound,
    /// Follows an assignment to `initiative` or `acted`.
    ChangesOrder,
    /// Starts a creature's turn. The optimizer carries no abstract state across it.
    StartsTurn,
    /// May run the garbage collector, which invalidates heap handles in registers.
    MovesHeap,
    /// Runs an exact odds query, which reads the round and all loop counters, and needs the ops in source order.
    NestedQuery,
    /// Saves memory for an exception handler to restore.
    Checkpoint,
}

impl Op {
    /// Returns this op's row of the effects table. It is always inlined, so a caller pays only for the column that it reads.
    #[inline(always)]
    #[rustfmt::skip]
    #[deny(clippy::wildcard_enum_match_arm, clippy::match_wildcard_for_single_variants)]
    pub fn get_effects(self) -> OpEffects {
        use {ControlEffect::*, DiceEffect::*, Hazard::*, IndirectAccess::*, Purity::*, ResultKind::*, StackEffect::*};
        let (control, purity, result, stack, dice, access, hazard) = match self {
            Op::Move { .. } => (Next, Contained, Removable, NoStack, NoDice, Direct, Harmless),
            Op::Add { .. } => (Next, Arithmetic, Retargetable, NoStack, NoDice, Direct, Harmless),
            Op::Subtract { .. } => (Next, Arithmetic, Retargetable, NoStack, NoDice, Direct, Harmless),
            Op::Multiply { .. } => (Next, Arithmetic, Retargetable, NoStack, NoDice, Direct, Harmless),
            Op::Abs { .. } => (Next, Arithmetic, Retargetable, NoStack, NoDice, Direct, Harmless),
            Op::Min { .. } => (Next, Arithmetic, Removable, NoStack, NoDice, Direct, Harmless),
            Op::Max { .. } => (Next, Arithmetic, Removable, NoStack, NoDice, Direct, Harmless),
            Op::Clamp { .. } => (Next, Arithmetic, Removable, NoStack, NoDice, Direct, Harmless),
            Op::FloorDivide { .. } => (Next, Arithmetic, Retargetable, NoStack, NoDice, Direct, Harmless),
            Op::CeilDivide { .. } => (Next, Arithmetic, Retargetable, NoStack, NoDice, Direct, Harmless),
            Op::MultiplyShift { .. } => (Next, Arithmetic, Removable, NoStack, NoDice, Direct, Harmless),
            Op::Equal { .. } => (Next, Arithmetic, Removable, NoStack, NoDice, Direct, Harmless),
            Op::NotEqual { .. } => (Next, Arithmetic, Removable, NoStack, NoDice, Direct, Harmless),
            Op::Less { .. } => (Next, Arithmetic, Removable, NoStack, NoDice, Direct, Harmless),
            Op::LessOrEqual { .. } => (Next, Arithmetic, Removable, NoStack, NoDice, Direct, Harmless),
            Op::Apply { .. } => (Next, Pure, Retargetable, NoStack, NoDice, Direct, Harmless),
            Op::DeepEqual { .. } => (Next, Pure, Fixed, NoStack, NoDice, Direct, Harmless),
            Op::Contains { .. } => (Next, Pure, Fixed, NoStack, NoDice, Direct, Harmless),
            Op::ToText { .. } => (Next, Mutating, Fixed, NoStack, NoDice, Direct, Harmless),

            Op::Jump { .. } => (Terminator, Contained, Fixed, NoStack, NoDice, Direct, Harmless),
            Op::JumpIfEqual { .. } => (Next, Arithmetic, Fixed, NoStack, NoDice, Direct, Harmless),
            Op::JumpIfNotEqual { .. } => (Next, Arithmetic, Fixed, NoStack, NoDice, Direct, Harmless),
            Op::JumpIfLess { .. } => (Next, Arithmetic, Fixed, NoStack, NoDice, Direct, Harmless),
            Op::JumpIfLessOrEqual { .. } => (Next, Arithmetic, Fixed, NoStack, NoDice, Direct, Harmless),
            Op::IncrementAndLoop { .. } => (CostedLatch, Pure, Fixed, NoStack, NoDice, Direct, Harmless),
            Op::NextItem { .. } => (CostedLatch, Pure, Fixed, NoStack, NoDice, Direct, Harmless),
            Op::Call { .. } => (Next, Mutating, Fixed, UsesStack, CalleeRolls, Direct, Harmless),
            Op::Return { .. } => (Terminator, Mutating, Fixed, UsesStack, NoDice, Direct, Harmless),
            Op::Fail { .. } => (Terminator, Mutating, Fixed, NoStack, NoDice, Direct, Harmless),
            Op::Refuse { .. } => (Terminator, Mutating, Fixed, NoStack, NoDice, Direct, Harmless),
            Op::End { .. } => (Terminator, Mutating, Fixed, NoStack, NoDice, Direct, Harmless),

            Op::Push { .. } => (Next, Contained, Fixed, UsesStack, NoDice, Direct, Harmless),
            Op::Pop { .. } => (Next, Contained, Fixed, UsesStack, NoDice, Direct, Harmless),
            Op::StackHeight { .. } => (Next, Contained, Fixed, UsesStack, NoDice, Direct, Harmless),
            Op::BuildListFrom { .. } => (Next, Contained, Fixed, UsesStack, NoDice, Direct, Harmless),
            Op::BuildList { .. } => (Next, Contained, Fixed, UsesStack, NoDice, Direct, Harmless),
            Op::UpdateRecord { .. } => (Next, Contained, Fixed, UsesStack, NoDice, Direct, Harmless),
            Op::ListLength { .. } => (Next, Pure, Removable, NoStack, NoDice, Direct, Harmless),
            Op::FirstItem { .. } => (Next, Pure, Retargetable, NoStack, NoDice, Direct, Harmless),
            Op::GetItem { .. } => (Next, Pure, Removable, NoStack, NoDice, Direct, Harmless),

            Op::SetOut { .. } => (Next, Mutating, Fixed, NoStack, NoDice, Direct, Harmless),
            Op::InvalidateTurnOrder { .. } => (Next, Mutating, Fixed, NoStack, NoDice, Direct, ChangesOrder),
            Op::UpdateTurnOrder { .. } => (Next, Mutating, Fixed, NoStack, NoDice, Direct, ChangesOrder),
            Op::Regroup { .. } => (Next, Contained, Fixed, NoStack, NoDice, Direct, Harmless),
            Op::FindRepresentatives { .. } => (Next, Contained, Fixed, NoStack, NoDice, AllMemory, Harmless),
            Op::EnqueueHandler { .. } => (Next, Contained, Fixed, NoStack, NoDice, Direct, Harmless),
            Op::CallNextHandler { .. } => (Next, Mutating, Fixed, UsesStack, CalleeRolls, Direct, Harmless),
            Op::JumpIfHandlers { .. } => (Next, Contained, Fixed, NoStack, NoDice, Direct, Harmless),
            Op::SuppressEvents { .. } => (Next, Mutating, Fixed, NoStack, NoDice, Direct, Harmless),

            Op::RollSum { .. } => (Next, Contained, Retargetable, NoStack, Rolls, Direct, Harmless),
            Op::RollAndBranch { .. } => (Next, Contained, Fixed, NoStack, Rolls, Direct, Harmless),
            Op::RollLookup { .. } => (Next, Contained, Fixed, NoStack, Rolls, Direct, Harmless),
            Op::RollAndSubtract { .. } => (Next, Mutating, Fixed, NoStack, Rolls, Direct, Harmless),
            Op::Roll { .. } => (Next, Contained, Fixed, NoStack, Rolls, Direct, Harmless),
            Op::QueryOdds { .. } => (Next, Contained, Fixed, NoStack, Rolls, Direct, Harmless),
            Op::Ask { .. } => (Next, Contained, Fixed, NoStack, NoDice, Direct, Harmless),
            Op::QueueFace { .. } => (Next, Mutating, Fixed, NoStack, NoDice, Direct, Harmless),
            Op::QueueAnswer { .. } => (Next, Mutating, Fixed, NoStack, NoDice, Direct, Harmless),

            Op::CreateCreature { .. } => (Next, Mutating, Fixed, NoStack, NoDice, Direct, Harmless),
            Op::SetSide { .. } => (Next, Mutating, Fixed, NoStack, NoDice, Direct, Harmless),
            Op::FindCreatures { .. } => (Next, Contained, Removable, NoStack, NoDice, Direct, Harmless),
            Op::ScanList { .. } => (Next, Contained, Retargetable, NoStack, NoDice, AllMemory, Harmless),
            Op::GetSquare { .. } => (Next, Contained, Fixed, NoStack, NoDice, Direct, Harmless),
            Op::Neighbors { .. } => (Next, Contained, Fixed, NoStack, NoDice, Direct, Harmless),
            Op::Line { .. } => (Next, Contained, Fixed, NoStack, NoDice, Direct, Harmless),
            Op::StartSearch { .. } => (Next, Contained, Fixed, NoStack, NoDice, Direct, Harmless),
            Op::NextSquare { .. } => (Latch, Contained, Fixed, NoStack, NoDice, Direct, Harmless),
            Op::JumpIfVisited { .. } => (Next, Contained, Fixed, NoStack, NoDice, Direct, Harmless),
            Op::VisitSquare { .. } => (Next, Contained, Fixed, NoStack, NoDice, Direct, Harmless),
            Op::EndSearch { .. } => (Next, Contained, Fixed, NoStack, NoDice, Direct, Harmless),

            Op::NewRound { .. } => (Next, Mutating, Fixed, NoStack, NoDice, Direct, MovesHeap),
            Op::NextTurn { .. } => (Latch, Mutating, Fixed, NoStack, NoDice, Direct, StartsTurn),
            Op::NextScheduledTurn { .. } => (Latch, Mutating, Fixed, NoStack, NoDice, Direct, StartsTurn),
            Op::RetireCast { .. } => (Next, Mutating, Fixed, NoStack, NoDice, Direct, Harmless),
            Op::ExpireTimers { .. } => (Next, Mutating, Fixed, NoStack, NoDice, AllConditions, Harmless),
            Op::SetTurn { .. } => (Next, Mutating, Fixed, NoStack, NoDice, Direct, Harmless),
            Op::JumpIfDecided { .. } => (Next, Mutating, Fixed, NoStack, NoDice, Direct, Harmless),

            Op::CallHook { .. } => (Next, Mutating, Fixed, UsesStack, HookRolls, Direct, Harmless),
            Op::Average { .. } => (NestedBlock, Mutating, Fixed, UsesStack, NoDice, AllMemory, NestedQuery),
            Op::Yield { .. } => (Terminator, Mutating, Fixed, NoStack, NoDice, Direct, Harmless),
            Op::SaveCheckpoint { .. } => (Next, Mutating, Fixed, UsesStack, NoDice, AllMemory, Checkpoint),
            Op::EmitEvent { .. } => (Next, Mutating, Fixed, UsesStack, NoDice, Reporting, Harmless),

            Op::Switch { count, .. } => (JumpTable(count), Contained, Fixed, NoStack, NoDice, Direct, Harmless),
            Op::LoadField { creature, field, .. } =>
                (Next, Pure, Removable, NoStack, NoDice, Load { creature, field }, Harmless),
            Op::StoreField { creature, field, .. } =>
                (Next, Mutating, Fixed, NoStack, NoDice, Store { creature, field }, Harmless),
            Op::SubtractFromPool { creature, field, amount, .. } =>
                (Next, Mutating, Fixed, NoStack, NoDice, Decrement { creature, field, amount }, Harmless),
            Op::GainCondition { creature, condition, .. } =>
                (Next, Mutating, Fixed, NoStack, NoDice, Condition { creature, condition }, ReadsRound),
            Op::JumpIfAnyCondition { creature, .. } =>
                (Next, Contained, Fixed, NoStack, NoDice, ConditionsOf(creature), Harmless),
            Op::LoseCondition { creature, condition } =>
                (Next, Mutating, Fixed, NoStack, NoDice, Condition { creature, condition }, Harmless),
            // The end of a turn decrements only that creature's own timers.
            Op::TickTimers { creature, moment: Moment::TurnEnd, .. } =>
                (Next, Mutating, Fixed, NoStack, NoDice, ConditionsOf(creature), ReadsRound),
            Op::TickTimers { .. } => (Next, Mutating, Fixed, NoStack, NoDice, AllConditions, ReadsRound),
        };
        OpEffects { control, purity, result, stack, dice, access, hazard }
    }
}
