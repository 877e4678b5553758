//! What a system's way of starting programs at login must do.

use std::io::ErrorKind;
use std::path::{Path, PathBuf};
use std::process::{Command, Stdio};

use anyhow::{Context, Result, bail};

use super::launch::Launch;
use crate::words::t;

pub trait Manager {
    /// The file that makes the console start.
    fn entry_path(&self) -> &Path;

    fn entry_text(&self, launch: &Launch) -> Result<String>;

    /// Makes the entry count, once its file is written.
    fn enable(&self) -> Result<()>;

    /// Stops the entry from counting, before its file is removed.
    fn disable(&self) -> Result<()>;

    fn start(&self) -> Result<()>;

    /// Stops the console that the entry started, if it runs. False if this system cannot.
    fn stop(&self) -> Result<bool>;

    /// Where a person finds the console's output.
    fn log_hint(&self, launch: &Launch) -> String;
}

/// Runs one of the system's own programs. A refusal is passed on in its words.
pub fn ask(program: &str, arguments: &[&str]) -> Result<()> {
    let mut command = Command::new(program);
    let output = match command.args(arguments).stdin(Stdio::null()).output() {
        Err(error) if error.kind() == ErrorKind::NotFound => bail!(t!(
            "{program} is not on PATH, so this system's service manager cannot be asked; \
             have your own start-up scripts run `mcp-console serve`",
            "PATH 中没有 {program}，无法使用本系统的服务管理器；请在你自己的启动脚本中运行 `mcp-console serve`"
        )),
        output => output.with_context(|| t!("cannot run {program}", "无法运行 {program}"))?,
    };
    if !output.status.success() {
        let said = String::from_utf8_lossy(&output.stderr);
        let line = arguments.join(" ");
        bail!(t!(
            "`{program} {line}` failed ({}): {}",
            "`{program} {line}` 失败（{}）：{}",
            output.status,
            said.trim()
        ));
    }
    Ok(())
}

/// The folder that a variable names, if it is an absolute path.
pub fn folder_from(variable: &str) -> Option<PathBuf> {
    let folder = PathBuf::from(std::env::var_os(variable)?);
    folder.is_absolute().then_some(folder)
}
