//! A canary stands in every place for a secret, and is looked for in everything that comes out.

use crate::access::admin_routes;
use crate::harness::*;

const CONFIG: &str = r#"[bot]
api_key = "CANARY-outside"

[mcp]
# bearer_token = "CANARY-comment"

[[mcp.servers]]
name = "a"
command = "sh"
args = ["-c", "echo $0 $1 $KEY $FILED $FROM_CONSOLE; echo $KEY >&2; exit 1", "--token", "CANARY-argument", "--key=CANARY-flag"]
env = { KEY = "CANARY-env", FILED = "${IN_FILE}", FROM_CONSOLE = "${OWN}" }
unknown = "CANARY-unknown"

[[mcp.servers]]
name = "b"
transport = "streamable_http"
url = "http://user:CANARY-password@HOST/mcp?key=CANARY-query"
headers = { X-Key = "CANARY-header" }
authorization = { mode = "bearer", bearer_token = "CANARY-bearer" }
"#;

const SETTINGS: &str = r#"[sampling]
base_url = "http://HOST/v1?key=CANARY-model"
model = "m"
api_key = "CANARY-sampling"

[services.a]
env_file = "env"

[services.b]
oauth_client_secret = "CANARY-oauth"
"#;

#[tokio::test]
async fn no_route_page_command_or_failure_shows_a_secret() {
    // A service that answers with all that it was sent.
    let parrot = async |request: axum::extract::Request| {
        (
            http::StatusCode::INTERNAL_SERVER_ERROR,
            format!("{request:?}"),
        )
    };
    let host = mock(axum::Router::new().fallback(parrot))
        .await
        .replace("http://", "");
    let dir = folder(
        &CONFIG.replace("HOST", &host),
        &SETTINGS.replace("HOST", &host),
    );
    std::fs::write(dir.path().join("env"), "IN_FILE=CANARY-file\n").unwrap();
    let app = TestApp::launch(dir, &[], &[("OWN", "CANARY-console")]);
    let mut said = vec![app.failed("a").await, app.failed("b").await];
    let (config, routes) = (app.config(), admin_routes(&app).await);

    let spoilt = [
        config.clone(),
        config.replace("{ KEY = \"CANARY-env\"", "{ KEY = CANARY-env"),
        config.replace("\"CANARY-bearer\"", "\"CANARY-bearer"),
        config.replace(
            "headers = { X-Key = \"CANARY-header\" }",
            "headers = \"CANARY-header\"",
        ),
    ];
    for config in spoilt {
        app.write("bot_config.toml", &config);
        app.get("/history").await;
        let pages = [
            "/plugins",
            "/plugins/mcp/b",
            "/history",
            "/metrics",
            "/api/v1/toml?file=settings",
        ];
        let versions = (2..5).map(|id| format!("/api/v1/history/{id}"));
        let reads = pages
            .map(String::from)
            .into_iter()
            .chain(versions)
            .map(|path| (Method::GET, path));
        for (method, path) in routes
            .iter()
            .cloned()
            .chain(reads)
            .filter(|(_, path)| !path.ends_with("/reveal"))
        {
            for path in [
                path.replace("/a/", "/b/")
                    .replace("services/a", "services/b"),
                path,
            ] {
                let path = format!(
                    "{path}{}dry_run=true",
                    if path.contains('?') { '&' } else { '?' }
                );
                let body = json!({"name": "renamed"});
                said.push(
                    send(
                        app.anonymous(method.clone(), &path)
                            .bearer_auth(TOKEN)
                            .json(&body),
                    )
                    .await
                    .text,
                );
            }
        }
        said.push(
            app.post("/connection-test", app.get("/services/b").await)
                .await
                .text,
        );
        let commands: [&[&str]; 7] = [
            &["check"],
            &["list", "--json"],
            &["logs", "a"],
            &["history", "1"],
            &["export"],
            &["remove", "b", "--dry-run"],
            &["import", "bot_config.toml", "--dry-run", "--json"],
        ];
        said.extend(commands.map(|args| format!("{:?}", run(&app.dir, args))));
    }
    said.push(app.log());
    let leaks: Vec<_> = said
        .iter()
        .filter(|text| text.contains("CANARY") || text.contains(TOKEN))
        .collect();
    assert!(leaks.is_empty() && said.len() > 300, "{leaks:#?}");
}

#[tokio::test]
async fn a_client_key_reaches_no_admin_route_and_a_get_changes_nothing() {
    let app = TestApp::start(&local("a", json!({"starts_file": "starts"})));
    let key = app
        .post("/keys", json!({"name": "agent", "metrics": true}))
        .await
        .ok()["key"]
        .clone();
    app.all_connected().await;
    let routes = admin_routes(&app).await;
    let before = (app.config(), app.settings(), app.starts("starts"));
    for (_, path) in &routes {
        send(app.anonymous(Method::GET, path).bearer_auth(TOKEN)).await;
    }
    for (method, path) in routes {
        let status = send(
            app.anonymous(method.clone(), &path)
                .bearer_auth(key.as_str().unwrap()),
        )
        .await
        .status;
        // The key counts as a wrong guess at the admin token, and guesses are throttled.
        assert!(matches!(status, 401 | 429), "{method} {path}: {status}");
    }
    assert_eq!((app.config(), app.settings(), app.starts("starts")), before);
}
