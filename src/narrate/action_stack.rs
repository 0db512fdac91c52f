//! Tracks the actions in progress, to decide which get a heading and how their rolls are labelled.

use super::action::ActionCall;
use super::change::FieldChange;
use super::english::{humanize_identifier, to_possessive};
use super::naming::get_display_name;
use super::{Line, is_private};
use crate::eval::{CheckResult, Event, EventKind};
use crate::value::CreatureRef;

/// The actions in progress, outermost first.
#[derive(Default)]
pub struct ActionStack<'e>(Vec<ActionFrame<'e>>);

struct ActionFrame<'e> {
    call: ActionCall<'e>,
    depth: u32,
    heading: HeadingState,
    /// The label for the first roll of an action that has no heading.
    instrument: Option<&'e str>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum HeadingState {
    /// Emitted when the first line under it is emitted.
    Pending,
    Written,
    /// Never emitted.
    Folded,
}

impl<'e> ActionStack<'e> {
    /// Pushes `call` and returns whether it gets a heading. It gets none if it is private, if it involves only the
    /// creatures of the enclosing heading, or if it has no target and only changes fields.
    pub fn enter_action(&mut self, call: ActionCall<'e>, depth: u32, following_events: &[Event]) -> bool {
        let only_changes =
            following_events.iter().take_while(|event| event.depth > depth).all(|event| match &event.kind {
                EventKind::Say { .. } | EventKind::Row { ladder: true, .. } => true,
                EventKind::Row { table, .. } => is_private(table),
                // An action of the same creature with the same first parameter is a step of this one.
                EventKind::Action { who, action, arguments } => {
                    let shares_parameter = !arguments.is_empty()
                        && arguments.first().map(|(name, _)| name) == call.arguments.first().map(|(name, _)| name);
                    is_private(action) || who.as_ref() == call.actor && shares_parameter
                }
                other => FieldChange::from_event(other).is_some(),
            });
        let target = call.find_target().map(|(_, creature)| creature);
        let is_folded = match self.find_innermost_heading().map(|parent| self.0[parent].call) {
            _ if is_private(call.action) => true,
            Some(parent) => {
                let participants = [parent.actor, parent.find_target().map(|(_, creature)| creature), None];
                only_changes && target.is_none() || participants.contains(&call.actor) && participants.contains(&target)
            }
            None => only_changes && target.is_none(),
        };
        let heading = if is_folded { HeadingState::Folded } else { HeadingState::Pending };
        self.0.push(ActionFrame { call, depth, heading, instrument: call.find_instrument().filter(|_| is_folded) });
        !is_folded
    }

    /// Pops the actions that do not enclose an event at `depth`. Returns whether any of them had emitted a heading.
    pub fn exit_actions(&mut self, depth: u32) -> bool {
        let retained_count = self.0.partition_point(|frame| frame.depth < depth);
        self.0.drain(retained_count..).any(|closed| closed.heading == HeadingState::Written)
    }

    /// Appends the pending headings to `lines`. Returns the depth of the next line.
    pub fn flush_headings(&mut self, lines: &mut Vec<Line>) -> usize {
        let mut depth = 0;
        for frame in self.0.iter_mut().filter(|frame| frame.heading != HeadingState::Folded) {
            if std::mem::replace(&mut frame.heading, HeadingState::Written) == HeadingState::Pending {
                lines.push(Line { depth, ..frame.call.format_heading(depth > 0) });
            }
            depth += 1;
        }
        depth
    }

    /// Returns the index of the innermost action that has a heading.
    fn find_innermost_heading(&self) -> Option<usize> {
        self.0.iter().rposition(|frame| frame.heading != HeadingState::Folded)
    }

    /// Returns a label with the roller and purpose of a roll in `rule`, or `None` if the enclosing heading implies
    /// them. Consumes the instruments of folded actions.
    pub fn take_roll_label(
        &mut self,
        rule: &str,
        check: Option<&CheckResult>,
        turn: Option<&CreatureRef>,
    ) -> Option<String> {
        let heading_index = self.find_innermost_heading();
        let folded = &mut self.0[heading_index.map_or(0, |heading_index| heading_index + 1)..];
        let instrument = folded.iter_mut().filter_map(|frame| frame.instrument.take()).last();
        let is_action = self.0.iter().any(|frame| frame.call.action == rule);
        let has_name = !is_private(rule) && !["", "turn"].contains(&rule) && !rule.starts_with("on ");
        let roller = check.and_then(|check| check.who.as_ref());
        let parent = heading_index.map(|heading_index| self.0[heading_index].call);

        // An action may roll for another creature (a defender's action can roll the attack), so only a rule's roll is
        // attributed to `roller`.
        if let Some(roller) = roller.filter(|_| has_name && !is_action) {
            let instrument = instrument.map(|instrument| format!(" ({instrument})")).unwrap_or_default();
            return Some(format!(
                "{} {}{instrument}",
                to_possessive(&get_display_name(roller)),
                humanize_identifier(rule)
            ));
        }
        match (instrument, parent) {
            (Some(instrument), _) => Some(instrument.into()),
            (None, Some(parent)) => {
                (check.is_some() && has_name && parent.action != rule).then(|| humanize_identifier(rule))
            }
            (None, None) if has_name => Some(humanize_identifier(rule)),
            (None, None) => roller.or(turn).map(get_display_name),
        }
    }
}
