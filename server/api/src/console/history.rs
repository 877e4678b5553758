//! Earlier versions, and the files as text.

use std::sync::Arc;

use config::Masker;
use model::File;
use model::api::{Failure, FileDiff, FileText, History, Saved};

use super::routing_key::with_key_following;
use super::{AtRevision, Console, Write};
use crate::error::config_failure;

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
            let (before, version) = console.store.history().step(id).map_err(config_failure)?;
            Ok(console.masker.diff(&before, &version))
        })
        .await?
    }

    pub async fn restore(self: &Arc<Self>, id: u64, write: Write) -> Result<Saved, Failure> {
        self.write(move |console| {
            let history = console.store.history();
            console.store.replace(&write, |now| {
                let restored = config::restored(now, &history, id)?;
                Ok(with_key_following(
                    now,
                    restored,
                    &history.files_of(id, now)?,
                )?)
            })
        })
        .await
    }

    /// A file as the editor shows it, with masks for its secrets.
    pub async fn text(self: &Arc<Self>, file: File) -> Result<AtRevision<FileText>, Failure> {
        self.blocking(move |console| {
            let now = console.reload();
            let text = console.masker.text(file, &now).map_err(config_failure)?;
            Ok(AtRevision::new(text, &now))
        })
        .await?
    }

    /// Like `text`, with nothing hidden. It is refused if the files are no longer at the `expected` revision.
    pub async fn revealed_text(
        self: &Arc<Self>,
        file: File,
        expected: Option<String>,
    ) -> Result<AtRevision<FileText>, Failure> {
        self.blocking(move |console| {
            let now = console.reload();
            now.require_revision(expected.as_deref())
                .map_err(config_failure)?;
            let text = Masker::revealed_text(file, &now).map_err(config_failure)?;
            Ok(AtRevision::new(text, &now))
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
                Ok(config::retyped(
                    now,
                    &history,
                    &console.masker,
                    file,
                    &typed,
                )?)
            })
        })
        .await
    }
}
