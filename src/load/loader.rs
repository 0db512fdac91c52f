//! Depth-first loading of the files named by `use` and `load`.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::bundled::{is_embedded, resolve_bundled_path};
use super::bundled_asts::{find_cached_ast, parse_and_cache};
use super::pruning::{Declaration, find_reachable_ranges, split_declarations};
use super::{BUNDLED, LoadedFiles, find_bundled_file, find_bundled_source, is_bundled};
use crate::diagnostic::{Code, Diagnostic, format_thousands, join_with_and, suggest_similar_name};
use crate::parallel::map_in_parallel;
use crate::source::{FileId, FileLoader, Source, Span};
use crate::syntax::{self, ItemKind, Name, Quoted};
use crate::{limits, roster};

/// Parses `root` and its transitive imports and rosters. Each file is parsed once, whichever path reaches it.
pub fn load_files(root: Source, file_loader: &dyn FileLoader) -> LoadedFiles {
    let (mut loaded, mut deferred_files) = resolve_imports(root, file_loader);
    loaded.asts.extend(
        deferred_files.iter().filter_map(|&file| Some((file, find_cached_ast(file, loaded.sources.get_source(file))?))),
    );
    deferred_files.retain(|file| !loaded.asts.contains_key(file));
    parse_deferred_files(loaded, deferred_files, parse_and_cache)
}

/// As [`load_files`], but omits the kinds, traits and entries of used bundled files that neither the other files nor
/// `snippets` can reach, and their tests and encounters.
pub fn load_reachable_files(root: Source, file_loader: &dyn FileLoader, snippets: &[String]) -> LoadedFiles {
    let (loaded, deferred_files) = resolve_imports(root, file_loader);
    let ranges = find_reachable_ranges(&loaded, &deferred_files, snippets);
    parse_deferred_files(loaded, deferred_files, |file, source| {
        let ranges = ranges.get(&file).into_iter().flatten().cloned();
        let (tree, diagnostics) = syntax::parse_declarations(file, &source.text, ranges);
        (Arc::new(tree), diagnostics)
    })
}

/// Adds to `loaded` the result of `parse` for each of `files`, which are parsed in parallel.
fn parse_deferred_files(
    mut loaded: LoadedFiles,
    files: Vec<FileId>,
    parse: impl Fn(FileId, &Source) -> (Arc<syntax::File>, Vec<Diagnostic>) + Sync,
) -> LoadedFiles {
    let sources = &loaded.sources;
    for (file, (tree, diagnostics)) in map_in_parallel(&files, |&file| (file, parse(file, sources.get_source(file)))) {
        loaded.asts.insert(file, tree);
        loaded.diagnostics.extend(diagnostics);
    }
    loaded
}

/// Loads `root` and everything that it imports. Also returns the used bundled files, which have no AST yet.
fn resolve_imports(root: Source, file_loader: &dyn FileLoader) -> (LoadedFiles, Vec<FileId>) {
    let mut loader = Loader {
        loaded: LoadedFiles::default(),
        file_loader,
        file_by_key: FxHashMap::default(),
        import_stack: Vec::new(),
        deferred_files: Vec::new(),
    };
    let root = loader.register_source(root);
    loader.loaded.root = root;
    loader.load_rules_file(root, None);
    (loader.loaded, loader.deferred_files)
}

struct Loader<'a> {
    loaded: LoadedFiles,
    file_loader: &'a dyn FileLoader,
    file_by_key: FxHashMap<String, FileId>,
    /// The files whose imports are being loaded, outermost first.
    import_stack: Vec<FileId>,
    /// The used bundled files, of which only the imports are parsed here.
    deferred_files: Vec<FileId>,
}

impl Loader<'_> {
    /// Adds `source` and indexes it by its key.
    fn register_source(&mut self, source: Source) -> FileId {
        let key = source.key.clone();
        let file = self.loaded.sources.add_source(source);
        self.file_by_key.insert(key, file);
        file
    }

    /// Parses `file` unless it is too large, loads its imports, and appends it to the load order.
    fn load_rules_file(&mut self, file: FileId, import_span: Option<Span>) {
        let mut tree = syntax::File::default();
        let source = self.loaded.sources.get_source(file);
        let is_deferred = import_span.is_some() && is_embedded(source);
        if is_deferred {
            let imports = split_declarations(&source.text).into_iter().filter(Declaration::is_import);
            (tree, _) = syntax::parse_declarations(file, &source.text, imports.map(|import| import.range));
        } else if self.check_file_size(file, import_span) {
            let (parsed, diagnostics) = syntax::parse_file(file, &self.loaded.sources.get_source(file).text);
            self.loaded.diagnostics.extend(diagnostics);
            tree = parsed;
        }
        self.import_stack.push(file);
        for item in &tree.items {
            let result = match &item.kind {
                ItemKind::UseBundled(name) => self.use_bundled(name),
                ItemKind::UsePath(path) => self.use_path(file, path),
                ItemKind::Load { path, .. } => self.load_roster(file, path),
                _ => continue,
            };
            self.loaded.diagnostics.extend(result.err());
        }
        self.import_stack.pop();
        if is_deferred {
            self.deferred_files.push(file);
        } else {
            self.loaded.asts.insert(file, Arc::new(tree));
        }
        self.loaded.file_order.push(file);
    }

    /// Returns whether `file` is within the size limit. Otherwise reports an error at `import_span`.
    fn check_file_size(&mut self, file: FileId, import_span: Option<Span>) -> bool {
        let source = self.loaded.sources.get_source(file);
        let fits = source.text.len() <= limits::FILE_BYTES;
        if !fits {
            let message = format!("`{}` is too large: a file may have {} MiB", source.name, limits::FILE_BYTES >> 20);
            let error = Diagnostic::new_error(Code::Limit, message).with_help("split it into smaller files");
            self.loaded
                .diagnostics
                .push(import_span.into_iter().fold(error, |error, import_span| error.with_label(import_span, "")));
        }
        fits
    }

    /// Imports the bundled ruleset `name`, preferring a pinned copy.
    fn use_bundled(&mut self, name: &Name) -> Result<(), Diagnostic> {
        let Some(source) = self.file_loader.get_pinned_ruleset(&name.text).or_else(|| find_bundled_source(&name.text))
        else {
            let names = || BUNDLED.iter().map(|ruleset| ruleset.name);
            let help = suggest_similar_name(&name.text, names()).unwrap_or_else(|| {
                let names = join_with_and(names().map(|name| format!("`{name}`")));
                format!("the bundled rulesets are {names}. For a file of your own, write `use \"{}.hrd\"`", name.text)
            });
            let message = format!("there is no bundled ruleset called `{}`", name.text);
            return Err(Diagnostic::new_error(Code::UnknownRuleset, message).with_label(name.span, "").with_help(help));
        };
        self.use_source(source, name.span)
    }

    /// Imports the `.hrd` file at `path`, relative to `importer`.
    fn use_path(&mut self, importer: FileId, path: &Quoted) -> Result<(), Diagnostic> {
        if !has_extension(&path.text, &["hrd"]) {
            let help = if find_bundled_source(&path.text).is_some() {
                format!("a bundled ruleset needs no quotes: `use {}`", path.text)
            } else if is_roster_path(&path.text) {
                format!("a roster is loaded: `load \"{}\" as party`", path.text)
            } else {
                "give the file's whole name, as in `use \"my_rules.hrd\"`".into()
            };
            return Err(Diagnostic::new_error(Code::WrongFile, "`use` takes a `.hrd` file")
                .with_label(path.span, "")
                .with_help(help));
        }
        let source = self.read_source(importer, path)?;
        self.use_source(source, path.span)
    }

    /// Loads `source` if it is new, and links `import_span` to it. Fails on an import cycle.
    fn use_source(&mut self, source: Source, import_span: Span) -> Result<(), Diagnostic> {
        let file = match self.file_by_key.get(&source.key) {
            Some(&file) => file,
            None => {
                let file = self.register_within_limits(source, import_span)?;
                self.load_rules_file(file, Some(import_span));
                file
            }
        };
        if let Some(start) = self.import_stack.iter().position(|&ancestor| ancestor == file) {
            return Err(self.make_cycle_error(&self.import_stack[start..], import_span));
        }
        let is_rules_file = self.loaded.asts.contains_key(&file) || self.deferred_files.contains(&file);
        if is_rules_file && self.loaded.sources.get_source(file).text.len() <= limits::FILE_BYTES {
            self.loaded.links.insert(import_span, file);
        }
        Ok(())
    }

    /// Creates the error for the import cycle `cycle_files`, which `import_span` closes.
    fn make_cycle_error(&self, cycle_files: &[FileId], import_span: Span) -> Diagnostic {
        let name = |&file: &FileId| format!("`{}`", self.loaded.sources.get_source(file).name);
        if let [only] = cycle_files {
            let error = Diagnostic::new_error(Code::UseCycle, format!("{} uses itself", name(only)));
            return error.with_label(import_span, "").with_help("remove this line");
        }
        let path: Vec<String> = cycle_files.iter().chain(cycle_files.first()).map(name).collect();
        Diagnostic::new_error(Code::UseCycle, format!("these files use each other: {}", path.join(" → ")))
            .with_label(import_span, "this closes the cycle")
            .with_help("move what they share to a file of its own, and use that from each")
    }

    /// Parses the YAML roster at `path` if it is new, and links the path's span to it.
    fn load_roster(&mut self, importer: FileId, path: &Quoted) -> Result<(), Diagnostic> {
        if !is_roster_path(&path.text) {
            let help = if has_extension(&path.text, &["hrd"]) {
                format!("rules are brought in with `use \"{}\"`", path.text)
            } else {
                "give the file's whole name, as in `load \"party.yaml\" as party`".into()
            };
            let error = Diagnostic::new_error(Code::WrongFile, "`load` takes a roster: a `.yaml` or `.yml` file");
            return Err(error.with_label(path.span, "").with_help(help));
        }
        let source = self.read_source(importer, path)?;
        let file = match self.file_by_key.get(&source.key) {
            Some(&file) => file,
            None => {
                let file = self.register_within_limits(source, path.span)?;
                if self.check_file_size(file, Some(path.span)) {
                    match roster::parse_roster(file, &self.loaded.sources.get_source(file).text) {
                        Ok(creatures) => drop(self.loaded.rosters.insert(file, creatures)),
                        Err(diagnostics) => self.loaded.diagnostics.extend(diagnostics),
                    }
                }
                file
            }
        };
        if self.loaded.rosters.contains_key(&file) {
            self.loaded.links.insert(path.span, file);
        }
        Ok(())
    }

    /// Reads `path` relative to `importer`, converting a failure to a diagnostic. A bundled file reads only
    /// bundled files, preferring pinned copies.
    fn read_source(&self, importer: FileId, path: &Quoted) -> Result<Source, Diagnostic> {
        let importer = self.loaded.sources.get_source(importer);
        if is_bundled(importer) {
            let name = resolve_bundled_path(&importer.name, &path.text);
            return self.file_loader.get_pinned_ruleset(&name).or_else(|| find_bundled_file(&name)).ok_or_else(|| {
                let message = format!("there is no bundled file called `{name}`");
                Diagnostic::new_error(Code::UnreadableFile, message).with_label(path.span, "")
            });
        }
        self.file_loader.read_file(importer, &path.text).map_err(|read_error| {
            Diagnostic::new_error(Code::UnreadableFile, read_error.message)
                .with_label(path.span, "")
                .with_optional_help(read_error.help)
        })
    }

    /// Registers `source`, or fails if that exceeds the limit on file count or total size.
    fn register_within_limits(&mut self, source: Source, import_span: Span) -> Result<FileId, Diagnostic> {
        if self.file_by_key.len() >= limits::FILES {
            let message = format!("too many files: one set of rules may reach {}", format_thousands(limits::FILES));
            return Err(Diagnostic::new_error(Code::Limit, message)
                .with_label(import_span, "")
                .with_help("join some of them into one"));
        }
        // A file that is too large by itself gets its own message.
        let sizes =
            self.loaded.sources.iter().map(|(_, source)| source).chain([&source]).map(|source| source.text.len());
        if sizes.map(|size| size.min(limits::FILE_BYTES)).sum::<usize>() > limits::ALL_FILES_BYTES {
            let message = format!("too much to read: one set of rules may reach {} MiB", limits::ALL_FILES_BYTES >> 20);
            return Err(Diagnostic::new_error(Code::Limit, message)
                .with_label(import_span, "")
                .with_help("leave out the files that this fight does not need"));
        }
        Ok(self.register_source(source))
    }
}

const ROSTER_EXTENSIONS: &[&str] = &["yaml", "yml"];

/// Returns whether `path` has a YAML extension.
pub fn is_roster_path(path: &str) -> bool {
    has_extension(path, ROSTER_EXTENSIONS)
}

/// Returns whether `path` ends in one of `extensions`, ignoring ASCII case.
fn has_extension(path: &str, extensions: &[&str]) -> bool {
    path.rsplit_once('.')
        .is_some_and(|(_, actual)| extensions.iter().any(|expected| actual.eq_ignore_ascii_case(expected)))
}
