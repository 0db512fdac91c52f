//! Point estimates with 95% confidence intervals.

use serde::{Deserialize, Serialize};

/// The normal distribution's 97.5th percentile.
const Z: f64 = 1.959_963_984_540_054;

/// The sample size from which the mean is assumed to lie between the smallest and the largest observation.
const LARGE_SAMPLE_SIZE: u64 = 30;

/// A point estimate and its 95% confidence interval.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(into = "[u64; 3]", from = "[u64; 3]")]
pub struct Estimate {
    pub value: f64,
    pub low: f64,
    pub high: f64,
}

/// An estimate is serialized as bit patterns, because a bound can be infinite and a JSON number cannot.
impl From<Estimate> for [u64; 3] {
    fn from(estimate: Estimate) -> Self {
        [estimate.value, estimate.low, estimate.high].map(f64::to_bits)
    }
}

impl From<[u64; 3]> for Estimate {
    fn from(bits: [u64; 3]) -> Self {
        let [value, low, high] = bits.map(f64::from_bits);
        Self { value, low, high }
    }
}

impl Estimate {
    /// Returns whether the interval contains 0, so that a difference is not statistically significant.
    pub fn contains_zero(&self) -> bool {
        self.low <= 0.0 && 0.0 <= self.high
    }

    /// Estimates the mean of `count` nonnegative samples from their sum and sum of squares, with the Student's t interval
    /// of `effective_count` independent samples.
    pub(super) fn from_nonnegative_sums((sum, sum_of_squares): (f64, f64), count: u64, effective_count: u64) -> Self {
        let value = sum / count.max(1) as f64;
        if effective_count < 2 {
            return Self { value, low: f64::NEG_INFINITY, high: f64::INFINITY };
        }
        let variance = (sum_of_squares / count as f64 - value * value).max(0.0);
        let half_width = compute_t_quantile(effective_count - 1) * (variance / (effective_count - 1) as f64).sqrt();
        Self { value, low: (value - half_width).max(0.0), high: value + half_width }
    }

    /// Returns the distance from the value to the farther bound.
    pub fn get_margin(&self) -> f64 {
        (self.high - self.value).max(self.value - self.low)
    }

    /// Estimates `self - other` for independent samples, by the method of variance estimates recovery (MOVER). For two
    /// rates this is Newcombe's interval.
    pub fn subtract_independent(&self, other: &Self) -> Self {
        let value = self.value - other.value;
        Self {
            value,
            low: value - (self.value - self.low).hypot(other.high - other.value),
            high: value + (self.high - self.value).hypot(other.value - other.low),
        }
    }

    /// Widens an interval from `sample_size` trials by the Bonferroni correction, so that `comparison_count` such
    /// intervals all contain their true values with probability 95%.
    pub fn widen_for_comparisons(&self, comparison_count: usize, sample_size: u64) -> Self {
        if comparison_count < 2 || !self.low.is_finite() {
            return *self;
        }
        let quantile = |z| convert_normal_to_t_quantile(z, sample_size.saturating_sub(1).max(1));
        let factor = quantile(compute_normal_quantile(0.025 / comparison_count as f64)) / quantile(Z);
        let extension = (self.high - self.low) / 2.0 * (factor - 1.0);
        Self { value: self.value, low: self.low - extension, high: self.high + extension }
    }

    /// Estimates the change in a rate over `pair_count` paired trials, of which `gained` became true and `lost` became
    /// false. Uses the Bonett-Price interval, which keeps its coverage when few pairs differ.
    pub fn from_paired_counts(gained: u64, lost: u64, pair_count: u64) -> Self {
        let value = (gained as f64 - lost as f64) / pair_count as f64;
        let adjusted_count = pair_count as f64 + 2.0;
        let (gain_rate, loss_rate) = ((gained as f64 + 1.0) / adjusted_count, (lost as f64 + 1.0) / adjusted_count);
        let half_width = Z * ((gain_rate + loss_rate - (gain_rate - loss_rate).powi(2)) / adjusted_count).sqrt();
        Self {
            value,
            low: (gain_rate - loss_rate - half_width).clamp(-1.0, value),
            high: (gain_rate - loss_rate + half_width).clamp(value, 1.0),
        }
    }
}

/// A binomial proportion: `count` occurrences in `total` trials.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Rate {
    pub count: u64,
    pub total: u64,
}

impl Rate {
    /// Returns `count / total`, or 0 if there are no trials.
    pub fn to_proportion(self) -> f64 {
        self.count as f64 / self.total.max(1) as f64
    }

    /// Returns the proportion with its Wilson score interval, which has nonzero width even at 0 and 1.
    pub fn to_estimate(self) -> Estimate {
        let (value, trials) = (self.to_proportion(), self.total.max(1) as f64);
        let correction = Z * Z / trials;
        let centre = (value + correction / 2.0) / (1.0 + correction);
        let half_width = Z * (value * (1.0 - value) / trials + correction / (4.0 * trials)).sqrt() / (1.0 + correction);
        let low = if self.count == 0 { 0.0 } else { centre - half_width };
        Estimate { value, low, high: if self.count == self.total { 1.0 } else { centre + half_width } }
    }
}

/// Mergeable running moments of a sample (shifted-data algorithm).
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
#[serde(from = "MomentsBits", into = "MomentsBits")]
pub(super) struct Moments {
    pub count: u64,
    /// The first sample. Sums are of offsets from it, which avoids catastrophic cancellation.
    origin: f64,
    sum: f64,
    sum_of_squares: f64,
    pub min: f64,
    pub max: f64,
}

/// The serialized form of [`Moments`]: the count and the bit patterns of the floats, because JSON has no infinity.
type MomentsBits = (u64, [u64; 5]);

impl From<Moments> for MomentsBits {
    fn from(Moments { count, origin, sum, sum_of_squares, min, max }: Moments) -> Self {
        (count, [origin, sum, sum_of_squares, min, max].map(f64::to_bits))
    }
}

impl From<MomentsBits> for Moments {
    fn from((count, bits): MomentsBits) -> Self {
        let [origin, sum, sum_of_squares, min, max] = bits.map(f64::from_bits);
        Self { count, origin, sum, sum_of_squares, min, max }
    }
}

impl Moments {
    #[inline]
    pub fn add_sample(&mut self, value: f64) {
        self.add_samples(value, 1);
    }

    /// Adds `count` samples equal to `value`.
    #[inline]
    pub fn add_samples(&mut self, value: f64, count: u64) {
        self.merge_from(&Self { count, origin: value, sum: 0.0, sum_of_squares: 0.0, min: value, max: value });
    }

    /// Adds the samples of `other`, shifting its sums to this origin.
    #[inline]
    pub fn merge_from(&mut self, other: &Self) {
        if self.count == 0 {
            *self = *other;
        } else if other.count > 0 {
            let (shift, count) = (other.origin - self.origin, other.count as f64);
            self.sum_of_squares += other.sum_of_squares + shift * (2.0 * other.sum + count * shift);
            self.sum += other.sum + count * shift;
            self.count += other.count;
            (self.min, self.max) = (self.min.min(other.min), self.max.max(other.max));
        }
    }

    /// Returns the unshifted sum of the samples.
    pub fn get_sum(&self) -> f64 {
        self.origin * self.count as f64 + self.sum
    }

    /// Returns the unshifted sum of the squared samples.
    pub fn get_sum_of_squares(&self) -> f64 {
        self.sum_of_squares + self.origin * (self.sum + self.get_sum())
    }

    /// Returns the sample standard deviation, or 0 for fewer than two samples.
    pub fn compute_standard_deviation(&self) -> f64 {
        let count = self.count as f64;
        if self.count < 2 {
            0.0
        } else {
            ((self.sum_of_squares - self.sum * self.sum / count) / (count - 1.0)).max(0.0).sqrt()
        }
    }

    /// Returns the mean with its Student's t interval, which is infinite for fewer than two samples.
    pub fn estimate_mean(&self) -> Estimate {
        let count = self.count.max(1) as f64;
        let value = self.get_sum() / count;
        let half_width = if self.count < 2 {
            f64::INFINITY
        } else {
            compute_t_quantile(self.count - 1) * self.compute_standard_deviation() / count.sqrt()
        };
        Estimate { value, low: value - half_width, high: value + half_width }
    }

    /// Returns the mean, with its confidence interval clamped to the values that the measure can take. A large sample's
    /// own range stands for those. A small sample shows too little of the range, so only its sign is used.
    pub fn estimate_bounded_mean(&self) -> Estimate {
        let Estimate { value, low, high } = self.estimate_mean();
        let (minimum, maximum) = match self.count {
            ..2 => return Estimate { value, low, high },
            2..LARGE_SAMPLE_SIZE => (if self.min >= 0.0 { 0.0 } else { low }, if self.max <= 0.0 { 0.0 } else { high }),
            _ => (self.min, self.max),
        };
        Estimate { value, low: low.max(minimum).min(value), high: high.min(maximum).max(value) }
    }
}

/// Returns the 97.5th percentile of Student's t: tabulated for up to 6 `degrees_of_freedom`, then by the Cornish-Fisher
/// expansion.
fn compute_t_quantile(degrees_of_freedom: u64) -> f64 {
    const TABULATED: [f64; 6] = [12.706, 4.303, 3.182, 2.776, 2.571, 2.447];
    let tabulated = TABULATED.get(degrees_of_freedom as usize - 1).copied();
    tabulated.unwrap_or_else(|| convert_normal_to_t_quantile(Z, degrees_of_freedom))
}

/// Returns the quantile of Student's t that corresponds to the normal quantile `z`, by the Cornish-Fisher expansion.
fn convert_normal_to_t_quantile(z: f64, degrees_of_freedom: u64) -> f64 {
    let (n, z2) = (degrees_of_freedom as f64, z * z);
    let terms = [
        (z2 + 1.0) / 4.0,
        ((5.0 * z2 + 16.0) * z2 + 3.0) / 96.0,
        (((3.0 * z2 + 19.0) * z2 + 17.0) * z2 - 15.0) / 384.0,
    ];
    z * (1.0 + (terms[0] + (terms[1] + terms[2] / n) / n) / n)
}

/// Returns the standard normal quantile with `tail_probability` above it, to within 0.00045 (Abramowitz and Stegun,
/// 26.2.23).
fn compute_normal_quantile(tail_probability: f64) -> f64 {
    let t = (-2.0 * tail_probability.ln()).sqrt();
    t - (2.515_517 + t * (0.802_853 + t * 0.010_328)) / (1.0 + t * (1.432_788 + t * (0.189_269 + t * 0.001_308)))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn assert_close(estimate: Estimate, expected: [f64; 3]) {
        let actual = [estimate.value, estimate.low, estimate.high];
        assert!(actual.iter().zip(expected).all(|(a, b)| (a - b).abs() < 1e-3), "{actual:?} is not {expected:?}");
    }

    #[test]
    fn wilson_interval_has_width_at_zero_and_one() {
        // With no successes, Wilson's upper end is z² / (n + z²).
        assert_close(Rate { count: 0, total: 10 }.to_estimate(), [0.0, 0.0, 3.8415 / 13.8415]);
        assert_close(Rate { count: 10, total: 10 }.to_estimate(), [1.0, 10.0 / 13.8415, 1.0]);
        assert_close(Rate { count: 50, total: 100 }.to_estimate(), [0.5, 0.4038, 0.5962]);
    }

    #[test]
    fn bonferroni_correction_uses_the_quantile_of_each_comparison() {
        // For 50 comparisons each tail has probability 0.0005, whose normal quantile is 3.2905.
        let estimate = Estimate { value: 1.0, low: 1.0 - Z, high: 1.0 + Z };
        assert_close(estimate.widen_for_comparisons(50, 1_000_000), [1.0, -2.2905, 4.2905]);
        assert_eq!(estimate.widen_for_comparisons(1, 1_000_000), estimate);
    }

    #[test]
    fn independent_margins_add_in_quadrature() {
        let (first, second) =
            (Estimate { value: 10.0, low: 7.0, high: 15.0 }, Estimate { value: 2.0, low: -10.0, high: 6.0 });
        assert_close(first.subtract_independent(&second), [8.0, 3.0, 21.0]);
    }

    #[test]
    fn a_bounded_mean_stays_within_the_possible_range() {
        let estimate_mean = |samples: [(f64, u64); 2]| {
            let mut moments = Moments::default();
            samples.into_iter().for_each(|(value, count)| moments.add_samples(value, count));
            moments.estimate_bounded_mean()
        };
        // One outlier of 1 in 100 has a standard error of 0.01, and t for 99 degrees of freedom is 1.984.
        assert_close(estimate_mean([(0.0, 99), (1.0, 1)]), [0.01, 0.0, 0.02984]);
        assert_close(estimate_mean([(30.0, 99), (29.0, 1)]), [29.99, 29.97016, 30.0]);
        // Two observations 2 apart have a standard error of 1, and t is 12.706.
        assert_close(estimate_mean([(1.0, 1), (3.0, 1)]), [2.0, 0.0, 14.706]);
    }

    #[test]
    fn merged_moments_equal_those_of_the_combined_sample() {
        let (mut first, mut second) = (Moments::default(), Moments::default());
        [2.0, 4.0, 4.0].into_iter().for_each(|number| first.add_sample(1e12 + number));
        [9.0, 4.0, 5.0, 5.0, 7.0].into_iter().for_each(|number| second.add_sample(1e12 + number));
        first.merge_from(&second);
        // The squares about the mean of 5 add up to 32, and t for 7 degrees of freedom is 2.365.
        let half_width = 2.365 * (32.0f64 / 7.0 / 8.0).sqrt();
        assert_close(first.estimate_mean(), [1e12 + 5.0, 1e12 + 5.0 - half_width, 1e12 + 5.0 + half_width]);
        assert_eq!((first.min - 1e12, first.max - 1e12), (2.0, 9.0));
    }
}
