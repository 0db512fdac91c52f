//! Source text, spans, and the `FileLoader` trait through which all files are read.

use std::ops::Range;
use std::sync::Arc;

/// Returns `text` in Unicode NFC, so that precomposed and combining accents compare equal.
pub fn normalize_nfc(text: &str) -> String {
    if text.is_ascii() { text.to_owned() } else { normalize_unicode(text, false) }
}

/// Returns `text` in Unicode NFKC, which also expands ligatures and other presentation forms.
pub fn normalize_nfkc(text: &str) -> String {
    if text.is_ascii() { text.to_owned() } else { normalize_unicode(text, true) }
}

fn normalize_unicode(text: &str, is_compatibility_form: bool) -> String {
    cfg_if::cfg_if! {
        if #[cfg(all(target_family = "wasm", feature = "js"))] {
            js_sys::JsString::from(text).normalize(if is_compatibility_form { "NFKC" } else { "NFC" }).into()
        } else {
            use unicode_normalization::UnicodeNormalization;
            if is_compatibility_form { text.nfkc().collect() } else { text.nfc().collect() }
        }
    }
}

/// The index of a file in [`Sources`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct FileId(pub u32);

/// A range of bytes in one file.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Span {
    pub file: FileId,
    pub start: u32,
    pub end: u32,
}

impl Span {
    pub fn new(file: FileId, range: Range<usize>) -> Self {
        Self { file, start: range.start as u32, end: range.end as u32 }
    }

    /// Returns the span from the start of `self` to the end of `last`. It is never shorter than `self`.
    pub fn extend_to(self, last: Span) -> Self {
        Self { end: last.end.max(self.end), ..self }
    }

    pub fn to_range(self) -> Range<usize> {
        self.start as usize..self.end as usize
    }
}

/// The text of a rules file, a roster, or something typed on the command line.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Source {
    /// The name displayed in diagnostics.
    pub name: String,
    /// Canonical identity: equal for every path to the same file, so that the file is loaded once.
    pub key: String,
    pub text: Arc<str>,
}

impl Source {
    /// A source whose name is also its key. A leading byte-order mark is dropped.
    pub fn new(name: impl Into<String>, text: &str) -> Self {
        let name = name.into();
        Self { key: name.clone(), name, text: text.strip_prefix('\u{feff}').unwrap_or(text).into() }
    }

    /// Returns the 1-based line and column of the byte `offset`. Columns count characters.
    pub fn get_line_and_column(&self, offset: u32) -> (usize, usize) {
        let prefix = &self.text[..self.text.floor_char_boundary(offset as usize)];
        let line_start = prefix.rfind('\n').map_or(0, |end| end + 1);
        (prefix.bytes().filter(|&byte| byte == b'\n').count() + 1, prefix[line_start..].chars().count() + 1)
    }
}

/// Every source that a [`Span`] may point into.
#[derive(Clone, Debug, Default)]
pub struct Sources(Vec<Source>);

impl Sources {
    /// Appends `source` and returns its id.
    pub fn add_source(&mut self, source: Source) -> FileId {
        self.0.push(source);
        FileId(self.0.len() as u32 - 1)
    }

    pub fn get_source(&self, file: FileId) -> &Source {
        &self.0[file.0 as usize]
    }

    /// Returns the text that `span` covers, or an empty string if its range is invalid.
    pub fn get_text(&self, span: Span) -> &str {
        self.get_source(span.file).text.get(span.to_range()).unwrap_or_default()
    }

    pub fn iter(&self) -> impl Iterator<Item = (FileId, &Source)> {
        self.0.iter().enumerate().map(|(index, source)| (FileId(index as u32), source))
    }
}

/// A failure to read a file, with a user-facing message.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ReadError {
    pub message: String,
    pub help: Option<String>,
}

/// Resolves and reads the files named by `use "…"` and `load "…"`.
pub trait FileLoader {
    /// Reads `path`, resolved relative to the file `importer` that names it.
    fn read_file(&self, importer: &Source, path: &str) -> Result<Source, ReadError>;

    /// Returns a source that overrides the bundled ruleset `_name`, such as the copy stored in a saved fight.
    fn get_pinned_ruleset(&self, _name: &str) -> Option<Source> {
        None
    }
}

/// Files held in memory, each found by its name as written.
impl FileLoader for Vec<Source> {
    fn read_file(&self, _importer: &Source, path: &str) -> Result<Source, ReadError> {
        let matching_source = self.iter().find(|source| source.name == path).cloned();
        matching_source.ok_or_else(|| ReadError { message: format!("there is no file called `{path}`"), help: None })
    }
}
