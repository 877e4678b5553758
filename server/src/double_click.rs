//! What the program does on Windows when it is given no arguments, as by a double click.

use std::env;
use std::net::{Ipv4Addr, TcpListener};
use std::ops::Range;
use std::process::ExitCode;

use anyhow::{Result, ensure};
use clap::Parser;

use crate::cli::Files;
use crate::commands::{Cli, Command};
use crate::running;
use crate::words::t;

const USUAL_PORTS: Range<u16> = 8741..8761;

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
    if running::address(&data).is_some() {
        return Ok(Cli::parse_from(["mcp-console", "open"]).command);
    }
    let listen = format!("127.0.0.1:{}", free_port(running::last_port(&data)));
    Ok(Cli::parse_from(["mcp-console", "serve", "--open", "--listen", &listen]).command)
}

/// Agents know the port that it last had, so that one comes first.
fn free_port(last: Option<u16>) -> u16 {
    let is_free = |port: &u16| TcpListener::bind((Ipv4Addr::LOCALHOST, *port)).is_ok();
    let mut ports = last.into_iter().chain(USUAL_PORTS);
    ports.find(is_free).unwrap_or(USUAL_PORTS.start)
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_last_port_is_kept_unless_it_is_taken() {
        let other_program = TcpListener::bind((Ipv4Addr::LOCALHOST, 0)).unwrap();
        let last = other_program.local_addr().unwrap().port();
        assert!(USUAL_PORTS.contains(&free_port(Some(last))));
        drop(other_program);
        assert_eq!(free_port(Some(last)), last);
    }
}
