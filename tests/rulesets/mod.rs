//! The bundled rulesets, their starters, their manual pages and the examples.

mod bestiary;
mod contests;
mod d20_faults;
mod dnd5e;
mod fights;
mod files;
mod manual;
mod mwdpl_fights;
mod params;
mod pathfinder;
mod pruning;
mod swarm_fights;
mod topic_files;

use hordescript::check::{CheckedRules, check_rules};
use hordescript::load::find_bundled_source;
use hordescript::program::Param;

/// Checks the bundled ruleset `name` and asserts that it has no errors.
fn check_bundled_ruleset(name: &str) -> CheckedRules {
    let rules = check_rules(find_bundled_source(name).unwrap(), &Vec::new());
    assert!(!rules.has_errors(), "{name} has errors");
    rules
}

/// Returns the params declared in the root file of `rules` or its topic files, each with the source text of its default.
fn list_own_params(rules: &CheckedRules) -> Vec<(&Param, &str)> {
    let program = &rules.program;
    let topic_prefix = format!("{}/", rules.sources.get_source(program.root).name);
    let own = program.params.iter().filter(|param| {
        let file = param.decl.span.unwrap().file;
        file == program.root || rules.sources.get_source(file).name.starts_with(&topic_prefix)
    });
    own.map(|param| (param, rules.sources.get_text(program[param.default.unwrap()].body.span))).collect()
}
