//! Speculatively forgets what no later query distinguishes, so that the states of a lazy pool merge.
//!
//! A rule that counts each face in turn never asks about the earlier faces again, but the pool's state would still
//! record their counts. Once a pool has many states, a few random *playouts* record which queries follow which. After
//! each query, the faces on which all later queries agree form a *block*, and a die within a block becomes *opaque*. If
//! a query then needs to split an opaque die, the exploration restarts with more playouts, and finally with no plan. So
//! the playouts affect only the cost.

use std::hash::BuildHasher;

use indexmap::IndexMap;
use rand::rngs::Xoshiro256PlusPlus;
use rand::{Rng, SeedableRng};
use rustc_hash::{FxBuildHasher, FxHashMap, FxHashSet};

use super::partition::BranchLimit;
use super::ranks::RankQuery;
use super::table::{DieId, Groups, ViewId, get_face_value};
use super::{Playout, PoolError, PoolResult, PoolTable};
use crate::bytecode::{OddsQuery, Pc};
use crate::dice::Budget;
use crate::odds::explore::OddsError;

/// The number of states of lazy pools, or of branches of one query, that triggers the first plan.
const PLANNING_THRESHOLD: usize = 128;
/// The number of playouts for each successive plan.
const PLAYOUT_COUNTS: [u64; 2] = [10, 200];
/// The maximum number of later ranks that a plan records for one query.
const MAX_LATER_RANKS: usize = 16;
/// The maximum number of later ranks that are decided before a sum. More would decide most of the pool.
const MAX_RANKS_BEFORE_SUM: usize = 3;

/// The progress of planning for one exploration.
#[derive(Default)]
pub(in crate::odds) struct Planner {
    /// The number of plans made so far. Beyond the length of `PLAYOUT_COUNTS`, the plan is empty.
    plan_count: usize,
    /// The queries after which faces can be forgotten. During the playouts, all queries.
    sites: IndexMap<QuerySite, PoolUses, FxBuildHasher>,
    /// The ops of `sites`.
    forgetting_ops: FxHashSet<Pc>,
    /// The memoized results of [`PoolTable::forget_face`].
    replacements: FxHashMap<(u32, DieId), DieId>,
    /// Whether the exploration was aborted to make a new plan.
    pub is_plan_requested: bool,
    /// Whether the rules were given a value that an opaque die may not really have, so that an error may be spurious.
    pub(super) has_speculative_values: bool,
}

/// A query with the operands that determine which dice it decides.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct QuerySite {
    pub pc: Pc,
    pub query: OddsQuery,
    pub view: ViewId,
    pub rank: i64,
    pub universe: ViewId,
}

impl QuerySite {
    /// Returns the view of the faces that the query distinguishes from the others.
    fn get_decided_view(self) -> ViewId {
        if matches!(self.query, OddsQuery::SkipAbsentValues(_)) { ViewId::default() } else { self.view }
    }
}

/// How the playouts used a pool before and after one query.
struct PoolUses {
    /// One entry for each face of the universe. It does not reflect `later_ranks`.
    faces: Vec<FaceUses>,
    /// The distinct later `Rank` queries, or those of them with the lowest ranks.
    later_ranks: Vec<RankQuery>,
}

impl PoolUses {
    fn add_later_rank(&mut self, query: RankQuery) {
        if !self.later_ranks.contains(&query) {
            self.later_ranks.insert(self.later_ranks.partition_point(|other| other.rank <= query.rank), query);
            self.later_ranks.truncate(MAX_LATER_RANKS);
        }
    }
}

/// How the playouts used one face before and after one query.
#[derive(Clone, Copy, Default)]
struct FaceUses {
    /// Whether this query or an earlier one selected the face.
    was_selected: bool,
    /// The sum of a hash of each later query that selects the face. A collision only joins two blocks, which the
    /// exploration detects.
    later_hash: u64,
}

impl FaceUses {
    /// Returns a label that is equal for the faces of one block, given this face's `index` in its universe. A face that
    /// is yet to be selected is alone in its block, because the playouts may have stopped short of it.
    fn get_label(self, index: usize) -> i64 {
        if self.was_selected { self.later_hash as i64 } else { !(index as i64) }
    }
}

impl Planner {
    /// Creates a planner that never makes a plan.
    pub fn new_disabled() -> Self {
        Self { plan_count: PLAYOUT_COUNTS.len() + 1, ..Self::default() }
    }

    /// Discards the plan, and returns the number of playouts for the next. After an error, that is 0.
    pub(super) fn start_plan(&mut self) -> u64 {
        let index = if self.is_plan_requested { self.plan_count } else { PLAYOUT_COUNTS.len() };
        *self = Self { plan_count: index + 1, ..Self::default() };
        PLAYOUT_COUNTS.get(index).copied().unwrap_or(0)
    }

    /// Returns whether an exploration that ended with `result` must be repeated with a new plan.
    pub fn should_restart(&self, result: &Result<(), OddsError>) -> bool {
        self.is_plan_requested || self.has_speculative_values && matches!(result, Err(OddsError::Runtime(_)))
    }

    /// Returns whether any face may be forgotten after the query at `pc`.
    #[inline]
    pub(super) fn has_plan_at(&self, pc: Pc) -> bool {
        self.forgetting_ops.contains(&pc)
    }

    /// Returns the index of the plan for the query at `site`.
    pub(super) fn find_plan(&self, site: QuerySite) -> Option<u32> {
        self.sites.get_index_of(&site).map(|index| index as u32)
    }

    /// Returns the ranks that are read after the query of `plan`.
    pub(super) fn get_later_ranks(&self, plan: u32) -> &[RankQuery] {
        &self.sites[plan as usize].later_ranks
    }

    /// Returns the limit for a query whose pool is read again.
    pub(super) fn get_branch_limit(&self) -> BranchLimit {
        if self.plan_count == 0 { BranchLimit::Unplanned(PLANNING_THRESHOLD) } else { BranchLimit::Budget }
    }
}

impl PoolTable {
    /// Requests the first plan if there are many states.
    pub(super) fn check_state_count(&self) -> PoolResult<()> {
        let needs_plan = self.planner.plan_count == 0 && self.states.len() > PLANNING_THRESHOLD;
        if needs_plan { Err(PoolError::NeedsPlan) } else { Ok(()) }
    }

    /// Returns a label that is equal for the faces of one block of `plan`.
    pub(super) fn get_block_label(&self, plan: u32, face: i64) -> i64 {
        let Some((site, uses)) = self.planner.sites.get_index(plan as usize) else { return face };
        let index = self.get_view(site.universe).binary_search_by_key(&face, |&(face, _)| face);
        index.map_or(face, |index| uses.faces[index].get_label(index))
    }

    /// Makes the dice of `groups` opaque as far as `plan` allows, after its query gave `result`.
    pub(super) fn forget_faces(
        &mut self,
        plan: u32,
        groups: &mut Groups,
        result: i64,
        budget: &mut Budget,
    ) -> PoolResult<()> {
        let Some((&site, uses)) = self.planner.sites.get_index(plan as usize) else { return Ok(()) };
        match (site.query, uses.later_ranks.iter().map(|later| later.rank).min()) {
            (OddsQuery::Rank(order), Some(next_rank)) => {
                let query = RankQuery { view: site.view, order, rank: site.rank };
                self.forget_leading_dice(groups, (query, result), next_rank - 1, budget)
            }
            _ => groups
                .iter_mut()
                .try_for_each(|(die, _)| self.forget_face(plan, *die, budget).map(|opaque| *die = opaque)),
        }
    }

    /// Returns the opaque die for the block of `plan` that contains `die`, or `die` itself if it spans several. If
    /// ranks are read later, the opaque die has only the faces of `die`.
    fn forget_face(&mut self, plan: u32, die: DieId, budget: &mut Budget) -> PoolResult<DieId> {
        if let Some(&replacement) = self.planner.replacements.get(&(plan, die)) {
            return Ok(replacement);
        }
        let Some((site, uses)) = self.planner.sites.get_index(plan as usize) else { return Ok(die) };
        let faces = self.get_die(die).faces.clone();
        budget.spend_work(200 + 20 * (faces.len() + uses.faces.len()) as u64)?;
        budget.reserve_bytes(32)?;
        let label = self.get_block_label(plan, faces[0].0);
        let replacement = if !uses.later_ranks.is_empty() {
            self.intern_die(&faces, true, budget)?
        } else if faces.iter().all(|&(face, _)| self.get_block_label(plan, face) == label) {
            let entries = self.get_view(site.universe).iter().enumerate();
            let in_block = entries.filter(|&(index, _)| uses.faces[index].get_label(index) == label);
            let block: Vec<_> = in_block.map(|(_, &(face, _))| (face, 0)).collect();
            self.intern_die(&block, true, budget)?
        } else {
            die
        };
        self.planner.replacements.insert((plan, die), replacement);
        Ok(replacement)
    }

    /// Records, for each query of `playout`, the earlier and later queries of the same pool.
    pub(super) fn learn_from_playout(&mut self, playout: &Playout, budget: &mut Budget) -> PoolResult<()> {
        let mut first_selections = FxHashMap::<u32, Vec<usize>>::default();
        for (time, &(site, pool)) in playout.queries.iter().enumerate() {
            let (faces, entries) = (self.get_view(site.universe), self.get_view(site.get_decided_view()));
            budget.spend_work(400 + 40 * faces.len() as u64)?;
            budget.reserve_bytes(128 + 16 * faces.len())?;
            let times = first_selections.entry(pool).or_insert_with(|| vec![usize::MAX; faces.len()]);
            let selected = times.iter_mut().zip(faces.iter()).filter(|(_, it)| get_face_value(entries, it.0).is_some());
            selected.for_each(|(first_time, _)| *first_time = time.min(*first_time));
        }
        let mut later_uses = FxHashMap::<u32, PoolUses>::default();
        for (time, &(site, pool)) in playout.queries.iter().enumerate().rev() {
            let (faces, entries) =
                (self.get_view(site.universe).clone(), self.get_view(site.get_decided_view()).clone());
            let create_uses = || PoolUses { faces: vec![FaceUses::default(); faces.len()], later_ranks: Vec::new() };
            let (later, uses) = (
                later_uses.entry(pool).or_insert_with(create_uses),
                self.planner.sites.entry(site).or_insert_with(create_uses),
            );
            later.later_ranks.iter().for_each(|&query| uses.add_later_rank(query));
            for ((uses, later), first_time) in uses.faces.iter_mut().zip(&later.faces).zip(&first_selections[&pool]) {
                uses.later_hash = uses.later_hash.wrapping_add(later.later_hash);
                uses.was_selected |= *first_time <= time;
            }
            if let OddsQuery::Rank(order) = site.query {
                later.add_later_rank(RankQuery { view: site.view, order, rank: site.rank });
                continue;
            }
            for (later, &(face, _)) in later.faces.iter_mut().zip(faces.iter()) {
                if let Some(value) = get_face_value(&entries, face) {
                    let hash = FxBuildHasher.hash_one((site.view, (site.query != OddsQuery::Count).then_some(value)));
                    // The hash is nearly linear in its input, so sums of unscrambled hashes would collide.
                    later.later_hash =
                        later.later_hash.wrapping_add(Xoshiro256PlusPlus::seed_from_u64(hash).next_u64());
                }
            }
        }
        Ok(())
    }

    /// Completes the plan after its playouts. `is_pool_live_after` tells whether an op's pool is read again.
    pub(super) fn finish_plan(&mut self, is_pool_live_after: impl Fn(Pc) -> bool) {
        let mut sites = std::mem::take(&mut self.planner.sites);
        sites.retain(|site, uses| is_pool_live_after(site.pc) && self.can_forget_faces(site, uses));
        (self.planner.forgetting_ops, self.planner.sites) = (sites.keys().map(|site| site.pc).collect(), sites);
        self.clear_states();
    }

    /// Returns whether any face can be forgotten after the query at `site`, which has `uses`.
    fn can_forget_faces(&self, site: &QuerySite, uses: &PoolUses) -> bool {
        let (entries, faces) = (self.get_view(site.view), self.get_view(site.universe).iter().enumerate());
        let get_label = |(index, _): (usize, _)| uses.faces[index].get_label(index);
        match site.query {
            OddsQuery::Rank(order) if !uses.later_ranks.is_empty() => {
                let selected = faces.filter(|(_, it)| get_face_value(entries, it.0).is_some());
                let is_further = |later: &RankQuery| {
                    (later.view, later.order) == (site.view, order) && later.rank >= site.rank.max(2)
                };
                uses.later_ranks.iter().all(is_further) && selected.map(get_label).collect::<FxHashSet<_>>().len() == 1
            }
            query if uses.later_ranks.len() > if query == OddsQuery::Sum { MAX_RANKS_BEFORE_SUM } else { 0 } => false,
            _ => faces.map(get_label).collect::<FxHashSet<_>>().len() < uses.faces.len(),
        }
    }
}
