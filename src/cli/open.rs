//! Loads and checks a FILE argument and applies its override flags.

use std::path::Path;

use crate::check::{self, CheckedRules};
use crate::compile::find_variant_with_unread_settings;
use crate::diagnostic::Diagnostic;
use crate::load::is_bundled;
pub use crate::selection::LoadedRules;
use crate::source::Source;

use super::file_system::FileSystem;
use super::flags::OverrideArgs;
use super::output::{self, CliResult, Failure};

/// Reads and checks the file or bundled ruleset `file`, printing any diagnostics.
pub fn open_rules(file_system: &FileSystem, file: &Path, overrides: &OverrideArgs) -> CliResult<LoadedRules> {
    open_source(file_system, read_source(file_system, file)?, overrides)
}

/// Like [`open_rules`], for a command that checks no further snippet and lists no names. It skips the bundled
/// declarations that are unreachable, unless there is an error to report, whose help may name any of them.
pub fn open_reachable_rules(file_system: &FileSystem, file: &Path, overrides: &OverrideArgs) -> CliResult<LoadedRules> {
    let source = read_source(file_system, file)?;
    let rules = CheckedRules::check_reachable(source.clone(), file_system, &overrides.set);
    if !rules.sources.iter().any(|(_, source)| is_bundled(source)) {
        return LoadedRules::new(rules, overrides);
    }
    if !rules.has_errors() {
        let mut loaded = LoadedRules::from_checked(rules);
        if loaded.apply_overrides(&overrides.set, overrides.encounter.as_deref()).is_ok()
            && find_variant_with_unread_settings(&[(&loaded.rules.program, &loaded.build_scenario())], 0).is_none()
        {
            output::print_diagnostics(&loaded.rules.diagnostics, &loaded.rules.sources);
            return Ok(loaded);
        }
    }
    open_source(file_system, source, overrides)
}

/// Reads the file or bundled ruleset `file`, printing any error.
pub fn read_source(file_system: &FileSystem, file: &Path) -> CliResult<Source> {
    file_system.load_rules(file).map_err(|error| output::report_error(&error))
}

/// Like [`open_rules`], for a `source` that has already been read.
pub fn open_source(file_system: &FileSystem, source: Source, overrides: &OverrideArgs) -> CliResult<LoadedRules> {
    LoadedRules::new(check::check_rules(source, file_system), overrides)
}

impl LoadedRules {
    /// Prints the diagnostics of `rules` and, if there are no errors, applies `overrides`.
    pub fn new(rules: CheckedRules, overrides: &OverrideArgs) -> CliResult<Self> {
        output::print_diagnostics(&rules.diagnostics, &rules.sources);
        if rules.has_errors() {
            return Err(Failure::ErrorReported);
        }
        let mut loaded = Self::from_checked(rules);
        let result = loaded.apply_overrides(&overrides.set, overrides.encounter.as_deref());
        result.map_err(|errors| output::report_errors(&errors, &loaded.rules.sources))?;
        Ok(loaded)
    }

    /// Returns the title of the selected encounter, or prints an error if there is no encounter.
    pub fn require_encounter_title(&self) -> CliResult<&str> {
        self.rules.require_encounter_title(self.encounter).map_err(|error| output::report_error(&error))
    }

    /// Prints `error` against the sources of these rules and returns the failure to propagate.
    pub fn report_error(&self, error: Diagnostic) -> Failure {
        output::report_errors(&[error], &self.rules.sources)
    }
}
