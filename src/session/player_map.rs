//! The map in the players' view. Its letters come from the names that the players see, not from the game master's map.

use std::collections::BTreeSet;

use indexmap::IndexMap;
use serde::Serialize;

use super::{CommandError, PlayerCreature, Session, get_square_id};
use crate::check::secrets::Secrets;
use crate::eval::CreatureSnapshot;
use crate::program::{EntryId, FieldId, KindId, Map, Placement};

/// Replaces a secret square that no public square resembles.
const PLAIN_TERRAIN: char = '.';

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct PlayerMap {
    /// The rows, with one character for each square, without the creatures.
    #[serde(rename = "terrain")]
    pub terrain: Vec<String>,
    /// The same rows with the creatures' letters.
    #[serde(rename = "lines")]
    pub lines: Vec<String>,
    #[serde(rename = "key")]
    pub key: Vec<PlayerMapKey>,
}

#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct PlayerMapKey {
    #[serde(rename = "letter")]
    pub letter: char,
    #[serde(rename = "name")]
    pub name: String,
}

/// A one-based column and row.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
pub struct PlayerSquare {
    #[serde(rename = "x")]
    pub x: i64,
    #[serde(rename = "y")]
    pub y: i64,
}

/// The public kinds and traits of a legend entry, and the source text of its public values.
type Appearance<'r> = (Vec<KindId>, BTreeSet<(FieldId, &'r str)>);

impl Session {
    /// Returns the coordinates of `creature`, if it is on the current map.
    pub(super) fn find_player_square(&self, creature: &CreatureSnapshot) -> Option<PlayerSquare> {
        let square = self.state.snapshot.creatures.get(get_square_id(creature)?).filter(|square| square.is_square)?;
        Some(PlayerSquare { x: square.stats.get_number("x"), y: square.stats.get_number("y") })
    }

    /// Builds the map, if the fight has one, and sets the `letter` of each of `creatures` that has a square.
    pub(super) fn build_player_map(
        &self,
        secrets: &Secrets,
        creatures: &mut [PlayerCreature],
    ) -> Result<Option<PlayerMap>, CommandError> {
        let Some(map) = &self.get_current_encounter().map else { return Ok(None) };
        let view = self.create_context()?.inspect_state(|vm, _| Ok(vm.render_map_with(Vec::new())))?;
        let replacements = self.find_terrain_replacements(secrets, map);
        let redact = |line: &String| line.chars().map(|letter| *replacements.get(&letter).unwrap_or(&letter)).collect();
        let mut rows: Vec<Vec<char>> = view.iter().flat_map(|view| &view.lines).map(redact).collect();
        let terrain = rows.iter().map(String::from_iter).collect();

        let mut used_letters: BTreeSet<char> = rows.iter().flatten().copied().collect();
        let mut letters: IndexMap<String, char> = IndexMap::new();
        // This order does not depend on the turn order, so that a delay changes no letter.
        let mut ordered: Vec<&mut PlayerCreature> = creatures.iter_mut().collect();
        ordered.sort_by_cached_key(|creature| (!creature.is_in_party, creature.name.clone()));
        for creature in &mut ordered {
            let letter = *letters.entry(creature.get_group_name().into()).or_insert_with(|| {
                let candidates = creature.name.chars().filter(|it| it.is_alphabetic()).chain('a'..='z');
                let mut candidates = candidates.filter_map(|it| {
                    if creature.is_in_party { it.to_uppercase().next() } else { it.to_lowercase().next() }
                });
                candidates.find(|&letter| used_letters.insert(letter)).unwrap_or('?')
            });
            creature.letter = creature.square.map(|_| letter);
        }
        // The party is drawn last, so that it is visible on a shared square.
        for creature in ordered.iter().rev() {
            let Some((PlayerSquare { x, y }, letter)) = creature.square.zip(creature.letter) else { continue };
            if let Some(cell) = rows.get_mut((y - 1) as usize).and_then(|row| row.get_mut((x - 1) as usize)) {
                *cell = letter;
            }
        }
        letters.retain(|name, _| ordered.iter().any(|it| it.letter.is_some() && it.get_group_name() == name));
        let key = letters.into_iter().map(|(name, letter)| PlayerMapKey { letter, name }).collect();
        Ok(Some(PlayerMap { terrain, lines: rows.iter().map(String::from_iter).collect(), key }))
    }

    /// Maps each character of `map` whose legend entry has a secret to that of a public entry with the same appearance.
    fn find_terrain_replacements(&self, secrets: &Secrets, map: &Map) -> IndexMap<char, char> {
        let mut legend: IndexMap<char, EntryId> = map.squares.iter().copied().collect();
        for member in self.get_current_encounter().iter_members() {
            if let Placement::OnSquares { letter, .. } = member.placement {
                legend.shift_remove(&letter);
            }
        }
        let appearances: Vec<_> =
            legend.into_iter().map(|(letter, entry)| (letter, self.describe_appearance(secrets, entry))).collect();
        let find_public_letter = |appearance: &Appearance| {
            let mut candidates =
                appearances.iter().filter(|(_, (other, has_secret))| !has_secret && other == appearance);
            candidates.next().map_or(PLAIN_TERRAIN, |&(letter, _)| letter)
        };
        let secret_entries = appearances.iter().filter(|(_, (_, has_secret))| *has_secret);
        secret_entries.map(|(letter, (appearance, _))| (*letter, find_public_letter(appearance))).collect()
    }

    /// Returns the appearance of the legend entry `entry`, and whether a secret kind, trait or value was left out of it.
    fn describe_appearance(&self, secrets: &Secrets, entry: EntryId) -> (Appearance<'_>, bool) {
        let program = self.get_program();
        let kinds = program.get_linearization(program[entry].kind).into_iter();
        let kinds = kinds.filter(|&kind| program.is_trait(kind) || program.get_declared_kind(kind) == kind);
        let (secret_kinds, kinds): (Vec<_>, Vec<_>) =
            kinds.partition(|&kind| secrets.contains(program[kind].decl.span));
        let values =
            program[entry].values.iter().map(|&(field, value)| (field, self.get_source_text(program[value].body.span)));
        let (secret_values, values): (BTreeSet<_>, BTreeSet<_>) =
            values.partition(|&(field, _)| secrets.contains(program[field].decl.span));
        ((kinds, values), !secret_kinds.is_empty() || !secret_values.is_empty())
    }
}
