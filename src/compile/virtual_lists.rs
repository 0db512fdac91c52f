//! Virtual lists, which the specialized tier keeps as sequences of compile-time values and allocates only where they
//! escape. A filtered list keeps each item with a flag, so a loop over it is still compiled for each constant item.

use std::rc::Rc;

use super::Compiler;
use super::builder::{Destination, JoinPoint, Label};
use super::iteration::ItemStream;
use super::numbers::Predicate;
use super::operand::{Operand, Val};
use crate::bytecode::Op;
use crate::program::{Comparison, Type};
use crate::value::{ListHandle, Operation};

/// The maximum number of items of a constant list or range that become separate segments.
pub const MAX_EXPANDED_ITEMS: usize = 32;
/// `contains` on a constant list of at most this many items is compiled to comparisons.
const MAX_COMPARED_ITEMS: usize = 3;

/// A part of a virtual list. None of its operands is volatile.
#[derive(Clone, Copy, Debug)]
#[expect(clippy::large_enum_variant, reason = "most segments are items, and a box is not `Copy`")]
pub enum Segment {
    /// One item, which is in the list if `is_absent` is 0.
    Item { value: Val, is_absent: Operand },
    /// The items of an allocated list.
    Items(Operand),
}

impl Segment {
    pub fn from_item(value: Val) -> Self {
        Self::Item { value, is_absent: Operand::ZERO }
    }

    pub fn from_constant(word: i64) -> Self {
        Self::from_item(Operand::from_constant(word).into())
    }
}

#[derive(Clone, Debug)]
pub struct VirtualList {
    pub segments: Rc<[Segment]>,
    pub size: usize,
}

/// The body of a loop. It receives the item and a label that continues with the next item.
pub type LoopBody<'b, C> = &'b mut dyn FnMut(&mut C, Val, Label);

/// The body of `where` or `map`. It jumps to the label to drop the item, and otherwise returns the item's replacement,
/// or `None` to keep it.
pub type ElementBody<'b, C> = &'b mut dyn FnMut(&mut C, Val, Label) -> Option<Val>;

impl Compiler<'_, '_> {
    pub fn push_list(&mut self, segments: Vec<Segment>) -> Val {
        let get_size = |segment: &Segment| match *segment {
            Segment::Item { value, .. } => self.get_virtual_size(value),
            Segment::Items(_) => 1,
        };
        let size = 1 + segments.iter().map(get_size).sum::<usize>();
        self.virtual_lists.push(VirtualList { segments: segments.into(), size });
        Val::List(self.virtual_lists.len() - 1)
    }

    /// Returns the list of `segments` in its simplest form.
    fn create_list(&mut self, segments: Vec<Segment>) -> Val {
        if let [Segment::Items(list)] = segments[..] {
            return list.into();
        }
        let list = self.push_list(segments);
        self.settle_virtual_value(list)
    }

    /// Compiles a list literal of the evaluated `items`.
    pub fn compile_list_literal(&mut self, items: Vec<Val>) -> Val {
        let segments: Vec<Segment> =
            items.into_iter().map(|item| Segment::from_item(self.lower_element(item))).collect();
        if self.is_specialized_tier() { self.create_list(segments) } else { self.allocate_items(&segments).into() }
    }

    /// Compiles the concatenation of the lists `a` and `b` to a virtual list.
    pub fn concatenate_virtual_lists(&mut self, a: Val, b: Val) -> Val {
        let mut segments = Vec::new();
        for list in [a, b] {
            match self.get_known_segments(list) {
                Some(known_segments) => segments.extend(known_segments),
                None => {
                    let list = self.materialize_word(list);
                    segments.push(Segment::Items(self.snapshot_operand(list)));
                }
            }
        }
        self.create_list(segments)
    }

    /// Returns the segments of a virtual list or a short constant list.
    pub fn get_known_segments(&self, list: Val) -> Option<Vec<Segment>> {
        match list {
            Val::List(index) => Some(self.virtual_lists[index].segments.to_vec()),
            Val::Word(word) => {
                let items = self.heap.get_items(ListHandle(word.as_constant()?));
                (items.len() <= MAX_EXPANDED_ITEMS).then(|| items.iter().copied().map(Segment::from_constant).collect())
            }
            _ => None,
        }
    }

    /// Returns each item of `list` with its `is_absent` flag, if no segment is an allocated list.
    pub fn get_known_items(&self, list: Val) -> Option<Vec<(Val, Operand)>> {
        let to_item =
            |segment| if let Segment::Item { value, is_absent } = segment { Some((value, is_absent)) } else { None };
        self.get_known_segments(list)?.into_iter().map(to_item).collect()
    }

    /// Returns the item of the virtual `list` at the one-based `position`, if that is known.
    pub fn peek_item(&self, list: Val, position: Val) -> Option<Val> {
        let (Val::List(_), Val::Word(position)) = (list, position) else { return None };
        let items = self.get_known_items(list)?;
        let items = items.get(..usize::try_from(position.as_constant()?).ok()?)?;
        items.iter().all(|(_, is_absent)| is_absent.as_constant() == Some(0)).then_some(items.last()?.0)
    }

    /// Emits the allocation of the list of `segments`.
    pub fn allocate_list(&mut self, segments: &[Segment]) -> Operand {
        let mut list = None;
        for run in segments.chunk_by(|a, b| matches!((a, b), (Segment::Item { .. }, Segment::Item { .. }))) {
            let part = if let [Segment::Items(part)] = *run { part } else { self.allocate_items(run) };
            list = Some(list.map_or(part, |list| self.compile_operation(Operation::ConcatLists, list, part)));
        }
        list.unwrap_or(Operand::ZERO)
    }

    /// Emits the allocation of a list of `segments`, which are all single items.
    fn allocate_items(&mut self, segments: &[Segment]) -> Operand {
        let items = segments.iter().filter_map(|segment| match *segment {
            Segment::Item { value, is_absent } if is_absent.low <= 0 => Some((value, is_absent)),
            _ => None,
        });
        if items.clone().all(|(_, is_absent)| is_absent.as_constant().is_some()) {
            let words: Vec<Operand> = items.map(|(value, _)| self.materialize_word(value)).collect();
            return self.compile_list(&words);
        }
        let height = self.emit_with_result(|dst| Op::StackHeight { dst }).slot;
        for (value, is_absent) in items {
            self.compile_when(Predicate::new_nonzero(is_absent).to_negated(), |this| {
                let word = this.materialize_word(value);
                this.emit_pushes(&[word]);
            });
        }
        self.emit_with_result(|dst| Op::BuildListFrom { dst, height })
    }

    /// Calls `compile` for each of `segments`, with an equal share of the current call context.
    fn for_each_segment(&mut self, segments: &[Segment], mut compile: impl FnMut(&mut Self, Segment)) {
        let share = self.scope.context.divide_among(segments.len());
        let context = std::mem::replace(&mut self.scope.context, share);
        segments.iter().for_each(|&segment| compile(self, segment));
        self.scope.context = context;
    }

    /// Compiles `body` for each of `segments`, which are those of `items`.
    pub fn compile_unrolled_loop(&mut self, items: &ItemStream<'_>, segments: &[Segment], body: LoopBody<'_, Self>) {
        self.for_each_segment(segments, |this, segment| match segment {
            Segment::Item { value, is_absent } => this.compile_iteration(items, value, is_absent, body),
            Segment::Items(list) => this.compile_list_loop(items, list, body),
        });
    }

    /// Compiles the allocation of a list of the elements for the items over which `compile_loop` iterates. They
    /// come from `source`, if that is given.
    pub fn collect_elements(
        &mut self,
        source: Option<Operand>,
        compile_element: ElementBody<'_, Self>,
        compile_loop: impl FnOnce(&mut Self, LoopBody<'_, Self>),
    ) -> Operand {
        let mut join = JoinPoint::new(Destination::Value);
        if let Some(source) = source.filter(|_| self.is_specialized_tier()) {
            let is_empty = Predicate::new_nonzero(source).to_negated();
            self.compile_when(is_empty, |this| this.jump_to_join(&mut join, Operand::ZERO.into()));
        }
        let height = self.emit_with_result(|dst| Op::StackHeight { dst }).slot;
        compile_loop(self, &mut |this, item, next| {
            let element = compile_element(this, item, next).unwrap_or(item);
            let word = this.materialize_word(element);
            this.emit_pushes(&[word]);
        });
        let list = self.emit_with_result(|dst| Op::BuildListFrom { dst, height });
        let list = self.finish_join(join, list.into());
        self.materialize_word(list)
    }

    /// Compiles the length of the virtual `list`. A length of `stop_at` or more may be replaced by `stop_at`.
    pub fn count_virtual_items(&mut self, list: Val, stop_at: Option<i64>) -> Operand {
        let (mut join, mut count) = (JoinPoint::new(Destination::Value), Operand::ZERO);
        for segment in self.get_known_segments(list).unwrap_or_default() {
            let (is_present, length) = match segment {
                Segment::Item { is_absent, .. } => (Predicate::new_nonzero(is_absent).to_negated(), None),
                Segment::Items(list) => (Predicate::new_nonzero(list), Some(list)),
            };
            if stop_at == Some(1) {
                self.compile_when(is_present, |this| this.jump_to_join(&mut join, Operand::TRUE.into()));
                continue;
            }
            let length = match length {
                Some(list) => self.compile_list_length(list).into(),
                None => self.compile_predicate(is_present, Destination::Value),
            };
            let length = self.materialize_word(length);
            count = self.compile_add(count, length);
        }
        let count = self.finish_join(join, count.into());
        self.materialize_word(count)
    }

    /// Compiles `where` or `map` over `segments`, which are those of `items`, to a virtual list.
    pub fn transform_segments(
        &mut self,
        items: &ItemStream<'_>,
        segments: &[Segment],
        compile_element: ElementBody<'_, Self>,
    ) -> Val {
        let mut results = Vec::new();
        self.for_each_segment(segments, |this, segment| match segment {
            Segment::Item { value, is_absent } => {
                let (mut join, mut is_kept) = (JoinPoint::new(Destination::Value), false);
                this.compile_iteration(items, value, is_absent, &mut |this, item, next| {
                    let replacement = compile_element(this, item, next);
                    is_kept = replacement.is_none();
                    let element = replacement.map_or(Val::NOTHING, |element| this.snapshot_value(element));
                    let singleton = this.push_list(vec![Segment::from_item(element)]);
                    this.jump_to_join(&mut join, singleton);
                });
                let optional = this.finish_join(join, Operand::ZERO.into());
                let elements = this.get_known_items(optional).into_iter().flatten();
                results.extend(elements.map(|(element, is_absent)| Segment::Item {
                    value: if is_kept { value } else { element },
                    is_absent,
                }));
            }
            Segment::Items(list) => {
                let compile_loop =
                    |this: &mut Self, body: LoopBody<'_, Self>| this.compile_list_loop(items, list, body);
                results.push(Segment::Items(this.collect_elements(Some(list), compile_element, compile_loop)));
            }
        });
        self.create_list(results)
    }

    /// Compiles `list.contains(item)` to comparisons, if the items are known and few, or all constant like `item`.
    pub fn try_unroll_contains(&mut self, list: Val, item: Val, ty: &Type) -> Option<Val> {
        let items = self.get_known_items(list).filter(|_| self.is_specialized_tier())?;
        let is_cheap = items.is_empty() || ty.is_immediate() && items.len() <= MAX_COMPARED_ITEMS;
        if !(is_cheap || self.is_constant_value(list) && self.is_constant_value(item)) {
            return None;
        }
        let mut join = JoinPoint::new(Destination::Value);
        for (candidate, is_absent) in items {
            self.compile_when(Predicate::new_nonzero(is_absent).to_negated(), |this| {
                let is_equal = this.compile_comparison(Comparison::Equal, candidate, item, ty);
                this.compile_when(is_equal, |this| this.jump_to_join(&mut join, Operand::TRUE.into()));
            });
        }
        Some(self.finish_join(join, Operand::ZERO.into()))
    }
}
