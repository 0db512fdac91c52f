//! The turn order, and the current position in it.

use std::cmp::{Ordering, Reverse};

use super::Stream;
use crate::bytecode::{CompiledProgram, header};
use crate::value::CreatureId;

/// The maximum number of creatures sorted by rank counting, which has no data-dependent branches.
const MAX_RANK_SORT_SIZE: usize = 64;
/// The maximum length of `TurnOrder::overtakers`. Beyond it, the order is scanned from its start instead.
const MAX_OVERTAKERS: usize = 8;

/// The fixed words that start every creature.
type Header = [i64; header::SIZE as usize];

/// The combatants in descending order of initiative and tie-breakers, and then in side order.
#[derive(Clone, Debug, Default)]
pub(super) struct TurnOrder {
    /// Empty while the order is invalid.
    creatures: Vec<CreatureId>,
    /// Every creature before this index has acted or is in `overtakers`.
    cursor: usize,
    /// The creatures that came to be before the cursor while they had not acted.
    overtakers: Vec<CreatureId>,
    /// For `turns alternate`: for each side, an index before which every creature of that side has acted.
    side_cursors: Vec<usize>,
}

/// Returns the word at `offset` within `creature`.
#[inline(always)]
pub(super) fn read_word(state: &[i64], creature: CreatureId, offset: u32) -> i64 {
    state[creature.to_index() + offset as usize]
}

impl Stream {
    /// Returns the random stream of the creature that starts with `words`.
    #[inline(always)]
    pub(super) fn from_header(words: &[i64]) -> Self {
        let read_header = |offset: u32| words[offset as usize];
        Self {
            index: read_header(header::INDEX) as usize,
            key: read_header(header::STREAM_KEY) as u64,
            side: read_header(header::SIDE),
        }
    }
}

/// Compares the position of `creature` with the position that `other` has with `other_initiative`.
fn compare_positions(
    code: &CompiledProgram<'_>,
    state: &[i64],
    creature: CreatureId,
    (other, other_initiative): (CreatureId, i64),
) -> Ordering {
    let compare_words = |offset| read_word(state, creature, offset).cmp(&read_word(state, other, offset));
    other_initiative.cmp(&read_word(state, creature, header::INITIATIVE)).then_with(|| {
        let tie_breakers = code.program.tie_breakers.iter().filter_map(|it| code.layout.get_field_offset(it.field));
        let mut orderings = tie_breakers
            .map(|offset| compare_words(offset).reverse())
            .chain([header::SIDE, header::RANK].map(compare_words));
        orderings.find(|ordering| ordering.is_ne()).unwrap_or(Ordering::Equal)
    })
}

impl TurnOrder {
    #[inline]
    pub fn invalidate_creatures(&mut self) {
        self.creatures.clear();
        self.overtakers.clear();
    }

    #[inline]
    pub fn is_valid(&self) -> bool {
        !self.creatures.is_empty()
    }

    /// Rebuilds the order from `combatants`, which are in side order, and resets the cursor.
    pub fn sort_combatants(&mut self, code: &CompiledProgram<'_>, combatants: &[CreatureId], state: &[i64]) {
        let get_initiative = |creature| read_word(state, creature, header::INITIATIVE);
        self.rewind_cursor();
        combatants.clone_into(&mut self.creatures);
        if !self.try_rank_sort(combatants, state) {
            self.creatures.sort_by_key(|&creature| Reverse(get_initiative(creature)));
        }
        if !code.program.tie_breakers.is_empty() {
            self.creatures.sort_by(|&a, &b| compare_positions(code, state, a, (b, get_initiative(b))));
        }
    }

    /// Stably sorts `combatants` by descending initiative, by counting the predecessors of each with vector
    /// instructions. Returns false if there are too many, or if an initiative does not fit in 16 bits.
    fn try_rank_sort(&mut self, combatants: &[CreatureId], state: &[i64]) -> bool {
        if combatants.len() > MAX_RANK_SORT_SIZE {
            return false;
        }
        let mut keys = [i32::MAX; MAX_RANK_SORT_SIZE];
        for ((key, &creature), index) in keys.iter_mut().zip(combatants).zip(0..) {
            let Ok(initiative) = i16::try_from(read_word(state, creature, header::INITIATIVE)) else { return false };
            *key = index - i32::from(initiative) * MAX_RANK_SORT_SIZE as i32;
        }
        for (creatures, lane_keys) in combatants.chunks(8).zip(keys.as_chunks::<8>().0) {
            let mut ranks = [0_u32; 8];
            for &other_key in &keys[..combatants.len()] {
                for lane in 0..8 {
                    ranks[lane] += u32::from(other_key < lane_keys[lane]);
                }
            }
            creatures.iter().zip(ranks).for_each(|(&creature, rank)| self.creatures[rank as usize] = creature);
        }
        true
    }

    /// Returns the index of `creature`, given that it was placed when it had `initiative`.
    fn find_index(
        &self,
        code: &CompiledProgram<'_>,
        state: &[i64],
        creature: CreatureId,
        initiative: i64,
    ) -> Option<usize> {
        let compare = |&other: &CreatureId| match other == creature {
            true => Ordering::Equal,
            false => compare_positions(code, state, other, (creature, initiative)),
        };
        self.creatures.binary_search_by(compare).ok()
    }

    /// Updates the order after an assignment to the `initiative` or `acted` of `creature`, whose initiative was
    /// `old_initiative`. Returns the number of positions by which it moved.
    pub fn reposition_creature(
        &mut self,
        code: &CompiledProgram<'_>,
        state: &[i64],
        creature: CreatureId,
        old_initiative: i64,
    ) -> usize {
        let Some(old_index) = self.find_index(code, state, creature, old_initiative) else {
            self.invalidate_creatures();
            return 0;
        };
        let placed = (creature, read_word(state, creature, header::INITIATIVE));
        let precedes = |&other: &CreatureId| compare_positions(code, state, other, placed).is_lt();
        let new_index = match placed.1.cmp(&old_initiative) {
            Ordering::Equal => old_index,
            Ordering::Greater => {
                let new_index = self.creatures[..old_index].partition_point(precedes);
                self.creatures.copy_within(new_index..old_index, new_index + 1);
                new_index
            }
            Ordering::Less => {
                let new_index = old_index + self.creatures[old_index + 1..].partition_point(precedes);
                self.creatures.copy_within(old_index + 1..=new_index, old_index);
                new_index
            }
        };
        self.creatures[new_index] = creature;
        self.side_cursors.clear();
        self.cursor -= usize::from(old_index < self.cursor);
        if new_index < self.cursor {
            self.cursor += 1;
            if read_word(state, creature, header::ACTED) == 0 {
                self.overtakers.push(creature);
            }
        }
        if self.overtakers.len() > MAX_OVERTAKERS {
            self.rewind_cursor();
        }
        old_index.abs_diff(new_index)
    }

    #[inline]
    fn rewind_cursor(&mut self) {
        self.cursor = 0;
        self.overtakers.clear();
        self.side_cursors.clear();
    }

    #[inline]
    pub fn get_creatures(&self) -> &[CreatureId] {
        &self.creatures
    }

    pub fn iter_creatures(&self) -> impl DoubleEndedIterator<Item = CreatureId> {
        self.creatures.iter().copied()
    }

    /// Clears every creature's `acted` flag in `state` and resets the cursor.
    #[inline(always)]
    pub fn start_round(&mut self, state: &mut [i64]) {
        self.creatures.iter().for_each(|creature| state[creature.to_index() + header::ACTED as usize] = 0);
        self.rewind_cursor();
    }

    /// Marks the next creature that has not acted as having acted, and returns it with its header and one-based position.
    /// A creature that is out is marked and skipped if `is_skippable` is true for it.
    #[inline(always)]
    pub fn advance_turn(
        &mut self,
        code: &CompiledProgram<'_>,
        state: &mut [i64],
        is_skippable: impl Fn(CreatureId) -> bool,
    ) -> Option<(CreatureId, Header, usize)> {
        loop {
            let index = if self.overtakers.is_empty() { self.cursor } else { self.take_overtaker(code, state) };
            let creature = *self.creatures.get(index)?;
            self.cursor = self.cursor.max(index + 1);
            let words: &mut Header = state[creature.to_index()..].first_chunk_mut()?;
            let acted = std::mem::replace(&mut words[header::ACTED as usize], 1);
            if acted == 0 && (words[header::OUT as usize] == 0 || !is_skippable(creature)) {
                return Some((creature, *words, index + 1));
            }
        }
    }

    /// Returns the index of the first creature of `side` that has not acted.
    pub fn find_pending_index(&mut self, state: &[i64], side: usize) -> Option<usize> {
        self.side_cursors.resize(self.side_cursors.len().max(side + 1), 0);
        let cursor = &mut self.side_cursors[side];
        let is_pending = |creature| {
            read_word(state, creature, header::SIDE) == side as i64 && read_word(state, creature, header::ACTED) == 0
        };
        while !is_pending(*self.creatures.get(*cursor)?) {
            *cursor += 1;
        }
        Some(*cursor)
    }

    /// Removes the first overtaker in turn order, and returns its index, or the cursor if that is lower.
    #[cold]
    #[inline(never)]
    fn take_overtaker(&mut self, code: &CompiledProgram<'_>, state: &[i64]) -> usize {
        let find_index =
            |&creature| self.find_index(code, state, creature, read_word(state, creature, header::INITIATIVE));
        let indices = self.overtakers.iter().map(|creature| find_index(creature).unwrap_or(self.cursor));
        let Some((index, overtaker)) = indices.zip(0..).min() else { return self.cursor };
        self.overtakers.swap_remove(overtaker);
        index.min(self.cursor)
    }
}
