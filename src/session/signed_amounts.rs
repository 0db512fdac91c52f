//! Resolves `-5` and `+5` after a creature's name to its damage and healing.

use super::Session;
use super::named_targets::list_own_callees;
use super::short_form::LeadingSymbol;
use super::symbols::ActionSignature;
use super::tokenize;
use crate::diagnostic::{Code, Diagnostic};
use crate::program::{Assign, ExprKind, Type};
use crate::syntax::parse_dice;

const HEALING_ACTION_NAME: &str = "heal";

/// Splits a signed number or signed dice at the start of `text`. Returns whether the sign is `+`, and the text after it.
pub(super) fn split_sign(text: &str) -> Option<(bool, &str)> {
    let amount = text.strip_prefix(['+', '-', '−', '–'])?.trim_start();
    let is_amount = parse_dice(tokenize::split_leading_identifier(amount).0).is_ok();
    is_amount.then_some((text.starts_with('+'), amount))
}

fn starts_with_number(action: &ActionSignature) -> bool {
    action.parameters.first().is_some_and(|first| first.ty == Type::Number)
}

impl Session {
    /// Returns the action that `+5` runs for the creature `id`: `heal`, if that starts with a number.
    pub fn find_heal_action(&self, id: &str) -> Option<ActionSignature> {
        self.list_actions(Some(id)).into_iter().filter(starts_with_number).find(|it| it.name == HEALING_ACTION_NAME)
    }

    /// Returns the action that `-5` runs for the creature `id`: the first that starts with a number and can lower a
    /// number of its own.
    pub fn find_damage_action(&self, id: &str) -> Option<ActionSignature> {
        let (program, kind) = (self.get_program(), self.get_creature_kind(id));
        let pools = &self.state.snapshot.creatures.get(id)?.stats.pools;
        let can_damage = |action: &ActionSignature| {
            let mut has_decrease = false;
            let version = self.find_action_version(Some(id), &action.name);
            for function in version.into_iter().flat_map(|version| list_own_callees(program, version, kind)) {
                program[function].body.visit_preorder(&mut |expr| {
                    has_decrease |= match &expr.kind {
                        ExprKind::Assign(target, Assign::Subtract | Assign::Set, _) => {
                            let name = &program[target.field].decl.name;
                            pools.first().is_none_or(|(pool, _)| pool == name)
                        }
                        ExprKind::Hook(_) => true,
                        _ => false,
                    }
                });
            }
            has_decrease
        };
        let candidates = self.list_actions(Some(id)).into_iter().filter(starts_with_number);
        candidates.filter(|action| action.name != HEALING_ACTION_NAME).find(can_damage)
    }

    /// Returns what a signed amount changes for the creature `id`: its action for that, or else its first pool.
    pub(super) fn resolve_signed_amount<'t>(
        &'t self,
        id: &'t str,
        is_gain: bool,
    ) -> Result<LeadingSymbol<'t>, Diagnostic> {
        let action = if is_gain { self.find_heal_action(id) } else { self.find_damage_action(id) };
        let pools = self.state.snapshot.creatures.get(id).into_iter().flat_map(|creature| creature.stats.pools.keys());
        let pool = pools.map(String::as_str).find(|name| !name.starts_with('_'));
        (action.map(|action| LeadingSymbol::Action(Some(id), action)))
            .or(pool.map(|pool| LeadingSymbol::Stat(id, pool)))
            .ok_or_else(|| {
                Diagnostic::new_error(Code::Argument, format!("`{id}` has no pool for a signed amount to change"))
                    .with_help(format!("`help {id}` lists its actions"))
            })
    }
}
