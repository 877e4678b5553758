//! One request to one model.

use std::time::Duration;

use budget::Account;
use hub::Asker;
use model::{Code, Message};
use net::Events;
use reqwest::Response;
use serde_json::{Value, json};
use tokio::task::spawn_blocking;

use crate::chat;
use crate::models::Model;

const CONNECT_WITHIN: Duration = Duration::from_secs(10);
const MOST_TOOL_CALLS: usize = 128;

const OLD_LIMIT: &str = "max_tokens";
/// Some models take only this name for it.
const NEW_LIMIT: &str = "max_completion_tokens";

/// Returns the MCP result, and the usage that the provider reports. The answer has at most `most` tokens.
pub async fn complete(
    model: &Model,
    params: &Value,
    most: u64,
    asker: &Asker,
) -> Result<(Value, Value), Message> {
    let mut body = chat::request(model.body.clone(), params);
    for (key, value) in &model.overrides {
        body[key] = value.clone();
    }
    body["stream"] = model.is_streamed.into();
    let given = [NEW_LIMIT, OLD_LIMIT]
        .into_iter()
        .find_map(|name| body[name].as_u64());
    let most = most.min(given.or(model.max_tokens).unwrap_or(most));
    let ask = async |limit: &str| {
        let mut body = body.as_object().cloned().unwrap_or_default();
        body.retain(|key, _| key != OLD_LIMIT && key != NEW_LIMIT);
        body.insert(limit.to_owned(), most.into());
        post(model, &body.into(), asker).await
    };

    let wants_new_name = |refusal: &Message| {
        refusal
            .params
            .get("body")
            .is_some_and(|said| said.contains(NEW_LIMIT))
    };
    let completion = match body.get(NEW_LIMIT) {
        Some(_) => ask(NEW_LIMIT).await?,
        None => match ask(OLD_LIMIT).await {
            Err(refusal) if wants_new_name(&refusal) => ask(NEW_LIMIT).await?,
            other => other?,
        },
    };
    let unusable =
        || Code::NoAnswerIn.with("body", asker.log.excerpt(&completion.to_string(), 300));
    let result = chat::result(&completion, &model.name).ok_or_else(unusable)?;
    Ok((result, completion["usage"].clone()))
}

async fn post(model: &Model, body: &Value, asker: &Asker) -> Result<Value, Message> {
    // Making the first client reads the system's certificates.
    let url = model.url.clone();
    let client =
        spawn_blocking(move || net::client_for(&url, CONNECT_WITHIN, &Default::default())).await;
    let client = client.map_err(|error| Code::Internal.with("cause", error))??;
    let request = client
        .post(model.url.clone())
        .headers(model.headers.clone());
    let sent = request.timeout(model.timeout).json(body).send().await;
    let response = sent.map_err(|error| net::failure(&model.url, &error).reason)?;
    let status = response.status();
    if status.is_success() && net::content_type(&response) == "text/event-stream" {
        return gathered(response).await;
    }
    let text = net::read_body(response, &Account::default()).await?;
    match serde_json::from_slice(&text) {
        Ok(completion) if status.is_success() => Ok(completion),
        _ => {
            let said = asker.log.excerpt(&String::from_utf8_lossy(&text), 300);
            Err(net::status_failure(status, &said))
        }
    }
}

/// Puts a streamed answer together, as if it had come whole.
async fn gathered(response: Response) -> Result<Value, Message> {
    let mut events = Events::new(response, &Account::default());
    let mut whole = json!({});
    let mut choice = json!({});
    let mut calls: Vec<Value> = Vec::new();
    let mut bytes = 0;
    loop {
        let data = match events.next().await {
            Ok(event) => event.data.unwrap_or_default(),
            // An answer that was cut off is no answer.
            Err(cause) if choice["finish_reason"].is_null() => return Err(cause),
            Err(_) => break,
        };
        bytes += data.len();
        if bytes > net::MOST_MESSAGE_BYTES {
            return Err(Code::MessageTooLarge.with("most", net::MOST_MESSAGE_MIB));
        }
        if data.trim() == "[DONE]" {
            break;
        }
        let chunk: Value = serde_json::from_str(&data).unwrap_or_default();
        let step = &chunk["choices"][0];
        for key in ["model", "usage", "error"] {
            keep_latest(&mut whole[key], &chunk[key]);
        }
        keep_latest(&mut choice["finish_reason"], &step["finish_reason"]);
        append(&mut choice["message"]["content"], &step["delta"]["content"]);
        for part in step["delta"]["tool_calls"].as_array().into_iter().flatten() {
            let index = (part["index"].as_u64().unwrap_or(0) as usize).min(MOST_TOOL_CALLS);
            calls.resize(calls.len().max(index + 1), Value::Null);
            let call = &mut calls[index];
            keep_latest(&mut call["id"], &part["id"]);
            keep_latest(&mut call["function"]["name"], &part["function"]["name"]);
            append(
                &mut call["function"]["arguments"],
                &part["function"]["arguments"],
            );
        }
    }
    choice["message"]["tool_calls"] = calls.into();
    whole["choices"] = json!([choice]);
    Ok(whole)
}

fn keep_latest(kept: &mut Value, next: &Value) {
    if !next.is_null() && next != "" {
        *kept = next.clone();
    }
}

fn append(text: &mut Value, more: &Value) {
    match (text, chat::text_of(more)) {
        (Value::String(text), more) => *text += &more,
        (empty, first) => *empty = first.into(),
    }
}
