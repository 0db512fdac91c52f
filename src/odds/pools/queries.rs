//! Answers each [`OddsQuery`] of a lazy pool, as a distribution over its result and the pool's next state.

use super::partition::{Branch, BranchLimit, combine_branches, enumerate_multisets};
use super::table::{Groups, PoolState, View, ViewId};
use super::{PoolError, PoolResult};
use crate::bytecode::{OddsQuery, SortOrder};
use crate::dice::{Distribution, LimitExceeded, Weight};
use crate::eval::{Interrupt, OddsRequest};
use crate::odds::enumerator::{OutcomeEnumerator, check_explosions};
use crate::value::{DiceHandle, ListHandle, RuntimeError};

/// The work of an answer that is memoized, or that needs no memo.
const LOOKUP_WORK: u64 = 100;

/// The answer to one query.
#[derive(Clone, Copy)]
pub(super) enum Answer {
    Certain {
        pool: u32,
        result: i64,
    },
    /// The index of a distribution whose values are made by [`pack_outcome`].
    Random(usize),
}

pub(super) fn pack_outcome(pool: u32, result: i64) -> i128 {
    i128::from(result) << 32 | i128::from(pool)
}

fn unpack_outcome(outcome: i128) -> (u32, i64) {
    (outcome as u32, (outcome >> 32) as i64)
}

/// Reverses the ascending `values` if `order` is descending.
pub(super) fn apply_order<T>(mut values: Vec<T>, order: SortOrder) -> Vec<T> {
    if order == SortOrder::Descending {
        values.reverse();
    }
    values
}

impl<W: Weight> OutcomeEnumerator<'_, W> {
    /// Answers `request`, which is a query of a pool or a view, and updates its `pool`.
    #[inline]
    pub(in crate::odds) fn query_pool(&mut self, request: &mut OddsRequest<'_>) -> Result<i64, Interrupt> {
        let answer = self.find_answer(request).map_err(|error| match error {
            PoolError::Runtime(error) => Interrupt::Error(error),
            PoolError::LimitExceeded(limit) => self.abort_run(limit),
            PoolError::NeedsPlan => {
                self.pools.planner.is_plan_requested = true;
                self.abort_run(LimitExceeded::States)
            }
        })?;
        let (pool, result) = match answer {
            Answer::Certain { pool, result } => {
                // If the VM was resumed at this op, a later roll must still suspend it.
                self.allows_next_roll = false;
                (pool, result)
            }
            Answer::Random(distribution_index) => unpack_outcome(self.sample_distribution(distribution_index)?),
        };
        if request.query.accesses_pool() {
            request.pool = pool.into();
        }
        Ok(result)
    }

    /// Returns the answer to `request`, from the memo if possible.
    #[inline]
    fn find_answer(&mut self, request: &mut OddsRequest<'_>) -> PoolResult<Answer> {
        self.budget.spend_work(LOOKUP_WORK)?;
        let (pool, view) =
            (if request.query.accesses_pool() { request.pool as u32 } else { 0 }, ViewId(request.a as u32));
        match request.query {
            OddsQuery::Select(comparison) => {
                let selection = self.pools.select_values((view, comparison, request.b), &mut self.budget)?;
                return Ok(Answer::Certain { pool, result: selection.0.into() });
            }
            OddsQuery::SelectAll => {
                return Ok(Answer::Certain { pool, result: self.pools.states[pool as usize].universe.0.into() });
            }
            _ if self.playout.is_some() => return self.compute_answer(pool, request),
            // Pools whose dice are all decided are numerous, and reading them is faster than a lookup.
            OddsQuery::Count | OddsQuery::Sum | OddsQuery::Rank(_) if !self.pools.planner.has_plan_at(request.pc) => {
                self.budget.spend_work(15 * self.pools.states[pool as usize].groups.len() as u64)?;
                if let Some(result) = self.pools.query_decided_pool(pool, request.query, view, request.b) {
                    return Ok(Answer::Certain { pool, result });
                }
            }
            _ => {}
        }
        let key = (request.pc, [pool.into(), request.a, request.b]);
        if let Some(&answer) = self.pools.answers.get(&key) {
            return Ok(answer);
        }
        self.budget.reserve_bytes(2 * size_of_val(&key) + 2 * size_of::<Answer>())?;
        let answer = self.compute_answer(pool, request)?;
        self.pools.answers.insert(key, answer);
        Ok(answer)
    }

    #[inline(never)]
    fn compute_answer(&mut self, pool: u32, request: &mut OddsRequest<'_>) -> PoolResult<Answer> {
        self.budget.spend_work(400)?;
        let (state, view) = (self.pools.states[pool as usize].clone(), ViewId(request.a as u32));
        let result = match request.query {
            OddsQuery::AddFaces | OddsQuery::AddSamples | OddsQuery::AddItem => return self.add_dice(state, request),
            OddsQuery::ListValues(order) => {
                request.heap.alloc_list(&apply_order(self.pools.list_values(view, &mut self.budget)?, order))?.0
            }
            OddsQuery::ListPossibleValues => {
                self.pools.planner.has_speculative_values |=
                    state.groups.iter().any(|&(die, _)| self.pools.get_die(die).is_opaque);
                request.heap.alloc_list(&self.list_candidate_values(&state, view)?)?.0
            }
            OddsQuery::SkipAbsentValues(order) => {
                let values = apply_order(self.pools.list_values(view, &mut self.budget)?, order);
                let possible_values = self.list_candidate_values(&state, view)?;
                let is_absent = |value: &&i64| possible_values.binary_search(value).is_err();
                let result = request.b + values[request.b as usize..].iter().take_while(is_absent).count() as i64;
                // The loop has finished with one value, which may now be forgotten.
                let (plan, mut state) = (self.visit_query_site(pool, request)?.1, state);
                plan.map_or(Ok(()), |plan| self.pools.forget_faces(plan, &mut state.groups, result, &mut self.budget))?;
                return Ok(Answer::Certain { pool: self.pools.intern_state(state, &mut self.budget)?, result });
            }
            OddsQuery::Filter | OddsQuery::Map => {
                let (values, results) =
                    (self.list_candidate_values(&state, view)?, request.heap.get_items(ListHandle(request.b)));
                let derive_entry = |&(face, value): &(i64, i64)| {
                    let result = results[values.binary_search(&value).ok()?];
                    if request.query == OddsQuery::Map {
                        Some((face, result))
                    } else {
                        (result != 0).then_some((face, value))
                    }
                };
                let entries: View = self.pools.get_view(view).iter().filter_map(derive_entry).collect();
                self.pools.intern_view(entries, &mut self.budget)?.0.into()
            }
            _ => return self.decide_dice(pool, state, request),
        };
        Ok(Answer::Certain { pool, result })
    }

    /// Returns the distinct values in `view` that a die of `state` may have. A playout gets them all, as an undecided
    /// pool would.
    fn list_candidate_values(&mut self, state: &PoolState, view: ViewId) -> PoolResult<Vec<i64>> {
        match self.playout {
            Some(_) => self.pools.list_values(view, &mut self.budget),
            None => self.pools.list_possible_values(&state.groups, view, &mut self.budget),
        }
    }

    /// Answers `AddFaces`, `AddSamples` or `AddItem` for a pool in `state`.
    fn add_dice(&mut self, state: PoolState, request: &OddsRequest<'_>) -> PoolResult<Answer> {
        let (mut sources, mut unexplored) = (Vec::new(), 0.0);
        match request.query {
            OddsQuery::AddItem => sources.push((vec![(request.a.into(), 1.0)], 1, (1, true))),
            OddsQuery::AddSamples => {
                let distribution = &self.cache.distributions[request.a as usize];
                let weights = distribution.probabilities.iter().map(|(face, it)| (*face, it.to_approximate_f64()));
                sources.push((weights.collect(), request.b, (request.b, true)));
                unexplored = distribution.unexplored * request.b as f64;
            }
            _ => {
                let terms = request.heap.get_dice(DiceHandle(request.a)).get_terms();
                check_explosions::<W>(terms)?;
                for term in terms {
                    let tail_tolerance = self.tail_tolerance / (term.count as f64 * terms.len() as f64);
                    let (weights, truncated_probability) =
                        term.compute_value_weights(tail_tolerance, &mut self.budget)?;
                    sources.push((weights, term.count, term.get_keep_rule()));
                    unexplored += truncated_probability * term.count as f64;
                }
            }
        }
        let weight = if W::EXACT { W::new_one() } else { W::from_ratio(1.0 - unexplored, 1.0) };
        let mut branches = vec![Branch { groups: state.groups, weight }];
        let mut universe = self.pools.get_view(state.universe).to_vec();
        for (weights, count, (kept_count, keeps_highest)) in sources.into_iter().filter(|(.., keep)| keep.0 > 0) {
            let to_face = |(face, weight): (i128, f64)| Some((i64::try_from(face).ok()?, weight.to_bits()));
            let faces: Vec<_> =
                weights.into_iter().map(to_face).collect::<Option<_>>().ok_or_else(RuntimeError::new_overflow)?;
            universe.extend(faces.iter().map(|&(face, _)| (face, face)));
            let added = self.create_groups(&faces, (count as u32, kept_count as u32), keeps_highest)?;
            branches = combine_branches(&branches, &added, BranchLimit::Budget, &mut self.budget)?;
        }
        universe.sort_unstable();
        universe.dedup();
        let universe = self.pools.intern_view(universe.into(), &mut self.budget)?;
        let instance = if self.playout.is_some() { self.pools.states.len() as u32 } else { 0 };
        let mut outcomes = Vec::with_capacity(branches.len());
        for Branch { groups, weight } in branches {
            let pool = self.pools.intern_state(PoolState { universe, groups, instance }, &mut self.budget)?;
            outcomes.push((pack_outcome(pool, 0), weight));
        }
        self.create_answer(outcomes, unexplored)
    }

    /// Returns the branches for keeping `kept_count` of `count` new dice with the weighted `faces`.
    fn create_groups(
        &mut self,
        faces: &[(i64, u64)],
        (count, kept_count): (u32, u32),
        keeps_highest: bool,
    ) -> PoolResult<Vec<Branch<W>>> {
        let (pools, budget) = (&mut self.pools, &mut self.budget);
        let groups: Groups = if let Some(playout) = &mut self.playout {
            let mut decide_die =
                |_| Ok((pools.intern_die(&[faces[playout.choose_index(faces.len())]], false, budget)?, 1));
            (0..kept_count).map(&mut decide_die).collect::<PoolResult<_>>()?
        } else if kept_count == count {
            Groups::from_slice(&[(pools.intern_die(faces, false, budget)?, count)])
        } else {
            let to_part = |&face: &(i64, u64)| Ok((pools.intern_die(&[face], false, budget)?, f64::from_bits(face.1)));
            let parts = faces.iter().map(to_part).collect::<PoolResult<Vec<_>>>()?;
            let order = if keeps_highest { SortOrder::Descending } else { SortOrder::Ascending };
            return enumerate_multisets(&apply_order(parts, order), (count, kept_count), BranchLimit::Budget, budget);
        };
        Ok(vec![Branch { groups, weight: W::new_one() }])
    }

    /// Returns the answer with the packed `outcomes`, which omit the probability `unexplored`.
    pub(super) fn create_answer(&mut self, outcomes: Vec<(i128, W)>, unexplored: f64) -> PoolResult<Answer> {
        let distribution = Distribution::from_outcomes(outcomes, unexplored, &mut self.budget)?;
        if let ([(outcome, _)], 0.0) = (&distribution.probabilities[..], unexplored) {
            let (pool, result) = unpack_outcome(*outcome);
            return Ok(Answer::Certain { pool, result });
        }
        Ok(Answer::Random(self.cache.add_distribution(distribution, &mut self.budget)?))
    }
}
