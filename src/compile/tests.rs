//! Unit tests for the partial evaluator and the peephole pass, on disassembly.

use insta::assert_snapshot;

use super::Scenario;
use super::test_support::{DUEL_SOURCE, Fixture};

/// Returns the listing of `expression`, compiled against [`DUEL_SOURCE`] with the options of `scenario`.
fn disassemble_with(expression: &str, scenario: Scenario) -> String {
    let fixture = Fixture::new(DUEL_SOURCE, expression);
    fixture.disassemble_expression(&fixture.compile_with(scenario))
}

/// Returns the listing of `expression` without narration.
fn disassemble_expression(expression: &str) -> String {
    disassemble_with(expression, Scenario::default())
}

#[test]
fn params_constant_stats_and_calls_are_folded() {
    // 2 * 3 + 15 - 12
    assert_eq!(disassemble_expression("double(bonus) + bo.armor - ana.armor"), "  0  Return #9\n");
}

#[test]
fn constant_condition_removes_the_other_branch() {
    assert_eq!(disassemble_expression("if bonus > 5 { roll(d6) } else { 4 }"), "  0  Return #4\n");
}

#[test]
fn range_analysis_removes_a_comparison() {
    assert_snapshot!(disassemble_expression("if roll(d6) <= 6 { 1 } else { 2 }"));
}

#[test]
fn division_by_a_constant_becomes_a_multiply_and_shift() {
    assert_snapshot!(disassemble_expression("floor(roll(d20) / 3)"));
}

#[test]
fn check_is_not_allocated() {
    assert_snapshot!(disassemble_expression("if check d20 + bonus vs bo.armor { 1 } else { 0 }"));
}

#[test]
fn pool_subtraction_is_one_op() {
    assert_snapshot!(disassemble_expression("{ bo.hp -= roll(d6); bo.hp }"));
}

#[test]
fn short_loop_is_unrolled_except_for_odds() {
    let expression = "{ let total = 0; repeat 3 { total += roll(d6) }; total }";
    assert_snapshot!("unrolled_loop", disassemble_expression(expression));
    let for_odds = Scenario { for_odds: true, ..Scenario::default() };
    assert!(disassemble_with("{ repeat 3 { bo.hp -= roll(d6) }; bo.hp }", for_odds).contains("IncrementAndLoop"));
}

#[test]
fn closed_random_loop_is_memoized_for_odds() {
    let expression = "{ let total = 0; repeat 3 { total += roll(d6) }; total }";
    let listing = disassemble_with(expression, Scenario { for_odds: true, ..Scenario::default() });
    assert!(listing.contains("DescribeCall") && !listing.contains("RollSum"), "{listing}");
}

#[test]
fn recursion_is_compiled_as_a_call() {
    assert_snapshot!(disassemble_expression("factorial(roll(d6))"));
}

#[test]
fn say_is_omitted_without_narration() {
    assert_eq!(disassemble_expression(r#"{ say "hp is {ana.hp}"; 1 }"#), "  0  Return #1\n");
}
