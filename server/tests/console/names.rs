use rustix::process::Signal;

use crate::harness::*;

const ORIGINAL: &str = "[gateway]\ntool_names = 'original'\n";

fn offering(name: &str, tools: Value) -> String {
    local(name, json!({"label": name, "tools": tools}))
}

#[tokio::test]
async fn three_layers_decide_who_keeps_a_name() {
    let slow_first = local(
        "a",
        json!({"label": "a", "tools": ["shared", "reply"], "start_delay_ms": 500}),
    );
    let config = slow_first + &offering("b", json!(["shared", "plugin", "own"]));
    let app = TestApp::with_settings(&config, &format!("{ORIGINAL}reserved_tools = ['plugin']\n"));
    app.all_connected().await;
    let agent = app.agent().await;
    assert_eq!(
        (agent.tools().await, agent.text("shared", json!({})).await),
        (vec!["shared".into(), "own".into()], "a:shared".into())
    );
    assert_eq!(
        app.get("/tools?service=b").await["tools"][0]["conflict"]["params"]["owner"],
        "a"
    );
    assert_eq!(
        (
            &app.row("b").await["conflicts"],
            &app.row("b").await["tool_count"]
        ),
        (&json!(2), &json!(3))
    );
    let log = until(
        async || app.log(),
        |log| log.matches("name conflict").count() == 3,
    )
    .await;
    assert_has(
        &log,
        "'b' name conflict, skipped: “shared” belongs to the service “a”",
    );

    app.patch(
        "/services/b",
        json!({"settings": {"rename_tools": {"shared": "b_shared"}}}),
    )
    .await
    .ok();
    assert_eq!(agent.text("b_shared", json!({})).await, "b:shared");
    app.patch("/services/b", json!({"settings": {"rename_tools": null}}))
        .await
        .ok();
    app.post("/services/b/move", json!({"to": 0})).await.ok();
    assert_eq!(agent.text("shared", json!({})).await, "b:shared");
}

#[tokio::test]
async fn a_name_stays_with_an_owner_that_is_down_even_across_a_restart() {
    let kit = HttpKit::start(json!({"label": "a", "tools": ["shared"]}));
    let mut app = TestApp::with_settings(
        &(remote("a", "sse", &kit.url("/sse")) + &offering("b", json!(["shared", "own"]))),
        ORIGINAL,
    );
    app.all_connected().await;
    drop(kit);
    app.restart(Signal::TERM);
    app.failed("a").await;
    app.connected("b").await;
    let agent = app.agent().await;
    assert_eq!(agent.tools().await, ["own"]);
    assert_has(
        &agent.text("shared", json!({})).await,
        "The service “a” could not take the call",
    );

    app.patch("/services/a", json!({"enabled": false}))
        .await
        .ok();
    assert_eq!(agent.text("shared", json!({})).await, "b:shared");
}

#[tokio::test]
async fn fault_21_prefixed_names_are_legal_distinct_and_stable() {
    let long = |end| format!("{}{end}", "x".repeat(59));
    let services = [
        ("files", json!(["read_file"])),
        ("my files", json!(["read", "read.all", "read/all"])),
        ("天气", json!(["查询", "预报"])),
        ("地图", json!(["查询"])),
        ("long", json!([long("1"), long("2")])),
        ("a_b", json!(["c"])),
        ("a", json!(["b_c"])),
    ];
    let config: String = services
        .iter()
        .map(|(name, tools)| offering(name, tools.clone()))
        .collect();
    let mut app = TestApp::with_settings(&config, "[gateway]\ntool_names = 'prefixed'\n");
    app.all_connected().await;
    let agent = app.agent().await;
    let names = agent.tools().await;
    assert_eq!(
        (names[0].as_str(), names.len()),
        ("mcp_files_read_file", 11)
    );
    let expected = services.iter().flat_map(|(service, tools)| {
        tools
            .as_array()
            .unwrap()
            .iter()
            .map(move |tool| format!("{service}:{}", tool.as_str().unwrap()))
    });
    for (name, expected) in names.iter().zip(expected) {
        assert!(model::is_plain_name(name), "{name}");
        assert_eq!(agent.text(name, json!({})).await, expected);
    }

    app.delete("/services/天气").await.ok();
    app.restart(Signal::TERM);
    app.all_connected().await;
    assert_eq!(
        app.agent().await.tools().await,
        [&names[..4], &names[6..]].concat()
    );
}

#[tokio::test]
async fn prompts_and_completions_follow_the_prefix() {
    let app = TestApp::with_settings(
        &local("a", json!({"conformance": true})),
        "[gateway]\ntool_names = 'prefixed'\n",
    );
    app.connected("a").await;
    let agent = app.agent().await;
    assert!(
        agent
            .request("prompts/get", json!({"name": "mcp_a_test_simple_prompt"}))
            .await["result"]["messages"]
            .is_array()
    );
    let asked = json!({"ref": {"type": "ref/prompt", "name": "mcp_a_test_simple_prompt"}, "argument": {"name": "x", "value": ""}});
    let completed = agent.request("completion/complete", asked).await;
    assert_has(
        completed["result"]["completion"]["values"][0]
            .as_str()
            .unwrap(),
        "\"name\":\"test_simple_prompt\"",
    );
}

#[tokio::test]
async fn by_default_a_loser_gets_a_prefix_and_built_in_names_bind_only_maibot() {
    let config = offering("a", json!(["shared", "create_table", "wait"]))
        + &offering("天气", json!(["shared", "plugin"]));
    let settings = format!(
        "[gateway]\nreserved_tools = ['plugin']\n{}maibot = true\n",
        keys(&["other", "mai"])
    );
    let app = TestApp::with_settings(&config, &settings);
    let other = app.agent_of("other").await;
    let names = other.tools().await;
    assert_eq!(names[..3], ["shared", "create_table", "wait"]);
    assert_eq!(other.text(&names[3], json!({})).await, "天气:shared");
    assert_eq!(other.text(&names[4], json!({})).await, "天气:plugin");
    assert!(other.call("plugin", json!({})).await["error"].is_object());
    let for_maibot = app.agent_of("mai").await.tools().await;
    assert_eq!(for_maibot[1..3], ["mcp_a_create_table", "mcp_a_wait"]);

    assert_eq!(app.row("天气").await["conflicts"], 0);
    let loser = &app.get("/tools").await["tools"][3];
    assert_eq!(loser["conflict"]["params"]["owner"], "a");
    assert_eq!(loser["free_name"], "shared_2");
}

#[tokio::test]
async fn a_prefixed_name_stays_callable_and_a_bare_one_never_moves_unnoticed() {
    let config = offering("a", json!(["write"])) + &offering("b", json!(["write"]));
    let mut app = TestApp::with_settings(&config, &keys(&["old", "new", "late"]));
    let legacy = app.agent_of("old").await;
    let modern = app.agent_at("/mcp", "new", true, json!({})).await;
    let revived = app.agent_of("late").await;
    for agent in [&legacy, &modern, &revived] {
        assert_eq!(agent.tools().await, ["write", "mcp_b_write"]);
    }
    app.patch("/services/a", json!({"name": "first"}))
        .await
        .ok();
    assert_eq!(legacy.text("write", json!({})).await, "a:write");

    app.delete("/services/first").await.ok();
    app.patch("/services/b", json!({"name": "c"})).await.ok();
    let notices_once = async |agent: &crate::agent::Agent| {
        assert_eq!(agent.text("mcp_b_write", json!({})).await, "b:write");
        let notice = agent.text("write", json!({})).await;
        assert_has(
            &notice,
            "was a tool of the service “a”, and is now one of “c”",
        );
        assert_eq!(agent.text("write", json!({})).await, "b:write");
    };
    notices_once(&legacy).await;
    notices_once(&modern).await;
    app.restart_in_place(Signal::TERM).await;
    notices_once(&revived).await;
}
