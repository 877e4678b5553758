//! What is not understood is named, and opens nothing.

use crate::harness::*;

fn two_services() -> String {
    local("files", json!({"tools": ["wipe"]})) + &local("other", json!({"tools": ["look"]}))
}

async fn status_of(app: &TestApp, key: &str) -> u16 {
    let ping = json!({"jsonrpc": "2.0", "id": 1, "method": "ping"});
    let request = app.anonymous(Method::POST, "/mcp").bearer_auth(key);
    send(request.json(&ping)).await.status
}

#[tokio::test]
async fn at_a_start_an_unknown_key_shuts_what_it_may_be_meant_for() {
    let group = "groups = ['g']\n[groups.g]\nservices = ['files']\n";
    let cases: [(&str, &str, &[&str]); 12] = [
        (
            "[service.files]\ndeny_tools = ['*']",
            "mean “services”",
            &[],
        ),
        (
            "[servers.files]\ndeny_tools = ['*']",
            "mean “services”",
            &[],
        ),
        (
            "[services.files.tools]\ndeny = ['*']",
            "mean “deny_tools”",
            &["look"],
        ),
        ("[services.files]\npined = true", "mean “pinned”", &["look"]),
        (
            "[services.fles]\ndeny_tool = ['*']",
            "mean “deny_tools”",
            &[],
        ),
        (
            &format!("{group}block_tools = ['*']"),
            "groups.g.block_tools",
            &[],
        ),
        (
            &format!("block_tools = ['*']\n{group}"),
            "keys.k.block_tools",
            &[],
        ),
        ("Groups = ['g']", "mean “groups”", &[]),
        (
            "[gateway]\nreserved = ['wipe']",
            "mean “reserved_tools”",
            &[],
        ),
        ("[activity]\ndeny_tools = ['*']", "activity.deny_tools", &[]),
        (
            "[mirrors]\nnpn = 'http://a'",
            "mean “npm”",
            &["wipe", "look"],
        ),
        (
            "[services.Files]\ndeny_tools = ['*']",
            "no service has this name",
            &[],
        ),
    ];
    for (typed, named, offered) in cases {
        let app = TestApp::with_settings(&two_services(), &(keys(&["k"]) + typed));
        assert_eq!(app.agent_of("k").await.tools().await, offered, "{typed}");
        let (code, _, errors) = run(&app.dir, &["check"]);
        assert_eq!((code, errors.lines().count()), (1, 1), "{errors}");
        assert_has(&errors, named);
    }
    let accepted = "[discovery]\nttl = 5\n[services.files.vendor]\nany = 1\n";
    let dir = folder(&(two_services() + "unknown = 1\n"), accepted);
    assert_eq!(run(&dir, &["check"]).0, 0);
}

#[tokio::test]
async fn a_running_console_keeps_its_last_good_settings_and_takes_revocations() {
    let filter = "[services.files]\ndeny_tools = ['wipe']\n";
    let app = TestApp::with_settings(&two_services(), &(keys(&["a", "b", "c"]) + filter));
    let agent = app.agent_of("a").await;
    let edit = async |settings: String| {
        app.write("mcp-console.toml", &settings);
        app.post("/reload", json!({})).await.ok();
    };
    edit(keys(&["a", "b", "new"]) + &filter.replace("services", "service")).await;
    assert_eq!(agent.tools().await, ["look"]);
    assert_eq!(app.get("/state").await["problems"][0]["path"], "service");
    let unsaved = app
        .patch("/settings", json!({"discovery": {"enabled": true}}))
        .await;
    assert_eq!(unsaved.status, 409);

    app.delete("/keys/b").await.ok();
    for (key, status) in [("a", 200), ("b", 401), ("c", 401), ("new", 401)] {
        assert_eq!(status_of(&app, key).await, status, "{key}");
    }
    edit(app.settings().replace("service.", "services.")).await;
    assert_eq!(status_of(&app, "new").await, 200);

    // A slip in the name of a service that has long been there.
    edit(app.settings().replace("files", "Files")).await;
    assert_eq!(agent.tools().await, ["look"]);
}

#[tokio::test]
async fn a_restore_over_a_misspelt_limit_widens_no_key() {
    let limited = "[groups.g]\nservices = ['other']\n".to_owned() + &keys(&["old"]);
    for typo in ["grups = ['g']", "only = ['g']", "groups = ['g'"] {
        let app = TestApp::with_settings(&two_services(), &format!("{limited}groups = ['g']\n"));
        let on = json!({"discovery": {"max_search_results": 3}});
        let undo = app.patch("/settings", on).await.ok()["undo"].clone();
        let broken = format!("{limited}{typo}\n{}{typo}\n", keys(&["new"]));
        app.write("mcp-console.toml", &broken);
        app.post("/reload", json!({})).await.ok();

        let restore = format!("/history/{undo}/restore");
        app.post(&restore, json!({})).await.ok();
        assert_eq!(app.agent_of("old").await.tools().await, ["look"], "{typo}");
        if status_of(&app, "new").await == 200 {
            assert!(app.agent_of("new").await.tools().await.is_empty(), "{typo}");
        }
    }
}

#[tokio::test]
async fn the_api_names_an_unknown_key_or_parameter_and_does_nothing() {
    let app = TestApp::with_settings(&two_services(), "[groups.g]\nservices = []\n");
    let before = [app.config(), app.settings()];
    for (refused, suggestion) in [
        (
            app.post("/keys", json!({"name": "k", "group": ["g"]}))
                .await,
            "“groups”",
        ),
        (
            app.patch("/settings", json!({"groups": {"g": {"service": []}}}))
                .await,
            "“services”",
        ),
        (
            app.patch("/services/files", json!({"settings": {"deny": ["*"]}}))
                .await,
            "deny_tools",
        ),
        (app.delete("/services/files?dryrun=true").await, "“dry_run”"),
        (
            app.delete("/services/?index=0&dryrun=true").await,
            "“dry_run”",
        ),
        (
            app.post("/services/files/restart?dry_run=true", json!({}))
                .await,
            "?dry_run",
        ),
    ] {
        assert_eq!(refused.problems()[0].1, "unknown_key");
        assert_has(&refused.text, suggestion);
    }
    let in_body = app.api(Method::DELETE, "/services/files");
    let refused = send(in_body.json(&json!({"dry_run": true}))).await;
    assert_eq!(refused.problems()[0].1, "delete_with_body");
    assert_eq!([app.config(), app.settings()], before);
}

#[tokio::test]
async fn every_parameter_in_the_openapi_document_has_a_schema() {
    let document = TestApp::start("").get("/openapi.json").await;
    let paths = document["paths"].as_object().unwrap().values();
    let operations = paths.flat_map(|path| path.as_object().unwrap().values());
    let parameters: Vec<_> = operations
        .filter_map(|one| one["parameters"].as_array())
        .flatten()
        .collect();
    assert!(parameters.len() > 50);
    for parameter in parameters {
        assert!(parameter["schema"].is_object(), "{parameter}");
    }
}

#[tokio::test]
async fn every_reference_in_the_openapi_document_resolves() {
    let document = TestApp::start("").get("/openapi.json").await;
    let text = document.to_string();
    let references: Vec<_> = text.split(r##""$ref":"#"##).skip(1).collect();
    assert!(references.len() > 50);
    for reference in references {
        let (pointer, _) = reference.split_once('"').unwrap();
        assert!(document.pointer(pointer).is_some(), "{pointer}");
    }
}
