//! The narration and the table of a command with several targets.

use indexmap::IndexSet;

use super::transcript::narrate_session_events;
use crate::eval::{Event, EventKind};
use crate::narrate::{Line, format_creature_name, humanize_identifier};
use crate::report::Grid;
use crate::session::{CommandOutput, Session, TargetTable, format_id_list};

/// Renders one line for each target, or for each run of targets with the same outcome.
pub fn render_target_table(table: &TargetTable) -> String {
    let (mut grid, lines) = (Grid::default(), table.list_lines());
    let has_checks = lines.iter().any(|[_, check, _]| !check.is_empty());
    for [name, check, changes] in lines {
        grid.add_row([Some(name), has_checks.then_some(check), Some(changes)].into_iter().flatten());
    }
    grid.render_text()
}

/// Narrates the `events` of a command, without those that the table in its `output` summarizes. If `printed_lines`, which
/// preceded a prompt, already have some of those, the narration goes on in full.
pub fn narrate_command(
    session: &Session,
    output: &CommandOutput,
    events: &[Event],
    printed_lines: &[Line],
) -> Vec<Line> {
    if let CommandOutput::Targets(table) = output {
        let lines = narrate_session_events(session, &table.events);
        // Only the heading may differ: it names every target.
        let difference_count = lines.iter().zip(printed_lines).filter(|(line, printed)| line != printed).count();
        if lines.len() >= printed_lines.len() && difference_count <= 1 {
            return [printed_lines, &lines[printed_lines.len()..]].concat();
        }
    }
    let merged = merge_arrivals(events).filter(|_| printed_lines.is_empty());
    narrate_session_events(session, merged.as_ref().map_or(events, std::slice::from_ref))
}

/// Returns one event in place of `events`, if those only add three or more creatures to one side.
fn merge_arrivals(events: &[Event]) -> Option<Event> {
    let (mut names, mut sides) = (Vec::new(), IndexSet::new());
    for event in events {
        match &event.kind {
            EventKind::Arrival { who, side: Some(side) } => {
                names.push(format_creature_name(&who.id, &who.name));
                sides.insert(side);
            }
            EventKind::Roll { rule, .. } if rule == "initiative" => {}
            _ => return None,
        }
    }
    let text = format!("{} join {}", format_id_list(&names), humanize_identifier(sides.first()?));
    (names.len() > 2 && sides.len() == 1).then_some(Event { depth: 0, kind: EventKind::Say { text } })
}
