//! Filters, groups and keys.

use rustix::process::Signal;

use crate::access::admin_routes;
use crate::harness::*;

fn two_services() -> String {
    local(
        "a",
        json!({"tools": ["get_a", "get_secret", "put"], "calls_file": "calls", "starts_file": "starts"}),
    ) + &local("b", json!({"tools": ["other"]}))
}

#[tokio::test]
async fn fault_22_a_denied_tool_is_refused_and_the_service_sees_nothing() {
    let settings = "[services.a]\nallow_tools = ['get_*']\ndeny_tools = ['get_secret*']\n[groups.g]\nservices = ['a']\n";
    let app = TestApp::with_settings(&two_services(), settings);
    app.all_connected().await;
    let [legacy, modern] = app.agents(json!({})).await;
    for agent in [
        &legacy,
        &modern,
        &app.agent_at("/mcp/g", TOKEN, false, json!({})).await,
    ] {
        assert_eq!(agent.tools().await[0], "get_a");
        for denied in ["get_secret", "put"] {
            assert_eq!(agent.call(denied, json!({})).await["error"]["code"], -32602);
        }
    }
    let twice = r#"{"jsonrpc":"2.0","id":1,"method":"tools/call","params":{"name":"put","n\u0061me":"get_a","Name":"put"}}"#;
    send(legacy.bare(Method::POST).body(twice)).await.ok();
    assert_eq!(app.read("calls"), "get_a\n");
}

#[tokio::test]
async fn switches_apply_at_once_without_a_restart() {
    let app = TestApp::start(&two_services());
    app.all_connected().await;
    let agent = app.agent().await;
    app.post("/services/a/tools", json!({"enabled": false}))
        .await
        .ok();
    assert_eq!(agent.tools().await, ["other"]);
    app.post(
        "/services/a/tools",
        json!({"tools": ["put"], "enabled": true}),
    )
    .await
    .ok();
    assert_eq!(agent.tools().await, ["put", "other"]);
    assert_eq!(app.settings(), "[services.a]\nallow_tools = [\"put\"]\n");
    app.patch("/services/b", json!({"settings": {"allow_tools": []}}))
        .await
        .ok();
    assert_eq!(
        (agent.tools().await, app.starts("starts").len()),
        (vec!["put".into()], 1)
    );
}

#[tokio::test]
async fn a_filter_is_refused_in_maibots_own_file() {
    let app = TestApp::start(&format!("[inner]\nversion = '1'\n{}", two_services()));
    let refused = app
        .post(
            "/services/a/tools",
            json!({"tools": ["put"], "enabled": false}),
        )
        .await;
    assert_eq!(
        refused.problems(),
        [("settings.deny_tools", "maibot_would_ignore")]
    );
    let refused = app
        .post("/services/a/tools", json!({"enabled": false}))
        .await;
    assert_eq!(
        refused.problems(),
        [("settings.allow_tools", "maibot_would_ignore")]
    );
}

#[tokio::test]
async fn a_rename_by_hand_exposes_nothing_until_the_filter_is_attached() {
    let mut app = TestApp::with_settings(&two_services(), "[services.a]\ndeny_tools = ['put']\n");
    app.all_connected().await;
    app.write(
        "bot_config.toml",
        &two_services().replacen("\"a\"", "\"renamed\"", 1),
    );
    app.connected("renamed").await;
    assert_eq!(app.agent().await.tools().await, ["other"]);
    app.restart(Signal::KILL);
    app.all_connected().await;
    assert_eq!(
        (
            app.agent().await.tools().await,
            &app.row("renamed").await["withheld"]
        ),
        (vec!["other".into()], &json!(true))
    );

    app.post("/services/renamed/attach", json!({"settings": "a"}))
        .await
        .ok();
    assert_eq!(
        app.agent().await.tools().await,
        ["get_a", "get_secret", "other"]
    );
}

#[tokio::test]
async fn settings_that_cannot_be_understood_expose_nothing() {
    let app = TestApp::with_settings(&two_services(), "[services.a\n");
    app.all_connected().await;
    assert_eq!(app.agent().await.tools().await, [""; 0]);
    for bad in [
        "deny_tool = ['put']",
        "deny_tools = 'put'",
        "deny_tools = ['[']",
    ] {
        let app = TestApp::with_settings(&two_services(), &format!("[services.a]\n{bad}\n"));
        app.connected("b").await;
        assert_has(&app.failed("a").await, "settings.deny_tool");
        assert_eq!(app.agent().await.tools().await, ["other"]);
    }
}

#[tokio::test]
async fn a_key_reaches_only_its_groups_and_only_until_it_is_revoked() {
    let app = TestApp::with_settings(
        &two_services(),
        "[groups.one]\nservices = ['a']\n[groups.two]\nservices = ['b']\n",
    );
    app.all_connected().await;
    let created = app
        .post("/keys", json!({"name": "laptop", "groups": ["two"]}))
        .await
        .ok();
    let key = created["key"].as_str().unwrap();
    assert!(
        !format!(
            "{}{}{}",
            app.settings(),
            app.get("/keys").await,
            created["diff"]
        )
        .contains(key)
    );
    for (method, path) in admin_routes(&app).await {
        assert!(
            matches!(
                send(app.anonymous(method, &path).bearer_auth(key))
                    .await
                    .status,
                401
            ),
            "{path}"
        );
    }

    let status = async |path| {
        send(
            app.agent_at(path, key, true, json!({}))
                .await
                .prepare("tools/list", json!({})),
        )
        .await
        .status
    };
    assert_eq!(
        (status("/mcp/one").await, status("/mcp/two").await),
        (403, 200)
    );
    let mut agent = app.agent_at("/mcp", key, false, json!({})).await;
    assert_eq!(agent.tools().await, ["other"]);
    assert_eq!(agent.call("put", json!({})).await["error"]["code"], -32602);
    app.patch("/services/b", json!({"name": "c"})).await.ok();
    until(async || agent.tools().await, |tools| tools == &["other"]).await;

    let mut stream = agent.listen(&[]).await;
    agent.session = app.agent().await.session;
    assert_eq!(
        send(agent.prepare("ping", json!({}))).await.status,
        404,
        "another's session"
    );
    app.delete("/keys/laptop").await.ok();
    assert_eq!(stream.reply().await, Value::Null);
    assert_eq!(status("/mcp/two").await, 401);
}

#[tokio::test]
async fn calls_without_a_key_are_a_choice_for_loopback_only() {
    let status = async |app: &TestApp| {
        send(
            app.anonymous(Method::POST, "/mcp")
                .json(&json!({"id": 1, "method": "ping"})),
        )
        .await
        .status
    };
    let open = "[gateway]\nallow_anonymous = true\n";
    assert_eq!(status(&TestApp::start("")).await, 401);
    assert_eq!(status(&TestApp::with_settings("", open)).await, 200);
    assert_eq!(
        status(&TestApp::launch(
            folder("", open),
            &["--trusted-host", "hub.example"],
            &[]
        ))
        .await,
        401
    );
}

#[tokio::test]
async fn fault_02_many_clients_and_groups_share_one_process() {
    let groups: String = (0..3)
        .map(|n| format!("[groups.g{n}]\nservices = ['a']\n"))
        .collect();
    let app = TestApp::with_settings(&two_services(), &groups);
    app.all_connected().await;
    for n in 0..100 {
        assert_eq!(
            app.agent_at(&format!("/mcp/g{}", n % 3), TOKEN, false, json!({}))
                .await
                .text("put", json!({}))
                .await,
            ":put"
        );
    }
    assert_eq!(app.starts("starts").len(), 1);
}
