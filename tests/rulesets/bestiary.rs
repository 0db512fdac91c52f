//! The bestiary, the monster traits, and `hordescript list FILE`.

use crate::common::{TestDirectory, run_in_project};

fn list_names(filters: &str) -> Vec<String> {
    let report = run_in_project(&format!("list bestiary {filters} --format json")).parse_json();
    report["creatures"].as_array().unwrap().iter().map(|creature| creature["name"].as_str().unwrap().into()).collect()
}

/// The mean hit points that a party of four at `level` loses against each of `sides`.
fn measure_losses(level: u32, sides: &[&str]) -> Vec<f64> {
    let mut rules = String::from("use bestiary\n");
    for class in ["Fighter", "Cleric", "Rogue", "Wizard"] {
        rules += &format!("creature hero_{} = {class} {{ level: {level} }}\n", class.to_lowercase());
    }
    let measure_loss = |side: &&str| {
        let heroes = "hero_fighter, hero_cleric, hero_rogue, hero_wizard";
        let encounter = format!("encounter \"Test\" {{\n  side heroes: {heroes}\n  side foes: {side}\n}}\n");
        let directory = TestDirectory::with_file("fight.hrd", format!("{rules}{encounter}"));
        let report = directory.run_command("sim fight.hrd --runs 40 --seed 1 --format json").parse_json();
        let heroes = report["creatures"].as_array().unwrap().iter().take(4);
        heroes.map(|hero| hero["damage_taken"].as_f64().unwrap()).sum()
    };
    sides.iter().map(measure_loss).collect()
}

fn assert_increasing(values: &[f64]) {
    assert!(values.is_sorted_by(|lower, higher| lower < higher), "{values:?}");
}

#[test]
fn each_monster_trait_has_its_hand_worked_value() {
    let files =
        ["auras", "crowds", "defense", "offense"].map(|name| format!("tests/rulesets/dnd5e/monster_{name}.hrd"));
    run_in_project(&format!("test {}", files.join(" "))).expect_success();
}

#[test]
fn monsters_get_harder_as_their_challenge_rating_rises() {
    // Challenge ratings 1/8, 1/2, 2 and 5, and then 1/4, 1, 3 and 5.
    assert_increasing(&measure_losses(7, &["3 of kobold", "3 of orc", "3 of ogre", "3 of hill_giant"]));
    assert_increasing(&measure_losses(7, &["6 of skeleton", "6 of ghoul", "6 of wight", "6 of wraith"]));
}

#[test]
fn monsters_get_harder_as_their_number_rises() {
    assert_increasing(&measure_losses(3, &["2 of goblin", "4 of goblin", "8 of goblin", "16 of goblin"]));
}

#[test]
fn every_creature_takes_its_turns() {
    let names = list_names("");
    assert!(names.len() >= 100, "{names:?}");
    let rules = format!(
        "use bestiary\nset melee_attackers_per_target = 1000\ncreature ana = Hero {{ hp: 100000, ac: 12 }}\n\
         encounter \"Test\" {{\n  side heroes: ana\n  side foes: {}\n  rounds 2\n}}\n",
        names.join(", ")
    );
    let narration = TestDirectory::with_file("all.hrd", rules).run_command("run all.hrd --seed 1").expect_success();
    assert!(names.iter().all(|name| narration.contains(&name.replace('_', " "))), "{narration}");
}

#[test]
fn list_filters_by_name_value_range_and_trait() {
    assert_eq!(list_names("Zombie"), ["zombie", "ogre_zombie"]);
    assert_eq!(list_names("undead challenge=0.25"), ["skeleton", "zombie"]);
    assert_eq!(list_names("undead challenge=6.."), ["vampire", "lich"]);
    assert_eq!(list_names("'martial advantage'"), ["hobgoblin"]);
    assert!(run_in_project("list bestiary chalenge=1").expect_failure(1).contains("did you mean `challenge`?"));
}
