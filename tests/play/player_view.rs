//! `status players`.

use std::fs;

use hordescript::session::Health;
use serde_json::json;

use crate::play::harness::SessionHarness;
use crate::play::pipe::PlayDirectory;

/// Every word and number that the players must not see is in `SECRETS`.
const AMBUSH: &str = "secret condition marked_for_death
condition prone
condition invisible
condition _doomed
stat ritual = 6543
kind Ground extends Square { stat wall = false; secret stat passage = false; secret stat pit = 0 }
kind Figure {
  pool hp
  secret pool corruption = 77
  stat speed: Number
  stat at: Ground
  initiative speed
  turn { speed += 0 }
  out when hp == 0
}
kind Mob extends Figure { threshold members every 19 of hp }
creature ana = Figure { hp: 30, speed: 905 }
creature doppelganger = Figure { hp: 412, speed: 904, name: \"Sir Bob\" }
secret creature stalker = Figure { hp: 413, speed: 906 }
creature rats = Mob { hp: 950, speed: 903 }
creature dragon = Figure { hp: 414, speed: 902 }
encounter \"The betrayal\" {
  map {
    \"A.d#+\"
    \"x^.rw\"
    \"#\" => Ground { wall: true }
    \"+\" => Ground { wall: true, passage: true }
    \"^\" => Ground { pit: 3 }
    else => Ground {}
  }
  side heroes: ana at \"A\"
  side cultists: doppelganger at \"d\", stalker at \"x\", rats at \"r\"
  wave cultists in round 3: dragon at \"w\"
}";

const SECRETS: &str = "marked_for_death invisible doomed ritual 6543 passage corruption 77 speed 90 doppelganger 41 \
    stalker 95 93 members dragon betrayal cultists + ^ sacrifice";

fn play_ambush(format: &str, commands: &str) -> String {
    let directory = PlayDirectory::new();
    fs::write(directory.get_path("ambush.hrd"), AMBUSH).unwrap();
    let output = directory.run_play(&format!("ambush.hrd --format {format}"), commands);
    assert_eq!(output.stderr, "");
    output.stdout
}

const COMMANDS: &str = "next\nana.hp -= 4\nrats.hp -= 20\nana gain prone\nana gain marked_for_death\nana.gain(_doomed)\n\
    rats gain invisible\n";

#[test]
fn json_has_exactly_the_allowed_fields_also_in_its_envelope() {
    let commands = format!("status players\n{COMMANDS}status players\nend \"sacrifice\"\nstatus players\n");
    let output = play_ambush("json", &commands);
    let lines: Vec<&str> = output.lines().collect();
    for line in [lines[0], lines[8], lines[10]] {
        SECRETS.split(' ').for_each(|secret| assert!(!line.contains(secret), "`{secret}` is in {line}"));
    }
    let [before, during, after] =
        [0, 8, 10].map(|index| serde_json::from_str::<serde_json::Value>(lines[index]).unwrap());
    assert_eq!((before["value"]["creatures"].as_array().unwrap().len(), &before["value"]["map"]), (1, &json!(null)));
    let make_foe = |name: &str, health: &str, x: i64, y: i64, letter: &str| {
        json!({ "name": name, "party": false, "has_turn": false, "health": health, "pools": [], "conditions": [],
            "square": { "x": x, "y": y }, "letter": letter })
    };
    let ana = json!({ "name": "ana", "party": true, "has_turn": false, "health": "hurt",
        "pools": [{ "name": "hp", "now": 26, "max": 30 }], "conditions": ["prone"],
        "square": { "x": 1, "y": 1 }, "letter": "A" });
    let key =
        [("A", "ana"), ("s", "Sir Bob"), ("r", "rats")].map(|(letter, name)| json!({ "letter": letter, "name": name }));
    let view = json!({
        "round": 1,
        "outcome": null,
        "creatures": [ana, make_foe("Sir Bob", "unhurt", 3, 1, "s"), make_foe("rats", "hurt", 4, 2, "r")],
        "map": { "terrain": ["...##", "....."], "lines": ["A.s##", "...r."], "key": key },
    });
    assert_eq!(
        during,
        json!({ "ok": true, "value": view, "error": null, "events": [], "round": 1, "turn": null, "outcome": null })
    );
    assert_eq!(after["outcome"], "ended");
}

#[test]
fn text_shows_the_same_view() {
    let output = play_ambush("text", &format!("{COMMANDS}doppelganger.hp = 0\nnext\nstatus players\n"));
    let expected = "Round 1
  ▸ ana      26/30 hp · prone
    Sir Bob  down
    rats     hurt
      1 2 3 4 5
    1 A . . # #    A ana
    2 . . . r .    r rats
";
    assert_eq!(output.split_once("status players\n").unwrap().1.trim_end(), expected.trim_end());
}

#[test]
fn health_follows_what_out_when_reads() {
    let rules = "kind Mage { pool mana = 5; pool hp = 10; threshold alive when hp > 0; out when not alive }
kind Minion { stat wounds = 0; out when wounds >= 2 }
creature mage = Mage {}
creature minion = Minion {}
encounter \"Duel\" { side heroes: 1 of mage; side foes: 2 of mage, 3 of minion }";
    let mut game = SessionHarness::from_rules(rules);
    game.execute_ok("next").execute_ok("mage_2.mana = 0; mage_3.hp = 9; minion_2.wounds = 1; minion_3.wounds = 2");
    let view = game.session.build_player_view().unwrap();
    let healths: Vec<Health> = view.creatures[1..].iter().map(|creature| creature.health).collect();
    assert_eq!(healths, [Health::Unhurt, Health::Hurt, Health::Unhurt, Health::Hurt, Health::Down]);
}

#[test]
fn only_a_side_that_is_named_as_the_players_shows_its_pools() {
    let list_creatures_with_pools = |second_side: &str| {
        let mut game = SessionHarness::from_rules(&format!(
            "kind Body {{ pool hp = 10 }}\ncreature ogre = Body {{}}\ncreature ana = Body {{}}
encounter \"Duel\" {{ side ogres: ogre; side {second_side}: ana }}"
        ));
        game.execute_ok("next");
        let creatures = game.session.build_player_view().unwrap().creatures;
        assert_eq!(creatures.len(), 2);
        creatures.into_iter().filter(|it| !it.pools.is_empty()).map(|it| it.name).collect::<Vec<_>>()
    };
    assert_eq!(list_creatures_with_pools("party"), ["ana"]);
    assert_eq!(list_creatures_with_pools("knights"), [""; 0]);
}

#[test]
fn completion_offers_the_new_commands() {
    let session = SessionHarness::start_yard_fight().session;
    for (line, expected) in [("status pl", "players"), ("next enc", "encounter"), ("rel", "reload")] {
        assert_eq!(session.complete_line(line).1, [expected]);
    }
}
