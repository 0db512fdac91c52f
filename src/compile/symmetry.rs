//! Finds which creatures the formulas that read other creatures cannot tell apart, and compiles a test of one
//! representative of each such group.

use std::collections::BTreeSet;

use rustc_hash::{FxHashMap, FxHashSet};

use super::builder::{Destination, Label};
use super::dependencies::{Dependency, FormulaDependencies, StaleFormulas};
use super::iteration::{ItemStream, NO_UNROLL};
use super::numbers::Predicate;
use super::operand::{Operand, Val};
use super::settings::{Settings, get_possible_versions, iter_root_expressions};
use super::{Compiler, Scenario};
use crate::bytecode::{KeyWord, Layout, Op, global, header};
use crate::program::*;

/// With fewer creatures than this, recomputing the formulas of all is faster than grouping them.
const MIN_GROUPED_CREATURES: i64 = 24;

/// Sets the `equivalence_key` of each class that has formulas that read other creatures. Sets none unless some such class
/// has copies, and all those formulas are `out when` or thresholds with a condition.
pub fn assign_equivalence_keys(
    program: &Program,
    scenario: &Scenario,
    settings: &Settings,
    formulas: &FormulaDependencies<'_, '_>,
    layout: &mut Layout,
) {
    let get_plan = |kind| formulas.get_recompute_plan(Some(kind), StaleFormulas::Foreign);
    let has_copies =
        || layout.classes.iter().any(|class| class.counter_offset.is_some() && !get_plan(class.kind).is_empty());
    if scenario.for_odds || formulas.foreign.is_empty() || !has_copies() {
        return;
    }
    let mut keys = FxHashMap::default();
    for kind in layout.classes.iter().map(|class| class.kind).collect::<BTreeSet<_>>() {
        let (mut conditions, mut key) = (Vec::new(), BTreeSet::new());
        for &field in get_plan(kind).iter() {
            let FieldCategory::When { condition } = program[field].category else { return };
            conditions.extend(get_possible_versions(program, condition, Some(kind)));
            key.extend(layout.get_field_offset(field).map(KeyWord::Value));
        }
        if !key.is_empty() {
            key.extend([header::CLASS, header::SIDE, header::OUT].map(KeyWord::Value));
            let reads = formulas.collect_reads(Some(kind), conditions.iter().copied());
            let symmetry = Symmetry::from_functions(program, settings, conditions);
            // A creature is left out of its own allies, so whatever is read from them is also part of its key.
            let dependencies = reads.own.iter().chain(reads.foreign.iter().filter(|_| symmetry.uses_allies));
            key.extend(
                dependencies.flat_map(|&dependency| list_key_words(program, layout, kind, dependency)).flatten(),
            );
            key.extend((!symmetry.is_symmetric()).then_some(KeyWord::Value(header::INDEX)));
        }
        keys.insert(kind, Vec::from_iter(key));
    }
    layout.classes.iter_mut().for_each(|class| class.equivalence_key.clone_from(&keys[&class.kind]));
}

/// Returns the words of a creature of `kind` that a read of `dependency` observes.
fn list_key_words(program: &Program, layout: &Layout, kind: KindId, dependency: Dependency) -> [Option<KeyWord>; 2] {
    let get_offset = |field| layout.get_field_offset(field).filter(|_| program.has_field(kind, field));
    match dependency {
        Dependency::Field(field) => {
            let size_offset =
                get_offset(field).filter(|_| matches!(program[field].category, FieldCategory::Pool { .. }));
            [get_offset(field), size_offset.map(|offset| offset + 1)].map(|offset| offset.map(KeyWord::Value))
        }
        Dependency::Emptiness(field) => [get_offset(field).map(KeyWord::IsZero), None],
        Dependency::Condition(condition) => [layout.get_condition_offset(condition).map(KeyWord::IsZero), None],
        Dependency::Cast => [None, None],
    }
}

/// The ways in which a group of functions could distinguish two creatures whose stats are equal.
#[derive(Default)]
struct Symmetry {
    /// Whether they use `self` as a value, run a hook, or read a field that changes without propagation or derives from
    /// the copy number.
    observes_self: bool,
    uses_allies: bool,
    /// Whether they depend on the order of a list or on the identity of its items.
    observes_items: bool,
}

impl Symmetry {
    fn from_functions(program: &Program, settings: &Settings, mut pending: Vec<FunctionId>) -> Self {
        let (mut symmetry, mut visited) = (Self::default(), FxHashSet::default());
        while let Some(function) = pending.pop() {
            if !visited.insert(function) {
                continue;
            }
            for root in iter_root_expressions(&program[function]) {
                symmetry.record_value(root);
                root.visit_preorder(&mut |expr| {
                    settings.for_each_callee(program, expr, None, |callee| pending.push(callee));
                    symmetry.record_node(program, expr, &mut pending);
                });
            }
        }
        symmetry
    }

    fn is_symmetric(&self) -> bool {
        !(self.observes_self || self.uses_allies && self.observes_items)
    }

    /// Records that `expr` is used as a value, and not only as the receiver of a read or a call.
    fn record_value(&mut self, expr: &Expr) {
        self.observes_self |= matches!(expr.kind, ExprKind::SelfRef);
        self.observes_items |= matches!((&expr.kind, &expr.ty), (ExprKind::Local(_), Type::Creature(_)));
    }

    /// Records the node `expr` and how it uses its children. Appends the formulas that it evaluates to `pending`.
    fn record_node(&mut self, program: &Program, expr: &Expr, pending: &mut Vec<FunctionId>) {
        use BuiltIn::*;
        let mut receiver = None;
        match &expr.kind {
            ExprKind::Get(place) => {
                receiver = place.receiver.as_deref();
                self.observes_self |= matches!(place.field, FieldId::NAME | FieldId::INITIATIVE | FieldId::ACTED);
                if let FieldCategory::Every { step: formula, .. } | FieldCategory::When { condition: formula } =
                    program[place.field].category
                    && place.field != FieldId::OUT
                {
                    pending.extend(&program[formula].versions);
                }
            }
            ExprKind::Call(call) => {
                receiver = call.receiver.as_deref();
                self.observes_self |=
                    matches!(call.callee, Callee::Routine(routine) if !program[routine].hooks.is_empty());
            }
            ExprKind::BuiltIn(built_in @ (Has(_) | Is(_) | Foes(_) | Allies(_)), arguments) => {
                receiver = arguments.first();
                self.uses_allies |= matches!(built_in, Allies(_));
                // The flag of a conditional trait is not among the recorded reads of other creatures.
                self.observes_self |= matches!(*built_in, Is(kind) if program.is_trait(kind));
            }
            ExprKind::BuiltIn(Compare(_), operands) => {
                self.observes_items |= matches!(operands[0].ty, Type::List(_) | Type::Record(_))
            }
            ExprKind::BuiltIn(First | Last | Random | At | Rung | Take | Contains | Without, _)
            | ExprKind::ListOperation {
                operation: ListOperation::Lowest | ListOperation::Highest | ListOperation::Sorted,
                ..
            }
            | ExprKind::For { .. }
            | ExprKind::Path { .. }
            | ExprKind::Interpolate(_) => self.observes_items = true,
            ExprKind::Hook(_) | ExprKind::Average(_) => self.observes_self = true,
            _ => {}
        }
        expr.for_each_child(|child| {
            if !receiver.is_some_and(|receiver| std::ptr::eq(receiver, child)) {
                self.record_value(child);
            }
        });
    }
}

impl Compiler<'_, '_> {
    /// Emits code that records a possible change to the equivalence key of `creature`, if it can have one.
    pub fn emit_regroup(&mut self, creature: Operand) {
        if creature.get_class_range().any(|class| !self.layout.classes[class as usize].equivalence_key.is_empty()) {
            let creature = self.materialize_slot(creature);
            self.emit_op(Op::Regroup { creature });
        }
    }

    /// In a large cast, emits a jump to `unchanged` that is taken if no creature's formula that reads other creatures
    /// differs from its stored value.
    pub fn emit_jump_if_formulas_unchanged(&mut self, unchanged: Label) {
        if self.layout.classes.iter().all(|class| class.equivalence_key.is_empty()) {
            return;
        }
        let (may_change, formulas) = (self.create_label(), self.formulas);
        let creature_count = Operand::from_state_offset(global::CREATURE_COUNT);
        self.emit_branch(
            Predicate::new_less(creature_count, Operand::from_constant(MIN_GROUPED_CREATURES)),
            true,
            may_change,
        );
        let representatives = self.emit_with_result(|dst| Op::FindRepresentatives { dst });
        self.compile_for_each(&ItemStream::from_list(representatives), NO_UNROLL, |this, creature, _| {
            let get_plan = |kind| formulas.get_recompute_plan(kind, StaleFormulas::Foreign);
            this.dispatch_on_kind(
                Some(this.with_any_class(creature)),
                Destination::Discard,
                get_plan,
                |this, plan, holder| {
                    for &field in plan.iter() {
                        let FieldCategory::When { condition } = this.program[field].category else { continue };
                        let value = this.compile_formula(condition, holder, Destination::Value);
                        let value = this.materialize_word(value);
                        let stored_value = this.emit_load(holder, this.get_field_offset(field));
                        this.emit_branch(Predicate::new_equal(value, stored_value), false, may_change);
                    }
                    Val::NOTHING
                },
            );
        });
        self.emit_jump(unchanged);
        self.bind_label(may_change);
    }
}
