//! `connect` and `disconnect`: put a client behind the console, and take that back. They need no running console.

use std::sync::Arc;

use anyhow::{Context, Result, ensure};
use api::{Console, Write};
use clap::Args;
use clap::builder::PossibleValuesParser;
use import::{CLIENTS, Client};
use model::api::{ClientChange, ConnectRequest, Failure};

use super::maibot;
use super::print::{print_file_diffs, print_json, print_text};
use super::saving::{confirm, with_editor};
use crate::cli::Saving;
use crate::words::{say, t};

const MAIBOT: &str = "maibot";

#[derive(Args)]
pub struct Connect {
    #[command(flatten)]
    choice: Choice,
    /// Also move the client's own services into the console
    #[arg(long)]
    move_services: bool,
    /// For maibot: the console's URL as MaiBot reaches it, if that is not this machine's loopback
    #[arg(long, value_name = "URL")]
    address: Option<String>,
}

/// What both commands are told.
#[derive(Args)]
pub struct Choice {
    #[arg(value_parser = client_names())]
    client: String,
    /// Ask nothing
    #[arg(long, short)]
    yes: bool,
    #[command(flatten)]
    saving: Saving,
}

/// How a command speaks of what it does.
struct Wording {
    question: String,
    moved: String,
    left: String,
    done: String,
    /// What is said instead of the question when no file would change. With `None` it is asked all the same.
    needless: Option<String>,
}

pub fn connect(options: &Connect) -> Result<()> {
    let Choice {
        client,
        yes,
        saving,
    } = &options.choice;
    if client == MAIBOT {
        return maibot::connect(&saving.or_last_started()?, *yes, options.address.as_deref());
    }
    ensure!(
        options.address.is_none(),
        t!(
            "only maibot takes --address",
            "只有 maibot 可以使用 --address"
        )
    );
    let Client { id, name, .. } = Client::with_id(client).context("no such client")?;
    let request = ConnectRequest {
        move_services: options.move_services,
    };
    let wording = Wording {
        question: t!("Connect {name}?", "接入 {name}？"),
        moved: t!("Moves to the console", "迁入控制台"),
        left: t!("Stays in the client", "留在客户端"),
        done: t!(
            "Connected {name}. Restart it, and keep the console running.",
            "已接入 {name}。请重启它，并保持控制台运行。"
        ),
        needless: Some(t!(
            "{name} is connected already. Nothing changed.",
            "{name} 已经接入，没有任何改动。"
        )),
    };
    review(&options.choice, &wording, async |console, write| {
        console.connect_client(id, request.clone(), write).await
    })
}

pub fn disconnect(choice: &Choice) -> Result<()> {
    if choice.client == MAIBOT {
        return maibot::disconnect(&choice.saving.or_last_started()?, choice.yes);
    }
    let Client { id, name, .. } = Client::with_id(&choice.client).context("no such client")?;
    let wording = Wording {
        question: t!("Disconnect {name}?", "断开 {name}？"),
        moved: t!("Goes back to the client", "迁回客户端"),
        left: t!("Stays in the console", "留在控制台"),
        done: t!(
            "Disconnected {name}, and revoked its key.",
            "已断开 {name} 并吊销其密钥。"
        ),
        needless: None,
    };
    review(choice, &wording, async |console, write| {
        console.disconnect_client(id, write).await
    })
}

fn client_names() -> PossibleValuesParser {
    PossibleValuesParser::new(
        [MAIBOT]
            .into_iter()
            .chain(CLIENTS.iter().map(|client| client.id)),
    )
}

/// Shows what a change would do, asks, and then makes just that change.
fn review(
    choice: &Choice,
    wording: &Wording,
    change: impl AsyncFn(&Arc<Console>, Write) -> Result<ClientChange, Failure>,
) -> Result<()> {
    let saving = &choice.saving.or_last_started()?;
    let (change, outcome) = with_editor(&saving.files, async |console| {
        let trial = Write {
            dry_run: true,
            ..saving.write()
        };
        let preview = change(console, trial).await?;
        let needless = wording.needless.as_ref().filter(|_| preview.is_empty());
        if !saving.json {
            print_preview(&preview, wording, &saving.files.paths()?);
        }
        if saving.dry_run || needless.is_some() {
            let unwritten = needless
                .cloned()
                .unwrap_or(t!("Nothing was written.", "未写入任何内容。"));
            return Ok((preview, unwritten));
        }
        if !choice.yes {
            confirm(&wording.question)?;
        }
        let as_shown = Write {
            revision: Some(preview.revision),
            ..saving.write()
        };
        let made = change(console, as_shown).await?;
        let config = saving.files.paths()?.config;
        let mut done = t!(
            "{}\nThe console's configuration is {}",
            "{}\n控制台的配置文件是 {}",
            wording.done,
            config.display()
        );
        if let Some(backup) = &made.backup {
            done += &t!(
                "\nIts earlier file is kept at {backup}",
                "\n它原来的文件保存在 {backup}"
            );
        }
        Ok((made, done))
    })?;
    if saving.json {
        print_json(&change);
    } else {
        print_text(&outcome);
    }
    Ok(())
}

fn print_preview(change: &ClientChange, wording: &Wording, paths: &config::Paths) {
    if !change.client_diff.is_empty() {
        print_text(&format!("{}\n{}\n", change.path, change.client_diff));
    }
    print_file_diffs(&change.diff, paths);
    if !change.moved.is_empty() {
        print_text(&format!("{}: {}", wording.moved, change.moved.join(", ")));
    }
    for left in &change.left {
        print_text(&format!(
            "{}: {}. {}",
            wording.left,
            left.name,
            left.why.as_ref().map_or(left.reason.clone(), say)
        ));
    }
    for warning in &change.warnings {
        print_text(&t!("Warning: {}", "警告：{}", say(warning)));
    }
}
