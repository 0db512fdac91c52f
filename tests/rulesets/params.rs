//! Mutation test: changing any one param fails at least one test of its ruleset.

use hordescript::program::{Param, Program, Type};
use hordescript::testing;

use crate::rulesets::{check_bundled_ruleset, list_own_params};

/// Returns the settings that minimally change `param` from `default`.
fn generate_mutations(program: &Program, param: &Param, default: &str) -> Vec<String> {
    let values = match &param.ty {
        Type::Bool => vec![format!("not {default}")],
        Type::Number | Type::Dice => vec![format!("{default} + 1"), format!("{default} - 1")],
        Type::Fraction => vec![format!("{default} + 1/100"), format!("{default} - 1/100")],
        Type::Choice(choice) => {
            program[*choice].words.iter().map(|word| word.name.clone()).filter(|word| word != default).collect()
        }
        other => panic!("add a way to change a {}", other.to_source_name(program)),
    };
    values.iter().map(|value| format!("{} = {value}", param.decl.name)).collect()
}

/// Asserts that each mutation of each param of ruleset `name` fails one of its tests.
fn assert_every_mutation_is_detected(name: &str) {
    let mut rules = check_bundled_ruleset(name);
    let params = list_own_params(&rules);
    let changes: Vec<_> =
        params.iter().flat_map(|(param, default)| generate_mutations(&rules.program, param, default)).collect();
    assert!(!changes.is_empty());
    let settings: Vec<_> = changes.iter().map(|change| rules.check_settings("mutation", change).unwrap()).collect();

    let program = &rules.program;
    let passes = |test, settings| testing::run_tests(program, &[test], settings).all(|result| result.is_ok());
    assert!(program.tests.iter().all(|test| passes(test, &[])), "{name} fails its tests unchanged");

    // Params and tests are both in source order, so start at the test that detected the previous mutation.
    let (mut start, mut undetected) = (0, Vec::new());
    for (change, settings) in changes.iter().zip(&settings) {
        let mut order = (start..program.tests.len()).chain(0..start);
        match order.find(|&index| !passes(&program.tests[index], settings)) {
            Some(failing_index) => start = failing_index,
            None => undetected.push(change),
        }
    }
    assert!(undetected.is_empty(), "no test of {name} notices {undetected:#?}");
}

#[test]
fn basics_detects_mutations() {
    assert_every_mutation_is_detected("basics");
}

#[test]
fn power_in_numbers_detects_mutations() {
    assert_every_mutation_is_detected("power_in_numbers");
}

#[test]
fn vs_the_horde_detects_mutations() {
    assert_every_mutation_is_detected("vs_the_horde");
}

#[test]
fn swarms_and_followers_detects_mutations() {
    assert_every_mutation_is_detected("swarms_and_followers");
}

#[test]
fn mwdpl_horde_detects_mutations() {
    assert_every_mutation_is_detected("mwdpl_horde");
}
