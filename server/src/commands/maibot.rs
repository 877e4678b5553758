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
use crate::words::{say, t};

/// One of the two commands, apart from the change that it makes.
struct Step<'s> {
    saving: &'s Saving,
    asks: Option<String>,
    /// These are printed after the diff.
    notes: String,
    not_honoured: Vec<Message>,
    done: String,
}

#[derive(Serialize)]
struct Report<'r> {
    #[serde(flatten)]
    saved: Saved,
    not_honoured: &'r [Message],
}

pub fn connect(saving: &Saving, yes: bool, address: Option<&str>) -> Result<()> {
    let notes = match address {
        Some(_) => String::new(),
        None => t!(
            "If MaiBot runs in Docker or on another machine, give --address.",
            "如果麦麦运行在 Docker 或另一台机器上，请指定 --address。"
        ),
    };
    let step = Step {
        saving,
        asks: (!yes).then_some(t!(
            "Route MaiBot through the console?",
            "让麦麦经由控制台连接？"
        )),
        notes,
        not_honoured: Vec::new(),
        done: t!(
            "MaiBot is routed through the console, and has its tools only while that runs.",
            "麦麦已改为经由控制台连接；只有控制台运行时它才能使用工具。"
        ),
    };
    step.take(async |console, write| {
        let address = address.map(str::to_owned);
        console.route_maibot(address, write).await
    })
}

pub fn disconnect(saving: &Saving, yes: bool) -> Result<()> {
    let not_honoured = status(saving)?.not_honoured;
    let lines = not_honoured.iter().map(|line| format!("\n- {}", say(line)));
    let notes = match lines.collect::<String>().as_str() {
        "" => String::new(),
        lines => t!(
            "What MaiBot will not honour:{lines}",
            "以下内容对麦麦不再生效：{lines}"
        ),
    };
    let step = Step {
        saving,
        asks: (!yes).then_some(t!(
            "Move the services back to MaiBot's file?",
            "把服务移回麦麦的配置文件？"
        )),
        notes,
        not_honoured,
        done: t!(
            "MaiBot connects to its services by itself again, and its key is revoked.",
            "麦麦已恢复自行连接服务，它的密钥已被吊销。"
        ),
    };
    step.take(async |console, write| console.unroute_maibot(write).await)
}

/// Only a running console knows which services redirect or need a sign-in.
fn status(saving: &Saving) -> Result<RoutingStatus> {
    let target = Target::of(&saving.files);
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
                return Ok((
                    preview,
                    t!(
                        "MaiBot is routed already. Nothing changed.",
                        "麦麦已经经由控制台连接，没有任何改动。"
                    ),
                ));
            }
            if !saving.json {
                print_file_diffs(&preview.diff, &paths);
                print_text(&self.notes);
            }
            if saving.dry_run {
                return Ok((preview, t!("Nothing was written.", "未写入任何内容。")));
            }
            self.asks.as_deref().map_or(Ok(()), confirm)?;
            let as_shown = Write {
                revision: Some(preview.revision),
                ..saving.write()
            };
            Ok((change(console, as_shown).await?, self.done.clone()))
        })?;
        if saving.json {
            let not_honoured = &self.not_honoured;
            print_json(&Report {
                saved,
                not_honoured,
            });
        } else {
            print_text(&outcome);
        }
        Ok(())
    }
}
