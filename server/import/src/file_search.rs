//! Looks for servers in many files at once: those of a folder, or of an archive.

use std::ffi::OsStr;
use std::io::Read;
use std::path::Path;

use model::{Code, Message};

use crate::document::Document;
use crate::{Found, MOST_FILES};

const ENDINGS: [&str; 6] = ["json", "jsonc", "json5", "toml", "yaml", "yml"];
const IGNORED_FOLDERS: [&str; 8] = [
    "node_modules",
    ".git",
    "target",
    ".venv",
    "venv",
    "__pycache__",
    "__MACOSX",
    ".mcp-console",
];

/// Collects what a set of files holds, going on past those that fail.
#[derive(Default)]
pub struct FileSearch {
    found: Found,
    /// Most repositories give their configuration only in the README.
    in_readme: Found,
    files: usize,
}

impl FileSearch {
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
        let name = path.file_name().unwrap_or_default();
        let name = name.to_string_lossy().to_lowercase();
        let is_readme = name == "readme.md" && path.components().count() == 1;
        if !(is_readme || is_config(&name)) || path.iter().any(is_ignored_folder) {
            return Ok(());
        }
        let source = format!("{root}/{}", path.display());
        let document = Document {
            source: &source,
            loose: name.contains("mcp"),
        };
        let result = match read() {
            Ok(bytes) if document.loose || mentions_servers(&bytes) => document.read(&bytes),
            // A file that never mentions servers is not worth a complaint, however broken it is.
            Ok(_) => return Ok(()),
            Err(error) => Err(unreadable(&source, &error)),
        };
        if is_readme {
            self.in_readme.add(&source, result);
        } else {
            self.found.add(&source, result);
        }
        Ok(())
    }

    pub fn skip(&mut self, source: &str, why: Message) {
        self.found.add(source, Err(why));
    }

    pub fn finish(mut self) -> Found {
        if self.found.drafts.is_empty() {
            self.found.extend(self.in_readme);
        }
        self.found
    }
}

pub fn is_ignored_folder(name: &OsStr) -> bool {
    IGNORED_FOLDERS.iter().any(|ignored| name == *ignored)
}

/// Reads at most one byte past the limit, which is enough to refuse it.
pub fn read_bounded(reader: impl Read, most_mib: u64) -> std::io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    reader.take((most_mib << 20) + 1).read_to_end(&mut bytes)?;
    Ok(bytes)
}

pub fn unreadable(source: &str, error: &std::io::Error) -> Message {
    Code::FileUnreadable
        .with("path", source)
        .with_io_error("cause", error)
}

fn is_config(file_name: &str) -> bool {
    let has_ending = file_name
        .rsplit_once('.')
        .is_some_and(|(_, ending)| ENDINGS.contains(&ending));
    has_ending && file_name != "mcp-console.toml"
}

fn mentions_servers(bytes: &[u8]) -> bool {
    let (text, _, _) = encoding_rs::UTF_8.decode(bytes);
    let text = text.to_lowercase();
    ["mcp", "servers", "extensions"]
        .iter()
        .any(|word| text.contains(word))
}
