//! The built-in commands of a play session.

/// Identifies a built-in command.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Verb {
    Next,
    Auto,
    Delay,
    Undo,
    Redo,
    Dice,
    Roll,
    Add,
    Remove,
    Set,
    Reload,
    Odds,
    Sim,
    Status,
    Log,
    Help,
    Quit,
}

/// The name, alias and help text of a built-in command.
#[derive(Debug, PartialEq, Eq)]
pub struct Command {
    pub(super) verb: Verb,
    pub name: &'static str,
    /// A one-letter alias, which takes precedence over other names with that initial.
    pub letter: Option<&'static str>,
    pub usage: &'static str,
    pub doc: &'static str,
}

macro_rules! commands {
    ($($verb:ident, $name:literal, $letter:expr, $usage:literal, $doc:literal;)*) => {
        &[$(Command { verb: Verb::$verb, name: $name, letter: $letter, usage: $usage, doc: $doc }),*]
    };
}

pub const COMMANDS: &[Command] = commands![
    Next, "next", Some("n"), "next [3|NAME]", "Starts the fight, or ends this turn.";
    Auto, "auto", Some("a"), "auto [3|SIDE|round|all]", "Plays this turn by its tactics, and ends it.";
    Delay, "delay", None, "delay [NAME|12]", "Moves this turn after another, or to an initiative.";
    Undo, "undo", Some("u"), "undo [3]", "Takes back the last command.";
    Redo, "redo", None, "redo [3]", "Brings back what was undone.";
    Dice, "dice", None, "dice ask|auto [SIDE]", "Has you type the rolls, or has them rolled.";
    Roll, "roll", None, "roll 2d6+3", "Rolls dice.";
    Add, "add", None, "add 3 of NAME to SIDE", "Brings creatures into the fight.";
    Remove, "remove", None, "remove NAME", "Takes a creature out of the fight.";
    Set, "set", None, "set PARAM = 12", "Changes a param from now on.";
    Reload, "reload", None, "reload [FILE]", "Takes up edited rules, and keeps the state.";
    Odds, "odds", None, "odds EXPRESSION", "Gives exact odds, as things stand.";
    Sim, "sim", None, "sim [RUNS]", "Plays the rest of the fight many times.";
    Status, "status", Some("s"), "status [all|NAME]", "Shows how everyone stands, or all about one.";
    Log, "log", None, "log [5|FILE.md]", "Tells the fight so far, or writes it as Markdown.";
    Help, "help", Some("?"), "help [NAME]", "Lists commands, and a creature's actions.";
    Quit, "quit", Some("q"), "quit", "Leaves. The fight is already saved.";
];

/// The usage and help text of each form of a command that does something else than the command alone.
pub const SUBCOMMANDS: &[(&str, &str)] = &[
    ("next encounter [TITLE]", "Takes the party on, as it stands. Or `… in FILE`."),
    ("status players", "Shows only what the players may see."),
];

impl Verb {
    /// Returns the entry of this verb in [`COMMANDS`], which is in declaration order.
    pub fn get_command(self) -> &'static Command {
        &COMMANDS[self as usize]
    }

    pub fn is_command_name(text: &str) -> bool {
        COMMANDS.iter().any(|command| command.name == text)
    }
}
