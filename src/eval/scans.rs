//! Executes a [`ListScan`]: a whole loop over a list of creatures, without data-dependent branches where possible.

use std::hint::select_unpredictable;

use crate::bytecode::{ListScan, MAX_SCAN_CONDITIONS, Reduction};
use crate::value::{Heap, ListHandle, RuntimeError, RuntimeResult};

/// A condition on the word at `offset`: whether it is in `low..=low + span` must differ from `is_negated`.
#[derive(Clone, Copy)]
struct RangeTest {
    offset: usize,
    low: i64,
    span: u64,
    is_negated: bool,
}

/// Returns the word at `offset` in `creature`. Conditions do not short-circuit, so a creature of another kind may have no
/// such word, and the result is then unused.
#[inline(always)]
fn read_word(state: &[i64], creature: i64, offset: usize) -> i64 {
    state.get(creature as usize + offset).copied().unwrap_or(0)
}

/// Returns the result of `scan` over the creatures of `list` other than `excluded`, and charges its steps to `heap`.
/// `operand` is the value of `ScanBound::Operand`.
#[inline(never)]
pub(super) fn execute_scan(
    scan: &ListScan,
    state: &[i64],
    heap: &mut Heap,
    list: ListHandle,
    (excluded, operand): (i64, i64),
) -> RuntimeResult<i64> {
    const { assert!(MAX_SCAN_CONDITIONS == 3) };
    match scan.conditions.len() {
        0 => reduce_matches::<0>(scan, state, heap, list, excluded, operand),
        1 => reduce_matches::<1>(scan, state, heap, list, excluded, operand),
        2 => reduce_matches::<2>(scan, state, heap, list, excluded, operand),
        _ => reduce_matches::<3>(scan, state, heap, list, excluded, operand),
    }
}

/// Implements [`execute_scan`] for a scan with `COUNT` conditions.
#[inline(always)]
fn reduce_matches<const COUNT: usize>(
    scan: &ListScan,
    state: &[i64],
    heap: &mut Heap,
    list: ListHandle,
    excluded: i64,
    operand: i64,
) -> RuntimeResult<i64> {
    let tests: [RangeTest; COUNT] = std::array::from_fn(|index| {
        let condition = &scan.conditions[index];
        let (low, high) = (condition.low.resolve_value(operand), condition.high.resolve_value(operand));
        RangeTest { offset: condition.offset as usize, low, span: high.abs_diff(low), is_negated: condition.is_negated }
    });
    let is_match = |creature: i64| {
        tests.iter().fold(creature != excluded, |is_match, test| {
            let distance = read_word(state, creature, test.offset).wrapping_sub(test.low) as u64;
            is_match & ((distance <= test.span) != test.is_negated)
        })
    };
    let creatures = heap.get_items(list);
    let mut visited_count = creatures.len();
    let result = match scan.reduction {
        Reduction::Count => creatures.iter().map(|&creature| i64::from(is_match(creature))).sum(),
        Reduction::First => {
            let index = creatures.iter().position(|&creature| is_match(creature));
            visited_count = index.unwrap_or(visited_count);
            index.map_or(0, |index| creatures[index])
        }
        Reduction::Filter => heap.filter_list(list, is_match)?.0,
        Reduction::Sum { offset } => {
            let get_term =
                |creature| select_unpredictable(is_match(creature), read_word(state, creature, offset as usize), 0);
            let sum = creatures.iter().try_fold(0_i64, |sum, &creature| sum.checked_add(get_term(creature)));
            sum.ok_or_else(RuntimeError::new_overflow)?
        }
        Reduction::Extreme { offset, is_highest } => {
            // Complementing the keys reverses their order. Iterating backward makes the first of equal keys win.
            let (mask, mut best, mut best_key) = (-i64::from(is_highest), 0, i64::MAX);
            for &creature in creatures.iter().rev() {
                let key = read_word(state, creature, offset as usize) ^ mask;
                let is_better = is_match(creature) & (key <= best_key);
                best = select_unpredictable(is_better, creature, best);
                best_key = select_unpredictable(is_better, key, best_key);
            }
            best
        }
    };
    heap.pending_steps += 2 + (visited_count * (1 + COUNT) / 8) as i64;
    Ok(result)
}
