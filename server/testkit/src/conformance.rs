//! The tools, prompts and resources that the official conformance suite calls by name.

use std::time::Duration;

use serde_json::{Value, json};
use tokio::time::sleep;

use crate::server::{Answer, Context, Stop, error, text};

pub const TOOLS: [&str; 25] = [
    "test_simple_text",
    "test_image_content",
    "test_audio_content",
    "test_embedded_resource",
    "test_multiple_content_types",
    "test_tool_with_logging",
    "test_tool_with_progress",
    "test_error_handling",
    "test_sampling",
    "test_elicitation",
    "test_elicitation_sep1034_defaults",
    "test_elicitation_sep1330_enums",
    "test_missing_capability",
    "test_streaming_elicitation",
    "test_logging_tool",
    "test_trigger_tool_change",
    "test_trigger_prompt_change",
    "test_input_required_result_elicitation",
    "test_input_required_result_sampling",
    "test_input_required_result_list_roots",
    "test_input_required_result_request_state",
    "test_input_required_result_multiple_inputs",
    "test_input_required_result_multi_round",
    "test_input_required_result_tampered_state",
    "test_input_required_result_capabilities",
];
const PROMPTS: [&str; 5] = [
    "test_simple_prompt",
    "test_prompt_with_arguments",
    "test_prompt_with_embedded_resource",
    "test_prompt_with_image",
    "test_input_required_result_prompt",
];
const RESOURCES: [&str; 3] = [
    "test://static-text",
    "test://static-binary",
    "test://watched-resource",
];

/// One grey pixel, and a WAV header with no samples.
const PNG: &str =
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAAAAAA6fptVAAAACklEQVR4nGNoAAAAggCBd81ytgAAAABJRU5ErkJggg==";
const WAV: &str = "UklGRiQAAABXQVZFZm10IBAAAAABAAEAQB8AAEAfAAABAAgAZGF0YQAAAAA=";

pub async fn call(context: &Context, name: &str) -> Answer {
    let content = |blocks: &[Value]| Ok(json!({"content": blocks}));
    let server = &context.server;
    match name.trim_start_matches("test_") {
        "simple_text" => text("Plain text."),
        "image_content" => content(&[image()]),
        "audio_content" => {
            content(&[json!({"type": "audio", "data": WAV, "mimeType": "audio/wav"})])
        }
        "embedded_resource" => content(&[embedded("test://embedded-resource")]),
        "multiple_content_types" => content(&[
            words("Three kinds:"),
            image(),
            embedded("test://mixed-content-resource"),
        ]),
        "error_handling" => {
            Ok(json!({"isError": true, "content": [words("This tool always fails.")]}))
        }
        "tool_with_logging" | "logging_tool" | "tool_with_progress" | "streaming_elicitation" => {
            for step in [0, 50, 100] {
                if name.contains("logging") {
                    context.log("info", &format!("At {step}%"))
                } else {
                    context.progress(step, 100)
                }
                sleep(Duration::from_millis(20)).await;
            }
            text("Finished.")
        }
        "sampling" => text(
            context
                .ask(
                    json!({"sample": sample(context.text_argument("prompt"))}),
                    None,
                )
                .await?,
        ),
        "elicitation" => text(
            context
                .ask(
                    json!({"form": question(context.text_argument("message"), "username")}),
                    None,
                )
                .await?,
        ),
        "elicitation_sep1034_defaults" => text(
            context
                .ask(json!({"form": form("Defaults", &defaults())}), None)
                .await?,
        ),
        "elicitation_sep1330_enums" => text(
            context
                .ask(json!({"form": form("Choices", &choices())}), None)
                .await?,
        ),
        "missing_capability" if context.capabilities()["sampling"].is_null() => {
            let data = json!({"requiredCapabilities": {"sampling": {}}});
            Err(Stop::Error(
                json!({"code": -32021, "message": "Sampling is required", "data": data}),
            ))
        }
        "missing_capability" => text("Sampling is declared."),
        "trigger_tool_change" | "trigger_prompt_change" => {
            let (added, kind) = if name.contains("tool") {
                (&server.added_tools, "tools")
            } else {
                (&server.added_prompts, "prompts")
            };
            let name = format!("added_{}", added.lock().len());
            added.lock().push(name.into());
            server.announce(&format!("notifications/{kind}/list_changed"), &json!({}));
            text("Changed.")
        }
        other => input_required(context, other.trim_start_matches("input_required_result_")).await,
    }
}

async fn input_required(context: &Context, case: &str) -> Answer {
    let roots = json!({"method": "roots/list", "params": {}});
    let state = context.params["requestState"].as_str();
    let (requests, state) = match case {
        "elicitation" => (json!({"user_name": question("Who are you?", "name")}), None),
        "sampling" => (json!({"capital_question": sample("Name a capital.")}), None),
        "list_roots" => (json!({"client_roots": roots}), None),
        "tampered_state" if state.is_some_and(|state| state != "sealed") => {
            return Err(error(-32602, "The state was altered"));
        }
        "request_state" | "tampered_state" => (
            json!({"confirm": form("Sure?", &json!({"ok": {"type": "boolean"}}))}),
            Some("sealed"),
        ),
        "multiple_inputs" => (
            json!({"user_name": question("Who are you?", "name"), "greeting": sample("Greet."), "client_roots": roots}),
            Some("three"),
        ),
        "multi_round" => {
            if state != Some("second") {
                context
                    .ask(
                        json!({"step1": question("Who are you?", "name")}),
                        Some("first"),
                    )
                    .await?;
            }
            (
                json!({"step2": question("Which colour?", "color")}),
                Some("second"),
            )
        }
        _ => {
            let all = [
                ("elicitation", question("Anything?", "value")),
                ("sampling", sample("Anything.")),
            ];
            (
                all.into_iter()
                    .filter(|(capability, _)| context.capabilities()[capability].is_object())
                    .collect(),
                None,
            )
        }
    };
    text(format!("state-ok {}", context.ask(requests, state).await?))
}

pub async fn answer(context: &Context, method: &str) -> Answer {
    let uri = context.params["uri"].as_str().unwrap_or_default();
    match method {
        "prompts/list" => {
            let names = PROMPTS
                .iter()
                .map(|name| json!(name))
                .chain(context.server.added_prompts.lock().clone());
            let arguments = |name: &Value| match name.as_str() {
                Some("test_prompt_with_arguments") => {
                    json!([{"name": "arg1", "required": true}, {"name": "arg2", "required": true}])
                }
                _ => json!([]),
            };
            Ok(
                json!({"prompts": names.map(|name| json!({"name": name, "description": "A prompt.", "arguments": arguments(&name)})).collect::<Value>()}),
            )
        }
        "prompts/get" => prompt(context).await,
        "resources/list" => Ok(
            json!({"resources": RESOURCES.map(|uri| json!({"uri": uri, "name": uri, "description": "A resource."}))}),
        ),
        "resources/templates/list" => Ok(
            json!({"resourceTemplates": [{"uriTemplate": "test://template/{id}/data", "name": "data"}]}),
        ),
        "resources/read" if uri == "test://static-binary" => {
            Ok(json!({"contents": [{"uri": uri, "mimeType": "image/png", "blob": PNG}]}))
        }
        "resources/read" if RESOURCES.contains(&uri) || uri.starts_with("test://template/") => {
            Ok(json!({"contents": [embedded(uri)["resource"]]}))
        }
        "resources/read" => Err(Stop::Error(
            json!({"code": -32602, "message": "No such resource", "data": {"uri": uri}}),
        )),
        "completion/complete" => Ok(
            json!({"completion": {"values": [context.params["ref"].to_string()], "hasMore": false}}),
        ),
        _ => Err(error(-32601, "Method not found")),
    }
}

async fn prompt(context: &Context) -> Answer {
    let blocks = match context.params["name"].as_str().unwrap_or_default() {
        "test_prompt_with_arguments" => {
            vec![words(&format!(
                "{} and {}",
                context.text_argument("arg1"),
                context.text_argument("arg2")
            ))]
        }
        "test_prompt_with_embedded_resource" => vec![
            embedded(context.text_argument("resourceUri")),
            words("Read it."),
        ],
        "test_prompt_with_image" => vec![image(), words("Describe it.")],
        "test_input_required_result_prompt" => {
            vec![words(
                &context
                    .ask(
                        json!({"user_context": question("Which context?", "context")}),
                        None,
                    )
                    .await?
                    .to_string(),
            )]
        }
        _ => vec![words("A plain prompt.")],
    };
    Ok(
        json!({"messages": blocks.into_iter().map(|content| json!({"role": "user", "content": content})).collect::<Value>()}),
    )
}

fn words(text: &str) -> Value {
    json!({"type": "text", "text": text})
}

fn image() -> Value {
    json!({"type": "image", "data": PNG, "mimeType": "image/png"})
}

fn embedded(uri: &str) -> Value {
    json!({"type": "resource", "resource": {"uri": uri, "mimeType": "text/plain", "text": format!("The text of {uri}")}})
}

fn sample(prompt: &str) -> Value {
    json!({"method": "sampling/createMessage", "params": {"messages": [{"role": "user", "content": words(prompt)}], "maxTokens": 100}})
}

fn question(message: &str, field: &str) -> Value {
    form(message, &json!({field: {"type": "string"}}))
}

fn form(message: &str, properties: &Value) -> Value {
    json!({"method": "elicitation/create", "params": {"message": message, "requestedSchema": {"type": "object", "properties": properties}}})
}

fn defaults() -> Value {
    json!({
        "name": {"type": "string", "default": "John Doe"},
        "age": {"type": "integer", "default": 30},
        "score": {"type": "number", "default": 95.5},
        "status": {"type": "string", "enum": ["active", "inactive", "pending"], "default": "active"},
        "verified": {"type": "boolean", "default": true},
    })
}

fn choices() -> Value {
    let titled = json!([{"const": "value1", "title": "One"}, {"const": "value2", "title": "Two"}]);
    json!({
        "untitledSingle": {"type": "string", "enum": ["option1", "option2"]},
        "titledSingle": {"type": "string", "oneOf": titled},
        "legacyEnum": {"type": "string", "enum": ["opt1", "opt2"], "enumNames": ["One", "Two"]},
        "untitledMulti": {"type": "array", "items": {"type": "string", "enum": ["option1", "option2"]}},
        "titledMulti": {"type": "array", "items": {"anyOf": titled}},
    })
}
