//! Agents carry on when the console restarts, and get whole lists while it starts.

use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use rustix::process::Signal;

use crate::agent::Agent;
use crate::harness::*;

async fn ping_status(agent: &Agent) -> u16 {
    send(agent.prepare("ping", json!({}))).await.status
}

#[tokio::test]
async fn a_session_is_revived_with_its_version_and_capabilities() {
    let config = "[mcp.client.elicitation]\nenable = true\n".to_owned() + &local("kit", json!({}));
    let mut app = TestApp::with_settings(&config, &keys(&["k"]));
    let mut agent = app
        .agent_at("/mcp", "k", false, json!({"elicitation": {}}))
        .await;
    agent.initialize("2025-03-26").await;
    app.restart_in_place(Signal::KILL).await;

    let link = json!({"content": [{"type": "resource_link", "uri": "x://a", "name": "a"}]});
    let as_text = agent.text("raw", json!({"result": link.to_string()})).await;
    assert_eq!(as_text, "Resource: a x://a");
    let question = json!({"method": "elicitation/create", "params": {"message": "?"}});
    let mut call = agent
        .start("tools/call", json!({"name": "ask", "arguments": question}))
        .await;
    assert_eq!(call.next().await["method"], "elicitation/create");
    let changed = agent.listen(&[]).await.next().await;
    assert_eq!(changed["method"], "notifications/tools/list_changed");

    let replica = TestApp::with_settings(&config, &keys(&["k"]));
    let ping = json!({"jsonrpc": "2.0", "id": 1, "method": "ping"});
    let request = replica.anonymous(Method::POST, "/mcp").bearer_auth("k");
    let request = request.header("mcp-session-id", agent.session.unwrap());
    assert_eq!(send(request.json(&ping)).await.status, 200);
}

#[tokio::test]
async fn a_session_serves_only_its_own_key_and_stays_ended() {
    let mut app = TestApp::with_settings("", &keys(&["k", "other"]));
    let mut agent = app.agent_of("k").await;
    let id = agent.session.clone().unwrap();
    let mut other = app.agent_of("other").await;
    other.session = Some(id.clone());
    assert_eq!(ping_status(&other).await, 404);
    agent.session = Some(id.replace("2025-11-25", "2025-06-18"));
    assert_eq!(ping_status(&agent).await, 404);

    agent.session = Some(id);
    assert_eq!(send(agent.bare(Method::DELETE)).await.status, 204);
    assert_eq!(ping_status(&agent).await, 404);
    app.restart_in_place(Signal::TERM).await;
    assert_eq!(ping_status(&agent).await, 404);
}

#[tokio::test]
async fn at_a_first_start_lists_wait_and_a_call_waits_only_for_earlier_services() {
    let slow = json!({"label": "slow", "tools": ["write"], "start_delay_ms": 1500});
    let quick = json!({"label": "quick", "tools": ["write", "own"]});
    let config = local("slow", slow) + &local("quick", quick);
    let app = TestApp::start(&config);
    let agent = app.agent_at("/mcp", TOKEN, true, json!({})).await;
    let (names, written) = tokio::join!(agent.tools(), agent.text("write", json!({})));
    assert_eq!(names, ["write", "mcp_quick_write", "own"]);
    assert_eq!(written, "slow:write");

    let stuck = local("stuck", json!({"start_delay_ms": 600_000}));
    let app = TestApp::start(&(local("quick", json!({})) + &stuck));
    let agent = app.agent_at("/mcp", TOKEN, true, json!({})).await;
    tokio::select! {
        biased;
        echoed = agent.text("echo", json!({"text": "first"})) => assert_eq!(echoed, "first"),
        _ = agent.tools() => panic!("the call waited as long as the list"),
    }
    assert_eq!(agent.tools().await.len(), 11);
}

#[tokio::test]
async fn the_bridge_waits_for_a_console_that_is_not_up_yet() {
    let dir = folder(&local("kit", json!({"tools": ["only"]})), "");
    let (_held, port) = reserved_port();
    let address = format!("127.0.0.1:{port}");
    let mut bridge = command(&dir)
        .args(["stdio", "--url", &format!("http://{address}")])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .stderr(Stdio::piped())
        .spawn()
        .unwrap();
    let list = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/list"});
    writeln!(bridge.stdin.take().unwrap(), "[{list}]").unwrap();
    let mut said = BufReader::new(bridge.stderr.take().unwrap()).lines();
    assert_has(&said.next().unwrap().unwrap(), "waiting for the console");

    let _app = TestApp::launch(dir, &["--listen", &address], &[]);
    let output = bridge.wait_with_output().unwrap();
    let replies: Value = serde_json::from_slice(&output.stdout).unwrap();
    assert_eq!(replies[0]["result"]["tools"][0]["name"], "only");
}
