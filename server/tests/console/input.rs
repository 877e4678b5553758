//! Requests for input, between each era of client and each era of service.

use crate::agent::{Agent, EveryKind, text_of};
use crate::harness::*;

const ALLOWED: &str = "[mcp.client.elicitation]\nenable = true\n";

fn question(prefix: &str) -> Value {
    let form = json!({"message": "Name?", "requestedSchema": {"type": "object", "properties": {"n": {"type": "string", "pattern": "^A"}}}});
    json!({"name": format!("{prefix}ask"), "arguments": {"method": "elicitation/create", "params": form}})
}

fn accept() -> Value {
    json!({"action": "accept", "content": {"n": "Ada"}})
}

/// The retry that answers a modern client's `input_required`.
fn retry(mut params: Value, required: &Value) -> Value {
    let (key, request) = required["inputRequests"]
        .as_object()
        .unwrap()
        .iter()
        .next()
        .unwrap();
    assert_eq!(request["params"], params["arguments"]["params"]);
    params["inputResponses"] = json!({key: accept()});
    params["requestState"] = required["requestState"].clone();
    params
}

async fn answered(agent: &Agent, params: Value) -> Value {
    let mut call = agent.start("tools/call", params.clone()).await;
    let first = call.next().await;
    if agent.session.is_none() {
        return agent
            .request("tools/call", retry(params, &first["result"]))
            .await;
    }
    assert_eq!(first["params"], params["arguments"]["params"]);
    agent
        .post(json!({"id": first["id"], "result": accept()}))
        .await;
    call.reply().await
}

#[tokio::test]
async fn the_calling_agent_answers_in_every_pairing() {
    let EveryKind { app, .. } = &EveryKind::start(ALLOWED).await;
    for agent in app.agents(json!({"elicitation": {}})).await {
        for prefix in EveryKind::PREFIXES {
            assert_eq!(
                text_of(&answered(&agent, question(prefix)).await),
                accept().to_string(),
                "{prefix}"
            );
        }
    }
}

#[tokio::test]
async fn nothing_is_forwarded_that_is_switched_off() {
    let EveryKind { app, .. } = &EveryKind::start("").await;
    for agent in app.agents(json!({"elicitation": {}, "sampling": {}})).await {
        for prefix in EveryKind::PREFIXES {
            assert_has(
                &text_of(
                    &agent
                        .start("tools/call", question(prefix))
                        .await
                        .next()
                        .await,
                ),
                "switched off",
            );
            assert_eq!(agent.declared(prefix).await, json!({}));
        }
    }
}

#[tokio::test]
async fn a_held_call_is_single_use_and_bound_to_its_caller() {
    let app = TestApp::start(&format!("{ALLOWED}{}", local("a", json!({}))));
    app.connected("a").await;
    let key = app.post("/keys", json!({"name": "other"})).await.ok();
    let owner = app
        .agent_at("/mcp", TOKEN, true, json!({"elicitation": {}}))
        .await;
    let other = app
        .agent_at(
            "/mcp",
            key["key"].as_str().unwrap(),
            true,
            json!({"elicitation": {}}),
        )
        .await;

    let again = retry(
        question(""),
        &owner.request("tools/call", question("")).await["result"],
    );
    assert_eq!(
        other.request("tools/call", again.clone()).await["error"]["code"],
        -32602
    );
    assert_eq!(
        text_of(&owner.request("tools/call", again.clone()).await),
        accept().to_string()
    );
    assert_eq!(
        owner.request("tools/call", again).await["error"]["code"],
        -32602
    );
}

#[tokio::test]
async fn a_request_whose_cause_is_uncertain_reaches_no_client() {
    let app = TestApp::start(&format!(
        "[mcp.client.sampling]\nenable = true\n{}",
        local("a", json!({}))
    ));
    app.connected("a").await;
    let able = async || {
        app.agent_at("/mcp", TOKEN, false, json!({"sampling": {}}))
            .await
    };
    let (asker, bystander) = (able().await, able().await);
    let long = json!({"name": "sleep", "arguments": {"ms": 60_000, "steps": 600}, "_meta": {"progressToken": 1}});
    let _running = bystander.start("tools/call", long).await;
    let ask = json!({"name": "ask", "arguments": {"method": "sampling/createMessage", "params": {"messages": []}}});
    assert_has(
        &text_of(&asker.start("tools/call", ask).await.next().await),
        "nobody here can answer",
    );
}
