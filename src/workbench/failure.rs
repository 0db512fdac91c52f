//! Diagnostics located in a project, and the error response that carries them.

use lsp_types::Range;
use rustc_hash::FxHashMap;
use serde::Serialize;

use super::project::get_project_path;
use crate::diagnostic::{Code, Diagnostic};
use crate::ide::LineIndex;
use crate::source::Sources;
use crate::value::RuntimeError;

/// A diagnostic at its first label in a project file. Without such a label, `file` and `range` are `None`.
#[derive(Serialize)]
pub struct LocatedDiagnostic {
    severity: &'static str,
    code: &'static str,
    message: String,
    label: Option<String>,
    help: Option<String>,
    file: Option<String>,
    range: Option<Range>,
}

/// Resolves the spans of `diagnostics` in `sources`.
pub fn locate_diagnostics(diagnostics: &[Diagnostic], sources: &Sources) -> Vec<LocatedDiagnostic> {
    let mut line_indices = FxHashMap::default();
    let locate = |diagnostic: &Diagnostic| {
        let (file, label) = (diagnostic.labels.iter())
            .find_map(|label| Some((get_project_path(sources.get_source(label.span.file))?, label)))
            .unzip();
        let range = label.map(|label| {
            let build_index = || LineIndex::new(sources.get_source(label.span.file).text.clone(), false);
            line_indices.entry(label.span.file).or_insert_with(build_index).to_range(label.span)
        });
        LocatedDiagnostic {
            severity: if diagnostic.is_error() { "error" } else { "warning" },
            code: diagnostic.code.as_str(),
            message: diagnostic.message.clone(),
            label: label.or(diagnostic.labels.first()).map(|label| label.text.clone()).filter(|text| !text.is_empty()),
            help: diagnostic.help.clone(),
            file: file.map(String::from),
            range,
        }
    };
    diagnostics.iter().map(locate).collect()
}

/// The reason that a request has no result.
#[derive(Serialize)]
pub struct Failure {
    diagnostics: Vec<LocatedDiagnostic>,
    /// The trial in which a runtime error occurred.
    trial: Option<u64>,
}

impl Failure {
    pub fn new(diagnostics: &[Diagnostic], sources: &Sources) -> Self {
        Self { diagnostics: locate_diagnostics(diagnostics, sources), trial: None }
    }

    pub fn from_trial(error: &RuntimeError, trial: u64, sources: &Sources) -> Self {
        Self { trial: Some(trial), ..Self::new(&[error.to_diagnostic()], sources) }
    }

    pub fn discard_locations(mut self) -> Self {
        self.diagnostics.iter_mut().for_each(|diagnostic| (diagnostic.file, diagnostic.range) = (None, None));
        self
    }

    /// Discards the labels of `error`, which refer to no project file.
    pub fn without_location(error: Diagnostic) -> Self {
        Self::new(&[Diagnostic { labels: Vec::new(), ..error }], &Sources::default())
    }

    pub fn from_invalid_request(reason: impl std::fmt::Display) -> Self {
        Self::without_location(Diagnostic::new_error(Code::InvalidRequest, format!("the request is invalid: {reason}")))
    }
}

impl From<serde_json::Error> for Failure {
    fn from(error: serde_json::Error) -> Self {
        Self::from_invalid_request(error)
    }
}
