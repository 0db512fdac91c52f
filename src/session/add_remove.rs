//! The `add` and `remove` commands.

use super::commands::Verb;
use super::context::{CommandContext, find_creature};
use super::execute::{CommandRequest, CommandResult, make_usage_error};
use super::prompt::{InputRequest, prompt_until_valid};
use super::reload::TraitSpawn;
use super::turns::TurnController;
use super::{CommandError, Session, tokenize};
use crate::bytecode::header;
use crate::check::SnippetOptions;
use crate::compile::settings::Settings;
use crate::diagnostic::{Code, Diagnostic};
use crate::eval::{Event, EventKind, Interrupt};
use crate::program::{
    Assign, BuiltIn, Call, Callee, EntryId, Expr, ExprKind, FieldId, FunctionId, KindId, Part, Place, Placement,
    RoutineId, Type,
};
use crate::syntax::parse_dice;
use crate::value::{CreatureId, RuntimeError};

/// The parsed arguments of `add 3 of goblin with { hp: 5 } to enemies at 3 4`.
#[derive(Default)]
struct AddArguments<'l> {
    count: Option<&'l str>,
    name: &'l str,
    stats: Option<&'l str>,
    side: Option<&'l str>,
    square: Option<(&'l str, &'l str)>,
    /// Whether the copies share the initiative roll of the first.
    is_together: bool,
}

impl<'l> AddArguments<'l> {
    /// Parses the text after `add`. Returns `None` if it is malformed.
    fn parse_arguments(text: &'l str) -> Option<Self> {
        let parts = tokenize::split_tokens(text);
        let (count, name, mut rest) = match parts[..] {
            [count, "of", name, ref rest @ ..] => (Some(count), name, rest),
            [count, name, ref rest @ ..] if parse_dice(count).is_ok() => (Some(count), name, rest),
            [name, ref rest @ ..] => (None, name, rest),
            [] => return None,
        };
        let mut read = Self { count, name, ..Self::default() };
        loop {
            rest = match *rest {
                [] => return Some(read),
                ["with", stats, ref rest @ ..] => {
                    read.stats = Some(stats.strip_prefix('{')?.strip_suffix('}')?);
                    rest
                }
                ["together", ref rest @ ..] => {
                    read.is_together = true;
                    rest
                }
                ["at", x, y, ref rest @ ..] => {
                    read.square = Some((x, y));
                    rest
                }
                ["to", side, ref rest @ ..] | [side, ref rest @ ..] if read.side.is_none() => {
                    read.side = Some(side);
                    rest
                }
                _ => return None,
            };
        }
    }
}

impl Session {
    /// Returns the names that `add` accepts: public top-level entries and removed copies.
    pub(super) fn list_addable_names(&self) -> Vec<&str> {
        let program = self.get_program();
        let entries = self.entries.iter().filter(|&(stem, &entry)| {
            self.lookup_top_level(stem).is_some()
                && !program[entry].decl.is_private()
                && !program.is_subkind(program[entry].kind, KindId::SQUARE)
        });
        let removed = self.state.snapshot.creatures.iter().filter(|(_, creature)| {
            creature.side.is_none() && creature.number > 0 && !creature.is_square && !creature.is_retired
        });
        entries.map(|(stem, _)| stem.as_str()).chain(removed.map(|(id, _)| id.as_str())).collect()
    }

    /// Returns the side that lists `entry` in the encounter, and its placement there.
    fn find_placement(&self, entry: EntryId) -> Option<(&str, &Placement)> {
        let mut members = self.get_current_encounter().iter_members_with_sides();
        members.find(|(_, member)| member.entry == entry).map(|(side, member)| (side, &member.placement))
    }
}

/// Adds a function to `context` that evaluates the tie-breakers of its receiver, a creature of `kind`.
fn add_tie_breaker_function(context: &mut CommandContext<'_>, kind: KindId) -> FunctionId {
    let span = context.get_encounter_span();
    let receiver = || Some(Box::new(Expr::new(ExprKind::SelfRef, Type::Creature(kind), span)));
    let assignments = context.rules.program.tie_breakers.iter().map(|tie_breaker| {
        let call = Call { callee: Callee::Routine(tie_breaker.formula), receiver: receiver(), arguments: Vec::new() };
        let value = Expr::new(ExprKind::Call(call), Type::Number, span);
        let target = Place { receiver: receiver(), field: tie_breaker.field, part: Part::Value };
        Expr::new(ExprKind::Assign(target, Assign::Set, value.into()), Type::Nothing, span)
    });
    let body = ExprKind::Block(assignments.collect());
    context.add_function(Some(kind), body, Type::Nothing)
}

/// Calls `join` for `count` copies, and gives each the initiative of the first.
fn join_together(controller: &mut TurnController, join: FunctionId, count: i64) -> Result<(), Interrupt> {
    let first = CreatureId(controller.vm.call_function(controller.dice, join, &[])?);
    let (initiative, event_count) = (controller.vm.get_word(first, header::INITIATIVE), controller.vm.events.len());
    controller.dice.automatic_rules = &["initiative"];
    for _ in 1..count {
        let copy = CreatureId(controller.vm.call_function(controller.dice, join, &[])?);
        controller.vm.move_in_turn_order(copy, initiative);
    }
    let is_discarded_roll =
        |event: &mut Event| matches!(&event.kind, EventKind::Roll { rule, .. } if rule == "initiative");
    controller.vm.events.extract_if(event_count.., is_discarded_roll).for_each(drop);
    Ok(())
}

impl CommandRequest<'_> {
    /// Executes `add`: returns a creature that has no side to the fight, or instantiates new copies of an entry.
    pub fn execute_add(&mut self, arguments: &str) -> Result<CommandResult, CommandError> {
        let reopens = self.session.has_fight_ended();
        if !reopens {
            self.session.ensure_not_between_fights()?;
        }
        let (session, parsed) = (
            self.session,
            AddArguments::parse_arguments(arguments).ok_or_else(|| make_usage_error(Verb::Add, arguments))?,
        );
        let addable = session.list_addable_names();
        let resolve_name = |name| session.choose_creature(name, &addable, "creature to add");
        let name = resolve_name(parsed.name).or_else(|error| {
            parsed.name.strip_suffix('s').and_then(|creature| resolve_name(creature).ok()).ok_or(error)
        })?;
        let existing = session.state.snapshot.creatures.get(name);
        let stem = existing.and_then(|creature| creature.entry.as_deref()).unwrap_or(name);
        let entry = session.entries.get(stem).copied();
        let placement = entry.and_then(|entry| session.find_placement(entry));
        let position = parsed.square.map(|(x, y)| format!("at: square({x}, {y})"));
        let mut stats = tokenize::split_fields(parsed.stats.unwrap_or_default());
        stats.extend(position.as_deref());
        let trait_spawn = TraitSpawn::from_stats(stem, &stats);
        if let Some(spawn) = trait_spawn.as_ref().filter(|spawn| !spawn.is_declared(session)) {
            let extended = spawn.extend_session(session)?;
            let result = self.with_session(&extended).execute_add(arguments)?;
            return session.adopt_result(extended, result);
        }

        let side = match (parsed.side, placement) {
            (Some(side), _) => session.resolve_side(side)?,
            (None, Some((side, _))) => side,
            (None, None) => {
                let request =
                    InputRequest::Argument { name: "side".into(), default: None, options: session.sides.clone() };
                prompt_until_valid(self.prompter, &[], &request, |side| session.resolve_side(side))?
            }
        };
        let side = session.sides.iter().position(|candidate| candidate == side).unwrap_or_default();

        let is_unmodified = parsed.count.is_none() && parsed.stats.is_none() && parsed.square.is_none();
        let mut context = self.create_context()?;
        if reopens {
            session.reopen_fight(&mut context)?;
        }
        if is_unmodified && existing.is_some_and(|creature| creature.side.is_none()) {
            return self.rejoin_creature(context, name, entry, side);
        }
        let entry = entry.ok_or_else(|| make_usage_error(Verb::Add, arguments))?;
        if parsed.square.is_none() && matches!(placement, Some((_, Placement::OnSquares { .. }))) {
            let error = Diagnostic::new_error(Code::Argument, format!("`{stem}` needs a place on the map"));
            return Err(error.with_help(format!("give its column and row: `add {arguments} at 3 4`")).into());
        }
        if parsed.is_together && session.state.snapshot.round == 0 {
            let error =
                Diagnostic::new_error(Code::Turn, "`together` shares an initiative, and the fight has not started");
            return Err(error.with_help("type `next` first, or give one, as in `with { initiative: 12 }`").into());
        }
        // These settings apply to this command only.
        let kind = trait_spawn.as_ref().and_then(|spawn| spawn.apply_to(&mut context, entry));
        let kind = kind.unwrap_or(session.get_program()[entry].kind);
        for stat in stats {
            let (name, value) =
                tokenize::parse_named_argument(stat).ok_or_else(|| make_usage_error(Verb::Add, stat))?;
            if trait_spawn.is_none() {
                context.apply_settings(&format!("{stem}.{name} = {value}"))?;
            }
            if name == "name" && parsed.count.is_none_or(|count| count == "1") {
                context.scenario.unnumbered_entry = Some(entry);
            }
        }
        let count = parsed.count.unwrap_or("1");
        let count = if parse_dice(count).is_ok_and(|dice| !dice.get_terms().is_empty()) {
            format!("roll({count})")
        } else {
            count.into()
        };
        let options = SnippetOptions { expected: Some(Type::Number), ..SnippetOptions::default() };
        let count = session.check_snippet(&mut context, &count, options)?;
        let join = context.add_function(None, ExprKind::Join { kind, entry, side }, Type::Creature(KindId::CREATURE));
        self.run_turn_script(context, |controller| match count.call_function(controller.vm, controller.dice)? {
            count @ ..=0 => Err(RuntimeError::from_message(format!("there is no way to add {count} creatures")).into()),
            count if parsed.is_together => join_together(controller, join, count),
            count => (0..count).try_for_each(|_| controller.vm.call_function(controller.dice, join, &[]).map(drop)),
        })
    }

    /// Puts the creature `id`, which is on no side, on `side`. It rolls initiative if the fight started without it.
    fn rejoin_creature(
        &mut self,
        mut context: CommandContext<'_>,
        id: &str,
        entry: Option<EntryId>,
        side: usize,
    ) -> Result<CommandResult, CommandError> {
        let (session, program) = (self.session, &context.rules.program);
        let is_departure = |event: &&Event| matches!(&event.kind, EventKind::Departure { who } if who.id == id);
        let events = session.history.get_applied_steps().iter().flat_map(|step| step.events.iter());
        let missed_events = events.rev().take_while(|event| !is_departure(event));
        let has_missed_initiative =
            missed_events.clone().any(|event| matches!(event.kind, EventKind::Initiative { .. }));
        let has_missed_round = missed_events.clone().any(|event| matches!(event.kind, EventKind::Round { .. }));
        let rolls_initiative = has_missed_initiative
            && Settings::new(program, &context.scenario).get_entry_value(entry, FieldId::INITIATIVE).is_none();
        let kind = session
            .get_creature_kind(id)
            .filter(|&kind| program.resolve_version(RoutineId::INITIATIVE, Some(kind)).is_some());
        let initiative_function = kind.filter(|_| rolls_initiative).map(|kind| {
            let receiver =
                Some(Box::new(Expr::new(ExprKind::SelfRef, Type::Creature(kind), context.get_encounter_span())));
            let call = Call { callee: Callee::Routine(RoutineId::INITIATIVE), receiver, arguments: Vec::new() };
            context.add_function(Some(kind), ExprKind::Call(call), Type::Number)
        });
        let tie_breaker_function = session
            .get_creature_kind(id)
            .filter(|_| has_missed_initiative)
            .map(|kind| add_tie_breaker_function(&mut context, kind));
        self.run_turn_script(context, |controller| {
            let creature = find_creature(controller.vm, id)?;
            if let Some(function) = tie_breaker_function {
                controller.vm.call_function(controller.dice, function, &[creature.0])?;
            }
            controller.vm.rejoin_side(controller.dice, creature, side, initiative_function)?;
            if has_missed_round {
                controller.vm.clear_acted(creature);
            }
            // This re-evaluates the formulas that read other creatures.
            controller.vm.create_cast(controller.dice)
        })
    }

    /// Executes `remove` for each named creature, and advances the turn if the active creature is among them.
    pub fn execute_remove(&mut self, arguments: &str) -> Result<CommandResult, CommandError> {
        self.session.ensure_not_between_fights()?;
        let ids = self.session.create_target_parser().parse_whole(arguments)?;
        if ids.is_empty() {
            return Err(make_usage_error(Verb::Remove, arguments));
        }
        let mut context = self.create_context()?;
        let self_expr = Expr::new(ExprKind::SelfRef, Type::Creature(KindId::CREATURE), context.get_encounter_span());
        let leave = context.add_function(
            Some(KindId::CREATURE),
            ExprKind::BuiltIn(BuiltIn::Leave, vec![self_expr]),
            Type::Nothing,
        );
        let ends_turn = self.session.ensure_in_progress().is_ok()
            && self.session.get_active_creature_id().is_some_and(|turn| ids.contains(turn));
        self.run_turn_script(context, |controller| {
            for id in &ids {
                let creature = find_creature(controller.vm, id)?;
                controller.vm.reanchor_timers(creature);
                controller.vm.call_function(controller.dice, leave, &[creature.0])?;
            }
            if ends_turn { controller.advance_turn() } else { Ok(()) }
        })
    }
}
