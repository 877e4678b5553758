//! Why a source gave nothing to import.

use std::fmt;

use model::api::Skipped;
use model::{Code, File, Message, Problem};

#[derive(Debug)]
pub enum Error {
    /// The source cannot be fetched, read or parsed. The message says which, and why.
    Unreadable(Message),
    /// The source has more services than a configuration may.
    TooManyServices,
    /// The source has no service that can be used.
    NoServices {
        source: String,
        skipped: Vec<Skipped>,
    },
}

impl Error {
    /// What to tell the person who asked.
    pub fn reason(&self) -> Message {
        match self {
            Self::Unreadable(reason) => reason.clone(),
            Self::TooManyServices => Code::TooMany.with("most", model::MOST_SERVICES),
            Self::NoServices { source, .. } => Code::NoServices.with("path", source),
        }
    }

    /// The reason for each entry that was skipped.
    pub fn problems(&self) -> Vec<Problem> {
        let Self::NoServices { skipped, .. } = self else {
            return Vec::new();
        };
        let problem =
            |entry: &Skipped| Some(Problem::new(File::Config, &entry.name, entry.why.clone()?));
        skipped.iter().filter_map(problem).collect()
    }
}

impl fmt::Display for Error {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(out, "{}", self.reason())
    }
}

impl std::error::Error for Error {}
