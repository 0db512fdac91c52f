//! Label resolution and peephole optimization: jump threading, dead-code elimination and move coalescing.

use std::ops::Range;

use super::builder::ChunkBuilder;
use crate::bytecode::{Op, Pc, RollDetail, Slot, SlotAccess};

/// Returns the steps charged for a call or loop iteration of `op_count` ops: 2, plus 1 for every 8 ops.
pub fn compute_step_cost(op_count: usize) -> u32 {
    2 + op_count as u32 / 8
}

impl ChunkBuilder {
    /// Replaces labels with pcs, runs up to `max_rounds` of peephole optimization, and sets each loop's step cost.
    /// `registers` is the chunk's register range.
    pub fn resolve_and_optimize(&mut self, registers: Range<u32>, max_rounds: usize) {
        for op in &mut self.ops {
            op.get_target_mut().into_iter().for_each(|to| *to = self.labels[to.to_index()].0);
        }
        for _ in 0..max_rounds {
            self.thread_jumps();
            let mut kept = self.find_reachable_ops();
            self.apply_peephole_rules(&mut kept, &registers);
            if !kept.contains(&false) {
                break;
            }
            self.remove_dead_ops(&kept);
        }
        for (index, op) in self.ops.iter_mut().enumerate() {
            if let Op::IncrementAndLoop { cost: steps, to, .. } | Op::NextItem { cost: steps, to, .. } = op {
                *steps = compute_step_cost(index.saturating_sub(to.to_index())).min(u16::MAX.into()) as u16;
            }
        }
    }

    /// Redirects each jump whose target is an unconditional jump to that jump's target.
    fn thread_jumps(&mut self) {
        for index in (0..self.ops.len()).rev() {
            let Some(to) = self.ops[index].get_jump_target() else { continue };
            if let Op::Jump { to: final_target } = self.ops[to.to_index()]
                && self.ops[index].can_thread_jump()
            {
                self.ops[index].get_target_mut().into_iter().for_each(|to| *to = final_target);
            }
        }
    }

    /// Returns, for each op, whether it is reachable from the entry or an exception handler.
    fn find_reachable_ops(&self) -> Vec<bool> {
        let mut reached = vec![false; self.ops.len()];
        let mut pending: Vec<Pc> =
            self.exception_handlers.iter().map(|handler| handler.target).chain([Pc(0)]).collect();
        while let Some(start) = pending.pop() {
            for (index, op) in self.ops.iter().enumerate().skip(start.to_index()) {
                if std::mem::replace(&mut reached[index], true) {
                    break;
                }
                if op.get_jump_table_length().is_some() {
                    pending.extend(op.get_successors(Pc::from_index(index)));
                    break;
                }
                pending.extend(op.get_jump_target());
                if !op.can_fall_through() {
                    break;
                }
            }
        }
        reached
    }

    /// Removes unused results and jumps to the next op, coalesces moves, inverts branches over jumps, and drops unread
    /// natural rolls. Clears `kept` for each removed op.
    fn apply_peephole_rules(&mut self, kept: &mut [bool], registers: &Range<u32>) {
        let to_register_index = |slot: Slot| registers.contains(&slot.0).then(|| (slot.0 - registers.start) as usize);
        let mut read_counts = vec![0; registers.len()];
        // A jump target cannot be merged into its predecessor, and the entries of a `Switch` table must not change.
        let (mut is_jump_target, mut in_jump_table) = (vec![false; self.ops.len() + 1], vec![false; self.ops.len()]);
        for (index, op) in self.ops.iter_mut().enumerate().filter(|&(index, _)| kept[index]) {
            op.for_each_slot(|slot, access| {
                to_register_index(*slot)
                    .filter(|_| access != SlotAccess::Write)
                    .into_iter()
                    .for_each(|register| read_counts[register] += 1);
            });
            op.get_jump_target().into_iter().for_each(|to| is_jump_target[to.to_index()] = true);
            if let Some(count) = op.get_jump_table_length() {
                in_jump_table[index + 1..=index + count as usize].fill(true);
            }
        }
        self.exception_handlers.iter().for_each(|handler| is_jump_target[handler.target.to_index()] = true);
        let read_counts = |slot| to_register_index(slot).map(|register| read_counts[register]);

        for index in 0..self.ops.len() {
            if !kept[index] || in_jump_table[index] {
                continue;
            }
            let next_pc = Pc::from_index(index + 1);
            let next = self.ops.get(index + 1).copied().filter(|_| !is_jump_target[index + 1] && kept[index + 1]);
            let op = &mut self.ops[index];
            if let Op::Roll { natural, detail: detail @ RollDetail::Natural, .. } = op
                && read_counts(*natural) == Some(0)
            {
                *detail = RollDetail::Total;
            }
            match (op.get_result_slot_mut().map(|slot| *slot), next) {
                (Some(result), _) if read_counts(result) == Some(0) && op.is_removable_if_unused() => {
                    kept[index] = false
                }
                (Some(result), Some(Op::Move { dst, a })) if a == result && read_counts(result) == Some(1) => {
                    op.get_result_slot_mut().into_iter().for_each(|result| *result = dst);
                    kept[index + 1] = false;
                }
                _ if op.get_jump_target() == Some(next_pc)
                    && (matches!(op, Op::Jump { .. }) || op.invert_branch(next_pc).is_some()) =>
                {
                    kept[index] = false
                }
                (_, Some(Op::Jump { to })) if op.get_jump_target() == Some(next_pc + 1) => {
                    if let Some(inverted) = op.invert_branch(to) {
                        (*op, kept[index + 1]) = (inverted, false);
                    }
                }
                _ => {}
            }
        }
    }

    /// Deletes the ops whose `kept` flag is false, and remaps all pcs.
    fn remove_dead_ops(&mut self, kept: &[bool]) {
        let mut new_pcs = vec![Pc(0)];
        new_pcs.extend(kept.iter().scan(0, |count, &kept| {
            *count += u32::from(kept);
            Some(Pc(*count))
        }));
        let (mut op_flags, mut location_flags) = (kept.iter(), kept.iter());
        self.ops.retain(|_| op_flags.next() == Some(&true));
        self.locations.retain(|_| location_flags.next() == Some(&true));
        self.remap_pcs(|pc| new_pcs[pc.to_index()]);
    }

    /// Applies `map_pc` to every jump target, exception handler and loop range.
    pub fn remap_pcs(&mut self, map_pc: impl Fn(Pc) -> Pc) {
        self.ops.iter_mut().filter_map(Op::get_target_mut).for_each(|to| *to = map_pc(*to));
        self.exception_handlers.iter_mut().for_each(|handler| handler.target = map_pc(handler.target));
        let ranges = self
            .exception_handlers
            .iter_mut()
            .map(|handler| &mut handler.ops)
            .chain(self.loops.iter_mut().map(|loop_info| &mut loop_info.ops));
        ranges.for_each(|ops| *ops = map_pc(ops.start)..map_pc(ops.end));
    }
}
