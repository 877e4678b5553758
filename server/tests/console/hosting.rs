//! Roots, sampling and elicitation, answered by the console, for services of both eras.

use std::sync::Arc;

use axum::Json;
use axum::http::{HeaderMap, StatusCode};
use parking_lot::Mutex;

use crate::agent::{Agent, text_of};
use crate::harness::*;

const ERAS: [&str; 2] = ["old_", "new_"];

fn both_eras(head: &str) -> String {
    ERAS.iter().fold(head.to_owned(), |config, prefix| {
        config
            + &local(
                prefix,
                json!({"prefix": prefix, "modern": *prefix == "new_"}),
            )
    })
}

/// What the service was answered, or the text of its error.
async fn asked(agent: &Agent, prefix: &str, method: &str, params: Value) -> Value {
    let text = agent
        .text(
            &format!("{prefix}ask"),
            json!({"method": method, "params": params}),
        )
        .await;
    serde_json::from_str(&text).unwrap_or(text.into())
}

/// A chat API that knows the model "good", and the bodies that it was sent.
async fn chat_api() -> (String, Arc<Mutex<Vec<Value>>>) {
    let seen = Arc::new(Mutex::new(Vec::new()));
    let record = seen.clone();
    let complete = async move |headers: HeaderMap, Json(body): Json<Value>| {
        record.lock().push(body.clone());
        if body["model"] != "good" || headers["authorization"] != "Bearer CANARY-key" {
            return (
                StatusCode::UNAUTHORIZED,
                Json(json!({"error": "bad key CANARY-key"})),
            );
        }
        let calls = body.get("tools").map(
            |_| json!([{"id": "c2", "function": {"name": "look", "arguments": "{\"at\":1}"}}]),
        );
        let choice =
            json!({"message": {"content": "Paris", "tool_calls": calls}, "finish_reason": "stop"});
        (
            StatusCode::OK,
            Json(
                json!({"model": "good-1", "choices": [choice], "usage": {"prompt_tokens": 30, "completion_tokens": 12}}),
            ),
        )
    };
    (
        mock(axum::Router::new().route("/v1/chat/completions", axum::routing::post(complete)))
            .await
            + "/v1",
        seen,
    )
}

fn models(url: &str, client_type: &str) -> String {
    let model = |name| {
        format!("[[models]]\nname = '{name}'\nmodel_identifier = '{name}'\napi_provider = 'p'\n")
    };
    let provider = format!(
        "[[api_providers]]\nname = 'p'\nbase_url = '{url}'\napi_key = 'CANARY-key'\nclient_type = '{client_type}'\n"
    );
    format!(
        "{provider}{}{}[model_task_config.planner]\nmodel_list = ['bad', 'good']\nmax_tokens = 50\n",
        model("bad"),
        model("good")
    )
}

#[tokio::test]
async fn roots_are_given_as_uris_and_change_without_a_restart() {
    let app = TestApp::start(&both_eras("[mcp.client.roots]\nenable = true\n"));
    app.all_connected().await;
    let agent = app.agent().await;
    let pid = agent.inspect("old_").await["pid"].clone();
    let items =
        json!([{"uri": "/my data", "name": "Data"}, {"uri": "file:///off", "enabled": false}]);
    app.patch("/mcp", json!({"client": {"roots": {"items": items}}}))
        .await
        .ok();
    assert_has(&app.config(), "uri = \"file:///my%20data\"");
    for prefix in ERAS {
        assert_eq!(
            asked(&agent, prefix, "roots/list", json!({})).await,
            json!({"roots": [{"uri": "file:///my%20data", "name": "Data"}]})
        );
    }
    let after = agent.inspect("old_").await;
    assert_eq!(after["pid"], pid);
    assert_has(
        &after["heard"].to_string(),
        "notifications/roots/list_changed",
    );
}

#[tokio::test]
async fn sampling_tries_each_model_and_carries_images_and_tools() {
    let (url, seen) = chat_api().await;
    let dir = folder(
        &both_eras("[mcp.client.sampling]\nenable = true\ntool_support = true\n"),
        "",
    );
    std::fs::write(dir.path().join("model_config.toml"), models(&url, "openai")).unwrap();
    let app = TestApp::launch(dir, &[], &[]);
    app.all_connected().await;
    let agent = app.agent().await;
    let messages = json!([
        {"role": "user", "content": [{"type": "text", "text": "Where?"}, {"type": "image", "data": "AA==", "mimeType": "image/png"}]},
        {"role": "assistant", "content": {"type": "tool_use", "id": "c1", "name": "look", "input": {}}},
        {"role": "user", "content": [{"type": "tool_result", "toolUseId": "c1", "content": [{"type": "text", "text": "a tower"}]}]},
    ]);
    let plain = json!({"messages": messages, "systemPrompt": "Be brief.", "maxTokens": 100, "includeContext": "allServers"});
    for prefix in ERAS {
        let answer = asked(&agent, prefix, "sampling/createMessage", plain.clone()).await;
        assert_eq!(
            answer,
            json!({"role": "assistant", "content": {"type": "text", "text": "Paris"}, "model": "good-1", "stopReason": "endTurn"})
        );
        assert_eq!(
            agent.declared(prefix).await,
            json!({"sampling": {"tools": {}}})
        );
    }
    let expected = json!([
        {"role": "system", "content": "Be brief."},
        {"role": "user", "content": [{"type": "text", "text": "Where?"}, {"type": "image_url", "image_url": {"url": "data:image/png;base64,AA=="}}]},
        {"role": "assistant", "content": null, "tool_calls": [{"id": "c1", "type": "function", "function": {"name": "look", "arguments": "{}"}}]},
        {"role": "tool", "tool_call_id": "c1", "content": "a tower"},
    ]);
    assert_eq!(
        seen.lock()[3],
        json!({"model": "good", "messages": expected, "stream": false, "max_tokens": 50})
    );

    let with_tools = json!({"messages": [], "tools": [{"name": "look", "inputSchema": {"type": "object"}}], "toolChoice": {"mode": "required"}});
    let answer = asked(&agent, "old_", "sampling/createMessage", with_tools).await;
    assert_eq!(
        (
            &answer["stopReason"],
            &answer["content"][1]["input"],
            &seen.lock()[5]["tool_choice"]
        ),
        (&json!("toolUse"), &json!({"at": 1}), &json!("required"))
    );
    app.until_logged("MCP server 'old_' sampling: good used 30 + 12 tokens")
        .await;
    assert!(
        app.log().contains("bad failed") && !app.log().contains("CANARY"),
        "{}",
        app.log()
    );
}

#[tokio::test]
async fn without_a_usable_model_sampling_is_a_named_problem_and_is_not_declared() {
    let ((url, _), app) = (
        chat_api().await,
        TestApp::start(&both_eras("[mcp.client.sampling]\nenable = true\n")),
    );
    let problem_is = async |code: Value| {
        until(
            async || app.get("/state").await,
            |state| state["sampling_problem"]["code"] == code,
        )
        .await
    };
    problem_is(json!("no_models")).await;
    app.write("model_config.toml", "");
    problem_is(json!("no_such_task")).await;
    app.write("model_config.toml", &models(&url, "gemini"));
    problem_is(json!("client_type_unsupported")).await;
    app.all_connected().await;
    let agent = app.agent().await;
    assert_eq!(agent.declared("old_").await, json!({}));

    let own = json!({"base_url": url, "model": "good", "api_key": "CANARY-key", "requests_per_minute": 2, "tokens_per_hour": 1000});
    let saved = app.patch("/mcp", json!({"sampling": own})).await.ok();
    assert!(!format!("{saved}{}", app.get("/mcp").await).contains("CANARY"));
    assert_eq!(agent.declared("old_").await, json!({"sampling": {}}));
    let sample = async |prefix, most| {
        asked(
            &agent,
            prefix,
            "sampling/createMessage",
            json!({"messages": [], "maxTokens": most}),
        )
        .await
        .to_string()
    };
    for (prefix, most, expected) in [
        ("old_", 2000, "tokens_per_hour"),
        ("old_", 900, "Paris"),
        ("old_", 900, "Paris"),
        ("old_", 1, "requests_per_minute"),
        ("new_", 1, "Paris"),
    ] {
        assert_has(&sample(prefix, most).await, expected);
    }
}

#[tokio::test]
async fn an_agent_that_samples_is_never_asked_for_other_services_context() {
    let app = TestApp::start(&both_eras(
        "[mcp.client.sampling]\nenable = true\ninclude_context_support = true\n",
    ));
    app.all_connected().await;
    let ask = json!({"name": "new_ask", "arguments": {"method": "sampling/createMessage", "params": {"includeContext": "allServers"}}});
    for agent in app.agents(json!({"sampling": {"context": {}}})).await {
        assert_has(
            &agent
                .start("tools/call", ask.clone())
                .await
                .next()
                .await
                .to_string(),
            r#""includeContext":"none""#,
        );
    }
}

#[tokio::test]
async fn the_admin_answers_a_question_or_it_times_out() {
    let app = TestApp::start(&both_eras("[mcp.client.elicitation]\nenable = true\n"));
    app.all_connected().await;
    let agent = app.agent().await;
    let form = json!({"message": "Who?", "requestedSchema": {"properties": {"name": {}, "age": {"default": 30}}}});
    let waiting = async |count| {
        until(
            async || app.get("/state").await["questions"].clone(),
            |all| all.as_array().unwrap().len() == count,
        )
        .await
    };
    for (prefix, action, expected) in [
        (
            "old_",
            "accept",
            json!({"action": "accept", "content": {"age": 30, "name": "Ada"}}),
        ),
        ("new_", "decline", json!({"action": "decline"})),
    ] {
        let admin = async {
            let question = waiting(1).await[0].clone();
            assert_eq!(question["service"], prefix);
            app.post(
                &format!("/questions/{}", question["id"].as_str().unwrap()),
                json!({"action": action, "content": {"name": "Ada"}}),
            )
            .await
            .ok();
        };
        assert_eq!(
            tokio::join!(
                asked(&agent, prefix, "elicitation/create", form.clone()),
                admin
            )
            .0,
            expected
        );
    }
    tokio::select! {
        answer = asked(&agent, "old_", "elicitation/create", form.clone()) => panic!("{answer}"),
        _ = waiting(1) => {}
    }
    waiting(0).await;

    let page = |url| json!({"name": "old_ask", "arguments": {"method": "elicitation/create", "params": {"mode": "url", "url": url}}});
    assert_has(
        &text_of(
            &agent
                .request("tools/call", page("https://example.com"))
                .await,
        ),
        "switched off",
    );
    app.write("mcp-console.toml", "[elicitation]\ntimeout_seconds = 0.2\n");
    app.patch(
        "/mcp",
        json!({"client": {"elicitation": {"allow_url": true}}}),
    )
    .await
    .ok();
    assert_has(
        &text_of(
            &agent
                .request("tools/call", page("javascript:alert(1)"))
                .await,
        ),
        "neither https",
    );
    assert_eq!(
        text_of(
            &agent
                .request("tools/call", page("https://example.com"))
                .await
        ),
        r#"{"action":"cancel"}"#
    );
}
