//! The `help` command of a play session.

use crate::report::Grid;
use crate::report::style::{DIM, STRONG, apply_style, sanitize_line};
use crate::session::{ActionSignature, COMMANDS, SUBCOMMANDS, Session};
use serde_json::{Value, json};

const SHORT_FORMS: &[[&str; 2]] = &[
    ["NAME ACTION …", "Does an action. A few letters of any name will do."],
    ["ACTION …", "The same, by the creature whose turn it is."],
    ["NAME -5, NAME +5", "Hurts, or heals. With no name, the creature whose turn it is."],
    ["b3 to b6, b9 …", "The same for several creatures. So does `all bandits …`."],
    ["ACTION b3 to b6 @ 28", "One action on several targets. Its damage is rolled first."],
    ["NAME STAT [= 16]", "Shows a stat, or changes it. `+=` and `-=` work too."],
    ["NAME gain|lose CONDITION", "For a time: `gain stunned 2 rounds`."],
    ["… @ 25 4", "Gives the totals of the rolls that a command makes."],
    ["name.action(1, 2)", "Any statement. An expression shows its value."],
];

fn format_heading(text: &str) -> String {
    apply_style(STRONG, &sanitize_line(text)) + "\n"
}

/// Formats the usage and wrapped documentation of `actions` under `title`, or returns an empty string if there are
/// none.
fn format_action_list(title: &str, actions: &[ActionSignature], line_width: usize) -> String {
    let action = |action: &ActionSignature| {
        let doc = sanitize_line(action.doc.as_deref().unwrap_or_default());
        let lines =
            textwrap::wrap(&doc, line_width.saturating_sub(7).max(20)).into_iter().filter(|line| !line.is_empty());
        lines.fold(format!("  {}\n", sanitize_line(&action.format_usage())), |text, line| {
            format!("{text}      {}\n", apply_style(DIM, &line))
        })
    };
    if actions.is_empty() {
        String::new()
    } else {
        [format_heading(title)].into_iter().chain(actions.iter().map(action)).collect()
    }
}

/// Formats the actions of creature `id`, with a hint about its default action.
fn format_creature_actions(session: &Session, id: &str, line_width: usize) -> String {
    let default_action_hint =
        session.find_default_action(id).map(|action| format!(" (`{id} 5` is `{id} {} 5`)", action.name));
    format_action_list(
        &format!("Actions of {id}{}", default_action_hint.unwrap_or_default()),
        &session.list_actions(Some(id)),
        line_width,
    )
}

/// Renders the actions of creature `id`. Without an `id`, renders the commands and the actions of the encounter and the
/// active creature.
pub fn render_help_text(session: &Session, id: Option<&str>, line_width: usize) -> String {
    if let Some(id) = id {
        let actions = format_creature_actions(session, id, line_width);
        return if actions.is_empty() { sanitize_line(&format!("{id} has no actions.")) + "\n" } else { actions };
    }
    let mut grid = Grid::default();
    SHORT_FORMS.iter().for_each(|form| grid.add_row(form));
    for command in COMMANDS {
        let alias = command.letter.map(|alias| format!(" Or `{alias}`.")).unwrap_or_default();
        grid.add_row([command.usage, &format!("{}{alias}", command.doc)]);
        let subcommands = SUBCOMMANDS.iter().filter(|(usage, _)| usage.split(' ').next() == Some(command.name));
        subcommands.for_each(|&(usage, doc)| grid.add_row([usage, doc]));
    }
    let active_actions = session
        .get_state()
        .snapshot
        .turn
        .as_deref()
        .map(|id| format_creature_actions(session, id, line_width))
        .unwrap_or_default();
    [
        format_heading("Commands"),
        grid.render_text(),
        format_action_list("Actions of the encounter", &session.list_actions(None), line_width),
        active_actions,
    ]
    .concat()
}

/// Returns the commands and the actions of the encounter and of creature `id`, which defaults to the active creature.
pub fn help_to_json(session: &Session, id: Option<&str>) -> Value {
    let id = id.or(session.get_state().snapshot.turn.as_deref());
    let actions = |id| -> Value {
        let action =
            |action: ActionSignature| json!({ "name": action.name, "usage": action.format_usage(), "doc": action.doc });
        session.list_actions(id).into_iter().map(action).collect()
    };
    let commands =
        COMMANDS.iter().map(|command| json!({ "name": command.name, "usage": command.usage, "doc": command.doc }));
    json!({
        "commands": commands.collect::<Value>(),
        "subcommands": SUBCOMMANDS.iter().map(|(usage, doc)| json!({ "usage": usage, "doc": doc })).collect::<Value>(),
        "encounter_actions": actions(None),
        "creature": id,
        "actions": if id.is_some() { actions(id) } else { json!([]) },
    })
}
