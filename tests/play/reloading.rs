//! `reload`.

use std::fs;

use hordescript::diagnostic::Diagnostic;
use hordescript::eval::EventKind;
use hordescript::session::{RulesFiles, Session};
use hordescript::source::{FileLoader, ReadError, Source};

use crate::play::harness::{SessionHarness, YARD};
use crate::play::pipe::PlayDirectory;

/// One rules file in memory, under any path.
struct SingleFile<'t>(&'t str);

impl FileLoader for SingleFile<'_> {
    fn read_file(&self, importer: &Source, path: &str) -> Result<Source, ReadError> {
        Vec::new().read_file(importer, path)
    }
}

impl RulesFiles for SingleFile<'_> {
    fn read_rules(&self, path: Option<&str>, current_name: &str) -> Result<Source, Diagnostic> {
        Ok(Source::new(path.unwrap_or(current_name), self.0))
    }
}

/// Returns `rules` with the first occurrence of each old text replaced.
#[track_caller]
pub fn edit_rules(rules: &str, replacements: &[(&str, &str)]) -> String {
    replacements.iter().fold(rules.into(), |rules: String, (old, new)| {
        assert!(rules.contains(old), "the rules have no `{old}`");
        rules.replacen(old, new, 1)
    })
}

impl SessionHarness {
    /// Executes `line` with `rules` as the text of every file. Returns the lines that it says, or its errors.
    pub fn execute_with_rules(&mut self, line: &str, rules: &str) -> Result<Vec<String>, String> {
        let result =
            self.session.clone().evaluate_line_with_files(line, self, &SingleFile(rules)).map_err(|error| {
                let errors =
                    error.errors.iter().map(|it| format!("{} / {}", it.message, it.help.as_deref().unwrap_or("")));
                errors.collect::<Vec<_>>().join("\n")
            })?;
        let lines = result.get_events().iter().filter_map(|event| match &event.kind {
            EventKind::Say { text } => Some(text.clone()),
            _ => None,
        });
        let lines = lines.collect();
        if let Some(record) = result.record {
            self.saved += record.to_json_line().as_str();
            self.session.apply_record(record).unwrap();
        }
        Ok(lines)
    }

    /// Reloads `rules`, and returns the report without its heading.
    #[track_caller]
    fn reload_rules(&mut self, rules: &str) -> Vec<String> {
        self.execute_with_rules("reload", rules).unwrap().split_off(1)
    }

    /// Replaces the session with the one that its saved fight restores.
    pub fn reopen_saved_fight(&mut self) -> &mut Self {
        let (session, _) = Session::from_saved_bytes("saved", self.saved.as_bytes()).unwrap();
        assert_eq!(session.get_state(), self.session.get_state());
        self.session = session;
        self
    }
}

#[test]
fn edits_are_reported_and_wounds_turn_and_timers_are_kept() {
    let mut game = SessionHarness::start_yard_fight();
    game.execute_ok("rats 9").execute_ok("g1 3").execute_ok("bram gain dazed 2 rounds").execute_ok("alarm = 2");
    let rules = edit_rules(
        YARD,
        &[
            ("toughness = 4", "toughness = 5"),
            ("stat ac = 10", "stat ac = 12\n  stat luck = speed + 1"),
            ("hp: 7,", "hp: 9,"),
            ("{ 3 } else", "{ 4 } else"),
            ("creature goblin", "creature ogre = Body { hp: 50, speed: 1 }\ncreature goblin"),
        ],
    );
    assert_eq!(
        game.reload_rules(&rules),
        [
            "Rules changed: take_damage (Body).",
            "Creatures added: ogre.",
            "Params: toughness 4 → 5.",
            "ana: ac 10 → 12 and new stat luck 21",
            "bram: ac 10 → 12 and new stat luck 16",
            "rats: maximum hp 40 → 50, ac 10 → 12 and new stat luck 11",
            "goblin_1 and goblin_2: maximum hp 7 → 9, ac 10 → 12 and new stat luck 6",
        ]
    );
    // 50 - 9 hit points are 9 members of 5.
    assert_eq!(game.evaluate_to_string("[rats.hp, rats.members, goblin_1.hp, goblin_2.hp, alarm]"), "[41, 9, 6, 9, 2]");
    assert_eq!(game.evaluate_to_string("[self == ana, ana.turns_begun == 1]"), "[true, true]");
    assert_eq!(game.get_creature("bram").conditions["dazed"][0].as_ref().unwrap().remaining, 2);
    assert!(game.session.get_open_turn().unwrap().is_taken);
    assert_eq!(game.execute_ok("rats 2 fire").get_hp("rats"), 41 - 2 * 4);
    assert_eq!(game.execute_ok("add ogre to enemies").get_hp("ogre_1"), 50);
}

#[test]
fn undo_and_redo_restore_the_rules_also_after_reopening() {
    let mut game = SessionHarness::start_yard_fight();
    let original = game.execute_ok("rats 9").session.get_state().clone();
    game.reload_rules(&edit_rules(YARD, &[("{ 3 } else", "{ 4 } else")]));
    game.execute_ok("rats 1 fire");
    game.reload_rules(&edit_rules(YARD, &[("{ 3 } else", "{ 5 } else"), ("The yard", "The court")]));
    assert_eq!(game.reopen_saved_fight().execute_ok("rats 1 fire").get_hp("rats"), 40 - 9 - 4 - 5);
    assert_eq!(game.session.get_title(), "The court");
    assert_eq!(game.execute_ok("undo 4").reopen_saved_fight().session.get_state(), &original);
    assert_eq!(game.session.get_title(), "The yard");
    assert_eq!(game.execute_ok("redo").execute_ok("rats 2 fire").get_hp("rats"), 40 - 9 - 8);
    assert_eq!(game.execute_ok("undo 2").reopen_saved_fight().execute_ok("rats 2 fire").get_hp("rats"), 40 - 9 - 6);
}

#[test]
fn every_prefix_of_a_saved_reload_opens_before_or_after_it() {
    let mut game = SessionHarness::start_yard_fight();
    let start = game.saved.len();
    game.reload_rules(&edit_rules(YARD, &[("toughness = 4", "toughness = 5")]));
    let end = game.saved.len();
    for length in (start..end).step_by(97).chain(end - 25..=end) {
        let (session, _) = Session::from_saved_bytes("saved", &game.saved.as_bytes()[..length]).unwrap();
        let expected_max = if length >= end - 1 { 50 } else { 40 };
        assert_eq!(session.get_state().snapshot.creatures["rats"].stats.pools["hp"].max, expected_max, "{length}");
    }
}

#[test]
fn unchanged_files_are_not_saved_again() {
    let rules = "use power_in_numbers\nencounter \"Mine\" { side heroes: fighter; side horde: ghouls }";
    let mut game = SessionHarness::from_rules(rules);
    let header_length = game.saved.len();
    assert_eq!(game.execute_with_rules("reload", rules), Ok(Vec::new()));
    assert_eq!(game.saved.len(), header_length);
    game.reload_rules(&format!("{rules}\nset ghouls.size = 20"));
    assert!(game.saved.len() - header_length < header_length / 4);
    assert_eq!(game.reopen_saved_fight().get_hp("ghouls"), 20 * 20);
}

#[test]
fn values_from_play_are_kept_and_their_dependents_follow_the_new_rules() {
    let rules = edit_rules(
        YARD,
        &[("stat ac = 10", "stat ac = 10\n  stat dodge = speed * 2"), ("hp: 30,", "hp: roll(100d6),")],
    );
    let mut game = SessionHarness::from_rules(&rules);
    game.execute_ok("next").execute_ok("ana ac 16").execute_ok("add goblin with { speed: 7, hp: 3 }");
    let rolled_hp = game.execute_ok("set toughness = 6").get_hp("bram");
    let edits =
        [("ac = 10", "ac = 11"), ("speed * 2", "speed * 3"), ("hp: 7,", "hp: 8,"), ("toughness = 4", "toughness = 5")];
    let rules = edit_rules(&rules, &edits);
    let report = game.reload_rules(&rules);
    assert!(report.contains(&"ana: ac stays 16, as changed in play; the rules now give 11".into()), "{report:?}");
    assert!(report[0].starts_with("toughness stays 6, as set in play"), "{report:?}");
    let values = "[ana.ac, bram.ac, goblin_1.hp, goblin_1.dodge, goblin_3.hp, goblin_3.dodge, rats.hp]";
    assert_eq!(game.evaluate_to_string(values), "[16, 11, 8, 15, 3, 21, 60]");
    assert_eq!(game.get_hp("bram"), rolled_hp);

    game.reopen_saved_fight().reload_rules(&edit_rules(&rules, &[("roll(100d6)", "12"), ("hp: 8,", "hp: 9,")]));
    assert_eq!(game.evaluate_to_string("[bram.hp, goblin_1.hp, goblin_3.hp, ana.ac]"), "[12, 9, 3, 16]");
}

#[test]
fn set_after_a_reload_updates_only_defaults() {
    let rules = edit_rules(YARD, &[("stat ac = 10", "stat ac = toughness + 6")]);
    let mut game = SessionHarness::from_rules(&rules);
    game.execute_ok("ana ac 16").reload_rules(&edit_rules(&rules, &[("+ 6", "+ 7")]));
    assert_eq!(game.execute_ok("set toughness = 1").evaluate_to_string("[ana.ac, bram.ac]"), "[16, 8]");
}

#[test]
fn a_higher_maximum_revives_nobody_and_a_lower_one_runs_the_handlers() {
    let rules = edit_rules(YARD, &[("out when", "on hp(was, now) { if now == 0 { alarm += 1 } }\n  out when")]);
    let mut game = SessionHarness::from_rules(&rules);
    game.execute_ok("next").execute_ok("g1 7").execute_ok("bram 20");
    game.reload_rules(&edit_rules(&rules, &[("hp: 7,", "hp: 12,"), ("hp: 30,", "hp: 15,")]));
    assert_eq!(game.evaluate_to_string("[goblin_1.hp, goblin_2.hp, bram.hp, alarm]"), "[0, 12, 0, 2]");
    assert!(game.get_creature("goblin_1").out && game.get_creature("bram").out);
}

#[test]
fn a_new_threshold_starts_at_its_value_without_running_its_handler() {
    let mut game = SessionHarness::start_yard_fight();
    let threshold = "threshold bloodied when hp * 2 <= hp.max\n  on bloodied { alarm += 1 }\n  out when";
    game.execute_ok("bram 20").reload_rules(&edit_rules(YARD, &[("out when", threshold)]));
    assert_eq!(game.evaluate_to_string("\"{bram.bloodied} {ana.bloodied} {alarm}\""), "true false 0");
    assert_eq!(game.execute_ok("ana 40").evaluate_to_string("alarm"), "1");
}

#[test]
fn a_changed_record_gains_the_default_of_a_new_field() {
    let mut game = SessionHarness::start_yard_fight();
    game.execute_ok("ana.weapons = [Weapon { name: \"bow\", damage: 1d8 }]");
    game.reload_rules(&edit_rules(YARD, &[("damage: Dice }", "damage: Dice; best = damage.max + 1 }")]));
    assert_eq!(game.evaluate_to_string("[ana.weapons.first.best, bram.weapons.last.best]"), "[9, 13]");
}

#[test]
fn refusals_give_the_reason_and_change_nothing() {
    let mut game = SessionHarness::start_yard_fight();
    game.execute_ok("bram gain dazed").execute_ok("alarm = 3");
    let (state, saved_length) = (game.session.get_state().clone(), game.saved.len());
    let cases: [(&[(&str, &str)], &str); 7] = [
        (&[("hp == 0", "hq == 0")], "`yard.hrd` has errors"),
        (&[("condition dazed\n", "")], "would lose `dazed` of bram"),
        (&[("stat alarm = 0", "stat alarm = false")], "would lose `alarm` of the encounter"),
        (&[("creature bram", "creature brom"), ("ana, bram", "ana, brom")], "does not define `bram`"),
        (&[("side heroes: ana, bram\n", ""), ("rats, 2", "ana, bram, rats, 2")], "no side `heroes`"),
        (
            &[("encounter \"The yard\"", "encounter \"A\" { side a: ana }\nencounter \"B\"")],
            "no encounter called \"The yard\"",
        ),
        (&[("stat size: Number", "stat size: Number\n  require size < 5, \"too many\"")], "too many"),
    ];
    for (edits, expected) in cases {
        let error = game.execute_with_rules("reload", &edit_rules(YARD, edits)).unwrap_err();
        assert!(error.contains(expected), "{error}");
        assert_eq!((game.session.get_state(), game.saved.len()), (&state, saved_length));
    }
    let report = game.execute_with_rules("reload anyway", &edit_rules(YARD, &[("condition dazed\n", "")])).unwrap();
    assert_eq!(report.last().unwrap(), "Dropped: `dazed` of bram.");
    assert_eq!(game.execute_ok("undo").session.get_state(), &state);
}

#[test]
fn newly_listed_creatures_join_and_unlisted_ones_leave_only_before_the_start() {
    let ogre = ("creature goblin", "creature ogre = Body { hp: 50, speed: 12 }\ncreature goblin");
    let rules = edit_rules(YARD, &[ogre, ("rats, 2 of goblin", "ogre, 3 of goblin")]);
    let list_order = |game: &SessionHarness| -> Vec<String> {
        game.session.get_turn_order().into_iter().map(|(id, _)| id.into()).collect()
    };
    let mut game = SessionHarness::from_rules(YARD);
    game.reload_rules(&rules);
    assert_eq!(list_order(game.execute_ok("next")), ["ana", "bram", "ogre", "goblin_1", "goblin_2", "goblin_3"]);

    let mut game = SessionHarness::start_yard_fight();
    assert!(game.reload_rules(&rules).iter().any(|line| line.contains("fewer of: rats")));
    assert_eq!(list_order(&game), ["ana", "bram", "ogre", "rats", "goblin_1", "goblin_2", "goblin_3"]);
    assert_eq!(game.reopen_saved_fight().execute_ok("next 2").get_active_creature_id(), "ogre");
}

#[test]
fn a_wave_that_has_arrived_does_not_return_when_others_are_inserted() {
    let rules = edit_rules(YARD, &[("2 of goblin", "2 of goblin\n  wave enemies when alarm > 0: 1 of goblin")]);
    let mut game = SessionHarness::from_rules(&rules);
    game.execute_ok("alarm = 1").execute_ok("next");
    let inserted_wave = ("  wave", "  wave enemies when alarm == 1: 2 of goblin\n  wave");
    game.reload_rules(&edit_rules(
        &rules,
        &[inserted_wave, ("encounter", "encounter \"New\" { side a: ana }\nencounter")],
    ));
    // Two goblins start, one came in round 1, and only the inserted two come in round 2.
    assert_eq!(game.execute_ok("next ana").evaluate_to_string("[round, all(Body).count - 3]"), "[2, 5]");
}

const ADVENTURE: &str = "encounter \"The cellar\" { side heroes: ana, bram; side enemies: 1 of goblin }
adventure \"Night\" {
  let bonus = ana.hp - 70
  fight(\"The yard\")
  alarm += bonus
  fight(\"The cellar\")
}";

#[test]
fn an_adventure_continues_at_the_same_call_with_its_variables() {
    let rules = format!("{YARD}{ADVENTURE}");
    let mut game = SessionHarness::from_rules(&rules);
    game.execute_ok("next").execute_ok("ana 5");
    let error = game.execute_with_rules("reload", &edit_rules(&rules, &[("let bonus", "let extra = 1\n  let bonus")]));
    assert!(error.unwrap_err().contains("the new variable `extra`"));
    let error = game.execute_with_rules("reload", &edit_rules(&rules, &[("fight(\"The yard\")", "")]));
    assert!(error.unwrap_err().contains("has reached `fight(\"The yard\")`"));

    let edits = [
        (
            "encounter",
            "creature imp = Body { hp: 2, speed: 30 }\nencounter \"Gate\" { side a: ana; side b: rats }\nencounter",
        ),
        ("  let bonus", "  fight(\"Gate\")\n  let bonus"),
        ("+= bonus", "+= bonus * 2"),
        ("1 of goblin }", "imp }"),
    ];
    game.reload_rules(&edit_rules(&rules, &edits));
    assert_eq!(game.reopen_saved_fight().session.get_adventure_progress().unwrap().title, "The yard");
    assert_eq!(game.execute_ok("end \"truce\"").evaluate_to_string("alarm"), "20");
    game.reload_rules(&edit_rules(&edit_rules(&rules, &edits), &[("hp: 2,", "hp: 3,")]));
    let progress = game.execute_ok("next").session.get_adventure_progress().unwrap();
    assert_eq!((progress.number, progress.title), (2, "The cellar"));
    assert_eq!((game.get_active_creature_id(), game.get_hp("imp"), game.get_hp("ana")), ("imp", 3, 75));
}

#[test]
fn a_reopened_fight_of_an_adventure_does_not_repeat_the_lines_after_it() {
    let rules = format!("{YARD}{ADVENTURE}");
    let mut game = SessionHarness::from_rules(&rules);
    game.execute_ok("next").execute_ok("end \"truce\"").execute_ok("add goblin");
    game.reload_rules(&edit_rules(&rules, &[("hp: 80", "hp: 90")]));
    assert_eq!(game.execute_ok("end \"truce\"").evaluate_to_string("alarm"), "10");
    assert_eq!(game.execute_ok("next").session.get_adventure_progress().unwrap().title, "The cellar");
}

#[test]
fn an_edited_map_keeps_positions_and_changed_squares() {
    let rules = "kind Ground extends Square { stat wall = false; stat smoke = 0 }
kind Figure { stat at: Ground }
creature ana = Figure {}
creature orc = Figure {}
encounter \"Hall\" {
  map {
    \"A..\"
    \"..o\"
    \"#\" => Ground { wall: true }
    else => Ground {}
  }
  side heroes: ana at \"A\"
  side orcs: orc at \"o\"
}";
    let mut game = SessionHarness::from_rules(rules);
    game.execute_ok("next").execute_ok("ana.at = square(1, 2)").execute_ok("square(2, 2).smoke = 2");
    let error = game.execute_with_rules("reload", &edit_rules(rules, &[("\"A..\"\n    \"..o\"", "\"A.o\"")]));
    assert!(error.unwrap_err().contains("`at` of ana"));
    game.reload_rules(&edit_rules(rules, &[("A..", "A#.#"), ("..o", "..o.")]));
    assert_eq!(game.reopen_saved_fight().session.build_map_view().unwrap().unwrap().lines, [".#.#", "A.o."]);
    assert_eq!(game.execute_ok("add orc to orcs at 4 2").evaluate_to_string("square(2, 2).smoke"), "2");
    assert_eq!(game.session.build_map_view().unwrap().unwrap().lines, [".#.#", "A.oo"]);
}

#[test]
fn an_action_called_reload_keeps_its_meaning() {
    let rules = edit_rules(YARD, &[("action shout", "action reload() { alarm += 1 }\n  action shout")]);
    let mut game = SessionHarness::from_rules(&rules);
    assert_eq!(game.execute_ok("next").execute_ok("reload").evaluate_to_string("alarm"), "1");
    game.execute_with_rules("reload yard.hrd", &edit_rules(&rules, &[("hp: 80", "hp: 90")])).unwrap();
    assert_eq!(game.get_hp("ana"), 90);
}

#[test]
fn saves_of_release_0_1_take_up_todays_rulesets() {
    for (ruleset, saved) in [
        ("power_in_numbers", include_str!("samples/version_1_power_in_numbers.fight")),
        ("mwdpl_horde", include_str!("samples/version_1_mwdpl_horde.fight")),
        ("swarms_and_followers", include_str!("samples/version_1_swarms_and_followers.fight")),
        ("vs_the_horde", include_str!("samples/version_1_vs_the_horde.fight")),
    ] {
        let directory = PlayDirectory::new();
        fs::write(directory.get_path("old.fight"), saved).unwrap();
        let lines = directory.run_play_json("old.fight", "status\nreload\nstatus\nauto round\n");
        assert!(lines.iter().all(|line| line["ok"] == true), "{ruleset}: {lines:?}");
        let list_pools = |status: &serde_json::Value| -> Vec<_> {
            status["value"]["creatures"]
                .as_array()
                .unwrap()
                .iter()
                .map(|it| [it["pools"]["hp"].clone(), it["out"].clone()])
                .collect()
        };
        assert_eq!((list_pools(&lines[2]), &lines[2]["turn"]), (list_pools(&lines[0]), &lines[0]["turn"]), "{ruleset}");
        assert_eq!(directory.run_play_json("old.fight", "undo 2\nstatus\n")[1], lines[0], "{ruleset}");
    }
}

#[test]
fn the_file_is_found_beside_a_fight_that_is_resumed_from_elsewhere() {
    let directory = PlayDirectory::new();
    directory.run_play_json("yard.hrd", "next\nana 5\n");
    fs::create_dir(directory.get_path("games")).unwrap();
    fs::rename(directory.get_path("yard.fight"), directory.get_path("games/yard.fight")).unwrap();
    fs::write(directory.get_path("games/yard.hrd"), edit_rules(YARD, &[("hp: 80", "hp: 90")])).unwrap();
    let lines =
        directory.run_play_json("games/yard.fight", "reload\nana.hp\nreload yard.hrd\nana.hp\nreload none.hrd\n");
    assert_eq!((&lines[1]["value"], &lines[3]["value"]), (&85.into(), &75.into()));
    assert!(lines[4]["error"].as_str().unwrap().contains("no file called `none.hrd`"));
}
