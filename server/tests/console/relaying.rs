use std::io::{BufRead, BufReader, Write};
use std::process::Stdio;

use rustix::process::Signal;

use crate::agent::{EveryKind, text_of};
use crate::harness::*;

fn rich_tool() -> Value {
    json!({
        "name": "rich", "zeta": {"unknown": [1]}, "title": "Rich",
        "inputSchema": {"type": "object", "$defs": {"p": {"type": "string", "pattern": "^a"}}, "properties": {"z": {"$ref": "#/$defs/p"}, "a": {}}},
        "outputSchema": {"type": "object"}, "annotations": {"readOnlyHint": true, "vendor": 1}, "_meta": {"x/y": null},
    })
}

#[tokio::test]
async fn fault_19_definitions_and_results_arrive_unchanged() {
    let EveryKind { app, .. } = &EveryKind::start("").await;
    let result = r#"{"z":1,"content":[{"type":"image","data":"AA==","mimeType":"image/png","odd":1.10}],"big":123456789012345678901234567890,"resultType":"complete"}"#;
    for agent in app.agents(json!({})).await {
        for prefix in EveryKind::PREFIXES {
            let call = agent.prepare(
                "tools/call",
                json!({"name": format!("{prefix}raw"), "arguments": {"result": result}}),
            );
            assert_has(&send(call).await.text, &format!(r#""result":{result}}}"#));
        }
    }

    let app = TestApp::with_settings(
        &local("a", json!({"tools": [rich_tool()]})),
        "[gateway]\ntool_names = 'prefixed'\n",
    );
    app.connected("a").await;
    let listed = send(app.agent().await.prepare("tools/list", json!({})))
        .await
        .text;
    assert_has(
        &listed,
        &rich_tool()
            .to_string()
            .replace("\"rich\"", "\"mcp_a_rich\""),
    );
}

#[tokio::test]
async fn params_cross_whole_but_the_key_and_line_breaks_do_not() {
    let EveryKind { app, .. } = &EveryKind::start("").await;
    let agent = app.agent().await;
    for prefix in EveryKind::PREFIXES {
        let params = json!({"name": format!("{prefix}inspect"), "arguments": {"a": "x\ny"}, "odd": 1, "_meta": {"trace": "t"}});
        let pretty = format!(
            "{:#}",
            json!({"jsonrpc": "2.0", "id": "x", "method": "tools/call", "params": params})
        );
        let seen = text_of(&send(agent.bare(Method::POST).body(pretty)).await.json);
        let arrived = &serde_json::from_str::<Value>(&seen).unwrap()["params"];
        assert_eq!(
            (
                &arrived["arguments"],
                &arrived["odd"],
                &arrived["_meta"]["trace"]
            ),
            (&params["arguments"], &json!(1), &json!("t"))
        );
        assert!(
            !seen.contains(TOKEN) && !seen.contains(agent.session.as_ref().unwrap()),
            "{seen}"
        );
    }
}

#[tokio::test]
async fn concurrent_large_calls_do_not_deadlock_or_cross() {
    let EveryKind { app, .. } = &EveryKind::start("").await;
    let agent = app.agent().await;
    let call = async |(number, prefix): (usize, &str)| {
        let text = number.to_string().repeat(200_000);
        assert!(
            agent
                .text(&format!("{prefix}echo"), json!({"text": text}))
                .await
                == text
        );
    };
    futures::future::join_all(
        EveryKind::PREFIXES
            .repeat(4)
            .into_iter()
            .enumerate()
            .map(call),
    )
    .await;
}

#[tokio::test]
async fn cancellation_reaches_the_service() {
    let EveryKind { app, .. } = &EveryKind::start("").await;
    for (round, agent) in app.agents(json!({})).await.into_iter().enumerate() {
        for prefix in EveryKind::PREFIXES {
            let params = json!({"name": format!("{prefix}sleep"), "arguments": {"ms": 600_000, "steps": 30_000}, "_meta": {"progressToken": "p"}});
            let mut call = agent.start("tools/call", params).await;
            assert_eq!(call.next().await["params"]["progressToken"], "p");
            if agent.session.is_some() {
                agent
                    .post(json!({"method": "notifications/cancelled", "params": {"requestId": agent.last_id()}}))
                    .await;
                assert_eq!(call.reply().await, Value::Null);
            }
            drop(call);
            until(
                async || agent.inspect(prefix).await["heard"].to_string(),
                |heard| heard.matches("abandoned").count() > round,
            )
            .await;
        }
    }
}

#[tokio::test]
async fn log_messages_cross_at_the_level_asked_for() {
    let EveryKind { app, .. } = &EveryKind::start("").await;
    let [legacy, modern] = app.agents(json!({})).await;
    legacy
        .request("logging/setLevel", json!({"level": "warning"}))
        .await;
    for prefix in EveryKind::PREFIXES {
        for (agent, meta) in [
            (&legacy, json!({})),
            (
                &modern,
                json!({"io.modelcontextprotocol/logLevel": "warning"}),
            ),
        ] {
            for (level, expected) in [("info", Value::Null), ("error", json!("said"))] {
                let params = json!({"name": format!("{prefix}log"), "arguments": {"level": level, "text": "said"}, "_meta": meta});
                let mut messages = agent.start("tools/call", params).await;
                assert_eq!(
                    messages.next().await["params"]["data"],
                    expected,
                    "{prefix}"
                );
                // Hanging up would cancel the call, and leave the cause of the next message uncertain.
                if !expected.is_null() {
                    messages.reply().await;
                }
            }
        }
    }
}

#[tokio::test]
async fn fault_20_an_added_tool_is_listed_and_clients_are_told() {
    let EveryKind { app, .. } = &EveryKind::start("").await;
    let agents = app.agents(json!({})).await;
    let mut streams = [agents[0].listen(&[]).await, agents[1].listen(&[]).await];
    for prefix in EveryKind::PREFIXES {
        let name = format!("{prefix}new");
        agents[0]
            .call(&format!("{prefix}add_tool"), json!({"tool": name}))
            .await;
        for (agent, stream) in agents.iter().zip(&mut streams) {
            assert_eq!(
                stream.next().await["method"],
                "notifications/tools/list_changed"
            );
            assert!(agent.tools().await.contains(&name));
        }
    }
}

#[tokio::test]
async fn subscriptions_are_shared_and_survive_a_restart() {
    const URI: &str = "test://watched-resource";
    for modern in [false, true] {
        let app = TestApp::start(&local("a", json!({"conformance": true, "modern": modern})));
        app.connected("a").await;
        let agents = app.agents(json!({})).await;
        let mut streams = [
            agents[0].listen(&[URI]).await,
            agents[1].listen(&[URI]).await,
        ];
        app.post("/services/a/restart", json!({})).await.ok();
        until(
            async || agents[0].inspect("").await["heard"].to_string(),
            |heard| heard.contains("subscri"),
        )
        .await;
        for uri in ["test://static-text", URI] {
            agents[0].call("touch", json!({"uri": uri})).await;
        }
        for stream in &mut streams {
            assert_eq!(stream.next().await["params"]["uri"], URI);
        }
        drop(streams);
        agents[0]
            .request("resources/unsubscribe", json!({"uri": URI}))
            .await;
        until(
            async || agents[0].inspect("").await["subscribed"].clone(),
            |left| *left == json!([]),
        )
        .await;
    }
}

#[tokio::test]
async fn mirrored_arguments_are_checked_and_sent_on() {
    let schema = json!({"type": "object", "properties": {"region": {"type": "string", "x-mcp-header": "Region"}}});
    let kit = HttpKit::start(
        json!({"modern": true, "tools": [{"name": "inspect", "inputSchema": schema}]}),
    );
    let app = TestApp::start(&remote("a", "streamable_http", &kit.url("/mcp")));
    app.connected("a").await;
    let [legacy, modern] = app.agents(json!({})).await;
    assert_has(
        &legacy.text("inspect", json!({"region": "北"})).await,
        r#""mcp-param-region":"=?base64?5YyX?=""#,
    );
    assert_eq!(
        modern.call("inspect", json!({"region": "north"})).await["error"]["code"],
        -32020
    );
}

#[tokio::test]
async fn fault_13_a_dead_service_hides_no_other_and_fault_18_all_pages_are_read() {
    let (_held, port) = reserved_port();
    let dead = remote(
        "dead",
        "streamable_http",
        &format!("http://127.0.0.1:{port}/mcp"),
    );
    let slow = local("slow", json!({"start_delay_ms": 50_000}));
    let app = TestApp::start(
        &[
            dead,
            slow,
            local(
                "a",
                json!({"tools": ["1", "2", "3", "4", "5"], "page_size": 2}),
            ),
        ]
        .concat(),
    );
    app.connected("a").await;
    assert_eq!(app.agent().await.tools().await, ["1", "2", "3", "4", "5"]);
    assert_eq!(app.row("slow").await["state"], "not_connected");
}

#[tokio::test]
async fn fault_14_progress_renews_the_timer() {
    let app = TestApp::with_settings(
        &local("a", json!({})),
        "[services.a]\ntool_timeout_seconds = 1.5\n",
    );
    app.connected("a").await;
    let agent = app.agent().await;
    let mut call = agent
        .start(
            "tools/call",
            json!({"name": "sleep", "arguments": {"ms": 3000, "steps": 30}, "_meta": {"progressToken": 7}}),
        )
        .await;
    assert_eq!(
        call.next().await["params"],
        json!({"progressToken": 7, "progress": 1, "total": 30})
    );
    assert_eq!(text_of(&call.reply().await), "slept");
    assert_has(
        &agent.text("sleep", json!({"ms": 60_000})).await,
        "“a” failed during the call: No answer within 1.5 s.",
    );
}

#[tokio::test]
async fn fault_15_the_http_timeout_does_not_cut_a_call_short() {
    let kit = HttpKit::start(json!({}));
    let app = TestApp::start(
        &(remote("a", "streamable_http", &kit.url("/mcp")) + "http_timeout_seconds = 1\n"),
    );
    app.connected("a").await;
    assert_eq!(
        app.agent().await.text("sleep", json!({"ms": 2000})).await,
        "slept"
    );
}

#[tokio::test]
async fn fault_16_a_call_that_may_have_run_is_never_replayed() {
    let app = TestApp::start(&local("a", json!({"calls_file": "calls"})));
    let kit = HttpKit::start(json!({"prefix": "h_", "calls_file": app.path("calls")}));
    app.post(
        "/services",
        json!({"name": "h", "transport": "streamable_http", "url": kit.url("/mcp")}),
    )
    .await
    .ok();
    app.all_connected().await;
    let agent = app.agent().await;
    for tool in ["crash", "h_crash"] {
        let reply = agent.call(tool, json!({"text": "out of memory"})).await;
        assert_eq!(reply["result"]["isError"], true);
        assert_has(&text_of(&reply), "its outcome is unknown");
    }
    assert_eq!(agent.text("echo", json!({"text": "back"})).await, "back");
    assert_eq!(app.read("calls"), "crash\nh_crash\necho\n");
    assert_has(
        &agent.text("h_echo", json!({})).await,
        "The service “h” could not take the call: Cannot reach",
    );
}

#[tokio::test]
async fn fault_11_a_lost_session_is_renewed_under_the_call() {
    for status in [404, 400] {
        let ((_held, port), script) = (reserved_port(), json!({"lost_session_status": status}));
        let kit = HttpKit::on(port, script.clone());
        let app = TestApp::start(&remote("a", "streamable_http", &kit.url("/mcp")));
        app.connected("a").await;
        let agent = app.agent().await;
        drop(kit);
        let _kit = HttpKit::on(port, script);
        assert_eq!(agent.text("echo", json!({"text": "again"})).await, "again");
    }
}

#[tokio::test]
async fn bad_messages_get_a_clear_refusal() {
    let app = TestApp::start("");
    let agent = app.agent().await;
    for (body, code) in [
        ("{", -32700),
        ("[]", -32600),
        ("{}", -32600),
        (r#"{"id":{},"method":"ping"}"#, -32600),
    ] {
        let answer = send(agent.bare(Method::POST).body(body)).await;
        assert_eq!(
            (answer.status, &answer.json["error"]["code"]),
            (400, &json!(code)),
            "{body}"
        );
    }
    assert_eq!(send(agent.bare(Method::DELETE)).await.status, 204);
    assert_eq!(send(agent.prepare("ping", json!({}))).await.status, 404);
}

#[tokio::test]
async fn the_stdio_bridge_outlives_a_restart_of_the_console() {
    let (_held, port) = reserved_port();
    let listen = ["--listen", &format!("127.0.0.1:{port}")];
    let mut app = TestApp::launch(folder(&local("a", json!({})), ""), &listen, &[]);
    app.connected("a").await;
    let mut bridge = command(&app.dir)
        .args(["stdio", "--url", &app.url])
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let (mut input, mut output) = (
        bridge.stdin.take().unwrap(),
        BufReader::new(bridge.stdout.take().unwrap()).lines(),
    );
    let mut ask = move |method: &str| {
        writeln!(input, "{}", json!({"jsonrpc": "2.0", "id": 1, "method": method, "params": {"name": "echo", "arguments": {"text": "hi"}}})).unwrap();
        output
            .by_ref()
            .map(|line| serde_json::from_str::<Value>(&line.unwrap()).unwrap())
            .find(|message| message["id"] == 1)
            .unwrap()
    };
    assert_eq!(
        ask("initialize")["result"]["serverInfo"]["name"],
        "mcp-console"
    );
    app.stop(Signal::TERM);
    assert_has(&text_of(&ask("tools/call")), "Cannot reach 127.0.0.1");
    (app.process, _) = serve(&app.dir, &listen, &[]);
    assert_eq!(text_of(&ask("tools/call")), "hi");
    drop(ask);
    assert!(bridge.wait().unwrap().success());
}
