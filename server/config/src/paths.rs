//! Where the files are, and reading them.

use std::fs;
use std::io::Read;
use std::path::{Path, PathBuf};

use model::{Code, File, Message, Problem};

use crate::data_folder::unless_missing;
use crate::snapshot::Texts;
use crate::toml::{SyntaxError, line_number};
use crate::{Broken, Snapshot};

const MOST_MIB: u64 = 16;

#[derive(Clone, Debug)]
pub struct Paths {
    pub config: PathBuf,
    pub settings: PathBuf,
}

impl Paths {
    pub fn of(&self, file: File) -> &Path {
        match file {
            File::Config => &self.config,
            File::Settings => &self.settings,
        }
    }

    /// `file:line: field: cause`, fit for a terminal.
    pub fn describe(&self, problem: &Problem) -> String {
        let line = problem.line.map(|line| format!(":{line}")).unwrap_or_default();
        model::printable(&format!("{}{line}: {problem}", self.of(problem.file).display()))
    }

    /// Reads both files once, without a lock or a data folder.
    pub fn read(&self) -> Result<Snapshot, Broken> {
        Snapshot::parse(self.texts()?)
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
        text.map(|text| crate::parse_value(&text).map_err(broken)).transpose()
    }

    pub(crate) fn models(&self) -> PathBuf {
        self.config.with_file_name("model_config.toml")
    }

    /// For when only the settings cannot be read.
    pub fn read_without_settings(&self) -> Option<Snapshot> {
        let mut snapshot = Snapshot::parse([read_text(File::Config, &self.config).ok()?, None]).ok()?;
        snapshot.config.settings.unreadable = true;
        Some(snapshot)
    }

    pub(crate) fn texts(&self) -> Result<Texts, Broken> {
        match File::BOTH.map(|file| read_text(file, self.of(file))) {
            [Ok(config), Ok(settings)] => Ok([config, settings]),
            failed => {
                let problems = failed.into_iter().filter_map(Result::err).map(|problem| *problem).collect();
                Err(Broken { revision: "unreadable".into(), problems })
            }
        }
    }
}

fn read_text(file: File, path: &Path) -> Result<Option<String>, Box<Problem>> {
    let problem = |reason: Message| Box::new(Problem::new(file, "", reason));
    let mut bytes = Vec::new();
    let read = fs::File::open(path).and_then(|opened| opened.take((MOST_MIB << 20) + 1).read_to_end(&mut bytes));
    match unless_missing(read) {
        Err(error) => Err(problem(Code::FileUnreadable.with("path", path.display()).with("cause", error))),
        Ok(None) => Ok(None),
        Ok(Some(length)) if length as u64 > MOST_MIB << 20 => {
            Err(problem(Code::FileTooLarge.with("path", path.display()).with("most", MOST_MIB)))
        }
        Ok(Some(_)) => String::from_utf8(bytes).map(Some).map_err(|error| {
            let valid = String::from_utf8_lossy(&error.as_bytes()[..error.utf8_error().valid_up_to()]);
            Box::new(Problem { line: Some(line_number(&valid, valid.len())), ..*problem(Code::NotUtf8.into()) })
        }),
    }
}
