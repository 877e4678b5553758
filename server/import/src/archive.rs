//! A `.tar.gz`, read in memory. Nothing is unpacked to disk.

use std::io::Read;
use std::path::PathBuf;

use flate2::read::GzDecoder;
use model::{Code, Message};

use crate::file_search::{FileSearch, read_bounded, unreadable};
use crate::{Found, MOST_FILE_MIB, MOST_UNPACKED_MIB, document};

const GZIP_START: &[u8] = &[0x1f, 0x8b];

/// Searches an archive below `inside`. Anything else is read as one document.
pub fn read_any(source: &str, bytes: &[u8], inside: &str) -> Result<Found, Message> {
    if !bytes.starts_with(GZIP_START) {
        return document::read(source, bytes);
    }
    let too_large = || {
        Code::FileTooLarge
            .with("path", source)
            .with("most", MOST_UNPACKED_MIB)
    };
    let mut archive = tar::Archive::new(GzDecoder::new(bytes).take(MOST_UNPACKED_MIB << 20));
    let mut search = FileSearch::default();
    let failed = |error| unreadable(source, &error);
    for entry in archive.entries().map_err(failed)? {
        let mut entry = entry.map_err(failed)?;
        // The header says how much is coming, so a bomb is refused before it is inflated.
        if entry.raw_file_position().saturating_add(entry.size()) >= MOST_UNPACKED_MIB << 20 {
            return Err(too_large());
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
