//! Earlier versions, and the files as text.

use std::sync::Arc;

use config::Masker;
use model::api::{Failure, FileDiff, FileText, History, Saved};
use model::{Code, File};

use super::{Console, Write};

impl Console {
    pub async fn history(self: &Arc<Self>) -> Result<History, Failure> {
        self.blocking(|console| {
            console.reload();
            History {
                versions: console.store.history().versions(),
            }
        })
        .await
    }

    /// What a version changed.
    pub async fn version_diff(self: &Arc<Self>, id: u64) -> Result<Vec<FileDiff>, Failure> {
        self.blocking(move |console| {
            let (before, version) = console.store.history().step(id)?;
            Ok(console.masker.diff(&before, &version))
        })
        .await?
    }

    pub async fn restore(self: &Arc<Self>, id: u64, write: Write) -> Result<Saved, Failure> {
        self.write(move |console| {
            let history = console.store.history();
            console
                .store
                .replace(&write, |now| config::restored(now, &history, id))
        })
        .await
    }

    /// With the revision that it is from.
    pub async fn text(self: &Arc<Self>, file: File) -> Result<(FileText, String), Failure> {
        self.blocking(move |console| {
            let now = console.reload();
            Ok((console.masker.text(file, &now)?, now.revision.clone()))
        })
        .await?
    }

    /// Like `text`, with nothing hidden. It is refused if the files are no longer at the `expected` revision.
    pub async fn revealed_text(
        self: &Arc<Self>,
        file: File,
        expected: Option<String>,
    ) -> Result<(FileText, String), Failure> {
        self.blocking(move |console| {
            let now = console.reload();
            if expected.is_some_and(|expected| expected != now.revision) {
                return Err(Failure::new(412, Code::Stale));
            }
            Ok((Masker::revealed_text(file, &now)?, now.revision.clone()))
        })
        .await?
    }

    pub async fn save_text(
        self: &Arc<Self>,
        file: File,
        typed: FileText,
        write: Write,
    ) -> Result<Saved, Failure> {
        self.write(move |console| {
            let history = console.store.history();
            console.store.replace(&write, |now| {
                config::retyped(now, &history, &console.masker, file, &typed)
            })
        })
        .await
    }
}
