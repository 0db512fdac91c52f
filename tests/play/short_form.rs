//! The short form, and completion.

use crate::play::harness::SessionHarness;

#[test]
fn equivalent_short_forms_have_the_same_effect() {
    for line in [
        "rats.take_damage(6)",
        "ra.take_damage(6)",
        "rats take_damage 6",
        "rats take_damage(6)",
        "RATS take_d 6",
        "ra td 2 * 3",
        "ra 6",
        "ra 2 fire",
        "ra 2, harm: f",
        "ra 3 doub",
        "ra 3 doubled=yes",
        "ra take harm: plain amount: 6",
        "ra 2d6 @ 6",
        "ra hp -= 6",
        "ra hp 34",
        "set ra.hp = 34",
        "strike ra maul @ 15 6",
        "str ra sword @ 15 6",
    ] {
        assert_eq!(SessionHarness::start_yard_fight().execute_ok(line).get_hp("rats"), 34, "{line}");
    }
}

#[test]
fn receiver_defaults_to_the_active_creature() {
    let mut harness = SessionHarness::start_yard_fight();
    harness
        .execute_ok("take 5")
        .execute_ok("next")
        .execute_ok("hp -= 3")
        .execute_ok("g2 1")
        .execute_ok("goblin_1.hp -= speed - 13");
    assert_eq!(["ana", "bram", "goblin_1", "goblin_2"].map(|id| harness.get_hp(id)), [75, 27, 5, 6]);
    assert_eq!(harness.evaluate_to_string("hp"), "27");
    assert_eq!(harness.evaluate_to_string("ra mem"), "10");
}

#[test]
fn a_letter_is_a_command_unless_it_could_be_a_creature() {
    let mut harness = SessionHarness::start_yard_fight();
    assert_eq!(harness.execute_ok("n 2").get_active_creature_id(), "rats");
    assert!(harness.expect_rejected("a 5").starts_with("`a` could be `auto` or `ana`"));
    assert_eq!(harness.execute_ok("a take 5").get_hp("ana"), 75);
    assert_eq!(harness.execute_ok("a enem").get_active_creature_id(), "ana");
}

#[test]
fn prompts_for_missing_arguments() {
    let mut harness = SessionHarness::start_yard_fight();
    harness.execute_with_replies("rats take_damage", &["lots", "4"]).unwrap();
    assert_eq!(harness.get_hp("rats"), 36);
    assert!(harness.prompts[1].0.starts_with("`lots` is not valid for the `amount`"));
    harness.execute_ok("remove g1 g2").execute_with_replies("strike @ 15 3", &[""]).unwrap();
    assert_eq!(harness.get_hp("rats"), 33, "the only foe is the default");
}

#[test]
fn conditions_are_gained_and_lost() {
    let mut harness = SessionHarness::start_yard_fight();
    harness.execute_ok("bram gain daz 1 turn").execute_ok("ra gain prone").execute_ok("next");
    assert_eq!(harness.evaluate_to_string("br is dazed"), "true");
    harness.execute_ok("next");
    assert_eq!(harness.evaluate_to_string("bram is dazed or rats is not prone"), "false");
    harness.execute_ok("lose pr");
    assert!(harness.get_creature("rats").conditions.is_empty());
}

#[test]
fn invalid_or_rejected_command_leaves_the_state_unchanged() {
    let mut harness = SessionHarness::start_yard_fight();
    let lines = [
        "gob 5",
        "ratz 5",
        "rats take_dmage 5",
        "rats 5 ice",
        "rats 5 fire yes 9",
        "rats 5 heat: fire",
        "rats hp -5",
        "rats.hp -= 2d6",
        "rats.hpp",
        "overreach rats",
        "strike dragon",
        "strike rats @ 3",
        "rats 5 @ 3",
        "status @ 3",
        "rats gain sleepy",
        "undo 9",
        "redo",
        "next rubbish",
        "auto enemies",
        "dice maybe",
        "set toughnes_s = 3",
        "add 0 of goblin",
        "add dragon",
        "remove",
        "delay 18",
        "log please",
        "rats.hp -= (",
    ];
    let errors: String = lines.iter().map(|line| format!("{line}\n  {}\n", harness.expect_rejected(line))).collect();
    insta::assert_snapshot!(errors);
}

#[test]
fn completes_creatures_actions_and_choices() {
    let session = SessionHarness::start_yard_fight().session;
    let complete = |line: &str| session.complete_line(line).1.join(" ");
    assert_eq!(complete("go"), "goblin_1 goblin_2");
    assert_eq!(complete("st"), "status strike");
    assert_eq!(complete("ra take"), "take_damage");
    assert_eq!(complete("rats.mem"), "members");
    assert_eq!(complete("ra 5 "), "fire plain");
    assert_eq!(complete("ra 5 doubled: "), "no yes");
    assert_eq!(complete("strike r"), "rats");
    assert_eq!(complete("strike rats "), "maul short_sword");
    assert_eq!(complete("add 2 of goblin to e"), "enemies");
    assert_eq!(complete("set "), "toughness");
    assert_eq!(complete("bram gain "), "dazed prone");
    assert_eq!(session.complete_line("say \"é\" + bra"), (11, vec!["bram".into()]));
    assert_eq!(session.get_parameter_hint("ra 5 ").as_deref(), Some("[harm] [doubled]"));
}
