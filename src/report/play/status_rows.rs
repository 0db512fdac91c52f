//! Lays out the turn order of the status view, with one row for each group of copies.

use indexmap::IndexMap;

use super::status::{format_creature_label, summarize_creature};
use crate::diagnostic::format_thousands;
use crate::eval::{CreatureSnapshot, Phase};
use crate::report::Grid;
use crate::report::style::{DIM, PLAIN, STRONG};
use crate::session::{Session, format_id_list};

/// The width at which a summary wraps, unless the other columns leave less than `MIN_SUMMARY_WIDTH`.
const LINE_WIDTH: usize = 80;
const MIN_SUMMARY_WIDTH: usize = 40;
/// The width of the turn marker, the initiative and the padding of all columns.
const FIXED_COLUMNS_WIDTH: usize = 12;
/// The maximum number of different summaries listed for one group.
const MAX_GROUP_SUMMARIES: usize = 12;

/// One creature, or one group of copies.
pub(super) struct Row<'t> {
    name: String,
    first: &'t CreatureSnapshot,
    /// For a group, one for each set of members that stand alike, led by their copy numbers.
    summaries: Vec<String>,
    pub creature_count: usize,
    pub has_turn: bool,
}

/// Returns the id of a copy without its number.
fn strip_copy_number(id: &str) -> &str {
    id.rsplit_once('_').map_or(id, |(stem, _)| stem)
}

/// Builds the row of `members`, which are two or more copies of one entry.
fn build_group_row<'t>(session: &Session, members: &[(&'t str, &'t CreatureSnapshot)], has_turn: bool) -> Row<'t> {
    let (turn, stem) = (session.get_state().snapshot.turn.as_deref(), strip_copy_number(members[0].0));
    let mut ids_by_summary: IndexMap<String, Vec<&str>> = IndexMap::new();
    for &(id, creature) in members {
        ids_by_summary.entry(summarize_creature(session, id, creature, Some(id) == turn)).or_default().push(id);
    }
    let format_summary = |(summary, ids): (&String, &Vec<&str>)| {
        let numbers = format_id_list(ids).replace(&format!("{stem}_"), "#");
        if summary.is_empty() { numbers } else { format!("{numbers}: {summary}") }
    };
    let mut summaries: Vec<String> = ids_by_summary.iter().take(MAX_GROUP_SUMMARIES).map(format_summary).collect();
    let omitted_count: usize = ids_by_summary.values().skip(MAX_GROUP_SUMMARIES).map(Vec::len).sum();
    summaries.extend((omitted_count > 0).then(|| format!("and {} more", format_thousands(omitted_count))));
    let name = format!("{} of {stem}", format_thousands(members.len()));
    Row { name, first: members[0].1, summaries, creature_count: members.len(), has_turn }
}

/// Builds the rows in turn order. Unless `show_all`, a group has one row, and copies that are out are omitted.
pub(super) fn build_rows(session: &Session, show_all: bool) -> Vec<Row<'_>> {
    let turn = session.get_state().snapshot.turn.as_deref();
    let groups = match show_all {
        true => session.get_turn_order().into_iter().map(|member| vec![member]).collect(),
        false => session.list_turn_groups(),
    };
    let mut rows = Vec::new();
    for mut members in groups {
        members.retain(|&(id, creature)| show_all || !creature.out || creature.number == 0 || Some(id) == turn);
        let has_turn = members.iter().any(|&(id, _)| Some(id) == turn);
        rows.extend(match members[..] {
            [] => None,
            [(id, first)] => {
                let summaries = vec![summarize_creature(session, id, first, show_all || has_turn || first.number == 0)];
                Some(Row { name: format_creature_label(id, first), first, summaries, creature_count: 1, has_turn })
            }
            _ => Some(build_group_row(session, &members, has_turn)),
        });
    }
    rows
}

/// Splits `summary` between its parts into lines of about `width` characters. Later lines start with the separator.
fn wrap_summary(summary: &str, width: usize) -> Vec<String> {
    let mut lines: Vec<String> = Vec::new();
    for part in summary.split(" · ") {
        match lines.last_mut() {
            Some(line) if line.chars().count() + part.chars().count() + 3 <= width => *line += &format!(" · {part}"),
            Some(_) => lines.push(format!("· {part}")),
            None => lines.push(part.into()),
        }
    }
    // A long list of copy numbers is one part.
    lines.iter().flat_map(|line| textwrap::wrap(line, width)).map(String::from).collect()
}

/// Renders `visible_rows`, which are among `rows`, as aligned columns.
pub(super) fn render_rows(session: &Session, rows: &[Row<'_>], visible_rows: &[Row<'_>]) -> String {
    let has_started = session.get_state().snapshot.phase != Phase::NotStarted;
    let has_initiative = has_started && rows.iter().any(|row| row.first.initiative != 0);
    let get_side = |row: &Row<'_>| row.first.side.clone().unwrap_or_default();
    let name_width = visible_rows.iter().map(|row| row.name.chars().count()).max().unwrap_or(0);
    let side_width = visible_rows.iter().map(|row| get_side(row).chars().count()).max().unwrap_or(0);
    let summary_width = LINE_WIDTH.saturating_sub(FIXED_COLUMNS_WIDTH + name_width + side_width).max(MIN_SUMMARY_WIDTH);
    let mut grid = Grid::default().with_right_alignment([0]);
    for row in visible_rows {
        let initiative = if has_initiative { row.first.initiative.to_string() } else { String::new() };
        let turn_marker = format!("{} {initiative:>2}", if row.has_turn { "▸" } else { " " });
        let style = match row {
            Row { has_turn: true, .. } => STRONG,
            _ if row.first.out => DIM,
            _ => PLAIN,
        };
        let mut leading_cells = [turn_marker, row.name.clone(), get_side(row)];
        for line in row.summaries.iter().flat_map(|summary| wrap_summary(summary, summary_width)) {
            grid.add_styled_row(style, std::mem::take(&mut leading_cells).into_iter().chain([line]));
        }
    }
    grid.render_text()
}
