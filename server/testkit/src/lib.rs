//! A scriptable MCP server for tests: three transports, both protocol eras, and many ways to
//! misbehave.
//!
//! It shares no code with the product, so that the two cannot agree on a mistake. Its one argument
//! is a [`Script`] as JSON.

mod conformance;
mod dispatch;
mod http;
mod script;
mod server;
mod stdio;
mod tools;

pub use crate::script::Script;
use crate::script::append;
use crate::server::Server;

pub fn run() -> std::io::Result<()> {
    let script: Script =
        serde_json::from_str(&std::env::args().nth(1).unwrap_or_else(|| "{}".into()))?;
    append(&script.starts_file, &std::process::id().to_string());
    std::thread::sleep(std::time::Duration::from_millis(script.start_delay_ms));
    let lock = script
        .lock_file
        .as_ref()
        .map(std::fs::File::create)
        .transpose()?;
    if let Some(lock) = &lock {
        lock.try_lock()?;
    }
    let port = script.port;
    let server = Server::new(script);
    let runtime = tokio::runtime::Builder::new_current_thread()
        .enable_all()
        .build()?;
    match port {
        Some(port) => runtime.block_on(http::serve(server, port)),
        None => runtime.block_on(stdio::serve(server)),
    }
}
