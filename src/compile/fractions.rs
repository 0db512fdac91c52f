//! Fractions. Most are an integer numerator over a small constant, and are rounded or compared without being allocated.
//!
//! That integer arithmetic is emitted only where bounds prove that no numerator overflows. Otherwise the operation is
//! deferred until its result is consumed. The consumer emits a range guard, the integer fast path, and an exact slow path.

use super::Compiler;
use super::builder::{Destination, JoinPoint, Label};
use super::numbers::{Predicate, can_overflow};
use super::operand::{Operand, Val};
use crate::program::{BuiltIn, Comparison, Expr, ExprKind};
use crate::value::{Heap, Operation};

/// The maximum denominator of a fraction that is kept in decomposed form.
pub const MAX_STATIC_DENOMINATOR: i64 = 1 << 16;
/// The limits on the magnitude of numerators that a guard may test, widest first.
const GUARD_LIMITS: [i64; 3] = [1 << 40, 1 << 24, 1 << 12];
/// The most operations in one deferred expression, which bounds the code that each consumer emits.
const MAX_DEFERRED_OPERATIONS: usize = 6;

/// An operation that cannot fail, but whose numerator may overflow 64 bits.
#[derive(Clone, Copy, Debug)]
pub struct DeferredFraction {
    operation: Operation,
    operands: [Val; 2],
    operation_count: usize,
}

/// A numerator and a positive denominator.
type Parts = (Operand, i64);

/// Returns the numerator and the constant denominator of `value`, if it has that form.
pub fn split_fraction(value: Val) -> Option<Parts> {
    match value {
        Val::Ratio(numerator, denominator) => Some((numerator, denominator)),
        Val::Word(word) => Heap::unpack_small_fraction(word.as_constant()?)
            .map(|(numerator, denominator)| (Operand::from_constant(numerator), denominator)),
        _ => None,
    }
}

/// Returns the numerator and denominator of both `a` and `b`, or `None` if they are too large. Large constants are then
/// folded exactly instead.
fn split_fraction_pair(a: Val, b: Val) -> Option<(Parts, Parts)> {
    let (a, b) = (split_fraction(a)?, split_fraction(b)?);
    let is_small =
        |numerator: Operand| numerator.as_constant().is_none_or(|constant| constant.unsigned_abs() <= 1 << 24);
    (a.1 * b.1 <= MAX_STATIC_DENOMINATOR && is_small(a.0) && is_small(b.0)).then_some((a, b))
}

/// The integer fast path. Each method returns `None` if an operand is not in parts, or if a numerator may overflow.
impl Compiler<'_, '_> {
    fn try_multiply(&mut self, a: Operand, b: Operand) -> Option<Operand> {
        (!can_overflow(a, b, |a, b| a * b)).then(|| self.compile_multiply(a, b))
    }

    fn try_add(&mut self, a: Operand, b: Operand) -> Option<Operand> {
        (!can_overflow(a, b, |a, b| a + b)).then(|| self.compile_add(a, b))
    }

    /// Returns both numerators over a common denominator, and that denominator.
    fn try_cross_multiply(&mut self, a: Val, b: Val) -> Option<(Operand, Operand, i64)> {
        let ((a, over_a), (b, over_b)) = split_fraction_pair(a, b)?;
        if over_a == over_b {
            return Some((a, b, over_a));
        }
        let a = self.try_multiply(a, Operand::from_constant(over_b))?;
        Some((a, self.try_multiply(b, Operand::from_constant(over_a))?, over_a * over_b))
    }

    fn try_arithmetic(&mut self, operation: Operation, a: Val, b: Val) -> Option<Val> {
        if operation == Operation::MultiplyFractions {
            let (a, b) = split_fraction_pair(a, b)?;
            return Some(Val::Ratio(self.try_multiply(a.0, b.0)?, a.1 * b.1));
        }
        let (a, b, denominator) = self.try_cross_multiply(a, b)?;
        Some(match (operation, b.as_constant()) {
            (Operation::AddFractions, _) => Val::Ratio(self.try_add(a, b)?, denominator),
            (Operation::SubtractFractions, _) if can_overflow(a, b, |a, b| a - b) => return None,
            (Operation::SubtractFractions, _) => Val::Ratio(self.compile_subtract(a, b), denominator),
            (_, Some(divisor @ 1..=MAX_STATIC_DENOMINATOR)) => Val::Ratio(a, divisor),
            _ => self.compile_operation(Operation::Ratio, a, b).into(),
        })
    }

    fn try_round(&mut self, rounding: Operation, value: Val) -> Option<Operand> {
        let (mut numerator, denominator) = split_fraction(value)?;
        if rounding == Operation::RoundNearest {
            numerator = self.try_add(numerator, Operand::from_constant(denominator / 2))?;
        }
        Some(self.compile_divide(numerator, Operand::from_constant(denominator), rounding == Operation::Ceil))
    }

    fn try_compare(&mut self, how: Comparison, a: Val, b: Val) -> Option<Predicate> {
        let (left, right) = split_fraction_pair(a, b)?;
        // A whole number is compared with the whole number next to a constant.
        if left.1 == 1 && right.0.as_constant().is_some() && !matches!(how, Comparison::Equal | Comparison::NotEqual) {
            let up = matches!(how, Comparison::Less | Comparison::GreaterOrEqual);
            return Some(Predicate::new(
                how,
                left.0,
                self.compile_divide(right.0, Operand::from_constant(right.1), up),
            ));
        }
        let (a, b, _) = self.try_cross_multiply(a, b)?;
        Some(Predicate::new(how, a, b))
    }

    /// Evaluates `value` in parts, after a jump to `slow_path` for each numerator whose magnitude exceeds `limit`.
    fn try_guard(&mut self, value: Val, limit: i64, slow_path: Label) -> Option<Val> {
        match value {
            Val::Deferred(index) => {
                let DeferredFraction { operation, operands: [a, b], .. } = self.deferred_fractions[index];
                let (a, b) = (self.try_guard(a, limit, slow_path)?, self.try_guard(b, limit, slow_path)?);
                self.try_arithmetic(operation, a, b)
            }
            Val::Ratio(numerator, denominator) if numerator.as_constant().is_none() => {
                self.emit_branch(Predicate::new_less(numerator, Operand::from_constant(-limit)), true, slow_path);
                self.emit_branch(Predicate::new_less(Operand::from_constant(limit), numerator), true, slow_path);
                let guarded = numerator.with_bounds(-limit, limit);
                (guarded.low <= guarded.high).then_some(Val::Ratio(guarded, denominator))
            }
            _ => Some(value),
        }
    }

    /// Whether `compile` returns `Some`. Nothing is emitted.
    fn can_compile<T>(&mut self, compile: impl FnOnce(&mut Self) -> Option<T>) -> bool {
        let was_dead = std::mem::replace(&mut self.builder.is_unreachable, true);
        let succeeded = compile(self).is_some();
        self.builder.is_unreachable = was_dead;
        succeeded
    }

    /// Runs `compile` only if it returns `Some`, so that a failure leaves no ops behind.
    fn try_compile<T>(&mut self, compile: impl Fn(&mut Self) -> Option<T>) -> Option<T> {
        if self.can_compile(&compile) { compile(self) } else { None }
    }
}

impl Compiler<'_, '_> {
    /// Emits `fast` behind the widest range guard under which it cannot overflow, and `exact` for all other operands.
    fn compile_with_overflow_guard(
        &mut self,
        [a, b]: [Val; 2],
        fast: impl Fn(&mut Self, Val, Val) -> Option<Val>,
        exact: impl FnOnce(&mut Self, Operand, Operand) -> Val,
    ) -> Operand {
        let (mut join, slow_path) = (JoinPoint::new(Destination::Value), self.create_label());
        let fast_result = GUARD_LIMITS.into_iter().find_map(|limit| {
            self.try_compile(|this| {
                let (a, b) = (this.try_guard(a, limit, slow_path)?, this.try_guard(b, limit, slow_path)?);
                fast(this, a, b)
            })
        });
        if let Some(result) = fast_result {
            self.jump_to_join(&mut join, result);
            self.bind_label(slow_path);
        }
        let (a, b) = (self.compile_exact(a), self.compile_exact(b));
        let result = exact(self, a, b);
        let result = self.finish_join(join, result);
        self.materialize_word(result)
    }

    /// Evaluates `value` with arbitrary precision.
    fn compile_exact(&mut self, value: Val) -> Operand {
        let Val::Deferred(index) = value else { return self.materialize_word(value) };
        let DeferredFraction { operation, operands, .. } = self.deferred_fractions[index];
        let [a, b] = operands.map(|operand| self.compile_exact(operand));
        self.compile_operation(operation, a, b)
    }

    /// Returns the word of a `Val::Deferred`.
    pub fn materialize_deferred(&mut self, value: Val) -> Operand {
        self.compile_with_overflow_guard([value, Val::NOTHING], |_, value, _| Some(value), |_, word, _| word.into())
    }

    /// Copies the mutable operands of the `Val::Deferred` at `index`.
    pub fn hold_deferred(&mut self, index: usize) -> Val {
        let deferred = self.deferred_fractions[index];
        let operands = deferred.operands.map(|operand| self.snapshot_value(operand));
        self.push_deferred(DeferredFraction { operands, ..deferred })
    }

    fn push_deferred(&mut self, deferred: DeferredFraction) -> Val {
        self.deferred_fractions.push(deferred);
        Val::Deferred(self.deferred_fractions.len() - 1)
    }

    /// Returns the number of deferred operations in `value`, or `None` if it is not in parts.
    fn count_deferred_operations(&self, value: Val) -> Option<usize> {
        match value {
            Val::Deferred(index) => Some(self.deferred_fractions[index].operation_count),
            _ => split_fraction(value).map(|_| 0),
        }
    }

    /// Compiles `operation` on the fractions `a` and `b`, using integer arithmetic if their denominators are small
    /// constants.
    pub fn compile_fraction_arithmetic(&mut self, operation: Operation, a: Val, b: Val) -> Val {
        if let Some(result) = self.try_compile(|this| this.try_arithmetic(operation, a, b)) {
            return result;
        }
        let get_constant = |value| split_fraction(value).and_then(|(numerator, _)| numerator.as_constant());
        let is_constant = get_constant(a).is_some() && get_constant(b).is_some();
        let can_fail = operation == Operation::DivideFractions && get_constant(b).is_none_or(|divisor| divisor == 0);
        let counts = self.count_deferred_operations(a).zip(self.count_deferred_operations(b));
        match counts.map(|(left_count, right_count)| left_count + right_count + 1) {
            Some(operation_count @ ..=MAX_DEFERRED_OPERATIONS) if !is_constant && !can_fail => {
                self.push_deferred(DeferredFraction { operation, operands: [a, b], operation_count })
            }
            _ => Val::Word(self.compile_with_overflow_guard(
                [a, b],
                |this, a, b| this.try_arithmetic(operation, a, b),
                |this, a, b| this.compile_operation(operation, a, b).into(),
            )),
        }
    }

    /// Compiles `rounding` (`Floor`, `Ceil` or `RoundNearest`) of `fraction`, as an integer division where possible.
    pub fn compile_rounding(&mut self, rounding: Operation, fraction: &Expr) -> Operand {
        if let ExprKind::BuiltIn(BuiltIn::Divide, operands) = &fraction.kind
            && rounding != Operation::RoundNearest
        {
            let operands = self.compile_values(operands);
            return self.round_quotient(rounding, operands[0], operands[1]);
        }
        let value = self.compile_value(fraction);
        self.try_compile(|this| this.try_round(rounding, value)).unwrap_or_else(|| {
            self.compile_with_overflow_guard(
                [value, Val::NOTHING],
                |this, value, _| this.try_round(rounding, value).map(Val::Word),
                |this, word, _| this.compile_operation(rounding, word, Operand::ZERO).into(),
            )
        })
    }

    /// Compiles `floor(a / b)` or `ceil(a / b)` to one integer division.
    fn round_quotient(&mut self, rounding: Operation, a: Val, b: Val) -> Operand {
        let divide = |this: &mut Self, a, b| {
            let (a, b, _) = this.try_cross_multiply(a, b)?;
            Some(this.compile_divide(a, b, rounding == Operation::Ceil))
        };
        self.try_compile(|this| divide(this, a, b)).unwrap_or_else(|| {
            self.compile_with_overflow_guard(
                [a, b],
                |this, a, b| divide(this, a, b).map(Val::Word),
                |this, a, b| {
                    let quotient = this.compile_operation(Operation::DivideFractions, a, b);
                    this.compile_operation(rounding, quotient, Operand::ZERO).into()
                },
            )
        })
    }

    /// Returns a predicate that compares the fractions `a` and `b`, by cross-multiplication where possible.
    pub fn compile_fraction_comparison(&mut self, comparison: Comparison, a: Val, b: Val) -> Predicate {
        if [a, b].into_iter().any(|value| self.count_deferred_operations(value).is_none()) {
            let (a, b) = (self.materialize_word(a), self.materialize_word(b));
            return Predicate::new(
                comparison,
                self.compile_operation(Operation::CompareFractions, a, b),
                Operand::ZERO,
            );
        }
        self.try_compile(|this| this.try_compare(comparison, a, b)).unwrap_or_else(|| {
            Predicate::new_nonzero(self.compile_with_overflow_guard(
                [a, b],
                |this, a, b| {
                    this.try_compare(comparison, a, b).map(|test| this.compile_predicate(test, Destination::Value))
                },
                |this, a, b| {
                    let ordering = this.compile_operation(Operation::CompareFractions, a, b);
                    this.compile_predicate(Predicate::new(comparison, ordering, Operand::ZERO), Destination::Value)
                },
            ))
        })
    }

    /// Compiles a selection of `a` if `comparison` holds between `a` and `b`, and otherwise `b`.
    pub fn select_fraction(&mut self, comparison: Comparison, a: Val, b: Val) -> Val {
        let predicate = self.compile_fraction_comparison(comparison, a, b);
        let mut join = JoinPoint::new(Destination::Value);
        self.compile_when(predicate, |this| this.jump_to_join(&mut join, a));
        self.finish_join(join, b)
    }
}
