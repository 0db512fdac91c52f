//! The edit operations, and their application in sequence.

use std::fmt;

use serde::Deserialize;

use super::document::{Document, Splice, quote_text};
use super::outline::Step;

/// One change to a rules file. Encounters and adventures are identified by title, and indices are zero-based.
#[derive(Debug, Deserialize)]
#[serde(tag = "type", rename_all = "camelCase", rename_all_fields = "camelCase")]
pub enum Edit {
    /// Adds `use name`, unless the file has it.
    AddUse {
        name: String,
    },
    RemoveUse {
        name: String,
    },
    AddLoad {
        path: String,
        name: String,
    },
    /// Sets a param or `creature.stat`: rewrites its `set` or its declaration in this file, or else adds a `set`.
    SetValue {
        target: String,
        value: FieldValue,
    },
    RemoveSetting {
        target: String,
    },
    /// Declares a creature from the kind or entry `template`, with a unique identifier derived from `name`.
    AddCreature {
        name: String,
        template: String,
        source: Option<String>,
        fields: Vec<(String, FieldValue)>,
    },
    /// Removes the declaration of the creature `name`, unless other code in the file mentions it.
    RemoveUnusedCreature {
        name: String,
    },
    SetKind {
        creature: String,
        kind: String,
    },
    AddEncounter {
        title: String,
    },
    AddAdventure {
        title: String,
    },
    /// Removes an encounter or an adventure.
    RemoveEncounter {
        title: String,
    },
    /// Renames an encounter or an adventure, with its references in tests and in the steps of adventures.
    RenameEncounter {
        title: String,
        new_title: String,
    },
    /// Appends a member to `side`, or to the wave at index `wave`. A missing side is created, first if `is_first_side`.
    AddMember {
        encounter: String,
        side: String,
        wave: Option<usize>,
        is_first_side: bool,
        member: NewMember,
    },
    /// Removes a member, and its side or wave if that is left empty. A side that has waves keeps it with a count of 0.
    RemoveMember {
        member: MemberAddress,
    },
    SetCount {
        member: MemberAddress,
        count: u32,
    },
    /// Replaces the count of a member with the param `name`, which the caller declares.
    SetCountParam {
        member: MemberAddress,
        name: String,
    },
    AddWave {
        encounter: String,
        side: String,
        round: u32,
        member: NewMember,
    },
    SetWaveRound {
        encounter: String,
        wave: usize,
        round: u32,
    },
    InsertStep {
        adventure: String,
        index: usize,
        step: Step,
    },
    RemoveStep {
        adventure: String,
        index: usize,
    },
}

/// The source code of an expression, or text to quote.
#[derive(Debug, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum FieldValue {
    Code(String),
    Text(String),
}

impl FieldValue {
    pub fn to_source(&self) -> String {
        match self {
            Self::Code(code) => code.trim().into(),
            Self::Text(text) => quote_text(text),
        }
    }
}

#[derive(Debug, Deserialize)]
pub struct NewMember {
    pub name: String,
    pub count: Option<u32>,
}

impl NewMember {
    pub fn to_source(&self) -> String {
        self.count.map_or_else(|| self.name.clone(), |count| format!("{count} of {}", self.name))
    }
}

/// The member at `index` of `side`, or of the wave at index `wave`.
#[derive(Debug, Deserialize)]
pub struct MemberAddress {
    pub encounter: String,
    pub side: String,
    pub wave: Option<usize>,
    pub index: usize,
}

#[derive(Debug, PartialEq)]
pub enum EditError {
    InvalidInput { reason: String },
    InvalidResult { reason: String },
    MissingTarget { description: String },
    DuplicateTitle { title: String },
}

impl EditError {
    pub(super) fn new_missing_target(category: &str, name: impl fmt::Display) -> Self {
        Self::MissingTarget { description: format!("{category} `{name}`") }
    }
}

impl fmt::Display for EditError {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::InvalidInput { reason } => write!(formatter, "the file has a syntax error: {reason}"),
            Self::InvalidResult { reason } => write!(formatter, "the change would cause a syntax error: {reason}"),
            Self::MissingTarget { description } => write!(formatter, "the file has no editable {description}"),
            Self::DuplicateTitle { title } => write!(formatter, "the title \"{title}\" is already in use"),
        }
    }
}

pub(super) type EditResult = Result<Vec<Splice>, EditError>;

/// Applies `edits` to `text` in order. Returns the new text, and the identifier of each added creature, which is none of
/// `reserved_names`.
pub fn apply_edits(text: &str, edits: &[Edit], reserved_names: &[&str]) -> Result<(String, Vec<String>), EditError> {
    let body = text.strip_prefix('\u{feff}').unwrap_or(text);
    let mut document = Document::parse_text(body.into()).map_err(|reason| EditError::InvalidInput { reason })?;
    let mut identifiers = Vec::new();
    for edit in edits {
        let splices = match edit {
            Edit::AddUse { name } => document.add_use(name),
            Edit::RemoveUse { name } => document.remove_use(name),
            Edit::AddLoad { path, name } => vec![document.add_import(&format!("load {} as {name}", quote_text(path)))],
            Edit::SetValue { target, value } => vec![document.set_value(target, &value.to_source())],
            Edit::RemoveSetting { target } => document.remove_setting(target),
            Edit::AddCreature { name, template, source, fields } => {
                let identifier = document.make_unique_identifier(name, reserved_names);
                let splice = document.add_creature(&identifier, template, source.as_deref(), fields);
                identifiers.push(identifier);
                vec![splice]
            }
            Edit::RemoveUnusedCreature { name } => document.remove_unused_creature(name),
            Edit::SetKind { creature, kind } => document.set_kind(creature, kind)?,
            Edit::AddEncounter { title } => document.add_encounter("encounter", title)?,
            Edit::AddAdventure { title } => document.add_encounter("adventure", title)?,
            Edit::RemoveEncounter { title } => vec![document.remove_item(document.find_titled_item(title)?)],
            Edit::RenameEncounter { title, new_title } => document.rename_encounter(title, new_title)?,
            Edit::AddMember { encounter, side, wave, is_first_side, member } => {
                document.add_member(encounter, side, *wave, *is_first_side, member)?
            }
            Edit::RemoveMember { member } => document.remove_member(member)?,
            Edit::SetCount { member, count } => document.set_count(member, &count.to_string())?,
            Edit::SetCountParam { member, name } => document.set_count(member, name)?,
            Edit::AddWave { encounter, side, round, member } => document.add_wave(encounter, side, *round, member)?,
            Edit::SetWaveRound { encounter, wave, round } => document.set_wave_round(encounter, *wave, *round)?,
            Edit::InsertStep { adventure, index, step } => document.insert_step(adventure, *index, step)?,
            Edit::RemoveStep { adventure, index } => document.remove_step(adventure, *index)?,
        };
        document = Document::parse_text(document.apply_splices(splices))
            .map_err(|reason| EditError::InvalidResult { reason })?;
    }
    Ok((format!("{}{}", &text[..text.len() - body.len()], document.text), identifiers))
}
