//! Dependency analysis: what each formula reads, and therefore what must be recomputed after a change.

use std::cell::RefCell;
use std::collections::BTreeSet;
use std::rc::Rc;

use rustc_hash::{FxHashMap, FxHashSet};

use super::settings::{Settings, get_field_formulas, get_possible_versions, iter_root_expressions};
use crate::bytecode::Layout;
use crate::program::*;

/// A piece of mutable state that a formula can read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub enum Dependency {
    Field(FieldId),
    /// Only whether a pool is empty.
    Emptiness(FieldId),
    Condition(ConditionId),
    /// Side membership.
    Cast,
}

impl Dependency {
    /// Returns the dependencies that a change to this one may affect: itself and, for a field, its emptiness.
    fn get_affected(self) -> [Self; 2] {
        [self, if let Self::Field(pool) = self { Self::Emptiness(pool) } else { self }]
    }

    pub fn as_field(self) -> Option<FieldId> {
        if let Self::Field(field) | Self::Emptiness(field) = self { Some(field) } else { None }
    }
}

/// The state that a formula reads.
#[derive(Clone, Debug, Default)]
pub struct ReadSet {
    /// The dependencies on the formula's own holder: its creature, or the encounter.
    pub own: BTreeSet<Dependency>,
    /// The dependencies on any other holder.
    pub foreign: BTreeSet<Dependency>,
    pub entries: BTreeSet<EntryId>,
}

/// Selects the stored formulas to recompute.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum StaleFormulas {
    /// Those that depend, directly or transitively, on this dependency of their own holder.
    After(Dependency),
    /// Those that read another holder, and their dependents.
    Foreign,
    All,
}

/// The field dependencies of one kind, or of the encounter.
#[derive(Debug, Default)]
pub struct HolderDependencies {
    /// The fields in topological order: each follows those that it reads.
    pub order: Vec<FieldId>,
    /// The read set of each field's initializer.
    pub initializer_reads: FxHashMap<FieldId, ReadSet>,
    /// The pools, thresholds and `out` whose stored words must be kept current, in `order`, with their read sets.
    maintained: Vec<(FieldId, ReadSet)>,
}

/// The fields to recompute, in dependency order.
type RecomputePlan = Rc<[FieldId]>;

/// The dependency information of every kind in a scenario, with memoized recomputation plans.
pub struct FormulaDependencies<'p, 's> {
    program: &'p Program,
    settings: &'s Settings,
    holders: FxHashMap<Option<KindId>, HolderDependencies>,
    /// Everything that any maintained formula reads from another holder.
    pub foreign: BTreeSet<Dependency>,
    plans: RefCell<FxHashMap<(Option<KindId>, StaleFormulas), RecomputePlan>>,
}

impl<'p, 's> FormulaDependencies<'p, 's> {
    /// Analyzes the encounter and each kind that has a class in `layout`.
    pub fn new(program: &'p Program, settings: &'s Settings, layout: &Layout) -> Self {
        let mut formulas = Self {
            program,
            settings,
            holders: Default::default(),
            foreign: BTreeSet::new(),
            plans: Default::default(),
        };
        for kind in layout.classes.iter().map(|class| Some(class.kind)).chain([None]) {
            if !formulas.holders.contains_key(&kind) {
                let holder = formulas.analyze_holder(kind, layout);
                formulas.foreign.extend(holder.maintained.iter().flat_map(|(_, reads)| &reads.foreign));
                formulas.holders.insert(kind, holder);
            }
        }
        formulas
    }

    /// Returns the dependencies of `kind`, or of the encounter if it is `None`.
    pub fn get_holder(&self, kind: Option<KindId>) -> &HolderDependencies {
        &self.holders[&kind]
    }

    /// Returns whether a change to `dependency` can affect another holder's formula.
    pub fn has_foreign_readers(&self, dependency: Dependency) -> bool {
        dependency.get_affected().iter().any(|dependency| self.foreign.contains(dependency))
    }

    /// Returns whether any maintained formula reads a dependency that satisfies `predicate`.
    pub fn has_reader_matching(&self, predicate: impl Fn(Dependency) -> bool) -> bool {
        let reads = self.holders.values().flat_map(|holder| &holder.maintained);
        reads.flat_map(|(_, reads)| reads.own.iter().chain(&reads.foreign)).any(|&dependency| predicate(dependency))
    }

    /// Returns the fields of `kind` that `stale` selects, including transitive dependents, in dependency order.
    pub fn get_recompute_plan(&self, kind: Option<KindId>, stale: StaleFormulas) -> RecomputePlan {
        let mut plans = self.plans.borrow_mut();
        let plan = plans.entry((kind, stale)).or_insert_with(|| {
            let mut changed: BTreeSet<Dependency> =
                if let StaleFormulas::After(dependency) = stale { dependency.get_affected().into() } else { [].into() };
            let is_stale = |(field, reads): &&(FieldId, ReadSet)| {
                let is_stale = stale == StaleFormulas::All
                    || stale == StaleFormulas::Foreign && !reads.foreign.is_empty()
                    || !reads.own.is_disjoint(&changed);
                changed.extend(Dependency::Field(*field).get_affected().into_iter().filter(|_| is_stale));
                is_stale
            };
            self.get_holder(kind).maintained.iter().filter(is_stale).map(|&(field, _)| field).collect()
        });
        plan.clone()
    }

    /// Computes the field order and read sets of `kind`, or of the encounter if it is `None`.
    fn analyze_holder(&self, kind: Option<KindId>, layout: &Layout) -> HolderDependencies {
        let program = self.program;
        let mut fields = program.get_fields(kind);
        fields.sort_by_key(|&field| field == FieldId::OUT);
        let mut holder = HolderDependencies::default();
        for &field in &fields {
            let mut collector = ReadCollector::new(self, kind);
            collector.enqueue_formulas(field, true, &get_field_formulas(&program[field]));
            holder.initializer_reads.insert(field, collector.into_read_set());
        }
        let mut visited = FxHashSet::default();
        fields.iter().for_each(|&field| {
            visit_in_dependency_order(field, &holder.initializer_reads, &mut visited, &mut holder.order)
        });

        for &field in holder.order.iter().filter(|&&field| layout.get_field_offset(field).is_some()) {
            let routine = match program[field].category {
                FieldCategory::Stat { .. } => continue,
                FieldCategory::Pool { size: routine, .. }
                | FieldCategory::Every { step: routine, .. }
                | FieldCategory::When { condition: routine } => routine,
            };
            if program.resolve_live_formula(routine, kind).is_some() {
                let mut collector = ReadCollector::new(self, kind);
                collector.enqueue_formulas(field, true, &[routine]);
                let mut reads = collector.into_read_set();
                // The VM changes these fields for many creatures at once.
                let vm_managed = [FieldId::INITIATIVE, FieldId::ACTED].map(Dependency::Field);
                reads.foreign.extend(vm_managed.into_iter().filter(|dependency| reads.own.contains(dependency)));
                holder.maintained.push((field, reads));
            }
        }
        holder
    }

    /// Returns the transitive read set of `functions`, where `self` is a creature of `kind`.
    pub fn collect_reads(&self, kind: Option<KindId>, functions: impl IntoIterator<Item = FunctionId>) -> ReadSet {
        let mut collector = ReadCollector::new(self, kind);
        collector.pending.extend(functions.into_iter().map(|function| (function, true)));
        collector.into_read_set()
    }
}

/// Appends `field` to `ordered` after the fields that it reads (depth-first topological sort).
fn visit_in_dependency_order(
    field: FieldId,
    reads: &FxHashMap<FieldId, ReadSet>,
    visited: &mut FxHashSet<FieldId>,
    ordered: &mut Vec<FieldId>,
) {
    // The stack is explicit, because no limit bounds a chain of formulas. The flag marks a field whose prerequisites
    // are already ordered.
    let mut stack = vec![(field, false)];
    while let Some((field, is_ready)) = stack.pop() {
        if is_ready {
            ordered.push(field);
            continue;
        }
        let Some(field_reads) = reads.get(&field).filter(|_| visited.insert(field)) else { continue };
        // A creature passed to a rule may be this creature, so fields read from others are also ordered first where
        // possible.
        let foreign = field_reads.foreign.iter().filter(|_| field != FieldId::OUT);
        let can_precede =
            |other: &FieldId| reads.get(other).is_some_and(|reads| !reads.own.contains(&Dependency::Field(field)));
        let prerequisites = field_reads
            .own
            .iter()
            .filter_map(|dependency| dependency.as_field())
            .chain(foreign.filter_map(|dependency| dependency.as_field()).filter(can_precede));
        stack.push((field, true));
        let first_index = stack.len();
        stack.extend(prerequisites.map(|other| (other, false)));
        stack[first_index..].reverse();
    }
}

/// Collects the transitive read set of a group of functions.
struct ReadCollector<'a> {
    program: &'a Program,
    settings: &'a Settings,
    kind: Option<KindId>,
    reads: ReadSet,
    /// The worklist. Each function is paired with whether its `self` is the formula's own creature.
    pending: Vec<(FunctionId, bool)>,
    visited: FxHashSet<(FunctionId, bool)>,
}

impl<'a> ReadCollector<'a> {
    fn new(formulas: &FormulaDependencies<'a, 'a>, kind: Option<KindId>) -> Self {
        let FormulaDependencies { program, settings, .. } = formulas;
        Self { program, settings, kind, reads: ReadSet::default(), pending: Vec::new(), visited: Default::default() }
    }

    /// Drains the worklist and returns the collected read set.
    fn into_read_set(mut self) -> ReadSet {
        while let Some((function, own)) = self.pending.pop() {
            if self.visited.insert((function, own)) {
                iter_root_expressions(&self.program[function]).for_each(|expr| self.visit_expr(expr, own));
            }
        }
        self.reads
    }

    /// Records a read of a dependency, on the formula's own holder if `own` is true.
    fn record_read(&mut self, dependency: Dependency, own: bool) {
        if own { &mut self.reads.own } else { &mut self.reads.foreign }.insert(dependency);
    }

    /// Returns whether `field` belongs to the formula's own holder. `own` is whether the creature that it is read from
    /// is that holder.
    fn is_own_field(&self, field: FieldId, own: bool) -> bool {
        if self.program[field].owner.is_none() { self.kind.is_none() } else { own }
    }

    /// Enqueues the versions of `routines`, which compute `field`. For an `every` threshold, also records the read of
    /// its pool.
    fn enqueue_formulas(&mut self, field: FieldId, own: bool, routines: &[RoutineId]) {
        for &routine in routines {
            self.pending.extend(
                get_possible_versions(self.program, routine, self.kind.filter(|_| own))
                    .into_iter()
                    .map(|version| (version, own)),
            );
        }
        if let FieldCategory::Every { pool, .. } = self.program[field].category {
            self.record_read(Dependency::Field(pool), self.is_own_field(pool, own));
        }
    }

    /// Records the reads of an expression tree and enqueues its callees. `own` is whether `self` is the formula's own
    /// creature.
    fn visit_expr(&mut self, expr: &Expr, own: bool) {
        let is_own =
            |holder: Option<&Expr>| own && holder.is_some_and(|holder| matches!(holder.kind, ExprKind::SelfRef));
        let on_self = matches!(&expr.kind, ExprKind::Call(call) if is_own(call.receiver.as_deref()));
        let program = self.program;
        // A hook's bindings can be called on any creature. Only a direct call on `self` stays on this creature.
        let is_binding = |callee: FunctionId| match &expr.kind {
            ExprKind::Call(Call { callee: Callee::Routine(routine), .. }) => {
                !program[*routine].versions.contains(&callee)
            }
            _ => false,
        };
        self.settings.for_each_callee(program, expr, self.kind.filter(|_| on_self), |callee| {
            self.pending.push((callee, on_self && !is_binding(callee)));
        });
        match &expr.kind {
            ExprKind::BuiltIn(BuiltIn::Compare(comparison), operands) => {
                if let [Expr { kind: ExprKind::Get(place), .. }, Expr { kind: ExprKind::Integer(0), .. }] =
                    &operands[..]
                    && let (FieldCategory::Pool { .. }, Part::Value) = (program[place.field].category, place.part)
                    && !matches!(comparison, Comparison::Less | Comparison::GreaterOrEqual)
                {
                    self.record_read(
                        Dependency::Emptiness(place.field),
                        self.is_own_field(place.field, is_own(place.receiver.as_deref())),
                    );
                    return place.receiver.iter().for_each(|holder| self.visit_expr(holder, own));
                }
            }
            ExprKind::Get(place) => {
                let own = self.is_own_field(place.field, is_own(place.receiver.as_deref()));
                match program[place.field].category {
                    // A threshold is re-evaluated from its formula at each read.
                    FieldCategory::Every { step: formula, .. } | FieldCategory::When { condition: formula }
                        if place.field != FieldId::OUT =>
                    {
                        self.enqueue_formulas(place.field, own, &[formula]);
                    }
                    _ => self.record_read(Dependency::Field(place.field), own),
                }
            }
            ExprKind::BuiltIn(BuiltIn::Has(condition), arguments) => {
                self.record_read(Dependency::Condition(*condition), is_own(arguments.first()))
            }
            ExprKind::BuiltIn(BuiltIn::Is(id), arguments) => {
                let flag = self.kind.and_then(|kind| program.find_applied_trait(kind, *id)?.flag);
                self.reads.own.extend(flag.filter(|_| is_own(arguments.first())).map(Dependency::Field));
            }
            ExprKind::BuiltIn(BuiltIn::Foes(_) | BuiltIn::Allies(_), _) => {
                self.reads.foreign.extend([Dependency::Cast, Dependency::Field(FieldId::OUT)])
            }
            ExprKind::BuiltIn(BuiltIn::All(_), _) => self.record_read(Dependency::Cast, false),
            ExprKind::Entry(entry) => self.reads.entries.extend([*entry]),
            _ => {}
        }
        expr.for_each_child(|child| self.visit_expr(child, own));
    }
}
