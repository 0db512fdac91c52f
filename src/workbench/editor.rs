//! Diagnostics and the language server's features, for the files of a project.

use std::path::{Path, PathBuf};

use lsp_types::{CompletionItem, HoverContents, MarkupKind, Position, TextEdit};
use serde::Deserialize;
use serde_json::{Value, json};

use super::failure::{Failure, locate_diagnostics};
use super::project::{Project, RulesCache, get_project_path, normalize_path};
use crate::diagnostic::Diagnostic;
use crate::ide::{Host, Workspace, path_to_uri, uri_to_path};
use crate::load::find_bundled_file;
use crate::source::Source;
use crate::testing::find_cast_errors;

/// The virtual directory of the read-only bundled files. No project path contains NUL.
const BUNDLED_DIRECTORY: &str = "/\0bundled/";

#[derive(Deserialize)]
pub struct Cursor {
    project: Project,
    file: String,
    position: Position,
}

/// Returns the diagnostics that `hordescript check` reports for `project`, the titles that it declares and the files
/// that it reaches.
pub fn check_project(cache: &mut RulesCache, project: &Project) -> Result<Value, Failure> {
    let rules = cache.get_or_check_rules(project)?;
    let mut diagnostics = rules.diagnostics.clone();
    if !rules.has_errors() {
        diagnostics.extend(find_cast_errors(&rules.program));
    }
    let list_titles = |is_adventure: bool| -> Vec<&str> {
        let encounters = rules.program.encounters.iter().filter(|it| it.adventure.is_some() == is_adventure);
        encounters.map(|encounter| encounter.decl.name.as_str()).collect()
    };
    Ok(json!({
        "diagnostics": locate_diagnostics(&diagnostics, &rules.sources),
        "hasErrors": diagnostics.iter().any(Diagnostic::is_error),
        "title": rules.program.title.as_ref().map(|title| &title.name),
        "encounters": list_titles(false),
        "adventures": list_titles(true),
        "usedFiles": rules.sources.iter().filter_map(|(_, source)| get_project_path(source)).collect::<Vec<_>>(),
    }))
}

impl Host for Project {
    fn get_source_key(&self, path: &Path) -> String {
        normalize_path(path)
    }

    fn list_directory(&self, directory: &Path) -> Vec<String> {
        let paths = self.files.keys().map(|path| Path::new("/").join(path));
        let entries = paths.filter(|path| path.parent() == Some(directory));
        entries.filter_map(|path| Some(path.file_name()?.to_str()?.to_owned())).collect()
    }

    fn materialize_ruleset(&self, ruleset: &Source) -> Option<PathBuf> {
        Some(format!("{BUNDLED_DIRECTORY}{}", ruleset.name).into())
    }
}

/// The workspace of the most recent project, in which its main file and one other file are open.
#[derive(Default)]
pub struct Editor(Option<((Project, String), Workspace<Project>)>);

impl Editor {
    /// Returns a workspace in which `file` of `project` is open, and the URI of that file.
    fn open_file(&mut self, project: &Project, file: &str) -> Result<(&mut Workspace<Project>, String), Failure> {
        let to_uri = |path: &str| path_to_uri(Path::new(&format!("/{path}")));
        let entry = match self.0.take().filter(|(key, _)| key.0 == *project && key.1 == file) {
            Some(entry) => entry,
            None => {
                let mut workspace = Workspace::new(project.clone());
                for path in [project.main.as_str(), file] {
                    workspace.update_buffer(&to_uri(path), 0, &project.require_source(path)?.text);
                }
                ((project.clone(), file.to_owned()), workspace)
            }
        };
        Ok((&mut self.0.insert(entry).1, to_uri(file)))
    }

    pub fn get_completions(&mut self, cursor: &Cursor) -> Result<Vec<CompletionItem>, Failure> {
        let (workspace, uri) = self.open_file(&cursor.project, &cursor.file)?;
        Ok(workspace.get_completions(&uri, cursor.position).unwrap_or_default())
    }

    pub fn get_hover(&mut self, cursor: &Cursor) -> Result<Option<Value>, Failure> {
        let (workspace, uri) = self.open_file(&cursor.project, &cursor.file)?;
        Ok(workspace.get_hover(&uri, cursor.position, MarkupKind::PlainText).and_then(|hover| {
            let HoverContents::Markup(contents) = hover.contents else { return None };
            Some(json!({ "text": contents.value, "range": hover.range }))
        }))
    }

    pub fn find_definition(&mut self, cursor: &Cursor) -> Result<Option<Value>, Failure> {
        let (workspace, uri) = self.open_file(&cursor.project, &cursor.file)?;
        Ok(workspace.find_definition(&uri, cursor.position).and_then(|location| {
            let key = normalize_path(&uri_to_path(&location.uri)?);
            let bundled = key.strip_prefix(BUNDLED_DIRECTORY).and_then(find_bundled_file);
            let file = match &bundled {
                Some(source) => Path::new(&source.name).with_extension("hrd").to_string_lossy().into_owned(),
                None => key[1..].to_owned(),
            };
            Some(json!({ "file": file, "range": location.range, "bundledText": bundled.map(|source| source.text) }))
        }))
    }

    /// Returns the edits that format `file`, or `None` if it does not parse.
    pub fn format_file(&mut self, project: &Project, file: &str) -> Result<Option<Vec<TextEdit>>, Failure> {
        let (workspace, uri) = self.open_file(project, file)?;
        Ok(workspace.format_buffer(&uri))
    }
}
