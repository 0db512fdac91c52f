//! Reopens a fight that has ended, so that `add` can bring in more creatures.

use super::context::CommandContext;
use super::{CommandError, Session};
use crate::diagnostic::{Code, Diagnostic};
use crate::eval::Phase;
use crate::value::Value;

impl Session {
    /// Returns whether the last fight has ended, and the next one of an adventure, if any, has not started.
    pub(super) fn has_fight_ended(&self) -> bool {
        let is_between_fights = self.get_adventure_progress().is_some_and(|it| !it.has_started && it.number > 1);
        self.state.snapshot.outcome.is_some() || is_between_fights
    }

    /// Clears the outcome in the state that `context` starts from. The `on end` handlers that have run stay in effect.
    pub(super) fn reopen_fight(&self, context: &mut CommandContext<'_>) -> Result<(), CommandError> {
        let Some(snapshot) = context.initial_snapshot.as_mut().map(|snapshot| snapshot.to_mut()) else { return Ok(()) };
        let (program, outcome) = (self.get_program(), snapshot.outcome.take());
        let adventure = program[self.encounter].adventure.as_ref();
        let Some(adventure) = adventure.filter(|_| snapshot.phase == Phase::NotStarted) else { return Ok(()) };
        if let Some(outcome) = outcome.filter(|outcome| !self.sides.contains(outcome)) {
            let error = Diagnostic::new_error(Code::Turn, format!("the adventure is over: {outcome}"));
            return Err(error.with_help("`undo` goes back into it").into());
        }
        // The body has already run past this fight, and must not do so again.
        let name = &program[adventure.stats.pending_call].decl.name;
        let pending_call = snapshot.encounter.get_number(name);
        snapshot.encounter.stats.insert(name.clone(), Value::Number(!pending_call));
        snapshot.phase = Phase::BetweenRounds;
        Ok(())
    }
}
