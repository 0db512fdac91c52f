//! Waves, turn order and adventures in a session.

use hordescript::session::Session;

use crate::play::forecasts::get_agreed_outcome;
use crate::play::harness::SessionHarness;

/// No dice. The heroes lose 1 hit point to each rat.
const RULES: &str = "kind Body {
      pool hp
      stat speed = 0
      stat dex = 0
      initiative speed, dex
      out when hp == 0
      turn { foes(Body).first.hp -= 1 }
    }
    creature ana = Body { hp: 9, speed: 9 }
    creature bo = Body { hp: 9, speed: 8 }
    creature cy = Body { hp: 9, speed: 8, dex: 1 }
    creature orc = Body { hp: 9, speed: 2 }
    creature wolf = Body { hp: 9, speed: 1 }
    creature rat = Body { hp: 2 }
";
const NIGHT: &str = "encounter \"Cellar\" {
      side heroes: ana
      side vermin: 1 of rat
      wave vermin in round 4: 1 of rat
    }
    adventure \"Night\" {
      let wins = 0
      repeat 2 { if fight(\"Cellar\") == \"heroes\" { wins += 1 }; ana.hp += 1 }
      end \"{wins} wins, {ana.hp} hp\"
    }";

fn start_session(encounters: &str) -> SessionHarness {
    SessionHarness::from_rules(&format!("{RULES}{encounters}"))
}

fn list_turn_order(game: &SessionHarness) -> Vec<String> {
    game.session.get_turn_order().into_iter().map(|(id, _)| id.into()).collect()
}

#[test]
fn next_follows_alternation_and_tie_breakers() {
    let mut game = start_session("encounter \"Yard\" { side a: ana, bo, cy; side b: orc, wolf; turns alternate }");
    let expected_order = ["ana", "orc", "cy", "wolf", "bo"];
    for id in expected_order.repeat(2) {
        assert_eq!(game.execute_ok("next").get_active_creature_id(), id);
        assert_eq!(list_turn_order(&game), expected_order);
    }
    game.execute_ok("next").execute_ok("orc.hp = 0");
    assert_eq!(game.execute_ok("next").get_active_creature_id(), "wolf");
    assert_eq!(game.execute_ok("undo").execute_ok("undo").execute_ok("next").get_active_creature_id(), "orc");
}

#[test]
fn delay_accounts_for_tie_breakers() {
    let mut game = start_session("encounter \"Yard\" { side a: bo, cy; side b: orc }");
    assert_eq!(game.execute_ok("next").get_active_creature_id(), "cy");
    assert_eq!(game.execute_ok("delay").get_active_creature_id(), "bo");
    assert_eq!(game.execute_ok("next").get_active_creature_id(), "cy");
}

#[test]
fn adventure_pauses_between_fights_and_undo_crosses_them() {
    let mut game = start_session(NIGHT);
    let initial_state = game.session.get_state().clone();
    game.execute_ok("auto fight");
    let progress = game.session.get_adventure_progress().unwrap();
    assert_eq!((progress.number, progress.has_started, game.get_hp("ana")), (2, false, 9 - 2 + 1));
    assert!(game.expect_rejected("remove ana").contains("has not started"));
    game.execute_ok("next");
    assert_eq!(list_turn_order(&game), ["ana", "rat_3"]);
    assert_eq!(game.execute_ok("undo").execute_ok("undo").session.get_state(), &initial_state);
}

#[test]
fn forecasts_agree_and_the_save_resumes_at_every_turn_of_an_adventure() {
    let mut game = start_session(NIGHT);
    while game.session.get_state().snapshot.outcome.is_none() {
        assert_eq!(get_agreed_outcome(&game), "2 wins, 7 hp");
        let (resumed, _) = Session::from_saved_bytes("night.fight", game.saved.as_bytes()).unwrap();
        assert_eq!(resumed.get_state(), game.session.get_state());
        game.execute_ok("auto");
    }
}

#[test]
fn adventure_changes_its_map_and_undo_restores_it() {
    let mut game = start_session(
        "kind Ground extends Square { }
        extend Body { stat at: Ground }
        encounter \"Yard\" { side a: ana at \"A\"; side b: rat at \"r\"; map { \"A.rr\"; else => Ground { } } }
        encounter \"Well\" { side a: ana at \"A\"; side b: orc at \"O\"; map { \"OA\"; else => Ground { } } }
        adventure \"Night\" { fight(\"Yard\"); fight(\"Well\") }",
    );
    let get_map = |game: &SessionHarness| game.session.build_map_view().unwrap().unwrap().lines;
    let state_between_fights = game.execute_ok("auto fight").session.get_state().clone();
    assert_eq!(get_map(game.execute_ok("next")), ["OA"]);
    assert_eq!(game.evaluate_to_string("all(Ground).count"), "2");
    assert_eq!(game.execute_ok("undo").session.get_state(), &state_between_fights);
    assert_eq!(get_map(&game), ["A..."]);
}
