//! Which roots services are given, and what happens when they change.

use crate::harness::*;

fn config(uris: &[&str]) -> String {
    let items: Vec<_> = uris
        .iter()
        .map(|uri| format!("{{ uri = '{uri}' }}"))
        .collect();
    let roots = format!(
        "[mcp.client.roots]\nenable = true\nitems = [{}]\n",
        items.join(", ")
    );
    roots + &local("a", json!({"starts_file": "starts"}))
}

async fn set_roots(app: &TestApp, items: Value) -> Answer {
    app.patch("/mcp", json!({"client": {"roots": {"items": items}}}))
        .await
}

#[tokio::test]
async fn a_bad_root_is_reported_and_left_out_and_the_home_folder_is_expanded() {
    let app = TestApp::start(&config(&[
        "https://example.com",
        "~",
        "~/a b",
        "file://~/c%20d",
        "FILE:/e",
    ]));
    app.connected("a").await;
    assert_eq!(
        app.get("/state").await["problems"][0]["path"],
        "client.roots.items.0.uri"
    );

    let given = app
        .agent()
        .await
        .text("ask", json!({"method": "roots/list", "params": {}}))
        .await;
    let home = format!("file://{}", app.dir.path().display());
    let expected = [
        home.clone(),
        format!("{home}/a%20b"),
        format!("{home}/c%20d"),
        "file:///e".into(),
    ];
    let expected = expected.map(|uri| json!({"uri": uri, "name": ""}));
    assert_eq!(given, json!({"roots": expected}).to_string());
}

#[tokio::test]
async fn a_save_refuses_a_bad_root_and_keeps_the_spelling_of_untouched_ones() {
    let app = TestApp::start(&config(&["~/notes"]));
    let refused = set_roots(&app, json!([{"uri": "~/notes"}, {"uri": "s3://bucket"}])).await;
    assert_eq!(
        refused.problems(),
        [("client.roots.items.1.uri", "root_not_local")]
    );
    set_roots(&app, json!([{"uri": "~/notes"}, {"uri": "/b"}]))
        .await
        .ok();
    assert_has(&app.config(), "{ uri = '~/notes' }");
}

#[tokio::test]
async fn losing_a_root_restarts_running_services_only() {
    let config = config(&["/a", "/b"])
        + &local(
            "idle",
            json!({"prefix": "idle_", "starts_file": "idle-starts"}),
        );
    let app = TestApp::with_settings(&config, "[services.idle]\non_demand = true\n");
    app.connected("a").await;
    app.until_row("idle", |row| row["reason"]["code"] == "idle")
        .await;
    let agent = app.agent().await;
    let first = agent.inspect("").await["pid"].clone();

    let one_more = json!([{"uri": "/a"}, {"uri": "/b"}, {"uri": "/c"}]);
    set_roots(&app, one_more).await.ok();
    assert_eq!(agent.inspect("").await["pid"], first);
    set_roots(&app, json!([{"uri": "/a"}])).await.ok();
    let second = agent.inspect("").await["pid"].clone();
    assert_ne!(second, first);
    set_roots(&app, json!([{"uri": "/a", "enabled": false}]))
        .await
        .ok();
    assert_ne!(agent.inspect("").await["pid"], second);
    assert_eq!(app.row("idle").await["reason"]["code"], "idle");
    assert_eq!(app.starts("idle-starts").len(), 1);
}
