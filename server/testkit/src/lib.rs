//! A scriptable MCP server for tests: three transports, both protocol eras, and many ways to misbehave.
//!
//! It shares no code with the product, so that the two cannot agree on a mistake. Its one argument is a
//! [`Script`] as JSON.

mod conformance;
mod http;
mod server;
mod stdio;
mod tools;

use std::io::Write;
use std::path::PathBuf;

use serde::Deserialize;
use serde_json::Value;

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Script {
    /// Serve streamable HTTP at `/mcp` and SSE at `/sse`, and print the port, instead of using stdio.
    port: Option<u16>,
    /// Speak only 2026-07-28, instead of only the legacy era.
    modern: bool,
    /// Offer the conformance suite's fixtures.
    conformance: bool,
    /// Put before each built-in tool's name.
    prefix: String,
    /// Listed instead of the built-in tools; calling one returns the service's `label` and the tool's name.
    tools: Option<Vec<Value>>,
    /// The same, read from a file at each listing.
    tools_file: Option<PathBuf>,
    label: String,
    page_size: Option<usize>,
    /// The last page leads back to the first.
    repeat_cursor: bool,
    banner: Option<String>,
    start_delay_ms: u64,
    /// Each start appends its process id here.
    starts_file: Option<PathBuf>,
    /// Each call appends its tool's name here.
    calls_file: Option<PathBuf>,
    /// What to do about `server/discover`: "exit" or "ignore".
    on_probe: String,
    /// Outlive EOF and SIGTERM.
    stubborn: bool,
    /// The bearer token that HTTP requests need.
    token: Option<String>,
    /// The status for a session that it does not know; 404 if absent.
    lost_session_status: Option<u16>,
}

pub fn run() -> std::io::Result<()> {
    let script: Script =
        serde_json::from_str(&std::env::args().nth(1).unwrap_or_else(|| "{}".into()))?;
    append(&script.starts_file, &std::process::id().to_string());
    std::thread::sleep(std::time::Duration::from_millis(script.start_delay_ms));
    let (port, server) = (script.port, server::Server::new(script));
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()?;
    match port {
        Some(port) => runtime.block_on(http::serve(server, port)),
        None => runtime.block_on(stdio::serve(server)),
    }
}

fn append(file: &Option<PathBuf>, line: &str) {
    if let Some(path) = file {
        let mut file = std::fs::File::options()
            .append(true)
            .create(true)
            .open(path)
            .expect("the test made this folder");
        file.write_all(format!("{line}\n").as_bytes())
            .expect("the disk has room");
    }
}
