//! Sources on this machine: a file, a folder, or the clients' usual paths.

use std::path::{Path, PathBuf};

use model::Message;
use walkdir::{DirEntry, WalkDir};

use crate::dialect::USUAL_PATHS;
use crate::document::Document;
use crate::file_search::{FileSearch, is_ignored_folder, read_bounded, unreadable};
use crate::{Found, MOST_FILE_MIB, archive};

/// Windows copies a path with quotes around it.
pub fn path(typed: &str) -> Result<Found, Message> {
    let typed = typed.trim().trim_matches('"');
    let path = &match (model::in_home_folder(typed), std::env::home_dir()) {
        (Some(rest), Some(home)) => home.join(rest.trim_start_matches(['/', '\\'])),
        _ => PathBuf::from(typed),
    };
    let shown = path.display().to_string();
    if !path.is_dir() {
        let bytes = read_file(path, net::MOST_MESSAGE_MIB as u64)
            .map_err(|error| unreadable(&shown, &error))?;
        return archive::read_any(&shown, &bytes, "");
    }
    let mut search = FileSearch::default();
    let walk = WalkDir::new(path).sort_by_file_name().into_iter();
    let is_wanted = |entry: &DirEntry| entry.depth() == 0 || !is_ignored_folder(entry.file_name());
    for entry in walk.filter_entry(is_wanted) {
        match entry {
            Ok(entry) if entry.path().is_file() => {
                let inside = entry.path().strip_prefix(path).unwrap_or(entry.path());
                search.visit(shown.trim_end_matches('/'), inside, || {
                    read_file(entry.path(), MOST_FILE_MIB)
                })?;
            }
            Ok(_) => {}
            Err(error) => search.skip(&shown, unreadable(&shown, &error.into())),
        }
    }
    Ok(search.finish())
}

pub fn machine() -> Found {
    let home = std::env::home_dir().unwrap_or_default();
    let mut data_folders = vec![
        home.join(".config"),
        home.join("Library/Application Support"),
    ];
    data_folders.extend(std::env::var_os("APPDATA").map(PathBuf::from));
    let places = USUAL_PATHS
        .iter()
        .flat_map(|usual| match usual.strip_prefix("%/") {
            Some(inside) => data_folders
                .iter()
                .map(|folder| folder.join(inside))
                .collect(),
            None => vec![home.join(usual)],
        });
    let mut found = Found::default();
    for path in places.filter(|path| path.is_file()) {
        let source = &path.display().to_string();
        let bytes = read_file(&path, MOST_FILE_MIB).map_err(|error| unreadable(source, &error));
        let read = bytes.and_then(|bytes| Document::strict(source).read(&bytes));
        found.add(source, read);
    }
    found
}

fn read_file(path: &Path, most_mib: u64) -> std::io::Result<Vec<u8>> {
    read_bounded(std::fs::File::open(path)?, most_mib)
}
