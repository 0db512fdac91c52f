//! Commands with several targets. Each expected value is worked out in a comment or from the dice after `@`.

use hordescript::session::CommandOutput;

use super::harness::SessionHarness;

/// A mage, whose turn is first, against 40 bandits who share an initiative. A bandit has 20 hp and saves at +1.
const AMBUSH: &str = r#"
use basics
creature mage = Hero {
  hp: 30, ac: 12, initiative: 20
  spells: [
    Spell { name: "frost ray", dc: 15, damage: 2d8 }
    Spell { name: "fireball", dc: 15, damage: 8d6, catches: 3, times: 3, harm: fire }
  ]
  attacks: [Attack { name: "staff", damage: 1d6 }]
}
creature squire = Hero { hp: 40, ac: 15, initiative: 15 }
creature thug = Monster { hp: 20, ac: 12, reflex: +1, initiative: 10, attacks: [Attack { name: "club", damage: 1d4 }] }
extend Hero {
  action flame_wave() {
    let room = 2
    for foe in foes(Body) {
      if room > 0 { room -= foe.endure(Spell { name: "wave", dc: 15, damage: 4d6, catches: 2 }, room) }
    }
  }
  action jab() { for foe in foes(Body).take(1) { foe.take_damage(1) } }
  action shove_all(victims: [Body], distance = 1) { for victim in victims { victim.take_damage(distance) } }
}
encounter "The ambush" { side heroes: mage, squire; side gang: 40 of thug }
"#;

fn start_fight(rules: &str) -> SessionHarness {
    let mut harness = SessionHarness::from_rules(rules);
    harness.execute_ok("next");
    harness
}

fn list_hp(harness: &SessionHarness, stem: &str, numbers: std::ops::RangeInclusive<u32>) -> Vec<i64> {
    numbers.map(|number| harness.get_hp(&format!("{stem}_{number}"))).collect()
}

/// Executes `line`, which must not prompt, and returns the lines of its table.
#[track_caller]
fn execute_for_table(harness: &mut SessionHarness, line: &str) -> Vec<String> {
    match harness.execute_with_replies(line, &[]) {
        Ok(CommandOutput::Targets(table)) => table.list_lines().iter().map(|cells| cells.join(" | ")).collect(),
        other => panic!("`{line}` gave {other:?}"),
    }
}

#[test]
fn a_number_damages_each_creature_of_a_list_and_one_undo_restores_them() {
    let mut harness = start_fight(AMBUSH);
    let before = harness.session.get_state().clone();
    assert_eq!(execute_for_table(&mut harness, "t3 to t6, t9 5"), ["thug 3 to thug 6, thug 9 |  | 20 → 15 hp (-5)"]);
    assert_eq!(list_hp(&harness, "thug", 2..=10), [20, 15, 15, 15, 15, 20, 20, 15, 20]);
    assert_eq!(harness.execute_ok("undo").session.get_state(), &before);
}

#[test]
fn dice_in_the_command_are_rolled_once() {
    let mut harness = start_fight(AMBUSH);
    harness.execute_ok("t1 to 3 2d6+1 @ 9").execute_ok("t2, t3 +1d4 @ 4");
    assert_eq!(list_hp(&harness, "thug", 1..=4), [11, 15, 15, 20]);
}

#[test]
fn area_damage_is_rolled_first_and_each_target_saves() {
    let mut harness = start_fight(AMBUSH);
    // 4 targets exceed `catches: 3`. A save halves 27 to 13. Without a name, the area spell is cast and not the ray.
    assert_eq!(
        execute_for_table(&mut harness, "cast t11 to t14 @ 27 14 15 21 2"),
        [
            "thug 11 | 14 vs 15, fails | 20 → 0 hp (-20) · out",
            "thug 12 | 15 vs 15, succeeds | 20 → 7 hp (-13)",
            "thug 13 | 21 vs 15, succeeds | 20 → 7 hp (-13)",
            "thug 14 | 2 vs 15, fails | 20 → 0 hp (-20) · out",
        ]
    );
    assert_eq!(list_hp(&harness, "thug", 10..=15), [20, 0, 7, 7, 0, 20]);
    assert_eq!(harness.evaluate_to_string("mage.spells_left.count"), "2");
    assert!(harness.session.get_state().snapshot.encounter.stats.is_empty());
}

#[test]
fn an_area_catches_a_named_ally() {
    let mut harness = start_fight(AMBUSH);
    harness.execute_ok("cast fireball t1, squire @ 18 20 3");
    assert_eq!((harness.get_hp("thug_1"), harness.get_hp("squire")), (20 - 9, 40 - 18));
}

#[test]
fn an_action_that_loops_over_foes_reaches_only_the_targets_and_shares_its_dice() {
    let mut harness = start_fight(AMBUSH);
    harness.execute_ok("flame_wave t5 to t7 @ 12 2 20 3");
    assert_eq!(list_hp(&harness, "thug", 1..=8), [20, 20, 20, 20, 8, 14, 8, 20]);
}

#[test]
fn a_named_horde_leaves_room_for_the_other_targets() {
    let horde = "use vs_the_horde\ncreature mob = Horde { size: 2, ac: 10, damage: 1d6, initiative: 1 }";
    let mut harness = start_fight(&AMBUSH.replace("use basics", horde).replace("40 of thug", "mob, 2 of thug"));
    // The horde fails by 1 and takes the roll, which is 10. One thug fails and one saves.
    harness.execute_ok("flame_wave mob, t1, t2 @ 10 14 2 20");
    assert_eq!((harness.get_hp("mob"), list_hp(&harness, "thug", 1..=2)), (190, vec![10, 15]));
}

#[test]
fn targets_past_the_limit_of_an_action_are_marked() {
    let table = execute_for_table(&mut start_fight(AMBUSH), "jab t5 to t7");
    assert_eq!(table, ["thug 5 |  | 20 → 19 hp (-1)", "thug 6, thug 7 |  | not reached by the rules"]);
}

#[test]
fn a_list_parameter_takes_the_targets() {
    let mut harness = start_fight(AMBUSH);
    harness.execute_ok("shove_all t1, t3 4").execute_ok("shove_all t2");
    assert_eq!(list_hp(&harness, "thug", 1..=4), [16, 19, 16, 20]);
}

#[test]
fn each_target_saves_for_half_of_typed_damage() {
    let mut harness = start_fight(AMBUSH);
    harness.execute_ok("t1 to t3 half 15 13 fire @ 12 13 20");
    assert_eq!(list_hp(&harness, "thug", 1..=3), [5, 13, 13]);
}

#[test]
fn all_selects_by_entry_side_or_kind_and_skips_copies_that_are_out() {
    let mut harness = start_fight(AMBUSH);
    harness.execute_ok("t2 20");
    assert_eq!(execute_for_table(&mut harness, "all thugs gain prone"), ["thug 1, thug 3 to thug 40 |  | prone"]);
    assert_eq!(execute_for_table(&mut harness, "all heroes hp"), ["mage |  | 30", "squire |  | 40"]);
    harness.execute_ok("all monsters -1").execute_ok("all gang -2").execute_ok("remove t39 to t40");
    assert_eq!(list_hp(&harness, "thug", 1..=3), [17, 0, 17]);
    assert_eq!(harness.session.get_turn_order().len(), 40);
}

#[test]
fn invalid_lists_are_rejected_with_their_cause() {
    let mut harness = start_fight(AMBUSH);
    harness.execute_ok("t1, t2 20");
    for (line, expected) in [
        ("t3 to t99 5", "no creature in the fight called `t99`"),
        ("thug 5", "`thug` could be `thug_1`, `thug_2`"),
        ("t3, t99 5", "no creature in the fight called `t99`"),
        ("all orcs 5", "no side, creature or kind called `orcs`"),
        ("mage to t3 5", "different sides"),
        ("t1 to t2 5", "every creature in `t1 to t2` is out"),
        ("t3 to t5", "need a number, an action or a stat"),
        ("attack t3, t4", "`attack` takes one target"),
        ("cast t3, t4 frost", "frost ray takes one target"),
        ("cast t3, t4 @ 49", "8d6 makes 8 to 48, not 49"),
    ] {
        let error = harness.expect_rejected(line);
        assert!(error.contains(expected), "`{line}` gave {error}");
    }
}

#[test]
fn questions_about_each_foe_become_one_prompt() {
    let mut harness = start_fight(AMBUSH);
    harness.execute_with_replies("cast t5 fireball @ 10 2 2 2", &["t30, t40"]).unwrap();
    assert_eq!(harness.prompts.len(), 1);
    assert_eq!(harness.prompts[0].0, "Who is in the area too? (names, all or none)");
    let damaged: Vec<u32> = (1..=40).filter(|number| harness.get_hp(&format!("thug_{number}")) == 10).collect();
    assert_eq!(damaged, [5, 30, 40]);

    // The default is what the rules would do alone: the first two other foes.
    harness.execute_with_replies("cast t5 fireball @ 8 2 2 2", &[""]).unwrap();
    assert_eq!(list_hp(&harness, "thug", 1..=5), [12, 12, 20, 20, 2]);
    // `no` answers for the first creature only.
    harness.execute_with_replies("cast t9 fireball @ 8 2 2", &["no", "t3"]).unwrap();
    assert_eq!(list_hp(&harness, "thug", 1..=4), [12, 12, 12, 20]);
}

#[test]
fn signed_amounts_hurt_and_heal() {
    let mut harness = start_fight(AMBUSH);
    harness.execute_ok("t1 -8").execute_ok("t1 +3").execute_ok("-5").execute_ok("+2");
    assert_eq!((harness.get_hp("thug_1"), harness.get_hp("mage")), (15, 27));
    // The yard's rules triple fire, and have no `heal`, so `+5` adds to the first pool.
    let mut harness = SessionHarness::start_yard_fight();
    harness.execute_ok("bram -4 fire").execute_ok("bram +5");
    assert_eq!(harness.get_hp("bram"), 30 - 12 + 5);
}

#[test]
fn dnd5e_spells_take_their_named_targets() {
    let mut harness = start_fight(
        "use bestiary\ncreature cleo = Wizard { level: 5, initiative: 30 }\n\
         encounter \"Ogres\" { side heroes: cleo; side foes: 12 of ogre }",
    );
    // An ogre has 59 hp and saves at -1 against DC 15.
    harness.execute_ok("cast o9 to o12 @ 28 14 15 3 19");
    assert_eq!(list_hp(&harness, "ogre", 8..=12), [59, 31, 45, 31, 45]);
    assert_eq!(harness.evaluate_to_string("cleo.slots_left"), "[4, 3, 1]");
    // The three darts go to the targets in turn.
    harness.execute_ok("cast o1, o2 magic_missile @ 2 3 5");
    assert_eq!(list_hp(&harness, "ogre", 1..=3), [59 - 2 - 5, 59 - 3, 59]);
}

#[test]
fn completion_follows_a_list() {
    let harness = start_fight(AMBUSH);
    let complete = |line: &str| harness.session.complete_line(line).1;
    assert_eq!(complete("all "), ["gang", "heroes", "thugs"]);
    assert_eq!(complete("t1, sq"), ["squire"]);
    assert_eq!(complete("t1 to thug_4"), ["thug_4", "thug_40"]);
    assert_eq!(complete("all thugs gain pr"), ["prone"]);
    assert_eq!(complete("cast t1 to t4 f"), ["fireball", "frost_ray"]);
}
