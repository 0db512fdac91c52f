//! Lazy pools: multisets of dice whose faces are decided only as far as the rules distinguish them.
//!
//! A pool's state is a list of groups, each a number of independent dice that are known to show one of a set of faces.
//! `faces(30d10)` starts as one group. Counting its dice of 8 or more splits it in two, with 31 binomial outcomes.

mod decisions;
mod partition;
mod planning;
mod playouts;
mod queries;
mod ranks;
mod table;

pub(super) use planning::Planner;
pub(super) use playouts::Playout;
pub(super) use table::PoolTable;

use crate::dice::LimitExceeded;
use crate::value::RuntimeError;

/// The reason why a query of a pool has no answer.
pub(super) enum PoolError {
    LimitExceeded(LimitExceeded),
    Runtime(Box<RuntimeError>),
    /// The exploration must restart with a new plan: see [`Planner`].
    NeedsPlan,
}

impl From<LimitExceeded> for PoolError {
    fn from(limit: LimitExceeded) -> Self {
        Self::LimitExceeded(limit)
    }
}

impl From<Box<RuntimeError>> for PoolError {
    fn from(error: Box<RuntimeError>) -> Self {
        Self::Runtime(error)
    }
}

type PoolResult<T> = Result<T, PoolError>;
