//! Converts the whole state of a fight to edited rules.

use indexmap::IndexMap;

use super::changes::{describe_param_changes, group_by_text, is_in_bundled_file};
use super::draft::Draft;
use super::factory::{Origin, POSITION_STAT, ParamValue, Template};
use super::lineup::{Arrival, Lineup};
use super::merge::{Conflicts, Merger, Versions};
use super::progress::{Progress, match_names};
use super::{format_list, make_refusal};
use crate::check::CheckedRules;
use crate::eval::{CreatureSnapshot, FieldsSnapshot, FightSnapshot};
use crate::narrate::is_private;
use crate::program::{EncounterId, KindId, Program};
use crate::session::{CommandError, Session, SessionState};

/// The state under the new rules, before its formulas are recomputed.
pub(super) struct Migration {
    pub draft: Draft,
    /// A phrase for each part of the old state that the draft lacks.
    pub losses: Vec<String>,
    /// Whether the user could prevent one of `losses`, which is not so for the private state of a bundled ruleset.
    pub has_avoidable_loss: bool,
    pub param_changes: Vec<String>,
    pub notes: Vec<String>,
    /// The creatures that have yet to join their sides.
    pub arrivals: Vec<Arrival>,
}

/// The fight under its current rules: the base of the merge.
pub(super) struct Baseline {
    /// The start of the current fight.
    pub reference: FightSnapshot,
    pub origins: IndexMap<String, Origin>,
    pub params: IndexMap<String, ParamValue>,
}

fn list_trait_names(program: &Program, kind: KindId) -> Vec<&str> {
    program[kind].traits.iter().map(|applied| program[applied.id].decl.name.as_str()).collect()
}

impl Session {
    /// Infers the origin of each creature for which `is_included` is true.
    pub(super) fn compute_baseline(
        &self,
        is_included: impl Fn(&str, &CreatureSnapshot) -> bool,
    ) -> Result<Baseline, CommandError> {
        let reference =
            self.create_reference(self.rules.clone(), self.get_current_encounter_id(), &self.state.settings)?;
        let creatures = self.state.snapshot.creatures.iter().filter(|(id, creature)| is_included(id, creature));
        let creatures: Vec<_> = creatures.filter_map(|(id, it)| Some((id, it, self.find_template(it)?))).collect();
        let (origins, params) = reference.with_factory(creatures.iter().map(|it| it.2), 0, |factory| {
            let origins = creatures.iter().map(|&(id, creature, template)| {
                let initial = self.version.initial_fields.get(id).unwrap_or(&creature.stats);
                (id.clone(), factory.infer_origin(template, creature, initial))
            });
            Ok((origins.collect(), factory.evaluate_params()))
        })?;
        Ok(Baseline { reference: reference.state.snapshot, origins, params })
    }

    /// Returns the template, among these rules, of `creature` of the session `old`.
    pub(super) fn find_new_template(&self, old: &Session, creature: &CreatureSnapshot) -> Option<Template> {
        let get_plain_template = |session: &Session| {
            let program = session.get_program();
            let Some(prefix) = &creature.entry else {
                let kind = program.iter_declared_kinds().rfind(|&kind| program[kind].decl.name == creature.kind)?;
                return Some((program.get_instance_kind(kind), None));
            };
            session.entries.get(prefix).map(|&entry| (program[entry].kind, Some(entry)))
        };
        let (program, (kind, entry)) = (self.get_program(), get_plain_template(self)?);
        let ((old_kind, _), (old_plain_kind, _)) = old.find_template(creature).zip(get_plain_template(old))?;
        if old_kind == old_plain_kind {
            return Some((kind, entry));
        }
        // A `spawn` listed traits of its own, so the same `spawn` must still be there.
        let list_own_traits = |program, kind, plain_kind| {
            let (traits, plain_traits) = (list_trait_names(program, kind), list_trait_names(program, plain_kind));
            let own_traits =
                traits.iter().chain(&plain_traits).filter(|it| traits.contains(it) != plain_traits.contains(it));
            own_traits.map(|name| name.to_string()).collect::<Vec<_>>()
        };
        let own_traits = list_own_traits(old.get_program(), old_kind, old_plain_kind);
        program.trait_spawns.iter().copied().find(|&(spawn_kind, spawn_entry)| {
            spawn_entry == entry
                && program.get_declared_kind(spawn_kind) == program.get_declared_kind(kind)
                && list_own_traits(program, spawn_kind, kind) == own_traits
        })
    }

    /// Returns the new template of each creature that is kept, other than the squares of the current map. Fails if a
    /// creature on a side has none.
    fn match_templates(&self, reference: &Session) -> Result<IndexMap<&str, Template>, CommandError> {
        let (mut templates, mut missing_ids) = (IndexMap::new(), Vec::new());
        for (id, creature) in self.state.snapshot.creatures.iter().filter(|(_, creature)| !creature.is_square) {
            match reference.find_new_template(self, creature) {
                Some(template) => drop(templates.insert(id.as_str(), template)),
                None => missing_ids.extend(creature.side.as_ref().map(|_| id)),
            }
        }
        let Some(first_id) = missing_ids.first() else { return Ok(templates) };
        let ids = format_list(missing_ids.iter().map(|id| format!("`{id}`")));
        Err(make_refusal(
            format!("`{}` does not define {ids}, in this fight", reference.get_rules_name()),
            format!("declare it as before, or type `remove {first_id}` first"),
        ))
    }

    fn is_bundled_private_name(&self, name: &str) -> bool {
        let program = self.get_program();
        let mut declarations = program.fields.iter().map(|field| &field.decl).chain(&program.conditions);
        is_private(name) && declarations.all(|decl| decl.name != name || is_in_bundled_file(&self.rules, decl.span))
    }

    /// Returns the settings that are valid under `rules`, and the new name of each side. Other settings are added to
    /// `losses`.
    fn migrate_settings_and_sides(
        &self,
        rules: &CheckedRules,
        encounter: EncounterId,
        losses: &mut Vec<String>,
    ) -> Result<(Vec<String>, IndexMap<String, String>), CommandError> {
        let (mut scratch_rules, mut settings) = (rules.clone(), self.state.settings.clone());
        settings.retain(|text| {
            let is_valid = scratch_rules.check_saved_settings("set", text).is_ok();
            losses.extend((!is_valid).then(|| format!("`set {text}`")));
            is_valid
        });
        let new_sides: Vec<String> = rules.program[encounter].sides.iter().map(|side| side.name.clone()).collect();
        let sides = match_names(&self.sides, &new_sides);
        let mut used_sides = self.iter_side_members().filter_map(|(id, creature)| Some((id, creature.side.as_ref()?)));
        match used_sides.find(|(_, side)| !sides.contains_key(*side)) {
            None => Ok((settings, sides)),
            Some((id, side)) => Err(make_refusal(
                format!("the new rules have no side `{side}`, which `{id}` is on"),
                "declare that side as before, or `remove` its creatures first",
            )),
        }
    }

    /// Converts the state to `rules`. Fails if the encounter, a side or a creature in the fight has no counterpart there.
    pub(super) fn migrate_state(&self, rules: CheckedRules) -> Result<Migration, CommandError> {
        let (progress, mut losses) = (Progress::from_session(self, &rules)?, Vec::new());
        let (settings, sides) = self.migrate_settings_and_sides(&rules, progress.encounter, &mut losses)?;
        let baseline = self.compute_baseline(|_, creature| !creature.is_square)?;
        let reference = self.create_reference(rules.clone(), progress.current_fight, &settings)?;
        let (templates, program) = (self.match_templates(&reference)?, reference.get_program());
        let members = program.iter_all_members(progress.encounter).map(|it| (program[it.entry].kind, Some(it.entry)));

        let (old, fresh) = (&self.state.snapshot, &reference.state.snapshot);
        let squares = || fresh.creatures.iter().filter(|(_, creature)| creature.is_square);
        let kept_ids = templates.keys().copied().chain(squares().map(|(id, _)| id.as_str())).collect();
        let step_number = self.history.get_applied_steps().len() + 1;
        reference.with_factory(templates.values().copied().chain(members), step_number, |factory| {
            let param_changes = describe_param_changes(&baseline.params, &factory.evaluate_params());
            let mut merger = Merger { factory, kept_ids };
            let mut conflicts_by_id = vec![("the encounter", Conflicts::default())];
            let fields =
                Versions { base: &baseline.reference.encounter, current: &old.encounter, fresh: &fresh.encounter };
            let mut encounter = merger.merge_fields(None, fields, &mut conflicts_by_id[0].1);
            progress.store_stats(&mut merger, &mut encounter)?;

            let (mut creatures, mut initial_fields) = (IndexMap::new(), IndexMap::<String, FieldsSnapshot>::new());
            for (&id, &template) in &templates {
                let (Some(origin), mut conflicts) = (baseline.origins.get(id), Conflicts::default()) else { continue };
                let mut overrides = merger.convert_overrides(origin, template);
                let position = fresh.creatures.get(id).and_then(|it| it.stats.stats.get_key_value(POSITION_STAT));
                let position = position.filter(|(name, _)| !old.creatures[id].stats.stats.contains_key(*name));
                overrides.extend(position.map(|(name, square)| (name.clone(), square.clone())));
                let (mut creature, initial) =
                    merger.recreate_creature(&old.creatures[id], origin, template, &overrides, &mut conflicts)?;
                creature.side = creature.side.and_then(|side| sides.get(&side).cloned());
                creatures.insert(id.to_string(), creature);
                initial_fields.insert(id.into(), initial);
                conflicts_by_id.push((id, conflicts));
            }
            let last_rank = old.creatures.values().map(|creature| creature.rank).max().unwrap_or(0);
            let has_new_squares = squares().any(|(id, _)| !old.creatures.contains_key(id));
            for ((id, fresh), rank) in squares().zip(last_rank + 1..) {
                let (versions, mut conflicts) =
                    (baseline.reference.creatures.get(id).zip(old.creatures.get(id)), Conflicts::default());
                let mut square = match versions.zip(reference.find_template(fresh)) {
                    Some(((base, current), (kind, _))) => {
                        merger.merge_creature(kind, Versions { base, current, fresh }, &mut conflicts)
                    }
                    None => fresh.clone(),
                };
                square.rank = if has_new_squares { rank } else { square.rank };
                creatures.insert(id.clone(), square);
                initial_fields.insert(id.clone(), fresh.stats.clone());
                conflicts_by_id.push((id, conflicts));
            }

            let (turn, outcome) = (old.turn.clone(), old.outcome.clone());
            let mut snapshot = FightSnapshot { turn, outcome, encounter, creatures, ..*old };
            let mut lineup = Lineup::new(merger.factory, &mut snapshot, &mut initial_fields);
            lineup.create_named_members(progress.encounter)?;
            if old.outcome.is_none() && self.ensure_not_between_fights().is_ok() {
                lineup.apply_differences(&baseline.reference, &sides)?;
            }
            let (arrivals, mut notes) = lineup.into_changes();
            let mut lost_names = conflicts_by_id.iter().flat_map(|(_, conflicts)| conflicts.iter_lost_names());
            let has_avoidable_loss = !losses.is_empty() || lost_names.any(|name| !self.is_bundled_private_name(name));
            describe_conflicts(&conflicts_by_id, &mut losses, &mut notes);

            let manual_dice_sides =
                self.state.manual_dice_sides.iter().filter_map(|it| sides.get(it).cloned()).collect();
            let state = SessionState { snapshot, settings, manual_dice_sides, delayed: self.state.delayed.clone() };
            let session = Session::from_checked_rules(rules, progress.encounter, self.seed, state.clone());
            Ok(Migration {
                draft: Draft::new(session, self, state, initial_fields),
                losses,
                has_avoidable_loss,
                param_changes,
                notes,
                arrivals,
            })
        })
    }
}

/// Appends a phrase to `losses` for each lost field or condition, and a line to `notes` for each kept value.
fn describe_conflicts(conflicts_by_id: &[(&str, Conflicts)], losses: &mut Vec<String>, notes: &mut Vec<String>) {
    let lost = conflicts_by_id
        .iter()
        .flat_map(|(id, conflicts)| conflicts.iter_lost_names().map(move |name| (*id, name.clone())));
    losses.extend(group_by_text(lost).map(|(ids, name)| format!("`{name}` of {ids}")));
    let kept = conflicts_by_id.iter().flat_map(|(id, conflicts)| {
        let values = conflicts.kept_values.iter();
        values.map(move |(name, kept, default)| (*id, super::changes::describe_kept_value(name, kept, default)))
    });
    notes.extend(group_by_text(kept).map(|(ids, text)| format!("{ids}: {text}")));
}
