//! Between MCP's sampling messages and OpenAI's chat completions.

use serde_json::{Value, json};

/// Adds the request to `body`. Only what the service itself sent goes in, whatever `includeContext` says.
pub fn request(mut body: Value, params: &Value) -> Value {
    let system = params["systemPrompt"]
        .as_str()
        .map(|prompt| json!({"role": "system", "content": prompt}));
    body["messages"] = system
        .into_iter()
        .chain(blocks(&params["messages"]).flat_map(messages))
        .collect();
    for (theirs, ours) in [
        ("temperature", &params["temperature"]),
        ("stop", &params["stopSequences"]),
    ] {
        if !ours.is_null() && *ours != json!([]) {
            body[theirs] = ours.clone();
        }
    }
    let function = |tool: &Value| {
        let description = tool["description"].as_str().unwrap_or_default();
        json!({"type": "function", "function": {"name": tool["name"], "description": description, "parameters": tool["inputSchema"]}})
    };
    if blocks(&params["tools"]).next().is_some() {
        body["tools"] = blocks(&params["tools"]).map(function).collect();
        body["tool_choice"] = params["toolChoice"]["mode"]
            .as_str()
            .unwrap_or("auto")
            .into();
    }
    body["stream"] = false.into();
    body
}

/// `None` if this is no chat completion.
pub fn result(completion: &Value, model: &str) -> Option<Value> {
    let choice = &completion["choices"][0];
    let message = choice.get("message")?;
    let tool_use = |call: &Value| {
        let input = serde_json::from_str(
            call["function"]["arguments"]
                .as_str()
                .filter(|text| !text.is_empty())
                .unwrap_or("{}"),
        )
        .ok();
        Some(
            json!({"type": "tool_use", "id": call["id"], "name": call["function"]["name"], "input": input.filter(Value::is_object)?}),
        )
    };
    let calls = blocks(&message["tool_calls"])
        .map(tool_use)
        .collect::<Option<Vec<_>>>()?;
    let text = json!({"type": "text", "text": message["content"].as_str().or(message["refusal"].as_str()).unwrap_or_default()});
    let (content, stop) = match choice["finish_reason"].as_str() {
        _ if !calls.is_empty() => (
            Some(text)
                .filter(|text| text["text"] != "")
                .into_iter()
                .chain(calls)
                .collect(),
            "toolUse",
        ),
        Some("length") => (text, "maxTokens"),
        _ => (text, "endTurn"),
    };
    Some(
        json!({"role": "assistant", "content": content, "model": completion["model"].as_str().unwrap_or(model), "stopReason": stop}),
    )
}

/// Each tool result is a message of its own there.
fn messages(message: &Value) -> Vec<Value> {
    let of_kind =
        |kind: &'static str| blocks(&message["content"]).filter(move |block| block["type"] == kind);
    let tool_result = |block: &Value| {
        let texts: Vec<_> = blocks(&block["content"])
            .map(|inner| {
                inner["text"]
                    .as_str()
                    .map_or_else(|| inner.to_string(), str::to_owned)
            })
            .collect();
        json!({"role": "tool", "tool_call_id": block["toolUseId"], "content": texts.join("\n")})
    };
    let tool_call = |block: &Value| json!({"id": block["id"], "type": "function", "function": {"name": block["name"], "arguments": block["input"].to_string()}});
    let (parts, calls): (Vec<_>, Vec<_>) = (
        blocks(&message["content"]).filter_map(part).collect(),
        of_kind("tool_use").map(tool_call).collect(),
    );

    let mut own = json!({"role": message["role"]});
    own["content"] = match &parts[..] {
        [] => Value::Null,
        // Many servers take only a plain string.
        [only] if only["type"] == "text" => only["text"].clone(),
        _ => json!(parts),
    };
    if !calls.is_empty() {
        own["tool_calls"] = json!(calls);
    }
    of_kind("tool_result")
        .map(tool_result)
        .chain((!parts.is_empty() || !calls.is_empty()).then_some(own))
        .collect()
}

fn part(block: &Value) -> Option<Value> {
    let data = block["data"].as_str().unwrap_or_default();
    let kind = block["mimeType"].as_str().unwrap_or_default();
    match block["type"].as_str()? {
        "text" => Some(json!({"type": "text", "text": block["text"]})),
        "image" => Some(
            json!({"type": "image_url", "image_url": {"url": format!("data:{kind};base64,{data}")}}),
        ),
        "audio" => Some(
            json!({"type": "input_audio", "input_audio": {"data": data, "format": if kind.contains("wav") { "wav" } else { "mp3" }}}),
        ),
        _ => None,
    }
}

/// One thing or a list of them.
fn blocks(value: &Value) -> impl Iterator<Item = &Value> {
    value
        .as_array()
        .map_or(std::slice::from_ref(value), Vec::as_slice)
        .iter()
        .filter(|block| block.is_object())
}
