//! Where the files are, and reading them.

use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use model::{Code, File, Message, Problem};

use crate::Snapshot;
use crate::by_file::ByFile;
use crate::data_folder::unless_missing;
use crate::source::Source;
use crate::stamp::Stamps;
use crate::toml::{SyntaxError, line_number, parse_value};

const MOST_MIB: u64 = 16;

#[derive(Clone, Debug)]
pub struct Paths {
    pub config: PathBuf,
    pub settings: PathBuf,
}

impl Paths {
    pub fn of(&self, file: File) -> PathBuf {
        match file {
            File::Config => self.config.clone(),
            File::Services => self.config.with_file_name("mcp-services.toml"),
            File::Settings => self.settings.clone(),
        }
    }

    /// `file:line: field: cause`, fit for a terminal.
    pub fn describe(&self, problem: &Problem) -> String {
        let line = problem
            .line
            .map(|line| format!(":{line}"))
            .unwrap_or_default();
        let path = self.of(problem.file);
        model::printable(&format!("{}{line}: {problem}", path.display()))
    }

    /// Reads the files once, without a lock or a data folder.
    pub fn read(&self) -> Snapshot {
        let source = |file| match self.text(file) {
            Ok((text, _)) => Source::default().followed_by(file, text),
            Err(problem) => Source::default().unreadable(*problem),
        };
        Snapshot::default().with_sources(ByFile::new(|file| Arc::new(source(file))))
    }

    /// MaiBot's `model_config.toml`, which is only ever read. `None` if there is none.
    pub fn read_models(&self) -> Result<Option<serde_json::Value>, Message> {
        let text = read_text(File::Config, &self.models()).map_err(|problem| problem.reason)?;
        let broken = |error: SyntaxError| {
            Code::SourceBroken
                .with("path", "model_config.toml")
                .with("line", error.line)
                .with("syntax", "TOML")
                .with("cause", error.cause)
        };
        text.map(|text| parse_value(&text).map_err(broken))
            .transpose()
    }

    pub(crate) fn models(&self) -> PathBuf {
        self.config.with_file_name("model_config.toml")
    }

    /// The text is `None` if the file does not exist. MaiBot's comes without its stamps.
    pub(crate) fn text(&self, file: File) -> Result<(Option<String>, Stamps), Box<Problem>> {
        let path = self.of(file);
        // A console may be given a file of that name as its only one.
        if file == File::Services && (path == self.config || path == self.settings) {
            return Ok(Default::default());
        }
        let mut text = read_text(file, &path)?;
        let stamped = text.as_mut().filter(|_| file == File::Config);
        let stamps = stamped.map(Stamps::take_from).unwrap_or_default();
        Ok((text, stamps))
    }
}

/// The same limit holds for reading and for saving.
pub fn check_size(path: &Path, length: usize) -> Result<(), Message> {
    if length as u64 > MOST_MIB << 20 {
        return Err(Code::FileTooLarge
            .with("path", path.display())
            .with("most", MOST_MIB));
    }
    Ok(())
}

fn read_text(file: File, path: &Path) -> Result<Option<String>, Box<Problem>> {
    let problem = |reason: Message| Box::new(Problem::new(file, "", reason));
    let mut bytes = Vec::new();
    let read = system::patiently(|| fs::File::open(path))
        .and_then(|opened| opened.take((MOST_MIB << 20) + 1).read_to_end(&mut bytes));
    let unreadable = |error| {
        problem(
            Code::FileUnreadable
                .with("path", path.display())
                .with_io_error("cause", &error),
        )
    };
    let Some(length) = unless_missing(read).map_err(unreadable)? else {
        return Ok(None);
    };
    check_size(path, length).map_err(problem)?;
    String::from_utf8(bytes).map(Some).map_err(|error| {
        let valid = String::from_utf8_lossy(&error.as_bytes()[..error.utf8_error().valid_up_to()]);
        Box::new(Problem {
            line: Some(line_number(&valid, valid.len())),
            ..*problem(Code::NotUtf8.into())
        })
    })
}
