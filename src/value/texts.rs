//! Text concatenation in amortized constant time per added byte, so that `text += "…"` in a loop is linear.
//!
//! A long result is a prefix of a growable buffer. Only the prefix that covers the whole buffer extends it in place, so
//! texts stay immutable.

use std::sync::Arc;

use super::{Heap, RuntimeResult, TextHandle};
use crate::limits;

/// Shorter results are copied, and own their bytes.
const MIN_PREFIX_LENGTH: usize = 256;
/// The bytes that the heap counts for a text, in addition to its length.
pub(super) const TEXT_OVERHEAD_BYTES: usize = 48;

#[derive(Clone, Debug)]
pub(super) enum StoredText {
    Owned(Arc<str>),
    /// The first `length` bytes of `Heap::text_buffers[buffer]`.
    Prefix {
        buffer: usize,
        length: usize,
    },
}

impl Heap {
    /// Returns the string for `handle`.
    #[inline]
    pub fn get_text(&self, handle: TextHandle) -> &str {
        match self.texts[handle.0 as usize] {
            StoredText::Owned(ref text) => text,
            StoredText::Prefix { buffer, length } => &self.text_buffers[buffer][..length],
        }
    }

    pub(super) fn concatenate_texts(&mut self, left: TextHandle, right: TextHandle) -> RuntimeResult<TextHandle> {
        let length = self.get_text(left).len() + self.get_text(right).len();
        if !(MIN_PREFIX_LENGTH..=limits::TEXT_BYTES).contains(&length) || self.is_interning() {
            return self.alloc_text(&[self.get_text(left), self.get_text(right)].concat());
        }
        let suffix = self.get_text(right).to_owned();
        let buffer = match self.texts[left.0 as usize] {
            StoredText::Prefix { buffer, length }
                if buffer >= self.sealed_buffer_count && length == self.text_buffers[buffer].len() =>
            {
                buffer
            }
            _ => {
                self.track_allocation(length - suffix.len())?;
                self.text_buffers.push(self.get_text(left).to_owned());
                self.text_buffers.len() - 1
            }
        };
        self.track_allocation(suffix.len() + TEXT_OVERHEAD_BYTES)?;
        self.text_buffers[buffer].push_str(&suffix);
        self.texts.push(StoredText::Prefix { buffer, length });
        Ok(TextHandle(self.texts.len() as i64 - 1))
    }
}
