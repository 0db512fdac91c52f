//! Passes the targets of one command to the rules, by rewriting the command's private copy of the program.
//!
//! Rules read the targets from a top-level rule `get_named_targets`. In an action that does not, `foes` lists them.
//! The values are held in synthetic stats of the encounter, which never reach the session's state.

use indexmap::{IndexMap, IndexSet};

use super::Session;
use super::context::CommandContext;
use crate::eval::FightSnapshot;
use crate::program::{
    BuiltIn, Call, Callee, Comparison, DeclInfo, Expr, ExprKind, Field, FieldCategory, FieldId, FunctionId, KindId,
    Part, Place, Program, RoutineCategory, RoutineId, Symbol, Type,
};
use crate::source::Span;
use crate::value::{CreatureRef, Value};

/// The rule whose body is replaced by the list of targets.
const TARGETS_RULE_NAME: &str = "get_named_targets";
/// Not a valid identifier, so it cannot collide with a stat in the rules.
const STAT_PREFIX: &str = "_named target ";

/// How an action learns of the targets other than its argument.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum TargetChannel {
    Rule,
    Foes,
    /// It reads neither the rule nor `foes` itself. It may still ask about each creature.
    Undetected,
}

/// Removes the synthetic stats from `snapshot`.
pub(super) fn remove_synthetic_stats(snapshot: &mut FightSnapshot) {
    snapshot.encounter.stats.retain(|name, _| !name.starts_with(STAT_PREFIX));
}

/// Returns the top-level rule `get_named_targets`, with the kind of the creatures that it returns.
fn find_targets_rule(program: &Program) -> Option<(FunctionId, KindId)> {
    let is_match = |&routine: &RoutineId| {
        let routine = &program[routine];
        routine.owner.is_none() && routine.category == RoutineCategory::Rule && routine.decl.name == TARGETS_RULE_NAME
    };
    let function = program.resolve_version(RoutineId::iter_all(program).rfind(is_match)?, None)?;
    let &Type::Creature(kind) = program[function].result.get_item_type()? else { return None };
    Some((function, kind))
}

/// Returns `root` and the functions that it calls on `self`, a creature of `kind`, or on no creature, transitively.
pub(super) fn list_own_callees(program: &Program, root: FunctionId, kind: Option<KindId>) -> IndexSet<FunctionId> {
    let (mut functions, mut index) = (IndexSet::from([root]), 0);
    while let Some(&function) = functions.get_index(index) {
        index += 1;
        program[function].body.visit_preorder(&mut |expr| {
            if let ExprKind::Call(Call { callee, receiver, .. }) = &expr.kind
                && receiver.as_deref().is_none_or(|receiver| matches!(receiver.kind, ExprKind::SelfRef))
            {
                functions.extend(match *callee {
                    Callee::Function(callee) => Some(callee),
                    Callee::Routine(routine) => program.resolve_version(routine, kind),
                });
            }
        });
    }
    functions
}

/// Calls `replace` on each `foes(Kind)` of `self` from which a `for` or a `let` in `expr` takes its value.
fn replace_foes(expr: &mut Expr, is_source: bool, replace: &mut impl FnMut(&mut Expr, KindId)) {
    match &mut expr.kind {
        &mut ExprKind::BuiltIn(BuiltIn::Foes(kind), ref subject)
            if is_source && matches!(subject[..], [Expr { kind: ExprKind::SelfRef, .. }]) =>
        {
            replace(expr, kind)
        }
        ExprKind::BuiltIn(BuiltIn::Foes(_), _) => {}
        ExprKind::BuiltIn(_, operands) => operands.iter_mut().for_each(|it| replace_foes(it, is_source, replace)),
        ExprKind::ListOperation { list, .. } => replace_foes(list, is_source, replace),
        ExprKind::Let(_, value) => {
            let is_list = value.ty.get_item_type().is_some();
            replace_foes(value, is_list, replace);
        }
        ExprKind::For { list, body, .. } => {
            replace_foes(list, true, replace);
            replace_foes(body, false, replace);
        }
        ExprKind::Block(statements) => statements.iter_mut().for_each(|it| replace_foes(it, false, replace)),
        ExprKind::Repeat { body, .. } => replace_foes(body, false, replace),
        ExprKind::If { then, otherwise, .. } => {
            [then].into_iter().chain(otherwise).for_each(|branch| replace_foes(branch, is_source, replace))
        }
        _ => {}
    }
}

/// Declares the synthetic stats of one command.
struct SyntheticStats<'c, 't> {
    context: &'c mut CommandContext<'t>,
    targets: Vec<(CreatureRef, KindId)>,
    /// For each kind, the stat that lists the targets of that kind.
    lists: IndexMap<KindId, FieldId>,
}

impl SyntheticStats<'_, '_> {
    /// Declares a stat of the encounter that has type `ty` and starts as `value`.
    fn declare_stat(&mut self, ty: Type, value: Value) -> FieldId {
        let program = &mut self.context.rules.program;
        let name = format!("{STAT_PREFIX}{}", program.fields.len());
        let category = FieldCategory::Stat { default: RoutineId::NO_DEFAULT };
        let field =
            FieldId::push_item(program, Field { decl: DeclInfo::new_built_in(&name), owner: None, ty, category });
        if let Some(snapshot) = &mut self.context.initial_snapshot {
            snapshot.to_mut().encounter.stats.insert(name, value);
        }
        field
    }

    fn read_stat(&self, field: FieldId, span: Span) -> Expr {
        let ty = self.context.rules.program[field].ty.clone();
        Expr::new(ExprKind::Get(Place { receiver: None, field, part: Part::Value }), ty, span)
    }

    /// Returns an expression for the targets that are of `kind`.
    fn read_targets(&mut self, kind: KindId, span: Span) -> Expr {
        if !self.lists.contains_key(&kind) {
            let program = &self.context.rules.program;
            let matching = self.targets.iter().filter(|&&(_, target_kind)| program.is_subkind(target_kind, kind));
            let value = Value::List(matching.map(|(target, _)| Value::Creature(target.clone())).collect());
            let field = self.declare_stat(Type::new_list(Type::Creature(kind)), value);
            self.lists.insert(kind, field);
        }
        self.read_stat(self.lists[&kind], span)
    }

    /// Makes `foes` list the targets in `actions`, whenever `actor` runs them. Returns whether any has such a `foes`.
    fn redirect_foes(&mut self, actions: &[FunctionId], actor: CreatureRef) -> bool {
        let actor_type = Type::Creature(KindId::CREATURE);
        let (actor_field, mut has_foes) = (self.declare_stat(actor_type.clone(), Value::Creature(actor)), false);
        for &action in actions {
            let mut body = self.context.rules.program[action].body.clone();
            replace_foes(&mut body, false, &mut |foes, kind| {
                let (ty, span) = (foes.ty.clone(), foes.span);
                let operands =
                    vec![Expr::new(ExprKind::SelfRef, actor_type.clone(), span), self.read_stat(actor_field, span)];
                let is_actor = ExprKind::BuiltIn(BuiltIn::Compare(Comparison::Equal), operands);
                let branches = ExprKind::If {
                    condition: Expr::new(is_actor, Type::Bool, span).into(),
                    then: self.read_targets(kind, span).into(),
                    otherwise: Some(foes.clone().into()),
                };
                (*foes, has_foes) = (Expr::new(branches, ty, span), true);
            });
            self.context.rules.program[action].body = body;
        }
        has_foes
    }
}

impl Session {
    pub(super) fn get_creature_ref(&self, id: &str) -> CreatureRef {
        let name = self.state.snapshot.creatures.get(id).map_or(id, |creature| &creature.name);
        CreatureRef { id: id.into(), name: name.into() }
    }

    /// Returns the version of the action `name` that the creature `id` runs, or the top-level action if `id` is `None`.
    pub(super) fn find_action_version(&self, id: Option<&str>, name: &str) -> Option<FunctionId> {
        let (program, kind) = (self.get_program(), id.and_then(|id| self.get_creature_kind(id)));
        let symbol = kind.and_then(|kind| program.find_member(kind, name)).or_else(|| self.lookup_top_level(name))?;
        let Symbol::Routine(routine) = symbol else { return None };
        program.resolve_version(routine, kind)
    }

    /// Rewrites the program of `context` so that `action_name`, run by `actor_id`, sees `target_ids`.
    pub(super) fn expose_targets(
        &self,
        context: &mut CommandContext<'_>,
        actor_id: Option<&str>,
        action_name: &str,
        target_ids: &[&str],
    ) -> TargetChannel {
        let program = self.get_program();
        let targets = target_ids.iter().filter_map(|id| Some((self.get_creature_ref(id), self.get_creature_kind(id)?)));
        let mut stats = SyntheticStats { context, targets: targets.collect(), lists: IndexMap::new() };
        let actor_kind = actor_id.and_then(|id| self.get_creature_kind(id));
        let callees = (self.find_action_version(actor_id, action_name))
            .map(|action| list_own_callees(program, action, actor_kind))
            .unwrap_or_default();
        if let Some((rule, kind)) = find_targets_rule(program) {
            let body = stats.read_targets(kind, program[rule].body.span);
            stats.context.rules.program[rule].body = body;
            if callees.contains(&rule) {
                return TargetChannel::Rule;
            }
        }
        // Formulas cannot call actions, so no threshold ever sees the redirected `foes`.
        let actions = program.routines.iter().filter(|routine| routine.category == RoutineCategory::Action);
        let actions: Vec<FunctionId> =
            actions.flat_map(|routine| &routine.versions).copied().filter(|it| callees.contains(it)).collect();
        match actor_id.is_some_and(|id| stats.redirect_foes(&actions, self.get_creature_ref(id))) {
            true => TargetChannel::Foes,
            false => TargetChannel::Undetected,
        }
    }
}
