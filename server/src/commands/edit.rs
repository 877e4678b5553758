//! The commands that change the files. They need no running console.

use std::sync::Arc;

use anyhow::{Context, Result};
use api::{Console, Pick, Write};
use clap::Args;
use model::api::{Failure, FileDiff, Saved, Version};
use model::forms::ServiceForm;
use model::{Choice, Code, Service, ServiceSettings, Transport};

use super::block_on;
use super::print::{print_file_diffs, print_json, print_table, print_text, time};
use super::saving::with_editor;
use crate::cli::{Files, Saving};
use crate::words::{say, t};

#[derive(Args)]
pub struct Named {
    name: String,
    #[command(flatten)]
    saving: Saving,
}

#[derive(Args)]
pub struct Switch {
    #[arg(value_name = "NAME", required_unless_present = "all")]
    names: Vec<String>,
    /// Every service in the file
    #[arg(long, conflicts_with = "names")]
    all: bool,
    #[command(flatten)]
    saving: Saving,
}

#[derive(Args)]
pub struct Add {
    name: String,
    /// A remote service's URL
    #[arg(long, required_unless_present = "command", conflicts_with = "command")]
    url: Option<String>,
    /// [default: streamable_http with --url, else stdio]
    #[arg(long, value_parser = ["stdio", "streamable_http", "sse"])]
    transport: Option<String>,
    /// May be repeated
    #[arg(long, value_name = "NAME=VALUE", value_parser = pair)]
    env: Vec<(String, String)>,
    /// May be repeated
    #[arg(long, value_name = "NAME=VALUE", value_parser = pair)]
    header: Vec<(String, String)>,
    #[arg(long)]
    disabled: bool,
    #[command(flatten)]
    saving: Saving,
    /// A local service's command and its arguments
    #[arg(last = true)]
    command: Vec<String>,
}

#[derive(Args)]
pub struct Undo {
    /// A version from `history` [default: the one before the last change]
    version: Option<u64>,
    #[command(flatten)]
    saving: Saving,
}

#[derive(Args)]
pub struct History {
    /// Show what this version changed
    version: Option<u64>,
    #[command(flatten)]
    files: Files,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

pub fn add(options: Add) -> Result<()> {
    let usual = if options.url.is_some() {
        Transport::StreamableHttp
    } else {
        Transport::Stdio
    };
    let given = options.transport.as_deref().and_then(Transport::from_word);
    let mut words = options.command.into_iter();
    let service = Service {
        name: options.name,
        enabled: !options.disabled,
        transport: given.unwrap_or(usual),
        command: words.next().unwrap_or_default(),
        args: words.collect(),
        env: options.env.into_iter().collect(),
        url: options.url.unwrap_or_default(),
        headers: options.header.into_iter().collect(),
        ..Service::default()
    };
    let form = serde_json::to_value(ServiceForm::new(service, ServiceSettings::default()))?;
    save(&options.saving, async |console, write| {
        Ok(console.add_service(form, write).await?)
    })
}

pub fn switch(Switch { names, all, saving }: Switch, enabled: bool) -> Result<()> {
    let names = (!all).then_some(names);
    save(&saving, async |console, write| {
        Ok(console.switch_services(names, enabled, write).await?)
    })
}

pub fn remove(Named { name, saving }: Named) -> Result<()> {
    let pick = Pick::Name(name);
    save(&saving, async |console, write| {
        Ok(console.remove_service(pick, false, write).await?)
    })
}

pub fn undo(Undo { version, saving }: Undo) -> Result<()> {
    save(&saving, async |console, write| {
        let id = match version {
            Some(id) => id,
            None => last_different(console, &write)
                .await?
                .context(t!("there is nothing to undo", "没有可以撤销的修改"))?,
        };
        Ok(console.restore(id, write).await?)
    })
}

pub fn history(options: &History) -> Result<()> {
    let console = options.files.editor()?;
    block_on(async {
        match options.version {
            Some(id) if options.json => print_json(&console.version_diff(id).await?),
            Some(id) => print_diffs(&console.version_diff(id).await?),
            None if options.json => print_json(&console.history().await?),
            None => print_table(console.history().await?.versions.iter().map(row)),
        }
        Ok(())
    })
}

fn row(version: &Version) -> [String; 4] {
    let summary: Vec<_> = version.summary.iter().map(say).collect();
    [
        version.id.to_string(),
        time(version.at),
        match &version.by {
            Some(by) => format!("{} {by}", version.origin.word()),
            None => version.origin.word().into(),
        },
        summary.join("; "),
    ]
}

/// Versions that differ only in keys or outside `[mcp]` have nothing to restore.
async fn last_different(console: &Arc<Console>, write: &Write) -> Result<Option<u64>, Failure> {
    let trial = Write {
        dry_run: true,
        ..write.clone()
    };
    for version in console.history().await?.versions {
        match console.restore(version.id, trial.clone()).await {
            Ok(saved) if saved.diff.is_empty() => {}
            Ok(_) => return Ok(Some(version.id)),
            Err(failure) if failure.reason.code == Code::VersionNotRestorable => {}
            Err(failure) => return Err(failure),
        }
    }
    Ok(None)
}

fn pair(text: &str) -> Result<(String, String), &'static str> {
    text.split_once('=')
        .map(|(name, value)| (name.into(), value.into()))
        .ok_or("expected NAME=VALUE")
}

/// Makes a change, and prints what it did.
fn save(
    saving: &Saving,
    change: impl AsyncFnOnce(&Arc<Console>, Write) -> Result<Saved>,
) -> Result<()> {
    let paths = saving.files.paths()?;
    let saved = with_editor(&saving.files, async |console| {
        change(console, saving.write()).await
    })?;
    if saving.json {
        print_json(&saved);
    } else if saved.diff.is_empty() {
        println!("{}", t!("Nothing changed.", "没有任何改动。"));
    } else {
        print_file_diffs(&saved.diff, &paths);
    }
    Ok(())
}

fn print_diffs(diffs: &[FileDiff]) {
    for diff in diffs {
        print_text(&diff.text);
    }
}
