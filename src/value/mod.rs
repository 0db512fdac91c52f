//! Run-time values. Each is one untagged `i64` word, interpreted by its static type. Numbers, booleans, choices and
//! creatures are immediate; other values are handles into a [`Heap`]. The word 0 is a valid value of every type.

mod check_layout;
mod concatenation;
mod equality;
mod error;
mod fraction;
mod heap;
mod indices;
mod operation;
mod owned;
mod texts;

pub use check_layout::CheckLayout;
pub use error::{RuntimeError, RuntimeErrorKind, RuntimeResult, TraceFrame};
pub use heap::{Heap, HeapMark};
pub use indices::{CreatureId, DiceHandle, ListHandle, TextHandle};
pub use operation::{Operation, ceil_divide, floor_divide};
pub use owned::{CreatureRef, Value};
