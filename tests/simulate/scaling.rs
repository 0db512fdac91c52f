//! The steps of a fight grow no faster than its turns do.

use hordescript::compile::{Scenario, compile_program};
use hordescript::eval::Trials;
use hordescript::limits;
use hordescript::odds::ExactSolver;

use super::check_with_scenario;

/// Returns the steps of one trial of the first encounter of `text`.
fn count_steps(text: &str, narrated: bool) -> i64 {
    let (rules, scenario) = check_with_scenario(text);
    let code = compile_program(&rules.program, &Scenario { narrated, ..scenario });
    let mut trials = Trials::new(&code, &ExactSolver, 1, None).unwrap();
    trials.play_trial(1).unwrap();
    limits::STEPS - trials.vm.remaining_steps
}

/// Returns rules in which two sides of `side_size` soldiers fight for three rounds.
fn generate_battle(side_size: usize, out_condition: &str, statement: &str) -> String {
    format!(
        "kind Soldier {{
  pool hp = 10
  initiative roll(d20)
  out when hp == 0 or {out_condition}
  turn {{ foes(Soldier).first.hp -= roll(d6); {statement} }}
}}
creature red = Soldier {{ }}
creature blue = Soldier {{ }}
encounter \"Field\" {{ side reds: {side_size} of red; side blues: {side_size} of blue; rounds 3 }}"
    )
}

/// Returns the factor by which the steps grow from 36 to 360 soldiers.
fn measure_growth(out_condition: &str, statement: &str, narrated: bool) -> f64 {
    let [small, large] = [18, 180].map(|size| count_steps(&generate_battle(size, out_condition, statement), narrated));
    large as f64 / small as f64
}

#[test]
fn ten_times_the_creatures_take_about_ten_times_the_steps() {
    for (out_condition, statement) in [
        ("allies(Soldier).count < 2", ""),
        ("allies(Soldier).count < foes(Soldier).count / 4", ""),
        ("false", "initiative = roll(d20)"),
        ("false", "foes(Soldier).last.initiative += 1"),
        ("false", "if roll(d20) == 1 { acted = false }"),
    ] {
        for narrated in [false, true] {
            let growth = measure_growth(out_condition, statement, narrated);
            assert!(growth < 14.0, "`{out_condition}` with `{statement}` grows by {growth}");
        }
    }
}

#[test]
fn alternating_turns_take_linear_steps() {
    let [small, large] = [18, 180].map(|size| {
        count_steps(&generate_battle(size, "false", "").replace("rounds 3", "rounds 3; turns alternate"), false)
    });
    assert!(large < 14 * small, "{small} steps grow to {large}");
}

/// Ten times the casualties each cause a count of ten times the soldiers, but not one such count for each soldier.
#[test]
fn a_filtered_count_is_not_repeated_for_each_creature() {
    for list in ["all(Soldier)", "allies(Soldier)"] {
        for narrated in [false, true] {
            let growth = measure_growth(&format!("{list}.where(it.hp > 0).count < 3"), "", narrated);
            assert!(growth < 100.0, "`{list}` grows by {growth}");
        }
    }
}

#[test]
fn appending_to_a_text_takes_linear_steps_and_changes_no_earlier_text() {
    let [small, large] = [2_000, 20_000].map(|count| {
        let statements = format!(
            "let text = \"\"; repeat {count} {{ text += \"word \" }}
  let first = text + \"a\"; let second = text + \"b\"
  require first != second and first == \"{{text}}a\" and second == \"{{text}}b\", \"a text changed\""
        );
        count_steps(&generate_battle(1, "false", &statements), false)
    });
    assert!(large < 11 * small, "{small} steps grow to {large}");
}
