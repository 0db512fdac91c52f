//! `test`.

use insta::assert_snapshot;
use serde_json::json;

use crate::cli::{assert_contains_all, create_duel_directory};
use crate::common::{TestDirectory, get_project_path, run_in_project};

#[test]
fn the_acceptance_files_pass() {
    for name in [
        "dice",
        "tour",
        "power_in_numbers",
        "vs_the_horde",
        "swarms_and_followers",
        "mwdpl_horde",
        "pathfinder",
        "dnd5e",
        "friday",
    ] {
        let file = format!("tests/acceptance/{name}.hrd");
        let text = std::fs::read_to_string(get_project_path(&file)).unwrap();
        let output = run_in_project(&format!("test {file} --format json"));
        assert_eq!(
            output.parse_json()["passed"],
            text.lines().filter(|line| line.starts_with("test ")).count(),
            "{output}"
        );
        output.expect_success();
    }
}

const MIXED_RESULT_TESTS: &str = r#"
test "A hit wounds" {
  rolling 10, 5
  ana.attack(rats)
  expect rats.hp == 7
}
test "a wrong number" {
  rolling 10, 5
  ana.attack(rats)
  expect rats.hp == 8
}
test "too few faces" {
  rolling 10
  ana.attack(rats)
}
test "too many faces" {
  rolling 9, 5, 2
  ana.attack(rats)
}
test "too many answers" {
  answering 3
  expect rats.hp == 12
}"#;

#[test]
fn a_failure_points_at_its_line_and_shows_what_was_rolled() {
    assert_snapshot!("failures", create_duel_directory(MIXED_RESULT_TESTS).run_command("test duel.hrd"));
}

#[test]
fn json_names_each_test() {
    let output = create_duel_directory(MIXED_RESULT_TESTS).run_command("test duel.hrd --format json");
    let json = output.parse_json();
    assert_eq!((output.status, &json["passed"], &json["failed"]), (Some(1), &json!(1), &json!(4)));
    assert_eq!([&json["tests"][0]["name"], &json["tests"][0]["passed"]], [&json!("A hit wounds"), &json!(true)]);
    assert_eq!(json["tests"][1]["passed"], false);
    assert_eq!(json["tests"][1]["error"]["line"], crate::cli::DUEL.lines().count() + 10);
}

#[test]
fn filter_selects_tests_and_must_match_one() {
    let directory = create_duel_directory(MIXED_RESULT_TESTS);
    assert_eq!(
        directory.run_command("test duel.hrd --filter 'a HIT'").expect_success(),
        "duel.hrd\n  pass  A hit wounds\n\n1 passed\n"
    );
    assert_contains_all(
        &directory.run_command("test duel.hrd --filter morale").expect_failure(1),
        &["no test has \"morale\""],
    );
}

#[test]
fn file_without_tests_fails_unless_its_directory_has_tests() {
    let directory = create_duel_directory("");
    assert_contains_all(&directory.run_command("test duel.hrd").expect_failure(1), &["`duel.hrd` has no tests"]);
    assert_contains_all(&directory.run_command("test .").expect_failure(1), &["none of these files has a test"]);
    directory.write_file("more/mine.hrd", "use \"../duel.hrd\"\ntest \"rats\" { expect rats.hp == 12 }");
    assert_contains_all(&directory.run_command("test .").expect_success(), &["1 passed"]);
    directory.write_file("broken.hrd", "rule a = b");
    let output = directory.run_command("test .");
    assert_contains_all(&output.stdout, &["1 passed, 1 file could not be tested"]);
    output.expect_failure(1);
}

#[test]
fn each_test_gets_new_creatures_and_its_own_set_takes_precedence() {
    let tests = r#"
test "one" { rats.take_damage(1); expect rats.hp == 19 }
test "two" { expect rats.hp == 20 }
test "three" { set rats.size = 1; expect rats.hp == 4 }"#;
    assert_contains_all(
        &create_duel_directory(tests).run_command("test duel.hrd --set rats.size=5").expect_success(),
        &["3 passed"],
    );
}

#[test]
fn leading_faces_apply_to_creature_creation() {
    let text = "kind Mob { stat size: Number }\ncreature mob = Mob { size: 2d4 }\ntest \"t\" { rolling 3, 4; expect mob.size == 7 }";
    assert_contains_all(
        &TestDirectory::with_file("mob.hrd", text).run_command("test mob.hrd").expect_success(),
        &["1 passed"],
    );
}

#[test]
fn failure_sets_the_exit_status_after_stdout_closes() {
    for (hp, status) in [(12, 0), (13, 1)] {
        let directory = create_duel_directory(&format!(
            "test \"one\" {{ expect true }}\ntest \"two\" {{ expect rats.hp == {hp} }}"
        ));
        let (_, writer) = std::io::pipe().unwrap();
        assert_eq!(
            directory.build_command("test duel.hrd").stdout(writer).output().unwrap().status.code(),
            Some(status)
        );
    }
}

/// Tests that share a compiled program, and whose results would change if they also shared a cast.
const BATCHED_TESTS: &str = r#"
stat alarm_count = 0
kind Guard { stat level = 1 }
kind Sentry extends Guard {
  out when ana.level > 1
  on out { alarm_count += 1 }
}
creature ana = Guard {}
creature bo = Guard {}
creature sentry = Sentry {}
creature recruit = Guard { level: roll(d6) }
encounter "Gate" { side guards: ana }
test "reaches the sentry" { ana.level = 2; expect sentry.out and alarm_count == 1 }
test "does not reach the sentry" { ana.level = 2; expect alarm_count == 0 }
test "starts from a new cast" { expect ana.level == 1 }
test "rolls for the recruit" { rolling 4; expect recruit.level == 4 }
test "fails: does not reach the recruit" { rolling 4; expect ana.level == 1 }
test "numbers a copy after its original" { expect bo.level == 1 and (spawn bo beside ana).name == "bo_2" }
test "fails: numbers a copy without its original" { expect (spawn bo beside ana).name == "bo_2" }
test "has a setting" { set ana.level = 3; expect ana.level == 3 }
test "has the same setting" { set ana.level = 3; expect ana.level == 3 }
test "fails: has another setting" { set ana.level = 4; expect ana.level == 3 }
"#;

#[test]
fn a_result_does_not_depend_on_the_other_tests() {
    let directory = TestDirectory::with_file("gate.hrd", BATCHED_TESTS);
    let json = directory.run_command("test gate.hrd --format json").parse_json();
    let results = json["tests"].as_array().unwrap();
    assert_eq!(results.len(), 10);
    for result in results {
        assert_eq!(result["passed"], !result["name"].as_str().unwrap().starts_with("fails"), "{result}");
    }
}
