//! Clients that connect to `/mcp` by OAuth.

use axum::routing::get;
use axum::{Json, Router};
use rustix::process::Signal;

use crate::harness::*;

/// The pair of RFC 7636, appendix B.
const VERIFIER: &str = "dBjftJeZ4CVP-mB92K27uhbUJU1p1r_wW1gFWFOEjXk";
const CHALLENGE: &str = "E9Melhoa2OwvFrEMTJguCHaoeK1t8URWbuGJSstw-cM";
const REDIRECT: &str = "https://client.example/back";

async fn register(app: &TestApp, description: Value) -> Answer {
    send(
        app.anonymous(Method::POST, "/oauth/register")
            .json(&description),
    )
    .await
}

fn request(client: &str, more: &str) -> String {
    format!(
        "response_type=code&client_id={client}&code_challenge={CHALLENGE}&code_challenge_method=S256&state=s%26t{more}"
    )
}

async fn consent(app: &TestApp, method: Method, request: &str, key: Value) -> Answer {
    send(
        app.api(method, "/consent")
            .query(&[("request", request)])
            .json(&key),
    )
    .await
}

async fn token(app: &TestApp, form: String) -> Answer {
    send(app.anonymous(Method::POST, "/oauth/token").body(form)).await
}

async fn status_at(app: &TestApp, path: &str, tokens: &Value) -> u16 {
    let ping = json!({"jsonrpc": "2.0", "id": 1, "method": "ping"});
    let request = app
        .anonymous(Method::POST, path)
        .bearer_auth(tokens["access_token"].as_str().unwrap());
    send(request.json(&ping)).await.status
}

#[tokio::test]
async fn a_code_is_bound_to_its_client_verifier_redirect_and_resource() {
    let mut app = TestApp::with_settings("", "[groups.dev]\nservices = []\n");
    let refused = send(app.anonymous(Method::POST, "/mcp/dev")).await;
    let metadata = refused.headers["www-authenticate"]
        .to_str()
        .unwrap()
        .split('"')
        .nth(1)
        .unwrap();
    let resource = send(app.http.get(metadata)).await.ok()["resource"].clone();
    assert_eq!(resource, format!("{}/mcp/dev", app.url));

    let description = json!({"client_name": "My App", "redirect_uris": [REDIRECT], "token_endpoint_auth_method": "client_secret_post"});
    let client = register(&app, description.clone()).await.ok();
    let other = register(&app, description).await.ok();
    let credentials = |client: &Value| {
        let [id, secret] =
            ["client_id", "client_secret"].map(|field| client[field].as_str().unwrap());
        format!("client_id={id}&client_secret={secret}")
    };
    let asked = request(
        client["client_id"].as_str().unwrap(),
        &format!("&resource={}", resource.as_str().unwrap()),
    );
    let shown = consent(&app, Method::GET, &asked, json!({})).await.ok();
    assert_eq!(
        [&shown["key_name"], &shown["returns_to"], &shown["group"]],
        ["my-app", REDIRECT, "dev"]
    );
    let back = consent(&app, Method::POST, &asked, json!({"name": "app"}))
        .await
        .ok();
    let back = query_of(back["url"].as_str().unwrap());
    assert_eq!([&back["state"], &back["iss"]], ["s&t", &app.url]);

    let good = format!(
        "grant_type=authorization_code&code={}&code_verifier={VERIFIER}&{}",
        back["code"],
        credentials(&client)
    );
    for (change, error) in [
        ("code_verifier=other", "invalid_grant"),
        ("client_secret=wrong", "invalid_client"),
        (&credentials(&other), "invalid_grant"),
        ("redirect_uri=https://client.example/other", "invalid_grant"),
        (&format!("resource={}/mcp", app.url), "invalid_target"),
    ] {
        assert_eq!(
            token(&app, format!("{good}&{change}")).await.json["error"],
            error,
            "{change}"
        );
    }
    let tokens = token(&app, good.clone()).await.ok();
    app.restart_in_place(Signal::KILL).await;
    for (path, status) in [
        ("/mcp/dev", 200),
        ("/mcp", 401),
        ("/mcp/devs", 401),
        ("/api/v1/reload", 401),
    ] {
        assert_eq!(status_at(&app, path, &tokens).await, status, "{path}");
    }
    assert_eq!(
        token(&app, good.clone()).await.json["error"],
        "invalid_grant"
    );
    assert_eq!(status_at(&app, "/mcp/dev", &tokens).await, 401);

    let back = consent(&app, Method::POST, &asked, json!({"name": "again"}))
        .await
        .ok();
    let code = &query_of(back["url"].as_str().unwrap())["code"];
    let tokens = token(&app, format!("{good}&code={code}")).await.ok();
    let keys = app.get("/keys").await;
    assert_eq!([&keys[0]["oauth"], &keys[1]["oauth"]], ["ended", "granted"]);
    let form = format!("token={}", tokens["refresh_token"].as_str().unwrap());
    send(app.anonymous(Method::POST, "/oauth/revoke").body(form))
        .await
        .ok();
    assert_eq!(status_at(&app, "/mcp/dev", &tokens).await, 401);
}

#[tokio::test]
async fn a_faulty_request_is_named_and_a_stranger_stores_nothing() {
    let app = TestApp::start("");
    for uris in [
        json!([]),
        json!(["javascript:alert(1)"]),
        json!(["http://client.example/"]),
    ] {
        assert_eq!(
            register(&app, json!({"redirect_uris": uris})).await.json["error"],
            "invalid_redirect_uri"
        );
    }
    assert_eq!(
        register(&app, json!({"redirect_uris": vec![REDIRECT; 99]}))
            .await
            .status,
        400
    );
    assert_eq!(
        register(&app, json!({"client_name": "x".repeat(99_000)}))
            .await
            .status,
        413
    );
    let client = register(&app, json!({"redirect_uris": [REDIRECT]}))
        .await
        .ok();
    let id = client["client_id"].as_str().unwrap();
    for (asked, code) in [
        (
            request(id, "&redirect_uri=https://client.example/back/"),
            "oauth_redirect_foreign",
        ),
        (
            request(id, "&resource=https://other.example/mcp"),
            "oauth_resource_foreign",
        ),
        (request(id, "&state=again"), "oauth_request_invalid"),
        (request(id, "").replace("S256", "plain"), "oauth_needs_pkce"),
        (request(&id[..id.len() - 2], ""), "oauth_client_unknown"),
    ] {
        let answer = consent(&app, Method::POST, &asked, json!({"name": "k"})).await;
        assert_eq!(answer.json["reason"]["code"], code);
    }
    let denied = consent(&app, Method::DELETE, &request(id, ""), json!({}))
        .await
        .ok();
    assert_eq!(
        query_of(denied["url"].as_str().unwrap())["error"],
        "access_denied"
    );
    assert!(app.settings().is_empty() && !app.path(".mcp-console/grants.json").exists());
}

#[tokio::test]
async fn a_clients_document_is_read_but_never_from_inside_a_shared_consoles_network() {
    let describe = |headers: http::HeaderMap| async move {
        let id = format!("http://{}/app.json", headers["host"].to_str().unwrap());
        Json(json!({"client_id": id, "client_name": "App", "redirect_uris": [REDIRECT]}))
    };
    let site = mock(Router::new().route("/{name}", get(describe))).await;
    let ask = async |app: &TestApp, id: String| {
        consent(app, Method::GET, &request(&id, ""), json!({}))
            .await
            .json
    };

    let app = TestApp::start("");
    assert_eq!(
        ask(&app, format!("{site}/app.json")).await["publisher"],
        "127.0.0.1"
    );
    assert_has(
        &ask(&app, format!("{site}/other.json")).await.to_string(),
        "oauth_document_foreign",
    );
    let shared = TestApp::launch(folder("", ""), &["--trusted-host", "console.example"], &[]);
    let inside = format!("{site}/app.json").replace("http:", "https:");
    assert_has(&ask(&shared, inside).await.to_string(), "address_refused");
    let plain = send(
        shared
            .anonymous(Method::POST, "/mcp")
            .header("host", "console.example"),
    )
    .await;
    assert_eq!(plain.headers["www-authenticate"], "Bearer");
}
