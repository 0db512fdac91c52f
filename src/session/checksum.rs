//! The CRC-32 at the end of each line of a saved fight.

use super::Record;
use crate::diagnostic::{Code, Diagnostic};

const KEY: &str = ",\"crc32\":\"";

/// Returns the JSON object `json` with a checksum of its text as its last key.
pub(super) fn append_checksum(json: &str) -> String {
    let members = json.strip_suffix('}').unwrap_or(json);
    format!("{members}{KEY}{:08x}\"}}", crc32fast::hash(members.as_bytes()))
}

/// A line of a saved fight, without its checksum.
pub(super) struct VerifiedLine {
    pub json: String,
    pub had_checksum: bool,
}

/// Verifies and removes the checksum of `line`, if it has one. The error is the reason that the line is damaged.
pub(super) fn verify_line(line: &[u8]) -> Result<VerifiedLine, &'static str> {
    let line = str::from_utf8(line.trim_ascii()).map_err(|_| "it is not UTF-8 text")?;
    let split_line = line.strip_suffix("\"}").and_then(|line| line.rsplit_once(KEY));
    let Some((members, _)) = split_line else { return Ok(VerifiedLine { json: line.into(), had_checksum: false }) };
    let json = format!("{members}}}");
    if append_checksum(&json) != line {
        return Err("its text does not match its checksum");
    }
    Ok(VerifiedLine { json, had_checksum: true })
}

impl Record {
    /// Verifies and parses `line`, as [`Record::to_json_line`] wrote it.
    pub fn from_json_line(line: &str) -> Result<Self, Diagnostic> {
        verify_line(line.as_bytes())
            .and_then(|line| serde_json::from_str(&line.json).map_err(|_| "it cannot be read"))
            .map_err(|reason| Diagnostic::new_error(Code::SavedFight, format!("a saved command is damaged: {reason}")))
    }
}
