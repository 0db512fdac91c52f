//! Tests of Rhai hooks. The `.hrd` files cover each form and rule, and the modules cover errors and limits.

mod check_errors;
mod runtime_errors;

use hordescript::check::{CheckedRules, check_rules};
use hordescript::diagnostic::Diagnostic;
use hordescript::source::Source;
use hordescript::testing;

const RULES: &str = "
param toll = 3
stat loot: [Number] = []
condition stunned
choice Harm = plain, fire
record Attack { damage: Dice; bonus = 0 }
rule twice(n: Number) = n * 2
kind Body {
  pool hp = 10
  stat weapon = Attack { damage: 1d6 }
  rule guard = 10
  rule lucky() = roll(d6)
  action hit(amount: Number, harm = plain) { hp -= amount }
}
kind Horde extends Body {
  stat size: Number
  threshold members every 2 of hp
}
creature ana = Body { }
creature rats = Horde { size: 5 }
encounter \"Cellar\" { side heroes: ana; side vermin: rats }";

/// Returns rules in which `body` is a hook action of `ana`, with a test that calls it.
fn wrap_in_hook_action(body: &str) -> String {
    format!("{RULES}\nextend Body {{ hook action go(n = 1, harm = plain) {{\n{body}\n}} }}\ntest \"go\" {{ ana.go() }}")
}

fn check_text(text: &str) -> CheckedRules {
    check_rules(Source::new("rules.hrd", text), &vec![Source::new("party.yaml", include_str!("party.yaml"))])
}

/// Formats the source line of `error`, with its span in `«…»`, followed by its message and help.
fn format_diagnostic(error: &Diagnostic, rules: &CheckedRules) -> String {
    let span = error.get_primary_span().expect("the diagnostic has a span");
    let (text, range) = (&rules.sources.get_source(span.file).text, span.to_range());
    let (before, after) =
        (text[..range.start].rsplit('\n').next().unwrap(), text[range.end..].split('\n').next().unwrap());
    let help = error.help.iter().flat_map(|help| help.lines()).map(|line| format!("    help: {line}\n"));
    format!("{}«{}»{after}\n    {}\n{}", before.trim_start(), &text[range], error.message, help.collect::<String>())
}

fn format_errors(rules: &CheckedRules) -> String {
    rules.diagnostics.iter().filter(|error| error.is_error()).map(|error| format_diagnostic(error, rules)).collect()
}

/// Runs the tests in `text` and formats their errors. Asserts that `text` checks without errors and has a test.
fn run_tests_and_format_failures(text: &str) -> String {
    let run = || {
        let rules = check_text(text);
        assert_eq!(format_errors(&rules), "");
        assert!(!rules.program.tests.is_empty());
        let tests = Vec::from_iter(&rules.program.tests);
        let failure = testing::run_tests(&rules.program, &tests, &[]).filter_map(Result::err);
        failure.map(|failure| format_diagnostic(&failure.error, &rules)).collect()
    };
    hordescript::stack::ensure_stack(run)
}

#[test]
fn hook_files_pass() {
    insta::glob!("*.hrd", |path| {
        let failures = run_tests_and_format_failures(&std::fs::read_to_string(path).unwrap());
        assert!(failures.is_empty(), "{failures}");
    });
}
