//! Who may use the API and the pages.

use std::os::unix::fs::PermissionsExt;

use rustix::process::Signal;

use crate::harness::*;

/// Each operation of the OpenAPI document that needs the admin, with its path's parameters filled in.
pub async fn admin_routes(app: &TestApp) -> Vec<(Method, String)> {
    let document = app.get("/openapi.json").await;
    let paths = document["paths"].as_object().unwrap().iter();
    let operations = paths.flat_map(|(path, item)| {
        item.as_object()
            .unwrap()
            .iter()
            .map(move |operation| (path, operation))
    });
    let guarded = operations.filter(|(_, (_, operation))| operation.get("security").is_none());
    let filled = |path: &str| path.replace("{name}", "a").replace("{id}", "1");
    guarded
        .map(|(path, (method, _))| (method.to_uppercase().parse().unwrap(), filled(path)))
        .collect()
}

#[tokio::test]
async fn every_admin_route_needs_the_token() {
    let app = TestApp::start("");
    let routes = admin_routes(&app).await;
    assert!(routes.len() > 10);
    for (method, path) in routes {
        assert_eq!(
            send(app.anonymous(method.clone(), &path)).await.status,
            401,
            "{method} {path}"
        );
    }
    assert_eq!(
        send(app.anonymous(Method::GET, "/healthz")).await.status,
        200
    );
}

#[tokio::test]
async fn host_and_origin_are_checked_on_every_route() {
    let app = TestApp::start("");
    for path in [
        "/healthz",
        "/login",
        "/plugins",
        "/api/v1/state",
        "/mcp",
        "/nothing",
    ] {
        for (name, value) in [
            ("host", "evil.example"),
            ("origin", "http://evil.example"),
            ("origin", "http://127.0.0.1:1"),
            ("origin", "null"),
        ] {
            let request = app
                .anonymous(Method::GET, path)
                .bearer_auth(TOKEN)
                .header(name, value);
            assert_eq!(
                send(request).await.status,
                403,
                "{path} with {name}: {value}"
            );
        }
    }
}

#[tokio::test]
async fn the_link_gives_a_cookie_that_scripts_cannot_read() {
    let app = TestApp::start("");
    assert!(!app.link.contains(TOKEN));
    let code = app.link.split_once('#').unwrap().1;
    let signed_in = send(
        app.anonymous(Method::POST, "/api/v1/session")
            .json(&json!({"token": code})),
    )
    .await;
    let cookie = signed_in.headers["set-cookie"].to_str().unwrap();
    assert_has(cookie, "HttpOnly; SameSite=Lax");
    let state = async |cookie: &str| {
        send(
            app.anonymous(Method::GET, "/api/v1/state")
                .header("cookie", cookie),
        )
        .await
        .status
    };
    let pair = cookie.split(';').next().unwrap();
    assert_eq!(state(pair).await, 200);
    let with_later_expiry = pair.replacen('=', "=1", 1);
    assert_eq!(state(&with_later_expiry).await, 401);
}

/// The value of a new sign-in's cookie.
async fn sign_in(app: &TestApp) -> String {
    let signed_in = send(
        app.anonymous(Method::POST, "/api/v1/session")
            .json(&json!({"token": TOKEN})),
    )
    .await;
    let cookie = signed_in.headers["set-cookie"].to_str().unwrap();
    cookie.split(['=', ';']).nth(1).unwrap().to_owned()
}

async fn with_cookie(app: &TestApp, method: Method, path: &str, value: &str) -> Answer {
    let port = app.url.rsplit(':').next().unwrap();
    send(
        app.anonymous(method, &format!("/api/v1{path}"))
            .header("cookie", format!("mcp_console_{port}={value}")),
    )
    .await
}

#[tokio::test]
async fn signing_out_ends_that_sign_in_alone_and_for_good() {
    // A cookie of the older format, signed with the tests' token, to expire in 2100.
    const RELEASED: &str =
        "4102444800.e47ddeae519a82a522718bc2965990fb2731d65464792ec982076ee85d186707";
    let mut app = TestApp::start("");
    let leaving = sign_in(&app).await;
    let staying = sign_in(&app).await;
    let status = async |app: &TestApp, cookie: &str| {
        with_cookie(app, Method::GET, "/state", cookie).await.status
    };
    for cookie in [&leaving, RELEASED] {
        with_cookie(&app, Method::DELETE, "/session", cookie)
            .await
            .ok();
        assert_eq!(status(&app, cookie).await, 401);
    }
    app.restart(Signal::KILL);
    assert_eq!(status(&app, &leaving).await, 401);
    assert_eq!(status(&app, RELEASED).await, 401);
    assert_eq!(status(&app, &staying).await, 200);
}

#[tokio::test]
async fn a_sign_out_that_cannot_be_stored_fails_and_can_be_repeated() {
    let app = TestApp::start("");
    let cookie = sign_in(&app).await;
    let file = ".mcp-console/ended-sign-ins";
    std::fs::create_dir(app.path(file)).unwrap();
    let failed = with_cookie(&app, Method::DELETE, "/session", &cookie).await;
    assert_eq!(failed.status, 500);
    assert_eq!(
        failed.json["reason"]["nested"]["cause"]["code"],
        "is_folder"
    );
    assert!(!failed.headers.contains_key("set-cookie"));

    std::fs::remove_dir(app.path(file)).unwrap();
    app.write(file, "1000.expired\n");
    with_cookie(&app, Method::DELETE, "/session", &cookie)
        .await
        .ok();
    assert_eq!(app.read(file).trim(), cookie.rsplit_once('.').unwrap().0);
}

#[tokio::test]
async fn wrong_tokens_lock_nobody_out() {
    let app = TestApp::start("");
    let status = async |token| {
        let request = app.anonymous(Method::GET, "/api/v1/state");
        send(request.bearer_auth(token)).await.status
    };
    for _ in 0..30 {
        assert_eq!(status("wrong").await, 401);
    }
    assert_eq!(status(TOKEN).await, 200);
}

#[test]
fn a_token_that_could_be_guessed_is_refused() {
    let dir = folder("", "");
    let serve = |token| {
        let arguments = ["serve", "--listen", "127.0.0.1:0"];
        finish(
            command(&dir)
                .args(arguments)
                .env("MCP_CONSOLE_TOKEN", token),
        )
    };
    let (code, _, error) = serve("nineteen-characters");
    assert_eq!(code, 1);
    assert_has(&error, "MCP_CONSOLE_TOKEN must have at least 20");
    std::fs::write(dir.path().join(".mcp-console/admin-token"), "short").unwrap();
    assert_has(&serve("").2, "admin-token must have at least 20");
}

#[tokio::test]
async fn a_generated_token_and_a_created_file_are_private() {
    let app = TestApp::launch(folder("", ""), &[], &[("MCP_CONSOLE_TOKEN", "")]);
    let add = app
        .anonymous(Method::POST, "/api/v1/services")
        .json(&json!({"enabled": false}));
    send(add.bearer_auth(app.read(".mcp-console/admin-token")))
        .await
        .ok();
    let mode = |name| {
        std::fs::metadata(app.path(name))
            .unwrap()
            .permissions()
            .mode()
            & 0o777
    };
    assert_eq!(
        [
            ".mcp-console",
            ".mcp-console/admin-token",
            ".mcp-console/journal",
            "bot_config.toml"
        ]
        .map(mode),
        [0o700, 0o600, 0o600, 0o600]
    );
}

#[cfg(feature = "ui")]
#[tokio::test]
async fn pages_are_rendered_for_the_admin_alone() {
    let app = TestApp::start("[[mcp.servers]]\nname = '</script><b>'\nenabled = false\n");
    for (path, target) in [
        ("/", "/plugins"),
        ("/mcp-settings", "/plugins"),
        ("/plugins", "/login?next=%2Fplugins"),
    ] {
        assert_eq!(
            send(app.anonymous(Method::GET, path)).await.headers["location"],
            target
        );
    }
    let page = send(
        app.anonymous(Method::GET, "/plugins")
            .bearer_auth(TOKEN)
            .header("accept-language", "zh-CN"),
    )
    .await;
    assert_has(
        page.headers["content-security-policy"].to_str().unwrap(),
        "default-src 'none'; script-src 'self'",
    );
    assert_has(&page.text, "&lt;/script&gt;&lt;b&gt;");
    assert_has(&page.text, "已禁用");
    assert!(
        !page.text.contains("<b>")
            && !send(app.anonymous(Method::GET, "/login"))
                .await
                .text
                .contains("bot_config")
    );
}
