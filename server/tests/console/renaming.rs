//! A pinned service's approvals follow it through every kind of rename.

use rustix::process::Signal;

use crate::harness::*;

const PINNED: &str = "[services.a]\npinned = true\n";

fn script(label: &str) -> Value {
    json!({"tools_file": "tools", "label": label})
}

fn tools(names: &[&str]) -> String {
    let tool = |name| json!({"name": name, "inputSchema": {"type": "object"}});
    Value::from_iter(names.iter().map(tool)).to_string()
}

/// Service `a` has had `old` approved, and now lists `added` too.
async fn start() -> TestApp {
    let dir = folder(&local("a", script("first")), PINNED);
    std::fs::write(dir.path().join("tools"), tools(&["old"])).unwrap();
    let app = TestApp::launch(dir, &[], &[]);
    app.connected("a").await;
    app.write("tools", &tools(&["old", "added"]));
    app.post("/services/a/restart", json!({})).await.ok();
    assert_withheld(&app, "a").await;
    app
}

async fn assert_withheld(app: &TestApp, name: &str) {
    assert_eq!(app.connected(name).await["changed_tools"], 1);
    let agent = app.agent().await;
    assert_eq!(agent.tools().await, ["old"]);
    assert!(agent.call("added", json!({})).await["error"].is_object());
}

#[tokio::test]
async fn a_tool_stays_withheld_through_a_rename_while_disabled() {
    let mut app = start().await;
    app.patch("/services/a", json!({"enabled": false}))
        .await
        .ok();
    app.patch("/services/a", json!({"name": "b"})).await.ok();
    app.patch("/services/b", json!({"enabled": true}))
        .await
        .ok();
    assert_withheld(&app, "b").await;
    app.restart(Signal::KILL);
    assert_withheld(&app, "b").await;
}

#[tokio::test]
async fn approvals_follow_a_new_name_and_command_in_one_save_and_its_undo() {
    let app = start().await;
    let patch = json!({"name": "b", "args": [script("second").to_string()]});
    app.patch("/services/a", patch).await.ok();
    assert_withheld(&app, "b").await;

    let changes = app.get("/services/b/changes").await;
    let approval = json!({"fingerprints": [changes[0]["fingerprint"]]});
    app.post("/services/b/changes", approval).await.ok();
    app.write("tools", &tools(&["old", "added", "later"]));
    assert_eq!(run(&app.dir, &["undo"]).0, 0);
    assert_eq!(app.connected("a").await["changed_tools"], 1);
    assert_eq!(app.agent().await.tools().await, ["old", "added"]);
}

#[tokio::test]
async fn a_rename_by_hand_keeps_the_approvals_and_the_pin_that_it_left_behind() {
    let mut app = start().await;
    app.write("bot_config.toml", &local("b", script("first")));
    assert_withheld(&app, "b").await;

    app.stop(Signal::TERM);
    app.write("bot_config.toml", &local("c", script("first")));
    app.restart(Signal::TERM);
    assert_withheld(&app, "c").await;
}

#[tokio::test]
async fn a_pinned_service_fails_closed_when_its_name_and_command_change_by_hand() {
    let app = start().await;
    app.write("bot_config.toml", &local("b", script("second")));
    assert_withheld(&app, "b").await;
}

#[tokio::test]
async fn a_data_folder_without_a_roster_keeps_its_approvals() {
    let mut app = start().await;
    app.stop(Signal::TERM);
    std::fs::remove_file(app.path(".mcp-console/services.json")).unwrap();
    app.restart(Signal::TERM);
    assert_withheld(&app, "a").await;
}
