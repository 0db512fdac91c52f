//! Describes the effective rules, after every `set` and `override`, in plain English.
//! [`report::handout`](crate::report::handout) renders the result.
//!
//! Constant values come from the evaluator. Other expressions are printed as prose.

mod cast;
mod constants;
mod declarations;
mod expr_printer;
mod formatting;
mod kinds;
mod operators;
mod players;
mod rows;
mod selection;
mod statements;
mod traits;

pub use formatting::capitalize_first;

use crate::check::{CheckedRules, secrets};
use crate::compile::Scenario;
use crate::diagnostic::{Code, Diagnostic, suggest_similar_name};
use crate::program::{EncounterId, Setting, SettingTarget};
use constants::Constants;
use expr_printer::HandoutBuilder;
use secrets::Secrets;
use selection::Selection;

/// The content of a player handout, independent of the output format.
#[derive(Clone, Debug, Default)]
pub struct Handout {
    pub title: String,
    pub text: String,
    /// The imported rulesets, nearest first.
    pub sources: Vec<Term>,
    pub params: Vec<ParamDoc>,
    /// The top-level declarations.
    pub general: Section,
    pub kinds: Vec<Section>,
    pub conditions: Vec<Term>,
    /// Choices, named dice and records.
    pub glossary: Vec<Term>,
    pub cast: Vec<StatBlock>,
    pub encounters: Vec<EncounterDoc>,
}

/// A name with its doc comment (`text`) and a `definition` generated from its code. Either may be empty.
#[derive(Clone, Debug, Default)]
pub struct Term {
    pub name: String,
    pub text: String,
    pub definition: String,
}

/// The description of a param.
#[derive(Clone, Debug)]
pub struct ParamDoc {
    pub name: String,
    pub text: String,
    pub value: String,
    /// The value without any `set`, if it differs.
    pub default_value: Option<String>,
}

/// The members of one kind, or the top-level declarations.
#[derive(Clone, Debug, Default)]
pub struct Section {
    pub name: String,
    pub text: String,
    /// The nearest public base kind.
    pub base: Option<String>,
    /// Whether this is a trait, in which case `base` is what it is for.
    pub is_trait: bool,
    pub stats: Vec<Term>,
    pub rules: Vec<Term>,
    pub actions: Vec<Term>,
    /// Tactics, handlers and hooks, each named by its trigger.
    pub events: Vec<Term>,
    pub lookups: Vec<LookupDoc>,
}

/// The description of a ladder or table.
#[derive(Clone, Debug)]
pub struct LookupDoc {
    pub name: String,
    pub text: String,
    /// The name of the lookup key.
    pub key: String,
    pub rows: Vec<LookupRow>,
    /// Whether several rows can match, in which case the first applies.
    pub is_order_significant: bool,
}

#[derive(Clone, Debug, Default)]
pub struct LookupRow {
    pub when: String,
    pub label: String,
    pub result: String,
    pub text: String,
}

#[derive(Clone, Debug)]
pub struct StatBlock {
    pub name: String,
    /// The identifier in the `creature` declaration.
    pub entry_name: String,
    pub kind: String,
    pub text: String,
    /// The name and value of each scalar stat.
    pub scalar_stats: Vec<(String, String)>,
    /// Each stat that is a record or a list of records, such as attacks.
    pub record_stats: Vec<(String, Vec<String>)>,
}

/// The description of an encounter.
#[derive(Clone, Debug)]
pub struct EncounterDoc {
    pub title: String,
    pub text: String,
    /// The name and member list of each side.
    pub sides: Vec<(String, String)>,
    /// The schedule, side and member list of each wave.
    pub waves: Vec<[String; 3]>,
    pub alternates: bool,
    /// The statements of an adventure.
    pub steps: Vec<String>,
    pub rounds: Option<String>,
    pub map: Option<String>,
    /// Each map character and its meaning.
    pub legend: Vec<(String, String)>,
}

/// Who reads the handout.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Audience {
    Players,
    /// With an `encounter`, the other encounters and their creatures are left out.
    GameMaster {
        encounter: Option<EncounterId>,
    },
}

/// The handout of rules that have no errors. `settings` come after the files' own. Unless `names` is empty, only the
/// declarations with those names are included. It fails if a param cannot be evaluated or a name matches nothing.
pub fn build_handout(
    rules: &CheckedRules,
    settings: &[Setting],
    audience: Audience,
    names: &[String],
) -> Result<Handout, Diagnostic> {
    let scenario = Scenario { settings: settings.to_vec(), ..Scenario::default() };
    let mut handout = match audience {
        Audience::Players => write_for_players(rules, &scenario, !names.is_empty())?,
        Audience::GameMaster { encounter } => write_for_game_master(rules, &scenario, encounter)?,
    };
    if names.is_empty() {
        return Ok(handout);
    }
    let selection = Selection::filter_handout(&mut handout, names);
    let Some(name) = names.iter().find(|name| !selection.has_name(name)) else { return Ok(handout) };
    let error =
        Diagnostic::new_error(Code::UnknownName, format!("`--only` names `{name}`, which is not in this handout"));
    let is_gm_only = audience == Audience::Players
        && Selection::filter_handout(&mut write_for_game_master(rules, &scenario, None)?, names).has_name(name);
    Err(match is_gm_only {
        true => error.with_help("only the game master's handout has it: add `--gm`"),
        false => {
            error.with_optional_help(suggest_similar_name(name, selection.available_names.iter().map(String::as_str)))
        }
    })
}

fn write_for_players(rules: &CheckedRules, scenario: &Scenario, is_selective: bool) -> Result<Handout, Diagnostic> {
    let secrets = Secrets::from_rules(rules);
    let mut rules = rules.clone();
    // A param without a default needs its secret setting, and `Secrets` redacts its value.
    let is_public = |setting: &Setting| match setting.target {
        SettingTarget::Param(param) if rules.program[param].default.is_none() => true,
        _ => !secrets.contains(Some(rules.program[setting.value].body.span)),
    };
    rules.program.settings = rules.program.settings.iter().copied().filter(is_public).collect();
    let constants = Constants::new(&rules.program, scenario)?;
    Ok(HandoutBuilder::new(&rules, scenario, &constants, &secrets).build_player_handout(is_selective))
}

fn write_for_game_master(
    rules: &CheckedRules,
    scenario: &Scenario,
    only: Option<EncounterId>,
) -> Result<Handout, Diagnostic> {
    let (constants, no_secrets) = (Constants::new(&rules.program, scenario)?, Secrets::default());
    let writer = HandoutBuilder::new(rules, scenario, &constants, &no_secrets);
    let (title, text) = writer.get_title_and_doc();
    let (general, kinds) = writer.build_sections();
    let encounters: Vec<EncounterId> = EncounterId::iter_all(&rules.program)
        .filter(|&encounter| {
            only.is_none_or(|only| only == encounter || rules.program.list_fights(only).contains(&encounter))
        })
        .collect();
    Ok(Handout {
        title,
        text,
        sources: writer.describe_imports(),
        params: writer.describe_params(),
        general,
        kinds,
        conditions: writer.describe_conditions(),
        glossary: writer.build_glossary(),
        cast: writer.build_stat_blocks(&encounters, only.is_some()),
        encounters: encounters.iter().map(|&encounter| writer.describe_encounter(encounter)).collect(),
    })
}
