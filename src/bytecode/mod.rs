//! The compiled form of a program, as plain data.
//!
//! VM memory is one array of words: the statically allocated registers and constants of every function, followed by the
//! state. A register, a constant and a stat of a statically known creature are therefore all addressed by a [`Slot`].

mod call_tree;
mod descriptors;
#[cfg(test)]
mod disassembler;
mod effects;
mod indices;
mod layout;
mod liveness;
mod odds_query;
mod op;
mod profile;
mod properties;
mod scenario;
mod suspension;
#[cfg(test)]
mod tests;
mod verify;

pub use call_tree::{CallEdge, CallNodeId, CallTree};
pub use descriptors::*;
pub use effects::*;
pub use indices::{ChunkId, Pc};
pub use layout::*;
pub(crate) use liveness::LivenessAnalysis;
pub use odds_query::{OddsQuery, SortOrder};
pub use op::*;
pub use profile::ExecutionProfile;
pub use scenario::Scenario;
pub(crate) use suspension::SuspensionInfo;

use std::ops::Range;
use std::sync::OnceLock;

use rustc_hash::FxHashMap;

use crate::program::{EncounterId, FunctionId, Program, Type};
use crate::source::Span;
use crate::value::{Heap, RuntimeError};

/// A program compiled for one [`Scenario`].
#[derive(Clone, Debug)]
pub struct CompiledProgram<'p> {
    pub program: &'p Program,
    pub(crate) scenario: Scenario,
    pub encounter: Option<EncounterId>,
    pub narrated: bool,
    pub layout: Layout,
    pub(crate) ops: Vec<Op>,
    /// For each op, its index in `locations`.
    pub(crate) op_locations: Vec<u32>,
    pub(crate) locations: Vec<DebugLocation>,
    pub(crate) chunks: Vec<Chunk>,
    pub(crate) lookup_tables: Vec<LookupTable>,
    /// The jump tables of the `RollAndBranch` ops: one target pc per face.
    pub(crate) branch_targets: Vec<Pc>,
    /// The memory contents before the cast is created.
    pub(crate) initial_memory: Vec<i64>,
    /// The address at which the state starts.
    pub(crate) state_start: usize,
    pub(crate) is_constant: Vec<bool>,
    pub(crate) heap: Heap,
    pub(crate) types: Vec<Type>,
    pub(crate) errors: Vec<RuntimeError>,
    pub(crate) event_templates: Vec<EventTemplate>,
    pub(crate) queries: Vec<Query>,
    pub(crate) scans: Vec<ListScan>,
    /// The chunk of each function that the host may call: the scenario's functions and the hooks' host bindings.
    pub(crate) entry_points: FxHashMap<FunctionId, ChunkId>,
    pub(crate) create_cast_chunk: ChunkId,
    /// The chunk that plays the rest of the fight, if the scenario requested it.
    pub(crate) fight_chunk: Option<ChunkId>,
    pub(crate) suspension_info: OnceLock<SuspensionInfo>,
}

/// A compiled function.
#[derive(Clone, Debug, Default)]
pub struct Chunk {
    /// The function that it runs, unless it is generated code. A receiver is its first parameter.
    pub function: Option<FunctionId>,
    pub ops: Range<Pc>,
    /// The chunk's registers, parameters first. A recursive call spills them all.
    pub registers: Range<u32>,
    pub parameter_count: u32,
    /// The steps charged for a call.
    pub cost: u32,
    /// Ordered from innermost to outermost.
    pub exception_handlers: Vec<ExceptionHandler>,
    /// Ordered from outermost to innermost.
    pub loops: Vec<Loop>,
}

/// Precomputed results of a function of one die roll and one small integer key.
#[derive(Clone, Debug)]
pub struct LookupTable {
    pub sides: u32,
    /// The result pairs, indexed by `key * sides + face - 1`.
    pub rows: Vec<[i32; 2]>,
}

/// An exception table entry: an error of `kind` raised within `ops` transfers control to `target`.
#[derive(Clone, Debug)]
pub struct ExceptionHandler {
    pub ops: Range<Pc>,
    pub kind: CatchKind,
    pub target: Pc,
}

/// The errors that an [`ExceptionHandler`] catches.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum CatchKind {
    /// An empty-list error in the turn of a creature with no remaining foes.
    NoFoes,
    /// The same error within a `say`. Non-narrating code omits `say`, so only that line is dropped and no other state
    /// changes.
    NoFoesInSay,
    /// The `end` of the encounter.
    End,
    /// A failed `require`. Its message is stored in the slot.
    Refusal(Slot),
    /// Catches nothing and masks the enclosing handlers. It covers the block of a `chance`, which runs in a forked VM.
    Barrier,
}

/// A loop with an increasing counter, which exact odds use to order states by progress.
#[derive(Clone, Debug)]
pub struct Loop {
    pub ops: Range<Pc>,
    pub counter: Slot,
}

/// The source location from which an op was compiled.
#[derive(Clone, Debug, Default)]
pub struct DebugLocation {
    /// `None` for compiler-generated ops.
    pub span: Option<Span>,
    pub rule: std::sync::Arc<str>,
    /// The index of the call location at which this rule was inlined.
    pub caller: Option<u32>,
    /// The number of narrated actions that are open at this point of the chunk.
    pub action_depth: u32,
}

impl CompiledProgram<'_> {
    /// Returns the number of ops plus the number of memory words, as an estimate of compilation cost.
    pub fn get_size(&self) -> usize {
        self.ops.len() + self.initial_memory.len()
    }
}
