//! Whoever overruns a budget is refused, and nobody else.

use futures::future::join_all;

use crate::harness::*;
use crate::rogue::call_text;

/// In KiB. An allocation past it aborts the console.
const MEMORY_CAP: &str = "-d 700000";

async fn capped() -> TestApp {
    let settings = keys(&["a", "b", "c", "d", "calm"]) + "[services.kit]\ninstances = 'shared'\n";
    let app = TestApp::limited(&local("kit", json!({})), &settings, MEMORY_CAP);
    app.all_connected().await;
    app
}

async fn assert_serves(app: &TestApp, key: &str) {
    let agent = app.agent_of(key).await;
    let text = agent
        .text("echo", json!({"text": "x", "times": 100_000}))
        .await;
    assert_eq!(text.len(), 100_000, "{text:.200}");
}

#[tokio::test]
async fn a_message_of_many_small_values_takes_little_more_than_its_size() {
    let app = capped().await;
    assert_serves(&app, "a").await;
    let before = app.process_status("VmHWM");
    let zeros = "0,".repeat(4 << 20) + "0";
    let members = r#""a":0,"#.repeat(1 << 20) + r#""a":0"#;
    let meta = format!(
        r#"{{"io.modelcontextprotocol/protocolVersion":"2026-07-28","io.modelcontextprotocol/clientCapabilities":{{"a":[{zeros}]}}}}"#
    );
    let result = format!(r#"{{"uri":"a","content":[{zeros}]}}"#);
    for (body, answer) in [
        (
            format!(r#"{{"id":1,"method":"initialize","params":{{"capabilities":[{zeros}]}}}}"#),
            "limit of 1 MiB",
        ),
        (
            format!(r#"{{"id":1,"method":"tools/call","params":{{{members}}}}}"#),
            "more than 10000 keys",
        ),
        (
            format!(r#"{{"id":1,"method":"tools/call","params":{{"_meta":{meta}}}}}"#),
            "HTTP/1.1 400",
        ),
        (format!("[{zeros}]"), "At most 1000"),
        (call_text("raw", json!({"result": result})), "HTTP/1.1 200"),
    ] {
        assert_has(
            &app.unread("a", &body).await.start_of_answer().await,
            answer,
        );
    }
    let refused = send(app.api(Method::POST, "/services").body(result)).await;
    assert_has(&refused.text, "more than 100000 values");
    assert!(app.process_status("VmHWM") - before < 64 << 10);
}

#[tokio::test]
async fn keys_that_stall_their_uploads_use_up_their_own_share_and_leave_room() {
    let app = capped().await;
    let mut stalled = Vec::new();
    for key in ["a", "a", "a", "b", "b", "b", "c"] {
        stalled.push(app.stalled(key, 60 << 20, "{").await);
    }
    assert_serves(&app, "calm").await;
    let refusal = app.stalled("a", 60 << 20, "").await.start_of_answer().await;
    assert_has(&refusal, "HTTP/1.1 429");
    assert_has(&refusal, "192 MiB for each key");
    let refusal = app.stalled("d", 60 << 20, "").await.start_of_answer().await;
    assert_has(&refusal, "512 MiB in all");

    stalled.clear();
    let large = call_text("echo", json!({"unused": "x".repeat(13 << 20)}));
    let answer = async || app.unread("a", &large).await.start_of_answer().await;
    until(answer, |answer| answer.starts_with("HTTP/1.1 200")).await;
}

#[tokio::test]
async fn results_that_a_key_does_not_read_count_against_that_key() {
    let app = capped().await;
    let large = call_text("echo", json!({"text": "x", "times": 20 << 20}));
    let mut unread = Vec::new();
    for _ in 0..9 {
        let mut rogue = app.unread("a", &large).await;
        assert_has(&rogue.start_of_answer().await, "content-length: 20971");
        unread.push(rogue);
    }
    let refusal = app.unread("a", &large).await.start_of_answer().await;
    assert_has(&refusal, "192 MiB for each key");
    assert_has(&refusal, "may have run");
    let answer = app.unread("b", &large).await.start_of_answer().await;
    assert_has(&answer, "content-length: 20971");
}

#[tokio::test]
async fn a_reply_that_there_is_no_room_for_fails_its_call_and_not_the_service() {
    let app = capped().await;
    let agent = app.agent_of("calm").await;
    let pid = agent.pid().await;
    let mut stalled = Vec::new();
    for key in ["a", "a", "a", "b", "b", "b", "c"] {
        stalled.push(app.stalled(key, 63 << 20, "{").await);
    }
    let large = json!({"text": "x", "times": 10 << 20});
    assert_has(&agent.text("echo", large).await, "512 MiB in all");
    assert_eq!(agent.pid().await, pid);
}

#[tokio::test]
async fn one_key_cannot_take_every_call_of_a_shared_instance() {
    let app = capped().await;
    let sleeping = call_text("sleep", json!({"ms": 600_000}));
    let batch = format!("[{}]", vec![sleeping; 1000].join(","));
    let _waiting = join_all((0..5).map(|_| app.unread("a", &batch))).await;
    let agent = app.agent_of("a").await;
    let call = async || agent.text("echo", json!({"text": "served"})).await;
    until(call, |text| text.contains("4096 for each key")).await;
    assert_serves(&app, "calm").await;
}

#[tokio::test]
async fn a_list_past_its_limit_fails_its_own_service() {
    let dir = folder(
        &(local("kit", json!({}))
            + &local("wordy", json!({"tools_file": "tools", "page_size": 9}))),
        "",
    );
    let tool = |number| json!({"name": format!("t{number}"), "description": "x".repeat(1 << 20)});
    let tools: Value = (0..17).map(tool).collect();
    std::fs::write(dir.path().join("tools"), tools.to_string()).unwrap();
    let app = TestApp::launch(dir, &[], &[]);
    assert_has(&app.failed("wordy").await, "limit of 16 MiB");
    assert!(!app.agent().await.tools().await.contains(&"t0".to_owned()));
}

#[tokio::test]
async fn neither_services_nor_keys_nor_strangers_take_the_last_descriptors() {
    let service = |number| local(&format!("s{number}"), json!({"tools": []}));
    let remote_kit = HttpKit::start(json!({}));
    let config = remote("kit", "streamable_http", &remote_kit.url("/mcp"))
        + &(0..70).map(service).collect::<String>();
    let app = TestApp::limited(&config, &keys(&["a", "calm"]), "-n 256");
    let state = async || app.get("/state").await.to_string();
    until(state, |state| state.contains("the 256 open files")).await;
    app.connected("kit").await;

    let mut held = Vec::new();
    for _ in 0..20 {
        held.push(app.stalled("a", 100, "{").await);
    }
    let refusal = app.stalled("a", 100, "{").await.start_of_answer().await;
    assert_has(&refusal, "HTTP/1.1 429");
    let sign_in =
        "POST /api/v1/session HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9000000\r\n\r\n";
    let mut too_large = app.rogue(&(sign_in.to_owned() + &" ".repeat(5000))).await;
    assert_has(&too_large.start_of_answer().await, "HTTP/1.1 413");
    for _ in 0..120 {
        held.push(app.rogue(sign_in).await);
    }

    let newcomer = client().patch(format!("{}/api/v1/services/s0", app.url));
    send(newcomer.bearer_auth(TOKEN).json(&json!({"enabled": false})))
        .await
        .ok();
    assert_serves(&app, "calm").await;
}

#[tokio::test]
async fn a_flood_of_log_messages_crowds_out_no_other_services_updates() {
    let noisy = |name| local(name, json!({"prefix": name}));
    let documents = local("kit", json!({"conformance": true}));
    let app = TestApp::start(&(documents + &noisy("n1_") + &noisy("n2_")));
    app.all_connected().await;
    let agent = app.agent().await;
    let uri = "test://watched-resource";
    let mut stream = agent.listen(&[uri]).await;
    for tool in ["n1_misbehave", "n2_misbehave"] {
        agent.call(tool, json!({"how": "flood_log"})).await;
    }
    agent.call("touch", json!({"uri": uri, "times": 20})).await;
    for _ in 0..20 {
        let mut heard = stream.next().await;
        while heard["method"] == "notifications/message" {
            heard = stream.next().await;
        }
        assert_eq!(heard["params"]["uri"], uri);
    }
}
