//! Speculative dead-field elimination: merges states that differ only in fields that are not accessed again, such as
//! the wounds of a hero whom a horde has finished attacking.
//!
//! The creature that an op accesses is known only at run time. When a query grows large, a sampling pass therefore
//! follows a few states of each bucket to estimate the last bucket that accesses each field. Every later run is
//! monitored, and the query restarts if one accesses an eliminated field.

use std::hash::BuildHasher;

use rustc_hash::FxBuildHasher;

use super::access_log::AccessLog;
use super::expand::RUN_WORK;
use super::explore::{ExplorationConfig, Explorer, OddsError};
use super::pools::Planner;
use super::worklist::{Bucket, PriorityKey, WeightedState};
use crate::dice::{Budget, LimitExceeded, Weight};
use crate::eval::{TrackedField, Vm};
use crate::limits;

/// The number of states in one bucket that triggers the sampling pass.
const SAMPLING_THRESHOLD: usize = 1_000;
/// The approximate number of states per bucket that the sampling pass follows.
const SAMPLE_SIZE: usize = 32;
const MAX_SAMPLING_WORK: u64 = limits::ODDS_WORK / 100;
/// The work spent on failed speculation after which elimination is disabled.
const MAX_WASTED_WORK: u64 = limits::ODDS_WORK / 10;

/// Progress of dead-field elimination for one query.
#[derive(Default)]
pub(super) struct DeadFieldState {
    has_sampled: bool,
    /// Each mutable field with the last bucket that accesses it, in ascending bucket order.
    last_accesses: Vec<(PriorityKey, TrackedField)>,
    /// The length of the prefix of `last_accesses` that has been eliminated.
    eliminated_count: usize,
    /// The priority of the current bucket.
    current_priority: PriorityKey,
}

impl DeadFieldState {
    /// Creates the initial state. Unless `is_enabled`, no field is ever eliminated.
    pub fn new(is_enabled: bool) -> Self {
        Self { has_sampled: !is_enabled, ..Self::default() }
    }
}

impl<'c, W: Weight> Explorer<'_, 'c, W> {
    /// Eliminates the fields that neither the next bucket nor any later one is expected to access. Runs the sampling
    /// pass when a bucket first becomes large.
    #[inline]
    pub fn eliminate_dead_fields(&mut self, initial_vm: &Vm<'c>) -> Result<(), LimitExceeded> {
        let Some((priority, state_count)) = self.worklist.peek_bucket() else { return Ok(()) };
        let should_sample = state_count >= SAMPLING_THRESHOLD && !self.dead_fields.has_sampled;
        if !should_sample && self.dead_fields.last_accesses.is_empty() {
            return Ok(());
        }
        self.dead_fields.current_priority = priority.into();
        self.enumerator.access_log.iter_mut().for_each(|access_log| access_log.current_time += 1);
        if should_sample {
            (self.dead_fields.last_accesses, self.dead_fields.has_sampled) =
                (self.sample_last_accesses(initial_vm)?, true);
        }
        let DeadFieldState { last_accesses: fields, eliminated_count, current_priority: priority, .. } =
            &mut self.dead_fields;
        let expired_count = fields.partition_point(|(last_access, _)| last_access < priority);
        if expired_count > *eliminated_count {
            let fields = fields[std::mem::replace(eliminated_count, expired_count)..expired_count]
                .iter()
                .map(|&(_, field)| field)
                .collect();
            self.merge_states_without(fields)?;
            // Cached transitions were recorded without checking for accesses to these fields.
            self.invalidate_transitions();
            self.enumerator.access_log.get_or_insert_with(|| AccessLog::new(initial_vm));
        }
        Ok(())
    }

    /// Estimates the last bucket that accesses each field, from a sample of the states reachable from `initial_vm`.
    fn sample_last_accesses(&mut self, initial_vm: &Vm<'c>) -> Result<Vec<(PriorityKey, TrackedField)>, LimitExceeded> {
        let budget = Budget { work: MAX_SAMPLING_WORK.min(self.enumerator.budget.work), ..self.enumerator.budget };
        let (mut vm, config) =
            (initial_vm.clone(), ExplorationConfig { canonicalize_result: &mut |_, _| Ok(0), ..self.config });
        let mut scout = Explorer::<W>::new(&mut vm, config, self.codec.clone(), budget);
        scout.enumerator.pools.planner = Planner::new_disabled();
        // An error in the sampling pass is ignored. If it matters, the full exploration raises it too.
        let fields = scout.run_sampling_pass(initial_vm).unwrap_or_default();
        self.enumerator.budget.spend_work(budget.work - scout.enumerator.budget.work)?;
        Ok(fields)
    }

    /// Explores a sample of each bucket with access logging. Returns each changed field with the priority of the last
    /// bucket that accessed it, sorted.
    fn run_sampling_pass(&mut self, initial_vm: &Vm<'c>) -> Result<Vec<(PriorityKey, TrackedField)>, OddsError> {
        self.seed_worklist(initial_vm)?;
        self.enumerator.access_log = Some(AccessLog::new(initial_vm));
        let mut priorities = vec![PriorityKey::new()];
        while let Some((priority, _)) = self.worklist.peek_bucket() {
            priorities.push(priority.into());
            let Some(mut bucket) = self.worklist.pop_bucket(&mut self.states.entries, &mut self.enumerator.budget)
            else {
                break;
            };
            // States are ordered by die face, so a fixed stride could select only similar states. Sample by hash
            // instead.
            let sampling_interval = bucket.entries.len().div_ceil(SAMPLE_SIZE) as u64;
            bucket.entries.retain(|entry| FxBuildHasher.hash_one(entry.state).is_multiple_of(sampling_interval));
            bucket.vectors.truncate(SAMPLE_SIZE);
            self.process_bucket(&bucket)?;
            self.invalidate_transitions();
            self.enumerator.access_log.iter_mut().for_each(|access_log| access_log.current_time += 1);
        }
        let Some(access_log) = &self.enumerator.access_log else { return Ok(Vec::new()) };
        // Fields that the last bucket accesses are kept to the end, because an unsampled path may end in a later
        // bucket.
        priorities.pop();
        let last_access =
            |field| Some((priorities.get(access_log.get_last_access_time(field) as usize)?.clone(), field));
        let mut fields: Vec<_> =
            initial_vm.find_changed_fields(&self.codec).into_iter().filter_map(last_access).collect();
        fields.sort();
        Ok(fields)
    }

    /// Resets `fields` to their base values in every pending state, and reinserts the states so that equal ones merge.
    fn merge_states_without(&mut self, mut fields: Vec<TrackedField>) -> Result<(), LimitExceeded> {
        fields.sort();
        let keeps_pool_value =
            !fields.iter().any(|field| self.codec.pool.is_some_and(|pool| pool.to_index() == field.address));
        let buckets: Vec<Bucket<W>> =
            std::iter::from_fn(|| self.worklist.pop_bucket(&mut self.states.entries, &mut self.enumerator.budget))
                .collect();
        for Bucket { position, loop_counters, entries, vectors } in buckets {
            for WeightedState { state, weight, .. } in entries {
                let state = self.reset_fields_in_state(
                    &fields,
                    self.states.entries[state as usize].get_base_and_pool_value(),
                    &loop_counters,
                )?;
                self.enqueue_state(state, weight)?;
            }
            for (base_state, vector) in
                vectors.into_iter().flat_map(|(base_state, vectors)| std::iter::repeat(base_state).zip(vectors))
            {
                let state = self.reset_fields_in_state(&fields, (base_state, vector.low), &loop_counters)?;
                if keeps_pool_value {
                    let bucket = self.worklist.get_bucket(position, &loop_counters, &mut self.enumerator.budget)?;
                    self.worklist.add_vector(
                        bucket,
                        self.states.entries[state as usize].base_state,
                        vector,
                        &mut self.enumerator.budget,
                    )?;
                } else {
                    vector.weights.into_iter().try_for_each(|weight| self.enqueue_state(state, weight).map(drop))?;
                }
            }
        }
        Ok(())
    }

    /// Returns the id of the state that results from resetting `fields` in `base_state` at `pool_value`.
    fn reset_fields_in_state(
        &mut self,
        fields: &[TrackedField],
        (base_state, pool_value): (u32, i64),
        loop_counters: &[i64],
    ) -> Result<u32, LimitExceeded> {
        let key = self.states.get_key(base_state);
        self.enumerator
            .budget
            .spend_work(RUN_WORK + (self.codec.get_fixed_cost() + 8 * key.len() + fields.len()) as u64)?;
        self.vm.decode_state(&mut self.codec, (key, pool_value), loop_counters);
        self.vm.reset_fields(&self.codec, fields);
        self.intern_current_state()
    }

    /// Returns whether the current bucket accessed an eliminated field, which invalidates its results.
    #[inline]
    pub fn has_speculation_failed(&self) -> bool {
        let Some(access_log) = &self.enumerator.access_log else { return false };
        self.dead_fields.last_accesses[..self.dead_fields.eliminated_count]
            .iter()
            .any(|&(_, field)| access_log.get_last_access_time(field) == access_log.current_time)
    }

    /// Corrects the last-access estimates after a failure, and returns the budget for the restart. If too much work was
    /// wasted, disables elimination and returns the full `budget`, so that failed speculation cannot make a query
    /// exceed its limit.
    #[cold]
    pub fn revise_speculation(&mut self, mut budget: Budget) -> Budget {
        let DeadFieldState { last_accesses: fields, eliminated_count, current_priority, .. } = &mut self.dead_fields;
        if budget.work - self.enumerator.budget.work > MAX_WASTED_WORK.min(budget.work / 2) {
            fields.clear();
        } else if let Some(access_log) = &self.enumerator.access_log {
            let was_accessed = |(_, field): &mut (PriorityKey, TrackedField)| {
                access_log.get_last_access_time(*field) == access_log.current_time
            };
            let accessed: Vec<_> = fields.extract_if(..*eliminated_count, was_accessed).collect();
            // Control flow that has cycled may cycle again, so a field that it returned to is never eliminated.
            fields.extend(
                accessed
                    .into_iter()
                    .filter(|(last_access, _)| last_access < current_priority)
                    .map(|(_, field)| (current_priority.clone(), field)),
            );
            fields.sort();
            budget.work = self.enumerator.budget.work;
        } else {
            budget.work = self.enumerator.budget.work;
        }
        *eliminated_count = 0;
        budget
    }
}
