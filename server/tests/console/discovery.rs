use crate::agent::Agent;
use crate::harness::*;

const SETTINGS: &str = "[discovery]\nenabled = true\nttl = 5\nuse_regex = true\nmax_search_results = 2\n\
    [services.a]\ndeny_tools = ['get_secret']\nalways_listed = ['add_tool']\n\
    [groups.only-b]\nservices = ['b']\n[groups.plain]\nservices = ['b']\ndiscovery = false\n";
const OWN: [&str; 3] = [
    "tool_search_tool_bm25",
    "tool_search_tool_regex",
    "tool_call",
];

fn weather() -> Value {
    json!({"name": "get_weather", "description": "查询天气预报", "inputSchema": {"type": "object"}, "outputSchema": {"type": "object"}, "x": [1]})
}

async fn start() -> TestApp {
    let a = local(
        "a",
        json!({"label": "a", "tools": [weather(), "get_secret", "get_one", "get_two", "add_tool", "echo"]}),
    );
    let app = TestApp::with_settings(&(a + &local("b", json!({"tools": ["other"]}))), SETTINGS);
    app.all_connected().await;
    app
}

async fn search(agent: &Agent, query: &str) -> Value {
    let bundle: Value =
        serde_json::from_str(&agent.text(OWN[0], json!({"query": query})).await).unwrap();
    assert_eq!(bundle["type"], "tool_reference_bundle");
    bundle["tools"].clone()
}

#[tokio::test]
async fn found_tools_are_whole_and_join_only_that_legacy_clients_list() {
    let app = start().await;
    let [legacy, modern] = app.agents(json!({})).await;
    let (shown, mut stream) = ([&OWN[..], &["add_tool"]].concat(), legacy.listen(&[]).await);
    for agent in [&legacy, &modern] {
        assert_eq!(agent.tools().await, shown);
        assert_eq!(search(agent, "明天的天气").await, json!([weather()]));
        assert_eq!(
            agent
                .text(
                    "tool_call",
                    json!({"name": "echo", "arguments": {"text": "hi"}})
                )
                .await,
            "hi"
        );
    }
    assert_eq!(
        stream.next().await["method"],
        "notifications/tools/list_changed"
    );
    assert!(legacy.tools().await.contains(&"get_weather".into()));
    assert_eq!(
        (
            modern.tools().await == shown,
            app.agent().await.tools().await == shown
        ),
        (true, true)
    );

    assert_eq!(search(&modern, "get").await.as_array().unwrap().len(), 2);
    modern
        .call("add_tool", json!({"tool": "brew_coffee"}))
        .await;
    until(
        async || search(&modern, "coffee").await,
        |found| found[0]["name"] == "brew_coffee",
    )
    .await;
}

#[tokio::test]
async fn search_and_call_respect_filters_and_groups() {
    let app = start().await;
    let (all, limited) = (
        app.agent().await,
        app.agent_at("/mcp/only-b", TOKEN, true, json!({})).await,
    );
    for (agent, hidden) in [(&all, "get_secret"), (&limited, "get_one")] {
        assert!(!search(agent, hidden).await.to_string().contains(hidden));
        assert!(
            !agent
                .text(OWN[1], json!({"pattern": hidden}))
                .await
                .contains(hidden)
        );
        assert_eq!(
            agent.call("tool_call", json!({"name": hidden})).await["error"]["code"],
            -32602
        );
    }
    assert_eq!(
        app.agent_at("/mcp/plain", TOKEN, true, json!({}))
            .await
            .tools()
            .await,
        ["other"]
    );
}

#[tokio::test]
async fn bad_searches_are_tool_errors_and_no_engine_is_invalid() {
    let app = start().await;
    let agent = app.agent().await;
    for (tool, arguments) in [
        (OWN[1], json!({"pattern": "("})),
        (OWN[1], json!({"pattern": "a".repeat(5000)})),
        (OWN[0], json!({})),
        (OWN[2], json!({})),
    ] {
        assert_eq!(agent.call(tool, arguments).await["result"]["isError"], true);
    }
    let refused = app
        .patch(
            "/settings",
            json!({"discovery": {"use_bm25": false, "use_regex": false}}),
        )
        .await;
    assert_eq!(
        refused.problems(),
        [("discovery.use_bm25", "engine_required")]
    );
}

#[tokio::test]
async fn tools_are_searched_and_called_from_a_terminal() {
    let app = start().await;
    let listed: Value =
        serde_json::from_str(&run(&app.dir, &["tools", "weather", "--json"]).1).unwrap();
    assert_eq!(listed["tools"][0]["exposed_name"], "get_weather");
    assert_eq!(
        run(&app.dir, &["call", "echo", r#"{"text": "a\u001b[2Jb"}"#]),
        (0, "a\\u{1b}[2Jb\n".into(), String::new())
    );
    assert_has(
        &run(&app.dir, &["call", "get_one", "--json"]).1,
        r#""text":"a:get_one""#,
    );
    let (code, _, error) = run(&app.dir, &["call", "get_secret"]);
    assert_eq!(
        (code, error.as_str()),
        (1, "error: Nothing named “get_secret” is offered here.\n")
    );
}

#[tokio::test]
async fn numbers_keep_their_spelling_in_quoted_arguments_and_schemas() {
    const NUMBERS: &str = "[123456789012345678901234567890,0.9238795325112867,1.10]";
    // The testkit decodes what it gets, so this service works on the text: it returns the arguments as they came.
    let serve = async |body: String| {
        let request: Value = serde_json::from_str(&body).unwrap();
        let result = match request["method"].as_str().unwrap() {
            "server/discover" => r#"{"resultType":"complete","supportedVersions":["2026-07-28"],"capabilities":{"tools":{}},"ttlMs":0,"cacheScope":"private"}"#.into(),
            "tools/list" => format!(r#"{{"tools":[{{"name":"t","inputSchema":{{"type":"object","examples":{NUMBERS}}}}}]}}"#),
            _ => json!({"content": [{"type": "text", "text": body}]}).to_string(),
        };
        (
            [("content-type", "application/json")],
            format!(
                r#"{{"jsonrpc":"2.0","id":{},"result":{result}}}"#,
                request["id"]
            ),
        )
    };
    let url = mock(axum::Router::new().route("/", axum::routing::post(serve))).await;
    let app = TestApp::with_settings(
        &remote("a", "streamable_http", &url),
        "[discovery]\nenabled = true\n",
    );
    app.connected("a").await;

    let quoted = format!("\n{{\"n\":\n{NUMBERS}}}\n");
    let received = app
        .agent()
        .await
        .text("tool_call", json!({"name": "t", "arguments": quoted}))
        .await;
    assert_has(&received, &format!("\"arguments\":{{\"n\": {NUMBERS}}}"));
    assert_has(
        &send(app.api(Method::GET, "/tools?name=t")).await.text,
        NUMBERS,
    );
}

#[tokio::test]
async fn a_search_is_recorded_like_any_other_call() {
    let app = start().await;
    let agent = app.agent().await;
    search(&agent, "weather").await;
    agent.call(OWN[1], json!({"pattern": "("})).await;
    let calls = app.get("/activity").await["calls"].clone();
    let summary =
        |call: &Value| json!([call["key"], call["service"], call["tool"], call["outcome"]]);
    assert_eq!(
        summary(&calls[0]),
        json!(["(admin)", "", OWN[1], "tool_error"])
    );
    assert_eq!(summary(&calls[1]), json!(["(admin)", "", OWN[0], "ok"]));
}

#[tokio::test]
async fn the_search_tool_and_a_miss_name_the_keys_own_services() {
    let config = local("weather", json!({"tools": ["forecast"]})) + &local("private", json!({}));
    let settings = "[discovery]\nenabled = true\n[groups.g]\nservices = ['weather']\n";
    let app = TestApp::with_settings(&config, settings);
    let agent = app.agent_at("/mcp/g", TOKEN, false, json!({})).await;
    let tools = agent.request("tools/list", json!({})).await["result"]["tools"].take();
    assert_has(
        tools[0]["description"].as_str().unwrap(),
        "these services: weather.",
    );
    assert_eq!(tools[0]["_meta"]["visibility"], "visible");
    assert_eq!(tools[1]["_meta"]["visibility"], "visible");

    let miss = agent
        .text("tool_search_tool_bm25", json!({"query": "明天下雨吗"}))
        .await;
    let miss: Value = serde_json::from_str(&miss).unwrap();
    let weather = json!({"name": "weather", "tool_count": 1, "examples": ["forecast"]});
    assert_eq!(miss["services"], json!([weather]));
    assert_has(miss["hint"].as_str().unwrap(), "English");
}
