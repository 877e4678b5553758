use std::io::{BufRead, BufReader, Read, Write};
use std::process::{Child, ChildStdout, Command, Stdio};
use std::time::{Duration, Instant};

use mcp_console_bench as json;

use crate::http::Http;
use crate::{Options, Result};

const PROTOCOL: &str = "2025-11-25";
const MODERN_META: &str = r#""_meta":{"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{}}"#;

enum Transport {
    Stdio(Child, BufReader<ChildStdout>),
    /// `events` is the separate reply stream of the legacy HTTP+SSE transport.
    Http {
        http: Http,
        events: Option<Http>,
        path: String,
    },
}

pub struct Session<'a> {
    options: &'a Options,
    transport: Transport,
    headers: String,
    last_id: u64,
}

impl<'a> Session<'a> {
    pub fn open(options: &'a Options) -> Result<Self> {
        let mut headers = format!("Host: {}\r\n", options.host);
        headers += "Accept: application/json, text/event-stream\r\n";
        if let Some(token) = &options.token {
            headers += &format!("Authorization: Bearer {token}\r\n");
        }
        let transport = if let Some((program, args)) = options.stdio.split_first() {
            let mut command = Command::new(program);
            let mut child = command
                .args(args)
                .stdin(Stdio::piped())
                .stdout(Stdio::piped())
                .spawn()?;
            let output = child.stdout.take().ok_or("no stdout")?;
            Transport::Stdio(child, BufReader::with_capacity(1 << 16, output))
        } else if options.legacy_sse {
            let mut events = Http::connect(options)?;
            events.exchange(&format!("GET {} HTTP/1.1\r\n{headers}", options.path), "")?;
            let path = events.event()?;
            Transport::Http {
                http: Http::connect(options)?,
                events: Some(events),
                path,
            }
        } else {
            let path = options.path.clone();
            Transport::Http {
                http: Http::connect(options)?,
                events: None,
                path,
            }
        };
        headers += "Content-Type: application/json\r\n";

        let mut session = Self {
            options,
            transport,
            headers,
            last_id: 0,
        };
        if options.modern {
            session.headers += "MCP-Protocol-Version: 2026-07-28\r\nMcp-Method: tools/call\r\n";
            session.headers += &format!("Mcp-Name: {}\r\n", options.tool[0]);
            return Ok(session);
        }
        let client = r#""capabilities":{},"clientInfo":{"name":"load","version":"1.0.0"}"#;
        let params = format!(r#"{{"protocolVersion":"{PROTOCOL}",{client}}}"#);
        let (result, _) = session.request("initialize", &params)?;
        let version = json::get_str(&result, "protocolVersion").ok_or("no protocolVersion")?;
        session.headers += &format!("MCP-Protocol-Version: {version}\r\n");
        if let Transport::Http {
            http: Http {
                session_id: Some(id),
                ..
            },
            ..
        } = &session.transport
        {
            session.headers += &format!("Mcp-Session-Id: {id}\r\n");
        }
        session.send(r#"{"jsonrpc":"2.0","method":"notifications/initialized"}"#)?;
        Ok(session)
    }

    fn send(&mut self, message: &str) -> Result<()> {
        match &mut self.transport {
            Transport::Stdio(child, _) => {
                let input = child.stdin.as_mut().ok_or("no stdin")?;
                Ok(input.write_all(format!("{message}\n").as_bytes())?)
            }
            Transport::Http { http, path, .. } => {
                while let unread @ 1.. = http.fill_buf()?.len() {
                    http.consume(unread); // what is left of the previous response
                }
                if http.closing {
                    *http = Http::connect(self.options)?;
                }
                http.exchange(
                    &format!("POST {path} HTTP/1.1\r\n{}", self.headers),
                    message,
                )
            }
        }
    }

    fn receive(&mut self) -> Result<String> {
        let mut message = String::new();
        match &mut self.transport {
            Transport::Stdio(_, output) => output.read_line(&mut message)?,
            Transport::Http {
                events: Some(events),
                ..
            } => return events.event(),
            Transport::Http { http, .. } if http.event_stream => return http.event(),
            Transport::Http { http, .. } => http.read_to_string(&mut message)?,
        };
        if message.is_empty() {
            Err("no reply".into())
        } else {
            Ok(message)
        }
    }

    /// Returns the raw result and the time until its last byte arrived, parsing excluded.
    fn request(&mut self, method: &str, params: &str) -> Result<(String, Duration)> {
        self.last_id += 1;
        let id = self.last_id.to_string();
        let message =
            format!(r#"{{"jsonrpc":"2.0","id":{id},"method":"{method}","params":{params}}}"#);
        let start = Instant::now();
        self.send(&message)?;
        for _ in 0..10_000 {
            let reply = self.receive()?;
            let elapsed = start.elapsed();
            match json::get(&reply, "result") {
                Some(result) if json::get(&reply, "id") == Some(&id) => {
                    return Ok((result.into(), elapsed));
                }
                None if json::get(&reply, "method").is_some() => {} // a notification
                _ => return Err(format!("unexpected reply: {reply:.200}").into()),
            }
        }
        Err("only notifications arrived".into())
    }

    pub fn call(&mut self, text: &str) -> Result<Duration> {
        let tool = &self.options.tool[self.last_id as usize % self.options.tool.len()];
        let (comma, meta) = if self.options.modern {
            (",", MODERN_META)
        } else {
            ("", "")
        };
        let params = format!(r#"{{"name":"{tool}","arguments":{{"text":"{text}"}}{comma}{meta}}}"#);
        let (result, elapsed) = self.request("tools/call", &params)?;
        let block = json::get(&result, "content").and_then(|content| json::items(content).next());
        if block.and_then(|block| json::get_str(block, "text")) != Some(text) {
            return Err(format!("wrong payload: {result:.200}").into());
        }
        Ok(elapsed)
    }

    /// Returns the names of the benchmark's tools on all pages; a gateway's own are left out.
    pub fn list(&mut self) -> Result<(Vec<String>, Duration)> {
        let (mut names, mut total, mut params) = (Vec::new(), Duration::ZERO, "{}".to_string());
        for _ in 0..1_000 {
            let (result, elapsed) = self.request("tools/list", &params)?;
            total += elapsed;
            let tools = json::items(json::get(&result, "tools").ok_or("no tools")?);
            let page = tools.filter_map(|tool| json::get_str(tool, "name"));
            names.extend(
                page.filter(|name| name.contains("bench_"))
                    .map(String::from),
            );
            match json::get_str(&result, "nextCursor") {
                Some(cursor) => params = format!(r#"{{"cursor":"{cursor}"}}"#),
                None => return Ok((names, total)),
            }
        }
        Err("too many pages".into())
    }
}

impl Drop for Session<'_> {
    fn drop(&mut self) {
        if let Transport::Stdio(child, _) = &mut self.transport {
            let _ = child.kill().and_then(|()| child.wait());
        }
    }
}
