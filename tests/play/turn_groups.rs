//! Copies that share an initiative take one turn together.

use super::harness::SessionHarness;

const RULES: &str = r#"
kind Body {
  pool hp
  stat turns_begun = 0
  initiative roll(d20)
  out when hp == 0
  on turn_start { turns_begun += 1 }
  action take_damage(amount: Number) { hp -= amount }
  action strike(target: Body) { target.take_damage(roll(d6)) }
  turn { foes(Body).first.take_damage(1) }
}
creature ana = Body { hp: 50, initiative: 20 }
creature rat = Body { hp: 5, initiative: 10 }
creature bram = Body { hp: 50, initiative: 5 }
creature bat = Body { hp: 1 }
encounter "The cellar" { side heroes: ana, bram; side vermin: 4 of rat }
"#;

/// Starts the fight and opens the turn of the first rat.
fn start_group_turn() -> SessionHarness {
    let mut harness = SessionHarness::from_rules(RULES);
    harness.execute_ok("next 2");
    harness
}

#[test]
fn a_group_is_one_element_of_the_turn_order() {
    let harness = start_group_turn();
    assert_eq!(harness.session.list_turn_groups().iter().map(Vec::len).collect::<Vec<_>>(), [1, 4, 1]);
    assert_eq!(harness.session.list_active_group_ids(), ["rat_1", "rat_2", "rat_3", "rat_4"]);
}

#[test]
fn next_ends_the_turn_of_every_member() {
    let mut harness = start_group_turn();
    assert_eq!(harness.execute_ok("next").get_active_creature_id(), "bram");
    assert_eq!(harness.evaluate_to_string("all(Body).map(it.turns_begun)"), "[1, 1, 1, 1, 1, 1]");
    assert_eq!(harness.execute_ok("next 2").get_active_creature_id(), "rat_1");
    assert_eq!(harness.execute_ok("next r3").get_active_creature_id(), "rat_3");
}

#[test]
fn auto_plays_every_member_that_stands() {
    let mut harness = start_group_turn();
    assert_eq!(harness.execute_ok("r2 5").execute_ok("auto").get_active_creature_id(), "bram");
    assert_eq!(harness.get_hp("ana"), 50 - 3);
}

#[test]
fn the_action_of_a_member_opens_its_turn() {
    let mut harness = start_group_turn();
    assert_eq!(harness.execute_ok("r3 1").get_active_creature_id(), "rat_1");
    assert_eq!(harness.execute_ok("r2 strike ana @ 4").get_active_creature_id(), "rat_2");
    assert!(harness.session.get_open_turn().unwrap().is_taken);
    assert_eq!(harness.execute_ok("r3, r4 strike bram @ 2 6").get_active_creature_id(), "rat_4");
    assert_eq!((harness.get_hp("ana"), harness.get_hp("bram")), (46, 42));
    assert_eq!(harness.evaluate_to_string("rat_4.turns_begun"), "1");
}

#[test]
fn delay_moves_the_whole_group() {
    let mut harness = start_group_turn();
    assert_eq!(harness.execute_ok("delay").get_active_creature_id(), "bram");
    assert_eq!(harness.execute_ok("next").session.list_active_group_ids().len(), 4);
    assert_eq!(harness.execute_ok("next").get_active_creature_id(), "ana");
    assert_eq!(harness.evaluate_to_string("rat_1.turns_begun + rat_4.turns_begun"), "2");
}

#[test]
fn copies_that_are_added_together_share_one_roll() {
    let mut harness = start_group_turn();
    harness.execute_ok("dice ask").execute_with_replies("add 3 of bat to vermin together", &["7"]).unwrap();
    assert_eq!(["bat_1", "bat_2", "bat_3"].map(|id| harness.get_creature(id).initiative), [7; 3]);
    assert_eq!(harness.execute_ok("next").session.list_active_group_ids(), ["bat_1", "bat_2", "bat_3"]);
}

#[test]
fn next_refuses_a_creature_whose_turn_never_comes() {
    let mut harness = SessionHarness::from_rules("mwdpl_horde");
    assert!(harness.execute_ok("next").expect_rejected("next d1").contains("`dead_1` has no turn"));
}
