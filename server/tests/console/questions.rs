//! Questions that wait for the admin: how answers are checked, and every way to end without one.

use tokio::task::JoinHandle;

use crate::agent::{Agent, EveryKind};
use crate::harness::*;

const ALLOWED: &str = "[mcp.client.elicitation]\nenable = true\n";

fn ask_params(prefix: &str, schema: Value) -> Value {
    let form = json!({"message": "Sure?", "requestedSchema": schema});
    json!({"name": format!("{prefix}ask"), "arguments": {"method": "elicitation/create", "params": form}})
}

/// Starts a call that asks, and returns it with its question's id. Aborting the call hangs up.
async fn ask(app: &TestApp, prefix: &str, schema: Value) -> (JoinHandle<Answer>, String) {
    let request = app
        .agent()
        .await
        .prepare("tools/call", ask_params(prefix, schema));
    let call = tokio::spawn(send(request));
    let state = until(
        async || app.get("/state").await,
        |state| state["questions"] != json!([]),
    )
    .await;
    (
        call,
        state["questions"][0]["id"].as_str().unwrap().to_owned(),
    )
}

/// Waits until the question is withdrawn, and returns the code of the reason, which a late answer gets too.
async fn ending(app: &TestApp, id: &str) -> Value {
    let state = until(
        async || app.get("/state").await,
        |state| state["questions"] == json!([]),
    )
    .await;
    let ended = state["ended_questions"].as_array().unwrap().last().unwrap();
    assert_eq!(ended["id"], id);
    let late = app
        .post(&format!("/questions/{id}"), json!({"action": "accept"}))
        .await;
    assert_eq!(late.status, 404);
    assert_eq!(late.json["reason"], ended["reason"]);
    ended["reason"]["code"].clone()
}

async fn cancel_questions(agent: &Agent, prefix: &str) {
    assert_eq!(
        agent
            .text(
                &format!("{prefix}misbehave"),
                json!({"how": "cancel_questions"})
            )
            .await,
        "done"
    );
}

#[tokio::test]
async fn a_wrong_answer_leaves_the_question_waiting() {
    let app = TestApp::start(&format!("{ALLOWED}{}", local("a", json!({}))));
    app.connected("a").await;
    let fields = json!({"backups": {"type": "boolean", "default": true}, "days": {"type": "integer"}, "why": {}});
    let (call, id) = ask(&app, "", json!({"properties": fields, "required": ["why"]})).await;
    let path = format!("/questions/{id}");

    let refused = app
        .post(&path, json!({"action": "accept", "content": {"days": 1.5}}))
        .await;
    assert_eq!(
        refused.problems(),
        [("days", "answer_not_integer"), ("why", "answer_required")]
    );
    assert_eq!(
        app.post(&path, json!({"action": "accept", "content": []}))
            .await
            .status,
        422
    );

    app.post(
        &path,
        json!({"action": "accept", "content": {"backups": false, "why": 0.9238795325112867}}),
    )
    .await
    .ok();
    assert_has(
        &call.await.unwrap().text,
        r#"{\"backups\":false,\"why\":0.9238795325112867}"#,
    );
    assert_eq!(app.get("/state").await["ended_questions"], json!([]));
    assert_eq!(
        app.post(&path, json!({"action": "decline"})).await.json["reason"]["code"],
        "question_gone"
    );
}

#[tokio::test]
async fn a_question_ends_with_its_cancellation_call_or_connection_on_every_wire() {
    let EveryKind { app, .. } = &EveryKind::start(ALLOWED).await;
    for prefix in EveryKind::PREFIXES {
        let (_call, id) = ask(app, prefix, json!({})).await;
        cancel_questions(&app.agent().await, prefix).await;
        assert_eq!(ending(app, &id).await, "question_cancelled", "{prefix}");

        let (_call, id) = ask(app, prefix, json!({})).await;
        app.post(&format!("/services/{prefix}/restart"), json!({}))
            .await
            .ok();
        assert_eq!(ending(app, &id).await, "question_disconnected", "{prefix}");

        let (call, id) = ask(app, prefix, json!({})).await;
        call.abort();
        assert_eq!(ending(app, &id).await, "question_call_ended", "{prefix}");
    }
}

#[tokio::test]
async fn a_question_that_belongs_to_no_call_can_be_cancelled() {
    let app = TestApp::start(&format!("{ALLOWED}{}", local("a", json!({}))));
    app.connected("a").await;
    // With two callers at work, the question cannot be told to be either's.
    let bystander = app.agent().await;
    let long = json!({"name": "sleep", "arguments": {"ms": 60_000, "steps": 600}, "_meta": {"progressToken": 1}});
    let _running = bystander.start("tools/call", long).await;
    let (_call, id) = ask(&app, "", json!({})).await;
    cancel_questions(&bystander, "").await;
    assert_eq!(ending(&app, &id).await, "question_cancelled");
}

#[tokio::test]
async fn an_agent_is_told_when_its_question_is_cancelled() {
    let app = TestApp::start(&format!("{ALLOWED}{}", local("a", json!({}))));
    app.connected("a").await;
    let agent = app
        .agent_at("/mcp", TOKEN, false, json!({"elicitation": {}}))
        .await;
    let mut call = agent.start("tools/call", ask_params("", json!({}))).await;
    let question = call.next().await;
    cancel_questions(&agent, "").await;
    let notice = call.next().await;
    assert_eq!(notice["method"], "notifications/cancelled");
    assert_eq!(notice["params"]["requestId"], question["id"]);
}

#[tokio::test]
async fn only_the_latest_questions_that_timed_out_are_kept() {
    let config = format!("{ALLOWED}{}", local("a", json!({})));
    let app = TestApp::with_settings(&config, "[elicitation]\ntimeout_seconds = 0.01\n");
    app.connected("a").await;
    let agent = app.agent().await;
    for _ in 0..20 {
        agent.request("tools/call", ask_params("", json!({}))).await;
    }
    let ended = app.get("/state").await["ended_questions"]
        .as_array()
        .unwrap()
        .clone();
    assert_eq!(ended.len(), 16);
    assert_eq!(
        ending(&app, ended[15]["id"].as_str().unwrap()).await,
        "question_timed_out"
    );
}
