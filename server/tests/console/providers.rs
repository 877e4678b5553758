//! Signing in with providers that bend the rules.

use std::collections::HashMap;
use std::sync::Arc;

use axum::extract::{Query, State};
use axum::http::{HeaderMap, StatusCode};
use axum::response::{AppendHeaders, IntoResponse, Redirect, Response};
use axum::routing::{get, post};
use axum::{Form, Json, Router};
use parking_lot::Mutex;

use crate::harness::*;

type Fields = HashMap<String, String>;

#[derive(Default)]
struct Provider {
    /// These replace members of its metadata.
    metadata: Value,
    /// The service refuses with these `WWW-Authenticate` headers.
    challenges: Vec<&'static str>,
    refuses_registration: bool,
    refresh_error: Option<(StatusCode, &'static str)>,
    /// The service refuses this many more requests, whatever their token.
    refusals: usize,
    wants_scope: Option<&'static str>,
    granted: String,
}

type Shared = Arc<Mutex<Provider>>;

async fn metadata(State(provider): State<Shared>, headers: HeaderMap) -> Json<Value> {
    let at = |path| format!("http://{}{path}", headers["host"].to_str().unwrap());
    let mut metadata = json!({
        "issuer": at(""), "authorization_endpoint": at("/authorize"), "token_endpoint": at("/token"),
        "registration_endpoint": at("/register"), "response_types_supported": ["code"],
        "code_challenge_methods_supported": ["S256"],
    });
    for (key, value) in provider.lock().metadata.as_object().into_iter().flatten() {
        metadata[key] = value.clone();
    }
    Json(metadata)
}

async fn register(State(provider): State<Shared>) -> Response {
    if provider.lock().refuses_registration {
        return StatusCode::FORBIDDEN.into_response();
    }
    Json(json!({"client_id": "id", "redirect_uris": []})).into_response()
}

async fn authorize(State(provider): State<Shared>, Query(query): Query<Fields>) -> Redirect {
    provider.lock().granted = query.get("scope").cloned().unwrap_or_default();
    Redirect::to(&format!(
        "{}?code=c&state={}",
        query["redirect_uri"], query["state"]
    ))
}

async fn token(State(provider): State<Shared>, Form(form): Form<Fields>) -> Response {
    let is_refresh = form["grant_type"] == "refresh_token";
    if let Some((status, error)) = provider.lock().refresh_error.filter(|_| is_refresh) {
        return (status, Json(json!({"error": error}))).into_response();
    }
    let access = format!("access-{}", fastrand::u64(..));
    Json(json!({"access_token": access, "refresh_token": "refresh", "token_type": "Bearer", "expires_in": "3600"}))
        .into_response()
}

async fn service(
    State(provider): State<Shared>,
    headers: HeaderMap,
    Json(request): Json<Value>,
) -> Response {
    let mut provider = provider.lock();
    if provider.refusals > 0 || !headers.contains_key("authorization") {
        provider.refusals = provider.refusals.saturating_sub(1);
        let challenges = provider
            .challenges
            .iter()
            .map(|one| ("www-authenticate", *one));
        return (StatusCode::UNAUTHORIZED, AppendHeaders(challenges)).into_response();
    }
    if let Some(scope) = provider
        .wants_scope
        .filter(|scope| !provider.granted.contains(scope))
    {
        let challenge = format!(r#"Bearer error="insufficient_scope", scope="{scope}""#);
        return (StatusCode::FORBIDDEN, [("www-authenticate", challenge)]).into_response();
    }
    let result = json!({
        "supportedVersions": ["2026-07-28"], "capabilities": {"tools": {}}, "resultType": "complete", "ttlMs": 60000, "cacheScope": "private",
        "tools": [{"name": "hello", "inputSchema": {"type": "object"}}], "content": [{"type": "text", "text": "hi"}],
    });
    Json(json!({"jsonrpc": "2.0", "id": request["id"], "result": result})).into_response()
}

async fn serve_provider(provider: &Shared) -> String {
    let router = Router::new()
        .route("/.well-known/oauth-authorization-server", get(metadata))
        .route("/register", post(register))
        .route("/authorize", get(authorize))
        .route("/token", post(token))
        .route("/mcp", post(service));
    mock(router.with_state(provider.clone())).await
}

/// The console has a proxy that answers nothing of use, and must not send loopback through it.
async fn start(provider: Provider, settings: &str) -> (TestApp, Shared) {
    let provider = Arc::new(Mutex::new(provider));
    let url = serve_provider(&provider).await + "/mcp";
    let dir = folder(&remote("a", "streamable_http", &url), settings);
    let app = TestApp::launch(dir, &[], &[("HTTP_PROXY", &mock(Router::new()).await)]);
    until_sign_in_is_needed(&app).await;
    (app, provider)
}

async fn until_sign_in_is_needed(app: &TestApp) {
    app.until_row("a", |row| row["sign_in"] == "needed").await;
}

/// Returns where the browser ends up.
async fn sign_in(app: &TestApp) -> String {
    let start = "/services/a/sign-in?return_to=/plugins/mcp";
    let page = app.post(start, json!({})).await.ok();
    let mut location = page["url"].as_str().unwrap().to_owned();
    for _ in ["provider", "callback"] {
        let answer = send(app.http.get(&location)).await;
        answer.headers["location"]
            .to_str()
            .unwrap()
            .clone_into(&mut location);
    }
    assert_eq!(app.connected("a").await["sign_in"], "done");
    location
}

#[tokio::test]
async fn any_401_leads_to_a_sign_in_that_returns_to_its_page() {
    for challenges in [vec![], vec!["Basic realm=\"x\"", "Bearer"]] {
        let (app, _) = start(
            Provider {
                challenges,
                ..Provider::default()
            },
            "",
        )
        .await;
        let end = sign_in(&app).await;
        assert!(end.ends_with("/plugins/mcp"), "{end}");
    }
}

#[tokio::test]
async fn a_login_page_may_be_on_another_origin() {
    let elsewhere = serve_provider(&Shared::default()).await + "/authorize";
    let metadata = json!({"authorization_endpoint": elsewhere});
    let (app, _) = start(
        Provider {
            metadata,
            ..Provider::default()
        },
        "",
    )
    .await;
    sign_in(&app).await;
}

#[tokio::test]
async fn another_issuer_is_named_and_can_be_accepted() {
    let issuer = "https://issuer.invalid";
    let metadata = json!({"issuer": issuer});
    let (app, _) = start(
        Provider {
            metadata,
            ..Provider::default()
        },
        "",
    )
    .await;
    let refused = app.post("/services/a/sign-in", json!({})).await;
    assert_has(&refused.text, "sign_in_other_issuer");
    assert_has(&refused.text, issuer);
    let accepted = json!({"settings": {"oauth_accepted_urls": [issuer]}});
    app.patch("/services/a", accepted).await.ok();
    sign_in(&app).await;
}

#[tokio::test]
async fn a_refused_registration_has_a_code_of_its_own() {
    let (app, _) = start(
        Provider {
            refuses_registration: true,
            ..Provider::default()
        },
        "",
    )
    .await;
    let refused = app.post("/services/a/sign-in", json!({})).await;
    assert_has(&refused.text, "registration_refused");
}

#[tokio::test]
async fn a_refresh_that_is_refused_in_any_words_asks_for_a_sign_in() {
    for error in [
        (StatusCode::OK, "bad_refresh_token"),
        (StatusCode::UNAUTHORIZED, "invalid_client"),
    ] {
        let (app, provider) = start(
            Provider {
                refresh_error: Some(error),
                challenges: vec!["Bearer"],
                ..Provider::default()
            },
            "",
        )
        .await;
        sign_in(&app).await;
        provider.lock().refusals = 1;
        assert_has(&app.agent().await.text("hello", json!({})).await, "sign in");
        until_sign_in_is_needed(&app).await;
        sign_in(&app).await;
    }
}

#[tokio::test]
async fn a_401_after_a_refresh_deletes_no_token() {
    let (app, provider) = start(Provider::default(), "").await;
    sign_in(&app).await;
    let agent = app.agent().await;
    provider.lock().refusals = 2;
    assert_ne!(agent.text("hello", json!({})).await, "hi");
    app.until_row("a", |row| row["state"] == "connected").await;
    assert_eq!(agent.text("hello", json!({})).await, "hi");
    assert_eq!(app.row("a").await["sign_in"], "done");
}

#[tokio::test]
async fn a_step_up_adds_to_the_configured_scopes() {
    let (app, provider) = start(
        Provider::default(),
        "[services.a]\noauth_scopes = ['read']\n",
    )
    .await;
    sign_in(&app).await;
    provider.lock().wants_scope = Some("write");
    assert_ne!(app.agent().await.text("hello", json!({})).await, "hi");
    until_sign_in_is_needed(&app).await;
    sign_in(&app).await;
    assert_eq!(provider.lock().granted, "read write");
}
