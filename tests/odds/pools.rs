//! Lazy pools, streamed dice and memoized calls. Expected values are from brute force or from the formulas beside them.

use hordescript::dice::{Budget, LimitExceeded};
use hordescript::odds::OddsError;
use hordescript::value::RuntimeError;

use crate::common::TestDirectory;
use crate::odds::query::{Query, assert_close};
use crate::odds::rules::assert_matches_brute_force;

/// Returns the mean of `text`, within a hundredth of the default work.
#[track_caller]
fn compute_mean(rules: &str, text: &str) -> f64 {
    let budget = Budget { work: Budget::default().work / 100, ..Budget::default() };
    Query::new(rules, text).compute_odds_within(budget).unwrap().compute_mean().unwrap()
}

#[track_caller]
fn compute_error(rules: &str, text: &str) -> Box<RuntimeError> {
    match Query::new(rules, text).compute_odds_within(Budget::default()) {
        Err(OddsError::Runtime(error)) => error,
        other => panic!("{other:?} is not a runtime error"),
    }
}

#[test]
fn large_pools_are_not_enumerated() {
    assert_close(compute_mean("", "faces(1000d20).where(it >= 12).count"), 450.0);
    assert_close(compute_mean("", "faces(30d20).sum(it * it)"), 30.0 * 143.5);
    assert_close(compute_mean("", "faces(21d100).sorted.at(11)"), 50.5);
    assert_close(compute_mean("", "faces(30d20).contains(20)"), 1.0 - 0.95_f64.powi(30));
    // The highest of n dice is the sum, over each face, of the chance that some die reaches it.
    let highest: f64 = (0..20).map(|below| 1.0 - (f64::from(below) / 20.0).powi(50)).sum();
    assert_close(compute_mean("", "faces(50d20).highest"), highest);
    // Each of the 20 faces is missing with probability 0.95^20.
    let distinct_faces = "{ let dice = faces(20d20); (1 to 20).where(dice.contains(it)).count }";
    assert_close(compute_mean("", distinct_faces), 20.0 * (1.0 - 0.95_f64.powi(20)));
}

#[test]
fn checks_records_and_fractions_form_pools() {
    let attacks = "let swings = (1 to 40).map(check d20 + 4 vs 16)";
    let damage = "swings.where(it.success).count + swings.where(it.natural == 20).count";
    assert_close(compute_mean("", &format!("{{ {attacks}; {damage} }}")), 40.0 * (0.45 + 0.05));
    let rules =
        "record Face { hits = 0; boons = 0 }\nrule sides = [Face { }, Face { hits: 1 }, Face { hits: 1, boons: 2 }]";
    for text in [
        "{ let dice = (1 to 4).map(sides.random); 10 * dice.sum(it.hits) + dice.where(it == Face { }).count }",
        "{ let dice = (1 to 3).map(sides.random).without(Face { hits: 1 }); dice.contains(Face { hits: 1 }) }",
        "{ let halves = faces(3d4).map(it / 2); halves.where(it > 1).count * halves.sum + halves.highest }",
    ] {
        assert_matches_brute_force(rules, text);
    }
}

#[test]
fn a_loop_that_changes_the_state_takes_one_die_at_a_time() {
    let rules = "kind Hero { stat ac = 16; pool hp }\ncreature ana = Hero { hp: 100 }";
    for attack in [
        "for face in faces(10d20) { if face + 4 >= ana.ac { ana.hp -= roll(d6) } }",
        "let dice = faces(10d20); for face in dice.where(it + 4 >= ana.ac) { ana.hp -= roll(d6) }",
    ] {
        assert_close(compute_mean(rules, &format!("{{ {attack}; ana.hp.lost }}")), 10.0 * 0.45 * 3.5);
    }
}

#[test]
fn a_filter_sees_the_state_from_before_its_loop() {
    for text in [
        "{ for face in faces(3d3).where(it > tally + 1) { tally += 1 }; tally }",
        "{ let floor = 0; for face in faces(3d3).map(it + floor) { floor = floor * 2 + face }; floor }",
        "{ let dice = faces(3d3); let high = dice.where(it > tally); tally = 2; 10 * high.count + dice.sum }",
    ] {
        assert_matches_brute_force("stat tally = 0", text);
    }
}

#[test]
fn chance_reads_a_pool_as_it_was_rolled() {
    assert_matches_brute_force("", "{ let dice = faces(3d3); chance(dice.highest > roll(d3)) * dice.lowest }");
    let test = r#"test "pool" { expect chance(faces(30d10).where(it >= 8).count == 0) == (7/10) ^ 30 }"#;
    TestDirectory::with_file("pool.hrd", test).run_command("test pool.hrd").expect_success();
}

#[test]
fn a_rare_read_of_a_forgotten_face_is_exact() {
    // No playout rolls exactly twenty sixes of thirty, so the plans forget the ones. Those are a fifth of the other ten.
    let text = "{
        let dice = faces(30d6)
        let is_read = dice.where(it == 1).count >= 0 and dice.where(it == 6).count == 20
        if is_read { dice.where(it == 1).count } else { 0 }
    }";
    assert_close(compute_mean("", text), 30_045_015.0 * 5.0_f64.powi(10) / 6.0_f64.powi(30) * 2.0);
}

#[test]
fn a_face_that_is_ruled_out_raises_no_error() {
    assert_matches_brute_force(
        "",
        "{ let dice = faces(3d3); if dice.contains(1) { 0 } else { dice.sum(floor(6 / (it - 1))) } }",
    );
    assert_matches_brute_force("", "{ let dice = faces(3d3).where(it > 2); dice.where(it >= dice.highest).count }");
}

#[test]
fn errors_of_pools_are_those_of_lists() {
    assert_eq!(
        compute_error("", "faces(40d6).where(it > 5).highest").message,
        compute_error("", "(1 to 0).highest").message
    );
    assert_eq!(
        compute_error("", "faces(40d6).sorted.at(41)").message,
        "this list has 40 items, so there is no item 41"
    );
    assert_eq!(compute_error("", "faces(40d6).sum(floor(6 / (it - 1)))").message, "this divides by zero");
}

#[test]
fn an_error_in_a_memoized_call_has_its_whole_trace() {
    let rules = "rule ratio() { let total = 0; repeat 2 { total += floor(roll(d6) / roll(d6 - 1)) }; total }";
    let trace: Vec<String> = compute_error(rules, "1 + ratio()").trace.into_iter().map(|frame| frame.rule).collect();
    assert_eq!(trace, ["ratio", "question"]);
}

#[test]
fn recursion_with_several_calls_is_memoized() {
    // The gambler's ruin: a fair walk from 3 reaches 5 before 0 with probability 3/5.
    let walk = "rule wins(coins: Number) -> Bool {
        if coins == 0 or coins == 5 { coins == 5 } else if roll(d2) == 1 { wins(coins + 1) } else { wins(coins - 1) }
    }";
    assert!((compute_mean(walk, "wins(3)") - 0.6).abs() < 1e-12);
    // Each die has 1/3 offspring on average, so there are 1 / (1 - 1/3) dice.
    let branching = "rule count_dice() -> Number = if roll(d6) == 6 { 1 + count_dice() + count_dice() } else { 1 }";
    assert!((compute_mean(branching, "count_dice()") - 1.5).abs() < 1e-10);
    let race = "rule wins(mine: Number, yours: Number) -> Bool {
        if mine == 0 or yours == 0 { mine == 0 } else if roll(d2) == 1 { wins(mine - 1, yours) } else { wins(mine, yours - 1) }
    }";
    assert_close(compute_mean(race, "wins(20, 20)"), 0.5);
}

#[test]
fn recursion_without_end_is_an_error() {
    for rules in [
        "rule sink(depth: Number) -> Number = roll(d2 - 1) * 0 + sink(depth)",
        "rule sink(depth: Number) -> Number = roll(d1) + sink(depth + 1)",
    ] {
        assert!(compute_error(rules, "sink(0)").message.contains("256 deep"), "{rules}");
    }
}

#[test]
fn a_list_with_too_many_values_is_refused_at_once() {
    for text in ["faces(10d20)", "faces(30d20).sorted"] {
        let budget = Budget { work: 1_000_000, ..Budget::default() };
        assert_eq!(
            Query::new("", text).compute_odds_within(budget).unwrap_err(),
            OddsError::LimitExceeded(LimitExceeded::States)
        );
    }
}
