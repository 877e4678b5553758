//! `${secret:NAME}`

use std::fs;
use std::os::unix::fs::PermissionsExt;

use crate::harness::*;

fn service_with(token: &str) -> String {
    local("a", json!({})) + &format!("env = {{ TOKEN = '{token}' }}\n")
}

async fn put_secret(app: &TestApp, body: Value) -> Answer {
    send(app.api(Method::PUT, "/secrets/TOKEN").json(&body)).await
}

async fn token_of(app: &TestApp, key: &str) -> Value {
    app.agent_of(key).await.inspect("").await["env"]["TOKEN"].take()
}

#[tokio::test]
async fn each_key_reaches_the_service_with_its_own_secret() {
    for instances in ["key", "shared"] {
        let settings =
            keys(&["ann", "bob", "other"]) + &format!("[services.a]\ninstances = '{instances}'\n");
        let app = TestApp::with_settings(&service_with("${secret:TOKEN}"), &settings);
        assert_has(&app.failed("a").await, "The secret “TOKEN” has no value");

        put_secret(&app, json!({"value": "CANARY-all"})).await.ok();
        put_secret(&app, json!({"value": "CANARY-ann", "key": "ann"}))
            .await
            .ok();
        app.write("typed", "CANARY-bob\r\n");
        let mut set = command(&app.dir);
        set.args(["secret", "set", "token", "--key", "bob"]);
        assert_eq!(
            finish(set.stdin(fs::File::open(app.path("typed")).unwrap())).0,
            0
        );
        app.connected("a").await;
        for (key, token) in [
            ("ann", "CANARY-ann"),
            ("bob", "CANARY-bob"),
            ("other", "CANARY-all"),
            (TOKEN, "CANARY-all"),
        ] {
            assert_eq!(token_of(&app, key).await, token, "{instances}");
        }

        app.agent_of("ann")
            .await
            .call("print", json!({"text": "said CANARY-ann"}))
            .await;
        let log = until(
            async || app.get("/services/a/log").await.to_string(),
            |log| log.contains("said"),
        )
        .await;
        let listed = app.get("/secrets").await;
        assert!(!format!("{log}{listed}").contains("CANARY"));
        assert_eq!(listed.as_array().unwrap().len(), 3);

        app.delete("/secrets/TOKEN?key=ann").await.ok();
        app.delete("/keys/bob").await.ok();
        assert_eq!(token_of(&app, "ann").await, "CANARY-all");
        let files: Vec<_> = fs::read_dir(app.path(".mcp-console/secrets"))
            .unwrap()
            .collect();
        let [Ok(only)] = &files[..] else {
            panic!("{files:?}")
        };
        assert_eq!(only.metadata().unwrap().permissions().mode() & 0o777, 0o600);
    }
}

#[tokio::test]
async fn a_secret_that_is_moved_leaves_every_other_file() {
    let app = TestApp::start(&service_with("CANARY-token"));
    for seconds in 1..4 {
        app.patch(
            "/services/a",
            json!({"read_timeout_seconds": seconds * 100}),
        )
        .await
        .ok();
    }
    put_secret(&app, json!({"value": "another"})).await.ok();
    let move_to = async |name| {
        app.post(
            "/services/a/secrets",
            json!({"field": "env.TOKEN", "name": name}),
        )
        .await
    };
    assert_eq!(move_to("TOKEN").await.problems()[0].1, "name_in_use");
    assert_eq!(move_to("A_TOKEN").await.ok()["remains"], false);

    let mut grep = std::process::Command::new("grep");
    let (_, having_it, _) = finish(
        grep.current_dir(&app.dir)
            .args(["-rl", "CANARY-token", "."]),
    );
    assert_eq!(having_it.trim(), "./.mcp-console/secrets/all-A_TOKEN");
    app.post("/history/1/restore", json!({})).await.ok();
    assert_eq!(app.config(), service_with("${secret:A_TOKEN}"));
    app.connected("a").await;
    assert_eq!(token_of(&app, TOKEN).await, "CANARY-token");
}

#[tokio::test]
async fn maibots_own_file_takes_no_reference() {
    let config = "[inner]\nversion = '1'\n".to_owned() + &service_with("CANARY-token");
    let app = TestApp::start(&config);
    let refused = app
        .post(
            "/services/a/secrets",
            json!({"field": "env.TOKEN", "name": "A"}),
        )
        .await;
    assert_eq!(refused.problems()[0].1, "maibot_would_ignore");
    assert_eq!(
        (app.config(), app.get("/secrets").await),
        (config, json!([]))
    );
}

#[tokio::test]
async fn a_move_changes_nothing_else_that_has_the_same_text() {
    let other =
        "[[mcp.servers]]\nname = 'postgres'\nenabled = false\nenv = { TOKEN = 'postgres' }\n";
    let group = "[groups.g]\nservices = ['postgres']\n";
    let app = TestApp::with_settings(&(service_with("postgres") + other), group);
    let moved = app
        .post(
            "/services/a/secrets",
            json!({"field": "env.TOKEN", "name": "PW"}),
        )
        .await;
    assert_eq!(moved.ok()["remains"], true);
    app.delete("/services/postgres").await.ok();
    app.post("/history/1/restore", json!({})).await.ok();
    assert_eq!(
        [app.config(), app.settings()],
        [service_with("${secret:PW}") + other, group.into()]
    );
}
