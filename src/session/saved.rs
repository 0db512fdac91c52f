//! The saved-fight format: a JSON header line, then one line for each [`Record`]. `docs/saved-fights.md` specifies it.
//!
//! Later releases must open these files, and the format includes the serde forms of `FightSnapshot`, `Value` and
//! `Event`. The samples in `tests/play/samples` guard all of them.

use serde::de::IgnoredAny;
use serde::{Deserialize, Serialize};

use super::checksum::{append_checksum, verify_line};
use super::delta::SessionState;
use super::{CommandError, Record, Session, SourceBundle};
use crate::diagnostic::{Code, Diagnostic};
use crate::eval::Event;

const FORMAT: &str = "hordescript fight";
const VERSION: u64 = 1;
const MISSING_CHECKSUM: &str = "its checksum is missing";

/// The first bytes of a saved fight of any version.
pub const SIGNATURE: &[u8] = br#"{"format":"hordescript fight""#;

#[derive(Debug, Serialize, Deserialize)]
struct FormatVersion {
    #[serde(rename = "format")]
    format: String,
    #[serde(rename = "version")]
    version: u64,
    /// Whether every line ends in a checksum. Release 0.1.0 wrote none.
    #[serde(rename = "checksummed", default)]
    checksummed: bool,
}

/// The first line of a saved fight: the rules and the initial state.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct SaveHeader {
    #[serde(rename = "seed")]
    pub(super) seed: u64,
    /// The index of the encounter in the root file.
    #[serde(rename = "encounter")]
    pub(super) encounter: u32,
    #[serde(rename = "sources")]
    pub(super) sources: SourceBundle,
    #[serde(rename = "events")]
    pub(super) events: Vec<Event>,
    #[serde(rename = "state")]
    pub(super) state: SessionState,
}

/// Serializes `value` as one line of JSON with a trailing newline.
fn serialize_line(value: &impl Serialize) -> String {
    append_checksum(&serde_json::to_string(value).expect("all map keys are strings")) + "\n"
}

impl SaveHeader {
    /// Serializes the header with the format name and version, including the trailing newline.
    pub fn to_json_line(&self) -> String {
        #[derive(Serialize)]
        struct VersionedHeader<'a> {
            #[serde(flatten)]
            format_version: FormatVersion,
            #[serde(flatten)]
            header: &'a SaveHeader,
        }
        serialize_line(&VersionedHeader {
            format_version: FormatVersion { format: FORMAT.into(), version: VERSION, checksummed: true },
            header: self,
        })
    }
}

impl Record {
    /// Serializes the record, including the trailing newline.
    pub fn to_json_line(&self) -> String {
        serialize_line(self)
    }
}

/// Returns whether `bytes` start with `SIGNATURE`, after an optional byte order mark.
pub fn is_saved_fight(bytes: &[u8]) -> bool {
    strip_byte_order_mark(bytes).starts_with(SIGNATURE)
}

fn strip_byte_order_mark(bytes: &[u8]) -> &[u8] {
    bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes)
}

impl Session {
    /// Restores a session from `bytes` without running any rule. Also returns the valid length in bytes, which excludes
    /// a truncated final record. `name` identifies the file in errors.
    pub fn from_saved_bytes(name: &str, bytes: &[u8]) -> Result<(Self, usize), CommandError> {
        if !is_saved_fight(bytes) {
            let error = Diagnostic::new_error(Code::SavedFight, format!("`{name}` is not a saved fight"));
            return Err(error
                .with_help("give a `.fight` file that `play` wrote, or a `.hrd` file to begin a new one")
                .into());
        }
        let make_corruption_error = |line_number: usize, reason: &str| {
            let help = match line_number {
                1 => "that line holds the rules, so the fight cannot be resumed. Use a backup, if there is one".into(),
                _ => {
                    format!(
                        "to go on from just before it, resume a copy that has only the first {} lines",
                        line_number - 1
                    )
                }
            };
            Diagnostic::new_error(Code::SavedFight, format!("line {line_number} of `{name}` is damaged: {reason}"))
                .with_help(help)
        };
        let unreadable = "it cannot be read";
        let mut lines = strip_byte_order_mark(bytes).split_inclusive(|&byte| byte == b'\n');
        let header_line = lines.next().unwrap_or_default();
        let format_version: FormatVersion =
            serde_json::from_slice(header_line).map_err(|_| make_corruption_error(1, unreadable))?;
        if format_version.version != VERSION {
            let message = format!(
                "`{name}` is saved in format {}, and this hordescript reads format {VERSION}",
                format_version.version
            );
            return Err(Diagnostic::new_error(Code::SavedFight, message)
                .with_help("open it with a newer hordescript")
                .into());
        }
        let header = verify_line(header_line).map_err(|reason| make_corruption_error(1, reason))?;
        let mut requires_checksum = format_version.checksummed;
        if requires_checksum && !header.had_checksum {
            return Err(make_corruption_error(1, MISSING_CHECKSUM).into());
        }
        let mut session =
            Self::from_header(serde_json::from_str(&header.json).map_err(|_| make_corruption_error(1, unreadable))?)?;
        let mut valid_length = bytes.len();
        for (line, line_number) in lines.zip(2..).filter(|(line, _)| !line.trim_ascii().is_empty()) {
            if is_truncated(line) {
                valid_length -= line.len();
                break;
            }
            let line = verify_line(line).map_err(|reason| make_corruption_error(line_number, reason))?;
            let record =
                serde_json::from_str(&line.json).map_err(|_| make_corruption_error(line_number, unreadable))?;
            // Without a checksum, only parsing can find damage in the events.
            if !line.had_checksum && matches!(&record, Record::Step(step) if step.events.parse_events().is_none()) {
                return Err(make_corruption_error(line_number, unreadable).into());
            }
            if requires_checksum && !line.had_checksum {
                return Err(make_corruption_error(line_number, MISSING_CHECKSUM).into());
            }
            requires_checksum = line.had_checksum;
            session.replay_record(record).map_err(|reason| make_corruption_error(line_number, &reason))?;
        }
        // Of the rules that later steps put in force, only the last are checked.
        if session.version.step_number != 0 {
            session.activate_version()?;
        }
        Ok((session, valid_length))
    }
}

/// Whether `line` is the start of a record whose write was interrupted. A power failure may leave NULs after it.
fn is_truncated(line: &[u8]) -> bool {
    let parse_error = || serde_json::from_slice::<IgnoredAny>(line).err();
    !line.ends_with(b"\n") && (line.ends_with(b"\0") || parse_error().is_some_and(|error| error.is_eof()))
}
