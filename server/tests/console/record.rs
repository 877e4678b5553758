//! The lasting record: what it holds, that it outlives the console, and its export.

use rustix::process::Signal;

use crate::harness::*;

pub async fn entries(app: &TestApp, query: &str) -> Vec<Value> {
    let activity = app.get(&format!("/activity?{query}")).await;
    activity["calls"].as_array().unwrap().clone()
}

async fn figures(app: &TestApp, query: &str) -> [u64; 2] {
    let activity = app.get(&format!("/activity?{query}")).await;
    let steps = activity["minutes"].as_array().unwrap();
    ["calls", "errors"].map(|field| steps.iter().map(|step| step[field].as_u64().unwrap()).sum())
}

#[tokio::test]
async fn calls_and_log_lines_outlive_a_kill_and_follow_a_rename() {
    let settings = keys(&["intern"]) + "deny_tools = ['kit/sleep']\n";
    let mut app = TestApp::with_settings(&local("kit", json!({"banner": "Welcome!"})), &settings);
    app.all_connected().await;
    let intern = app.agent_of("intern").await;
    for _ in 0..4 {
        intern.call("echo", json!({"text": "private"})).await;
    }
    for _ in 0..3 {
        intern.call("sleep", json!({"ms": 1})).await;
    }
    // A read would write the batch itself, so the test watches the file instead.
    let written =
        async || std::fs::read(app.path(".mcp-console/record.sqlite-wal")).unwrap_or_default();
    let has = |bytes: &[u8], text: &str| String::from_utf8_lossy(bytes).matches(text).count();
    intern.call("the-last-call", json!({})).await;
    until(
        async || has(&written().await, "the-last-call"),
        |count| *count > 0,
    )
    .await;
    tokio::time::sleep(std::time::Duration::from_secs(1)).await;
    assert_eq!(has(&written().await, "private"), 0);
    app.restart(Signal::KILL);

    assert_eq!(figures(&app, "").await, [8, 4]);
    assert_eq!(figures(&app, "span=month&tool=sleep").await, [3, 3]);
    let refused = entries(&app, "outcome=refused&service=kit").await;
    assert_eq!(refused[0]["reason"]["code"], "rule_of_key");
    app.connected("kit").await;
    assert_eq!(
        app.get("/services/kit/log")
            .await
            .to_string()
            .matches("Welcome!")
            .count(),
        2
    );

    app.patch("/services/kit", json!({"name": "tools"}))
        .await
        .ok();
    assert_eq!(figures(&app, "service=tools").await, [7, 3]);
    app.connected("tools").await;
    let costs = app.get("/costs").await["services"][0].clone();
    let used: Vec<_> = costs["tools"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|tool| !tool["last_used"].is_null())
        .collect();
    assert_eq!((used.len(), &used[0]["name"]), (1, &json!("echo")));
    assert!(costs["memory_bytes"].as_u64() > Some(0) && costs["list_bytes"].as_u64() > Some(0));
    let states = entries(&app, "kind=state&service=tools").await;
    assert_eq!(states[0]["reason"]["code"], "event_connected");
}

#[tokio::test]
async fn each_row_names_what_was_called_and_why_it_failed_and_the_export_runs_no_formula() {
    let script = json!({
        "capabilities": {"prompts": {}, "resources": {}},
        "results": {
            "prompts/list": {"prompts": [{"name": "greet"}]},
            "prompts/get": {"messages": []},
            "resources/list": {"resources": [{"name": "a", "uri": "kit://a?token=hunter22"}]},
        },
    });
    let app = TestApp::start(&(local("kit", script) + "env = { KEY = 'CANARY-secret' }\n"));
    app.all_connected().await;
    let agent = app.agent().await;
    agent.request("prompts/get", json!({"name": "greet"})).await;
    agent
        .request("resources/read", json!({"uri": "kit://a?token=hunter22"}))
        .await;
    let failure = json!({"isError": true, "content": [{"type": "text", "text": "No \"room\",\r\nCANARY-secret at a://me:hunter22@b"}]});
    agent
        .call("raw", json!({"result": failure.to_string()}))
        .await;
    agent.call(" =cmd|x;+1", json!({})).await;

    let export = send(app.api(Method::GET, "/activity.csv")).await.text;
    let lines: Vec<_> = export.lines().collect();
    assert_eq!(lines.len(), 5);
    assert_has(lines[1], r#""' =cmd|x;+1","refused""#);
    assert_has(
        lines[2],
        r#""The service said: No ""room"", | •••• at a://me:••••@b""#,
    );
    assert_has(
        lines[3],
        r#""resource","(admin)","kit","kit://a?token=••••""#,
    );
    assert_has(lines[4], r#""prompt","(admin)","kit","greet","ok""#);

    let first = app.get("/activity?limit=3").await;
    let rest = entries(&app, &format!("before={}", first["next"])).await;
    assert_eq!((rest.len(), &rest[0]["tool"]), (1, &json!("greet")));
    let misspelt = send(app.api(Method::GET, "/activity?span=week")).await;
    assert_eq!(misspelt.problems(), [("?span", "expected_choice")]);
}

#[tokio::test]
async fn a_record_that_cannot_be_written_stops_no_call_and_catches_up() {
    let dir = folder(&local("kit", json!({})), "");
    let obstacle = dir.path().join(".mcp-console/record.sqlite");
    std::fs::create_dir_all(&obstacle).unwrap();
    let app = TestApp::launch(dir, &[], &[]);
    assert_eq!(
        app.agent().await.text("echo", json!({"text": "a"})).await,
        "a"
    );
    let refusal = send(app.api(Method::GET, "/activity")).await;
    assert_eq!(refusal.json["reason"]["code"], "record_failed");
    std::fs::remove_dir(obstacle).unwrap();
    assert_eq!(figures(&app, "").await, [1, 0]);
}
