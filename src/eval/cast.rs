//! Creature allocation, side membership and cached creature queries.

use super::equivalence::EquivalenceGroups;
use super::query_cache::QueryCache;
use super::seeded::mix_bits;
use super::turn_order::{TurnOrder, read_word};
use super::{DiceSource, Stream, Vm};
use crate::bytecode::{Class, CompiledProgram, QueryScope, global, header};
use crate::diagnostic::format_thousands;
use crate::limits;
use crate::program::KindId;
use crate::value::{CreatureId, Heap, ListHandle, RuntimeError, RuntimeResult};

/// Lists of creatures derived from the state. They are recomputed lazily after the state changes.
#[derive(Clone, Debug, Default)]
pub(super) struct CastCache {
    sides: Vec<Vec<CreatureId>>,
    squares: Vec<CreatureId>,
    unassigned: Vec<CreatureId>,
    lists_are_valid: bool,
    /// The creatures on a side, in side order.
    combatants: Vec<CreatureId>,
    pub order: TurnOrder,
    pub queries: QueryCache,
    pub groups: EquivalenceGroups,
    /// The results of square queries. Squares never change, so these stay valid until the heap is reset.
    square_query_cache: Vec<(u32, ListHandle)>,
    /// For each square index, the handle of its neighbor list, or 0. Valid as long as `square_query_cache`.
    neighbor_cache: Vec<ListHandle>,
}

/// Iterates over every allocated creature and square, initialized or not, with the slice of `state` that starts at it.
#[inline(always)]
fn iter_allocated<'a>(
    code: &'a CompiledProgram<'_>,
    state: &'a [i64],
) -> impl Iterator<Item = (CreatureId, &'a [i64])> + use<'a> {
    let (classes, mut rest) = (&code.layout.classes[..], &state[code.layout.global_count as usize..]);
    std::iter::from_fn(move || {
        let (creature, words) = (CreatureId((state.len() - rest.len()) as i64), rest);
        rest = &rest[classes[*rest.get(header::CLASS as usize)? as usize].initial_words.len()..];
        Some((creature, words))
    })
}

/// Adds `delta` to the active count of `side`, and updates the number of active sides. Does nothing if `side` is
/// negative.
#[inline]
fn adjust_active_count(state: &mut [i64], side: i64, delta: i64) {
    if side >= 0 {
        let active_count = &mut state[global::ACTIVE_COUNTS as usize + side as usize];
        let was_active = *active_count > 0;
        *active_count += delta;
        state[global::ACTIVE_SIDE_COUNT as usize] += i64::from(*active_count > 0) - i64::from(was_active);
    }
}

impl CastCache {
    pub fn new(code: &CompiledProgram<'_>) -> Self {
        Self {
            sides: vec![Vec::new(); code.layout.side_names.len()],
            queries: QueryCache::new(code),
            ..Self::default()
        }
    }

    /// Invalidates the caches after the state is replaced by another state of the same fight. The side lists of a fixed
    /// cast are kept.
    #[inline]
    pub fn invalidate_all(&mut self, code: &CompiledProgram<'_>) {
        self.lists_are_valid &= code.layout.has_fixed_cast;
        self.clear_square_caches();
        self.invalidate_turn_order();
    }

    #[inline]
    fn clear_square_caches(&mut self) {
        self.square_query_cache.clear();
        self.neighbor_cache.clear();
    }

    /// Returns the cached neighbor list of the square with `index`.
    #[inline]
    pub fn get_cached_neighbors(&self, index: i64) -> Option<ListHandle> {
        self.neighbor_cache.get(index as usize).copied().filter(|&list| list != ListHandle::default())
    }

    /// Caches `list` as the neighbors of the square with `index`.
    pub fn cache_neighbors(&mut self, index: i64, list: ListHandle) {
        self.neighbor_cache.resize(self.neighbor_cache.len().max(index as usize + 1), ListHandle::default());
        self.neighbor_cache[index as usize] = list;
    }

    /// Invalidates every cached list handle, after garbage collection.
    pub fn invalidate_heap_handles(&mut self) {
        self.clear_square_caches();
        self.queries.invalidate_all();
        self.groups.invalidate_groups();
    }

    /// Invalidates the caches after a creature is created or changes side.
    pub fn invalidate_membership(&mut self) {
        self.lists_are_valid = false;
        self.clear_square_caches();
        self.invalidate_turn_order();
    }

    /// Invalidates the turn order, the cached creature queries and the equivalence groups.
    #[inline]
    pub fn invalidate_turn_order(&mut self) {
        self.order.invalidate_creatures();
        self.queries.invalidate_all();
        self.groups.invalidate_groups();
    }

    /// Updates the turn order after an assignment to the `initiative` or `acted` of `creature`. Returns the steps to
    /// charge.
    #[inline(never)]
    pub fn update_turn_order(
        &mut self,
        code: &CompiledProgram<'_>,
        state: &[i64],
        creature: CreatureId,
        old_initiative: i64,
    ) -> i64 {
        if !self.order.is_valid() || read_word(state, creature, header::SIDE) < 0 {
            return 1;
        }
        self.queries.invalidate_ordered_queries();
        8 + self.order.reposition_creature(code, state, creature, old_initiative) as i64 / 256
    }

    /// Rebuilds the membership lists if they are invalid.
    #[inline]
    fn ensure_lists(&mut self, code: &CompiledProgram<'_>, state: &[i64]) {
        if !self.lists_are_valid {
            self.rebuild_lists(code, state);
        }
    }

    /// Rebuilds the lists of sides, squares, unassigned creatures and combatants from `state`.
    #[inline(never)]
    fn rebuild_lists(&mut self, code: &CompiledProgram<'_>, state: &[i64]) {
        self.lists_are_valid = true;
        self.sides.iter_mut().chain([&mut self.squares, &mut self.unassigned]).for_each(Vec::clear);
        for (creature, _) in iter_allocated(code, state) {
            match read_word(state, creature, header::SIDE) {
                header::NOT_CREATED | header::RETIRED => {}
                header::ON_MAP => self.squares.push(creature),
                header::NO_SIDE => self.unassigned.push(creature),
                side => self.sides[side as usize].push(creature),
            }
        }
        self.sides.iter_mut().for_each(|side| side.sort_by_key(|&creature| read_word(state, creature, header::RANK)));
        self.combatants.clear();
        self.combatants.extend(self.sides.iter().flatten());
    }

    /// Returns the turn order, sorting it first if it is invalid.
    #[inline(always)]
    pub fn get_turn_order(&mut self, code: &CompiledProgram<'_>, state: &[i64]) -> &mut TurnOrder {
        if !self.order.is_valid() {
            self.rebuild_turn_order(code, state);
        }
        &mut self.order
    }

    #[cold]
    #[inline(never)]
    fn rebuild_turn_order(&mut self, code: &CompiledProgram<'_>, state: &[i64]) {
        self.ensure_lists(code, state);
        self.order.sort_combatants(code, &self.combatants, state);
    }

    /// Returns the map's squares in row-major order.
    #[inline]
    pub fn get_squares(&mut self, code: &CompiledProgram<'_>, state: &[i64]) -> &[CreatureId] {
        self.ensure_lists(code, state);
        &self.squares
    }

    /// Sets the `out` flag of `creature`. If it changes, updates the active counts and invalidates the cached queries.
    #[inline(always)]
    pub fn set_out(&mut self, state: &mut [i64], creature: CreatureId, out: i64) {
        let old_out = std::mem::replace(&mut state[creature.to_index() + header::OUT as usize], out);
        if old_out != out {
            let side = read_word(state, creature, header::SIDE);
            adjust_active_count(state, side, old_out - out);
            if out == 0 {
                self.queries.invalidate_active_queries()
            } else {
                self.queries.record_departure(creature, side)
            }
        }
    }

    /// Evaluates the query at `query_index` for a creature on `side`, then caches and returns the list handle. Charges
    /// the scan to the heap's `pending_steps`.
    #[inline(never)]
    pub fn run_query(
        &mut self,
        code: &CompiledProgram<'_>,
        state: &[i64],
        heap: &mut Heap,
        query_index: u32,
        side: i64,
    ) -> RuntimeResult<ListHandle> {
        let query = &code.queries[query_index as usize];
        let list = match self.queries.get_superset(query_index, side) {
            Some((superset, Some(departed))) => heap.remove_unique_item(superset, departed.0)?,
            Some((superset, None)) => {
                heap.filter_list(superset, |creature| read_word(state, CreatureId(creature), header::OUT) == 0)?
            }
            None => match self.square_query_cache.iter().find(|(query, _)| *query == query_index) {
                Some(&(_, list)) => list,
                None => self.scan_cast(code, state, heap, query_index, side)?,
            },
        };
        self.queries.store_result(query_index, query.scope, side, list);
        Ok(list)
    }

    /// Evaluates the query at `query_index` for a creature on `side` from the membership lists.
    fn scan_cast(
        &mut self,
        code: &CompiledProgram<'_>,
        state: &[i64],
        heap: &mut Heap,
        query_index: u32,
        side: i64,
    ) -> RuntimeResult<ListHandle> {
        let query = &code.queries[query_index as usize];
        self.ensure_lists(code, state);
        if matches!(query.scope, QueryScope::TurnOrder | QueryScope::AllCreated) {
            self.get_turn_order(code, state);
        }
        let square_classes = &code.layout.kind_classes[KindId::SQUARE.index()];
        let on_map = query.classes.start < square_classes.end && square_classes.start < query.classes.end;
        let squares = if on_map { &self.squares[..] } else { &[] };
        let own_side = self.sides.get(side as usize).map_or(&[][..], Vec::as_slice);
        let candidates: [&[CreatureId]; 3] = match query.scope {
            // Foes are the combatants before and after the creature's own side, which may be large and is skipped.
            QueryScope::Foes if !own_side.is_empty() => {
                let (before, rest) = self.combatants.split_at(self.sides[..side as usize].iter().map(Vec::len).sum());
                [before, &rest[own_side.len()..], &[]]
            }
            QueryScope::Foes | QueryScope::AllSides => [&self.combatants, &[], &[]],
            QueryScope::OwnSide => [own_side, &[], &[]],
            QueryScope::Squares => [squares, &[], &[]],
            QueryScope::TurnOrder => [self.order.get_creatures(), squares, &[]],
            QueryScope::AllCreated => [self.order.get_creatures(), squares, &self.unassigned],
        };
        let out_mask = i64::from(matches!(query.scope, QueryScope::Foes | QueryScope::OwnSide));
        let (first, count) = (i64::from(query.classes.start), query.classes.len() as u64);
        let list = heap.collect_filtered(
            &candidates,
            |creature| creature.0,
            |word| {
                let creature = CreatureId(word);
                (((read_word(state, creature, header::CLASS) - first) as u64) < count)
                    & (read_word(state, creature, header::OUT) & out_mask == 0)
            },
        )?;
        if query.scope == QueryScope::Squares {
            self.square_query_cache.push((query_index, list));
        }
        Ok(list)
    }
}

impl<'c> Vm<'c> {
    pub fn get_class(&self, creature: CreatureId) -> &'c Class {
        &self.code.layout.classes[self.get_word(creature, header::CLASS) as usize]
    }

    /// Returns whether `creature` is of `kind` or one of its subkinds.
    pub fn is_instance_of(&self, creature: CreatureId, kind: KindId) -> bool {
        let class = self.get_word(creature, header::CLASS) as u32;
        // The class range of a trait or a narrowed kind also covers classes without the trait.
        self.code.layout.kind_classes[kind.index()].contains(&class)
            && self.code.program.is_subkind(self.get_class(creature).kind, kind)
    }

    /// Iterates over every created creature and square.
    pub fn iter_creatures(&self) -> impl Iterator<Item = CreatureId> {
        let created = iter_allocated(self.code, self.get_state())
            .filter(|(_, words)| words[header::SIDE as usize] != header::NOT_CREATED);
        created.map(|(creature, _)| creature)
    }

    /// Iterates over the [`Vm::get_words`] slice of every allocated creature and square, initialized or not.
    #[inline(always)]
    pub fn iter_creature_words(&self) -> impl Iterator<Item = &[i64]> {
        iter_allocated(self.code, self.get_state()).map(|(_, words)| words)
    }

    /// Returns the current creatures of each side, in rank order.
    pub fn get_sides(&mut self) -> &[Vec<CreatureId>] {
        self.cast.ensure_lists(self.code, &self.memory[self.code.state_start..]);
        &self.cast.sides
    }

    /// Returns whether a side other than that of `creature` has a creature that is not out.
    pub(super) fn has_foes(&self, creature: CreatureId) -> bool {
        let own_side = self.get_word(creature, header::SIDE);
        let own_side_is_active = own_side >= 0 && self.get_global(global::ACTIVE_COUNTS + own_side as u32) > 0;
        self.get_global(global::ACTIVE_SIDE_COUNT) > own_side_is_active.into()
    }

    /// Appends the initial words of `class` to the state, assigns an index, and returns the new creature.
    pub(super) fn allocate_creature(&mut self, class: &Class) -> CreatureId {
        let creature = CreatureId(self.get_state().len() as i64);
        self.memory.extend_from_slice(&class.initial_words);
        self.remaining_steps -= class.initial_words.len() as i64;
        *self.get_global_mut(global::CREATURE_COUNT) += 1;
        *self.get_word_mut(creature, header::INDEX) = self.get_global(global::CREATURE_COUNT);
        creature
    }

    /// Allocates a copy or square of `class` with the next copy number and uninitialized stats. Fails at the creature
    /// or stat limit.
    pub(super) fn create_creature(&mut self, class: u32) -> RuntimeResult<CreatureId> {
        if self.get_state().len() > limits::STATS {
            let limit = format_thousands(limits::STATS);
            return Err(RuntimeError::from_limit_message(format!(
                "the creatures have more than the limit of {limit} stats in all"
            )));
        }
        let class = &self.code.layout.classes[class as usize];
        let square_count = self.get_map().map_or(0, |map| map.squares.len());
        if self.get_global(global::CREATURE_COUNT) as usize >= limits::CREATURES + square_count {
            return Err(RuntimeError::from_limit_message(format!(
                "an encounter may have at most {} creatures",
                format_thousands(limits::CREATURES)
            )));
        }
        let creature = self.allocate_creature(class);
        if let Some(counter) = class.counter_offset {
            let number = (self.get_global(counter) + 1..)
                .find(|number| !class.reserved_numbers.contains(number))
                .unwrap_or_default();
            *self.get_global_mut(counter) = number;
            self.set_copy_number(creature, number);
        }
        Ok(creature)
    }

    /// Sets the copy number of a new `creature`, and mixes it into the key of its random stream.
    pub(super) fn set_copy_number(&mut self, creature: CreatureId, number: i64) {
        *self.get_word_mut(creature, header::COPY_NUMBER) = number;
        *self.get_word_mut(creature, header::STREAM_KEY) ^= mix_bits(number as u64) as i64;
    }

    /// Switches `source` to the random stream of the creature whose turn is open, or to the encounter's stream.
    pub fn switch_stream(&self, source: &mut impl DiceSource) {
        source
            .switch_stream(self.get_current_creature().map_or(Stream::ENCOUNTER, |creature| self.get_stream(creature)));
    }

    pub(super) fn get_stream(&self, creature: CreatureId) -> Stream {
        Stream::from_header(self.get_words(creature))
    }

    /// Moves `creature` to the end of `side`, which may be [`header::NO_SIDE`] or [`header::ON_MAP`].
    pub(super) fn set_side(&mut self, creature: CreatureId, side: i64) {
        let is_active = self.get_word(creature, header::OUT) == 0;
        let old_side = std::mem::replace(self.get_word_mut(creature, header::SIDE), side);
        if is_active {
            let state = &mut self.memory[self.code.state_start..];
            adjust_active_count(state, old_side, -1);
            adjust_active_count(state, side, 1);
        }
        *self.get_global_mut(global::LAST_RANK) += 1;
        *self.get_word_mut(creature, header::RANK) = self.get_global(global::LAST_RANK);
        if self.cast.lists_are_valid && old_side == header::NOT_CREATED && side >= 0 && !self.code.layout.has_fixed_cast
        {
            self.cast.combatants.insert(self.cast.sides[..=side as usize].iter().map(Vec::len).sum(), creature);
            self.cast.sides[side as usize].push(creature);
            self.cast.invalidate_turn_order();
        } else {
            self.cast.invalidate_membership();
        }
    }
}
