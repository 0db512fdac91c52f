//! Dice expressions: their arithmetic, rolling and probability distributions.

mod algebra;
mod average;
mod budget;
mod convolution;
mod distribution;
mod face_weights;
mod factored;
mod keep_highest;
mod rolling;
mod term;
mod weight;

pub use algebra::{Dice, DiceError};
pub use budget::{Budget, LimitExceeded};
pub use distribution::Distribution;
pub use factored::FactoredRational;
pub use rolling::{RollResult, RolledDie};
pub use term::{Die, Keep, Reroll, Suffixes, Term};
pub(crate) use weight::compute_binomial_distribution;
pub use weight::{Weight, sum_compensated};
