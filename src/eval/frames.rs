//! The call stack: calls, returns and exception unwinding.

use super::{DiceSource, Interrupt, Vm};
use crate::bytecode::{CatchKind, ChunkId, CompiledProgram, DebugLocation, ExceptionHandler, Pc, Slot, global};
use crate::limits;
use crate::value::{RuntimeError, RuntimeErrorKind, TraceFrame};

/// The `caller_pc` of a frame that was entered from Rust.
pub(super) const HOST_CALLER: Pc = Pc(u32::MAX);
/// Extra call depth for the frames of the round, the turn and the handler queue, which do not count toward the rules'
/// depth limit.
const ENGINE_FRAMES: usize = 8;

/// The activation record of a chunk.
#[derive(Clone, Copy, Debug)]
pub(super) struct Frame {
    pub chunk: ChunkId,
    /// The pc of the calling op, or `HOST_CALLER`.
    pub caller_pc: Pc,
    pub result_slot: Slot,
    /// The height of the operand stack on entry.
    pub stack_height: u32,
}

/// The active frames, and the registers spilled by recursive calls.
#[derive(Clone, Debug)]
pub(super) struct CallStack {
    pub frames: Vec<Frame>,
    /// For each chunk, the number of its active frames.
    activation_counts: Vec<u32>,
    /// The saved registers of chunks that were re-entered.
    spilled: Vec<i64>,
    /// For each frame entered from Rust, the pc after the hook op that caused the call.
    host_return_pcs: Vec<Pc>,
}

impl CallStack {
    pub fn new(code: &CompiledProgram<'_>) -> Self {
        Self {
            frames: Vec::new(),
            activation_counts: vec![0; code.chunks.len()],
            spilled: Vec::new(),
            host_return_pcs: Vec::new(),
        }
    }

    /// Pushes `frame`. If its chunk is already active, first spills the chunk's registers from `memory`.
    #[inline(always)]
    pub fn push_frame(&mut self, code: &CompiledProgram<'_>, memory: &[i64], frame: Frame) {
        let activation_count = &mut self.activation_counts[frame.chunk.to_index()];
        *activation_count += 1;
        if *activation_count > 1 {
            let registers = &code.chunks[frame.chunk.to_index()].registers;
            self.spilled.extend_from_slice(&memory[registers.start as usize..registers.end as usize]);
        }
        self.frames.push(frame);
    }

    /// Pops and returns the top frame, restoring any registers that it spilled.
    #[inline(always)]
    pub fn pop_frame(&mut self, code: &CompiledProgram<'_>, memory: &mut [i64]) -> Option<Frame> {
        let frame = self.frames.pop()?;
        let activation_count = &mut self.activation_counts[frame.chunk.to_index()];
        *activation_count -= 1;
        if *activation_count > 0 {
            let registers = &code.chunks[frame.chunk.to_index()].registers;
            let start = self.spilled.len() - registers.len();
            memory[registers.start as usize..registers.end as usize].copy_from_slice(&self.spilled[start..]);
            self.spilled.truncate(start);
        }
        Some(frame)
    }

    /// Pushes a frame for `chunk` and moves its arguments from `stack` to its registers. Returns its entry pc, or fails
    /// at the call depth limit.
    #[inline(always)]
    pub fn push_call(
        &mut self,
        code: &CompiledProgram<'_>,
        memory: &mut [i64],
        stack: &mut Vec<i64>,
        (chunk, caller_pc, result_slot): (ChunkId, Pc, Slot),
    ) -> Result<Pc, Interrupt> {
        if self.frames.len() >= limits::CALL_DEPTH + ENGINE_FRAMES + self.host_return_pcs.len() {
            return Err(create_call_depth_error());
        }
        let callee = &code.chunks[chunk.to_index()];
        let height = stack.len() - callee.parameter_count as usize;
        self.push_frame(code, memory, Frame { chunk, caller_pc, result_slot, stack_height: height as u32 });
        for (index, &argument) in stack[height..].iter().enumerate() {
            memory[callee.registers.start as usize + index] = argument;
        }
        stack.truncate(height);
        Ok(callee.ops.start)
    }

    /// Discards all frames without restoring their spilled registers.
    #[inline]
    pub fn clear_frames(&mut self) {
        while let Some(frame) = self.frames.pop() {
            self.activation_counts[frame.chunk.to_index()] = 0;
        }
        self.spilled.clear();
        self.host_return_pcs.clear();
    }
}

#[cold]
fn create_call_depth_error() -> Interrupt {
    RuntimeError::from_limit_message(format!(
        "rules called one another more than the limit of {} deep",
        limits::CALL_DEPTH
    ))
    .with_help(
        "a rule that calls itself needs a case in which it stops. An `override` calls what it replaces as `base(…)`",
    )
    .into()
}

impl<'c> Vm<'c> {
    /// Pushes a host frame for `chunk` with `arguments` and sets `pc` to its entry, without executing it.
    pub(crate) fn enter_chunk(&mut self, chunk: ChunkId, arguments: &[i64]) -> Result<(), Interrupt> {
        if arguments.len() != self.code.chunks[chunk.to_index()].parameter_count as usize {
            return Err(
                RuntimeError::from_message("this function was called with the wrong number of arguments").into()
            );
        }
        self.stack.extend_from_slice(arguments);
        self.pc =
            self.call_stack.push_call(self.code, &mut self.memory, &mut self.stack, (chunk, HOST_CALLER, Slot(0)))?;
        self.remaining_steps -= i64::from(self.code.chunks[chunk.to_index()].cost);
        Ok(())
    }

    /// Runs `chunk` with `arguments` to completion and returns its value. Restores `pc`, so it can be called from a
    /// hook.
    pub(super) fn call_chunk(
        &mut self,
        source: &mut impl DiceSource,
        chunk: ChunkId,
        arguments: &[i64],
    ) -> Result<i64, Interrupt> {
        let pc = self.pc;
        self.call_stack.host_return_pcs.push(pc);
        let result = self.enter_chunk(chunk, arguments).and_then(|()| self.run_until_return(source));
        self.call_stack.host_return_pcs.pop();
        self.pc = pc;
        result
    }

    /// Executes until the frame entered from Rust returns, dispatching errors to exception handlers. On suspension,
    /// `pc` is left at the interrupted op.
    pub fn run_until_return(&mut self, source: &mut impl DiceSource) -> Result<i64, Interrupt> {
        super::hooks::ensure_stack_for_hooks(self.code.program, || self.run_on_current_stack(source))
    }

    fn run_on_current_stack(&mut self, source: &mut impl DiceSource) -> Result<i64, Interrupt> {
        loop {
            match self.execute_until_interrupt(source) {
                Err(Interrupt::Error(error)) => self.unwind_stack(error)?,
                Err(Interrupt::Suspended) => {
                    self.pc -= 1;
                    return Err(Interrupt::Suspended);
                }
                value => return value,
            }
        }
    }

    /// Iterates over the debug location of the current op of each frame, innermost first.
    pub(super) fn iter_active_locations(&self) -> impl Iterator<Item = &'c DebugLocation> {
        let code = self.code;
        let mut host_return_pcs = self.call_stack.host_return_pcs.iter().rev();
        let outer = self.call_stack.frames.iter().skip(1).rev().filter_map(move |frame| match frame.caller_pc {
            HOST_CALLER => host_return_pcs.next().map(|&pc| pc - 1),
            caller => Some(caller),
        });
        std::iter::once(self.pc - 1)
            .chain(outer)
            .map(move |op| &code.locations[code.op_locations[op.to_index()] as usize])
    }

    /// Adds the round and the stack trace, including inlined calls, to `error`, unless it already has them.
    fn attach_trace(&self, error: &mut RuntimeError) {
        if error.round.is_some() {
            return;
        }
        error.round = Some(self.get_round());
        let locations = &self.code.locations;
        for location in self.iter_active_locations() {
            for location in
                std::iter::successors(Some(location), |location| Some(&locations[location.caller? as usize]))
            {
                error.trace.extend(location.span.map(|span| TraceFrame { rule: location.rule.to_string(), span }));
            }
        }
        super::hooks::merge_hook_frames(self.code.program, error);
    }

    /// Returns the innermost handler for `error` and the number of frames to pop. If there is none, the count includes
    /// the frame of the latest host call.
    fn find_exception_handler(&self, error: &RuntimeError) -> (Option<&'c ExceptionHandler>, usize) {
        let ends_turn = error.kind == RuntimeErrorKind::EmptyList
            && self.get_current_creature().is_some_and(|creature| !self.has_foes(creature));
        let (mut pc, code) = (self.pc - 1, self.code);
        for (depth, frame) in self.call_stack.frames.iter().rev().enumerate() {
            let enclosing = code.chunks[frame.chunk.to_index()]
                .exception_handlers
                .iter()
                .filter(|handler| handler.ops.contains(&pc));
            let handler =
                enclosing.take_while(|handler| handler.kind != CatchKind::Barrier).find(|handler| match handler.kind {
                    CatchKind::NoFoes | CatchKind::NoFoesInSay => ends_turn,
                    CatchKind::End => error.kind == RuntimeErrorKind::EncounterEnded,
                    _ => error.kind == RuntimeErrorKind::Refusal,
                });
            if handler.is_some() || frame.caller_pc == HOST_CALLER {
                return (handler, depth + usize::from(handler.is_none()));
            }
            pc = frame.caller_pc;
        }
        (None, self.call_stack.frames.len())
    }

    /// Pops frames until one handles `error`, and jumps to its handler. Returns the error if it reaches the frame
    /// entered from Rust.
    #[cold]
    fn unwind_stack(&mut self, mut error: Box<RuntimeError>) -> Result<(), Interrupt> {
        let (handler, frame_count) = self.find_exception_handler(&error);
        if handler.is_none() {
            self.attach_trace(&mut error);
        }
        for _ in 0..frame_count {
            let frame = self.call_stack.pop_frame(self.code, &mut self.memory);
            self.stack.truncate(frame.map_or(0, |frame| frame.stack_height as usize));
        }
        let Some(handler) = handler else {
            if self.call_stack.frames.is_empty() {
                self.abort_propagation(false);
                self.checkpoints.clear();
            }
            return Err(error.into());
        };
        self.pc = handler.target;
        match handler.kind {
            CatchKind::NoFoesInSay => self.searches.abort_all(),
            CatchKind::Refusal(message) => {
                self.abort_propagation(false);
                self.restore_checkpoint();
                self.memory[message.to_index()] = self.heap.alloc_text(&error.message)?.0;
            }
            kind => {
                self.abort_propagation(kind == CatchKind::NoFoes);
                self.stack.truncate(self.call_stack.frames.last().map_or(0, |frame| frame.stack_height as usize));
            }
        }
        Ok(())
    }

    /// Resets the handler, suppression and search state after unwinding. Clears the handler queue unless
    /// `keep_handlers` is true.
    fn abort_propagation(&mut self, keep_handlers: bool) {
        self.rollers.clear();
        *self.get_global_mut(global::RUNNING_HANDLERS) = 0;
        self.events_suppressed = false;
        self.searches.abort_all();
        if !keep_handlers {
            self.handler_queue.clear();
        }
    }
}
