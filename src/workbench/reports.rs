//! The requests that correspond to `run`, `odds`, `test` and `doc`.

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;
use serde_json::{Value, json};

use super::Report;
use super::failure::{Failure, LocatedDiagnostic, locate_diagnostics};
use super::project::{Input, Project, RulesCache, require_title};
use crate::eval::{ScriptedDice, SeededDice};
use crate::handout::{self, Audience};
use crate::narrate::{NarratedFight, Verbosity, run_narrated_fight};
use crate::odds::{self, ExactSolver, OddsError};
use crate::report::fight::FightReport;
use crate::report::json::diagnostic_to_json;
use crate::report::odds::OddsReport;
use crate::report::page::Interface;
use crate::{report, testing};

#[derive(Deserialize)]
pub struct NarrateParams {
    #[serde(flatten)]
    input: Input,
    seed: u64,
    #[serde(default)]
    trial: u64,
    detail: Option<Detail>,
}

#[derive(Clone, Copy, Deserialize)]
#[serde(rename_all = "camelCase")]
enum Detail {
    Full,
    Story,
}

#[derive(Serialize)]
pub struct Narration {
    /// The fight, up to `error` if there is one.
    json: Box<RawValue>,
    html: String,
    error: Option<LocatedDiagnostic>,
}

pub fn narrate_fight(cache: &mut RulesCache, params: &NarrateParams) -> Result<Narration, Failure> {
    let loaded = cache.load_input(&params.input)?;
    let (title, sources) = (&require_title(&loaded)?, &loaded.rules.sources);
    let NarrateParams { seed, trial, .. } = *params;
    let mut dice = ScriptedDice { fallback: Some(SeededDice::new(seed, trial)), ..ScriptedDice::default() };
    let verbosity = match params.detail {
        Some(Detail::Story) => Verbosity::Story,
        Some(Detail::Full) | None => Verbosity::Full,
    };
    let NarratedFight { events, options, snapshot } =
        run_narrated_fight(&loaded.rules.program, loaded.build_scenario(), &ExactSolver, &mut dice, verbosity);
    let fight =
        FightReport { title, seed, trial, events: &events, options: &options, snapshot: snapshot.as_ref().ok() };
    let error = snapshot.as_ref().err().map(|error| error.to_diagnostic());
    let json = fight.to_serializable(error.as_ref().map(|error| diagnostic_to_json(error, sources)));
    let Report { json, html } = Report::new(json, &fight.build_page())?;
    Ok(Narration { json, html, error: locate_diagnostics(error.as_slice(), sources).pop() })
}

#[derive(Deserialize)]
pub struct OddsParams {
    #[serde(flatten)]
    input: Input,
    expression: String,
    #[serde(default)]
    all: bool,
}

pub fn compute_odds(cache: &mut RulesCache, params: &OddsParams) -> Result<Report, Failure> {
    let mut loaded = cache.load_input(&params.input)?;
    let function = loaded.rules.check_query(&params.expression);
    let function = function.map_err(|errors| Failure::new(&errors, &loaded.rules.sources))?;
    let odds = odds::compute_odds_in_scenario(&loaded.rules.program, loaded.build_scenario(), function);
    let odds = odds.map_err(|error| match error {
        OddsError::Runtime(error) => Failure::new(&[error.to_diagnostic()], &loaded.rules.sources),
        OddsError::LimitExceeded(limit) => Failure::without_location(odds::create_limit_diagnostic(limit)),
    })?;
    let report = OddsReport { question: &params.expression, odds: &odds, show_all_values: params.all };
    let html = report.build_page_for(Interface::Workbench).render_html_fragment();
    Ok(Report { json: RawValue::from_string(report.render_json())?, html })
}

pub fn run_tests(cache: &mut RulesCache, project: &Project) -> Result<Report, Failure> {
    let rules = cache.require_valid_rules(project)?;
    let tests = Vec::from_iter(&rules.program.tests);
    let failures = testing::run_tests(&rules.program, &tests, &[]).map(Result::err);
    let results: Vec<_> = tests.iter().copied().zip(failures).collect();
    let failed_count = results.iter().filter(|(_, failure)| failure.is_some()).count();
    let tests = (results.iter()).map(|(test, failure)| {
        report::test_results::result_to_json(test, failure.as_deref(), &project.main, &rules.sources)
    });
    let json =
        report::test_results::summary_to_json(results.len() - failed_count, failed_count, 0, &Vec::from_iter(tests));
    Report::new(json, &report::test_results::build_page(&results, &rules.sources))
}

#[derive(Deserialize)]
pub struct HandoutParams {
    #[serde(flatten)]
    input: Input,
    #[serde(default)]
    gm: bool,
}

pub fn build_handout(cache: &mut RulesCache, params: &HandoutParams) -> Result<Value, Failure> {
    let loaded = cache.load_input(&params.input)?;
    let encounter = loaded.encounter.filter(|_| params.input.encounter.is_some());
    let audience = if params.gm { Audience::GameMaster { encounter } } else { Audience::Players };
    let handout = handout::build_handout(&loaded.rules, &loaded.settings, audience, &[]);
    let page = report::handout::build_page(&handout.map_err(|error| Failure::new(&[error], &loaded.rules.sources))?);
    Ok(
        json!({ "html": page.render_html_fragment(), "document": page.render_html(), "markdown": page.render_markdown() }),
    )
}
