//! The dispatch loop, which executes the frequent ops. The others are in `slow_ops`.
//!
//! This and `chaining` are the crate's only `unsafe` code.

use super::chaining::dispatch_op;
use super::frames::HOST_CALLER;
use super::scans::execute_scan;
use super::timers::{PERMANENT_FLAG, is_anchor};
use super::{DiceSource, Interrupt, QueuedHandler, Stream, Vm};
use crate::bytecode::{LookupTable, Op, Pc, RollDetail, Slot, global, header};
use crate::limits;
use crate::program::Duration;
use crate::value::{CreatureId, DiceHandle, ListHandle, RuntimeError, ceil_divide, floor_divide};

/// The reason why the dispatch loop returned.
enum LoopExit {
    /// The op before `pc` must be executed by `execute_slow_op`.
    SlowOp,
    Return(i64),
    Interrupt(Interrupt),
}

impl Vm<'_> {
    /// Executes until the frame entered from Rust returns its value. After an interrupt, `pc` is one past the op that
    /// raised it.
    pub(super) fn execute_until_interrupt(&mut self, source: &mut impl DiceSource) -> Result<i64, Interrupt> {
        loop {
            match self.run_dispatch_loop(source) {
                LoopExit::SlowOp => self.execute_slow_op(source, self.code.ops[self.pc.to_index() - 1])?,
                LoopExit::Return(value) => return Ok(value),
                LoopExit::Interrupt(interrupt) => return Err(interrupt),
            }
        }
    }

    /// Executes ops from `pc` until the host's frame returns, an interrupt occurs or an op needs the slow path.
    #[inline(always)]
    fn run_dispatch_loop(&mut self, source: &mut impl DiceSource) -> LoopExit {
        let code = self.code;
        let (ops, memory, state) = (&code.ops[..], &mut self.memory[..], code.state_start);
        assert!(self.pc.to_index() < ops.len() && memory.len() >= code.initial_memory.len());
        let get_pc = |op: *const Op| Pc::from_index((op.addr() - ops.as_ptr().addr()) / size_of::<Op>());
        let get_op_pointer = |pc: Pc| ops.as_ptr().wrapping_add(pc.to_index());
        let mut op_pointer = get_op_pointer(self.pc);

        macro_rules! slot {
            ($slot:expr) => {
                // SAFETY: the slot is an operand that an op reads or writes, or a `global!`.
                // `CompiledProgram::into_verified` proves those to be within `code.initial_memory`, and `memory` is at
                // least that long and is not resized in this function.
                *unsafe { memory.get_unchecked_mut($slot.to_index()) }
            };
        }
        macro_rules! global {
            ($word:ident) => {
                Slot(state as u32 + global::$word)
            };
        }
        macro_rules! read_op {
            ($pointer:expr) => {
                // SAFETY: the op pointer is checked on entry and after each call or return. Otherwise it is a successor
                // of the previous op, which `CompiledProgram::into_verified` proves to be within `ops`.
                unsafe { &*$pointer }
            };
        }
        macro_rules! exit_loop {
            ($exit:expr) => {{
                mark_cold_path();
                self.pc = get_pc(op_pointer) + 1;
                return $exit;
            }};
        }
        macro_rules! try_or_exit {
            ($result:expr) => {
                match $result {
                    Ok(value) => value,
                    Err(interrupt) => exit_loop!(LoopExit::Interrupt(interrupt.into())),
                }
            };
        }
        macro_rules! spend_steps {
            ($steps:expr) => {
                self.remaining_steps -= i64::from($steps);
                if self.remaining_steps < 0 {
                    exit_loop!(LoopExit::Interrupt(RuntimeError::new_step_limit().into()));
                }
            };
        }
        macro_rules! creature_word {
            ($creature:expr, $offset:expr) => {
                *{
                    let address = slot!($creature) as usize + $offset;
                    &mut memory[address]
                }
            };
        }
        macro_rules! header {
            ($creature:expr, $word:ident) => {
                creature_word!($creature, state + header::$word as usize)
            };
        }
        // Subtracts `max(amount, 0)` from the pool at `address`, saturating at 0. Yields whether the pool is then empty.
        macro_rules! subtract_from_pool {
            ($address:expr, $amount:expr) => {{
                let (address, amount) = ($address, $amount);
                let lost = amount.max(0).min(memory[address]);
                let remaining = memory[address] - lost;
                memory[address] = remaining;
                // Events are suppressed while a creature is being created, when its pools may still be resized.
                if !self.events_suppressed {
                    let attacker = state + slot!(global!(TURN)) as usize;
                    self.damage.record_loss(code, memory, address, attacker, lost);
                }
                remaining == 0
            }};
        }
        macro_rules! checked {
            ($dst:ident = $a:ident.$operation:ident($b:ident)) => {
                slot!($dst) = try_or_exit!(slot!($a).$operation(slot!($b)).ok_or_else(RuntimeError::new_overflow))
            };
        }

        'dispatch: loop {
            macro_rules! jump {
                ($to:expr) => {{
                    op_pointer = get_op_pointer($to);
                    continue 'dispatch;
                }};
            }
            macro_rules! call {
                ($chunk:expr, $dst:expr) => {{
                    let call = ($chunk, get_pc(op_pointer), $dst);
                    spend_steps!(code.chunks[$chunk.to_index()].cost);
                    let start = try_or_exit!(self.call_stack.push_call(code, memory, &mut self.stack, call));
                    assert!(start.to_index() < ops.len());
                    jump!(start);
                }};
            }
            macro_rules! jump_if {
                ($test:expr, $to:expr) => {
                    if $test {
                        // Forces a branch. A conditional move would make every later op depend on the comparison.
                        std::hint::black_box(());
                        jump!($to);
                    }
                };
            }
            macro_rules! switch {
                ($switch:expr, $class:expr, $first:expr) => {
                    if let Op::Jump { to } = ops[$switch + 1 + ($class - i64::from($first)) as usize] {
                        jump!(to);
                    }
                };
            }

            if source.observes_ops() && source.should_suspend_at(get_pc(op_pointer), memory) {
                exit_loop!(LoopExit::Interrupt(Interrupt::Suspended));
            }
            dispatch_op! {
                current: *read_op!(op_pointer),
                advance: op_pointer = op_pointer.wrapping_add(1),
                restart: continue 'dispatch,
                is_enabled: !source.observes_ops(),
                chained: {
                GetItem { dst, list, index } => slot!(dst) = self.heap.get_item(ListHandle(slot!(list)), index.into()),
                    then [GetItem, JumpIfNotEqual, JumpIfEqual, Move, RollSum, Add];
                TickTimers { dst, creature, .. } => {
                    if is_anchor(&self.timers, CreatureId(slot!(creature))) {
                        exit_loop!(LoopExit::SlowOp);
                    }
                    slot!(dst) = 0;
                }, then [JumpIfNotEqual, LoadField, Move, JumpIfDecided];
                RollSum { ref dst, count, sides, ref addend } => {
                    slot!(dst) = try_or_exit!(source.roll_sum(count, sides)) + i64::from(*addend);
                }, then [LoadField, Add, JumpIfEqual, JumpIfLess, RollSum, Multiply];
                JumpIfVisited { square, visited, to } => {
                    jump_if!(visited == self.searches.is_visited_or_done(header!(square, INDEX)), to)
                }, then [LoadField];
                LoadField { dst, creature, field } => slot!(dst) = creature_word!(creature, field.to_index()),
                    then [JumpIfNotEqual, LoadField, JumpIfEqual, Subtract, JumpIfLess, JumpIfLessOrEqual];
                DeepEqual { dst, a, b, ty } => if slot!(a) == slot!(b) {
                    slot!(dst) = 1;
                } else {
                    mark_cold_path();
                    let ty = &code.types[ty as usize];
                    slot!(dst) = try_or_exit!(self.heap.is_deep_equal(code.program, ty, slot!(a), slot!(b))).into();
                    spend_steps!(std::mem::take(&mut self.heap.pending_steps));
                }, then [JumpIfNotEqual, JumpIfEqual];
                JumpIfNotEqual { a, b, to } => jump_if!(slot!(a) != slot!(b), to),
                    then [JumpIfNotEqual, FindCreatures, JumpIfLess, Min, MultiplyShift, Move];
                FindCreatures { dst, creature, query } => {
                    let side = header!(creature, SIDE);
                    slot!(dst) = match self.cast.queries.get_result(query, side) {
                        Some(list) => list.0,
                        None => {
                            mark_cold_path();
                            let list =
                                try_or_exit!(self.cast.run_query(code, &memory[state..], &mut self.heap, query, side));
                            spend_steps!(std::mem::take(&mut self.heap.pending_steps));
                            list.0
                        }
                    };
                }, then [ScanList, ListLength, Move, JumpIfEqual];
                ScanList { dst, list, excluded, operand, scan } => {
                    mark_cold_path();
                    let (list, operands) = (ListHandle(slot!(list)), (slot!(excluded), slot!(operand)));
                    let scan = &code.scans[usize::from(scan)];
                    slot!(dst) = try_or_exit!(execute_scan(scan, &memory[state..], &mut self.heap, list, operands));
                    spend_steps!(std::mem::take(&mut self.heap.pending_steps));
                }, then [JumpIfEqual, ListLength];
                ListLength { dst, list } => slot!(dst) = self.heap.get_length(ListHandle(slot!(list))),
                    then [JumpIfLessOrEqual, JumpIfLess];
                CeilDivide { dst, a, b } => slot!(dst) = try_or_exit!(ceil_divide(slot!(a), slot!(b))),
                    then [Min, JumpIfEqual];
                Min { dst, a, b } => slot!(dst) = slot!(a).min(slot!(b)),
                    then [Subtract, JumpIfLessOrEqual, JumpIfEqual];
                RollLookup { ref first, ref second, key, key_count, table, to } => {
                    let key = slot!(key) as u64;
                    jump_if!(key >= key_count.into(), to);
                    let LookupTable { sides, ref rows } = code.lookup_tables[usize::from(table)];
                    let face = try_or_exit!(source.roll_sum(1, sides));
                    let row = rows[key as usize * sides as usize + face as usize - 1];
                    (slot!(first), slot!(second)) = (row[0].into(), row[1].into());
                }, then [JumpIfLessOrEqual, SubtractFromPool];
                JumpIfEqual { a, b, to } => jump_if!(slot!(a) == slot!(b), to),
                    then [JumpIfLessOrEqual, JumpIfEqual, NextItem, Add, JumpIfLess];
                MultiplyShift { dst, a, addend, multiplier, shift } => {
                    slot!(dst) = ((slot!(a) + i64::from(addend)) * i64::from(multiplier)) >> shift
                }, then [JumpIfLess, JumpIfLessOrEqual, Add, Subtract];
                Subtract { dst, a, b } => checked!(dst = a.checked_sub(b)),
                    then [SubtractFromPool, Abs, JumpIfLessOrEqual, Subtract, Multiply, JumpIfLess];
                Abs { dst, a } => {
                    slot!(dst) = try_or_exit!(slot!(a).checked_abs().ok_or_else(RuntimeError::new_overflow))
                }, then [Add];
                SubtractFromPool { creature, field, amount, to } => {
                    jump_if!(subtract_from_pool!(slot!(creature) as usize + field.to_index(), slot!(amount)), to)
                }, then [NextTurn, JumpIfLessOrEqual, Multiply, Jump];
                JumpIfLessOrEqual { a, b, to } => jump_if!(slot!(a) <= slot!(b), to),
                    then [Add, JumpIfLess, RollAndSubtract, Move, Jump];
                Add { dst, a, b } => checked!(dst = a.checked_add(b)), then [JumpIfLess, Add, Multiply, NextItem];
                Clamp { dst, a, low, high, addend } => {
                    slot!(dst) = (slot!(a) + i64::from(addend)).max(slot!(low)).min(slot!(high))
                }, then [JumpIfLess];
                Multiply { dst, a, b } => checked!(dst = a.checked_mul(b)), then [JumpIfLess];
                JumpIfLess { a, b, to } => jump_if!(slot!(a) < slot!(b), to),
                    then [RollAndBranch, Move, JumpIfLess];
                JumpIfDecided { .. } => if slot!(global!(ACTIVE_SIDE_COUNT)) <= 1 { exit_loop!(LoopExit::SlowOp) },
                    then [IncrementAndLoop, Move];
                RollAndBranch { ref dst, ref face_count, ref addend, sides, ref first_face, ref targets_start } => {
                    let face = try_or_exit!(source.roll_sum(1, sides.into()));
                    slot!(dst) = face + i64::from(*addend);
                    let is_rare = (face as u16).wrapping_sub(*first_face) >= u16::from(*face_count);
                    jump_if!(is_rare, code.branch_targets[*targets_start as usize + face as usize - 1]);
                }, then [RollAndSubtract];
                RollAndSubtract { ref pool, ref multiplier, count, ref addend, sides, ref to } => {
                    let total = try_or_exit!(source.roll_sum(count.into(), sides)) + i64::from(*addend);
                    let amount =
                        try_or_exit!(total.checked_mul(slot!(multiplier)).ok_or_else(RuntimeError::new_overflow));
                    jump_if!(subtract_from_pool!(pool.to_index(), amount), *to);
                }, then [NextTurn];
                Move { dst, a } => slot!(dst) = slot!(a), then [NextItem, Move, Jump, NextTurn, NewRound];
                StoreField { creature, field, a } => creature_word!(creature, field.to_index()) = slot!(a),
                    then [StoreField, NextItem];
                Push { a } => self.stack.push(slot!(a)), then [Push, NextItem];
                NewRound {} => {
                    if self.collector.is_collection_due(&self.heap) {
                        exit_loop!(LoopExit::SlowOp);
                    }
                    self.cast.get_turn_order(code, &memory[state..]).start_round(&mut memory[state..]);
                }, then [NextTurn];
                NextItem { item, index, list, cost, to } => {
                    if slot!(index) < self.heap.get_length(ListHandle(slot!(list))) {
                        slot!(item) = self.heap.get_item(ListHandle(slot!(list)), slot!(index));
                        slot!(index) += 1;
                        spend_steps!(cost);
                        jump!(to);
                    }
                }, then [Jump, IncrementAndLoop, NextTurn];
                IncrementAndLoop { counter, last, cost, to } => {
                    if slot!(counter) < slot!(last) {
                        slot!(counter) += 1;
                        spend_steps!(cost);
                        jump!(to);
                    }
                }, then [Jump];
                NextTurn { creature: ref turn_creature, ref order_index, skips_out, min_side_count, ref to } => {
                    let is_open = slot!(global!(ACTIVE_SIDE_COUNT)) >= min_side_count.into();
                    let is_skippable = |creature| skips_out && !is_anchor(&self.timers, creature);
                    if is_open
                        && let Some((creature, words, position)) =
                            self.cast.order.advance_turn(code, &mut memory[state..], is_skippable)
                    {
                        (slot!(global!(TURN)), slot!(turn_creature), slot!(order_index)) =
                            (creature.0, creature.0, position as i64);
                        source.switch_stream(Stream::from_header(&words));
                        spend_steps!(TURN_STEPS);
                        // If each class has specialized turn code, dispatch to it directly.
                        if let Op::Switch { creature, first, .. } = *read_op!(get_op_pointer(*to))
                            && creature == *turn_creature
                        {
                            switch!(to.to_index(), words[header::CLASS as usize], first);
                        }
                        jump!(*to);
                    } else if is_open && !self.cast.order.is_valid() {
                        mark_cold_path();
                        let sorted_count =
                            self.cast.get_turn_order(code, &memory[state..]).get_creatures().len() as u32;
                        if sorted_count > 0 {
                            spend_steps!(sorted_count * sorted_count.ilog2() / 4);
                            continue 'dispatch;
                        }
                    }
                    slot!(global!(TURN)) = 0;
                    source.switch_stream(Stream::ENCOUNTER);
                }, then [Jump];
                Jump { to } => jump!(to), then [];
                }
                others: {
                Op::Max { dst, a, b } => slot!(dst) = slot!(a).max(slot!(b)),
                Op::JumpIfAnyCondition { creature, mut condition_mask, expected, to } => {
                    let (start, mut union) = (state + slot!(creature) as usize + header::SIZE as usize, 0);
                    while condition_mask != 0 {
                        union |= memory[start + condition_mask.trailing_zeros() as usize];
                        condition_mask &= condition_mask - 1;
                    }
                    jump_if!(expected == (union != 0), to)
                }
                Op::UpdateRecord { dst, record, field_mask } => {
                    mark_cold_path();
                    let record = ListHandle(slot!(record));
                    slot!(dst) = try_or_exit!(self.heap.pop_into_record(&mut self.stack, record, field_mask)).0;
                    spend_steps!(std::mem::take(&mut self.heap.pending_steps));
                }
                Op::FloorDivide { dst, a, b } => slot!(dst) = try_or_exit!(floor_divide(slot!(a), slot!(b))),
                Op::Equal { dst, a, b } => slot!(dst) = (slot!(a) == slot!(b)).into(),
                Op::NotEqual { dst, a, b } => slot!(dst) = (slot!(a) != slot!(b)).into(),
                Op::Less { dst, a, b } => slot!(dst) = (slot!(a) < slot!(b)).into(),
                Op::LessOrEqual { dst, a, b } => slot!(dst) = (slot!(a) <= slot!(b)).into(),

                Op::Apply { dst, a, b, operation } => {
                    mark_cold_path();
                    slot!(dst) = try_or_exit!(operation.apply_to(&mut self.heap, slot!(a), slot!(b)));
                    spend_steps!(std::mem::take(&mut self.heap.pending_steps));
                }

                Op::Contains { dst, list, item, ty } => {
                    mark_cold_path();
                    let (ty, list) = (&code.types[ty as usize], ListHandle(slot!(list)));
                    slot!(dst) = try_or_exit!(self.heap.contains_item(code.program, ty, list, slot!(item))).into();
                    spend_steps!(std::mem::take(&mut self.heap.pending_steps));
                }

                Op::Switch { creature, first, .. } => {
                    switch!(get_pc(op_pointer).to_index(), header!(creature, CLASS), first)
                }
                Op::Call { dst, chunk } => {
                    mark_cold_path();
                    call!(chunk, dst);
                }
                Op::Return { value } => {
                    mark_cold_path();
                    let value = slot!(value);
                    match self.call_stack.pop_frame(code, memory) {
                        Some(frame) if frame.caller_pc != HOST_CALLER => {
                            memory[frame.result_slot.to_index()] = value;
                            assert!((frame.caller_pc.to_index() + 1) < ops.len());
                            jump!(frame.caller_pc + 1);
                        }
                        _ => exit_loop!(LoopExit::Return(value)),
                    }
                }
                Op::Yield { value } => exit_loop!(LoopExit::Return(slot!(value))),

                Op::StackHeight { dst } => slot!(dst) = self.stack.len() as i64,
                Op::Pop { dst } => slot!(dst) = self.stack.pop().unwrap_or_default(),
                Op::BuildListFrom { dst, height } => {
                    mark_cold_path();
                    slot!(dst) = try_or_exit!(self.heap.pop_into_list(&mut self.stack, slot!(height) as usize)).0;
                    spend_steps!(std::mem::take(&mut self.heap.pending_steps));
                }
                Op::BuildList { dst, count } => {
                    mark_cold_path();
                    let height = self.stack.len() - count as usize;
                    slot!(dst) = try_or_exit!(self.heap.pop_into_list(&mut self.stack, height)).0;
                    spend_steps!(std::mem::take(&mut self.heap.pending_steps));
                }
                Op::FirstItem { dst, list } => {
                    slot!(dst) = try_or_exit!(
                        self.heap
                            .get_items(ListHandle(slot!(list)))
                            .first()
                            .copied()
                            .ok_or_else(RuntimeError::new_empty_list)
                    );
                }
                Op::GainCondition { creature, condition, duration, .. } => {
                    match code.layout.get_condition_offset(condition) {
                        Some(offset) if duration == Duration::Lasting && !code.narrated => {
                            creature_word!(creature, state + offset as usize) |= PERMANENT_FLAG
                        }
                        _ => exit_loop!(LoopExit::SlowOp),
                    }
                }
                Op::LoseCondition { creature, condition } => match code.layout.get_condition_offset(condition) {
                    Some(offset)
                        if !code.narrated && creature_word!(creature, state + offset as usize) == PERMANENT_FLAG =>
                    {
                        creature_word!(creature, state + offset as usize) = 0
                    }
                    _ => exit_loop!(LoopExit::SlowOp),
                },
                Op::EnqueueHandler { .. } if self.events_suppressed => {}
                Op::EnqueueHandler { creature, old_value, new_value, chunk } => {
                    mark_cold_path();
                    let is_first = self.handler_queue.is_empty() && slot!(global!(RUNNING_HANDLERS)) == 0;
                    self.handler_count = if is_first { 1 } else { self.handler_count + 1 };
                    if self.handler_count > limits::HANDLERS {
                        exit_loop!(LoopExit::SlowOp);
                    }
                    let arguments = [slot!(creature), slot!(old_value), slot!(new_value)];
                    self.handler_queue.push_back(QueuedHandler { chunk, arguments });
                }
                Op::CallNextHandler { to } => {
                    let Some(QueuedHandler { chunk, arguments }) = self.handler_queue.pop_front() else { jump!(to) };
                    mark_cold_path();
                    let parameter_count = code.chunks[chunk.to_index()].parameter_count;
                    arguments.into_iter().take(parameter_count as usize).for_each(|word| self.stack.push(word));
                    call!(chunk, Slot(0));
                }
                Op::JumpIfHandlers { pending, to } => {
                    jump_if!(pending == (!self.handler_queue.is_empty() && slot!(global!(RUNNING_HANDLERS)) == 0), to);
                }

                Op::Roll { ref dst, ref natural, dice, detail } => {
                    let dice = self.heap.get_dice(DiceHandle(slot!(dice)));
                    let Some((count, sides)) =
                        dice.as_simple_roll().filter(|_| detail != RollDetail::Faces && !code.narrated)
                    else {
                        exit_loop!(LoopExit::SlowOp)
                    };
                    mark_cold_path();
                    let total = try_or_exit!(source.roll_sum(count as u32, sides as u32));
                    (slot!(natural), slot!(dst)) = (total, total + dice.get_modifier());
                    spend_steps!(count + 1);
                }
                Op::SetOut { creature, out } => {
                    let (creature, out) = (CreatureId(slot!(creature)), slot!(out));
                    self.cast.set_out(&mut memory[state..], creature, out);
                }
                Op::InvalidateTurnOrder {} => self.cast.invalidate_turn_order(),
                Op::UpdateTurnOrder { creature, old_initiative } => {
                    mark_cold_path();
                    let (creature, old_initiative) = (CreatureId(slot!(creature)), slot!(old_initiative));
                    spend_steps!(self.cast.update_turn_order(code, &memory[state..], creature, old_initiative));
                }
                Op::Regroup { creature } => self.cast.groups.record_change(CreatureId(slot!(creature))),
                Op::Neighbors { dst, square } => match self.cast.get_cached_neighbors(header!(square, INDEX)) {
                    Some(list) => slot!(dst) = list.0,
                    None => exit_loop!(LoopExit::SlowOp),
                },
                Op::NextSquare { square, to } => {
                    if let Some(next_square) = self.searches.dequeue_square() {
                        slot!(square) = next_square.0;
                        spend_steps!(4);
                        jump!(to);
                    }
                }
                Op::VisitSquare { square } => {
                    self.searches.visit_square(CreatureId(slot!(square)), header!(square, INDEX))
                }

                // Listing these ops instead of using a wildcard avoids a range check on every dispatch.
                Op::ToText { .. } | Op::FindRepresentatives { .. } => exit_loop!(LoopExit::SlowOp),
                Op::Fail { .. } | Op::Refuse { .. } | Op::End { .. } => exit_loop!(LoopExit::SlowOp),
                Op::NextScheduledTurn { .. } | Op::RetireCast { .. } | Op::ExpireTimers {} => {
                    exit_loop!(LoopExit::SlowOp)
                }
                Op::SetTurn { .. } | Op::SuppressEvents { .. } => exit_loop!(LoopExit::SlowOp),
                Op::CreateCreature { .. } | Op::SetSide { .. } => exit_loop!(LoopExit::SlowOp),
                Op::QueryOdds { .. } => exit_loop!(LoopExit::SlowOp),
                Op::Ask { .. } | Op::QueueFace { .. } | Op::QueueAnswer { .. } => exit_loop!(LoopExit::SlowOp),
                Op::GetSquare { .. } | Op::Line { .. } | Op::StartSearch { .. } | Op::EndSearch { .. } => {
                    exit_loop!(LoopExit::SlowOp)
                }
                Op::CallHook { .. } | Op::Average { .. } | Op::SaveCheckpoint {} | Op::EmitEvent { .. } => {
                    exit_loop!(LoopExit::SlowOp)
                }
                }
            }
        }
    }
}

/// Marks a path that calls a function as cold, so that CPU registers are spilled there and not in the ops that make no
/// calls.
#[cold]
#[inline(always)]
fn mark_cold_path() {}

/// The steps charged for a turn, in addition to its loops and calls.
const TURN_STEPS: i32 = 16;
