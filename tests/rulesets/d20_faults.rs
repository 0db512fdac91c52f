//! The d20 rulesets in whole fights: one path for attacks, clauses that occur, and rolls that belong to their maker.

use crate::common::{TestDirectory, run_in_project};

/// Returns the narration of `ruleset`'s `encounter` for seeds 1 to `seed_count`, concatenated.
fn collect_narration(ruleset: &str, encounter: &str, seed_count: u32) -> String {
    (1..=seed_count)
        .map(|seed| run_in_project(&format!("run {ruleset} --encounter '{encounter}' --seed {seed}")).expect_success())
        .collect()
}

#[test]
fn regression_tests_pass() {
    let paths = "tests/faults/basics.hrd tests/faults/power_in_numbers.hrd tests/faults/vs_the_horde.hrd";
    assert!(run_in_project(&format!("test {paths}")).expect_success().contains("11 passed"));
}

#[test]
fn a_library_on_the_steps_combines_with_each_horde() {
    assert!(run_in_project("test tests/rulesets/steps").expect_success().contains("14 passed"));
}

#[test]
fn retargeting_matches_an_independent_simulation() {
    // The expected values come from a JavaScript program of the same fight. The tolerances are four standard errors.
    let report = run_in_project("sim tests/faults/retarget.hrd --runs 3000 --seed 1 --format json").parse_json();
    let win_rate = report["outcomes"]["heroes"]["rate"].as_f64().unwrap();
    let mean_rounds = report["rounds"]["mean"].as_f64().unwrap();
    assert!((win_rate - 0.985).abs() < 0.009, "{win_rate}");
    assert!((mean_rounds - 5.11).abs() < 0.12, "{mean_rounds}");
}

#[test]
fn a_defend_that_refuses_every_hit_protects_against_each_horde() {
    let source = include_str!("../faults/defense_bypassed.hrd");
    let against_ghouls = source.replace("vs_the_horde", "power_in_numbers").replace("goblins", "ghouls");
    for source in [source, &against_ghouls] {
        let command = "sim rules.hrd --runs 50 --seed 1 --measure 'all(Hero).sum(it.hp.lost)' --format json";
        let report = TestDirectory::with_file("rules.hrd", source).run_command(command).parse_json();
        assert_eq!(report["outcomes"]["heroes"]["count"], 50, "{source}");
        assert_eq!(report["measures"]["all(Hero).sum(it.hp.lost)"]["max"], 0.0, "{source}");
    }
}

#[test]
fn the_encounters_of_power_in_numbers_show_every_clause() {
    let narration = collect_narration("power_in_numbers", "The nest", 4)
        + collect_narration("power_in_numbers", "The spider shrine", 8).as_str();
    let attacks = ["× bite", "× claw", "every attack lands", "successes", "take area", "members who save", "morale"];
    for expected in attacks.into_iter().chain(["diseased", "cursed", "poisoned", "How much of the poison", "scorch"]) {
        assert!(narration.contains(expected), "no narration contains {expected:?}");
    }
}

#[test]
fn the_encounters_of_vs_the_horde_show_every_clause() {
    let narration = collect_narration("vs_the_horde", "A sea of goblins", 8)
        + collect_narration("vs_the_horde", "The burning gate", 8).as_str();
    let attacks = ["jammed", "glancing blow", "solid hit", "critical", "+d12", "shrug it off", "barbs"];
    for expected in attacks.into_iter().chain(["scattered in time", "caught unaware", "devastated", "2d12+5"]) {
        assert!(narration.contains(expected), "no narration contains {expected:?}");
    }
}

#[test]
fn each_setting_of_a_starter_changes_its_fight() {
    let settings = [
        ("basics", &["morale_dc=30"][..]),
        ("power_in_numbers", &["morale_dc=1", "attackers_per_target=1"]),
        ("vs_the_horde", &["unit_ac=30", "unit_hit_points=50", "unit_damage=1", "solid_hit=1", "volleys=one_in_all"]),
    ];
    for (name, settings) in settings {
        let simulate_rounds = |arguments: &str| {
            let command = format!("sim rulesets/starters/{name}.hrd --runs 30 --seed 1 --format json {arguments}");
            run_in_project(&command).parse_json()["rounds"]["mean"].as_f64().unwrap()
        };
        let baseline = simulate_rounds("");
        for setting in settings {
            assert_ne!(simulate_rounds(&format!("--set {setting}")), baseline, "{name}: {setting}");
        }
    }
}
