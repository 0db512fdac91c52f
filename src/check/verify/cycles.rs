//! Detects dependency cycles among params, pools, thresholds and defaults.

use std::hash::Hash;

use indexmap::IndexSet;
use petgraph::algo::kosaraju_scc;
use petgraph::graph::{DiGraph, NodeIndex};
use rustc_hash::{FxBuildHasher, FxHashMap};

use super::iter_root_exprs;
use crate::check::checker::Checker;
use crate::check::type_names::format_name_list;
use crate::diagnostic::{Code, Diagnostic};
use crate::program::*;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum DependencyNode {
    Param(ParamId),
    /// A field's value, or its `.max` if the flag is true.
    Field(FieldId, bool),
    Function(FunctionId),
}

/// Returns the strongly connected components of two or more nodes reachable from `roots` (iterative path-based
/// algorithm).
pub fn find_cycles<N: Copy + Eq + Hash>(
    roots: impl IntoIterator<Item = N>,
    successors: impl Fn(N) -> Vec<N>,
) -> Vec<Vec<N>> {
    let mut nodes: IndexSet<N, FxBuildHasher> = roots.into_iter().collect();
    let mut edge_list = Vec::new();
    let mut source_index = 0;
    while let Some(&source) = nodes.get_index(source_index) {
        for target in successors(source) {
            edge_list.push((NodeIndex::new(source_index), NodeIndex::new(nodes.insert_full(target).0)));
        }
        source_index += 1;
    }
    // Unlike petgraph's `tarjan_scc`, this is iterative, so a long dependency chain cannot overflow the stack.
    let components = kosaraju_scc(&DiGraph::<(), ()>::from_edges(edge_list));
    let cycles = components.into_iter().filter(|component| component.len() > 1);
    cycles.map(|cycle| cycle.into_iter().map(|node| nodes[node.index()]).collect()).collect()
}

impl Checker<'_> {
    /// Returns the direct dependencies of `node` for a creature of `kind`, or for the encounter. `formula` returns a
    /// param's effective formula.
    fn get_dependencies(
        &self,
        node: DependencyNode,
        kind: Option<KindId>,
        formula: &impl Fn(ParamId) -> Option<FunctionId>,
    ) -> Vec<DependencyNode> {
        let version = |routine| self.program.resolve_version(routine, kind).map(DependencyNode::Function);
        // A creature's formulas may read the encounter's, but nothing there leads back to `self`.
        let is_own_state = |receiver: Option<&Expr>| {
            receiver.map_or(kind.is_none(), |receiver| matches!(receiver.kind, ExprKind::SelfRef))
        };
        let dependencies = match node {
            DependencyNode::Param(param) => [formula(param).map(DependencyNode::Function), None],
            DependencyNode::Field(field, only_max) => match self.program[field].category {
                FieldCategory::Stat { default: routine } | FieldCategory::When { condition: routine } => {
                    [version(routine), None]
                }
                FieldCategory::Pool { size, starts } => [version(size), version(starts).filter(|_| !only_max)],
                FieldCategory::Every { step, pool } => [version(step), Some(DependencyNode::Field(pool, only_max))],
            },
            // A function with an unknown type has been reported already.
            DependencyNode::Function(function) if self.program[function].result == Type::Never => [None, None],
            DependencyNode::Function(function) => {
                let mut dependencies = Vec::new();
                let mut visit = |expr: &Expr| match &expr.kind {
                    ExprKind::Param(param) if kind.is_none() => dependencies.push(DependencyNode::Param(*param)),
                    ExprKind::Get(place) if is_own_state(place.receiver.as_deref()) => {
                        dependencies.push(DependencyNode::Field(place.field, place.part == Part::Max));
                    }
                    ExprKind::BuiltIn(BuiltIn::Is(id), operands) if is_own_state(operands.first()) => {
                        let flag = kind.and_then(|kind| self.program.find_applied_trait(kind, *id)?.flag);
                        dependencies.extend(flag.map(|flag| DependencyNode::Field(flag, false)));
                    }
                    ExprKind::Call(call) if is_own_state(call.receiver.as_deref()) => {
                        dependencies.extend(match call.callee {
                            Callee::Routine(routine) => version(routine),
                            Callee::Function(function) => Some(DependencyNode::Function(function)),
                        })
                    }
                    _ => {}
                };
                iter_root_exprs(&self.program[function]).for_each(|root| root.visit_preorder(&mut visit));
                return dependencies;
            }
        };
        dependencies.into_iter().flatten().collect()
    }

    /// Reports each dependency cycle reachable from `roots` that includes a param or a field.
    fn report_cycles(
        &mut self,
        roots: Vec<DependencyNode>,
        kind: Option<KindId>,
        formula: &impl Fn(&Program, ParamId) -> Option<FunctionId>,
    ) {
        for component in
            find_cycles(roots, |node| self.get_dependencies(node, kind, &|param| formula(self.program, param)))
        {
            // A cycle of rules alone is ordinary recursion, which can terminate.
            if component.iter().any(|node| !matches!(node, DependencyNode::Function(_))) {
                let get_decl = |node| match node {
                    DependencyNode::Function(function) => Some(&self.program[function].decl),
                    // Its step formula is not in the cycle, so no other node would name the threshold.
                    DependencyNode::Field(field, _)
                        if matches!(self.program[field].category, FieldCategory::Every { .. }) =>
                    {
                        Some(&self.program[field].decl)
                    }
                    DependencyNode::Field(..) | DependencyNode::Param(_) => None,
                };
                self.report_diagnostic(make_cycle_error(component.into_iter().filter_map(get_decl).collect()));
            }
        }
    }

    /// Reports dependency cycles among the params, and among the fields of each kind and of the encounter.
    pub(super) fn verify_formulas(&mut self) {
        let global_settings = collect_param_settings(&self.program.settings);
        let formula =
            |program: &Program, param: ParamId| global_settings.get(&param).copied().or(program[param].default);
        let mut owners: Vec<Option<KindId>> =
            self.program.functions.iter().map(|function| function.owner).chain([None]).collect();
        owners.extend(
            KindId::iter_all(self.program)
                .filter(|&kind| self.program[kind].category == KindCategory::Composite)
                .map(Some),
        );
        owners.sort();
        owners.dedup();
        let mut own_versions = self.group_pure_versions_by_kind();
        for kind in owners {
            let to_node = |field| DependencyNode::Field(field, false);
            let roots = match kind {
                // Its base is verified too, so a new cycle contains a field or a version of the kind's own.
                Some(kind) if !self.has_errors() => {
                    let fields = self.program[kind].members.values().filter_map(|&symbol| match symbol {
                        Symbol::Field(field) => Some(to_node(field)),
                        _ => None,
                    });
                    fields.chain(own_versions.remove(&kind).unwrap_or_default()).collect()
                }
                _ => {
                    let params = ParamId::iter_all(self.program).take_while(|_| kind.is_none());
                    let fields = self.program.get_fields(kind).into_iter().map(to_node);
                    fields.chain(params.map(DependencyNode::Param)).collect()
                }
            };
            self.report_cycles(roots, kind, &formula);
        }
    }

    /// Returns each kind's own versions of the routines that a formula may call.
    fn group_pure_versions_by_kind(&self) -> FxHashMap<KindId, Vec<DependencyNode>> {
        let mut versions: FxHashMap<KindId, Vec<DependencyNode>> = FxHashMap::default();
        for routine in &self.program.routines {
            if !matches!(routine.category, RoutineCategory::Action | RoutineCategory::Turn) {
                for (&kind, &version) in &routine.version_by_kind {
                    versions.entry(kind).or_default().push(DependencyNode::Function(version));
                }
            }
        }
        versions
    }

    /// Reports the param cycles that each of `groups` would create when applied after the program's own settings.
    pub fn verify_settings(&mut self, groups: &[&[Setting]]) {
        let global_settings = collect_param_settings(&self.program.settings);
        for group in groups {
            let group_settings = collect_param_settings(group);
            let formula = |program: &Program, param: ParamId| {
                group_settings.get(&param).or(global_settings.get(&param)).copied().or(program[param].default)
            };
            self.report_cycles(group_settings.keys().copied().map(DependencyNode::Param).collect(), None, &formula);
        }
    }
}

/// Creates the error for a dependency cycle among `decls`.
pub fn make_cycle_error(mut decls: Vec<&DeclInfo>) -> Diagnostic {
    const MAX_LABELS: usize = 6;
    decls.sort_by_key(|decl| decl.span);
    decls.dedup_by_key(|decl| &decl.name);
    let names = format_name_list(decls.iter().map(|decl| &decl.name));
    let (message, help) = match decls.len() {
        1 => (
            format!("{names} is worked out from itself"),
            "write the value outright. Only an `override` can read the old one, as `base`",
        ),
        _ => (
            format!("{names} are worked out from each other"),
            "give one of them a value that does not depend on the rest",
        ),
    };
    let spans = decls.iter().filter_map(|decl| decl.span).take(MAX_LABELS);
    spans.fold(Diagnostic::new_error(Code::Cycle, message).with_help(help), |diagnostic, span| {
        diagnostic.with_label(span, "")
    })
}

/// Maps each param in `settings` to the formula of its last setting.
fn collect_param_settings(settings: &[Setting]) -> FxHashMap<ParamId, FunctionId> {
    let param = |setting: &Setting| match setting.target {
        SettingTarget::Param(param) => Some((param, setting.value)),
        SettingTarget::Entry(..) => None,
    };
    settings.iter().filter_map(param).collect()
}
