//! A service's status and log, the record of calls, changed tools, and services on demand.

use rustix::process::Signal;

use crate::harness::*;

fn tool(name: &str, description: &str) -> Value {
    json!({"name": name, "description": description, "inputSchema": {"type": "object"}})
}

#[tokio::test]
async fn fault_07_a_banner_lands_in_the_log_and_the_connection_lives() {
    let app = TestApp::start(&local(
        "kit",
        json!({"banner": "Welcome!", "starts_file": "starts"}),
    ));
    app.connected("kit").await;
    let lines = app.get("/services/kit/log").await["lines"].clone();
    assert_eq!(
        (&lines[0]["source"], &lines[0]["text"]),
        (&json!("stdout"), &json!("Welcome!"))
    );
    assert_eq!(
        app.get("/services/kit/log?after=1").await["lines"][0],
        lines[1]
    );

    let status = app.get("/services/kit/status").await;
    assert_eq!(
        (&status["pid"], &status["server"]),
        (&json!(app.starts("starts")[0]), &json!("testkit 1.0.0"))
    );
    assert_eq!(
        (&status["instructions"], &status["changes"][0]["state"]),
        (&json!("For tests."), &json!("connected"))
    );
    assert_eq!(
        status["memory_bytes"].as_u64() > Some(100_000),
        cfg!(target_os = "linux")
    );
}

#[tokio::test]
async fn calls_are_recorded_without_their_payloads_unless_asked() {
    let app = TestApp::start(&local("a \"kit\"", json!({})));
    app.all_connected().await;
    let agent = app.agent().await;
    agent.call("echo", json!({"text": "private"})).await;
    agent
        .call(
            "raw",
            json!({"result": r#"{"content":[],"isError" : true}"#}),
        )
        .await;
    agent.call("nothing", json!({})).await;
    let activity = app.get("/activity").await;
    let outcomes: Vec<_> = activity["calls"]
        .as_array()
        .unwrap()
        .iter()
        .map(|call| &call["outcome"])
        .collect();
    assert_eq!(outcomes, ["refused", "tool_error", "ok"]);
    assert!(!activity.to_string().contains("private"));
    let sum = |field| {
        activity["minutes"]
            .as_array()
            .unwrap()
            .iter()
            .map(|minute| minute[field].as_u64().unwrap())
            .sum::<u64>()
    };
    assert_eq!((sum("calls"), sum("errors")), (3, 2));
    assert_eq!(
        app.get("/activity?tool=ECH&outcome=ok").await["calls"]
            .as_array()
            .unwrap()
            .len(),
        1
    );

    app.patch("/settings", json!({"activity": {"record_payloads": true}}))
        .await
        .ok();
    agent.call("echo", json!({"text": "private"})).await;
    assert_eq!(
        app.get("/activity").await["calls"][0]["arguments"],
        r#"{"text":"private"}"#
    );
    app.patch("/settings", json!({"activity": {"record_payloads": false}}))
        .await
        .ok();
    assert!(!app.get("/activity").await.to_string().contains("private"));

    let mut scrapes = Vec::new();
    for metrics in [false, true] {
        let key = app
            .post(
                "/keys",
                json!({"name": format!("k{metrics}"), "metrics": metrics}),
            )
            .await
            .ok();
        scrapes.push(
            send(
                app.anonymous(Method::GET, "/metrics")
                    .bearer_auth(key["key"].as_str().unwrap()),
            )
            .await,
        );
    }
    assert_eq!(
        (
            scrapes[0].status,
            send(app.anonymous(Method::GET, "/metrics")).await.status
        ),
        (401, 401)
    );
    assert_has(
        &scrapes[1].text,
        "mcp_console_calls_total{service=\"a \\\"kit\\\"\",outcome=\"ok\"} 2\n",
    );
}

#[tokio::test]
async fn a_pinned_service_withholds_changed_tools_until_that_very_change_is_approved() {
    let dir = folder(
        &local("kit", json!({"tools_file": "tools"})),
        "[services.kit]\npinned = true\n",
    );
    std::fs::write(
        dir.path().join("tools"),
        json!([tool("same", "a"), tool("edited", "a")]).to_string(),
    )
    .unwrap();
    let mut app = TestApp::launch(dir, &[], &[]);
    assert_eq!(app.connected("kit").await["changed_tools"], 0);
    let reordered = json!({"inputSchema": {"type": "object"}, "description": "a", "name": "same"});
    app.write(
        "tools",
        &json!([reordered, tool("edited", "b"), tool("new", "a")]).to_string(),
    );
    app.restart(Signal::TERM);
    assert_eq!(app.connected("kit").await["changed_tools"], 2);
    let agent = app.agent().await;
    assert_eq!(agent.tools().await, ["same"]);
    assert!(agent.call("edited", json!({})).await["error"].is_object());

    let changes = app.get("/services/kit/changes").await;
    assert_has(
        changes[0]["diff"].as_str().unwrap(),
        "+  \"description\": \"b\"",
    );
    app.write(
        "tools",
        &json!([tool("same", "a"), tool("edited", "c"), tool("new", "a")]).to_string(),
    );
    app.post("/services/kit/restart", json!({})).await.ok();
    app.connected("kit").await;
    let approve = async |at: usize| {
        app.post(
            "/services/kit/changes",
            json!({"fingerprints": [changes[at]["fingerprint"]]}),
        )
        .await
        .status
    };
    assert_eq!((approve(0).await, approve(1).await), (409, 204));
    app.restart(Signal::KILL);
    assert_eq!(app.agent().await.tools().await, ["same", "new"]);
}

#[tokio::test]
async fn fault_06_on_demand_is_discovered_once_listed_from_the_cache_and_woken_by_a_call() {
    let settings = "[services.kit]\non_demand = true\nidle_timeout_seconds = 0.3\n";
    let mut app = TestApp::with_settings(&local("kit", json!({"starts_file": "starts"})), settings);
    let is_idle = |row: &Value| row["reason"]["code"] == "idle" && row["state"] == "not_connected";
    app.until_row("kit", is_idle).await;
    until_gone(app.starts("starts")[0]).await;
    app.restart(Signal::TERM);
    app.until_row("kit", is_idle).await;
    let agent = app.agent().await;
    assert!(agent.tools().await.contains(&"echo".into()));
    assert_eq!(app.starts("starts").len(), 1);

    // A call that outlasts the idle timeout is not cut short.
    assert!(agent.call("sleep", json!({"ms": 700})).await["result"]["isError"].is_null());
    app.until_row("kit", is_idle).await;
    until_gone(app.starts("starts")[1]).await;

    // The cache is not trusted for another command under the same name.
    app.stop(Signal::TERM);
    app.write(
        "bot_config.toml",
        &local("kit", json!({"tools": ["other"]})),
    );
    app.restart(Signal::TERM);
    app.until_row("kit", is_idle).await;
    assert_eq!(app.agent().await.tools().await, ["other"]);
    app.patch("/services/kit", json!({"settings": {"on_demand": false}}))
        .await
        .ok();
    app.connected("kit").await;
}

#[tokio::test]
async fn fault_03_two_first_calls_spawn_once_and_an_edit_stops_a_slow_start() {
    let script = |delay: u32| json!({"starts_file": "starts", "start_delay_ms": delay});
    let app = TestApp::with_settings(
        &local("kit", script(200)),
        "[services.kit]\non_demand = true\n",
    );
    app.until_row("kit", |row| row["reason"]["code"] == "idle")
        .await;
    let agent = app.agent().await;
    let call = |text| agent.text("echo", json!({"text": text}));
    assert_eq!(tokio::join!(call("a"), call("b")), ("a".into(), "b".into()));
    assert_eq!(app.starts("starts").len(), 2);

    app.patch(
        "/services/kit",
        json!({"args": [script(600_000).to_string()]}),
    )
    .await
    .ok();
    let slow = until(async || app.starts("starts"), |starts| starts.len() == 3).await[2];
    app.patch("/services/kit", json!({"args": [script(0).to_string()]}))
        .await
        .ok();
    assert_eq!(call("c").await, "c");
    assert!(!is_running(slow));
}
