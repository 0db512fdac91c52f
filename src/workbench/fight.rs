//! The requests that correspond to `play`.
//!
//! The page owns the saved fight. A worker holds a replica, and each request carries the lines that the replica lacks.

use std::collections::VecDeque;

use serde::Deserialize;
use serde_json::{Value, json};

use super::failure::Failure;
use super::fight_view::{self, SentView};
use super::project::{Input, Project, RulesCache, require_title, resolve_import};
use super::{Json, serialize_json};
use crate::diagnostic::{Code, Diagnostic};
use crate::report::odds::OddsReport;
use crate::report::play::json::QueuedPrompter;
use crate::report::play::output::{render_next_step_hints, render_output};
use crate::report::play::{forecast, status, transcript};
use crate::report::style::strip_styles;
use crate::session::{CommandError, CommandOutput, Record, RulesFiles, SaveHeader, Session, SourceBundle};
use crate::source::Source;

/// The width at which the text of `help` wraps.
const LINE_WIDTH: usize = 80;

#[derive(Deserialize)]
pub struct StartParams {
    #[serde(flatten)]
    input: Input,
    seed: u64,
}

#[derive(Deserialize)]
pub struct FightParams {
    /// Identifies the saved fight in errors.
    name: String,
    /// The number of lines that precede `text`. If it is 0, `text` replaces the replica.
    offset: usize,
    text: String,
    query: Query,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
enum Query {
    Sync {},
    Update {},
    Command(CommandParams),
    Log { end: usize },
    Forms { id: Option<String> },
    Complete { line: String },
    Forecast { runs: u64 },
    Players {},
    Story {},
}

#[derive(Deserialize)]
struct CommandParams {
    line: String,
    #[serde(default)]
    replies: VecDeque<Value>,
    /// The files that `reload` and `next encounter` read.
    project: Project,
}

impl From<CommandError> for Failure {
    fn from(error: CommandError) -> Self {
        Self::new(&error.errors, &error.sources)
    }
}

impl RulesFiles for Project {
    /// Without a `path`, returns the main file, which the page shows as the open rules.
    fn read_rules(&self, path: Option<&str>, _current_name: &str) -> Result<Source, Diagnostic> {
        self.find_source(&path.map_or_else(|| self.main.clone(), |path| resolve_import(&self.main, path)))
    }
}

/// Returns the first line of a new saved fight.
pub fn start_fight(cache: &mut RulesCache, StartParams { input, seed }: &StartParams) -> Result<String, Failure> {
    let loaded = cache.load_input(input)?;
    require_title(&loaded)?;
    let encounter = loaded.encounter.ok_or_else(|| Failure::from_invalid_request("`input` has no encounter"))?;
    let sources = SourceBundle::collect_sources(input.project.require_source(&input.project.main)?, &input.project);
    Ok(SaveHeader::new(sources, encounter, input.settings.clone(), *seed)?.to_json_line())
}

struct Replica {
    session: Session,
    line_count: usize,
    /// Whether the text that it was opened from ended in an incomplete record, which `line_count` excludes.
    is_truncated: bool,
    sent_view: SentView,
}

/// The replica of the most recently opened fight.
#[derive(Default)]
pub struct FightCache(Option<Replica>);

impl FightCache {
    pub fn answer_query(&mut self, params: FightParams) -> Result<Json, Failure> {
        let replica = self.synchronize_replica(&params)?;
        let session = &replica.session;
        match params.query {
            Query::Sync {} => {
                serialize_json(json!({ "title": session.get_title(), "isTruncated": replica.is_truncated }))
            }
            Query::Update {} => replica.sent_view.build_update(session),
            Query::Command(command) => replica.execute_command(command),
            Query::Log { end } => serialize_json(fight_view::list_log_entries(session, 0..end)),
            Query::Forms { id } => {
                let (id, options) = (id.as_deref(), session.list_command_options());
                serialize_json(json!({
                    "actions": session.list_action_forms(id),
                    "damageAction": id.and_then(|id| session.find_damage_action(id)).map(|action| action.name),
                    "healAction": id.and_then(|id| session.find_heal_action(id)).map(|action| action.name),
                    "details": id.map(|id| strip_styles(&status::render_creature_details(session, id))),
                    "conditions": options.conditions,
                    "addable": options.addable,
                    "encounters": options.encounters,
                }))
            }
            Query::Complete { line } => {
                let (start, words) = session.complete_line(&line);
                serialize_json(
                    json!({ "prefix": line[..start], "words": words, "hint": session.get_parameter_hint(&line) }),
                )
            }
            Query::Forecast { runs } => {
                let summary = session.simulate_remaining_fight(Some(runs.clamp(1, crate::limits::RUNS)), 1, &())?;
                serialize_json(forecast::describe_win_chance(session, &summary))
            }
            Query::Players {} => serialize_json(session.build_player_view()?),
            Query::Story {} => serialize_json(transcript::render_markdown_transcript(session)),
        }
    }

    /// Returns the replica with the lines of `params` applied. Fails with `stale` if it does not end at their offset.
    fn synchronize_replica(&mut self, params: &FightParams) -> Result<&mut Replica, Failure> {
        let FightParams { name, offset, text, .. } = params;
        let previous = self.0.take().filter(|replica| replica.line_count == *offset);
        if *offset == 0 {
            let (session, valid_length) = Session::from_saved_bytes(name, text.as_bytes())?;
            let (line_count, is_truncated) = (text[..valid_length].lines().count(), valid_length < text.len());
            return Ok(self.0.insert(Replica { session, line_count, is_truncated, sent_view: SentView::default() }));
        }
        let mut replica = previous.ok_or_else(|| {
            let message = format!("this worker does not hold the first {offset} lines of `{name}`");
            Failure::without_location(Diagnostic::new_error(Code::Stale, message))
        })?;
        for line in text.lines() {
            replica.apply_record(Record::from_json_line(line).map_err(Failure::without_location)?)?;
        }
        Ok(self.0.insert(replica))
    }
}

impl Replica {
    fn apply_record(&mut self, record: Record) -> Result<(), Failure> {
        self.session.apply_record(record).map_err(Failure::without_location)?;
        self.line_count += 1;
        self.sent_view.discard_undone_entries(&self.session);
        Ok(())
    }

    /// Returns the first prompt that `replies` do not answer, or else applies the command and returns its record.
    fn execute_command(&mut self, params: CommandParams) -> Result<Json, Failure> {
        let mut prompter = QueuedPrompter { queue: params.replies, ..QueuedPrompter::default() };
        let result = self.session.evaluate_line_with_files(&params.line, &mut prompter, &params.project);
        if let Some((prompt, events)) = prompter.unanswered {
            return serialize_json(json!({ "prompt": fight_view::describe_prompt(&self.session, &prompt, &events) }));
        }
        let result = result?;
        let (events, line) = (result.get_events().to_vec(), result.record.as_ref().map(Record::to_json_line));
        result.record.into_iter().try_for_each(|record| self.apply_record(record))?;
        let session = &self.session;
        let (mut text, mut page, mut download) = (String::new(), None, None);
        match &result.output {
            CommandOutput::Odds(question) => {
                let (odds, open_turn) = session.compute_odds(question, || false)?;
                let report = OddsReport { question, odds: &odds, show_all_values: false };
                page = Some(forecast::prepend_assumption(report.build_page(), open_turn));
            }
            CommandOutput::Sim(trial_count) => {
                let summary = session.simulate_remaining_fight(*trial_count, 1, &())?;
                let report = forecast::with_simulation_report(session, &summary, |report| report.build_page());
                page = Some(forecast::prepend_assumption(report, session.get_open_turn()));
            }
            CommandOutput::LogToFile { path, .. } => {
                download = Some(json!({ "path": path, "text": transcript::render_markdown_transcript(session) }));
            }
            CommandOutput::TakenTurn(turn) => text = turn.format_assumption(),
            output => text = render_output(session, output, &events, LINE_WIDTH)?,
        }
        serialize_json(json!({
            "record": line,
            "text": strip_styles(&(text + render_next_step_hints(session, &events).as_str())),
            "html": page.map(|page| page.render_html_fragment()),
            "download": download,
            "isQuit": matches!(result.output, CommandOutput::Quit),
            "update": self.sent_view.build_update(session)?,
        }))
    }
}
