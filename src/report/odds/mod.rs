//! Renders an exact distribution as a page or as JSON.

mod rows;

use serde::{Serialize, Serializer};

use super::json;
use super::page::{Bar, Block, Column, Interface, Layer, Page, Plot, Scale, Table};
use crate::diagnostic::{format_thousands, join_with_and};
use crate::odds::Odds;
use crate::program::Type;
use crate::value::Value;
use rows::Row;

/// The maximum number of table rows, unless `show_all_values` is set.
const MAX_ROWS: usize = 40;
/// The maximum number of columns in a plot.
const MAX_PLOT_COLUMNS: usize = 200;

pub struct OddsReport<'a> {
    /// The source text of the query.
    pub question: &'a str,
    pub odds: &'a Odds,
    /// Whether every value gets its own row, without binning.
    pub show_all_values: bool,
}

impl OddsReport<'_> {
    /// Builds the report in the layout for the result type: numeric, boolean or categorical.
    pub fn build_page(&self) -> Page {
        self.build_page_for(Interface::Command)
    }

    pub fn build_page_for(&self, interface: Interface) -> Page {
        let mut page = Page::new(self.question.split_whitespace().collect::<Vec<_>>().join(" "), ["exact odds".into()]);
        let max_rows = if self.show_all_values { usize::MAX } else { MAX_ROWS };
        let row_count = match self.odds.ty {
            Type::Number | Type::Fraction => self.add_numeric_odds(&mut page, max_rows),
            Type::Bool | Type::Check => self.add_boolean_odds(&mut page),
            _ => add_table(&mut page, &rows::build_categorical_rows(self.odds, max_rows)),
        };
        let value_count = self.odds.outcomes.len();
        if row_count < value_count {
            page.add_block(Block::Note(format!(
                "The rows gather {} values. {} lists each.",
                format_thousands(value_count),
                interface.select_text("`--all`", "“Every value”, on the Odds tab,")
            )));
        }
        if self.odds.unexplored > 0.0 {
            let chance = self.odds.unexplored;
            page.add_block(Block::Note(format!(
                "The dice can go on without end. A chance of {chance:.0e} is left unexplored."
            )));
        }
        page
    }

    /// Adds the summary and table for a boolean or check. Returns the number of rows.
    fn add_boolean_odds(&self, page: &mut Page) -> usize {
        let labels = if self.odds.ty == Type::Check { ["succeeds", "fails"] } else { ["true", "false"] };
        let probability_of = |flag| {
            self.odds.outcomes.iter().find(|(value, _)| *value == Value::Bool(flag)).map_or(0.0, |outcome| outcome.1)
        };
        let row = |label: &str, flag: bool| {
            Row::new(label.into(), probability_of(flag), probability_of(!flag) + self.odds.unexplored)
        };
        let rows = [row(labels[0], true), row(labels[1], false)];
        let one_in = match 1.0 / probability_of(true) {
            reciprocal @ 5.0..1e15 => format!(", or about 1 in {}", format_thousands(format!("{reciprocal:.0}"))),
            _ => String::new(),
        };
        page.add_block(Block::Summary(format!("The chance is {}{one_in}.", rows[0].format_chance())));
        add_table(page, &rows)
    }

    /// Adds a chart of about `max_rows` rows, and the mean, deviation and quartiles. Returns the number of rows.
    fn add_numeric_odds(&self, page: &mut Page, max_rows: usize) -> usize {
        let odds = self.odds;
        let rows = rows::build_numeric_rows(odds, max_rows);
        let titles = ["Value", "Chance", "At least"].map(Column::new_numeric);
        let mut table = Table::new(titles.into_iter().chain([Column::new_text("")]));
        for ((row, bar), row_index) in rows.iter().zip(build_bars(&rows)).zip(0..) {
            let at_least = format_probability(row.at_least, row_index > 0);
            table.add_row([row.label.clone().into(), row.format_chance().into(), at_least.into(), bar.into()]);
        }
        let mean = odds.compute_mean().unwrap_or_default();
        page.add_block(Block::Chart(self.build_plot(mean), table));

        let value =
            |index: usize| odds.outcomes.get(index).map(|(value, _)| rows::format_label(value)).unwrap_or_default();
        let deviation = odds.compute_standard_deviation().unwrap_or_default();
        page.add_block(Block::Summary(format!(
            "Mean {} · deviation {} · quartiles {}",
            format_statistic(mean, deviation),
            format_statistic(deviation, deviation),
            join_with_and(QUARTILES.map(|quantile| value(odds.find_quantile_index(quantile)))),
        )));
        rows.len()
    }

    /// Builds the histogram, with a marker at `mean`.
    fn build_plot(&self, mean: f64) -> Plot {
        let (width, points) = rows::build_plot_columns(self.odds, MAX_PLOT_COLUMNS);
        Plot {
            title: if width > 1.0 {
                format!("The chance of each span of {width}")
            } else {
                "The chance of each value".into()
            },
            x_label: "value".into(),
            x: if self.odds.ty == Type::Number { Scale::Integer } else { Scale::Continuous },
            y: Scale::Percent,
            layers: vec![Layer::Columns { width, points }, Layer::VerticalRule(mean, "mean".into())],
        }
    }

    /// Renders indented, terminal-safe JSON. Outcomes are serialized one at a time, because there may be millions.
    pub fn render_json(&self) -> String {
        let (odds, is_number) = (self.odds, matches!(self.odds.ty, Type::Number | Type::Fraction));
        let quartile =
            |quantile| odds.outcomes.get(odds.find_quantile_index(quantile)).map(|(value, _)| value.to_json());
        json::to_pretty_string(&OddsJson {
            question: self.question,
            mean: odds.compute_mean(),
            deviation: odds.compute_standard_deviation(),
            quartiles: is_number.then(|| QUARTILES.map(quartile)),
            unexplored: odds.unexplored,
            outcomes: &odds.outcomes,
        })
    }
}

const QUARTILES: [f64; 3] = [0.25, 0.5, 0.75];

#[derive(Serialize)]
struct OddsJson<'a> {
    #[serde(rename = "question")]
    question: &'a str,
    #[serde(rename = "mean")]
    mean: Option<f64>,
    #[serde(rename = "deviation")]
    deviation: Option<f64>,
    #[serde(rename = "quartiles")]
    quartiles: Option<[Option<serde_json::Value>; 3]>,
    #[serde(rename = "unexplored")]
    unexplored: f64,
    #[serde(rename = "outcomes", serialize_with = "serialize_outcomes")]
    outcomes: &'a [(Value, f64)],
}

fn serialize_outcomes<S: Serializer>(outcomes: &[(Value, f64)], serializer: S) -> Result<S::Ok, S::Error> {
    #[derive(Serialize)]
    struct Outcome {
        #[serde(rename = "value")]
        value: serde_json::Value,
        #[serde(rename = "probability")]
        probability: f64,
    }
    serializer
        .collect_seq(outcomes.iter().map(|(value, chance)| Outcome { value: value.to_json(), probability: *chance }))
}

/// Adds a table of `rows` with bars. Returns the number of rows.
fn add_table(page: &mut Page, rows: &[Row]) -> usize {
    let mut table = Table::new([Column::new_text("Value"), Column::new_numeric("Chance"), Column::new_text("")]);
    for (row, bar) in rows.iter().zip(build_bars(rows)) {
        table.add_row([row.label.clone().into(), row.format_chance().into(), bar.into()]);
    }
    page.add_block(Block::Table(table));
    rows.len()
}

/// Returns a bar for each of `rows`, scaled so that the most probable is full.
fn build_bars(rows: &[Row]) -> impl Iterator<Item = Bar> {
    let highest = rows.iter().map(|row| row.chance).fold(0.0, f64::max);
    rows.iter().map(move |row| Bar::new(row.chance / highest))
}

/// Formats `chance` as "16.67%". A possible event never shows as 0%, and 100% requires `can_fail` to be false.
fn format_probability(chance: f64, can_fail: bool) -> String {
    match chance {
        _ if !can_fail => "100%".into(),
        0.0 => "0%".into(),
        ..1e-8 => "<0.000001%".into(),
        ..0.000_1 => format!("{:.*}%", -(chance * 100.0).log10().floor() as usize, chance * 100.0),
        0.999_9.. => ">99.99%".into(),
        // The epsilon makes exact halves round up despite floating-point error.
        _ => format!("{:.2}%", chance * 100.0 + 1e-10),
    }
}

/// Formats `number` to three decimals, or more if `deviation` is small, without trailing zeros.
fn format_statistic(number: f64, deviation: f64) -> String {
    let decimal_places = if deviation > 0.0 { (2.0 - deviation.log10().floor()).clamp(3.0, 12.0) as usize } else { 3 };
    let text = format!("{number:.decimal_places$}");
    match text.trim_end_matches('0').trim_end_matches('.') {
        "-0" => "0".into(),
        text => text.into(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_certain_events_show_0_or_100_percent() {
        let actual =
            [0.0, 1e-30, 2.14e-5, 0.031_25, 1.0 / 6.0, 0.999_999, 1.0].map(|chance| format_probability(chance, true));
        assert_eq!(actual, ["0%", "<0.000001%", "0.002%", "3.13%", "16.67%", ">99.99%", ">99.99%"]);
        assert_eq!(format_probability(1.0 - 1e-16, false), "100%");
    }

    #[test]
    fn mean_omits_floating_point_error() {
        let cases = [(699.999_999_999_9, 24.0), (-1e-17, 1.6), (13.825, 4.7), (0.000_123_4, 0.000_5)];
        assert_eq!(
            cases.map(|(mean, deviation)| format_statistic(mean, deviation)),
            ["700", "0", "13.825", "0.000123"]
        );
    }
}
