//! Requests for user input during a command.

use super::{format_id_list, manual_roll, matching, tokenize};
use crate::diagnostic::{Code, Diagnostic};
use crate::dice::{Dice, RollResult};
use crate::eval::{Event, RollDetail};
use crate::narrate::{humanize_identifier, to_possessive};
use crate::syntax::find_division_after_value;
use crate::value::Value;

/// A source of user input for commands.
pub trait Prompter {
    /// Returns one line in reply to `prompt`, or `None` to cancel the command. `events` holds all events that the
    /// command has emitted so far.
    fn read_reply(&mut self, events: &[Event], prompt: &Prompt) -> Option<String>;
}

/// A request for input, as presented to the user.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Prompt {
    pub request: InputRequest,
    /// Why the previous reply was rejected, if this is a retry.
    pub previous_error: Option<String>,
}

/// The input that a command needs.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum InputRequest {
    /// A roll. An empty reply rolls automatically. `roller` owns the dice, and `depth` is the depth of the resulting
    /// [`Event`].
    Roll { dice: Dice, detail: RollDetail, rule: String, roller: Option<String>, depth: u32 },
    /// The answer to an `ask`. An empty reply selects `default`.
    Answer { question: String, default: Value, choices: Option<Vec<Value>> },
    /// The creatures among `options` for which the answer to `question` is yes. An empty reply selects `default`.
    Selection { question: String, default: Vec<String>, options: Vec<String> },
    /// A required argument that the command omitted.
    Argument { name: String, default: Option<String>, options: Vec<String> },
}

/// Returns the text that a user enters to select `value`.
fn format_reply(value: &Value) -> String {
    match value {
        Value::Bool(is_true) => if *is_true { "yes" } else { "no" }.into(),
        Value::Creature(creature) => creature.id.clone(),
        _ => value.to_string(),
    }
}

/// Returns the inclusive bounds of `values` if they are consecutive ascending integers.
fn to_integer_range(values: &[Value]) -> Option<(i64, i64)> {
    let (&Value::Number(low), &Value::Number(high)) = (values.first()?, values.last()?) else { return None };
    values.iter().cloned().eq((low..=high).map(Value::Number)).then_some((low, high))
}

impl InputRequest {
    /// Formats the request as a short question.
    pub fn format_question(&self) -> String {
        match self {
            Self::Roll { dice, rule, roller, .. } => {
                // Other rolls are identified by the narration that precedes them.
                let roller_prefix = roller
                    .iter()
                    .filter(|_| rule == "initiative")
                    .map(|roller| format!("{} initiative · ", to_possessive(&humanize_identifier(roller))));
                format!(
                    "{}{dice}, {}",
                    roller_prefix.collect::<String>(),
                    if self.needs_faces() { "each die" } else { "total" }
                )
            }
            Self::Answer { question, choices, .. } => match choices.as_deref().and_then(to_integer_range) {
                Some((low, high)) => format!("{question} ({low} to {high})"),
                None => format!("{question}{}", format_option_list(&self.list_options())),
            },
            Self::Selection { question, .. } => format!("{question} (names, all or none)"),
            Self::Argument { name, options, .. } => format!("{name}{}", format_option_list(options)),
        }
    }

    /// Returns the valid replies, or an empty list if they cannot be enumerated.
    pub fn list_options(&self) -> Vec<String> {
        match self {
            Self::Roll { .. } => Vec::new(),
            Self::Answer { choices, .. } => choices.iter().flatten().map(format_reply).collect(),
            Self::Argument { options, .. } | Self::Selection { options, .. } => options.clone(),
        }
    }

    /// Returns the reply that an empty line selects.
    pub fn get_default_reply(&self) -> Option<String> {
        match self {
            Self::Roll { .. } => None,
            Self::Answer { default, .. } => Some(format_reply(default)),
            Self::Selection { default, .. } if default.is_empty() => Some("none".into()),
            Self::Selection { default, .. } => Some(format_id_list(default)),
            Self::Argument { default, .. } => default.clone(),
        }
    }

    /// Returns whether this comes from an `ask`, so that it has a default.
    pub fn is_question(&self) -> bool {
        matches!(self, Self::Answer { .. } | Self::Selection { .. })
    }

    /// Returns whether this is a roll that needs individual faces rather than a total.
    pub fn needs_faces(&self) -> bool {
        matches!(self, Self::Roll { dice, detail: need, .. } if !manual_roll::is_total_sufficient(dice, *need))
    }

    /// Parses `line` as the reply to a roll request. `None` means to roll automatically.
    pub(super) fn parse_roll(&self, line: &str) -> Result<Option<RollResult>, Diagnostic> {
        if let Self::Roll { dice, detail: need, .. } = self {
            manual_roll::parse_roll(line, dice, *need)
        } else {
            Ok(None)
        }
    }

    /// Parses `line` as the reply to an `ask`. `None` selects the default.
    pub(super) fn parse_answer(&self, line: &str) -> Result<Option<Value>, Diagnostic> {
        if let Self::Answer { choices, .. } = self { parse_answer_line(line, choices.as_deref()) } else { Ok(None) }
    }

    /// Returns whether `line` looks like a reply to this request, valid or not, rather than the next command.
    pub fn may_be_reply(&self, line: &str) -> bool {
        match self {
            _ if !line.starts_with(char::is_alphabetic) => true,
            Self::Roll { .. } => false,
            Self::Answer { .. } => self.parse_answer(line).is_ok(),
            Self::Selection { options, .. } => {
                let is_keyword =
                    |word: &str| ["y", "yes", "n", "no", "true", "false", "all", "none", "to", "and"].contains(&word);
                let is_option = |word: &str| {
                    let stem = word.trim_end_matches(|last: char| last.is_ascii_digit() || last == 's');
                    matching::find_best_matches(stem, options, |id| id).is_some()
                };
                let words = tokenize::split_tokens(line);
                let is_range_end = |index: usize| index > 0 && words[index - 1] == "to";
                words.iter().enumerate().all(|(index, word)| is_keyword(word) || is_option(word) || is_range_end(index))
            }
            Self::Argument { .. } => true,
        }
    }
}

/// Formats `options` in parentheses after a space, or returns an empty string if there are none.
fn format_option_list(options: &[String]) -> String {
    let listed = matching::format_alternatives(options.iter().map(String::as_str)).replace('`', "");
    if listed.is_empty() { listed } else { format!(" ({listed})") }
}

/// Parses `line` as one of `choices`, or as any integer if `choices` is `None`. An empty line returns `None`, which
/// selects the default.
fn parse_answer_line(line: &str, choices: Option<&[Value]>) -> Result<Option<Value>, Diagnostic> {
    let line = line.trim();
    let number = manual_roll::parse_integer(line).map(Value::Number);
    let make_error = |help: String| {
        Diagnostic::new_error(Code::Answer, format!("`{line}` is not one of the answers")).with_help(help)
    };
    match choices {
        _ if line.is_empty() => Ok(None),
        None => number.map(Some).ok_or_else(|| make_error("type a whole number".into())),
        Some(choices) if number.as_ref().is_some_and(|number| choices.contains(number)) => Ok(number),
        Some(choices) => {
            let non_numeric = choices.iter().filter(|value| !matches!(value, Value::Number(_)));
            let spellings = non_numeric.flat_map(|value| {
                let alternative = matches!(value, Value::Bool(_)).then(|| (value.to_string(), value));
                [(format_reply(value), value)].into_iter().chain(alternative)
            });
            let matched = matching::find_unique_match(line, spellings, |(word, _)| word)?;
            matched.map(|(_, value)| Some(value.clone())).ok_or_else(|| {
                let words: Vec<String> = choices.iter().map(format_reply).collect();
                make_error(match to_integer_range(choices) {
                    Some((low, high)) => format!("choose from {low} to {high}"),
                    None => format!("choose {}", matching::format_alternatives(words.iter().map(String::as_str))),
                })
            })
        }
    }
}

/// Prompts for `request` until `parse` accepts a reply. If the user cancels, returns the last parse error, or a
/// `called_off` error if there was none.
pub(super) fn prompt_until_valid<T>(
    prompter: &mut dyn Prompter,
    events: &[Event],
    request: &InputRequest,
    parse: impl Fn(&str) -> Result<T, Diagnostic>,
) -> Result<T, Diagnostic> {
    let mut prompt = Prompt { request: request.clone(), previous_error: None };
    let mut last_error = None;
    while let Some(line) = prompter.read_reply(events, &prompt) {
        match find_division_after_value(&line).map_or_else(|| parse(line.trim()), Err) {
            Ok(parse) => return Ok(parse),
            Err(error) => {
                let help = error.help.as_ref().map(|help| format!(": {help}")).unwrap_or_default();
                prompt.previous_error = Some(format!("{}{help}", error.message));
                last_error = Some(error);
            }
        }
    }
    let message = format!("called off, with no reply to \"{}\"", prompt.request.format_question());
    Err(last_error.unwrap_or_else(|| Diagnostic::new_error(Code::CalledOff, message)))
}
