//! Resolves `use` and `load`, from a root file to all its dependencies.

mod bundled;
mod bundled_asts;
mod loader;
mod pruning;

pub use bundled::{
    BUNDLED, BundledRuleset, find_bundled_file, find_bundled_source, get_parent_ruleset, is_bundled, is_own_file,
    make_bundled_source,
};
pub use loader::{is_roster_path, load_files, load_reachable_files};
#[cfg(feature = "internals")]
pub use pruning::split_declarations;

use std::sync::Arc;

use rustc_hash::FxHashMap;

use crate::diagnostic::Diagnostic;
use crate::source::{FileId, Sources, Span};
use crate::{roster, syntax};

/// A parsed rules file with its transitive dependencies.
#[derive(Clone, Debug, Default)]
pub struct LoadedFiles {
    pub sources: Sources,
    pub root: FileId,
    /// The rules files, each after those that it uses. The root is last.
    pub file_order: Vec<FileId>,
    pub asts: FxHashMap<FileId, Arc<syntax::File>>,
    pub rosters: FxHashMap<FileId, Vec<roster::Creature>>,
    /// The target file of each `use` and `load`, keyed by the span of its name or path. Failed imports are omitted.
    pub links: FxHashMap<Span, FileId>,
    pub diagnostics: Vec<Diagnostic>,
}
