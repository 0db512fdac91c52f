//! The built-in commands of a play session.

use crate::play::harness::SessionHarness;

#[test]
fn undo_restores_what_a_pool_clamped() {
    let mut harness = SessionHarness::start_yard_fight();
    assert_eq!(harness.execute_ok("ana 50").execute_ok("ana 50").get_hp("ana"), 0);
    assert_eq!(harness.execute_ok("undo").get_hp("ana"), 30);
    assert!(!harness.get_creature("ana").out);
    assert_eq!(harness.execute_ok("redo").get_hp("ana"), 0);
    harness.execute_ok("u").execute_ok("ana 1");
    assert!(harness.expect_rejected("redo").starts_with("there is nothing to redo"));
}

#[test]
fn read_only_commands_add_no_history_step() {
    let mut harness = SessionHarness::start_yard_fight();
    harness
        .execute_ok("ra 5")
        .execute_ok("rats.hp")
        .execute_ok("status")
        .execute_ok("rats")
        .execute_ok("help")
        .execute_ok("ra ac 10");
    assert_eq!(harness.execute_ok("undo").get_hp("rats"), 40);
}

#[test]
fn next_and_auto_stop_at_their_limit() {
    let mut harness = SessionHarness::start_yard_fight();
    assert_eq!(harness.execute_ok("n").get_active_creature_id(), "bram");
    assert_eq!(harness.execute_ok("next g2").get_active_creature_id(), "goblin_2");
    assert_eq!(harness.execute_ok("next 3").get_active_creature_id(), "rats");
    assert_eq!(harness.execute_ok("auto @ 15 8").get_hp("ana"), 72);
    assert_eq!(
        (harness.execute_ok("auto enemies").get_active_creature_id().to_string(), harness.evaluate_to_string("round")),
        ("ana".into(), "3".into())
    );
    assert!(harness.execute_ok("auto all").session.get_state().snapshot.outcome.is_some());
}

#[test]
fn fight_ends_after_the_deciding_turn() {
    let mut harness = SessionHarness::start_yard_fight();
    assert!(!harness.execute_ok("ra 40").execute_ok("g1 7").session.is_decided());
    assert!(harness.execute_ok("g2 7").session.is_decided());
    assert_eq!(harness.execute_ok("next").session.get_state().snapshot.outcome.as_deref(), Some("heroes"));
}

#[test]
fn a_delayed_turn_starts_once_and_ends_once() {
    let mut harness = SessionHarness::start_yard_fight();
    assert_eq!(harness.execute_ok("ana gain dazed 1 turn").execute_ok("delay").get_active_creature_id(), "bram");
    assert_eq!(harness.execute_ok("next").get_active_creature_id(), "ana");
    assert_eq!(harness.execute_ok("delay g1").execute_ok("next").get_active_creature_id(), "goblin_1");
    assert_eq!(
        harness.execute_ok("next").get_active_creature_id(),
        "ana",
        "a tie would put her first, so she follows both goblins"
    );
    assert_eq!(harness.evaluate_to_string("[turns_begun, initiative, round]"), "[1, 4, 1]");
    assert!(harness.expect_rejected("delay").contains("last to act"));
    assert_eq!(harness.execute_ok("next ana").evaluate_to_string("[turns_begun, round]"), "[2, 2]");
    assert_eq!(harness.evaluate_to_string("ana is dazed"), "true");
    assert_eq!(harness.execute_ok("next").evaluate_to_string("ana is dazed"), "false");
}

#[test]
fn creatures_are_added_and_removed() {
    let mut harness = SessionHarness::start_yard_fight();
    harness
        .execute_ok("add 2 of goblin to heroes")
        .execute_ok("add goblin with { hp: 3, ac: 12 }")
        .execute_ok("add d4 goblins @ 1");
    let side = |harness: &SessionHarness, id| harness.get_creature(id).side.clone().unwrap_or_default();
    assert_eq!(["goblin_4", "goblin_5", "goblin_6"].map(|id| side(&harness, id)), ["heroes", "enemies", "enemies"]);
    assert_eq!((harness.get_hp("goblin_5"), harness.get_hp("goblin_6")), (3, 7));
    assert_eq!(harness.execute_ok("ana 9").execute_ok("remove ana").get_active_creature_id(), "bram");
    assert_eq!(harness.evaluate_to_string("all(Body).count"), "8");
    harness.execute_ok("add ana to enemies");
    assert_eq!((side(&harness, "ana"), harness.get_hp("ana")), ("enemies".into(), 71));
}

#[test]
fn a_creature_added_before_the_fight_rolls_initiative_once() {
    let mut harness = SessionHarness::from_rules("power_in_numbers");
    harness.execute_ok("dice ask").execute_ok("add guard to heroes").execute_ok("next @ 9 9 9 9 21 9");
    assert_eq!(harness.get_active_creature_id(), "guard_1");
    harness.execute_with_replies("add guard to heroes", &["7"]).unwrap();
    assert_eq!((harness.get_creature("guard_2").initiative, harness.get_active_creature_id()), (7, "guard_1"));
}

#[test]
fn say_statement_is_recorded_in_the_history() {
    assert_eq!(
        SessionHarness::start_yard_fight()
            .execute_ok("say \"It rains.\"")
            .session
            .get_history()
            .get_applied_steps()
            .len(),
        2
    );
}

#[test]
fn timer_survives_the_removal_of_its_source() {
    let mut harness = SessionHarness::start_yard_fight();
    harness.execute_ok("rats gain dazed 1 round").execute_ok("remove ana");
    assert_eq!(harness.evaluate_to_string("rats is dazed"), "true");
    assert_eq!(harness.execute_ok("next 5").evaluate_to_string("rats is dazed"), "false");
}

#[test]
fn coordinates_select_a_square_or_its_occupant() {
    let mut harness = SessionHarness::from_rules("mwdpl_horde");
    assert!(harness.expect_rejected("add dead").contains("needs a place on the map"));
    let coordinates = harness.evaluate_to_string("[ana.at.x + 1, ana.at.y]").replace(['[', ']'], "");
    harness.execute_ok(&format!("add dead at {coordinates}")).execute_ok(&format!("ana attack {coordinates} @ _"));
    let first_event = format!("{:?}", harness.session.get_history().get_applied_steps().last().unwrap().events[0]);
    let newest =
        harness.session.get_state().snapshot.creatures.iter().rfind(|(_, creature)| creature.side.is_some()).unwrap().0;
    assert!(first_event.contains(&format!("{newest:?}")), "{first_event}");
}

#[test]
fn set_affects_the_fight_in_progress() {
    let mut harness = SessionHarness::start_yard_fight();
    harness.execute_ok("ra 9").execute_ok("set toughness = 6").execute_ok("set tou = 5");
    assert_eq!(harness.evaluate_to_string("[rats.hp, rats.hp.max, rats.members, rats.members.next]"), "[41, 50, 9, 1]");
    assert_eq!(harness.session.get_state().settings, ["toughness = 5"]);
    assert_eq!(harness.execute_ok("undo").evaluate_to_string("toughness"), "6");
    assert_eq!(harness.execute_ok("set alarm = 2").evaluate_to_string("alarm"), "2");
    harness.execute_ok("set goblin.hp = 2").execute_ok("add goblin");
    assert_eq!((harness.get_hp("goblin_2"), harness.get_hp("goblin_3")), (7, 2));
}

#[test]
fn sim_starts_from_the_current_turn() {
    let duel = "kind Body { pool hp; out when hp == 0; action hit(foe: Body) { foe.hp -= 1 }\n turn { hit(foes(Body).first) } }
        creature a = Body { hp: 9 }\n creature b = Body { hp: 9 }\n encounter \"Duel\" { side left: a; side right: b }";
    let wins = |harness: &SessionHarness, side| {
        harness.session.simulate_remaining_fight(Some(10), 1, &()).unwrap().get_outcome_rate(side).count
    };
    let mut harness = SessionHarness::from_rules(duel);
    assert_eq!(
        wins(harness.execute_ok("a hp 2").execute_ok("b hp 2").execute_ok("next"), "left"),
        10,
        "a has yet to strike first"
    );
    assert_eq!(wins(harness.execute_ok("hit b").execute_ok("a hp 1"), "right"), 10, "a has struck, so b is next");
}
