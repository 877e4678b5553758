//! The commands that look at services, or restart one.

use std::time::Duration;

use anyhow::Result;
use clap::Args;
use model::api::{LogLine, ServiceLog, ServiceState, State};
use model::{Choice, Code, printable};
use reqwest::Method;
use serde::Serialize;

use super::block_on;
use super::print::{json_line, print_json, print_table, print_text, time};
use crate::remote::{NoConsole, Target, encode};
use crate::words::{say, t};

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

/// What `restart --json` prints.
#[derive(Serialize)]
struct Restarted<'n> {
    restarted: &'n str,
}

pub fn list(target: &Target) -> Result<()> {
    let asked = target
        .remote()
        .and_then(|remote| block_on(remote.get("/state")));
    let state: State = match asked {
        Err(error) if error.is::<NoConsole>() && target.url.is_none() => from_files(target)?,
        state => state?,
    };
    if target.json {
        print_json(&state);
        return Ok(());
    }
    if state.broken {
        let warning = t!(
            "A file has a fault, so its latest changes are not in effect. Run “mcp-console check”.",
            "有文件存在错误，其最新的修改尚未生效。请运行“mcp-console check”。"
        );
        eprintln!("{warning}");
    }
    print_table(state.services.into_iter().map(|row| {
        let reason = row.progress.or(row.reason);
        let reason = reason.as_ref().or(row.maibot_warnings.first());
        let field = row.field.filter(|field| !field.is_empty());
        let field = field.map(|field| field + ": ").unwrap_or_default();
        let why = field + &reason.map(say).unwrap_or_default();
        [
            row.name,
            row.transport.word().into(),
            state_name(row.state),
            t!("{} tools", "{} 个工具", row.tool_count),
            why,
        ]
    }));
    Ok(())
}

fn state_name(state: ServiceState) -> String {
    match state {
        ServiceState::Connected => t!("connected", "已连接"),
        ServiceState::NotConnected => t!("not_connected", "未连接"),
        ServiceState::Error => t!("error", "连接异常"),
        ServiceState::Disabled => t!("disabled", "已禁用"),
    }
}

pub fn restart(Named { name, target }: &Named) -> Result<()> {
    let path = format!("/services/{}/restart", encode(name));
    block_on(target.remote()?.send(Method::POST, &path, String::new()))?;
    if target.json {
        print_json(&Restarted { restarted: name });
    }
    Ok(())
}

pub fn logs(options: &Logs) -> Result<()> {
    let Named { name, target } = &options.service;
    let remote = target.remote()?;
    let mut last_seen = 0;
    block_on(async {
        loop {
            let path = format!("/services/{}/log?after={last_seen}", encode(name));
            let log: ServiceLog = remote.get(&path).await?;
            for line in &log.lines {
                last_seen = line.number;
                if target.json {
                    json_line(line);
                } else {
                    print_log_line(line);
                }
            }
            if !options.follow {
                return Ok(());
            }
            tokio::time::sleep(Duration::from_millis(300)).await;
        }
    })
}

fn print_log_line(line: &LogLine) {
    let source = line.source.word();
    let text = printable(&line.message.as_ref().map_or(line.text.clone(), say));
    print_text(&format!("{} {source:7} {text}", time(line.at)));
}

fn from_files(target: &Target) -> Result<State> {
    let console = target.files.editor()?;
    console.readable()?;
    let mut state = console.state().state.clone();
    for row in &mut state.services {
        if row.state == ServiceState::NotConnected {
            row.reason.get_or_insert(Code::NoConsole.into());
        }
    }
    Ok(state)
}
