//! In-memory files, and the rules checked from them.

use std::collections::BTreeMap;
use std::path::{Component, Path};

use serde::{Deserialize, Serialize};

use super::failure::Failure;
use crate::check::{CheckedRules, check_rules};
use crate::diagnostic::{Code, Diagnostic, suggest_similar_name};
use crate::selection::LoadedRules;
use crate::source::{FileLoader, ReadError, Source};

/// The source key of a project file is its path under a virtual root directory: `/party.yaml`.
#[derive(Clone, Default, PartialEq, Serialize, Deserialize)]
pub struct Project {
    /// The text of each file, keyed by its relative path.
    pub files: BTreeMap<String, String>,
    /// The path of the root file.
    pub main: String,
}

/// Returns the source key of `path`. A `..` above the root directory is ignored.
pub fn normalize_path(path: &Path) -> String {
    let mut names = Vec::new();
    for component in path.components() {
        match component {
            Component::Normal(name) => names.push(name.to_string_lossy()),
            Component::ParentDir => drop(names.pop()),
            Component::Prefix(_) | Component::RootDir | Component::CurDir => {}
        }
    }
    format!("/{}", names.join("/"))
}

/// Returns the path in the project of the file that `path` names in the file at `importer_path`.
pub fn resolve_import(importer_path: &str, path: &str) -> String {
    normalize_path(&Path::new(importer_path).join("..").join(path)).split_off(1)
}

/// Returns the path of `source` in its project, or `None` for a bundled file or a request parameter.
pub fn get_project_path(source: &Source) -> Option<&str> {
    source.key.strip_prefix('/')
}

impl Project {
    fn read_source(&self, path: &str) -> Result<Source, ReadError> {
        let text = self.files.get(path).ok_or_else(|| ReadError {
            message: format!("there is no file called `{path}`"),
            help: suggest_similar_name(path, self.files.keys().map(String::as_str))
                .or_else(|| Some("add it to the project's files".into())),
        })?;
        Ok(Source { key: format!("/{path}"), ..Source::new(path, text) })
    }

    /// Returns the file at `path`, or an `unreadable_file` error.
    pub fn find_source(&self, path: &str) -> Result<Source, Diagnostic> {
        self.read_source(path).map_err(|ReadError { message, help }| {
            Diagnostic::new_error(Code::UnreadableFile, message).with_optional_help(help)
        })
    }

    /// Returns the file at `path`, or the failure of a request that names a missing file.
    pub fn require_source(&self, path: &str) -> Result<Source, Failure> {
        self.find_source(path).map_err(Failure::without_location)
    }
}

impl FileLoader for Project {
    fn read_file(&self, importer: &Source, path: &str) -> Result<Source, ReadError> {
        self.read_source(&resolve_import(&importer.key, path))
    }
}

/// A project with the equivalents of `--encounter` and `--set`.
#[derive(Clone, PartialEq, Deserialize)]
pub struct Input {
    pub project: Project,
    pub encounter: Option<String>,
    #[serde(default)]
    pub settings: Vec<String>,
}

/// The rules of the most recently checked project.
#[derive(Default)]
pub struct RulesCache(Option<(Project, CheckedRules)>);

impl RulesCache {
    /// Returns the rules of `project`, which may have errors.
    pub fn get_or_check_rules(&mut self, project: &Project) -> Result<&CheckedRules, Failure> {
        let entry = match self.0.take().filter(|(cached_project, _)| cached_project == project) {
            Some(entry) => entry,
            None => (project.clone(), check_rules(project.require_source(&project.main)?, project)),
        };
        Ok(&self.0.insert(entry).1)
    }

    /// Returns the rules of `project`, or their diagnostics if one is an error.
    pub fn require_valid_rules(&mut self, project: &Project) -> Result<&CheckedRules, Failure> {
        let rules = self.get_or_check_rules(project)?;
        if rules.has_errors() { Err(Failure::new(&rules.diagnostics, &rules.sources)) } else { Ok(rules) }
    }

    /// Returns a copy of the rules of `input`, with its encounter and settings applied.
    pub fn load_input(&mut self, input: &Input) -> Result<LoadedRules, Failure> {
        let mut loaded = LoadedRules::from_checked(self.require_valid_rules(&input.project)?.clone());
        let result = loaded.apply_overrides(&input.settings, input.encounter.as_deref());
        result.map_err(|errors| Failure::new(&errors, &loaded.rules.sources))?;
        Ok(loaded)
    }
}

/// Returns the title of the selected encounter of `loaded`, or a failure if there is no encounter.
pub fn require_title(loaded: &LoadedRules) -> Result<String, Failure> {
    let title = loaded.rules.require_encounter_title(loaded.encounter);
    title.map(String::from).map_err(|error| Failure::new(&[error], &loaded.rules.sources))
}
