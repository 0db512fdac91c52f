//! A private session under the new rules, whose final state becomes one step of the real session.

use indexmap::IndexMap;
use rustc_hash::FxHashMap;

use super::lineup::Arrival;
use crate::compile::Scenario;
use crate::compile::settings::Settings;
use crate::eval::{Event, EventKind, FieldsSnapshot, FightSnapshot, PoolSnapshot};
use crate::narrate::is_private;
use crate::session::delta::StateDelta;
use crate::session::health::HealthFields;
use crate::session::rules_version::{RulesReplacement, RulesVersion};
use crate::session::{
    CommandError, CommandOutput, CommandResult, HistoryStep, Prompter, Record, Session, SessionState, SourceBundle,
    delay_marker,
};

pub(super) struct Draft {
    pub session: Session,
    pub events: Vec<Event>,
}

/// Returns `pool` with the size `max` and the same loss.
pub(super) fn resize_pool(pool: PoolSnapshot, max: i64) -> PoolSnapshot {
    let (max, lost) = (max.max(0), pool.max.saturating_sub(pool.current));
    PoolSnapshot { current: max.saturating_sub(lost).clamp(0, max), max }
}

/// Copies from `computed` the size of each pool, and each threshold that `previous` lacks, which therefore triggers no
/// handler.
fn adopt_formulas(fields: &mut FieldsSnapshot, computed: &FieldsSnapshot, previous: &FieldsSnapshot) {
    for (name, pool) in &mut fields.pools {
        if let Some(max) = computed.pools.get(name).map(|it| it.max).filter(|&max| max != pool.max) {
            *pool = resize_pool(*previous.pools.get(name).unwrap_or(pool), max);
        }
    }
    let steps = computed.steps.iter().filter(|(name, _)| !previous.steps.contains_key(*name));
    fields.steps.extend(steps.map(|(name, steps)| (name.clone(), *steps)));
    let thresholds = computed.thresholds.iter().filter(|(name, _)| !previous.thresholds.contains_key(*name));
    fields.thresholds.extend(thresholds.map(|(name, is_active)| (name.clone(), *is_active)));
}

impl Draft {
    /// Creates a draft of `state` under the rules of `session`. It continues the history of `original`, which decides the
    /// dice and whether a creature that joins has missed initiative.
    pub fn new(
        session: Session,
        original: &Session,
        state: SessionState,
        initial_fields: IndexMap<String, FieldsSnapshot>,
    ) -> Self {
        let version = RulesVersion { initial_fields, ..session.version };
        Self { session: Session { state, version, history: original.history.clone(), ..session }, events: Vec::new() }
    }

    /// Evaluates and applies `line`, and collects its events.
    pub fn run_line(&mut self, line: &str, prompter: &mut dyn Prompter) -> Result<(), CommandError> {
        let result = self.session.evaluate_line(line, prompter)?;
        self.events.extend_from_slice(result.get_events());
        Ok(result.record.into_iter().try_for_each(|record| self.session.apply_record(record))?)
    }

    /// Recomputes the pool sizes and thresholds, and runs the handlers of what differs from `previous`. Fails if the
    /// state does not fit the rules.
    pub fn settle_state(&mut self, previous: &FightSnapshot, prompter: &mut dyn Prompter) -> Result<(), CommandError> {
        let assignments = self.resize_pools(previous)?;
        let mut execution = self.session.create_context()?.run_script(prompter, |_, _| Ok(()))?;
        self.session.state.delayed = delay_marker::extract_markers(&mut execution.snapshot);
        self.session.state.snapshot = execution.snapshot;
        self.events.append(&mut execution.events);
        assignments.iter().try_for_each(|assignment| self.run_line(assignment, prompter))
    }

    /// Gives each pool its size under the new rules. A pool of health that was empty stays empty, so that a higher
    /// maximum revives nobody. One that becomes empty is left at 1, and the statements that empty those are returned, so
    /// that their handlers run.
    fn resize_pools(&mut self, previous: &FightSnapshot) -> Result<Vec<String>, CommandError> {
        let computed = self.session.create_context()?.inspect_state(|vm, _| Ok(vm.take_snapshot()?))?;
        let (session, mut snapshot) = (&self.session, self.session.state.snapshot.clone());
        let settings = Settings::new(session.get_program(), &Scenario::default());
        let (mut health_fields, mut assignments) = (FxHashMap::default(), Vec::new());
        adopt_formulas(&mut snapshot.encounter, &computed.encounter, &previous.encounter);
        for (id, creature) in &mut snapshot.creatures {
            let (Some(computed), Some(kind)) = (computed.creatures.get(id), session.get_creature_kind(id)) else {
                continue;
            };
            let Some(previous) = previous.creatures.get(id) else { continue };
            adopt_formulas(&mut creature.stats, &computed.stats, &previous.stats);
            let fields = health_fields
                .entry(kind)
                .or_insert_with(|| HealthFields::from_kind(session.get_program(), &settings, kind));
            for &name in &fields.pools {
                let Some((pool, old)) = creature.stats.pools.get_mut(name).zip(previous.stats.pools.get(name)) else {
                    continue;
                };
                if old.current == 0 && old.max > 0 {
                    pool.current = 0;
                } else if old.current > 0 && pool.current == 0 && pool.max > 0 && !is_private(name) {
                    pool.current = 1;
                    assignments.push(format!("{id}.{name} = 0"));
                }
            }
        }
        self.session.state.snapshot = snapshot;
        Ok(assignments)
    }

    /// Brings a creature that is on no side into the fight, as `add` does.
    pub fn join_side(&mut self, arrival: &Arrival, prompter: &mut dyn Prompter) -> Result<(), CommandError> {
        self.run_line(&format!("add {} to {}", arrival.id, arrival.side), prompter)?;
        let Some(field) = self.session.get_program().initiative_group else { return Ok(()) };
        let stat = self.session.get_program()[field].decl.name.clone();
        let creatures = &mut self.session.state.snapshot.creatures;
        let group = creatures.get(&arrival.id).map_or(0, |creature| creature.stats.get_number(&stat));
        let leader =
            creatures.values().find(|it| it.side.is_some() && group != 0 && it.stats.get_number(&stat) == group);
        if let Some((initiative, creature)) = leader.map(|it| it.initiative).zip(creatures.get_mut(&arrival.id)) {
            creature.initiative = initiative;
        }
        Ok(())
    }

    /// Returns the step, for the command `line`, that takes `original` to this draft, whose rules are `sources`. The
    /// lines of `report` precede its events.
    pub fn into_result(
        self,
        original: &Session,
        line: &str,
        sources: SourceBundle,
        report: Vec<String>,
    ) -> CommandResult {
        let Session { state, version, .. } = self.session;
        let replacement =
            RulesReplacement::new(&original.version, RulesVersion { sources, ..version }, state.snapshot.clone());
        let step = HistoryStep {
            number: original.history.get_applied_steps().len() + 1,
            command: line.into(),
            events: convert_to_events(report).chain(self.events).collect::<Vec<_>>().into(),
            delta: StateDelta::from_replacement(&original.state, &state, replacement),
        };
        CommandResult { record: Some(Record::Step(Box::new(step))), output: CommandOutput::Nothing }
    }
}

/// Returns a `say` event for each of `lines`.
pub(super) fn convert_to_events(lines: Vec<String>) -> impl Iterator<Item = Event> {
    lines.into_iter().map(|text| Event { depth: 0, kind: EventKind::Say { text } })
}
