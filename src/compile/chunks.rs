//! On-demand compilation of chunks from a worklist of requests.

use std::ops::Range;

use super::Compiler;
use super::builder::{ChunkBuilder, Destination};
use super::calls::{CallFlags, CallTarget, Scope};
use super::dependencies::Dependency;
use super::encounter::StopCondition;
use super::hotness::CallContext;
use super::operand::{Operand, Val};
use super::peephole::compute_step_cost;
use super::propagation::ValueChange;
use crate::bytecode::{Chunk, ChunkId, Op, Pc};
use crate::program::{Effect, FunctionId, RoutineId, Trigger, Type};

/// The most steps that the specialized tier charges for a call or an iteration. Costs are estimated from code size, so its
/// many copies of a rule would otherwise exhaust the step limit in a fight that the baseline tier completes.
const MAX_SPECIALIZED_COST: u16 = 32;

/// Identifies a chunk to compile. Equal requests share one chunk.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum ChunkRequest {
    /// A function that takes its receiver, if it has one, and the parameters in `argument_indices`.
    Function {
        target: CallTarget,
        classes: Option<Range<u32>>,
        argument_indices: Vec<usize>,
        flags: CallFlags,
    },
    /// Like `Function`, but dispatches to the version of `routine` for the receiver's kind.
    Dispatch {
        routine: RoutineId,
        classes: Range<u32>,
        argument_indices: Vec<usize>,
        flags: CallFlags,
    },
    /// Propagates a change. Takes the creature if `classes` is `Some`, and the old and new value if `trigger` is
    /// `Some`.
    PropagateChange {
        classes: Option<Range<u32>>,
        dependency: Dependency,
        trigger: Option<Trigger>,
        flags: CallFlags,
    },
    /// A handler or host binding. It accepts any creature of its owner kind, and takes every parameter.
    Callback(FunctionId),
    /// Like `Callback`, for a test or a command, whose statements continue after an `end`.
    Script(FunctionId),
    /// An expression whose distribution exact odds memoize, by its index in the table of outlines.
    Outlined {
        index: usize,
        parameter_count: usize,
    },
    CreateCast,
    /// Takes a creature of this class, and initializes the fields that its creator did not set.
    InitCreature(u32),
    /// Recomputes the cross-creature formulas until none changes.
    Fixpoint,
    /// Runs the queued handlers.
    RunHandlers,
    Rounds(StopCondition),
    /// Plays one turn of the creature that it takes. A turn that is not `extra` always decrements timers.
    Turn {
        extra: bool,
    },
    Act,
    Finish,
    /// Records the outcome if the fight is decided, counting the waves that are due.
    Decide,
    SetUpFight,
    ResumeAdventure,
}

impl Compiler<'_, '_> {
    /// Compiles every chunk reachable from the scenario's entry points. Returns the chunk that creates the cast and, if
    /// requested, the one that plays the fight.
    pub fn compile_all_chunks(&mut self) -> (ChunkId, Option<ChunkId>) {
        let create_cast_chunk = self.request_chunk(ChunkRequest::CreateCast);
        let fight_chunk = self.scenario.plays.then(|| self.request_chunk(ChunkRequest::Rounds(StopCondition::Outcome)));
        for &function in &self.scenario.functions {
            let chunk = self.request_chunk(ChunkRequest::Script(function));
            self.entry_points.insert(function, chunk);
        }
        while let Some(request) = self.chunk_requests.get_index(self.chunks.len()).cloned() {
            self.compile_chunk(request);
        }
        (create_cast_chunk, fight_chunk)
    }

    /// Returns the chunk index for `request`, and queues it for compilation if it is new.
    pub fn request_chunk(&mut self, request: ChunkRequest) -> ChunkId {
        // Speculative and unreachable ops are discarded, so their callees need not be compiled.
        if self.builder.is_speculative || self.builder.is_unreachable {
            ChunkId(0)
        } else {
            ChunkId(self.chunk_requests.insert_full(request).0 as u32)
        }
    }

    /// Emits a call of the chunk for `request` with `arguments`, and returns its result.
    pub fn emit_chunk_call(&mut self, request: ChunkRequest, arguments: &[Operand]) -> Operand {
        let is_read_only = matches!(&request, ChunkRequest::Function { target, .. }
            if *target == CallTarget::from_function(target.function) && self.program[target.function].effect < Effect::Mutates);
        let (chunk, known_stats) = (self.request_chunk(request), self.builder.known_stats.clone());
        self.emit_pushes(arguments);
        let result = self.emit_with_result(|dst| Op::Call { dst, chunk });
        if is_read_only {
            self.builder.known_stats = known_stats;
        }
        result
    }

    /// Compiles `request`, runs the peephole optimizer, and appends the chunk to the program.
    fn compile_chunk(&mut self, request: ChunkRequest) {
        self.builder = ChunkBuilder { start_expression_count: self.expression_count, ..ChunkBuilder::default() };
        self.scope = Scope::default();
        self.scope.context = match request {
            ChunkRequest::Function { .. } => self.take_chunk_context(ChunkId(self.chunks.len() as u32)),
            _ => CallContext::new_root(),
        };
        let function = match &request {
            ChunkRequest::Function { target, .. } => Some(target.function),
            ChunkRequest::Callback(function) | ChunkRequest::Script(function) => Some(*function),
            _ => None,
        };
        let first_register = self.slot_values.len() as u32;
        let parameter_count = match &request {
            ChunkRequest::Function { classes, argument_indices, .. } => {
                argument_indices.len() + usize::from(classes.is_some())
            }
            ChunkRequest::Callback(function) | ChunkRequest::Script(function) => {
                self.program[*function].parameters.len() + usize::from(self.program[*function].owner.is_some())
            }
            ChunkRequest::Dispatch { argument_indices, .. } => argument_indices.len() + 1,
            ChunkRequest::PropagateChange { classes, trigger, .. } => {
                usize::from(classes.is_some()) + 2 * usize::from(trigger.is_some())
            }
            ChunkRequest::Outlined { parameter_count, .. } => *parameter_count,
            ChunkRequest::InitCreature(_) | ChunkRequest::Turn { .. } => 1,
            _ => 0,
        };
        let parameters: Vec<Operand> = (0..parameter_count).map(|_| Operand::new(self.allocate_register())).collect();
        let value = self.compile_chunk_body(request, &parameters);
        let value = self.materialize_slot(value);
        // The `Return` is emitted even if it is unreachable, so that every label refers to an op.
        self.builder.is_unreachable = false;
        self.emit_op(Op::Return { value });

        let mut builder = std::mem::take(&mut self.builder);
        let (registers, start) = (first_register..self.slot_values.len() as u32, Pc::from_index(self.ops.len()));
        // Narrating code plays one fight, which takes less time than further rounds would.
        builder.resolve_and_optimize(registers.clone(), if self.scenario.narrated { 1 } else { 4 });
        builder.remap_pcs(|pc| start + pc.0);
        builder.loops.reverse();
        let ChunkBuilder { mut ops, locations, exception_handlers, loops, .. } = builder;
        let (pc_range, mut cost) = (start..start + ops.len() as u32, compute_step_cost(ops.len()));
        if self.is_specialized_tier() {
            cost = cost.min(MAX_SPECIALIZED_COST.into());
            for op in &mut ops {
                if let Op::IncrementAndLoop { cost, .. } | Op::NextItem { cost, .. } = op {
                    *cost = MAX_SPECIALIZED_COST.min(*cost);
                }
            }
        }
        self.chunks.push(Chunk {
            function,
            ops: pc_range,
            registers,
            parameter_count: parameter_count as u32,
            cost,
            exception_handlers,
            loops,
        });
        self.ops.extend(ops);
        self.op_locations.extend(locations);
    }

    /// Compiles the body of `request` with the registers `parameters`, and returns its result.
    fn compile_chunk_body(&mut self, request: ChunkRequest, parameters: &[Operand]) -> Val {
        match request {
            ChunkRequest::Function { target, classes, argument_indices, flags } => {
                self.scope.flags = flags;
                return self.compile_function_body(&target, classes, &argument_indices, parameters, false);
            }
            ChunkRequest::Callback(id) | ChunkRequest::Script(id) => {
                let function = &self.program[id];
                let classes = function.owner.map(|kind| self.layout.kind_classes[kind.index()].clone());
                let argument_indices: Vec<usize> = (0..function.parameters.len()).collect();
                return self.compile_function_body(
                    &CallTarget::from_function(id),
                    classes,
                    &argument_indices,
                    parameters,
                    matches!(request, ChunkRequest::Script(_)),
                );
            }
            ChunkRequest::Dispatch { routine, classes, argument_indices, flags } => {
                self.scope.flags = flags;
                let arguments =
                    argument_indices.into_iter().zip(parameters[1..].iter().map(|&word| Val::Word(word))).collect();
                let has_result = self.program[self.program[routine].versions[0]].result != Type::Nothing;
                let destination = if has_result { Destination::Value } else { Destination::Discard };
                return self.compile_version_dispatch(
                    routine,
                    Some(self.narrow_classes(parameters[0], classes)),
                    &arguments,
                    destination,
                );
            }
            ChunkRequest::PropagateChange { classes, dependency, trigger, flags } => {
                self.scope.flags = flags;
                let holder = classes.map(|classes| self.narrow_classes(parameters[0], classes));
                let values = trigger.zip(parameters.last_chunk());
                self.propagate_change_inline(
                    holder,
                    dependency,
                    values.map(|(trigger, &[old_value, new_value])| ValueChange { trigger, old_value, new_value }),
                );
            }
            ChunkRequest::Outlined { index, .. } => return self.compile_outlined_body(index, parameters),
            ChunkRequest::Rounds(until) => return self.compile_fight(until).into(),
            ChunkRequest::CreateCast => self.compile_cast_creation(),
            ChunkRequest::InitCreature(class) => self.compile_creature_init(class, parameters[0]),
            ChunkRequest::Fixpoint => self.compile_fixpoint_loop(),
            ChunkRequest::RunHandlers => self.compile_handler_loop(),
            ChunkRequest::Turn { extra } => self.compile_explicit_turn(parameters[0], extra),
            ChunkRequest::Act => self.compile_act_in_open_turn(),
            ChunkRequest::Decide => self.compile_decision(),
            ChunkRequest::SetUpFight => self.compile_fight_setup(),
            ChunkRequest::ResumeAdventure => self.compile_adventure_resumption(),
            ChunkRequest::Finish => self.compile_fight_end(),
        }
        Val::NOTHING
    }

    /// Compiles `target` as a chunk body. `parameters` holds the receiver if `classes` is `Some`, followed by the
    /// parameters in `argument_indices`.
    fn compile_function_body(
        &mut self,
        target: &CallTarget,
        classes: Option<Range<u32>>,
        argument_indices: &[usize],
        parameters: &[Operand],
        is_script: bool,
    ) -> Val {
        let receiver = classes.map(|classes| self.narrow_classes(parameters[0], classes));
        let values = parameters[usize::from(receiver.is_some())..].iter().map(|&word| Val::Word(word));
        let arguments = argument_indices.iter().copied().zip(values).collect();
        let destination = if self.program[target.function].result == Type::Nothing {
            Destination::Discard
        } else {
            Destination::Value
        };
        self.inline_call(target, receiver, arguments, destination, is_script)
    }
}
