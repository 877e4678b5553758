//! A `model_config.toml` that works in MaiBot works here.

use std::sync::Arc;

use axum::extract::RawQuery;
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Response};
use axum::{Json, Router};
use parking_lot::Mutex;

use crate::harness::*;

/// Each model is named after how it answers.
fn answer(body: &Value) -> Response {
    let saying = |content: Value| {
        Json(json!({"choices": [{"message": {"content": content}, "finish_reason": "stop"}]}))
            .into_response()
    };
    let step = |content, reason: Value| {
        let choice = json!({"delta": {"content": content}, "finish_reason": reason});
        format!("data: {}\n\n", json!({"choices": [choice]}))
    };
    match body["model"].as_str().unwrap() {
        "empty" => saying("".into()),
        "thinks" => saying("<think>Which city?</think>\nParis".into()),
        "thinks_unopened" => saying("Which city?</think>Paris".into()),
        "lists" => saying(json!([{"type": "text", "text": "Paris"}])),
        "new" if body.get("max_tokens").is_some() => {
            (StatusCode::BAD_REQUEST, "Use max_completion_tokens.").into_response()
        }
        "streams" if body["stream"] == true => {
            let events = step("Pa", Value::Null) + &step("ris", "stop".into()) + "data: [DONE]\n\n";
            ([("content-type", "text/event-stream")], events).into_response()
        }
        "streams" => StatusCode::BAD_REQUEST.into_response(),
        _ => saying("Paris".into()),
    }
}

/// Returns the last request that the provider got. The first model of the task always answers with nothing.
async fn sample(identifier: &str, of_model: &str, of_provider: &str) -> (HeaderMap, String, Value) {
    let last = Arc::new(Mutex::new(None));
    let record = last.clone();
    let complete = async move |headers: HeaderMap, RawQuery(query), Json(body): Json<Value>| {
        let response = answer(&body);
        *record.lock() = Some((headers, query.unwrap_or_default(), body));
        response
    };
    let url = mock(Router::new().route("/chat/completions", axum::routing::post(complete))).await;
    let without_scheme = url.trim_start_matches("http://");
    let models = format!(
        "[[api_providers]]\nname = 'p'\nbase_url = '{without_scheme}'\napi_key = 'key'\n{of_provider}\n\
         [[models]]\nname = 'first'\nmodel_identifier = 'empty'\napi_provider = 'p'\n\
         [[models]]\nname = 'second'\nmodel_identifier = '{identifier}'\napi_provider = 'p'\n{of_model}\n\
         [model_task_config.planner]\nmodel_list = ['first', 'second']\ntemperature = 0.1\n"
    );
    let config = "[mcp.client.sampling]\nenable = true\n".to_owned() + &local("a", json!({}));
    let dir = folder(&config, "");
    std::fs::write(dir.path().join("model_config.toml"), models).unwrap();
    let app = TestApp::launch(dir, &[], &[]);
    let ask =
        json!({"method": "sampling/createMessage", "params": {"messages": [], "maxTokens": 99}});
    let answered = app.agent().await.text("ask", ask).await;
    assert_has(&answered, r#""text":"Paris""#);
    last.lock().take().unwrap()
}

#[tokio::test]
async fn every_shape_of_answer_is_read() {
    sample("thinks", "", "").await;
    sample("thinks_unopened", "", "").await;
    sample("lists", "", "").await;
    sample("streams", "force_stream_mode = true", "").await;
    assert_eq!(sample("new", "", "").await.2["max_completion_tokens"], 99);
}

#[tokio::test]
async fn extra_parameters_go_where_maibot_sends_them() {
    let extra = "extra_params = { temperature = 0.5, top_k = 1, headers = { X-A = 'model' }, query = { v = 2 }, body = { top_k = 3 } }";
    let provider = "auth_type = 'header'\nauth_header_name = 'api-key'\nauth_header_prefix = ''\n\
        organization = 'us'\ndefault_headers = { X-A = 'provider' }";
    let (headers, query, body) = sample("plain", extra, provider).await;
    let sent = ["api-key", "openai-organization", "x-a"].map(|name| &headers[name]);
    assert_eq!(sent, ["key", "us", "model"]);
    assert!(!headers.contains_key("authorization"));
    assert_eq!(query, "v=2");
    assert_eq!(
        body,
        json!({"model": "plain", "messages": [], "temperature": 0.5, "top_k": 3, "stream": false, "max_tokens": 99})
    );
}
