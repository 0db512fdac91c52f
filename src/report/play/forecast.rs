//! The reports of `odds` and `sim` in a play session.

use serde_json::{Value, json};

use crate::diagnostic::format_count;
use crate::report::estimates::format_rate_interval;
use crate::report::page::{Block, Page};
use crate::report::sim::SimulationReport;
use crate::session::{OpenTurn, Session};
use crate::simulate::Summary;

/// Calls `render` with the report of `summary`, a simulation of the rest of the fight in `session`.
pub fn with_simulation_report<T>(
    session: &Session,
    summary: &Summary,
    render: impl FnOnce(&SimulationReport<'_>) -> T,
) -> T {
    render(&SimulationReport::new(&format!("{}, from here", session.get_title()), summary))
}

/// Returns `page`, led by what it assumed about `open_turn`.
pub fn prepend_assumption(mut page: Page, open_turn: Option<OpenTurn>) -> Page {
    page.blocks.splice(..0, open_turn.map(|turn| Block::Note(turn.format_assumption())));
    page
}

/// Returns `forecast` with the key `open_turn`.
pub fn add_open_turn(mut forecast: Value, open_turn: Option<OpenTurn>) -> Value {
    forecast["open_turn"] = open_turn.map(|turn| json!({ "id": turn.creature_id, "taken": turn.is_taken })).into();
    forecast
}

/// Describes the first side's chance in `summary` as a whole percentage. A rate of 0 or 1 is shown as a bound.
pub fn describe_win_chance(session: &Session, summary: &Summary) -> Value {
    let Some((side, &rate)) = summary.outcomes.first() else { return Value::Null };
    let estimate = rate.to_estimate();
    let text = match rate.count {
        0 => format!("<{}%", (estimate.high * 100.0).ceil()),
        count if count == rate.total => format!(">{}%", (estimate.low * 100.0).floor()),
        _ if estimate.value < 0.01 => "<1%".into(),
        _ if estimate.value > 0.99 => ">99%".into(),
        _ => format!("{}%", (estimate.value * 100.0).round()),
    };
    let assumption = session.get_open_turn().map(|turn| format!(" {}", turn.format_assumption())).unwrap_or_default();
    let (trials, interval) = (format_count(rate.total, "fight"), format_rate_interval(rate));
    let description = format!("From {trials} played to the end by tactics. 95% interval: {interval}.{assumption}");
    json!({ "side": side, "rate": estimate.value, "text": text, "description": description })
}
