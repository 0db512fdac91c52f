//! The report of one fight: its narration and the final state of each creature.

mod json;

pub use json::event_to_json;

use indexmap::IndexMap;
use rustc_hash::FxHashSet;

use super::page::{Block, Page};
use super::style::{DIM, PLAIN, STRONG, apply_style, sanitize_line};
use super::{Grid, markdown, narration};
use crate::eval::{CreatureSnapshot, Event, EventKind, FieldsSnapshot, FightSnapshot};
use crate::narrate::{
    Line, LineKind, NarrationOptions, format_creature_name, humanize_identifier, is_private, narrate_events,
};
use crate::value::Value;

pub struct FightReport<'a> {
    pub title: &'a str,
    pub seed: u64,
    pub trial: u64,
    pub events: &'a [Event],
    pub options: &'a NarrationOptions,
    /// The final state, or `None` if a runtime error stopped the fight.
    pub snapshot: Option<&'a FightSnapshot>,
}

/// Pools and thresholds beyond this count are listed in the last column.
const MAX_COLUMNS: usize = 6;
/// With more pools and thresholds than this, those that most creatures lack are listed in the last column too.
const MAX_SPARSE_COLUMNS: usize = 3;

impl FightReport<'_> {
    /// Formats the seed and, if it is nonzero, the trial number.
    fn format_metadata(&self) -> String {
        let trial = if self.trial > 0 { format!(" · trial {}", self.trial) } else { String::new() };
        format!("seed {}{trial}", self.seed)
    }

    fn build_narration(&self) -> Vec<Line> {
        narrate_events(self.events, self.options)
    }

    /// Renders the report as styled terminal text.
    pub fn render_text(&self) -> String {
        let lines = self.build_narration();
        let gap = if lines.first().is_none_or(|line| line.kind == LineKind::TurnOrder) { "" } else { "\n" };
        let table = self
            .snapshot
            .map(|snapshot| format!("\n{}", self.build_final_state_grid(snapshot).render_text()))
            .unwrap_or_default();
        format!(
            "{} · {}\n{gap}{}{table}",
            apply_style(STRONG, &sanitize_line(self.title)),
            self.format_metadata(),
            narration::render_text(&lines)
        )
    }

    pub fn build_page(&self) -> Page {
        let mut page = Page::new(self.title, [self.format_metadata()]);
        page.add_block(Block::Narration(self.build_narration()));
        page.blocks
            .extend(self.snapshot.map(|snapshot| Block::Table(self.build_final_state_grid(snapshot).into_table())));
        page
    }

    pub fn render_markdown(&self) -> String {
        let table = self
            .snapshot
            .map(|snapshot| format!("\n{}", self.build_final_state_grid(snapshot).render_markdown()))
            .unwrap_or_default();
        let title = markdown::escape_markdown(self.title);
        format!(
            "# {title}\n\n{}\n\n{}{table}",
            self.format_metadata(),
            narration::render_markdown(&self.build_narration())
        )
    }

    /// Tabulates the pools, thresholds and conditions of each creature and of the encounter in `snapshot`.
    fn build_final_state_grid(&self, snapshot: &FightSnapshot) -> Grid {
        // List a true stat only if it changed during the fight: `fled`, but not `fiery`.
        let changed: FxHashSet<(Option<&str>, &str)> = (self.events.iter())
            .filter_map(|event| match &event.kind {
                EventKind::Stat { who: creature_info, stat, .. } => {
                    Some((creature_info.as_ref().map(|creature_info| &*creature_info.id), &**stat))
                }
                _ => None,
            })
            .collect();
        let all_stats = iter_side_members(snapshot).map(|(_, creature)| &creature.stats).chain([&snapshot.encounter]);
        let mut holder_counts: IndexMap<&str, usize> = IndexMap::new();
        all_stats.flat_map(format_amounts).for_each(|(name, _)| *holder_counts.entry(name).or_default() += 1);
        if holder_counts.len() > MAX_SPARSE_COLUMNS {
            let row_count = iter_side_members(snapshot).count();
            holder_counts.retain(|_, &mut holder_count| 2 * holder_count >= row_count);
        }
        let columns: Vec<&str> = holder_counts.into_keys().take(MAX_COLUMNS).collect();
        let header =
            ["name".into(), "side".into()].into_iter().chain(columns.iter().map(|name| humanize_identifier(name)));
        let mut grid = Grid::new(header.chain([String::new()])).with_right_alignment(2..2 + columns.len());

        let cells = |id: Option<&str>, stats: &FieldsSnapshot, mut notes: Vec<String>| {
            let amounts: Vec<(&str, String)> = format_amounts(stats).collect();
            let active_thresholds = stats.thresholds.iter().filter(|(_, is_active)| **is_active).map(|(name, _)| name);
            let changed_flags = stats
                .stats
                .iter()
                .filter(|(name, value)| **value == Value::Bool(true) && changed.contains(&(id, name.as_str())));
            notes.extend(humanize_public_names(active_thresholds.chain(changed_flags.map(|(name, _)| name))));
            let overflow = amounts.iter().filter(|(name, _)| !columns.contains(name));
            notes.extend(overflow.map(|(name, amount)| format!("{amount} {}", humanize_identifier(name))));
            let cell =
                |column: &&str| amounts.iter().find(|(name, _)| name == column).map(|(_, amount)| amount.clone());
            columns.iter().map(|column| cell(column).unwrap_or_default()).chain([notes.join(", ")]).collect::<Vec<_>>()
        };
        for (id, creature) in iter_side_members(snapshot) {
            let notes =
                creature.out.then(|| "out".into()).into_iter().chain(humanize_public_names(creature.conditions.keys()));
            let creature_info = [
                format_creature_name(id, &creature.name),
                humanize_identifier(creature.side.as_deref().unwrap_or_default()),
            ];
            let style = if creature.out { DIM } else { PLAIN };
            grid.add_styled_row(
                style,
                creature_info.into_iter().chain(cells(Some(id), &creature.stats, notes.collect())),
            );
        }
        let encounter_cells = cells(None, &snapshot.encounter, Vec::new());
        if encounter_cells.iter().any(|cell| !cell.is_empty()) {
            grid.add_row(["the encounter".into(), String::new()].into_iter().chain(encounter_cells));
        }
        grid
    }
}

/// Iterates over the creatures of `snapshot` that are on a side.
fn iter_side_members(snapshot: &FightSnapshot) -> impl Iterator<Item = (&String, &CreatureSnapshot)> {
    snapshot.creatures.iter().filter(|(_, creature)| creature.side.is_some())
}

fn humanize_public_names<'a>(names: impl Iterator<Item = &'a String>) -> impl Iterator<Item = String> {
    names.filter(|name| !is_private(name)).map(|name| humanize_identifier(name))
}

/// Returns the name and formatted value of each public pool and `every` threshold.
fn format_amounts(stats: &FieldsSnapshot) -> impl Iterator<Item = (&str, String)> {
    let pools = stats.pools.iter().map(|(name, pool)| (name.as_str(), format!("{}/{}", pool.current, pool.max)));
    let steps = stats.steps.iter().map(|(name, steps)| (name.as_str(), steps.current.to_string()));
    pools.chain(steps).filter(|(name, _)| !is_private(name))
}
