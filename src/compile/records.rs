//! Compiles records. In the specialized tier a record is virtual (scalar replacement): its fields are compile-time
//! values, and it is allocated only where it escapes.

use std::rc::Rc;

use super::Compiler;
use super::builder::Destination;
use super::calls::CallTarget;
use super::operand::{Operand, Val};
use crate::bytecode::Op;
use crate::program::{Expr, RecordId};

/// The maximum number of values in a virtual record or list, counting nested ones. Values can share parts, so without a
/// limit the code that allocates one could be exponential in the size of the source.
pub const MAX_VIRTUAL_SIZE: usize = 200;

/// A record that is not allocated. None of its operands is volatile.
#[derive(Clone, Debug)]
pub struct VirtualRecord {
    /// The allocated record that supplies the fields that are `None`.
    pub base: Option<Operand>,
    pub fields: Rc<[Option<Val>]>,
    size: usize,
}

impl Compiler<'_, '_> {
    /// Compiles a record literal. Each field comes from `initializers`, or else from `base`, or else from its default.
    pub fn compile_record(&mut self, record: RecordId, base: Option<&Expr>, initializers: &[(usize, Expr)]) -> Val {
        let values = self.compile_values(base.into_iter().chain(initializers.iter().map(|(_, value)| value)));
        let mut values: Vec<Val> = values.into_iter().map(|value| self.lower_element(value)).collect();
        let (declared_fields, base) = (&self.program[record].fields, base.map(|_| values.remove(0)));
        let mut fields = match base {
            Some(Val::Record(index)) => self.virtual_records[index].fields.to_vec(),
            _ => vec![None; declared_fields.len()],
        };
        initializers.iter().zip(values).for_each(|(&(index, _), value)| fields[index] = Some(value));
        for (index, field) in declared_fields.iter().enumerate().filter(|_| base.is_none()) {
            if let Some(default) = field.default.filter(|_| fields[index].is_none()) {
                let arguments =
                    field.dependencies.iter().filter_map(|&position| fields[position]).enumerate().collect();
                let value =
                    self.compile_target_call(&CallTarget::from_function(default), None, arguments, Destination::Value);
                fields[index] = Some(self.lower_element(value));
            }
        }
        let base = base.and_then(|base| self.get_record_base(base));
        if !self.is_specialized_tier() {
            return self.allocate_record(base, &fields).into();
        }
        let record = self.push_record(base, fields);
        self.settle_virtual_value(record)
    }

    /// Returns `value` in the form in which a record or list holds it.
    pub fn lower_element(&mut self, value: Val) -> Val {
        if self.is_specialized_tier() { self.snapshot_value(value) } else { self.materialize_word(value).into() }
    }

    pub fn push_record(&mut self, base: Option<Operand>, fields: Vec<Option<Val>>) -> Val {
        let size = 1 + fields.iter().flatten().map(|&field| self.get_virtual_size(field)).sum::<usize>();
        self.virtual_records.push(VirtualRecord { base, fields: fields.into(), size });
        Val::Record(self.virtual_records.len() - 1)
    }

    pub fn get_virtual_size(&self, value: Val) -> usize {
        match value {
            Val::Record(index) => self.virtual_records[index].size,
            Val::List(index) => self.virtual_lists[index].size,
            _ => 1,
        }
    }

    /// Returns the new virtual `value`, or its word if it is constant or too large.
    pub fn settle_virtual_value(&mut self, value: Val) -> Val {
        if self.get_virtual_size(value) > MAX_VIRTUAL_SIZE || self.is_constant_value(value) {
            self.materialize_word(value).into()
        } else {
            value
        }
    }

    pub fn is_constant_value(&self, value: Val) -> bool {
        let is_constant = |word: Operand| word.as_constant().is_some();
        match value {
            Val::Word(word) | Val::Ratio(word, _) => is_constant(word),
            Val::Dice(dice, addend) => is_constant(dice) && is_constant(addend),
            Val::Check(parts) => parts.into_words().into_iter().all(is_constant),
            Val::Record(index) => {
                let VirtualRecord { base, fields, .. } = &self.virtual_records[index];
                base.is_none_or(is_constant) && fields.iter().flatten().all(|&field| self.is_constant_value(field))
            }
            Val::List(_) => self.get_known_items(value).is_some_and(|items| {
                items.into_iter().all(|(item, is_absent)| is_constant(is_absent) && self.is_constant_value(item))
            }),
            Val::Deferred(_) | Val::KnownList(..) | Val::Lazy(_) | Val::Variable(_) => false,
        }
    }

    /// Returns the allocated record that `record` is or that it updates, if there is one.
    pub fn get_record_base(&self, record: Val) -> Option<Operand> {
        match record {
            Val::Record(index) => self.virtual_records[index].base,
            Val::Word(word) => Some(word),
            _ => None,
        }
    }

    /// Returns field `index` of `record`, if that needs no op.
    pub fn peek_field(&mut self, record: Val, index: usize) -> Option<Val> {
        if let Val::Record(id) = record
            && let Some(field) = self.virtual_records[id].fields[index]
        {
            return Some(field);
        }
        let base = self.get_record_base(record).unwrap_or(Operand::ZERO);
        base.as_constant().map(|_| self.compile_get_item(base, index).into())
    }

    /// Compiles a read of field `index` of `record`.
    pub fn compile_record_field(&mut self, record: Val, index: usize) -> Val {
        self.peek_field(record, index).unwrap_or_else(|| {
            let base = self.get_record_base(record).unwrap_or(Operand::ZERO);
            self.compile_get_item(base, index).into()
        })
    }

    /// Emits the allocation of a record with `fields`, of which those that are `None` come from `base`.
    pub fn allocate_record(&mut self, base: Option<Operand>, fields: &[Option<Val>]) -> Operand {
        let mut words: Vec<Option<Operand>> =
            fields.iter().map(|field| field.map(|field| self.materialize_word(field))).collect();
        let get_all_words = |this: &mut Self, words: &[Option<Operand>]| -> Vec<Operand> {
            let base = base.unwrap_or(Operand::ZERO);
            (0..).zip(words).map(|(index, word)| word.unwrap_or_else(|| this.compile_get_item(base, index))).collect()
        };
        let template = match base {
            _ if words.len() > u32::BITS as usize => None,
            Some(base) if base.as_constant().is_none() => Some(base),
            // The constant fields go into a constant record, which is updated with the others.
            _ => {
                let all_words = get_all_words(self, &words);
                let constants: Vec<Operand> =
                    all_words.iter().map(|word| Operand::from_constant(word.as_constant().unwrap_or(0))).collect();
                let is_worthwhile = all_words.iter().any(|word| word.as_constant().is_some());
                words = all_words.into_iter().map(|word| word.as_constant().is_none().then_some(word)).collect();
                is_worthwhile.then(|| self.compile_list(&constants))
            }
        };
        let Some(template) = template else {
            let all_words = get_all_words(self, &words);
            return self.compile_list(&all_words);
        };
        let field_mask = (0..).zip(&words).filter(|(_, word)| word.is_some()).fold(0, |mask, (bit, _)| mask | 1 << bit);
        if field_mask == 0 {
            return template;
        }
        let record = self.materialize_slot(template);
        self.emit_pushes(&words.into_iter().flatten().collect::<Vec<_>>());
        self.emit_with_result(|dst| Op::UpdateRecord { dst, record, field_mask })
    }
}
