//! The worklist of unexpanded states, ordered to maximize merging.
//!
//! A position is the pc of every active frame. A bucket is a position together with the values of its loop counters.
//! Apart from rare cycles, execution only moves to later buckets, so when the earliest bucket is popped, the weights of
//! all paths to its states have been summed.

use std::collections::BTreeMap;

use indexmap::IndexMap;
use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;

use super::states::State;
use super::transitions::WeightVector;
use crate::bytecode::{ChunkId, CompiledProgram, DiceEffect, Loop, Op, Pc, Slot, SuspensionInfo};
use crate::dice::{Budget, LimitExceeded, Weight};
use crate::limits;

/// The position and the bucket of the query's final values.
pub(super) const FINISHED: u32 = 0;

/// A lexicographic key that increases as execution advances.
pub(super) type PriorityKey = SmallVec<[i64; 16]>;

/// A call stack of program counters at which states are suspended.
#[derive(Default)]
pub(super) struct Position {
    /// The chunk and pc of each frame, outermost first.
    pub frames: Box<[(ChunkId, Pc)]>,
    /// The frame index and register of each loop counter, excluding the round.
    counter_sources: Vec<(usize, Slot)>,
    /// Whether the op is a roll or a hook.
    pub is_roll: bool,
    /// Whether the op is a roll or a hook that does not access a loop counter or the round.
    pub is_counter_independent: bool,
    /// Whether it is counter-independent and can be reached with many different counter values.
    pub can_recur: bool,
    /// Whether it is in a loop whose count is beyond the step limit, as a hook's `while` is, so that only the dice end it.
    pub is_in_open_loop: bool,
    /// The bucket at this position that was last used, and the `pop_count` at which [`Worklist::get_successor_bucket`]
    /// found it.
    recent_bucket: (u32, u64),
}

/// A state with its accumulated probability.
pub(super) struct WeightedState<W> {
    pub state: u32,
    pub weight: W,
    compensation: f64,
}

/// The pending states that share a position and loop counter values.
pub(super) struct Bucket<W> {
    pub position: u32,
    pub loop_counters: SmallVec<[i64; 4]>,
    pub entries: Vec<WeightedState<W>>,
    /// Further states, as weight vectors keyed by base state. They get state ids only if they are expanded.
    pub vectors: IndexMap<u32, SmallVec<[WeightVector<W>; 1]>, FxBuildHasher>,
}

/// A priority queue of buckets.
pub(super) struct Worklist<'c, W> {
    code: &'c CompiledProgram<'c>,
    suspension_info: &'c SuspensionInfo,
    pub positions: Vec<Position>,
    position_ids: FxHashMap<Box<[(ChunkId, Pc)]>, u32>,
    buckets: Vec<Bucket<W>>,
    free_buckets: Vec<u32>,
    queue: BTreeMap<PriorityKey, u32>,
    /// The number of buckets popped so far, plus 1.
    pop_count: u64,
}

impl<W> Bucket<W> {
    fn new_empty() -> Self {
        Self { position: FINISHED, loop_counters: SmallVec::new(), entries: Vec::new(), vectors: IndexMap::default() }
    }
}

impl<W: Weight> WeightedState<W> {
    /// Adds `weight` to the entry for `state` if `hint` is its index, and returns false. Otherwise appends an entry,
    /// updates `hint` and returns true.
    #[inline(always)]
    pub fn add_or_insert(entries: &mut Vec<Self>, hint: &mut u32, state: u32, weight: W) -> bool {
        if let Some(entry) = entries.get_mut(*hint as usize).filter(|entry| entry.state == state) {
            entry.weight.add_compensated(&mut entry.compensation, &weight);
            return false;
        }
        *hint = entries.len() as u32;
        entries.push(Self { state, weight, compensation: 0.0 });
        true
    }
}

impl<'c, W: Weight> Worklist<'c, W> {
    pub fn new(code: &'c CompiledProgram<'c>) -> Self {
        Self {
            code,
            suspension_info: code.get_suspension_info(),
            positions: vec![Position::default()],
            position_ids: FxHashMap::default(),
            buckets: vec![Bucket::new_empty()],
            free_buckets: Vec::new(),
            queue: BTreeMap::new(),
            pop_count: 1,
        }
    }

    /// Returns the id of the position with `frames`, creating it if it is new.
    pub fn intern_position(&mut self, frames: &[(ChunkId, Pc)], budget: &mut Budget) -> Result<u32, LimitExceeded> {
        if let Some(&position) = self.position_ids.get(frames) {
            return Ok(position);
        }
        let suspension_info = self.suspension_info;
        let live = frames
            .iter()
            .map(|&(_, frame_op)| &suspension_info.live_registers[frame_op.to_index()].counters)
            .enumerate()
            .rev();
        let counters: Vec<(usize, Slot)> =
            live.flat_map(|(frame, slots)| slots.iter().map(move |&slot| (frame, slot))).collect();
        budget.reserve_bytes(256 + 2 * size_of_val(frames) + size_of_val(&counters[..]))?;
        let frame_op = frames.last().map(|&(_, frame_op)| self.code.ops[frame_op.to_index()]);
        let is_roll = frame_op
            .is_some_and(|frame_op| matches!(frame_op.get_effects().dice, DiceEffect::Rolls | DiceEffect::HookRolls));
        let is_counter_independent =
            is_roll && !frames.iter().any(|&(_, frame_op)| suspension_info.accesses_counters[frame_op.to_index()]);
        let can_recur = is_counter_independent && (suspension_info.round_can_change || !counters.is_empty());
        let is_in_open_loop = frames.iter().any(|&(chunk, pc)| {
            let loops = self.code.chunks[chunk.to_index()].loops.iter();
            loops.filter(|loop_info| loop_info.ops.contains(&pc)).any(|loop_info| self.is_open_loop(loop_info))
        });
        self.positions.push(Position {
            frames: frames.into(),
            counter_sources: counters,
            is_roll,
            is_counter_independent,
            can_recur,
            is_in_open_loop,
            recent_bucket: (FINISHED, 0),
        });
        self.position_ids.insert(frames.into(), self.positions.len() as u32 - 1);
        Ok(self.positions.len() as u32 - 1)
    }

    /// Returns whether the loop counts to a constant that is beyond the step limit.
    fn is_open_loop(&self, loop_info: &Loop) -> bool {
        let code = self.code;
        matches!(code.ops[loop_info.ops.end.to_index() - 1], Op::IncrementAndLoop { last, .. }
            if code.is_constant.get(last.to_index()) == Some(&true) && code.initial_memory[last.to_index()] >= limits::STEPS)
    }

    /// Returns the bucket for `position` and `loop_counters`, creating it if necessary. The position's most recent
    /// bucket is checked first.
    #[inline]
    pub fn get_bucket(
        &mut self,
        position: u32,
        loop_counters: &[i64],
        budget: &mut Budget,
    ) -> Result<u32, LimitExceeded> {
        let recent = self.positions[position as usize].recent_bucket.0;
        let bucket = &self.buckets[recent as usize];
        if bucket.position == position && bucket.loop_counters.iter().eq(loop_counters) {
            return Ok(recent);
        }
        self.find_or_create_bucket(position, loop_counters, budget)
    }

    /// Looks up the bucket for `position` and `loop_counters` in the queue, or creates it.
    fn find_or_create_bucket(
        &mut self,
        position: u32,
        loop_counters: &[i64],
        budget: &mut Budget,
    ) -> Result<u32, LimitExceeded> {
        let priority = self.compute_priority(position, loop_counters);
        budget.spend_work(500 + 20 * priority.len() as u64)?;
        let bucket = match self.queue.get(&priority) {
            Some(&bucket) => bucket,
            None => {
                budget.reserve_bytes(estimate_bucket_bytes(priority.len()))?;
                let bucket = self.free_buckets.pop().unwrap_or_else(|| {
                    self.buckets.push(Bucket::new_empty());
                    self.buckets.len() as u32 - 1
                });
                self.buckets[bucket as usize] =
                    Bucket { position, loop_counters: loop_counters.into(), ..Bucket::new_empty() };
                self.queue.insert(priority, bucket);
                bucket
            }
        };
        self.positions[position as usize].recent_bucket = (bucket, 0);
        Ok(bucket)
    }

    /// Returns the priority of a bucket: the round, then each frame's loop counters and pc. Distinct buckets have
    /// distinct keys.
    fn compute_priority(&self, position: u32, loop_counters: &[i64]) -> PriorityKey {
        let Position { frames, counter_sources: counters, .. } = &self.positions[position as usize];
        let cast_is_created = frames.first().is_some_and(|&(chunk, _)| chunk != self.code.create_cast_chunk);
        let mut priority = SmallVec::from_slice(&[cast_is_created.into(), loop_counters[counters.len()]]);
        for (frame, &(chunk, pc)) in frames.iter().enumerate() {
            for loop_info in
                self.code.chunks[chunk.to_index()].loops.iter().filter(|loop_info| loop_info.ops.contains(&pc))
            {
                let counter = counters.iter().position(|&counter| counter == (frame, loop_info.counter));
                priority.extend([loop_info.ops.start.0.into(), counter.map_or(0, |index| loop_counters[index])]);
            }
            priority.push(pc.0.into());
        }
        priority.extend([i64::MIN, position.into()]);
        priority.extend_from_slice(loop_counters);
        priority
    }

    /// Returns the bucket at `position` that follows the just-popped bucket `from` by a transition that leaves the loop
    /// counters unchanged.
    #[inline]
    pub fn get_successor_bucket(
        &mut self,
        from: &Bucket<W>,
        position: u32,
        budget: &mut Budget,
    ) -> Result<u32, LimitExceeded> {
        match self.positions[position as usize].recent_bucket {
            (bucket, pop_count) if pop_count == self.pop_count || position == FINISHED => Ok(bucket),
            _ => self.find_successor_bucket(from, position, budget),
        }
    }

    /// The uncached path of [`Worklist::get_successor_bucket`], which copies the counter values from `from`.
    fn find_successor_bucket(
        &mut self,
        from: &Bucket<W>,
        position: u32,
        budget: &mut Budget,
    ) -> Result<u32, LimitExceeded> {
        let source_counters = &self.positions[from.position as usize].counter_sources;
        let get_counter_value = |counter| {
            source_counters.iter().position(|other| other == counter).map_or(0, |index| from.loop_counters[index])
        };
        let counters = self.positions[position as usize].counter_sources.iter();
        let loop_counters: SmallVec<[i64; 8]> =
            counters.map(get_counter_value).chain([from.loop_counters[source_counters.len()]]).collect();
        let bucket = self.get_bucket(position, &loop_counters, budget)?;
        self.positions[position as usize].recent_bucket = (bucket, self.pop_count);
        Ok(bucket)
    }

    /// Adds `weight` to the state `state_id` in `bucket`.
    #[inline(always)]
    pub fn add_state(
        &mut self,
        bucket: u32,
        (state_id, state): (u32, &mut State),
        weight: W,
        budget: &mut Budget,
    ) -> Result<(), LimitExceeded> {
        let bytes = estimate_entry_bytes(&weight);
        let is_new = WeightedState::add_or_insert(
            &mut self.buckets[bucket as usize].entries,
            &mut state.bucket_hint,
            state_id,
            weight,
        );
        if is_new { budget.reserve_bytes(bytes) } else { Ok(()) }
    }

    /// Adds `weight` to a state that follows the just-popped bucket `from` by a transition that leaves the loop
    /// counters unchanged.
    #[inline(always)]
    pub fn add_successor_state(
        &mut self,
        from: &Bucket<W>,
        (state_id, state): (u32, &mut State),
        weight: W,
        budget: &mut Budget,
    ) -> Result<(), LimitExceeded> {
        let bucket = self.get_successor_bucket(from, state.position, budget)?;
        self.add_state(bucket, (state_id, state), weight, budget)
    }

    /// Adds `vector` for `base_state` to `bucket`, merging it with a nearby vector if there is one.
    pub fn add_vector(
        &mut self,
        bucket: u32,
        base_state: u32,
        mut vector: WeightVector<W>,
        budget: &mut Budget,
    ) -> Result<(), LimitExceeded> {
        let vectors = self.buckets[bucket as usize].vectors.entry(base_state).or_default();
        if let Some(adjacent) =
            vectors.iter().rposition(|other| other.can_merge_with(&vector)).map(|index| vectors.swap_remove(index))
        {
            budget.bytes += adjacent.get_size_bytes();
            vector.add_vector(adjacent);
        }
        budget.spend_work(
            100 + vectors.len() as u64 + vector.weights.len() as u64 * (2 + W::new_one().get_operation_cost()),
        )?;
        budget.reserve_bytes(vector.get_size_bytes())?;
        vectors.push(vector);
        Ok(())
    }

    /// Returns the earliest bucket's priority, without the suffix that is specific to this worklist, and its
    /// approximate number of states.
    #[inline]
    pub fn peek_bucket(&self) -> Option<(&[i64], usize)> {
        let (priority, &bucket_id) = self.queue.first_key_value()?;
        let Bucket { loop_counters, entries, vectors, .. } = &self.buckets[bucket_id as usize];
        Some((&priority[..priority.len() - loop_counters.len() - 1], entries.len() + vectors.len()))
    }

    /// Removes and returns the earliest bucket, with one entry per state, and returns its memory to `budget`.
    pub fn pop_bucket(&mut self, states: &mut [State], budget: &mut Budget) -> Option<Bucket<W>> {
        let (priority, bucket_id) = self.queue.pop_first()?;
        self.pop_count += 1;
        self.free_buckets.push(bucket_id);
        let mut bucket = std::mem::replace(&mut self.buckets[bucket_id as usize], Bucket::new_empty());
        budget.bytes += estimate_bucket_bytes(priority.len())
            + bucket.entries.iter().map(|entry| estimate_entry_bytes(&entry.weight)).sum::<usize>();
        budget.bytes += bucket.vectors.values().flatten().map(WeightVector::get_size_bytes).sum::<usize>();
        // A state that was added to another bucket in between has lost its hint, so it may have duplicate entries here.
        let is_hinted = |(entry, index): (&WeightedState<W>, u32)| states[entry.state as usize].bucket_hint == index;
        if !bucket.entries.iter().zip(0..).all(is_hinted) {
            for WeightedState { state, weight, .. } in std::mem::take(&mut bucket.entries) {
                WeightedState::add_or_insert(
                    &mut bucket.entries,
                    &mut states[state as usize].bucket_hint,
                    state,
                    weight,
                );
            }
        }
        Some(bucket)
    }

    /// Returns the entries of the final values.
    pub fn into_finished(mut self) -> Vec<WeightedState<W>> {
        self.buckets.swap_remove(FINISHED as usize).entries
    }
}

fn estimate_bucket_bytes(priority_length: usize) -> usize {
    400 + 24 * priority_length
}

/// Returns the memory for one entry with `weight`, including spare vector capacity.
#[inline(always)]
fn estimate_entry_bytes(weight: &impl Weight) -> usize {
    24 + weight.get_size_bytes()
}
