//! Evaluates one command line to a `CommandResult`, without mutating the session.

use super::commands::Verb;
use super::context::{CommandContext, Execution, find_creature};
use super::delta::{SessionState, StateDelta};
use super::division_comments::CommandCode;
use super::prompt::Prompter;
use super::reload::{RulesFiles, is_next_encounter};
use super::short_form::LeadingSymbol;
use super::signed_amounts::split_sign;
use super::turn_groups::open_member_turn;
use super::{CommandError, HistoryStep, OpenTurn, Record, Session, TargetTable, delay_marker, matching, tokenize};
use crate::check::SnippetOptions;
use crate::diagnostic::{Code, Diagnostic, Label, format_count, format_thousands};
use crate::eval::Event;
use crate::limits;
use crate::program::{BuiltIn, Effect, SettingTarget, Symbol};
use crate::source::Sources;
use crate::syntax::{find_division_after_value, parse_dice};
use crate::value::Value;

/// The effect and the output of one command.
#[derive(Debug)]
pub struct CommandResult {
    /// The record to persist and then apply, or `None` for a read-only command.
    pub record: Option<Record>,
    pub output: CommandOutput,
}

/// What to display after the events, once the record has been applied.
#[derive(Debug)]
pub enum CommandOutput {
    Nothing,
    Value(Value),
    /// The outcome for each target of a command that has several. It replaces the narration of the events.
    Targets(TargetTable),
    /// The text of the undone commands, most recent first.
    Undone(Vec<String>),
    Redone(Vec<String>),
    /// The sides whose rolls are entered manually.
    DiceMode,
    /// The active settings.
    Settings,
    Status {
        all: bool,
    },
    /// What [`Session::build_player_view`] returns.
    Players,
    /// The details of the creature with this id.
    Creature(String),
    /// The narration of the last N commands, or of all.
    Log(Option<usize>),
    /// The story, as Markdown in the file at `path`. Only with `overwrites` may it replace a file that has been edited.
    LogToFile {
        path: String,
        overwrites: bool,
    },
    /// `auto` ended this turn without running its tactics.
    TakenTurn(OpenTurn),
    /// The commands and the active creature's actions, or only the actions of the creature with this id.
    Help(Option<String>),
    /// What [`Table::compute_odds`] returns for this question.
    Odds(String),
    /// A request to call [`Session::simulate_remaining_fight`] with this trial count, or with the default.
    Sim(Option<u64>),
    Quit,
}

impl CommandResult {
    /// Returns the events that the command emitted.
    pub fn get_events(&self) -> &[Event] {
        match &self.record {
            Some(Record::Step(step)) => &step.events,
            _ => &[],
        }
    }
}

impl From<CommandOutput> for CommandResult {
    fn from(output: CommandOutput) -> Self {
        Self { record: None, output }
    }
}

/// One command line being evaluated, with its inline rolls and the prompter for further input.
pub(super) struct CommandRequest<'a> {
    pub session: &'a Session,
    line: &'a str,
    inline_rolls: &'a [&'a str],
    pub prompter: &'a mut dyn Prompter,
    files: Option<&'a dyn RulesFiles>,
}

/// Parses `text` as a positive integer, ignoring `,` and `_` separators.
pub(super) fn parse_count(text: &str) -> Option<usize> {
    text.replace([',', '_'], "").parse().ok().filter(|&count| count > 0)
}

/// Creates the error for missing or invalid `arguments` of the command `verb`.
pub(super) fn make_usage_error(verb: Verb, arguments: &str) -> CommandError {
    let command = verb.get_command();
    let message = match arguments {
        "" => format!("`{}` needs more after it", command.name),
        _ => format!("`{}` cannot read `{arguments}`", command.name),
    };
    Diagnostic::new_error(Code::Argument, message).with_help(format!("type `{}`", command.usage)).into()
}

/// Parses `story.md` or `story.md overwrite`.
fn parse_log_target(text: &str) -> Option<CommandOutput> {
    let path = text.strip_suffix(" overwrite").unwrap_or(text);
    let (overwrites, path) = (path != text, path.trim().trim_matches('"'));
    path.to_lowercase().ends_with(".md").then(|| CommandOutput::LogToFile { path: path.into(), overwrites })
}

impl CommandError {
    /// Removes the labels that point into text generated from `line`, such as the expansion of a short form.
    fn remove_generated_labels(mut self, line: &str, rule_sources: &Sources) -> Self {
        let get_root_text = |sources: &Sources| sources.iter().next().map(|(_, source)| source.text.clone());
        let is_from_other_rules = self.errors.iter().any(|error| error.code == Code::Reload)
            || get_root_text(&self.sources) != get_root_text(rule_sources);
        let is_generated = |label: &Label| {
            let file = label.span.file;
            let source = self.sources.get_source(file);
            !is_from_other_rules
                && rule_sources.iter().all(|(rule_file, _)| rule_file != file)
                && !line.contains(&*source.text)
        };
        self.errors.iter_mut().for_each(|error| error.labels.retain(|label| !is_generated(label)));
        self
    }
}

impl Session {
    /// Returns the built-in command that `step` ran, if it was not a statement.
    pub(super) fn parse_verb(&self, step: &HistoryStep) -> Option<Verb> {
        match self.parse_leading_symbol(tokenize::split_command_and_rolls(&step.command).0) {
            Ok(Some((LeadingSymbol::Command(command), _))) => Some(command.verb),
            _ => None,
        }
    }

    /// Evaluates `line` without mutating the session, using `prompter` for any missing input. A blank line or a comment
    /// has no effect.
    pub fn evaluate_line(&self, line: &str, prompter: &mut dyn Prompter) -> Result<CommandResult, CommandError> {
        self.dispatch_line(line, prompter, None).map_err(|it| it.remove_generated_labels(line, &self.rules.sources))
    }

    /// As [`Session::evaluate_line`], and `reload` and `next encounter` can read rules from `files`.
    pub fn evaluate_line_with_files(
        &self,
        line: &str,
        prompter: &mut dyn Prompter,
        files: &dyn RulesFiles,
    ) -> Result<CommandResult, CommandError> {
        let result = self.dispatch_line(line, prompter, Some(files));
        result.map_err(|refusal| refusal.remove_generated_labels(line, &self.rules.sources))
    }

    fn dispatch_line(
        &self,
        line: &str,
        prompter: &mut dyn Prompter,
        files: Option<&dyn RulesFiles>,
    ) -> Result<CommandResult, CommandError> {
        if line.len() > limits::TEXT_BYTES {
            let message = format!("this line is too long: the limit is {} bytes", format_thousands(limits::TEXT_BYTES));
            return Err(Diagnostic::new_error(Code::Limit, message).into());
        }
        let (command, rolls) = tokenize::split_command_and_rolls(line);
        let mut order = CommandRequest { session: self, line: line.trim(), inline_rolls: &rolls, prompter, files };
        let (multi_target, comment) = (self.parse_multi_target(command)?, tokenize::split_comment(line).1);
        let is_bare_amount = split_sign(command)
            .is_some_and(|(_, amount)| tokenize::split_arguments(amount).iter().all(|it| !it.contains(' ')));
        let head = match self.get_active_creature_id() {
            _ if multi_target.is_some() => None,
            Some(id) if is_bare_amount => Some((LeadingSymbol::Creature(id), command)),
            _ => self.parse_leading_symbol(command)?,
        };
        let is_short_form = head.is_some() || multi_target.is_some();
        if let Some(error) = find_division_after_value(line).filter(|_| is_short_form || !rolls.is_empty()) {
            return Err(error.into());
        }
        let answer = match (multi_target, head) {
            (Some(multi_target), _) => order.execute_multi_target(multi_target, comment)?,
            (_, None) if command.is_empty() => CommandOutput::Nothing.into(),
            (_, None) => {
                let statement = self.expand_leading_creature(command);
                self.reject_division_comment(CommandCode::Statement(&statement), comment)?;
                order.execute_statement(&statement)?
            }
            (_, Some((LeadingSymbol::Command(command), arguments))) => {
                let code = self.expand_leading_creature(arguments);
                match command.verb {
                    Verb::Odds | Verb::Roll => self.reject_division_comment(CommandCode::Statement(&code), comment)?,
                    Verb::Set => self.reject_division_comment(CommandCode::Settings(&code), comment)?,
                    _ => {}
                }
                order.execute_command(command.verb, arguments)?
            }
            (_, Some((LeadingSymbol::Creature(id), ""))) => CommandOutput::Creature(id.into()).into(),
            (_, Some((head, arguments))) => {
                let statement = self.expand_short_form(&head, arguments, order.prompter)?;
                self.reject_division_comment(CommandCode::Expansion(&statement), comment)?;
                let waiting_id = self.find_actor(&head, arguments).filter(|id| self.is_waiting_in_group(id));
                order.execute_in_turn(&statement, waiting_id)?
            }
        };
        if !rolls.is_empty() && answer.get_events().is_empty() {
            return Err(
                Diagnostic::new_error(Code::TypedDice, "this makes no roll, so it has no use for an `@`").into()
            );
        }
        Ok(answer)
    }
}

impl<'a> CommandRequest<'a> {
    /// Returns this request with `session` in place of its own.
    pub fn with_session<'b>(&'b mut self, session: &'b Session) -> CommandRequest<'b> {
        let (line, inline_rolls, files) = (self.line, self.inline_rolls, self.files);
        CommandRequest { session, line, inline_rolls, prompter: &mut *self.prompter, files }
    }

    /// Creates an execution context that holds the inline rolls of this command.
    pub fn create_context(&self) -> Result<CommandContext<'a>, CommandError> {
        let mut context = self.session.create_context()?;
        context.inline_rolls = self.inline_rolls;
        Ok(context)
    }

    /// Splits `execution` into its result, the new session state and its events, for [`CommandRequest::build_result`].
    pub fn unpack_execution<T>(&self, mut execution: Execution<T>) -> (Option<T>, SessionState, Vec<Event>) {
        let (settings, manual_dice_sides) =
            (self.session.state.settings.clone(), self.session.state.manual_dice_sides.clone());
        let delayed = delay_marker::extract_markers(&mut execution.snapshot);
        (
            execution.result,
            SessionState { snapshot: execution.snapshot, settings, manual_dice_sides, delayed },
            execution.events,
        )
    }

    /// Builds the result of a command that produced `state` and `events`. It has a record only if the state changed or
    /// there are events.
    pub fn build_result(&self, state: &SessionState, events: Vec<Event>, output: CommandOutput) -> CommandResult {
        let delta = StateDelta::diff_states(&self.session.state, state);
        let (number, command) = (self.session.history.get_applied_steps().len() + 1, self.line.into());
        let has_effect = !delta.is_empty() || !events.is_empty();
        CommandResult {
            record: has_effect
                .then(|| Record::Step(Box::new(HistoryStep { number, command, events: events.into(), delta }))),
            output,
        }
    }

    /// Dispatches the built-in command `verb` with its `arguments`.
    fn execute_command(&mut self, verb: Verb, arguments: &str) -> Result<CommandResult, CommandError> {
        let session = self.session;
        let output = match (verb, arguments) {
            // These take no inline roll, which the caller reports.
            (Verb::Reload, _) if !self.inline_rolls.is_empty() => CommandOutput::Nothing,
            (Verb::Next, _) if is_next_encounter(arguments) && !self.inline_rolls.is_empty() => CommandOutput::Nothing,
            (Verb::Next, _) if is_next_encounter(arguments) => {
                return session.execute_next_encounter(self.line, arguments, self.prompter, self.files);
            }
            (Verb::Reload, _) => return session.execute_reload(self.line, arguments, self.prompter, self.files),
            (Verb::Next, _) => return self.execute_next(arguments),
            (Verb::Auto, _) => return self.execute_auto(arguments),
            (Verb::Delay, _) => return self.execute_delay(arguments),
            (Verb::Add, _) => return self.execute_add(arguments),
            (Verb::Remove, _) => return self.execute_remove(arguments),
            (Verb::Undo | Verb::Redo, _) => return self.execute_undo_or_redo(verb, arguments),
            (Verb::Dice, "") => CommandOutput::DiceMode,
            (Verb::Dice, _) => return self.execute_dice(arguments),
            (Verb::Set, "") => CommandOutput::Settings,
            (Verb::Set, _) => return self.execute_set(arguments),
            (Verb::Roll | Verb::Odds, "") => return Err(make_usage_error(verb, arguments)),
            (Verb::Roll, _) => {
                return self.execute_statement(&format!("roll({})", session.expand_leading_creature(arguments)));
            }
            (Verb::Odds, _) => CommandOutput::Odds(session.expand_leading_creature(arguments)),
            (Verb::Sim, _) => session.parse_sim_command(arguments)?,
            (Verb::Status, "" | "all") => CommandOutput::Status { all: !arguments.is_empty() },
            (Verb::Status, "players") => CommandOutput::Players,
            (Verb::Status, _) => CommandOutput::Creature(session.resolve_creature(arguments)?.into()),
            (Verb::Log, _) if arguments.is_empty() || parse_count(arguments).is_some() => {
                CommandOutput::Log(parse_count(arguments))
            }
            (Verb::Log, _) => parse_log_target(arguments).ok_or_else(|| make_usage_error(verb, arguments))?,
            (Verb::Help, _) if arguments.is_empty() || Verb::is_command_name(arguments) => CommandOutput::Help(None),
            (Verb::Help, _) => CommandOutput::Help(Some(session.resolve_creature(arguments)?.into())),
            (Verb::Quit, "") => CommandOutput::Quit,
            (Verb::Quit, _) => return Err(make_usage_error(verb, arguments)),
        };
        Ok(output.into())
    }

    /// Type-checks and runs `text` as a statement. A read-only statement with no events produces no record.
    fn execute_statement(&mut self, text: &str) -> Result<CommandResult, CommandError> {
        self.execute_in_turn(text, None)
    }

    /// Runs the statement `text`, having first opened the turn of `waiting_id`, a later member of the active group.
    fn execute_in_turn(&mut self, text: &str, waiting_id: Option<&str>) -> Result<CommandResult, CommandError> {
        let mut context = self.create_context()?;
        let turn_opener = waiting_id.map(|id| (id, context.add_built_in_call(BuiltIn::NextTurn)));
        let options = SnippetOptions { roll_dice: parse_dice(text).is_ok(), ..SnippetOptions::default() };
        let snippet = self.session.check_snippet(&mut context, text, options)?;
        let function = &context.rules.program[snippet.function];
        let execution = context.run_script(self.prompter, |vm, dice| {
            if let Some((id, next_turn)) = turn_opener {
                let member = find_creature(vm, id)?;
                open_member_turn(vm, dice, next_turn, member)?;
            }
            let word = snippet.call_function(vm, dice)?;
            Ok(vm.decode_value(word, &function.result)?)
        })?;
        let (value, state, events) = self.unpack_execution(execution);
        let output =
            value.filter(|value| *value != Value::Nothing).map_or(CommandOutput::Nothing, CommandOutput::Value);
        // Reading an entry that is on no side instantiates it. That state change is discarded.
        Ok(if function.effect == Effect::Reads && events.is_empty() {
            output.into()
        } else {
            self.build_result(&state, events, output)
        })
    }

    /// Builds the record for `undo` or `redo` of the count in `arguments`. Fails if the history has fewer steps.
    fn execute_undo_or_redo(&self, verb: Verb, arguments: &str) -> Result<CommandResult, CommandError> {
        let (history, is_undo) = (&self.session.history, verb == Verb::Undo);
        let steps: Vec<&HistoryStep> = if is_undo {
            history.get_applied_steps().iter().rev().collect()
        } else {
            history.get_undone_steps().iter().collect()
        };
        let count = match arguments {
            "" => 1,
            "all" => steps.len().max(1),
            _ => parse_count(arguments).ok_or_else(|| make_usage_error(verb, arguments))?,
        };
        let Some(steps) = steps.get(..count) else {
            let available = if steps.is_empty() {
                "nothing".into()
            } else {
                format!("only {}", format_count(steps.len(), "command"))
            };
            return Err(Diagnostic::new_error(
                Code::History,
                format!("there is {available} to {}", verb.get_command().name),
            )
            .into());
        };
        let commands = steps.iter().map(|step| step.command.clone()).collect();
        Ok(match is_undo {
            true => CommandResult { record: Some(Record::Undo(count)), output: CommandOutput::Undone(commands) },
            false => CommandResult { record: Some(Record::Redo(count)), output: CommandOutput::Redone(commands) },
        })
    }

    /// Executes `dice`. `arguments` holds `ask` or `auto` and optional side names, in any order.
    fn execute_dice(&self, arguments: &str) -> Result<CommandResult, CommandError> {
        let mut parts = tokenize::split_tokens(arguments);
        parts.retain(|&part| !matches!(part, "for" | "all"));
        let parse_mode = |part: &str| matching::resolve_name(part, &["ask", "auto"], "mode").ok();
        let mode_index = (parts.iter().position(|&part| parse_mode(part) == Some(part)))
            .or_else(|| parts.iter().position(|&part| parse_mode(part).is_some()))
            .ok_or_else(|| make_usage_error(Verb::Dice, arguments))?;
        let is_manual = parse_mode(parts.remove(mode_index)) == Some("ask");
        let named_sides =
            parts.into_iter().map(|part| self.session.resolve_side(part)).collect::<Result<Vec<_>, _>>()?;
        let old_state = &self.session.state;
        let uses_manual_dice = |side: &&String| match named_sides.is_empty() || named_sides.contains(&side.as_str()) {
            true => is_manual,
            false => old_state.manual_dice_sides.contains(side),
        };
        let manual_dice_sides = self.session.sides.iter().filter(uses_manual_dice).cloned().collect();
        Ok(self.build_result(
            &SessionState { manual_dice_sides, ..old_state.clone() },
            Vec::new(),
            CommandOutput::DiceMode,
        ))
    }

    /// Executes `set`, replacing earlier settings of the same targets. A creature's stat or a top-level field is
    /// assigned as a statement instead.
    fn execute_set(&mut self, arguments: &str) -> Result<CommandResult, CommandError> {
        let (session, text) = (self.session, self.session.expand_leading_creature(arguments));
        // A setting on an entry would not affect the creature already instantiated from it.
        let name = tokenize::split_leading_identifier(&text).0;
        if session.state.snapshot.creatures.contains_key(name)
            || matches!(session.lookup_top_level(name), Some(Symbol::Field(_)))
        {
            return self.execute_statement(&text);
        }
        let text = match matching::find_unique_match(name, session.list_param_names(), |param| param)? {
            Some(param) if session.lookup_top_level(name).is_none() => format!("{param}{}", &text[name.len()..]),
            _ => text,
        };
        let mut context = self.create_context()?;
        let targets: Vec<SettingTarget> = context.apply_settings(&text)?.iter().map(|setting| setting.target).collect();
        let find_instantiated_id = |target: &SettingTarget| {
            let SettingTarget::Entry(entry, _) = target else { return None };
            session.iter_side_members().map(|(id, _)| id).find(|&id| session.entries.get(id) == Some(entry))
        };
        if let Some(id) = targets.iter().find_map(find_instantiated_id) {
            let error = Diagnostic::new_error(Code::Argument, format!("`{id}` is already in the fight"));
            return Err(error.with_help("change its stats on a line of their own").into());
        }
        let updates = session.plan_param_updates(&mut context, &targets)?;
        let execution = context.run_script(self.prompter, |fight, dice| updates.apply_to(fight, dice))?;
        let (_, mut state, events) = self.unpack_execution(execution);
        state.settings.retain(|previous| {
            !context
                .check_saved_settings(previous)
                .is_ok_and(|previous| previous.iter().all(|setting| targets.contains(&setting.target)))
        });
        state.settings.push(text);
        let mut answer = self.build_result(&state, events, CommandOutput::Settings);
        if let Some(Record::Step(step)) = &mut answer.record {
            step.delta.record_settings(&state.settings);
        }
        Ok(answer)
    }
}
