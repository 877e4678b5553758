//! The commands that look at services, or restart one.

use std::time::Duration;

use anyhow::Result;
use clap::Args;
use model::api::{ServiceLog, ServiceState, State};
use model::{Choice, Code, printable};
use reqwest::Method;
use serde_json::json;

use super::print::{json_line, time};
use super::{block_on, print_json, print_table, print_text};
use crate::remote::{NoConsole, Target, encode};

#[derive(Args)]
pub struct Named {
    name: String,
    #[command(flatten)]
    target: Target,
}

#[derive(Args)]
pub struct Logs {
    /// Keep printing new lines
    #[arg(short, long)]
    follow: bool,
    #[command(flatten)]
    service: Named,
}

pub fn list(target: &Target) -> Result<()> {
    let state: State = match target
        .remote()
        .and_then(|remote| block_on(remote.get("/state")))
    {
        Err(error) if error.is::<NoConsole>() && target.url.is_none() => from_files(target)?,
        state => state?,
    };
    if target.json {
        print_json(&state);
        return Ok(());
    }
    print_table(state.services.into_iter().map(|row| {
        let why = row
            .error
            .or(row.reason.map(|reason| reason.to_string()))
            .unwrap_or_default();
        [
            row.name,
            row.transport.word().into(),
            row.state.word().into(),
            format!("{} tools", row.tool_count),
            why,
        ]
    }));
    Ok(())
}

pub fn restart(Named { name, target }: &Named) -> Result<()> {
    block_on(target.remote()?.send(
        Method::POST,
        &format!("/services/{}/restart", encode(name)),
        String::new(),
    ))?;
    if target.json {
        print_json(&json!({"restarted": name}));
    }
    Ok(())
}

pub fn logs(
    Logs {
        follow,
        service: Named { name, target },
    }: &Logs,
) -> Result<()> {
    let (remote, mut after) = (target.remote()?, 0);
    block_on(async {
        loop {
            for line in remote
                .get::<ServiceLog>(&format!("/services/{}/log?after={after}", encode(name)))
                .await?
                .lines
            {
                after = line.number;
                match target.json {
                    true => json_line(&line),
                    false => print_text(&format!(
                        "{} {:7} {}",
                        time(line.at),
                        line.source.word(),
                        printable(&line.text)
                    )),
                }
            }
            if !follow {
                return Ok(());
            }
            tokio::time::sleep(Duration::from_millis(300)).await;
        }
    })
}

fn from_files(target: &Target) -> Result<State> {
    let console = target.files.editor()?;
    console.readable()?;
    let mut state = console.state().state.clone();
    for row in state
        .services
        .iter_mut()
        .filter(|row| row.state == ServiceState::NotConnected)
    {
        row.reason.get_or_insert(Code::NoConsole.into());
    }
    Ok(state)
}
