//! A user expression that is evaluated at the end of each trial.

use indexmap::IndexSet;
use num_traits::ToPrimitive;

use super::outcomes::{DRAW, UNDECIDED};
use crate::bytecode::global;
use crate::check::{CheckedRules, SnippetOptions};
use crate::diagnostic::{Code, Diagnostic, join_with_or, suggest_similar_name};
use crate::eval::{Interrupt, Trials};
use crate::program::{BuiltIn, Effect, Expr, ExprKind, Function, FunctionId, LocalId, Program, Type};
use crate::value::{Heap, ListHandle, RuntimeResult};

/// A type-checked `--measure` expression.
#[derive(Clone, Debug)]
pub struct Measure {
    /// The source text.
    pub text: String,
    /// The function that evaluates the expression. It must be included in the scenario.
    pub function: FunctionId,
    ty: Type,
    /// Whether the function takes the outcome as its only argument.
    reads_outcome: bool,
}

impl Measure {
    /// Type-checks `text` as a measure: it must not mutate state, and must be numeric or boolean.
    pub fn check_expression(rules: &mut CheckedRules, text: &str) -> Result<Self, Vec<Diagnostic>> {
        let options = SnippetOptions { roll_dice: true, ..SnippetOptions::default() };
        let with_outcome = SnippetOptions { bindings: vec![("outcome".into(), Type::Text)], ..options.clone() };
        // The binding is the second attempt, so that a file's own declaration of `outcome` takes precedence.
        let id = rules
            .check_snippet("--measure", text, options)
            .or_else(|_| rules.check_snippet("--measure", text, with_outcome))?;
        let function = &rules.program[id];
        let reads_outcome = !function.parameters.is_empty();
        if let Some(error) = reads_outcome.then(|| find_impossible_outcome(&rules.program, function)).flatten() {
            return Err(vec![error]);
        }
        let reject = |message: String, help: &str| {
            Err(vec![Diagnostic::new_error(Code::Measure, message).with_label(function.body.span, "").with_help(help)])
        };
        if function.effect == Effect::Mutates {
            let help = "a measure only reads how the fight ended, as in `wizard.hp`";
            return reject("this measure would change the fight".into(), help);
        }
        let help = match function.result {
            Type::Number | Type::Fraction | Type::Bool | Type::Check => {
                return Ok(Self { text: text.into(), function: id, ty: function.result.clone(), reads_outcome });
            }
            Type::List(_) => "add `.count`, or `.sum(…)`",
            Type::Creature(_) => "name one of its stats or pools, or add `.out`",
            _ => "compare it with something, using `==`, to get how often that is true",
        };
        let type_name = function.result.to_source_name(&rules.program);
        reject(format!("a measure must be a number, or true or false, but this gives `{type_name}`"), help)
    }

    /// Returns whether the measure is a boolean or a check, so that its mean is a rate.
    pub fn is_boolean(&self) -> bool {
        matches!(self.ty, Type::Bool | Type::Check)
    }

    /// Evaluates the measure on the current state of `trials`. Booleans and checks convert to 0 or 1.
    #[inline]
    pub(super) fn evaluate_to_f64(&self, trials: &mut Trials<'_>) -> RuntimeResult<f64> {
        let outcome = self.reads_outcome.then(|| trials.vm.get_global(global::OUTCOME));
        let word = trials
            .vm
            .call_function(&mut trials.dice, self.function, outcome.as_slice())
            .map_err(Interrupt::into_error)?;
        let heap = &trials.vm.heap;
        Ok(match self.ty {
            Type::Fraction => match Heap::unpack_small_fraction(word) {
                Some((numerator, denominator)) => numerator as f64 / denominator as f64,
                // Clamped so that the square of the value is also finite.
                None => heap.get_fraction(word).to_f64().unwrap_or_default().clamp(-1e100, 1e100),
            },
            Type::Check => f64::from(heap.get_check(ListHandle(word)).is_success()),
            _ => word as f64,
        })
    }
}

/// Returns every outcome that `program` can produce, or `None` if a hook or an `end` computes one.
fn list_possible_outcomes(program: &Program) -> Option<IndexSet<&str>> {
    let sides = program.encounters.iter().flat_map(|encounter| &encounter.sides).map(|side| side.name.as_str());
    let mut outcomes: IndexSet<&str> = sides.chain([DRAW, UNDECIDED]).collect();
    let mut is_complete = program.hooks.is_empty();
    for function in &program.functions {
        function.body.visit_preorder(&mut |expr| {
            let ExprKind::BuiltIn(BuiltIn::End, arguments) = &expr.kind else { return };
            match &arguments[..] {
                [Expr { kind: ExprKind::Text(text), .. }] => _ = outcomes.insert(text),
                _ => is_complete = false,
            }
        });
    }
    is_complete.then_some(outcomes)
}

/// Returns an error if `measure` compares `outcome` with a literal that no fight can end with. A misspelled side would
/// otherwise give a rate of 0.
fn find_impossible_outcome(program: &Program, measure: &Function) -> Option<Diagnostic> {
    let (outcomes, mut error) = (list_possible_outcomes(program)?, None);
    measure.body.visit_preorder(&mut |expr| {
        if let ExprKind::BuiltIn(BuiltIn::Compare(_), operands) = &expr.kind
            && let [left, right] = &operands[..]
            && let (ExprKind::Local(LocalId(0)), ExprKind::Text(text))
            | (ExprKind::Text(text), ExprKind::Local(LocalId(0))) = (&left.kind, &right.kind)
            && !outcomes.contains(text.as_str())
        {
            let listed =
                || format!("an outcome is {}", join_with_or(outcomes.iter().map(|name| format!("\"{name}\""))));
            let help = suggest_similar_name(text, outcomes.iter().copied()).unwrap_or_else(listed);
            let message = format!("no fight can end with the outcome \"{text}\"");
            error
                .get_or_insert(Diagnostic::new_error(Code::Measure, message).with_label(expr.span, "").with_help(help));
        }
    });
    error
}
