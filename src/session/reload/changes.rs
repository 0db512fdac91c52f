//! Describes what a reload changes.

use indexmap::{IndexMap, IndexSet};

use super::factory::ParamValue;
use super::format_list;
use crate::check::CheckedRules;
use crate::compile::settings::iter_root_expressions;
use crate::eval::{FieldsSnapshot, FightSnapshot};
use crate::load::{get_parent_ruleset, is_bundled};
use crate::narrate::is_private;
use crate::program::{FieldCategory, FunctionId, KindId, RoutineCategory, RoutineId};
use crate::session::Session;
use crate::source::Span;
use crate::value::Value;

/// The maximum length of a value that a report prints.
const MAX_VALUE_BYTES: usize = 30;

/// The source texts of each definition, by its label.
type Definitions = IndexMap<String, IndexSet<String>>;

/// Returns the text at `span` in `rules`, with each run of whitespace as one space.
pub(super) fn normalize_text(rules: &CheckedRules, span: Span) -> String {
    let text = rules.sources.get_source(span.file).text.get(span.to_range()).unwrap_or_default();
    text.split_whitespace().collect::<Vec<_>>().join(" ")
}

pub(super) fn is_in_bundled_file(rules: &CheckedRules, span: Option<Span>) -> bool {
    span.is_some_and(|span| is_bundled(rules.sources.get_source(span.file)))
}

/// Groups `(id, text)` pairs by text. Returns each text with a phrase for its ids.
pub(super) fn group_by_text<'i>(
    pairs: impl Iterator<Item = (&'i str, String)>,
) -> impl Iterator<Item = (String, String)> {
    let mut groups: IndexMap<String, Vec<String>> = IndexMap::new();
    pairs.for_each(|(id, text)| groups.entry(text).or_default().push(id.into()));
    groups.into_iter().map(|(text, ids)| match &ids[..] {
        [first, others @ ..] if others.len() > 4 => (format!("{first} and {} more", others.len()), text),
        _ => (format_list(ids), text),
    })
}

/// Formats `value`, or returns `None` if it is too long for a report.
pub(super) fn format_short_value(value: &Value) -> Option<String> {
    Some(value.to_quoted_string()).filter(|text| text.len() <= MAX_VALUE_BYTES)
}

fn describe_value_change(name: &str, old: &Value, new: &Value) -> String {
    let texts = format_short_value(old).zip(format_short_value(new));
    texts.map_or_else(|| format!("{name} changed"), |(old, new)| format!("{name} {old} → {new}"))
}

pub(super) fn describe_kept_value(name: &str, kept: &Value, default: &Value) -> String {
    match format_short_value(kept).zip(format_short_value(default)) {
        Some((kept, default)) => format!("{name} stays {kept}, as changed in play; the rules now give {default}"),
        None => format!("{name} stays as changed in play"),
    }
}

/// Returns the texts of each bundled ruleset that `session` uses.
fn collect_rulesets(session: &Session) -> Definitions {
    let mut definitions = Definitions::new();
    for (_, source) in session.rules.sources.iter().filter(|(_, source)| is_bundled(source)) {
        let name = get_parent_ruleset(source).unwrap_or(&source.name);
        definitions.entry(name.into()).or_default().insert(source.text.to_string());
    }
    definitions
}

/// Returns the rules, actions, tables, thresholds, handlers, conditions and schedules in the user's files of `session`.
fn collect_rules(session: &Session) -> Definitions {
    let (rules, program, mut definitions) = (&session.rules, session.get_program(), Definitions::new());
    let mut add = |owner: Option<KindId>, name: &str, spans: Vec<Span>| {
        if spans.iter().all(|&span| is_in_bundled_file(rules, Some(span))) {
            return;
        }
        let label = owner.map_or_else(|| name.into(), |owner| format!("{name} ({})", program[owner].decl.name));
        definitions.entry(label).or_default().extend(spans.into_iter().map(|span| normalize_text(rules, span)));
    };
    let list_spans = |function: FunctionId| iter_root_expressions(&program[function]).map(|expr| expr.span).collect();
    let routines = RoutineId::iter_all(program)
        .filter(|&id| program[id].category != RoutineCategory::Formula || id < RoutineId::NO_DEFAULT);
    let thresholds = program.fields.iter().filter_map(|field| match field.category {
        FieldCategory::Every { step: routine, .. } | FieldCategory::When { condition: routine } => {
            (routine != RoutineId::OUT).then_some((routine, &field.decl.name))
        }
        _ => None,
    });
    for (routine, name) in routines.map(|id| (id, &program[id].decl.name)).chain(thresholds) {
        let versions = program[routine].versions.iter().filter(|it| !program.trait_instances.contains(it));
        versions.for_each(|&version| add(program[version].owner, name, list_spans(version)));
        let hooks = program[routine].hooks.iter().map(|&hook| &program[hook]);
        hooks.for_each(|hook| add(hook.receiver, name, vec![hook.span]));
    }
    for handler in &program.handlers {
        add(handler.owner, &program[handler.function].decl.name, list_spans(handler.function));
    }
    for condition in program.conditions.iter() {
        add(None, &format!("condition {}", condition.name), condition.span.into_iter().collect());
    }
    let encounter = &program[session.encounter];
    encounter.adventure.iter().for_each(|adventure| add(None, "the adventure", vec![adventure.source_body.span]));
    for fight in program.list_fights(session.encounter).into_iter().map(|fight| &program[fight]) {
        let suffix = if session.is_adventure() { format!(" of \"{}\"", fight.decl.name) } else { String::new() };
        for wave in &fight.waves {
            let spans = wave.members.iter().map(|member| member.span).chain([wave.span]);
            add(None, &format!("the waves{suffix}"), spans.collect());
        }
        fight.rounds.iter().for_each(|&limit| add(None, &format!("the round limit{suffix}"), list_spans(limit)));
        if session.is_adventure() {
            let members = fight.sides.iter().flat_map(|side| &side.members);
            add(None, &format!("the sides{suffix}"), members.map(|member| member.span).collect());
        }
    }
    definitions
}

/// Returns the public entries of `session` that have no creature in its fight, whose changes no stat would show.
fn collect_entries(session: &Session, other: &Session) -> Definitions {
    let (program, mut definitions) = (session.get_program(), Definitions::new());
    let used: IndexSet<&str> = other.iter_side_members().filter_map(|(_, it)| it.entry.as_deref()).collect();
    for (prefix, &entry) in session.entries.iter().filter(|(prefix, _)| !used.contains(prefix.as_str())) {
        let entry = &program[entry];
        let is_listed = !entry.decl.is_private() && !is_in_bundled_file(&session.rules, entry.decl.span);
        if is_listed && !program.is_subkind(entry.kind, KindId::SQUARE) {
            let values = entry.values.iter().map(|&(field, value)| {
                format!("{} {}", program[field].decl.name, normalize_text(&session.rules, program[value].body.span))
            });
            definitions.insert(prefix.clone(), values.chain([program[entry.kind].decl.name.clone()]).collect());
        }
    }
    definitions
}

/// Returns a line for each of the changed, added and removed definitions, which are called `noun`.
fn diff_definitions(noun: &str, old: &Definitions, new: &Definitions) -> Vec<String> {
    let changed = new.iter().filter(|(label, texts)| old.get(*label).is_some_and(|old_texts| old_texts != *texts));
    let lists: [(&str, Vec<&String>); 3] = [
        ("changed", changed.map(|(label, _)| label).collect()),
        ("added", new.keys().filter(|label| !old.contains_key(*label)).collect()),
        ("removed", old.keys().filter(|label| !new.contains_key(*label)).collect()),
    ];
    let lists = lists.into_iter().filter(|(_, labels)| !labels.is_empty());
    lists.map(|(verb, labels)| format!("{noun} {verb}: {}.", format_list(labels.into_iter().cloned()))).collect()
}

/// Describes the differences in source text between the rules and entries of `old` and `new`.
pub(super) fn describe_definition_changes(old: &Session, new: &Session) -> Vec<String> {
    let mut lines = diff_definitions("Bundled rulesets", &collect_rulesets(old), &collect_rulesets(new));
    lines.extend(diff_definitions("Rules", &collect_rules(old), &collect_rules(new)));
    lines.extend(diff_definitions("Creatures", &collect_entries(old, old), &collect_entries(new, old)));
    lines
}

pub(super) fn describe_param_changes(
    old: &IndexMap<String, ParamValue>,
    new: &IndexMap<String, ParamValue>,
) -> Vec<String> {
    let (mut changes, mut lines) = (Vec::new(), Vec::new());
    for (name, param) in new {
        match old.get(name) {
            Some(old) if old.value != param.value => {
                changes.push(describe_value_change(name, &old.value, &param.value))
            }
            Some(old) if param.is_overridden && old.file_text != param.file_text => lines.push(format!(
                "{name} stays {}, as set in play; `set {name} = {}` gives it the file's value.",
                param.value, param.file_text
            )),
            None if !param.is_bundled => changes.push(format!("{name} added")),
            Some(_) | None => {}
        }
    }
    let removed = old.iter().filter(|(name, param)| !param.is_bundled && !new.contains_key(*name));
    changes.extend(removed.map(|(name, _)| format!("{name} removed")));
    lines.splice(..0, (!changes.is_empty()).then(|| format!("Params: {}.", format_list(changes))));
    lines
}

/// Returns a phrase for each public stat and pool size that differs between `old` and `new`.
fn diff_fields(old: &FieldsSnapshot, new: &FieldsSnapshot) -> Vec<String> {
    let pools = new.pools.iter().filter(|(name, _)| !is_private(name)).filter_map(|(name, pool)| {
        let Some(old) = old.pools.get(name) else { return Some(format!("new pool {name} {}", pool.max)) };
        (old.max != pool.max).then(|| format!("maximum {name} {} → {}", old.max, pool.max))
    });
    let stats = new.stats.iter().filter(|(name, _)| !is_private(name));
    let changed = stats.clone().filter_map(|(name, value)| {
        old.stats.get(name).filter(|old| *old != value).map(|old| describe_value_change(name, old, value))
    });
    let added: Vec<_> = stats.filter(|(name, _)| !old.stats.contains_key(*name)).collect();
    let added = match added[..] {
        [] => None,
        [(name, value)] => {
            Some(format!("new stat {name}{}", format_short_value(value).map(|it| format!(" {it}")).unwrap_or_default()))
        }
        _ => Some(format!("new stats ({})", format_list(added.iter().map(|(name, _)| name.to_string())))),
    };
    pools.chain(changed).chain(added).collect()
}

/// Returns a line for each group of creatures whose definitions changed alike, and for the encounter and its map.
pub(super) fn describe_state_changes(old: &FightSnapshot, new: &FightSnapshot) -> Vec<String> {
    let mut changes = vec![("the encounter", diff_fields(&old.encounter, &new.encounter))];
    for (id, creature) in new.creatures.iter().filter(|(_, creature)| creature.side.is_some()) {
        let Some(old) = old.creatures.get(id) else { continue };
        let mut phrases = Vec::from_iter((old.name != creature.name).then(|| format!("now called {}", creature.name)));
        phrases.extend((old.kind != creature.kind).then(|| format!("{} → {}", old.kind, creature.kind)));
        phrases.extend(diff_fields(&old.stats, &creature.stats));
        for (verb, traits, other_traits) in
            [("gains", &creature.traits, &old.traits), ("loses", &old.traits, &creature.traits)]
        {
            let traits = traits.iter().filter(|name| !is_private(name) && !other_traits.contains(name));
            phrases.extend(traits.map(|name| format!("{verb} {name}")));
        }
        changes.push((id, phrases));
    }
    let changes = changes.into_iter().filter(|(_, phrases)| !phrases.is_empty());
    let lines = group_by_text(changes.map(|(id, phrases)| (id, format_list(phrases))));
    let mut lines: Vec<String> = lines.map(|(ids, text)| format!("{ids}: {text}")).collect();

    let squares = old.creatures.iter().chain(&new.creatures).filter(|(_, creature)| creature.is_square);
    let is_changed = |id: &&String| {
        let versions = old.creatures.get(*id).zip(new.creatures.get(*id));
        versions.is_none_or(|(old, new)| old.kind != new.kind || !diff_fields(&old.stats, &new.stats).is_empty())
    };
    let changed_ids: IndexSet<&String> = squares.map(|(id, _)| id).filter(is_changed).collect();
    lines.extend(
        (!changed_ids.is_empty()).then(|| format!("The map: {}.", format_list(changed_ids.into_iter().cloned()))),
    );
    lines
}
