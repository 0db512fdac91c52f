//! Translates Rhai's run-time errors into messages for game masters.

use rhai::{EvalAltResult, Position};

use super::frame::{HookError, HookFrame, ThrownError};
use super::meter::LimitViolation;
use crate::diagnostic::{format_count, join_with_and};
use crate::eval::Interrupt;
use crate::program::Program;
use crate::script::errors::suggest_rhai_equivalent;
use crate::value::{RuntimeError, RuntimeErrorKind, TraceFrame};

/// Returns the position of the innermost nested error that has one.
pub fn find_error_position(error: &EvalAltResult) -> Position {
    match error {
        EvalAltResult::ErrorInFunctionCall(_, _, inner, call) => find_error_position(inner).or_else(*call),
        error => error.position(),
    }
}

/// The help for an index into an empty list.
const EMPTY_LIST_HELP: &str = "test `.len() > 0` first";

/// Merges each frame of the trace of `error` that points into a script with the following frame for the whole hook. The
/// result has the inner span and the hook's name. An empty list in a lowered hook gets its help in Rhai's syntax.
pub fn merge_hook_frames(program: &Program, error: &mut RuntimeError) {
    let is_in_script = |frame: &TraceFrame| {
        let mut scripts = program.hooks.iter().map(|hook| hook.span);
        scripts.any(|span| span.file == frame.span.file && span.to_range().contains(&frame.span.to_range().start))
    };
    if error.kind == RuntimeErrorKind::EmptyList && error.trace.first().is_some_and(is_in_script) {
        error.help = Some(EMPTY_LIST_HELP.into());
    }
    error.trace.dedup_by(|hook_frame, inner_frame| {
        let is_inside = inner_frame.span.file == hook_frame.span.file
            && hook_frame.span.to_range().contains(&inner_frame.span.to_range().start);
        let should_merge = is_inside && program.hooks.iter().any(|hook| hook.span == hook_frame.span);
        if should_merge {
            inner_frame.rule = std::mem::take(&mut hook_frame.rule);
        }
        should_merge
    });
}

impl HookFrame<'_> {
    /// Converts the Rhai `error` to an interrupt that points into the script.
    pub fn translate_error(&mut self, error: &EvalAltResult) -> Interrupt {
        let runtime_error = self.explain_error(error.unwrap_inner());
        self.to_interrupt(HookError::from(runtime_error), find_error_position(error))
    }

    /// Returns a run-time error with a message and help text for the Rhai `error`.
    fn explain_error(&mut self, error: &EvalAltResult) -> Box<RuntimeError> {
        use EvalAltResult::*;
        match error {
            ErrorRuntime(thrown, _) => match thrown.read_lock::<ThrownError>() {
                Some(wrapped) => wrapped.0.clone(),
                None if thrown.is_unit() => RuntimeError::from_message("this hook stopped with `throw`"),
                None => RuntimeError::from_message(
                    self.format_value(thrown).unwrap_or_else(|_| "this hook stopped with `throw`".into()),
                ),
            },
            ErrorStackOverflow(_) => LimitViolation::CallDepth.to_runtime_error(),
            ErrorTooManyVariables(_) => LimitViolation::VariableCount.to_runtime_error(),
            ErrorDataTooLarge(..) => LimitViolation::ItemCount.to_runtime_error(),
            ErrorArithmetic(message, _) => translate_arithmetic_error(message),
            ErrorFunctionNotFound(signature, _) => translate_missing_function(signature),
            ErrorMismatchDataType(expected, actual, _) | ErrorMismatchOutputType(expected, actual, _) => {
                let runtime_error = RuntimeError::from_message(format!(
                    "this is {}, where {} is needed",
                    describe_rhai_type(actual),
                    describe_rhai_type(expected)
                ));
                match actual.as_str() {
                    "Check" => runtime_error.with_help("use the check's `.success`"),
                    "Choice" => runtime_error.with_help("for its word as a text, add `.to_string()`"),
                    "i64" if expected == "bool" => runtime_error.with_help("compare it, as in `… > 0`"),
                    _ => add_type_hint(runtime_error, &[actual]),
                }
            }
            ErrorArrayBounds(0, ..) => RuntimeError::new_empty_list().with_help(EMPTY_LIST_HELP),
            ErrorArrayBounds(count, index, _) => RuntimeError::from_message(format!(
                "this list has {}, so there is no `[{index}]`",
                format_count(count, "item")
            ))
            .with_help("in a hook, the first item is `[0]` and the last is `[-1]`"),
            ErrorStringBounds(count, index, _) => RuntimeError::from_message(format!(
                "this text has {}, so there is no `[{index}]`",
                format_count(count, "letter")
            )),
            ErrorIndexingType(types, _) => RuntimeError::from_message(format!(
                "{} has no items to pick with `[…]`",
                describe_rhai_type(types.split(" [").next().unwrap_or_default())
            )),
            ErrorFor(_) => RuntimeError::from_message("`for` needs a list or a range here")
                .with_help("count with `for i in 0..n`, and walk a map with `for key in map.keys()`"),
            ErrorDotExpr(message, _) => translate_missing_property(message),
            ErrorAssignmentToConstant(..) | ErrorNonPureMethodCallOnConstant(..) => {
                RuntimeError::from_message("this cannot be changed in place")
                    .with_help("copy it with `let`, and change the copy")
            }
            ErrorUnboundThis(_) => {
                RuntimeError::from_message("there is no `this` here").with_help("the creature is `self`")
            }
            other => {
                let description = other.to_string();
                RuntimeError::from_message(format!(
                    "this hook cannot go on: {}",
                    description.split(" (line ").next().unwrap_or_default()
                ))
            }
        }
    }
}

/// Returns the user-facing description of the Rhai type `type_name`.
fn describe_rhai_type(type_name: &str) -> &'static str {
    match type_name {
        "i64" => "a number",
        "f64" | "Fraction" => "a fraction",
        "bool" => "true or false",
        "()" => "nothing",
        "array" => "a list",
        "map" => "a map",
        "Fn" => "a function",
        "Creature" => "a creature",
        "Dice" => "dice",
        "Check" => "a check",
        "Choice" => "a choice",
        "char" | "string" => "a text",
        _ if type_name.contains("String") => "a text",
        _ if type_name.to_lowercase().contains("range") => "a range",
        _ => "another type of value",
    }
}

/// Adds help text to `runtime_error` if `types` includes a commonly misused type.
fn add_type_hint(runtime_error: Box<RuntimeError>, types: &[&str]) -> Box<RuntimeError> {
    match () {
        () if types.contains(&"()") => {
            runtime_error.with_help("a map gives nothing for a key that it lacks: look for a misspelt name")
        }
        () if types.contains(&"Dice") => runtime_error.with_help("roll the dice first, with `roll(…)`"),
        () if types.contains(&"Check") => runtime_error.with_help("use the check's `.success`, `.total` or `.margin`"),
        () if types.contains(&"Fraction") => {
            runtime_error.with_help("round the fraction with `floor`, `ceil` or `nearest`")
        }
        () => runtime_error,
    }
}

/// Classifies Rhai's arithmetic `message` as division by zero, overflow or another error.
fn translate_arithmetic_error(message: &str) -> Box<RuntimeError> {
    let message = message.to_lowercase();
    let is_division_by_zero = message.ends_with("/ 0") || message.ends_with("% 0");
    match () {
        () if is_division_by_zero => RuntimeError::new_division_by_zero(),
        () if message.contains("overflow") || message.contains("too large") => RuntimeError::new_overflow(),
        () => RuntimeError::from_message(format!("this cannot be computed: {message}")),
    }
}

/// Creates the error for a failed function lookup. `signature` has the form "name (type, type)".
fn translate_missing_function(signature: &str) -> Box<RuntimeError> {
    let (name, types) = signature.split_once(" (").unwrap_or((signature, ")"));
    let types: Vec<&str> = types.strip_suffix(')').unwrap_or(types).split(", ").filter(|ty| !ty.is_empty()).collect();
    let argument_types = if types.is_empty() {
        "no arguments".into()
    } else {
        join_with_and(types.iter().map(|ty| describe_rhai_type(ty)))
    };
    let runtime_error = RuntimeError::from_message(format!("`{name}` does not work with {argument_types}"));
    match suggest_rhai_equivalent(name) {
        Some(help) => runtime_error.with_help(help),
        None => add_type_hint(runtime_error, &types),
    }
}

/// Creates the error for a failed property access. `message` has the form "… property 'name' … for type 'type' …".
fn translate_missing_property(message: &str) -> Box<RuntimeError> {
    let mut quoted = message.split('\'').skip(1).step_by(2);
    let (name, ty) = (quoted.next().unwrap_or_default(), quoted.next().unwrap_or_default());
    let qualifier = if message.contains("writable") { " that can be assigned" } else { "" };
    let verb = if ty == "Dice" { "have" } else { "has" };
    let runtime_error = RuntimeError::from_message(format!("{} {verb} no `{name}`{qualifier}", describe_rhai_type(ty)));
    match (ty, suggest_rhai_equivalent(name)) {
        ("Dice", _) => runtime_error.with_help("dice have `min`, `max`, `average`, `modifier` and `dice`"),
        ("Check", _) => runtime_error
            .with_help("a check has `natural`, `total`, `target`, `margin` and `success`; `swing + 5` is 5 better"),
        ("i64", _) if name == "max" => runtime_error.with_help("in a hook, `hp.max` is written `hp_max`"),
        (_, Some(help)) => runtime_error.with_help(help),
        _ => add_type_hint(runtime_error, &[ty]),
    }
}
