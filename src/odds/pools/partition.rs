//! Splits the groups of a lazy pool by a property of their faces, with multinomial probabilities.

use std::rc::Rc;

use rustc_hash::FxHashMap;

use super::table::{DieId, Groups, ViewId, get_face_value};
use super::{PoolError, PoolResult, PoolTable};
use crate::dice::{Budget, LimitExceeded, Weight, compute_binomial_distribution};

/// The work of creating one [`Branch`].
const BRANCH_WORK: u64 = 120;

/// A function of a face, whose values a query distinguishes.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) enum Labeling {
    /// Whether the view selects the face.
    Membership(ViewId),
    /// The face's value in the view.
    Value(ViewId),
    /// The face's block in the plan at this index.
    Block(u32),
}

/// One way in which dice can fall, with its probability.
pub(super) struct Branch<W> {
    pub groups: Groups,
    pub weight: W,
}

/// The number of branches beyond which a split fails.
#[derive(Clone, Copy)]
pub(super) enum BranchLimit {
    /// This many, after which a plan is requested.
    Unplanned(usize),
    /// As many as the budget has states.
    Budget,
}

impl BranchLimit {
    /// Fails if `branch_count` branches exceed this limit or `budget`.
    pub fn check_count<W>(self, branch_count: f64, budget: &Budget) -> PoolResult<()> {
        match self {
            Self::Unplanned(limit) if branch_count > limit as f64 => Err(PoolError::NeedsPlan),
            _ if branch_count > budget.states as f64 => Err(LimitExceeded::States.into()),
            _ => Ok(budget.check_bytes(2 * branch_count as usize * size_of::<Branch<W>>())?),
        }
    }
}

impl PoolTable {
    /// Returns the parts of `die` on which `labeling` is constant, each with its weight. Fails if that would split an
    /// opaque die.
    fn partition_die(&mut self, die: DieId, labeling: Labeling, budget: &mut Budget) -> PoolResult<Rc<[(DieId, f64)]>> {
        if let Some(parts) = self.partitions.get(&(die, labeling)) {
            return Ok(parts.clone());
        }
        let get_label = |face| match labeling {
            Labeling::Membership(view) => get_face_value(self.get_view(view), face).map(|_| 0),
            Labeling::Value(view) => get_face_value(self.get_view(view), face),
            Labeling::Block(plan) => Some(self.get_block_label(plan, face)),
        };
        let mut faces: Vec<_> = self.get_die(die).faces.iter().map(|&face| (get_label(face.0), face)).collect();
        budget.spend_work(200 + 40 * faces.len() as u64)?;
        let parts: Rc<[_]> = if faces.iter().all(|(label, _)| *label == faces[0].0) {
            [(die, 1.0)].into()
        } else if self.get_die(die).is_opaque {
            return Err(PoolError::NeedsPlan);
        } else {
            faces.sort_by_key(|&(label, _)| label);
            let intern_part = |part: &[(Option<i64>, (i64, u64))]| {
                let faces: Vec<(i64, u64)> = part.iter().map(|&(_, face)| face).collect();
                let weight = faces.iter().map(|&(_, weight)| f64::from_bits(weight)).sum();
                Ok((self.intern_die(&faces, false, budget)?, weight))
            };
            faces.chunk_by(|a, b| a.0 == b.0).map(intern_part).collect::<PoolResult<_>>()?
        };
        budget.reserve_bytes(96 + size_of_val(&*parts))?;
        self.partitions.insert((die, labeling), parts.clone());
        Ok(parts)
    }

    /// Returns every way to split `groups` so that `labeling` is constant on each group. Their weights sum to `weight`.
    pub(super) fn split_groups<W: Weight>(
        &mut self,
        (groups, weight): (&[(DieId, u32)], W),
        labeling: Labeling,
        limit: BranchLimit,
        budget: &mut Budget,
    ) -> PoolResult<Vec<Branch<W>>> {
        let mut branches = vec![Branch { groups: Groups::new(), weight }];
        for &(die, count) in groups {
            let parts = (self.get_die(die).faces.len() > 1).then(|| self.partition_die(die, labeling, budget));
            match parts.transpose()?.filter(|parts| parts.len() > 1) {
                Some(parts) => {
                    let splits = enumerate_multisets(&parts, (count, count), limit, budget)?;
                    branches = combine_branches(&branches, &splits, limit, budget)?;
                }
                None => branches.iter_mut().for_each(|branch| branch.groups.push((die, count))),
            }
            budget.spend_work(40 + 10 * branches.len() as u64)?;
        }
        Ok(branches)
    }
}

/// Returns the joint branches of the independent `left` and `right`.
pub(super) fn combine_branches<W: Weight>(
    left: &[Branch<W>],
    right: &[Branch<W>],
    limit: BranchLimit,
    budget: &mut Budget,
) -> PoolResult<Vec<Branch<W>>> {
    limit.check_count::<W>(left.len() as f64 * right.len() as f64, budget)?;
    let mut branches = Vec::with_capacity(left.len() * right.len());
    for first in left {
        let work = BRANCH_WORK + 10 * first.groups.len() as u64 + first.weight.get_operation_cost();
        budget.spend_work(right.len() as u64 * work)?;
        for second in right {
            let (mut groups, weight) = (first.groups.clone(), first.weight.multiply_by(&second.weight));
            groups.extend_from_slice(&second.groups);
            branches.extend((!weight.is_zero()).then_some(Branch { groups, weight }));
        }
    }
    Ok(branches)
}

/// Returns each way to distribute the first `kept_count` of `count` dice over the weighted `parts`, when the dice are
/// sorted in the order of `parts`.
pub(super) fn enumerate_multisets<W: Weight>(
    parts: &[(DieId, f64)],
    (count, kept_count): (u32, u32),
    limit: BranchLimit,
    budget: &mut Budget,
) -> PoolResult<Vec<Branch<W>>> {
    let multiset_count: f64 = (1..parts.len()).map(|index| 1.0 + f64::from(kept_count) / index as f64).product();
    limit.check_count::<W>(multiset_count, budget)?;
    let mut later_weights = vec![0.0; parts.len()];
    for index in (1..parts.len()).rev() {
        later_weights[index - 1] = later_weights[index] + parts[index].1;
    }
    let (mut pending, mut finished) = (vec![(0, Branch { groups: Groups::new(), weight: W::new_one() })], Vec::new());
    for (&(die, part_weight), later_weight) in parts.iter().zip(later_weights) {
        let (mut binomials, mut next_pending) = (FxHashMap::default(), Vec::new());
        for (placed_count, branch) in pending {
            let (min_count, probabilities) = match binomials.entry(placed_count) {
                std::collections::hash_map::Entry::Occupied(entry) => entry.into_mut(),
                std::collections::hash_map::Entry::Vacant(entry) => entry.insert(compute_binomial_distribution::<W>(
                    (count - placed_count) as usize,
                    (part_weight, later_weight),
                    budget,
                )?),
            };
            budget.spend_work(probabilities.len() as u64 * (BRANCH_WORK + branch.weight.get_operation_cost()))?;
            let extend_branch = |part_count: u32, probability: &W| {
                let mut groups = branch.groups.clone();
                groups.extend((part_count > 0).then_some((die, part_count)));
                Some(Branch { groups, weight: branch.weight.multiply_by(probability) })
                    .filter(|it| !it.weight.is_zero())
            };
            let mut filling_probability = W::new_zero();
            for (part_count, probability) in (*min_count as u32..).zip(probabilities.iter()) {
                if placed_count + part_count >= kept_count {
                    filling_probability.add_weight(probability);
                } else {
                    next_pending
                        .extend(extend_branch(part_count, probability).map(|it| (placed_count + part_count, it)));
                }
            }
            finished.extend(extend_branch(kept_count - placed_count, &filling_probability));
        }
        pending = next_pending;
    }
    Ok(finished)
}
