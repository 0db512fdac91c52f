//! The checker's entry point and result, with incremental checking of snippets.

use std::sync::Arc;

use rustc_hash::FxHashMap;

use super::ReferenceIndex;
use super::checker::{Checker, CheckerCache};
use super::declare::find_encounter;
use super::private_names::explain_private_names;
use super::task::{BodySource, FunctionRole, ResultSpec, Task};
use crate::diagnostic::{Code, Diagnostic, Severity, format_thousands};
use crate::program::{DeclInfo, EncounterId, FunctionId, KindId, Parameter, Program, Setting, Type};
use crate::source::{FileId, FileLoader, Source, Sources};
use crate::{limits, load, script, syntax};

/// A checked rules file. If there are errors, `program` is usable only for editor queries.
#[derive(Clone, Debug)]
pub struct CheckedRules {
    pub sources: Sources,
    pub program: Program,
    /// Errors and warnings, sorted by span.
    pub diagnostics: Vec<Diagnostic>,
    /// The rules files, each after those that it uses. The root is last.
    pub file_order: Vec<FileId>,
    pub asts: Arc<FxHashMap<FileId, Arc<syntax::File>>>,
    pub index: Arc<ReferenceIndex>,
    cache: CheckerCache,
}

/// Options for checking a snippet.
#[derive(Clone, Debug, Default)]
pub struct SnippetOptions {
    /// Roll a result of type `Dice`.
    pub roll_dice: bool,
    /// Make the function a member of this kind, so that it is called on a creature.
    pub owner: Option<KindId>,
    /// The function's parameters. One called `self` is the creature whose members are in scope.
    pub bindings: Vec<(String, Type)>,
    /// The required result type. With `Type::Nothing`, the snippet is checked as statements.
    pub expected: Option<Type>,
}

/// Loads and checks `root`.
pub fn check_rules(root: Source, loader: &dyn FileLoader) -> CheckedRules {
    check_with_policy(load::load_files(root, loader), DivisionComments::Reject)
}

/// As [`check`], for the copy of the rules in a saved fight, which must open even if it has a comment like `// 2`.
pub fn check_saved_rules(root: Source, files: &dyn FileLoader) -> CheckedRules {
    check_with_policy(load::load_files(root, files), DivisionComments::Allow)
}

/// Whether an arithmetic comment after a numeric value, as in `size // 2`, is an error.
#[derive(Clone, Copy, PartialEq, Eq)]
enum DivisionComments {
    Reject,
    Allow,
}

impl DivisionComments {
    fn filter_diagnostics(self, diagnostics: &mut Vec<Diagnostic>) {
        diagnostics.retain(|diagnostic| self == Self::Reject || diagnostic.code != Code::FloorDivision);
    }
}

fn check_with_policy(mut loaded: load::LoadedFiles, division_comments: DivisionComments) -> CheckedRules {
    let mut program = Program { root: loaded.root, ..Program::with_built_ins() };
    let mut cache = CheckerCache::default();
    let found = std::mem::take(&mut loaded.diagnostics);

    let mut checker = Checker::new(&mut program, &loaded.sources, &mut cache);
    checker.diagnostics = found;
    checker.check_program(&loaded);
    let mut division_errors = checker.find_division_comments(0);
    division_errors.extend(checker.find_division_comments_in_dice(&loaded));
    let Checker { mut diagnostics, index, .. } = checker;
    division_comments.filter_diagnostics(&mut diagnostics);
    if !diagnostics.iter().any(Diagnostic::is_error) {
        diagnostics.extend(script::link_hooks(&mut program));
    }
    diagnostics.extend(division_errors);
    division_comments.filter_diagnostics(&mut diagnostics);
    syntax::explain_hidden_code(&mut diagnostics, &loaded.sources);
    explain_private_names(&mut diagnostics, &program, &cache.scopes, &loaded.sources);
    CheckedRules {
        sources: loaded.sources,
        program,
        diagnostics: normalize_diagnostics(diagnostics),
        file_order: loaded.file_order,
        asts: Arc::new(loaded.asts),
        index: Arc::new(index),
        cache,
    }
}

/// Sorts `diagnostics` by span, removes duplicates, and truncates them to the limit with a final summary.
fn normalize_diagnostics(mut diagnostics: Vec<Diagnostic>) -> Vec<Diagnostic> {
    diagnostics.sort_by(|a, b| (a.get_primary_span(), &a.message).cmp(&(b.get_primary_span(), &b.message)));
    diagnostics.dedup_by(|a, b| a.get_primary_span() == b.get_primary_span() && a.message == b.message);
    if diagnostics.len() > limits::DIAGNOSTICS {
        let omitted = diagnostics.split_off(limits::DIAGNOSTICS);
        let severity = omitted.iter().map(|diagnostic| diagnostic.severity).min().unwrap_or(Severity::Error);
        let message = format!(
            "only the first {} messages are listed, of {}",
            limits::DIAGNOSTICS,
            format_thousands(limits::DIAGNOSTICS + omitted.len())
        );
        diagnostics.push(Diagnostic {
            severity,
            ..Diagnostic::new_error(Code::Limit, message).with_help("fix these, and check again")
        });
    }
    diagnostics
}

impl CheckedRules {
    /// As [`check_rules`], with only the bundled declarations that `root` and `snippets` can reach. The result is for
    /// running the rules. Its errors are not for display, because their suggestions lack the other names.
    pub fn check_reachable(root: Source, loader: &dyn FileLoader, snippets: &[String]) -> Self {
        check_with_policy(load::load_reachable_files(root, loader, snippets), DivisionComments::Reject)
    }

    pub fn has_errors(&self) -> bool {
        self.diagnostics.iter().any(Diagnostic::is_error)
    }

    /// Checks `text` as the body of a new function in the root file's scope, and returns its id. `name` labels it in
    /// diagnostics.
    pub fn check_snippet(
        &mut self,
        name: &str,
        text: &str,
        options: SnippetOptions,
    ) -> Result<FunctionId, Vec<Diagnostic>> {
        let block = self.parse_new_source(name, text, syntax::parse_statements)?;
        self.extend_program(DivisionComments::Reject, |checker| {
            let result_spec = options.expected.map_or(ResultSpec::Inferred, ResultSpec::Fixed);
            let source = BodySource::Statements(&block.statements, block.span);
            let task = Task {
                rolls_dice: options.roll_dice,
                ..Task::new(checker.program.root, FunctionRole::Snippet, source)
            };
            let decl = DeclInfo { name: name.into(), doc: None, span: Some(block.span) };
            let function = checker.schedule_function(decl, options.owner, task, result_spec);
            let parameter =
                |(name, ty): (String, Type)| Parameter { decl: DeclInfo::new_built_in(&name), ty, default: None };
            checker.program[function].parameters = options.bindings.into_iter().map(parameter).collect();
            checker.check_pending_tasks();
            function
        })
    }

    /// Checks the query `text` as a snippet whose result is rolled if it is `Dice`.
    pub fn check_query(&mut self, text: &str) -> Result<FunctionId, Vec<Diagnostic>> {
        self.check_snippet("expression", text, SnippetOptions { roll_dice: true, ..SnippetOptions::default() })
    }

    /// Checks `text` as settings such as `a = 1, ghouls.size = 20`. They are not added to `program.settings`.
    pub fn check_settings(&mut self, name: &str, text: &str) -> Result<Vec<Setting>, Vec<Diagnostic>> {
        self.check_settings_with(name, text, DivisionComments::Reject)
    }

    /// As [`Self::check_settings`], for text from a saved fight, which must open even if it has a comment like `// 2`.
    pub fn check_saved_settings(&mut self, name: &str, text: &str) -> Result<Vec<Setting>, Vec<Diagnostic>> {
        self.check_settings_with(name, text, DivisionComments::Allow)
    }

    fn check_settings_with(
        &mut self,
        name: &str,
        text: &str,
        division_comments: DivisionComments,
    ) -> Result<Vec<Setting>, Vec<Diagnostic>> {
        let sets = self.parse_new_source(name, text, syntax::parse_settings)?;
        self.extend_program(division_comments, |checker| {
            let root = checker.program.root;
            let settings: Vec<Setting> = sets.iter().filter_map(|set| checker.declare_setting(root, set)).collect();
            checker.check_pending_tasks();
            checker.verify_settings(&[&settings]);
            settings
        })
    }

    /// Returns the encounter whose title equals or contains `title`, ignoring case. Without a title, returns the first
    /// adventure, or else the first encounter, if any.
    pub fn select_encounter(&self, title: Option<&str>) -> Result<Option<EncounterId>, Diagnostic> {
        match title {
            Some(title) => find_encounter(&self.program, title, false).map(Some),
            None => Ok(self.program.get_default_encounter()),
        }
    }

    /// Returns the title of `encounter`, or a `no_encounter` error if it is `None`.
    pub fn require_encounter_title(&self, encounter: Option<EncounterId>) -> Result<&str, Diagnostic> {
        let Some(encounter) = encounter else {
            let name = &self.sources.get_source(self.program.root).name;
            let help = "add one that names your creatures, such as:\n\
                encounter \"The ambush\" {\n  side heroes: fighter, wizard\n  side enemies: ghouls\n}";
            return Err(
                Diagnostic::new_error(Code::NoEncounter, format!("`{name}` has no encounter to play")).with_help(help)
            );
        };
        Ok(&self.program[encounter].decl.name)
    }

    /// Registers `text` as a source called `name` and parses it with `parse`. Fails if it exceeds the file size limit.
    fn parse_new_source<T>(
        &mut self,
        name: &str,
        text: &str,
        parse: impl FnOnce(FileId, &str) -> Result<T, Vec<Diagnostic>>,
    ) -> Result<T, Vec<Diagnostic>> {
        if text.len() > limits::FILE_BYTES {
            let message = format!("this is too long: the limit is {} MiB", limits::FILE_BYTES >> 20);
            return Err(vec![Diagnostic::new_error(Code::Limit, message)]);
        }
        let file = self.sources.add_source(Source::new(name, text));
        parse(file, &self.sources.get_source(file).text).map_err(|mut errors| {
            syntax::explain_hidden_code(&mut errors, &self.sources);
            errors
        })
    }

    /// Runs `add` with a new checker and verifies the functions that it adds. On an error, removes them and returns the
    /// diagnostics.
    fn extend_program<'a, T>(
        &'a mut self,
        division_comments: DivisionComments,
        add: impl FnOnce(&mut Checker<'a>) -> T,
    ) -> Result<T, Vec<Diagnostic>> {
        let function_count = self.program.functions.len();
        let mut checker = Checker::new(&mut self.program, &self.sources, &mut self.cache);
        let added = add(&mut checker);
        checker.verify_additions();
        checker.diagnostics.extend(checker.find_division_comments(function_count));
        division_comments.filter_diagnostics(&mut checker.diagnostics);
        if checker.has_errors() {
            syntax::explain_hidden_code(&mut checker.diagnostics, checker.sources);
            explain_private_names(&mut checker.diagnostics, checker.program, &checker.cache.scopes, checker.sources);
            checker.program.functions.truncate(function_count);
            return Err(normalize_diagnostics(checker.diagnostics));
        }
        Ok(added)
    }
}
