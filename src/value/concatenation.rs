//! List concatenation in amortized constant time per added item, so that `items += [x]` in a loop is linear.
//!
//! A long result is a *slice* of a *buffer* that has spare capacity at both ends. A slice that reaches an end of the used
//! range may extend that range in place. No cell that an existing slice covers is written, so lists stay immutable.
//!
//! A slice is the cells `[-item_count, start, buffer]`. A buffer is `[used_start, used_end, capacity_end]`, then its items.

use std::ops::Range;

use super::{Heap, ListHandle, RuntimeResult};
use crate::limits;

/// Shorter results are plain lists, which are faster to read.
const MIN_SLICE_LENGTH: usize = 64;
const BUFFER_HEADER_LENGTH: usize = 3;
/// Replaces `used_start` or `used_end` once a buffer has been reallocated, so that it is reallocated only once.
const REALLOCATED: i64 = -1;

impl Heap {
    /// Returns the indices in `cells` of the items of `slice`.
    #[cold]
    pub(super) fn get_slice_range(&self, slice: usize) -> Range<usize> {
        let start = self.cells[slice + 1] as usize;
        start..start + self.cells[slice].unsigned_abs() as usize
    }

    pub(super) fn concatenate_lists(&mut self, left: ListHandle, right: ListHandle) -> RuntimeResult<ListHandle> {
        let (left_range, right_range) = (self.get_item_range(left), self.get_item_range(right));
        let item_count = left_range.len() + right_range.len();
        if item_count > limits::LIST_ITEMS {
            return Err(Self::create_list_limit_error());
        }
        // Interning compares plain lists only.
        if item_count < MIN_SLICE_LENGTH || self.is_interning() {
            let word = self.cells.len();
            self.cells.push(0);
            self.pending_steps += left_range.len() as i64 / 4;
            self.cells.extend_from_within(left_range);
            self.cells.extend_from_within(right_range);
            return self.finish_list(word);
        }

        let is_append = left_range.len() >= right_range.len();
        let (longer, added) = if is_append { (left, right_range.clone()) } else { (right, left_range.clone()) };
        let mut spare_count = 0;
        if self.cells[longer.0 as usize] < 0 {
            let buffer = self.cells[longer.0 as usize + 2] as usize;
            let (bound_index, bound) =
                if is_append { (buffer + 1, left_range.end) } else { (buffer, right_range.start) };
            if self.cells[bound_index] == bound as i64 {
                if is_append && bound + added.len() <= self.cells[buffer + 2] as usize {
                    self.cells[bound_index] += added.len() as i64;
                    self.cells.copy_within(added.clone(), bound);
                    return self.push_slice(buffer, left_range.start, item_count, added.len());
                }
                if !is_append && buffer + BUFFER_HEADER_LENGTH + added.len() <= bound {
                    self.cells[bound_index] -= added.len() as i64;
                    self.cells.copy_within(added.clone(), bound - added.len());
                    return self.push_slice(buffer, bound - added.len(), item_count, added.len());
                }
                (self.cells[bound_index], spare_count) = (REALLOCATED, item_count / 4);
            }
        }

        let buffer = self.cells.len();
        let start = buffer + BUFFER_HEADER_LENGTH + spare_count;
        let capacity_end = start + item_count + spare_count;
        self.cells.extend([start, start + item_count, capacity_end].map(|index| index as i64));
        self.cells.resize(start, 0);
        self.cells.extend_from_within(left_range);
        self.cells.extend_from_within(right_range);
        self.cells.resize(capacity_end, 0);
        self.push_slice(buffer, start, item_count, capacity_end - buffer)
    }

    /// Returns `list` without `item`, which it contains at most once. Removing the first item of a long list takes
    /// constant time.
    #[inline]
    pub fn remove_unique_item(&mut self, list: ListHandle, item: i64) -> RuntimeResult<ListHandle> {
        let range = self.get_item_range(list);
        if range.len() < MIN_SLICE_LENGTH || self.is_interning() {
            return self.filter_list(list, |other| other != item);
        }
        let position = self.cells[range.clone()].iter().position(|&other| other == item);
        self.pending_steps += position.unwrap_or(range.len()) as i64 / 8;
        let word = self.cells.len();
        match position {
            None => Ok(list),
            Some(0) => {
                // The slice gets an empty buffer of its own, so that it is never extended in place.
                self.cells.extend([REALLOCATED, REALLOCATED, 0]);
                self.push_slice(word, range.start + 1, range.len() - 1, 0)
            }
            Some(position) => {
                self.cells.push(0);
                self.cells.extend_from_within(range.start..range.start + position);
                self.cells.extend_from_within(range.start + position + 1..range.end);
                self.finish_list(word)
            }
        }
    }

    /// Allocates a slice header, and charges for the `written_count` cells that were written to `buffer`.
    fn push_slice(
        &mut self,
        buffer: usize,
        start: usize,
        item_count: usize,
        written_count: usize,
    ) -> RuntimeResult<ListHandle> {
        let slice = ListHandle(self.cells.len() as i64);
        self.cells.extend([-(item_count as i64), start as i64, buffer as i64]);
        self.charge_allocation(written_count * size_of::<i64>())?;
        Ok(slice)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn concatenation_never_changes_an_existing_list() {
        let mut heap = Heap::default();
        let mut lists: Vec<(ListHandle, Vec<i64>)> = vec![(ListHandle::default(), Vec::new())];
        for item in 0..1_000 {
            // Every seventh operand is an older version, whose neighboring cells are already in use.
            let (list, items) = lists[lists.len().saturating_sub(if item % 7 == 0 { 2 } else { 1 })].clone();
            let single = heap.alloc_list(&[item]).unwrap();
            lists.push(match item % 3 {
                0 => (heap.concatenate_lists(single, list).unwrap(), [vec![item], items].concat()),
                _ => (heap.concatenate_lists(list, single).unwrap(), [items, vec![item]].concat()),
            });
        }
        for (list, expected) in lists {
            assert_eq!(heap.get_items(list), expected);
            let indexed: Vec<i64> = (0..heap.get_length(list)).map(|index| heap.get_item(list, index)).collect();
            assert_eq!(indexed, expected);
            assert_eq!(heap.get_item(list, heap.get_length(list)), 0);
        }
    }

    #[test]
    fn removal_never_changes_an_existing_list() {
        let mut heap = Heap::default();
        let (list, single) = (heap.collect_list(0..100).unwrap(), heap.alloc_list(&[-1]).unwrap());
        for item in [0, 50, 99, 100] {
            let remainder = heap.remove_unique_item(list, item).unwrap();
            let extended = heap.concatenate_lists(single, remainder).unwrap();
            assert_eq!(heap.get_items(extended), Vec::from_iter((-1..100).filter(|&other| other != item)));
            assert_eq!(heap.get_items(list), Vec::from_iter(0..100));
        }
    }

    #[test]
    fn growth_at_both_ends_uses_linear_memory() {
        let mut heap = Heap::default();
        let (single, mut list) = (heap.alloc_list(&[1]).unwrap(), ListHandle::default());
        for _ in 0..limits::LIST_ITEMS / 2 {
            list = heap.concatenate_lists(list, single).unwrap();
            list = heap.concatenate_lists(single, list).unwrap();
        }
        assert_eq!(heap.get_length(list) as usize, limits::LIST_ITEMS);
        assert!(heap.get_size_bytes() < 20 * size_of::<i64>() * limits::LIST_ITEMS);
        assert!(heap.concatenate_lists(list, single).is_err());
    }
}
