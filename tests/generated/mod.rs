//! Property tests on generated, well-typed programs. Set `HORDESCRIPT_CASES` to run more cases than CI does.

mod adventures;
mod arithmetic;
mod crowds;
mod duels;
mod hooks;
mod large_fractions;
mod melees;
mod pools;
mod programs;
mod properties;
mod values;

use hordescript::check::{CheckedRules, check_rules};
use hordescript::diagnostic::{RenderOptions, render_diagnostic};
use hordescript::source::Source;

/// Runs `case` on each seed.
fn for_each_seed(default_count: u64, case: impl Fn(u64)) {
    let case_count = std::env::var("HORDESCRIPT_CASES").map_or(default_count, |case_count| case_count.parse().unwrap());
    hordescript::stack::ensure_stack(|| (0..case_count).for_each(case));
}

/// Checks `text` and panics on the first error.
fn check_valid(text: &str) -> CheckedRules {
    let rules = check_rules(Source::new("generated.hrd", text), &Vec::new());
    if let Some(error) = rules.diagnostics.iter().find(|diagnostic| diagnostic.is_error()) {
        panic!("{text}\n{}", render_diagnostic(error, &rules.sources, RenderOptions::default()));
    }
    rules
}
