//! The saved fight on the disk. It is locked while it is open, and only ever grows by whole records.
//!
//! The lock does not stop other programs from renaming or overwriting it, so each write first verifies the file.
//! That reads it whole only if its length or modification time is not that of the last write.

use std::fs::{self, File, TryLockError};
use std::io::{self, ErrorKind, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::time::SystemTime;

use crate::diagnostic::{Code, Diagnostic};
use crate::session::{CommandError, SIGNATURE, Session, is_saved_fight};
use same_file::Handle;

pub struct Journal {
    file: File,
    pub path: PathBuf,
    /// Whether the file was opened, not created.
    pub is_resumed: bool,
    /// The complete records, which the file at `path` must hold. Anything after them was cut short, and is written over.
    contents: Vec<u8>,
    /// The modification time of `file` after the last write, which left exactly `contents` in it.
    written_at: Option<SystemTime>,
}

/// Creates a `saved_fight` error with `message`.
fn make_save_error(message: String) -> Diagnostic {
    Diagnostic::new_error(Code::SavedFight, message)
}

/// Converts the I/O error `cause` from writing `path` to a diagnostic with help.
fn make_write_error(path: &Path, cause: &io::Error) -> Diagnostic {
    let (reason, help) = match cause.kind() {
        ErrorKind::StorageFull | ErrorKind::QuotaExceeded | ErrorKind::FileTooLarge => {
            ("there is no room on the disk".into(), "make some room, and try again")
        }
        ErrorKind::NotFound => {
            ("its directory does not exist".into(), "make the directory, or use `--save` to choose another")
        }
        ErrorKind::PermissionDenied | ErrorKind::ReadOnlyFilesystem => {
            ("you do not have permission to write there".into(), "keep the fight in a directory of your own")
        }
        _ => (cause.to_string(), "check that the disk is still there, and try again"),
    };
    make_save_error(format!("the fight could not be saved in `{}`: {reason}", path.display())).with_help(help)
}

/// Converts the I/O error `cause` from reading `path` to a diagnostic.
fn make_read_error(path: &Path, cause: &io::Error) -> Diagnostic {
    match cause.kind() {
        ErrorKind::NotFound => make_save_error(format!("there is no saved fight called `{}`", path.display()))
            .with_help("check the spelling and the directory, or give a `.hrd` file to begin a new fight"),
        _ => make_save_error(format!("`{}` could not be read: {cause}", path.display())),
    }
}

/// Takes an exclusive lock on `file` without blocking. `path` identifies it in errors.
fn lock_file(file: &File, path: &Path) -> Result<(), Diagnostic> {
    file.try_lock().map_err(|cause| match cause {
        TryLockError::WouldBlock => make_save_error(format!("`{}` is open in another `play`", path.display()))
            .with_help("go on with the fight there, or `quit` it first"),
        TryLockError::Error(cause) => make_save_error(format!("`{}` could not be locked: {cause}", path.display()))
            .with_help("keep the fight on this computer's own disk"),
    })
}

/// Opens and locks the existing regular file `path`. Returns it with enough leading bytes to check its signature.
fn open_and_lock(path: &Path) -> Result<(File, Vec<u8>), Diagnostic> {
    let name = path.display();
    let convert_error = |cause: io::Error| match cause.kind() {
        ErrorKind::PermissionDenied | ErrorKind::ReadOnlyFilesystem => {
            make_save_error(format!("you do not have permission to change `{name}`")).with_help("resume a copy of it")
        }
        _ => make_read_error(path, &cause),
    };
    if !fs::metadata(path).map_err(convert_error)?.is_file() {
        return Err(make_save_error(format!("`{name}` is not an ordinary file, so it cannot hold a fight")));
    }
    let file = File::options().read(true).write(true).open(path).map_err(convert_error)?;
    lock_file(&file, path)?;
    let mut bytes = Vec::new();
    (&file).take(2 * SIGNATURE.len() as u64).read_to_end(&mut bytes).map_err(convert_error)?;
    Ok((file, bytes))
}

impl Journal {
    /// Returns whether `path` is a file that starts with the saved-fight signature, whatever its extension.
    pub fn has_signature(path: &Path) -> bool {
        let mut prefix = Vec::new();
        let mut read = || File::open(path)?.take(2 * SIGNATURE.len() as u64).read_to_end(&mut prefix);
        path.is_file() && read().is_ok() && is_saved_fight(&prefix)
    }

    /// Atomically creates `path` containing `header_line`. Replaces an existing file only if `replace` is set and the
    /// file is a saved fight.
    pub fn create_file(path: &Path, header_line: &[u8], replace: bool) -> Result<Self, Diagnostic> {
        let old = (replace && path.exists()).then(|| open_and_lock(path)).transpose()?;
        if old.as_ref().is_some_and(|(_, prefix)| !is_saved_fight(prefix)) {
            return Err(make_save_error(format!("`{}` is not a saved fight, so it is left alone", path.display()))
                .with_help("use `--save` to choose another name"));
        }
        let convert_error = |cause: io::Error| make_write_error(path, &cause);
        let directory = path.parent().filter(|directory| !directory.as_os_str().is_empty()).unwrap_or(Path::new("."));
        let create = |temp_file: &Path| File::options().read(true).write(true).create_new(true).open(temp_file);
        let mut temp_file =
            tempfile::Builder::new().prefix(".hordescript").make_in(directory, create).map_err(convert_error)?;
        lock_file(temp_file.as_file(), path)?;
        temp_file.write_all(header_line).and_then(|()| temp_file.as_file().sync_all()).map_err(convert_error)?;
        // Windows cannot rename over an open file.
        let is_replacing = old.is_some();
        drop(old);
        let persisted = if is_replacing { temp_file.persist(path) } else { temp_file.persist_noclobber(path) };
        let file = persisted.map_err(|persist_error| match persist_error.error.kind() {
            ErrorKind::AlreadyExists => make_save_error(format!("`{}` is already there", path.display()))
                .with_help("use `--save` to choose another name"),
            _ => convert_error(persist_error.error),
        })?;
        // Sync the directory so that the new entry survives a power loss. Not every platform supports or needs this.
        let _ = File::open(directory).and_then(|directory| directory.sync_all());
        Ok(Self { file, path: path.into(), is_resumed: false, contents: header_line.into(), written_at: None })
    }

    /// Opens `path` and restores its session. The flag is true if the last record was truncated. Nothing is written
    /// until the next command.
    pub fn open_existing(path: &Path) -> Result<(Self, Session, bool), CommandError> {
        let (mut file, mut bytes) = open_and_lock(path)?;
        if is_saved_fight(&bytes) {
            file.read_to_end(&mut bytes).map_err(|cause| make_read_error(path, &cause))?;
        }
        let (session, valid_length) = Session::from_saved_bytes(&path.to_string_lossy(), &bytes)?;
        let is_truncated = valid_length < bytes.len();
        bytes.truncate(valid_length);
        Ok((
            Self { file, path: path.into(), is_resumed: true, contents: bytes, written_at: None },
            session,
            is_truncated,
        ))
    }

    /// Restores the session in `path` without locking or changing the file.
    pub fn read_session(path: &Path) -> Result<Session, CommandError> {
        let name = path.to_string_lossy();
        let bytes = match fs::metadata(path) {
            Ok(_) if Self::has_signature(path) => fs::read(path),
            metadata => metadata.map(|_| Vec::new()),
        };
        let bytes = bytes.map_err(|cause| make_read_error(path, &cause))?;
        Ok(Session::from_saved_bytes(&name, &bytes)?.0)
    }

    /// Returns once `line` and every earlier record are on the disk, in the file at `path`.
    pub fn append_line(&mut self, line: &str) -> Result<(), Diagnostic> {
        let saved_length = self.contents.len();
        let valid_length = if self.is_unmodified() { Ok(saved_length) } else { self.verify_file() };
        self.written_at = None;
        let written = valid_length.and_then(|valid_length| {
            // An editor may have removed the last line end.
            if !self.contents.ends_with(b"\n") {
                self.contents.push(b'\n');
            }
            self.contents.extend_from_slice(line.as_bytes());
            self.write_from(valid_length)?;
            self.written_at = self.file.metadata().and_then(|metadata| metadata.modified()).ok();
            Ok(())
        });
        written.map_err(|mut error: Diagnostic| {
            self.contents.truncate(saved_length);
            error.help = error.help.map(|help| format!("{help}. This command was not carried out"));
            error
        })
    }

    /// Restores any records that the file at `path` has lost. If that fails, saves the fight under another name.
    pub fn close_file(&mut self) -> Result<(), Diagnostic> {
        let restored = self.verify_file().and_then(|valid_length| {
            if valid_length < self.contents.len() { self.write_from(valid_length) } else { Ok(()) }
        });
        let Err(cause) = restored else { return Ok(()) };
        let recovery_path = find_unused_path(&self.path);
        Self::create_file(&recovery_path, &self.contents, false)?;
        Err(cause.with_help(format!("the whole fight is saved in `{}` instead", recovery_path.display())))
    }

    /// Reopens `path` if it no longer names the open file, and returns how many bytes of `contents` that file holds.
    /// Fails if the file holds anything that writing the rest would destroy.
    fn verify_file(&mut self) -> Result<usize, Diagnostic> {
        if !self.path.exists() {
            *self = Self::create_file(&self.path, &self.contents, false)?;
        }
        let to_error = |cause: io::Error| make_write_error(&self.path, &cause);
        let reopened = if self.is_open_file_at_path() { None } else { Some(open_and_lock(&self.path)?.0) };
        let (mut file, mut bytes) = (reopened.as_ref().unwrap_or(&self.file), Vec::new());
        file.rewind().and_then(|()| file.read_to_end(&mut bytes)).map_err(to_error)?;
        let valid_length = bytes.len().min(self.contents.len());
        if bytes[..valid_length] != self.contents[..valid_length] || bytes[valid_length..].contains(&b'\n') {
            let name = self.path.display();
            return Err(make_save_error(format!("`{name}` has been changed by another program, so it is left alone"))
                .with_help("move that file away, and this fight is saved there again"));
        }
        if let Some(file) = reopened {
            self.file = file;
        }
        Ok(valid_length)
    }

    /// Returns whether the file at `path` is as the last write left it, as far as its metadata tells.
    fn is_unmodified(&self) -> bool {
        let Ok(metadata) = self.file.metadata() else { return false };
        metadata.len() == self.contents.len() as u64
            && metadata.modified().is_ok_and(|time| Some(time) == self.written_at)
            && self.is_open_file_at_path()
    }

    fn is_open_file_at_path(&self) -> bool {
        let open_handle = self.file.try_clone().and_then(Handle::from_file).ok();
        self.path.is_file() && open_handle.is_some() && open_handle == Handle::from_path(&self.path).ok()
    }

    /// Writes `contents` from `offset` on, over anything that the file has there.
    fn write_from(&mut self, offset: usize) -> Result<(), Diagnostic> {
        let mut write = || {
            self.file.set_len(offset as u64)?;
            self.file.seek(SeekFrom::Start(offset as u64))?;
            self.file.write_all(&self.contents[offset..])?;
            self.file.sync_data()
        };
        write().map_err(|cause| {
            // Should this fail too, what is left is a record cut short, which resuming and the next write both drop.
            let _ = self.file.set_len(offset as u64);
            make_write_error(&self.path, &cause)
        })
    }
}

/// Returns the first of `NAME-2.fight`, `NAME-3.fight`, … that does not exist, where `path` is `NAME.fight`.
pub fn find_unused_path(path: &Path) -> PathBuf {
    let stem = path.file_stem().unwrap_or_default().to_string_lossy();
    let mut candidates = (2_u64..).map(|number| path.with_file_name(format!("{stem}-{number}.fight")));
    candidates.find(|candidate| !candidate.exists()).unwrap_or_default()
}
