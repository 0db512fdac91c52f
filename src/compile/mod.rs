//! Compiles a checked program to bytecode.
//!
//! The compiler is a partial evaluator. It determines which creatures a scenario can contain, folds params and the
//! stats that are never assigned, inlines rules, and compiles only reachable code.

mod adventure;
mod assignments;
mod builder;
mod built_ins;
mod calls;
mod cast;
mod chunks;
mod conditions;
mod control;
mod creation;
mod data_flow;
mod dice;
mod dispatch;
mod encounter;
mod expr;
mod fields;
mod fractions;
mod hotness;
mod initiative;
mod inlining;
mod known_stats;
mod merging;
mod propagation;
mod records;
mod scans;
mod symmetry;
mod variables;
mod virtual_lists;
mod waves;

mod dependencies;
mod iteration;
mod layout;
mod lists;
mod numbers;
mod odds;
mod operand;
mod reachability;
pub(crate) mod settings;

mod handler_index;
mod peephole;
#[cfg(test)]
pub(crate) mod test_support;
#[cfg(test)]
mod tests;
mod unread_settings;

pub use crate::bytecode::Scenario;
pub(crate) use dice::MAX_ROLL_SUM_DICE;
pub(crate) use hotness::Tier;
pub(crate) use layout::list_entry_prefixes;
pub(crate) use odds::OrderAnalysis;
pub use reachability::find_observer_entries;
pub use unread_settings::{find_read_params, find_variant_with_unread_settings};

use std::ops::Range;

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use crate::bytecode::{
    CallNodeId, Chunk, ChunkId, CompiledProgram, DebugLocation, EventTemplate, Layout, ListScan, Op, Query, Slot,
};
use crate::program::{FieldId, FunctionId, ParamId, Program, RoutineCategory, Type};
use crate::value::{Heap, RuntimeError};

type Bounds = (i64, i64);
type InternTable<T> = IndexSet<T, FxBuildHasher>;

/// The state of code generation for one scenario.
struct Compiler<'p, 's> {
    program: &'p Program,
    scenario: &'s Scenario,
    tier: Tier<'s>,
    settings: &'s settings::Settings,
    reachability: &'s reachability::Reachability,
    formulas: &'s dependencies::FormulaDependencies<'p, 's>,
    handler_index: &'s handler_index::HandlerIndex<'p>,
    addresses: &'s layout::StaticAddresses,
    layout: &'s Layout,
    /// The versions of every ladder, which narration must distinguish from tables. Empty unless the scenario narrates.
    ladders: FxHashSet<FunctionId>,
    /// Present in narrated code.
    data_flow: Option<data_flow::DataFlow<'p>>,

    heap: Heap,
    /// The initial value of each register and constant.
    slot_values: Vec<i64>,
    is_constant: Vec<bool>,
    constants: FxHashMap<i64, Slot>,
    types: InternTable<Type>,
    queries: InternTable<Query>,
    scans: InternTable<ListScan>,
    errors: Vec<RuntimeError>,
    event_templates: Vec<EventTemplate>,
    locations: Vec<DebugLocation>,
    /// The requested chunks. A request's index is its chunk index.
    chunk_requests: InternTable<chunks::ChunkRequest>,
    /// In the specialized tier, the profiled calls that each requested chunk serves.
    chunk_contexts: FxHashMap<ChunkId, Vec<(CallNodeId, f64)>>,
    chunks: Vec<Chunk>,
    ops: Vec<Op>,
    op_locations: Vec<u32>,
    entry_points: FxHashMap<FunctionId, ChunkId>,

    builder: builder::ChunkBuilder,
    scope: calls::Scope,
    /// The number of expressions compiled so far, which bounds inlining.
    expression_count: usize,
    static_memberships: Vec<iteration::StaticMembership>,
    deferred_fractions: Vec<fractions::DeferredFraction>,
    odds: odds::OddsState,
    virtual_records: Vec<records::VirtualRecord>,
    virtual_lists: Vec<virtual_lists::VirtualList>,
    function_sizes: FxHashMap<FunctionId, usize>,
    constant_params: FxHashMap<ParamId, Option<i64>>,
    constant_stats: FxHashMap<(u32, FieldId), Option<i64>>,
    stat_bounds: FxHashMap<(Range<u32>, FieldId), Option<Bounds>>,
}

/// The program must have been checked without error.
pub fn compile_program<'p>(program: &'p Program, scenario: &Scenario) -> CompiledProgram<'p> {
    compile_at_tier(program, scenario, Tier::Baseline)
}

pub(crate) fn compile_at_tier<'p>(program: &'p Program, scenario: &Scenario, tier: Tier<'_>) -> CompiledProgram<'p> {
    let settings = settings::Settings::new(program, scenario);
    let reachability = reachability::Reachability::new(program, scenario, &settings);
    let mut heap = Heap::default();
    heap.set_interning(true);
    let (mut layout, addresses, state) = layout::compute_layout(program, scenario, &reachability, &mut heap);
    let formulas = dependencies::FormulaDependencies::new(program, &settings, &layout);
    symmetry::assign_equivalence_keys(program, scenario, &settings, &formulas, &mut layout);
    let handler_index = handler_index::HandlerIndex::new(program, &layout);
    let ladders =
        program.routines.iter().filter(|routine| scenario.narrated && routine.category == RoutineCategory::Ladder);
    let mut compiler = Compiler {
        program,
        scenario,
        tier,
        settings: &settings,
        reachability: &reachability,
        formulas: &formulas,
        handler_index: &handler_index,
        addresses: &addresses,
        layout: &layout,
        ladders: ladders.flat_map(|ladder| &ladder.versions).copied().collect(),
        data_flow: scenario.narrated.then(|| data_flow::DataFlow::new(program)),
        heap,
        // Slot 0 receives discarded results.
        slot_values: vec![0],
        is_constant: vec![false],
        constants: Default::default(),
        types: Default::default(),
        queries: Default::default(),
        scans: Default::default(),
        errors: Vec::new(),
        event_templates: Vec::new(),
        locations: vec![DebugLocation::default()],
        chunk_requests: Default::default(),
        chunk_contexts: Default::default(),
        chunks: Vec::new(),
        ops: Vec::new(),
        op_locations: Vec::new(),
        entry_points: Default::default(),
        builder: Default::default(),
        scope: Default::default(),
        expression_count: 0,
        static_memberships: Vec::new(),
        deferred_fractions: Vec::new(),
        odds: Default::default(),
        virtual_records: Vec::new(),
        virtual_lists: Vec::new(),
        function_sizes: Default::default(),
        constant_params: Default::default(),
        constant_stats: Default::default(),
        stat_bounds: Default::default(),
    };
    let (create_cast_chunk, fight_chunk) = compiler.compile_all_chunks();
    let map_signatures = compiler.compute_map_signatures();

    let Compiler {
        mut heap,
        slot_values: mut memory,
        is_constant,
        types,
        queries,
        scans,
        errors,
        event_templates,
        locations,
        mut chunks,
        mut ops,
        op_locations,
        entry_points,
        ..
    } = compiler;
    let state_start = memory.len() as u32;
    ops.iter_mut().for_each(|op| op.for_each_slot(|slot, _| *slot = slot.to_absolute(state_start)));
    chunks
        .iter_mut()
        .flat_map(|chunk| &mut chunk.loops)
        .for_each(|loop_info| loop_info.counter = loop_info.counter.to_absolute(state_start));
    memory.extend(state);

    heap.set_interning(false);
    heap.pending_steps = 0;
    map_signatures.into_iter().for_each(|(class, signature)| layout.classes[class as usize].map_signature = signature);
    let code = CompiledProgram {
        program,
        scenario: scenario.clone(),
        encounter: scenario.encounter,
        narrated: scenario.narrated,
        layout,
        ops,
        op_locations,
        locations,
        chunks,
        initial_memory: memory,
        state_start: state_start as usize,
        is_constant,
        heap,
        types: types.into_iter().collect(),
        errors,
        event_templates,
        queries: queries.into_iter().collect(),
        scans: scans.into_iter().collect(),
        entry_points,
        create_cast_chunk,
        fight_chunk,
        lookup_tables: Vec::new(),
        branch_targets: Vec::new(),
        suspension_info: Default::default(),
    };

    code.into_verified()
}
