//! `hordescript test`.

use std::path::{Path, PathBuf};

use crate::diagnostic::{Code, Diagnostic, format_thousands};
use crate::program::Test;
use crate::report::style::{DIM, NEGATIVE, POSITIVE, STRONG, apply_style, sanitize_line};
use crate::report::{narration, test_results};
use crate::testing::{self, TestFailure};

use super::file_system::FileSystem;
use super::flags::{Format, OverrideArgs};
use super::open::{LoadedRules, open_reachable_rules};
use super::output::{self, CliResult, Failure};
use super::watch::WatchArgs;

#[derive(clap::Args)]
#[command(after_help = "Examples:
  hordescript test ghouls.hrd
  hordescript test ghouls.hrd --filter morale --watch
  hordescript test power_in_numbers")]
pub struct Args {
    /// .hrd files, directories of them, or names of bundled rulesets
    #[arg(required = true, value_name = "FILE", value_hint = clap::ValueHint::AnyPath)]
    files: Vec<PathBuf>,
    /// Run only the tests with this in their title, in any case
    #[arg(long, value_name = "TEXT")]
    filter: Option<String>,
    /// Change a param or a creature's stat, as in `--set ghouls.size=20`; may be repeated
    #[arg(long, value_name = "NAME=VALUE")]
    set: Vec<String>,
    /// How to write the result
    #[arg(long, default_value = "text", value_parser = Format::build_value_parser(&[Format::Text, Format::Json]))]
    format: Format,
    #[command(flatten)]
    watch: WatchArgs,
}

/// Runs the tests of the files in `args`, once or after each save.
pub fn run_command(args: &Args) -> CliResult {
    args.watch.run_on_each_save(|file_system| {
        TestRunner { args, passed_count: 0, failed_count: 0, untested_file_count: 0, json: Vec::new() }
            .run_all_files(file_system)
    })
}

/// Runs tests and accumulates their results.
struct TestRunner<'a> {
    args: &'a Args,
    passed_count: usize,
    failed_count: usize,
    /// The number of files whose tests could not run.
    untested_file_count: usize,
    json: Vec<serde_json::Value>,
}

impl TestRunner<'_> {
    /// Runs the tests of every file and prints the summary. Fails if a test fails, a file cannot be tested or no test
    /// runs.
    fn run_all_files(mut self, file_system: &FileSystem) -> CliResult {
        let overrides = OverrideArgs { set: self.args.set.clone(), encounter: None };
        let files = file_system.expand_directories(&self.args.files).map_err(|error| output::report_error(&error))?;
        for file in &files {
            match open_reachable_rules(file_system, file, &overrides) {
                // Having no tests is an error only for an explicitly named file, since a directory may contain
                // import-only files.
                Ok(loaded) if loaded.rules.program.tests.is_empty() && self.args.files.contains(file) => {
                    self.report_untested(make_no_tests_error(&format!("`{}` has no tests", file.display())));
                }
                Ok(loaded) => self.run_file_tests(file, &loaded)?,
                Err(_) => self.untested_file_count += 1,
            }
        }
        if self.passed_count + self.failed_count + self.untested_file_count == 0 {
            self.report_untested(match &self.args.filter {
                None => make_no_tests_error("none of these files has a test"),
                Some(filter) => Diagnostic::new_error(Code::NoTests, format!("no test has \"{filter}\" in its title"))
                    .with_help("leave out `--filter` to see every title"),
            });
        }
        let print_result = self.print_summary();
        if self.failed_count + self.untested_file_count > 0 { Err(Failure::ErrorReported) } else { print_result }
    }

    /// Prints `error` and counts one untested file.
    fn report_untested(&mut self, error: Diagnostic) {
        output::report_error(&error);
        self.untested_file_count += 1;
    }

    /// Runs the tests of `loaded` that match the filter, and prints or buffers each result.
    fn run_file_tests(&mut self, file: &Path, loaded: &LoadedRules) -> CliResult {
        let filter = self.args.filter.as_deref().unwrap_or_default().to_lowercase();
        let (program, sources) = (&loaded.rules.program, &loaded.rules.sources);
        let tests = program.tests.iter().filter(|test| test.decl.name.to_lowercase().contains(&filter));
        let tests: Vec<&Test> = tests.collect();
        for (index, result) in testing::run_tests(program, &tests, &loaded.settings).enumerate() {
            let (test, failure) = (tests[index], result.err());
            *if failure.is_some() { &mut self.failed_count } else { &mut self.passed_count } += 1;
            if self.args.format == Format::Json {
                self.json.push(test_results::result_to_json(
                    test,
                    failure.as_deref(),
                    &file.to_string_lossy(),
                    sources,
                ));
                continue;
            }
            if index == 0 {
                let separator = if self.passed_count + self.failed_count > 1 { "\n" } else { "" };
                self.print_ignoring_closed_pipe(&format!(
                    "{separator}{}\n",
                    apply_style(STRONG, &sanitize_line(&file.to_string_lossy()))
                ))?;
            }
            self.print_test_result(test, failure.as_deref(), loaded)?;
        }
        Ok(())
    }

    /// Prints whether `test` passed. For a `failure`, also prints the error and the preceding narration.
    fn print_test_result(&self, test: &Test, failure: Option<&TestFailure>, loaded: &LoadedRules) -> CliResult {
        let title = sanitize_line(&test.decl.name);
        let Some(failure) = failure else {
            return self.print_ignoring_closed_pipe(&format!("  {}  {title}\n", apply_style(POSITIVE, "pass")));
        };
        self.print_ignoring_closed_pipe(&format!("  {}  {title}\n", apply_style(NEGATIVE, "FAIL")))?;
        output::print_note("");
        output::print_diagnostics(std::slice::from_ref(&failure.error), &loaded.rules.sources);
        if let Some((heading, lines)) = test_results::narrate_failure(failure) {
            output::print_note(&format!("{}\n{}", apply_style(DIM, heading), narration::render_text(&lines)));
        }
        Ok(())
    }

    /// Prints `text`, ignoring a closed pipe so that the exit status still covers every test.
    fn print_ignoring_closed_pipe(&self, text: &str) -> CliResult {
        output::print_text(text).or_else(|failure| if failure == Failure::ClosedPipe { Ok(()) } else { Err(failure) })
    }

    fn print_summary(&self) -> CliResult {
        if self.args.format == Format::Json {
            return output::print_json(&test_results::summary_to_json(
                self.passed_count,
                self.failed_count,
                self.untested_file_count,
                &self.json,
            ));
        }
        if self.passed_count + self.failed_count == 0 {
            return Ok(());
        }
        let mut counts = vec![apply_style(POSITIVE, &format!("{} passed", format_thousands(self.passed_count)))];
        counts.extend(
            (self.failed_count > 0)
                .then(|| apply_style(NEGATIVE, &format!("{} failed", format_thousands(self.failed_count)))),
        );
        let untested = crate::diagnostic::format_count(self.untested_file_count, "file");
        counts.extend(
            (self.untested_file_count > 0).then(|| apply_style(NEGATIVE, &format!("{untested} could not be tested"))),
        );
        output::print_text(&format!("\n{}\n", counts.join(", ")))
    }
}

/// Creates a `no_tests` error with `message` and an example test.
fn make_no_tests_error(message: &str) -> Diagnostic {
    let help = "the tests of a used file stay behind. Add one of your own, such as:\n\
        test \"a roll that meets the target succeeds\" {\n  rolling 10\n  expect check d20 + 5 vs 15\n}";
    Diagnostic::new_error(Code::NoTests, message).with_help(help)
}
