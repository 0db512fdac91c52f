//! Classifies a line as a built-in command, a short-form statement or a full statement, and expands the short form.

use super::arguments::ArgumentBinder;
use super::commands::{COMMANDS, Command, Verb};
use super::matching::{self, MatchQuality};
use super::prompt::{InputRequest, Prompter, prompt_until_valid};
use super::signed_amounts::split_sign;
use super::symbols::ActionSignature;
use super::{Session, tokenize};
use crate::check::built_in::{CREATURE_MEMBERS, FUNCTIONS};
use crate::diagnostic::{Code, Diagnostic, suggest_similar_name};
use crate::program::{FunctionId, RoutineCategory, Symbol, Type};
use crate::source::FileId;
use crate::syntax::{is_reserved, parse_dice, parse_statements};

/// The meaning of a leading word in the short form.
#[derive(Clone, Debug)]
pub(super) enum LeadingSymbol<'t> {
    Command(&'static Command),
    Creature(&'t str),
    /// An action and its receiver, which is `None` for a top-level action.
    Action(Option<&'t str>, ActionSignature),
    /// A creature id and the name of its stat, pool, threshold or parameterless rule.
    Stat(&'t str, &'t str),
    Gain(&'t str),
    Lose(&'t str),
}

impl LeadingSymbol<'_> {
    pub fn get_name(&self) -> &str {
        match self {
            Self::Command(command) => command.name,
            Self::Creature(name) | Self::Stat(_, name) => name,
            Self::Action(_, action) => &action.name,
            Self::Gain(_) => "gain",
            Self::Lose(_) => "lose",
        }
    }
}

fn is_statement(text: &str) -> bool {
    parse_statements(FileId::default(), text).is_ok()
}

fn is_signed(text: &str) -> bool {
    text.starts_with(['+', '-', '−', '–'])
}

fn starts_with_digit(text: &str) -> bool {
    text.starts_with(|first: char| first.is_ascii_digit())
}

/// Returns the symbol that best matches `word`, preferring the lowest `rank` among equal matches. A remaining tie is an
/// error unless the match is exact.
fn find_best_symbol<'t>(
    word: &str,
    symbols: Vec<LeadingSymbol<'t>>,
    rank: impl Fn(&LeadingSymbol<'t>) -> u8,
) -> Result<Option<(MatchQuality, LeadingSymbol<'t>)>, Diagnostic> {
    let Some((quality, mut matches)) = matching::find_best_matches(word, symbols, LeadingSymbol::get_name) else {
        return Ok(None);
    };
    let best_rank = matches.iter().map(&rank).min();
    matches.retain(|symbol| Some(rank(symbol)) == best_rank);
    if matches.len() > 1 && quality != MatchQuality::Exact {
        return Err(matching::make_ambiguity_error(word, matches.iter().map(LeadingSymbol::get_name)));
    }
    Ok(matches.into_iter().next().map(|symbol| (quality, symbol)))
}

impl Session {
    /// Returns the symbols that can start a line: commands, creatures, and the actions of the active creature and of
    /// the top level.
    pub(super) fn list_line_start_symbols(&self) -> Vec<LeadingSymbol<'_>> {
        let members = self.get_active_creature_id().into_iter().flat_map(|id| self.list_member_symbols(id));
        (COMMANDS.iter().map(LeadingSymbol::Command))
            .chain(self.list_creature_ids().into_iter().map(LeadingSymbol::Creature))
            .chain(members.filter(|symbol| !matches!(symbol, LeadingSymbol::Stat(..))))
            .chain(self.list_actions(None).into_iter().map(|action| LeadingSymbol::Action(None, action)))
            .collect()
    }

    /// Returns the symbols that can follow the name of creature `id`.
    pub(super) fn list_member_symbols<'t>(&'t self, id: &'t str) -> Vec<LeadingSymbol<'t>> {
        let program = self.get_program();
        let stats = self.list_symbols(Some(id)).into_iter().filter(|&(_, member)| match member {
            Symbol::Routine(routine) => {
                let has_no_parameters = |&version: &FunctionId| program[version].parameters.is_empty();
                program[routine].category == RoutineCategory::Rule
                    && program[routine].versions.iter().all(has_no_parameters)
            }
            _ => true,
        });
        (self.list_actions(Some(id)).into_iter().map(|action| LeadingSymbol::Action(Some(id), action)))
            .chain([LeadingSymbol::Gain(id), LeadingSymbol::Lose(id)])
            .chain(stats.map(|(name, _)| LeadingSymbol::Stat(id, name)))
            .collect()
    }

    /// Returns whether `word` is a keyword or resolves in a statement without abbreviation.
    pub(super) fn is_defined_name(&self, word: &str) -> bool {
        let member = self
            .get_active_creature_id()
            .and_then(|id| self.get_program().find_member(self.get_creature_kind(id)?, word));
        member.is_some()
            || self.state.snapshot.creatures.contains_key(word)
            || self.lookup_top_level(word).is_some()
            || FUNCTIONS.iter().chain(CREATURE_MEMBERS).any(|built_in| built_in.name == word)
            || word == "round"
            || is_reserved(word)
    }

    /// Expands an abbreviated creature name at the start of `text`: `gh.ac` becomes `ghouls.ac`.
    pub(super) fn expand_leading_creature(&self, text: &str) -> String {
        let (word, rest) = tokenize::split_leading_identifier(text);
        let is_abbreviated = rest.starts_with('.') && tokenize::is_identifier(word) && !self.is_defined_name(word);
        match is_abbreviated.then(|| self.resolve_creature(word)) {
            Some(Ok(id)) => format!("{id}{rest}"),
            _ => text.into(),
        }
    }

    /// Returns the leading symbol of `line` and the remaining text, or `None` if `line` is a full statement.
    pub(super) fn parse_leading_symbol<'l>(
        &self,
        line: &'l str,
    ) -> Result<Option<(LeadingSymbol<'_>, &'l str)>, Diagnostic> {
        let (word, rest) = line.split_once(char::is_whitespace).map_or((line, ""), |(word, rest)| (word, rest.trim()));
        if let Some(command) = self.resolve_command_alias(word, rest)? {
            return Ok(Some((LeadingSymbol::Command(command), rest)));
        }
        if !tokenize::is_identifier(word) || parse_dice(word).is_ok() {
            return Ok(None);
        }
        // A lone word prefers a command. A word with arguments prefers a creature or an action.
        let rank = |symbol: &LeadingSymbol| match symbol {
            LeadingSymbol::Command(command) if command.name == word => u8::from(!rest.is_empty()),
            LeadingSymbol::Creature(id) if *id == word && !rest.is_empty() => 0,
            LeadingSymbol::Command(_) if rest.is_empty() => 1,
            LeadingSymbol::Command(_) => 3,
            _ => 2,
        };
        let is_defined = self.is_defined_name(word);
        let head_fit = matching::find_best_matches(word, self.list_line_start_symbols(), LeadingSymbol::get_name)
            .map(|(quality, _)| quality);
        if !is_defined && let Some(id) = self.resolve_display_name(word, &self.list_creature_ids(), head_fit)? {
            let is_expression = !rest.is_empty() && !is_signed(rest) && is_statement(line);
            return Ok((!is_expression).then_some((LeadingSymbol::Creature(id), rest)));
        }
        let mut symbols = self.list_line_start_symbols();
        if self.is_reload_shadowed(word, rest) {
            symbols.retain(|symbol| !matches!(symbol, LeadingSymbol::Command(command) if command.verb == Verb::Reload));
        }
        let matched = match find_best_symbol(word, symbols, rank) {
            Ok(Some((quality, _))) if is_defined && quality != MatchQuality::Exact && is_statement(line) => None,
            // `goblin 5`, where only copies of that entry are in the fight.
            Err(error) if self.entries.contains_key(word) && starts_with_digit(rest) => return Err(error),
            Err(_) if is_defined => None,
            matched => matched?,
        };
        match matched {
            Some((_, LeadingSymbol::Creature(id)))
                if !rest.is_empty() && id == word && !is_signed(rest) && is_statement(line) =>
            {
                Ok(None)
            }
            Some((quality, _)) if quality != MatchQuality::Exact && is_reserved(word) => Ok(None),
            Some((_, symbol)) => Ok(Some((symbol, rest))),
            None if is_defined || !rest.is_empty() && is_statement(line) => {
                Ok(self.resolve_routine(word, line).map(|symbol| (symbol, rest)))
            }
            None => Err(self.make_unknown_word_error(word)),
        }
    }

    /// Returns the command whose one-letter alias is `letter`, unless `rest` is an operator or applies to a creature
    /// whose id starts with `letter`.
    fn resolve_command_alias(&self, letter: &str, rest: &str) -> Result<Option<&'static Command>, Diagnostic> {
        let Some(command) = COMMANDS.iter().find(|command| command.letter == Some(letter)) else { return Ok(None) };
        let creature = self.list_creature_ids().into_iter().find(|id| id.starts_with(letter) && !rest.is_empty());
        match creature {
            Some(id) if id == letter => Ok(None),
            Some(id) if starts_with_digit(rest) => {
                Err(matching::make_ambiguity_error(letter, [command.name, id].into_iter()))
            }
            Some(id)
                if self.parse_member_symbol(id, rest).is_ok()
                    && self.resolve_creature(rest).is_err()
                    && rest != "all" =>
            {
                Ok(None)
            }
            _ if rest.starts_with(['=', '+', '-', '*', '/', '<', '>']) => Ok(None),
            _ => Ok(Some(command)),
        }
    }

    /// Resolves `word` as the exact name of a rule, ladder or table, if `line` is not already a valid statement.
    fn resolve_routine(&self, word: &str, line: &str) -> Option<LeadingSymbol<'_>> {
        let (program, turn) = (self.get_program(), self.get_active_creature_id());
        let kind = turn.and_then(|id| self.get_creature_kind(id));
        let member = kind.and_then(|kind| program.find_member(kind, word));
        let Symbol::Routine(routine) = member.or_else(|| self.lookup_top_level(word))? else { return None };
        let action = ActionSignature::from_routine(program, routine, kind).filter(|_| !is_statement(line))?;
        Some(LeadingSymbol::Action(member.and(turn), action))
    }

    /// Creates the error for an unrecognized first `word`, suggesting a creature that has such an action or a similar
    /// name.
    fn make_unknown_word_error(&self, word: &str) -> Diagnostic {
        let symbols = self.list_line_start_symbols();
        let mut kinds = rustc_hash::FxHashSet::default();
        let mut one_per_kind =
            self.list_creature_ids().into_iter().filter(|id| kinds.insert(self.get_creature_kind(id)));
        let capable_creature = one_per_kind
            .find(|id| matching::find_best_matches(word, self.list_actions(Some(id)), |action| &action.name).is_some());
        let help = (capable_creature.map(|id| format!("say who does it: `{id} {word}`")))
            .or_else(|| (word == "exit").then(|| "`quit` leaves".into()))
            .or_else(|| suggest_similar_name(word, symbols.iter().map(LeadingSymbol::get_name)))
            .or_else(|| suggest_similar_name(word, self.list_symbols(None).into_iter().map(|(name, _)| name)));
        Diagnostic::new_error(
            Code::UnknownName,
            format!("`{word}` is not a command, a creature or an action that it can take now"),
        )
        .with_help(help.unwrap_or_else(|| "`help` lists them".into()))
    }

    /// Resolves the start of `text` as a member of creature `id`, and returns it with the remaining text. A leading
    /// number selects the default action.
    pub(super) fn parse_member_symbol<'t, 'l>(
        &'t self,
        id: &'t str,
        text: &'l str,
    ) -> Result<(LeadingSymbol<'t>, &'l str), Diagnostic> {
        let (word, rest) = tokenize::split_leading_identifier(text);
        if starts_with_digit(text) || parse_dice(word).is_ok() {
            let no_action_error =
                || Diagnostic::new_error(Code::Argument, format!("`{id}` has no action that starts with a number"));
            let action = self
                .find_default_action(id)
                .ok_or_else(|| no_action_error().with_help(format!("`help {id}` lists its actions")))?;
            return Ok((LeadingSymbol::Action(Some(id), action), text));
        }
        if let Some((is_gain, amount)) = split_sign(text) {
            let symbol = self.resolve_signed_amount(id, is_gain)?;
            let rest = if matches!(symbol, LeadingSymbol::Stat(..)) { text } else { amount };
            return Ok((symbol, rest));
        }
        let symbols = self.list_member_symbols(id);
        let is_assignment = rest.trim_start().trim_start_matches(['+', '-', '−']).starts_with('=');
        match find_best_symbol(word, symbols.clone(), |symbol| {
            u8::from(matches!(symbol, LeadingSymbol::Stat(..)) != is_assignment)
        })? {
            Some((_, symbol)) => Ok((symbol, rest.trim())),
            None => {
                let unknown_name = if word.is_empty() { text } else { word };
                let help = suggest_similar_name(word, symbols.iter().map(LeadingSymbol::get_name));
                Err(Diagnostic::new_error(
                    Code::UnknownName,
                    format!("`{id}` has no action or stat called `{unknown_name}`"),
                )
                .with_help(help.unwrap_or_else(|| format!("`help {id}` lists its actions"))))
            }
        }
    }

    /// Expands `symbol` and `rest` to the source text of a statement, prompting for missing arguments. A command
    /// expands to its own text.
    pub(super) fn expand_short_form(
        &self,
        symbol: &LeadingSymbol,
        rest: &str,
        prompter: &mut dyn Prompter,
    ) -> Result<String, Diagnostic> {
        match symbol {
            LeadingSymbol::Command(command) => Ok(format!("{} {rest}", command.name)),
            LeadingSymbol::Creature(id) if rest.starts_with("is ") => Ok(format!("{id} {rest}")),
            LeadingSymbol::Creature(id) => {
                let (symbol, arguments) = self.parse_member_symbol(id, rest)?;
                let arguments = match (&symbol, split_sign(rest)) {
                    (LeadingSymbol::Stat(..), Some((is_gain, amount))) => {
                        let amount = ArgumentBinder::convert_single_value(self, id, "amount", Type::Number, amount)?;
                        &format!("{}= {amount}", if is_gain { '+' } else { '-' })
                    }
                    _ => arguments,
                };
                self.expand_short_form(&symbol, arguments, prompter)
            }
            LeadingSymbol::Action(receiver, action) => {
                let rest = rest
                    .strip_prefix('(')
                    .and_then(|inner| inner.strip_suffix(')'))
                    .filter(|inner| !inner.contains(['(', ')']))
                    .unwrap_or(rest);
                ArgumentBinder::parse_arguments(self, *receiver, action, rest)?.build_call_source(prompter)
            }
            LeadingSymbol::Stat(id, name) => self.expand_stat_access(id, name, rest),
            LeadingSymbol::Gain(id) | LeadingSymbol::Lose(id) => {
                self.expand_condition_change(id, symbol.get_name(), rest, prompter)
            }
        }
    }

    /// Expands a read (`gh ac`) or assignment (`gh ac 16`, `gh hp -= 3`) of stat `name`. A bare signed number is
    /// rejected as ambiguous.
    fn expand_stat_access(&self, id: &str, name: &str, rest: &str) -> Result<String, Diagnostic> {
        if is_signed(rest) && !rest.contains('=') {
            let (sign, amount) = rest.split_at(rest.ceil_char_boundary(1));
            let (change, value) = (format!("{id} {name} {sign}= {}", amount.trim()), format!("{id} {name} = {rest}"));
            return Err(Diagnostic::new_error(
                Code::Argument,
                format!("`{rest}` could be a change to `{name}`, or its new value"),
            )
            .with_help(format!("type `{change}` or `{value}`")));
        }
        let value = match rest.strip_prefix('=').filter(|value| !value.starts_with('=')) {
            Some(value) => value.trim(),
            None if rest.starts_with(|first| tokenize::is_identifier_char(first) || "\"“[".contains(first)) => rest,
            None => {
                return Ok(format!("{id}.{name}{}{rest}", if rest.starts_with('.') { "" } else { " " }).trim().into());
            }
        };
        let ty = match self.get_creature_kind(id).and_then(|kind| self.get_program().find_member(kind, name)) {
            Some(Symbol::Field(field)) => self.get_program()[field].ty.clone(),
            _ => Type::Never,
        };
        Ok(format!("{id}.{name} = {}", ArgumentBinder::convert_single_value(self, id, name, ty, value)?))
    }

    /// Expands `gain prone`, `gain stunned 2 rounds` or `lose prone` for creature `id`, prompting if the condition is
    /// missing.
    fn expand_condition_change(
        &self,
        id: &str,
        verb: &str,
        rest: &str,
        prompter: &mut dyn Prompter,
    ) -> Result<String, Diagnostic> {
        let (names, arguments) = (self.list_condition_names(), tokenize::split_arguments(rest));
        let resolve = |input: &str| matching::resolve_name(input, &names, "condition");
        let condition = match arguments.first() {
            Some(input) => resolve(input)?,
            None => {
                let options = names.iter().map(|&name| name.into()).collect();
                prompt_until_valid(
                    prompter,
                    &[],
                    &InputRequest::Argument { name: "condition".into(), default: None, options },
                    resolve,
                )?
            }
        };
        let duration = match arguments.get(1..).unwrap_or_default() {
            [] => return Ok(format!("{id}.{verb}({condition})")),
            [count, unit] => Some((unit.as_str(), count.as_str())),
            [argument] => tokenize::parse_named_argument(argument).or(Some(("rounds", argument))),
            _ => None,
        };
        let (unit, count) = duration.filter(|_| verb == "gain").ok_or_else(|| {
            Diagnostic::new_error(Code::Argument, format!("`{verb}` cannot read `{rest}`"))
                .with_help(format!("type `gain {condition}`, `gain {condition} 2 rounds` or `lose {condition}`"))
        })?;
        let unit = matching::resolve_name(unit, &["rounds", "turns"], "length of time")?;
        Ok(format!(
            "{id}.gain({condition}, {unit}: {})",
            ArgumentBinder::convert_single_value(self, id, unit, Type::Number, count)?
        ))
    }
}
