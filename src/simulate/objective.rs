//! The quantity that `tune` and `sensitivity` study: the rate of an outcome, or a measure.

use indexmap::IndexSet;
use serde::{Deserialize, Serialize};

use super::outcomes::{DRAW, UNDECIDED};
use super::{Difference, Estimate, Measure, Rate, SweepSummary};
use crate::diagnostic::{Code, Diagnostic, join_with_or, suggest_similar_name};

/// The maximum number of outcomes listed in an error.
const MAX_LISTED_OUTCOMES: usize = 8;

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Objective {
    Outcome {
        name: String,
        /// Whether `name` is the name of a side.
        is_side: bool,
    },
    /// The first measure of the setup.
    Measure { text: String, is_boolean: bool },
}

/// The value of an [`Objective`] in one simulation.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub enum Statistic {
    Rate(Rate),
    Mean { estimate: Estimate, standard_deviation: f64 },
}

impl Statistic {
    pub fn to_estimate(self) -> Estimate {
        match self {
            Self::Rate(rate) => rate.to_estimate(),
            Self::Mean { estimate, .. } => estimate,
        }
    }

    pub fn get_value(&self) -> f64 {
        self.to_estimate().value
    }
}

impl Objective {
    pub(super) fn from_measure(measure: &Measure) -> Self {
        Self::Measure { text: measure.text.clone(), is_boolean: measure.is_boolean() }
    }

    /// Resolves the outcome called `requested`, or else the first side. Rules can end a fight with any text, so the
    /// name is resolved against the outcomes observed in `summaries`.
    pub(super) fn resolve_outcome(requested: Option<&str>, summaries: &[&SweepSummary]) -> Result<Self, Diagnostic> {
        let observed: IndexSet<&str> =
            summaries.iter().flat_map(|summary| &summary.outcomes).map(|(name, _)| name.as_str()).collect();
        let known = || observed.iter().copied().chain([DRAW, UNDECIDED]);
        let requested = requested.or(known().next()).unwrap_or_default();
        let matches_ignoring_case = |name: &&str| name.to_lowercase() == requested.to_lowercase();
        let Some(name) = known().find(|&name| name == requested).or_else(|| known().find(matches_ignoring_case)) else {
            let listed = join_with_or(observed.iter().take(MAX_LISTED_OUTCOMES).map(|name| format!("`{name}`")));
            let help = suggest_similar_name(requested, known()).unwrap_or(format!("the target can be {listed}"));
            let error = Diagnostic::new_error(Code::Target, format!("no fight ended with the outcome `{requested}`"));
            return Err(error.with_help(help));
        };
        let is_side = summaries.iter().any(|summary| summary.has_side(name));
        Ok(Self::Outcome { name: name.into(), is_side })
    }

    /// Returns whether the statistic is a proportion of trials.
    pub fn is_rate(&self) -> bool {
        !matches!(self, Self::Measure { is_boolean: false, .. })
    }

    pub(super) fn read_statistic(&self, summary: &SweepSummary) -> Statistic {
        match self {
            Self::Outcome { name, .. } => Statistic::Rate(summary.get_outcome_rate(name)),
            Self::Measure { .. } => summary.measure.unwrap_or(Statistic::Rate(Rate::default())),
        }
    }

    /// Returns the paired change in the statistic. It is 0 for an outcome that occurred in neither setup.
    pub(super) fn read_change(&self, difference: &Difference) -> Estimate {
        match self {
            Self::Outcome { name, .. } => difference.outcomes.get(name).copied().unwrap_or_default(),
            Self::Measure { .. } => difference.measures[0],
        }
    }
}
