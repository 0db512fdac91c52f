//! The memory layout of a fight's state.
//!
//! The state is the encounter's words followed by each creature's words. A creature is represented by the offset of its
//! first word, so 0 denotes the encounter, or no creature.

use std::ops::Range;

use rustc_hash::FxHashMap;

use crate::program::{ConditionId, EntryId, FieldId, KindId};
use crate::value::TextHandle;

/// Offsets of the encounter's built-in words.
pub mod global {
    pub const ROUND: u32 = 0;
    /// One of [`phase`](super::phase).
    pub const PHASE: u32 = 1;
    /// The creature whose turn is open, or 0.
    pub const TURN: u32 = 2;
    /// 1 once there is an outcome, and 2 once `on end` has begun.
    pub const OVER: u32 = 3;
    /// The outcome, as a text handle.
    pub const OUTCOME: u32 = 4;
    /// Whether the handler queue is being drained.
    pub const RUNNING_HANDLERS: u32 = 5;
    /// Whether a value that other creatures' formulas read has changed since the last propagation.
    pub const FORMULAS_DIRTY: u32 = 6;
    /// How many sides have a creature that is not out.
    pub const ACTIVE_SIDE_COUNT: u32 = 7;
    /// The number of side assignments so far, which is the last `header::RANK` issued.
    pub const LAST_RANK: u32 = 8;
    /// The number of allocated creatures and squares.
    pub const CREATURE_COUNT: u32 = 9;
    /// The start of an array with, for each side, the number of its creatures that are not out.
    pub const ACTIVE_COUNTS: u32 = 10;
}

/// The values of `global::PHASE`.
pub mod phase {
    pub const NOT_STARTED: i64 = 0;
    pub const BETWEEN_ROUNDS: i64 = 1;
    pub const ROUND_START: i64 = 2;
    pub const TURNS: i64 = 3;
    pub const ROUND_END: i64 = 4;
}

/// Offsets within the fixed header that starts every creature.
pub mod header {
    pub const CLASS: u32 = 0;
    /// The index of the creature's side, or `NO_SIDE`, `NOT_CREATED`, `ON_MAP` or `RETIRED`.
    pub const SIDE: u32 = 1;
    /// The creature's copy number, or 0 if it is not a copy.
    pub const COPY_NUMBER: u32 = 2;
    /// The one-based index among all creatures and squares.
    pub const INDEX: u32 = 3;
    /// The sort key within the creature's side.
    pub const RANK: u32 = 4;
    pub const NAME: u32 = 5;
    pub const OUT: u32 = 6;
    pub const INITIATIVE: u32 = 7;
    pub const ACTED: u32 = 8;
    /// A hash of the creature's id, which seeds its random stream.
    pub const STREAM_KEY: u32 = 9;
    /// The number of words in the header.
    pub const SIZE: u32 = 10;

    pub const NO_SIDE: i64 = -1;
    pub const NOT_CREATED: i64 = -2;
    pub const ON_MAP: i64 = -3;
    /// A copy or square of an earlier fight of the adventure. It is kept only because stats may refer to it.
    pub const RETIRED: i64 = -4;

    /// The `RANK` of an entry that cast creation skips.
    pub const OMITTED: i64 = -1;
}

/// The sentinel in a field that the creating code may set, until it is set or defaulted.
pub const UNINITIALIZED: i64 = i64::MIN;

/// The classes of a scenario, and the offsets of its fields, conditions and entries.
#[derive(Clone, Debug, Default)]
pub struct Layout {
    /// All classes. Those of a kind and its subkinds form a contiguous range.
    pub classes: Vec<Class>,
    /// For each kind, its range of `classes`.
    pub kind_classes: Vec<Range<u32>>,
    /// For each field, its offset in its holder. The following word holds a pool's size, or the loss at which an
    /// `every` threshold next steps. A threshold has storage only if it is observed.
    pub field_offsets: Vec<Option<u32>>,
    /// For each condition that can be gained, its offset in a creature. The word is 1 if the condition is permanent,
    /// plus 2 for each timer.
    pub condition_offsets: Vec<Option<u32>>,
    /// The fixed offset of each entry that is instantiated as itself.
    pub entry_offsets: FxHashMap<EntryId, u32>,
    /// The text handle of each side's name.
    pub side_names: Vec<TextHandle>,
    /// The handle of the text `draw`.
    pub draw_text: TextHandle,
    /// The number of words that belong to the encounter.
    pub global_count: u32,
    /// Whether no creature joins or leaves after the cast is created.
    pub has_fixed_cast: bool,
}

/// The creatures instantiated from one entry, or directly from one kind. They share their immutable properties.
#[derive(Clone, Debug)]
pub struct Class {
    pub kind: KindId,
    pub entry: Option<EntryId>,
    /// The id of its creatures, without a copy number. It is unique among entries, and unique among kinds.
    pub id_prefix: String,
    /// The display name of its creatures, without a copy number.
    pub label: String,

    /// The offset of the global word with the last copy number issued for `id_prefix`, if the class can have copies.
    pub counter_offset: Option<u32>,
    /// Copy numbers that would make a copy's id collide with an entry's id.
    pub reserved_numbers: Vec<i64>,
    /// The fields that the creating code may set.
    pub initializer_fields: Vec<FieldId>,
    /// The words of a newly allocated creature.
    pub initial_words: Vec<i64>,
    /// For a class of squares, the offset and value of each constant initial stat. A square that matches them all is
    /// drawn as this class.
    pub map_signature: Vec<(u32, i64)>,
    /// Two creatures that agree on these words have the same value for each formula that reads other creatures. Empty
    /// if the class has no such formula, or if creatures are not grouped.
    pub equivalence_key: Vec<KeyWord>,
}

/// A part of [`Class::equivalence_key`], with the offset of its word.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum KeyWord {
    Value(u32),
    IsZero(u32),
}

impl Layout {
    /// Returns the offset of a field in its holder, or `None` if it has no storage.
    pub fn get_field_offset(&self, field: FieldId) -> Option<u32> {
        self.field_offsets[field.index()]
    }

    /// Returns the offset of a condition in a creature, or `None` if it is never gained.
    pub fn get_condition_offset(&self, condition: ConditionId) -> Option<u32> {
        self.condition_offsets[condition.index()]
    }
}
