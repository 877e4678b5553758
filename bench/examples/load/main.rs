//! A closed-loop MCP client that verifies every reply and prints one JSON object.
//!
//! Usage: load MODE (--url URL [--token T] [--legacy-sse | --modern] | --stdio PROGRAM [ARG...])
//!
//!   call       call each --tool (comma-separated) with a unique text of --bytes, on each of --connections
//!   list       list tools, expecting --tools benchmark tools, on each of --connections
//!   wait-list  retry until --tools benchmark tools are listed; print the echo tools' names
//!   wait-call  retry until one call to --tool succeeds
//!
//! Every mode stops after --seconds or --max-calls per connection. `--stdio` must come last.

mod http;
mod session;

use std::io;
use std::sync::Barrier;
use std::time::{Duration, Instant};

use session::Session;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

const REPLY_TIMEOUT: Duration = Duration::from_secs(3);
const RETRY_PAUSE: Duration = Duration::from_millis(5);

struct Options {
    mode: String,
    host: String,
    path: String,
    token: Option<String>,
    legacy_sse: bool,
    stdio: Vec<String>,
    modern: bool,
    /// Called in turn.
    tool: Vec<String>,
    tools: usize,
    bytes: usize,
    /// The text has a line break after about this many bytes; 0 means none.
    line: usize,
    connections: usize,
    max_calls: usize,
    duration: Duration,
}

impl Options {
    fn from_args() -> Result<Self> {
        let args: Vec<String> = std::env::args().skip(1).collect();
        let split = args
            .iter()
            .position(|a| a == "--stdio")
            .unwrap_or(args.len());
        let (own, stdio) = args.split_at(split);
        let flag = |name: &str| own.iter().skip_while(|a| *a != name).nth(1).cloned();
        let number = |name, default| flag(name).map_or(Ok(default), |v| v.parse());
        let url = flag("--url").unwrap_or_default();
        let url = url.trim_start_matches("http://");
        let (host, path) = url.split_once('/').unwrap_or((url, ""));
        Ok(Self {
            mode: own.first().ok_or("missing mode")?.clone(),
            host: host.into(),
            path: format!("/{path}"),
            token: flag("--token"),
            legacy_sse: own.iter().any(|a| a == "--legacy-sse"),
            stdio: stdio.iter().skip(1).cloned().collect(),
            modern: own.iter().any(|a| a == "--modern"),
            tool: flag("--tool")
                .unwrap_or("bench_echo".into())
                .split(',')
                .map(String::from)
                .collect(),
            tools: number("--tools", 1)?,
            bytes: number("--bytes", 100)?,
            line: number("--line", 0)?,
            connections: number("--connections", 1)?,
            max_calls: number("--max-calls", 2_000_000)?,
            duration: Duration::from_secs_f64(flag("--seconds").map_or(Ok(2.0), |v| v.parse())?),
        })
    }
}

#[derive(Default)]
struct Tally {
    latencies: Vec<Duration>,
    errors: usize,
    first_error: Option<String>,
    echo_tools: Vec<String>,
    elapsed: Duration,
}

/// Drives one connection. After a failed request it continues in a new session.
fn drive(options: &Options, connection: usize, ready: &Barrier) -> Tally {
    let waiting = options.mode.starts_with("wait-");
    let mut sentence = "the quick brown fox jumps over the lazy dog ".to_owned();
    if options.line > 0 {
        sentence.truncate(options.line);
        sentence += "\\n";
    }
    let filler = sentence.repeat(options.bytes / sentence.len() + 1);
    let owner = format!("{}-{connection}", std::process::id());
    let mut tally = Tally::default();
    let mut session = if waiting {
        None
    } else {
        Session::open(options).ok()
    };
    ready.wait();
    let start = Instant::now();
    for n in 0..options.max_calls {
        if start.elapsed() >= options.duration || (waiting && !tally.latencies.is_empty()) {
            break;
        }
        let mut attempt = || -> Result<Duration> {
            let mut live = session.take().map_or_else(|| Session::open(options), Ok)?;
            if options.mode.ends_with("call") {
                let mut text = format!("{owner}-{n} ");
                text += filler[..options.bytes.saturating_sub(text.len())].trim_end_matches('\\');
                let elapsed = live.call(&text)?;
                session = Some(live);
                return Ok(elapsed);
            }
            let (mut names, elapsed) = live.list()?;
            session = Some(live);
            if names.len() != options.tools {
                return Err(format!("{} of {} tools listed", names.len(), options.tools).into());
            }
            names.retain(|name| name.ends_with("bench_echo"));
            tally.echo_tools = names;
            Ok(elapsed)
        };
        match attempt() {
            Ok(elapsed) => tally.latencies.push(elapsed),
            Err(error) => {
                tally.errors += 1;
                tally
                    .first_error
                    .get_or_insert_with(|| match error.downcast_ref::<io::Error>() {
                        Some(e) if e.kind() == io::ErrorKind::WouldBlock => "timed out".into(),
                        _ => error.to_string(),
                    });
                std::thread::sleep(RETRY_PAUSE);
            }
        }
    }
    tally.elapsed = start.elapsed();
    tally
}

fn main() -> Result<()> {
    let options = &Options::from_args()?;
    if !["call", "list", "wait-call", "wait-list"].contains(&options.mode.as_str()) {
        return Err("mode must be call, list, wait-call or wait-list".into());
    }
    let ready = &Barrier::new(options.connections);
    let mut all = Tally::default();
    std::thread::scope(|scope| {
        let threads: Vec<_> = (0..options.connections)
            .map(|n| scope.spawn(move || drive(options, n, ready)))
            .collect();
        for thread in threads {
            let tally = thread.join().expect("a connection panicked");
            all.latencies.extend(tally.latencies);
            all.errors += tally.errors;
            all.first_error = all.first_error.take().or(tally.first_error);
            all.echo_tools = tally.echo_tools;
            all.elapsed = all.elapsed.max(tally.elapsed);
        }
    });
    all.latencies.sort();
    let calls = all.latencies.len();
    let percentile = |p: usize| match all
        .latencies
        .get((calls * p / 100).min(calls.saturating_sub(1)))
    {
        Some(latency) => format!("{:.4}", latency.as_secs_f64() * 1e3),
        None => "null".into(),
    };
    let first_error = all.first_error.as_deref().unwrap_or("");
    println!(
        concat!(
            r#"{{"calls":{},"calls_per_s":{:.1},"p50_ms":{},"p99_ms":{},"max_ms":{},"#,
            r#""errors":{},"first_error":{:?},"echo_tools":{:?}}}"#,
        ),
        calls,
        calls as f64 / all.elapsed.as_secs_f64(),
        percentile(50),
        percentile(99),
        percentile(100),
        all.errors,
        first_error.replace(|c| !matches!(c, ' '..='~'), " "),
        all.echo_tools,
    );
    Ok(())
}
