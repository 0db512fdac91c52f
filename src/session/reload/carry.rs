//! `next encounter`: starts another encounter with the party as the last one left it.

use indexmap::{IndexMap, IndexSet};

use super::changes::{format_short_value, group_by_text};
use super::draft::{Draft, convert_to_events};
use super::factory::POSITION_STAT;
use super::merge::{Conflicts, Merger};
use super::{RulesFiles, format_list, make_refusal, trim_quotes};
use crate::diagnostic::join_with_and;
use crate::eval::{CreatureSnapshot, Event, FieldsSnapshot, FightSnapshot, Phase};
use crate::narrate::is_private;
use crate::program::EncounterId;
use crate::session::context::CommandContext;
use crate::session::{CommandError, CommandResult, Prompt, Prompter, Session, SessionState, SourceBundle};
use crate::value::Value;

const KEYWORD: &str = "encounter";

/// Returns whether the `arguments` of `next` start with the word `encounter`.
pub(in crate::session) fn is_next_encounter(arguments: &str) -> bool {
    arguments.split_whitespace().next() == Some(KEYWORD)
}

/// Parses `encounter [TITLE] [in FILE]` to the title and the path. Either may be quoted, and may contain " in ".
fn parse_title_and_path(arguments: &str) -> [Option<&str>; 2] {
    let text = arguments.strip_prefix(KEYWORD).unwrap_or(arguments).trim();
    let has_path = trim_quotes(text).to_lowercase().ends_with(".hrd");
    let parts = match (text.strip_prefix("in "), text.rsplit_once(" in \"").or_else(|| text.rsplit_once(" in "))) {
        (Some(path), _) => ["", path],
        (None, Some((title, path))) if has_path => [title, path],
        (None, _) if has_path => ["", text],
        (None, _) => [text, ""],
    };
    parts.map(|part| Some(trim_quotes(part)).filter(|part| !part.is_empty()))
}

/// Lets every roll be rolled, and every question take its default.
struct DefaultReplies;

impl Prompter for DefaultReplies {
    fn read_reply(&mut self, _: &[Event], prompt: &Prompt) -> Option<String> {
        prompt.previous_error.is_none().then(String::new)
    }
}

/// Formats the pools and conditions of `creature`, and its public stats that differ from `initial`.
fn describe_creature(creature: &CreatureSnapshot, initial: &FieldsSnapshot) -> String {
    let pools = creature.stats.pools.iter().filter(|(name, pool)| !is_private(name) && pool.max > 0);
    let stats = creature.stats.stats.iter().filter(|(name, _)| !is_private(name) && *name != POSITION_STAT);
    let stats =
        stats.filter(|(name, value)| initial.stats.get(*name) != Some(value)).map(|(name, value)| match value {
            Value::Bool(true) => name.clone(),
            _ => format_short_value(value).map_or_else(|| name.clone(), |text| format!("{name} {text}")),
        });
    let parts = (pools.map(|(name, pool)| format!("{}/{} {name}", pool.current, pool.max)).chain(stats))
        .chain(creature.conditions.keys().filter(|name| !is_private(name)).cloned())
        .chain(creature.out.then(|| "out".into()));
    Some(parts.collect::<Vec<_>>().join(" · ")).filter(|text| !text.is_empty()).unwrap_or_else(|| "unchanged".into())
}

/// Removes the timers of `creature`. Returns the public conditions that only timers held.
fn expire_timers(creature: &mut CreatureSnapshot) -> Vec<String> {
    let mut expired = Vec::new();
    creature.conditions.retain(|name, durations| {
        durations.retain(Option::is_none);
        expired.extend((durations.is_empty() && !is_private(name)).then(|| name.clone()));
        !durations.is_empty()
    });
    expired
}

impl Session {
    /// Returns the encounter that follows this one in its file, or the adventure that follows this adventure.
    fn find_following_encounter(&self) -> Result<EncounterId, CommandError> {
        let program = self.get_program();
        if self.is_adventure() && self.state.snapshot.outcome.is_none() {
            let help = "`next` starts each of its fights. To leave it, type `next encounter TITLE`";
            return Err(make_refusal(format!("the adventure \"{}\" is not over", self.get_title()), help));
        }
        let mut later = EncounterId::iter_all(program).filter(|&id| id > self.encounter);
        later.find(|&id| program[id].adventure.is_some() == self.is_adventure()).ok_or_else(|| {
            make_refusal(
                format!("nothing follows \"{}\" in `{}`", self.get_title(), self.get_rules_name()),
                "type `next encounter TITLE`, or `next encounter in OTHER.hrd`",
            )
        })
    }

    /// Executes `line`, which is `next encounter` with `arguments`.
    pub(in crate::session) fn execute_next_encounter(
        &self,
        line: &str,
        arguments: &str,
        prompter: &mut dyn Prompter,
        files: Option<&dyn RulesFiles>,
    ) -> Result<CommandResult, CommandError> {
        let [title, path] = parse_title_and_path(arguments);
        let (rules, sources, settings) = match path {
            Some(_) => self.read_new_rules(path, files).map(|(rules, sources)| (rules, sources, Vec::new()))?,
            None => (self.rules.clone(), self.version.sources.clone(), self.state.settings.clone()),
        };
        let encounter = match title.or(path) {
            Some(_) => rules.select_encounter(title)?,
            None => Some(self.find_following_encounter()?),
        };
        rules.require_encounter_title(encounter)?;
        let encounter = encounter.unwrap_or(self.encounter);
        let mut context = CommandContext::new(rules.clone(), encounter, &settings, self.seed)?;
        context.start_step(self.history.get_applied_steps().len() + 1);
        let (snapshot, events) = context.create_creatures()?;
        let mut target =
            Session::from_checked_rules(rules, encounter, self.seed, SessionState::new(snapshot, settings));
        target.initial_events = events;
        self.carry_party(line, self, target, sources, prompter)
    }

    /// Evaluates the step, called `command`, that gives this new fight the party of the fight `source`.
    pub fn evaluate_party_import(&self, command: &str, source: &Session) -> Result<CommandResult, CommandError> {
        let target = Session { initial_events: Vec::new(), ..self.clone() };
        self.carry_party(command, source, target, self.version.sources.clone(), &mut DefaultReplies)
    }

    /// Returns this session with its current fight ended, so that the `on end` handlers have run.
    fn end_current_fight(&self, prompter: &mut dyn Prompter) -> Result<Draft, CommandError> {
        let mut draft = Draft { session: self.clone(), events: Vec::new() };
        for line in self.is_decided().then_some("next").into_iter().chain(["end \"undecided\""]) {
            let snapshot = &draft.session.state.snapshot;
            if snapshot.phase != Phase::NotStarted && snapshot.outcome.is_none() {
                draft.run_line(line, prompter)?;
            }
        }
        Ok(draft)
    }

    /// Returns the ids of the party's side, and of the named creatures on no side that some encounter's party lists.
    fn list_party_ids(&self) -> IndexSet<&str> {
        let party_sides = self.get_program().encounters.iter().filter_map(|encounter| {
            let namesake = encounter.sides.iter().find(|side| Some(side.name.as_str()) == self.get_party_side());
            namesake.or(encounter.sides.first())
        });
        let entries: IndexSet<_> = party_sides.flat_map(|side| &side.members).map(|member| member.entry).collect();
        let party = self.state.snapshot.creatures.iter().filter(|(id, creature)| match &creature.side {
            Some(side) => Some(side.as_str()) == self.get_party_side(),
            None => self.entries.get(*id).is_some_and(|entry| entries.contains(entry)),
        });
        party.map(|(id, _)| id.as_str()).collect()
    }

    /// Returns the sides of `target` whose dice are typed: all if all of these are, else by name and for the party.
    fn map_manual_dice_sides(&self, target: &Session) -> Vec<String> {
        let is_manual = |side: &str| self.state.manual_dice_sides.iter().any(|other| other == side);
        let sides = target.sides.iter().filter(|side| match Some(side.as_str()) == target.get_party_side() {
            true => self.get_party_side().is_some_and(is_manual),
            false => is_manual(side) || self.sides.iter().all(|side| is_manual(side)),
        });
        sides.cloned().collect()
    }

    /// Builds the step, for `line`, from `self` to `target` with the party of `source`. `target` is at its start, and its
    /// rules are `sources`.
    fn carry_party(
        &self,
        line: &str,
        source: &Session,
        target: Session,
        sources: SourceBundle,
        prompter: &mut dyn Prompter,
    ) -> Result<CommandResult, CommandError> {
        let Draft { session: source, mut events } = source.end_current_fight(prompter)?;
        let (old, party_ids) = (&source.state.snapshot, source.list_party_ids());
        let baseline = source.compute_baseline(|id, _| party_ids.contains(id))?;
        let (mut templates, mut omissions) = (IndexMap::new(), Vec::new());
        for &id in &party_ids {
            // A copy is the same creature only if the new party has one with its id.
            let counterpart =
                target.state.snapshot.creatures.get(id).filter(|it| it.side.as_deref() == target.get_party_side());
            let is_matched = old.creatures[id].number == 0 || counterpart.is_some();
            match target.find_new_template(&source, &old.creatures[id]).filter(|_| is_matched) {
                Some(template) => drop(templates.insert(id, template)),
                None => omissions.push(format!("{id} (absent there)")),
            }
        }
        if templates.is_empty() {
            let party = format_list(party_ids.iter().map(|id| format!("`{id}`")));
            return Err(make_refusal(
                format!("`{}` has none of the party, which is {party}", target.get_rules_name()),
                "the party is carried by name: use the same names in both files",
            ));
        }

        let (mut snapshot, mut initial_fields) = (target.state.snapshot.clone(), target.version.initial_fields.clone());
        let mut previous = FightSnapshot { creatures: IndexMap::new(), ..snapshot.clone() };
        let (step_number, mut dropped) = (self.history.get_applied_steps().len() + 1, Vec::new());
        target.with_factory(templates.values().copied(), step_number, |factory| {
            let mut merger = Merger { factory, kept_ids: templates.keys().copied().collect() };
            for (&id, &template) in &templates {
                let (Some(origin), mut conflicts) = (baseline.origins.get(id), Conflicts::default()) else { continue };
                let (mut current, fresh) = (old.creatures[id].clone(), target.state.snapshot.creatures.get(id));
                dropped.extend(expire_timers(&mut current).into_iter().map(|name| (id, format!("{name} (timed)"))));
                current.stats.stats.retain(|name, _| name != POSITION_STAT && !crate::program::is_synthetic_name(name));
                let mut overrides = merger.convert_overrides(origin, template);
                overrides.swap_remove(POSITION_STAT);
                let placement = fresh.map(super::lineup::get_placement).unwrap_or_default();
                overrides.extend(placement.clone());
                let (mut merged, initial) =
                    match merger.recreate_creature(&current, origin, template, &overrides, &mut conflicts) {
                        // A creature that sits this encounter out may need a square, which only a map can give.
                        Err(_) if fresh.is_none() => {
                            omissions.push(format!("{id} (absent there)"));
                            continue;
                        }
                        result => result?,
                    };
                merged.stats.stats.extend(placement);
                let last_rank = snapshot.creatures.values().map(|creature| creature.rank).max().unwrap_or(0);
                (merged.side, merged.rank, merged.initiative, merged.acted) = match fresh {
                    Some(fresh) => (fresh.side.clone(), fresh.rank, fresh.initiative, false),
                    None => (None, last_rank + 1, 0, false),
                };
                let names = conflicts.iter_lost_names().cloned();
                dropped.extend(names.filter(|name| !is_private(name)).map(|name| (id, name)));
                snapshot.creatures.insert(id.into(), merged);
                initial_fields.insert(id.into(), initial);
                previous.creatures.insert(id.into(), current);
            }
            Ok(())
        })?;
        omissions.extend(group_by_text(dropped.into_iter()).map(|(ids, name)| format!("{name} of {ids}")));
        omissions.extend(
            list_changed_fields(&baseline.reference.encounter, &old.encounter)
                .map(|it| format!("the encounter's {it}")),
        );
        let dropped_settings = source.state.settings.iter().filter(|text| !target.state.settings.contains(text));
        omissions.extend(dropped_settings.map(|text| format!("`set {text}`")));

        let manual_dice_sides = source.map_manual_dice_sides(&target);
        let state = SessionState { snapshot, manual_dice_sides, ..target.state.clone() };
        let mut draft = Draft::new(target, self, state, initial_fields);
        draft.settle_state(&previous, prompter)?;
        let session = &draft.session;
        let mut report =
            vec![format!("On to \"{}\", from \"{}\". The party carries:", session.get_title(), source.get_title())];
        for (id, creature) in
            session.state.snapshot.creatures.iter().filter(|(id, _)| previous.creatures.contains_key(*id))
        {
            let label = if creature.side.is_some() { id.clone() } else { format!("{id} (not in this fight)") };
            report.push(format!("{label}: {}", describe_creature(creature, &session.version.initial_fields[id])));
        }
        report.extend((!omissions.is_empty()).then(|| format!("Not carried: {}.", join_with_and(omissions))));
        events.extend(convert_to_events(report).chain(session.initial_events.iter().cloned()));
        draft.events.splice(..0, events);
        Ok(draft.into_result(self, line, sources, Vec::new()))
    }
}

/// Iterates over the names of the public stats and pools that differ between `base` and `current`.
fn list_changed_fields<'s>(base: &'s FieldsSnapshot, current: &'s FieldsSnapshot) -> impl Iterator<Item = &'s String> {
    let stats = current.stats.iter().filter(|(name, value)| base.stats.get(*name) != Some(value)).map(|(name, _)| name);
    let pools = current.pools.iter().filter(|(name, pool)| base.pools.get(*name) != Some(pool)).map(|(name, _)| name);
    stats.chain(pools).filter(|name| !is_private(name))
}
