//! Reachability analysis (rapid type analysis): which creatures a scenario can contain, and which of their properties
//! can change.

use std::collections::{BTreeMap, BTreeSet};

use rustc_hash::{FxHashMap, FxHashSet};

use super::Scenario;
use super::settings::{Settings, get_field_formulas, get_possible_versions, iter_root_expressions};
use crate::program::*;

/// The result of reachability analysis for one scenario.
#[derive(Debug, Default)]
pub struct Reachability {
    /// The entries that are instantiated as themselves.
    pub instantiated_entries: BTreeSet<EntryId>,
    /// The instantiated entries that only the scenario's own functions reference.
    pub observer_entries: FxHashSet<EntryId>,
    /// The entries that the encounter contains only as copies, so that they cannot be referenced by name.
    pub copy_only_entries: FxHashSet<EntryId>,
    /// The kind and entry of each reachable template, and how it is instantiated.
    pub templates: BTreeMap<(KindId, Option<EntryId>), CreatureTemplate>,
    pub assigned_fields: FxHashSet<(FieldId, Part)>,
    pub gained_conditions: FxHashSet<ConditionId>,
    pub durations: FxHashSet<Duration>,
    /// Whether `end` can run.
    pub can_end: bool,
    /// Whether a creature can join or leave after the cast is created.
    pub cast_can_change: bool,
}

/// How creatures are instantiated from one kind or entry.
#[derive(Debug, Default)]
pub struct CreatureTemplate {
    pub has_copies: bool,
    pub initializer_fields: BTreeSet<FieldId>,
}

/// The worklist state of the analysis.
struct ReachabilityAnalysis<'a> {
    program: &'a Program,
    settings: &'a Settings,
    /// A finished analysis that this one extends. Its functions, kinds and templates are not visited again.
    parent: Option<&'a ReachabilityAnalysis<'a>>,
    reachability: Reachability,
    visited: FxHashSet<FunctionId>,
    pending: Vec<FunctionId>,
    instantiated_kinds: FxHashSet<KindId>,
    /// The member functions of kinds that have no known instance yet.
    deferred: FxHashMap<KindId, Vec<FunctionId>>,
}

impl Reachability {
    /// Analyzes `scenario`, starting from the handlers, the formulas, the encounter and the scenario's functions.
    pub fn new(program: &Program, scenario: &Scenario, settings: &Settings) -> Self {
        let mut analysis = ReachabilityAnalysis::from_rules(program, scenario, settings);
        let rule_entries = analysis.reachability.instantiated_entries.clone();
        analysis.pending.extend(&scenario.functions);
        analysis.drain_worklist();
        analysis.reachability.observer_entries =
            analysis.reachability.instantiated_entries.difference(&rule_entries).copied().collect();
        analysis.reachability
    }
}

/// Returns, for each of `function_groups`, the `observer_entries` that `scenario` would have with only those functions.
pub fn find_observer_entries(
    program: &Program,
    scenario: &Scenario,
    function_groups: &[Vec<FunctionId>],
) -> Vec<BTreeSet<EntryId>> {
    let settings = Settings::new(program, scenario);
    let parent = ReachabilityAnalysis::from_rules(program, scenario, &settings);
    let find_entries = |functions: &Vec<FunctionId>| {
        let mut analysis = ReachabilityAnalysis::new(program, &settings, Some(&parent));
        analysis.pending.extend(functions);
        analysis.drain_worklist();
        &analysis.reachability.instantiated_entries - &parent.reachability.instantiated_entries
    };
    function_groups.iter().map(find_entries).collect()
}

impl<'a> ReachabilityAnalysis<'a> {
    fn new(program: &'a Program, settings: &'a Settings, parent: Option<&'a Self>) -> Self {
        Self {
            program,
            settings,
            parent,
            reachability: Reachability::default(),
            visited: Default::default(),
            pending: Vec::new(),
            instantiated_kinds: Default::default(),
            deferred: Default::default(),
        }
    }

    /// Analyzes everything in `scenario` but its functions.
    fn from_rules(program: &'a Program, scenario: &Scenario, settings: &'a Settings) -> Self {
        let mut analysis = Self::new(program, settings, None);
        analysis.pending.extend(program.handlers.iter().map(|handler| handler.function));
        let formulas = program.fields.iter().flat_map(get_field_formulas);
        for routine in formulas
            .chain([RoutineId::SKIPS, RoutineId::INITIATIVE, RoutineId::TURN])
            .chain(program.tie_breakers.iter().map(|it| it.formula))
        {
            analysis.pending.extend(get_possible_versions(program, routine, None));
            analysis.pending.extend(
                program[routine].hooks.iter().flat_map(|&hook| &program[hook].bindings).map(|binding| binding.function),
            );
        }
        if let Some(encounter) = scenario.encounter {
            analysis.visit_encounter(encounter);
        }
        for &(kind, entry) in scenario.resumed_templates.iter().flatten() {
            analysis.record_template(kind, entry, true, []);
        }
        analysis.drain_worklist();
        analysis
    }

    /// Returns whether this analysis or its parent satisfies `predicate`.
    fn has_layer_matching(&self, predicate: impl Fn(&Self) -> bool) -> bool {
        predicate(self) || self.parent.is_some_and(predicate)
    }

    fn drain_worklist(&mut self) {
        while let Some(function) = self.pending.pop() {
            self.visit_function(function);
        }
    }

    /// Records the members and map squares of `encounter` as instantiated.
    fn visit_encounter(&mut self, encounter: EncounterId) {
        let program = self.program;
        self.pending.extend(program.list_encounter_functions(encounter));
        self.reachability.cast_can_change |= program.has_later_arrivals(encounter);
        let mut copied = Vec::new();
        for member @ &SideMember { entry, .. } in program.iter_all_members(encounter) {
            let is_original = member.is_original();
            let initializer_fields = match member.placement {
                Placement::OnSquares { position_field, .. } => Some(position_field),
                _ => None,
            };
            self.record_template(self.program[entry].kind, Some(entry), !is_original, initializer_fields);
            if is_original {
                self.reachability.instantiated_entries.insert(entry);
            } else {
                copied.push(entry);
            }
        }
        self.reachability.copy_only_entries =
            copied.into_iter().filter(|entry| !self.reachability.instantiated_entries.contains(entry)).collect();
        for entry in program.iter_square_entries(encounter) {
            self.record_template(self.program[entry].kind, Some(entry), true, [FieldId::X, FieldId::Y]);
        }
    }

    /// Records an instantiation of `kind` or `entry` that sets `initializer_fields`. The first one enqueues its
    /// initializers, its requirements and the kind's deferred members.
    fn record_template(
        &mut self,
        kind: KindId,
        entry: Option<EntryId>,
        has_copies: bool,
        initializer_fields: impl IntoIterator<Item = FieldId>,
    ) {
        if !self.has_layer_matching(|layer| layer.reachability.templates.contains_key(&(kind, entry))) {
            self.pending.extend(self.settings.get_entry_values(entry).iter().map(|&(_, value)| value));
            for kind in self.program.get_linearization(kind).into_iter().rev() {
                if !self.has_layer_matching(|layer| layer.instantiated_kinds.contains(&kind)) {
                    self.instantiated_kinds.insert(kind);
                    self.pending
                        .extend(self.parent.and_then(|parent| parent.deferred.get(&kind)).into_iter().flatten());
                    self.pending.extend(self.deferred.remove(&kind).into_iter().flatten());
                    self.pending.extend(&self.program[kind].requirements);
                }
            }
        }
        let mould = self.reachability.templates.entry((kind, entry)).or_default();
        mould.has_copies |= has_copies;
        mould.initializer_fields.extend(initializer_fields);
    }

    /// Visits the function `id` once, or defers it until its owner kind is instantiated.
    fn visit_function(&mut self, id: FunctionId) {
        let function = &self.program[id];
        match function.owner {
            Some(kind) if !self.has_layer_matching(|layer| layer.instantiated_kinds.contains(&kind)) => {
                self.deferred.entry(kind).or_default().push(id)
            }
            _ if self.parent.is_some_and(|parent| parent.visited.contains(&id)) => {}
            _ if self.visited.insert(id) => {
                iter_root_expressions(function).for_each(|expr| expr.visit_preorder(&mut |expr| self.visit_expr(expr)))
            }
            _ => {}
        }
    }

    /// Enqueues the callees of one expression node, and records its instantiations, assignments and other effects.
    fn visit_expr(&mut self, expr: &Expr) {
        self.settings.for_each_callee(self.program, expr, None, |callee| self.pending.push(callee));
        match &expr.kind {
            ExprKind::Entry(entry)
                if !self.has_layer_matching(|layer| layer.reachability.copy_only_entries.contains(entry)) =>
            {
                self.reachability.instantiated_entries.insert(*entry);
                self.record_template(self.program[*entry].kind, Some(*entry), false, []);
            }
            ExprKind::Assign(place, ..) => self.reachability.assigned_fields.extend([(place.field, place.part)]),
            ExprKind::Spawn { kind, entry, values, .. } => {
                self.reachability.cast_can_change = true;
                self.record_template(*kind, *entry, true, values.iter().map(|&(field, _)| field));
            }
            ExprKind::Join { kind, entry, .. } => {
                self.reachability.cast_can_change = true;
                self.record_template(*kind, Some(*entry), true, []);
            }
            ExprKind::BuiltIn(BuiltIn::Leave, _) => self.reachability.cast_can_change = true,
            ExprKind::BuiltIn(BuiltIn::End, _) => self.reachability.can_end = true,
            ExprKind::BuiltIn(BuiltIn::Gain(condition, duration), _) => {
                self.reachability.gained_conditions.insert(*condition);
                self.reachability.durations.insert(*duration);
            }
            _ => {}
        }
    }
}
