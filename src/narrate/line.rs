//! A line of narration, independent of the output format.

use serde::Serialize;

/// A sequence of styled text segments with a nesting depth.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Line {
    pub kind: LineKind,
    /// The nesting depth: the number of enclosing action headings.
    pub depth: usize,
    /// Unescaped text. The renderer must escape it for its output format.
    pub segments: Vec<Segment>,
}

/// The role of a line in the narration.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum LineKind {
    /// The initiative or turn order.
    TurnOrder,
    Round,
    /// An event within a round.
    Entry,
    /// Preformatted text of several lines.
    Map,
    Outcome,
}

/// A range of text with one style.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
pub struct Segment {
    pub style: TextStyle,
    pub text: String,
}

/// The semantic style of a segment.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "kebab-case")]
pub enum TextStyle {
    Plain,
    /// The actor, and other primary information.
    Strong,
    /// Secondary detail, such as the arithmetic of a roll.
    Dim,
    Positive,
    Negative,
    /// A matched table row, a condition or a threshold.
    Highlight,
    /// Text written in the rules file.
    Quote,
}

impl Line {
    pub(super) fn new(kind: LineKind) -> Self {
        Self { kind, depth: 0, segments: Vec::new() }
    }

    /// Creates a `LineKind::Entry` line with one segment.
    pub(super) fn new_entry(style: TextStyle, text: impl Into<String>) -> Self {
        Self::new(LineKind::Entry).with_text(style, text)
    }

    /// Returns the line with `text` appended in `style`.
    pub(super) fn with_text(mut self, style: TextStyle, text: impl Into<String>) -> Self {
        self.push_text(style, text);
        self
    }

    /// Appends `text`, merging it into the last segment if that has the same `style`.
    pub(super) fn push_text(&mut self, style: TextStyle, text: impl Into<String>) {
        let text = text.into();
        match self.segments.last_mut() {
            Some(last) if last.style == style => last.text.push_str(&text),
            _ if text.is_empty() => {}
            _ => self.segments.push(Segment { style, text }),
        }
    }

    /// Returns the line with the segments of `other` appended.
    pub(super) fn append_line(self, other: Line) -> Self {
        other.segments.into_iter().fold(self, |line, segment| line.with_text(segment.style, segment.text))
    }

    /// Concatenates the segments without their styles.
    pub fn to_plain_text(&self) -> String {
        self.segments.iter().map(|segment| segment.text.as_str()).collect()
    }
}
