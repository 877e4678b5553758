//! The tools that tests drive the server with.

use std::io::Write;
use std::time::Duration;

use serde_json::{Value, json};
use tokio::time::sleep;

use crate::conformance;
use crate::script::append;
use crate::server::{Answer, Context, Server, Stop, error, text};

const BUILT_IN: [&str; 11] = [
    "echo",
    "inspect",
    "sleep",
    "raw",
    "ask",
    "log",
    "add_tool",
    "touch",
    "print",
    "crash",
    "misbehave",
];

pub fn definition(name: &str) -> Value {
    json!({"name": name, "description": format!("The {name} tool."), "inputSchema": {"type": "object"}})
}

pub fn list(server: &Server) -> Vec<Value> {
    let script = &server.script;
    let from_file = script
        .tools_file
        .as_ref()
        .and_then(|path| serde_json::from_slice(&std::fs::read(path).ok()?).ok());
    let built_in = || {
        BUILT_IN
            .iter()
            .map(|name| json!(format!("{}{name}", script.prefix)))
            .collect()
    };
    let mut tools: Vec<Value> = from_file
        .or_else(|| script.tools.clone())
        .unwrap_or_else(built_in);
    tools.extend(
        conformance::TOOLS
            .iter()
            .filter(|_| script.conformance)
            .map(|name| json!(name)),
    );
    tools.extend(server.added_tools.lock().clone());
    tools
        .into_iter()
        .map(|tool| tool.as_str().map_or_else(|| tool.clone(), definition))
        .collect()
}

pub async fn call(context: &Context) -> Answer {
    let server = &context.server;
    let script = &context.server.script;
    let name = context.params["name"].as_str().unwrap_or_default();
    append(&script.calls_file, name);
    let number = |name| context.argument(name).as_u64().unwrap_or_default();
    match name.strip_prefix(&script.prefix).unwrap_or(name) {
        "echo" => text(
            context
                .text_argument("text")
                .repeat(number("times").max(1) as usize),
        ),
        "inspect" => text(json!({
            "pid": std::process::id(),
            "cwd": std::env::current_dir().ok(),
            "args": std::env::args().skip(2).collect::<Vec<_>>(),
            "env": std::env::vars().collect::<Value>(),
            "headers": context.headers,
            "params": context.params,
            "client": *server.client.lock(),
            "capabilities": context.capabilities(),
            "heard": *server.heard.lock(),
            "subscribed": *server.subscribed.lock(),
        })),
        "sleep" => {
            let steps = number("steps").max(1);
            let mut watch = Unfinished(Some(server));
            for step in 1..=steps {
                sleep(Duration::from_millis(number("ms") / steps)).await;
                context.progress(step, steps);
            }
            watch.0 = None;
            text("slept")
        }
        "raw" => Err(Stop::Raw(context.text_argument("result").to_owned())),
        "ask" => {
            sleep(Duration::from_millis(number("after_ms"))).await;
            for step in 1..=number("after_steps") {
                context.progress(step, number("after_steps"));
            }
            let request =
                json!({"method": context.argument("method"), "params": context.argument("params")});
            text(
                &context
                    .ask(json!({"question": request}), Some("asked"))
                    .await?["question"],
            )
        }
        "log" if number("after_ms") > 0 => {
            let level = context.argument("level");
            let params = json!({"level": level, "data": context.argument("text")});
            let server = server.clone();
            let delay = Duration::from_millis(number("after_ms"));
            tokio::spawn(async move {
                sleep(delay).await;
                server.announce("notifications/message", &params);
            });
            text("logged")
        }
        "log" => {
            context.log(
                context.text_argument("level"),
                context.text_argument("text"),
            );
            text("logged")
        }
        "add_tool" => {
            server
                .added_tools
                .lock()
                .push(context.argument("tool").clone());
            server.announce("notifications/tools/list_changed", &json!({}));
            text("added")
        }
        "touch" => {
            for _ in 0..number("times").max(1) {
                let params = json!({"uri": context.argument("uri")});
                server.announce("notifications/resources/updated", &params);
            }
            text("touched")
        }
        "print" => {
            eprintln!("{}", context.text_argument("text"));
            text("printed")
        }
        "crash" => {
            eprintln!("{}", context.text_argument("text"));
            std::process::exit(7)
        }
        "misbehave" => misbehave(context).await,
        _ if script.conformance && conformance::TOOLS.contains(&name) => {
            conformance::call(context, name).await
        }
        _ if list(server).iter().any(|tool| tool["name"] == name) => {
            text(format!("{}:{name}", script.label))
        }
        _ => Err(error(-32602, "Unknown tool")),
    }
}

/// Each flood is bounded, and ends sooner when its pipe is closed.
async fn misbehave(context: &Context) -> Answer {
    let flood = |out: &mut dyn Write, chunk: &[u8], times| {
        (0..times).try_for_each(|_| out.write_all(chunk)).is_ok()
    };
    let changed = b"{\"jsonrpc\":\"2.0\",\"method\":\"notifications/tools/list_changed\"}\n";
    match context.text_argument("how") {
        "cancel_questions" => context.cancel_questions(),
        "never_answer" => std::future::pending().await,
        "stop_reading" => std::thread::sleep(Duration::from_secs(600)),
        "flood_stderr" => {
            _ = flood(
                &mut std::io::stderr(),
                &b"noise, noise, noise\n".repeat(1000),
                200,
            )
        }
        "flood_stdout" => _ = flood(&mut std::io::stdout(), &b"y\n".repeat(1000), 50),
        "flood_log" => {
            let line = json!({"jsonrpc": "2.0", "method": "notifications/message", "params": {"level": "info", "data": "noise"}});
            // It goes on after the call has ended, and so belongs to none.
            std::thread::spawn(move || {
                flood(
                    &mut std::io::stdout(),
                    format!("{line}\n").as_bytes(),
                    30_000,
                )
            });
        }
        "flood_notifications" => _ = flood(&mut std::io::stdout(), &changed.repeat(1000), 50),
        "not_utf8" => {
            _ = flood(&mut std::io::stdout(), b"\xff\xfe\xc2\n", 1)
                && flood(&mut std::io::stderr(), b"\xff\n", 1)
        }
        "endless_line" => _ = flood(&mut std::io::stdout(), &vec![b'x'; 1 << 20], 200),
        _ => return Err(error(-32602, "Unknown way to misbehave")),
    }
    text("done")
}

struct Unfinished<'s>(Option<&'s Server>);

impl Drop for Unfinished<'_> {
    fn drop(&mut self) {
        if let Some(server) = self.0 {
            server.heard.lock().push("abandoned".into());
        }
    }
}
