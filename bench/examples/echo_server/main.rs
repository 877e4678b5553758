//! An MCP server whose tools all return their `text` argument.
//!
//! Usage: echo_server [--tools N] [--prefix P] [--linger SECONDS] [--port PORT]
//!
//! The tools are `<P>bench_tool_01`, `<P>bench_tool_02`, ... and, last, `<P>bench_echo`.
//! `--linger` keeps the process alive after stdin closes, like a server with a timer running.
//! `--port` serves streamable HTTP at `/mcp` and SSE at `/sse` instead of stdio.

mod http;

use std::io::{self, BufRead, BufReader, BufWriter, Write};
use std::time::Duration;

use mcp_console_bench as json;

const VERSIONS: [&str; 4] = ["2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"];

fn flag(name: &str) -> Option<String> {
    std::env::args().skip_while(|arg| arg != name).nth(1)
}

fn tool_definition(name: &str) -> String {
    format!(
        concat!(
            r#"{{"name":"{0}","description":"Returns the given text unchanged. Use {0} to check "#,
            r#"that the server is reachable and that arguments arrive intact.","inputSchema":"#,
            r#"{{"type":"object","properties":{{"text":{{"type":"string","description":"The text "#,
            r#"to send back."}},"format":{{"type":"string","enum":["plain","markdown"],"#,
            r#""description":"How to present the text."}},"limit":{{"type":"integer","minimum":1,"#,
            r#""description":"Largest number of lines wanted."}}}},"required":["text"]}}}}"#,
        ),
        name
    )
}

fn answer(request: &str, tools: &str, out: &mut impl Write) -> io::Result<()> {
    let (Some(method), Some(id)) = (json::get_str(request, "method"), json::get(request, "id"))
    else {
        return Ok(()); // a notification or a response
    };
    let param = |key| json::get(json::get(request, "params")?, key);
    write!(out, r#"{{"jsonrpc":"2.0","id":{id},"#)?;
    match method {
        "initialize" => {
            let asked = param("protocolVersion").unwrap_or("").trim_matches('"');
            let version = if VERSIONS.contains(&asked) {
                asked
            } else {
                VERSIONS[0]
            };
            write!(out, r#""result":{{"protocolVersion":"{version}","#)?;
            write!(out, r#""capabilities":{{"tools":{{}}}},"#)?;
            write!(out, r#""serverInfo":{{"name":"echo","version":"1.0.0"}}}}"#)
        }
        "ping" => write!(out, r#""result":{{}}"#),
        "tools/list" => write!(out, r#""result":{{"tools":[{tools}]}}"#),
        "tools/call" => match param("arguments").and_then(|args| json::get_str(args, "text")) {
            Some(text) => {
                write!(
                    out,
                    r#""result":{{"content":[{{"type":"text","text":"{text}"}}]}}"#
                )
            }
            None => write!(
                out,
                r#""error":{{"code":-32602,"message":"text is required"}}"#
            ),
        },
        _ => write!(
            out,
            r#""error":{{"code":-32601,"message":"Method not found"}}"#
        ),
    }?;
    out.write_all(b"}\n")
}

fn serve(tools: &str) -> io::Result<()> {
    let mut input = BufReader::with_capacity(1 << 16, io::stdin());
    let mut out = BufWriter::with_capacity(1 << 20, io::stdout().lock());
    let mut line = String::new();
    while input.read_line(&mut line)? > 0 {
        answer(&line, tools, &mut out)?;
        line.clear();
        if !input.buffer().contains(&b'\n') {
            out.flush()?;
        }
    }
    Ok(())
}

fn main() {
    let number = |name, default| flag(name).map_or(default, |v| v.parse::<u64>().expect(name));
    let prefix = flag("--prefix").unwrap_or_default();
    let tools: Vec<String> = (1..number("--tools", 1))
        .map(|n| format!("{prefix}bench_tool_{n:02}"))
        .chain([format!("{prefix}bench_echo")])
        .map(|name| tool_definition(&name))
        .collect();
    let (tools, port) = (tools.join(","), number("--port", 0) as u16);
    if let Err(error) = if port == 0 {
        serve(&tools)
    } else {
        http::serve(port, &tools)
    } {
        let _ = writeln!(io::stderr(), "echo_server: {error}");
    }
    std::thread::sleep(Duration::from_secs(number("--linger", 0)));
}
