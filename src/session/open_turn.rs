//! Decides whether the open turn has been taken. `odds`, `sim` and `auto all` all start from this one decision.

use super::commands::Verb;
use super::context::Snippet;
use super::{HistoryStep, Session};
use crate::eval::EventKind;
use crate::program::{BuiltIn, Call, Callee, Expr, ExprKind, Program, RoutineCategory};
use crate::value::Value;

/// What a forecast assumes about the open turn.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct OpenTurn {
    pub creature_id: String,
    /// If true, the turn ends without running the creature's tactics.
    pub is_taken: bool,
}

impl OpenTurn {
    /// Returns the assumption as a sentence for a report.
    pub fn format_assumption(&self) -> String {
        let id = &self.creature_id;
        match self.is_taken {
            true => format!("The turn of {id} counts as taken, so its tactics are not played."),
            false => format!("The turn of {id} is still to be taken, so its tactics are played first."),
        }
    }
}

impl Session {
    /// Returns the open turn, if any. It is taken once its creature has acted or a foe has changed.
    pub fn get_open_turn(&self) -> Option<OpenTurn> {
        let id = self.get_active_creature_id()?;
        let steps = self.history.get_applied_steps();
        let opening_index = steps.iter().rposition(|step| self.opens_turn(step));
        // The action of a later member of a group opens that member's turn itself.
        let is_opened_by_action = opening_index.is_some_and(|index| self.is_member_action(&steps[index], id));
        let mut later_steps = steps[opening_index.map_or(0, |index| index + 1)..].iter();
        let default_action = self.find_default_action(id).map(|action| action.name);
        let is_taken = is_opened_by_action
            || later_steps
                .any(|step| has_action_by(step, id, default_action.as_deref()) || self.changes_foe_of(step, id));
        Some(OpenTurn { creature_id: id.into(), is_taken })
    }

    /// An extra turn of the same creature leaves the clock unchanged, so the command is checked too.
    fn opens_turn(&self, step: &HistoryStep) -> bool {
        let has_turn_event = || step.events.iter().any(|event| matches!(event.kind, EventKind::Turn { .. }));
        step.delta.changes_clock() || has_turn_event() && matches!(self.parse_verb(step), Some(Verb::Next | Verb::Auto))
    }

    /// Whether `step` is a short form that ends with an action of the copy `id`.
    fn is_member_action(&self, step: &HistoryStep, id: &str) -> bool {
        let last_actor = step.events.iter().rev().find_map(|event| match &event.kind {
            EventKind::Action { who, .. } if event.depth == 0 => Some(who.as_ref()),
            _ => None,
        });
        last_actor.flatten().is_some_and(|who| who.id == id)
            && self.parse_verb(step).is_none()
            && !step.command.contains('(')
    }

    /// Whether `step` changes or removes a foe of the creature `id`. Side effects of `set` and `add` do not count.
    fn changes_foe_of(&self, step: &HistoryStep, id: &str) -> bool {
        let creatures = &self.state.snapshot.creatures;
        let removes_foe = step.delta.iter_replaced_creatures().any(|(other_id, previous)| {
            let side = previous.side.as_ref();
            side.is_some() && side != creatures.get(id).and_then(|own| own.side.as_ref()) && other_id != id
        });
        let edits_foe = step.delta.list_edited_creatures().any(|other_id| self.are_foes(id, other_id));
        removes_foe
            || edits_foe
                && !step.delta.changes_settings()
                && !matches!(self.parse_verb(step), Some(Verb::Add | Verb::Remove))
    }

    fn are_foes(&self, id: &str, other_id: &str) -> bool {
        let get_side = |id: &str| self.state.snapshot.creatures.get(id)?.side.as_ref();
        get_side(other_id).is_some_and(|side| Some(side) != get_side(id))
    }

    fn is_quick_action(&self, id: &str, action_name: &str) -> bool {
        self.find_default_action(id).is_some_and(|action| action.name == action_name)
    }

    /// Whether `snippet` itself takes the open turn, as `{ attack(orc); fight() }` does.
    pub(super) fn is_turn_taken_by(&self, program: &Program, snippet: &Snippet) -> bool {
        let Some(turn_id) = self.get_active_creature_id() else { return false };
        let resolve_creature = |expr: &Expr| match expr.kind {
            ExprKind::SelfRef => Some(turn_id),
            ExprKind::Local(local) => snippet.creature_ids.get(local.0 as usize).map(String::as_str),
            _ => None,
        };
        let is_foe = |expr: &Expr| resolve_creature(expr).is_some_and(|id| self.are_foes(turn_id, id));
        let mut is_taken = false;
        program[snippet.function].body.visit_preorder(&mut |expr| {
            is_taken |= match &expr.kind {
                ExprKind::Call(Call { callee: Callee::Routine(routine), receiver: Some(receiver), .. }) => {
                    let routine = &program[*routine];
                    let is_own_action = resolve_creature(receiver) == Some(turn_id)
                        && !self.is_quick_action(turn_id, &routine.decl.name);
                    routine.category == RoutineCategory::Action && (is_own_action || is_foe(receiver))
                }
                ExprKind::Assign(target, ..) => target.receiver.as_deref().is_some_and(is_foe),
                ExprKind::BuiltIn(BuiltIn::Gain(..) | BuiltIn::Lose(_), arguments) => is_foe(&arguments[0]),
                ExprKind::BuiltIn(BuiltIn::Turn, arguments) => resolve_creature(&arguments[0]) == Some(turn_id),
                _ => false,
            }
        });
        is_taken
    }
}

/// Whether `step` calls an action of the creature `id`, other than as a reaction to another creature's action.
fn has_action_by(step: &HistoryStep, id: &str, default_action: Option<&str>) -> bool {
    let mut reaction_depth = None;
    step.events.iter().any(|event| {
        reaction_depth = reaction_depth.filter(|&depth| event.depth > depth);
        match &event.kind {
            _ if reaction_depth.is_some() => false,
            EventKind::Turn { who } => who.id == id,
            EventKind::Action { who: Some(who), action, .. } => {
                reaction_depth = Some(event.depth);
                // `ana 5` on ana's own turn records damage to her, which is not her action.
                who.id == id && !(default_action == Some(action) && decreases_field_of(step, id))
            }
            _ => false,
        }
    })
}

/// Whether `step` decreases a pool or a numeric stat of the creature `id`.
fn decreases_field_of(step: &HistoryStep, id: &str) -> bool {
    step.events.iter().any(|event| match &event.kind {
        EventKind::Pool { who: Some(who), was, now, .. }
        | EventKind::Stat { who: Some(who), was: Value::Number(was), now: Value::Number(now), .. } => {
            who.id == id && now < was
        }
        _ => false,
    })
}
