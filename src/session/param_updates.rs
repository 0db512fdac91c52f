//! Re-evaluates the defaults that read a param, after `set` changes it in a play session.
//!
//! Whether a creature was given its own value is derived from the history, so the saved format holds nothing extra.

use indexmap::IndexSet;
use rustc_hash::{FxHashMap, FxHashSet};

use super::context::{CommandContext, find_creature};
use super::{CommandError, HistoryStep, Session, tokenize};
use crate::compile::settings::{Settings, get_field_formulas, get_possible_versions, iter_root_expressions};
use crate::eval::{DiceSource, Interrupt, Vm};
use crate::program::{
    Assign, Call, Callee, Effect, EntryId, Expr, ExprKind, FieldCategory, FieldId, FunctionId, KindId, Part, Place,
    Program, SettingTarget, Type,
};
use crate::value::Value;

/// A field, and the function that returns its initial value.
type Initializer = (FieldId, FunctionId);

/// One field of one creature, or of the encounter if `creature_id` is `None`.
struct FieldRef<'t> {
    creature_id: Option<&'t str>,
    kind: Option<KindId>,
    initializer: Initializer,
}

/// Functions that assign new defaults, each with the id of the creature that it is called on.
pub(super) struct ParamUpdates<'t>(Vec<(Option<&'t str>, FunctionId)>);

impl ParamUpdates<'_> {
    pub fn apply_to(&self, fight: &mut Vm<'_>, dice: &mut impl DiceSource) -> Result<(), Interrupt> {
        self.0.iter().try_for_each(|&(id, function)| call_on_creature(fight, dice, function, id).map(drop))
    }
}

fn call_on_creature(
    fight: &mut Vm<'_>,
    dice: &mut impl DiceSource,
    function: FunctionId,
    creature_id: Option<&str>,
) -> Result<i64, Interrupt> {
    let creature = creature_id.map(|id| find_creature(fight, id)).transpose()?.map(|creature| creature.0);
    fight.call_function(dice, function, creature.as_slice())
}

/// Calls `visit` on every expression that `root` can evaluate, where `self` is a creature of `kind`.
pub(super) fn walk_reachable(
    program: &Program,
    settings: &Settings,
    root: FunctionId,
    kind: Option<KindId>,
    mut visit: impl FnMut(&Expr),
) {
    let (mut functions, mut index) = (IndexSet::from([root]), 0);
    while let Some(&function) = functions.get_index(index) {
        index += 1;
        for body in iter_root_expressions(&program[function]) {
            body.visit_preorder(&mut |expr| {
                let is_self = |receiver: &Expr| matches!(receiver.kind, ExprKind::SelfRef);
                let is_self_call =
                    matches!(&expr.kind, ExprKind::Call(call) if call.receiver.as_deref().is_some_and(is_self));
                settings.for_each_callee(program, expr, kind.filter(|_| is_self_call), |callee| {
                    functions.insert(callee);
                });
                visit(expr);
            });
        }
    }
}

/// Finds the initializers of one entry or kind that depend on the changed params.
struct DependencySearch<'a> {
    program: &'a Program,
    settings: &'a Settings,
    targets: &'a [SettingTarget],
    kind: Option<KindId>,
    entry: Option<EntryId>,
    visited: FxHashMap<FieldId, bool>,
    /// In dependency order.
    initializers: Vec<Initializer>,
}

impl DependencySearch<'_> {
    /// Returns whether the initial value of `field` depends on one of `targets`.
    fn visit_field(&mut self, field: FieldId) -> bool {
        if let Some(&is_dependent) = self.visited.get(&field) {
            return is_dependent;
        }
        self.visited.insert(field, false);
        let (program, definition) = (self.program, &self.program[field]);
        let is_own = self.kind.zip(definition.owner).is_some_and(|(kind, owner)| program.is_subkind(kind, owner))
            || self.kind.is_none() && definition.owner.is_none();
        let formula =
            get_possible_versions(program, get_field_formulas(definition)[0], self.kind.filter(|_| is_own)).pop();
        let Some(function) = self.settings.get_entry_value(self.entry, field).or(formula) else { return false };
        // A field without a declaration is built in, or is the flag of a trait, which is fixed at creation.
        if definition.decl.span.is_none() || program[function].effect != Effect::Reads {
            return false;
        }
        let (mut is_dependent, mut read_fields) = (false, FxHashSet::default());
        walk_reachable(program, self.settings, function, self.kind, |expr| match &expr.kind {
            ExprKind::Param(param) => is_dependent |= self.targets.contains(&SettingTarget::Param(*param)),
            ExprKind::Get(source) => drop(read_fields.insert(source.field)),
            _ => {}
        });
        read_fields.into_iter().for_each(|source| is_dependent |= self.visit_field(source));
        // The evaluator already keeps thresholds, and pools that have a formula, up to date.
        let is_stored = match definition.category {
            FieldCategory::Stat { .. } => true,
            FieldCategory::Pool { .. } => formula.is_none_or(|size| program.default_pool_sizes.contains(&size)),
            FieldCategory::Every { .. } | FieldCategory::When { .. } => false,
        };
        if is_dependent && is_own && is_stored {
            self.initializers.push((field, function));
        }
        self.visited.insert(field, is_dependent);
        is_dependent
    }
}

impl CommandContext<'_> {
    /// Adds a function on `kind` that evaluates an initializer, and also assigns the result if `assigns` is true.
    fn add_initializer_function(&mut self, field_ref: &FieldRef<'_>, assigns: bool) -> FunctionId {
        let (program, span, (field, function)) =
            (&self.rules.program, self.get_encounter_span(), field_ref.initializer);
        let holder = field_ref.kind.map(|kind| Box::new(Expr::new(ExprKind::SelfRef, Type::Creature(kind), span)));
        let receiver = holder.clone().filter(|_| program[function].owner.is_some());
        let call = ExprKind::Call(Call { callee: Callee::Function(function), receiver, arguments: Vec::new() });
        let value_type = program[field].ty.clone();
        if !assigns {
            return self.add_function(field_ref.kind, call, value_type);
        }
        let part = if matches!(program[field].category, FieldCategory::Pool { .. }) { Part::Max } else { Part::Value };
        let value = Box::new(Expr::new(call, value_type, span));
        let assignment = ExprKind::Assign(Place { receiver: holder, field, part }, Assign::Set, value);
        self.add_function(field_ref.kind, assignment, Type::Nothing)
    }
}

/// Where the current value of a field came from.
#[derive(PartialEq, Eq)]
enum Origin {
    /// The rules' initializer, or an earlier `set`.
    Default,
    /// The creation of a creature during the fight, where a `spawn` may have overridden the default, or a change of
    /// the rules, which keeps such overrides.
    Spawn,
    /// An assignment, or a `with { … }` in a command.
    Explicit,
}

impl Session {
    /// Adds to `stage`, which has the new settings, the functions that update the defaults that read `targets`.
    pub(super) fn plan_param_updates(
        &self,
        stage: &mut CommandContext<'_>,
        targets: &[SettingTarget],
    ) -> Result<ParamUpdates<'_>, CommandError> {
        let mut field_refs = self.list_dependent_fields(stage, targets);
        let origins: Vec<Origin> = field_refs.iter().map(|field_ref| self.find_origin(field_ref)).collect();
        let spawned = field_refs.iter().zip(&origins).filter(|(_, origin)| **origin == Origin::Spawn);
        let mut default_checks = self.check_defaults(spawned.map(|(field_ref, _)| field_ref).collect())?.into_iter();
        let mut origins = origins.into_iter();
        field_refs.retain(|_| match origins.next() {
            Some(Origin::Spawn) => default_checks.next() == Some(true),
            origin => origin == Some(Origin::Default),
        });
        Ok(ParamUpdates(add_functions(stage, field_refs.iter(), true)))
    }

    fn list_dependent_fields(&self, stage: &CommandContext<'_>, targets: &[SettingTarget]) -> Vec<FieldRef<'_>> {
        let program = &stage.rules.program;
        let settings = &Settings::new(program, &stage.scenario);
        let creatures = self.state.snapshot.creatures.iter().filter_map(|(id, creature)| {
            let entry = creature.entry.as_ref().and_then(|stem| self.entries.get(stem)).copied();
            Some((Some(id.as_str()), Some(self.get_creature_kind(id)?), entry))
        });
        let (mut initializers_by_class, mut field_refs) = (FxHashMap::default(), Vec::new());
        for (creature_id, kind, entry) in [(None, None, None)].into_iter().chain(creatures) {
            let initializers = initializers_by_class.entry((kind, entry)).or_insert_with(|| {
                let (visited, initializers) = Default::default();
                let mut search = DependencySearch { program, settings, targets, kind, entry, visited, initializers };
                program.get_fields(kind).into_iter().for_each(|field| _ = search.visit_field(field));
                search.initializers
            });
            field_refs.extend(initializers.iter().map(|&initializer| FieldRef { creature_id, kind, initializer }));
        }
        field_refs
    }

    /// Returns the stat's value, or the pool's size.
    fn get_current_value(&self, field_ref: &FieldRef<'_>) -> Option<Value> {
        let snapshot = &self.state.snapshot;
        let stats = field_ref.creature_id.map_or(&snapshot.encounter, |id| &snapshot.creatures[id].stats);
        super::delta::get_field_value(
            &stats.stats,
            &stats.pools,
            &self.get_program()[field_ref.initializer.0].decl.name,
        )
    }

    /// Walks the history backwards to the last `set` that changed the field, or to the creature's creation.
    fn find_origin(&self, field_ref: &FieldRef<'_>) -> Origin {
        let name = &self.get_program()[field_ref.initializer.0].decl.name;
        let current_value = self.get_current_value(field_ref);
        let (mut initial_value, mut origin) = (current_value.clone(), Origin::Default);
        for step in self.history.get_applied_steps().iter().rev() {
            if field_ref.creature_id.is_some_and(|id| step.delta.deletes_creature(id)) {
                origin = if has_field_override(step, name) { Origin::Explicit } else { Origin::Spawn };
                break;
            }
            if step.delta.replaces_rules() {
                origin = Origin::Spawn;
                break;
            }
            match step.delta.get_field_value(field_ref.creature_id, name) {
                Some(_) if step.delta.changes_settings() => break,
                Some(previous_value) => initial_value = Some(previous_value),
                None => {}
            }
        }
        if initial_value == current_value { origin } else { Origin::Explicit }
    }

    /// Returns, for each field, whether it equals its default under the settings from before this command.
    fn check_defaults(&self, field_refs: Vec<&FieldRef<'_>>) -> Result<Vec<bool>, CommandError> {
        let mut stage = self.create_context()?;
        // An initializer that this command declares does not exist under the earlier settings.
        let function_count = stage.rules.program.functions.len();
        let exists = |field_ref: &&FieldRef<'_>| field_ref.initializer.1.index() < function_count;
        let mut calls = add_functions(&mut stage, field_refs.iter().copied().filter(exists), false).into_iter();
        stage.inspect_state(|fight, dice| {
            let check_default = |field_ref: &&FieldRef<'_>| {
                let Some((id, function)) = exists(field_ref).then(|| calls.next()).flatten() else { return Ok(false) };
                let word = call_on_creature(fight, dice, function, id)?;
                let default = fight.decode_value(word, &self.get_program()[field_ref.initializer.0].ty)?;
                Ok(Some(default) == self.get_current_value(field_ref))
            };
            field_refs.iter().map(check_default).collect()
        })
    }
}

/// Adds one function for each distinct initializer, and returns the call for each of `field_refs`.
fn add_functions<'a, 't: 'a>(
    stage: &mut CommandContext<'_>,
    field_refs: impl Iterator<Item = &'a FieldRef<'t>>,
    assigns: bool,
) -> Vec<(Option<&'t str>, FunctionId)> {
    let mut functions = FxHashMap::default();
    let add_call = |field_ref: &FieldRef<'t>| {
        let function = functions.entry((field_ref.kind, field_ref.initializer));
        (field_ref.creature_id, *function.or_insert_with(|| stage.add_initializer_function(field_ref, assigns)))
    };
    field_refs.map(add_call).collect()
}

/// Whether the command of `step` has a `{ … }` that gives the field `name` a value.
fn has_field_override(step: &HistoryStep, name: &str) -> bool {
    let blocks =
        tokenize::split_tokens(&step.command).into_iter().filter_map(|part| part.strip_prefix('{')?.strip_suffix('}'));
    blocks
        .flat_map(tokenize::split_fields)
        .filter_map(tokenize::parse_named_argument)
        .any(|(field_name, _)| field_name == name)
}
