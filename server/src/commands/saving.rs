//! The one way in which a command changes the files.

use std::fs;
use std::io::IsTerminal;
use std::sync::Arc;
use std::time::Duration;

use anyhow::{Result, ensure};
use api::Console;
use reqwest::Method;
use tokio::time::timeout;

use super::block_on;
use crate::cli::Files;
use crate::remote::Target;
use crate::words::t;

const RELOAD_WITHIN: Duration = Duration::from_secs(2);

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
        // A running console would notice by itself, but too late for the user's next command.
        if let Ok(running) = Target::of(files).remote() {
            let reload = running.send(Method::POST, "/reload", String::new());
            let _ = timeout(RELOAD_WITHIN, reload).await;
        }
        if fs::read(&config).ok() != before {
            console.remind_maibot().await;
        }
        outcome
    })
}

/// Fails unless the user says yes.
pub fn confirm(question: &str) -> Result<()> {
    ensure!(
        std::io::stdin().is_terminal(),
        t!(
            "nothing was written, since there is no terminal to ask at; give --yes",
            "没有可用于确认的终端，因此未写入任何内容；请加上 --yes"
        )
    );
    eprint!("{question} [y/N] ");
    let mut answer = String::new();
    std::io::stdin().read_line(&mut answer)?;
    let is_agreed = matches!(answer.trim().to_lowercase().as_str(), "y" | "yes");
    ensure!(is_agreed, t!("nothing was written", "未写入任何内容"));
    Ok(())
}
