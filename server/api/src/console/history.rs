//! Earlier versions, and the files as text.

use std::sync::Arc;

use config::Snapshot;
use model::api::{Failure, FileDiff, FileText, History, Saved};
use model::{Code, File, Problem};

use super::{Console, Write};
use crate::error::invalid;

impl Console {
    pub async fn history(self: &Arc<Self>) -> Result<History, Failure> {
        self.blocking(|console| {
            console.reload();
            History { versions: console.store.history().versions() }
        })
        .await
    }

    /// What a version changed.
    pub async fn version_diff(self: &Arc<Self>, id: u64) -> Result<Vec<FileDiff>, Failure> {
        self.blocking(move |console| {
            let (version, before) = console.version(id)?;
            Ok(console.masker.diff(&before.unwrap_or_default(), &version))
        })
        .await?
    }

    pub async fn restore(self: &Arc<Self>, id: u64, write: Write) -> Result<Saved, Failure> {
        self.write(move |console| {
            console.store.replace(&write, |now| {
                let is_undo = console.store.history().versions().get(1).is_some_and(|previous| previous.id == id);
                config::restored(now, &console.version(id)?.0, is_undo)
            })
        })
        .await
    }

    /// With the revision that it is from.
    pub async fn text(self: &Arc<Self>, file: File) -> Result<(FileText, String), Failure> {
        self.blocking(move |console| {
            let now = console.store.current()?;
            Ok((FileText { text: console.masker.text(file, &now).to_owned() }, now.revision.clone()))
        })
        .await?
    }

    pub async fn save_text(self: &Arc<Self>, file: File, edited: String, write: Write) -> Result<Saved, Failure> {
        self.write(move |console| {
            console.store.replace(&write, |now| {
                if edited == console.masker.text(file, now) && now.is_readable() {
                    return Ok(now.clone());
                }
                let unknown = || invalid(vec![Problem::new(file, "", Code::MaskUnknown)]);
                config::retyped(now, file, &console.masker.unmask_text(file, now, &edited).ok_or_else(unknown)?)
            })
        })
        .await
    }

    fn version(&self, id: u64) -> Result<(Snapshot, Option<Snapshot>), Failure> {
        self.store.history().step(id).ok_or_else(|| Failure::new(404, Code::NoSuchVersion.with("id", id)))
    }
}
