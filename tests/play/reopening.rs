//! `add` after the end of a fight.

use super::harness::SessionHarness;

const RULES: &str = r#"
stat rest_count = 0
kind Body {
  pool hp
  out when hp == 0
  action take_damage(amount: Number) { hp -= amount }
}
creature ana = Body { hp: 50, initiative: 20 }
creature rat = Body { hp: 5, initiative: 10 }
encounter "The cellar" { side heroes: ana; side vermin: 1 of rat }
encounter "The attic" { side heroes: ana; side vermin: 2 of rat }
"#;

fn get_outcome(harness: &SessionHarness) -> Option<&str> {
    harness.session.get_state().snapshot.outcome.as_deref()
}

#[test]
fn add_reopens_a_won_fight() {
    let mut harness = SessionHarness::from_rules(RULES);
    assert_eq!(get_outcome(harness.execute_ok("next").execute_ok("rat_1 5").execute_ok("next")), Some("heroes"));
    assert_eq!(get_outcome(harness.execute_ok("add rat")), None);
    assert_eq!(harness.execute_ok("next").get_active_creature_id(), "rat_2");
    assert_eq!(get_outcome(harness.execute_ok("rat_2 5").execute_ok("next")), Some("heroes"));
    assert_eq!(get_outcome(harness.execute_ok("undo 4")), Some("heroes"));
}

#[test]
fn the_body_of_an_adventure_does_not_run_again_after_a_reopened_fight() {
    let adventure =
        r#"adventure "The house" { fight("The cellar"); rest_count += 1; fight("The attic"); rest_count += 10 }"#;
    let mut harness = SessionHarness::from_rules(&format!("{RULES}{adventure}"));
    let get_fight = |harness: &SessionHarness| {
        harness.session.get_adventure_progress().map(|progress| (progress.number, progress.has_started))
    };
    assert_eq!(get_fight(harness.execute_ok("next").execute_ok("rat_1 5").execute_ok("next")), Some((2, false)));
    assert_eq!(get_fight(harness.execute_ok("add rat").execute_ok("next")), Some((1, true)));
    assert_eq!(get_fight(harness.execute_ok("all rats 5").execute_ok("next")), Some((2, false)));
    assert_eq!(harness.evaluate_to_string("rest_count"), "1");

    assert_eq!(get_outcome(harness.execute_ok("next").execute_ok("all rats 5").execute_ok("next")), Some("heroes"));
    assert_eq!(get_outcome(harness.execute_ok("add rat").execute_ok("next")), None);
    assert_eq!(get_outcome(harness.execute_ok("all rats 5").execute_ok("next")), Some("heroes"));
    assert_eq!(harness.evaluate_to_string("rest_count"), "11");
}
