//! A service or client that misbehaves harms only itself, and limits refuse clearly.

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

use crate::harness::*;

#[tokio::test]
async fn each_misbehaviour_harms_only_its_own_service_in_bounded_memory() {
    let ways = [
        ("never_answer", "No answer"),
        ("stop_reading", "No answer"),
        ("flood_stderr", "done"),
        ("flood_notifications", "done"),
        ("not_utf8", "done"),
        ("endless_line", "64 MiB"),
    ];
    let config: String = ways
        .iter()
        .map(|(how, _)| local(how, json!({"prefix": format!("{how}_")})))
        .collect();
    let settings = "[services.never_answer]\ntool_timeout_seconds = 1\n[services.stop_reading]\ntool_timeout_seconds = 1\n";
    let app = TestApp::with_settings(&(config + &local("good", json!({}))), settings);
    app.all_connected().await;
    let agent = app.agent().await;
    let listed = agent.tools().await;
    let pid = agent.inspect("").await["pid"].clone();
    assert!(pid.is_u64());
    for (how, outcome) in ways {
        let tool = format!("{how}_misbehave");
        let (bad, good) = tokio::join!(
            agent.text(&tool, json!({"how": how})),
            agent.text("echo", json!({"text": how}))
        );
        assert_has(&bad, outcome);
        assert_eq!(good, how);
    }
    app.all_connected().await;
    assert_eq!(agent.tools().await, listed);
    assert_eq!(agent.inspect("").await["pid"], pid);
    let log = app.get("/services/flood_stderr/log").await;
    assert_eq!(log["lines"].as_array().unwrap().len(), 1000);
    assert!(app.process_status("VmHWM") < 300_000);
}

#[tokio::test]
async fn a_repeating_cursor_or_a_malformed_tool_leaves_the_good_ones_listed_once() {
    let tools = json!(["a", {"name": 7}, "b", {"name": "c", "inputSchema": []}, "a", null, "d"]);
    let app = TestApp::start(&local(
        "kit",
        json!({"tools": tools, "page_size": 2, "repeat_cursor": true}),
    ));
    app.all_connected().await;
    assert_eq!(app.agent().await.tools().await, ["a", "b", "d"]);
}

#[tokio::test]
async fn clients_that_stall_or_vanish_hold_up_nobody() {
    let app = TestApp::start(&local("kit", json!({"calls_file": "calls"})));
    app.all_connected().await;
    let post = |body: &str, length: usize| {
        format!(
            "POST /mcp HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {TOKEN}\r\nContent-Length: {length}\r\n\r\n{body}"
        )
    };
    let call = |name, arguments| {
        json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": name, "arguments": arguments}})
            .to_string()
    };
    let unread = call("echo", json!({"text": "x".repeat(8 << 20)}));
    let endless = call("sleep", json!({"ms": 600_000}));
    let mut sockets = Vec::new();
    for sent in [
        "POST /mc".into(),
        post("{", 100),
        post(&unread, unread.len()),
        post(&endless, endless.len()),
        post("", 1 << 30),
    ] {
        let mut socket = TcpStream::connect(app.url.trim_start_matches("http://"))
            .await
            .unwrap();
        socket.write_all(sent.as_bytes()).await.unwrap();
        sockets.push(socket);
    }
    let mut status = [0; 12];
    sockets[4].read_exact(&mut status).await.unwrap();
    assert_eq!(&status, b"HTTP/1.1 413");

    let agent = app.agent().await;
    until(async || app.read("calls"), |calls| calls.contains("sleep")).await;
    assert_eq!(
        agent.text("echo", json!({"text": "served"})).await,
        "served"
    );
    sockets.clear();
    until(
        async || agent.inspect("").await["heard"].to_string(),
        |heard| heard.contains("abandoned"),
    )
    .await;
}

#[tokio::test]
async fn a_large_image_passes_and_what_is_past_a_limit_is_refused_with_its_cause() {
    let app = TestApp::start(&local("kit", json!({})));
    app.all_connected().await;
    let image = json!({"content": [{"type": "image", "mimeType": "image/png", "data": "A".repeat(14_000_000)}]});
    let agent = app.agent().await;
    let reply = agent
        .call("raw", json!({"result": image.to_string()}))
        .await;
    // `assert_eq!` would print 14 MB twice.
    assert!(reply["result"] == image);

    let deep = "[".repeat(100_000);
    let to_gateway = app.anonymous(Method::POST, "/mcp").bearer_auth(TOKEN);
    let refused = send(to_gateway.body(format!("{{\"params\":{deep}"))).await;
    assert_eq!(refused.status, 400);
    let refused = send(app.api(Method::POST, "/services").body(deep.clone())).await;
    assert_has(&refused.text, "recursion limit");
    let put =
        async |text: String| send(app.api(Method::PUT, "/toml").json(&json!({"text": text}))).await;
    assert_eq!(
        put(format!("[mcp]\na = {deep}")).await.problems()[0].1,
        "typed_syntax"
    );
    let many =
        (0..2001).map(|number| format!("[[mcp.servers]]\nname = \"{number}\"\nenabled = false\n"));
    let refused = put(many.collect()).await;
    assert_eq!(refused.problems(), [("name", "too_many")]);
    assert_has(
        refused.json["problems"][0]["message"].as_str().unwrap(),
        "2000",
    );
}
