//! The files that `reload` and `next encounter` read.

use std::path::{Path, PathBuf};

use crate::cli::file_system::FileSystem;
use crate::diagnostic::{Code, Diagnostic};
use crate::load::find_bundled_source;
use crate::session::RulesFiles;
use crate::source::{FileLoader, ReadError, Source};

/// The file system, as seen from a fight that is saved at `save_path`.
pub struct FightFiles<'p> {
    pub file_system: FileSystem,
    pub save_path: &'p Path,
    /// Whether the fight may have begun in another working directory.
    pub is_resumed: bool,
}

impl FightFiles<'_> {
    /// Returns the paths that the rules file `name` may have, most likely first. It is relative to the working directory
    /// in which it was last read, which by default holds the saved fight.
    fn list_candidate_paths(&self, name: &Path) -> [PathBuf; 3] {
        let beside_save = |name: &Path| self.save_path.parent().unwrap_or(Path::new("")).join(name);
        let file_name = Path::new(name.file_name().unwrap_or_default());
        match self.is_resumed {
            true => [beside_save(name), name.into(), beside_save(file_name)],
            false => [name.into(), beside_save(name), beside_save(file_name)],
        }
    }
}

impl FileLoader for FightFiles<'_> {
    fn read_file(&self, importer: &Source, path: &str) -> Result<Source, ReadError> {
        self.file_system.read_file(importer, path)
    }
}

impl RulesFiles for FightFiles<'_> {
    fn read_rules(&self, path: Option<&str>, current_name: &str) -> Result<Source, Diagnostic> {
        if let Some(path) = path.or(find_bundled_source(current_name).map(|_| current_name)) {
            return self.file_system.load_rules(Path::new(path));
        }
        match self.list_candidate_paths(Path::new(current_name)).iter().find(|path| path.is_file()) {
            Some(path) => self.file_system.load_rules(path),
            None => {
                let message = format!("`{current_name}` is neither in this directory nor beside the saved fight");
                Err(Diagnostic::new_error(Code::UnreadableFile, message).with_help("type `reload FILE`, with its path"))
            }
        }
    }
}
