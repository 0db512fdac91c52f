//! `reload` and `next encounter`: the commands that put a fight under other rules and keep its state by name.
//!
//! Both use a three-way merge. The base is a creature as the old rules create it, one side is that creature now, and
//! the other is the creature as the new rules create it. So unchanged rules change nothing.
//!
//! Each builds a [`Draft`] and records its final state whole, so reopening a saved fight still runs no rule.

mod added_traits;
mod carry;
mod changes;
mod draft;
mod factory;
mod lineup;
mod merge;
mod migrate;
mod progress;

pub(super) use added_traits::TraitSpawn;
pub(super) use carry::is_next_encounter;

use super::{CommandError, CommandOutput, CommandResult, Prompter, Session, SourceBundle};
use crate::check::{CheckedRules, check_rules};
use crate::diagnostic::{Code, Diagnostic, join_with_and};
use crate::source::{FileLoader, Source};
use crate::value::Value;

/// The maximum number of items in one list of a report.
const MAX_LISTED_ITEMS: usize = 16;

/// The files from which a host lets `reload` and `next encounter` read rules.
pub trait RulesFiles: FileLoader {
    /// Returns the file at `path`. If that is `None`, returns the file that the fight's rules, called `current_name`,
    /// were read from.
    fn read_rules(&self, path: Option<&str>, current_name: &str) -> Result<Source, Diagnostic>;
}

/// Formats `items` as an English list of at most `MAX_LISTED_ITEMS` of them.
fn format_list(items: impl IntoIterator<Item = String>) -> String {
    let mut items: Vec<String> = items.into_iter().collect();
    if items.len() > MAX_LISTED_ITEMS {
        let omitted_count = items.drain(MAX_LISTED_ITEMS - 1..).count();
        items.push(format!("{omitted_count} more"));
    }
    join_with_and(items)
}

fn make_refusal(message: String, help: impl Into<String>) -> CommandError {
    Diagnostic::new_error(Code::Reload, message).with_help(help).into()
}

fn trim_quotes(text: &str) -> &str {
    text.trim().trim_matches('"')
}

impl Session {
    /// Returns whether a line of `word` and `arguments` cannot be the command `reload`, because that word is abbreviated
    /// or the rules define it, as for a crossbow. With the path of a rules file, it is always the command.
    pub(super) fn is_reload_shadowed(&self, word: &str, arguments: &str) -> bool {
        word != "reload" || self.is_defined_name(word) && !arguments.to_lowercase().contains(".hrd")
    }

    fn get_rules_name(&self) -> &str {
        &self.rules.sources.get_source(self.get_program().root).name
    }

    /// Reads and checks the rules at `path`, or the current rules' file. They get the errors of any new file.
    fn read_new_rules(
        &self,
        path: Option<&str>,
        files: Option<&dyn RulesFiles>,
    ) -> Result<(CheckedRules, SourceBundle), CommandError> {
        let files = files.ok_or_else(|| Diagnostic::new_error(Code::UnreadableFile, "no files can be read here"))?;
        let root = files.read_rules(path, self.get_rules_name())?;
        // The fight runs its own copy, so that copy is what is checked. The files are read again only to explain errors.
        let bundle = SourceBundle::collect_sources(root.clone(), files);
        // Creatures that were added with traits keep them, as long as the new rules allow that.
        if let Some(extended) = bundle.with_additions_of(&self.version.sources)
            && let Some(rules) = extended.check_new_rules().filter(|rules| !rules.has_errors())
        {
            return Ok((rules, extended));
        }
        let rules = match bundle.check_new_rules().filter(|rules| !rules.has_errors()) {
            Some(rules) => rules,
            None => {
                let CheckedRules { diagnostics, sources, .. } = check_rules(root.clone(), files);
                let summary = format!("`{}` has errors, so the fight keeps its rules", root.name);
                let errors = diagnostics.into_iter().filter(Diagnostic::is_error);
                let errors = errors.chain([Diagnostic::new_error(Code::Reload, summary)]).collect();
                return Err(CommandError { errors, sources });
            }
        };
        Ok((rules, bundle))
    }

    /// Executes `line`, which is `reload` with `arguments`: an optional path, and an optional `anyway`.
    pub(super) fn execute_reload(
        &self,
        line: &str,
        arguments: &str,
        prompter: &mut dyn Prompter,
        files: Option<&dyn RulesFiles>,
    ) -> Result<CommandResult, CommandError> {
        let path = if arguments == "anyway" { "" } else { arguments.strip_suffix(" anyway").unwrap_or(arguments) };
        let accepts_losses = path != arguments;
        let (rules, bundle) = self.read_new_rules(Some(trim_quotes(path)).filter(|path| !path.is_empty()), files)?;
        let name = rules.sources.get_source(rules.program.root).name.clone();
        if bundle == self.version.sources || path.is_empty() && bundle.has_same_texts(&self.version.sources) {
            return Ok(CommandOutput::Value(Value::Text(format!("Nothing has changed in {name}."))).into());
        }
        let migration = self.migrate_state(rules)?;
        if migration.has_avoidable_loss && !accepts_losses {
            let message = format!("under `{name}` the fight would lose {}", format_list(migration.losses));
            let command = if path.is_empty() { "reload".into() } else { format!("reload {path}") };
            return Err(make_refusal(
                message,
                format!("declare that as before, or type `{command} anyway` to drop it"),
            ));
        }
        let mut draft = migration.draft;
        draft.settle_state(&self.state.snapshot, prompter)?;
        let mut report = changes::describe_definition_changes(self, &draft.session);
        report.extend(migration.param_changes);
        report.extend(changes::describe_state_changes(&self.state.snapshot, &draft.session.state.snapshot));
        report.extend(migration.notes);
        report.extend((!migration.losses.is_empty()).then(|| format!("Dropped: {}.", format_list(migration.losses))));
        migration.arrivals.iter().try_for_each(|arrival| draft.join_side(arrival, prompter))?;
        let is_unaffected = report.is_empty() && migration.arrivals.is_empty();
        let suffix = if is_unaffected { ": no rule, param or stat of this fight has changed" } else { "" };
        report.insert(0, format!("Reloaded {name}{suffix}."));
        Ok(draft.into_result(self, line, bundle, report))
    }
}
