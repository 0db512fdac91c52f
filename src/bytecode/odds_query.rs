//! The queries that code compiled for exact odds sends to its dice source.
//!
//! A *lazy pool* is a multiset of dice whose faces are decided only as far as queries distinguish them. A *view* is a
//! partial map from faces to values: it selects some dice of a pool and gives each a value. Pools, views and
//! distributions are integer ids that only the dice source interprets. 0 is the empty pool and the empty view.

use crate::program::Comparison;

/// The direction in which the values of a view are ordered.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum SortOrder {
    Ascending,
    Descending,
}

/// The function of an [`Op::QueryOdds`](super::Op::QueryOdds), in terms of its operands `pool`, `a` and `b`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum OddsQuery {
    /// Returns the distribution of the result of chunk `a` for the argument list `b`, or a negative value if the caller
    /// must call the chunk instead. The chunk must not access the state.
    DescribeCall,
    /// Like `DescribeCall`, for a distribution that is passed to `AddSamples`.
    DescribeDie,
    /// Returns a sample of the distribution `a`.
    Sample,
    /// Returns the number of dice in the dice expression `a`.
    CountDice,

    /// Adds the kept dice of the dice expression `a` to `pool`.
    AddFaces,
    /// Adds `b` independent samples of the distribution `a` to `pool`.
    AddSamples,
    /// Adds a die that shows `a` to `pool`.
    AddItem,

    /// Returns the view that maps each face of `pool` to itself.
    SelectAll,
    /// Returns the part of the view `a` whose values satisfy this comparison with `b`. It does not read `pool`.
    Select(Comparison),
    /// Returns the list of the distinct values of the view `a` that a die of `pool` may have.
    ListPossibleValues,
    /// Returns the part of the view `a` whose values are true in `b`, a list parallel to `ListPossibleValues`.
    Filter,
    /// Returns the view `a` with each value replaced from `b`, a list parallel to `ListPossibleValues`.
    Map,
    /// Returns the sorted list of the distinct values of the view `a`. It does not read `pool`.
    ListValues(SortOrder),
    /// Returns the first index from `b` in `ListValues` whose value a die of `pool` may have, or else the list's length.
    SkipAbsentValues(SortOrder),

    /// Returns the number of dice in the view `a`.
    Count,
    /// Returns the sum of the values of the dice in the view `a`.
    Sum,
    /// Returns the value at the one-based rank `b` among the dice in the view `a`, which must have that many.
    Rank(SortOrder),
    /// Returns the sum of the first `b` values among the dice in the view `a`. `b` must be positive, and a valid rank.
    SumFirst(SortOrder),
    /// Returns the sorted list of the values of the dice in the view `a`.
    Materialize(SortOrder),
}

impl OddsQuery {
    /// Returns whether the query reads or writes its `pool` operand.
    #[inline]
    pub fn accesses_pool(self) -> bool {
        use OddsQuery::*;
        !matches!(self, DescribeCall | DescribeDie | Sample | CountDice | Select(_) | ListValues(_))
    }
}
