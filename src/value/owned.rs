//! Owned values that do not refer to a heap, for narration, reports and saved fights.

use std::fmt::{self, Display};
use std::sync::Arc;

use indexmap::IndexMap;
use num_rational::BigRational;
use num_traits::ToPrimitive;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::dice::Dice;

/// A reference to a creature or a square, by id and display name.
#[derive(Clone, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct CreatureRef {
    /// Unique in a fight: `ghouls`, `goblin_2`, `square(3, 1)`.
    #[serde(rename = "id")]
    pub id: String,
    /// The display name: the value of the stat `name`.
    #[serde(rename = "name")]
    pub name: String,
}

impl CreatureRef {
    /// Returns the combined length of `id` and `name`.
    pub fn get_size_bytes(&self) -> usize {
        self.id.len() + self.name.len()
    }
}

/// A self-contained, tagged value. Its serde form is lossless; [`Value::to_json`] is the form for reports.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Value {
    #[serde(rename = "nothing")]
    Nothing,
    #[serde(rename = "number")]
    Number(i64),
    #[serde(rename = "fraction")]
    Fraction(#[serde(with = "fraction_as_string")] BigRational),
    #[serde(rename = "bool")]
    Bool(bool),
    #[serde(rename = "text")]
    Text(String),
    #[serde(rename = "dice")]
    Dice(Dice),
    #[serde(rename = "check")]
    Check {
        #[serde(rename = "natural")]
        natural: i64,
        #[serde(rename = "total")]
        total: i64,
        #[serde(rename = "target")]
        target: i64,
        #[serde(rename = "under")]
        under: bool,
    },
    #[serde(rename = "list")]
    List(Vec<Value>),
    #[serde(rename = "choice")]
    Choice(String),
    #[serde(rename = "record")]
    Record {
        #[serde(rename = "record")]
        record: String,
        #[serde(rename = "fields")]
        fields: Arc<IndexMap<String, Value>>,
    },
    #[serde(rename = "creature")]
    Creature(CreatureRef),
}

impl Value {
    /// Returns the margin by which a check of `total` against `target` succeeds. It is negative on failure.
    pub fn compute_margin(total: i64, target: i64, under: bool) -> i128 {
        (i128::from(total) - i128::from(target)) * if under { -1 } else { 1 }
    }

    /// Estimates the bytes that this value owns beyond its inline size. Fractions are weighted higher because they are
    /// slow to format.
    pub fn get_size_bytes(&self) -> usize {
        match self {
            Self::Nothing | Self::Number(_) | Self::Bool(_) | Self::Check { .. } => 0,
            Self::Fraction(fraction) => 4 * (fraction.numer().bits() + fraction.denom().bits()) as usize,
            Self::Text(text) | Self::Choice(text) => text.len(),
            Self::Dice(dice) => size_of_val(dice.get_terms()),
            Self::Creature(creature) => creature.get_size_bytes(),
            Self::List(items) => items.iter().map(|item| size_of::<Self>() + item.get_size_bytes()).sum(),
            Self::Record { record, fields } => {
                record.len()
                    + fields
                        .iter()
                        .map(|(name, value)| name.len() + size_of::<Self>() + value.get_size_bytes())
                        .sum::<usize>()
            }
        }
    }

    /// Converts this value to untagged JSON: a fraction as a float, dice as a string, and a creature as its id.
    pub fn to_json(&self) -> serde_json::Value {
        match self {
            Self::Nothing => json!(null),
            Self::Number(number) => json!(number),
            Self::Fraction(fraction) => json!(fraction.to_f64()),
            Self::Bool(boolean) => json!(boolean),
            Self::Text(text) | Self::Choice(text) | Self::Creature(CreatureRef { id: text, .. }) => json!(text),
            Self::Dice(dice) => json!(dice.to_string()),
            &Self::Check { natural, total, target, under } => {
                let margin = Self::compute_margin(total, target, under).clamp(i64::MIN.into(), i64::MAX.into()) as i64;
                json!({ "natural": natural, "total": total, "target": target, "margin": margin, "success": margin >= 0 })
            }
            Self::List(items) => items.iter().map(Self::to_json).collect(),
            Self::Record { fields, .. } => fields.iter().map(|(name, value)| (name.clone(), value.to_json())).collect(),
        }
    }

    /// Formats this value as in source code, with quotes around text.
    pub fn to_quoted_string(&self) -> String {
        match self {
            Self::Text(text) => format!("\"{text}\""),
            _ => self.to_string(),
        }
    }
}

/// Formats the value as `{…}` interpolation does.
impl Display for Value {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Nothing => f.write_str("nothing"),
            Self::Number(number) => write!(f, "{number}"),
            Self::Fraction(fraction) => write!(f, "{fraction}"),
            Self::Bool(boolean) => write!(f, "{boolean}"),
            Self::Text(text) | Self::Choice(text) | Self::Creature(CreatureRef { name: text, .. }) => f.write_str(text),
            Self::Dice(dice) => write!(f, "{dice}"),
            Self::Check { total, target, under, .. } => {
                write!(f, "{total} {} {target}", if *under { "under" } else { "vs" })
            }
            Self::List(items) => write!(f, "[{}]", items.iter().map(Self::to_string).collect::<Vec<_>>().join(", ")),
            Self::Record { record, fields } => {
                let fields: Vec<String> =
                    fields.iter().map(|(name, value)| format!("{name}: {}", value.to_quoted_string())).collect();
                write!(f, "{record} {{ {} }}", fields.join(", "))
            }
        }
    }
}

mod fraction_as_string {
    use num_rational::BigRational;
    use serde::{Deserialize, Deserializer, Serializer, de};

    pub fn serialize<S: Serializer>(fraction: &BigRational, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(fraction)
    }

    pub fn deserialize<'de, D: Deserializer<'de>>(deserializer: D) -> Result<BigRational, D::Error> {
        String::deserialize(deserializer)?.parse().map_err(de::Error::custom)
    }
}
