//! Output shows nothing before it is known, and errors quote only what was typed.

use std::fs;

use crate::play::harness::SessionHarness;
use crate::play::pipe::PlayDirectory;

const RULES: &str = "table hit_table(swing: Check) { succeed as \"solid hit\" => roll(d8) * 100; fail => 0 }
    kind Body {
      pool hp
      stat wants_to_cast = 0
      action hurt(amount: Number) { hp -= amount }
      action strike(target: Body) { target.hurt(hit_table(check d20 vs 5)) }
      action save() { hp -= roll(d4, by: self) }
      action dodge() { if ask(\"Is {name} in the area?\", true) { hp -= 1 } }
    }
    creature mage = Body { hp: 900 }
    creature bandit = Body { hp: 900 }
    encounter \"Crowd\" { side heroes: mage; side foes: 8 of bandit }";

fn run_commands(input: &str) -> String {
    let directory = PlayDirectory::new();
    fs::write(directory.get_path("crowd.hrd"), RULES).unwrap();
    directory.run_play("crowd.hrd --seed 1", input).stdout
}

#[test]
fn row_result_is_not_shown_before_its_roll() {
    let output = run_commands("next\ndice ask\nstrike b1\n15\n7\n");
    let (before, after) = output.split_once("d8, total: 7").unwrap();
    assert!(before.contains("solid hit\n") && !before.contains("00"), "{output}");
    assert!(after.contains("900 → 200"), "{output}");
}

#[test]
fn answer_is_not_shown_before_its_question() {
    let output = run_commands("b2 dodge\nno\n");
    let first_line = output.lines().find(|line| line.contains("in the area?")).unwrap();
    assert_eq!(first_line.trim(), "Is bandit 2 in the area? (yes or no) [yes] no");
}

#[test]
fn roll_prompt_names_a_roller_whose_turn_it_is_not() {
    let output = run_commands("next\ndice ask\nb2 save\n3\nsave\n2\n");
    let prompts: Vec<&str> = output.lines().filter(|line| line.contains("total:")).map(str::trim).collect();
    assert_eq!(prompts, ["bandit 2 · d4, total: 3", "d4, total: 2"]);
}

#[test]
fn short_form_errors_name_the_cause() {
    let mut game = SessionHarness::from_rules(RULES);
    assert!(game.expect_rejected("b1 to b99 28").starts_with("there is no creature in the fight called `b99`"));
    assert!(game.expect_rejected("b1 hp 3 4").starts_with("`hp` takes one value, and `3 4` is several"));
}

#[test]
fn errors_never_quote_the_expansion_of_a_short_form() {
    let errors = PlayDirectory::new()
        .run_play("yard.hrd", "g1 ac true\nroll 2d6 +\nadd goblin with { ac: true }\nana.ac = false\n")
        .stderr;
    let quoted_lines: Vec<&str> = errors.lines().filter_map(|line| line.strip_prefix(" 1 │ ")).collect();
    assert_eq!((quoted_lines, errors.matches('×').count()), (vec!["ana.ac = false"], 4), "{errors}");
}

#[test]
fn floor_division_is_an_error_and_a_comment_is_not() {
    let mut game = SessionHarness::start_yard_fight();
    for line in [
        "rats 15 // 2",
        "rats 2d6 // 2",
        "rats td size // 2",
        "rats hp -= rats.size // 2",
        "strike rats @ 30 // 2",
        "set toughness = 3 * 3 // 2",
        "rats.hp -= 15 // 2",
        "roll 2d6 // 2",
        "odds roll(2d6) // 2",
        "set toughness = 9 // 2",
    ] {
        assert!(game.expect_rejected(line).contains("floor("), "{line}");
    }
    assert_eq!(
        game.execute_ok("rats 15 // was 20").execute_ok("rats.take_damage(5) // (5 - 1) * 2").get_hp("rats"),
        20
    );
    assert!(
        game.execute_ok("dice ask")
            .execute_with_replies("strike rats", &["20 // 2"])
            .unwrap_err()
            .contains("floor(20 / 2)")
    );
}
