//! A `.tar.gz` or a `.zip`, read in memory. Nothing is unpacked to disk.

use std::io::{Cursor, Read};
use std::path::{Path, PathBuf};

use flate2::read::GzDecoder;
use model::{Code, Message};

use crate::file_search::{FileSearch, read_bounded, unreadable};
use crate::{Found, MOST_FILE_MIB, MOST_UNPACKED_MIB, document};

const GZIP_START: &[u8] = &[0x1f, 0x8b];
const ZIP_START: &[u8] = b"PK\x03\x04";

/// Searches an archive below `inside`. Anything else is read as one document.
pub fn read_any(source: &str, bytes: &[u8], inside: &str) -> Result<Found, Message> {
    if bytes.starts_with(GZIP_START) {
        read_tar(source, bytes, inside)
    } else if bytes.starts_with(ZIP_START) {
        read_zip(source, bytes)
    } else {
        document::read(source, bytes)
    }
}

fn too_large(source: &str) -> Message {
    Code::FileTooLarge
        .with("path", source)
        .with("most", MOST_UNPACKED_MIB)
}

fn read_zip(source: &str, bytes: &[u8]) -> Result<Found, Message> {
    let failed = |error: zip::result::ZipError| unreadable(source, &error.into());
    let mut archive = zip::ZipArchive::new(Cursor::new(bytes)).map_err(failed)?;
    let top = archive
        .root_dir(zip::read::root_dir_common_filter)
        .map_err(failed)?;
    let mut search = FileSearch::default();
    let mut unpacked = 0;
    for index in 0..archive.len() {
        let whole = PathBuf::from(archive.name_for_index(index).unwrap_or_default());
        let Ok(path) = whole.strip_prefix(top.as_deref().unwrap_or(Path::new(""))) else {
            continue;
        };
        search.visit(source, path, || {
            let bytes = read_bounded(archive.by_index(index)?, MOST_FILE_MIB)?;
            unpacked += bytes.len() as u64;
            Ok(bytes)
        })?;
        if unpacked > MOST_UNPACKED_MIB << 20 {
            return Err(too_large(source));
        }
    }
    Ok(search.finish())
}

fn read_tar(source: &str, bytes: &[u8], inside: &str) -> Result<Found, Message> {
    let mut archive = tar::Archive::new(GzDecoder::new(bytes).take(MOST_UNPACKED_MIB << 20));
    let mut search = FileSearch::default();
    let failed = |error| unreadable(source, &error);
    for entry in archive.entries().map_err(failed)? {
        let mut entry = entry.map_err(failed)?;
        // The header says how much is coming, so a bomb is refused before it is inflated.
        if entry.raw_file_position().saturating_add(entry.size()) >= MOST_UNPACKED_MIB << 20 {
            return Err(too_large(source));
        }
        let whole = entry.path().map_err(failed)?.into_owned();
        // A repository's archive has one folder at the top, named after the commit.
        let path: PathBuf = whole
            .components()
            .skip(usize::from(whole.components().count() > 1))
            .collect();
        if entry.header().entry_type().is_file()
            && let Ok(path) = path.strip_prefix(inside)
        {
            search.visit(source, path, || read_bounded(&mut entry, MOST_FILE_MIB))?;
        }
    }
    Ok(search.finish())
}
