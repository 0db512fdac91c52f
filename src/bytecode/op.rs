//! The instruction set.

use super::{ChunkId, OddsQuery, Pc};
use crate::program::{ConditionId, Duration, HookId};
use crate::value::Operation;

/// A memory address. Before linking, the top bit marks an offset relative to the start of the state.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Slot(pub u32);

impl Slot {
    const STATE_FLAG: u32 = 1 << 31;

    /// Creates an unlinked slot for `offset` within the state.
    pub fn from_state_offset(offset: u32) -> Self {
        Self(offset | Self::STATE_FLAG)
    }

    /// Returns whether this unlinked slot is relative to the start of the state.
    pub fn is_state_relative(self) -> bool {
        self.0 & Self::STATE_FLAG != 0
    }

    /// Returns the absolute address of this slot, given that the state starts at `state_start`.
    pub fn to_absolute(self, state_start: u32) -> Self {
        if self.is_state_relative() { Self((self.0 & !Self::STATE_FLAG) + state_start) } else { self }
    }

    #[inline]
    pub fn to_index(self) -> usize {
        self.0 as usize
    }
}

/// How an op accesses one of its slot operands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum SlotAccess {
    Read,
    Write,
    /// The op reads the slot and may write it.
    Update,
    /// The op adds a creature's offset to the slot's address to locate a field.
    FieldOffset,
}

/// The parts of a roll's result that the rules read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum RollDetail {
    Total,
    /// The total and the natural roll.
    Natural,
    /// Each kept die.
    Faces,
}

/// A point in the round at which timers are decremented.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord, serde::Serialize, serde::Deserialize)]
pub enum Moment {
    #[serde(rename = "turn_start")]
    TurnStart,
    #[serde(rename = "turn_end")]
    TurnEnd,
    #[serde(rename = "round_start")]
    RoundStart,
    #[serde(rename = "round_end")]
    RoundEnd,
    #[serde(rename = "between_rounds")]
    BetweenRounds,
}

macro_rules! ops {
    ($($(#[$doc:meta])* $name:ident { $($slot:ident: $use:ident),* $(; $($other:ident: $ty:ty),*)? } $(-> $to:ident)?,)*) => {
        /// A bytecode instruction. Variadic ops take their operands from the stack, where `Push` placed them.
        #[derive(Clone, Copy, Debug, PartialEq, Eq)]
        pub enum Op {
            $($(#[$doc])* $name { $($slot: Slot,)* $($($other: $ty,)*)? $($to: Pc)? },)*
        }

        impl Op {
            pub fn for_each_slot<'a>(&'a mut self, mut visit: impl FnMut(&'a mut Slot, SlotAccess)) {
                match self {
                    $(Self::$name { $($slot,)* .. } => { $(visit($slot, SlotAccess::$use);)* })*
                }
            }

            /// Returns this op's mnemonic, and its operands in declaration order, without the jump target.
            #[cfg(test)]
            pub(super) fn list_operands(&self) -> (&'static str, Vec<super::disassembler::OperandView<'_>>) {
                use super::disassembler::OperandView;
                match self {
                    $(Self::$name { $($slot,)* $($($other,)*)? .. } => (stringify!($name), vec![
                        $(OperandView::Slot(*$slot, SlotAccess::$use),)*
                        $($(OperandView::Immediate(stringify!($other), $other),)*)?
                    ]),)*
                }
            }

            /// Where it may jump to.
            pub fn get_target_mut(&mut self) -> Option<&mut Pc> {
                match self {
                    $(Self::$name { $($to,)? .. } => None$(.or(Some($to)))?,)*
                }
            }
        }
    };
}

ops! {
    /// `dst = a`.
    Move { dst: Write, a: Read },
    /// `dst = a + b`. Fails on overflow.
    Add { dst: Write, a: Read, b: Read },
    /// `dst = a - b`. Fails on overflow.
    Subtract { dst: Write, a: Read, b: Read },
    /// `dst = a * b`. Fails on overflow.
    Multiply { dst: Write, a: Read, b: Read },
    /// `dst = |a|`. Fails on overflow.
    Abs { dst: Write, a: Read },
    /// `dst = min(a, b)`.
    Min { dst: Write, a: Read, b: Read },
    /// `dst = max(a, b)`.
    Max { dst: Write, a: Read, b: Read },
    /// `dst = clamp(a + addend, low, high)`. The compiler guarantees that the sum cannot overflow and that `low <=
    /// high`.
    Clamp { dst: Write, a: Read, low: Read, high: Read; addend: i16 },
    /// `dst = floor(a / b)`. Fails on a zero divisor or overflow.
    FloorDivide { dst: Write, a: Read, b: Read },
    /// `dst = ceil(a / b)`. Fails on a zero divisor or overflow.
    CeilDivide { dst: Write, a: Read, b: Read },
    /// `dst = ((a + addend) * multiplier) >> shift`: division by a constant. The compiler guarantees that it cannot
    /// overflow.
    MultiplyShift { dst: Write, a: Read; addend: i32, multiplier: u32, shift: u8 },
    /// `dst = (a == b)`, comparing words.
    Equal { dst: Write, a: Read, b: Read },
    /// `dst = (a != b)`, comparing words.
    NotEqual { dst: Write, a: Read, b: Read },
    /// `dst = (a < b)`.
    Less { dst: Write, a: Read, b: Read },
    /// `dst = (a <= b)`.
    LessOrEqual { dst: Write, a: Read, b: Read },
    /// `dst = operation(a, b)`. May allocate or fail.
    Apply { dst: Write, a: Read, b: Read; operation: Operation },
    /// Sets `dst` to whether `a` and `b`, of type `types[ty]`, are structurally equal.
    DeepEqual { dst: Write, a: Read, b: Read; ty: u32 },
    /// Sets `dst` to whether `list` contains `item`, of type `types[ty]`.
    Contains { dst: Write, list: Read, item: Read; ty: u32 },
    /// Sets `dst` to the text form of `a`, of type `types[ty]`.
    ToText { dst: Write, a: Read; ty: u32 },

    /// Jumps to `to`.
    Jump {} -> to,
    /// Jumps to `to` if `a == b`.
    JumpIfEqual { a: Read, b: Read } -> to,
    /// Jumps to `to` if `a != b`.
    JumpIfNotEqual { a: Read, b: Read } -> to,
    /// Jumps to `to` if `a < b`.
    JumpIfLess { a: Read, b: Read } -> to,
    /// Jumps to `to` if `a <= b`.
    JumpIfLessOrEqual { a: Read, b: Read } -> to,
    /// Jumps to `to` if `expected` equals whether `creature` has any condition in `condition_mask`. Bit 0 is the first word
    /// after the header.
    JumpIfAnyCondition { creature: Read; condition_mask: u32, expected: bool } -> to,
    /// Dispatches on the class of `creature`: takes entry `class - first` of the table of `count` `Jump` ops that
    /// follows.
    Switch { creature: Read; first: u32, count: u32 },
    /// If `counter < last`, increments `counter`, charges `cost` steps and jumps to `to`.
    IncrementAndLoop { counter: Update, last: Read; cost: u16 } -> to,
    /// If `index` is within `list`, sets `item = list[index]`, increments `index`, charges `cost` steps and jumps to
    /// `to`.
    NextItem { item: Write, index: Update, list: Read; cost: u16 } -> to,
    /// Pops the arguments of `chunk` and calls it. Its return value is written to `dst`.
    Call { dst: Write; chunk: ChunkId },
    /// Returns `value` to the caller.
    Return { value: Read },
    /// Raises `errors[error]`.
    Fail { ; error: u32 },
    /// Raises a refusal with the text `message`.
    Refuse { message: Read },
    /// Records the text `outcome` unless there already is an outcome, then unwinds to the nearest `End` handler.
    End { outcome: Read },

    /// Pushes `a` onto the stack.
    Push { a: Read },
    /// Pops the top of the stack into `dst`.
    Pop { dst: Write },
    /// Sets `dst` to the stack height, for a later `BuildListFrom`.
    StackHeight { dst: Write },
    /// Pops the values above the stack height `height` and sets `dst` to a list of them.
    BuildListFrom { dst: Write, height: Read },
    /// Pops `count` values and sets `dst` to a list or record of them.
    BuildList { dst: Write; count: u32 },
    /// Sets `dst` to a copy of `record` with the fields in `field_mask` replaced by popped values, last field first.
    UpdateRecord { dst: Write, record: Read; field_mask: u32 },
    /// Sets `dst` to the length of `list`.
    ListLength { dst: Write, list: Read },
    /// Sets `dst` to the first item of `list`. Fails if `list` is empty.
    FirstItem { dst: Write, list: Read },
    /// Sets `dst` to field `index` of the record or check `list`.
    GetItem { dst: Write, list: Read; index: u32 },

    /// `dst = creature.field`.
    LoadField { dst: Write, creature: Read, field: FieldOffset },
    /// `creature.field = a`.
    StoreField { creature: Read, field: FieldOffset, a: Read },
    /// Subtracts `max(amount, 0)` from the pool `creature.field`, saturating at 0. Jumps to `to` if the pool is then
    /// empty.
    SubtractFromPool { creature: Read, field: FieldOffset, amount: Read } -> to,
    /// Sets the `out` flag of `creature` to `out`, and updates the active counts of the sides.
    SetOut { creature: Read, out: Read },
    /// Invalidates the cached turn order, after initiatives are rolled or a creature arrives.
    InvalidateTurnOrder {},
    /// Updates the cached turn order after an assignment to the `initiative` or `acted` of `creature`.
    UpdateTurnOrder { creature: Read, old_initiative: Read },
    /// Records that the [`equivalence_key`](super::Class::equivalence_key) of `creature` may have changed.
    Regroup { creature: Read },
    /// Sets `dst` to a list of one creature for each value of `equivalence_key`.
    FindRepresentatives { dst: Write },
    /// Adds `condition` to `creature`: permanently, or for `amount` turns or rounds, as `duration` selects.
    GainCondition { creature: Read, amount: Read; condition: ConditionId, duration: Duration },
    /// Removes `condition` and its timers from `creature`.
    LoseCondition { creature: Read; condition: ConditionId },
    /// Decrements the timers for `moment` that are anchored to `creature` (0 for the round), and sets `dst` to the list
    /// of creatures that lost a condition. Unless `always` is set, skips `rounds:` timers that were set or decremented
    /// in this round.
    TickTimers { dst: Write, creature: Read; moment: Moment, always: bool },
    /// Queues a call of the handler `chunk` with `creature`, `old_value` and `new_value`, unless events are suppressed.
    EnqueueHandler { creature: Read, old_value: Read, new_value: Read; chunk: ChunkId },
    /// Dequeues and calls the next handler, or jumps to `to` if the queue is empty.
    CallNextHandler {} -> to,
    /// Jumps to `to` if `pending` equals the condition "handlers are queued and none is running".
    JumpIfHandlers { ; pending: bool } -> to,
    /// Sets the suppression flag to `suppressed`. While it is set, changes queue no handlers and are not narrated.
    SuppressEvents { ; suppressed: bool },

    /// Sets `dst` to the sum of `count` dice with `sides` sides, plus `addend`.
    RollSum { dst: Write; count: u32, sides: u32, addend: i32 },
    /// Rolls one die with `sides` sides and sets `dst = face + addend`. Falls through if the face is one of the
    /// `face_count` faces from `first_face`; otherwise jumps to `branch_targets[targets_start + face - 1]`.
    RollAndBranch { dst: Write; face_count: u8, addend: i16, sides: u16, first_face: u16, targets_start: u32 },
    /// Jumps to `to` unless `0 <= key < key_count`. Otherwise rolls the die of `lookup_tables[table]`, and writes the
    /// row for `key` and the face to `first` and `second`.
    RollLookup { first: Write, second: Write, key: Read; key_count: u8, table: u16 } -> to,
    /// Fused `RollSum` and `SubtractFromPool`: subtracts `multiplier * (roll + addend)` from `pool`, where `roll` is
    /// the sum of `count` dice with `sides` sides. Jumps to `to` if `pool` is then empty.
    RollAndSubtract { pool: Update, multiplier: Read; count: u8, addend: i16, sides: u32 } -> to,
    /// Rolls `dice`. Sets `natural` to the natural roll and `dst` to the total, or to the list of kept faces if
    /// `detail` is `Faces`.
    Roll { dst: Write, natural: Write, dice: Read; detail: RollDetail },
    /// Sets `dst` to the dice source's answer to `query`, which may decide dice of the lazy `pool`. Only code for exact
    /// odds contains it.
    QueryOdds { dst: Write, pool: Update, a: Read, b: Read; query: OddsQuery },
    /// Asks the text `question`, and replaces the default in `answer`, of type `types[ty]`, with the reply. `options`
    /// is the list of allowed answers, the two bounds if `is_range` is set, or -1 for no restriction.
    Ask { answer: Update, question: Read, options: Read; is_range: bool, ty: u32 },
    /// Queues `face` in the dice source, for a test's `rolling`.
    QueueFace { face: Read },
    /// Queues `answer`, of type `types[ty]`, in the dice source, for a test's `answering`.
    QueueAnswer { answer: Read; ty: u32 },

    /// Allocates an uninitialized creature of `class` and writes it to `dst`.
    CreateCreature { dst: Write; class: u32 },
    /// Moves `creature` to the end of `side`, which may be `NO_SIDE` or `ON_MAP`.
    SetSide { creature: Read, side: Read },
    /// Sets `dst` to the list of creatures that `queries[query]` selects relative to `creature`. See
    /// [`Query`](super::Query).
    FindCreatures { dst: Write, creature: Read; query: u32 },
    /// Sets `dst` to the result of `scans[scan]` over the creatures of `list` other than `excluded`, which may be 0. See
    /// [`ListScan`](super::ListScan).
    ScanList { dst: Write, list: Read, excluded: Read, operand: Read; scan: u16 },
    /// Sets `dst` to the square at column `x` and row `y`. Fails if there is none.
    GetSquare { dst: Write, x: Read, y: Read },
    /// Sets `dst` to the list of squares orthogonally adjacent to `square`.
    Neighbors { dst: Write, square: Read },
    /// Sets `dst` to the list of squares strictly between the squares `start` and `end`.
    Line { dst: Write, start: Read, end: Read },
    /// Starts a breadth-first search from the square `from` to the square `goal`.
    StartSearch { from: Read, goal: Read },
    /// Dequeues the next frontier square into `square` and jumps to `to`. Falls through if the goal is reached or the
    /// frontier is empty.
    NextSquare { square: Write } -> to,
    /// Jumps to `to` if `visited` equals the condition "the search has visited `square` or its goal".
    JumpIfVisited { square: Read; visited: bool } -> to,
    /// Marks `square` as visited and appends it to the search frontier.
    VisitSquare { square: Read },
    /// Ends the search and sets `dst` to the path without its first square, or to the empty list if there is no path.
    EndSearch { dst: Write },

    /// Clears the `acted` flag of every creature on a side. May collect garbage if no rule is active.
    NewRound {},
    /// Starts the next turn: writes its creature to `creature` and its one-based position to `order_index`, and jumps
    /// to `to`. Falls through if all creatures have acted, or if fewer than `min_side_count` sides are active. With
    /// `skips_out`, skips the creatures that are out and anchor no timer.
    NextTurn { creature: Write, order_index: Update; skips_out: bool, min_side_count: u8 } -> to,
    /// Like `NextTurn`, but follows `turns alternate`, and starts a turn however many sides are active.
    NextScheduledTurn { creature: Write, order_index: Update } -> to,
    /// Takes every creature off its side and retires the copies, and also the squares unless `includes_squares` is 0.
    RetireCast { includes_squares: Read },
    /// Removes every timer, and each condition that only timers kept active.
    ExpireTimers {},
    /// Makes `creature` (0 for none) the owner of the current turn, and switches to its random stream.
    SetTurn { creature: Read },
    /// If at most one side is active, records that side (or a draw) as the outcome and jumps to `to`.
    JumpIfDecided {} -> to,

    /// Pops the variables of `hook` and `self`, if it has one, runs it, and writes its value to `dst`. `Before` and
    /// `After` hooks push the variables back.
    CallHook { dst: Write; hook: HookId },
    /// Sets `dst` to the exact mean of the following block, which ends at a `Yield`, and jumps to `to`. `is_fraction`
    /// is whether the block yields a fraction.
    Average { dst: Write; is_fraction: bool } -> to,
    /// Ends the block of an `Average` with the result `value`.
    Yield { value: Read },
    /// Pushes a checkpoint of the state, which the handler of an `expect refused` restores.
    SaveCheckpoint {},
    /// Pops the operands of `event_templates[template]`, and emits its event or performs its test assertion.
    EmitEvent { ; template: u32 },
}
