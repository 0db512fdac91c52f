//! Runs the tests that have the same encounter and settings from one compiled program.
//!
//! Only a pass is accepted from the shared program. Any other test is compiled again on its own, so a diagnostic never
//! depends on the other tests in the file.

use std::collections::BTreeSet;

use indexmap::IndexMap;

use super::{build_scenario, list_entry_points};
use crate::compile::{compile_program, find_observer_entries};
use crate::eval::{Interrupt, NoDice, ScriptedDice, Vm};
use crate::odds::ExactSolver;
use crate::program::{EntryId, ExprKind, FunctionId, Program, Setting, Test};

/// The value of a setting. Equal literals compare equal; other formulas are compared by identity.
#[derive(PartialEq, Eq, Hash)]
enum SettingValue {
    Literal(i64),
    Formula(FunctionId),
}

/// Partitions the indices of `tests` into batches with equal encounters and settings.
pub fn partition_tests(program: &Program, tests: &[&Test]) -> Vec<Vec<usize>> {
    let to_key = |setting: &Setting| match program[setting.value].body.kind {
        ExprKind::Integer(literal) => (setting.target, SettingValue::Literal(literal)),
        _ => (setting.target, SettingValue::Formula(setting.value)),
    };
    let mut batches: IndexMap<_, Vec<usize>> = IndexMap::new();
    for (index, test) in tests.iter().enumerate() {
        batches.entry((test.encounter, test.settings.iter().map(to_key).collect::<Vec<_>>())).or_default().push(index);
    }
    batches.into_values().collect()
}

/// Returns, for each of `tests`, whether it passes in a program compiled for all of them. `tests` is one batch.
pub fn run_batch(program: &Program, tests: &[&Test], settings: &[Setting]) -> Vec<bool> {
    let mut scenario = build_scenario(tests[0], settings);
    let entry_points: Vec<Vec<FunctionId>> = tests.iter().map(|test| list_entry_points(test)).collect();
    scenario.functions = entry_points.concat();
    scenario.has_optional_observers = true;
    let observers = find_observer_entries(program, &scenario, &entry_points);
    let all_observers: BTreeSet<EntryId> = observers.iter().flatten().copied().collect();
    let code = compile_program(program, &scenario);
    let initial_vm = Vm::new(&code, &ExactSolver);

    let mut indices_by_observers: IndexMap<&BTreeSet<EntryId>, Vec<usize>> = IndexMap::new();
    observers.iter().enumerate().for_each(|(index, key)| indices_by_observers.entry(key).or_default().push(index));
    let mut passed = vec![false; tests.len()];
    for (observers, indices) in indices_by_observers {
        let mut cast_vm = initial_vm.clone();
        all_observers.difference(observers).for_each(|&entry| cast_vm.omit_entry(entry));
        let is_cast_deterministic = cast_vm.create_cast(&mut NoDice).is_ok();
        for index in indices {
            let mut dice = ScriptedDice::default();
            let result = if is_cast_deterministic {
                execute_with_cast(&initial_vm, &cast_vm, &mut dice, tests[index])
            } else if observers.len() == all_observers.len() {
                super::execute_test(&mut initial_vm.clone(), &mut dice, tests[index])
            } else {
                // The dependencies of an omitted entry can change the order in which the other entries roll.
                continue;
            };
            passed[index] = result.is_ok() && dice.faces.is_empty() && dice.answers.is_empty();
        }
    }
    passed
}

/// Runs the prelude of `test` in a copy of `initial_vm`, and its body in a copy of `cast_vm`. A prelude affects only
/// `dice`.
fn execute_with_cast(
    initial_vm: &Vm<'_>,
    cast_vm: &Vm<'_>,
    dice: &mut ScriptedDice,
    test: &Test,
) -> Result<(), Interrupt> {
    if let Some(prelude) = test.before_cast {
        initial_vm.clone().call_function(dice, prelude, &[])?;
    }
    cast_vm.clone().call_function(dice, test.body, &[]).map(drop)
}
