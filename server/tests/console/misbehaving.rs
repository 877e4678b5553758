//! A service or client that misbehaves harms only itself, and limits refuse clearly.

use crate::harness::*;
use crate::rogue::call_text;

#[tokio::test]
async fn each_misbehaviour_harms_only_its_own_service_in_bounded_memory() {
    let ways = [
        ("never_answer", "No answer"),
        ("stop_reading", "No answer"),
        ("flood_stderr", "done"),
        ("flood_stdout", "done"),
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
    let unread = call_text("echo", json!({"text": "x".repeat(8 << 20)}));
    let endless = call_text("sleep", json!({"ms": 600_000}));
    let mut sockets = vec![
        app.rogue("POST /mc").await,
        app.stalled(TOKEN, 100, "{").await,
        app.unread(TOKEN, &unread).await,
        app.unread(TOKEN, &endless).await,
        app.stalled(TOKEN, 1 << 30, "").await,
    ];
    assert_has(&sockets[4].start_of_answer().await, "HTTP/1.1 413");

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

#[tokio::test]
async fn deep_nesting_is_refused_wherever_it_comes_in() {
    let app = TestApp::start("[mcp]\n");
    let toml = format!(
        "[mcp]\n{}{}\n",
        format!("a{} = {{", ".a".repeat(70)).repeat(70),
        "}".repeat(70)
    );
    let refused = app.post("/imports", json!({"text": toml})).await;
    assert_has(&refused.text, "nested deeper than 64");
    let refused = send(app.api(Method::PUT, "/toml").json(&json!({"text": toml}))).await;
    assert_has(&refused.text, "nested deeper than 64");
    let pattern = "{".repeat(50_000) + &"}".repeat(50_000);
    let service = json!({"name": "a", "command": "a", "settings": {"deny_tools": [pattern]}});
    let refused = app.post("/services", service).await;
    assert_eq!(
        refused.problems(),
        [("settings.deny_tools", "pattern_too_long")]
    );

    app.write("bot_config.toml", &toml);
    app.post("/reload", json!({})).await.ok();
    assert_has(
        &app.get("/state").await.to_string(),
        "nested deeper than 64",
    );
}
