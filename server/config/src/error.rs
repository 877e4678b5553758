//! Why the files were not read or changed as asked.

use std::fmt;
use std::path::PathBuf;

use model::{Code, File, Message, Problem};

use crate::toml::{Edit, Path, Step};

#[derive(Clone, Debug, PartialEq)]
pub enum Error {
    /// The files have changed since the caller saw them.
    Stale,
    /// A file that the request needs cannot be understood.
    Broken(Broken),
    /// The change would add these problems.
    Invalid(Vec<Problem>),
    /// The change cannot be written so that it means just what was asked.
    EditRefused(File, Refusal),
    /// The typed text has only `[mcp]`, and would replace a file that has more.
    WholeTextNeeded,
    NoSuchVersion(u64),
    /// The version is of a file that was broken or lost.
    VersionNotRestorable,
    /// A file or the journal cannot be written. The message has its path and the system's error.
    Unwritable(Message),
    /// Another program kept writing this file during the save.
    RivalWriter(PathBuf),
}

/// Why one or more of the files cannot be understood.
#[derive(Clone, Debug, PartialEq)]
pub struct Broken {
    pub problems: Vec<Problem>,
}

/// Which check an edit failed. A refusal holds no value from the file, so it may be logged.
#[derive(Clone, Debug, PartialEq)]
pub enum Refusal {
    /// The edit at this path does not apply to what the file has there.
    DoesNotFit(Path),
    /// The editor has no way to make the edits in this text.
    CannotSplice,
    /// The text to be edited has a syntax error on this line.
    Syntax { line: usize },
    /// The edited text cannot be understood.
    ResultBroken,
    /// The edited text means something other than what was asked.
    ResultDiffers,
    /// The edited text differs outside `[mcp]`.
    ChangesOtherSections,
}

impl Error {
    /// What to tell the person who asked.
    pub fn reason(&self) -> Message {
        match self {
            Self::Stale => Code::Stale.into(),
            Self::Broken(_) => Code::FileBroken.into(),
            Self::Invalid(_) => Code::Invalid.into(),
            Self::EditRefused(..) => Code::EditRefused.into(),
            Self::WholeTextNeeded => Code::WholeTextNeeded.into(),
            Self::NoSuchVersion(id) => Code::NoSuchVersion.with("id", id),
            Self::VersionNotRestorable => Code::VersionNotRestorable.into(),
            Self::Unwritable(reason) => reason.clone(),
            Self::RivalWriter(path) => Code::RivalWriter.with("path", path.display()),
        }
    }

    /// The fields or lines that are at fault, if any are.
    pub fn problems(&self) -> &[Problem] {
        match self {
            Self::Broken(Broken { problems }) | Self::Invalid(problems) => problems,
            _ => &[],
        }
    }
}

impl From<Broken> for Error {
    fn from(broken: Broken) -> Self {
        Self::Broken(broken)
    }
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}", self.reason())?;
        if let Self::EditRefused(file, refusal) = self {
            write!(out, " ({file:?}: {refusal})")?;
        }
        Ok(())
    }
}

impl std::error::Error for Error {}

impl Refusal {
    pub(crate) fn does_not_fit(edit: &Edit) -> Self {
        let (Edit::Set(path, _)
        | Edit::Extend(path, _)
        | Edit::Remove(path)
        | Edit::RemoveKeepingHeading(path)
        | Edit::Insert(path, ..)
        | Edit::Move { array: path, .. }
        | Edit::Rename(path, _)) = edit;
        Self::DoesNotFit(path.clone())
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::DoesNotFit(path) => write!(out, "the edit does not fit {}", dotted(path)),
            Self::CannotSplice => out.write_str("the editor cannot make the edit in this text"),
            Self::Syntax { line } => write!(out, "the text has a syntax error on line {line}"),
            Self::ResultBroken => out.write_str("the edited text cannot be understood"),
            Self::ResultDiffers => out.write_str("the edited text does not mean what was asked"),
            Self::ChangesOtherSections => out.write_str("the edit would change more than [mcp]"),
        }
    }
}

fn dotted(path: &Path) -> String {
    let spell = |step: &Step| match step {
        Step::Key(key) => model::printable(key),
        Step::Index(index) => index.to_string(),
    };
    let steps: Vec<_> = path.0.iter().map(spell).collect();
    steps.join(".")
}
