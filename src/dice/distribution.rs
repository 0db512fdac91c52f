//! The probability distribution of a roll's total.

use super::convolution::BlockDistribution;
use super::face_weights::{FaceWeights, sort_and_merge, sum_face_weights};
use super::keep_highest::compute_highest_distribution;
use super::{Budget, LimitExceeded, Term, Weight, sum_compensated};

/// The probability mass function of a sum of terms.
#[derive(Clone, Debug)]
pub struct Distribution<W> {
    /// Each total with a nonzero probability, in ascending order.
    pub probabilities: Vec<(i128, W)>,
    /// The probability mass omitted by truncating explosions.
    pub unexplored: f64,
}

impl<W: Weight> Distribution<W> {
    /// Computes the distribution of the sum of `terms`, omitting at most `tail_tolerance` of the mass. If `W` is exact,
    /// no term may explode.
    pub fn from_terms(terms: &[Term], tail_tolerance: f64, budget: &mut Budget) -> Result<Self, LimitExceeded> {
        let dice_count: i64 = terms.iter().map(|term| term.count).sum();
        let (mut total, mut unexplored) = (None::<BlockDistribution<W>>, 0.0);
        for term in terms.iter().filter(|term| term.get_keep_rule().0 > 0) {
            let (distribution, truncated_probability) =
                compute_term_distribution(term, tail_tolerance / 3.0 / dice_count as f64, budget)?;
            unexplored += truncated_probability * term.count as f64;
            total = Some(match total {
                Some(total) => total.convolve_with(&distribution, budget)?,
                None => distribution,
            });
        }
        let total = total.unwrap_or_else(|| BlockDistribution::new([(0, W::new_one())]));
        budget.spend_work(total.len() as u64 * 30)?;
        budget.check_bytes(total.len() * 2 * size_of::<(i128, W)>())?;
        let mut probabilities: Vec<(i128, W)> = total.into_probabilities().collect();

        // Sums of exploding dice have long tails of negligible mass, which are trimmed.
        for subtracted in [true, false] {
            probabilities.reverse();
            if terms.iter().any(|term| term.suffixes.explodes && term.subtracted == subtracted) {
                unexplored += trim_tail(&mut probabilities, tail_tolerance / 3.0);
            }
        }
        renormalize_probabilities(&mut probabilities, 1.0 - unexplored);
        Ok(Self { probabilities, unexplored })
    }

    /// Moves the highest values to `unexplored`, as long as their total probability is below `tail_tolerance`.
    pub(crate) fn trim_upper_tail(&mut self, tail_tolerance: f64) {
        self.unexplored += trim_tail(&mut self.probabilities, tail_tolerance);
    }

    /// Creates a distribution from `outcomes`, which may be in any order and may repeat a value.
    pub(crate) fn from_outcomes(
        mut outcomes: Vec<(i128, W)>,
        unexplored: f64,
        budget: &mut Budget,
    ) -> Result<Self, LimitExceeded> {
        budget.spend_work(outcomes.iter().map(|(_, weight)| 60 + weight.get_operation_cost()).sum())?;
        outcomes.sort_by_key(|&(value, _)| value);
        let sum_weights = |equal: &[(i128, W)]| (equal[0].0, sum_compensated(equal.iter().map(|it| it.1.clone())));
        let merged = outcomes.chunk_by(|a, b| a.0 == b.0).map(sum_weights);
        Ok(Self { probabilities: merged.filter(|(_, weight)| !weight.is_zero()).collect(), unexplored })
    }

    /// Returns the probability of each sum of `constant` and `dice`. Each of `dice` is the weights of a die's values, in
    /// any order, and a positive number of such dice.
    pub(crate) fn sum_weighted_dice(
        constant: i128,
        dice: Vec<(FaceWeights, u32)>,
        budget: &mut Budget,
    ) -> Result<Vec<(i128, W)>, LimitExceeded> {
        if dice.is_empty() {
            return Ok(vec![(constant, W::new_one())]);
        }
        let mut total = BlockDistribution::new([(constant, W::new_one())]);
        for (weights, count) in dice {
            total = total.convolve_with(&sum_identical_dice(sort_and_merge(weights), count, budget)?, budget)?;
        }
        budget.spend_work(total.len() as u64 * 30)?;
        let mut probabilities: Vec<(i128, W)> = total.into_probabilities().collect();
        renormalize_probabilities(&mut probabilities, 1.0);
        Ok(probabilities)
    }
}

/// Removes the longest suffix of `probabilities` whose total is below `tail_tolerance`, and returns that total.
fn trim_tail<W: Weight>(probabilities: &mut Vec<(i128, W)>, tail_tolerance: f64) -> f64 {
    let mut trimmed = 0.0;
    while let Some((_, probability)) =
        probabilities.pop_if(|(_, probability)| trimmed + probability.to_approximate_f64() < tail_tolerance)
    {
        trimmed += probability.to_approximate_f64();
    }
    trimmed
}

/// Scales float `probabilities` so that they sum to `total`. The rounding error of one die's probabilities compounds in
/// one direction over thousands of dice.
fn renormalize_probabilities<W: Weight>(probabilities: &mut [(i128, W)], total: f64) {
    if !W::EXACT {
        let sum = sum_compensated(probabilities.iter().map(|(_, probability)| probability.to_approximate_f64()));
        let scale = W::from_ratio(total, sum);
        if (scale.to_approximate_f64() - 1.0).abs() > 2.0 * f64::EPSILON {
            probabilities.iter_mut().for_each(|(_, probability)| *probability = probability.multiply_by(&scale));
        }
    }
}

/// Returns the distribution of the sum of `count` dice with `weights`. `count` must be at least 1.
fn sum_identical_dice<W: Weight>(
    weights: FaceWeights,
    count: u32,
    budget: &mut Budget,
) -> Result<BlockDistribution<W>, LimitExceeded> {
    budget.spend_work(weights.len() as u64 * W::new_one().get_operation_cost())?;
    let total_weight = sum_face_weights(&weights);
    let mut last = (0.0, W::new_zero());
    let die = BlockDistribution::new(weights.into_iter().map(|(value, weight)| {
        if last.0 != weight {
            last = (weight, W::from_ratio(weight, total_weight));
        }
        (value, last.1.clone())
    }));
    die.convolve_repeatedly(count, budget)
}

/// Returns the distribution of `term`, and the probability that one given die explodes beyond it.
fn compute_term_distribution<W: Weight>(
    term: &Term,
    tail_tolerance: f64,
    budget: &mut Budget,
) -> Result<(BlockDistribution<W>, f64), LimitExceeded> {
    let (mut weights, truncated_probability) = term.compute_value_weights(tail_tolerance, budget)?;
    let (kept_count, keeps_highest) = term.get_keep_rule();
    if kept_count == term.count {
        let sum = sum_identical_dice(weights, term.count as u32, budget)?;
        return Ok((if term.subtracted { sum.into_negated() } else { sum }, truncated_probability));
    }
    if !keeps_highest {
        weights.reverse();
        weights.iter_mut().for_each(|(value, _)| *value = -*value);
    }
    let sum = compute_highest_distribution(&weights, term.count as usize, kept_count as usize, budget)?;
    Ok((if term.subtracted == keeps_highest { sum.into_negated() } else { sum }, truncated_probability))
}
