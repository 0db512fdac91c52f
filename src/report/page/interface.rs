//! The wording of advice that names a control.

/// Where a report is read. Its advice names a flag of the command, or a field of the workbench.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Interface {
    Command,
    Workbench,
}

impl Interface {
    pub(in crate::report) fn select_text(
        self,
        command_text: &'static str,
        workbench_text: &'static str,
    ) -> &'static str {
        match self {
            Self::Command => command_text,
            Self::Workbench => workbench_text,
        }
    }

    /// Returns the sentence that tells how to raise the trial count.
    pub(in crate::report) fn get_trial_count_advice(self) -> &'static str {
        self.select_text("Ask for more with --runs.", "Ask for more under Fights, above.")
    }
}
