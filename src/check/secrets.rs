//! What the players' handout and the players' view of a fight must not reveal.

use rustc_hash::{FxHashMap, FxHashSet};

use super::{CheckedRules, Definition};
use crate::program::{Expr, ExprKind, FunctionId, ParamId, Program, SettingTarget, Symbol};
use crate::source::{FileId, Span};
use crate::syntax::{Item, ItemKind};

/// Replaces a value that would reveal a secret.
pub const REDACTED: &str = "ask the game master";

/// Source ranges, sorted and disjoint, for containment queries.
#[derive(Default)]
pub struct SpanSet(Vec<Span>);

impl SpanSet {
    /// `spans` must be nested or disjoint, as the spans of a syntax tree are.
    pub fn new(mut spans: Vec<Span>) -> Self {
        spans.sort_by_key(|span| (span.file, span.start, std::cmp::Reverse(span.end)));
        spans.dedup_by(|span, previous| span.file == previous.file && span.end <= previous.end);
        Self(spans)
    }

    pub fn intersects_span(&self, span: Span) -> bool {
        let index = self.0.partition_point(|it| (it.file, it.end) <= (span.file, span.start));
        self.0.get(index).is_some_and(|it| it.file == span.file && it.start < span.end)
    }
}

/// The default has no secrets, which is the game master's view.
#[derive(Default)]
pub struct Secrets {
    /// The `secret` declarations, and the files that only a `secret use` reaches.
    declarations: SpanSet,
    files: Vec<FileId>,
    /// Each use of a secret name, of a creature, or of a derived param.
    references: SpanSet,
    /// Public params whose value is computed from a secret.
    derived_params: FxHashSet<ParamId>,
    hides_spawns: bool,
}

impl Secrets {
    pub fn from_rules(rules: &CheckedRules) -> Self {
        let secret_items = iterate_items(rules).filter(|item| item.is_secret).map(|item| item.span);
        let public_files = find_public_files(rules);
        let files: Vec<FileId> = rules.file_order.iter().copied().filter(|file| !public_files.contains(file)).collect();
        let whole_files = files.iter().map(|&file| Span::new(file, 0..rules.sources.get_source(file).text.len()));
        let declarations = SpanSet::new(secret_items.chain(whole_files).collect());
        let mut secrets = Self { declarations, files, hides_spawns: true, ..Self::default() };
        secrets.propagate_through_params(rules);
        secrets
    }

    /// Whether the declaration whose name is at `span` is secret.
    pub fn contains(&self, span: Option<Span>) -> bool {
        span.is_some_and(|span| self.declarations.intersects_span(span))
    }

    pub fn contains_file(&self, file: FileId) -> bool {
        self.files.contains(&file)
    }

    pub fn is_derived_param(&self, param: ParamId) -> bool {
        self.derived_params.contains(&param)
    }

    /// Whether printing `expr` would name a secret or a creature, or show a value computed from one.
    pub fn is_revealed_by(&self, expr: &Expr) -> bool {
        let mut is_revealed = false;
        expr.visit_preorder(&mut |part| {
            is_revealed |= self.references.intersects_span(part.span)
                || self.hides_spawns && matches!(part.kind, ExprKind::Spawn { .. });
        });
        is_revealed
    }

    /// Computes `references` and `derived_params`, which depend on each other, to a fixed point.
    fn propagate_through_params(&mut self, rules: &CheckedRules) {
        let program = &rules.program;
        let defaults = ParamId::iter_all(program).filter_map(|param| Some((param, program[param].default?)));
        let settings = program.settings.iter().filter_map(|setting| match setting.target {
            SettingTarget::Param(param) => Some((param, setting.value)),
            SettingTarget::Entry(..) => None,
        });
        let (secret_formulas, formulas): (Vec<(ParamId, FunctionId)>, Vec<_>) =
            defaults.chain(settings).partition(|&(_, value)| self.contains(Some(program[value].body.span)));
        let secret_params = secret_formulas.into_iter().map(|(param, _)| param);
        self.derived_params = secret_params.filter(|&param| program[param].default.is_none()).collect();
        loop {
            let references = rules.index.references.iter().filter(|it| self.is_secret_meaning(program, it.definition));
            self.references = SpanSet::new(references.map(|mention| mention.span).collect());
            let derived = formulas.iter().filter(|&&(_, value)| self.is_revealed_by(&program[value].body));
            let derived: FxHashSet<ParamId> = derived.map(|&(param, _)| param).collect();
            if derived.is_subset(&self.derived_params) {
                return;
            }
            self.derived_params.extend(derived);
        }
    }

    fn is_secret_meaning(&self, program: &Program, meaning: Definition) -> bool {
        match meaning {
            Definition::Symbol(Symbol::Entry(_) | Symbol::Roster(_)) => true,
            Definition::Symbol(Symbol::Param(param)) if self.is_derived_param(param) => true,
            _ => self.contains(meaning.get_decl_info(program).and_then(|decl| decl.span)),
        }
    }
}

/// Iterates over the declarations of every file, with the members of kinds.
pub fn iterate_items(rules: &CheckedRules) -> impl Iterator<Item = &Item> {
    rules.asts.values().flat_map(|tree| &tree.items).flat_map(Item::iter_with_members)
}

/// Returns the files that the root reaches without a `secret use`.
fn find_public_files(rules: &CheckedRules) -> FxHashSet<FileId> {
    let is_public_use =
        |item: &&Item| !item.is_secret && matches!(item.kind, ItemKind::UseBundled(_) | ItemKind::UsePath(_));
    let public_uses = SpanSet::new(iterate_items(rules).filter(is_public_use).map(|item| item.span).collect());
    let mut used_files: FxHashMap<FileId, Vec<FileId>> = FxHashMap::default();
    for mention in &rules.index.references {
        if let Definition::File(used) = mention.definition
            && public_uses.intersects_span(mention.span)
        {
            used_files.entry(mention.span.file).or_default().push(used);
        }
    }
    let mut public_files = FxHashSet::from_iter([rules.program.root]);
    // `order` lists each file after those that it uses.
    for file in rules.file_order.iter().rev() {
        if public_files.contains(file) {
            public_files.extend(used_files.get(file).into_iter().flatten());
        }
    }
    public_files
}
