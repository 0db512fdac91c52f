//! The report of `sensitivity`.

use serde_json::{Value, json};

use super::estimates::{estimate_to_json, merge_objects};
use super::objective::{
    describe_statistic, format_change, format_margin, format_objective_title, format_statistic, get_value_key,
    objective_to_json, statistic_to_json,
};
use super::page::{Block, Cell, Column, DivergingBar, Interface, Page, Table};
use super::sim::describe_reduced_trial_count;
use crate::diagnostic::{format_count, join_with_and};
use crate::simulate::{Objective, ParamSensitivity, SensitivityResult, SkippedSetting, Statistic, Variation};

pub fn build_page(title: &str, result: &SensitivityResult, interface: Interface) -> Page {
    let mut page = Page::new(title, [format_count(result.params.len(), "param")]);
    if let Objective::Measure { text, .. } = &result.objective {
        page.metadata.push(format!("measuring {text}"));
    }
    page.metadata
        .extend([format!("{} each", format_count(result.trial_count, "fight")), format!("seed {}", result.seed)]);
    let (significant, others): (Vec<_>, Vec<_>) = result.params.iter().partition(|param| param.is_significant());
    page.add_block(Block::Summary(summarize_result(result, significant.first().copied(), interface)));
    page.blocks.extend(describe_reduced_trial_count(
        result.trial_count,
        result.planned_count,
        result.is_budget_limited,
        interface,
    ));

    if !significant.is_empty() {
        page.add_heading(format_objective_title(&result.objective));
        page.add_block(Block::Table(build_tornado_table(result, &significant)));
        let variation_count: usize = result.params.iter().map(|param| param.variations.len()).sum();
        let coverage = match variation_count {
            1 => String::new(),
            count => format!("\nThe intervals allow for trying {count} values: 19 times in 20, all of them hold."),
        };
        page.add_block(Block::Note(format!("One param moves at a time, on the same dice.{coverage}")));
    }
    let (identical, noisy): (Vec<_>, Vec<_>) =
        others.into_iter().partition(|param| param.variations.iter().all(|variation| variation.is_identical));
    if !noisy.is_empty() {
        page.add_heading("No clear effect");
        page.add_block(list_param_names(&noisy));
        let changes = noisy.iter().flat_map(|param| &param.variations).map(|variation| variation.change);
        let bound = changes.map(|change| change.high.max(-change.low)).fold(0.0, f64::max);
        page.add_block(Block::Note(match bound {
            0.0 => "These change some fights, but never what is measured.".into(),
            f64::INFINITY => format!("That is too few fights to tell. {}", interface.get_trial_count_advice()),
            _ => format!(
                "A step of any of these is worth at most {}. More {} would narrow that.",
                format_margin(&result.objective, bound),
                interface.select_text("--runs", "fights")
            ),
        }));
    }
    if !identical.is_empty() {
        page.add_heading("No effect seen");
        page.add_block(list_param_names(&identical));
        page.add_block(Block::Note("On the same dice, every fight had the same outcome and length.".into()));
    }
    if !result.skipped.is_empty() {
        page.add_heading("Not tried");
        page.add_block(Block::List(result.skipped.iter().map(describe_skipped_setting).collect()));
    }
    page
}

/// States the baseline, and the largest change of the `strongest` significant param.
fn summarize_result(result: &SensitivityResult, strongest: Option<&ParamSensitivity>, interface: Interface) -> String {
    let baseline = format!("As it stands, {}.", describe_statistic(&result.objective, result.baseline, "fights"));
    let largest = strongest.and_then(|param| {
        let variations = param.variations.iter().filter(|variation| !variation.change.contains_zero());
        Some((param, variations.max_by(|a, b| a.change.value.abs().total_cmp(&b.change.value.abs()))?))
    });
    let finding = match largest {
        Some((param, variation)) => format!(
            "{} has the largest effect: at {} instead of {}, that becomes {}.",
            param.name,
            variation.value,
            param.value,
            format_statistic(variation.statistic)
        ),
        None => "No param clearly changes that.".into(),
    };
    let is_saturated =
        matches!(result.baseline, Statistic::Rate(rate) if !(0.02..=0.98).contains(&rate.to_proportion()));
    if !is_saturated {
        return format!("{baseline}\n{finding}");
    }
    let example = interface.select_text("--measure round", "the measure “round”");
    format!("{baseline}\n{finding}\nA chance so one-sided hides most effects. Try a number, such as {example}.")
}

/// Tabulates each variation of `params`, with bars on a common scale.
fn build_tornado_table(result: &SensitivityResult, params: &[&ParamSensitivity]) -> Table {
    let mut table = Table::new([
        Column::new_text("param"),
        Column::new_numeric("step"),
        Column::new_numeric("change"),
        Column::new_numeric("95% interval"),
        Column::new_text(""),
    ]);
    let changes = params.iter().flat_map(|param| &param.variations).map(|variation| variation.change);
    let scale = changes.map(|change| change.high.max(-change.low)).fold(f64::MIN_POSITIVE, f64::max);
    for param in params {
        for (index, Variation { value, change, .. }) in param.variations.iter().enumerate() {
            let [change_text, interval] = format_change(&result.objective, *change);
            let name = if index == 0 { param.name.clone() } else { String::new() };
            let bar = DivergingBar { value: change.value / scale, interval: (change.low / scale, change.high / scale) };
            let cells = [name, format!("{} → {value}", param.value), change_text, interval];
            table.add_row(cells.map(Cell::from).into_iter().chain([Cell::DivergingBar(bar)]));
        }
    }
    table
}

fn list_param_names(params: &[&ParamSensitivity]) -> Block {
    Block::WrappedParagraph(join_with_and(params.iter().map(|param| &param.name)))
}

fn describe_skipped_setting(SkippedSetting { name, value, reason }: &SkippedSetting) -> String {
    value.as_ref().map_or_else(|| format!("{name}: {reason}"), |value| format!("{name} = {value}: {reason}"))
}

pub fn sensitivity_to_json(result: &SensitivityResult) -> Value {
    let variation_to_json = |variation: &Variation| {
        let change = estimate_to_json(get_value_key(&result.objective), variation.change);
        merge_objects(
            merge_objects(
                json!({ "value": source_text_to_json(&variation.value) }),
                statistic_to_json(variation.statistic),
            ),
            json!({ "difference": merge_objects(change, json!({ "noise": variation.change.contains_zero() })) }),
        )
    };
    let param_to_json = |param: &ParamSensitivity| {
        json!({
            "name": param.name,
            "value": source_text_to_json(&param.value),
            "effect": param.compute_effect(),
            "noise": !param.is_significant(),
            "tried": param.variations.iter().map(variation_to_json).collect::<Value>(),
        })
    };
    let skipped_to_json = |skipped: &SkippedSetting| json!({ "name": skipped.name, "value": skipped.value.as_deref().map(source_text_to_json), "reason": skipped.reason });
    json!({
        "runs": result.trial_count,
        "seed": result.seed,
        "heavy": result.is_budget_limited,
        "interrupted": result.trial_count < result.planned_count,
        "baseline": merge_objects(objective_to_json(&result.objective), statistic_to_json(result.baseline)),
        "params": result.params.iter().map(param_to_json).collect::<Value>(),
        "skipped": result.skipped.iter().map(skipped_to_json).collect::<Value>(),
    })
}

/// Converts a number or a `Bool` to that JSON type, and any other value to a string.
fn source_text_to_json(text: &str) -> Value {
    serde_json::from_str(text)
        .ok()
        .filter(|value: &Value| value.is_number() || value.is_boolean())
        .unwrap_or(text.into())
}
