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
async fn a_pin_that_was_left_behind_outlasts_other_settings_and_a_new_namesake() {
    let app = start().await;
    let renamed = local("z", script("first"));
    app.write("bot_config.toml", &renamed);
    assert_eq!(app.connected("z").await["inherits_pin"], true);
    let timeout = json!({"settings": {"tool_timeout_seconds": 9}});
    app.patch("/services/z", timeout).await.ok();
    app.write(
        "bot_config.toml",
        &(renamed + &local("a", json!({"tools": []}))),
    );
    app.connected("a").await;
    assert_withheld(&app, "z").await;

    for pinned in [true, false] {
        let patch = json!({"settings": {"pinned": pinned}});
        app.patch("/services/z", patch).await.ok();
    }
    assert_eq!(app.agent().await.tools().await, ["old", "added"]);
}

#[tokio::test]
async fn approvals_come_back_with_a_service_whose_name_another_had_meanwhile() {
    let app = start().await;
    let other = json!({"name": "b", "command": testkit(), "args": [r#"{"tools":[]}"#]});
    app.post("/services", other).await.ok();
    app.connected("b").await;
    let undo = app.delete("/services/a").await.ok()["undo"].clone();
    app.patch("/services/b", json!({"name": "a"})).await.ok();
    app.connected("a").await;
    app.post(&format!("/history/{undo}/restore"), json!({}))
        .await
        .ok();
    assert_withheld(&app, "a").await;
}

#[tokio::test]
async fn a_pinned_copy_of_a_pinned_service_starts_with_its_approvals() {
    let app = start().await;
    let args = [script("first").to_string()];
    let copy =
        json!({"name": "z", "command": testkit(), "args": args, "settings": {"pinned": true}});
    app.post("/services", copy).await.ok();
    app.delete("/services/a").await.ok();
    assert_withheld(&app, "z").await;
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
