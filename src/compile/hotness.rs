//! The compilation tiers, and the decisions that the specialized tier takes from a call tree.

use std::ops::Range;
use std::rc::Rc;

use super::Compiler;
use super::calls::MAX_SPECIALIZATIONS;
use super::chunks::ChunkRequest;
use super::operand::Operand;
use crate::bytecode::{CallEdge, CallNodeId, CallTree, ChunkId};
use crate::program::{FunctionId, RoutineId, Type};

/// A call is compiled for each receiver class if it executes at least this many ops, without inlining, on average.
const MIN_SPLIT_OP_COUNT: usize = 40;
/// Code of at most this many expression nodes is no larger than a call, so it is inlined even if it never ran.
const TRIVIAL_SIZE: usize = 3;
/// The maximum size, in expression nodes, of a cold rule that is inlined for the sake of its result.
const MAX_COLD_INLINE_SIZE: usize = 64;

/// The strategy by which code is generated. Every tier plays the same fights.
#[derive(Clone, Copy, Debug)]
pub enum Tier<'t> {
    /// Inlines by size alone.
    Baseline,
    /// Inlines nothing, so that a `CallRecorder` observes every call.
    Profiling,
    /// Inlines and specializes the hot calls of `tree`, and keeps records, lists and variables virtual. Code of `size`
    /// expression nodes is hot if it runs `size` times in `hot_interval` profiled ops.
    Specialized { tree: &'t CallTree, hot_interval: f64 },
}

/// The nodes of the call tree that the code being compiled stands for, each with the share of its calls that it takes.
#[derive(Clone, Debug, Default)]
pub struct CallContext {
    nodes: Rc<[(CallNodeId, f64)]>,
    /// Whether `nodes` are already those of the function that is entered next, as at the start of its chunk.
    is_callee: bool,
    /// Whether this is a rule that builds a record for hot code. Small parts of it are inlined even if they are cold,
    /// because an allocated result would force the hot paths that merge with it to allocate too.
    builds_record: bool,
}

impl CallContext {
    pub fn new_root() -> Self {
        Self { nodes: [(CallNodeId::ROOT, 1.0)].into(), ..Self::default() }
    }

    /// Returns the context of one of `copy_count` copies of the code.
    pub fn divide_among(&self, copy_count: usize) -> Self {
        let nodes = self.nodes.iter().map(|&(node, share)| (node, share / copy_count as f64));
        Self { nodes: nodes.collect(), ..*self }
    }
}

impl Compiler<'_, '_> {
    /// Returns whether records, lists and variables are kept virtual.
    pub fn is_specialized_tier(&self) -> bool {
        matches!(self.tier, Tier::Specialized { .. })
    }

    /// Returns whether the call tree decides what is inlined. Initial values mostly fold to constants, so they are
    /// inlined by size in every tier.
    pub fn is_profile_guided(&self) -> bool {
        !matches!(self.tier, Tier::Baseline) && !self.builder.is_speculative && !self.is_folding_initial_values()
    }

    pub fn is_folding_initial_values(&self) -> bool {
        self.is_specialized_tier() && (self.builder.is_speculative || self.scope.flags.is_initializing)
    }

    /// Returns the context of a call of `callee` on `receiver` from the current expression.
    pub fn find_callee_context(&self, callee: FunctionId, receiver: Option<Operand>) -> CallContext {
        let classes = receiver.filter(|_| self.program[callee].owner.is_some()).and_then(|receiver| receiver.classes);
        self.find_context_for_classes(callee, classes.map_or(0..u32::MAX, |(start, end)| start..end))
    }

    fn find_context_for_classes(&self, callee: FunctionId, classes: Range<u32>) -> CallContext {
        let (CallContext { nodes, is_callee, builds_record }, span) = (&self.scope.context, self.scope.span);
        let (Tier::Specialized { tree, .. }, false) = (self.tier, is_callee) else {
            return CallContext { nodes: nodes.clone(), is_callee: false, builds_record: false };
        };
        let result = &self.program[callee].result;
        let builds_record = matches!(result.get_item_type().unwrap_or(result), Type::Record(_))
            && (*builds_record || self.is_hot(&self.scope.context, MAX_COLD_INLINE_SIZE));
        let nodes = nodes.iter().flat_map(|&(caller, share)| {
            let children = tree.get_children(CallEdge { caller, span, callee }).iter();
            children.filter(|(class, _)| classes.contains(class)).map(move |&(_, node)| (node, share))
        });
        CallContext { nodes: nodes.collect(), is_callee: false, builds_record }
    }

    /// Returns whether `size` expression nodes run often enough in `context` to repay their compilation.
    pub fn is_hot(&self, context: &CallContext, size: usize) -> bool {
        let Tier::Specialized { tree, hot_interval } = self.tier else { return false };
        let call_count: f64 =
            context.nodes.iter().map(|&(node, share)| tree.get_node(node).call_count as f64 * share).sum();
        size <= if context.builds_record { MAX_COLD_INLINE_SIZE } else { TRIVIAL_SIZE }
            || call_count * hot_interval >= size as f64 * tree.get_total_op_count().max(1) as f64
    }

    /// Returns the classes of `receiver` for which a call of `routine` is compiled separately.
    pub fn find_split_classes(&mut self, routine: RoutineId, receiver: Operand) -> Vec<u32> {
        let classes = receiver.get_class_range();
        if !self.is_specialized_tier()
            || self.scope.context.nodes.is_empty()
            || !(2..=MAX_SPECIALIZATIONS).contains(&classes.len())
            || !self.should_specialize()
        {
            return Vec::new();
        }
        let (program, layout) = (self.program, self.layout);
        let resolve_callee = |class: u32| program.resolve_version(routine, Some(layout.classes[class as usize].kind));
        classes
            .filter(|&class| resolve_callee(class).is_some_and(|callee| self.should_split_call(callee, class)))
            .collect()
    }

    /// Returns whether a call of `callee` is hot enough for `class`, and long enough, to repay a dispatch on the class.
    fn should_split_call(&mut self, callee: FunctionId, class: u32) -> bool {
        let Tier::Specialized { tree, .. } = self.tier else { return false };
        let context = self.find_context_for_classes(callee, class..class + 1);
        let nodes = || context.nodes.iter().map(|&(node, _)| tree.get_node(node));
        let (op_count, call_count) =
            (nodes().map(|node| node.op_count).sum::<u64>(), nodes().map(|node| node.call_count).sum::<u64>());
        let size = self.get_function_size(callee).max(MIN_SPLIT_OP_COUNT);
        call_count > 0 && op_count >= MIN_SPLIT_OP_COUNT as u64 * call_count && self.is_hot(&context, size)
    }

    /// Adds `context` to the calls that the chunk for `request` serves. It has no effect once that chunk is compiled.
    pub fn add_chunk_context(&mut self, request: &ChunkRequest, context: &CallContext) {
        if self.is_specialized_tier() && !context.nodes.is_empty() && !self.builder.is_unreachable {
            let chunk = self.request_chunk(request.clone());
            self.chunk_contexts.entry(chunk).or_default().extend_from_slice(&context.nodes);
        }
    }

    /// Returns the context in which to compile the function of `chunk`.
    pub fn take_chunk_context(&mut self, chunk: ChunkId) -> CallContext {
        CallContext {
            nodes: self.chunk_contexts.remove(&chunk).unwrap_or_default().into(),
            is_callee: true,
            builds_record: false,
        }
    }
}
