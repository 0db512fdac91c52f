//! The bytecode interpreter. Narration, tests, simulation, exact odds and play sessions differ only in their
//! [`DiceSource`] and in whether the program was compiled to narrate.

mod adventure;
mod alternation;
mod ask;
mod cast;
mod chaining;
mod damage;
mod dispatch;
mod emit;
mod equivalence;
mod event;
mod frames;
mod gc;
pub mod hooks;
mod manual_turns;
mod map;
mod map_view;
mod op_evaluator;
mod profiling_dice;
mod query_cache;
mod record_cache;
mod restore;
mod row_links;
mod scans;
mod scripted;
mod search;
mod seeded;
mod slow_ops;
mod snapshot;
mod source;
mod state_key;
mod timers;
mod tracked_fields;
mod traits;
mod trials;
mod turn_order;
mod values;

pub use adventure::FightRecord;
pub use event::{CheckResult, Event, EventKind};
pub use map_view::MapView;
pub(crate) use op_evaluator::OpEvaluator;
pub use row_links::{CheckReading, RowLinks};
pub use scripted::ScriptedDice;
pub use seeded::SeededDice;
pub use snapshot::{
    CreatureSnapshot, FieldsSnapshot, FightSnapshot, Phase, PoolSnapshot, StepsSnapshot, TimerSnapshot,
};
pub use source::{DiceSource, ExpectationSolver, Interrupt, OddsRequest, Question, RollRequest, Stream};
pub(crate) use state_key::{EncodedState, StateCodec};
pub(crate) use tracked_fields::TrackedField;
pub use trials::{NoDice, Trials};

pub use crate::bytecode::{Moment, RollDetail};

use std::collections::VecDeque;
use std::rc::Rc;

use crate::bytecode::{ChunkId, CompiledProgram, Pc, global, header};
use crate::dice::RollResult;
use crate::limits;
use crate::program::FunctionId;
use crate::value::{CreatureId, Heap, RuntimeError, TextHandle};

/// The virtual machine: a compiled program and the state of one fight.
///
/// After an error, the state is as the error left it, and the VM can still be inspected or called.
#[derive(Clone)]
pub struct Vm<'c> {
    pub code: &'c CompiledProgram<'c>,
    pub heap: Heap,
    /// The events emitted so far, if the program narrates. The caller may drain them at any time.
    pub events: Vec<Event>,
    /// The finished fights of an adventure, if the program does not narrate.
    pub fight_log: Vec<FightRecord>,
    /// The remaining step budget.
    pub remaining_steps: i64,
    /// The number of steps consumed by Rhai, whose steps are by far the slowest.
    pub hook_steps: i64,
    /// The number of nested exact-odds queries that are exploring this VM.
    pub(crate) exploration_depth: usize,
    /// The bytes added to `events` since it was last empty.
    event_bytes: usize,
    solver: &'c dyn ExpectationSolver,
    /// Registers and constants, then the state.
    memory: Vec<i64>,
    timers: Vec<timers::Timer>,
    cast: cast::CastCache,
    /// The index of the next op.
    pc: Pc,
    call_stack: frames::CallStack,
    stack: Vec<i64>,
    handler_queue: VecDeque<QueuedHandler>,
    /// The number of handlers that the current change has triggered.
    handler_count: i64,
    events_suppressed: bool,
    searches: search::SearchStack,
    /// The rollback states of the open `expect refused` blocks.
    checkpoints: Vec<Checkpoint>,
    roll_result: RollResult,
    /// The `by` operands of the rolls being evaluated, innermost last.
    rollers: Vec<CreatureId>,
    /// The event index and source span of the latest narrated roll.
    latest_roll: Option<(usize, crate::source::Span)>,
    hooks: Rc<hooks::HookCache>,
    hook_depth: usize,
    collector: gc::GarbageCollector,
    damage: damage::DamageLedger,
    record_cache: record_cache::RecordCache,
}

/// A pending call of a change handler.
#[derive(Clone, Copy, Debug)]
struct QueuedHandler {
    chunk: ChunkId,
    /// The creature, the old value and the new value.
    arguments: [i64; 3],
}

/// A state to which the VM can roll back.
#[derive(Clone, Debug)]
struct Checkpoint {
    memory: Vec<i64>,
    timers: Vec<timers::Timer>,
    stack_height: usize,
    event_count: usize,
}

impl<'c> Vm<'c> {
    /// Creates a VM whose cast is not yet created. `solver` evaluates `chance` and `average`.
    pub fn new(code: &'c CompiledProgram<'c>, solver: &'c dyn ExpectationSolver) -> Self {
        Self {
            code,
            heap: code.heap.clone(),
            events: Vec::new(),
            fight_log: Vec::new(),
            remaining_steps: limits::STEPS,
            hook_steps: 0,
            exploration_depth: 0,
            event_bytes: 0,
            solver,
            memory: code.initial_memory.clone(),
            timers: Vec::new(),
            cast: cast::CastCache::new(code),
            pc: Pc(0),
            call_stack: frames::CallStack::new(code),
            stack: Vec::new(),
            handler_queue: VecDeque::new(),
            handler_count: 0,
            events_suppressed: false,
            searches: search::SearchStack::default(),
            checkpoints: Vec::new(),
            roll_result: RollResult::default(),
            rollers: Vec::new(),
            latest_roll: None,
            hooks: Rc::default(),
            hook_depth: 0,
            collector: gc::GarbageCollector::default(),
            damage: damage::DamageLedger::default(),
            record_cache: record_cache::RecordCache::default(),
        }
    }

    /// Makes [`Vm::create_cast`] skip `entry`, as if the scenario did not reach it. Requires a scenario with
    /// `has_optional_observers`.
    pub fn omit_entry(&mut self, entry: crate::program::EntryId) {
        let Some(&offset) = self.code.layout.entry_offsets.get(&entry) else { return };
        let creature = CreatureId(offset.into());
        *self.get_word_mut(creature, header::RANK) = header::OMITTED;
        // The first copy of an entry that does not exist itself is number 1.
        if let Some(counter_offset) = self.get_class(creature).counter_offset {
            *self.get_global_mut(counter_offset) = 0;
        }
    }

    /// Creates the cast. After [`Vm::restore_snapshot`], it creates only the missing entries and recomputes the
    /// formulas.
    pub fn create_cast(&mut self, source: &mut impl DiceSource) -> Result<(), Interrupt> {
        self.call_chunk(source, self.code.create_cast_chunk, &[])?;
        self.collector.pin_current_heap(&self.heap);
        Ok(())
    }

    /// Plays the rest of the fight, with dice and answers from `source`.
    pub fn play_fight(&mut self, source: &mut impl DiceSource) -> Result<(), Interrupt> {
        let chunk = self
            .code
            .fight_chunk
            .ok_or_else(|| RuntimeError::from_message("this scenario was compiled with `plays` set to false"))?;
        self.call_chunk(source, chunk, &[]).map(drop)
    }

    /// Calls the entry point `function` and returns its value. The receiver, if it has one, is the first of
    /// `arguments`.
    pub fn call_function(
        &mut self,
        source: &mut impl DiceSource,
        function: FunctionId,
        arguments: &[i64],
    ) -> Result<i64, Interrupt> {
        self.call_chunk(source, self.get_entry_chunk(function)?, arguments)
    }

    /// Enters the entry point `function` with `arguments`, for [`Vm::run_until_return`] to execute.
    pub fn enter_function(&mut self, function: FunctionId, arguments: &[i64]) -> Result<(), Interrupt> {
        self.enter_chunk(self.get_entry_chunk(function)?, arguments)
    }

    /// Returns the chunk of `function`, or an error if it is not an entry point.
    fn get_entry_chunk(&self, function: FunctionId) -> Result<ChunkId, Interrupt> {
        Ok(*self
            .code
            .entry_points
            .get(&function)
            .ok_or_else(|| RuntimeError::from_message("this function is not an entry point of the scenario"))?)
    }

    /// Returns the current round number, or 0 before the first round.
    pub fn get_round(&self) -> i64 {
        self.get_global(global::ROUND)
    }

    /// Returns the outcome, or `None` if the fight has not ended.
    pub fn get_outcome(&self) -> Option<&str> {
        (self.get_global(global::OVER) != 0).then(|| self.heap.get_text(TextHandle(self.get_global(global::OUTCOME))))
    }

    /// Returns the creature whose turn is open.
    pub fn get_current_creature(&self) -> Option<CreatureId> {
        CreatureId(self.get_global(global::TURN)).to_option()
    }

    /// Returns the encounter's word at `offset`: one of the [`global`] words, a copy counter or a field.
    #[inline]
    pub fn get_global(&self, offset: u32) -> i64 {
        self.get_word(CreatureId::ENCOUNTER, offset)
    }

    #[inline]
    fn get_global_mut(&mut self, offset: u32) -> &mut i64 {
        self.get_word_mut(CreatureId::ENCOUNTER, offset)
    }

    /// Returns the word at `offset` within `creature`, which may be [`CreatureId::ENCOUNTER`]. See
    /// [`Layout`](crate::bytecode::Layout) for the offsets.
    #[inline]
    pub fn get_word(&self, creature: CreatureId, offset: u32) -> i64 {
        self.memory[self.code.state_start + creature.to_index() + offset as usize]
    }

    #[inline]
    fn get_word_mut(&mut self, creature: CreatureId, offset: u32) -> &mut i64 {
        &mut self.memory[self.code.state_start + creature.to_index() + offset as usize]
    }

    /// Returns the state from the first word of `creature` to the end.
    #[inline]
    pub fn get_words(&self, creature: CreatureId) -> &[i64] {
        &self.get_state()[creature.to_index()..]
    }

    /// Returns the part of memory that follows the registers and constants.
    #[inline]
    pub(crate) fn get_state(&self) -> &[i64] {
        &self.memory[self.code.state_start..]
    }

    /// Deducts `steps` and the heap's pending steps from the budget. Fails if the budget is exhausted.
    #[inline]
    fn spend_steps(&mut self, steps: i64) -> Result<(), Interrupt> {
        self.remaining_steps -= steps + std::mem::take(&mut self.heap.pending_steps);
        if self.remaining_steps < 0 { Err(RuntimeError::new_step_limit().into()) } else { Ok(()) }
    }
}
