use std::collections::HashMap;
use std::os::unix::fs::PermissionsExt;
use std::sync::Arc;

use axum::extract::{Query, State};
use axum::http::{HeaderMap, StatusCode};
use axum::response::{IntoResponse, Redirect, Response};
use axum::routing::{get, post};
use axum::{Form, Json, Router};
use parking_lot::Mutex;
use rustix::process::Signal;

use crate::harness::*;

/// An authorisation server and the service that it guards. Only the newest tokens work.
#[derive(Default)]
struct Issuer {
    issued: usize,
    expired: bool,
    refreshes: usize,
    refuses_refresh: bool,
    /// The `Authorization` of each request to `/other`.
    seen_elsewhere: Vec<Option<String>>,
}

type Shared = Arc<Mutex<Issuer>>;

fn origin(headers: &HeaderMap) -> String {
    format!("http://{}", headers["host"].to_str().unwrap())
}

async fn metadata(headers: HeaderMap) -> Json<Value> {
    let at = |path| format!("{}{path}", origin(&headers));
    Json(json!({
        "issuer": at(""), "authorization_endpoint": at("/authorize"), "token_endpoint": at("/token"), "registration_endpoint": at("/register"),
        "response_types_supported": ["code"], "code_challenge_methods_supported": ["S256"], "token_endpoint_auth_methods_supported": ["client_secret_post"],
    }))
}

async fn token(
    State(issuer): State<Shared>,
    Form(form): Form<HashMap<String, String>>,
) -> Response {
    let mut issuer = issuer.lock();
    let refreshes = form["grant_type"] == "refresh_token";
    issuer.refreshes += usize::from(refreshes);
    let valid = if refreshes {
        !issuer.refuses_refresh
            && form["refresh_token"] == format!("CANARY-refresh-{}", issuer.issued)
    } else {
        form.contains_key("code_verifier")
    };
    if !valid || form["client_secret"] != "CANARY-client" {
        return (
            StatusCode::BAD_REQUEST,
            Json(json!({"error": "invalid_grant"})),
        )
            .into_response();
    }
    (issuer.issued, issuer.expired) = (issuer.issued + 1, false);
    let [access, refresh] =
        ["access", "refresh"].map(|kind| format!("CANARY-{kind}-{}", issuer.issued));
    Json(json!({"access_token": access, "refresh_token": refresh, "token_type": "Bearer", "expires_in": 3600}))
        .into_response()
}

async fn service(
    State(issuer): State<Shared>,
    headers: HeaderMap,
    Json(request): Json<Value>,
) -> Response {
    let issuer = issuer.lock();
    if issuer.expired
        || headers
            .get("authorization")
            .is_none_or(|sent| *sent != format!("Bearer CANARY-access-{}", issuer.issued))
    {
        return (StatusCode::UNAUTHORIZED, [("www-authenticate", "Bearer")]).into_response();
    }
    let result = json!({
        "supportedVersions": ["2026-07-28"], "capabilities": {"tools": {}}, "resultType": "complete", "ttlMs": 0, "cacheScope": "private",
        "tools": [{"name": "hello", "inputSchema": {"type": "object"}}], "content": [{"type": "text", "text": "hi"}],
    });
    Json(json!({"jsonrpc": "2.0", "id": request["id"], "result": result})).into_response()
}

async fn start() -> (TestApp, Shared, String) {
    let issuer = Shared::default();
    let authorize = async |Query(query): Query<HashMap<String, String>>| {
        Redirect::to(&format!(
            "{}?code=c&state={}",
            query["redirect_uri"], query["state"]
        ))
    };
    let other = async |State(issuer): State<Shared>, headers: HeaderMap| {
        issuer
            .lock()
            .seen_elsewhere
            .push(headers.get("authorization").map(|sent| format!("{sent:?}")));
        StatusCode::NOT_FOUND
    };
    let router = Router::new()
        .route("/.well-known/oauth-authorization-server", get(metadata))
        .route(
            "/register",
            post(async || Json(json!({"client_id": "id", "client_secret": "CANARY-client", "redirect_uris": []}))),
        )
        .route("/authorize", get(authorize))
        .route("/token", post(token))
        .route("/mcp", post(service))
        .route("/other", post(other));
    let url = mock(router.with_state(issuer.clone())).await;
    let app = TestApp::start(&remote("a", "streamable_http", &format!("{url}/mcp")));
    assert_eq!(
        (
            app.failed("a").await.as_str(),
            &app.row("a").await["sign_in"]
        ),
        ("The service asks you to sign in.", &json!("needed"))
    );

    let page = app.post("/services/a/sign-in", json!({})).await.ok();
    let callback = send(app.http.get(page["url"].as_str().unwrap()))
        .await
        .headers["location"]
        .to_str()
        .unwrap()
        .to_owned();
    assert_eq!(
        (
            send(app.http.get(&callback)).await.status,
            send(app.http.get(&callback)).await.status
        ),
        (303, 400)
    );
    app.connected("a").await;
    (app, issuer, url)
}

#[tokio::test]
async fn fault_17_a_token_is_refreshed_once_or_else_a_sign_in_is_asked_for() {
    let (mut app, issuer, _) = start().await;
    let config = app.config();
    app.restart(Signal::KILL);
    app.connected("a").await;
    let agent = app.agent().await;
    issuer.lock().expired = true;
    assert_eq!(
        futures::future::join_all((0..5).map(|_| agent.text("hello", json!({})))).await,
        ["hi"; 5]
    );
    assert_eq!(issuer.lock().refreshes, 1);

    let stored = std::fs::read_dir(app.path(".mcp-console/oauth"))
        .unwrap()
        .next()
        .unwrap()
        .unwrap();
    assert_eq!(
        stored.metadata().unwrap().permissions().mode() & 0o777,
        0o600
    );
    assert_has(
        &std::fs::read_to_string(stored.path()).unwrap(),
        "CANARY-refresh-2",
    );

    issuer.lock().refuses_refresh = true;
    issuer.lock().expired = true;
    assert_has(&agent.text("hello", json!({})).await, "sign in");
    assert_eq!(
        (&app.row("a").await["sign_in"], issuer.lock().refreshes),
        (&json!("needed"), 2)
    );
    assert!(!app.log().contains("CANARY") && app.config() == config);
}

#[tokio::test]
async fn tokens_follow_a_rename_but_never_go_to_another_url_and_can_be_removed() {
    let (app, issuer, url) = start().await;
    app.patch("/services/a", json!({"name": "b"})).await.ok();
    app.connected("b").await;
    app.patch("/services/b", json!({"url": format!("{url}/other")}))
        .await
        .ok();
    app.failed("b").await;
    assert_eq!(issuer.lock().seen_elsewhere.iter().max(), Some(&None));

    app.patch("/services/b", json!({"url": format!("{url}/mcp")}))
        .await
        .ok();
    assert_eq!(app.connected("b").await["sign_in"], "done");
    app.delete("/services/b/sign-in").await.ok();
    assert_has(&app.failed("b").await, "sign in");
    assert_eq!(
        std::fs::read_dir(app.path(".mcp-console/oauth"))
            .unwrap()
            .count(),
        0
    );
}

fn stored_files(app: &TestApp, folder: &str) -> usize {
    let files = std::fs::read_dir(app.path(&format!(".mcp-console/{folder}")));
    files.map_or(0, Iterator::count)
}

#[tokio::test]
async fn a_sign_in_follows_a_rename_while_disabled_or_while_the_console_is_stopped() {
    let (mut app, issuer, url) = start().await;
    app.patch("/services/a", json!({"enabled": false}))
        .await
        .ok();
    app.patch("/services/a", json!({"name": "b"})).await.ok();
    app.patch("/services/b", json!({"enabled": true}))
        .await
        .ok();
    assert_eq!(app.connected("b").await["sign_in"], "done");

    // The rotated token must be stored under the new name.
    issuer.lock().expired = true;
    assert_eq!(app.agent().await.text("hello", json!({})).await, "hi");
    app.stop(Signal::TERM);
    let renamed = remote("c", "streamable_http", &format!("{url}/mcp"));
    app.write("bot_config.toml", &renamed);
    app.restart(Signal::TERM);
    assert_eq!(app.connected("c").await["sign_in"], "done");
    assert_eq!(stored_files(&app, "oauth"), 1);
    assert_eq!(stored_files(&app, "removed"), 0);
}

#[tokio::test]
async fn a_test_of_the_connection_leaves_the_running_service_signed_in() {
    let (app, issuer, url) = start().await;
    let draft =
        |path| json!({"name": "a", "transport": "streamable_http", "url": format!("{url}{path}")});
    issuer.lock().expired = true;
    let tested = app.post("/connection-test", draft("/mcp")).await.ok();
    assert_eq!(tested["tools"][0]["name"], "hello");
    let agent = app.agent().await;
    assert_eq!(agent.text("hello", json!({})).await, "hi");
    assert_eq!(issuer.lock().refreshes, 1);

    app.post("/connection-test", draft("/other")).await.ok();
    assert_eq!(issuer.lock().seen_elsewhere.iter().max(), Some(&None));
    issuer.lock().expired = true;
    assert_eq!(agent.text("hello", json!({})).await, "hi");
    assert_eq!(app.row("a").await["sign_in"], "done");
}

#[tokio::test]
async fn a_removed_sign_in_serves_nobody_until_the_removal_is_undone() {
    let (app, _, url) = start().await;
    app.delete("/services/a").await.ok();
    assert_eq!(stored_files(&app, "oauth"), 0);
    let draft = json!({"name": "a", "transport": "streamable_http", "url": format!("{url}/mcp")});
    let tested = app.post("/connection-test", draft).await.ok();
    assert!(tested["failure"].is_object());

    assert_eq!(run(&app.dir, &["undo"]).0, 0);
    assert_eq!(app.connected("a").await["sign_in"], "done");
    assert_eq!(stored_files(&app, "removed"), 0);
}

#[tokio::test]
async fn a_removed_sign_in_goes_to_no_other_name_and_is_deleted_after_a_day() {
    let (mut app, _, url) = start().await;
    assert_eq!(run(&app.dir, &["remove", "a"]).0, 0);
    app.until_row("a", Value::is_null).await;
    let other = json!({"name": "b", "transport": "streamable_http", "url": format!("{url}/mcp")});
    app.post("/services", other).await.ok();
    assert_has(&app.failed("b").await, "sign in");
    assert_eq!(stored_files(&app, "removed"), 1);

    app.stop(Signal::TERM);
    let file = ".mcp-console/services.json";
    let mut roster: Value = serde_json::from_str(&app.read(file)).unwrap();
    roster["removed"][0]["at"] = json!(model::now_ms() - 24 * 3_600_000);
    app.write(file, &roster.to_string());
    app.restart(Signal::TERM);
    assert_eq!(stored_files(&app, "removed"), 0);
}

#[tokio::test]
async fn a_removed_sign_in_comes_back_when_a_mistyped_url_is_corrected() {
    let (app, _, url) = start().await;
    app.delete("/services/a").await.ok();
    let mistyped =
        json!({"name": "a", "transport": "streamable_http", "url": format!("{url}/mpc")});
    app.post("/services", mistyped).await.ok();
    app.failed("a").await;
    let corrected = json!({"url": format!("{url}/mcp")});
    app.patch("/services/a", corrected).await.ok();
    assert_eq!(app.connected("a").await["sign_in"], "done");
}

#[tokio::test]
async fn tokens_are_set_aside_after_a_dry_rename_or_a_removal_while_stopped() {
    let (app, _, _) = start().await;
    let rename = json!({"name": "z"});
    app.patch("/services/a?dry_run=true", rename).await.ok();
    app.write("bot_config.toml", &local("z", json!({})));
    app.connected("z").await;
    assert_eq!(stored_files(&app, "oauth"), 0);

    let (mut app, _, _) = start().await;
    app.stop(Signal::TERM);
    assert_eq!(run(&app.dir, &["remove", "a"]).0, 0);
    app.restart(Signal::TERM);
    assert_eq!(stored_files(&app, "oauth"), 0);
    assert_eq!(stored_files(&app, "removed"), 1);
}

#[tokio::test]
async fn a_sign_in_outlives_an_upgrade_and_a_start_on_a_broken_file() {
    let (mut app, _, _) = start().await;
    let config = app.config();
    app.stop(Signal::TERM);
    std::fs::remove_file(app.path(".mcp-console/services.json")).unwrap();
    app.write("bot_config.toml", "[broken");
    app.restart(Signal::TERM);
    assert_eq!(stored_files(&app, "oauth"), 1);
    app.write("bot_config.toml", &config);
    assert_eq!(app.connected("a").await["sign_in"], "done");
}
