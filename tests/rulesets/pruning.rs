//! `run` and `test` load only the bundled declarations that a file reaches, with the same results.

use hordescript::check::{CheckedRules, check_rules};
use hordescript::load::{BUNDLED, split_declarations};
use hordescript::source::{FileId, Source};
use hordescript::syntax::{parse_declarations, parse_file};

use crate::common::TestDirectory;

fn has_entry(rules: &CheckedRules, name: &str) -> bool {
    rules.program.entries.iter().any(|entry| entry.decl.name == name)
}

#[test]
fn each_unindented_word_of_a_bundled_file_starts_a_declaration() {
    for (path, text) in BUNDLED.iter().flat_map(|ruleset| ruleset.iter_files()) {
        let ranges = split_declarations(text).into_iter().map(|declaration| declaration.range);
        assert!(parse_declarations(FileId(0), text, ranges) == parse_file(FileId(0), text), "{path}");
    }
}

#[test]
fn an_entry_that_reserves_a_copy_number_is_always_reached() {
    let rules = CheckedRules::check_reachable(Source::new("main.hrd", "use pathfinder"), &Vec::new(), &[]);
    assert!(has_entry(&rules, "fighter_1"));
}

#[test]
fn every_starter_is_valid_with_only_what_it_reaches() {
    for ruleset in BUNDLED {
        let rules = CheckedRules::check_reachable(Source::new("starter.hrd", ruleset.starter), &Vec::new(), &[]);
        assert!(rules.diagnostics.is_empty(), "{}: {:?}", ruleset.name, rules.diagnostics);
    }
}

#[test]
fn rules_snippets_and_rosters_reach_declarations() {
    let source = Source::new("main.hrd", "use bestiary\nload \"party.yaml\" as party\ncreature boss = wight");
    let files = vec![Source::new("party.yaml", "Ana: { kind: bard, level: 3, traits: [Pack Tactics] }")];
    let rules = CheckedRules::check_reachable(source.clone(), &files, &["ghoul.hp = 3".into()]);
    assert!(rules.diagnostics.is_empty(), "{:?}", rules.diagnostics);
    assert_eq!(["wight", "ghoul", "zombie"].map(|name| has_entry(&rules, name)), [true, true, false]);
    assert!(has_entry(&check_rules(source, &files), "zombie"));
}

#[test]
fn run_reports_the_diagnostics_of_the_whole_library() {
    for (declaration, arguments, expected) in [
        ("creature boss = zombi", "", "did you mean `zombie`"),
        ("kind Bard {}", "", "already has a kind called `Bard`"),
        ("extend Hero { stat inspiration_die = 4 }", "", "`inspiration_die`"),
        ("", "--set zombi.hp=3", "did you mean `zombie`"),
        ("", "--set in_sunlight=true", "reads `in_sunlight`"),
    ] {
        let text = format!("use bestiary\n{declaration}\nencounter \"Den\" {{ side a: 1 of boar; side b: 1 of wolf }}");
        let directory = TestDirectory::with_file("main.hrd", text);
        let errors = directory.run_command(&format!("run main.hrd {arguments}")).expect_failure(1);
        assert!(errors.contains(expected), "{errors}");
    }
}

#[test]
fn run_and_check_print_the_same_warning() {
    let text = "use bestiary\nparam repeats = 1\nencounter \"Den\" { side a: 1 of boar; side b: 1 of wolf }";
    let directory = TestDirectory::with_file("main.hrd", text);
    for command in ["run main.hrd --seed 1", "check main.hrd"] {
        let output = directory.run_command(command).to_string();
        assert_eq!(output.matches("nothing reads `repeats`").count(), 1, "{output}");
    }
}
