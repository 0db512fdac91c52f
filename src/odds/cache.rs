//! The distributions and analyses that a query shares with its subqueries, and keeps when it restarts.

use rustc_hash::FxHashMap;

use super::enumerator::OutcomeEnumerator;
use super::subqueries::CallMemo;
use crate::bytecode::{LivenessAnalysis, Op, Pc};
use crate::dice::{Budget, Distribution, LimitExceeded, Term, Weight};
use crate::eval::Vm;

/// The memo tables of one query. They hold heap handles, so all their users must share one heap.
pub(super) struct QueryCache<'c, W> {
    pub distributions: Vec<Distribution<W>>,
    /// The index in `distributions` of the sum of each list of terms.
    pub term_indices: FxHashMap<Box<[Term]>, usize>,
    pub calls: CallMemo,
    /// A VM with an empty heap and no cast, from which subqueries start.
    pub blank_vm: Option<Box<Vm<'c>>>,
    /// The bytes in the distributions that [`QueryCache::add_distribution`] has added.
    pub size_bytes: usize,
    /// The memoized results of [`OutcomeEnumerator::compute_pool_liveness`].
    live_pools: FxHashMap<Pc, bool>,
}

impl<W> Default for QueryCache<'_, W> {
    fn default() -> Self {
        Self {
            distributions: Vec::new(),
            term_indices: FxHashMap::default(),
            calls: CallMemo::default(),
            blank_vm: None,
            size_bytes: 0,
            live_pools: FxHashMap::default(),
        }
    }
}

impl<W: Weight> QueryCache<'_, W> {
    /// Returns whether the pool of the query at `pc` is known to be read again.
    pub fn is_pool_live_after(&self, pc: Pc) -> bool {
        self.live_pools.get(&pc) == Some(&true)
    }

    /// Stores `distribution`, charges its memory to `budget`, and returns its index.
    pub fn add_distribution(
        &mut self,
        distribution: Distribution<W>,
        budget: &mut Budget,
    ) -> Result<usize, LimitExceeded> {
        let bytes = 96 + distribution.probabilities.iter().map(|(_, it)| 24 + it.get_size_bytes()).sum::<usize>();
        budget.reserve_bytes(bytes)?;
        self.size_bytes += bytes;
        self.distributions.push(distribution);
        Ok(self.distributions.len() - 1)
    }
}

impl<W: Weight> OutcomeEnumerator<'_, W> {
    /// Returns whether any op can read the `pool` register of the query at `pc` after that query.
    pub fn compute_pool_liveness(&mut self, pc: Pc) -> Result<bool, LimitExceeded> {
        if let Some(&is_live) = self.cache.live_pools.get(&pc) {
            return Ok(is_live);
        }
        let (code, mut is_live) = (self.code, false);
        if let Op::QueryOdds { pool, .. } = code.ops[pc.to_index()]
            && let Some(chunk) = code.chunks.iter().find(|chunk| chunk.ops.contains(&pc))
        {
            self.budget.spend_work(code.chunks.len() as u64 + 200 * u64::from(chunk.ops.end - chunk.ops.start))?;
            let visit = |live_pc| is_live |= live_pc == pc + 1;
            LivenessAnalysis::new(code, chunk).visit_live_range(pool, &mut { usize::MAX }, visit);
        }
        self.cache.live_pools.insert(pc, is_live);
        Ok(is_live)
    }
}
