//! Formats the heading of an action call: "Ana attacks rats (longsword)".

use super::english::{
    choose_connective, format_predicate, humanize_identifier, is_plural, reduce_light_verb, supply_pronoun,
    takes_effect_object, takes_text_object, to_singular,
};
use super::naming::{format_value_briefly, get_display_name, get_record_name};
use super::{Line, TextStyle, is_private};
use crate::value::{CreatureRef, Value};

/// The actor, name and arguments of one action event.
#[derive(Clone, Copy)]
pub struct ActionCall<'e> {
    pub actor: Option<&'e CreatureRef>,
    pub action: &'e str,
    pub arguments: &'e [(String, Value)],
}

impl<'e> ActionCall<'e> {
    /// Returns the first creature or square argument, with the name of its parameter.
    pub fn find_target(&self) -> Option<(&'e str, &'e CreatureRef)> {
        self.arguments.iter().find_map(|(parameter, value)| match value {
            Value::Creature(creature) => Some((parameter.as_str(), creature)),
            _ => None,
        })
    }

    /// Returns the name of the first record argument that has one, such as a weapon.
    pub fn find_instrument(&self) -> Option<&'e str> {
        self.arguments.iter().find_map(|(_, value)| get_record_name(value))
    }

    /// Returns the first text argument that is neither empty nor private.
    fn find_text_argument(&self) -> Option<&'e str> {
        self.arguments.iter().find_map(|(parameter, value)| match value {
            Value::Text(text) if !text.is_empty() && !is_private(parameter) => Some(text.as_str()),
            _ => None,
        })
    }

    /// Formats the actor, the verb, the target and, in parentheses, the remaining arguments. If `is_nested` and the action
    /// has an instrument, numeric arguments other than counts are omitted: they are the enclosing action's bookkeeping.
    pub fn format_heading(&self, is_nested: bool) -> Line {
        let action = reduce_light_verb(self.action);
        let mut line = match self.actor.map(get_display_name) {
            Some(subject) => Line::new_entry(TextStyle::Strong, &subject)
                .with_text(TextStyle::Plain, format_predicate(&subject, action)),
            None => Line::new_entry(TextStyle::Strong, humanize_identifier(action)),
        };
        let text_object = self.find_text_argument().filter(|_| takes_text_object(action));
        if let Some(text) = text_object {
            line.push_text(TextStyle::Plain, format!(" {text}"));
        }
        let target = self.find_target();
        if let Some((parameter, creature)) = target {
            line.push_text(
                TextStyle::Plain,
                choose_connective(action, parameter) + get_display_name(creature).as_str(),
            );
        }
        let instrument = self.find_instrument();
        let direct_object = instrument.filter(|_| target.is_none() && takes_effect_object(action));
        if target.is_none() && instrument.is_none() {
            line.segments.last_mut().into_iter().for_each(|segment| supply_pronoun(action, &mut segment.text));
        }
        if let Some(name) = direct_object {
            line.push_text(TextStyle::Plain, format!(" {name}"));
        }
        let other_arguments = self.arguments.iter().filter(|(parameter, value)| match value {
            Value::Number(_) if is_nested && instrument.is_some() => is_plural(parameter),
            Value::Record { .. } => get_record_name(value) != direct_object,
            Value::Text(text) => Some(text.as_str()) != text_object,
            _ => Some(parameter.as_str()) != target.map(|pair| pair.0),
        });
        let other_arguments: Vec<String> =
            other_arguments.filter_map(|(parameter, value)| format_argument(parameter, value)).collect();
        if !other_arguments.is_empty() {
            line.push_text(TextStyle::Dim, format!(" ({})", other_arguments.join(", ")));
        }
        line
    }
}

/// Formats one argument for a heading. Returns `None` if `parameter` is private or `value` is empty or false.
fn format_argument(parameter: &str, value: &Value) -> Option<String> {
    match value {
        _ if is_private(parameter) => None,
        Value::Nothing | Value::Bool(false) => None,
        Value::Text(text) if text.is_empty() => None,
        Value::List(items) if items.is_empty() => None,
        Value::Bool(true) => Some(humanize_identifier(parameter)),
        Value::Record { .. } => get_record_name(value).map(String::from),
        Value::Choice(_) | Value::Text(_) => Some(format_value_briefly(value)),
        Value::Number(1) if to_singular(parameter) != parameter => {
            Some(format!("1 {}", humanize_identifier(&to_singular(parameter))))
        }
        Value::Number(count @ 2..) if is_plural(parameter) => {
            Some(format!("{count} {}", humanize_identifier(parameter)))
        }
        _ => Some(format!("{}: {}", humanize_identifier(parameter), format_value_briefly(value))),
    }
}
