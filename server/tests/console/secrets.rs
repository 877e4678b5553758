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
    let log = look_for_canaries(&[], "").await;
    assert!(!log.contains("DEBUG"), "{log}");
}

#[tokio::test]
async fn the_most_verbose_log_has_no_secret_and_no_line_of_a_library() {
    let everything = "trace,hyper=trace,hyper_util=trace,reqwest=trace,rmcp=trace";
    let log = look_for_canaries(&["-vv"], everything).await;
    for event in ["read the files", "saved", "refused a save", "answered"] {
        assert_has(&log, event);
    }
    assert_has(&log, "`rmcp=trace` in RUST_LOG is ignored");
    for line in log.lines().filter(|line| !line.starts_with("warning:")) {
        assert_has(line, " mcp_console");
    }
}

/// Runs the console and the commands with these flags, and returns the console's log.
async fn look_for_canaries(flags: &[&str], rust_log: &str) -> String {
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
    let env = [("OWN", "CANARY-console"), ("RUST_LOG", rust_log)];
    let app = TestApp::launch(dir, flags, &env);
    let mut said = vec![app.failed("a").await, app.failed("b").await];
    said.extend(send_secrets(&app).await);
    let config = app.config();
    let requests = every_request(&app).await;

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
        for (method, path) in &requests {
            let request = app.anonymous(method.clone(), path).bearer_auth(TOKEN);
            let answer = send(request.json(&json!({"name": "renamed"}))).await;
            said.push(answer.text);
        }
        let draft = app.get("/services/b").await;
        said.push(app.post("/connection-test", draft).await.text);
        let commands: [&[&str]; 7] = [
            &["check"],
            &["list", "--json"],
            &["logs", "a"],
            &["history", "1"],
            &["export"],
            &["remove", "b", "--dry-run"],
            &["import", "bot_config.toml", "--dry-run", "--json"],
        ];
        for args in commands {
            let (code, out, errors) = run(&app.dir, &[flags, args].concat());
            assert_ne!(code, 2, "{args:?} did not run: {errors}");
            said.extend([out, errors]);
        }
    }
    said.push(app.log());
    let leaks: Vec<_> = said
        .iter()
        .filter(|text| text.contains("CANARY") || text.contains(TOKEN))
        .collect();
    assert!(leaks.is_empty(), "{leaks:#?}");
    assert!(said.len() > 300);
    app.log()
}

/// Sends secrets in a save, a refused save, a query and a wrong token, and returns the answers.
async fn send_secrets(app: &TestApp) -> Vec<String> {
    let saved = app
        .patch("/services/a", json!({"env": {"NEW": "CANARY-saved"}}))
        .await;
    assert_eq!(saved.status, 200, "{}", saved.text);
    let refused = app
        .patch("/services/a", json!({"env": "CANARY-refused"}))
        .await;
    assert_eq!(refused.status, 422, "{}", refused.text);
    let queried = send(app.api(Method::GET, "/state?key=CANARY-asked")).await;
    let guess = app.anonymous(Method::GET, "/api/v1/state");
    let guessed = send(guess.bearer_auth("CANARY-guess")).await;
    vec![saved.text, refused.text, queried.text, guessed.text]
}

/// A dry run of each route and page for both services, but for the routes that are meant to reveal.
async fn every_request(app: &TestApp) -> Vec<(Method, String)> {
    let pages = [
        "/plugins",
        "/plugins/mcp/b",
        "/history",
        "/metrics",
        "/api/v1/toml?file=settings",
    ];
    let mut routes = admin_routes(app).await;
    routes.retain(|(_, path)| !path.ends_with("/reveal"));
    routes.extend(pages.map(|page| (Method::GET, page.to_owned())));
    routes.extend((2..6).map(|id| (Method::GET, format!("/api/v1/history/{id}"))));

    let mut requests = Vec::new();
    for (method, path) in routes {
        let joint = if path.contains('?') { '&' } else { '?' };
        let for_a = format!("{path}{joint}dry_run=true");
        let for_b = for_a.replace("services/a", "services/b");
        requests.push((method.clone(), for_b));
        requests.push((method, for_a));
    }
    requests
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
        assert_eq!(status, 401, "{method} {path}");
    }
    assert_eq!((app.config(), app.settings(), app.starts("starts")), before);
}

#[tokio::test]
async fn what_a_form_masks_is_masked_when_a_service_prints_a_piece_of_it() {
    let print = "echo $TOKEN ${DB#*me:} ${0##*/} $2 | tr @ ' ' >&2; exit 1";
    let script = format!("TOKEN=CANARY-one; {print}");
    let args = json!([
        "-c",
        script,
        "https://host/CANARY7a8b9c0d1e2f3",
        "-p",
        "CANARY-two"
    ]);
    let env = "{ DB = 'postgres://me:CANARY-three@host/db' }";
    let app = TestApp::start(&format!(
        "[[mcp.servers]]\nname = 'a'\ncommand = 'sh'\nargs = {args}\nenv = {env}\n"
    ));
    assert_has(&app.failed("a").await, "•••• •••• host/db •••• ••••");
    let logged = until(async || app.log(), |log| log.contains("host/db")).await;
    assert!(!logged.contains("CANARY"), "{logged}");
    for path in ["/state", "/services/a", "/services/a/log", "/toml"] {
        let shown = app.get(path).await.to_string();
        assert!(!shown.contains("CANARY"), "{shown}");
    }
}
