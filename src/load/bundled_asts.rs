//! A process-wide cache of the ASTs of bundled files, for editors and the workbench, which check on every edit.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, PoisonError};

use crate::diagnostic::Diagnostic;
use crate::source::{FileId, Source};
use crate::syntax;

/// The latest AST of each bundled file, by name, with the file id that its spans contain.
static CACHE: Mutex<BTreeMap<String, (FileId, Arc<syntax::File>)>> = Mutex::new(BTreeMap::new());

/// Returns the cached AST of the bundled `source`, if it was parsed as `file`.
pub fn find_cached_ast(file: FileId, source: &Source) -> Option<Arc<syntax::File>> {
    let cache = CACHE.lock().unwrap_or_else(PoisonError::into_inner);
    cache.get(&source.name).filter(|(cached_file, _)| *cached_file == file).map(|(_, tree)| tree.clone())
}

/// Parses the bundled `source` as `file`, and caches the AST if it has no errors.
pub fn parse_and_cache(file: FileId, source: &Source) -> (Arc<syntax::File>, Vec<Diagnostic>) {
    let (tree, diagnostics) = syntax::parse_file(file, &source.text);
    let tree = Arc::new(tree);
    if diagnostics.is_empty() {
        CACHE.lock().unwrap_or_else(PoisonError::into_inner).insert(source.name.clone(), (file, tree.clone()));
    }
    (tree, diagnostics)
}
