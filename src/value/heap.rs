//! Where lists, records, checks, text, dice and large fractions live. No value in it ever changes.

use std::hash::BuildHasher;
use std::mem::take;
use std::ops::Range;
use std::sync::Arc;

use hashbrown::HashTable;
use indexmap::IndexSet;
use num_rational::BigRational;
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::texts::{StoredText, TEXT_OVERHEAD_BYTES};
use super::{CheckLayout, DiceHandle, ListHandle, Operation, RuntimeError, RuntimeResult, TextHandle};
use crate::diagnostic::format_thousands;
use crate::dice::Dice;
use crate::limits;

/// Dice and memoized dice operations survive a reset until there are this many, so that trials need not rebuild them.
const MAX_CACHED_DICE: usize = 20_000;

/// An arena of immutable values, addressed by word-sized handles.
#[derive(Clone, Debug)]
pub struct Heap {
    /// A plain list is its length, then its items. A negative length marks a slice: see [`super::concatenation`].
    pub(super) cells: Vec<i64>,
    pub(super) texts: Vec<StoredText>,
    /// The storage of long concatenated texts: see [`super::texts`].
    pub(super) text_buffers: Vec<String>,
    /// The number of `text_buffers` that outlive a reset. They never grow, so that no trial affects the next.
    pub(super) sealed_buffer_count: usize,
    fractions: Vec<BigRational>,
    dice: IndexSet<Dice, FxBuildHasher>,
    /// Memoized results of dice operations, keyed by operation and operands.
    pub(super) dice_operation_cache: FxHashMap<(Operation, i64, i64), i64>,
    /// While this is `Some`, equal values get equal handles (hash consing).
    interner: Option<Box<Interner>>,
    /// The number of bytes allocated outside `cells`.
    other_bytes: usize,
    /// Steps that heap operations have consumed and that the VM has not yet deducted from its budget.
    pub pending_steps: i64,
}

/// The hash-consing tables, which map each value to its first handle.
#[derive(Clone, Debug, Default)]
struct Interner {
    cells: HashTable<usize>,
    texts: FxHashMap<Arc<str>, i64>,
    fractions: FxHashMap<BigRational, i64>,
}

/// The sizes of a heap's arenas at one point in time, to which the heap can be reset.
#[derive(Clone, Copy, Debug, Default)]
pub struct HeapMark {
    pub(crate) cells: usize,
    pub(crate) texts: usize,
    text_buffers: usize,
    pub(crate) fractions: usize,
    dice: usize,
    other_bytes: usize,
}

/// Copies the `items` that satisfy `is_kept` to the start of `output`, and returns their number. Each item is written and
/// then possibly overwritten, because a branch on `is_kept` would often be mispredicted.
#[inline(always)]
fn copy_filtered(items: impl Iterator<Item = i64>, output: &mut [i64], is_kept: impl Fn(i64) -> bool) -> usize {
    let mut kept_count = 0;
    for item in items {
        output[kept_count] = item;
        kept_count += usize::from(is_kept(item));
    }
    kept_count
}

impl Default for Heap {
    fn default() -> Self {
        Self {
            cells: vec![0],
            texts: vec![StoredText::Owned("".into())],
            text_buffers: Vec::new(),
            sealed_buffer_count: 0,
            fractions: Vec::new(),
            dice: [Dice::default()].into_iter().collect(),
            dice_operation_cache: FxHashMap::default(),
            interner: None,
            other_bytes: 0,
            pending_steps: 0,
        }
    }
}

impl Heap {
    /// Enables or disables hash consing for later allocations. Equal handles for equal values let equal states merge.
    pub fn set_interning(&mut self, enabled: bool) {
        self.interner = enabled.then(|| self.interner.take().unwrap_or_default());
    }

    pub(super) fn is_interning(&self) -> bool {
        self.interner.is_some()
    }

    /// Returns the current arena sizes, for [`Heap::reset_to`].
    pub fn get_mark(&self) -> HeapMark {
        HeapMark {
            cells: self.cells.len(),
            texts: self.texts.len(),
            text_buffers: self.text_buffers.len(),
            fractions: self.fractions.len(),
            dice: self.dice.len(),
            other_bytes: self.other_bytes,
        }
    }

    /// Frees the values allocated since `mark`, except cached dice. Interning must be disabled.
    pub fn reset_to(&mut self, mark: HeapMark) {
        self.cells.truncate(mark.cells);
        self.sealed_buffer_count = mark.text_buffers;
        if self.other_bytes != mark.other_bytes {
            self.texts.truncate(mark.texts);
            self.text_buffers.truncate(mark.text_buffers);
            self.fractions.truncate(mark.fractions);
            self.other_bytes = mark.other_bytes;
            if self.dice.len() - mark.dice + self.dice_operation_cache.len() > MAX_CACHED_DICE {
                self.dice.truncate(mark.dice);
                self.dice_operation_cache.clear();
            }
        }
    }

    /// Resets this heap to `mark`, keeping all dice. Returns a heap that holds the previous lists, text and fractions.
    pub(crate) fn split_off(&mut self, mark: HeapMark) -> Self {
        let (cells, texts, fractions) = (take(&mut self.cells), take(&mut self.texts), take(&mut self.fractions));
        let old = Self { cells, texts, text_buffers: take(&mut self.text_buffers), fractions, ..Self::default() };
        self.text_buffers = old.text_buffers[..mark.text_buffers].to_vec();
        self.sealed_buffer_count = mark.text_buffers;
        self.cells = old.cells[..mark.cells].to_vec();
        self.texts = old.texts[..mark.texts].to_vec();
        self.fractions = old.fractions[..mark.fractions].to_vec();
        self.other_bytes = mark.other_bytes + (self.dice.len() - mark.dice + self.dice_operation_cache.len()) * 128;
        old
    }

    /// Returns the approximate number of bytes allocated.
    #[inline]
    pub fn get_size_bytes(&self) -> usize {
        self.cells.len() * size_of::<i64>() + self.other_bytes
    }

    /// Records `bytes` allocated outside `cells`. Fails at the heap limit.
    pub(super) fn track_allocation(&mut self, bytes: usize) -> RuntimeResult<()> {
        self.other_bytes += bytes;
        self.charge_allocation(bytes)
    }

    /// Charges the steps for allocating `bytes`, and checks the heap limit.
    pub(super) fn charge_allocation(&mut self, bytes: usize) -> RuntimeResult<()> {
        self.pending_steps += 1 + bytes as i64 / 32;
        if self.get_size_bytes() > limits::HEAP_BYTES {
            let limit = limits::HEAP_BYTES >> 20;
            return Err(RuntimeError::from_limit_message(format!(
                "the rules made more than the limit of {limit} MiB of lists and text"
            )));
        }
        Ok(())
    }

    /// A list's items, a record's fields, or a check's words (see [`CheckLayout`]).
    #[inline]
    pub fn get_items(&self, list: ListHandle) -> &[i64] {
        &self.cells[self.get_item_range(list)]
    }

    #[inline]
    pub(super) fn get_item_range(&self, ListHandle(word): ListHandle) -> Range<usize> {
        let (start, length) = (word as usize + 1, self.cells[word as usize]);
        if length < 0 { self.get_slice_range(word as usize) } else { start..start + length as usize }
    }

    /// Returns the number of items in the list or record `list`.
    #[inline]
    pub fn get_length(&self, list: ListHandle) -> i64 {
        self.cells[list.0 as usize].wrapping_abs()
    }

    /// Returns the item at the zero-based `index` of the list or record `list`, or 0 if `index` is past the end.
    #[inline]
    pub fn get_item(&self, list: ListHandle, index: i64) -> i64 {
        // The length cell of a slice is negative, so slices take the second branch.
        if index < self.cells[list.0 as usize] {
            self.cells[(list.0 + 1 + index) as usize]
        } else {
            self.get_items(list).get(index as usize).copied().unwrap_or(0)
        }
    }

    /// Allocates a list or record of `items` and returns its handle. The empty list is 0.
    #[inline]
    pub fn alloc_list(&mut self, items: &[i64]) -> RuntimeResult<ListHandle> {
        if items.is_empty() {
            return Ok(ListHandle::default());
        }
        let word = self.cells.len();
        self.cells.push(0);
        self.cells.extend_from_slice(items);
        self.finish_list(word)
    }

    /// Pops the values above `height` from `stack`, and returns the handle of a list of them.
    #[inline(never)]
    pub fn pop_into_list(&mut self, stack: &mut Vec<i64>, height: usize) -> RuntimeResult<ListHandle> {
        let list = self.alloc_list(&stack[height..]);
        stack.truncate(height);
        list
    }

    /// Allocates a copy of `record` whose fields in `field_mask` are popped from `stack`, last field first.
    #[inline(never)]
    pub fn pop_into_record(
        &mut self,
        stack: &mut Vec<i64>,
        record: ListHandle,
        mut field_mask: u32,
    ) -> RuntimeResult<ListHandle> {
        let word = self.cells.len();
        self.cells.extend_from_within(record.0 as usize..self.get_item_range(record).end);
        while let Some(index) = field_mask.checked_ilog2() {
            field_mask ^= 1 << index;
            // The compiler passes the empty list for a record that is never read.
            if let (Some(value), Some(field)) = (stack.pop(), self.cells.get_mut(word + 1 + index as usize)) {
                *field = value;
            }
        }
        self.finish_list(word)
    }

    /// Allocates a list from the iterator `items` and returns its handle. Fails at the list length limit.
    pub fn collect_list(&mut self, items: impl IntoIterator<Item = i64>) -> RuntimeResult<ListHandle> {
        let word = self.cells.len();
        self.cells.push(0);
        self.cells.extend(items.into_iter().take(limits::LIST_ITEMS + 1));
        self.finish_list(word)
    }

    /// Allocates the list of the items of `list` that satisfy `is_kept`, and charges for the scan. Returns `list` if all
    /// do.
    #[inline(always)]
    pub fn filter_list(&mut self, list: ListHandle, is_kept: impl Fn(i64) -> bool) -> RuntimeResult<ListHandle> {
        let (range, word) = (self.get_item_range(list), self.cells.len());
        self.cells.resize(word + 1 + range.len(), 0);
        let (cells, output) = self.cells.split_at_mut(word + 1);
        let kept_count = copy_filtered(cells[range].iter().copied(), output, is_kept);
        self.pending_steps += output.len() as i64 / 4;
        if kept_count == output.len() {
            self.cells.truncate(word);
            return Ok(list);
        }
        self.cells.truncate(word + 1 + kept_count);
        self.finish_list(word)
    }

    /// Allocates the list of the words of the items of `parts` that satisfy `is_kept`, and charges for the scan.
    #[inline(always)]
    pub fn collect_filtered<T: Copy>(
        &mut self,
        parts: &[&[T]],
        to_word: impl Fn(T) -> i64,
        is_kept: impl Fn(i64) -> bool,
    ) -> RuntimeResult<ListHandle> {
        let (word, item_count) = (self.cells.len(), parts.iter().map(|part| part.len()).sum::<usize>());
        self.cells.resize(word + 1 + item_count, 0);
        self.pending_steps += item_count as i64;
        let mut end = word + 1;
        for part in parts {
            end += copy_filtered(part.iter().map(|&item| to_word(item)), &mut self.cells[end..], &is_kept);
        }
        self.cells.truncate(end);
        self.finish_list(word)
    }

    /// Completes the list that starts at cell `word`: checks the limits, stores its length and interns it. Returns its
    /// handle.
    pub(super) fn finish_list(&mut self, word: usize) -> RuntimeResult<ListHandle> {
        let count = self.cells.len() - word - 1;
        if count == 0 || count > limits::LIST_ITEMS {
            self.cells.truncate(word);
            return if count == 0 { Ok(ListHandle::default()) } else { Err(Self::create_list_limit_error()) };
        }
        self.cells[word] = count as i64;
        if let Some(shared) = &mut self.interner {
            let get_cells = |word: usize| &self.cells[word..=word + self.cells[word] as usize];
            let hash = |&word: &usize| FxBuildHasher.hash_one(get_cells(word));
            let canonical = *shared
                .cells
                .entry(hash(&word), |&other| get_cells(other) == get_cells(word), hash)
                .or_insert(word)
                .get();
            if canonical != word {
                self.cells.truncate(word);
                return Ok(ListHandle(canonical as i64));
            }
        }
        self.charge_allocation(count * size_of::<i64>())?;
        Ok(ListHandle(word as i64))
    }

    /// Creates the error for a list that exceeds `limits::LIST_ITEMS`.
    pub fn create_list_limit_error() -> Box<RuntimeError> {
        RuntimeError::from_limit_message(format!(
            "a list may have at most {} items",
            format_thousands(limits::LIST_ITEMS)
        ))
    }

    /// Allocates a check of `total` against `target`, and returns its handle.
    pub fn alloc_check(&mut self, natural: i64, total: i64, target: i64, under: bool) -> RuntimeResult<ListHandle> {
        self.alloc_list(&CheckLayout::from_roll(natural, total, target, under).into_words())
    }

    /// Allocates a string and returns its handle. The empty string is 0.
    pub fn alloc_text(&mut self, text: &str) -> RuntimeResult<TextHandle> {
        if text.len() > limits::TEXT_BYTES {
            return Err(RuntimeError::from_limit_message(format!(
                "a text may be at most {} MiB long",
                limits::TEXT_BYTES >> 20
            )));
        }
        if text.is_empty() {
            return Ok(TextHandle::default());
        }
        if let Some(&word) = self.interner.as_ref().and_then(|shared| shared.texts.get(text)) {
            return Ok(TextHandle(word));
        }
        self.track_allocation(text.len() + TEXT_OVERHEAD_BYTES)?;
        let (word, text) = (self.texts.len() as i64, Arc::<str>::from(text));
        if let Some(shared) = &mut self.interner {
            shared.texts.insert(text.clone(), word);
        }
        self.texts.push(StoredText::Owned(text));
        Ok(TextHandle(word))
    }

    /// Returns the dice expression for `handle`.
    #[inline]
    pub fn get_dice(&self, handle: DiceHandle) -> &Dice {
        &self.dice[handle.0 as usize]
    }

    /// Returns the handle of a dice expression, adding it if it is new. Dice are always interned.
    pub fn intern_dice(&mut self, dice: Dice) -> RuntimeResult<DiceHandle> {
        let bytes = size_of_val(dice.get_terms()) + 64;
        let (word, is_new) = self.dice.insert_full(dice);
        if is_new {
            self.track_allocation(bytes)?;
        }
        Ok(DiceHandle(word as i64))
    }

    /// Returns the heap-allocated fraction at `index`.
    pub(super) fn get_large_fraction(&self, index: usize) -> &BigRational {
        &self.fractions[index]
    }

    /// Stores `fraction` on the heap and returns its index.
    pub(super) fn alloc_large_fraction(&mut self, fraction: BigRational) -> RuntimeResult<i64> {
        let index = self.fractions.len() as i64;
        if let Some(shared) = &mut self.interner {
            let canonical = *shared.fractions.entry(fraction.clone()).or_insert(index);
            if canonical != index {
                return Ok(canonical);
            }
        }
        self.track_allocation((fraction.numer().bits() + fraction.denom().bits()) as usize / 8 + 96)?;
        self.fractions.push(fraction);
        Ok(index)
    }
}
