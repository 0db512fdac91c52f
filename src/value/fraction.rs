//! Exact fractions. A fraction whose numerator and denominator fit in 32 bits is packed into an even word; an odd word
//! is a heap handle.

use num_rational::{BigRational, Ratio};
use num_traits::{Pow, Signed, ToPrimitive, Zero};

use super::{Heap, Operation, RuntimeError, RuntimeResult, ceil_divide, floor_divide};
use crate::diagnostic::format_thousands;
use crate::limits;

/// Returns the numerator and denominator packed in `word`, or `None` if it is a heap handle.
fn unpack_fraction(word: i64) -> Option<(i64, i64)> {
    (word & 1 == 0).then(|| (word >> 32, ((word & 0xffff_ffff) >> 1) + 1))
}

/// Packs a reduced fraction with a positive `denominator` into a word. Returns `None` if either part exceeds 32 bits.
fn pack_fraction(numerator: i64, denominator: i64) -> Option<i64> {
    (i32::try_from(numerator).is_ok() && i32::try_from(denominator).is_ok())
        .then(|| numerator << 32 | (denominator - 1) << 1)
}

/// Returns the bit length of the longer of the numerator and the denominator.
fn get_bit_length(fraction: &BigRational) -> u64 {
    fraction.numer().bits().max(fraction.denom().bits())
}

/// Creates the error for a fraction that exceeds `limits::FRACTION_BITS`.
fn create_size_limit_error() -> Box<RuntimeError> {
    RuntimeError::from_limit_message(format!(
        "a fraction may have at most {} binary digits",
        format_thousands(limits::FRACTION_BITS)
    ))
}

impl Heap {
    /// Returns the fraction that `word` encodes.
    pub fn get_fraction(&self, word: i64) -> BigRational {
        match unpack_fraction(word) {
            Some((numerator, denominator)) => BigRational::new_raw(numerator.into(), denominator.into()),
            None => self.get_large_fraction((word >> 1) as usize).clone(),
        }
    }

    /// Returns the numerator and denominator if `word` is a packed fraction, or `None` if it is a heap handle.
    pub fn unpack_small_fraction(word: i64) -> Option<(i64, i64)> {
        unpack_fraction(word)
    }

    /// Returns the word for a fraction: packed if it fits, otherwise a handle to a new allocation.
    pub fn alloc_fraction(&mut self, fraction: BigRational) -> RuntimeResult<i64> {
        let parts = fraction.numer().to_i64().zip(fraction.denom().to_i64());
        match parts.and_then(|(numerator, denominator)| pack_fraction(numerator, denominator)) {
            Some(word) => Ok(word),
            None => Ok(self.alloc_large_fraction(fraction)? << 1 | 1),
        }
    }

    /// Returns the word for `numerator / denominator` in lowest terms. Fails if `denominator` is 0.
    pub(super) fn alloc_ratio(&mut self, numerator: i64, denominator: i64) -> RuntimeResult<i64> {
        if denominator == 0 {
            return Err(RuntimeError::new_division_by_zero());
        }
        // Integers and halves are the most common results, and need no division.
        if denominator > 0 && denominator.count_ones() == 1 {
            let shift = (numerator | denominator).trailing_zeros();
            if let Some(word) = pack_fraction(numerator >> shift, denominator >> shift) {
                return Ok(word);
            }
        } else if numerator != i64::MIN && denominator != i64::MIN {
            let (numerator, denominator) = Ratio::new(numerator, denominator).into_raw();
            if let Some(word) = pack_fraction(numerator, denominator) {
                return Ok(word);
            }
        }
        self.alloc_fraction(BigRational::new(numerator.into(), denominator.into()))
    }

    /// Decodes the fractions `a` and `b`, and charges the steps for arbitrary-precision arithmetic on them.
    fn load_operands(&mut self, a: i64, b: i64) -> (BigRational, BigRational) {
        let (a, b) = (self.get_fraction(a), self.get_fraction(b));
        let bit_count = (get_bit_length(&a) + get_bit_length(&b)) as i64;
        self.pending_steps += 50 + bit_count * 2 + bit_count * bit_count / 128;
        (a, b)
    }

    /// Adds, subtracts, multiplies or divides the fractions `a` and `b` as `operation` selects, and returns the result
    /// word.
    pub(super) fn apply_fraction_arithmetic(&mut self, operation: Operation, a: i64, b: i64) -> RuntimeResult<i64> {
        if let (Some((an, ad)), Some((bn, bd))) = (unpack_fraction(a), unpack_fraction(b)) {
            return match operation {
                Operation::AddFractions => self.alloc_ratio(an * bd + bn * ad, ad * bd),
                Operation::SubtractFractions => self.alloc_ratio(an * bd - bn * ad, ad * bd),
                Operation::MultiplyFractions => self.alloc_ratio(an * bn, ad * bd),
                _ => self.alloc_ratio(an * bd, ad * bn),
            };
        }
        let (a, b) = self.load_operands(a, b);
        let result = match operation {
            Operation::AddFractions => a + b,
            Operation::SubtractFractions => a - b,
            Operation::MultiplyFractions => a * b,
            _ if b.is_zero() => return Err(RuntimeError::new_division_by_zero()),
            _ => a / b,
        };
        if get_bit_length(&result) > limits::FRACTION_BITS {
            Err(create_size_limit_error())
        } else {
            self.alloc_fraction(result)
        }
    }

    /// Returns the fraction `base` raised to `exponent`. The size limit is checked before the result is computed.
    pub(super) fn raise_fraction(&mut self, base: i64, exponent: i64) -> RuntimeResult<i64> {
        let base = self.get_fraction(base);
        if base.is_zero() && exponent < 0 {
            return Err(RuntimeError::new_division_by_zero());
        }
        // Powers of 0, 1 and -1 have period 2, so any exponent can be reduced.
        let exponent = if get_bit_length(&base) <= 1 && exponent != 0 { 2 + exponent.rem_euclid(2) } else { exponent };
        let bit_length = get_bit_length(&base).saturating_sub(1).saturating_mul(exponent.unsigned_abs());
        if bit_length > limits::FRACTION_BITS {
            return Err(create_size_limit_error());
        }
        self.pending_steps += bit_length as i64 * 4;
        self.alloc_fraction(Pow::pow(base, exponent))
    }

    /// Returns the ordering of the fractions `a` and `b`, by cross-multiplication.
    pub fn compare_fractions(&mut self, a: i64, b: i64) -> std::cmp::Ordering {
        if let (Some((an, ad)), Some((bn, bd))) = (unpack_fraction(a), unpack_fraction(b)) {
            return (an * bd).cmp(&(bn * ad));
        }
        let (a, b) = self.load_operands(a, b);
        (a.numer() * b.denom()).cmp(&(b.numer() * a.denom()))
    }

    /// Returns the word for the absolute value of the fraction `word`.
    pub(super) fn compute_fraction_abs(&mut self, word: i64) -> RuntimeResult<i64> {
        self.alloc_fraction(self.get_fraction(word).abs())
    }

    /// Rounds the fraction `word` to an integer. `operation` is `Floor`, `Ceil` or `Nearest`, which rounds halves up.
    pub(super) fn round_fraction(&mut self, operation: Operation, word: i64) -> RuntimeResult<i64> {
        if let Some((numerator, denominator)) = unpack_fraction(word) {
            return match operation {
                Operation::Floor => floor_divide(numerator, denominator),
                Operation::Ceil => ceil_divide(numerator, denominator),
                _ => floor_divide(2 * numerator + denominator, 2 * denominator),
            };
        }
        let (fraction, _) = self.load_operands(word, 0);
        let rounded = match operation {
            Operation::Floor => fraction.floor(),
            Operation::Ceil => fraction.ceil(),
            _ => (fraction + BigRational::new_raw(1.into(), 2.into())).floor(),
        };
        rounded.numer().to_i64().ok_or_else(RuntimeError::new_overflow)
    }
}
