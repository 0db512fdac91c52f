//! Maps the progress of waves, alternating turns and adventures to edited rules.
//!
//! That progress is in synthetic stats whose names and values are indices, which an edit may shift.

use indexmap::IndexMap;

use super::changes::normalize_text;
use super::make_refusal;
use super::merge::Merger;
use crate::check::CheckedRules;
use crate::eval::FieldsSnapshot;
use crate::program::{Adventure, EncounterId, ExprKind, FieldId, Program, WaveSchedule};
use crate::session::{CommandError, Session};
use crate::value::Value;

/// The position of a fight within the new rules.
pub(super) struct Progress {
    pub encounter: EncounterId,
    /// The encounter whose creatures and map are present.
    pub current_fight: EncounterId,
    /// The value of each synthetic stat of the new rules that has one.
    stats: Vec<(FieldId, Value)>,
}

/// Maps each of `old_names` to itself if it is among `new_names`. If one name is gone and one is new, that is a rename.
pub(super) fn match_names(old_names: &[String], new_names: &[String]) -> IndexMap<String, String> {
    let (kept, removed): (Vec<_>, Vec<_>) = old_names.iter().partition(|name| new_names.contains(name));
    let added: Vec<_> = new_names.iter().filter(|name| !old_names.contains(name)).collect();
    let renamed = if let ([old], [new]) = (&removed[..], &added[..]) { Some((*old, *new)) } else { None };
    kept.into_iter().map(|name| (name, name)).chain(renamed).map(|(old, new)| (old.clone(), new.clone())).collect()
}

/// Returns the encounter or adventure of `new` that corresponds to `id` of `old`.
fn match_encounter(old: &Program, id: EncounterId, new: &Program) -> Option<EncounterId> {
    let is_adventure = old[id].adventure.is_some();
    let list_titles = |program: &Program| -> Vec<String> {
        let encounters = program.encounters.iter().filter(|it| it.adventure.is_some() == is_adventure);
        encounters.map(|encounter| encounter.decl.name.clone()).collect()
    };
    let title = match_names(&list_titles(old), &list_titles(new)).swap_remove(&old[id].decl.name)?;
    EncounterId::iter_all(new).find(|&id| new[id].decl.name == title && new[id].adventure.is_some() == is_adventure)
}

/// Returns the flag of each `when` wave of `fight`, with the source text of its condition and of its members.
fn list_conditional_waves(rules: &CheckedRules, fight: EncounterId) -> Vec<(FieldId, [String; 2])> {
    let waves = rules.program[fight].waves.iter().filter_map(|wave| {
        let WaveSchedule::When { has_arrived, .. } = wave.schedule else { return None };
        let members = wave.members.iter().map(|member| normalize_text(rules, member.span));
        Some((has_arrived, [normalize_text(rules, wave.span), members.collect()]))
    });
    waves.collect()
}

/// Returns the name and the synthetic stat of each variable that is in scope at the one-based call `call_number`.
fn list_saved_variables<'p>(program: &'p Program, adventure: &Adventure, call_number: i64) -> Vec<(&'p str, FieldId)> {
    let (function, mut variables) = (&program[adventure.function], Vec::new());
    // A call is lowered to a block that saves each variable and then assigns the call's number to `pending_call`.
    function.body.visit_preorder(&mut |expr| {
        let ExprKind::Block(statements) = &expr.kind else { return };
        let assignments = statements.iter().filter_map(|statement| match &statement.kind {
            ExprKind::Assign(place, _, value) => Some((place.field, &value.kind)),
            _ => None,
        });
        let is_call = assignments.clone().any(|(field, value)| {
            field == adventure.stats.pending_call
                && matches!(value, ExprKind::Integer(number) if *number == call_number)
        });
        for (field, value) in assignments.filter(|_| is_call) {
            if let ExprKind::List(items) = value
                && let Some(ExprKind::Local(local)) = items.first().map(|item| &item.kind)
            {
                variables.push((function.locals[local.0 as usize].name.as_str(), field));
            }
        }
    });
    variables
}

impl Progress {
    /// Maps the progress of `session` to `rules`. Fails if they lack the encounter or the adventure's current position.
    pub fn from_session(session: &Session, rules: &CheckedRules) -> Result<Self, CommandError> {
        let (old, new) = (session.get_program(), &rules.program);
        let Some(encounter) = match_encounter(old, session.encounter, new) else {
            let noun = if session.is_adventure() { "adventure" } else { "encounter" };
            let name = &rules.sources.get_source(new.root).name;
            return Err(make_refusal(
                format!("`{name}` has no {noun} called \"{}\"", session.get_title()),
                format!("give it that title. To take the party to another fight, type `next encounter in {name}`"),
            ));
        };
        let mut progress = Self { encounter, current_fight: encounter, stats: Vec::new() };
        for side in &old[session.encounter].sides {
            let new_side = new[encounter].sides.iter().find(|other| other.name == side.name);
            if let Some((from, to)) = side.queue_position.zip(new_side.and_then(|side| side.queue_position)) {
                progress.copy_stat(session, from, to);
            }
        }
        if let Some((old_adventure, adventure)) =
            old[session.encounter].adventure.as_ref().zip(new[encounter].adventure.as_ref())
        {
            progress.map_adventure(session, old_adventure, new, adventure)?;
        }
        progress.map_waves(session, rules);
        Ok(progress)
    }

    fn copy_stat(&mut self, session: &Session, from: FieldId, to: FieldId) {
        let value = session.state.snapshot.encounter.stats.get(&session.get_program()[from].decl.name);
        self.stats.extend(value.map(|value| (to, value.clone())));
    }

    /// Pairs the `when` waves of the current fight: first identical ones, then those with the same members, then those
    /// with the same condition.
    fn map_waves(&mut self, session: &Session, rules: &CheckedRules) {
        let mut old_waves = list_conditional_waves(&session.rules, session.get_current_encounter_id());
        let mut new_waves = list_conditional_waves(rules, self.current_fight);
        for compared in [0..2, 1..2, 0..1] {
            old_waves.retain(|(from, texts)| {
                let index = new_waves.iter().position(|(_, other)| other[compared.clone()] == texts[compared.clone()]);
                index.map(|index| self.copy_stat(session, *from, new_waves.remove(index).0)).is_none()
            });
        }
    }

    /// Finds the current fight by its title, and the pending call by its title and its ordinal among calls of that title.
    fn map_adventure(
        &mut self,
        session: &Session,
        old_adventure: &Adventure,
        new: &Program,
        adventure: &Adventure,
    ) -> Result<(), CommandError> {
        let (old, old_stats, stats) = (session.get_program(), old_adventure.stats, adventure.stats);
        let get_number = |field: FieldId| session.state.snapshot.encounter.get_number(&old[field].decl.name);
        let make_missing_error = |fight: EncounterId| {
            let message =
                format!("the adventure has reached `fight(\"{}\")`, which the new rules lack", old[fight].decl.name);
            make_refusal(message, "keep that call in the adventure")
        };
        let find_fight = |fight| match_encounter(old, fight, new).filter(|fight| adventure.calls.contains(fight));
        let old_fight = session.get_current_encounter_id();
        self.current_fight = match get_number(old_stats.fight_count) {
            0 => adventure.calls[0],
            _ => find_fight(old_fight).ok_or_else(|| make_missing_error(old_fight))?,
        };
        self.stats.push((stats.current_encounter, Value::Number(self.current_fight.0.into())));
        self.copy_stat(session, old_stats.fight_count, stats.fight_count);
        self.copy_stat(session, old_stats.earlier_rounds, stats.earlier_rounds);

        // A fight that `add` has reopened holds the bitwise complement of the number.
        let is_reopened = get_number(old_stats.pending_call) < 0;
        let toggle_complement = |number: i64| if is_reopened { !number } else { number };
        let old_call_number = toggle_complement(get_number(old_stats.pending_call));
        let old_calls = old_adventure.calls.get(..old_call_number as usize).unwrap_or_default();
        let Some((&pending_fight, earlier_calls)) = old_calls.split_last() else {
            self.copy_stat(session, old_stats.pending_call, stats.pending_call);
            return Ok(());
        };
        let (ordinal, fight) =
            (earlier_calls.iter().filter(|&&it| it == pending_fight).count(), find_fight(pending_fight));
        let call = (1..).zip(&adventure.calls).filter(|&(_, &other)| Some(other) == fight).nth(ordinal);
        let (call_number, _) = call.ok_or_else(|| make_missing_error(pending_fight))?;
        self.stats.push((stats.pending_call, Value::Number(toggle_complement(call_number))));

        let mut old_variables = list_saved_variables(old, old_adventure, old_call_number);
        for (name, field) in list_saved_variables(new, adventure, call_number) {
            let Some(index) = old_variables.iter().position(|(old_name, _)| *old_name == name) else {
                let variable = if name.is_empty() { "a new loop".into() } else { format!("the new variable `{name}`") };
                return Err(make_refusal(
                    format!("the adventure is already past the start of {variable}, so that has no value"),
                    format!("move it below `fight(\"{}\")`", old[pending_fight].decl.name),
                ));
            };
            self.copy_stat(session, old_variables.remove(index).1, field);
        }
        Ok(())
    }

    /// Stores the synthetic stats in `encounter`. Fails if a variable of the adventure has changed its type.
    pub fn store_stats(
        &self,
        merger: &mut Merger<'_, '_, '_>,
        encounter: &mut FieldsSnapshot,
    ) -> Result<(), CommandError> {
        let program = merger.factory.session.get_program();
        for (field, value) in &self.stats {
            let value = merger.convert_synthetic_value(value, &program[*field].ty).ok_or_else(|| {
                let message = format!("a variable of the adventure holds {value}, which does not fit its new type");
                make_refusal(message, "give it the type that it had")
            })?;
            encounter.stats.insert(program[*field].decl.name.clone(), value);
        }
        Ok(())
    }
}
