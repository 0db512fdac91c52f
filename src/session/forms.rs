//! The values that a graphical client offers in its forms for commands.

use indexmap::IndexSet;
use serde::Serialize;

use super::Session;
use super::symbols::{ActionSignature, ParameterInfo};
use crate::program::{KindId, Symbol, Type};
use crate::value::Value;

/// An action, with the values that each of its parameters accepts.
#[derive(Debug, Serialize)]
pub struct ActionForm {
    pub name: String,
    pub doc: Option<String>,
    pub fields: Vec<FormField>,
}

#[derive(Debug, Serialize)]
#[serde(rename_all = "camelCase")]
pub struct FormField {
    pub name: String,
    pub is_optional: bool,
    pub input: InputType,
    /// The accepted short-form arguments, or suggestions if `input` is `Text`.
    pub options: Vec<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "camelCase")]
pub enum InputType {
    Number,
    Bool,
    Text,
    Creature,
    Square,
    /// One of the field's options.
    Choice,
    /// Source text, such as dice or a list.
    Expression,
}

/// The names that built-in commands accept.
#[derive(Debug)]
pub struct CommandOptions<'s> {
    /// For `gain` and `lose`.
    pub conditions: Vec<&'s str>,
    /// For `add`.
    pub addable: Vec<&'s str>,
    /// For `next encounter`.
    pub encounters: Vec<&'s str>,
}

impl Session {
    /// Returns a form for each action of creature `id`, or for each top-level action if `id` is `None`.
    pub fn list_action_forms(&self, id: Option<&str>) -> Vec<ActionForm> {
        let build_form = |action: ActionSignature| ActionForm {
            fields: action.parameters.iter().map(|parameter| self.build_field(id, &action, parameter)).collect(),
            name: action.name,
            doc: action.doc,
        };
        self.list_actions(id).into_iter().map(build_form).collect()
    }

    fn build_field(&self, id: Option<&str>, action: &ActionSignature, parameter: &ParameterInfo) -> FormField {
        let options: Vec<String> = match (&parameter.ty, id) {
            (Type::Text, Some(id)) => self.suggest_record_names(id, &action.name),
            (ty, _) => self.list_named_values(ty, id).into_iter().map(|value| value.name).collect(),
        };
        let input = match parameter.ty {
            Type::Number => InputType::Number,
            Type::Bool => InputType::Bool,
            Type::Text => InputType::Text,
            Type::Creature(kind) if self.get_program().is_subkind(kind, KindId::SQUARE) => InputType::Square,
            Type::Creature(_) => InputType::Creature,
            _ if options.is_empty() => InputType::Expression,
            _ => InputType::Choice,
        };
        let options = IndexSet::<String>::from_iter(options).into_iter().collect();
        FormField { name: parameter.name.clone(), is_optional: parameter.optional, input, options }
    }

    /// Returns the first text field of each record in the stats of creature `id`, since a text parameter usually names
    /// one. If the action `action_name` handles lists of records, only records of those types are included.
    fn suggest_record_names(&self, id: &str, action_name: &str) -> Vec<String> {
        let (program, kind) = (self.get_program(), self.get_creature_kind(id));
        let mut record_types = Vec::new();
        if let Some(Symbol::Routine(routine)) = kind.and_then(|kind| program.find_member(kind, action_name))
            && let Some(version) = program.resolve_version(routine, kind)
        {
            program[version].body.visit_preorder(&mut |expr| {
                if let Type::List(item_type) = &expr.ty
                    && let Type::Record(record) = **item_type
                {
                    record_types.push(program[record].decl.name.as_str());
                }
            });
        }
        let stats = self.state.snapshot.creatures.get(id).into_iter().flat_map(|it| it.stats.stats.values());
        let values = stats.flat_map(|value| match value {
            Value::List(items) => &items[..],
            _ => std::slice::from_ref(value),
        });
        let find_name = |value: &Value| match value {
            Value::Record { record, fields } if record_types.is_empty() || record_types.contains(&record.as_str()) => {
                fields.values().find_map(|field| if let Value::Text(text) = field { Some(text.clone()) } else { None })
            }
            _ => None,
        };
        values.filter_map(find_name).filter(|name| !name.is_empty()).collect()
    }

    pub fn list_command_options(&self) -> CommandOptions<'_> {
        let encounters = self.get_program().encounters.iter().map(|encounter| encounter.decl.name.as_str()).collect();
        CommandOptions { conditions: self.list_condition_names(), addable: self.list_addable_names(), encounters }
    }
}
