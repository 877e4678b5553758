//! A small MCP service, so that a first-time user needs neither Node nor Python to see one connect.

use std::io::{self, BufRead, Write};

use protocol::{Incoming, Json, LEGACY, Method, Object, Outcome, RpcError, reply};
use serde_json::{Value, json};

pub fn run() -> io::Result<()> {
    for line in io::stdin().lock().split(b'\n') {
        if let Ok(Incoming::Request { id, method, params }) = Incoming::parse(&line?.into()) {
            io::stdout()
                .write_all(&[&reply(&id, &answer(&method, &params))[..], b"\n"].concat())?;
        }
    }
    Ok(())
}

fn answer(method: &Method, params: &Object) -> Outcome {
    let result = match method {
        Method::Initialize => json!({
            "protocolVersion": version_for(params),
            "capabilities": {"tools": {}},
            "serverInfo": {"name": "mcp-console example", "version": env!("CARGO_PKG_VERSION")},
        }),
        Method::Ping => json!({}),
        Method::ListTools => json!({"tools": tools()}),
        Method::CallTool => {
            let text = call(
                &params.text("name").unwrap_or_default(),
                &params.parse("arguments").unwrap_or_default(),
            );
            let failed = text.is_none();
            let text = text.unwrap_or_else(|| "Unknown tool, or an argument is missing.".into());
            json!({"content": [{"type": "text", "text": text}], "isError": failed})
        }
        _ => return Err(RpcError::method_not_found()),
    };
    Ok(Json::of(&result))
}

fn version_for(params: &Object) -> &'static str {
    let asked = params.text("protocolVersion").unwrap_or_default();
    let known = LEGACY.into_iter().find(|known| *known == asked);
    known.unwrap_or(LEGACY[0])
}

fn tools() -> [Value; 3] {
    let text = [("text", "string")];
    let numbers = [("a", "number"), ("b", "number")];
    [
        tool("echo_text", "Returns the text that it is given.", &text),
        tool("add_numbers", "Adds two numbers.", &numbers),
        tool(
            "count_words",
            "Counts the words and characters of a text.",
            &text,
        ),
    ]
}

fn tool(name: &str, description: &str, arguments: &[(&str, &str)]) -> Value {
    let properties: Value = arguments
        .iter()
        .map(|(name, kind)| (*name, json!({"type": kind})))
        .collect();
    let required: Vec<_> = arguments.iter().map(|(name, _)| name).collect();
    let schema = json!({"type": "object", "properties": properties, "required": required});
    json!({
        "name": name,
        "description": description,
        "inputSchema": schema,
        "annotations": {"readOnlyHint": true},
    })
}

fn call(tool: &str, arguments: &Value) -> Option<String> {
    let text = arguments["text"].as_str();
    match tool {
        "echo_text" => text.map(str::to_owned),
        "add_numbers" => Some((arguments["a"].as_f64()? + arguments["b"].as_f64()?).to_string()),
        "count_words" => Some(format!(
            "{} words, {} characters",
            text?.split_whitespace().count(),
            text?.chars().count()
        )),
        _ => None,
    }
}
