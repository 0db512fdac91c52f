//! `sim`, `compare`, `tune` and `sensitivity`, from the library and from the command line.

use crate::common;

mod adventures;
mod compare;
mod coverage;
mod damage;
mod library;
mod optimized;
mod scaling;
mod sensitivity;
mod sim;
mod terminal;
mod tune;
mod tune_targets;
mod untrusted_input;

use common::TestDirectory;
use hordescript::check::{CheckedRules, check_rules};
use hordescript::compile::Scenario;
use hordescript::simulate::SimulationConfig;
use hordescript::source::Source;
use serde_json::Value;

const DUEL: &str = include_str!("duel.hrd");

/// Returns Ana's win probability and the mean length of the duel, in closed form, for `aim`.
fn compute_expected_duel_stats(aim: u32) -> (f64, f64) {
    let (hit_chance, foe_hit_chance) = (f64::from(aim) / 20.0, 0.2);
    let end_chance = 1.0 - (1.0 - hit_chance) * (1.0 - foe_hit_chance);
    (hit_chance / end_chance, 1.0 / end_chance)
}

/// Creates a directory with `duel.hrd`, which contains `DUEL` followed by `extra_rules`.
fn create_duel_directory(extra_rules: &str) -> TestDirectory {
    TestDirectory::with_file("duel.hrd", format!("{DUEL}\n{extra_rules}\n"))
}

/// Checks `text` and returns it with the scenario that runs its first encounter.
fn check_with_scenario(text: &str) -> (CheckedRules, Scenario) {
    let rules = check_rules(Source::new("rules.hrd", text), &Vec::new());
    assert!(!rules.has_errors(), "{:?}", rules.diagnostics);
    let scenario = Scenario { encounter: rules.select_encounter(None).unwrap(), plays: true, ..Scenario::default() };
    (rules, scenario)
}

fn build_config(seed: u64, trial_count: u64) -> SimulationConfig<'static> {
    SimulationConfig { seed, trial_count: Some(trial_count), thread_count: 1, progress: &() }
}

#[track_caller]
fn assert_near(actual: &Value, expected: f64, tolerance: f64) {
    assert!(actual.as_f64().is_some_and(|actual| (actual - expected).abs() <= tolerance), "{actual} is not {expected}");
}

/// Returns the arguments of the last `hordescript …` line in `output`.
fn extract_last_command(output: &str) -> &str {
    output
        .lines()
        .rev()
        .find_map(|line| line.trim().strip_prefix("hordescript "))
        .expect("`output` contains a command line")
}
