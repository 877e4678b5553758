//! What the program does on Windows when it is given no arguments, as by a double click.

use std::env;
use std::process::ExitCode;

use anyhow::{Result, ensure};
use clap::Parser;

use crate::cli::Files;
use crate::commands::{Cli, Command};
use crate::running;
use crate::words::t;

pub fn is_how_it_started() -> bool {
    cfg!(windows) && env::args_os().len() == 1
}

/// Serves this folder's files, or opens the console that already does.
pub fn command() -> Result<Command> {
    // Explorer runs a program inside a zip from a folder that is deleted afterwards.
    ensure!(
        !env::current_exe()?.starts_with(env::temp_dir()),
        t!(
            "unpack the zip first: copy mcp-console.exe into MaiBot's folder, or any other, and start it there",
            "请先解压：把 mcp-console.exe 复制到麦麦的文件夹（或任意文件夹），再双击启动"
        )
    );
    let data = Files::default().without_search().data_path()?;
    let words: &[&str] = match running::address(&data) {
        Some(_) => &["mcp-console", "open"],
        None => &["mcp-console", "serve", "--open"],
    };
    Ok(Cli::parse_from(words).command)
}

/// The window closes with the program, and would take the explanation with it.
pub fn wait_if_failed(code: ExitCode) {
    if code != ExitCode::SUCCESS {
        eprintln!(
            "{}",
            t!("Press Enter to close this window.", "按回车键关闭此窗口。")
        );
        let _ = std::io::stdin().read_line(&mut String::new());
    }
}
