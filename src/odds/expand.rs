//! Expands a state: runs the VM to the next suspension point once for each outcome of its roll.

use smallvec::SmallVec;

use super::explore::{Explorer, OddsError};
use super::pool_tracker::PoolAccess;
use super::propagate::LoopTransition;
use super::states::State;
use super::transitions::TransitionTable;
use super::worklist::{Bucket, FINISHED, WeightedState};
use crate::bytecode::DiceEffect;
use crate::dice::{LimitExceeded, Weight};
use crate::eval::{Interrupt, Vm};
use crate::limits;
use crate::value::{RuntimeError, RuntimeErrorKind};

/// The fixed work of decoding, encoding and looking up a state.
pub(super) const RUN_WORK: u64 = 250;
/// The work of one VM step.
pub(super) const STEP_WORK: u64 = 8;

/// During this many initial runs, a transition table is built at a base state's first pool value. In larger queries,
/// most base states never have a second value.
const EAGER_TABLE_RUNS: u64 = 2_000;

/// The id of the sentinel state that accumulates the unexplored probability mass.
pub(super) const UNEXPLORED: u32 = 0;

impl<'c, W: Weight> Explorer<'_, 'c, W> {
    /// Adds the initial states to the worklist. The starting point cannot be encoded, so each path from it is run from
    /// a copy of `initial_vm`.
    pub fn seed_worklist(&mut self, initial_vm: &Vm<'c>) -> Result<(), OddsError> {
        self.states.intern_state((&[], 0), &mut self.enumerator.budget, |_| Ok(FINISHED))?;
        loop {
            (self.is_creating_cast, self.enumerator.allows_next_roll) = (self.config.after_cast.is_some(), false);
            if let Some(state) = self.run_to_next_state(&W::new_one())? {
                self.enqueue_state(state, self.enumerator.get_path_weight().clone())?;
            }
            if !self.enumerator.advance_to_next_path() {
                return Ok(self.account_unexplored_mass(&W::new_one(), false)?);
            }
            self.vm.restart_from(&mut self.codec, initial_vm);
        }
    }

    /// Runs `state` once for each outcome of its roll. Counter-independent transitions go to `current_transitions`;
    /// along the others, `weight` is propagated immediately. Returns whether all were counter-independent.
    pub fn expand_state(&mut self, from: &Bucket<W>, state: u32, weight: &W) -> Result<bool, OddsError> {
        let (position, code) = (&self.worklist.positions[from.position as usize], self.vm.code);
        let (is_roll, is_counter_independent, pc) =
            (position.is_roll, position.is_counter_independent, position.frames.last().map(|&(_, pc)| pc));
        let is_unordered = pc.is_some_and(|pc| self.unordered_rolls.is_order_independent(pc));
        let is_creating_cast = position.frames.first().is_some_and(|&(chunk, _)| chunk == code.create_cast_chunk);
        let (base_state, pool_value) = self.states.entries[state as usize].get_base_and_pool_value();
        let may_recur = pool_value > 0 && self.run_count < EAGER_TABLE_RUNS || self.states.has_earlier_sibling(state);
        // The later rolls of a hook may depend on the pool value.
        let builds_table =
            may_recur && pc.is_some_and(|pc| code.ops[pc.to_index()].get_effects().dice != DiceEffect::HookRolls);
        let mut table =
            builds_table.then(|| self.transition_tables.remove(&base_state).unwrap_or_else(TransitionTable::new));
        let (is_new, mut is_complete) = (table.as_ref().is_some_and(|table| table.len() == 0), true);
        self.enumerator.passed_suspension_point = !is_counter_independent;
        for outcome_index in 0.. {
            self.vm.decode_state(&mut self.codec, (self.states.get_key(base_state), pool_value), &from.loop_counters);
            self.enumerator.suspension_points =
                if is_counter_independent { &self.codec.suspension_info.accesses_counters } else { &[] };
            (self.enumerator.allows_next_roll, self.enumerator.is_unordered, self.enumerator.pool_tracker.access) =
                (is_roll, is_unordered, PoolAccess::Untouched);
            self.is_creating_cast = is_creating_cast;
            match self.run_to_next_state(weight)? {
                Some(successor) if self.enumerator.passed_suspension_point => {
                    let bucket =
                        self.enqueue_state(successor, weight.multiply_by(self.enumerator.get_path_weight()))?;
                    if bucket != FINISHED
                        && self.enumerator.len() == 0
                        && self.enumerator.pool_tracker.access == PoolAccess::Untouched
                    {
                        self.loop_transition = Some(LoopTransition {
                            from: base_state,
                            bucket,
                            to: self.states.entries[successor as usize].base_state,
                        });
                    }
                }
                Some(successor) => {
                    self.record_transition(successor, self.enumerator.get_path_weight().clone());
                    let State { base_state, position, .. } = self.states.entries[successor as usize];
                    if let Some(table) = table.as_mut().filter(|_| is_complete) {
                        table.record_outcome(
                            outcome_index,
                            self.enumerator.get_path_weight(),
                            self.enumerator.pool_tracker.access,
                            (successor, (position != FINISHED).then_some(base_state)),
                        );
                    }
                }
                None => is_complete = false,
            }
            if !self.enumerator.advance_to_next_path() {
                break;
            }
        }
        if let Some(mut table) = table.filter(|_| !is_new || is_complete && !self.enumerator.passed_suspension_point) {
            if is_new && self.enumerator.unexplored > 0.0 {
                table.record_outcome(
                    table.len(),
                    &W::from_ratio(self.enumerator.unexplored, 1.0),
                    PoolAccess::Emptied(i64::MAX),
                    (UNEXPLORED, None),
                );
            }
            self.enumerator.budget.reserve_bytes(if is_new { table.get_size_bytes() } else { 0 })?;
            table.update_coverage();
            self.transition_tables.insert(base_state, table);
        }
        self.account_unexplored_mass(weight, !self.enumerator.passed_suspension_point)?;
        Ok(!self.enumerator.passed_suspension_point)
    }

    /// Moves the enumerator's unexplored mass to the sentinel state: as a recorded transition if `as_transition`,
    /// otherwise immediately, scaled by `weight`.
    fn account_unexplored_mass(&mut self, weight: &W, as_transition: bool) -> Result<(), LimitExceeded> {
        if self.enumerator.unexplored > 0.0 {
            let probability = W::from_ratio(std::mem::take(&mut self.enumerator.unexplored), 1.0);
            if as_transition {
                self.record_transition(UNEXPLORED, probability);
            } else {
                self.enqueue_state(UNEXPLORED, weight.multiply_by(&probability))?;
            }
        }
        Ok(())
    }

    /// Adds `weight` to `state_id` at the loop counters of the last encoded state, and returns its bucket.
    #[inline]
    pub fn enqueue_state(&mut self, state_id: u32, weight: W) -> Result<u32, LimitExceeded> {
        let (state, budget) = (&mut self.states.entries[state_id as usize], &mut self.enumerator.budget);
        let bucket = match state.position {
            FINISHED => FINISHED,
            position => self.worklist.get_bucket(position, &self.encoded.loop_counters, budget)?,
        };
        self.worklist.add_state(bucket, (state_id, state), weight, budget).map(|()| bucket)
    }

    /// Adds `probability` to the transition from the state being expanded to `state`.
    #[inline]
    fn record_transition(&mut self, state: u32, probability: W) {
        WeightedState::add_or_insert(
            &mut self.current_transitions,
            &mut self.states.entries[state as usize].transition_hint,
            state,
            probability,
        );
    }

    /// Runs the VM, whose state has `weight`, to the next suspension point or final value. Returns that state's id, or
    /// `None` if the path is truncated.
    #[inline(always)]
    fn run_to_next_state(&mut self, weight: &W) -> Result<Option<u32>, OddsError> {
        self.run_count += 1;
        self.vm.remaining_steps = self.steps_per_run;
        let round = self.vm.get_round();
        let result = loop {
            match self.vm.run_until_return(&mut self.enumerator) {
                Err(Interrupt::Suspended)
                    if self.enumerator.exceeded_limit.is_some() || self.enumerator.is_truncated =>
                {
                    break Ok(None);
                }
                Err(Interrupt::Suspended) if self.vm.can_encode_state() => break Ok(None),
                // The state cannot be encoded here, so the run continues through the next roll or counter access.
                Err(Interrupt::Suspended) => {
                    (
                        self.enumerator.allows_next_roll,
                        self.enumerator.suspension_points,
                        self.enumerator.passed_suspension_point,
                    ) = (true, &[], true)
                }
                Err(Interrupt::Error(error)) => break Err(error),
                Ok(word) => match self.config.after_cast.filter(|_| self.is_creating_cast) {
                    Some(function) => {
                        (
                            self.is_creating_cast,
                            self.enumerator.suspension_points,
                            self.enumerator.passed_suspension_point,
                        ) = (false, &[], true);
                        self.vm.enter_function(function, &[]).map_err(Interrupt::into_error)?;
                    }
                    None => break (self.config.canonicalize_result)(self.vm, word).map(Some),
                },
            }
        };
        self.enumerator.exceeded_limit.map_or(Ok(()), Err)?;
        let size = (self.codec.get_fixed_cost() + 8 * self.encoded.key.len() + 8 * self.enumerator.len()) as u64;
        let steps = (self.steps_per_run - self.vm.remaining_steps).max(0) as u64;
        let budget = &mut self.enumerator.budget;
        budget.spend_work(RUN_WORK + size + steps * STEP_WORK + 3 * weight.get_operation_cost())?;
        match result {
            Ok(None) if self.enumerator.is_truncated => Ok(None),
            Ok(None) => {
                if round == 0 && self.codec.suspension_info.initiative_only_orders_turns && self.vm.get_round() > 0 {
                    self.vm.canonicalize_initiatives();
                }
                Ok(Some(self.intern_current_state()?))
            }
            Ok(Some(word)) => Ok(Some(self.states.intern_state((&[word], 0), budget, |_| Ok(FINISHED))?)),
            Err(error) => self.truncate_or_fail(error, weight).map(|()| None),
        }
    }

    /// Encodes the VM's state and returns its id.
    #[inline(always)]
    pub fn intern_current_state(&mut self) -> Result<u32, LimitExceeded> {
        self.vm.encode_state(&mut self.codec, &mut self.encoded);
        let key = &self.encoded.key;
        self.states.intern_state((key, self.encoded.pool_value), &mut self.enumerator.budget, |budget| {
            self.worklist.intern_position(&self.codec.iter_frame_pcs(key).collect::<SmallVec<[_; 8]>>(), budget)
        })
    }

    /// Counts the path as unexplored if `error` is a recursion limit on a negligible path, since dice-bounded recursion
    /// is equivalent to an explosion. Otherwise fails the query.
    #[cold]
    fn truncate_or_fail(&mut self, error: Box<RuntimeError>, weight: &W) -> Result<(), OddsError> {
        if self.vm.heap.get_size_bytes() > limits::HEAP_BYTES {
            return Err(LimitExceeded::Bytes.into());
        }
        let too_deep = error.kind == RuntimeErrorKind::LimitExceeded && error.trace.len() >= limits::HOOK_DEPTH;
        if W::EXACT
            || !too_deep
            || weight.multiply_by(self.enumerator.get_path_weight()).to_approximate_f64() >= self.config.tail_tolerance
        {
            return Err(error.into());
        }
        self.enumerator.unexplored += self.enumerator.get_path_weight().to_approximate_f64();
        self.enumerator.passed_suspension_point = true;
        Ok(())
    }
}
