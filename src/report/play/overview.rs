//! The status view as data, for a graphical client.

use indexmap::IndexMap;
use serde::Serialize;

use super::status;
use crate::eval::{CreatureSnapshot, FieldsSnapshot, MapView, Phase};
use crate::narrate::{humanize_identifier, is_private};
use crate::session::{CommandError, Session, get_square_id};

/// The state of a fight, apart from that of its creatures.
#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Overview<'s> {
    title: &'s str,
    /// The current fight of an adventure, and the round or the outcome.
    progress: Vec<String>,
    has_started: bool,
    outcome: Option<&'s str>,
    /// The id of the creature whose turn it is.
    turn: Option<&'s str>,
    /// The ids in turn order, grouped by the turn that they share.
    groups: Vec<Vec<&'s str>>,
    sides: &'s [String],
    manual_dice_sides: &'s [String],
    encounter: FieldSummary,
    map: Option<MapOverview>,
    undo_command: Option<&'s str>,
    redo_command: Option<&'s str>,
}

/// The public fields of a creature or of the encounter.
#[derive(Clone, PartialEq, Serialize)]
struct FieldSummary {
    pools: Vec<PoolSummary>,
    /// The repeating thresholds: "14 members, 8 to the next".
    steps: Vec<String>,
    /// The active thresholds.
    thresholds: Vec<String>,
    /// The changed stats of a creature, or every scalar stat of the encounter.
    stats: Vec<String>,
}

#[derive(Clone, PartialEq, Serialize)]
struct PoolSummary {
    name: String,
    now: i64,
    max: i64,
}

#[derive(Clone, PartialEq, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct CreatureOverview {
    pub id: String,
    name: String,
    /// 0 unless it is a copy.
    copy_number: i64,
    side: Option<String>,
    initiative: i64,
    is_out: bool,
    is_delayed: bool,
    #[serde(flatten)]
    fields: FieldSummary,
    /// The description of each public condition, with its timer, by name.
    conditions: IndexMap<String, String>,
    square: Option<Square>,
}

#[derive(Clone, Copy, PartialEq, Serialize)]
struct Square {
    x: usize,
    y: usize,
}

#[derive(Serialize)]
struct MapOverview {
    lines: Vec<String>,
    /// For each terrain character, how the stats of its first square differ from those of the commonest terrain.
    legend: IndexMap<char, String>,
}

fn summarize_fields(fields: &FieldsSnapshot, stats: Vec<String>) -> FieldSummary {
    let pools = fields.pools.iter().filter(|(name, _)| !is_private(name));
    let pools = pools.map(|(name, pool)| PoolSummary { name: name.clone(), now: pool.current, max: pool.max });
    FieldSummary {
        pools: pools.collect(),
        steps: humanize_all(status::format_steps(fields)),
        thresholds: humanize_all(status::list_active_thresholds(fields)),
        stats: humanize_all(stats),
    }
}

fn humanize_all(texts: impl IntoIterator<Item = String>) -> Vec<String> {
    texts.into_iter().map(|text| humanize_identifier(&text)).collect()
}

/// Parses `square(3, 4)`.
fn parse_square_id(id: &str) -> Option<Square> {
    let (x, y) = id.strip_prefix("square(")?.strip_suffix(')')?.split_once(", ")?;
    Some(Square { x: x.parse().ok()?, y: y.parse().ok()? })
}

pub fn describe_creature(session: &Session, id: &str, creature: &CreatureSnapshot) -> CreatureOverview {
    let conditions = creature.conditions.iter().filter(|(name, _)| !is_private(name));
    let conditions =
        conditions.map(|(name, timers)| (name.clone(), humanize_identifier(&status::format_condition(name, timers))));
    CreatureOverview {
        id: id.into(),
        name: if creature.name == id { humanize_identifier(id) } else { creature.name.clone() },
        copy_number: creature.number,
        side: creature.side.clone(),
        initiative: creature.initiative,
        is_out: creature.out,
        is_delayed: session.get_state().delayed.iter().any(|other| other == id),
        fields: summarize_fields(&creature.stats, status::format_changed_stats(session, id, creature)),
        conditions: conditions.collect(),
        square: get_square_id(creature).and_then(parse_square_id),
    }
}

/// Formats the public pools and scalar stats of `square`, other than its coordinates.
fn describe_square(square: &CreatureSnapshot) -> Vec<String> {
    let pools = square.stats.pools.iter().filter(|(name, _)| !is_private(name));
    let stats = square.stats.stats.iter().filter(|(name, _)| !matches!(name.as_str(), "x" | "y"));
    let stats = stats.filter_map(|(name, value)| status::format_scalar_stat(name, value));
    humanize_all(stats.chain(pools.map(|(name, pool)| format!("{name} {}", pool.max))))
}

fn build_map_overview(session: &Session, map: MapView) -> MapOverview {
    let rows: Vec<Vec<char>> = map.lines.iter().map(|line| line.chars().collect()).collect();
    let mut terrains: IndexMap<char, (usize, &CreatureSnapshot)> = IndexMap::new();
    for (id, square) in session.get_state().snapshot.creatures.iter().filter(|(_, it)| it.is_square && !it.is_retired) {
        let letter =
            parse_square_id(id).and_then(|Square { x, y }| rows.get(y.checked_sub(1)?)?.get(x.checked_sub(1)?));
        if let Some(&letter) = letter.filter(|&&letter| map.key.iter().all(|key| key.letter != letter)) {
            terrains.entry(letter).or_insert((0, square)).0 += 1;
        }
    }
    let commonest = terrains.values().max_by_key(|(square_count, _)| *square_count);
    let baseline = commonest.map(|(_, square)| describe_square(square)).unwrap_or_default();
    let legend = terrains.into_iter().filter_map(|(letter, (_, square))| {
        let differences: Vec<_> = describe_square(square).into_iter().filter(|text| !baseline.contains(text)).collect();
        (!differences.is_empty()).then(|| (letter, differences.join(", ")))
    });
    MapOverview { legend: legend.collect(), lines: map.lines }
}

pub fn build_overview(session: &Session) -> Result<Overview<'_>, CommandError> {
    let (state, history) = (session.get_state(), session.get_history());
    let snapshot = &state.snapshot;
    let stats = snapshot.encounter.stats.iter().filter_map(|(name, value)| status::format_scalar_stat(name, value));
    let groups = session.list_turn_groups().into_iter();
    Ok(Overview {
        title: session.get_title(),
        progress: status::describe_progress(session),
        has_started: snapshot.phase != Phase::NotStarted,
        outcome: snapshot.outcome.as_deref(),
        turn: snapshot.turn.as_deref(),
        groups: groups.map(|group| group.iter().map(|&(id, _)| id).collect()).collect(),
        sides: session.get_sides(),
        manual_dice_sides: &state.manual_dice_sides,
        encounter: summarize_fields(&snapshot.encounter, stats.collect()),
        map: session.build_map_view()?.map(|map| build_map_overview(session, map)),
        undo_command: history.get_applied_steps().last().map(|step| step.command.as_str()),
        redo_command: history.get_undone_steps().first().map(|step| step.command.as_str()),
    })
}
