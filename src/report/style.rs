//! Terminal styles. Reports always contain ANSI codes, which the output stream strips if necessary.

use anstyle::{AnsiColor, Style};

use crate::diagnostic::sanitize_for_terminal;

pub const PLAIN: Style = Style::new();
pub const STRONG: Style = Style::new().bold();
pub const DIM: Style = Style::new().dimmed();
pub const POSITIVE: Style = AnsiColor::Green.on_default();
pub const NEGATIVE: Style = AnsiColor::Red.on_default();
pub const HIGHLIGHT: Style = AnsiColor::Yellow.on_default();
pub const ACCENT: Style = AnsiColor::Cyan.on_default();

/// Wraps `text` in the ANSI codes of `style`, after replacing its control characters.
pub fn apply_style(style: Style, text: &str) -> String {
    format!("{style}{}{style:#}", sanitize_for_terminal(text))
}

/// Replaces the control characters of `text`, and turns its newlines and tabs into spaces.
pub fn sanitize_line(text: &str) -> String {
    sanitize_for_terminal(text).replace(['\n', '\t'], " ")
}

/// Removes the ANSI codes of `text`.
pub fn strip_styles(text: &str) -> String {
    anstream::adapter::strip_str(text).to_string()
}
