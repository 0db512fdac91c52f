//! Removes typography, markup, page furniture and hyphenation.

use super::patterns::{collapse_whitespace, pattern};
use crate::source::normalize_nfkc;

/// Plain text in which table cells are separated by tabs and paragraphs by an empty line.
pub(super) struct Document {
    pub text: String,
    /// The offset in `text` at which each retained source line starts, with its 1-based number.
    line_starts: Vec<(usize, usize)>,
}

impl Document {
    pub fn new(source: &str) -> Self {
        let mut document = Self { text: String::new(), line_starts: Vec::new() };
        let mut has_blank_line = false;
        for (index, source_line) in source.lines().enumerate() {
            let line = strip_markup(&normalize_characters(source_line));
            if line.trim().is_empty() || is_page_furniture(line.trim()) {
                has_blank_line = true;
                continue;
            }
            if !document.join_hyphenated_word(&line) {
                document.text.push_str(if has_blank_line { "\n\n" } else { "\n" });
            }
            has_blank_line = false;
            document.line_starts.push((document.text.len(), index + 1));
            document.text.push_str(&line);
        }
        document.text = document.text.replace(SOFT_HYPHEN, "- ");
        document
    }

    pub fn get_line_number(&self, offset: usize) -> usize {
        let line_count = self.line_starts.partition_point(|&(start, _)| start <= offset);
        self.line_starts.get(line_count.saturating_sub(1)).map_or(1, |&(_, number)| number)
    }

    /// Whether `next_line` continues a word. If so, the hyphen is removed unless it is part of the word.
    fn join_hyphenated_word(&mut self, next_line: &str) -> bool {
        let Some(stem) = self.text.strip_suffix(['-', SOFT_HYPHEN]) else { return false };
        if !stem.ends_with(char::is_alphanumeric) || !next_line.starts_with(char::is_alphanumeric) {
            return false;
        }
        let word = stem.rsplit(char::is_whitespace).next().unwrap_or_default();
        let is_compound = !next_line.starts_with(char::is_lowercase)
            || pattern!(r"(?i)(?:\d|\d(?:st|nd|rd|th)|/day|/week)$|^(?:flat|half|two|low|will|constant)$")
                .is_match(word);
        self.text.pop();
        if is_compound {
            self.text.push('-');
        }
        true
    }
}

/// Two bytes long, like its replacement in [`Document::new`], so that line offsets stay valid.
const SOFT_HYPHEN: char = '\u{ad}';

/// Normalizes a field's value to one line of plain text.
pub(super) fn normalize_inline(text: &str) -> String {
    collapse_whitespace(&normalize_characters(text).replace(['*', '_', SOFT_HYPHEN], "").replace("\n- ", "\n"))
}

fn normalize_characters(text: &str) -> String {
    let mut result = String::with_capacity(text.len());
    let text = normalize_nfkc(text);
    let mut characters = text.chars().peekable();
    while let Some(character) = characters.next() {
        match character {
            '-' | '\u{2010}'..='\u{2015}' | '\u{2212}' if result.ends_with('-') => {}
            '\u{2010}'..='\u{2015}' | '\u{2212}' => result.push('-'),
            // Some PDFs encode every dash as a soft hyphen.
            SOFT_HYPHEN if !result.ends_with(char::is_alphabetic) => result.push('-'),
            SOFT_HYPHEN if characters.peek().is_some() => {}
            '\u{2018}' | '\u{2019}' => result.push('\''),
            '\u{201c}' | '\u{201d}' => result.push('"'),
            '\u{d7}' => result.push('x'),
            '\u{2044}' => result.push('/'),
            '\u{200b}' | '\u{200e}' | '\u{200f}' | '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{feff}' => {}
            '\t' | '\n' => result.push(character),
            _ if character.is_control() => result.push(' '),
            _ => result.push(character),
        }
    }
    result
}

fn strip_markup(line: &str) -> String {
    let mut line = line.trim_start_matches(['>', ' ']).trim_end().to_owned();
    if line.contains('<') {
        line = pattern!(r"(?i)</t[dh]> <t[dh][^<>]*>").replace_all(&line, "\t").into();
        line = pattern!(r"(?i)</(?:tr|p|h\d|div|li)>").replace_all(&line, "\n").into();
        line = pattern!(r"(?i)<br /?>").replace_all(&line, " ").into();
        line = pattern!(r"(?i)<sup>[^<]*</sup>|</?[a-z][^<>]*>").replace_all(&line, "").into();
    }
    if line.contains('&') {
        line = normalize_characters(&html_escape::decode_html_entities(&line));
    }
    if line.contains("](") {
        line = pattern!(r"!\[[^\[\]]*\]\([^()]*\)|\[([^\[\]]*)\]\([^()]*\)").replace_all(&line, "$1").into();
    }
    if pattern!(r"^(?:[-_*:|=\s]*|\{\{[^\s]*|\}\}|\\(?:page|column)\w*|```\w*)$").is_match(&line) {
        return String::new();
    }
    if let Some(row) = line.strip_prefix('|') {
        line = row.trim_end_matches('|').split('|').map(str::trim).collect::<Vec<_>>().join("\t");
    }
    // A name in bold italics starts a feature even if it lacks the period.
    line = pattern!(r"^\*\*\*([^*]*[^*.:])\*\*\*\s+([^.\s])").replace(&line, "$1. $2").into();
    line = pattern!(r"^(?:#+|[-*\u2022]\s+(\*))").replace(&line, "$1").into();
    line.replace(['*', '_', '\\'], "").replace("::", " ").trim_matches(' ').into()
}

/// Page headers and footers. A bare number is not among them, since it may be a wrapped value.
fn is_page_furniture(line: &str) -> bool {
    pattern!(
        r"(?i)^(?:\d* System Reference Document[\d.\s]*|Not for resale\..*|.{0,30}photocopy this document.*|",
        r"(?:this document )?for personal use only\.?(?: System Reference Document[\d.\s]*)?|",
        r"-* Page \d+(?: of \d+)? -*|-\s\d+\s-|\d* (?:Chapter|Appendix) \w+ [:|].*|https?://\S+(?: \d+/\d+)?|",
        r"(?:\u00a9|Copyright\s).*)$"
    )
    .is_match(line)
}
