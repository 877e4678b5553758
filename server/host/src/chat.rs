//! Translates between MCP's sampling messages and OpenAI's chat completions.

use serde_json::{Map, Value, json};

/// Adds the request to `body`. Only what the service itself sent goes in, whatever `includeContext`
/// says.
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

    if blocks(&params["tools"]).next().is_some() {
        body["tools"] = blocks(&params["tools"]).map(function).collect();
        body["tool_choice"] = params["toolChoice"]["mode"]
            .as_str()
            .unwrap_or("auto")
            .into();
    }
    body
}

/// Returns `None` if this is no chat completion, or an empty one.
pub fn result(completion: &Value, model: &str) -> Option<Value> {
    let choice = &completion["choices"][0];
    let message = choice.get("message")?;
    let calls = blocks(&message["tool_calls"]).map(tool_use);
    let mut calls = calls.collect::<Option<Vec<_>>>()?;
    let content = text_of(&message["content"]);
    let said = message["refusal"].as_str().filter(|_| content.is_empty());
    let said = said.unwrap_or(without_thinking(&content));
    if said.trim().is_empty() && calls.is_empty() {
        return None;
    }
    let text = json!({"type": "text", "text": said});
    let stop = match choice["finish_reason"].as_str() {
        _ if !calls.is_empty() => "toolUse",
        Some("length") => "maxTokens",
        _ => "endTurn",
    };
    let content = if calls.is_empty() {
        text
    } else {
        if !said.is_empty() {
            calls.insert(0, text);
        }
        calls.into()
    };
    Some(json!({
        "role": "assistant",
        "content": content,
        "model": completion["model"].as_str().unwrap_or(model),
        "stopReason": stop,
    }))
}

/// A provider gives a text, or a list of parts.
pub fn text_of(content: &Value) -> String {
    let texts = blocks(content).filter(|part| part["type"] == "text");
    let texts = texts.filter_map(|part| part["text"].as_str());
    content.as_str().into_iter().chain(texts).collect()
}

/// A reasoning model thinks aloud first. Thinking that never ends has no answer after it.
fn without_thinking(text: &str) -> &str {
    let opens_with_it = text.trim_start().starts_with("<think>");
    match text.split_once("</think>") {
        // Some models leave out the opening tag.
        Some((before, answer)) if opens_with_it || !before.contains("<think>") => {
            answer.trim_start()
        }
        None if opens_with_it => "",
        _ => text,
    }
}

fn function(tool: &Value) -> Value {
    json!({
        "type": "function",
        "function": {
            "name": tool["name"],
            "description": tool["description"].as_str().unwrap_or_default(),
            "parameters": tool["inputSchema"],
        },
    })
}

/// Returns `None` if the model's arguments are no JSON object.
fn tool_use(call: &Value) -> Option<Value> {
    let arguments = call["function"]["arguments"].as_str();
    let arguments = arguments.filter(|text| !text.is_empty()).unwrap_or("{}");
    let input: Map<String, Value> = serde_json::from_str(arguments).ok()?;
    Some(json!({
        "type": "tool_use",
        "id": call["id"],
        "name": call["function"]["name"],
        "input": input,
    }))
}

fn tool_call(block: &Value) -> Value {
    json!({
        "id": block["id"],
        "type": "function",
        "function": {"name": block["name"], "arguments": block["input"].to_string()},
    })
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
    let parts: Vec<_> = blocks(&message["content"]).filter_map(part).collect();
    let calls: Vec<_> = of_kind("tool_use").map(tool_call).collect();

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
        "image" => {
            let url = format!("data:{kind};base64,{data}");
            Some(json!({"type": "image_url", "image_url": {"url": url}}))
        }
        "audio" => {
            let format = if kind.contains("wav") { "wav" } else { "mp3" };
            Some(json!({"type": "input_audio", "input_audio": {"data": data, "format": format}}))
        }
        _ => None,
    }
}

/// MCP gives either one block or a list of them.
fn blocks(value: &Value) -> impl Iterator<Item = &Value> {
    value
        .as_array()
        .map_or(std::slice::from_ref(value), Vec::as_slice)
        .iter()
        .filter(|block| block.is_object())
}
