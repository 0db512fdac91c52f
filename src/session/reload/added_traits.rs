//! `add … with { traits: […] }`.
//!
//! The checker combines traits only while it checks a whole program. So the fight's copy of the rules gets a private
//! action with an equivalent `spawn`, and the step that adds the creatures also puts those rules in force.

use crate::program::{EntryId, ExprKind, KindId, Setting, SettingTarget};
use crate::session::context::CommandContext;
use crate::session::delta::StateDelta;
use crate::session::rules_version::RulesReplacement;
use crate::session::{CommandError, CommandResult, Record, Session, tokenize};

/// The `spawn` that stands for the stats of one `add`.
pub(in crate::session) struct TraitSpawn {
    action_name: String,
    declaration: String,
}

impl TraitSpawn {
    /// Returns the `spawn` of the entry `stem` with `stats`, or `None` if those list no traits.
    pub fn from_stats(stem: &str, stats: &[&str]) -> Option<Self> {
        let mut names = stats.iter().filter_map(|stat| tokenize::parse_named_argument(stat));
        names.any(|(name, _)| matches!(name, "traits" | "without_traits")).then(|| {
            let spawn = format!("spawn {stem} with {{ {} }} beside _neighbor", stats.join(", "));
            let action_name = format!("_add_{:08x}", crc32fast::hash(spawn.as_bytes()));
            Self { declaration: format!("action {action_name}(_neighbor: Creature) {{ {spawn} }}"), action_name }
        })
    }

    pub fn is_declared(&self, session: &Session) -> bool {
        session.version.sources.list_additions().contains(&self.declaration)
    }

    /// Returns a copy of `session` whose rules have this `spawn`.
    pub fn extend_session(&self, session: &Session) -> Result<Session, CommandError> {
        let mut extended = session.clone();
        extended.version.sources.push_addition(self.declaration.clone());
        extended.activate_version().map_err(|mut refusal| {
            // The labels point at generated text.
            refusal.errors.iter_mut().for_each(|error| error.labels.clear());
            refusal
        })?;
        Ok(extended)
    }

    /// Gives the copies of `entry` that join in `context` the values of this `spawn`. Returns their kind.
    pub fn apply_to(&self, context: &mut CommandContext<'_>, entry: EntryId) -> Option<KindId> {
        let program = &context.rules.program;
        let action = program.routines.iter().rfind(|routine| routine.decl.name == self.action_name);
        let action = *action?.versions.first()?;
        let (locals, mut spawn) = (program[action].locals.clone(), None);
        program[action].body.visit_preorder(&mut |expr| {
            if let ExprKind::Spawn { kind, values, .. } = &expr.kind {
                spawn.get_or_insert_with(|| (*kind, values.clone()));
            }
        });
        let (kind, values) = spawn?;
        for (field, value) in values {
            let value = context.add_function(None, value.kind, value.ty);
            context.rules.program[value].locals.clone_from(&locals);
            context.scenario.settings.push(Setting { target: SettingTarget::Entry(entry, field), value });
        }
        Some(kind)
    }
}

impl Session {
    /// Converts `result`, which `extended` gave, to a result for `self` that also puts the rules of `extended` in force.
    pub(in crate::session) fn adopt_result(
        &self,
        mut extended: Session,
        mut result: CommandResult,
    ) -> Result<CommandResult, CommandError> {
        if let Some(Record::Step(step)) = &mut result.record {
            extended.apply_record(Record::Step(step.clone()))?;
            let replacement = RulesReplacement::new(&self.version, extended.version, extended.state.snapshot.clone());
            step.delta = StateDelta::from_replacement(&self.state, &extended.state, replacement);
        }
        Ok(result)
    }
}
