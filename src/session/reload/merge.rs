//! The three-way merge of one creature, or of the encounter's own fields.

use indexmap::IndexMap;
use num_rational::BigRational;
use rustc_hash::{FxHashMap, FxHashSet};

use super::draft::resize_pool;
use super::factory::{CreatureFactory, Origin, Overrides, Template};
use crate::dice::Dice;
use crate::eval::{CreatureSnapshot, FieldsSnapshot, PoolSnapshot};
use crate::narrate::is_private;
use crate::program::{FieldCategory, KindId, Type, is_synthetic_name};
use crate::session::CommandError;
use crate::value::Value;

/// The three versions of one value or set of fields.
#[derive(Clone, Copy)]
pub(super) struct Versions<'v, T> {
    /// As the old rules create it.
    pub base: &'v T,
    pub current: &'v T,
    /// As the new rules create it.
    pub fresh: &'v T,
}

/// What a merge could not take from one of its sides.
#[derive(Default)]
pub(super) struct Conflicts {
    /// The fields that changed in play, and the conditions, that the new rules cannot hold.
    pub lost_names: Vec<String>,
    /// The stats that referred to a creature that is gone.
    pub dangling_names: Vec<String>,
    /// The public stats that changed both in play and in the rules, with the value that was kept and the rules' value.
    pub kept_values: Vec<(String, Value, Value)>,
}

impl Conflicts {
    pub fn iter_lost_names(&self) -> impl Iterator<Item = &String> {
        self.lost_names.iter().chain(&self.dangling_names)
    }
}

/// The reason that a value does not fit the new rules.
#[derive(PartialEq, Eq)]
enum Mismatch {
    Type,
    AbsentCreature,
}

/// Merges state into the new rules, which are those of `factory`.
pub(super) struct Merger<'m, 'f, 'c> {
    pub factory: &'m mut CreatureFactory<'f, 'c>,
    /// The ids that a value may still refer to.
    pub kept_ids: FxHashSet<&'m str>,
}

fn get_numbers(value: &Value) -> Option<Vec<i64>> {
    let Value::List(items) = value else { return None };
    items.iter().map(|item| if let Value::Number(number) = item { Some(*number) } else { None }).collect()
}

/// For a list of counts of which some were spent, such as spell slots, returns `fresh` less what was spent.
fn subtract_spent_counts(base: &Value, current: &Value, fresh: &Value) -> Option<Value> {
    let (base, current, fresh) = (get_numbers(base)?, get_numbers(current)?, get_numbers(fresh)?);
    let is_spent = base.len() == current.len() && base.iter().zip(&current).all(|(base, it)| (0..=*base).contains(it));
    let spent_counts = base.iter().zip(&current).map(|(base, current)| base - current).chain(std::iter::repeat(0));
    let counts = fresh.iter().zip(spent_counts).map(|(count, spent)| Value::Number(count.saturating_sub(spent).max(0)));
    is_spent.then(|| Value::List(counts.collect()))
}

/// Keeps the loss of the pool or, if it does not start full, its amount.
fn merge_pool(Versions { base, current, fresh }: Versions<'_, PoolSnapshot>) -> PoolSnapshot {
    let max = fresh.max.saturating_add(current.max.saturating_sub(base.max)).max(0);
    match (current == base, base.current == base.max) {
        (true, _) => *fresh,
        (false, true) => resize_pool(*current, max),
        (false, false) => PoolSnapshot { current: current.current.min(max), max },
    }
}

fn merge_value<T: Clone + PartialEq>(base: &T, current: &T, fresh: &T) -> T {
    if current == base { fresh.clone() } else { current.clone() }
}

impl Merger<'_, '_, '_> {
    /// Converts `value` to the type `ty` of the new rules. A list loses the items that refer to an absent creature, and
    /// a record gains the defaults of its new fields.
    fn convert_value(&mut self, value: &Value, ty: &Type) -> Result<Value, Mismatch> {
        let program = self.factory.session.get_program();
        match (value, ty) {
            (Value::Number(_), Type::Number)
            | (Value::Fraction(_), Type::Fraction)
            | (Value::Bool(_), Type::Bool)
            | (Value::Text(_), Type::Text)
            | (Value::Dice(_), Type::Dice)
            | (Value::Check { .. }, Type::Check)
            | (Value::Nothing, Type::Nothing) => Ok(value.clone()),
            (&Value::Number(number), Type::Fraction) => Ok(Value::Fraction(BigRational::from_integer(number.into()))),
            (&Value::Number(number), Type::Dice) => Ok(Value::Dice(Dice::from_constant(number))),
            (Value::Choice(word), &Type::Choice(choice)) if program[choice].words.iter().any(|it| it.name == *word) => {
                Ok(value.clone())
            }
            (Value::Creature(creature), Type::Creature(_)) => match self.kept_ids.contains(creature.id.as_str()) {
                true => Ok(value.clone()),
                false => Err(Mismatch::AbsentCreature),
            },
            (Value::List(items), Type::List(item_type)) => {
                let items = items.iter().map(|item| self.convert_value(item, item_type));
                items.filter(|item| *item != Err(Mismatch::AbsentCreature)).collect::<Result<_, _>>().map(Value::List)
            }
            (Value::Record { fields, .. }, &Type::Record(record)) => {
                let (record, mut converted) = (&program[record], IndexMap::new());
                for field in &record.fields {
                    let value = match fields.get(&field.decl.name) {
                        Some(value) => self.convert_value(value, &field.ty)?,
                        None => self
                            .factory
                            .evaluate_record_default(field, &record.fields, &converted)
                            .ok_or(Mismatch::Type)?,
                    };
                    converted.insert(field.decl.name.clone(), value);
                }
                Ok(Value::Record { record: record.decl.name.clone(), fields: converted.into() })
            }
            _ => Err(Mismatch::Type),
        }
    }

    /// Converts the value of a synthetic stat, or returns `None` if it does not fit `ty`.
    pub fn convert_synthetic_value(&mut self, value: &Value, ty: &Type) -> Option<Value> {
        self.convert_value(value, ty).ok()
    }

    /// Merges the fields of a creature of `kind`, or of the encounter. Thresholds keep their values, which the evaluator
    /// then recomputes.
    pub fn merge_fields(
        &mut self,
        kind: Option<KindId>,
        Versions { base, current, fresh }: Versions<'_, FieldsSnapshot>,
        conflicts: &mut Conflicts,
    ) -> FieldsSnapshot {
        let program = self.factory.session.get_program();
        let fields = program.get_fields(kind).into_iter().map(|field| &program[field]);
        let fields: FxHashMap<&str, _> = fields.map(|field| (field.decl.name.as_str(), field)).collect();
        let mut merged = fresh.clone();
        for (name, value) in &current.stats {
            let (base, fresh) = (base.stats.get(name), fresh.stats.get(name));
            let field = fields.get(name.as_str()).filter(|it| matches!(it.category, FieldCategory::Stat { .. }));
            if is_synthetic_name(name) {
                merged.stats.extend(field.and(kind).map(|_| (name.clone(), value.clone())));
                continue;
            }
            if base == Some(value) {
                continue;
            }
            let changed_default = base.zip(fresh).filter(|(base, fresh)| base != fresh && *fresh != value);
            let remainder = changed_default.and_then(|(base, fresh)| subtract_spent_counts(base, value, fresh));
            match field.map(|field| self.convert_value(remainder.as_ref().unwrap_or(value), &field.ty)) {
                Some(Ok(value)) => {
                    let overridden = changed_default.filter(|_| remainder.is_none() && !is_private(name));
                    conflicts.kept_values.extend(overridden.map(|(_, it)| (name.clone(), value.clone(), it.clone())));
                    merged.stats.insert(name.clone(), value);
                }
                Some(Err(Mismatch::AbsentCreature)) => conflicts.dangling_names.push(name.clone()),
                Some(Err(Mismatch::Type)) | None => conflicts.lost_names.push(name.clone()),
            }
        }
        for (name, pool) in &current.pools {
            let is_pool = fields.get(name.as_str()).is_some_and(|it| matches!(it.category, FieldCategory::Pool { .. }));
            match (base.pools.get(name), fresh.pools.get(name)) {
                (Some(base), Some(fresh)) => merged.pools[name] = merge_pool(Versions { base, current: pool, fresh }),
                (Some(base), None) if base == pool => {}
                _ if is_pool => drop(merged.pools.insert(name.clone(), *pool)),
                _ => conflicts.lost_names.push(name.clone()),
            }
        }
        merged.steps.iter_mut().for_each(|(name, steps)| *steps = *current.steps.get(name).unwrap_or(steps));
        merged.thresholds.iter_mut().for_each(|(name, it)| *it = *current.thresholds.get(name).unwrap_or(it));
        merged
    }

    /// Merges a creature whose kind under the new rules is `kind`. It keeps its side and its part in the round.
    pub fn merge_creature(
        &mut self,
        kind: KindId,
        Versions { base, current, fresh }: Versions<'_, CreatureSnapshot>,
        conflicts: &mut Conflicts,
    ) -> CreatureSnapshot {
        let declarations = &self.factory.session.get_program().conditions;
        let (conditions, lost): (IndexMap<_, _>, IndexMap<_, _>) = current
            .conditions
            .clone()
            .into_iter()
            .partition(|(name, _)| declarations.iter().any(|it| it.name == *name));
        conflicts.lost_names.extend(lost.into_keys());
        let fields = Versions { base: &base.stats, current: &current.stats, fresh: &fresh.stats };
        CreatureSnapshot {
            name: merge_value(&base.name, &current.name, &fresh.name),
            kind: fresh.kind.clone(),
            traits: fresh.traits.clone(),
            entry: fresh.entry.clone(),
            initiative: merge_value(&base.initiative, &current.initiative, &fresh.initiative),
            stats: self.merge_fields(Some(kind), fields, conflicts),
            conditions,
            side: current.side.clone(),
            ..*current
        }
    }

    /// Returns the overrides of `origin` that apply to `template`. A roll whose source text has changed is dropped.
    pub fn convert_overrides(&mut self, origin: &Origin, template: Template) -> Overrides {
        let mut overrides = origin.overrides.clone();
        for (name, text) in &origin.rolled_texts {
            if self.factory.get_initializer_text(template, name).is_some_and(|new_text| new_text != *text) {
                overrides.swap_remove(name);
            }
        }
        let program = self.factory.session.get_program();
        for field in program.get_fields(Some(template.0)).into_iter().map(|field| &program[field]) {
            let Some(value) = overrides.get_mut(&field.decl.name) else { continue };
            if let Ok(converted) = self.convert_value(value, &field.ty) {
                *value = converted;
            }
        }
        overrides
    }

    /// Creates the creature `current` again as `template` with `overrides`. Returns the merged creature and its new
    /// initial fields.
    pub fn recreate_creature(
        &mut self,
        current: &CreatureSnapshot,
        origin: &Origin,
        template: Template,
        overrides: &Overrides,
        conflicts: &mut Conflicts,
    ) -> Result<(CreatureSnapshot, FieldsSnapshot), CommandError> {
        let fresh = self.factory.create_creature(template, current.number, overrides)?;
        let merged =
            self.merge_creature(template.0, Versions { base: &origin.base, current, fresh: &fresh }, conflicts);
        Ok((merged, fresh.stats))
    }
}
