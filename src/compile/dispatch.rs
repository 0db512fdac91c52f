//! Compiles dynamic dispatch on a creature's kind or class.

use super::Compiler;
use super::builder::{Destination, JoinPoint, Label};
use super::calls::MAX_SPECIALIZATIONS;
use super::numbers::Predicate;
use super::operand::{Operand, Val};
use crate::bytecode::{Op, header};
use crate::program::*;
use crate::value::RuntimeError;
use std::ops::Range;

impl Compiler<'_, '_> {
    /// Returns whether `creature` has more than `MAX_SPECIALIZATIONS` possible kinds.
    pub fn has_many_kinds(&self, creature: Operand) -> bool {
        self.iter_kinds_in(creature.get_class_range()).nth(MAX_SPECIALIZATIONS).is_some()
    }

    /// Iterates over the kinds of `classes`, each with its subrange of classes.
    pub fn iter_kinds_in(&self, classes: Range<u32>) -> impl Iterator<Item = (Range<u32>, KindId)> {
        let mut rest = classes;
        std::iter::from_fn(move || {
            let classes = self.layout.classes.get(rest.start as usize..rest.end as usize)?;
            let (start, kind) = (rest.start, classes.first()?.kind);
            rest.start += classes.partition_point(|other| other.kind == kind) as u32;
            Some((start..rest.start, kind))
        })
    }

    /// Groups the possible kinds of `holder` by `key`, calls `compile_arm` for each run of equal keys, and emits the
    /// dispatch. For the encounter (`None`), calls it once.
    pub fn dispatch_on_kind<K: PartialEq>(
        &mut self,
        holder: Option<Operand>,
        destination: Destination,
        key: impl Fn(Option<KindId>) -> K,
        mut compile_arm: impl FnMut(&mut Self, &K, Option<Operand>) -> Val,
    ) -> Val {
        let Some(creature) = holder else { return compile_arm(self, &key(None), None) };
        let mut ranges: Vec<(Range<u32>, K)> = Vec::new();
        self.iter_kinds_in(creature.get_class_range())
            .for_each(|(class_range, kind)| append_class_range(&mut ranges, class_range, key(Some(kind))));
        self.compile_class_switch(creature, destination, ranges, |this, key, creature| {
            compile_arm(this, key, Some(creature))
        })
    }

    /// The same as [`Compiler::dispatch_on_kind`], but each of `split_classes` gets an arm of its own.
    pub fn dispatch_with_split_classes<K: PartialEq>(
        &mut self,
        creature: Operand,
        split_classes: &[u32],
        destination: Destination,
        key: impl Fn(Option<KindId>) -> K,
        mut compile_arm: impl FnMut(&mut Self, &K, Option<Operand>) -> Val,
    ) -> Val {
        let mut ranges = Vec::new();
        for class in creature.get_class_range() {
            let kind = self.layout.classes[class as usize].kind;
            let key = (key(Some(kind)), split_classes.contains(&class).then_some(class));
            append_class_range(&mut ranges, class..class + 1, key);
        }
        self.compile_class_switch(creature, destination, ranges, |this, (key, _), creature| {
            compile_arm(this, key, Some(creature))
        })
    }

    /// Returns a predicate for whether `creature` has the trait `trait_id`: a constant for each kind, or its flag.
    pub fn compile_trait_test(&mut self, creature: Operand, trait_id: KindId) -> Predicate {
        let program = self.program;
        let find_trait = |kind: Option<KindId>| program.find_applied_trait(kind?, trait_id);
        let has_trait = self.dispatch_on_kind(
            Some(creature),
            Destination::Value,
            find_trait,
            |this, applied, holder| match applied.and_then(|applied| applied.flag) {
                Some(flag) => this.compile_field_read(holder, flag, Part::Value, Destination::Value),
                None => Operand::from_constant(applied.is_some().into()).into(),
            },
        );
        Predicate::new_nonzero(self.materialize_word(has_trait))
    }

    /// Groups the possible classes of `creature` by `key`, calls `compile_arm` for each run of equal keys, and emits
    /// the dispatch.
    pub fn dispatch_on_class<K: PartialEq>(
        &mut self,
        creature: Operand,
        key: impl Fn(u32) -> K,
        mut compile_arm: impl FnMut(&mut Self, &K, Operand),
    ) {
        let mut ranges = Vec::new();
        creature.get_class_range().for_each(|class| append_class_range(&mut ranges, class..class + 1, key(class)));
        self.compile_class_switch(creature, Destination::Discard, ranges, |this, key, creature| {
            compile_arm(this, key, creature);
            Val::NOTHING
        });
    }

    /// Emits a jump table or a comparison chain that selects among `ranges` by the class of `creature`, compiles each
    /// arm, and returns the merged value.
    fn compile_class_switch<K>(
        &mut self,
        creature: Operand,
        destination: Destination,
        ranges: Vec<(Range<u32>, K)>,
        mut compile_arm: impl FnMut(&mut Self, &K, Operand) -> Val,
    ) -> Val {
        self.enforce_op_limit();
        if self.builder.is_unreachable {
            return Val::NOTHING;
        }
        if ranges.is_empty() {
            self.emit_error(RuntimeError::from_message("there is no creature of this kind in the encounter"));
            return Val::NOTHING;
        }
        let labels: Vec<Label> = ranges.iter().map(|_| self.create_label()).collect();
        let classes = creature.get_class_range();
        if ranges.len() > 2 && classes.len() <= 4 * MAX_SPECIALIZATIONS.max(ranges.len()) {
            let slot = self.materialize_slot(creature);
            self.emit_op(Op::Switch { creature: slot, first: classes.start, count: classes.len() as u32 });
            for (&label, _) in labels
                .iter()
                .zip(&ranges)
                .flat_map(|(label, (class_range, _))| class_range.clone().map(move |class| (label, class)))
            {
                self.builder.is_unreachable = false;
                self.emit_jump(label);
            }
        } else if ranges.len() > 1 {
            let class = self.emit_load(Some(creature), header::CLASS);
            for (&label, (class_range, _)) in labels.iter().zip(&ranges).skip(1).rev() {
                self.emit_branch(
                    Predicate::new_less_or_equal(Operand::from_constant(class_range.start.into()), class),
                    true,
                    label,
                );
            }
        }
        let (mut join, mut value) = (JoinPoint::new(destination), Val::NOTHING);
        for (index, (label, (class_range, key))) in labels.into_iter().zip(ranges).enumerate() {
            if index > 0 {
                self.jump_to_join(&mut join, value);
            }
            self.bind_label(label);
            value = compile_arm(self, &key, self.narrow_classes(creature, class_range));
        }
        self.finish_join(join, value)
    }
}

/// Appends `classes` to `ranges`, extending the last range if it has the same `key`.
fn append_class_range<K: PartialEq>(ranges: &mut Vec<(Range<u32>, K)>, classes: Range<u32>, key: K) {
    match ranges.last_mut() {
        Some((class_range, last_key)) if *last_key == key => class_range.end = classes.end,
        _ => ranges.push((classes, key)),
    }
}
