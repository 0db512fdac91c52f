//! Order statistics of a lazy pool: decides the value at one rank, and how many dice precede and equal it.

use super::partition::{Branch, BranchLimit, Labeling};
use super::queries::apply_order;
use super::table::{DieId, Groups, ViewId, get_face_value};
use super::{PoolResult, PoolTable};
use crate::bytecode::SortOrder;
use crate::dice::{Budget, Weight};
use crate::program::Comparison;

/// A request for the value at the one-based `rank` of `view`, in `order`.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) struct RankQuery {
    pub view: ViewId,
    pub order: SortOrder,
    pub rank: i64,
}

impl RankQuery {
    /// Returns the selection of the values that come before `value`.
    pub fn select_earlier(self, value: i64) -> (ViewId, Comparison, i64) {
        (self.view, if self.order == SortOrder::Ascending { Comparison::Less } else { Comparison::Greater }, value)
    }

    /// Returns a key for `value` that is lower for earlier values.
    pub fn get_sort_key(self, value: i64) -> i64 {
        if self.order == SortOrder::Ascending { value } else { !value }
    }
}

impl PoolTable {
    /// Returns the parts of `whole` that decide the answer to `query`, each with that answer.
    pub(super) fn split_by_rank<W: Weight>(
        &mut self,
        mut whole: Branch<W>,
        mut query: RankQuery,
        limit: BranchLimit,
        budget: &mut Budget,
    ) -> PoolResult<Vec<(Branch<W>, i64)>> {
        // Opaque dice cannot be split, and need not be if they fill ranks before the one requested.
        let mut skipped_groups = Groups::new();
        while let Some(index) = self.find_leading_opaque_group(&whole.groups, query) {
            query.rank -= i64::from(whole.groups[index].1);
            skipped_groups.push(whole.groups.remove(index));
        }
        let (RankQuery { view, order, rank }, mut branches) = (query, Vec::new());
        for value in apply_order(self.list_possible_values(&whole.groups, view, budget)?, order) {
            let earlier = self.select_values(query.select_earlier(value), budget)?;
            let equal = self.select_values((view, Comparison::Equal, value), budget)?;
            let start = (&whole.groups[..], whole.weight.clone());
            let mut candidates = self.split_groups(start, Labeling::Membership(earlier), limit, budget)?;
            candidates.retain(|candidate| self.count_selected_dice(&candidate.groups, earlier) < rank);
            if candidates.is_empty() {
                break;
            }
            for Branch { groups, weight } in candidates {
                let missing_count = rank - self.count_selected_dice(&groups, earlier);
                for mut split in self.split_groups((&groups, weight), Labeling::Membership(equal), limit, budget)? {
                    if self.count_selected_dice(&split.groups, equal) >= missing_count {
                        split.groups.extend_from_slice(&skipped_groups);
                        branches.push((split, value));
                    }
                }
                budget.check_bytes(2 * size_of_val(&branches[..]))?;
            }
        }
        Ok(branches)
    }

    /// Returns the index of an opaque group in `groups` that has fewer dice than the rank of `query`, and that no other
    /// die can precede.
    fn find_leading_opaque_group(&self, groups: &[(DieId, u32)], query: RankQuery) -> Option<usize> {
        let entries = self.get_view(query.view);
        let iter_keys = |die| {
            let faces = self.get_die(die).faces.iter();
            faces.map(move |&(face, _)| get_face_value(entries, face).map(|value| query.get_sort_key(value)))
        };
        (0..groups.len()).find(|&index| {
            let (die, count) = groups[index];
            if !self.get_die(die).is_opaque || i64::from(count) >= query.rank {
                return false;
            }
            let last_key = iter_keys(die).try_fold(i64::MIN, |last_key, key| Some(last_key.max(key?)));
            let other_dice = groups.iter().enumerate().filter(|&(other, _)| other != index).map(|(_, group)| group.0);
            last_key.is_some_and(|last_key| other_dice.flat_map(iter_keys).flatten().all(|key| key >= last_key))
        })
    }

    /// Makes the first `count` dice of `groups` opaque, as far as they are known to be at or before `value`, the answer
    /// to `query`.
    pub(super) fn forget_leading_dice(
        &mut self,
        groups: &mut Groups,
        (query, value): (RankQuery, i64),
        count: i64,
        budget: &mut Budget,
    ) -> PoolResult<()> {
        let entries = self.get_view(query.view).clone();
        let is_leading = |other| query.get_sort_key(other) <= query.get_sort_key(value);
        let faces: Vec<(i64, u64)> = entries.iter().filter(|it| is_leading(it.1)).map(|it| (it.0, 0)).collect();
        let opaque_die = self.intern_die(&faces, true, budget)?;
        // The dice that equal `value` are forgotten last.
        groups.sort_by_key(|&(die, _)| {
            self.get_die(die).faces.iter().all(|it| get_face_value(&entries, it.0) == Some(value))
        });
        let mut forgotten_count = 0;
        for (die, die_count) in groups.iter_mut() {
            if self.get_die(*die).faces.iter().all(|it| get_face_value(&entries, it.0).is_some_and(is_leading)) {
                let moved_count = i64::from(*die_count).min(count - forgotten_count);
                (*die_count, forgotten_count) = (*die_count - moved_count as u32, forgotten_count + moved_count);
            }
        }
        groups.push((opaque_die, forgotten_count as u32));
        Ok(())
    }
}
