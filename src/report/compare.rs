//! The report of `compare`, also used by `sim --watch` after a save.

use rustc_hash::FxHashMap;
use serde_json::{Value, json};

use super::estimates::{
    build_rate_bar, estimate_to_json, format_difference, format_number, format_outcome_phrase, format_rate,
    merge_objects,
};
use super::page::{Block, Column, Interface, Page, Table};
use super::sim::{build_trial_count_notice, format_group_name, results_to_json};
use crate::diagnostic::format_count;
use crate::simulate::{Comparison, Difference, Estimate, GroupSummary, Summary};

const MAX_OUTCOME_ROWS: usize = 12;

/// Builds the report of `comparison`. `labels` names the baseline and then each variant.
pub fn build_page(title: &str, labels: &[String], comparison: &Comparison, interface: Interface) -> Page {
    let baseline = &comparison.baseline;
    let mut page = Page::new(
        title,
        [format!("{} each", format_count(baseline.trial_count, "fight")), format!("seed {}", baseline.seed)],
    );
    page.blocks.extend(build_trial_count_notice(baseline, interface));

    let outcome = select_primary_outcome(baseline, comparison.variants.iter().map(|(_, difference)| difference));
    let mut table = Table::new([
        Column::new_text(""),
        Column::new_numeric(outcome),
        Column::new_numeric("rounds"),
        Column::new_text(""),
    ]);
    let summaries = [baseline].into_iter().chain(comparison.variants.iter().map(|(summary, _)| summary));
    for (label, summary) in labels.iter().zip(summaries) {
        let (rate, rounds) = (summary.get_outcome_rate(outcome), format_number(summary.rounds.mean.value));
        table.add_row([label.as_str().into(), format_rate(rate).into(), rounds.into(), build_rate_bar(rate).into()]);
    }
    page.add_block(Block::Table(table));

    for (label, (summary, difference)) in labels.iter().skip(1).zip(&comparison.variants) {
        page.add_heading(label);
        page.blocks.extend(build_change_blocks(baseline, summary, difference));
    }
    page
}

/// Returns the first outcome with a significant change in `differences`, or else the first observed in `baseline`.
fn select_primary_outcome<'a>(baseline: &'a Summary, differences: impl Iterator<Item = &'a Difference>) -> &'a str {
    let changed = differences.flat_map(|difference| &difference.outcomes).find(|(_, change)| !change.contains_zero());
    let first_observed = || baseline.outcomes.iter().find(|(_, rate)| rate.count > 0).map(|(name, _)| name);
    changed.map(|(name, _)| name).or_else(first_observed).map_or("", String::as_str)
}

/// Returns a summary of `difference`, followed by tables of the changed statistics and out rates.
pub(super) fn build_change_blocks(before: &Summary, after: &Summary, difference: &Difference) -> Vec<Block> {
    let mut blocks = vec![Block::Summary(summarize_difference(before, after, difference))];
    if !difference.is_identical {
        blocks.push(Block::Table(build_difference_table(before, after, difference)));
    }
    blocks.extend(build_out_rate_table(before, after).map(Block::Table));
    blocks
}

/// Describes the change in the primary outcome and in fight length, and whether each is significant.
fn summarize_difference(before: &Summary, after: &Summary, difference: &Difference) -> String {
    if difference.is_identical {
        return "No difference: on the same dice, every fight had the same outcome and length.".into();
    }
    let outcome = select_primary_outcome(before, [difference].into_iter());
    let is_side = before.sides.iter().chain(&after.sides).any(|side| side == outcome);
    let outcomes = match difference.outcomes.get(outcome).filter(|change| !change.contains_zero()) {
        Some(change) => {
            let (direction, old, new) = (
                if change.value > 0.0 { "More" } else { "Fewer" },
                before.get_outcome_rate(outcome),
                after.get_outcome_rate(outcome),
            );
            format!(
                "{direction} fights {}: {}, from {}.",
                format_outcome_phrase(outcome, is_side),
                format_rate(new),
                format_rate(old)
            )
        }
        None if difference.changed.count == 0 => "No fight had a different outcome.".into(),
        None => "The change in outcomes is only noise: the dice alone could explain it.".into(),
    };
    let [old, new] = [before, after].map(|summary| format_number(summary.rounds.mean.value));
    let rounds = match difference.rounds {
        Estimate { low: 0.0, high: 0.0, .. } => "Fights last just as long.".into(),
        rounds if rounds.contains_zero() => "The change in rounds is only noise.".into(),
        rounds => {
            format!("Fights are {}: {new} rounds, from {old}.", if rounds.value > 0.0 { "longer" } else { "shorter" })
        }
    };
    format!("{outcomes}\n{rounds}")
}

/// Tabulates each outcome, the fight length and each measure, with their paired differences and intervals.
fn build_difference_table(before: &Summary, after: &Summary, difference: &Difference) -> Table {
    let figures = ["before", "after", "change", "95% interval"].map(Column::new_numeric);
    let mut table = Table::new([Column::new_text("")].into_iter().chain(figures).chain([Column::new_text("")]));
    let mut row = |name: &str, [old, new]: [String; 2], estimate: Estimate, is_rate: bool| {
        let [change, interval] =
            if is_rate { format_difference(estimate, 100.0, 1) } else { format_difference(estimate, 1.0, 2) };
        let noise = if estimate.contains_zero() && estimate.low < estimate.high { "noise" } else { "" };
        let change = if is_rate { format!("{change} pts") } else { change };
        table.add_row([name.into(), old, new, change, interval, noise.into()].map(Into::into));
    };
    let is_observed =
        |(name, _): &(&String, _)| before.get_outcome_rate(name).count + after.get_outcome_rate(name).count > 0;
    for (name, &estimate) in difference.outcomes.iter().filter(is_observed).take(MAX_OUTCOME_ROWS) {
        row(name, [before, after].map(|summary| format_rate(summary.get_outcome_rate(name))), estimate, true);
    }
    let measures = before.measures.iter().zip(&after.measures).zip(&difference.measures);
    for ((old, new), &estimate) in [((&before.rounds, &after.rounds), &difference.rounds)].into_iter().chain(measures) {
        let values = [old, new].map(|item| item.rate.map_or_else(|| format_number(item.mean.value), format_rate));
        row(&new.name, values, estimate, new.rate.is_some());
    }
    table
}

/// Tabulates the groups whose out rates have disjoint confidence intervals. Returns `None` if there are none.
fn build_out_rate_table(before: &Summary, after: &Summary) -> Option<Table> {
    let key = |group: &GroupSummary| (group.id.clone(), group.side.clone());
    let groups_before: FxHashMap<_, _> = before.groups.iter().map(|group| (key(group), group)).collect();
    let mut table =
        Table::new([Column::new_text("goes out"), Column::new_numeric("before"), Column::new_numeric("after")]);
    for (old, new) in after.groups.iter().filter_map(|new| Some((*groups_before.get(&key(new))?, new))) {
        let [a, b] = [old, new].map(|group| group.get_out_rate_per_trial(after.trial_count).to_estimate());
        if (a.high < b.low || b.high < a.low) && format_rate(old.out) != format_rate(new.out) {
            table.add_row(
                [format_group_name(new, after.trial_count), format_rate(old.out), format_rate(new.out)].map(Into::into),
            );
        }
    }
    (!table.rows.is_empty()).then_some(table)
}

/// Converts `comparison` to JSON, listing the baseline as the first variant.
pub fn comparison_to_json(labels: &[String], comparison: &Comparison) -> Value {
    let (baseline, zero_difference) = (&comparison.baseline, Difference::new_zero(&comparison.baseline));
    let variants = [(baseline, &zero_difference)]
        .into_iter()
        .chain(comparison.variants.iter().map(|(item, change)| (item, change)));
    let variant = |(label, (summary, difference))| {
        merge_objects(
            merge_objects(json!({ "label": label }), results_to_json(summary)),
            difference_to_json(summary, difference),
        )
    };
    json!({
        "runs": baseline.trial_count,
        "seed": baseline.seed,
        "heavy": baseline.is_budget_limited,
        "interrupted": baseline.is_interrupted(),
        "variants": labels.iter().zip(variants).map(variant).collect::<Value>(),
    })
}

/// Converts the paired `difference` to JSON. `summary` supplies the names of the measures.
pub(super) fn difference_to_json(summary: &Summary, difference: &Difference) -> Value {
    let change = |key, estimate: Estimate| {
        merge_objects(estimate_to_json(key, estimate), json!({ "noise": estimate.contains_zero() }))
    };
    let measures = summary.measures.iter().zip(&difference.measures);
    json!({
        "difference": difference.outcomes.iter().map(|(name, &item)| (name.clone(), change("rate", item))).collect::<Value>(),
        "rounds_difference": change("mean", difference.rounds),
        "measures_difference": measures.map(|(measure, &item)| (measure.name.clone(), change("mean", item))).collect::<Value>(),
        "changed": difference.changed.count,
    })
}
