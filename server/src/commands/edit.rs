//! The commands that change the files. They need no running console.

use std::sync::Arc;

use anyhow::{Context, Result};
use api::{Console, Pick, Write};
use clap::Args;
use model::api::{Failure, Saved, Version};
use model::{Choice, Code, File};
use serde_json::{Value, json};

use super::{block_on, from_terminal, print_json, print_table, print_text};
use crate::cli::Files;

#[derive(Args)]
pub struct Saving {
    #[command(flatten)]
    files: Files,
    /// Show the diff, and write nothing
    #[arg(long)]
    dry_run: bool,
    /// Print JSON
    #[arg(long)]
    json: bool,
}

#[derive(Args)]
pub struct Named {
    name: String,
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

pub fn add(
    Add {
        name,
        url,
        transport,
        env,
        header,
        disabled,
        saving,
        command,
    }: Add,
) -> Result<()> {
    let transport = transport.unwrap_or_else(|| {
        if url.is_some() {
            "streamable_http"
        } else {
            "stdio"
        }
        .into()
    });
    let (program, args) = command
        .split_first()
        .map_or(("", &[][..]), |(program, args)| (program, args));
    let service = json!({
        "name": name, "enabled": !disabled, "transport": transport, "command": program, "args": args,
        "env": Value::from_iter(env), "url": url.unwrap_or_default(), "headers": Value::from_iter(header),
    });
    saving.run(async |console, write| Ok(console.add_service(service, write).await?))
}

pub fn switch(Named { name, saving }: Named, enabled: bool) -> Result<()> {
    saving.run(async |console, write| {
        Ok(console
            .patch_service(Pick::Name(name), json!({"enabled": enabled}), write)
            .await?)
    })
}

pub fn remove(Named { name, saving }: Named) -> Result<()> {
    saving.run(async |console, write| {
        Ok(console
            .remove_service(Pick::Name(name), false, write)
            .await?)
    })
}

pub fn undo(Undo { version, saving }: Undo) -> Result<()> {
    saving.run(async |console, write| {
        let id = match version {
            Some(id) => id,
            None => last_different(console)
                .await?
                .context("there is nothing to undo")?,
        };
        Ok(console.restore(id, write).await?)
    })
}

pub fn history(options: &History) -> Result<()> {
    let console = options.files.editor()?;
    block_on(async {
        match options.version {
            Some(id) if options.json => print_json(&console.version_diff(id).await?),
            Some(id) => console
                .version_diff(id)
                .await?
                .iter()
                .for_each(|diff| print_text(&diff.text)),
            None if options.json => print_json(&console.history().await?),
            None => print_table(console.history().await?.versions.iter().map(row)),
        }
        Ok(())
    })
}

fn row(version: &Version) -> [String; 4] {
    let summary: Vec<_> = version.summary.iter().map(ToString::to_string).collect();
    [
        version.id.to_string(),
        super::print::time(version.at),
        version.origin.word().into(),
        summary.join("; "),
    ]
}

/// Versions that differ only in keys or outside `[mcp]` have nothing to restore.
async fn last_different(console: &Arc<Console>) -> Result<Option<u64>, Failure> {
    for version in console.history().await?.versions {
        match console
            .restore(
                version.id,
                Write {
                    dry_run: true,
                    ..from_terminal()
                },
            )
            .await
        {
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

impl Saving {
    fn run(&self, save: impl AsyncFnOnce(&Arc<Console>, Write) -> Result<Saved>) -> Result<()> {
        let console = self.files.editor()?;
        block_on(async {
            let saved = save(
                &console,
                Write {
                    dry_run: self.dry_run,
                    ..from_terminal()
                },
            )
            .await?;
            match &saved.diff[..] {
                _ if self.json => print_json(&saved),
                [] => println!("Nothing changed."),
                diffs => diffs.iter().for_each(|diff| print_text(&diff.text)),
            }
            if !self.dry_run && saved.diff.iter().any(|diff| diff.file == File::Config) {
                console.remind_maibot().await;
            }
            Ok(())
        })
    }
}
