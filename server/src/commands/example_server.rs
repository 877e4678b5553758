//! A small MCP service, so that a first-time user needs neither Node nor Python to see one connect.

use std::io::{self, BufRead, Write};

use hub::protocol::{ErrorCode, Incoming, Json, LEGACY, Object, reply, rpc_error};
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

fn answer(method: &str, params: &Object) -> Result<Json, Json> {
    let result = match method {
        "initialize" => json!({
            "protocolVersion": params.text("protocolVersion").filter(|asked| LEGACY.contains(&&**asked)).unwrap_or(LEGACY[0].into()),
            "capabilities": {"tools": {}},
            "serverInfo": {"name": "mcp-console example", "version": env!("CARGO_PKG_VERSION")},
        }),
        "ping" => json!({}),
        "tools/list" => json!({"tools": [
            tool("echo_text", "Returns the text that it is given.", &[("text", "string")]),
            tool("add_numbers", "Adds two numbers.", &[("a", "number"), ("b", "number")]),
            tool("count_words", "Counts the words and characters of a text.", &[("text", "string")]),
        ]}),
        "tools/call" => {
            let text = call(
                &params.text("name").unwrap_or_default(),
                &params.parse("arguments").unwrap_or_default(),
            );
            let failed = text.is_none();
            let text = text.unwrap_or_else(|| "Unknown tool, or an argument is missing.".into());
            json!({"content": [{"type": "text", "text": text}], "isError": failed})
        }
        _ => return Err(rpc_error(ErrorCode::METHOD_NOT_FOUND, "Method not found")),
    };
    Ok(Json::of(&result))
}

fn tool(name: &str, description: &str, arguments: &[(&str, &str)]) -> Value {
    let properties: Value = arguments
        .iter()
        .map(|(name, kind)| (*name, json!({"type": kind})))
        .collect();
    let required: Vec<_> = arguments.iter().map(|(name, _)| name).collect();
    let schema = json!({"type": "object", "properties": properties, "required": required});
    json!({"name": name, "description": description, "inputSchema": schema, "annotations": {"readOnlyHint": true}})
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
