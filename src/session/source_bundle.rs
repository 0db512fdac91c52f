//! A self-contained copy of every source file of a session's rules.

use std::cell::RefCell;

use indexmap::IndexMap;
use serde::{Deserialize, Serialize};

use crate::check::{CheckedRules, check_rules, check_saved_rules};
use crate::load::{is_bundled, load_files, make_bundled_source};
use crate::source::{FileLoader, ReadError, Source};

/// The root file, followed by its transitive imports.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct SourceBundle(Vec<SourceEntry>);

#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
struct SourceEntry {
    #[serde(rename = "name")]
    name: String,
    #[serde(rename = "bundled")]
    bundled: bool,
    /// Maps each path in a `use` or `load` to the index of the file that it resolves to.
    #[serde(rename = "links")]
    links: IndexMap<String, usize>,
    #[serde(rename = "text")]
    text: String,
    /// In a step that replaces the rules, the index of a file of the previous rules that stands in for `text`.
    #[serde(rename = "same_as", default, skip_serializing_if = "Option::is_none")]
    previous_index: Option<usize>,
    /// Declarations that commands have generated. They are checked as if they followed `text`.
    #[serde(rename = "added", default, skip_serializing_if = "Vec::is_empty")]
    additions: Vec<String>,
}

/// A file loader that records each resolved import as (importer key, path, imported key).
struct RecordingLoader<'a> {
    loader: &'a dyn FileLoader,
    links: RefCell<Vec<(String, String, String)>>,
}

impl FileLoader for RecordingLoader<'_> {
    /// Reads `path` through `loader`, and records in `links` which file it resolved to.
    fn read_file(&self, from: &Source, path: &str) -> Result<Source, ReadError> {
        let source = self.loader.read_file(from, path)?;
        self.links.borrow_mut().push((from.key.clone(), path.into(), source.key.clone()));
        Ok(source)
    }
}

impl SourceBundle {
    /// Copies `root` and its transitive imports. Unreadable files are omitted, so the caller must check the rules
    /// first.
    pub fn collect_sources(root: Source, loader: &dyn FileLoader) -> Self {
        let recorder = RecordingLoader { loader, links: RefCell::default() };
        let sources = load_files(root, &recorder).sources;
        let make_entry = |source: &Source| SourceEntry {
            name: source.name.clone(),
            bundled: is_bundled(source),
            links: IndexMap::new(),
            text: source.text.to_string(),
            previous_index: None,
            additions: Vec::new(),
        };
        let mut entries: IndexMap<&str, SourceEntry> =
            sources.iter().map(|(_, source)| (source.key.as_str(), make_entry(source))).collect();
        for (from, path, to) in recorder.links.into_inner() {
            if let (Some(to), Some(make_entry)) = (entries.get_index_of(to.as_str()), entries.get_mut(from.as_str())) {
                make_entry.links.insert(path, to);
            }
        }
        Self(entries.into_values().collect())
    }

    /// Type-checks the bundle. Returns `None` if it is empty.
    pub fn check_rules(&self) -> Option<CheckedRules> {
        Some(check_saved_rules(self.get_source(0)?, self))
    }

    /// Type-checks the bundle as new files, which get errors that a saved copy does not.
    pub(super) fn check_new_rules(&self) -> Option<CheckedRules> {
        Some(check_rules(self.get_source(0)?, self))
    }

    /// Returns the generated declarations of the root file.
    pub(super) fn list_additions(&self) -> &[String] {
        self.0.first().map_or(&[], |root| &root.additions)
    }

    pub(super) fn push_addition(&mut self, declaration: String) {
        if let Some(root) = self.0.first_mut() {
            root.additions.push(declaration);
        }
    }

    /// Returns this bundle with the generated declarations of `other`, or `None` if that has none.
    pub(super) fn with_additions_of(&self, other: &Self) -> Option<Self> {
        let additions = Some(other.list_additions()).filter(|additions| !additions.is_empty())?;
        let mut extended = self.clone();
        extended.0.first_mut()?.additions = additions.to_vec();
        Some(extended)
    }

    /// Returns whether `other` has the same texts, under any names.
    pub(super) fn has_same_texts(&self, other: &Self) -> bool {
        self.0
            .iter()
            .map(|entry| (&entry.text, &entry.links))
            .eq(other.0.iter().map(|entry| (&entry.text, &entry.links)))
    }

    /// Replaces each text that `previous` has too with its index there.
    pub(super) fn omit_shared_texts(mut self, previous: &Self) -> Self {
        for entry in &mut self.0 {
            entry.previous_index = previous.0.iter().position(|other| other.text == entry.text);
            if entry.previous_index.is_some() {
                entry.text = String::new();
            }
        }
        self
    }

    /// The inverse of [`Self::omit_shared_texts`]. Fails if `previous` lacks a file.
    pub(super) fn restore_shared_texts(mut self, previous: &Self) -> Result<Self, String> {
        for entry in &mut self.0 {
            if let Some(index) = entry.previous_index.take() {
                let other = previous.0.get(index).ok_or_else(|| format!("it has no text for `{}`", entry.name))?;
                entry.text.clone_from(&other.text);
            }
        }
        Ok(self)
    }

    /// Returns the file at `index`. Unless it is a bundled ruleset, its key is that index.
    fn get_source(&self, index: usize) -> Option<Source> {
        let entry = self.0.get(index)?;
        let text =
            entry.additions.iter().fold(entry.text.clone(), |text, declaration| format!("{text}\n{declaration}\n"));
        Some(match entry.bundled {
            true => make_bundled_source(&entry.name, &text),
            false => Source { key: index.to_string(), ..Source::new(&entry.name, &text) },
        })
    }
}

impl FileLoader for SourceBundle {
    fn read_file(&self, from: &Source, path: &str) -> Result<Source, ReadError> {
        let entry = from.key.parse().ok().and_then(|index: usize| self.0.get(index));
        let source = entry.and_then(|entry| self.get_source(*entry.links.get(path)?));
        source.ok_or_else(|| ReadError { message: format!("the fight holds no copy of `{path}`"), help: None })
    }

    fn get_pinned_ruleset(&self, name: &str) -> Option<Source> {
        self.get_source(self.0.iter().position(|entry| entry.bundled && entry.name == name)?)
    }
}
