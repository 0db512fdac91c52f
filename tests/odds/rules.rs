//! Exact odds of queries on rules.

use hordescript::dice::{Budget, LimitExceeded};
use hordescript::eval::{NoDice, ScriptedDice, SeededDice, Vm};
use hordescript::odds::{self, OddsError};
use hordescript::value::Value;
use num_bigint::BigInt;
use num_rational::BigRational;
use num_traits::{Pow, ToPrimitive};

use crate::common::TestDirectory;
use crate::odds::brute_force::{enumerate_outcomes, make_fraction};
use crate::odds::query::{Query, assert_close};

const DUEL: &str = r#"
condition dazed
stat alarm = 0
kind Body {
  pool hp
  stat wounds = 0
  initiative roll(d2)
  out when hp == 0
  skips when self is dazed
  on hp(was, now) { wounds += 1 }
  turn { foes(Body).first.hp -= roll(d2 - 1) }
}
creature ana = Body { hp: 2 }
creature bo = Body { hp: 3 }
encounter "Duel" {
  side left: ana
  side right: bo
  rounds 4
}
"#;

/// Asserts that the exact odds of `text`, with and without narration, and its `average` match an enumeration of every
/// sequence of faces.
#[track_caller]
pub fn assert_matches_brute_force(rules: &str, text: &str) {
    let mut query = Query::new(rules, text);
    let evaluate = |vm: &Vm<'_>, faces: &mut _| query.evaluate_once(vm, faces).map(|value| value.to_string());
    let expected = query.with_plain_vm(|vm| enumerate_outcomes(usize::MAX, |faces| evaluate(vm, faces)));
    assert!(expected.len() > 1, "{text} is no test of odds");
    for narrated in [true, false] {
        query.narrated = narrated;
        let odds = query.compute_odds();
        assert_eq!((odds.outcomes.len(), odds.unexplored), (expected.len(), 0.0), "{text}");
        odds.outcomes
            .iter()
            .for_each(|(value, chance)| assert_close(*chance, expected[&value.to_string()].to_f64().unwrap()));
    }
    let parse_number = |value: &str| value.replace("true", "1").replace("false", "0").parse::<BigRational>().ok();
    let mean: Option<BigRational> = expected.iter().map(|(value, chance)| Some(parse_number(value)? * chance)).sum();
    if let Some(mean) = mean.filter(|_| query.with_vm(|vm| vm.clone().create_cast(&mut NoDice).is_ok())) {
        assert_eq!(query.compute_exact_mean(&mut NoDice).unwrap(), mean, "{text}");
    }
}

#[test]
fn expressions_match_brute_force() {
    for text in [
        "roll(d4) * roll(d4) - roll(2d3kh1)",
        "roll(d6) / roll(d4 + 1) - 1",
        "roll((roll(d3))d3)",
        "roll(d4) + 9000000000",
        "{ let swing = check d3 - 2d4kh1 + d2 vs 0; [swing.natural, swing.total, swing.margin] }",
        r#""{roll(d2)} and {[1, 1, 2].random}""#,
        r#"ask("How many?", roll(d3)) * 2"#,
    ] {
        assert_matches_brute_force("", text);
    }
}

#[test]
fn ordered_and_unordered_faces_match_brute_force() {
    for text in [
        "faces(3d3kh2 + d2)",
        "faces(4d3).where(it >= 2).count",
        "faces(4d3).where(it >= 2).take(1)",
        "faces(3d3ro1 + 2d2).sorted",
        "faces(4d3dl1).map(it * it).sum",
        "faces(3d4).highest(mod(it, 2))",
        "faces(3d3).sorted(floor(it / 2))",
        "faces(3d3).random",
        "{ let pool = faces(4d3); pool.highest * pool.where(it == pool.lowest).count }",
        "{ let pool = faces(3d3); let copy = pool; pool.sum * 10 + copy.last }",
        "{ let total = 0; for face in faces(3d2) { total = total * 2 + face }; total }",
    ] {
        assert_matches_brute_force("", text);
    }
    assert_matches_brute_force(
        "stat tally = 0\naction note(n: Number) -> Number { tally = tally * 3 + n; tally }",
        "faces(3d3).sum(note(it))",
    );
}

#[test]
fn loops_match_brute_force() {
    for text in [
        "{ let total = 0; repeat 5 { total = min(4, total + roll(d3 - 1)) }; total }",
        "{ for tries in 1 to 6 { if roll(d3) == 1 { return tries } }; 0 }",
        "{ let total = 0; for step in 1 to 6 { total = mod(total + step * roll(d2), 3) }; total }",
        "{ let total = 0; for step in 1 to 6 { if roll(d2) == 1 { continue }; if step > total + 3 { break }; total += 1 }; total }",
        "{ let total = 0; repeat roll(d3) { repeat roll(d2) { total = mod(total + roll(d2), 3) } }; total }",
        "{ let last = 0; for a in 1 to 3 { for b in a to 3 { if roll(d2) == 1 { last = a * b } } }; last }",
        "(1 to roll(d3) + 4).where(roll(d2) == 1).map(it * it).sum",
        "{ let hits = 0; repeat 5 { if roll(d2) > 1 + hits * chance(roll(d4) == 1) { hits += 1 } }; hits }",
    ] {
        assert_matches_brute_force("", text);
    }
}

#[test]
fn recursive_rules_match_brute_force() {
    let rules = "rule split(depth: Number) -> Number {
        let total = 1
        if depth > 0 { for branch in 1 to roll(d2) { if roll(d2) == 1 { total += branch * split(depth - 1) } } }
        total
    }";
    assert_matches_brute_force(rules, "split(2)");
}

#[test]
fn whole_fights_match_brute_force() {
    assert_matches_brute_force(DUEL, "fight()");
    assert_matches_brute_force(DUEL, "{ fight(); round * 100 + ana.wounds * 10 + bo.hp }");
    assert_matches_brute_force(DUEL, "{ repeat 2 { play_round() }; bo.turn(); all(Body).lowest(it.hp) }");
}

#[test]
fn fights_that_read_the_round_or_initiative() {
    for extra in [
        "on round_end { if round == 3 { bo.hp -= 1 } }",
        "extend Body { override turn { foes(Body).first.hp -= if roll(d2) == 1 { 0 } else { mod(round, 2) } } }",
        "extend Body { override turn { foes(Body).first.hp -= roll(d2 - 1) * initiative } }",
        "on round_end { ana.initiative = 1 }",
        "on round_end { alarm += bo.initiative }",
        "on turn_end(who) { if who.name == ana.name and alarm == 0 and bo.hp == 2 { alarm = 1; ana.acted = false } }",
        "on round_start { if bo.hp == 2 { end \"truce\" } }",
    ] {
        assert_matches_brute_force(
            &format!("{DUEL}{extra}"),
            "{ let outcome = fight(); \"{outcome} {round} {alarm} {ana.hp} {bo.hp}\" }",
        );
    }
}

#[test]
fn timers_match_brute_force() {
    for duration in ["turns: 1", "turns: 2", "rounds: 1", "rounds: 2"] {
        let extra = format!("extend Body {{ on wounds(was, now) {{ self.gain(dazed, {duration}) }} }}");
        assert_matches_brute_force(&format!("{DUEL}{extra}"), "{ fight(); round * 100 + ana.hp * 10 + bo.hp }");
    }
}

#[test]
fn handlers_that_roll() {
    let extra = "extend Body {
        on hp(was, now) { if roll(d2) == 1 { alarm += was } }
        on wounds(was, now) { if now < 3 and roll(d2) == 2 { hp -= 1 } }
    }";
    assert_matches_brute_force(&format!("{DUEL}{extra}"), "{ bo.hp -= roll(d2); ana.hp -= 1; [alarm, ana.hp, bo.hp] }");
}

#[test]
fn stats_of_any_size() {
    let query = "{ repeat 3 { alarm = alarm * 100000 - roll(d3); bo.wounds = -alarm }; alarm - bo.wounds }";
    assert_matches_brute_force(DUEL, query);
}

#[test]
fn spawns_match_brute_force() {
    let extra = "creature imp = Body { hp: d2 }
        on round_end { if round == 1 and roll(d2) == 1 { spawn imp beside ana } }";
    let rules = format!("{DUEL}{extra}").replace("rounds 4", "rounds 3");
    assert_matches_brute_force(&rules, "{ fight(); all(Body).map(it.hp) }");
    assert_matches_brute_force(&rules, "{ play_round(); all(Body).random }");
}

#[test]
fn rolls_during_creature_creation_match_brute_force() {
    let rules = DUEL.replace("hp: 3", "hp: d2 + 1").replace("side right: bo", "side right: d2 of bo");
    assert_matches_brute_force(&rules, "all(Body).map(it.hp)");
    assert_matches_brute_force(&rules, "{ play_round(); all(Body).sum(it.hp) }");
}

#[test]
fn hooks_match_brute_force() {
    let extra = r#"
        action hurt(who: Body, amount: Number) { who.hp -= amount + roll(d2 - 1) }
        hook before hurt { if roll("d2") == 2 { amount = faces("2d2")[1] - 1; } }
        hook rule burst(most: Number) -> Number { let n = 0; while n < most && roll("d3") > 1 { n += 1; } n }
        hook action brawl() { if roll("d2") == 1 { hurt(bo, 1); } }
    "#;
    let rules = format!("{DUEL}{extra}");
    assert_matches_brute_force(&rules, "{ repeat 2 { hurt(bo, 1) }; bo.hp }");
    assert_matches_brute_force(
        &rules,
        "{ let total = 0; for most in 1 to 2 { total = max(total, burst(most)) }; total }",
    );
    assert_matches_brute_force(&rules, "{ brawl(); bo.wounds + burst(1) }");
    let round_dependent_hook = r#"extend Body { override hook turn { let foe = self.foes("Body")[0]; foe.hp -= (roll("d2") - 1) * (round % 2); } }"#;
    assert_matches_brute_force(
        &format!("{DUEL}{round_dependent_hook}").replace("rounds 4", "rounds 3").replace("roll(d2)", "0"),
        "{ fight(); [round, ana.hp, bo.hp] }",
    );
}

#[test]
fn rolls_inside_an_expected_refusal() {
    let test = r#"
        action doomed() { ana.hp -= roll(d2); bo.hp -= roll(d2); require false, "no" }
        test "they are undone" {
            expect average({ repeat 3 { expect refused { doomed() }; bo.hp -= roll(d2 - 1) }; bo.hp }) == 3/2
        }
    "#;
    TestDirectory::with_file("duel.hrd", format!("{DUEL}{test}")).run_command("test duel.hrd").expect_success();
}

#[test]
fn a_path_whose_exits_read_a_counter() {
    let rules = r#"
        kind Ground extends Square { }
        encounter "Field" {
          map {
            "..."
            "..."
            else => Ground { }
          }
        }
    "#;
    let walk = "square(1, roll(d2)).path(square(3, 1), ground => ground.sides.where(next => next.x + next.y != blocked)).count";
    assert_matches_brute_force(
        rules,
        &format!("{{ let most = 0; for blocked in 1 to 6 {{ most = mod(most + {walk}, 4) }}; most }}"),
    );
}

#[test]
fn a_longer_fight_matches_sampling() {
    let rules = DUEL.replace("hp: 2", "hp: 12").replace("hp: 3", "hp: 14").replace("rounds 4", "rounds 12");
    let rules = rules
        .replace("roll(d2 - 1)", "roll(d4! - 1)")
        .replace("roll(d2)", "roll(d20)")
        .replace("wounds += 1", "alarm = 1");
    let query = Query::new(&rules, r#"fight() == "left""#);
    let (odds, trials) = (query.compute_odds(), 8_000);
    let won = |vm: &Vm<'_>, trial| query.evaluate_once(vm, &mut SeededDice::new(1, trial)) == Ok(Value::Bool(true));
    let rate = query.with_plain_vm(|vm| (0..trials).filter(|&trial| won(vm, trial)).count()) as f64 / trials as f64;
    assert!(
        (odds.compute_mean().unwrap() - rate).abs() < 4.0 * 0.5 / (trials as f64).sqrt(),
        "{odds:?} against {rate}"
    );
    assert!((1e-30..1e-12).contains(&odds.unexplored));
}

#[test]
fn many_exploding_rolls_leave_as_little_unexplored_as_one() {
    let odds =
        Query::new("", "{ let best = 0; repeat 1000 { best = max(best, min(3, roll(d2!))) }; best }").compute_odds();
    assert!((1e-30..1e-12).contains(&odds.unexplored), "{}", odds.unexplored);
    assert_close(odds.outcomes.iter().map(|(_, chance)| chance).sum::<f64>() + odds.unexplored, 1.0);
}

#[test]
fn user_defined_explosions_are_explored_like_built_in_ones() {
    let rules = r#"
        rule streak() -> Number { if roll(d2) == 1 { 0 } else { 1 + streak() } }
        hook rule run() -> Number { let n = 0; while roll("d2") == 2 { n += 1; } n }
    "#;
    for text in ["streak()", "run()"] {
        let odds = Query::new(rules, text).compute_odds();
        assert_eq!(odds.outcomes[3], (Value::Number(3), 1.0 / 16.0));
        assert!((odds.compute_mean().unwrap() - 1.0).abs() < 1e-12 && odds.unexplored > 0.0 && odds.unexplored < 1e-12);
    }
}

#[test]
fn large_dice_pool_is_enumerated_without_permutations() {
    let odds = Query::new("", "faces(12d6).where(it >= 5).count").compute_odds();
    assert_close(odds.outcomes[1].1, 12.0 / 3.0 * (2.0_f64 / 3.0).powi(11));
    assert_close(odds.compute_mean().unwrap(), 4.0);
}

#[test]
fn later_loop_iterations_are_cheap() {
    let text = "{ let at = 0; repeat 100 { at = mod(at + roll(d20), 20) }; at }";
    let budget = Budget { work: 3_000_000, states: 100, ..Budget::default() };
    let odds = Query::new("", text).compute_odds_within(budget).unwrap();
    odds.outcomes.iter().for_each(|&(_, chance)| assert_close(chance, 0.05));
}

#[test]
fn initiatives_with_the_same_order_merge_into_one_state() {
    let rules = DUEL.replace("roll(d2)", "roll(d20)").replace("rounds 4", "rounds 30");
    Query::new(&rules, "fight()").compute_odds_within(Budget { states: 1_000, ..Budget::default() }).unwrap();
}

#[test]
fn a_chance_is_exact_at_any_size() {
    let all_sixes = Query::new("", "roll(100d6) == 600").compute_exact_mean(&mut NoDice).unwrap();
    assert_eq!(all_sixes, BigRational::new(1.into(), Pow::pow(BigInt::from(6), 100_u32)));
    assert_eq!(Query::new("", "roll(40d10kh15) - 1000").compute_exact_mean(&mut NoDice).unwrap(), {
        hordescript::syntax::parse_dice("40d10kh15-1000").unwrap().compute_mean(&mut 0).unwrap()
    });
}

#[test]
fn average_starts_from_the_cast_as_it_was_rolled() {
    let query = Query::new(&DUEL.replace("hp: 3", "hp: d6"), "{ bo.hp -= roll(d4); bo.hp }");
    let mut dice = ScriptedDice { faces: [3].into(), ..ScriptedDice::default() };
    assert_eq!(query.compute_exact_mean(&mut dice).unwrap(), make_fraction(3, 4));
}

#[test]
fn odds_from_the_current_state_do_not_mutate_it() {
    let query = Query::new(DUEL, "{ bo.hp -= roll(d2); bo.hp }");
    query.with_vm(|vm| {
        let mut vm = vm.clone();
        vm.create_cast(&mut NoDice).unwrap();
        let mut dice = ScriptedDice { faces: [1, 1].into(), ..ScriptedDice::default() };
        assert_eq!(vm.call_function(&mut dice, query.function, &[]), Ok(2));
        let odds = odds::compute_odds_from_state(&vm, query.function, &[], Budget::default()).unwrap();
        assert_eq!(odds.outcomes, [(Value::Number(0), 0.5), (Value::Number(1), 0.5)]);
        assert_eq!(vm.call_function(&mut dice, query.function, &[]), Ok(1));
    });
}

#[test]
fn average_rejects_explosions_and_suggests_odds() {
    let error = Query::new("", "roll(2d6!)").compute_exact_mean(&mut NoDice).unwrap_err();
    assert!(error.message.contains("`2d6!` explodes") && error.help.unwrap().contains("hordescript odds"));
}

#[test]
fn runtime_error_on_the_rarest_path_is_reported() {
    let Err(OddsError::Runtime(error)) =
        Query::new("", "1 / (roll(100d6) - 100)").compute_odds_within(Budget::default())
    else {
        panic!("all ones divide by zero")
    };
    assert_eq!(error.message, "this divides by zero");
}

#[test]
fn reports_each_exceeded_limit() {
    let (query, default_budget) = (Query::new("", "[roll(d20), roll(d20), roll(d20)]"), Budget::default());
    for (budget, limit) in [
        (Budget { states: 1_000, ..default_budget }, LimitExceeded::States),
        (Budget { bytes: 100_000, ..default_budget }, LimitExceeded::Bytes),
        (Budget { work: 100_000, ..default_budget }, LimitExceeded::Work),
    ] {
        assert_eq!(query.compute_odds_within(budget).unwrap_err(), OddsError::LimitExceeded(limit));
    }
}
