//! Instructions, links, tasks, batches and bursts cross as they would on a direct connection.

use rustix::process::Signal;

use crate::agent::text_of;
use crate::harness::*;

#[tokio::test]
async fn a_key_gets_the_instructions_of_the_services_that_it_can_see() {
    let with = |name: &str, modern: bool| {
        local(
            name,
            json!({"tools": [name], "modern": modern, "instructions": format!("Use {name}.")}),
        )
    };
    let config =
        with("a", false) + &with("b", true) + &with("denied", false) + &with("outside", false);
    let settings = format!(
        "[groups.g]\nservices = ['a', 'b', 'denied']\n[services.denied]\nallow_tools = []\n\
        [services.a]\non_demand = true\n{}groups = ['g']\n",
        keys(&["k"])
    );
    let mut app = TestApp::with_settings(&config, &settings);
    let expected = "# a\n\nUse a.\n\n# b\n\nUse b.";
    let mut agent = app.agent_at("/mcp", "k", true, json!({})).await;
    let discovered = agent.request("server/discover", json!({})).await;
    assert_eq!(discovered["result"]["instructions"], expected);
    app.restart_in_place(Signal::TERM).await;
    assert_eq!(
        agent.initialize("2025-06-18").await["instructions"],
        expected
    );
}

#[tokio::test]
async fn each_era_gets_definitions_and_results_that_it_can_take() {
    let rows = json!({"name": "raw", "description": null, "inputSchema": {}, "outputSchema": {"type": "array"}});
    let app = TestApp::start(&local("kit", json!({"modern": true, "tools": [rows]})));
    let [legacy, modern] = app.agents(json!({})).await;
    let result = json!({"result": json!({"content": [], "structuredContent": [1]}).to_string()});
    let mut tool = json!({"name": "raw", "inputSchema": {"type": "object"}});

    let listed = legacy.request("tools/list", json!({})).await;
    assert_eq!(listed["result"]["tools"][0], tool);
    let called = legacy.call("raw", result.clone()).await;
    assert_eq!(
        called["result"]["structuredContent"],
        json!({"result": [1]})
    );

    tool["outputSchema"] = json!({"type": "array"});
    let listed = modern.request("tools/list", json!({})).await;
    assert_eq!(listed["result"]["tools"][0], tool);
    let called = modern.call("raw", result).await;
    assert_eq!(called["result"]["structuredContent"], json!([1]));
}

#[tokio::test]
async fn an_unlisted_resource_is_read_where_it_came_from_and_never_guessed() {
    let with = |name: &str, tools: Value, listed: Value| {
        let results = json!({"resources/list": {"resources": listed}, "resources/read": {"contents": [{"text": name}]}});
        local(
            name,
            json!({"tools": tools, "capabilities": {"resources": {}}, "results": results}),
        )
    };
    let app_tool =
        json!({"name": "show", "inputSchema": {}, "_meta": {"ui": {"resourceUri": "ui://a/view"}}});
    let config = with("a", json!(["raw", "inspect", app_tool]), json!([]))
        + &with(
            "b",
            json!([]),
            json!([{"name": "n", "uri": "file:///notes"}]),
        );
    let app = TestApp::with_settings(&config, &keys(&["k", "other"]));
    let source = async |key, uri| {
        let read = app
            .agent_of(key)
            .await
            .request("resources/read", json!({"uri": uri}))
            .await;
        read["result"]["contents"][0]["text"].clone()
    };
    assert_eq!(source("k", "file:///report").await, Value::Null);
    let link =
        json!({"content": [{"type": "resource_link", "uri": "file:///report", "name": "r"}]});
    let agent = app.agent_of("k").await;
    agent.call("raw", json!({"result": link.to_string()})).await;
    assert_eq!(source("k", "file:///report").await, "a");
    assert_eq!(source("other", "file:///report").await, Value::Null);
    assert_eq!(source("other", "ui://a/view").await, "a");
    assert_eq!(source("k", "file:///notes").await, "b");
    let declared = agent.inspect("").await["capabilities"]["extensions"].take();
    assert!(declared["io.modelcontextprotocol/ui"]["mimeTypes"].is_array());
}

#[tokio::test]
async fn a_task_is_followed_at_its_own_service_and_only_by_its_own_key() {
    let with = |name: &str| {
        let tool =
            json!({"name": name, "inputSchema": {}, "execution": {"taskSupport": "required"}});
        let results = json!({
            "tools/call": {"task": {"taskId": "1"}},
            "tasks/get": {"taskId": "1", "statusMessage": name},
            "tasks/result": {"content": [{"type": "text", "text": name}]},
        });
        local(
            name,
            json!({"tools": [tool], "capabilities": {"tasks": {}}, "results": results}),
        )
    };
    let config = with("a") + &with("b") + &local("plain", json!({}));
    let settings = "[services.a]\ninstances = 'shared'\n".to_owned() + &keys(&["k", "other"]);
    let app = TestApp::with_settings(&config, &settings);
    let [agent, other] = [app.agent_of("k").await, app.agent_of("other").await];
    let mut tasks = Vec::new();
    for name in ["a", "b"] {
        let mut started = agent
            .request("tools/call", json!({"name": name, "task": {}}))
            .await;
        let task = started["result"]["task"].take();
        assert_eq!(
            text_of(&agent.request("tasks/result", task.clone()).await),
            name
        );
        assert!(other.request("tasks/get", task.clone()).await["error"].is_object());
        tasks.push(json!({"taskId": task["taskId"], "statusMessage": name}));
    }
    assert_eq!(
        agent.request("tasks/list", json!({})).await["result"]["tasks"],
        json!(tasks)
    );
    assert_eq!(
        other.request("tasks/list", json!({})).await["result"]["tasks"],
        json!([])
    );

    let ignored = agent
        .request("tools/call", json!({"name": "inspect", "task": {}}))
        .await;
    assert!(!text_of(&ignored).contains("\"task\""));
    let modern = app.agent_at("/mcp", "k", true, json!({})).await;
    assert_eq!(modern.text("b", json!({})).await, "b");
}

#[tokio::test]
async fn a_modern_service_hears_of_a_clients_tasks_and_is_asked_for_them() {
    let extension = json!({"extensions": {"io.modelcontextprotocol/tasks": {}}});
    let results = json!({"tasks/get": {"taskId": "7", "status": "completed"}});
    let kit =
        HttpKit::start(json!({"modern": true, "capabilities": extension, "results": results}));
    let app = TestApp::start(&remote("kit", "streamable_http", &kit.url("/mcp")));
    let agent = app.agent_at("/mcp", TOKEN, true, extension.clone()).await;
    assert_eq!(agent.inspect("").await["capabilities"], extension);

    let task = json!({"resultType": "task", "taskId": "7"}).to_string();
    let id = agent.call("raw", json!({"result": task})).await["result"]["taskId"].take();
    let got = agent.request("tasks/get", json!({"taskId": id})).await;
    assert_eq!(
        got["result"],
        json!({"taskId": id, "status": "completed", "resultType": "complete"})
    );
}

#[tokio::test]
async fn a_batch_is_answered_in_the_one_version_that_has_them() {
    let app = TestApp::start(&local("kit", json!({})));
    let mut agent = app.agent().await;
    let call = |id, name, meta| {
        let params = json!({"name": name, "arguments": {"text": "hi"}, "_meta": meta});
        json!({"jsonrpc": "2.0", "id": id, "method": "tools/call", "params": params})
    };
    let notification = json!({"jsonrpc": "2.0", "method": "notifications/initialized"});
    let batch = json!([
        call(1, "echo", json!({})),
        notification,
        7,
        call(2, "echo", json!({}))
    ]);
    assert_eq!(
        send(agent.bare(Method::POST).json(&batch)).await.status,
        400
    );

    agent.initialize("2025-03-26").await;
    let replies = send(agent.bare(Method::POST).json(&batch)).await.ok();
    assert_eq!(replies[1]["error"]["code"], -32600);
    assert_eq!(
        (&replies[2]["id"], text_of(&replies[2])),
        (&json!(2), "hi".into())
    );
    let streamed = json!([
        call(3, "sleep", json!({"progressToken": 1})),
        call(4, "echo", json!({}))
    ]);
    let events = send(agent.bare(Method::POST).json(&streamed)).await.text;
    assert_eq!(events.matches("data:").count(), 3, "{events}");
    assert_eq!(
        send(agent.bare(Method::POST).json(&json!([notification])))
            .await
            .status,
        202
    );
}

#[tokio::test]
async fn a_burst_loses_no_progress_no_update_and_no_question() {
    const BURST: u64 = 3000;
    let config = "[mcp.client.elicitation]\nenable = true\n".to_owned();
    let app = TestApp::start(&(config + &local("kit", json!({"conformance": true}))));
    let agent = app
        .agent_at("/mcp", TOKEN, false, json!({"elicitation": {}}))
        .await;
    let arguments = json!({"method": "elicitation/create", "params": {}, "after_steps": BURST});
    let params = json!({"name": "ask", "arguments": arguments, "_meta": {"progressToken": 1}});
    let mut call = agent.start("tools/call", params).await;
    for step in 1..=BURST {
        assert_eq!(call.next().await["params"]["progress"], step);
    }
    assert_eq!(call.next().await["method"], "elicitation/create");
    drop(call);

    let uri = "test://static-text";
    let mut stream = agent.listen(&[uri]).await;
    let count = async {
        let mut updates = 0;
        while updates < BURST {
            updates += u64::from(stream.next().await["params"]["uri"] == uri);
        }
    };
    let (touched, ()) = tokio::join!(
        agent.text("touch", json!({"uri": uri, "times": BURST})),
        count
    );
    assert_eq!(touched, "touched");
}

#[tokio::test]
async fn a_reply_that_came_while_the_console_was_paused_beats_its_timer() {
    let config = local("kit", json!({"calls_file": "calls"}));
    let app = TestApp::with_settings(&config, "[services.kit]\ntool_timeout_seconds = 2\n");
    let agent = app.agent().await;
    let pause = async {
        until(async || app.read("calls"), |calls| !calls.is_empty()).await;
        send_signal(app.process.id(), Signal::STOP);
        tokio::time::sleep(std::time::Duration::from_secs(3)).await;
        send_signal(app.process.id(), Signal::CONT);
    };
    let (slept, ()) = tokio::join!(agent.text("sleep", json!({"ms": 700})), pause);
    assert_eq!(slept, "slept");
}

#[tokio::test]
async fn an_app_that_two_services_name_alike_is_that_of_the_tool_called_last() {
    let uri = "ui://widget/index.html";
    let service = |name: &str, meta: Value| {
        let page = json!({"contents": [{"uri": uri, "text": name}]});
        let tools = [json!({"name": name, "_meta": meta})];
        local(
            name,
            json!({"tools": tools, "results": {"resources/read": page}}),
        )
    };
    let config = service("a", json!({"ui": {"resourceUri": uri}}))
        + &service("b", json!({"openai/outputTemplate": uri}));
    let app = TestApp::start(&config);
    let agent = app.agent().await;
    for name in ["b", "a", "b"] {
        agent.call(name, json!({})).await;
        let read = agent.request("resources/read", json!({"uri": uri})).await;
        assert_eq!(read["result"]["contents"][0]["text"], name);
    }
}
