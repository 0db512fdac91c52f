//! The undo and redo history of a session.

use serde::{Deserialize, Serialize};

use super::EventList;
use super::delta::{SessionState, StateDelta};
use super::rules_version::RulesVersion;

/// A command that changed the state or emitted events.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct HistoryStep {
    /// The one-based position in the history.
    #[serde(rename = "number")]
    pub number: usize,
    /// The command line as entered.
    #[serde(rename = "command")]
    pub command: String,
    #[serde(rename = "events")]
    pub events: EventList,
    /// Within a `History`, the inverse delta while the step is applied and the forward delta while it is undone.
    #[serde(rename = "changes")]
    pub(super) delta: StateDelta,
}

/// One line of a saved fight.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Record {
    #[serde(rename = "step")]
    Step(Box<HistoryStep>),
    /// Undoes this many steps.
    #[serde(rename = "undo")]
    Undo(usize),
    #[serde(rename = "redo")]
    Redo(usize),
    /// `log FILE.md` wrote a text with this CRC-32.
    #[serde(rename = "log")]
    Log(u32),
}

/// A linear history: the applied steps, followed by the undone steps.
#[derive(Clone, Debug, Default)]
pub struct History {
    steps: Vec<HistoryStep>,
    /// The number of leading `steps` that are applied.
    applied_count: usize,
    log_checksums: Vec<u32>,
}

impl Record {
    /// Returns the record of a log file that was written with `contents`.
    pub fn from_log(contents: &[u8]) -> Self {
        Self::Log(crc32fast::hash(contents))
    }
}

impl History {
    /// Whether `contents` is a log that this fight wrote, with no edits since.
    pub fn is_unedited_log(&self, contents: &[u8]) -> bool {
        self.log_checksums.contains(&crc32fast::hash(contents))
    }

    pub fn get_applied_steps(&self) -> &[HistoryStep] {
        &self.steps[..self.applied_count]
    }

    /// Returns the undone steps in redo order.
    pub fn get_undone_steps(&self) -> &[HistoryStep] {
        &self.steps[self.applied_count..]
    }

    /// Applies `record` to the history, `state` and `version`. A new step discards the undone steps. Fails only if `record` is
    /// inconsistent with this history.
    pub(super) fn apply_record(
        &mut self,
        record: Record,
        state: &mut SessionState,
        version: &mut RulesVersion,
    ) -> Result<(), String> {
        let mut apply_and_invert = |step: &mut HistoryStep| step.delta.apply_and_invert(step.number, state, version);
        match record {
            Record::Step(step) if step.number != self.applied_count + 1 => {
                return Err(format!("it is step {}, where step {} is due", step.number, self.applied_count + 1));
            }
            Record::Step(mut step) => {
                apply_and_invert(&mut step)?;
                self.steps.truncate(self.applied_count);
                self.steps.push(*step);
                self.applied_count += 1;
            }
            Record::Undo(count) => {
                let first_undone = self.applied_count.checked_sub(count).ok_or("it undoes more than has been done")?;
                self.steps[first_undone..self.applied_count].iter_mut().rev().try_for_each(apply_and_invert)?;
                self.applied_count = first_undone;
            }
            Record::Log(checksum) => self.log_checksums.push(checksum),
            Record::Redo(count) => {
                let steps =
                    self.steps[self.applied_count..].get_mut(..count).ok_or("it redoes more than has been undone")?;
                steps.iter_mut().try_for_each(apply_and_invert)?;
                self.applied_count += count;
            }
        }
        Ok(())
    }
}
