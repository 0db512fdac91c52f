//! What a program is compiled for.

use crate::program::{ConditionId, EncounterId, EntryId, FunctionId, KindId, Setting};

/// The configuration for which a program is specialized.
#[derive(Clone, Debug, Default)]
pub struct Scenario {
    pub encounter: Option<EncounterId>,
    /// Applied after the program's own settings. A later setting overrides an earlier one.
    pub settings: Vec<Setting>,
    /// The entry points for [`Vm::call_function`](crate::eval::Vm::call_function), such as a test or a snippet.
    pub functions: Vec<FunctionId>,
    /// Whether [`Vm::play_fight`](crate::eval::Vm::play_fight) may be called. Non-narrating code with this flag is not
    /// suitable for exact odds.
    pub plays: bool,
    /// Whether the VM emits events. Non-narrating code plays the same fight faster.
    pub narrated: bool,
    /// Whether the state comes from [`Vm::restore_snapshot`](crate::eval::Vm::restore_snapshot), so that nothing may be
    /// assumed about it.
    pub resumes: bool,
    /// The kind and entry of each creature in the resumed state. If `None`, code is compiled for every kind and entry.
    pub resumed_templates: Option<Vec<(KindId, Option<EntryId>)>>,
    /// Whether continuing from an open turn starts with that creature's tactics.
    pub acts_first: bool,
    /// The condition that marks a creature whose turn has started and been delayed, so that it does not start again.
    pub delay_marker: Option<ConditionId>,
    /// The entry whose new copies get its `name` with no number appended.
    pub unnumbered_entry: Option<EntryId>,
    /// Whether the code is for exact odds. Only the outcome enumerator can then run its rules.
    pub for_odds: bool,
    /// Whether [`Vm::omit_entry`](crate::eval::Vm::omit_entry) may be called for an entry that only `functions` reach.
    pub has_optional_observers: bool,
}
