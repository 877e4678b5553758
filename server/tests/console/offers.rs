//! What each key is offered, and that `GET /tools` says the same as the gateway.

use crate::agent::Agent;
use crate::harness::*;

async fn agent_with_key(app: &TestApp, name: &str, groups: Value) -> Agent {
    let created = app
        .post("/keys", json!({"name": name, "groups": groups}))
        .await
        .ok();
    app.agent_at("/mcp", created["key"].as_str().unwrap(), true, json!({}))
        .await
}

/// Each row as `service/name`, with the code of why it is not offered.
fn reasons(page: &Value) -> Vec<String> {
    let describe = |row: &Value| {
        assert_eq!(row["offered"], row["why_not"].is_null());
        let code = row["why_not"]["code"].as_str().unwrap_or("offered");
        format!(
            "{}/{} {code}",
            row["service"].as_str().unwrap(),
            row["name"].as_str().unwrap()
        )
    };
    page["tools"]
        .as_array()
        .unwrap()
        .iter()
        .map(describe)
        .collect()
}

async fn listed_bytes(agent: &Agent) -> usize {
    agent.request("tools/list", json!({})).await["result"]["tools"]
        .to_string()
        .len()
}

#[tokio::test]
async fn the_page_for_a_key_matches_its_real_list() {
    let config = local("a", json!({"tools": ["same"]}))
        + &local("b", json!({"tools": ["same", "get", "drop", "put"]}));
    let settings = "[gateway]\ntool_names = 'original'\n[groups.g]\nservices = ['b']\n\
        [services.b]\nallow_tools = ['same', 'get']\ndeny_tools = ['d*']\nrename_tools = { get = 'fetch' }\n";
    let app = TestApp::with_settings(&config, settings);
    app.all_connected().await;
    let agent = agent_with_key(&app, "k", json!(["g"])).await;

    let page = app.get("/tools?key=k").await;
    let rest = [
        "b/get offered",
        "b/drop tool_denied",
        "b/put tool_not_allowed",
    ];
    assert_eq!(
        reasons(&page),
        [&["a/same tool_outside_groups", "b/same offered"], &rest[..]].concat()
    );
    assert_eq!(
        reasons(&app.get("/tools").await),
        [&["a/same offered", "b/same name_owned"], &rest[..]].concat()
    );
    let offered = page["tools"]
        .as_array()
        .unwrap()
        .iter()
        .filter(|row| row["offered"] == true);
    let names: Vec<_> = offered
        .map(|row| row["exposed_name"].as_str().unwrap())
        .collect();
    assert_eq!(agent.tools().await, names);
    assert_eq!(page["tools"][1]["conflict"], Value::Null);
    assert_eq!(page["list_bytes"], listed_bytes(&agent).await);
    assert_eq!(page["discovery"], false);

    assert_eq!(app.get("/tools?key=k&limit=1").await["offered"], 2);
    assert_eq!(
        reasons(&app.get("/tools?key=k&name=same").await),
        ["b/same offered"]
    );
    assert_eq!(
        send(app.api(Method::GET, "/tools?key=unknown"))
            .await
            .status,
        404
    );
}

#[tokio::test]
async fn a_row_says_that_it_is_unapproved_down_or_withheld() {
    let config = local("a", json!({"tools": ["add_tool"]}));
    let app = TestApp::with_settings(&config, "[services.a]\npinned = true\n");
    app.connected("a").await;
    let until_row_says = async |reason: &str| {
        until(
            async || reasons(&app.get("/tools").await),
            |rows| rows.iter().any(|row| row == reason),
        )
        .await;
    };
    app.agent()
        .await
        .call("add_tool", json!({"tool": "new"}))
        .await;
    until_row_says("a/new tool_unapproved").await;

    app.patch("/services/a", json!({"command": "no-such-command"}))
        .await
        .ok();
    until_row_says("a/add_tool tool_service_down").await;
    assert_eq!(
        app.get("/tools").await["tools"][0]["why_not"]["nested"]["cause"]["code"],
        "command_not_found"
    );

    app.write("mcp-console.toml", "[services.gone]\ndeny_tools = ['x']\n");
    app.write("bot_config.toml", &local("b", json!({"tools": ["other"]})));
    until_row_says("b/other tool_withheld").await;
}

#[tokio::test]
async fn a_key_is_shown_search_tools_if_one_of_its_groups_is() {
    let groups = "[groups.on]\nservices = ['a']\ndiscovery = true\n\
        [groups.off]\nservices = ['a']\ndiscovery = false\n[groups.unset]\nservices = ['a']\n";
    for by_default in [false, true] {
        let settings = format!("[discovery]\nenabled = {by_default}\n{groups}");
        let app = TestApp::with_settings(&local("a", json!({})), &settings);
        app.connected("a").await;
        let cases = [
            (json!(["on"]), true),
            (json!(["off"]), false),
            (json!(["off", "on"]), true),
            (json!(["off", "unset"]), by_default),
            (Value::Null, by_default),
        ];
        for (number, (groups, searches)) in cases.into_iter().enumerate() {
            let agent = agent_with_key(&app, &format!("k{number}"), groups.clone()).await;
            assert_eq!(
                agent.tools().await.contains(&"tool_call".into()),
                searches,
                "{groups}"
            );
            let page = app.get(&format!("/tools?key=k{number}")).await;
            assert_eq!(page["discovery"], searches, "{groups}");
            assert_eq!(
                page[if searches {
                    "discovery_bytes"
                } else {
                    "list_bytes"
                }],
                listed_bytes(&agent).await
            );
        }
    }
}

#[tokio::test]
async fn a_new_group_never_opens_to_the_keys_of_an_old_one() {
    let groups = "[groups.g]\nservices = ['a']\n[groups.other]\nservices = []\n";
    let leftover = format!(
        "[keys.old]\nsha256 = '{}'\ngroups = ['lost', 'other', 'lost']\n",
        "0".repeat(64)
    );
    let app = TestApp::with_settings(
        &local("a", json!({"tools": ["get"]})),
        &format!("{groups}{leftover}"),
    );
    app.connected("a").await;
    let agent = agent_with_key(&app, "k", json!(["g"])).await;
    let groups_of = async |key: usize| app.get("/keys").await[key]["groups"].clone();

    app.patch("/settings", json!({"groups": {"g": {"discovery": false}}}))
        .await
        .ok();
    assert_eq!(agent.tools().await, ["get"]);
    app.patch("/settings", json!({"groups": {"g": null}}))
        .await
        .ok();
    assert_eq!(groups_of(1).await, json!([]));
    app.patch(
        "/settings",
        json!({"groups": {"g": {"services": ["a"]}, "lost": {}}}),
    )
    .await
    .ok();
    assert_eq!(agent.tools().await, [""; 0]);
    assert_eq!(groups_of(0).await, json!(["other"]));
    assert_eq!(
        app.get("/settings").await["groups"]["lost"]["services"],
        json!([])
    );

    let refused = app.patch("/settings", json!({"groups": {"a/b": {}}})).await;
    assert_eq!(refused.problems(), [("groups.a/b", "name_not_plain")]);
    app.patch("/settings", json!({"groups": null})).await.ok();
    assert_eq!(groups_of(0).await, json!([]));
}

#[tokio::test]
async fn deny_all_holds_for_a_service_that_has_never_connected() {
    let app = TestApp::start(&(local("a", json!({"tools": ["add_tool"]})) + "enabled = false\n"));
    let switch = async |body| app.post("/services/a/tools", body).await;
    assert_eq!(switch(json!({"always_listed": true})).await.status, 409);
    assert_eq!(
        switch(json!({"tools": [], "enabled": false})).await.status,
        422
    );
    switch(json!({"enabled": false})).await.ok();
    app.patch("/services/a", json!({"enabled": true}))
        .await
        .ok();
    app.connected("a").await;
    let agent = app.agent().await;
    assert_eq!(agent.tools().await, [""; 0]);

    switch(json!({"tools": ["add_tool"], "enabled": true}))
        .await
        .ok();
    agent.call("add_tool", json!({"tool": "later"})).await;
    app.until_row("a", |row| row["tool_count"] == 2).await;
    assert_eq!(agent.tools().await, ["add_tool"]);
    switch(json!({"enabled": true})).await.ok();
    assert_eq!(agent.tools().await, ["add_tool", "later"]);
    assert!(!app.settings().contains("_tools"), "{}", app.settings());
}
