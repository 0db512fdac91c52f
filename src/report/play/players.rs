//! The text of `status players`. It is rendered from the players' view alone, so it cannot show more.

use super::status::{format_dim_line, render_map_with_coordinates};
use crate::diagnostic::format_thousands;
use crate::report::Grid;
use crate::report::style::{DIM, PLAIN, STRONG};
use crate::session::{Health, PlayerCreature, PlayerOutcome, PlayerView};

/// Formats the pools and conditions of a party member, or the health of a foe.
fn summarize_creature(creature: &PlayerCreature) -> String {
    let pools = creature.pools.iter().map(|pool| format!("{}/{} {}", pool.current, pool.max, pool.name));
    let health = match creature.health {
        Health::Down => Some("down"),
        _ if !creature.pools.is_empty() => None,
        Health::Hurt => Some("hurt"),
        Health::Unhurt => Some("unhurt"),
    };
    pools.chain(creature.conditions.iter().cloned()).chain(health.map(String::from)).collect::<Vec<_>>().join(" · ")
}

/// Renders the round, the turn order and the map. Three or more consecutive copies that look alike share a row.
pub fn render_player_view(view: &PlayerView) -> String {
    let heading = match (view.outcome, view.round) {
        (Some(PlayerOutcome::Victory), _) => "Victory".into(),
        (Some(PlayerOutcome::Defeat), _) => "Defeat".into(),
        (Some(PlayerOutcome::Ended), _) => "The fight is over".into(),
        (None, 0) => "Before initiative".into(),
        (None, round) => format!("Round {round}"),
    };
    let look_alike = |a: &PlayerCreature, b: &PlayerCreature| {
        a.has_turn == b.has_turn
            && (a.get_group_name(), a.is_in_party, summarize_creature(a))
                == (b.get_group_name(), b.is_in_party, summarize_creature(b))
    };
    let runs = view.creatures.chunk_by(look_alike);
    let mut grid = Grid::default();
    for row in runs.flat_map(|run| run.chunks(if run.len() > 2 { run.len() } else { 1 })) {
        let (creature, other_count) = (&row[0], row.len() - 1);
        let (marker, style) = match creature.health {
            _ if creature.has_turn => ("▸", STRONG),
            Health::Down => (" ", DIM),
            Health::Hurt | Health::Unhurt => (" ", PLAIN),
        };
        let others =
            if other_count > 0 { format!(" and {} more", format_thousands(other_count)) } else { String::new() };
        grid.add_styled_row(style, [format!("{marker} {}{others}", creature.name), summarize_creature(creature)]);
    }
    let map = view
        .map
        .as_ref()
        .map(|map| render_map_with_coordinates(&map.lines, map.key.iter().map(|key| (key.letter, key.name.as_str()))));
    [format_dim_line(&heading), grid.render_text(), map.unwrap_or_default()].concat()
}
