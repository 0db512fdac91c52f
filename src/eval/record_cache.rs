//! Interning of decoded records. A narrated fight passes the same few attacks and spells to thousands of actions.

use std::collections::VecDeque;
use std::sync::Arc;

use indexmap::IndexMap;
use rustc_hash::FxHashMap;

use crate::program::{Program, RecordId};
use crate::value::Value;

/// The number of distinct values that are kept for each record type.
const CAPACITY: usize = 32;

/// The fields of the most recently used values of each record type, newest first.
#[derive(Clone, Default)]
pub(super) struct RecordCache(FxHashMap<RecordId, VecDeque<Arc<IndexMap<String, Value>>>>);

impl RecordCache {
    /// Returns the `record` whose fields have `values`, sharing its fields with an equal recent one.
    pub fn intern_record(&mut self, program: &Program, record: RecordId, values: Vec<Value>) -> Value {
        let recent = self.0.entry(record).or_default();
        let index = recent.iter().position(|fields| fields.values().eq(&values));
        let fields = index.and_then(|index| recent.remove(index)).unwrap_or_else(|| {
            let names = program[record].fields.iter().map(|field| field.decl.name.clone());
            Arc::new(names.zip(values).collect())
        });
        recent.truncate(CAPACITY - 1);
        recent.push_front(Arc::clone(&fields));
        Value::Record { record: program[record].decl.name.clone(), fields }
    }
}
