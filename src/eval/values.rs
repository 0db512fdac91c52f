//! Conversion between VM words and owned values.

use rustc_hash::FxHashMap;

use super::Vm;
use crate::bytecode::header;
use crate::limits;
use crate::program::{Record, Type};
use crate::value::{CreatureId, CreatureRef, DiceHandle, ListHandle, RuntimeError, RuntimeResult, TextHandle, Value};

impl Vm<'_> {
    /// Returns the id of `creature`, such as `ghouls`, `goblin_2` or `square(3, 1)`.
    pub fn get_creature_id(&self, creature: CreatureId) -> String {
        match (self.get_word(creature, header::SIDE), self.get_word(creature, header::COPY_NUMBER)) {
            _ if creature == CreatureId::ENCOUNTER => "nobody".into(),
            (header::ON_MAP, _) => format!("square{:?}", self.get_coordinates(creature)),
            (header::RETIRED, 0) => format!("retired_square_{}", self.get_word(creature, header::RANK)),
            (_, 0) => self.get_class(creature).id_prefix.clone(),
            (_, number) => format!("{}_{number}", self.get_class(creature).id_prefix),
        }
    }

    /// Returns the id and display name of `creature`. Without an assigned name, the name is derived from its class and
    /// copy number.
    pub fn get_creature_ref(&self, creature: CreatureId) -> CreatureRef {
        let id = self.get_creature_id(creature);
        if creature == CreatureId::ENCOUNTER {
            return CreatureRef { name: id.clone(), id };
        }
        let name = match self.heap.get_text(TextHandle(self.get_word(creature, header::NAME))) {
            "" => match (self.get_class(creature), self.get_word(creature, header::COPY_NUMBER)) {
                (class, _)
                    if class.label == class.id_prefix || self.get_word(creature, header::SIDE) == header::ON_MAP =>
                {
                    id.clone()
                }
                (class, 0) => class.label.clone(),
                (class, number) => format!("{} {number}", class.label),
            },
            assigned_name => assigned_name.into(),
        };
        CreatureRef { id, name }
    }

    /// Returns the creature with `id`, by linear search.
    pub fn find_creature(&self, id: &str) -> Option<CreatureId> {
        self.iter_creatures().find(|&creature| self.get_creature_id(creature) == id)
    }

    /// Converts `word`, of type `ty`, to an owned value. Fails at the step, nesting or size limit.
    pub fn decode_value(&mut self, word: i64, ty: &Type) -> RuntimeResult<Value> {
        self.decode_value_at_depth(word, ty, 0, &mut 0)
    }

    /// Converts `word` recursively at nesting `depth`, and adds its size to `total_bytes`.
    fn decode_value_at_depth(
        &mut self,
        word: i64,
        ty: &Type,
        depth: usize,
        total_bytes: &mut usize,
    ) -> RuntimeResult<Value> {
        self.heap.check_traversal_limits(depth)?;
        self.heap.pending_steps += 8;
        let program = self.code.program;
        let value = match ty {
            Type::Nothing | Type::Never => Value::Nothing,
            Type::Number => Value::Number(word),
            Type::Bool => Value::Bool(word != 0),
            Type::Fraction => Value::Fraction(self.heap.get_fraction(word)),
            Type::Text => Value::Text(self.heap.get_text(TextHandle(word)).into()),
            Type::Dice => Value::Dice(self.heap.get_dice(DiceHandle(word)).clone()),
            Type::Check => self.heap.get_check(ListHandle(word)).to_value(),
            Type::Choice(choice) => Value::Choice(
                program[*choice].words.get(word as usize).map(|word| word.name.clone()).unwrap_or_default(),
            ),
            Type::Creature(_) => Value::Creature(self.get_creature_ref(CreatureId(word))),
            Type::List(_) | Type::Record(_) => {
                let length = self.heap.get_length(ListHandle(word));
                let mut parts = Vec::with_capacity(length as usize);
                for index in 0..length {
                    let item = self.heap.get_item(ListHandle(word), index);
                    let item_type = ty.get_element_type(program, index as usize);
                    parts.push(self.decode_value_at_depth(item, item_type, depth + 1, total_bytes)?);
                }
                let Type::Record(record) = ty else {
                    self.add_value_bytes(0, total_bytes)?;
                    return Ok(Value::List(parts));
                };
                let Record { decl, fields, .. } = &program[*record];
                let name_bytes: usize = fields.iter().map(|field| field.decl.name.len()).sum();
                self.add_value_bytes(decl.name.len() + name_bytes, total_bytes)?;
                return Ok(self.record_cache.intern_record(program, *record, parts));
            }
        };
        self.add_value_bytes(value.get_size_bytes(), total_bytes)?;
        Ok(value)
    }

    /// Adds one node that owns `node_bytes` to `total_bytes`, and checks the size limit. A node that the heap shares
    /// counts once per occurrence.
    fn add_value_bytes(&mut self, node_bytes: usize, total_bytes: &mut usize) -> RuntimeResult<()> {
        self.heap.pending_steps += node_bytes as i64 / 8;
        *total_bytes += size_of::<Value>() + node_bytes;
        if *total_bytes > limits::NARRATION_BYTES {
            let limit = limits::NARRATION_BYTES >> 20;
            return Err(RuntimeError::from_limit_message(format!(
                "written out, this value would pass the limit of {limit} MiB"
            )));
        }
        Ok(())
    }

    /// Converts `value` to a word, or fails if it is not of type `ty`.
    pub fn encode_value(&mut self, value: &Value, ty: &Type) -> RuntimeResult<i64> {
        self.encode_value_with_ids(value, ty, None)
    }

    /// Converts `value` to a word of type `ty`. `ids`, if it is `Some`, resolves creature ids without a linear search.
    pub(super) fn encode_value_with_ids(
        &mut self,
        value: &Value,
        ty: &Type,
        ids: Option<&FxHashMap<&str, CreatureId>>,
    ) -> RuntimeResult<i64> {
        let program = self.code.program;
        let create_type_error = || {
            RuntimeError::from_message(format!(
                "{} is not a `{}`",
                value.to_quoted_string(),
                ty.to_source_name(program)
            ))
        };
        match (value, ty) {
            (Value::Nothing, Type::Nothing | Type::Never) => Ok(0),
            (&Value::Number(number), Type::Number) => Ok(number),
            (&Value::Bool(boolean), Type::Bool) => Ok(boolean.into()),
            (Value::Fraction(fraction), Type::Fraction) => self.heap.alloc_fraction(fraction.clone()),
            (Value::Text(text), Type::Text) => Ok(self.heap.alloc_text(text)?.0),
            (Value::Dice(dice), Type::Dice) => Ok(self.heap.intern_dice(dice.clone())?.0),
            (&Value::Check { natural, total, target, under }, Type::Check) => {
                Ok(self.heap.alloc_check(natural, total, target, under)?.0)
            }
            (Value::Choice(word), Type::Choice(choice)) => program[*choice]
                .words
                .iter()
                .position(|candidate| candidate.name == *word)
                .map(|index| index as i64)
                .ok_or_else(create_type_error),
            (Value::Creature(creature_ref), Type::Creature(kind)) => {
                let creature = ids.map_or_else(
                    || self.find_creature(&creature_ref.id),
                    |ids| ids.get(creature_ref.id.as_str()).copied(),
                );
                creature
                    .filter(|&creature| self.is_instance_of(creature, *kind))
                    .map(|creature| creature.0)
                    .ok_or_else(create_type_error)
            }
            (Value::List(items), Type::List(item)) => {
                let words = items
                    .iter()
                    .map(|value| self.encode_value_with_ids(value, item, ids))
                    .collect::<RuntimeResult<Vec<i64>>>()?;
                Ok(self.heap.alloc_list(&words)?.0)
            }
            (Value::Record { fields, .. }, Type::Record(record)) => {
                let words = (program[*record].fields.iter())
                    .map(|field| {
                        self.encode_value_with_ids(
                            fields.get(&field.decl.name).ok_or_else(create_type_error)?,
                            &field.ty,
                            ids,
                        )
                    })
                    .collect::<RuntimeResult<Vec<i64>>>()?;
                Ok(self.heap.alloc_list(&words)?.0)
            }
            _ => Err(create_type_error()),
        }
    }
}
