//! The calling-context tree of a profile: how often each function ran, by call path and receiver class.

use rustc_hash::FxHashMap;
use smallvec::SmallVec;

use super::{ChunkId, CompiledProgram, Op, Pc, Slot, header};
use crate::program::FunctionId;
use crate::source::Span;

/// The maximum number of nodes. Calls in further contexts are attributed to the root.
const MAX_NODE_COUNT: usize = 100_000;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct CallNodeId(u32);

impl CallNodeId {
    /// The context of generated code, such as the loop over turns.
    pub const ROOT: Self = Self(0);
}

/// The calls of one function in one context.
#[derive(Clone, Copy, Debug, Default)]
pub struct CallNode {
    pub call_count: u64,
    /// The ops executed by those calls, including their callees.
    pub op_count: u64,
}

/// A call expression in the context `caller`, with the function that it resolved to.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct CallEdge {
    pub caller: CallNodeId,
    pub span: Option<Span>,
    pub callee: FunctionId,
}

#[derive(Clone, Debug)]
pub struct CallTree {
    nodes: Vec<CallNode>,
    /// For each edge, one node for each receiver class. The class of a function without a receiver is 0.
    children: FxHashMap<CallEdge, SmallVec<[(u32, CallNodeId); 2]>>,
    total_op_count: u64,
}

impl CallTree {
    pub fn get_node(&self, id: CallNodeId) -> CallNode {
        self.nodes[id.0 as usize]
    }

    /// Returns the receiver class and the node of each call through `edge`.
    pub fn get_children(&self, edge: CallEdge) -> &[(u32, CallNodeId)] {
        self.children.get(&edge).map_or(&[], SmallVec::as_slice)
    }

    pub fn get_total_op_count(&self) -> u64 {
        self.total_op_count
    }

    /// Returns the node for `edge` and `class`, creating it on first use.
    fn intern_node(&mut self, edge: CallEdge, class: u32) -> CallNodeId {
        if let Some(&(_, id)) = self.get_children(edge).iter().find(|&&(child_class, _)| child_class == class) {
            return id;
        }
        if self.nodes.len() >= MAX_NODE_COUNT {
            return CallNodeId::ROOT;
        }
        let id = CallNodeId(self.nodes.len() as u32);
        self.nodes.push(CallNode::default());
        self.children.entry(edge).or_default().push((class, id));
        id
    }
}

/// An entry of the recorder's shadow stack.
#[derive(Clone, Copy, Debug)]
struct Activation {
    chunk: ChunkId,
    node: CallNodeId,
    /// The tree's `total_op_count` on entry.
    start_op_count: u64,
}

/// What the recorder needs to know of a chunk.
#[derive(Clone, Copy, Debug)]
struct ChunkEntry {
    start: Pc,
    function: Option<FunctionId>,
    receiver: Option<Slot>,
}

/// Builds a [`CallTree`] from the ops that a program without inlining executes.
#[derive(Clone, Debug)]
pub(super) struct CallRecorder {
    chunks: Vec<ChunkEntry>,
    /// The chunk and the span of each op.
    op_origins: Vec<(ChunkId, Option<Span>)>,
    state_start: usize,
    stack: Vec<Activation>,
    previous_pc: Pc,
    pub tree: CallTree,
}

impl CallRecorder {
    pub fn new(code: &CompiledProgram<'_>) -> Self {
        let mut op_origins = vec![(ChunkId(0), None); code.ops.len()];
        for (chunk, id) in code.chunks.iter().zip(0..) {
            let range = chunk.ops.start.to_index()..chunk.ops.end.to_index();
            for (origin, &location) in op_origins[range.clone()].iter_mut().zip(&code.op_locations[range]) {
                *origin = (ChunkId(id), code.locations[location as usize].span);
            }
        }
        let chunks = code.chunks.iter().map(|chunk| ChunkEntry {
            start: chunk.ops.start,
            function: chunk.function,
            receiver: chunk.function.and_then(|id| code.program[id].owner).map(|_| Slot(chunk.registers.start)),
        });
        Self {
            chunks: chunks.collect(),
            op_origins,
            state_start: code.state_start,
            stack: Vec::new(),
            previous_pc: Pc(0),
            tree: CallTree { nodes: vec![CallNode::default()], children: FxHashMap::default(), total_op_count: 0 },
        }
    }

    /// Records that the op at `pc` is about to execute on `memory`.
    #[inline(never)]
    pub fn record_op(&mut self, pc: Pc, ops: &[Op], memory: &[i64]) {
        let (chunk, _) = self.op_origins[pc.to_index()];
        if pc == self.chunks[chunk.to_index()].start {
            self.push_activation(chunk, ops, memory);
        }
        // An exception leaves chunks without a `Return`.
        while self.stack.last().is_some_and(|activation| activation.chunk != chunk) {
            self.pop_activation();
        }
        self.tree.total_op_count += 1;
        if matches!(ops[pc.to_index()], Op::Return { .. }) {
            self.pop_activation();
        }
        self.previous_pc = pc;
    }

    fn push_activation(&mut self, id: ChunkId, ops: &[Op], memory: &[i64]) {
        let (chunk, call_index) = (self.chunks[id.to_index()], self.previous_pc.to_index());
        let node = chunk.function.map_or(CallNodeId::ROOT, |callee| {
            // Handlers and host bindings are not entered by a `Call`.
            let edge = match (ops[call_index], self.stack.last()) {
                (Op::Call { .. }, Some(caller)) => {
                    CallEdge { caller: caller.node, span: self.op_origins[call_index].1, callee }
                }
                _ => CallEdge { caller: CallNodeId::ROOT, span: None, callee },
            };
            let class = chunk.receiver.and_then(|receiver| {
                memory.get(self.state_start + memory[receiver.to_index()] as usize + header::CLASS as usize)
            });
            self.tree.intern_node(edge, class.map_or(0, |&class| class as u32))
        });
        self.tree.nodes[node.0 as usize].call_count += 1;
        self.stack.push(Activation { chunk: id, node, start_op_count: self.tree.total_op_count });
    }

    fn pop_activation(&mut self) {
        if let Some(Activation { node, start_op_count, .. }) = self.stack.pop() {
            self.tree.nodes[node.0 as usize].op_count += self.tree.total_op_count - start_op_count;
        }
    }
}
