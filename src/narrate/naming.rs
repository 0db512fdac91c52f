//! Display names of creatures, squares and values.

use rustc_hash::FxHashSet;

use super::english::humanize_identifier;
use crate::eval::{Event, EventKind};
use crate::value::{CreatureRef, Value};

/// The maximum number of list items shown.
const MAX_LISTED_ITEMS: usize = 6;
/// The maximum for a list of numbers, whose items are short.
const MAX_LISTED_NUMBERS: usize = 12;

/// Returns the display name of a creature, or the coordinates of a square: "(3, 1)".
pub fn get_display_name(creature: &CreatureRef) -> String {
    get_square_coordinates(creature).map_or_else(|| format_creature_name(&creature.id, &creature.name), String::from)
}

/// Returns `name` unchanged if it differs from `id`. Otherwise humanizes it: `hedge_mage` becomes "hedge mage".
pub fn format_creature_name(id: &str, name: &str) -> String {
    if name == id { humanize_identifier(name) } else { name.into() }
}

/// Returns the "(x, y)" suffix of a square's id, or `None` if `creature` is not a square.
pub fn get_square_coordinates(creature: &CreatureRef) -> Option<&str> {
    creature.id.strip_prefix("square").filter(|rest| rest.starts_with('('))
}

/// The ids of creatures whose name equals their id. `{name}` interpolates such an id verbatim into text from the rules
/// file.
pub struct UnnamedCreatures<'e>(FxHashSet<&'e str>);

impl<'e> UnnamedCreatures<'e> {
    /// Collects the unnamed creatures in the initiative, turn, arrival and action events of `events`.
    pub fn from_events(events: &'e [Event]) -> Self {
        let mut ids = FxHashSet::default();
        let mut record_creature =
            |creature: &'e CreatureRef| ids.extend((creature.id == creature.name).then_some(&*creature.id));
        for event in events {
            match &event.kind {
                EventKind::Initiative { order } | EventKind::Wave { order, .. } => {
                    order.iter().for_each(|(creature, _)| record_creature(creature))
                }
                EventKind::Turn { who: creature }
                | EventKind::Arrival { who: creature, .. }
                | EventKind::Action { who: Some(creature), .. } => record_creature(creature),
                _ => {}
            }
        }
        Self(ids)
    }

    /// Returns `text` with each unnamed creature's id replaced by its display name.
    pub fn humanize_ids(&self, text: &str) -> String {
        let is_separator = |c: char| !c.is_alphanumeric() && c != '_';
        let tokens = text.split_inclusive(is_separator);
        tokens
            .map(|token| {
                if self.0.contains(token.trim_end_matches(is_separator)) {
                    humanize_identifier(token)
                } else {
                    token.into()
                }
            })
            .collect()
    }
}

/// Returns the `name` field of `value`, if it is a record and the field is text.
pub fn get_record_name(value: &Value) -> Option<&str> {
    let Value::Record { fields, .. } = value else { return None };
    let Value::Text(name) = fields.get("name")? else { return None };
    Some(name.as_str()).filter(|name| !name.is_empty())
}

/// Formats `value` compactly: records by name, and long lists truncated.
pub fn format_value_briefly(value: &Value) -> String {
    match value {
        Value::Creature(creature) => get_display_name(creature),
        Value::Choice(word) => humanize_identifier(word),
        Value::Bool(is_true) => if *is_true { "yes" } else { "no" }.into(),
        Value::List(items) if items.is_empty() => "none".into(),
        Value::List(items) => {
            let limit = if matches!(items[0], Value::Number(_)) { MAX_LISTED_NUMBERS } else { MAX_LISTED_ITEMS };
            let overflow = (items.len() > limit).then(|| format!("and {} more", items.len() - limit));
            format!(
                "[{}]",
                items.iter().take(limit).map(format_value_briefly).chain(overflow).collect::<Vec<_>>().join(", ")
            )
        }
        _ => get_record_name(value).map_or_else(|| value.to_string(), String::from),
    }
}
