//! Computes the probability distribution of a function's result.

use std::cmp::Ordering;

use indexmap::IndexSet;

use super::enumerator::OutcomeEnumerator;
use super::explore::{ExplorationConfig, OddsError, explore_outcomes};
use super::{ExactSolver, Odds};
use crate::compile::{Scenario, compile_program};
use crate::diagnostic::{Code, Diagnostic};
use crate::dice::{Budget, LimitExceeded};
use crate::eval::{Interrupt, Vm};
use crate::limits;
use crate::program::{FunctionId, Program, Type};
use crate::value::{ListHandle, RuntimeError, Value};

/// The initial probability mass that each roll may leave unexplored. It suffices for up to 100 exploding rolls.
const INITIAL_TAIL_TOLERANCE: f64 = limits::ODDS_UNEXPLORED / 100.0;

/// Compiles `scenario`, and calls [`compute_odds_on_new_cast`] for `function` with the default budget.
pub fn compute_odds_in_scenario(
    program: &Program,
    scenario: Scenario,
    function: FunctionId,
) -> Result<Odds, OddsError> {
    let code = compile_program(program, &Scenario { functions: vec![function], for_odds: true, ..scenario });
    compute_odds_on_new_cast(&Vm::new(&code, &ExactSolver), function, Budget::default())
}

/// Creates the diagnostic for a query that exceeded `limit`.
pub fn create_limit_diagnostic(limit: LimitExceeded) -> Diagnostic {
    Diagnostic::new_error(Code::Limit, format!("this question is too big for exact odds: it would pass {limit}"))
        .with_help("ask about fewer rolls or smaller dice, or use `sim`")
}

/// Returns the distribution of the parameterless `function` after creating the cast of the new `vm`, including any
/// rolls in the creation. A `Check` result counts as its success.
pub fn compute_odds_on_new_cast(vm: &Vm<'_>, function: FunctionId, budget: Budget) -> Result<Odds, OddsError> {
    let mut vm = vm.clone();
    vm.enter_cast_creation().map_err(Interrupt::into_error)?;
    // States are encoded as differences from the first, so cast creation is run up to its first roll beforehand.
    let mut advanced_vm = vm.clone();
    match advanced_vm.run_until_return(&mut OutcomeEnumerator::<f64>::new(
        vm.code,
        None,
        INITIAL_TAIL_TOLERANCE,
        budget,
    )) {
        Ok(_) => compute_odds_from_state(&advanced_vm, function, &[], budget),
        Err(Interrupt::Suspended) => run_query(&advanced_vm, function, true, budget),
        Err(Interrupt::Error(error)) => Err(error.into()),
    }
}

/// Returns the distribution of `function` called with `arguments`. `vm` must have its cast created and no active rule;
/// it is not modified.
pub fn compute_odds_from_state(
    vm: &Vm<'_>,
    function: FunctionId,
    arguments: &[i64],
    budget: Budget,
) -> Result<Odds, OddsError> {
    let mut vm = vm.clone();
    vm.enter_function(function, arguments).map_err(Interrupt::into_error)?;
    run_query(&vm, function, false, budget)
}

/// Explores from `initial_vm`, reducing the tail tolerance until the unexplored mass is below the limit, and returns
/// the distribution of `function`.
fn run_query(
    initial_vm: &Vm<'_>,
    function: FunctionId,
    is_creating_cast: bool,
    mut budget: Budget,
) -> Result<Odds, OddsError> {
    let program = initial_vm.code.program;
    let ty = &program[function].result;
    if *ty == Type::Nothing {
        let help = "end it with what you want to know, as in `{ ghouls.attack(fighter); fighter.hp }`";
        return Err(RuntimeError::from_message("this gives no value, so it has no odds").with_help(help).into());
    }
    let mut tail_tolerance = INITIAL_TAIL_TOLERANCE;
    loop {
        let (mut vm, mut decoder) = (initial_vm.clone(), ResultDecoder::new(program, ty));
        let canonicalize_result = &mut |vm: &mut Vm<'_>, word| decoder.canonicalize_word(vm, word);
        let config = ExplorationConfig {
            after_cast: is_creating_cast.then_some(function),
            canonicalize_result,
            tail_tolerance,
            is_subquery: false,
        };
        let result = explore_outcomes::<f64>(&mut vm, config, &mut budget)?;
        if result.unexplored < limits::ODDS_UNEXPLORED {
            let outcomes = decoder.into_outcomes(&mut vm, result.results, &mut budget)?;
            return Ok(Odds { outcomes, unexplored: result.unexplored, ty: ty.clone() });
        }
        tail_tolerance *= limits::ODDS_UNEXPLORED / 10.0 / result.unexplored;
    }
}

/// Converts result words to owned values.
struct ResultDecoder<'p> {
    program: &'p Program,
    ty: &'p Type,
    /// The JSON text and value of each distinct result, if the type can contain a creature, whose word is meaningful
    /// only within its own state.
    interned_values: Option<(IndexSet<String>, Vec<Value>)>,
}

/// Returns whether a value of `ty` can contain a creature. `visited` guards against recursive records.
fn can_contain_creature(program: &Program, ty: &Type, visited: &mut Vec<Type>) -> bool {
    match ty {
        Type::Creature(_) => true,
        Type::List(item) => can_contain_creature(program, item, visited),
        Type::Record(record) if !visited.contains(ty) => {
            visited.push(ty.clone());
            program[*record].fields.iter().any(|field| can_contain_creature(program, &field.ty, visited))
        }
        _ => false,
    }
}

impl<'p> ResultDecoder<'p> {
    fn new(program: &'p Program, ty: &'p Type) -> Self {
        Self { program, ty, interned_values: can_contain_creature(program, ty, &mut Vec::new()).then(Default::default) }
    }

    /// Returns a word that is equal for equal results in any state: a check's success, the index of an interned value,
    /// or the result itself.
    fn canonicalize_word(&mut self, vm: &mut Vm<'_>, word: i64) -> Result<i64, Box<RuntimeError>> {
        if *self.ty == Type::Check {
            return Ok(vm.heap.get_check(ListHandle(word)).is_success().into());
        }
        let Some((texts, values)) = &mut self.interned_values else { return Ok(word) };
        let value = vm.decode_value(word, self.ty)?;
        let text = value.to_json().to_string();
        vm.remaining_steps -= 100 + 10 * text.len() as i64;
        let (index, is_new) = texts.insert_full(text);
        values.extend(is_new.then_some(value));
        Ok(index as i64)
    }

    /// Converts `results` to values with their probabilities, sorted and with equal values merged.
    fn into_outcomes(
        mut self,
        vm: &mut Vm<'_>,
        mut results: Vec<(i64, f64)>,
        budget: &mut Budget,
    ) -> Result<Vec<(Value, f64)>, OddsError> {
        let ty = if *self.ty == Type::Check { &Type::Bool } else { self.ty };
        let ordered_by_word = matches!(ty, Type::Number | Type::Bool | Type::Choice(_));
        results.sort_unstable_by_key(|&(word, _)| word);
        budget.reserve_bytes(results.len() * size_of::<(Value, f64)>())?;
        let mut outcomes = Vec::with_capacity(results.len());
        for (word, probability) in results {
            vm.heap.pending_steps = 0;
            let value = match &mut self.interned_values {
                Some((_, values)) => std::mem::replace(&mut values[word as usize], Value::Nothing),
                None => vm.decode_value(word, ty)?,
            };
            if !ordered_by_word {
                budget
                    .reserve_bytes(estimate_value_bytes(&value))
                    .and_then(|()| budget.spend_work(100 * vm.heap.pending_steps as u64))?;
            }
            outcomes.push((value, probability));
        }
        if !ordered_by_word {
            outcomes.sort_by(|(a, _), (b, _)| compare_values(self.program, ty, a, b));
            outcomes.dedup_by(|later, earlier| {
                let is_duplicate = later.0 == earlier.0;
                earlier.1 += if is_duplicate { later.1 } else { 0.0 };
                is_duplicate
            });
        }
        Ok(outcomes)
    }
}

/// Estimates the heap bytes of `value`, including the report's copy.
fn estimate_value_bytes(value: &Value) -> usize {
    let element_bytes = |value| 2 * size_of::<Value>() + estimate_value_bytes(value);
    match value {
        Value::List(items) => items.iter().map(element_bytes).sum(),
        Value::Record { fields, .. } => fields.values().map(|value| 128 + element_bytes(value)).sum(),
        Value::Text(text) => 3 * text.len(),
        _ => 0,
    }
}

/// Compares `a` and `b` of type `ty`: numbers and text naturally, choices by declaration order, lists and records
/// lexicographically, and other values by their JSON text.
fn compare_values(program: &Program, ty: &Type, a: &Value, b: &Value) -> Ordering {
    let compare_elements = |a: &mut dyn Iterator<Item = &Value>, b: &mut dyn Iterator<Item = &Value>| {
        let orders = a
            .zip(b)
            .enumerate()
            .map(|(position, (a, b))| compare_values(program, ty.get_element_type(program, position), a, b));
        orders.into_iter().find(|order| order.is_ne())
    };
    match (a, b, ty) {
        (Value::Number(a), Value::Number(b), _) => a.cmp(b),
        (Value::Fraction(a), Value::Fraction(b), _) => a.cmp(b),
        (Value::Text(a), Value::Text(b), _) => a.cmp(b),
        (Value::Choice(a), Value::Choice(b), Type::Choice(choice)) => {
            let position = |name: &String| program[*choice].words.iter().position(|word| word.name == *name);
            position(a).cmp(&position(b))
        }
        (Value::List(a), Value::List(b), _) => {
            compare_elements(&mut a.iter(), &mut b.iter()).unwrap_or(a.len().cmp(&b.len()))
        }
        (Value::Record { fields: a, .. }, Value::Record { fields: b, .. }, _) => {
            compare_elements(&mut a.values(), &mut b.values()).unwrap_or(Ordering::Equal)
        }
        _ => a.to_json().to_string().cmp(&b.to_json().to_string()),
    }
}
