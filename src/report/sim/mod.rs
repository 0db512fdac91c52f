//! The report of `sim`.

mod damage;
mod fights;
mod json;
mod rounds;

pub(super) use json::results_to_json;
pub use json::simulation_to_json;

use super::compare::build_change_blocks;
use super::estimates::{
    build_rate_bar, describe_rate, format_compact_number, format_number, format_number_interval, format_outcome_phrase,
    format_rate, format_rate_interval,
};
use super::page::{Block, Column, Interface, Layer, Page, Plot, Scale, Table};
use crate::diagnostic::{format_count, format_thousands};
use crate::limits;
use crate::simulate::{Difference, ExampleTrial, GroupSummary, PoolSummary, PoolTimeSeries, Rate, Summary};

/// Outcomes beyond this count are merged into one row.
const MAX_OUTCOME_ROWS: usize = 12;

pub struct SimulationReport<'a> {
    pub title: &'a str,
    pub summary: &'a Summary,
    /// Returns the command line that replays a given trial.
    pub replay: Option<&'a dyn Fn(u64) -> String>,
    /// The summary before the last save, and the difference from it.
    pub previous: Option<(&'a Summary, &'a Difference)>,
    pub time_series: &'a [PoolTimeSeries],
}

impl<'a> SimulationReport<'a> {
    /// Creates a report with only the summary.
    pub fn new(title: &'a str, summary: &'a Summary) -> Self {
        Self { title, summary, replay: None, previous: None, time_series: &[] }
    }

    pub fn build_page(&self) -> Page {
        self.build_page_for(Interface::Command)
    }

    fn build_page_for(&self, interface: Interface) -> Page {
        let summary = self.summary;
        let mut page = Page::new(
            self.title,
            [format_count(summary.trial_count, get_trial_noun(summary)), format!("seed {}", summary.seed)],
        );
        page.add_block(Block::Summary(summarize_results(summary)));
        page.blocks.extend(build_trial_count_notice(summary, interface));

        page.add_heading("Outcomes");
        page.blocks.extend(build_outcome_blocks(summary));
        page.blocks.extend(fights::build_fight_blocks(&summary.fights));
        page.add_heading("Rounds");
        page.blocks.extend(rounds::build_histogram_blocks(summary));
        page.add_heading(format!("As the {} ends", get_trial_noun(summary)));
        page.blocks.extend(build_creature_blocks(summary));
        page.blocks.extend(damage::build_damage_blocks(summary));
        page.blocks.extend(build_time_series_blocks(self.time_series));
        if !summary.measures.is_empty() {
            page.add_heading("Measures");
            page.add_block(build_measure_table(summary));
        }
        if let Some(replay) = self.replay {
            page.add_heading(if summary.fights.is_empty() { "Fights to replay" } else { "Adventures to replay" });
            let commands = describe_example_trials(summary).map(|(description, trial)| (description, replay(trial)));
            page.add_block(Block::Commands(commands.into()));
        }
        // Placed last, so that it stays visible on a short terminal.
        if let Some((before, difference)) = self.previous {
            page.add_heading("Since the last save");
            page.blocks.extend(build_change_blocks(before, summary, difference));
        }
        page
    }

    /// Returns the page with buttons below its summary that replay the typical, best and worst trials.
    pub fn build_interactive_page(&self) -> Page {
        let mut page = self.build_page_for(Interface::Workbench);
        page.blocks.insert(1, Block::TrialButtons(describe_example_trials(self.summary).into()));
        page
    }
}

/// Returns the word for one trial of `summary`.
fn get_trial_noun(summary: &Summary) -> &'static str {
    if summary.fights.is_empty() { "fight" } else { "adventure" }
}

/// States the most frequent outcome and the mean fight length.
fn summarize_results(summary: &Summary) -> String {
    let most_frequent = summary.outcomes.iter().rev().max_by_key(|(_, rate)| rate.count);
    let outcome_sentence = most_frequent.map(|(name, &rate)| {
        let mut subject = describe_rate(rate, &format!("{}s", get_trial_noun(summary)));
        subject[..1].make_ascii_uppercase();
        format!("{subject} {}. ", format_outcome_phrase(name, summary.sides.contains(name)))
    });
    format!(
        "{}{} lasts {} rounds on average.",
        outcome_sentence.unwrap_or_default(),
        if summary.fights.is_empty() { "A fight" } else { "An adventure" },
        format_number(summary.rounds.mean.value)
    )
}

/// Returns a notice if an interruption or the step budget reduced the trial count.
pub(super) fn build_trial_count_notice(summary: &Summary, interface: Interface) -> Option<Block> {
    describe_reduced_trial_count(summary.trial_count, summary.planned_count, summary.is_budget_limited, interface)
}

/// Returns a notice if `trial_count` is below `planned_count`, or if that `is_budget_limited`.
pub(super) fn describe_reduced_trial_count(
    trial_count: u64,
    planned_count: u64,
    is_budget_limited: bool,
    interface: Interface,
) -> Option<Block> {
    let (runs, planned) = (format_count(trial_count, "fight"), format_thousands(planned_count));
    if trial_count < planned_count {
        Some(Block::Paragraph(format!("Stopped early: these figures are from the first {runs} of {planned}.")))
    } else {
        is_budget_limited.then(|| {
            let advice = interface.get_trial_count_advice();
            Block::Paragraph(format!("This is a heavy fight, so it got only {planned} runs. {advice}"))
        })
    }
}

/// Returns the table of outcome rates, with any explanatory notes.
fn build_outcome_blocks(summary: &Summary) -> Vec<Block> {
    let titles = [
        Column::new_text("outcome"),
        Column::new_numeric("chance"),
        Column::new_numeric("95% interval"),
        Column::new_text(""),
    ];
    let mut table = Table::new(titles);
    let row_count = MAX_OUTCOME_ROWS.max(summary.sides.len());
    let rest =
        summary.other_outcomes.count + summary.outcomes.values().skip(row_count).map(|rate| rate.count).sum::<u64>();
    let rest = (rest > 0).then_some(("(any other)", Rate { count: rest, total: summary.trial_count }));
    for (name, rate) in summary.outcomes.iter().take(row_count).map(|(name, &rate)| (name.as_str(), rate)).chain(rest) {
        table.add_row([
            name.into(),
            format_rate(rate).into(),
            format_rate_interval(rate).into(),
            build_rate_bar(rate).into(),
        ]);
    }
    let undecided =
        summary.outcomes.contains_key("undecided").then(|| "“undecided” is a fight that ran out of rounds.".into());
    let overflow_note = (summary.other_outcomes.count > 0)
        .then(|| format!("Only the first {} different endings were counted apart.", limits::OUTCOMES));
    [Block::Table(table)].into_iter().chain(undecided.into_iter().chain(overflow_note).map(Block::Note)).collect()
}

/// Formats the name of `group` with its mean count per trial, unless that is 1: "goblin ×4", "goblin ×4.52".
pub(super) fn format_group_name(group: &GroupSummary, trial_count: u64) -> String {
    if group.out.total == trial_count {
        group.name.clone()
    } else {
        format!("{} ×{}", group.name, format_compact_number(group.out.total as f64 / trial_count as f64))
    }
}

/// Returns the table of each group's out rate and mean final pools.
fn build_creature_blocks(summary: &Summary) -> Vec<Block> {
    let titles = [
        Column::new_text("creature"),
        Column::new_text("side"),
        Column::new_numeric("out"),
        Column::new_text("left, on average"),
    ];
    let mut table = Table::new(titles);
    // An unaffected creature on no side is usually only a template for copies.
    let is_relevant = |group: &&GroupSummary| {
        group.side.is_some() || group.out.count > 0 || group.pools.iter().any(|pool| pool.remaining < pool.maximum)
    };
    for group in summary.groups.iter().filter(is_relevant) {
        let (name, side) = (format_group_name(group, summary.trial_count), group.side.clone().unwrap_or_default());
        table.add_row([name, side, format_rate(group.out), format_pools(&group.pools)].map(Into::into));
    }
    if !format_pools(&summary.pools).is_empty() {
        table.add_row(["(the encounter)".into(), "".into(), "".into(), format_pools(&summary.pools).into()]);
    }
    let has_copies = summary.groups.iter().filter(is_relevant).any(|group| group.out.total != summary.trial_count);
    let note =
        has_copies.then(|| Block::Note("× is how many there are in a fight. The figures are for each one.".into()));
    [Block::Table(table)].into_iter().chain(note).collect()
}

/// Formats the mean value and maximum of each public pool.
fn format_pools(pools: &[PoolSummary]) -> String {
    let visible = pools.iter().filter(|pool| pool.maximum > 0.0 && !pool.name.starts_with('_'));
    visible
        .map(|pool| {
            format!(
                "{} {} of {}",
                pool.name,
                format_compact_number(pool.remaining),
                format_compact_number(pool.maximum)
            )
        })
        .collect::<Vec<_>>()
        .join(", ")
}

/// Returns one percentile-band plot for each pool time series.
fn build_time_series_blocks(courses: &[PoolTimeSeries]) -> Vec<Block> {
    let Some(first) = courses.first() else { return Vec::new() };
    let plot = |series: &PoolTimeSeries| {
        let points = || series.points.iter().map(|point| (point.round as f64, point.percentiles));
        let band = |low: usize, high: usize| {
            Layer::Band(points().map(|(round, percentiles)| (round, percentiles[low], percentiles[high])).collect())
        };
        Plot {
            title: series.owner.iter().chain([&series.pool]).cloned().collect::<Vec<_>>().join(": "),
            x_label: "round".into(),
            x: Scale::Integer,
            y: Scale::Integer,
            layers: vec![
                band(0, 4),
                band(1, 3),
                Layer::Line(points().map(|(round, percentiles)| (round, percentiles[2])).collect()),
            ],
        }
    };
    let note = format!(
        "The line is the median of the first {}. In any round, half are in the dark band, and 9 in 10 in the pale one. \
         Copies are added together, and a fight that is over stays as it ended.",
        format_count(first.sample_size, "fight")
    );
    vec![
        Block::Heading("Pools, round by round".into()),
        Block::Note(note),
        Block::Plots(courses.iter().map(plot).collect()),
    ]
}

fn build_measure_table(summary: &Summary) -> Block {
    let values = ["average", "95% interval", "range"].map(Column::new_numeric);
    let mut table = Table::new([Column::new_text("measure")].into_iter().chain(values));
    for measure in &summary.measures {
        let values = match measure.rate {
            Some(rate) => [format_rate(rate), format_rate_interval(rate), String::new()],
            None => {
                let range = format!("{} to {}", format_compact_number(measure.min), format_compact_number(measure.max));
                [format_number(measure.mean.value), format_number_interval(measure.mean), range]
            }
        };
        table.add_row([measure.name.clone()].into_iter().chain(values).map(Into::into));
    }
    Block::Table(table)
}

/// Returns the description and the number of the typical, best and worst trials.
fn describe_example_trials(summary: &Summary) -> [(String, u64); 3] {
    let side = summary.sides.first().map(|side| format!(" for {side}")).unwrap_or_default();
    let describe = |(label, example): (String, &ExampleTrial)| {
        (format!("{label}: {}, in {}", example.outcome, format_count(example.rounds, "round")), example.trial)
    };
    let examples = [
        ("Typical".into(), &summary.typical),
        (format!("Best{side}"), &summary.best),
        (format!("Worst{side}"), &summary.worst),
    ];
    examples.map(describe)
}
