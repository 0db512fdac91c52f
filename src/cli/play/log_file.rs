//! The file that `log FILE.md` writes.

use std::io::{ErrorKind, Write};
use std::path::Path;

use crate::diagnostic::{Code, Diagnostic};
use crate::report::play::transcript::render_markdown_transcript;
use crate::session::Session;

/// Writes the story to the file `name`, and returns its text. Unless `overwrites` is true, the only file that it replaces
/// is an unedited log of this fight.
pub fn write_transcript(session: &Session, file_name: &str, overwrites: bool) -> Result<String, Diagnostic> {
    let (path, text) = (Path::new(file_name), render_markdown_transcript(session));
    let is_unedited =
        |contents: Vec<u8>| contents == text.as_bytes() || session.get_history().is_unedited_log(&contents);
    let replaces = path.is_file() && (overwrites || std::fs::read(path).is_ok_and(is_unedited));
    let directory = path.parent().filter(|directory| !directory.as_os_str().is_empty()).unwrap_or(Path::new("."));
    let result = tempfile::Builder::new()
        .make_in(directory, |temp_file| std::fs::File::create_new(temp_file))
        .and_then(|mut temp_file| {
            temp_file.write_all(text.as_bytes())?;
            if replaces { temp_file.persist(path) } else { temp_file.persist_noclobber(path) }
                .map_err(|persist_error| persist_error.error)
        });
    result.map(|_| text).map_err(|cause| {
        let (cause, help) = match cause.kind() {
            ErrorKind::AlreadyExists if path.is_file() => (
                "that file has text that this fight's log did not write".into(),
                Some(format!("choose another name, or type `log {file_name} overwrite` to replace it")),
            ),
            ErrorKind::AlreadyExists => ("something else has that name".into(), Some("choose another name".into())),
            kind => (kind.to_string(), None),
        };
        Diagnostic::new_error(Code::Unwritable, format!("the log could not be written to `{file_name}`: {cause}"))
            .with_optional_help(help)
    })
}
