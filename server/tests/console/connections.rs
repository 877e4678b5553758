use axum::response::Redirect;
use axum::routing::{any, get};
use rustix::process::Signal;

use crate::harness::*;

#[tokio::test]
async fn every_transport_and_era_connects_with_true_counts() {
    let (legacy, modern) = (
        HttpKit::start(json!({})),
        HttpKit::start(json!({"modern": true})),
    );
    let entries = [
        local("stdio", json!({"conformance": true, "tools": []})),
        local("modern-stdio", json!({"modern": true})),
        remote("http", "streamable_http", &legacy.url("/mcp")),
        remote("modern-http", "streamable_http", &modern.url("/mcp")),
        remote("sse", "sse", &legacy.url("/sse")),
    ];
    let app = TestApp::start(&entries.concat());
    for name in ["modern-stdio", "http", "modern-http", "sse"] {
        let row = app.connected(name).await;
        assert_eq!(
            (&row["tool_count"], row.get("working_transport")),
            (&json!(11), None),
            "{name}"
        );
    }
    app.connected("stdio").await;
    app.until_logged(
        "✓ MCP server 'stdio' connected (Tools 25 / Prompts 5 / Resources 3 / Templates 1)",
    )
    .await;
}

#[tokio::test]
async fn a_legacy_server_that_dies_of_the_probe_or_ignores_it_connects() {
    let config = local("dies", json!({"on_probe": "exit"}))
        + &local("silent", json!({"on_probe": "ignore"}));
    let app = TestApp::with_settings(&config, "[services.silent]\nstartup_timeout_seconds = 4\n");
    app.connected("dies").await;
    app.connected("silent").await;
    assert!(!app.log().contains("failed"), "{}", app.log());
}

#[tokio::test]
async fn fault_08_a_missing_command_is_named_with_the_path_searched() {
    let app = TestApp::start(
        "[[mcp.servers]]\nname = 'a'\ncommand = 'no-such-command'\nenv = { PATH = '/first:/second' }\n",
    );
    assert_eq!(
        app.failed("a").await,
        "The command “no-such-command” was not found. PATH searched: /first:/second"
    );
    app.until_logged("⚠️ MCP server 'a' connection failed: The command")
        .await;
}

#[tokio::test]
async fn an_exit_is_explained_by_its_status_and_last_lines() {
    let app = TestApp::start(
        "[[mcp.servers]]\nname = 'a'\ncommand = 'sh'\nargs = ['-c', 'echo no module named x >&2; exit 3']\n",
    );
    assert_eq!(
        app.failed("a").await,
        "The process ended (exit status: 3). no module named x"
    );
    assert!(app.row("a").await["retry_at"].is_u64());
}

#[tokio::test]
async fn remote_failures_name_their_cause() {
    let (kit, (_held, closed)) = (HttpKit::start(json!({"token": "right"})), reserved_port());
    let other = kit.url("/mcp");
    let site = axum::Router::new()
        .route("/page", any(async || axum::response::Html("<p>")))
        .route("/away", any(async move || Redirect::temporary(&other)))
        .route(
            "/sse",
            get(async || {
                (
                    [("content-type", "text/event-stream")],
                    "event: endpoint\ndata: http://localhost:1/x\n\n",
                )
            }),
        );
    let site = mock(site).await;
    let cases = [
        (
            "streamable_http",
            kit.url("/mcp"),
            "HTTP 401 Unauthorized; check its token",
        ),
        (
            "streamable_http",
            format!("http://127.0.0.1:{closed}/mcp"),
            "Connection refused",
        ),
        (
            "streamable_http",
            kit.url("/mcp").replace("http:", "https:"),
            "TLS with 127.0.0.1",
        ),
        (
            "streamable_http",
            format!("{site}/page"),
            "text/html, which is not MCP",
        ),
        ("streamable_http", format!("{site}/away"), "HTTP 307"),
        ("streamable_http", format!("{site}/nothing"), "HTTP 404"),
        ("sse", format!("{site}/sse"), "another origin"),
    ];
    let app = TestApp::start(
        &cases
            .iter()
            .map(|(transport, url, cause)| remote(cause, transport, url))
            .collect::<String>(),
    );
    for (_, _, cause) in cases {
        assert_has(&app.failed(cause).await, cause);
    }
}

#[tokio::test]
async fn a_refused_token_and_a_wrong_url_have_their_own_codes() {
    use axum::http::StatusCode;
    let challenge = async || {
        (
            StatusCode::UNAUTHORIZED,
            [("www-authenticate", "Bearer error=\"invalid_token\"")],
        )
    };
    let scopes = async || {
        (
            StatusCode::FORBIDDEN,
            [("www-authenticate", "Bearer error=\"insufficient_scope\"")],
        )
    };
    let site = axum::Router::new()
        .route("/guarded", axum::routing::post(challenge))
        .route("/scoped", any(scopes))
        .route("/empty", any(async || ()))
        .route(
            "/api",
            any(async || axum::Json(json!({"id": 1, "error": "no such thing"}))),
        )
        .fallback(async || {
            (
                StatusCode::NOT_FOUND,
                axum::Json(json!({"error": {"code": 404, "message": "no"}})),
            )
        });
    let site = mock(site).await;
    let hangs_up = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let not_http = format!("http://{}", hangs_up.local_addr().unwrap());
    tokio::spawn(async move { while hangs_up.accept().await.is_ok() {} });

    let bearer = "authorization = { mode = 'bearer', bearer_token = 'wrong' }\n";
    let header = "headers = { authorization = 'Basic wrong' }\n";
    let cases = [
        (format!("{site}/guarded"), bearer, "http_denied"),
        (format!("{site}/guarded"), header, "http_denied"),
        (format!("{site}/scoped"), bearer, "http_denied"),
        (format!("{site}/empty"), "", "not_mcp"),
        (format!("{site}/api"), "", "not_mcp"),
        (format!("{site}/typo"), "", "http_status"),
        (site.replace("http:", "https:"), "", "tls_failed"),
        (not_http, "", "unreachable"),
    ];
    for transport in ["streamable_http", "sse"] {
        let entry = |(number, (url, rest, _)): (usize, &(String, &str, &str))| {
            remote(&number.to_string(), transport, url) + rest
        };
        let app = TestApp::start(&cases.iter().enumerate().map(entry).collect::<String>());
        for (number, (url, _, code)) in cases.iter().enumerate() {
            let row = app
                .until_row(&number.to_string(), |row| row["state"] == "error")
                .await;
            assert_eq!(row["reason"]["code"], *code, "{transport} at {url}: {row}");
            assert_eq!(row["sign_in"], "none");
        }
    }
}

#[tokio::test]
async fn the_consoles_log_lines_and_their_causes_can_be_worded_in_chinese() {
    let (_held, closed) = reserved_port();
    let shell = |name: &str, script: &str| {
        format!("[[mcp.servers]]\nname = '{name}'\ncommand = 'sh'\nargs = ['-c', '{script}']\n")
    };
    let entries = [
        remote(
            "refused",
            "streamable_http",
            &format!("http://127.0.0.1:{closed}"),
        ),
        shell("exits", "exit 3"),
        shell("killed", "kill -9 $$"),
        local("works", json!({})),
    ];
    let app = TestApp::start(&entries.concat());
    let cases = [
        (
            "refused",
            format!("连接失败：无法连接 127.0.0.1:{closed}：连接被拒绝"),
        ),
        ("exits", "连接失败：进程已结束（退出码 3）。".into()),
        (
            "killed",
            "连接失败：进程已结束（信号 9 (SIGKILL)）。".into(),
        ),
        (
            "works",
            "已连接（工具 11 / 提示词 0 / 资源 0 / 模板 0）".into(),
        ),
    ];
    for (name, chinese) in cases {
        let log = until(
            async || app.get(&format!("/services/{name}/log")).await,
            |log| log["lines"] != json!([]),
        )
        .await;
        let message: model::Message =
            serde_json::from_value(log["lines"][0]["message"].clone()).unwrap();
        assert_eq!(message.text(model::Language::Chinese), chinese);
        assert_eq!(log["lines"][0]["text"], message.to_string());
    }

    let crashed = app
        .post(
            "/calls/1",
            json!({"method": "tools/call", "params": {"name": "crash"}}),
        )
        .await;
    assert_eq!(
        crashed.json["reason"]["nested"]["cause"]["nested"]["status"]["code"],
        "exit_code"
    );
}

#[tokio::test]
async fn the_bearer_token_is_sent_and_may_come_from_the_env_file() {
    let kit = HttpKit::start(json!({"token": "right"}));
    let entry = |name| {
        remote(name, "sse", &kit.url("/sse"))
            + "authorization = { mode = 'bearer', bearer_token = '${KEY}' }\n"
    };
    let dir = folder(
        &(entry("a") + &entry("unset")),
        "[services.a]\nenv_file = 'a.env'\n",
    );
    std::fs::write(dir.path().join("a.env"), "\u{feff}KEY = right\r\n").unwrap();
    let app = TestApp::launch(dir, &[], &[]);
    app.connected("a").await;
    assert_has(&app.failed("unset").await, "The variable KEY is not set");
}

#[tokio::test]
async fn fault_27_the_other_http_transport_is_used_and_offered() {
    let kit = HttpKit::start(json!({}));
    let app = TestApp::start(
        &(remote("a", "sse", &kit.url("/mcp")) + &remote("b", "streamable_http", &kit.url("/sse"))),
    );
    assert_eq!(
        app.connected("a").await["working_transport"],
        "streamable_http"
    );
    assert_eq!(app.connected("b").await["working_transport"], "sse");
}

#[tokio::test]
async fn fault_12_a_service_that_dies_or_comes_late_is_retried() {
    let (_held, port) = reserved_port();
    let url = format!("http://127.0.0.1:{port}/mcp");
    let app = TestApp::start(
        &(remote("late", "streamable_http", &url)
            + &local("killed", json!({"starts_file": "starts"}))),
    );
    app.failed("late").await;
    let kit = HttpKit::on(port, json!({}));
    app.connected("late").await;
    drop(kit);
    app.failed("late").await;

    app.connected("killed").await;
    send_signal(app.starts("starts")[0], Signal::KILL);
    let row = app
        .until_row("killed", |row| row["recovered_from"].is_object())
        .await;
    assert_has(&row["recovered_from"].to_string(), "SIGKILL");
    assert_eq!(app.starts("starts").len(), 2);
}

#[tokio::test]
async fn fault_04_a_save_restarts_only_what_connects_differently() {
    let failing = "[[mcp.servers]]\nname = 'bad'\ncommand = 'false'\n";
    let app = TestApp::start(
        &[
            &local("a", json!({"starts_file": "a"})),
            &local("b", json!({"starts_file": "b"})),
            failing,
        ]
        .concat(),
    );
    app.connected("a").await;
    app.connected("b").await;
    let far_off = |row: &Value| {
        row["retry_at"]
            .as_u64()
            .is_some_and(|at| at > model::now_ms() + 8000)
    };
    let waiting = app.until_row("bad", far_off).await;

    app.patch(
        "/services/b",
        json!({"read_timeout_seconds": 9, "url": "http://unused", "settings": {"tool_timeout_seconds": 5}}),
    )
    .await
    .ok();
    app.post("/services/b/move", json!({"to": 0})).await.ok();
    app.patch("/services/a", json!({"env": {"X": "1"}}))
        .await
        .ok();
    app.connected("a").await;
    assert_eq!((app.starts("a").len(), app.starts("b").len()), (2, 1));
    assert!(!is_running(app.starts("a")[0]));
    assert_eq!(app.row("bad").await, waiting);
}

#[tokio::test]
async fn the_master_switch_stops_everything() {
    let app = TestApp::start(&local("a", json!({"starts_file": "a"})));
    app.connected("a").await;
    app.patch("/mcp", json!({"enable": false})).await.ok();
    assert_eq!(app.row("a").await["state"], "not_connected");
    until_gone(app.starts("a")[0]).await;
}

#[tokio::test]
async fn a_draft_is_tested_without_being_saved_or_left_running() {
    let app = TestApp::start("");
    let script = json!({"tools": ["one", "two"], "starts_file": "starts"}).to_string();
    let found = app
        .post(
            "/connection-test",
            json!({"command": testkit(), "args": [script]}),
        )
        .await
        .ok();
    assert_eq!(
        found["tools"][1],
        json!({"name": "two", "description": "The two tool."})
    );
    assert!(!is_running(app.starts("starts")[0]) && !app.path("bot_config.toml").exists());
}

#[tokio::test]
async fn the_example_service_needs_nothing_but_the_binary() {
    let app = TestApp::start("");
    app.post("/services", app.get("/example-service").await)
        .await
        .ok();
    assert_eq!(app.connected("example").await["tool_count"], 3);
}

#[tokio::test]
async fn neither_a_service_nor_a_client_needs_to_name_itself() {
    let answer = async |axum::Json(request): axum::Json<Value>| {
        let result = match request["method"].as_str() {
            Some("initialize") => json!({"protocolVersion": "2025-06-18"}),
            _ => json!({"tools": [{"name": "hello", "inputSchema": {}}]}),
        };
        let id = request["id"].to_string();
        axum::Json(json!({"jsonrpc": "2.0", "id": id, "result": result}))
    };
    let url = mock(axum::Router::new().route("/", axum::routing::post(answer))).await;
    let app = TestApp::start(&remote("a", "streamable_http", &url));
    assert_eq!(app.connected("a").await["tool_count"], 1);

    let initialize = json!({"jsonrpc": "2.0", "id": 1, "method": "initialize"});
    let request = app.agent().await.bare(Method::POST).json(&initialize);
    assert!(send(request).await.ok()["result"]["serverInfo"].is_object());
}
