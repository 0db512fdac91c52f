//! The report of `tune`.

mod curve;
mod grid;
mod json;

pub use json::tune_result_to_json;

use super::estimates::format_percent;
use super::objective::{describe_statistic, format_change, format_statistic};
use super::page::{Block, Interface, Page};
use crate::diagnostic::{format_count, format_thousands, join_with_and};
use crate::simulate::{Objective, ReferenceResult, Statistic, SweepPoint, TuneResult};

/// Returns the command line that simulates the given `--set` values.
type CommandFormatter<'a> = &'a dyn Fn(&[String]) -> String;

/// Builds the report of the command, which ends with the `command` line for the best value.
pub fn build_page(title: &str, result: &TuneResult, command: CommandFormatter<'_>) -> Page {
    let mut page = build_result_page(title, result, Interface::Command);
    if result.is_near_target() {
        let best = result.get_best_point();
        let lines: Vec<String> =
            format_assignments(result, best).map(|assignment| format!("set {assignment}")).collect();
        let noun = if lines.len() == 1 { "this line" } else { "these lines" };
        page.add_block(Block::Commands(vec![
            (format!("To keep it, add {noun} to the end of your file:"), lines.join("\n")),
            ("To see that fight in full:".into(), command(&result.format_settings(best))),
        ]));
    }
    page
}

/// Builds the findings alone. In the workbench, a result without a confirmation is that of a running search.
pub fn build_result_page(title: &str, result: &TuneResult, interface: Interface) -> Page {
    let names = join_with_and(result.parameters.iter().map(|parameter| &parameter.name));
    let mut page = Page::new(title, [format!("tuning {names}")]);
    if let Objective::Measure { text, .. } = &result.objective {
        page.metadata.push(format!("measuring {text}"));
    }
    page.metadata.push(format!("seed {}", result.seed));
    if result.confirmation.is_none() && interface == Interface::Workbench {
        let best = format_assignments(result, result.get_best_point()).collect::<Vec<_>>().join(" with ");
        page.add_block(Block::Summary(format!("So far, {best} comes nearest to {}.", format_target(result))));
    } else {
        page.add_block(Block::Summary(summarize_result(title, result, interface)));
        page.blocks.extend(result.confirmation.is_none().then(|| {
            Block::Paragraph(
                "Stopped early: the search is unfinished, and this was not confirmed on fresh dice.".into(),
            )
        }));
    }
    match result.get_grid_orientation() {
        Some(orientation) => page.blocks.extend(grid::build_grid_blocks(result, orientation)),
        None => page.add_block(curve::build_curve_block(result)),
    }
    page.add_block(Block::Note(describe_trial_counts(result, interface)));
    page
}

/// Formats each parameter at `point` as `name = value`.
fn format_assignments(result: &TuneResult, point: &SweepPoint) -> impl Iterator<Item = String> {
    let parameters = result.parameters.iter().zip(&point.value_indices);
    parameters.map(|(parameter, &index)| format!("{} = {}", parameter.name, parameter.format_value(index)))
}

/// Formats the target. Unless it comes from a reference it is exact, so unlike a sampled rate it can be 0% or 100%.
fn format_target(result: &TuneResult) -> String {
    match result.reference.as_ref().map(|reference| reference.statistic) {
        Some(Statistic::Rate(rate)) => format_percent(rate.to_proportion()),
        Some(statistic) => format_statistic(statistic),
        None if result.objective.is_rate() => format!("{}%", (result.target.value * 1e6).round() / 1e4),
        None => result.target.value.to_string(),
    }
}

/// States the result of the reference, naming its encounter if that is not `title`.
fn describe_reference(title: &str, reference: &ReferenceResult) -> String {
    let mut label = reference.file_name.clone();
    if reference.encounter_title != title {
        label += &format!(" ({})", reference.encounter_title);
    }
    if !reference.settings.is_empty() {
        label += &format!(" with {}", join_with_and(&reference.settings));
    }
    format!("In {label}, {}.", describe_statistic(&reference.objective, reference.statistic, "fights"))
}

/// States the best point and its result, then either other near values or why none is near.
fn summarize_result(title: &str, result: &TuneResult, interface: Interface) -> String {
    let (best_point, is_grid) = (result.get_best_point(), result.parameters.len() > 1);
    let best = format_assignments(result, best_point).collect::<Vec<_>>().join(" with ");
    let target = if result.reference.is_some() { "that".into() } else { format_target(result) };
    let mut lines = Vec::from_iter(result.reference.as_ref().map(|reference| describe_reference(title, reference)));
    lines.push(match result.is_near_target() {
        true => format!("{best} comes nearest to {target}."),
        false => format!("No {} comes near {target}. The nearest is {best}.", get_point_noun(result)),
    });
    let qualifier = if result.confirmation.is_some() { "On fresh dice" } else { "So far" };
    lines.push(format!("{qualifier}, {}.", describe_statistic(&result.objective, best_point.statistic, "its fights")));
    lines.extend(result.estimate_reference_difference().map(|difference| {
        let [change, interval] = format_change(&result.objective, difference);
        let remark = if difference.contains_zero() { ", which the dice alone could explain" } else { "" };
        format!("The difference is {change} ({interval}){remark}.")
    }));
    lines.extend(match result.is_near_target() {
        false => Some(explain_missed_target(result, interface)),
        true if is_flat(result) && is_grid => {
            Some("But every pair tried does about as well: these settings hardly matter here.".into())
        }
        true if is_flat(result) => {
            Some("But every value tried does about as well: this setting hardly matters here.".into())
        }
        true if is_grid => None,
        true => curve::describe_alternatives(result),
    });
    lines.join("\n")
}

fn get_point_noun(result: &TuneResult) -> &'static str {
    if result.parameters.len() > 1 { "pair" } else { "value" }
}

/// Returns whether the confidence intervals of all evaluated points have a common value.
fn is_flat(result: &TuneResult) -> bool {
    let estimates = || result.points.iter().map(|point| point.statistic.to_estimate());
    result.points.len() > 1
        && estimates().map(|point| point.low).fold(f64::NEG_INFINITY, f64::max)
            <= estimates().map(|point| point.high).fold(f64::INFINITY, f64::min)
}

fn is_above_target(result: &TuneResult, point: &SweepPoint) -> bool {
    point.statistic.get_value() > result.target.value
}

/// Explains why no point is near the target, and suggests what to try.
fn explain_missed_target(result: &TuneResult, interface: Interface) -> String {
    let (best_point, noun) = (result.get_best_point(), get_point_noun(result));
    let (estimate, is_above) = (best_point.statistic.to_estimate(), is_above_target(result, &result.points[0]));
    if (estimate.low..=estimate.high).contains(&result.target.value) {
        format!("That is too few fights to tell. {}", interface.get_trial_count_advice())
    } else if result.points.iter().any(|point| is_above_target(result, point) != is_above) {
        curve::describe_discontinuity(result)
            .unwrap_or(format!("Some {noun}s give more and some less. Try others between them."))
    } else if is_flat(result) {
        format!("Every {noun} tried gives about the same. Try a much wider range, or another setting.")
    } else {
        format!(
            "Every {noun} tried gives {}. Try a wider range, or another setting.",
            if is_above { "more" } else { "less" }
        )
    }
}

/// States how many points were evaluated and with how many trials each.
fn describe_trial_counts(result: &TuneResult, interface: Interface) -> String {
    let trial_counts = || result.points.iter().map(|point| point.trial_count);
    let (min_trials, max_trials) = (trial_counts().min().unwrap_or(0), trial_counts().max().unwrap_or(0));
    let per_point = if min_trials == max_trials {
        format_count(max_trials, "fight")
    } else {
        format!("{} to {}", format_thousands(min_trials), format_count(max_trials, "fight"))
    };
    let point_count: u128 = result.parameters.iter().map(|parameter| u128::from(parameter.count_values())).product();
    let mut text = format!(
        "Tried {} of {} with {per_point} each",
        result.points.len(),
        format_count(point_count, get_point_noun(result))
    );
    if let Some(point) = &result.confirmation {
        text += &format!(", then the best with {} more", format_thousands(point.trial_count));
    }
    text += ".";
    if let Some(reference) = &result.reference {
        text += &format!(
            "\nThe target comes from {} of {}.",
            format_count(reference.trial_count, "fight"),
            reference.file_name
        );
    }
    if result.is_budget_limited {
        text += "\nThese are heavy fights, so they got fewer runs. ";
        text += interface.get_trial_count_advice();
    }
    text
}
