//! The params that a scenario reads, with their current values.

use serde::Serialize;

use super::document::join_path;
use crate::check::{CheckedRules, get_file_qualifier};
use crate::compile::{Scenario, find_read_params};
use crate::load::is_bundled;
use crate::odds::ExactSolver;
use crate::program::{Symbol, Type};
use crate::simulate::{evaluate_params, format_value};
use crate::syntax::ItemKind;

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct Knob {
    pub name: String,
    /// The name by which a `set` in the root file refers to the param.
    pub target: String,
    pub doc: Option<String>,
    pub type_name: String,
    /// The words of a choice.
    pub options: Vec<String>,
    /// The current value, as source text.
    pub value: String,
    /// The source text of the declared default.
    pub default: Option<String>,
    /// The title of the declaring file, or else its name.
    pub group: String,
    pub is_bundled: bool,
    /// Whether the root file has a `set` for the param.
    pub is_set: bool,
}

/// Lists the public params that `scenario` reads, in declaration order. `rules` must have no errors.
pub fn list_knobs(rules: &CheckedRules, scenario: &Scenario) -> Vec<Knob> {
    let program = &rules.program;
    let iter_items = |file| rules.asts.get(&file).into_iter().flat_map(|tree| &tree.items);
    let mut params = find_read_params(program, scenario);
    params.retain(|&(param, _)| !program[param].decl.is_private() && !program[param].decl.is_internal());
    let values = evaluate_params(program, scenario, &ExactSolver, &params);
    let knobs = params.iter().zip(values).filter_map(|(&(id, function), value)| {
        let param = &program[id];
        let (name, file) = (&param.decl.name, param.decl.span?.file);
        let source = rules.sources.get_source(file);
        let value_span = program[function].body.span;
        let set_target = iter_items(program.root).find_map(|item| match &item.kind {
            ItemKind::Set(set) if value_span.file == program.root => {
                item.span.to_range().contains(&(value_span.start as usize)).then(|| join_path(&set.target))
            }
            _ => None,
        });
        let is_in_scope = program.scopes.get(&program.root)?.get(name) == Some(&Symbol::Param(id));
        let target = if is_in_scope { name.clone() } else { format!("{}.{name}", get_file_qualifier(source)) };
        let title = iter_items(file)
            .find_map(|item| if let ItemKind::Ruleset(title) = &item.kind { Some(&title.text) } else { None });
        Some(Knob {
            name: name.clone(),
            is_set: set_target.is_some(),
            target: set_target.unwrap_or(target),
            doc: param.decl.doc.clone(),
            type_name: param.ty.to_source_name(program),
            options: match param.ty {
                Type::Choice(choice) => program[choice].words.iter().map(|word| word.name.clone()).collect(),
                _ => Vec::new(),
            },
            value: match (&param.ty, value) {
                (Type::Number | Type::Fraction | Type::Bool | Type::Dice | Type::Choice(_), Ok(value)) => {
                    format_value(&value)
                }
                _ => rules.sources.get_text(value_span).trim().into(),
            },
            default: param.default.map(|default| rules.sources.get_text(program[default].body.span).trim().into()),
            group: title.unwrap_or(&source.name).clone(),
            is_bundled: is_bundled(source),
        })
    });
    knobs.collect()
}
