//! Interns the views, dice and states of lazy pools.

use std::rc::Rc;

use indexmap::IndexSet;
use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;

use super::partition::Labeling;
use super::queries::Answer;
use super::{Planner, PoolResult};
use crate::bytecode::{OddsQuery, Pc, SortOrder};
use crate::dice::Budget;
use crate::program::Comparison;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
pub(super) struct ViewId(pub u32);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub(super) struct DieId(u32);

/// `(face, value)` pairs in ascending order of face.
pub(super) type View = Rc<[(i64, i64)]>;

/// `(die, count)` pairs. In a [`PoolState`], the dice are distinct and in ascending order, and no count is 0.
pub(super) type Groups = SmallVec<[(DieId, u32); 8]>;

/// A die that is known to show one of some faces.
#[derive(Clone, PartialEq, Eq, Hash)]
pub(super) struct PartialDie {
    /// Each face in ascending order, with the bits of its `f64` weight. There is at least one.
    pub faces: Rc<[(i64, u64)]>,
    /// Whether the face was forgotten, so that the weights are meaningless and the die cannot be split.
    pub is_opaque: bool,
}

/// What is known of a pool.
#[derive(Clone, Default, PartialEq, Eq, Hash)]
pub(super) struct PoolState {
    /// The identity view of every face of the dice that were added.
    pub universe: ViewId,
    pub groups: Groups,
    /// In a playout, a number that distinguishes this pool from others with the same dice. Otherwise 0.
    pub instance: u32,
}

/// The parts of a die, with their weights.
type WeightedParts = Rc<[(DieId, f64)]>;

/// The lazy pools of one exploration.
pub(in crate::odds) struct PoolTable {
    views: IndexSet<View, FxBuildHasher>,
    dice: IndexSet<PartialDie, FxBuildHasher>,
    pub(super) states: IndexSet<PoolState, FxBuildHasher>,
    selections: FxHashMap<(ViewId, Comparison, i64), ViewId>,
    /// The parts of each die under each labeling, with their weights.
    pub(super) partitions: FxHashMap<(DieId, Labeling), WeightedParts>,
    /// Memoized answers, by op and by its `pool`, `a` and `b` operands.
    pub(super) answers: FxHashMap<(Pc, [i64; 3]), Answer>,
    pub planner: Planner,
}

impl Default for PoolTable {
    fn default() -> Self {
        Self {
            views: [View::default()].into_iter().collect(),
            dice: IndexSet::default(),
            states: [PoolState::default()].into_iter().collect(),
            selections: FxHashMap::default(),
            partitions: FxHashMap::default(),
            answers: FxHashMap::default(),
            planner: Planner::default(),
        }
    }
}

/// Returns the value of `face` in `view`, or `None` if `view` does not select it.
#[inline]
pub(super) fn get_face_value(view: &[(i64, i64)], face: i64) -> Option<i64> {
    view.binary_search_by_key(&face, |&(face, _)| face).ok().map(|index| view[index].1)
}

fn is_satisfied(comparison: Comparison, value: i64, bound: i64) -> bool {
    match comparison {
        Comparison::Equal => value == bound,
        Comparison::NotEqual => value != bound,
        Comparison::Less => value < bound,
        Comparison::LessOrEqual => value <= bound,
        Comparison::Greater => value > bound,
        Comparison::GreaterOrEqual => value >= bound,
    }
}

/// Charges `budget` for interning a value with `entry_count` entries of 16 bytes, which `is_new` to its table.
fn charge_interning(budget: &mut Budget, entry_count: usize, is_new: bool) -> PoolResult<()> {
    budget.spend_work(200 + 20 * entry_count as u64)?;
    Ok(budget.reserve_bytes(if is_new { 160 + 16 * entry_count } else { 0 })?)
}

impl PoolTable {
    #[inline]
    pub(super) fn get_view(&self, view: ViewId) -> &View {
        &self.views[view.0 as usize]
    }

    #[inline]
    pub(super) fn get_die(&self, die: DieId) -> &PartialDie {
        &self.dice[die.0 as usize]
    }

    pub(super) fn intern_view(&mut self, view: View, budget: &mut Budget) -> PoolResult<ViewId> {
        let entry_count = view.len();
        let (index, is_new) = self.views.insert_full(view);
        charge_interning(budget, entry_count, is_new).map(|()| ViewId(index as u32))
    }

    /// Returns the die with the non-empty `faces`. A die with one face is the same whatever its origin.
    pub(super) fn intern_die(
        &mut self,
        faces: &[(i64, u64)],
        is_opaque: bool,
        budget: &mut Budget,
    ) -> PoolResult<DieId> {
        let (index, is_new) = self.dice.insert_full(match *faces {
            [(face, _)] => PartialDie { faces: [(face, 1_f64.to_bits())].into(), is_opaque: false },
            _ => PartialDie { faces: faces.into(), is_opaque },
        });
        charge_interning(budget, faces.len(), is_new).map(|()| DieId(index as u32))
    }

    /// Returns the id of `state`, after normalizing its groups.
    pub(super) fn intern_state(&mut self, mut state: PoolState, budget: &mut Budget) -> PoolResult<u32> {
        state.groups.retain(|&mut (_, count)| count > 0);
        state.groups.sort_unstable();
        state.groups.dedup_by(|later, earlier| {
            let is_duplicate = later.0 == earlier.0;
            earlier.1 += if is_duplicate { later.1 } else { 0 };
            is_duplicate
        });
        let group_count = state.groups.len();
        let (index, is_new) = self.states.insert_full(state);
        charge_interning(budget, group_count, is_new).map(|()| index as u32)
    }

    /// Returns the part of `view` whose values satisfy `comparison` with `bound`.
    #[inline]
    pub(super) fn select_values(
        &mut self,
        key @ (view, comparison, bound): (ViewId, Comparison, i64),
        budget: &mut Budget,
    ) -> PoolResult<ViewId> {
        if let Some(&selection) = self.selections.get(&key) {
            return Ok(selection);
        }
        let entries = self.get_view(view);
        budget.spend_work(4 * entries.len() as u64)?;
        budget.reserve_bytes(64)?;
        let entries = entries.iter().copied().filter(|&(_, value)| is_satisfied(comparison, value, bound)).collect();
        let selection = self.intern_view(entries, budget)?;
        self.selections.insert(key, selection);
        Ok(selection)
    }

    /// Returns the value in `view` of the first face of `die`, which stands for all its faces once it is split by
    /// `view`.
    #[inline]
    pub(super) fn get_die_value(&self, die: DieId, view: ViewId) -> Option<i64> {
        get_face_value(self.get_view(view), self.get_die(die).faces[0].0)
    }

    /// Returns the number of dice of `groups` in `view`. No group may be only partly in `view`.
    #[inline]
    pub(super) fn count_selected_dice(&self, groups: &[(DieId, u32)], view: ViewId) -> i64 {
        let selected = groups.iter().filter(|&&(die, _)| self.get_die_value(die, view).is_some());
        selected.map(|&(_, count)| i64::from(count)).sum()
    }

    /// Returns the result of the `Count`, `Sum` or `Rank` `query` of `view`, if every die of `pool` is decided and the
    /// result does not overflow.
    #[inline]
    pub(super) fn query_decided_pool(&self, pool: u32, query: OddsQuery, view: ViewId, rank: i64) -> Option<i64> {
        let (entries, mut items) = (self.get_view(view), SmallVec::<[(i64, i64); 16]>::new());
        for &(die, count) in &self.states[pool as usize].groups {
            let [(face, _)] = *self.get_die(die).faces else { return None };
            items.extend(get_face_value(entries, face).map(|value| (value, count.into())));
        }
        match query {
            OddsQuery::Rank(order) => {
                items.sort_unstable_by_key(|&(value, _)| if order == SortOrder::Ascending { value } else { !value });
                let mut remaining_count = rank;
                items.into_iter().find_map(|(value, count)| {
                    remaining_count -= count;
                    (remaining_count <= 0).then_some(value)
                })
            }
            OddsQuery::Sum => {
                items.iter().try_fold(0, |sum: i64, &(value, count)| sum.checked_add(value.checked_mul(count)?))
            }
            _ => Some(items.iter().map(|&(_, count)| count).sum()),
        }
    }

    /// Returns the distinct values in `view` that a die of `groups` may have, in ascending order.
    pub(super) fn list_possible_values(
        &mut self,
        groups: &[(DieId, u32)],
        view: ViewId,
        budget: &mut Budget,
    ) -> PoolResult<Vec<i64>> {
        let (entries, mut values) = (self.get_view(view), Vec::new());
        for &(die, _) in groups {
            let faces = &self.get_die(die).faces;
            budget.spend_work(100 + 30 * faces.len() as u64)?;
            values.extend(faces.iter().filter_map(|&(face, _)| get_face_value(entries, face)));
        }
        values.sort_unstable();
        values.dedup();
        Ok(values)
    }

    /// Returns the distinct values of `view`, in ascending order.
    pub(super) fn list_values(&self, view: ViewId, budget: &mut Budget) -> PoolResult<Vec<i64>> {
        let mut values: Vec<i64> = self.get_view(view).iter().map(|&(_, value)| value).collect();
        budget.spend_work(100 + 10 * values.len() as u64)?;
        values.sort_unstable();
        values.dedup();
        Ok(values)
    }

    /// Discards the states and everything derived from them or from the plan. Views keep their ids.
    pub(super) fn clear_states(&mut self) {
        self.states.truncate(1);
        self.partitions.clear();
        self.answers.clear();
    }
}
