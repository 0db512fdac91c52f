//! The ops that are too slow or too rare for the dispatch loop.

use std::rc::Rc;

use super::frames::{Frame, HOST_CALLER};
use super::hooks::Host;
use super::{Checkpoint, DiceSource, EventKind, Interrupt, RollDetail, RollRequest, Vm};
use crate::bytecode::{ChunkId, DebugLocation, Op, Slot, global, header};
use crate::diagnostic::format_thousands;
use crate::limits;
use crate::program::{FunctionId, HookId, HookRole, KindId, Type};
use crate::value::{CreatureId, DiceHandle, Heap, RuntimeError, RuntimeErrorKind, TextHandle, Value};

impl Vm<'_> {
    /// Executes `op`, which the dispatch loop does not handle. `pc` is already past it.
    #[inline(never)]
    pub(super) fn execute_slow_op(&mut self, source: &mut impl DiceSource, op: Op) -> Result<(), Interrupt> {
        let code = self.code;
        macro_rules! slot {
            ($slot:expr) => {
                self.memory[$slot.to_index()]
            };
        }
        match op {
            Op::ToText { dst, a, ty } => {
                let text = self.decode_value(slot!(a), &code.types[ty as usize])?.to_string();
                slot!(dst) = self.heap.alloc_text(&text)?.0;
            }
            Op::Fail { error } => return Err(Box::new(code.errors[error as usize].clone()).into()),
            Op::Refuse { message } => {
                return Err(RuntimeError::new(
                    RuntimeErrorKind::Refusal,
                    self.heap.get_text(TextHandle(slot!(message))),
                )
                .into());
            }
            Op::End { outcome } => {
                self.record_outcome(TextHandle(slot!(outcome)));
                let message = format!(
                    "the encounter ended here (\"{}\"), before there was a value",
                    self.heap.get_text(TextHandle(slot!(outcome)))
                );
                let help = "call what ends the encounter on a line of its own";
                return Err(RuntimeError::new(RuntimeErrorKind::EncounterEnded, message).with_help(help).into());
            }
            Op::GainCondition { creature, amount, condition, duration } => {
                self.gain_condition(CreatureId(slot!(creature)), condition, duration, slot!(amount))
            }
            Op::LoseCondition { creature, condition } => self.lose_condition(CreatureId(slot!(creature)), condition),
            Op::TickTimers { dst, creature, moment, always } => {
                slot!(dst) = self.tick_timers(CreatureId(slot!(creature)), moment, always)?.0
            }
            Op::EnqueueHandler { .. } => return Err(create_handler_limit_error()),
            Op::FindRepresentatives { dst } => slot!(dst) = self.find_representatives()?.0,
            Op::SuppressEvents { suppressed } => self.events_suppressed = suppressed,

            Op::Roll { dst, natural, dice, detail } => {
                (slot!(natural), slot!(dst)) = self.execute_roll(source, DiceHandle(slot!(dice)), detail)?
            }
            Op::Ask { answer, question, options, is_range, ty } => {
                let ty = &code.types[ty as usize];
                let answers = source.has_answers().then(|| self.decode_allowed_answers(slot!(options), is_range, ty));
                slot!(answer) = self.execute_ask(source, slot!(question), slot!(answer), answers, ty)?;
            }
            Op::QueryOdds { dst, pool, a, b, query } => {
                let (pc, a, b) = (self.pc - 1, slot!(a), slot!(b));
                let mut request = super::OddsRequest { query, pc, pool: slot!(pool), a, b, heap: &mut self.heap };
                (slot!(dst), slot!(pool)) = (source.query_odds(&mut request)?, request.pool);
            }
            Op::QueueFace { face } => source.queue_face(slot!(face)),
            Op::QueueAnswer { answer, ty } => {
                source.queue_answer(self.decode_value(slot!(answer), &code.types[ty as usize])?)
            }

            Op::CreateCreature { dst, class } => slot!(dst) = self.create_creature(class)?.0,
            Op::SetSide { creature, side } => self.set_side(CreatureId(slot!(creature)), slot!(side)),
            Op::GetSquare { dst, x, y } => slot!(dst) = self.get_square(slot!(x), slot!(y))?.0,
            Op::Neighbors { dst, square } => slot!(dst) = self.compute_neighbors(CreatureId(slot!(square)))?.0,
            Op::Line { dst, start, end } => {
                slot!(dst) = self.compute_line(CreatureId(slot!(start)), CreatureId(slot!(end)))?.0
            }
            Op::StartSearch { from, goal } => {
                self.searches.start_search(CreatureId(slot!(goal)), self.get_global(global::CREATURE_COUNT));
                self.searches
                    .visit_square(CreatureId(slot!(from)), self.get_word(CreatureId(slot!(from)), header::INDEX));
            }
            Op::EndSearch { dst } => {
                slot!(dst) = self.heap.collect_list(self.searches.finish_search().map(|square| square.0))?.0
            }

            Op::SetTurn { creature } => {
                *self.get_global_mut(global::TURN) = slot!(creature);
                self.switch_stream(source);
            }
            Op::NextScheduledTurn { creature, order_index, to } => {
                if let Some((actor, position)) = self.open_scheduled_turn(source, slot!(order_index)) {
                    (slot!(creature), slot!(order_index), self.pc) = (actor.0, position, to);
                }
            }
            Op::RetireCast { includes_squares } => self.retire_cast(slot!(includes_squares) != 0),
            Op::ExpireTimers {} => self.expire_timers(),
            Op::JumpIfDecided { to } => {
                self.pc = to;
                let active_side = (0..code.layout.side_names.len())
                    .find(|&side| self.get_global(global::ACTIVE_COUNTS + side as u32) > 0);
                self.record_outcome(active_side.map_or(code.layout.draw_text, |side| code.layout.side_names[side]));
            }
            Op::NewRound {} => {
                self.collect_garbage()?;
                let state = &mut self.memory[code.state_start..];
                self.cast.get_turn_order(code, state).start_round(state);
            }

            Op::CallHook { dst, hook } => slot!(dst) = self.execute_hook(source, hook)?,
            Op::Average { .. } if self.exploration_depth >= limits::ODDS_DEPTH => {
                let message = format!("exact odds may be nested at most {} deep", limits::ODDS_DEPTH);
                return Err(RuntimeError::from_limit_message(message)
                    .with_help("compute the inner one first, with `let`")
                    .into());
            }
            Op::Average { dst, is_fraction, to } => {
                let mut fork = self.fork_vm();
                let mean = self.solver.compute_expectation(&mut fork, is_fraction)?;
                self.remaining_steps = fork.remaining_steps;
                (slot!(dst), self.pc) = (self.heap.alloc_fraction(mean)?, to);
                self.remaining_steps -=
                    AVERAGE_STEPS + self.memory.len() as i64 + self.heap.get_size_bytes() as i64 / 8;
            }
            Op::SaveCheckpoint {} => {
                let (memory, timers) = (self.memory.clone(), self.timers.clone());
                self.remaining_steps -= memory.len() as i64 / 4;
                self.checkpoints.push(Checkpoint {
                    memory,
                    timers,
                    stack_height: self.stack.len(),
                    event_count: self.events.len(),
                });
            }
            Op::EmitEvent { template } => self.execute_event_template(&code.event_templates[template as usize])?,
            _ => unreachable!("{op:?} must be executed by the dispatch loop"),
        }
        self.spend_steps(1)
    }

    /// Records the text `outcome`, unless the fight already has an outcome.
    fn record_outcome(&mut self, outcome: TextHandle) {
        if self.get_global(global::OVER) == 0 {
            *self.get_global_mut(global::OVER) = 1;
            *self.get_global_mut(global::OUTCOME) = outcome.0;
        }
    }

    /// Pops the latest checkpoint and rolls the state back to it.
    pub(super) fn restore_checkpoint(&mut self) {
        if let Some(checkpoint) = self.checkpoints.pop() {
            (self.memory, self.timers) = (checkpoint.memory, checkpoint.timers);
            self.stack.truncate(checkpoint.stack_height);
            self.events.truncate(checkpoint.event_count);
            self.cast.invalidate_all(self.code);
        }
    }

    /// Rolls the dice with handle `dice`, and emits the event if narrating. Returns the natural roll and the total, or
    /// 0 and the list of kept faces if `detail` is `Faces`.
    fn execute_roll(
        &mut self,
        source: &mut impl DiceSource,
        dice: DiceHandle,
        detail: RollDetail,
    ) -> Result<(i64, i64), Interrupt> {
        let roller = self.rollers.last().map(|&creature| self.get_stream(creature));
        let dice = self.heap.get_dice(dice);
        if dice.get_terms().is_empty() {
            return Ok((0, if detail == RollDetail::Faces { 0 } else { dice.get_modifier() }));
        }
        let DebugLocation { rule, span, .. } =
            &self.code.locations[self.code.op_locations[self.pc.to_index() - 1] as usize];
        self.roll_result.dice.clear();
        let narrated = self.code.narrated;
        source.roll_dice(RollRequest {
            dice,
            detail,
            narrated,
            rule,
            roller,
            result: &mut self.roll_result,
            remaining_steps: &mut self.remaining_steps,
        })?;
        let total = i64::try_from(self.roll_result.total).map_err(|_| RuntimeError::new_overflow())?;
        if narrated {
            let (faces, modifier) = (self.roll_result.dice.clone(), dice.get_modifier());
            let weight = faces.iter().map(|die| 1 + die.rerolled.len() + die.exploded.len()).sum::<usize>();
            self.remaining_steps -= weight as i64 * 16;
            self.latest_roll = span.map(|span| (self.events.len(), span));
            self.emit_event(EventKind::Roll {
                rule: rule.to_string(),
                dice: dice.to_string(),
                faces,
                modifier,
                total,
                check: None,
            });
        }
        if detail == RollDetail::Faces {
            return Ok((
                0,
                self.heap.collect_list(self.roll_result.dice.iter().filter(|die| die.kept).map(|die| die.value))?.0,
            ));
        }
        Ok((self.roll_result.natural, total))
    }

    /// Pops the variables and receiver of the hook `id`, runs it and returns its value. For a `before` or `after` hook,
    /// pushes the variables back.
    fn execute_hook(&mut self, source: &mut impl DiceSource, id: HookId) -> Result<i64, Interrupt> {
        if self.hook_depth >= limits::HOOK_DEPTH {
            return Err(RuntimeError::from_limit_message(format!(
                "hooks set one another off more than the limit of {} deep",
                limits::HOOK_DEPTH
            ))
            .with_help("a hook that calls what it hooks needs a case in which it stops")
            .into());
        }
        if self.hook_depth == 0 {
            source.enter_hook()?;
        }
        let hook = &self.code.program[id];
        let start = self.stack.len() - hook.variables.len();
        let mut variables: smallvec::SmallVec<[i64; 8]> = self.stack.drain(start..).collect();
        let receiver = hook.receiver.and_then(|_| self.stack.pop());
        self.hook_depth += 1;
        let (hooks, program) = (Rc::clone(&self.hooks), self.code.program);
        let result = hooks.run_hook(&mut VmHost { vm: self, source }, program, id, receiver, &mut variables);
        self.hook_depth -= 1;
        if self.hook_depth == 0 && result != Err(Interrupt::Suspended) {
            source.leave_hook();
        }
        if hook.role != HookRole::Body {
            self.stack.extend(variables);
        }
        result
    }

    /// Returns a copy of this VM at the next op, with the current function as its only frame and no events.
    fn fork_vm(&mut self) -> Self {
        let events = std::mem::take(&mut self.events);
        let mut fork = self.clone();
        self.events = events;
        let chunk = self.call_stack.frames.last().map_or(ChunkId(0), |frame| frame.chunk);
        fork.call_stack.clear_frames();
        fork.call_stack.push_frame(
            self.code,
            &fork.memory,
            Frame { chunk, caller_pc: HOST_CALLER, result_slot: Slot(0), stack_height: 0 },
        );
        fork.stack.clear();
        fork.handler_queue.clear();
        fork.rollers.clear();
        fork.hook_depth = 0;
        *fork.get_global_mut(global::RUNNING_HANDLERS) = 0;
        fork
    }
}

/// Creates the error for a change that triggers more than `limits::HANDLERS` handlers.
fn create_handler_limit_error() -> Interrupt {
    let limit = format_thousands(limits::HANDLERS);
    RuntimeError::from_limit_message(format!("one change set off more than the limit of {limit} handlers"))
        .with_help("look for an `on` that changes what it watches, or two that set each other off")
        .into()
}

/// The steps charged for a `chance` or `average`, in addition to the cost of forking the VM.
const AVERAGE_STEPS: i64 = 10_000;

/// Implements [`Host`] for a VM and its dice source.
struct VmHost<'a, 'c, S> {
    vm: &'a mut Vm<'c>,
    source: &'a mut S,
}

impl<S: DiceSource> Host for VmHost<'_, '_, S> {
    fn get_heap_mut(&mut self) -> &mut Heap {
        &mut self.vm.heap
    }

    fn call_binding(&mut self, binding: FunctionId, arguments: &[i64]) -> Result<i64, Interrupt> {
        self.vm.call_function(self.source, binding, arguments)
    }

    fn get_creature_kind(&self, creature: CreatureId) -> KindId {
        self.vm.get_class(creature).kind
    }

    fn decode_value(&mut self, word: i64, ty: &Type) -> Result<Value, Interrupt> {
        Ok(self.vm.decode_value(word, ty)?)
    }

    fn spend_steps(&mut self, steps: i64) -> Result<(), Interrupt> {
        self.vm.hook_steps = self.vm.hook_steps.saturating_add(steps);
        self.vm.spend_steps(steps)
    }
}
