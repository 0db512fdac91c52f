//! Tab completion and parameter hints for command lines.

use super::arguments::ArgumentBinder;
use super::commands::Verb;
use super::multi_target::MultiTargetCommand;
use super::short_form::LeadingSymbol;
use super::{Session, matching, tokenize};
use crate::program::Symbol;

fn to_owned_names<'a>(names: impl IntoIterator<Item = &'a str>) -> Vec<String> {
    names.into_iter().map(String::from).collect()
}

impl Session {
    /// Returns the byte offset of the last word of `line` and its sorted completions. Prefix matches take precedence
    /// over fuzzy matches.
    pub fn complete_line(&self, line: &str) -> (usize, Vec<String>) {
        let start = line.trim_end_matches(tokenize::is_identifier_char).len();
        let (prefix, partial_word) = line.split_at(start);
        let mut candidates = self.list_candidates(prefix.trim_start());
        if !partial_word.is_empty() {
            let has_prefix = |word: &String| word.starts_with(partial_word);
            candidates = match candidates.iter().any(has_prefix) {
                true => candidates.into_iter().filter(has_prefix).collect(),
                false => matching::find_best_matches(partial_word, candidates, String::as_str)
                    .map(|(_, matches)| matches)
                    .unwrap_or_default(),
            };
        }
        candidates.sort();
        candidates.dedup();
        (start, candidates)
    }

    /// Returns the unbound parameters of the action call in `line`, as in `amount [harm]`. `line` must end with a
    /// space.
    pub fn get_parameter_hint(&self, line: &str) -> Option<String> {
        let line = self.collapse_target_list(line.strip_suffix(' ')?.trim());
        let (head, rest) = self.parse_partial_line(&line)?;
        let LeadingSymbol::Action(receiver, action) = &head else { return None };
        let unbound = ArgumentBinder::parse_arguments(self, *receiver, action, rest).ok()?.list_unbound_parameters();
        Some(unbound.iter().map(|parameter| parameter.format_usage()).collect::<Vec<_>>().join(" "))
    }

    /// Returns `line` with any list of targets replaced by its first creature.
    fn collapse_target_list(&self, line: &str) -> String {
        match self.parse_multi_target(line) {
            Ok(Some(MultiTargetCommand::EachReceives { ids, rest })) => format!("{} {rest}", ids[0]).trim_end().into(),
            Ok(Some(MultiTargetCommand::OneAction { actor_id, action, ids, arguments: (before, after) })) => {
                format!("{} {} {before} {} {after}", actor_id.unwrap_or_default(), action.name, ids[0]).trim().into()
            }
            _ => line.into(),
        }
    }

    /// Resolves the leading words of `prefix` to a command, creature or member. Returns it with the remaining text.
    pub(super) fn parse_partial_line<'l>(&self, prefix: &'l str) -> Option<(LeadingSymbol<'_>, &'l str)> {
        match self.parse_leading_symbol(prefix).ok()?? {
            (LeadingSymbol::Creature(id), rest) if !rest.is_empty() => self.parse_member_symbol(id, rest).ok(),
            parsed => Some(parsed),
        }
    }

    /// Returns every word that is valid after `prefix`.
    fn list_candidates(&self, prefix: &str) -> Vec<String> {
        let heads = |heads: Vec<LeadingSymbol>| to_owned_names(heads.iter().map(LeadingSymbol::get_name));
        if prefix.is_empty() {
            let names = self.list_display_names().map(|(name, _)| name.to_lowercase());
            return names
                .filter(|name| tokenize::is_identifier(name))
                .chain(heads(self.list_line_start_symbols()))
                .chain(["all".into()])
                .collect();
        }
        if let Some(receiver) = prefix.strip_suffix('.') {
            let receiver = &receiver[receiver.trim_end_matches(tokenize::is_identifier_char).len()..];
            let id =
                if receiver == "self" { self.get_active_creature_id() } else { self.resolve_creature(receiver).ok() };
            return id.map(|id| heads(self.list_member_symbols(id))).unwrap_or_default();
        }
        let words = tokenize::split_tokens(prefix);
        let is_creature = |word: &str| self.resolve_creature(word).is_ok();
        match words[..] {
            [.., "all"] if words.len() == 1 || !Verb::is_command_name(words[0]) || words[0] == "remove" => {
                return self.list_group_names();
            }
            [.., name] if prefix.trim_end().ends_with(',') && !prefix.contains('(') && is_creature(name) => {
                return to_owned_names(self.list_creature_ids());
            }
            [.., name, "to"] if words[0] != "add" && is_creature(name) => {
                return to_owned_names(self.list_creature_ids());
            }
            _ => {}
        }
        let (sides, prefix) = (self.sides.iter().map(String::as_str), self.collapse_target_list(prefix.trim_end()));
        match self.parse_partial_line(&prefix) {
            Some((LeadingSymbol::Command(command), rest)) => match command.verb {
                Verb::Auto => {
                    to_owned_names(sides.chain(["round", "all"]).chain(self.is_adventure().then_some("fight")))
                }
                Verb::Dice if rest.is_empty() => to_owned_names(["ask", "auto"]),
                Verb::Dice => to_owned_names(sides),
                Verb::Add if rest.ends_with(" to") => to_owned_names(sides),
                Verb::Add => to_owned_names(self.list_addable_names()),
                Verb::Set if rest.is_empty() => to_owned_names(self.list_param_names()),
                Verb::Next if rest.starts_with("encounter") => Vec::new(),
                Verb::Next => to_owned_names(self.list_creature_ids().into_iter().chain(["encounter"])),
                Verb::Status => to_owned_names(self.list_creature_ids().into_iter().chain(["all", "players"])),
                Verb::Reload => to_owned_names(["anyway"]),
                Verb::Delay | Verb::Remove | Verb::Help => to_owned_names(self.list_creature_ids()),
                Verb::Set | Verb::Roll | Verb::Odds => self.list_statement_candidates(),
                Verb::Undo | Verb::Redo | Verb::Sim | Verb::Log | Verb::Quit => Vec::new(),
            },
            Some((LeadingSymbol::Creature(id), _)) => heads(self.list_member_symbols(id)),
            Some((LeadingSymbol::Gain(_) | LeadingSymbol::Lose(_), "")) => to_owned_names(self.list_condition_names()),
            Some((LeadingSymbol::Gain(_), _)) => to_owned_names(["rounds", "turns"]),
            Some((LeadingSymbol::Action(receiver, action), rest)) => {
                // After a label such as `harm:`, complete only that parameter.
                let label = rest
                    .strip_suffix([':', '='])
                    .map(|rest| &rest[rest.trim_end_matches(tokenize::is_identifier_char).len()..]);
                let parameter = match label {
                    Some(label) => matching::find_unique_match(label, &action.parameters, |parameter| &parameter.name)
                        .ok()
                        .flatten(),
                    None => ArgumentBinder::parse_arguments(self, receiver, &action, rest)
                        .ok()
                        .and_then(|binder| binder.list_unbound_parameters().first().copied()),
                };
                parameter
                    .into_iter()
                    .flat_map(|parameter| self.list_argument_values(parameter, receiver))
                    .map(|candidate| candidate.name)
                    .collect()
            }
            _ => self.list_statement_candidates(),
        }
    }

    /// Returns the identifiers valid in a statement: top-level names, members of the active creature, creature ids and
    /// choice words.
    fn list_statement_candidates(&self) -> Vec<String> {
        let members = self.get_active_creature_id().map(|id| self.list_symbols(Some(id))).unwrap_or_default();
        let names = self
            .list_symbols(None)
            .into_iter()
            .chain(members)
            .filter(|(_, symbol)| !matches!(symbol, Symbol::Entry(_)));
        let choices = self.get_program().choices.iter().flat_map(|choice| &choice.words).map(|word| word.name.as_str());
        to_owned_names(names.map(|(name, _)| name).chain(self.list_creature_ids()).chain(choices))
    }
}
