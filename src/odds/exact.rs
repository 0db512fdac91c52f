//! Evaluates `chance` and `average` as exact fractions.

use num_rational::BigRational;
use num_traits::{Signed, Zero};
use rustc_hash::FxHashMap;

use super::expand::STEP_WORK;
use super::explore::{ExplorationConfig, OddsError, explore_outcomes};
use crate::dice::{Budget, FactoredRational, Weight};
use crate::eval::{ExpectationSolver, Vm};
use crate::limits;
use crate::value::RuntimeError;

/// The work that one VM step pays for. A test's step budget covers two maximal queries, so a loop of queries still ends
/// soon.
const WORK_PER_STEP: u64 = 2 * limits::ODDS_WORK / limits::STEPS as u64;

/// The [`ExpectationSolver`] that every VM uses.
#[derive(Clone, Copy, Debug, Default)]
pub struct ExactSolver;

impl ExpectationSolver for ExactSolver {
    fn compute_expectation(&self, vm: &mut Vm<'_>, is_fraction: bool) -> Result<BigRational, Box<RuntimeError>> {
        let mut budget = Budget::default();
        // Inside another query, steps are converted back to work, so the same rate must be used in both directions.
        let work_per_step = if vm.exploration_depth == 0 { WORK_PER_STEP } else { STEP_WORK };
        let mean = compute_exact_mean(vm, is_fraction, &mut budget);
        vm.remaining_steps -= ((limits::ODDS_WORK - budget.work) / work_per_step) as i64;
        mean.map_err(|odds_error| match odds_error {
            OddsError::Runtime(error) => error,
            OddsError::LimitExceeded(limit) => RuntimeError::from_limit_message(format!("computing this exactly would pass {limit}")).with_help(
                "ask about fewer rolls; `hordescript odds` goes further by using decimals, and `hordescript sim` has no such limit",
            ),
        })
    }
}

/// Explores every outcome from the current state of `vm`, and returns the exact mean of the results.
fn compute_exact_mean(vm: &mut Vm<'_>, is_fraction: bool, budget: &mut Budget) -> Result<BigRational, OddsError> {
    let config = ExplorationConfig {
        after_cast: None,
        canonicalize_result: &mut |_, word| Ok(word),
        tail_tolerance: 0.0,
        is_subquery: false,
    };
    let results = explore_outcomes::<FactoredRational>(vm, config, budget)?.results;
    // Rational addition is slow, so values with the same sign and denominator are summed first.
    let mut sums: FxHashMap<_, FactoredRational> = FxHashMap::default();
    for (word, weight) in results {
        let value = if is_fraction { vm.heap.get_fraction(word) } else { BigRational::from_integer(word.into()) };
        budget.spend_work(2 * weight.get_operation_cost())?;
        let product = weight.multiply_by(&FactoredRational::from_integer(value.numer().magnitude().clone()));
        sums.entry((value.is_negative(), value.denom().clone())).or_default().add_weight(&product);
    }
    let mut mean = BigRational::zero();
    for ((negative, denominator), sum) in sums {
        let partial_sum = sum.to_rational();
        budget
            .spend_work(2_000 + (mean.denom().bits() + partial_sum.denom().bits() + denominator.bits()).pow(2) / 8)?;
        mean += partial_sum / if negative { -denominator } else { denominator };
    }
    Ok(mean)
}
