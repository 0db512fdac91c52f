//! The execution context of one command: a private clone of the rules and the VM state that it starts from.

use std::borrow::Cow;

use indexmap::IndexSet;

use super::prompt::{InputRequest, Prompter, prompt_until_valid};
use super::selection::remove_batched_questions;
use super::session_dice::{Replies, SessionDice, list_automatic_rules};
use super::{CommandError, Session, delay_marker, format_id_list, tokenize};
use crate::bytecode::{CompiledProgram, global, header};
use crate::check::{CheckedRules, SnippetOptions};
use crate::compile::{Scenario, compile_program};
use crate::diagnostic::{Code, Diagnostic, format_count};
use crate::dice::RollResult;
use crate::eval::{Event, EventKind, FightSnapshot, Interrupt, SeededDice, Stream, Vm};
use crate::odds::ExactSolver;
use crate::program::{
    BuiltIn, DeclInfo, Effect, EncounterId, Expr, ExprKind, Function, FunctionId, KindId, Setting, Type,
};
use crate::source::{Span, normalize_nfc};
use crate::value::{CreatureId, RuntimeError, RuntimeErrorKind};

/// The source name of a command line in diagnostics.
const COMMAND_SOURCE_NAME: &str = "command";

/// The rules, scenario and dice with which one command is compiled and run.
#[derive(Clone)]
pub(super) struct CommandContext<'t> {
    pub rules: CheckedRules,
    pub scenario: Scenario,
    /// `None` until the creatures have been created.
    pub initial_snapshot: Option<Cow<'t, FightSnapshot>>,
    dice: SeededDice,
    manual_dice_by_side: Vec<bool>,
    /// The rolls entered after `@` on the command line.
    pub inline_rolls: &'t [&'t str],
    /// The targets that the command names for one action. They answer a run of questions about those creatures.
    pub named_target_ids: Vec<String>,
}

/// A type-checked statement from a command line.
pub(super) struct Snippet {
    pub function: FunctionId,
    /// The ids of the creatures passed as arguments to `function`.
    pub creature_ids: Vec<String>,
}

impl Snippet {
    /// Resolves `creature_ids` to creature addresses in `vm`.
    pub fn resolve_arguments(&self, vm: &Vm<'_>) -> Result<Vec<i64>, Interrupt> {
        self.creature_ids.iter().map(|id| Ok(find_creature(vm, id)?.0)).collect()
    }

    /// Runs the statement in `vm` and returns its result word.
    pub fn call_function(&self, vm: &mut Vm<'_>, dice: &mut SessionDice<'_>) -> Result<i64, Interrupt> {
        self.call_with_arguments(vm, dice, &[])
    }

    /// Runs the statement with `arguments` for the bindings of its `SnippetOptions`.
    pub fn call_with_arguments(
        &self,
        vm: &mut Vm<'_>,
        dice: &mut SessionDice<'_>,
        arguments: &[i64],
    ) -> Result<i64, Interrupt> {
        vm.call_function(dice, self.function, &[&self.resolve_arguments(vm)?, arguments].concat())
    }
}

/// Returns the creature `id` in `vm`, or a runtime error if it does not exist.
pub(super) fn find_creature(vm: &Vm<'_>, id: &str) -> Result<CreatureId, Interrupt> {
    Ok(vm.find_creature(id).ok_or_else(|| RuntimeError::from_message(format!("nobody is called `{id}`")))?)
}

/// The result, final state and events of a script. `result` is `None` if the encounter ended during the script.
pub(super) struct Execution<T> {
    pub result: Option<T>,
    pub snapshot: FightSnapshot,
    pub events: Vec<Event>,
}

impl Session {
    /// Creates the context for the next command from the current state.
    pub(super) fn create_context(&self) -> Result<CommandContext<'_>, CommandError> {
        let mut context = CommandContext::new(self.rules.clone(), self.encounter, &self.state.settings, self.seed)?;
        context.initial_snapshot = Some(delay_marker::insert_markers(&self.state));
        context.scenario.resumes = true;
        let templates = self.state.snapshot.creatures.values().filter_map(|creature| self.find_template(creature));
        context.scenario.resumed_templates = Some(templates.collect());
        context.scenario.acts_first = self.get_open_turn().is_some_and(|turn| !turn.is_taken);
        context.scenario.delay_marker = (!self.state.delayed.is_empty()).then_some(self.delay_marker);
        // Dice are seeded from the command's position in the history, so `undo` also rewinds them.
        context.start_step(self.history.get_applied_steps().len() + 1);
        context.manual_dice_by_side =
            self.sides.iter().map(|side| self.state.manual_dice_sides.contains(side)).collect();
        Ok(context)
    }

    /// Type-checks `text` with `self` bound to the active creature and each creature id bound to its creature, and adds
    /// it to the scenario of `context`.
    pub(super) fn check_snippet(
        &self,
        context: &mut CommandContext<'_>,
        text: &str,
        options: SnippetOptions,
    ) -> Result<Snippet, CommandError> {
        let normalized = normalize_nfc(text);
        let identifiers: IndexSet<&str> =
            normalized.split(|character| !tokenize::is_identifier_char(character)).collect();
        let bound = (self.get_active_creature_id().map(|id| ("self", id)).into_iter())
            .chain(
                identifiers
                    .into_iter()
                    .filter(|&word| !word.is_empty())
                    .map(|word| (word, self.resolve_statement_name(word).unwrap_or(word))),
            )
            .filter_map(|(name, id)| {
                Some(((name.to_string(), Type::Creature(self.get_creature_kind(id)?)), id.to_string()))
            });
        let (mut bindings, creature_ids): (Vec<_>, _) = bound.unzip();
        bindings.extend_from_slice(&options.bindings);
        let function = context.rules.check_snippet(COMMAND_SOURCE_NAME, text, SnippetOptions { bindings, ..options });
        let function = function.map_err(|errors| context.wrap_diagnostics(errors))?;
        // Clear the name so that narration does not label the statement's rolls as those of a rule.
        context.rules.program[function].decl.name.clear();
        context.scenario.functions.push(function);
        let snippet = Snippet { function, creature_ids };
        context.scenario.acts_first &= !self.is_turn_taken_by(&context.rules.program, &snippet);
        Ok(snippet)
    }
}

impl CommandContext<'_> {
    /// Creates a context with `settings` applied and no saved state.
    pub fn new(
        rules: CheckedRules,
        encounter: EncounterId,
        settings: &[String],
        seed: u64,
    ) -> Result<Self, CommandError> {
        let scenario = Scenario { encounter: Some(encounter), narrated: true, ..Scenario::default() };
        let mut context = Self {
            rules,
            scenario,
            initial_snapshot: None,
            dice: SeededDice::new(seed, 0),
            manual_dice_by_side: Vec::new(),
            inline_rolls: &[],
            named_target_ids: Vec::new(),
        };
        for text in settings {
            let saved_settings = context.check_saved_settings(text)?;
            context.scenario.settings.extend(saved_settings);
        }
        Ok(context)
    }

    /// Seeds the dice for the step `step_number`.
    pub fn start_step(&mut self, step_number: usize) {
        self.dice.start_trial(step_number as u64);
    }

    /// Checks `text` from `State::settings`, which an earlier release may have accepted. It is not put in force.
    pub fn check_saved_settings(&mut self, text: &str) -> Result<Vec<Setting>, CommandError> {
        self.rules.check_saved_settings("set", text).map_err(|errors| self.wrap_diagnostics(errors))
    }

    /// Type-checks the settings in `text`, adds them to the scenario and returns them.
    pub fn apply_settings(&mut self, text: &str) -> Result<Vec<Setting>, CommandError> {
        let settings = self.rules.check_settings("set", text).map_err(|errors| self.wrap_diagnostics(errors))?;
        self.scenario.settings.extend(&settings);
        Ok(settings)
    }

    /// Pairs `errors` with the sources that they refer to.
    pub fn wrap_diagnostics(&self, errors: Vec<Diagnostic>) -> CommandError {
        CommandError { errors, sources: self.rules.sources.clone() }
    }

    pub fn wrap_runtime_error(&self, error: &RuntimeError) -> CommandError {
        self.wrap_diagnostics(vec![error.to_diagnostic()])
    }

    /// Adds a synthetic function whose body is `kind` to the program and scenario. With an `owner`, it takes a creature
    /// of that kind as receiver.
    pub fn add_function(&mut self, owner: Option<KindId>, kind: ExprKind, ty: Type) -> FunctionId {
        let (decl, body) = (DeclInfo::new_built_in(""), Expr::new(kind, ty.clone(), self.get_encounter_span()));
        let (parameters, locals) = (Vec::new(), Vec::new());
        let function = Function { decl, owner, parameters, locals, result: ty, effect: Effect::Mutates, body };
        let function = FunctionId::push_item(&mut self.rules.program, function);
        self.scenario.functions.push(function);
        function
    }

    /// Adds a synthetic function that calls `built_in` with no arguments.
    pub fn add_built_in_call(&mut self, built_in: BuiltIn) -> FunctionId {
        self.add_function(None, ExprKind::BuiltIn(built_in, Vec::new()), Type::Nothing)
    }

    /// Returns the span of the encounter, which synthetic expressions use in diagnostics.
    pub fn get_encounter_span(&self) -> Span {
        self.scenario.encounter.and_then(|encounter| self.rules.program[encounter].decl.span).unwrap_or_default()
    }

    /// Creates the creatures of the encounter. Returns the initial snapshot and the emitted events.
    pub fn create_creatures(&self) -> Result<(FightSnapshot, Vec<Event>), CommandError> {
        self.inspect_state(|vm, _| Ok((vm.take_snapshot()?, std::mem::take(&mut vm.events))))
    }

    /// Creates a VM for `code`, restored from `initial_snapshot` if there is one.
    fn create_vm<'c>(&self, code: &'c CompiledProgram<'c>) -> Result<Vm<'c>, CommandError> {
        let mut vm = Vm::new(code, &ExactSolver);
        if let Some(snapshot) = &self.initial_snapshot {
            vm.restore_snapshot(&mut self.dice.clone(), snapshot).map_err(|error| self.wrap_runtime_error(&error))?;
        }
        Ok(vm)
    }

    /// Calls `read` on a temporary VM in the current state. It does not prompt, and any mutation is discarded.
    pub fn inspect_state<T>(
        &self,
        read: impl FnOnce(&mut Vm<'_>, &mut SeededDice) -> Result<T, Interrupt>,
    ) -> Result<T, CommandError> {
        let code = compile_program(&self.rules.program, &self.scenario);
        let (mut vm, mut dice) = (self.create_vm(&code)?, self.dice.clone());
        let read = vm.create_cast(&mut dice).and_then(|()| read(&mut vm, &mut dice));
        read.map_err(|interrupt| self.wrap_runtime_error(&interrupt.into_error()))
    }

    /// Runs `script` from the current state. Whenever it needs input, prompts for it and replays the script from the
    /// start with all replies so far.
    pub fn run_script<T>(
        &self,
        prompter: &mut dyn Prompter,
        script: impl Fn(&mut Vm<'_>, &mut SessionDice<'_>) -> Result<T, Interrupt>,
    ) -> Result<Execution<T>, CommandError> {
        let code = compile_program(&self.rules.program, &self.scenario);
        let (initial_vm, mut replies) = (self.create_vm(&code)?, Replies::default());
        let automatic_rules = list_automatic_rules(&self.rules.program);
        let remove_bookkeeping = |events: &mut Vec<Event>, replies: &Replies| {
            events.retain(
                |it| !matches!(&it.kind, EventKind::Roll { rule, .. } if automatic_rules.contains(&rule.as_str())),
            );
            remove_batched_questions(events, replies);
        };
        let run_script = |dice: &mut SessionDice<'_>| {
            let mut vm = initial_vm.clone();
            vm.switch_stream(dice);
            let result = vm.create_cast(dice).and_then(|()| script(&mut vm, dice));
            (vm, result)
        };
        loop {
            let create_dice = || {
                let mut dice =
                    SessionDice::new(self.dice.clone(), self.inline_rolls, &replies, &self.manual_dice_by_side);
                dice.automatic_rules = &automatic_rules;
                dice
            };
            let mut dice = create_dice();
            let (mut vm, result) = run_script(&mut dice);
            let event_count = vm.events.len();
            remove_bookkeeping(&mut vm.events, &replies);
            if let Some(request) = dice.pending_request.take() {
                let (roll_count, roller) = (dice.roll_count, dice.roller);
                match request? {
                    request @ InputRequest::Roll { .. } => {
                        // The placeholder roll has leaked into earlier events, such as a row's result. This run has none.
                        let mut dice = create_dice();
                        dice.rolls_placeholder = false;
                        let mut known_events = run_script(&mut dice).0.events;
                        remove_bookkeeping(&mut known_events, &replies);
                        replies.rolls.push(prompt_for_roll(prompter, &vm, &known_events, request, roll_count, roller)?)
                    }
                    request => {
                        let look_ahead = |lookahead| {
                            let mut dice = create_dice();
                            dice.lookahead = lookahead;
                            run_script(&mut dice).0.events.into_iter().skip(event_count).collect()
                        };
                        let reply = self.prompt_for_answer(prompter, &mut vm, &request, &look_ahead)?;
                        replies.answers.push(reply);
                    }
                }
                continue;
            }
            let result = match result.map_err(Interrupt::into_error) {
                Err(error) if error.kind != RuntimeErrorKind::EncounterEnded => {
                    return Err(self.wrap_runtime_error(&error));
                }
                result => result.ok(),
            };
            if dice.inline_rolls.len() > 0 {
                let rolls_made = format_count(self.inline_rolls.len() - dice.inline_rolls.len(), "roll");
                let message = format!("this makes {rolls_made}, and {} came after the `@`", self.inline_rolls.len());
                let help = "give one total for each roll; the faces of one roll go in brackets, as in `@ [3 4]`";
                return Err(Diagnostic::new_error(Code::TypedDice, message).with_help(help).into());
            }
            if let unreached_ids @ [_, ..] = dice.close_batch() {
                let text = format!("The rules stopped before they reached {}.", format_id_list(unreached_ids));
                vm.events.extend(
                    self.named_target_ids.is_empty().then_some(Event { depth: 0, kind: EventKind::Say { text } }),
                );
            }
            let snapshot = vm.take_snapshot().map_err(|error| self.wrap_runtime_error(&error))?;
            let is_unfinished = vm.get_global(global::OVER) == 1;
            let execution = Execution { result, snapshot, events: vm.events };
            return if is_unfinished { self.finish_fight(prompter, execution) } else { Ok(execution) };
        }
    }

    /// Continues `execution`, which an `end` has interrupted: runs the `on end` handlers and the rest of any adventure.
    /// That code is compiled only now, since few commands need it.
    fn finish_fight<T>(
        &self,
        prompter: &mut dyn Prompter,
        execution: Execution<T>,
    ) -> Result<Execution<T>, CommandError> {
        let Execution { result, mut snapshot, mut events } = execution;
        let make_expr = |kind, ty| Expr::new(kind, ty, self.get_encounter_span());
        let outcome = make_expr(ExprKind::Text(snapshot.outcome.take().unwrap_or_default()), Type::Text);
        // A script finishes the fight after a statement that ends it, unless that is its last.
        let statements = vec![
            make_expr(ExprKind::BuiltIn(BuiltIn::End, vec![outcome]), Type::Never),
            make_expr(ExprKind::Block(Vec::new()), Type::Nothing),
        ];
        let mut context = Self { initial_snapshot: Some(Cow::Owned(snapshot)), inline_rolls: &[], ..self.clone() };
        context.named_target_ids.clear();
        let function = context.add_function(None, ExprKind::Block(statements), Type::Nothing);
        let mut finished = context.run_function(prompter, function)?;
        events.append(&mut finished.events);
        Ok(Execution { result, snapshot: finished.snapshot, events })
    }

    /// Runs `function`, which has no parameters. Not generic, so that it ends the recursive instantiation of `run_script`.
    fn run_function(&self, prompter: &mut dyn Prompter, function: FunctionId) -> Result<Execution<i64>, CommandError> {
        self.run_script(prompter, |vm, dice| vm.call_function(dice, function, &[]))
    }
}

/// Asks for the roll that came after so many others, having shown only `known_events`.
fn prompt_for_roll(
    prompter: &mut dyn Prompter,
    vm: &Vm<'_>,
    known_events: &[Event],
    mut request: InputRequest,
    roll_index: usize,
    roller: Stream,
) -> Result<Option<RollResult>, Diagnostic> {
    let mut rolls = vm.events.iter().filter(|event| matches!(event.kind, EventKind::Roll { .. }));
    let event_depth = rolls.nth(roll_index).map_or(0, |event| event.depth);
    if let InputRequest::Roll { roller: roller_name, depth, .. } = &mut request {
        let roller = vm.iter_creatures().find(|&creature| vm.get_word(creature, header::INDEX) == roller.index as i64);
        (*roller_name, *depth) = (roller.map(|roller| vm.get_creature_ref(roller).name), event_depth);
    }
    prompt_until_valid(prompter, known_events, &request, |line| request.parse_roll(line))
}
