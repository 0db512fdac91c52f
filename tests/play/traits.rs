//! Creatures with traits, through `add`, `undo` and resuming.

use std::fs;

use crate::play::harness::SessionHarness;
use crate::play::pipe::PlayDirectory;

const RULES: &str = r#"
param hero_level = 1
kind Body { pool hp; out when hp == 0; action take_damage(amount: Number) { hp -= amount }; turn { } }
trait armored for Body {
  stat armor = 2
  override action take_damage(amount: Number) { base(amount - armor) }
}
trait rage for Body { pool rages = 2; stat grudges = [1]; action enrage() { rages -= 1 } }
kind Hero extends Body { stat level = hero_level; traits rage if level >= 5 }
kind Mob extends Body {
  stat size = 3
  stat hit_points: Number
  override pool hp = size * hit_points
  from member: Body { hit_points: member.hp.max }
  action hatch() { spawn Body { hp: 9, armor: 4, traits: [armored] }; spawn Body { hp: 9 } }
}
creature ana = Hero { hp: 20 }
creature crab = Body { hp: 5, traits: [armored] }
creature crabs = Mob from crab
encounter "Beach" { side heroes: ana; side vermin: crabs }
"#;

#[test]
fn added_creature_gets_the_traits_that_its_stats_grant() {
    let mut game = SessionHarness::from_rules(RULES);
    game.execute_ok("add ana with { level: 5 }").execute_ok("ana_2 enrage");
    assert_eq!(game.get_creature("ana_2").traits, ["rage"]);
    assert_eq!(game.evaluate_to_string("ana_2.rages"), "1");
    assert_eq!(game.execute_ok("undo").evaluate_to_string("ana_2.rages"), "2");
    assert_eq!(game.execute_ok("add crabs").execute_ok("crabs_2 5").get_hp("crabs_2"), 15 - 3);
}

#[test]
fn trait_that_is_not_granted_is_not_shown_and_stays_so() {
    let mut game = SessionHarness::from_rules(RULES);
    game.execute_ok("set hero_level = 9");
    let ana = game.get_creature("ana");
    assert!(
        ana.traits.is_empty() && !ana.stats.pools.contains_key("rages") && !ana.stats.stats.contains_key("grudges")
    );
    assert!(game.expect_rejected("ana.enrage()").contains("does not have the trait `rage`"));
    assert!(!game.expect_rejected("ana enrage").is_empty());
    assert_eq!(game.execute_ok("ana.grudges = [7]").evaluate_to_string("ana.grudges"), "[7]");
    assert_eq!(game.execute_ok("undo").evaluate_to_string("ana.grudges.count"), "0");
}

#[test]
fn spawned_creatures_keep_their_traits_in_a_saved_fight() {
    let directory = PlayDirectory::new();
    fs::write(directory.get_path("beach.hrd"), RULES).unwrap();
    directory.run_play_json("beach.hrd", "crabs hatch\nbody_1 5\n");
    let commands = "body_1 5\nbody_2 5\n[body_1.hp, body_2.hp, body_1.armor]\nundo 3\nbody_1.hp\n";
    let lines = directory.run_play_json("beach.fight", commands);
    assert_eq!([2, 4].map(|line| lines[line]["value"].to_string()), ["[7,4,4]", "9"]);
}

#[test]
fn add_lists_traits_and_their_stats() {
    let mut game = SessionHarness::from_rules(RULES);
    let before = game.session.get_state().clone();
    game.execute_ok("add 2 of ana with { traits: [armored], armor: 3, hp: 12 }").execute_ok("ana_2, ana_3, ana 5");
    assert_eq!(["ana_2", "ana_3", "ana"].map(|id| game.get_hp(id)), [12 - 2, 12 - 2, 20 - 5]);
    assert_eq!(game.execute_ok("undo 2").session.get_state(), &before);
    game.execute_ok("redo 2").execute_ok("add crab to vermin with { without_traits: [armored] }");
    assert_eq!(game.execute_ok("crab_1 4").get_hp("crab_1"), 5 - 4);
    assert!(game.expect_rejected("add ana with { traits: [winged] }").contains("`winged`"));
}

#[test]
fn added_traits_survive_resuming_and_reloading() {
    let directory = PlayDirectory::new();
    let path = directory.get_path("beach.hrd");
    fs::write(&path, RULES).unwrap();
    assert_eq!(directory.run_play("beach.hrd", "add ana with { traits: [armored] }\n").stderr, "");
    fs::write(&path, RULES.replace("amount - armor", "amount - 2 * armor")).unwrap();
    let output = directory.run_play("beach.fight", "ana_2 5\nreload\nana_2 5\n");
    assert!(output.stdout.contains("20 → 17 hp") && output.stdout.contains("17 → 16 hp"), "{output:?}");
}
