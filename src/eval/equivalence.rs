//! Groups the creatures for which every formula that reads other creatures has the same value.
//!
//! If those formulas are unchanged for one representative of each group, they are unchanged for all. A side of many
//! copies whose `out when` counts that side then costs a few evaluations for each change, instead of one for each copy.

use indexmap::{IndexMap, IndexSet};
use rustc_hash::{FxBuildHasher, FxHashMap};
use smallvec::SmallVec;

use super::Vm;
use crate::bytecode::{KeyWord, header};
use crate::value::{CreatureId, ListHandle, RuntimeResult};

/// The steps charged for finding the group of one creature.
const GROUPING_STEPS: i64 = 16;

#[derive(Clone, Debug, Default)]
pub(super) struct EquivalenceGroups {
    is_valid: bool,
    /// The creatures for each value of their class's `equivalence_key`. No group is empty.
    groups: IndexMap<GroupKey, IndexSet<CreatureId, FxBuildHasher>, FxBuildHasher>,
    keys: FxHashMap<CreatureId, GroupKey>,
    /// The creatures whose keys may have changed since they were grouped.
    changed: Vec<CreatureId>,
}

type GroupKey = SmallVec<[i64; 6]>;

impl EquivalenceGroups {
    #[inline]
    pub fn invalidate_groups(&mut self) {
        self.is_valid = false;
    }

    /// Records that the key of `creature` may have changed.
    #[inline]
    pub fn record_change(&mut self, creature: CreatureId) {
        if self.is_valid {
            self.changed.push(creature);
            self.is_valid = self.changed.len() <= 2 * self.keys.len();
        }
    }

    fn move_creature(&mut self, creature: CreatureId, key: GroupKey) {
        if let Some(old_key) = self.keys.insert(creature, key.clone())
            && let Some(group) = self.groups.get_mut(&old_key)
            && group.swap_remove(&creature)
            && group.is_empty()
        {
            self.groups.swap_remove(&old_key);
        }
        self.groups.entry(key).or_default().insert(creature);
    }
}

impl Vm<'_> {
    /// Returns a list of one creature from each group, after regrouping the creatures that have changed.
    pub(super) fn find_representatives(&mut self) -> RuntimeResult<ListHandle> {
        let mut groups = std::mem::take(&mut self.cast.groups);
        if !groups.is_valid {
            groups.groups.clear();
            groups.keys.clear();
            groups.changed.clear();
            groups.changed.extend(self.iter_creatures());
            groups.is_valid = true;
        }
        while let Some(creature) = groups.changed.pop() {
            let key_words = &self.get_class(creature).equivalence_key;
            self.remaining_steps -= 1;
            if !key_words.is_empty()
                && !matches!(self.get_word(creature, header::SIDE), header::RETIRED | header::NOT_CREATED)
            {
                let read_key_word = |&key_word: &KeyWord| match key_word {
                    KeyWord::Value(offset) => self.get_word(creature, offset),
                    KeyWord::IsZero(offset) => (self.get_word(creature, offset) == 0).into(),
                };
                groups.move_creature(creature, key_words.iter().map(read_key_word).collect());
                self.remaining_steps -= GROUPING_STEPS;
            }
        }
        let representatives = self.heap.collect_list(groups.groups.values().filter_map(|group| Some(group.first()?.0)));
        self.cast.groups = groups;
        representatives
    }
}
