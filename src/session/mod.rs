//! An interactive play session: commands, undo and the saved-fight format.
//!
//! [`Session::evaluate_line`] computes the effect of a line without mutating the session. The caller persists its
//! [`Record`] and only then passes it to [`Session::apply_record`]. Resuming replays the same records, so the saved
//! state always equals the displayed state.

mod add_remove;
mod arguments;
mod checksum;
mod commands;
mod complete;
mod context;
mod delay_marker;
mod delta;
mod display_names;
mod division_comments;
mod event_list;
mod execute;
mod forms;
mod health;
mod history;
mod manual_roll;
mod matching;
mod multi_target;
mod named_targets;
mod open_turn;
mod param_updates;
mod player_map;
mod player_view;
mod prompt;
mod queries;
mod reload;
mod reopen;
mod rules_version;
mod saved;
mod selection;
mod session_dice;
mod shared_rolls;
mod short_form;
mod signed_amounts;
mod source_bundle;
mod symbols;
mod target_list;
mod target_table;
mod tokenize;
mod turn_groups;
mod turn_order;
mod turns;

pub use commands::{COMMANDS, SUBCOMMANDS};
pub use delta::SessionState;
pub use event_list::EventList;
pub use execute::{CommandOutput, CommandResult};
pub use health::Health;
pub use history::{History, HistoryStep, Record};
pub use open_turn::OpenTurn;
pub use player_view::{PlayerCreature, PlayerOutcome, PlayerView};
pub use prompt::{InputRequest, Prompt, Prompter};
pub use reload::RulesFiles;
pub use saved::{SIGNATURE, SaveHeader, is_saved_fight};
pub use source_bundle::SourceBundle;
pub use symbols::{ActionSignature, get_square_id};
pub use target_list::format_id_list;
pub use target_table::TargetTable;
pub use turn_order::AdventureProgress;

use std::mem::take;

use indexmap::IndexMap;

use crate::check::CheckedRules;
use crate::compile::list_entry_prefixes;
use crate::diagnostic::{Code, Diagnostic};
use crate::eval::{Event, MapView};
use crate::program::{ConditionId, EncounterId, EntryId};
use crate::source::{Sources, Span};
use crate::value::Value;
use context::CommandContext;
use rules_version::RulesVersion;

/// A fight in progress, with its rules and history.
#[derive(Clone, Debug)]
pub struct Session {
    /// Checked from the session's bundled sources. Each command extends a clone, so this never grows.
    rules: CheckedRules,
    encounter: EncounterId,
    delay_marker: ConditionId,
    sides: Vec<String>,
    /// The entries, keyed by the id of their creatures without any copy number.
    entries: IndexMap<String, EntryId>,
    seed: u64,
    initial_events: Vec<Event>,
    /// What `rules` and `encounter` were derived from.
    version: RulesVersion,
    state: SessionState,
    history: History,
}

/// The reason that a command or saved fight was rejected. The session is unchanged.
#[derive(Clone, Debug)]
pub struct CommandError {
    pub errors: Vec<Diagnostic>,
    /// The source files that the spans of `errors` refer to.
    pub sources: Sources,
}

impl From<Diagnostic> for CommandError {
    fn from(error: Diagnostic) -> Self {
        Self { errors: vec![error], sources: Sources::default() }
    }
}

impl SaveHeader {
    /// Checks `sources` and creates the creatures of `encounter`. `settings` use the syntax of `set`.
    pub fn new(
        sources: SourceBundle,
        encounter: EncounterId,
        settings: Vec<String>,
        seed: u64,
    ) -> Result<Self, CommandError> {
        let rules = check_sources(&sources, encounter)?;
        let (snapshot, events) = CommandContext::new(rules, encounter, &settings, seed)?.create_creatures()?;
        let state = SessionState::new(snapshot, settings);
        Ok(Self { seed, encounter: encounter.0, sources, events, state })
    }
}

/// Type-checks `sources` and verifies that they define `encounter`.
fn check_sources(sources: &SourceBundle, encounter: EncounterId) -> Result<CheckedRules, CommandError> {
    match sources.check_rules() {
        Some(rules) if rules.has_errors() => {
            let errors = rules.diagnostics.into_iter().filter(Diagnostic::is_error).collect();
            Err(CommandError { errors, sources: rules.sources })
        }
        Some(rules) if encounter.index() < rules.program.encounters.len() => Ok(rules),
        _ => Err(Diagnostic::new_error(Code::SavedFight, "this fight's rules do not have its encounter").into()),
    }
}

impl Session {
    /// The fight before any command.
    pub fn from_header(header: SaveHeader) -> Result<Self, CommandError> {
        let SaveHeader { seed, encounter, sources, events, state } = header;
        let encounter = EncounterId(encounter);
        let mut session = Self::from_checked_rules(check_sources(&sources, encounter)?, encounter, seed, state);
        (session.version.sources, session.initial_events) = (sources, events);
        Ok(session)
    }

    /// Creates a session in `state` with no history, and with no copy of the sources of `rules`.
    fn from_checked_rules(mut rules: CheckedRules, encounter: EncounterId, seed: u64, state: SessionState) -> Self {
        let delay_marker = delay_marker::declare_marker(&mut rules.program);
        let sides: Vec<String> = rules.program[encounter].sides.iter().map(|side| side.name.clone()).collect();
        let entries = list_entry_prefixes(&rules.program).into_iter().zip(EntryId::iter_all(&rules.program)).collect();
        let initial_fields =
            state.snapshot.creatures.iter().map(|(id, creature)| (id.clone(), creature.stats.clone())).collect();
        let version =
            RulesVersion { encounter: encounter.0, sides: sides.clone(), initial_fields, ..RulesVersion::default() };
        let (initial_events, history) = Default::default();
        Self { rules, encounter, delay_marker, sides, entries, seed, initial_events, version, state, history }
    }

    /// Checks the sources of `version`, and puts those rules in force.
    fn activate_version(&mut self) -> Result<(), CommandError> {
        let encounter = EncounterId(self.version.encounter);
        let rules = check_sources(&self.version.sources, encounter)?;
        let active = Self::from_checked_rules(rules, encounter, self.seed, self.state.clone());
        let (initial_events, version) = (take(&mut self.initial_events), take(&mut self.version));
        *self = Self { initial_events, version, history: take(&mut self.history), ..active };
        Ok(())
    }

    /// Applies the `record` most recently returned by [`Session::evaluate_line`]. That may replace the rules, and with
    /// them the title and the sides.
    pub fn apply_record(&mut self, record: Record) -> Result<(), Diagnostic> {
        let make_error = |reason| Diagnostic::new_error(Code::Stale, format!("this does not fit the fight: {reason}"));
        let previous_version = self.version.step_number;
        self.replay_record(record).map_err(make_error)?;
        if self.version.step_number != previous_version {
            self.activate_version().map_err(|_| make_error("its rules have errors".into()))?;
        }
        Ok(())
    }

    /// Applies `record` to the state, the history and `version`, storing the initial fields of any creature that it adds.
    fn replay_record(&mut self, record: Record) -> Result<(), String> {
        if let Record::Step(step) = &record {
            let new_creatures =
                step.delta.iter_replaced_creatures().filter(|(id, _)| !self.state.snapshot.creatures.contains_key(*id));
            self.version
                .initial_fields
                .extend(new_creatures.map(|(id, creature)| (id.clone(), creature.stats.clone())));
        }
        self.history.apply_record(record, &mut self.state, &mut self.version)
    }

    /// Returns the text at `span` in the rules, or an empty string if `span` is not a range of its file.
    fn get_source_text(&self, span: Span) -> &str {
        self.rules.sources.get_source(span.file).text.get(span.to_range()).unwrap_or_default()
    }

    /// Returns the name of the encounter.
    pub fn get_title(&self) -> &str {
        &self.get_program()[self.encounter].decl.name
    }

    pub fn get_sides(&self) -> &[String] {
        &self.sides
    }

    /// Returns whether the fight is in progress with at most one side left and no waves, so that it ends with this turn.
    pub fn is_decided(&self) -> bool {
        let mut sides =
            self.iter_side_members().filter(|(_, creature)| !creature.out).map(|(_, creature)| &creature.side);
        let first = sides.next();
        self.get_active_creature_id().is_some()
            && self.state.snapshot.outcome.is_none()
            && self.get_current_encounter().waves.is_empty()
            && sides.all(|side| Some(side) == first)
    }

    pub fn get_seed(&self) -> u64 {
        self.seed
    }

    pub fn get_state(&self) -> &SessionState {
        &self.state
    }

    /// Returns whether `value` differs from the initial value of `stat` for creature `id`.
    pub fn has_stat_changed(&self, id: &str, stat: &str, value: &Value) -> bool {
        self.version
            .initial_fields
            .get(id)
            .and_then(|fields| fields.stats.get(stat))
            .is_some_and(|initial_value| initial_value != value)
    }

    pub fn get_history(&self) -> &History {
        &self.history
    }

    /// Returns the events emitted while the creatures were created.
    pub fn get_initial_events(&self) -> &[Event] {
        &self.initial_events
    }

    /// Returns the current map, or `None` if the encounter has none.
    pub fn build_map_view(&self) -> Result<Option<MapView>, CommandError> {
        if self.get_current_encounter().map.is_none() {
            return Ok(None);
        }
        self.create_context()?.inspect_state(|vm, _| Ok(vm.render_map()))
    }
}
