//! A checked query that can be evaluated by several methods.

use hordescript::check::{CheckedRules, SnippetOptions, check_rules};
use hordescript::compile::{Scenario, compile_program};
use hordescript::dice::Budget;
use hordescript::eval::{DiceSource, ExpectationSolver, Interrupt, Vm};
use hordescript::odds::{self, ExactSolver, Odds, OddsError};
use hordescript::program::{FunctionId, Type};
use hordescript::source;
use hordescript::value::{RuntimeError, Value};
use num_rational::BigRational;

pub struct Query {
    rules: CheckedRules,
    pub function: FunctionId,
    pub narrated: bool,
}

impl Query {
    /// Checks `rules` and the expression `text`, panicking on any error.
    #[track_caller]
    pub fn new(rules: &str, text: &str) -> Self {
        let mut rules =
            check_rules(source::Source::new("rules.hrd", &format!("ruleset \"Odds\"\n{rules}")), &Vec::new());
        assert!(!rules.has_errors(), "{:#?}", rules.diagnostics);
        let options = SnippetOptions { roll_dice: true, ..SnippetOptions::default() };
        Self { function: rules.check_snippet("question", text, options).unwrap(), rules, narrated: false }
    }

    /// Compiles the query for exact odds, and calls `callback` with a VM whose creatures have not been created.
    pub fn with_vm<T>(&self, callback: impl FnOnce(&Vm<'_>) -> T) -> T {
        self.compile_and_call(!self.narrated, callback)
    }

    /// The same as [`Query::with_vm`], with code that any dice source can run.
    pub fn with_plain_vm<T>(&self, callback: impl FnOnce(&Vm<'_>) -> T) -> T {
        self.compile_and_call(false, callback)
    }

    fn compile_and_call<T>(&self, for_odds: bool, callback: impl FnOnce(&Vm<'_>) -> T) -> T {
        let (encounter, narrated) = (self.rules.select_encounter(None).unwrap(), self.narrated);
        let scenario =
            Scenario { encounter, functions: vec![self.function], narrated, for_odds, ..Scenario::default() };
        callback(&Vm::new(&compile_program(&self.rules.program, &scenario), &ExactSolver))
    }

    fn get_result_type(&self) -> &Type {
        &self.rules.program[self.function].result
    }

    /// Creates the creatures in a clone of `vm` and evaluates the query with `dice`.
    pub fn evaluate_once(&self, vm: &Vm<'_>, dice: &mut impl DiceSource) -> Result<Value, Interrupt> {
        let mut vm = vm.clone();
        vm.create_cast(dice)?;
        let word = vm.call_function(dice, self.function, &[])?;
        Ok(vm.decode_value(word, self.get_result_type())?)
    }

    /// Computes the exact distribution within `budget`.
    pub fn compute_odds_within(&self, budget: Budget) -> Result<Odds, OddsError> {
        self.with_vm(|vm| odds::compute_odds_on_new_cast(vm, self.function, budget))
    }

    #[track_caller]
    pub fn compute_odds(&self) -> Odds {
        self.compute_odds_within(Budget::default()).unwrap()
    }

    /// Computes the mean as `average` does. `dice` is used for creature creation.
    pub fn compute_exact_mean(&self, dice: &mut impl DiceSource) -> Result<BigRational, Box<RuntimeError>> {
        self.with_vm(|vm| {
            let mut vm = vm.clone();
            vm.create_cast(dice).and_then(|()| vm.enter_function(self.function, &[])).map_err(Interrupt::into_error)?;
            ExactSolver.compute_expectation(&mut vm, *self.get_result_type() == Type::Fraction)
        })
    }
}

/// Asserts that `actual` equals `expected` to a relative tolerance of 1e-12.
#[track_caller]
pub fn assert_close(actual: f64, expected: f64) {
    assert!((actual - expected).abs() <= 1e-12 * expected.abs(), "{actual:e} is not {expected:e}");
}
