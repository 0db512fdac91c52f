//! Finds the dice that a command with several targets rolls once for all of them.

use indexmap::{IndexMap, IndexSet};

use crate::dice::Dice;
use crate::eval::{Event, EventKind};
use crate::value::Value;

/// Returns the dice in `value`, if it is dice or a record with such fields. Constants are omitted.
fn list_dice(value: &Value) -> Vec<&Dice> {
    let values: Vec<&Value> = match value {
        Value::Record { fields, .. } => fields.values().collect(),
        _ => vec![value],
    };
    let dice = values.into_iter().filter_map(|value| if let Value::Dice(dice) = value { Some(dice) } else { None });
    dice.filter(|dice| !dice.get_terms().is_empty()).collect()
}

/// Returns the dice that are passed to actions of two or more of `target_ids`, and are then rolled other than in a check.
///
/// `events` come from a run in which every roll is at its minimum. There a save fails, so an area's damage is rolled, and
/// an attack misses, so a weapon's is not.
pub(super) fn find_shared_dice(events: &[Event], target_ids: &[&str]) -> Vec<Dice> {
    let mut receivers: IndexMap<String, (&Dice, IndexSet<&str>)> = IndexMap::new();
    let (mut plain_rolls, mut check_rolls) = (IndexSet::new(), IndexSet::new());
    for event in events {
        match &event.kind {
            EventKind::Action { who: Some(who), arguments, .. } if target_ids.contains(&who.id.as_str()) => {
                for dice in arguments.iter().flat_map(|(_, value)| list_dice(value)) {
                    receivers.entry(dice.to_string()).or_insert((dice, IndexSet::new())).1.insert(&who.id);
                }
            }
            EventKind::Roll { dice, check: None, .. } => _ = plain_rolls.insert(dice),
            EventKind::Roll { dice, .. } => _ = check_rolls.insert(dice),
            _ => {}
        }
    }
    receivers.retain(|text, (_, ids)| ids.len() > 1 && plain_rolls.contains(text) && !check_rolls.contains(text));
    receivers.into_values().map(|(dice, _)| dice.clone()).collect()
}
