//! The cached results of creature queries. A change invalidates only the results that it can affect.

use std::hint::select_unpredictable;

use crate::bytecode::{CompiledProgram, QueryScope};
use crate::value::{CreatureId, ListHandle};

const INVALID: ListHandle = ListHandle(-1);

/// A query whose result has been computed for the creatures of `side`.
#[derive(Clone, Debug)]
struct ComputedQuery {
    index: usize,
    scope: QueryScope,
    side: i64,
}

/// What is known of the result of one query for one side.
#[derive(Clone, Copy, Debug)]
struct CacheEntry {
    result: ListHandle,
    /// The last result, if creatures have only gone out since.
    superset: ListHandle,
    /// If `result` is `INVALID`: the one creature that has gone out since `superset`, or 0 if there are several.
    departed: CreatureId,
}

const EMPTY_ENTRY: CacheEntry = CacheEntry { result: INVALID, superset: INVALID, departed: CreatureId::ENCOUNTER };

#[derive(Clone, Debug, Default)]
pub(super) struct QueryCache {
    entries: Vec<CacheEntry>,
    side_count: usize,
    /// The queries of `Foes` and `OwnSide`, which leave out the creatures that are out.
    active_queries: Vec<ComputedQuery>,
    other_queries: Vec<ComputedQuery>,
}

impl QueryCache {
    pub fn new(code: &CompiledProgram<'_>) -> Self {
        let side_count = code.layout.side_names.len();
        Self { entries: vec![EMPTY_ENTRY; code.queries.len() * (side_count + 1)], side_count, ..Self::default() }
    }

    #[inline(always)]
    fn get_index(&self, query: u32, side: i64) -> usize {
        // For a query without a creature, `side` is an arbitrary global word, so it is clamped.
        query as usize * (self.side_count + 1) + (side as usize).min(self.side_count)
    }

    /// Returns the result of `query` for `side`, if it is valid.
    #[inline(always)]
    pub fn get_result(&self, query: u32, side: i64) -> Option<ListHandle> {
        Some(self.entries[self.get_index(query, side)].result).filter(|&list| list != INVALID)
    }

    /// Returns the last result of `query` for `side`, if creatures have only gone out since, and the one that has, if
    /// there is only one.
    #[inline]
    pub fn get_superset(&self, query: u32, side: i64) -> Option<(ListHandle, Option<CreatureId>)> {
        let entry = &self.entries[self.get_index(query, side)];
        (entry.superset != INVALID).then(|| (entry.superset, entry.departed.to_option()))
    }

    #[inline]
    pub fn store_result(&mut self, query: u32, scope: QueryScope, side: i64, list: ListHandle) {
        let index = self.get_index(query, side);
        if std::mem::replace(&mut self.entries[index], CacheEntry { result: list, superset: list, ..EMPTY_ENTRY })
            .superset
            == INVALID
        {
            let is_active = matches!(scope, QueryScope::Foes | QueryScope::OwnSide);
            if is_active { &mut self.active_queries } else { &mut self.other_queries }.push(ComputedQuery {
                index,
                scope,
                side,
            });
        }
    }

    /// Invalidates the results that can include `creature`, of `side`, after it goes out.
    #[inline(always)]
    pub fn record_departure(&mut self, creature: CreatureId, side: i64) {
        for query in &self.active_queries {
            let is_affected = (query.scope == QueryScope::Foes) != (query.side == side);
            let entry = &mut self.entries[query.index];
            let departed = select_unpredictable(entry.result == INVALID, CreatureId::ENCOUNTER, creature);
            entry.departed = select_unpredictable(is_affected, departed, entry.departed);
            entry.result = select_unpredictable(is_affected, INVALID, entry.result);
        }
    }

    /// Invalidates the results that leave out the creatures that are out, and their supersets.
    #[inline]
    pub fn invalidate_active_queries(&mut self) {
        self.active_queries.iter().for_each(|query| self.entries[query.index] = EMPTY_ENTRY);
        self.active_queries.clear();
    }

    /// Invalidates the results that are in turn order.
    #[inline]
    pub fn invalidate_ordered_queries(&mut self) {
        let is_ordered =
            |query: &mut ComputedQuery| matches!(query.scope, QueryScope::TurnOrder | QueryScope::AllCreated);
        self.other_queries.extract_if(.., is_ordered).for_each(|query| self.entries[query.index] = EMPTY_ENTRY);
    }

    #[inline]
    pub fn invalidate_all(&mut self) {
        self.invalidate_active_queries();
        self.other_queries.iter().for_each(|query| self.entries[query.index] = EMPTY_ENTRY);
        self.other_queries.clear();
    }
}
