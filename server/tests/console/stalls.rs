//! What hangs holds up nothing else, and is let go in the end.

use std::process::Command;
use std::sync::Arc;

use axum::routing::post;
use axum::{Json, Router};

use crate::harness::*;

fn make_pipe(dir: &TempDir, name: &str) {
    let made = Command::new("mkfifo").arg(dir.path().join(name)).status();
    assert!(made.unwrap().success());
}

#[tokio::test]
async fn an_env_file_may_be_a_named_pipe_and_a_silent_one_fails_only_its_service() {
    let config = local("kit", json!({})) + &local("piped", json!({"prefix": "piped_"}));
    let dir = folder(&config, "[services.piped]\nenv_file = 'pipe'\n");
    make_pipe(&dir, "pipe");
    let app = TestApp::launch(dir, &[], &[]);
    app.connected("kit").await;
    assert_has(&app.failed("piped").await, "named pipe");

    let pipe = app.path("pipe");
    let secret_manager = std::thread::spawn(move || {
        // The first text goes to the reader that was given up.
        for _ in 0..2 {
            std::fs::write(&pipe, "FROM_PIPE=yes").unwrap();
            std::thread::sleep(std::time::Duration::from_millis(500));
        }
    });
    app.connected("piped").await;
    secret_manager.join().unwrap();
    assert_eq!(
        app.agent().await.inspect("piped_").await["env"]["FROM_PIPE"],
        "yes"
    );
}

#[tokio::test]
async fn a_log_that_nobody_reads_stops_no_call() {
    let dir = folder(&local("kit", json!({})), "");
    make_pipe(&dir, "pipe");
    let script = "exec \"$0\" serve -vv --listen 127.0.0.1:0 2<>pipe";
    let app = TestApp::wrapped(dir, &["sh", "-c", script]);
    let agent = app.agent().await;
    // These log several times what a pipe holds.
    for _ in 0..600 {
        assert_eq!(agent.text("echo", json!({"text": "a"})).await, "a");
    }
}

#[tokio::test]
async fn no_socket_stays_with_a_service_that_hangs() {
    let hanging = Arc::new(());
    let counter = Arc::downgrade(&hanging);
    let answer = async move |Json(message): Json<Value>| {
        let result = match message["method"].as_str().unwrap() {
            "initialize" => json!({"protocolVersion": "2025-11-25"}),
            "tools/list" => json!({"tools": [{"name": "hang", "inputSchema": {"type": "object"}}]}),
            "tools/call" | "notifications/cancelled" => {
                let _counted = counter.upgrade();
                std::future::pending().await
            }
            _ => json!({}),
        };
        Json(json!({"jsonrpc": "2.0", "id": message["id"], "result": result}))
    };
    let url = mock(Router::new().route("/", post(answer))).await;
    let app =
        TestApp::start(&(remote("r", "streamable_http", &url) + "read_timeout_seconds = 0.2\n"));
    app.all_connected().await;
    let agent = app.agent().await;
    let calls = (0..20).map(|_| agent.text("hang", json!({})));
    for text in futures::future::join_all(calls).await {
        assert_has(&text, "No answer");
    }
    let open = async || Arc::strong_count(&hanging) - 1;
    until(open, |open| *open > 0).await;
    until(open, |open| *open == 0).await;
}
