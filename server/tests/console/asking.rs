//! Calls that wait for an admin.

use crate::agent::{Agent, Messages, text_of};
use crate::harness::*;
use crate::rules::hinted_service;

fn start(rules: &str) -> TestApp {
    TestApp::with_settings(&hinted_service("a"), &(keys(&["k"]) + rules))
}

async fn waiting_calls(app: &TestApp) -> Value {
    app.get("/state").await["waiting_calls"].take()
}

/// Returns the call's stream, and its route in the API.
async fn begin(app: &TestApp, agent: &Agent, tool: &str, arguments: Value) -> (Messages, String) {
    let params = json!({"name": tool, "arguments": arguments, "_meta": {"progressToken": 1}});
    let mut call = agent.start("tools/call", params).await;
    assert_eq!(call.next().await["method"], "notifications/progress");
    let id = waiting_calls(app).await[0]["id"].take();
    (call, format!("/waiting-calls/{}", id.as_str().unwrap()))
}

#[tokio::test]
async fn a_call_runs_as_it_was_shown_once_or_for_an_hour_or_not_at_all() {
    let app = start("ask_tools = ['a/echo']\n");
    let text = json!({"text": "你好\u{202e}"});
    for (verdict, outcome) in [
        ("once", "你好"),
        ("refuse", "An admin refused"),
        ("hour", "你好"),
    ] {
        let agent = app
            .agent_at("/mcp", "k", verdict == "once", json!({}))
            .await;
        let (mut call, route) = begin(&app, &agent, "echo", text.clone()).await;
        assert_eq!(
            app.get(&route).await["text"],
            "{\n  \"text\": \"你好\\u202e\"\n}"
        );
        app.post(&route, json!({"verdict": verdict})).await.ok();
        assert_has(&text_of(&call.reply().await), outcome);
        assert_eq!(
            app.post(&route, json!({"verdict": "once"})).await.status,
            404
        );
    }
    let agent = app.agent_of("k").await;
    assert_eq!(agent.text("echo", json!({"text": "free"})).await, "free");

    app.patch("/keys/k", json!({"metrics": true})).await.ok();
    begin(&app, &agent, "echo", text).await;
}

#[tokio::test]
async fn only_a_tool_that_may_destroy_asks_and_silence_refuses_it() {
    let app = start("ask_destructive = true\n[elicitation]\ntimeout_seconds = 0.3\n");
    let agent = app.agent_of("k").await;
    assert_eq!(agent.text("echo", json!({"text": "hi"})).await, "hi");
    assert_has(&agent.text("print", json!({})).await, "none answered");
    assert!(waiting_calls(&app).await.is_null());
}

#[tokio::test]
async fn a_call_does_not_run_if_its_leave_was_taken_while_it_waited() {
    let app = start("ask_tools = ['*']\n");
    let agent = app.agent_of("k").await;
    let (mut call, route) = begin(&app, &agent, "echo", json!({"text": "ran"})).await;
    app.patch("/keys/k", json!({"deny_tools": ["a/echo"]}))
        .await
        .ok();
    app.post(&route, json!({"verdict": "once"})).await.ok();
    assert!(call.reply().await["error"].is_object());

    let (mut call, route) = begin(&app, &agent, "print", json!({})).await;
    app.delete("/keys/k").await.ok();
    assert_has(&text_of(&call.reply().await), "Nothing was run");
    assert_eq!(
        app.post(&route, json!({"verdict": "once"})).await.status,
        404
    );
}

#[tokio::test]
async fn a_call_that_its_agent_gives_up_stops_waiting() {
    let app = start("ask_tools = ['*']\n");
    let agent = app.agent_of("k").await;
    let _call = begin(&app, &agent, "echo", json!({})).await;
    let params = json!({"requestId": agent.last_id()});
    agent
        .post(json!({"method": "notifications/cancelled", "params": params}))
        .await;
    until(async || waiting_calls(&app).await, Value::is_null).await;
}
