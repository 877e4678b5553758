//! The one way in which a command changes the files.

use std::fs;
use std::sync::Arc;

use anyhow::Result;
use api::Console;

use super::block_on;
use crate::cli::Files;

/// Does the work, and then reminds MaiBot's watcher if its file has changed, even if the work failed later on.
/// Print after this: a closed pipe ends the command at once.
pub fn with_editor<T>(
    files: &Files,
    work: impl AsyncFnOnce(&Arc<Console>) -> Result<T>,
) -> Result<T> {
    let config = files.paths()?.config;
    let before = fs::read(&config).ok();
    let console = files.editor()?;
    block_on(async {
        let outcome = work(&console).await;
        if fs::read(&config).ok() != before {
            console.remind_maibot().await;
        }
        outcome
    })
}
