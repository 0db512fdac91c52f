//! Compiles iteration over lists, with loop fusion and unrolling. A list that is only iterated is never materialized.

use super::Compiler;
use super::builder::{Destination, Label};
use super::calls::{Scope, count_nodes};
use super::numbers::Predicate;
use super::operand::{Operand, Val};
use super::virtual_lists::{LoopBody, MAX_EXPANDED_ITEMS, Segment};
use crate::bytecode::{Op, Pc, Query, QueryScope, Slot, global, header};
use crate::program::*;

/// The maximum number of iterations of an unrolled loop, outside the specialized tier.
const MAX_UNROLL_COUNT: usize = 12;
/// A body size that prevents a loop of more than one iteration from being unrolled.
pub const NO_UNROLL: usize = usize::MAX / 64;

/// A lazy sequence: a source, and the filters to apply during iteration.
#[derive(Clone)]
pub struct ItemStream<'e> {
    pub source: ItemSource,
    /// An item to skip.
    pub excluded_item: Option<Operand>,
    /// Whether to skip the squares that the current search has visited.
    pub skips_visited: bool,
    pub filters: Vec<Filter<'e>>,
    /// The variables that the loop body assigns.
    pub assigned_variables: Vec<Val>,
    /// Whether the loop body is known to assign no stat.
    pub is_read_only: bool,
}

/// A `where` condition that each item must satisfy.
#[derive(Clone)]
pub struct Filter<'e> {
    pub item: LocalId,
    pub condition: &'e Expr,
    /// The scope in which to compile `condition`, if it differs from that of the iterating function.
    pub scope: Option<Scope>,
}

/// Each creature that may be in a list, with its `out` flag. It is in the list if the flag is 0.
type Candidates = Vec<(i64, Operand)>;

/// The statically known candidates of a creature list.
#[derive(Clone)]
pub struct StaticMembership {
    candidates: Candidates,
    /// The length of the list, if it is available without iterating.
    pub count: Option<Operand>,
}

#[derive(Clone)]
pub enum ItemSource {
    Range(Operand, Operand),
    List(Operand),
    /// A list, together with its static membership.
    KnownList(Operand, StaticMembership),
    /// See [`Val::Lazy`].
    Lazy(usize),
    /// A `Val::List`.
    Virtual(Val),
}

impl From<ItemSource> for ItemStream<'_> {
    fn from(source: ItemSource) -> Self {
        Self {
            source,
            excluded_item: None,
            skips_visited: false,
            filters: Vec::new(),
            assigned_variables: Vec::new(),
            is_read_only: false,
        }
    }
}

impl ItemStream<'_> {
    pub fn from_list(list: Operand) -> Self {
        ItemSource::List(list).into()
    }

    pub fn with_assigned_variable(&self, variable: Val) -> Self {
        Self { assigned_variables: vec![variable], ..self.clone() }
    }

    pub fn count_filter_nodes(&self) -> usize {
        self.filters.iter().map(|filter| count_nodes(filter.condition)).sum()
    }
}

impl<'p> Compiler<'p, '_> {
    /// Returns a stream of the integers from `first` to `last` inclusive.
    pub fn create_range_stream(&mut self, first: Operand, last: Operand) -> ItemStream<'static> {
        ItemSource::Range(self.snapshot_operand(first), self.snapshot_operand(last)).into()
    }

    /// Compiles `list` as a stream. `is_lazy` asserts that nothing rolls or changes during the iteration, so filters
    /// can be fused into it.
    pub fn compile_item_stream<'e>(&mut self, list: &'e Expr, is_lazy: bool) -> ItemStream<'e>
    where
        'p: 'e,
    {
        ItemStream { is_read_only: is_lazy, ..self.compile_stream_source(list, is_lazy) }
    }

    fn compile_stream_source<'e>(&mut self, list: &'e Expr, is_lazy: bool) -> ItemStream<'e>
    where
        'p: 'e,
    {
        if self.is_compiling_for_odds() && self.is_random_list(list) {
            return self.compile_random_stream(list, is_lazy);
        }
        if let ExprKind::Call(call) = &list.kind
            && let Some(items) = is_lazy.then(|| self.inline_rule_as_stream(call)).flatten()
        {
            return items;
        }
        match &list.kind {
            ExprKind::BuiltIn(BuiltIn::Range, bounds) => {
                let bounds = self.compile_operands(bounds);
                self.create_range_stream(bounds[0], bounds[1])
            }
            ExprKind::ListOperation { operation: ListOperation::Where, list, item, body }
                if is_lazy && self.get_max_effect(body) == Effect::Reads =>
            {
                let mut items = self.compile_item_stream(list, true);
                items.filters.push(Filter { item: *item, condition: body, scope: None });
                items
            }
            ExprKind::BuiltIn(built_in @ (BuiltIn::Foes(kind) | BuiltIn::Allies(kind)), subject) => {
                let subject = self.compile_operand(&subject[0]);
                let (subject, allied) = (self.snapshot_operand(subject), matches!(built_in, BuiltIn::Allies(_)));
                let list = self.compile_active_creatures(subject, *kind, allied, is_lazy);
                ItemStream { excluded_item: allied.then_some(subject), ..self.create_list_stream(list) }
            }
            _ => {
                let list = self.compile_value(list);
                self.create_list_stream(list)
            }
        }
    }

    /// Returns a stream over the evaluated `list`, keeping any static membership.
    pub fn create_list_stream(&mut self, list: Val) -> ItemStream<'static> {
        if let Val::Lazy(index) = list {
            return ItemSource::Lazy(index).into();
        }
        if let Val::KnownList(list, membership) = list {
            return ItemSource::KnownList(list, self.static_memberships[membership].clone()).into();
        }
        if let Val::List(_) = list {
            return ItemSource::Virtual(list).into();
        }
        let list = self.materialize_word(list);
        ItemStream::from_list(self.snapshot_operand(list))
    }

    /// Compiles the list of creatures of `kind` that are not out: those on the side of `subject` if `allied`, otherwise
    /// its foes. If the sides are static, it also records the static membership, and dead-code elimination removes the
    /// unused form.
    pub fn compile_active_creatures(&mut self, subject: Operand, kind: KindId, allied: bool, is_lazy: bool) -> Val {
        let list = self.compile_creature_list(
            Some(subject),
            kind,
            if allied { QueryScope::OwnSide } else { QueryScope::Foes },
        );
        let Some(creatures) = self.find_static_creatures(subject, kind, allied) else { return list.into() };
        let to_candidate = |creature| {
            let out = self.emit_load(Some(Operand::from_constant(creature)), header::OUT).with_bounds(0, 1);
            (creature, if is_lazy { out } else { self.snapshot_operand(out) })
        };
        let candidates = creatures.iter().copied().map(to_candidate).collect();
        // The VM maintains the active count of each side.
        let side = self.get_static_sides().and_then(|sides| sides.iter().position(|side| *side == creatures));
        let count = side.map(|side| {
            self.snapshot_operand(
                Operand::from_state_offset(global::ACTIVE_COUNTS + side as u32).with_bounds(0, creatures.len() as i64),
            )
        });
        self.static_memberships.push(StaticMembership { candidates, count });
        Val::KnownList(list, self.static_memberships.len() - 1)
    }

    /// Inlines a call of a read-only rule with one version as a stream, such as `rule targets = foes(Hero).where(…)`.
    /// Returns `None` if it cannot be inlined.
    fn inline_rule_as_stream(&mut self, call: &Call) -> Option<ItemStream<'p>> {
        let Callee::Routine(routine) = call.callee else { return None };
        let Routine { versions, hooks, category: RoutineCategory::Rule, .. } = &self.program[routine] else {
            return None;
        };
        let (&[id], []) = (&versions[..], &hooks[..]) else { return None };
        let function = &self.program[id];
        let mut is_simple = function.effect == Effect::Reads && call.arguments.len() == function.parameters.len();
        function.body.visit_preorder(&mut |expr| {
            is_simple &= !matches!(expr.kind, ExprKind::Return(_) | ExprKind::AssignLocal(..))
        });
        if !is_simple || !self.should_inline(id, None) {
            return None;
        }
        let (receiver, arguments) = self.compile_arguments(call);
        let outer = self.enter_function_scope(id, receiver);
        arguments.into_iter().for_each(|(index, value)| self.scope.locals[index] = value);
        let mut items = self.compile_item_stream(&function.body, true);
        let inner = std::mem::replace(&mut self.scope, outer);
        items.filters.iter_mut().for_each(|filter| _ = filter.scope.get_or_insert_with(|| inner.clone()));
        Some(items)
    }

    /// Returns the creatures of each side, if they never change and are already populated at this point.
    fn get_static_sides(&self) -> Option<&[Vec<i64>]> {
        self.addresses
            .sides
            .as_deref()
            .filter(|_| self.should_specialize() && !self.scope.flags.is_initializing && !self.builder.is_speculative)
    }

    /// Returns the creatures of `kind` on the side of `subject` if `allied`, or on the other sides, provided that they
    /// are statically known.
    fn find_static_creatures(&self, subject: Operand, kind: KindId, allied: bool) -> Option<Vec<i64>> {
        let sides = self.get_static_sides()?;
        let mut side_indices = subject.get_class_range().map(|class| {
            sides.iter().position(|side| {
                side.iter().any(|&candidate| Some(candidate) == self.addresses.singletons[class as usize])
            })
        });
        let own_side = side_indices.next()?;
        let selected =
            sides.iter().enumerate().filter(|&(side, _)| (Some(side) == own_side) == allied).flat_map(|(_, side)| side);
        side_indices.all(|side| side == own_side).then(|| self.filter_by_kind(selected, kind))
    }

    /// Returns those of the fixed-offset `creatures` that are of `kind`.
    fn filter_by_kind<'a>(&self, creatures: impl Iterator<Item = &'a i64>, kind: KindId) -> Vec<i64> {
        creatures
            .copied()
            .filter(|candidate| {
                self.layout.kind_classes[kind.index()].contains(&self.addresses.class_by_offset[candidate])
            })
            .collect()
    }

    /// Compiles the list of creatures of `kind` in `scope_kind` relative to `creature`. A list of all sides is a
    /// constant if the sides are static.
    pub fn compile_creature_list(
        &mut self,
        creature: Option<Operand>,
        kind: KindId,
        scope_kind: QueryScope,
    ) -> Operand {
        if let Some(sides) = self.get_static_sides().filter(|_| scope_kind == QueryScope::AllSides) {
            let creatures: Vec<Operand> =
                self.filter_by_kind(sides.iter().flatten(), kind).into_iter().map(Operand::from_constant).collect();
            return self.compile_list(&creatures);
        }
        self.emit_query(creature, Query { classes: self.layout.kind_classes[kind.index()].clone(), scope: scope_kind })
    }

    /// Emits a `FindCreatures` op for a query relative to `creature`. Returns the empty list if the query has no
    /// classes.
    pub fn emit_query(&mut self, creature: Option<Operand>, query: Query) -> Operand {
        if query.classes.is_empty() {
            return Operand::ZERO;
        }
        let (creature, query) =
            (self.materialize_slot(creature.unwrap_or(Operand::ZERO)), self.queries.insert_full(query).0 as u32);
        self.emit_with_result(|dst| Op::FindCreatures { dst, creature, query })
    }

    /// Compiles `body` for each of `items`, unrolling a short constant sequence. `size` is the body's estimated node
    /// count. `body` receives the item and a label that continues with the next item.
    pub fn compile_for_each(
        &mut self,
        items: &ItemStream<'_>,
        size: usize,
        mut body: impl FnMut(&mut Self, Operand, Label),
    ) {
        self.compile_for_each_value(items, size, &mut |this, item, next| {
            let item = this.materialize_word(item);
            body(this, item, next)
        });
    }

    /// The same as [`Compiler::compile_for_each`], but an item may be virtual.
    pub fn compile_for_each_value(&mut self, items: &ItemStream<'_>, size: usize, body: LoopBody<'_, Self>) {
        if let Some(segments) = self.find_unrolled_segments(items, size) {
            return self.compile_unrolled_loop(items, &segments, body);
        }
        match items.source {
            ItemSource::Range(first, last) => {
                let initial_counter = self.compile_subtract(first, Operand::from_constant(1));
                let (counter, last_slot) = (self.create_variable(initial_counter).slot, self.materialize_slot(last));
                let item = Operand::new(counter).with_bounds(first.low, last.high.max(first.low));
                self.compile_item_loop(items, counter, item, body, |to| Op::IncrementAndLoop {
                    counter,
                    last: last_slot,
                    cost: 0,
                    to,
                });
            }
            ItemSource::List(list) | ItemSource::KnownList(list, _) => self.compile_list_loop(items, list, body),
            ItemSource::Lazy(index) => {
                let visit = &mut |this: &mut Self, item: Operand| {
                    this.compile_iteration(items, item.into(), Operand::ZERO, body)
                };
                self.compile_lazy_iteration(index, size + items.count_filter_nodes(), visit)
            }
            ItemSource::Virtual(list) => {
                let list = self.materialize_word(list);
                self.compile_list_loop(items, list, body);
            }
        }
    }

    /// Returns the segments of `items`, if a body of `size` nodes should be compiled for each.
    pub fn find_unrolled_segments(&self, items: &ItemStream<'_>, size: usize) -> Option<Vec<Segment>> {
        let segments: Vec<Segment> = match &items.source {
            &ItemSource::List(list) => self.get_known_segments(list.into())?,
            &ItemSource::Virtual(list) => self.get_known_segments(list)?,
            ItemSource::Lazy(_) => return None,
            ItemSource::Range(first, last) => {
                let (first, last) = first.as_constant().zip(last.as_constant())?;
                (first..=last).take(MAX_EXPANDED_ITEMS + 1).map(Segment::from_constant).collect()
            }
            ItemSource::KnownList(_, StaticMembership { candidates, .. }) => {
                let to_segment = |&(creature, is_absent): &(i64, Operand)| Segment::Item {
                    value: Operand::from_constant(creature).into(),
                    is_absent,
                };
                candidates.iter().map(to_segment).collect()
            }
        };
        let is_within_budget = if self.is_specialized_tier() {
            segments.len() <= MAX_EXPANDED_ITEMS
        } else {
            segments.len() <= MAX_UNROLL_COUNT && self.should_specialize()
        };
        let total_size = (size + items.count_filter_nodes()).saturating_mul(segments.len());
        (segments.len() <= 1 || is_within_budget && self.can_inline_size(total_size)).then_some(segments)
    }

    /// Compiles a loop that runs `body` for each item of the allocated `list` that passes the filters of `items`.
    pub fn compile_list_loop(&mut self, items: &ItemStream<'_>, list: Operand, body: LoopBody<'_, Self>) {
        let (list, index, item) =
            (self.materialize_slot(list), self.create_variable(Operand::ZERO).slot, self.allocate_register());
        self.compile_item_loop(items, index, Operand::new(item), body, |to| Op::NextItem {
            item,
            index,
            list,
            cost: 0,
            to,
        });
    }

    /// Compiles a loop in which the op from `build_latch` advances `counter` and `item`.
    fn compile_item_loop(
        &mut self,
        items: &ItemStream<'_>,
        counter: Slot,
        item: Operand,
        body: LoopBody<'_, Self>,
        build_latch: impl FnOnce(Pc) -> Op,
    ) {
        self.spill_variables(&items.assigned_variables);
        let iteration = |this: &mut Self| {
            this.compile_iteration(items, item.into(), Operand::ZERO, body);
            this.spill_variables(&items.assigned_variables);
        };
        if !items.is_read_only {
            self.forget_all_stats();
        }
        self.compile_read_only_loop(counter, iteration, build_latch);
    }

    /// Compiles `body` for one `item`. It is skipped if `is_absent` is not 0, or if `items` filters it out.
    pub fn compile_iteration(
        &mut self,
        items: &ItemStream<'_>,
        item: Val,
        is_absent: Operand,
        body: LoopBody<'_, Self>,
    ) {
        let next = self.create_label();
        self.emit_branch(Predicate::new_nonzero(is_absent), true, next);
        if let Some(excluded_item) = items.excluded_item {
            let item = self.materialize_word(item);
            self.emit_branch(Predicate::new_equal(item, excluded_item), true, next);
        }
        if items.skips_visited {
            let square = self.materialize_slot(item);
            self.emit_op(Op::JumpIfVisited { square, visited: true, to: next.0 });
        }
        for filter in &items.filters {
            let outer = filter.scope.clone().map(|scope| std::mem::replace(&mut self.scope, scope));
            self.compile_lambda(filter.item, item, filter.condition, Destination::Jump(false, next));
            outer.into_iter().for_each(|outer| self.scope = outer);
        }
        if !self.builder.is_unreachable {
            body(self, item, next);
        }
        self.bind_label(next);
    }

    /// Compiles the `body` of a list method with `local` bound to `item`. Rows matched in a read-only body are not
    /// narrated.
    pub fn compile_lambda(
        &mut self,
        local: LocalId,
        item: impl Into<Val>,
        body: &Expr,
        destination: Destination,
    ) -> Val {
        let outer = (self.scope.flags, std::mem::take(&mut self.scope.continues_after_end));
        self.scope.flags.suppresses_rows |= self.scenario.narrated && self.get_max_effect(body) == Effect::Reads;
        self.bind_local(local, item.into());
        let value = self.compile_expr(body, destination);
        (self.scope.flags, self.scope.continues_after_end) = outer;
        value
    }
}
