//! Renders the current map with the characters of its legend.

use serde::{Deserialize, Serialize};

use super::Vm;
use crate::bytecode::header;
use crate::program::{EntryId, FieldId, KindId, Placement, Symbol, Type};
use crate::value::CreatureId;

/// The map rendered as text.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct MapView {
    /// The rows, with one character per square.
    #[serde(rename = "lines")]
    pub lines: Vec<String>,
    /// The creatures' letters.
    #[serde(rename = "key")]
    pub key: Vec<MapKey>,
}

/// A letter on the map, and the name of the creatures that it denotes.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct MapKey {
    #[serde(rename = "letter")]
    pub letter: char,
    #[serde(rename = "name")]
    pub name: String,
}

/// The character for a square whose class appears in the source map only under a creature's letter.
const DEFAULT_TERRAIN: char = '.';

impl Vm<'_> {
    /// Renders the map, or returns `None` if there is none. A square shows the legend character that matches its
    /// current stats. A creature that is not out shows the letter that placed it or an entry with the same label, or
    /// else its initial.
    pub fn render_map(&mut self) -> Option<MapView> {
        let creatures = self.get_sides().concat();
        self.render_map_with(creatures)
    }

    /// Renders the map with only `creatures` on it.
    pub fn render_map_with(&mut self, creatures: Vec<CreatureId>) -> Option<MapView> {
        let (map, program) = (self.get_map()?, self.code.program);
        let members = self.get_current_encounter()?.iter_members();
        let placed: Vec<(EntryId, char)> = members
            .filter_map(|member| match member.placement {
                Placement::OnSquares { letter, .. } => Some((member.entry, letter)),
                _ => None,
            })
            .collect();
        let is_terrain = |letter: char| placed.iter().all(|&(_, other)| other != letter);
        let mut legend: Vec<(EntryId, char)> = Vec::new();
        for &(letter, entry) in &map.squares {
            if is_terrain(letter) && legend.iter().all(|&(other, _)| other != entry) {
                legend.push((entry, letter));
            }
        }
        let classes = &self.code.layout.classes;
        let class_letters: Vec<_> =
            (classes.iter().filter(|class| map.squares.iter().any(|&(_, entry)| class.entry == Some(entry))))
                .map(|class| {
                    (
                        class,
                        legend
                            .iter()
                            .find(|&&(entry, _)| class.entry == Some(entry))
                            .map_or(DEFAULT_TERRAIN, |&(_, letter)| letter),
                    )
                })
                .collect();

        let squares = self.cast.get_squares(self.code, &self.memory[self.code.state_start..]).to_vec();
        let mut letters: Vec<char> = (squares.iter().zip(&map.squares))
            .map(|(&square, &(letter, _))| {
                let original = self.get_class(square);
                let matches_signature = |signature: &[(u32, i64)]| {
                    signature.iter().all(|&(offset, word)| self.get_word(square, offset) == word)
                };
                let matching = class_letters
                    .iter()
                    .find(|(class, _)| class.kind == original.kind && matches_signature(&class.map_signature));
                match matching {
                    Some(&(_, matching)) if !matches_signature(&original.map_signature) => matching,
                    _ if is_terrain(letter) => letter,
                    _ => class_letters
                        .iter()
                        .find(|(class, _)| class.entry == original.entry)
                        .map_or(DEFAULT_TERRAIN, |&(_, letter)| letter),
                }
            })
            .collect();

        let mut key: Vec<MapKey> = Vec::new();
        // Drawn in reverse order, so that the earlier side is visible where two creatures share a square.
        for creature in creatures.into_iter().rev() {
            let class = self.get_class(creature);
            let Some(position_offset) =
                self.find_position_field(class.kind).and_then(|field| self.code.layout.get_field_offset(field))
            else {
                continue;
            };
            let Ok(index) = squares.binary_search(&CreatureId(self.get_word(creature, position_offset))) else {
                continue;
            };
            if self.get_word(creature, header::OUT) == 0 {
                let original = placed.iter().find(|&&(entry, _)| class.entry == Some(entry));
                let find_same_label = || placed.iter().find(|&&(entry, _)| program[entry].label == class.label);
                let letter =
                    original.or_else(find_same_label).map(|&(_, letter)| letter).or(class.label.chars().next());
                let letter = letter.unwrap_or('?');
                letters[index] = letter;
                let entry = MapKey { letter, name: class.label.clone() };
                key.retain(|other| *other != entry);
                key.insert(0, entry);
            }
        }
        self.remaining_steps -= letters.len() as i64;
        Some(MapView { lines: letters.chunks(map.width.max(1) as usize).map(String::from_iter).collect(), key })
    }

    /// Returns the stat `at` of `kind`, if it exists and holds a square.
    fn find_position_field(&self, kind: KindId) -> Option<FieldId> {
        let program = self.code.program;
        let Symbol::Field(field) = program.find_member(kind, "at")? else { return None };
        matches!(program[field].ty, Type::Creature(kind) if program.is_subkind(kind, KindId::SQUARE)).then_some(field)
    }
}
