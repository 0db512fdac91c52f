//! Answers the queries that decide dice of a lazy pool.

use rustc_hash::FxHashMap;

use super::partition::{Branch, BranchLimit, Labeling};
use super::planning::QuerySite;
use super::queries::{Answer, apply_order, pack_outcome};
use super::ranks::RankQuery;
use super::table::{DieId, Groups, PoolState, ViewId, get_face_value};
use super::{PoolError, PoolResult};
use crate::bytecode::OddsQuery;
use crate::dice::{Distribution, Weight};
use crate::eval::OddsRequest;
use crate::odds::enumerator::OutcomeEnumerator;
use crate::value::RuntimeError;

impl<W: Weight> OutcomeEnumerator<'_, W> {
    /// Answers `Count`, `Sum`, `Rank`, `SumFirst` or `Materialize` for `pool`, which is in `state`.
    pub(super) fn decide_dice(
        &mut self,
        pool: u32,
        state: PoolState,
        request: &mut OddsRequest<'_>,
    ) -> PoolResult<Answer> {
        let (view, (is_live, plan)) = (ViewId(request.a as u32), self.visit_query_site(pool, request)?);
        let mut outcomes = Vec::new();
        for (Branch { mut groups, weight }, partial_result) in
            self.split_for_query(&state.groups, request, is_live, plan)?
        {
            let (result, sums) = match request.query {
                OddsQuery::Count => (self.pools.count_selected_dice(&groups, view), None),
                OddsQuery::Sum => (0, Some(self.compute_sums(&groups, view, 0)?)),
                OddsQuery::SumFirst(order) => {
                    let earlier = RankQuery { view, order, rank: request.b }.select_earlier(partial_result);
                    let earlier = self.pools.select_values(earlier, &mut self.budget)?;
                    let equal_count = request.b - self.pools.count_selected_dice(&groups, earlier);
                    (
                        0,
                        Some(self.compute_sums(
                            &groups,
                            earlier,
                            i128::from(equal_count) * i128::from(partial_result),
                        )?),
                    )
                }
                OddsQuery::Materialize(order) => {
                    let items = apply_order(self.list_items(&groups, view)?, order);
                    (request.heap.alloc_list(&items)?.0, None)
                }
                _ => (partial_result, None),
            };
            let next_pool = if self.playout.is_some() {
                pool
            } else if is_live {
                plan.map_or(Ok(()), |plan| self.pools.forget_faces(plan, &mut groups, result, &mut self.budget))?;
                self.pools.intern_state(PoolState { groups, ..state }, &mut self.budget)?
            } else {
                0
            };
            let Some(sums) = sums else {
                outcomes.push((pack_outcome(next_pool, result), weight));
                continue;
            };
            self.budget.check_bytes(2 * (outcomes.len() + sums.len()) * size_of::<(i128, W)>())?;
            for (sum, probability) in sums {
                let sum = i64::try_from(sum).map_err(|_| RuntimeError::new_overflow())?;
                outcomes.push((pack_outcome(next_pool, sum), weight.multiply_by(&probability)));
            }
        }
        // The budget was charged for the lists, so the run's steps are not.
        request.heap.pending_steps = 0;
        if is_live && outcomes.len() > 1 {
            self.pools.check_state_count()?;
        }
        self.create_answer(outcomes, 0.0)
    }

    /// Records `request` if a playout is running. Returns whether `pool` is read again, and the plan for forgetting its
    /// faces afterward.
    pub(super) fn visit_query_site(&mut self, pool: u32, request: &OddsRequest<'_>) -> PoolResult<(bool, Option<u32>)> {
        let (view, universe) = (ViewId(request.a as u32), self.pools.states[pool as usize].universe);
        let site = QuerySite { pc: request.pc, query: request.query, view, rank: request.b, universe };
        self.playout.iter_mut().for_each(|playout| playout.queries.push((site, pool)));
        let is_live = self.compute_pool_liveness(request.pc)?;
        Ok((is_live, self.pools.planner.find_plan(site).filter(|_| is_live && self.playout.is_none())))
    }

    /// Splits `groups` as far as `request` needs. For `Rank` and `SumFirst`, each branch has the value at the rank.
    /// `is_live` is whether the pool is read again.
    fn split_for_query(
        &mut self,
        groups: &[(DieId, u32)],
        request: &OddsRequest<'_>,
        is_live: bool,
        plan: Option<u32>,
    ) -> PoolResult<Vec<(Branch<W>, i64)>> {
        let (pools, budget, view) = (&mut self.pools, &mut self.budget, ViewId(request.a as u32));
        let limit = if is_live { pools.planner.get_branch_limit() } else { BranchLimit::Budget };
        let whole = Branch { groups: Groups::from_slice(groups), weight: W::new_one() };
        let (labeling, later_ranks) = match (request.query, plan) {
            (OddsQuery::Rank(order), _) => {
                return pools.split_by_rank(whole, RankQuery { view, order, rank: request.b }, limit, budget);
            }
            (OddsQuery::SumFirst(order), _) => {
                let (query, mut branches) = (RankQuery { view, order, rank: request.b }, Vec::new());
                let is_selected = |&(face, _): &(i64, u64)| get_face_value(pools.get_view(view), face).is_some();
                if groups
                    .iter()
                    .map(|it| pools.get_die(it.0))
                    .any(|die| die.is_opaque && die.faces.iter().any(is_selected))
                {
                    return Err(PoolError::NeedsPlan);
                }
                let mut indices = FxHashMap::default();
                for (mut branch, value) in pools.split_by_rank(whole, query, limit, budget)? {
                    let earlier = pools.select_values(query.select_earlier(value), budget)?;
                    if is_live {
                        let splits = pools.split_groups(
                            (&branch.groups, branch.weight),
                            Labeling::Value(earlier),
                            limit,
                            budget,
                        )?;
                        branches.extend(splits.into_iter().map(|split| (split, value)));
                        limit.check_count::<W>(branches.len() as f64, budget)?;
                        continue;
                    }
                    // Only the dice before `value` affect the sum, so branches that agree on those are merged.
                    branch.groups.retain(|&mut (die, _)| pools.get_die_value(die, earlier).is_some());
                    let index = *indices.entry((branch.groups.clone(), value)).or_insert(branches.len());
                    match branches.get_mut(index) {
                        Some((merged, _)) => merged.weight.add_weight(&branch.weight),
                        None => branches.push((branch, value)),
                    }
                }
                return Ok(branches);
            }
            (OddsQuery::Count, _) => (Labeling::Membership(view), Vec::new()),
            (OddsQuery::Sum, _) if !is_live => return Ok(vec![(whole, 0)]),
            // Each die becomes opaque afterward, so only what later queries ask is decided, and the rest is convolved.
            (OddsQuery::Sum, Some(plan)) => (Labeling::Block(plan), pools.planner.get_later_ranks(plan).to_vec()),
            _ => (Labeling::Value(view), Vec::new()),
        };
        let branches = pools.split_groups((groups, whole.weight), labeling, limit, budget)?;
        let mut branches: Vec<_> = branches.into_iter().map(|branch| (branch, 0)).collect();
        for query in later_ranks {
            for (branch, _) in std::mem::take(&mut branches) {
                let Branch { groups, weight } = branch;
                for split in pools.split_groups((&groups, weight), Labeling::Membership(query.view), limit, budget)? {
                    if pools.count_selected_dice(&split.groups, query.view) < query.rank {
                        branches.push((split, 0));
                    } else {
                        branches.extend(pools.split_by_rank(split, query, limit, budget)?);
                    }
                }
                limit.check_count::<W>(branches.len() as f64, budget)?;
            }
        }
        Ok(branches)
    }

    /// Returns the values in `view` of the dice of `groups`, which are decided, in ascending order.
    fn list_items(&mut self, groups: &[(DieId, u32)], view: ViewId) -> PoolResult<Vec<i64>> {
        let item_count = self.pools.count_selected_dice(groups, view);
        self.budget.spend_work(200 + 20 * item_count as u64)?;
        self.budget.check_bytes(8 * item_count as usize)?;
        let mut items = Vec::with_capacity(item_count as usize);
        for &(die, count) in groups {
            items.extend(
                self.pools.get_die_value(die, view).into_iter().flat_map(|it| std::iter::repeat_n(it, count as usize)),
            );
        }
        items.sort_unstable();
        Ok(items)
    }

    /// Returns the distribution of `constant` plus the values in `view` of the dice of `groups`.
    fn compute_sums(
        &mut self,
        groups: &[(DieId, u32)],
        view: ViewId,
        mut constant: i128,
    ) -> PoolResult<Vec<(i128, W)>> {
        let (entries, mut random_dice) = (self.pools.get_view(view), Vec::new());
        for &(die, count) in groups {
            let die = self.pools.get_die(die);
            self.budget.spend_work(40 * die.faces.len() as u64)?;
            let get_value = |face| i128::from(get_face_value(entries, face).unwrap_or(0));
            let first_value = get_value(die.faces[0].0);
            if die.faces[1..].iter().all(|&(face, _)| get_value(face) == first_value) {
                constant += first_value * i128::from(count);
            } else if die.is_opaque {
                return Err(PoolError::NeedsPlan);
            } else {
                let weights = die.faces.iter().map(|&(face, weight)| (get_value(face), f64::from_bits(weight)));
                random_dice.push((weights.collect(), count));
            }
        }
        Ok(Distribution::sum_weighted_dice(constant, random_dice, &mut self.budget)?)
    }
}
