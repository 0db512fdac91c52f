//! Runs the `test` blocks of a rules file and validates creature creation.

mod batch;
mod cast;

pub use cast::find_cast_errors;

use std::fmt::Display;

use crate::compile::{Scenario, compile_program};
use crate::diagnostic::{Code, Diagnostic, format_count};
use crate::eval::{Event, Interrupt, ScriptedDice, Vm};
use crate::odds;
use crate::parallel::map_in_parallel;
use crate::program::{FunctionId, Program, Setting, Test};
use crate::value::{RuntimeError, TraceFrame};

/// The error that failed a test, with its context.
#[derive(Clone, Debug)]
pub struct TestFailure {
    pub error: Diagnostic,
    /// The events emitted before the failure.
    pub events: Vec<Event>,
}

/// Runs each of `tests` on newly created creatures, and yields the results in order. A test's own `set` lines override
/// `settings`. A failure is narrated only when it is yielded, so that the caller need not hold the events of every failure.
pub fn run_tests<'a>(
    program: &'a Program,
    tests: &'a [&Test],
    settings: &'a [Setting],
) -> impl Iterator<Item = Result<(), Box<TestFailure>>> + 'a {
    let batches = batch::partition_tests(program, tests);
    let unconfirmed_indices = map_in_parallel(&batches, |indices| {
        if indices.len() == 1 {
            return indices.clone();
        }
        let passed = batch::run_batch(program, &Vec::from_iter(indices.iter().map(|&index| tests[index])), settings);
        indices.iter().zip(passed).filter(|(_, passed)| !passed).map(|(&index, _)| index).collect()
    })
    .concat();
    let mut results = vec![Ok(()); tests.len()];
    let run_alone = |&index: &usize| (index, compile_and_run(program, tests[index], settings, false));
    map_in_parallel(&unconfirmed_indices, run_alone).into_iter().for_each(|(index, result)| results[index] = result);
    let results = tests.iter().zip(results);
    results.map(|(test, result)| result.map_err(|failure| narrate_failure(program, test, settings, failure)))
}

/// Returns the `failure` of `test` with its events. The dice are scripted, so it reproduces with narration.
fn narrate_failure(
    program: &Program,
    test: &Test,
    settings: &[Setting],
    failure: Box<TestFailure>,
) -> Box<TestFailure> {
    compile_and_run(program, test, settings, true).err().unwrap_or(failure)
}

/// Returns the non-narrating scenario of `test`, whose own settings override `settings`.
fn build_scenario(test: &Test, settings: &[Setting]) -> Scenario {
    Scenario {
        encounter: test.encounter,
        settings: [settings, &test.settings].concat(),
        functions: list_entry_points(test),
        ..Scenario::default()
    }
}

/// Returns the prelude of `test`, if it has one, and its body.
fn list_entry_points(test: &Test) -> Vec<FunctionId> {
    test.before_cast.into_iter().chain([test.body]).collect()
}

/// Compiles and runs `test` once. Unconsumed scripted faces or answers are a failure.
fn compile_and_run(
    program: &Program,
    test: &Test,
    settings: &[Setting],
    narrated: bool,
) -> Result<(), Box<TestFailure>> {
    let code = compile_program(program, &Scenario { narrated, ..build_scenario(test, settings) });
    let mut vm = Vm::new(&code, &odds::ExactSolver);
    let mut dice = ScriptedDice::default();
    let error = match execute_test(&mut vm, &mut dice, test) {
        Err(interrupt) => build_failure_diagnostic(&interrupt.into_error(), test),
        Ok(()) if !dice.faces.is_empty() => make_unconsumed_error("face", "rolling", "rolled", dice.faces.iter()),
        Ok(()) if !dice.answers.is_empty() => {
            make_unconsumed_error("answer", "answering", "asked", dice.answers.iter())
        }
        Ok(()) => return Ok(()),
    };
    let error = match test.decl.span {
        Some(title) if error.labels.is_empty() => error.with_label(title, "in this test"),
        _ => error,
    };
    Err(Box::new(TestFailure { error, events: vm.events }))
}

/// Runs the statements that precede creature creation, creates the creatures, and runs the body of `test`.
fn execute_test(vm: &mut Vm<'_>, dice: &mut ScriptedDice, test: &Test) -> Result<(), Interrupt> {
    if let Some(prelude) = test.before_cast {
        vm.call_function(dice, prelude, &[])?;
    }
    vm.create_cast(dice)?;
    vm.call_function(dice, test.body, &[]).map(drop)
}

/// Converts `runtime_error` to a diagnostic that also labels the line of `test` from which it was reached.
fn build_failure_diagnostic(runtime_error: &RuntimeError, test: &Test) -> Diagnostic {
    let error = runtime_error.to_diagnostic();
    let is_new =
        |frame: &&TraceFrame| frame.rule == test.decl.name && error.labels.iter().all(|label| label.span != frame.span);
    match runtime_error.trace.last().filter(is_new) {
        Some(test_frame) => error.with_label(test_frame.span, "reached from here"),
        None => error,
    }
}

/// Creates the `left_over` diagnostic for scripted faces or answers that `remaining` still holds at the end of a test.
fn make_unconsumed_error(
    noun: &str,
    keyword: &str,
    verb: &str,
    remaining: impl ExactSizeIterator<Item = impl Display>,
) -> Diagnostic {
    let message = format!(
        "the test ended with {} left over: {}",
        format_count(remaining.len(), noun),
        format_truncated_list(remaining)
    );
    let help = format!("the rules {verb} less than the test expects; if they are right, shorten `{keyword}`");
    Diagnostic::new_error(Code::LeftOver, message).with_help(help)
}

/// Joins the first 20 `items` with commas, followed by an ellipsis if there are more.
pub fn format_truncated_list(items: impl ExactSizeIterator<Item = impl Display>) -> String {
    const MAX_ITEMS: usize = 20;
    let ellipsis = (items.len() > MAX_ITEMS).then(|| "…".into());
    items.take(MAX_ITEMS).map(|item| item.to_string()).chain(ellipsis).collect::<Vec<_>>().join(", ")
}
