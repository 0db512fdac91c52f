//! Warnings for code that is valid but almost certainly unintended.

use indexmap::IndexSet;
use rustc_hash::FxHashSet;

use super::iter_root_exprs;
use crate::check::checker::{Checker, split_identifiers};
use crate::check::type_names::format_name_list;
use crate::diagnostic::{Code, Diagnostic};
use crate::load::{LoadedFiles, is_bundled};
use crate::program::*;
use crate::syntax::ItemKind;

impl Checker<'_> {
    /// Warns about each non-bundled param that nothing reads.
    pub(super) fn warn_on_unused_params(&mut self, loaded: &LoadedFiles) {
        let is_user_defined = |param: &ParamId| {
            self.program[*param].decl.span.is_some_and(|span| !is_bundled(self.sources.get_source(span.file)))
        };
        let mut unused: FxHashSet<ParamId> = ParamId::iter_all(self.program).filter(is_user_defined).collect();
        for root in self.program.functions.iter().flat_map(iter_root_exprs) {
            root.visit_preorder(&mut |expr| {
                if let ExprKind::Param(param) = expr.kind {
                    unused.remove(&param);
                }
            });
        }
        if unused.is_empty() {
            return;
        }
        // Hooks and the tests and encounters of imported files have no typed body, so match their identifiers
        // textually. A bundled file cannot read a user's param.
        let is_imported_user_file = |file| file != loaded.root && !is_bundled(self.sources.get_source(file));
        let imported_items =
            loaded.asts.iter().filter(|(file, _)| is_imported_user_file(**file)).flat_map(|(_, tree)| &tree.items);
        let unchecked_items = imported_items.filter(|item| {
            matches!(item.kind, ItemKind::Test { .. } | ItemKind::Encounter(_) | ItemKind::Adventure { .. })
        });
        let texts = unchecked_items.map(|item| item.span).chain(self.program.hooks.iter().map(|hook| hook.span));
        let identifiers: FxHashSet<&str> =
            texts.flat_map(|span| split_identifiers(self.sources.get_text(span))).collect();
        for param in unused {
            let DeclInfo { name, span: Some(span), .. } = &self.program[param].decl else { continue };
            if !identifiers.contains(name.as_str()) {
                let warning = Diagnostic::new_warning(
                    Code::UnreadParam,
                    format!("nothing reads `{name}`, so changing it does nothing"),
                );
                self.report_diagnostic(warning.with_label(*span, "").with_help("use it in a rule, or remove it"));
            }
        }
    }

    /// Warns about each encounter in which no creature has a `turn`, unless a handler in the root file drives the
    /// fight.
    pub(super) fn warn_on_idle_encounters(&mut self) {
        let is_driver_handler = |handler: &Handler| {
            let is_in_root =
                self.program[handler.function].decl.span.is_some_and(|span| span.file == self.program.root);
            is_in_root && !matches!(handler.trigger, Trigger::Field(_) | Trigger::Condition(_) | Trigger::End)
        };
        if self.program.handlers.iter().any(is_driver_handler) {
            return;
        }
        for encounter in EncounterId::iter_all(self.program) {
            let encounter @ Encounter { decl, adventure: None, .. } = &self.program[encounter] else { continue };
            let entry_ids: IndexSet<EntryId> = encounter.iter_members().map(|member| member.entry).collect();
            let entries = || entry_ids.iter().map(|&entry| &self.program[entry]);
            let has_turn = |entry: &Entry| self.program.resolve_version(RoutineId::TURN, Some(entry.kind)).is_some();
            let Some(span) = decl.span.filter(|_| !entries().any(has_turn)) else { continue };
            let (reason, help) = match entry_ids.len() {
                0 => ("it has no creatures".into(), "list them in sides, as in `side heroes: fighter, wizard`".into()),
                count => {
                    let kinds: IndexSet<&str> =
                        entries().map(|entry| self.program[entry.kind].decl.name.as_str()).collect();
                    let names = format_name_list(entries().map(|entry| &entry.decl.name));
                    let help = format!(
                        "give {} tactics: `turn {{ … }}`. Only `hordescript play` can do without",
                        format_name_list(kinds)
                    );
                    (format!("{names} {} no `turn`", if count == 1 { "has" } else { "have" }), help)
                }
            };
            self.report_diagnostic(
                Diagnostic::new_warning(Code::NobodyActs, format!("nobody can act in this encounter: {reason}"))
                    .with_label(span, "")
                    .with_help(help),
            );
        }
    }
}
