//! Nothing that one key causes reaches another, unless the admin shares the instance.

use std::io::Write;
use std::process::Stdio;

use crate::agent::{Agent, text_of};
use crate::harness::*;

async fn start(script: Value, settings: &str) -> TestApp {
    let config = "[mcp.client.elicitation]\nenable = true\n".to_owned() + &local("kit", script);
    let settings = format!("[services.kit]\n{settings}\n{}", keys(&["a", "b", "c"]));
    let app = TestApp::with_settings(&config, &settings);
    app.all_connected().await;
    app
}

async fn instances(app: &TestApp) -> Vec<Value> {
    let mut status = app.get("/services/kit/status").await;
    serde_json::from_value(status["instances"].take()).unwrap()
}

#[tokio::test]
async fn each_key_has_its_own_process_and_one_agent_needs_one() {
    let app = start(json!({"starts_file": "starts"}), "").await;
    let first = app.agent().await.pid().await;
    assert_eq!(app.agent_of("a").await.pid().await, first);
    let modern = app.agent_at("/mcp", "a", true, json!({})).await;
    assert_eq!(modern.pid().await, first);
    assert_eq!(app.starts("starts"), [first]);
    assert_eq!(app.row("kit").await["first_owner"], "a");

    let second = app.agent_of("b").await.pid().await;
    assert_ne!(second, first);
    let listed = instances(&app).await;
    assert_eq!(listed[1]["owner"], "b");
    assert_eq!(listed[1]["pid"], second);
    assert!(listed[1]["memory_bytes"].as_u64() > Some(0));

    for (key, pid) in [("b", second), ("a", first)] {
        app.delete(&format!("/keys/{key}")).await.ok();
        until_gone(pid).await;
    }
    let heard = app.agent_of("c").await.inspect("").await["heard"].to_string();
    assert_eq!(heard.matches("tools/call").count(), 1);
    assert_eq!(instances(&app).await.len(), 1);
}

#[tokio::test]
async fn what_an_instance_adds_reaches_its_owner_subject_to_pins() {
    let app = start(json!({}), "pinned = true").await;
    let [a, b] = [app.agent_of("a").await, app.agent_of("b").await];
    a.call("add_tool", json!({"tool": "of_a"})).await;
    b.call("add_tool", json!({"tool": "of_b"})).await;
    app.until_row("kit", |row| row["changed_tools"] == 2).await;
    assert_eq!(b.tools().await.len(), 11);

    let changes = app.get("/services/kit/changes").await;
    let both = json!({"fingerprints": [changes[0]["fingerprint"], changes[1]["fingerprint"]]});
    app.post("/services/kit/changes", both).await.ok();
    assert_eq!(a.tools().await[11..], ["of_a"]);
    assert_eq!(b.tools().await[11..], ["of_b"]);
    assert_eq!(b.text("of_b", json!({})).await, ":of_b");
    assert!(b.call("of_a", json!({})).await["error"].is_object());
    assert_eq!(app.agent_of("c").await.tools().await.len(), 11);
    assert_eq!(app.get("/tools?key=b&name=of_b").await["offered"], 1);
}

#[tokio::test]
async fn an_idle_instance_stops_unless_a_stream_is_open_and_the_next_result_says_so() {
    let app = start(json!({}), "idle_timeout_seconds = 0.3").await;
    let first = app.agent_of("a").await.pid().await;
    let listening = app.agent_of("b").await;
    let _stream = listening.listen(&[]).await;
    let kept = listening.pid().await;
    let idle = app.agent_of("c").await;
    until_gone(idle.pid().await).await;

    let reply = idle.call("echo", json!({"text": "again"})).await;
    assert_eq!(text_of(&reply), "again");
    let notice = reply["result"]["content"][1]["text"].as_str().unwrap();
    assert_has(notice, "its earlier state is lost");
    assert!(is_running(first) && is_running(kept));
}

#[tokio::test]
async fn a_second_instance_that_cannot_start_offers_sharing() {
    let app = start(json!({"lock_file": "lock"}), "").await;
    let a = app.agent_of("a").await;
    a.call("print", json!({"text": "PRIVATE"})).await;
    let b = app.agent_of("b").await;
    let refusal = b.text("echo", json!({})).await;
    assert_has(&refusal, "a second instance could not start");
    assert_has(&refusal, r#"instances = "shared""#);
    assert!(!refusal.contains("PRIVATE"), "{refusal}");
    let row = app.row("kit").await;
    assert_eq!(row["state"], "connected");
    assert_eq!(row["instance_failure"]["code"], "instance_failed");

    let shared = json!({"settings": {"instances": "shared"}});
    app.patch("/services/kit", shared).await.ok();
    assert_eq!(a.pid().await, b.pid().await);
    assert!(app.row("kit").await["instance_failure"].is_null());
}

#[tokio::test]
async fn a_late_log_reaches_its_own_key_and_on_a_shared_instance_nobody() {
    for (settings, heard_by_a) in [("", true), ("instances = 'shared'", false)] {
        let app = start(json!({}), settings).await;
        let [a, b] = [app.agent_of("a").await, app.agent_of("b").await];
        b.request("logging/setLevel", json!({"level": "debug"}))
            .await;
        b.pid().await;
        let streams = [a.listen(&[]).await, b.listen(&[]).await];
        let late = json!({"level": "info", "text": "PRIVATE", "after_ms": 50});
        a.call("log", late).await;
        let mut running = b
            .start(
                "tools/call",
                json!({"name": "sleep", "arguments": {"ms": 500}}),
            )
            .await;
        assert_eq!(text_of(&running.next().await), "slept");
        let log = async || app.get("/services/kit/log").await.to_string();
        until(log, |log| log.contains("PRIVATE")).await;

        // This change comes after the log line, and so shows that nothing else is on its way.
        app.patch("/services/kit", json!({"enabled": false}))
            .await
            .ok();
        let [mut of_a, mut of_b] = streams;
        assert_eq!(of_a.next().await["params"]["data"] == "PRIVATE", heard_by_a);
        assert_eq!(
            of_b.next().await["method"],
            "notifications/tools/list_changed"
        );
    }
}

#[tokio::test]
async fn once_two_keys_have_shared_an_instance_questions_and_last_words_go_to_the_admin() {
    let app = start(json!({}), "instances = 'shared'").await;
    app.agent_of("a")
        .await
        .call("print", json!({"text": "PRIVATE"}))
        .await;
    let b = app
        .agent_at("/mcp", "b", false, json!({"elicitation": {}}))
        .await;
    let schema = json!({"type": "object", "properties": {}});
    let question = json!({"method": "elicitation/create", "params": {"message": "?", "requestedSchema": schema}});
    let admin_is_asked = until(
        async || app.get("/state").await,
        |state| state["questions"][0].is_object(),
    );
    tokio::select! {
        _ = b.start("tools/call", json!({"name": "ask", "arguments": question})) => panic!("the agent was asked"),
        _ = admin_is_asked => {}
    }
    let crashed = b.text("crash", json!({})).await;
    assert_has(&crashed, "exit status: 7");
    assert!(!crashed.contains("PRIVATE"), "{crashed}");
}

#[tokio::test]
async fn each_session_has_its_own_instance_up_to_the_limit() {
    let app = start(json!({}), "instances = 'session'").await;
    let mut sessions = Vec::new();
    let mut pids = std::collections::BTreeSet::new();
    for _ in 0..33 {
        let agent = app.agent_of("a").await;
        assert!(pids.insert(agent.pid().await));
        sessions.push(agent);
    }
    let last = app.agent_of("a").await;
    assert_has(&last.text("echo", json!({})).await, "32 other clients");

    let pid = sessions[1].pid().await;
    send(sessions[1].bare(Method::DELETE)).await;
    until_gone(pid).await;
    assert!(!pids.contains(&last.pid().await));

    // Another key is not shut out: the longest unused of the first key's gives way.
    assert!(!pids.contains(&app.agent_of("b").await.pid().await));
    until(|| instances(&app), |all| all[1]["pid"].is_null()).await;
    assert_eq!(
        app.agent_of("c")
            .await
            .text("echo", json!({"text": "in"}))
            .await,
        "in"
    );
}

#[tokio::test]
async fn a_session_that_was_never_ended_does_not_hold_the_first_instance() {
    let app = start(
        json!({}),
        "instances = 'session'\nidle_timeout_seconds = 0.3",
    )
    .await;
    let departed = app.agent_of("a").await;
    until_gone(departed.pid().await).await;
    let next = app.agent_of("a").await;
    let _stream = next.listen(&[]).await;
    let reply = next.call("echo", json!({})).await;
    assert!(reply["result"]["content"][1].is_null());
    assert_eq!(instances(&app).await[0]["pid"], next.pid().await);

    let reply = departed.call("echo", json!({})).await;
    assert_has(&reply.to_string(), "its earlier state is lost");
}

#[tokio::test]
async fn a_key_whose_instance_could_not_start_gets_the_first_once_it_is_free() {
    let app = start(json!({"lock_file": "lock"}), "").await;
    app.agent_of("a").await.pid().await;
    let b = app.agent_of("b").await;
    assert_has(&b.text("echo", json!({})).await, "could not start");
    assert_eq!(instances(&app).await[1]["state"], "error");
    app.delete("/keys/a").await.ok();
    assert_eq!(b.text("echo", json!({"text": "mine"})).await, "mine");
    assert_eq!(instances(&app).await.len(), 1);
}

/// Calls as a client whose first root is this folder. Only its first call is asked for that.
async fn call_in(agent: &Agent, root: &str, tool: &str) -> String {
    let mut call = agent.start("tools/call", json!({"name": tool})).await;
    let asked = call.next().await;
    assert_eq!(asked["method"], "roots/list");
    let roots = json!({"roots": [{"uri": format!("file://{root}")}]});
    agent
        .post(json!({"id": asked["id"], "result": roots}))
        .await;
    text_of(&call.reply().await)
}

#[tokio::test]
async fn a_project_is_its_instances_folder_root_and_variable_if_it_is_allowed() {
    let config = local("kit", json!({})).replace("\"]\n", "\", '${PROJECT}']\n");
    let settings =
        "[gateway]\nproject_folders = ['~/code']\n[services.kit]\ninstances = 'project'\n";
    let dir = folder(&config, &(settings.to_owned() + &keys(&["a"])));
    let home = dir.path().canonicalize().unwrap().display().to_string();
    for project in ["code/one", "code/two", "codex"] {
        std::fs::create_dir_all(dir.path().join(project)).unwrap();
    }
    std::os::unix::fs::symlink("/", dir.path().join("code/out")).unwrap();
    let app = TestApp::launch(dir, &[], &[]);
    let agent = app.agent_at("/mcp", "a", false, json!({"roots": {}})).await;

    for outside in ["code/out", "code/one/../..", "codex", "code/missing"] {
        let refusal = call_in(&agent, &format!("{home}/{outside}"), "echo").await;
        assert_has(&refusal, "not a folder inside");
    }
    let one = format!("{home}/code/one");
    let seen: Value = serde_json::from_str(&call_in(&agent, &one, "inspect").await).unwrap();
    assert_eq!((&seen["cwd"], &seen["args"][0]), (&json!(one), &json!(one)));
    let roots = agent
        .text("ask", json!({"method": "roots/list", "params": {}}))
        .await;
    assert_has(&roots, &format!("\"file://{one}\""));
    agent
        .post(json!({"method": "notifications/roots/list_changed"}))
        .await;
    assert_has(
        &call_in(&agent, &format!("{home}/code/two"), "inspect").await,
        "code/two",
    );
    assert_has(
        &app.agent_of("a").await.text("echo", json!({})).await,
        "gave no folder",
    );

    let mut bridge = command(&app.dir)
        .current_dir(&one)
        .env("MCP_CONSOLE_TOKEN", "a")
        .args(["stdio", "--url", &app.url])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let call =
        json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": {"name": "inspect"}});
    writeln!(bridge.stdin.take().unwrap(), "{call}").unwrap();
    let reply = serde_json::from_slice(&bridge.wait_with_output().unwrap().stdout).unwrap();
    assert_has(&text_of(&reply), &format!("\"pid\":{},", seen["pid"]));

    let two = app.path("code/two");
    std::fs::remove_dir(&two).unwrap();
    std::os::unix::fs::symlink("../codex", two).unwrap();
    agent.call("crash", json!({})).await;
    assert_has(&agent.text("echo", json!({})).await, "not a folder inside");

    let elsewhere = json!({"gateway": {"project_folders": ["~/codex"]}});
    app.patch("/settings", elsewhere).await.ok();
    until_gone(seen["pid"].as_u64().unwrap() as u32).await;
}

#[tokio::test]
async fn subscriptions_follow_a_service_that_is_renamed() {
    let uri = "test://watched-resource";
    let app = start(json!({"conformance": true}), "").await;
    let agents = [
        app.agent_of("a").await,
        app.agent_at("/mcp", "b", true, json!({})).await,
    ];
    let streams = [
        agents[0].listen(&[uri]).await,
        agents[1].listen(&[uri]).await,
    ];
    app.patch("/services/kit", json!({"name": "renamed"}))
        .await
        .ok();
    for (agent, mut stream) in agents.iter().zip(streams) {
        until(|| agent.inspect(""), |seen| seen["subscribed"][0] == uri).await;
        agent.call("touch", json!({"uri": uri})).await;
        while stream.next().await["method"] != "notifications/resources/updated" {}
    }
}
