//! The `next`, `auto` and `delay` commands.

use rustc_hash::FxHashSet;

use super::commands::Verb;
use super::context::{CommandContext, find_creature};
use super::execute::{CommandOutput, CommandRequest, CommandResult, make_usage_error, parse_count};
use super::session_dice::SessionDice;
use super::turn_groups::{GroupKey, remove_turn_event};
use super::{CommandError, Session, manual_roll, matching};
use crate::bytecode::header;
use crate::diagnostic::{Code, Diagnostic};
use crate::eval::{Interrupt, Vm};
use crate::program::{BuiltIn, FunctionId};
use crate::value::RuntimeError;

/// Advances turns in a running VM, tracking the delayed ones.
pub(super) struct TurnController<'f, 'c, 'd> {
    pub vm: &'f mut Vm<'c>,
    pub dice: &'f mut SessionDice<'d>,
    next_turn: FunctionId,
}

impl TurnController<'_, '_, '_> {
    fn is_over(&self) -> bool {
        self.vm.get_outcome().is_some()
    }

    /// Starts fights until a turn is open or there is an outcome.
    fn ensure_open_turn(&mut self) -> Result<(), Interrupt> {
        while !self.is_over() && self.vm.get_current_creature().is_none() {
            self.advance_turn()?;
        }
        Ok(())
    }

    /// Ends the current turn and starts the next. A delayed turn resumes without repeating its start.
    pub fn advance_turn(&mut self) -> Result<(), Interrupt> {
        if !self.is_over() {
            self.vm.call_function(self.dice, self.next_turn, &[])?;
        }
        Ok(())
    }

    /// Ends the current turn and starts the next. Returns whether that belongs to another member of the same group.
    fn advance_in_group(&mut self, finished: &mut FxHashSet<i64>) -> Result<bool, Interrupt> {
        let key = GroupKey::from_open_turn(self.vm);
        finished.extend(self.vm.get_current_creature().map(|creature| creature.0));
        self.advance_turn()?;
        // An extra turn of a member that has finished is not part of the group's.
        let is_new = self.vm.get_current_creature().is_some_and(|creature| !finished.contains(&creature.0));
        let continues = key.is_some() && is_new && GroupKey::from_open_turn(self.vm) == key;
        if !continues {
            finished.clear();
        }
        Ok(continues)
    }

    /// Ends the current turn and those of the rest of its group.
    fn advance_past_group(&mut self) -> Result<(), Interrupt> {
        let mut finished = FxHashSet::default();
        while self.advance_in_group(&mut finished)? {
            remove_turn_event(self.vm);
        }
        Ok(())
    }
}

/// The condition that stops `auto`.
#[derive(Clone, Copy)]
enum AutoLimit {
    TurnCount(usize),
    /// Continues while the active creature is on the side with this index.
    Side(usize),
    RoundEnds,
    /// The current fight of an adventure ends.
    FightEnds,
    /// The encounter or the whole adventure ends.
    Outcome,
}

/// Creates a `turn` error with `message` and `help`.
fn make_turn_error(message: impl Into<String>, help: impl Into<String>) -> CommandError {
    Diagnostic::new_error(Code::Turn, message).with_help(help).into()
}

impl Session {
    /// Returns an error if the fight has an outcome.
    pub(super) fn ensure_in_progress(&self) -> Result<(), CommandError> {
        let make_error = |outcome| {
            make_turn_error(format!("the fight is over: {outcome}"), "`undo` goes back into it, and `add` reopens it")
        };
        self.state.snapshot.outcome.as_ref().map(make_error).map_or(Ok(()), Err)
    }
}

impl CommandRequest<'_> {
    /// Runs `script`, which may advance turns, and builds the command result with the updated delayed list.
    pub fn run_turn_script(
        &mut self,
        mut context: CommandContext<'_>,
        script: impl Fn(&mut TurnController) -> Result<(), Interrupt>,
    ) -> Result<CommandResult, CommandError> {
        let next_turn = context.add_built_in_call(BuiltIn::NextTurn);
        let execution =
            context.run_script(self.prompter, |vm, dice| script(&mut TurnController { vm, dice, next_turn }))?;
        let (_, state, events) = self.unpack_execution(execution);
        Ok(self.build_result(&state, events, CommandOutput::Nothing))
    }

    /// Executes `next`: ends the given number of turns, or every turn before that of the named creature.
    pub fn execute_next(&mut self, arguments: &str) -> Result<CommandResult, CommandError> {
        self.session.ensure_in_progress()?;
        let session = self.session;
        if let Some(count) = if arguments.is_empty() { Some(1) } else { parse_count(arguments) } {
            return self.run_turn_script(self.create_context()?, |controller| {
                for _ in 0..count {
                    controller.advance_past_group()?;
                    if controller.is_over() || controller.vm.get_current_creature().is_none() {
                        break;
                    }
                }
                Ok(())
            });
        }
        let id = session.resolve_creature(arguments)?;
        if session.state.snapshot.creatures[id].out {
            return Err(make_turn_error(
                format!("`{id}` is out, and takes no turn"),
                "name one that is still in the fight",
            ));
        }
        self.run_turn_script(self.create_context()?, |controller| {
            let creature = find_creature(controller.vm, id)?;
            let last_round = controller.vm.get_round() + 1;
            controller.advance_turn()?;
            while !controller.is_over()
                && controller.vm.get_current_creature().is_some_and(|current| current != creature)
                && controller.vm.get_word(creature, header::OUT) == 0
            {
                if controller.vm.get_round() > last_round {
                    let error = RuntimeError::from_message(format!("`{id}` has no turn in this round or the next"));
                    return Err(error.with_help("`next` with no name ends this turn").into());
                }
                controller.advance_turn()?;
            }
            Ok(())
        })
    }

    /// Parses the `arguments` of `auto`: a turn count, the active side, `round`, `all` or, in an adventure, `fight`.
    fn parse_auto_limit(&self, arguments: &str) -> Result<AutoLimit, CommandError> {
        let session = self.session;
        if let Some(count) = if arguments.is_empty() { Some(1) } else { parse_count(arguments) } {
            return Ok(AutoLimit::TurnCount(count));
        }
        let sides = session.sides.iter().enumerate().map(|(index, side)| (side.as_str(), AutoLimit::Side(index)));
        let limits = sides
            .chain([("round", AutoLimit::RoundEnds), ("all", AutoLimit::Outcome)])
            .chain(session.is_adventure().then_some(("fight", AutoLimit::FightEnds)));
        let (name, until) = matching::find_unique_match(arguments, limits, |(name, _)| name)?
            .ok_or_else(|| make_usage_error(Verb::Auto, arguments))?;
        let is_active_side = session.iter_side_members().any(|(id, creature)| {
            Some(id) == session.get_active_creature_id() && creature.side.as_deref() == Some(name)
        });
        if matches!(until, AutoLimit::Side(_)) && !is_active_side {
            return Err(make_turn_error(format!("the turn is not with `{name}`"), "`next` ends this one"));
        }
        Ok(until)
    }

    /// Executes `auto`: runs turns using the creatures' tactics until the limit in `arguments`.
    pub fn execute_auto(&mut self, arguments: &str) -> Result<CommandResult, CommandError> {
        self.session.ensure_in_progress()?;
        let (limit, mut context) = (self.parse_auto_limit(arguments)?, self.create_context()?);
        let act = context.add_built_in_call(BuiltIn::Act);
        // A bare `auto` asks for this turn's tactics. Any longer span starts from the state that forecasts assume.
        let taken_turn = self.session.get_open_turn().filter(|turn| turn.is_taken && !arguments.is_empty());
        let answer = self.run_turn_script(context, |controller| {
            controller.dice.prompts_all_sides = !matches!(limit, AutoLimit::FightEnds | AutoLimit::Outcome);
            controller.ensure_open_turn()?;
            let (round, mut turn_count) = (controller.vm.get_round(), 0);
            let (mut finished, mut continues_group) = (FxHashSet::default(), false);
            while let Some(creature) = controller.vm.get_current_creature().filter(|_| !controller.is_over()) {
                match limit {
                    _ if continues_group => {}
                    AutoLimit::TurnCount(count) if turn_count == count => break,
                    AutoLimit::Side(side) if controller.vm.get_word(creature, header::SIDE) != side as i64 => break,
                    AutoLimit::RoundEnds if controller.vm.get_round() != round => break,
                    _ => turn_count += 1,
                }
                if turn_count > 1 || continues_group || taken_turn.is_none() {
                    controller.vm.call_function(controller.dice, act, &[])?;
                }
                continues_group = controller.advance_in_group(&mut finished)?;
                if matches!(limit, AutoLimit::Outcome) {
                    controller.ensure_open_turn()?;
                }
            }
            Ok(())
        })?;
        Ok(CommandResult { output: taken_turn.map_or(CommandOutput::Nothing, CommandOutput::TakenTurn), ..answer })
    }

    /// Executes `delay`: moves the current turn to a given initiative, or after a named creature, which defaults to the
    /// next to act.
    pub fn execute_delay(&mut self, arguments: &str) -> Result<CommandResult, CommandError> {
        self.session.ensure_in_progress()?;
        let (session, order) = (self.session, self.session.get_turn_order());
        let Some(&(id, active)) = order.iter().find(|(id, _)| Some(*id) == session.get_active_creature_id()) else {
            return Err(make_turn_error("it is nobody's turn yet", "`next` starts the fight"));
        };
        // When sides alternate, initiative orders only the turns within a side.
        let alternates = session.get_current_encounter().alternates;
        let mut group_ids = session.list_active_group_ids();
        group_ids.retain(|member| !session.state.snapshot.creatures[*member].acted);
        // A member that delays until after another of its group leaves the group.
        if group_ids.iter().any(|member| {
            session.resolve_creature(arguments.rsplit(' ').next().unwrap_or_default()).ok() == Some(member)
        }) {
            group_ids.clear();
        }
        let mut pending = order.iter().filter(|(other, creature)| {
            *other != id
                && !group_ids.contains(other)
                && !creature.acted
                && !creature.out
                && (!alternates || creature.side == active.side)
        });
        let arguments =
            arguments.trim_start_matches("until ").trim_start_matches("after ").trim_start_matches("to ").trim();
        // An equal initiative suffices to follow a creature that wins the tie.
        let get_tie_key = |id: &str| {
            session
                .state
                .snapshot
                .creatures
                .get_full(id)
                .map(|(index, _, creature)| (session.get_tie_break_key(creature), index))
        };
        let initiative_after =
            |other: &str, initiative: i64| initiative.saturating_sub((get_tie_key(id) < get_tie_key(other)).into());
        let Some(&(next_id, next)) = pending.clone().next() else {
            let group = if alternates { " of its side" } else { "" };
            return Err(make_turn_error(
                format!("`{id}` is the last{group} to act this round"),
                "`next` ends the turn",
            ));
        };
        let initiative = match manual_roll::parse_integer(arguments) {
            _ if arguments.is_empty() => initiative_after(next_id, next.initiative),
            Some(initiative) => initiative,
            None => {
                let other = session.resolve_creature(arguments)?;
                let initiative = pending
                    .find(|(id, _)| *id == other)
                    .map(|(_, creature)| initiative_after(other, creature.initiative));
                initiative.ok_or_else(|| {
                    make_turn_error(format!("`{other}` has no turn to come this round"), "name one that has")
                })?
            }
        };
        let max_initiative = initiative_after(next_id, next.initiative).min(active.initiative);
        if initiative > max_initiative {
            let message = format!("on {initiative}, `{id}` would still be before `{next_id}`");
            return Err(make_turn_error(message, format!("choose {max_initiative} or less")));
        }
        let mut context = self.create_context()?;
        context.scenario.delay_marker = Some(session.delay_marker);
        self.run_turn_script(context, |controller| {
            for member in group_ids.iter().rev() {
                let member = find_creature(controller.vm, member)?;
                controller.vm.move_in_turn_order(member, initiative);
            }
            controller.vm.delay_turn(controller.dice, initiative, session.delay_marker);
            controller.advance_turn()
        })
    }
}
