//! How a test wants the server to behave.

use std::io::Write;
use std::path::PathBuf;

use serde::Deserialize;
use serde_json::{Map, Value};

#[derive(Default, Deserialize)]
#[serde(default, deny_unknown_fields)]
pub struct Script {
    /// Serve streamable HTTP at `/mcp` and SSE at `/sse`, and print the port, instead of using
    /// stdio.
    pub(crate) port: Option<u16>,
    /// Speak only 2026-07-28, instead of only the legacy era.
    pub(crate) modern: bool,
    /// With `modern`, accept `initialize` as well.
    pub(crate) initializes: bool,
    /// Offer the conformance suite's fixtures.
    pub(crate) conformance: bool,
    /// Put before each built-in tool's name.
    pub(crate) prefix: String,
    /// Listed instead of the built-in tools; calling one returns the service's `label` and the
    /// tool's name.
    pub(crate) tools: Option<Vec<Value>>,
    /// The same, read from a file at each listing.
    pub(crate) tools_file: Option<PathBuf>,
    pub(crate) label: String,
    pub(crate) page_size: Option<usize>,
    /// The last page leads back to the first.
    pub(crate) repeat_cursor: bool,
    pub(crate) banner: Option<String>,
    pub(crate) start_delay_ms: u64,
    /// Each start appends its process id here.
    pub(crate) starts_file: Option<PathBuf>,
    /// Each call appends its tool's name here.
    pub(crate) calls_file: Option<PathBuf>,
    /// What to do about `server/discover`: "exit" or "ignore".
    pub(crate) on_probe: String,
    /// Requests with these methods are never answered.
    pub(crate) ignores: Vec<String>,
    /// The result for each of these methods.
    pub(crate) results: Map<String, Value>,
    /// Declared besides the usual capabilities.
    pub(crate) capabilities: Map<String, Value>,
    pub(crate) instructions: Option<String>,
    /// Send numeric ids back as strings.
    pub(crate) quotes_ids: bool,
    /// Exit at once if another process has locked this file.
    pub(crate) lock_file: Option<PathBuf>,
    /// Outlive EOF and SIGTERM.
    pub(crate) stubborn: bool,
    /// The bearer token that HTTP requests need.
    pub(crate) token: Option<String>,
    /// The status for a session that it does not know; 404 if absent.
    pub(crate) lost_session_status: Option<u16>,
}

pub fn append(file: &Option<PathBuf>, line: &str) {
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
