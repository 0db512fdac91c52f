//! The part of a simulation's result that `tune` and `sensitivity` read, small enough to send between processes.

use serde::{Deserialize, Serialize};

use super::{Rate, Statistic, Summary};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SweepSummary {
    pub(super) trial_count: u64,
    pub(super) planned_count: u64,
    pub(super) is_budget_limited: bool,
    /// The first `side_count` of `outcomes` are sides.
    side_count: usize,
    pub(super) outcomes: Vec<(String, Rate)>,
    pub(super) mean_rounds: f64,
    /// The first measure, if there is one.
    pub(super) measure: Option<Statistic>,
}

impl From<&Summary> for SweepSummary {
    fn from(summary: &Summary) -> Self {
        let measure = summary.measures.first().map(|stats| {
            let mean = Statistic::Mean { estimate: stats.mean, standard_deviation: stats.standard_deviation };
            stats.rate.map_or(mean, Statistic::Rate)
        });
        Self {
            trial_count: summary.trial_count,
            planned_count: summary.planned_count,
            is_budget_limited: summary.is_budget_limited,
            side_count: summary.sides.len(),
            outcomes: summary.outcomes.iter().map(|(name, &rate)| (name.clone(), rate)).collect(),
            mean_rounds: summary.rounds.mean.value,
            measure,
        }
    }
}

impl SweepSummary {
    pub(super) fn has_side(&self, name: &str) -> bool {
        self.outcomes.iter().take(self.side_count).any(|(side, _)| side == name)
    }

    pub(super) fn get_outcome_rate(&self, name: &str) -> Rate {
        let outcome = self.outcomes.iter().find(|(outcome, _)| outcome == name);
        outcome.map_or(Rate { count: 0, total: self.trial_count }, |&(_, rate)| rate)
    }
}
