//! Pure operations on one or two words. Constant folding in the compiler and execution in the VM share this code.

use smallvec::SmallVec;

use super::{DiceHandle, Heap, ListHandle, RuntimeError, RuntimeResult, TextHandle};
use crate::diagnostic::format_count;
use crate::dice::{Dice, Die, Term};

/// A pure operation on the words `a` and `b`.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Operation {
    Power,
    Mod,
    /// The fraction `a / b` of two integers.
    Ratio,
    AddFractions,
    SubtractFractions,
    MultiplyFractions,
    DivideFractions,
    FractionPower,
    FractionAbs,
    /// Returns -1, 0 or 1 as the fraction `a` is less than, equal to or greater than `b`.
    CompareFractions,
    Floor,
    Ceil,
    RoundNearest,
    ConcatTexts,
    /// The dice `a` plus the integer `b`.
    AddDiceModifier,
    AddDice,
    SubtractDice,
    /// `a of b`: the sum of `a` copies of the dice `b`.
    RepeatDice,
    /// The first term of the dice `b`, with its count set to `a`.
    WithDiceCount,
    /// The first term of the dice `b`, with the sides of its die set to `a`.
    WithDiceSides,
    /// One die with `a` sides.
    DieWithSides,
    DiceMin,
    DiceMax,
    DiceAverage,
    DiceModifier,
    WithoutDiceModifier,
    ConcatLists,
    /// The list of the integers from `a` to `b` inclusive.
    Range,
    LastItem,
    /// The item of the list `a` at the one-based index `b`.
    ItemAt,
    /// The same as `ItemAt`, except that an index past the end selects the last item.
    Rung,
    /// The first `b` items of the list `a`.
    Take,
    /// The list `a` without the items that equal the word `b`.
    Without,
    /// The list `a`, stably sorted by the parallel list of integer keys `b`.
    SortByNumber,
    /// The list `a`, stably sorted by the parallel list of fraction keys `b`.
    SortByFraction,
}

/// Returns `a / b` rounded toward negative infinity. Fails on a zero divisor or overflow.
#[inline]
pub fn floor_divide(a: i64, b: i64) -> RuntimeResult<i64> {
    let quotient = a.checked_div(b).ok_or_else(|| create_division_error(b))?;
    Ok(quotient - i64::from(a % b != 0 && (a ^ b) < 0))
}

/// Returns `a / b` rounded toward positive infinity. Fails on a zero divisor or overflow.
#[inline]
pub fn ceil_divide(a: i64, b: i64) -> RuntimeResult<i64> {
    let quotient = a.checked_div(b).ok_or_else(|| create_division_error(b))?;
    Ok(quotient + i64::from(a % b != 0 && (a ^ b) >= 0))
}

/// Creates the error for a failed division: division by zero if `divisor` is 0, otherwise overflow.
#[cold]
fn create_division_error(divisor: i64) -> Box<RuntimeError> {
    if divisor == 0 { RuntimeError::new_division_by_zero() } else { RuntimeError::new_overflow() }
}

impl Operation {
    /// Applies this operation to `a` and `b` and returns the result word. A unary operation ignores `b`.
    pub fn apply_to(self, heap: &mut Heap, a: i64, b: i64) -> RuntimeResult<i64> {
        use Operation::*;
        match self {
            Power => raise_integer(a, b),
            Mod if b == 0 => Err(RuntimeError::new_division_by_zero()),
            Mod => Ok(if b == -1 { 0 } else { num_integer::mod_floor(a, b) }),

            Ratio => heap.alloc_ratio(a, b),
            AddFractions | SubtractFractions | MultiplyFractions | DivideFractions => {
                heap.apply_fraction_arithmetic(self, a, b)
            }
            FractionPower => heap.raise_fraction(a, b),
            FractionAbs => heap.compute_fraction_abs(a),
            CompareFractions => Ok(heap.compare_fractions(a, b) as i64),
            Floor | Ceil | RoundNearest => heap.round_fraction(self, a),
            ConcatTexts => Ok(heap.concatenate_texts(TextHandle(a), TextHandle(b))?.0),
            DiceModifier => Ok(heap.get_dice(DiceHandle(a)).get_modifier()),
            AddDiceModifier | AddDice | SubtractDice | RepeatDice | WithDiceCount | WithDiceSides | DieWithSides
            | WithoutDiceModifier | DiceMin | DiceMax | DiceAverage => {
                if let Some(&cached) = heap.dice_operation_cache.get(&(self, a, b)) {
                    return Ok(cached);
                }
                let result = self.apply_to_dice(heap, a, b)?;
                // A large fraction's handle does not survive a heap reset, so it must not be cached.
                if self != DiceAverage || Heap::unpack_small_fraction(result).is_some() {
                    heap.track_allocation(64)?;
                    heap.dice_operation_cache.insert((self, a, b), result);
                }
                Ok(result)
            }
            Range => Ok(heap.collect_list(a..=b)?.0),
            LastItem => heap.get_items(ListHandle(a)).last().copied().ok_or_else(RuntimeError::new_empty_list),
            ItemAt => get_item_one_based(heap.get_items(ListHandle(a)), b),
            Rung if b < 1 => {
                Err(RuntimeError::from_message(format!("there is no rung {b}")).with_help("the first rung is 1"))
            }
            Rung => get_item_one_based(heap.get_items(ListHandle(a)), b.min(heap.get_length(ListHandle(a)))),
            Take if b >= heap.get_length(ListHandle(a)) => Ok(a),
            ConcatLists => Ok(heap.concatenate_lists(ListHandle(a), ListHandle(b))?.0),
            Without => Ok(heap.filter_list(ListHandle(a), |item| item != b)?.0),
            Take => Ok(take_items(heap, ListHandle(a), b.max(0) as usize)?.0),
            SortByNumber | SortByFraction => {
                Ok(sort_by_keys(heap, ListHandle(a), ListHandle(b), self == SortByFraction)?.0)
            }
        }
    }

    /// Evaluates a dice operation on `a` and `b` without consulting the cache, and charges its steps.
    fn apply_to_dice(self, heap: &mut Heap, a: i64, b: i64) -> RuntimeResult<i64> {
        use Operation::*;
        let dice = match self {
            AddDiceModifier => heap.get_dice(DiceHandle(a)).checked_add(&Dice::from_constant(b))?,
            AddDice => heap.get_dice(DiceHandle(a)).checked_add(heap.get_dice(DiceHandle(b)))?,
            SubtractDice => heap.get_dice(DiceHandle(a)).checked_add(&heap.get_dice(DiceHandle(b)).checked_neg()?)?,
            RepeatDice => heap.get_dice(DiceHandle(b)).checked_repeat(a)?,
            WithDiceCount | WithDiceSides => match heap.get_dice(DiceHandle(b)).get_terms().first() {
                Some(term) if self == WithDiceSides => Dice::from_term(Term { die: Die::Sides(a), ..term.clone() })?,
                Some(term) => Dice::from_term(Term { count: a, ..term.clone() })?,
                None => Dice::default(),
            },
            DieWithSides => Dice::from_term(Term::new(1, Die::Sides(a), Default::default()))?,
            DiceMin => return Ok(heap.get_dice(DiceHandle(a)).get_bounds().0),
            DiceMax => return Ok(heap.get_dice(DiceHandle(a)).get_bounds().1),
            DiceAverage => {
                let mut steps = 0;
                let average =
                    heap.get_dice(DiceHandle(a)).compute_mean(&mut steps).map_err(RuntimeError::from_limit_message)?;
                heap.pending_steps += steps;
                return heap.alloc_fraction(average);
            }
            _ => heap.get_dice(DiceHandle(a)).without_modifier(),
        };
        heap.pending_steps += 20 + dice.get_terms().iter().map(|term| term.count + 20).sum::<i64>();
        Ok(heap.intern_dice(dice)?.0)
    }
}

/// Returns `base` raised to an integer exponent. Fails on a negative exponent or overflow.
fn raise_integer(base: i64, power: i64) -> RuntimeResult<i64> {
    if power < 0 {
        return Err(RuntimeError::from_message(format!("a whole number to the power {power} is not whole"))
            .with_help("divide instead, as in `1 / 2 ^ 3`"));
    }
    // Powers of 0, 1 and -1 have period 2, so any exponent can be reduced.
    let power = if (-1..=1).contains(&base) && power > 0 { 2 + power % 2 } else { power };
    u32::try_from(power).ok().and_then(|power| base.checked_pow(power)).ok_or_else(RuntimeError::new_overflow)
}

/// Returns the element of `items` at the one-based `index`, or an error if it is out of range.
fn get_item_one_based(items: &[i64], index: i64) -> RuntimeResult<i64> {
    match usize::try_from(index).ok().and_then(|index| items.get(index.checked_sub(1)?)) {
        Some(&item) => Ok(item),
        None if items.is_empty() => Err(RuntimeError::new_empty_list()),
        None => Err(RuntimeError::from_message(format!(
            "this list has {}, so there is no item {index}",
            format_count(items.len(), "item")
        ))
        .with_help("the first item is `.at(1)`")),
    }
}

/// Returns the first `count` items of `list`, which has more.
#[inline(never)]
fn take_items(heap: &mut Heap, list: ListHandle, count: usize) -> RuntimeResult<ListHandle> {
    let (start, word) = (heap.get_item_range(list).start, heap.cells.len());
    heap.cells.push(0);
    heap.cells.extend_from_within(start..start + count);
    heap.finish_list(word)
}

/// Returns `list` stably sorted by the parallel list `keys`.
#[inline(never)]
fn sort_by_keys(
    heap: &mut Heap,
    list: ListHandle,
    keys: ListHandle,
    keys_are_fractions: bool,
) -> RuntimeResult<ListHandle> {
    heap.pending_steps += heap.get_length(list) * 8;
    if !keys_are_fractions && heap.get_items(keys).is_sorted() {
        return Ok(list);
    }
    let mut pairs: SmallVec<[(i64, i64); 32]> =
        heap.get_items(keys).iter().copied().zip(heap.get_items(list).iter().copied()).collect();
    if keys_are_fractions {
        pairs.sort_by(|&(a, _), &(b, _)| heap.compare_fractions(a, b));
    } else {
        pairs.sort_by_key(|&(key, _)| key);
    }
    heap.collect_list(pairs.iter().map(|&(_, item)| item))
}
