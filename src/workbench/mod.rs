//! The engine of the browser workbench: JSON requests over in-memory files, answered with JSON.
//!
//! `web/src/engine/protocol.ts` declares the same requests and results for the page. The state of a [`Workbench`] is only
//! a cache: a request carries its whole input, or the lines of a saved fight that the instance lacks.

mod building;
mod catalog;
mod editor;
mod failure;
mod fight;
mod fight_view;
mod project;
mod reports;
mod simulation;
mod sweeps;
mod variants;

use serde::{Deserialize, Serialize};
use serde_json::value::RawValue;

use crate::report::page::Page;
use crate::stack::ensure_stack;
use failure::Failure;
use project::{Project, RulesCache};

/// A request, serialized as `{"check": {"project": …}}`.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
enum Request {
    Catalog {},
    Outline { project: Project },
    Knobs(project::Input),
    Edit(building::EditParams),
    ImportStatBlocks { text: String },
    Check { project: Project },
    Complete(editor::Cursor),
    Hover(editor::Cursor),
    Definition(editor::Cursor),
    Format { project: Project, file: String },
    Narrate(reports::NarrateParams),
    Odds(reports::OddsParams),
    StartFight(fight::StartParams),
    Fight(fight::FightParams),
    Test { project: Project },
    Handout(reports::HandoutParams),
    RunSlice { simulation: variants::SimulationParams, index: u64 },
    MergeSlices(simulation::MergeParams),
    ResumeTuning(sweeps::TuneParams),
    RunTuneJob(variants::SimulationParams),
}

/// Serialized JSON. A large result takes far less memory in this form than as a tree.
type Json = Box<RawValue>;

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
enum Response {
    Result(Json),
    Error(Failure),
}

/// A result as the command's JSON and as an HTML fragment.
#[derive(Serialize)]
struct Report {
    json: Json,
    html: String,
}

impl Report {
    fn new(json: impl Serialize, page: &Page) -> Result<Self, Failure> {
        Ok(Self { json: serialize_json(json)?, html: page.render_html_fragment() })
    }
}

fn serialize_json(value: impl Serialize) -> Result<Json, Failure> {
    Ok(serde_json::value::to_raw_value(&value)?)
}

/// Answers the requests of the browser workbench. Exempt from semantic versioning.
#[derive(Default)]
pub struct Workbench {
    rules: RulesCache,
    editor: editor::Editor,
    fight: fight::FightCache,
    simulation: simulation::SimulationCache,
}

impl Workbench {
    /// Answers the JSON `request` with `{"result": …}` or `{"error": {"diagnostics": […], "trial": …}}`.
    pub fn handle_request(&mut self, request: &str) -> String {
        let result = ensure_stack(|| self.dispatch_request(serde_json::from_str(request)?));
        // Serialization fails only for a map with non-string keys, which no response contains.
        serde_json::to_string(&result.map_or_else(Response::Error, Response::Result)).unwrap_or_default()
    }

    fn dispatch_request(&mut self, request: Request) -> Result<Json, Failure> {
        let Self { rules, editor, fight, simulation: cache } = self;
        match request {
            Request::Catalog {} => serialize_json(catalog::build_catalog()),
            Request::Outline { project } => serialize_json(building::build_outline(rules, &project)?),
            Request::Knobs(input) => building::list_knobs(rules, &input),
            Request::Edit(params) => serialize_json(building::apply_edits(&params)?),
            Request::ImportStatBlocks { text } => serialize_json(building::import_stat_blocks(&text)?),
            Request::Check { project } => serialize_json(editor::check_project(rules, &project)?),
            Request::Complete(cursor) => serialize_json(editor.get_completions(&cursor)?),
            Request::Hover(cursor) => serialize_json(editor.get_hover(&cursor)?),
            Request::Definition(cursor) => serialize_json(editor.find_definition(&cursor)?),
            Request::Format { project, file } => serialize_json(editor.format_file(&project, &file)?),
            Request::Narrate(params) => serialize_json(reports::narrate_fight(rules, &params)?),
            Request::Odds(params) => serialize_json(reports::compute_odds(rules, &params)?),
            Request::StartFight(params) => serialize_json(fight::start_fight(rules, &params)?),
            Request::Fight(params) => fight.answer_query(params),
            Request::Test { project } => serialize_json(reports::run_tests(rules, &project)?),
            Request::Handout(params) => serialize_json(reports::build_handout(rules, &params)?),
            Request::RunSlice { simulation, index } => serialize_json(cache.run_slice(rules, &simulation, index)?),
            Request::MergeSlices(params) => serialize_json(cache.merge_slices(rules, &params)?),
            Request::ResumeTuning(params) => serialize_json(sweeps::resume_tuning(rules, &params)?),
            Request::RunTuneJob(params) => serialize_json(sweeps::run_tune_job(rules, &params)?),
        }
    }
}
