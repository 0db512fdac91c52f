//! Converts events to lines of narration, which [`report::narration`](crate::report::narration) renders.
//!
//! The module is independent of any game: all rule vocabulary comes from identifiers in the rules file.

mod action;
mod action_stack;
mod change;
mod english;
mod fight;
mod line;
mod naming;
mod narrator;
mod roll;
mod row;
mod standalone;

pub use change::format_net_changes;
pub use english::{humanize_identifier, to_possessive, to_singular};
pub use fight::{NarratedFight, run_narrated_fight};
pub use line::{Line, LineKind, Segment, TextStyle};
pub use naming::format_creature_name;
pub use narrator::narrate_events;
pub use roll::should_show_faces;

/// Selects which events are narrated.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum Verbosity {
    #[default]
    Full,
    /// Only `say` lines and changes, round by round.
    Story,
}

#[derive(Clone, Debug, Default)]
pub struct NarrationOptions {
    pub verbosity: Verbosity,
    /// The side names of the encounter. An outcome equal to one of them is narrated as a win.
    pub sides: Vec<String>,
}

/// Returns whether `name` starts with an underscore, which hides it from narration.
pub fn is_private(name: &str) -> bool {
    name.starts_with('_')
}
