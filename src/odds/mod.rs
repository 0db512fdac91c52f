//! Exact odds: enumerates every outcome of the dice, merging equal states.

mod access_log;
mod cache;
mod dead_fields;
mod enumerator;
mod exact;
mod expand;
mod explore;
mod pool_tracker;
mod pools;
mod propagate;
mod query;
mod states;
mod subqueries;
mod summary;
#[cfg(test)]
mod tests;
mod transitions;
mod unordered_rolls;
mod worklist;

pub use exact::ExactSolver;
pub use explore::OddsError;
#[cfg(feature = "internals")]
pub use query::compute_odds_on_new_cast;
pub use query::{compute_odds_from_state, compute_odds_in_scenario, create_limit_diagnostic};
pub use summary::Odds;
