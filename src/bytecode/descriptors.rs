//! Descriptors that ops refer to by index: event templates, creature queries and list scans.

use std::ops::Range;
use std::sync::Arc;

use crate::program::{FieldId, FunctionId, Type};
use crate::source::Span;

/// The static part of an event. Each variant pops the values that its comment lists from the stack.
#[derive(Clone, Debug)]
pub enum EventTemplate {
    Initiative,
    Round,
    RoundEnd,
    /// Pops the creature.
    Turn,
    /// Pops the creature.
    Skip,
    /// Pops `self` (or 0) and one value for each parameter in `argument_indices`.
    Action {
        function: FunctionId,
        argument_indices: Vec<usize>,
    },
    /// Emits no event. Takes the creature that makes every roll until the matching `PopRoller`.
    PushRoller,
    PopRoller,
    /// Emits no event. The next event uses the results of the ladders with these names.
    LadderUse(Vec<String>),
    /// The `by` operand, `self` or 0; the total, the target, and whether it is `under`.
    /// Pushes the index of the roll's event plus 1, or 0.
    Check,
    Row {
        function: FunctionId,
        ladder: bool,
        pattern: String,
        label: Option<String>,
        input: RowInput,
    },
    /// Pops the result of the matched row.
    RowResult(Type),
    /// Pops the holder, the old value and the new value. For an `every` threshold, also pops the loss at which it next
    /// steps.
    Change(FieldId),
    /// Pops the text.
    Say,
    /// Pops the creature.
    Arrival,
    /// Pops the creature.
    Departure,
    End,
    /// Pops the list of creatures that have arrived.
    Wave,
    FightStart,
    /// Emits no event. Appends the fight that has just ended to the VM's log.
    FightRecord,
    AdventureEnd,
    /// Raises the error for a failed `expect` instead of emitting an event. Pops both operands of the comparison.
    Mismatch(Type),
    /// Pops a refusal message, and raises an error unless it contains this text. Emits no event.
    RefusalText(String),
}

/// What the rows of a table test.
#[derive(Clone, Debug, Default)]
pub enum RowInput {
    #[default]
    None,
    /// A check. The note takes its event number, `high`, `low` and `under`.
    Check,
    /// Values that may be computed from the rolls at these spans.
    Rolls(Arc<[Span]>),
}

/// Selects the creatures in `classes` that are within `scope`, relative to one creature.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct Query {
    pub classes: Range<u32>,
    pub scope: QueryScope,
}

/// The set of creatures that a [`Query`] searches, and the order of its result.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum QueryScope {
    /// Creatures on other sides that are not out.
    Foes,
    /// Creatures on the same side that are not out, including the creature itself.
    OwnSide,
    /// On any side, in side order.
    AllSides,
    Squares,
    /// On any side, in turn order; then the squares.
    TurnOrder,
    /// The same as `TurnOrder`, followed by the creatures on no side.
    AllCreated,
}

/// The maximum length of [`ListScan::conditions`].
pub const MAX_SCAN_CONDITIONS: usize = 3;

/// A whole loop over a list of creatures: it selects those that meet all `conditions`, and reduces them to one word.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct ListScan {
    pub conditions: Vec<ScanCondition>,
    pub reduction: Reduction,
}

/// Holds if a creature's word at `offset` is in `low..=high`, or with `is_negated` if it is not.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct ScanCondition {
    pub offset: u32,
    pub low: ScanBound,
    pub high: ScanBound,
    pub is_negated: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum ScanBound {
    Constant(i64),
    /// The `operand` of the `ScanList` op.
    Operand,
}

impl ScanBound {
    #[inline(always)]
    pub fn resolve_value(self, operand: i64) -> i64 {
        if let Self::Constant(value) = self { value } else { operand }
    }
}

/// The result of a [`ListScan`], computed from the selected creatures.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Reduction {
    Count,
    /// The first creature, or 0 if there is none.
    First,
    /// The list of them.
    Filter,
    /// The sum of their words at `offset`.
    Sum {
        offset: u32,
    },
    /// The first creature whose word at `offset` is the lowest or the highest, or 0 if there is none.
    Extreme {
        offset: u32,
        is_highest: bool,
    },
}
