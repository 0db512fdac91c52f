//! Probabilities, as floats or exact fractions. Weights are never subtracted, so floats suffer no catastrophic
//! cancellation.

use super::{Budget, LimitExceeded};

/// A non-negative probability type that distributions and exact odds are generic over.
pub trait Weight: Clone + PartialEq {
    const EXACT: bool;

    fn new_zero() -> Self;
    /// Returns `numerator / denominator`. For an exact weight both must be integers, which an `f64` represents exactly
    /// for any non-exploding die.
    fn from_ratio(numerator: f64, denominator: f64) -> Self;
    fn is_zero(&self) -> bool;
    /// Adds `other` in place.
    fn add_weight(&mut self, other: &Self);
    /// Returns the product of `self` and `other`.
    fn multiply_by(&self, other: &Self) -> Self;
    fn to_approximate_f64(&self) -> f64;
    /// Returns the work of one arithmetic operation on this weight.
    fn get_operation_cost(&self) -> u64;
    fn get_size_bytes(&self) -> usize;

    fn new_one() -> Self {
        Self::from_ratio(1.0, 1.0)
    }

    /// Adds `other` as one term of a long sum. `_compensation` starts at 0 and carries the accumulated rounding error.
    fn add_compensated(&mut self, _compensation: &mut f64, other: &Self) {
        self.add_weight(other);
    }

    /// Returns this weight scaled so that its product with any other weight does not underflow. [`Weight::scale_down`]
    /// reverses the scaling on a sum of such products.
    fn scale_up(&self) -> Self {
        self.clone()
    }

    /// Reverses [`Weight::scale_up`] in place, flushing a negligible result to zero.
    fn scale_down(&mut self) {}
}

/// Smaller probabilities count as zero. Slightly below this value floats become subnormal, lose precision and are about
/// 100 times slower.
const MIN_PROBABILITY: f64 = 1e-300;
/// 2 to the power of 1,000.
const SCALE_FACTOR: f64 = f64::from_bits((1023 + 1000) << 52);

impl Weight for f64 {
    const EXACT: bool = false;

    #[inline]
    fn new_zero() -> Self {
        0.0
    }

    #[inline]
    fn from_ratio(numerator: f64, denominator: f64) -> Self {
        numerator / denominator
    }

    #[inline]
    fn is_zero(&self) -> bool {
        *self < MIN_PROBABILITY
    }

    #[inline]
    fn add_weight(&mut self, other: &Self) {
        *self += other;
    }

    #[inline]
    fn multiply_by(&self, other: &Self) -> Self {
        self * other
    }

    #[inline]
    fn to_approximate_f64(&self) -> f64 {
        *self
    }

    #[inline]
    fn get_operation_cost(&self) -> u64 {
        1
    }

    #[inline]
    fn get_size_bytes(&self) -> usize {
        size_of::<Self>()
    }

    /// Kahan summation.
    #[inline]
    fn add_compensated(&mut self, compensation: &mut f64, other: &Self) {
        let term = other - *compensation;
        let sum = *self + term;
        (*compensation, *self) = ((sum - *self) - term, sum);
    }

    #[inline]
    fn scale_up(&self) -> Self {
        self * SCALE_FACTOR
    }

    #[inline]
    fn scale_down(&mut self) {
        *self = if *self < MIN_PROBABILITY * SCALE_FACTOR { 0.0 } else { *self } * (1.0 / SCALE_FACTOR);
    }
}

/// Returns the sum of `weights`, using compensated summation for floats.
pub fn sum_compensated<W: Weight>(weights: impl IntoIterator<Item = W>) -> W {
    let (mut sum, mut compensation) = (W::new_zero(), 0.0);
    weights.into_iter().for_each(|weight| sum.add_compensated(&mut compensation, &weight));
    sum
}

/// Computes the binomial distribution of successes in `trial_count` trials with odds `success_weight : failure_weight`.
/// Returns the smallest count with a nonzero probability, and the probabilities from that count upward.
pub(crate) fn compute_binomial_distribution<W: Weight>(
    trial_count: usize,
    (success_weight, failure_weight): (f64, f64),
    budget: &mut Budget,
) -> Result<(usize, Vec<W>), LimitExceeded> {
    if success_weight == 0.0 || failure_weight == 0.0 {
        return Ok((if failure_weight == 0.0 { trial_count } else { 0 }, vec![W::new_one()]));
    }
    // The probability of zero successes may underflow, so floats are computed outward from the mode and then
    // normalized.
    let (start, start_probability) = if W::EXACT {
        budget.spend_work((success_weight + failure_weight).sqrt() as u64 * 50)?;
        let failure_probability = W::from_ratio(failure_weight, success_weight + failure_weight);
        (0, (0..trial_count).fold(W::new_one(), |power, _| power.multiply_by(&failure_probability)))
    } else {
        (
            (((trial_count + 1) as f64 * success_weight / (success_weight + failure_weight)) as usize).min(trial_count),
            W::new_one(),
        )
    };
    let mut probabilities = Vec::with_capacity((trial_count + 1).min(128));
    let extend_outward = |probabilities: &mut Vec<W>, odds: W, from: usize| {
        let mut probability = start_probability.clone();
        for count in from..trial_count {
            probability = probability
                .multiply_by(&odds.multiply_by(&W::from_ratio((trial_count - count) as f64, (count + 1) as f64)));
            if probability.is_zero() {
                break;
            }
            probabilities.push(probability.clone());
        }
    };
    extend_outward(&mut probabilities, W::from_ratio(failure_weight, success_weight), trial_count - start);
    let min_successes = start - probabilities.len();
    probabilities.reverse();
    probabilities.push(start_probability.clone());
    extend_outward(&mut probabilities, W::from_ratio(success_weight, failure_weight), start);
    budget.spend_work(
        200 + probabilities.len() as u64
            * if W::EXACT { 4 * probabilities[probabilities.len() / 2].get_operation_cost() } else { 12 },
    )?;
    if !W::EXACT {
        let scale = W::from_ratio(1.0, probabilities.iter().map(W::to_approximate_f64).sum());
        probabilities.iter_mut().for_each(|probability| *probability = probability.multiply_by(&scale));
    }
    Ok((min_successes, probabilities))
}
