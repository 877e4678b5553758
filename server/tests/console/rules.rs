//! What the rules of a key or a group let an agent do.

use crate::agent::text_of;
use crate::harness::*;

fn tool(name: &str, hints: Value) -> Value {
    let schema = json!({"type": "object", "properties": {"repo": {}, "title": {}}, "required": ["repo", "title"]});
    json!({"name": name, "inputSchema": schema, "annotations": hints})
}

/// `inspect` only reads, `echo` adds, and `print` says nothing of itself.
pub fn hinted_service(name: &str) -> String {
    let tools = [
        tool("inspect", json!({"readOnlyHint": true})),
        tool("echo", json!({"destructiveHint": false})),
        tool("print", json!({})),
    ];
    local(name, json!({"tools": tools}))
}

#[tokio::test]
async fn the_strictest_of_service_group_and_key_wins_at_every_url() {
    let groups = "[groups.mild]\nservices = ['a']\n[groups.strict]\nservices = ['a']\ndeny_tools = ['*/echo']\n";
    let key = keys(&["k"]) + "groups = ['mild', 'strict']\nallow_tools = ['a/*']\n";
    let settings = format!("[services.a]\ndeny_tools = ['print']\n{groups}{key}");
    let app = TestApp::with_settings(&hinted_service("a"), &settings);
    for (path, modern) in [("/mcp", false), ("/mcp/mild", true)] {
        let agent = app.agent_at(path, "k", modern, json!({})).await;
        assert_eq!(agent.tools().await, ["inspect"]);
        for name in ["echo", "mcp_a_echo"] {
            assert!(agent.call(name, json!({})).await["error"].is_object());
        }
    }
    let shown = app.get("/tools?key=k").await;
    assert_eq!(shown["tools"][1]["why_not"]["params"]["name"], "strict");

    let discovery = json!({"discovery": {"enabled": true}});
    app.patch("/settings", discovery).await.ok();
    let agent = app.agent_of("k").await;
    let found = agent
        .text("tool_search_tool_bm25", json!({"query": "echo inspect"}))
        .await;
    assert!(
        found.contains("inspect") && !found.contains("echo"),
        "{found}"
    );
    assert!(agent.call("tool_call", json!({"name": "echo"})).await["error"].is_object());
}

#[tokio::test]
async fn read_only_trusts_no_hint_that_came_later() {
    let dir = folder(
        &local("a", json!({"tools_file": "tools.json"})),
        &(keys(&["k"]) + "read_only = true\n"),
    );
    let list = |print: Value| {
        json!([
            tool("inspect", json!({"readOnlyHint": true})),
            tool("print", print)
        ])
        .to_string()
    };
    std::fs::write(dir.path().join("tools.json"), list(json!({}))).unwrap();
    let app = TestApp::launch(dir, &[], &[]);
    let agent = app.agent_of("k").await;
    assert_eq!(agent.tools().await, ["inspect"]);

    app.write("tools.json", &list(json!({"readOnlyHint": true})));
    app.post("/services/a/restart", json!({})).await.ok();
    app.until_row("a", |row| row["changed_tools"] == 1).await;
    assert_eq!(agent.tools().await, ["inspect"]);
}

#[tokio::test]
async fn a_rule_follows_a_rename_in_the_console_or_by_hand() {
    let app = TestApp::with_settings(
        &hinted_service("a"),
        &(keys(&["k"]) + "deny_tools = ['a/print']\n"),
    );
    let agent = app.agent_of("k").await;
    let before = app.settings();
    let renamed = app.patch("/services/a", json!({"name": "b"})).await.ok();
    assert_has(&app.settings(), "b/print");
    let undo = format!("/history/{}/restore", renamed["undo"]);
    app.post(&undo, json!({})).await.ok();
    assert_eq!(app.settings(), before);

    // With other arguments too, nothing shows that it is the same service.
    let another = hinted_service("c").replace("title", "heading");
    app.write("bot_config.toml", &another);
    app.post("/reload", json!({})).await.ok();
    app.connected("c").await;
    assert_eq!(agent.tools().await, ["inspect", "echo"]);
    assert_has(&run(&app.dir, &["check"]).2, "“a/print” names no service");
}

#[tokio::test]
async fn a_rule_for_nothing_is_named_and_goes_with_its_service() {
    let settings = keys(&["k"])
        + "deny_tools = ['a/prnt', 'a/say', 'b/*']\n[services.a]\nrename_tools = { echo = 'say' }\narguments.inspct.repo = 1\n";
    let app = TestApp::with_settings(&(hinted_service("a") + &hinted_service("b")), &settings);
    assert_eq!(
        app.connected("a").await["unmatched_rules"],
        json!(["inspct", "prnt"])
    );
    let refused = app.patch("/keys/k", json!({"ask_tools": ["A/echo"]})).await;
    assert_eq!(refused.problems()[0].1, "pattern_for_nobody");
    app.delete("/services/b").await.ok();
    assert_eq!(app.agent_of("k").await.tools().await, ["inspect", "print"]);
}

#[tokio::test]
async fn a_rule_that_cannot_be_read_allows_nothing_and_is_not_saved() {
    for typed in [
        "deny_tools = ['print']",
        "read_only = 'yes'",
        "calls_per_minute = 0",
        "ask_tools = ['a/[']",
    ] {
        let app = TestApp::with_settings(&hinted_service("a"), &(keys(&["other", "k"]) + typed));
        assert!(app.agent_of("k").await.tools().await.is_empty(), "{typed}");
        assert_eq!(app.agent_of("other").await.tools().await.len(), 3);
        assert_eq!(run(&app.dir, &["check"]).0, 1);
    }
    let app = TestApp::with_settings("", &keys(&["k"]));
    let refused = app.patch("/keys/k", json!({"deny_tools": ["print"]})).await;
    assert_has(&refused.text, "*/print");
    assert_eq!(
        app.patch("/keys/k", json!({"readonly": true})).await.status,
        422
    );
    assert_eq!(
        app.post("/keys", json!({"name": "n", "expires": "soon"}))
            .await
            .status,
        422
    );
}

#[tokio::test]
async fn an_expired_key_is_refused_and_no_error_in_the_file() {
    let settings = keys(&["old"])
        + "expires = 2020-01-01T00:00:00Z\n"
        + &keys(&["k"])
        + "expires = 2999-01-01\n";
    let app = TestApp::with_settings(&hinted_service("a"), &settings);
    assert_eq!(run(&app.dir, &["check"]).0, 0);
    let ping = json!({"jsonrpc": "2.0", "id": 1, "method": "ping"});
    let refused = send(
        app.anonymous(Method::POST, "/mcp")
            .bearer_auth("old")
            .json(&ping),
    )
    .await;
    assert_eq!(refused.status, 401);
    assert_has(&refused.text, "expired");

    // Its stream ends when the time comes, with no edit to prompt that.
    let mut stream = app.agent_of("k").await.listen(&[]).await;
    let soon = chrono::DateTime::from_timestamp_millis(model::now_ms() as i64 + 2000).unwrap();
    let expires = format!("{:?}Z", soon.naive_utc());
    app.patch("/keys/k", json!({"expires": expires})).await.ok();
    while !stream.next().await.is_null() {}
}

#[tokio::test]
async fn calls_past_the_rate_are_refused_for_that_key_alone() {
    let app = TestApp::with_settings(
        &hinted_service("a"),
        &(keys(&["other", "k"]) + "calls_per_minute = 2\n"),
    );
    let echo = async |key| {
        app.agent_of(key)
            .await
            .text("echo", json!({"text": "hi"}))
            .await
    };
    assert_eq!([echo("k").await, echo("k").await], ["hi", "hi"]);
    assert_has(&echo("k").await, "2 calls a minute");
    assert_eq!(echo("other").await, "hi");
}

#[tokio::test]
async fn a_preset_leaves_the_schema_and_cannot_be_overridden() {
    let app = TestApp::with_settings(
        &hinted_service("a"),
        "[services.a.arguments.inspect]\nrepo = 'ours'\n",
    );
    for agent in app.agents(json!({})).await {
        let listed = agent.request("tools/list", json!({})).await;
        let schema = &listed["result"]["tools"][0]["inputSchema"];
        assert_eq!(
            *schema,
            json!({"type": "object", "properties": {"title": {}}, "required": ["title"]})
        );

        let sly = json!({"repo": "theirs", "REPO": "theirs", "title": "t"});
        let params = json!({"name": "inspect", "arguments": sly, "argumentſ": sly});
        let seen = text_of(&agent.request("tools/call", params).await);
        assert_has(&seen, r#""arguments":{"title":"t","repo":"ours"}"#);
        assert!(!seen.contains("theirs"), "{seen}");
    }
}
