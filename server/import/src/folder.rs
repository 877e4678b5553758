//! Many files at once: a folder, an archive's contents, or the clients' usual paths.

use std::io::Read;
use std::path::{Path, PathBuf};

use model::{Code, Message};
use walkdir::WalkDir;

use crate::dialect::USUAL_PATHS;
use crate::document::Document;
use crate::{Found, MOST_FILE_MIB, MOST_FILES};

const ENDINGS: [&str; 6] = ["json", "jsonc", "json5", "toml", "yaml", "yml"];
const OTHERS_FOLDERS: [&str; 7] = [
    "node_modules",
    ".git",
    "target",
    ".venv",
    "venv",
    "__pycache__",
    ".mcp-console",
];

/// Collects what a set of files holds, going on past those that fail.
#[derive(Default)]
pub struct Search {
    found: Found,
    /// Most repositories give their configuration only there.
    in_readme: Found,
    files: usize,
}

impl Search {
    /// `path` is inside the folder or archive. `read` is only called for a file that may matter.
    pub fn visit(
        &mut self,
        root: &str,
        path: &Path,
        read: impl FnOnce() -> std::io::Result<Vec<u8>>,
    ) -> Result<(), Message> {
        self.files += 1;
        if self.files > MOST_FILES {
            return Err(Code::TooManyFiles
                .with("path", root)
                .with("most", MOST_FILES));
        }
        let name = path
            .file_name()
            .unwrap_or_default()
            .to_string_lossy()
            .to_lowercase();
        let is_readme = name == "readme.md" && path.components().count() == 1;
        let is_config = name
            .rsplit_once('.')
            .is_some_and(|(_, ending)| ENDINGS.contains(&ending))
            && name != "mcp-console.toml";
        if !(is_readme || is_config)
            || path
                .iter()
                .any(|part| OTHERS_FOLDERS.iter().any(|other| part == *other))
        {
            return Ok(());
        }
        let (source, loose) = (format!("{root}/{}", path.display()), name.contains("mcp"));
        let read = read()
            .map_err(|error| unreadable(&source, &error))
            .and_then(|bytes| {
                // A file that never mentions servers is not worth a complaint, however broken it is.
                let text = encoding_rs::UTF_8.decode(&bytes).0.to_lowercase();
                let matters = loose
                    || ["mcp", "servers", "extensions"]
                        .iter()
                        .any(|word| text.contains(word));
                if matters {
                    Document {
                        source: &source,
                        loose,
                    }
                    .read(&bytes)
                } else {
                    Ok(Found::default())
                }
            });
        (if is_readme {
            &mut self.in_readme
        } else {
            &mut self.found
        })
        .add(&source, read);
        Ok(())
    }

    pub fn finish(mut self) -> Found {
        if self.found.drafts.is_empty() {
            self.found.extend(self.in_readme);
        }
        self.found
    }
}

pub fn path(path: &Path) -> Result<Found, Message> {
    let shown = path.display().to_string();
    if !path.is_dir() {
        let bytes = read_file(path, net::MOST_MESSAGE_MIB as u64)
            .map_err(|error| unreadable(&shown, &error))?;
        return crate::archive::read_any(&shown, &bytes, "");
    }
    let mut search = Search::default();
    let walk = WalkDir::new(path).sort_by_file_name().into_iter();
    for entry in walk.filter_entry(|entry| {
        entry.depth() == 0
            || !OTHERS_FOLDERS
                .iter()
                .any(|other| entry.file_name() == *other)
    }) {
        match entry {
            Ok(entry) if entry.path().is_file() => {
                let inside = entry.path().strip_prefix(path).unwrap_or(entry.path());
                search.visit(shown.trim_end_matches('/'), inside, || {
                    read_file(entry.path(), MOST_FILE_MIB)
                })?;
            }
            Ok(_) => {}
            Err(error) => search
                .found
                .add(&shown, Err(unreadable(&shown, &error.into()))),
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
        found.add(
            source,
            bytes.and_then(|bytes| {
                Document {
                    source,
                    loose: false,
                }
                .read(&bytes)
            }),
        );
    }
    found
}

/// At most one byte past the limit, which is enough to refuse it.
pub fn read_bounded(reader: impl Read, most_mib: u64) -> std::io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    reader
        .take((most_mib << 20) + 1)
        .read_to_end(&mut bytes)
        .map(|_| bytes)
}

pub fn unreadable(source: &str, error: &std::io::Error) -> Message {
    Code::FileUnreadable
        .with("path", source)
        .with_io_error("cause", error)
}

fn read_file(path: &Path, most_mib: u64) -> std::io::Result<Vec<u8>> {
    read_bounded(std::fs::File::open(path)?, most_mib)
}
