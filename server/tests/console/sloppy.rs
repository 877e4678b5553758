//! Real servers bend the protocol. The console works with them all the same.

use std::sync::Arc;

use axum::extract::State;
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use axum::routing::post;
use axum::{Json, Router};
use parking_lot::Mutex;
use rustix::process::Signal;

use crate::harness::*;

/// A legacy HTTP service with a session, whose `ping` fails and whose GET stream gives 502.
#[derive(Default)]
struct Remote {
    tool: String,
    fresh_ms: u64,
    /// The status with which a call's own error is sent.
    call_status: u16,
    heard: Vec<String>,
}

type Shared = Arc<Mutex<Remote>>;

async fn answer(State(remote): State<Shared>, Json(request): Json<Value>) -> Response {
    let mut remote = remote.lock();
    let method = request["method"].as_str().unwrap_or_default();
    remote.heard.push(method.to_owned());
    let result = match method {
        "initialize" => json!({"protocolVersion": "2025-11-25"}),
        "tools/list" => json!({"tools": [{"name": remote.tool}], "ttlMs": remote.fresh_ms}),
        "ping" => return StatusCode::INTERNAL_SERVER_ERROR.into_response(),
        "tools/call" => {
            let error = json!({"code": -32602, "message": "ordered, but the checkout session has no address"});
            let reply = json!({"jsonrpc": "2.0", "id": request["id"], "error": error});
            return (
                StatusCode::from_u16(remote.call_status).unwrap(),
                Json(reply),
            )
                .into_response();
        }
        _ => json!({}),
    };
    let reply = json!({"jsonrpc": "2.0", "id": request["id"], "result": result});
    ([("mcp-session-id", "one")], Json(reply)).into_response()
}

async fn start_remote(fresh_ms: u64) -> (TestApp, Shared) {
    let shared = Shared::default();
    shared.lock().tool = "old".into();
    shared.lock().fresh_ms = fresh_ms;
    let stream = async |State(remote): State<Shared>| {
        remote.lock().heard.push("GET".into());
        StatusCode::BAD_GATEWAY
    };
    let router = Router::new().route("/mcp", post(answer).get(stream));
    let url = mock(router.with_state(shared.clone())).await;
    let app = TestApp::start(&remote("r", "streamable_http", &format!("{url}/mcp")));
    app.all_connected().await;
    (app, shared)
}

fn times(remote: &Shared, method: &str) -> usize {
    remote
        .lock()
        .heard
        .iter()
        .filter(|heard| *heard == method)
        .count()
}

#[tokio::test]
async fn a_call_whose_own_error_comes_with_400_or_404_runs_once() {
    let (app, remote) = start_remote(0).await;
    let agent = app.agent().await;
    for status in [400, 404] {
        remote.lock().call_status = status;
        assert_has(&agent.text("old", json!({})).await, "checkout session");
    }
    assert_eq!(times(&remote, "tools/call"), 2);
    assert_eq!(times(&remote, "initialize"), 1);
}

#[tokio::test]
async fn a_remote_list_is_read_again_and_a_failing_ping_or_stream_ends_nothing() {
    let follow = async |fresh_ms| {
        let (app, remote) = start_remote(fresh_ms).await;
        let agent = app.agent().await;
        remote.lock().tool = "new".into();
        until(async || agent.tools().await, |tools| tools == &["new"]).await;
        assert_eq!(times(&remote, "initialize"), 1);
        (times(&remote, "ping"), times(&remote, "GET"))
    };
    let (with_lifetime, without) = tokio::join!(follow(1000), follow(0));
    assert!(with_lifetime.0 < without.0, "{with_lifetime:?} {without:?}");
    assert!((2..10).contains(&without.1), "{without:?}");
}

#[tokio::test]
async fn a_server_that_ignores_the_probe_is_not_probed_after_a_restart() {
    let mut app = TestApp::start(&local("kit", json!({"on_probe": "ignore"})));
    assert_eq!(
        app.agent().await.inspect("").await["heard"][0],
        "server/discover"
    );
    app.restart(Signal::TERM);
    assert_eq!(
        app.agent().await.inspect("").await["heard"][0],
        "initialize"
    );
}

#[tokio::test]
async fn a_modern_server_that_is_slow_to_start_is_still_found_to_be_modern() {
    let script = json!({"modern": true, "start_delay_ms": 1500, "starts_file": "starts"});
    let app = TestApp::start(&local("kit", script));
    app.connected("kit").await;
    assert_eq!(
        app.get("/services/kit/status").await["protocol_version"],
        "2026-07-28"
    );
    assert_eq!(app.starts("starts").len(), 1);
}

#[tokio::test]
async fn tools_do_not_wait_for_prompts_and_ids_may_come_back_as_strings() {
    let script =
        json!({"capabilities": {"prompts": {}}, "ignores": ["prompts/list"], "quotes_ids": true});
    let app = TestApp::with_settings(
        &local("kit", script),
        "[services.kit]\nstartup_timeout_seconds = 600\n",
    );
    app.connected("kit").await;
    assert_eq!(
        app.agent().await.text("echo", json!({"text": "hi"})).await,
        "hi"
    );
}

#[tokio::test]
async fn a_reply_that_is_not_quite_json_is_repaired_or_fails_its_call_by_name() {
    let app = TestApp::start(&local("kit", json!({})));
    let agent = app.agent().await;
    let repaired = agent
        .call("raw", json!({"result": r#"{"mean": NaN, "text": "NaN"}"#}))
        .await;
    assert_eq!(repaired["result"], json!({"mean": null, "text": "NaN"}));
    let broken = agent
        .text("raw", json!({"result": "{'python': True}"}))
        .await;
    assert_has(&broken, "Its reply could not be read");
}

#[tokio::test]
async fn a_process_that_stops_answering_is_restarted_but_one_slow_tool_is_no_reason() {
    let config = local("kit", json!({"starts_file": "starts", "ignores": ["ping"]}));
    let app = TestApp::with_settings(&config, "[services.kit]\ntool_timeout_seconds = 1\n");
    let agent = app.agent().await;
    for how in ["never_answer", "stop_reading"] {
        assert_has(
            &agent.text("misbehave", json!({"how": how})).await,
            "No answer",
        );
    }
    let row = app
        .until_row("kit", |row| row["recovered_from"].is_object())
        .await;
    assert_eq!(row["recovered_from"]["reason"]["code"], "stopped_answering");
    assert_eq!(app.starts("starts")[1..], [agent.pid().await]);
}

#[tokio::test]
async fn a_process_that_hangs_is_restarted_although_its_client_gives_up_first() {
    let script = json!({"starts_file": "starts"});
    let settings = "[services.kit]\ntool_timeout_seconds = 10\n";
    let app = TestApp::with_settings(&local("kit", script), settings);
    app.all_connected().await;
    let agent = app.agent_at("/mcp", TOKEN, true, json!({})).await;
    let call = agent.call("misbehave", json!({"how": "stop_reading"}));
    let given_up = tokio::time::timeout(std::time::Duration::from_secs(1), call).await;
    assert!(given_up.is_err());
    app.until_row("kit", |row| row["recovered_from"].is_object())
        .await;
    assert_eq!(app.starts("starts")[1..], [agent.pid().await]);
}

#[tokio::test]
async fn a_tilde_is_the_home_folder_which_maibot_would_not_know() {
    let entry = "[[mcp.servers]]\nname = 'kit'\ncommand = '~/kit'\nargs = ['{}', '~/notes', '~x', '${NO_SUCH:-~}/a']\n";
    let dir = folder(entry, "");
    std::os::unix::fs::symlink(testkit(), dir.path().join("kit")).unwrap();
    let app = TestApp::launch(dir, &[], &[]);
    let args = app.agent().await.inspect("").await["args"].take();
    assert_eq!(args, json!([app.path("notes"), "~x", "~/a"]));

    let shared = TestApp::start("[inner]\nversion = '1'\n");
    let refused = shared
        .post("/services", json!({"name": "a", "command": "~/kit"}))
        .await;
    assert_eq!(refused.problems(), [("command", "maibot_would_ignore")]);
}

#[tokio::test]
async fn a_faulty_header_annotation_costs_a_local_tool_only_that_annotation() {
    let schema = |property| json!({"type": "object", "properties": {"a": property}});
    let faulty = schema(json!({"type": "number", "x-mcp-header": "A b"}));
    let script = json!({"tools": [{"name": "t", "inputSchema": faulty}]});
    let app = TestApp::start(&local("kit", script));
    for agent in app.agents(json!({})).await {
        let listed = agent.request("tools/list", json!({})).await;
        let repaired = &listed["result"]["tools"][0]["inputSchema"];
        assert_eq!(*repaired, schema(json!({"type": "number"})));
    }
}

#[tokio::test]
async fn a_slow_starter_that_speaks_both_eras_gets_the_modern_one_and_is_remembered() {
    let script = json!({
        "modern": true, "initializes": true, "start_delay_ms": 1500, "starts_file": "starts",
    });
    let mut app = TestApp::start(&local("kit", script));
    for starts in [2, 3] {
        app.all_connected().await;
        let status = app.get("/services/kit/status").await;
        assert_eq!(status["protocol_version"], "2026-07-28");
        assert_eq!(app.starts("starts").len(), starts);
        app.restart(Signal::TERM);
    }
}
