//! Explores every outcome of a fight's dice, by forward propagation of probability over merged states.
//!
//! The VM state is encoded before each roll and each hook, and equal states are merged. A state inside a loop often
//! recurs in a later iteration, so its expansion stops before any op that accesses a loop counter, and its transitions
//! are cached. States that differ only in the value of one pool share a transition table: see
//! [`pool_tracker`](super::pool_tracker). States that differ only in dead fields are merged: see
//! [`dead_fields`](super::dead_fields).

use rustc_hash::FxHashMap;

use super::cache::QueryCache;
use super::dead_fields::DeadFieldState;
use super::enumerator::{MIN_TRUNCATION_DEPTH, OutcomeEnumerator};
use super::expand::UNEXPLORED;
use super::propagate::LoopTransition;
use super::states::StateTable;
use super::transitions::TransitionTable;
use super::unordered_rolls::UnorderedRolls;
use super::worklist::{Bucket, WeightedState, Worklist};
use crate::dice::{Budget, LimitExceeded, Weight};
use crate::eval::hooks::ensure_stack_for_hooks;
use crate::eval::{EncodedState, StateCodec, Vm};
use crate::program::FunctionId;
use crate::value::{RuntimeError, RuntimeResult};

/// The number of states of an open-ended loop that may share one tail tolerance.
const STATES_PER_TAIL: f64 = 1_000.0;

/// The reason why a query has no result.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum OddsError {
    /// The rules raise an error for some outcome of the dice.
    Runtime(Box<RuntimeError>),
    LimitExceeded(LimitExceeded),
}

impl From<LimitExceeded> for OddsError {
    fn from(limit: LimitExceeded) -> Self {
        Self::LimitExceeded(limit)
    }
}

impl From<Box<RuntimeError>> for OddsError {
    fn from(error: Box<RuntimeError>) -> Self {
        Self::Runtime(error)
    }
}

/// The parameters of one exploration.
pub(super) struct ExplorationConfig<'a, 'c> {
    /// The function to call after the cast is created, if the VM is suspended in cast creation.
    pub after_cast: Option<FunctionId>,
    /// Maps a run's result to a word that is equal for equal values, while the VM's state is still readable.
    pub canonicalize_result: &'a mut dyn FnMut(&mut Vm<'c>, i64) -> RuntimeResult<i64>,
    /// The maximum probability mass that one roll may leave unexplored.
    pub tail_tolerance: f64,
    /// Whether this is the exploration of a memoized call: see [`subqueries`](super::subqueries).
    pub is_subquery: bool,
}

/// Each result word with its probability, and the probability mass that was not explored.
pub(super) struct ExplorationResult<W> {
    pub results: Vec<(i64, W)>,
    pub unexplored: f64,
}

/// The state of one exploration, with weights of type `W`.
pub(super) struct Explorer<'a, 'c, W> {
    pub vm: &'a mut Vm<'c>,
    pub config: ExplorationConfig<'a, 'c>,
    pub codec: StateCodec<'c>,
    pub encoded: EncodedState,
    pub enumerator: OutcomeEnumerator<'c, W>,
    pub unordered_rolls: UnorderedRolls<'c>,
    pub states: StateTable,
    pub worklist: Worklist<'c, W>,
    /// The transitions of recurring states, as successor and probability.
    pub cached_transitions: Vec<(u32, W)>,
    /// The entries of `cached_transitions` before this index are invalid.
    pub first_valid_transition: u32,
    /// The transition table of each base state that may reach a roll with several pool values.
    pub transition_tables: FxHashMap<u32, TransitionTable<W>>,
    /// The base states whose transition tables have pending weights.
    pub pending_base_states: Vec<u32>,
    /// The most recent loop transition found in the current bucket.
    pub loop_transition: Option<LoopTransition>,
    /// The transitions of the state being expanded.
    pub current_transitions: Vec<WeightedState<W>>,
    pub dead_fields: DeadFieldState,
    pub run_count: u64,
    /// The step budget of each run.
    pub steps_per_run: i64,
    /// Whether the current run is creating the cast.
    pub is_creating_cast: bool,
}

/// Returns the distribution of the results of running `vm` from its current state. Leaves the state of `vm` unspecified.
pub(super) fn explore_outcomes<'a, 'c, W: Weight>(
    vm: &'a mut Vm<'c>,
    config: ExplorationConfig<'a, 'c>,
    budget: &mut Budget,
) -> Result<ExplorationResult<W>, OddsError> {
    if !vm.code.get_suspension_info().is_complete {
        return Err(LimitExceeded::Preparation.into());
    }
    explore_with_cache(vm, config, budget, &mut QueryCache::default())
}

/// The same as [`explore_outcomes`], using and extending `cache`. Restarts whenever a speculation fails, about dead
/// fields or about lazy pools.
pub(super) fn explore_with_cache<'a, 'c, W: Weight>(
    vm: &'a mut Vm<'c>,
    config: ExplorationConfig<'a, 'c>,
    budget: &mut Budget,
    cache: &mut QueryCache<'c, W>,
) -> Result<ExplorationResult<W>, OddsError> {
    let mut codec = vm.start_exploration();
    // Only dead-field elimination reads the heap of `initial_vm`, and a subquery has no fields.
    let heap = config.is_subquery.then(|| std::mem::take(&mut vm.heap));
    let initial_vm = vm.clone();
    heap.into_iter().for_each(|heap| vm.heap = heap);
    let (mut dead_fields, mut pools) = (DeadFieldState::new(!config.is_subquery), None);
    let (mut remaining_budget, mut charged_bytes) = (*budget, cache.size_bytes);
    loop {
        let config = ExplorationConfig { canonicalize_result: &mut *config.canonicalize_result, ..config };
        let mut explorer = Explorer { dead_fields, ..Explorer::<W>::new(vm, config, codec, remaining_budget) };
        pools.into_iter().for_each(|pools| explorer.enumerator.pools = pools);
        std::mem::swap(&mut explorer.enumerator.cache, cache);
        let mut result = ensure_stack_for_hooks(initial_vm.code.program, || explorer.process_worklist(&initial_vm));
        let mut needs_restart = explorer.has_speculation_failed();
        if !needs_restart && explorer.enumerator.pools.planner.should_restart(&result) {
            result = explorer.make_plan(&initial_vm);
            needs_restart = result.is_ok();
        }
        std::mem::swap(&mut explorer.enumerator.cache, cache);
        // The cache outlives the explorer, so its memory is not returned.
        budget.bytes =
            budget.bytes.saturating_sub(cache.size_bytes - std::mem::replace(&mut charged_bytes, cache.size_bytes));
        if !needs_restart {
            (budget.work, explorer.vm.remaining_steps) = (explorer.enumerator.budget.work, explorer.steps_per_run);
            return result.map(|()| explorer.into_result());
        }
        remaining_budget = explorer.revise_speculation(*budget);
        pools = Some(explorer.enumerator.pools);
        Explorer { codec, dead_fields, .. } = explorer;
        vm.restart_from(&mut codec, &initial_vm);
    }
}

impl<'a, 'c, W: Weight> Explorer<'a, 'c, W> {
    pub fn new(vm: &'a mut Vm<'c>, config: ExplorationConfig<'a, 'c>, codec: StateCodec<'c>, budget: Budget) -> Self {
        let code = vm.code;
        Self {
            encoded: EncodedState::default(),
            enumerator: OutcomeEnumerator::new(code, codec.pool, config.tail_tolerance, budget),
            codec,
            transition_tables: FxHashMap::default(),
            pending_base_states: Vec::new(),
            loop_transition: None,
            unordered_rolls: UnorderedRolls::new(code),
            states: StateTable::default(),
            worklist: Worklist::new(code),
            cached_transitions: Vec::new(),
            first_valid_transition: 0,
            current_transitions: Vec::new(),
            dead_fields: DeadFieldState::default(),
            run_count: 0,
            steps_per_run: vm.remaining_steps,
            is_creating_cast: false,
            vm,
            config,
        }
    }

    /// Collects the final values and the unexplored mass from the finished bucket.
    fn into_result(self) -> ExplorationResult<W> {
        let (mut result, states) = (ExplorationResult { results: Vec::new(), unexplored: 0.0 }, self.states);
        for WeightedState { state, weight, .. } in self.worklist.into_finished() {
            match states.get_key(states.entries[state as usize].base_state) {
                &[word] if !weight.is_zero() => result.results.push((word, weight)),
                [] => result.unexplored = weight.to_approximate_f64(),
                _ => {}
            }
        }
        result
    }

    /// Seeds the worklist from `initial_vm`, and processes buckets until it is empty or dead-field speculation fails.
    fn process_worklist(&mut self, initial_vm: &Vm<'c>) -> Result<(), OddsError> {
        self.seed_worklist(initial_vm)?;
        while !self.has_speculation_failed() {
            self.eliminate_dead_fields(initial_vm)?;
            let Some(bucket) = self.worklist.pop_bucket(&mut self.states.entries, &mut self.enumerator.budget) else {
                break;
            };
            self.process_bucket(&bucket)?;
        }
        Ok(())
    }

    /// Propagates the weight of every state and weight vector in `bucket` to its successors.
    pub fn process_bucket(&mut self, bucket: &Bucket<W>) -> Result<(), OddsError> {
        let initial_work = self.enumerator.budget.work;
        self.loop_transition = None;
        let may_be_endless = !W::EXACT
            && self.worklist.positions[bucket.position as usize].is_in_open_loop
            && bucket.loop_counters.iter().any(|&counter| counter >= MIN_TRUNCATION_DEPTH as i64);
        for (processed_count, WeightedState { state, weight, .. }) in bucket.entries.iter().enumerate() {
            if may_be_endless && weight.to_approximate_f64() < self.config.tail_tolerance / STATES_PER_TAIL {
                self.enqueue_state(UNEXPLORED, weight.clone())?;
                continue;
            }
            let (base_state, pool_value) = self.states.entries[*state as usize].get_base_and_pool_value();
            self.propagate_state(bucket, (base_state, pool_value, Some(*state)), weight)?;
            // The states of a bucket have similar costs, so a sample shows early whether the rest would exceed the
            // budget.
            if processed_count == 1000 {
                let work_per_state = (initial_work - self.enumerator.budget.work) as f64 / processed_count as f64;
                self.enumerator
                    .budget
                    .check_work(work_per_state * (bucket.entries.len() - processed_count) as f64 / 1.5)?;
            }
        }
        for (&base_state, vectors) in &bucket.vectors {
            vectors.iter().try_for_each(|vector| self.propagate_vector(bucket, base_state, vector))?;
        }
        Ok(self.flush_transition_tables(bucket)?)
    }
}
