//! `next encounter` and `--party`.

use std::fs;

use crate::play::harness::{SessionHarness, YARD};
use crate::play::pipe::PlayDirectory;
use crate::play::reloading::edit_rules;

const LATER_ENCOUNTERS: &str = "encounter \"Alone in the cellar\" { side heroes: ana; side enemies: rats }
encounter \"The roof\" { side heroes: ana, bram; side enemies: 1 of goblin }";

#[test]
fn the_party_keeps_its_state_and_the_foes_start_afresh() {
    let rules = edit_rules(YARD, &[("out when", "stat marked: [Body] = []\n  on end { ac += 1 }\n  out when")]);
    let mut game = SessionHarness::from_rules(&format!("{rules}{LATER_ENCOUNTERS}"));
    for line in ["next", "ana 12", "bram 5", "rats 9", "ana gain prone", "ana gain dazed 3 rounds", "alarm = 2"] {
        game.execute_ok(line);
    }
    game.execute_ok("ana.marked = [goblin_1, bram]").execute_ok("set toughness = 5").execute_ok("dice ask heroes");
    let before = game.session.get_state().clone();
    assert_eq!(
        game.execute_with_rules("next encounter", "").unwrap(),
        [
            "On to \"Alone in the cellar\", from \"The yard\". The party carries:",
            "ana: 68/80 hp · ac 11 · turns_begun 1 · marked [Bram the Bold] · prone",
            "bram (not in this fight): 25/30 hp · ac 11",
            "Not carried: dazed (timed) of ana and the encounter's alarm.",
        ]
    );
    assert_eq!(
        game.reopen_saved_fight().evaluate_to_string("[round, alarm, rats.hp, all(Body).count]"),
        "[0, 0, 50, 2]"
    );
    assert_eq!(game.session.get_state().manual_dice_sides, ["heroes"]);

    game.execute_ok("next").execute_ok("ana 8").execute_ok("next encounter roof");
    assert_eq!((game.session.get_title(), game.get_hp("ana"), game.get_hp("bram")), ("The roof", 60, 25));
    assert!(game.expect_rejected("next encounter").contains("nothing follows \"The roof\""));
    assert_eq!(game.execute_ok("next encounter Alone in the cellar").get_hp("ana"), 60);
    assert_eq!(game.execute_ok("undo 5").reopen_saved_fight().session.get_state(), &before);
}

/// A level 3 wizard has 20 hit points and the slots [4, 2]. At level 5 those are 32 and [4, 3, 2].
#[test]
fn a_character_who_gains_levels_keeps_her_damage_and_spent_slots() {
    let friday = "use bestiary\ncreature cleo = Wizard { level: 3 }\ncreature dax = Rogue { level: 3 }
encounter \"Friday\" { side heroes: cleo, dax; side foes: 2 of bandit }";
    let saturday = "use bestiary\ncreature cleo = Wizard { level: 5 }\ncreature edda = Barbarian { level: 5 }
encounter \"Gate\" { side heroes: edda; side foes: ghoul }
encounter \"Saturday\" { side party: cleo, edda; side foes: ghoul }";
    let mut game = SessionHarness::from_rules(friday);
    game.execute_ok("cleo.hp -= 7").execute_ok("cleo.slots_left = [1, 2]");
    assert_eq!(
        game.execute_with_rules("next encounter Saturday in saturday.hrd", saturday).unwrap()[1..],
        ["cleo: 25/32 hp · slots_left [1, 3, 2]", "Not carried: dax (absent there)."]
    );
    assert_eq!(game.get_creature("cleo").side.as_deref(), Some("party"));
    assert_eq!(game.execute_ok("cleo.long_rest()").evaluate_to_string("cleo.slots_left"), "[4, 3, 2]");
}

#[test]
fn a_file_without_the_party_is_refused() {
    let other =
        edit_rules(YARD, &[("creature ana", "creature al"), ("creature bram", "creature bo"), ("ana, bram", "al, bo")]);
    let error = SessionHarness::start_yard_fight().execute_with_rules("next encounter other.hrd", &other).unwrap_err();
    assert!(error.starts_with("`other.hrd` has none of the party, which is `ana` and `bram`"), "{error}");
}

#[test]
fn the_party_flag_reads_a_saved_fight_and_can_be_undone() {
    let directory = PlayDirectory::new();
    directory.run_play_json("yard.hrd", "next\nana 12\nrats 9\n");
    fs::write(directory.get_path("later.hrd"), edit_rules(YARD, &[("hp: 80", "hp: 90")])).unwrap();
    let saved = directory.read_file("yard.fight");
    let output = directory.run_play("later.hrd --party yard.fight", "");
    assert!(output.stdout.contains("ana: 78/90 hp"), "{output:?}");
    let lines = directory.run_play_json("later.fight", "[ana.hp, rats.hp]\nundo\nana.hp\n");
    assert_eq!((lines[0]["value"].to_string(), &lines[2]["value"]), ("[78,40]".into(), &90.into()));
    assert_eq!(directory.read_file("yard.fight"), saved);

    for (path, expected) in [("none.fight", "no saved fight called"), ("yard.hrd", "is not a saved fight")] {
        let output = directory.run_play(&format!("later.hrd --save new.fight --party {path}"), "");
        assert!(output.status == 1 && output.stderr.contains(expected), "{output:?}");
        assert!(!directory.get_path("new.fight").exists());
    }
}

#[test]
fn an_end_in_a_command_runs_the_end_handlers_and_continues_the_adventure() {
    let adventure = "on end { alarm += 1 }
adventure \"Night\" { if fight(\"The yard\") == \"truce\" { alarm += 10 }; fight(\"The yard\") }";
    let mut game = SessionHarness::from_rules(&format!("{YARD}{adventure}"));
    game.execute_ok("next").execute_with_replies("bargain", &["yes"]).unwrap();
    assert_eq!((game.evaluate_to_string("alarm"), &game.session.get_state().snapshot.outcome), ("11".into(), &None));
    assert_eq!(game.execute_ok("next").execute_ok("end \"dawn\"").evaluate_to_string("alarm"), "12");
    assert_eq!(game.session.get_state().snapshot.outcome.as_deref(), Some("dawn"));
}
