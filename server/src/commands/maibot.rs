//! `connect maibot` and `disconnect maibot`. They need no running console.

use std::sync::Arc;

use anyhow::Result;
use api::{Console, Write};
use model::Message;
use model::api::{Failure, RoutingStatus, Saved};
use serde::Serialize;

use super::block_on;
use super::print::{print_file_diffs, print_json, print_text};
use super::saving::{confirm, with_editor};
use crate::cli::Saving;
use crate::remote::Target;

/// One of the two commands, apart from the change that it makes.
struct Step<'s> {
    saving: &'s Saving,
    asks: Option<&'static str>,
    /// These are printed after the diff.
    notes: String,
    not_honoured: Vec<Message>,
    done: &'static str,
}

#[derive(Serialize)]
struct Report<'r> {
    #[serde(flatten)]
    saved: Saved,
    not_honoured: &'r [Message],
}

pub fn connect(saving: &Saving, yes: bool, address: Option<&str>) -> Result<()> {
    let status = status(saving)?;
    let notes = match address {
        Some(_) => String::new(),
        None => format!(
            "MaiBot will look for the console at {}. If it runs in Docker or on another machine, give --address.",
            status.address
        ),
    };
    let step = Step {
        saving,
        asks: (!yes).then_some("Route MaiBot through the console?"),
        notes,
        not_honoured: Vec::new(),
        done: "MaiBot is routed through the console, and has its tools only while that runs.",
    };
    step.take(async |console, write| {
        let address = address.map(str::to_owned);
        console.route_maibot(address, write).await
    })
}

pub fn disconnect(saving: &Saving, yes: bool) -> Result<()> {
    let not_honoured = status(saving)?.not_honoured;
    let lines = not_honoured.iter().map(|line| format!("\n- {line}"));
    let notes = match lines.collect::<String>().as_str() {
        "" => String::new(),
        lines => format!("What MaiBot will not honour:{lines}"),
    };
    let step = Step {
        saving,
        asks: (!yes).then_some("Move the services back to MaiBot's file?"),
        notes,
        not_honoured,
        done: "MaiBot connects to its services by itself again, and its key is revoked.",
    };
    step.take(async |console, write| console.unroute_maibot(write).await)
}

/// Only a running console knows which services redirect or need a sign-in.
fn status(saving: &Saving) -> Result<RoutingStatus> {
    let target = Target {
        files: saving.files.clone(),
        url: None,
        json: false,
    };
    let asked = target
        .remote()
        .and_then(|remote| block_on(remote.get("/maibot")));
    asked.or_else(|_| Ok(saving.files.editor()?.routing()))
}

impl Step<'_> {
    /// Shows what the change would do, asks, and then makes just that change.
    fn take(
        &self,
        change: impl AsyncFn(&Arc<Console>, Write) -> Result<Saved, Failure>,
    ) -> Result<()> {
        let saving = self.saving;
        let paths = saving.files.paths()?;
        let (saved, outcome) = with_editor(&saving.files, async |console| {
            let trial = Write {
                dry_run: true,
                ..saving.write()
            };
            let preview = change(console, trial).await?;
            if preview.diff.is_empty() {
                return Ok((preview, "MaiBot is routed already. Nothing changed."));
            }
            if !saving.json {
                print_file_diffs(&preview.diff, &paths);
                print_text(&self.notes);
            }
            if saving.dry_run {
                return Ok((preview, "Nothing was written."));
            }
            self.asks.map_or(Ok(()), confirm)?;
            let as_shown = Write {
                revision: Some(preview.revision),
                ..saving.write()
            };
            Ok((change(console, as_shown).await?, self.done))
        })?;
        if saving.json {
            let not_honoured = &self.not_honoured;
            print_json(&Report {
                saved,
                not_honoured,
            });
        } else {
            print_text(outcome);
        }
        Ok(())
    }
}
