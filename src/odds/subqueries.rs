//! Memoizes the distribution of each call of a closed chunk, which a nested exploration computes.
//!
//! A call that reaches itself with the same arguments, as a rule for exploding dice does, is solved by fixpoint
//! iteration. Its distribution starts with all its mass unexplored, and each pass uses that of the pass before. Every
//! intermediate distribution is therefore a lower bound that accounts for its missing mass.

use rustc_hash::FxHashMap;

use super::ExactSolver;
use super::enumerator::OutcomeEnumerator;
use super::explore::{ExplorationConfig, OddsError, explore_with_cache};
use crate::bytecode::{ChunkId, OddsQuery};
use crate::dice::{Distribution, Weight};
use crate::eval::{Interrupt, OddsRequest, Vm};
use crate::limits;
use crate::stack::ensure_stack;
use crate::value::{Heap, ListHandle, RuntimeError};

/// The maximum nesting depth of subqueries. A deeper recursion is explored as ordinary calls.
const MAX_SUBQUERY_DEPTH: usize = 100;
/// The fixed work of one nested exploration.
const SUBQUERY_WORK: u64 = 15_000;
/// Once this many argument lists of a chunk have taken `PROBATION_WORK`, more are memoized only if the memo is reused.
/// Otherwise, ordinary calls are cheaper, because their states merge across argument lists.
const PROBATION_MISS_COUNT: u64 = 8;
const PROBATION_WORK: u64 = 3_000_000;
/// The result that makes the code call the chunk itself.
const DECLINED: i64 = -1;

/// A chunk and the handle of its argument list.
type CallKey = (ChunkId, i64);

#[derive(Clone, Copy, PartialEq, Eq)]
enum CallStatus {
    /// Being explored at this depth.
    Active {
        depth: usize,
    },
    /// Computed in this pass from an approximation for the active call at `depth`.
    Provisional {
        depth: usize,
        pass: u64,
    },
    Done,
}

#[derive(Default)]
struct ChunkStatistics {
    hit_count: u64,
    miss_count: u64,
    work: u64,
    active_count: usize,
    /// Whether a subquery failed. Ordinary calls then raise its error with the whole stack trace, if it is reachable.
    has_failed: bool,
}

/// The memoized calls of one query.
#[derive(Default)]
pub(super) struct CallMemo {
    /// The status of each call, and the index of its latest distribution.
    entries: FxHashMap<CallKey, (CallStatus, usize)>,
    statistics: FxHashMap<ChunkId, ChunkStatistics>,
    /// The number of active calls.
    depth: usize,
    /// The lowest depth of an active call whose approximation the current subquery has used.
    lowest_dependency: Option<usize>,
    /// The number of fixpoint passes so far.
    pass: u64,
}

impl CallMemo {
    fn record_dependency(&mut self, depth: usize) {
        self.lowest_dependency = Some(self.lowest_dependency.map_or(depth, |lowest| lowest.min(depth)));
    }
}

impl<W: Weight> OutcomeEnumerator<'_, W> {
    /// Answers `request`, which is a `DescribeCall` or a `DescribeDie`.
    pub fn describe_call(&mut self, request: &mut OddsRequest<'_>) -> Result<i64, Interrupt> {
        // A die's weights must be floats, and complete.
        let (key, is_die) = ((ChunkId(request.a as u32), request.b), request.query == OddsQuery::DescribeDie);
        if is_die && W::EXACT {
            return Ok(DECLINED);
        }
        let memo = &mut self.cache.calls;
        let statistics = memo.statistics.entry(key.0).or_default();
        let (status, index) = match memo.entries.get(&key).copied() {
            Some((CallStatus::Provisional { pass, .. }, index)) if pass != memo.pass => {
                self.compute_call(key, Some(index), request.heap)?
            }
            Some(entry) => {
                statistics.hit_count += 1;
                Some(entry)
            }
            None => self.compute_call(key, None, request.heap)?,
        }
        .unzip();
        Ok(match status {
            Some(CallStatus::Active { depth } | CallStatus::Provisional { depth, .. }) if !is_die && !W::EXACT => {
                self.cache.calls.record_dependency(depth);
                index
            }
            Some(CallStatus::Done) => index,
            _ => None,
        }
        .map_or(DECLINED, |index| index as i64))
    }

    /// Computes and memoizes the call `key`, starting from the distribution at `approximation` if there is one. Returns
    /// its entry, or `None` if the code must make the call itself.
    #[cold]
    fn compute_call(
        &mut self,
        key: CallKey,
        approximation: Option<usize>,
        heap: &mut Heap,
    ) -> Result<Option<(CallStatus, usize)>, Interrupt> {
        let memo = &mut self.cache.calls;
        let statistics = memo.statistics.entry(key.0).or_default();
        let is_unprofitable = statistics.active_count == 0
            && statistics.miss_count >= PROBATION_MISS_COUNT.max(statistics.hit_count + 1)
            && statistics.work > PROBATION_WORK;
        if statistics.has_failed || is_unprofitable {
            return Ok(None);
        }
        statistics.miss_count += 1;
        statistics.active_count += 1;
        let (depth, outer_dependency, initial_work) = (memo.depth, memo.lowest_dependency, self.budget.work);
        memo.depth += 1;
        let result = ensure_stack(|| self.iterate_to_fixpoint(key, approximation, depth, heap));
        let memo = &mut self.cache.calls;
        (memo.depth, memo.lowest_dependency) = (depth, outer_dependency);
        let statistics = memo.statistics.entry(key.0).or_default();
        statistics.active_count -= 1;
        statistics.work += initial_work.saturating_sub(self.budget.work);
        match result {
            Ok(entry) => {
                memo.entries.insert(key, entry);
                Ok(Some(entry))
            }
            Err(OddsError::LimitExceeded(limit)) => Err(self.abort_run(limit)),
            Err(OddsError::Runtime(error)) => {
                statistics.has_failed = true;
                memo.entries.remove(&key);
                memo.pass += 1;
                if depth == 0 { Ok(None) } else { Err(error.into()) }
            }
        }
    }

    /// Explores the call `key`, which is at `depth`, until it no longer depends on an approximation for itself.
    fn iterate_to_fixpoint(
        &mut self,
        key: CallKey,
        approximation: Option<usize>,
        depth: usize,
        heap: &mut Heap,
    ) -> Result<(CallStatus, usize), OddsError> {
        let unknown = Distribution { probabilities: Vec::new(), unexplored: 1.0 };
        let mut index = approximation.map_or_else(|| self.cache.add_distribution(unknown, &mut self.budget), Ok)?;
        // Each pass allows one more nested call.
        for _ in 0..if depth < MAX_SUBQUERY_DEPTH { limits::CALL_DEPTH } else { 0 } {
            self.cache.calls.entries.insert(key, (CallStatus::Active { depth }, index));
            self.cache.calls.lowest_dependency = None;
            let mut distribution = self.explore_call(key, heap)?;
            if self.cache.calls.lowest_dependency.is_some() {
                distribution.trim_upper_tail(self.tail_tolerance / 20.0);
            }
            let (unexplored, previous_unexplored) =
                (distribution.unexplored, self.cache.distributions[index].unexplored);
            index = self.cache.add_distribution(distribution, &mut self.budget)?;
            let memo = &mut self.cache.calls;
            match memo.lowest_dependency {
                None => return Ok((CallStatus::Done, index)),
                Some(lowest) if lowest < depth => {
                    return Ok((CallStatus::Provisional { depth: lowest, pass: memo.pass }, index));
                }
                Some(_) => memo.pass += 1,
            }
            let has_stalled = previous_unexplored - unexplored < self.tail_tolerance / 10.0;
            if unexplored < self.tail_tolerance * if has_stalled { 1e4 } else { 1.0 } {
                return Ok((CallStatus::Done, index));
            }
        }
        Err(RuntimeError::from_message("the recursion of a memoized call does not converge").into())
    }

    /// Returns the distribution of the result of the call `key`, whose values are in `heap`.
    fn explore_call(&mut self, (chunk, arguments): CallKey, heap: &mut Heap) -> Result<Distribution<W>, OddsError> {
        self.budget.spend_work(SUBQUERY_WORK + 2 * self.code.initial_memory.len() as u64)?;
        let create_blank_vm = || {
            let mut vm = Box::new(Vm::new(self.code, &ExactSolver));
            vm.heap = Heap::default();
            vm
        };
        let mut vm = self.cache.blank_vm.get_or_insert_with(create_blank_vm).clone();
        vm.enter_chunk(chunk, heap.get_items(ListHandle(arguments))).map_err(Interrupt::into_error)?;
        let config = ExplorationConfig {
            after_cast: None,
            canonicalize_result: &mut |_, word| Ok(word),
            tail_tolerance: self.tail_tolerance,
            is_subquery: true,
        };
        std::mem::swap(&mut vm.heap, heap);
        let result = explore_with_cache(&mut vm, config, &mut self.budget, &mut self.cache);
        std::mem::swap(&mut vm.heap, heap);
        let result = result?;
        let outcomes = result.results.into_iter().map(|(word, weight)| (word.into(), weight)).collect();
        Ok(Distribution::from_outcomes(outcomes, result.unexplored, &mut self.budget)?)
    }
}
