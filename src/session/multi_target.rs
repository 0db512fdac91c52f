//! Commands with several targets: `b3 to b6 5`, where each receives it, and `cast b3 to b6`, where one action has them all.

use std::cell::RefCell;

use indexmap::{IndexMap, IndexSet};

use super::context::{CommandContext, Snippet, find_creature};
use super::division_comments::CommandCode;
use super::execute::{CommandOutput, CommandRequest, CommandResult};
use super::named_targets::{self, TargetChannel};
use super::prompt::{Prompt, Prompter};
use super::session_dice::SessionDice;
use super::short_form::LeadingSymbol;
use super::symbols::ActionSignature;
use super::target_table::is_involved;
use super::turn_groups::open_member_turn;
use super::{CommandError, Session, shared_rolls, tokenize};
use crate::check::SnippetOptions;
use crate::diagnostic::{Code, Diagnostic};
use crate::eval::{Event, Interrupt, Vm};
use crate::program::{BuiltIn, Effect, KindId, Type};
use crate::syntax::parse_dice;
use crate::value::Value;

/// The name that stands for each receiver in a statement that they share.
const RECEIVER_BINDING: &str = "each_target";

/// A parsed command with a list of targets.
pub(super) enum MultiTargetCommand<'s, 'l> {
    /// Each of `ids` is the subject of the short form `rest`.
    EachReceives { ids: Vec<&'s str>, rest: &'l str },
    /// One call of `action`. The list was between `arguments.0` and `arguments.1`.
    OneAction { actor_id: Option<&'s str>, action: ActionSignature, ids: Vec<&'s str>, arguments: (&'l str, &'l str) },
}

/// Asks each question once, and repeats the reply for the other targets.
struct MemoizingPrompter<'p> {
    inner: &'p mut dyn Prompter,
    replies: IndexMap<String, String>,
}

impl Prompter for MemoizingPrompter<'_> {
    fn read_reply(&mut self, events: &[Event], prompt: &Prompt) -> Option<String> {
        let question = prompt.request.format_question();
        if prompt.previous_error.is_some() || !self.replies.contains_key(&question) {
            self.replies.insert(question.clone(), self.inner.read_reply(events, prompt)?);
        }
        self.replies.get(&question).cloned()
    }
}

fn is_creature_list(ty: &Type) -> bool {
    matches!(ty.get_item_type(), Some(Type::Creature(_)))
}

/// The text before and after a list of targets.
type SurroundingText<'l> = (&'l str, &'l str);

impl Session {
    /// Parses the list of two or more names, or with a range or `all`, that starts `line`.
    pub(super) fn parse_leading_targets<'l>(&self, line: &'l str) -> Result<Option<(Vec<&str>, &'l str)>, Diagnostic> {
        let word = tokenize::split_leading_identifier(line).0;
        let is_other_name = word != "all" && self.is_defined_name(word) && !self.list_creature_ids().contains(&word);
        if is_other_name || super::commands::Verb::is_command_name(word) {
            return Ok(None);
        }
        let parsed = self.create_target_parser().parse_prefix(line, true)?;
        Ok(parsed.filter(|(list, _)| list.is_plural_syntax()).map(|(list, rest)| (Vec::from_iter(list.ids), rest)))
    }

    /// Finds a list of targets among the `arguments` of `action`. Returns its ids, and the text before and after it.
    pub(super) fn find_target_argument<'l>(
        &self,
        action: &ActionSignature,
        arguments: &'l str,
    ) -> Result<Option<(Vec<&str>, SurroundingText<'l>)>, Diagnostic> {
        let types = || action.parameters.iter().map(|parameter| &parameter.ty);
        let creature_count = types().filter(|ty| matches!(ty, Type::Creature(_))).count();
        let (parser, takes_list) = (self.create_target_parser(), types().any(is_creature_list));
        for offset in tokenize::list_token_offsets(arguments) {
            let Some((list, rest)) = parser.parse_prefix(&arguments[offset..], false)? else { continue };
            // A comma also separates two creature arguments. An action with no creature parameter may have one target.
            let is_list = match creature_count {
                0 => takes_list || list.is_plural_syntax() || action.parameters.is_empty(),
                1 => list.is_plural_syntax(),
                _ => list.has_compound_item,
            };
            if is_list {
                return Ok(Some((Vec::from_iter(list.ids), (&arguments[..offset], rest))));
            }
        }
        Ok(None)
    }

    /// Parses `line` as a command with a list of targets, or returns `None` if it has none.
    pub(super) fn parse_multi_target<'l>(
        &self,
        line: &'l str,
    ) -> Result<Option<MultiTargetCommand<'_, 'l>>, Diagnostic> {
        if let Some((ids, rest)) = self.parse_leading_targets(line)? {
            return Ok(Some(MultiTargetCommand::EachReceives { ids, rest }));
        }
        let Some((LeadingSymbol::Action(actor_id, action), arguments)) = self.parse_partial_line(line) else {
            return Ok(None);
        };
        let found = self.find_target_argument(&action, arguments)?;
        Ok(found.map(|(ids, arguments)| MultiTargetCommand::OneAction { actor_id, action, ids, arguments }))
    }

    /// Adds a function that rolls its `Dice` argument on behalf of `roller_id`.
    fn add_shared_roll(
        &self,
        context: &mut CommandContext<'_>,
        roller_id: Option<&str>,
    ) -> Result<Snippet, CommandError> {
        let text = format!("roll(shared_dice{})", roller_id.map(|id| format!(", by: {id}")).unwrap_or_default());
        let bindings = vec![("shared_dice".into(), Type::Dice)];
        self.check_snippet(context, &text, SnippetOptions { bindings, ..SnippetOptions::default() })
    }
}

/// Runs `script`, having first rolled, with `shared_roll`, the dice that it would roll for each of `target_ids`.
fn run_with_shared_dice<T>(
    (vm, dice): (&mut Vm<'_>, &mut SessionDice<'_>),
    shared_roll: &Snippet,
    target_ids: &[&str],
    script: impl Fn(&mut Vm<'_>, &mut SessionDice<'_>) -> Result<T, Interrupt>,
) -> Result<T, Interrupt> {
    let mut probe_vm = vm.clone();
    // An error is reported by the real run.
    _ = script(&mut probe_vm, &mut dice.create_minimum_probe());
    for shared in shared_rolls::find_shared_dice(&probe_vm.events, target_ids) {
        let argument = vm.encode_value(&Value::Dice(shared.clone()), &Type::Dice)?;
        dice.share_rolls(shared);
        shared_roll.call_with_arguments(vm, dice, &[argument])?;
    }
    script(vm, dice)
}

impl CommandRequest<'_> {
    /// Executes `command`, whose line ends with `comment`.
    pub fn execute_multi_target(
        &mut self,
        command: MultiTargetCommand<'_, '_>,
        comment: &str,
    ) -> Result<CommandResult, CommandError> {
        match command {
            MultiTargetCommand::EachReceives { ids, rest } => self.execute_for_each(&ids, rest, comment),
            MultiTargetCommand::OneAction { actor_id, action, ids, arguments } => {
                self.execute_area_action(actor_id, action, &ids, arguments, comment)
            }
        }
    }

    /// Expands the short form `rest` for each of `ids`. Returns each statement with whether it is part of a turn.
    fn expand_for_each(&mut self, ids: &[&str], rest: &str) -> Result<Vec<(String, bool)>, Diagnostic> {
        if rest.is_empty() {
            let error = Diagnostic::new_error(Code::Argument, "these creatures need a number, an action or a stat");
            return Err(error.with_help("add one, as in `5`, `+5`, `gain prone` or `hp`"));
        }
        let session = self.session;
        let mut prompter = MemoizingPrompter { inner: self.prompter, replies: IndexMap::new() };
        let expand = |&id: &&str| {
            let symbol = LeadingSymbol::Creature(id);
            Ok((session.expand_short_form(&symbol, rest, &mut prompter)?, session.find_actor(&symbol, rest).is_some()))
        };
        ids.iter().map(expand).collect()
    }

    /// Runs the short form `rest` for each of `ids`. Dice in `rest` are rolled once, and first.
    fn execute_for_each(&mut self, ids: &[&str], rest: &str, comment: &str) -> Result<CommandResult, CommandError> {
        let (session, statements) = (self.session, self.expand_for_each(ids, rest)?);
        let mut context = self.create_context()?;
        let is_rolled = |dice: &&str| {
            parse_dice(dice).is_ok() && statements.iter().any(|(text, _)| text.contains(&format!("roll({dice})")))
        };
        let arguments = tokenize::split_arguments(rest);
        let values =
            arguments.iter().map(|it| tokenize::parse_named_argument(it).map_or(it.as_str(), |(_, value)| value));
        let typed_dice: IndexSet<&str> =
            values.map(|it| it.trim_start_matches(['+', '-', '−', ' '])).filter(is_rolled).collect();
        let rolls = (typed_dice.iter())
            .map(|dice| session.check_snippet(&mut context, &format!("roll({dice})"), SnippetOptions::default()))
            .collect::<Result<Vec<_>, _>>()?;

        // Copies share one checked statement, so compile time does not grow with their number.
        let (mut snippets, mut calls) = (IndexMap::<(KindId, String), Snippet>::new(), Vec::new());
        for (&id, (statement, is_turn_action)) in ids.iter().zip(&statements) {
            let kind = session.get_creature_kind(id).unwrap_or(KindId::CREATURE);
            let mut text = statement.replacen(id, RECEIVER_BINDING, 1);
            let mut bindings = vec![(RECEIVER_BINDING.into(), Type::Creature(kind))];
            for (index, dice) in typed_dice.iter().enumerate() {
                text = text.replace(&format!("roll({dice})"), &format!("rolled_total_{index}"));
                bindings.push((format!("rolled_total_{index}"), Type::Number));
            }
            let key = (kind, text);
            if !snippets.contains_key(&key) {
                session.reject_division_comment(CommandCode::Expansion(statement), comment)?;
                let options = SnippetOptions { bindings, ..SnippetOptions::default() };
                snippets.insert(key.clone(), session.check_snippet(&mut context, &key.1, options)?);
            }
            calls.push((id, key, *is_turn_action && session.is_waiting_in_group(id)));
        }
        let shared_roll = session.add_shared_roll(&mut context, None)?;
        let next_turn = calls.iter().any(|call| call.2).then(|| context.add_built_in_call(BuiltIn::NextTurn));
        let has_turn_action = statements.iter().any(|&(_, is_turn_action)| is_turn_action);
        let (program, values) = (&context.rules.program, RefCell::new(Vec::new()));
        let is_read_only = snippets.values().all(|snippet| program[snippet.function].effect == Effect::Reads);
        let execution = context.run_script(self.prompter, |vm, dice| {
            let totals = rolls.iter().map(|roll| roll.call_function(vm, dice)).collect::<Result<Vec<_>, _>>()?;
            run_with_shared_dice((vm, dice), &shared_roll, ids, |vm, dice| {
                values.borrow_mut().clear();
                for (id, key, is_waiting) in &calls {
                    let (snippet, creature) = (&snippets[key], find_creature(vm, id)?);
                    if let Some(next_turn) = next_turn.filter(|_| *is_waiting) {
                        open_member_turn(vm, dice, next_turn, creature)?;
                    }
                    let word = snippet.call_with_arguments(vm, dice, &[&[creature.0], &totals[..]].concat())?;
                    values.borrow_mut().push(vm.decode_value(word, &program[snippet.function].result)?);
                }
                Ok(())
            })
        })?;
        let (_, state, events) = self.unpack_execution(execution);
        // What each creature does in its own turn is narrated in full.
        if has_turn_action || ids.len() == 1 && !is_read_only {
            return Ok(self.build_result(&state, events, CommandOutput::Nothing));
        }
        let mut table = session.build_target_table(&events, None, ids);
        if is_read_only && events.is_empty() {
            table.rows.iter_mut().zip(values.take()).for_each(|(row, value)| row.changes = value.to_string());
            return Ok(CommandOutput::Targets(table).into());
        }
        Ok(self.build_result(&state, events, CommandOutput::Targets(table)))
    }

    /// Calls `action` once. Its list parameter gets `ids`, or else its creature parameter gets the first of them.
    fn execute_area_action(
        &mut self,
        actor_id: Option<&str>,
        action: ActionSignature,
        ids: &[&str],
        (before, after): (&str, &str),
        comment: &str,
    ) -> Result<CommandResult, CommandError> {
        let (session, name) = (self.session, action.name.clone());
        let list_parameter = action.parameters.iter().find(|parameter| is_creature_list(&parameter.ty));
        let takes_creature = action.parameters.iter().any(|parameter| matches!(parameter.ty, Type::Creature(_)));
        let argument = match list_parameter {
            Some(_) if before.trim_end().ends_with([':', '=']) => format!("[{}]", ids.join(", ")),
            Some(parameter) => format!("{}: [{}]", parameter.name, ids.join(", ")),
            None => ids.first().filter(|_| takes_creature).map(|id| id.to_string()).unwrap_or_default(),
        };
        let takes_list = list_parameter.is_some();
        let (symbol, arguments) = (LeadingSymbol::Action(actor_id, action), format!("{before} {argument} {after}"));
        let statement = session.expand_short_form(&symbol, arguments.trim(), self.prompter)?;
        session.reject_division_comment(CommandCode::Expansion(&statement), comment)?;

        let mut context = self.create_context()?;
        let snippet = session.check_snippet(&mut context, &statement, SnippetOptions::default())?;
        let shared_roll = session.add_shared_roll(&mut context, actor_id)?;
        let channel = session.expose_targets(&mut context, actor_id, &name, ids);
        let waiting_id = actor_id.filter(|id| session.is_waiting_in_group(id));
        let turn_opener = waiting_id.map(|id| (id, context.add_built_in_call(BuiltIn::NextTurn)));
        context.named_target_ids = ids.iter().map(|&id| id.into()).collect();
        let mut execution = context.run_script(self.prompter, |vm, dice| {
            if let Some((id, next_turn)) = turn_opener {
                let creature = find_creature(vm, id)?;
                open_member_turn(vm, dice, next_turn, creature)?;
            }
            match channel {
                // Rules that read the targets decide for themselves what is rolled once.
                TargetChannel::Rule => snippet.call_function(vm, dice),
                _ => run_with_shared_dice((vm, dice), &shared_roll, ids, |vm, dice| snippet.call_function(vm, dice)),
            }
        })?;
        named_targets::remove_synthetic_stats(&mut execution.snapshot);
        let (_, state, events) = self.unpack_execution(execution);
        let other_ids = &ids[usize::from(takes_creature)..];
        let ignores_targets = !other_ids.is_empty() && !other_ids.iter().any(|id| is_involved(&events, id));
        if channel == TargetChannel::Undetected && !takes_list && ignores_targets {
            let (count, help) = match takes_creature {
                true => ("one target", "type one line for each target".into()),
                false => ("no target", format!("to have each of them do it, put their names before `{name}`")),
            };
            return Err(Diagnostic::new_error(Code::Argument, format!("`{name}` takes {count}"))
                .with_help(help)
                .into());
        }
        let output = match ids {
            [_] => CommandOutput::Nothing,
            _ => {
                let mut table = session.build_target_table(&events, actor_id, ids);
                // Rules that do not read the list may stop at a limit of their own.
                for row in table.rows.iter_mut().filter(|_| channel != TargetChannel::Rule && !takes_list) {
                    if !is_involved(&events, &row.creature.id) {
                        row.changes = "not reached by the rules".into();
                    }
                }
                CommandOutput::Targets(table)
            }
        };
        Ok(self.build_result(&state, events, output))
    }
}
