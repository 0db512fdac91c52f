//! The simulations that a search consists of, and the journal through which other processes can run them.

use serde::{Deserialize, Serialize};

use super::{Setup, SimulationConfig, SimulationError, SimulationPlan, SweepSummary, TrialRange, run_setups};

/// The purpose of a simulation in a search, which determines its trials.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum TunePhase {
    Reference,
    /// One value of one parameter.
    Curve,
    /// One cell of a two-parameter grid, which has several times as many points as a curve.
    Grid,
    /// The rerun of the best point, from the given trial.
    Confirmation(u64),
}

impl TunePhase {
    fn get_trial_range(self, label: &str) -> TrialRange<'_> {
        let (first_trial, trial_divisor, step_divisor) = match self {
            Self::Reference => (1, 1, 1),
            Self::Curve => (1, 5, 25),
            Self::Grid => (1, 20, 50),
            Self::Confirmation(first_trial) => (first_trial, 1, 3),
        };
        let full = TrialRange::FULL;
        let (max_trials, step_budget) = (full.max_trials / trial_divisor, full.step_budget / step_divisor);
        TrialRange { label, first_trial, max_trials, step_budget, ..full }
    }

    /// Simulates `setup` on the trials of this phase. `label` names it in progress updates.
    pub fn run_simulation(
        self,
        setup: Setup<'_>,
        label: &str,
        config: SimulationConfig<'_>,
    ) -> Result<SweepSummary, SimulationError> {
        Ok(SweepSummary::from(&run_setups(&[setup], config, self.get_trial_range(label))?.baseline))
    }

    /// Calibrates `setups` for the trials that [`Self::run_simulation`] runs.
    pub fn plan_simulation(
        self,
        setups: &[Setup<'_>],
        config: SimulationConfig<'_>,
    ) -> Result<SimulationPlan, SimulationError> {
        SimulationPlan::for_trial_range(setups, config, self.get_trial_range(""))
    }
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct TuneJob {
    pub phase: TunePhase,
    /// The `name=value` text of each parameter.
    pub settings: Vec<String>,
}

/// The jobs of a search whose caller runs the simulations. The search is deterministic, so it resumes by replaying the
/// `completed` jobs, and stops at the first results that it lacks.
#[derive(Default)]
pub struct TuneJournal {
    pub completed: Vec<(TuneJob, SweepSummary)>,
    /// The jobs that the search waits for. They are independent of one another.
    pub pending: Vec<TuneJob>,
}

impl TuneJournal {
    /// Returns the result of `job`, or adds it to the pending jobs.
    pub(super) fn get_or_request(&mut self, job: TuneJob) -> Option<SweepSummary> {
        let entry = self.completed.iter().find(|(completed_job, _)| *completed_job == job);
        if entry.is_none() {
            self.pending.push(job);
        }
        entry.map(|(_, summary)| summary.clone())
    }
}
