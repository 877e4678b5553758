//! Reads a client's file, and replaces it whole or not at all.

use std::fs;
use std::io::{self, Read, Write};
use std::path::{Path, PathBuf};

use model::{Code, Message};
use tempfile::NamedTempFile;

/// Claude Code's file holds its history too, and grows to many megabytes.
const MOST_MIB: u64 = 64;

/// Who may read a file, as Unix has it. On Windows the user's profile is private already.
pub type Permissions = u32;

/// `None` if the file does not exist.
pub fn read(path: &Path) -> Result<Option<String>, Message> {
    let mut bytes = Vec::new();
    let most_bytes = MOST_MIB << 20;
    let opened = fs::File::open(path);
    match opened.and_then(|file| file.take(most_bytes + 1).read_to_end(&mut bytes)) {
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
        Err(error) => Err(unreadable(path, &error)),
        Ok(length) if length as u64 > most_bytes => Err(Code::FileTooLarge
            .with("path", path.display())
            .with("most", MOST_MIB)),
        Ok(_) => match String::from_utf8(bytes) {
            Ok(text) if !text.contains('\0') => Ok(Some(text)),
            _ => Err(Code::FileUnreadable
                .with("path", path.display())
                .with_message("cause", Code::NotUtf8)),
        },
    }
}

/// A read-only file could be replaced all the same, but the mark says not to.
pub fn check_writable(path: &Path) -> Result<(), Message> {
    if fs::metadata(path).is_ok_and(|found| found.permissions().readonly()) {
        return Err(Code::FileUnwritable
            .with("path", path.display())
            .with_message("cause", Code::FileReadOnly));
    }
    Ok(())
}

/// Puts `new` in the place of `old`; `None` is no file. Without `permissions`, only the owner can read it.
pub fn replace(
    path: &Path,
    old: Option<&str>,
    new: Option<&str>,
    permissions: Option<Permissions>,
) -> Result<(), Message> {
    let failed = |error| unwritable(path, &error);
    let target = behind_links(path).map_err(failed)?;
    let staged = new.map(|text| stage(&target, text, permissions));
    let staged = staged.transpose().map_err(failed)?;
    // A running client may have saved meanwhile. This check comes last, to leave it the least time.
    if read(path)?.as_deref() != old {
        return Err(Code::RivalWriter.with("path", path.display()));
    }
    match staged {
        Some(staged) => drop(staged.persist(&target).map_err(|not| failed(not.error))?),
        None => fs::remove_file(&target).map_err(failed)?,
    }
    Ok(())
}

pub fn unreadable(path: &Path, error: &io::Error) -> Message {
    Code::FileUnreadable
        .with("path", path.display())
        .with_io_error("cause", error)
}

pub fn unwritable(path: &Path, error: &io::Error) -> Message {
    Code::FileUnwritable
        .with("path", path.display())
        .with_io_error("cause", error)
}

/// People link these files to a folder of dotfiles, and the link must stay.
fn behind_links(path: &Path) -> io::Result<PathBuf> {
    if path.is_symlink() {
        fs::canonicalize(path)
    } else {
        Ok(path.to_owned())
    }
}

/// A temporary file beside the target. It is private from the start.
fn stage(target: &Path, text: &str, permissions: Option<Permissions>) -> io::Result<NamedTempFile> {
    let folder = target.parent().unwrap_or(target);
    fs::create_dir_all(folder)?;
    let mut staged = NamedTempFile::new_in(folder)?;
    staged.write_all(text.as_bytes())?;
    set_access(staged.as_file(), target, permissions)?;
    staged.as_file().sync_data()?;
    Ok(staged)
}

#[cfg(unix)]
pub fn permissions_of(path: &Path) -> Option<Permissions> {
    use std::os::unix::fs::PermissionsExt;
    Some(fs::metadata(path).ok()?.permissions().mode() & 0o777)
}

#[cfg(unix)]
fn set_access(file: &fs::File, target: &Path, permissions: Option<Permissions>) -> io::Result<()> {
    use std::os::unix::fs::{MetadataExt, PermissionsExt, fchown};
    // Under `sudo`, the file would become root's, and its client could no longer read it.
    if let Ok(old) = fs::metadata(target)
        && old.uid() != file.metadata()?.uid()
    {
        fchown(file, Some(old.uid()), Some(old.gid()))?;
    }
    match permissions {
        Some(mode) => file.set_permissions(fs::Permissions::from_mode(mode)),
        None => Ok(()),
    }
}

#[cfg(not(unix))]
pub fn permissions_of(_: &Path) -> Option<Permissions> {
    None
}

#[cfg(not(unix))]
fn set_access(_: &fs::File, _: &Path, _: Option<Permissions>) -> io::Result<()> {
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn what_the_client_saved_meanwhile_is_not_overwritten() {
        let folder = tempfile::tempdir().unwrap();
        let path = folder.path().join("mcp.json");
        fs::write(&path, "theirs").unwrap();
        let refusal = replace(&path, Some("as read"), Some("ours"), None).unwrap_err();
        assert_eq!(refusal.code, Code::RivalWriter);
        assert_eq!(fs::read_to_string(&path).unwrap(), "theirs");
        assert_eq!(fs::read_dir(&folder).unwrap().count(), 1);
    }
}
