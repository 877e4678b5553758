//! A `.tar.gz`, read in memory. Nothing is unpacked to disk.

use std::io::Read;
use std::path::{Path, PathBuf};

use flate2::read::GzDecoder;
use model::{Code, Message};

use crate::folder::{Search, read_bounded, unreadable};
use crate::{Found, MOST_FILE_MIB, MOST_UNPACKED_MIB};

/// An archive, searched below `inside`, or else one document.
pub fn read_any(source: &str, bytes: &[u8], inside: &str) -> Result<Found, Message> {
    if !bytes.starts_with(&[0x1f, 0x8b]) {
        return crate::read(source, bytes);
    }
    let too_large = || {
        Code::FileTooLarge
            .with("path", source)
            .with("most", MOST_UNPACKED_MIB)
    };
    let mut archive = tar::Archive::new(GzDecoder::new(bytes).take(MOST_UNPACKED_MIB << 20));
    let (mut search, failed) = (Search::default(), |error| unreadable(source, &error));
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
        if let Some(path) = path
            .strip_prefix(Path::new(inside))
            .ok()
            .filter(|_| entry.header().entry_type().is_file())
        {
            search.visit(source, path, || read_bounded(&mut entry, MOST_FILE_MIB))?;
        }
    }
    Ok(search.finish())
}
