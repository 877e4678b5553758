use crate::harness::*;

const OFF: &str = "# mine\n[[mcp.servers]]\nname = 'a' # first\nenabled = false\ncommand = 'x'\n";

#[tokio::test]
async fn fault_23_a_toggle_changes_only_that_value() {
    let text = format!("{OFF}vendor_key = [1, 2]\n\n[other]\nx = 1").replace('\n', "\r\n");
    let app = TestApp::start(&text);
    app.patch("/services/a", json!({"enabled": true}))
        .await
        .ok();
    assert_eq!(app.config(), text.replace("false", "true"));
}

#[tokio::test]
async fn a_dry_run_shows_the_diff_and_a_stale_revision_is_refused() {
    let app = TestApp::start(OFF);
    let revision = app.get("/state").await["revision"].to_string();
    let dry = app
        .patch("/services/a?dry_run=true", json!({"command": "y"}))
        .await
        .ok();
    assert_has(
        dry["diff"][0]["text"].as_str().unwrap(),
        "-command = 'x'\n+command = 'y'",
    );
    assert_eq!(app.config(), OFF);

    app.write("bot_config.toml", &format!("{OFF}# by hand\n"));
    let stale = send(
        app.api(Method::DELETE, "/services/a")
            .header("if-match", revision),
    )
    .await;
    assert_eq!(
        (stale.status, &stale.headers["content-type"]),
        (412, &"application/problem+json".parse().unwrap())
    );
}

#[tokio::test]
async fn bad_input_is_refused_at_its_field() {
    let app = TestApp::start(OFF);
    let add = async |body| app.post("/services", body).await;
    assert_eq!(
        add(json!({"name": "b"})).await.problems(),
        [("command", "command_required")]
    );
    assert_eq!(
        add(json!({"name": "b", "command": "x", "cmd": 1}))
            .await
            .problems(),
        [("cmd", "unknown_key")]
    );
    assert_eq!(
        add(json!({"name": "b", "command": "x", "args": [null]}))
            .await
            .problems(),
        [("args", "expected_text_list")]
    );
    assert_eq!(
        add(json!({"name": "b", "command": "••••000000000000"}))
            .await
            .problems(),
        [("command", "mask_unknown")]
    );
    let timeout = json!({"name": "b", "command": "x", "settings": {"tool_timeout_seconds": 0}});
    assert_eq!(
        add(timeout).await.problems(),
        [("settings.tool_timeout_seconds", "expected_seconds")]
    );
    let own =
        json!({"name": "b", "transport": "streamable_http", "url": format!("{}/mcp", app.url)});
    assert_eq!(add(own).await.problems(), [("url", "url_is_console")]);
    assert_eq!(add(json!([])).await.status, 422);
    assert_eq!((app.config().as_str(), app.settings().as_str()), (OFF, ""));
}

#[tokio::test]
async fn settings_follow_a_rename_and_go_with_their_service() {
    let app = TestApp::start(OFF);
    app.patch("/services/a", json!({"settings": {"cwd": "work"}}))
        .await
        .ok();
    app.patch(
        "/services/a",
        json!({"name": "新 名", "settings": {"env_file": "e"}}),
    )
    .await
    .ok();
    assert_eq!(
        app.settings(),
        "[services.\"新 名\"]\ncwd = \"work\"\nenv_file = \"e\"\n"
    );
    assert_eq!(
        app.get("/services/新 名").await["settings"],
        json!({"cwd": "work", "env_file": "e"})
    );
    app.delete("/services/新 名").await.ok();
    assert_eq!((app.config().as_str(), app.settings().as_str()), ("", ""));
    app.post(
        "/services",
        json!({"name": "b", "command": "x", "enabled": false}),
    )
    .await
    .ok();
}

#[tokio::test]
async fn nameless_and_shared_entries_are_picked_by_position() {
    let app = TestApp::start(&format!("{OFF}\n{OFF}\n[[mcp.servers]]\nenabled = false\n"));
    for ambiguous in [
        "/services/a",
        "/services/",
        "/services/%20",
        "/services/a?index=1",
    ] {
        assert_eq!(app.delete(ambiguous).await.status, 409, "{ambiguous}");
    }
    for path in ["/services/?index=2", "/services/a?index=1"] {
        let revision = app.get("/state").await["revision"].to_string();
        send(app.api(Method::DELETE, path).header("if-match", revision))
            .await
            .ok();
    }
    assert_eq!(app.config(), OFF);
}

#[tokio::test]
async fn fault_25_masks_stand_for_secrets_and_are_never_saved() {
    let kit = HttpKit::start(json!({"token": "other"}));
    let entry = remote("a", "streamable_http", &kit.url("/mcp?key=CANARY-url"));
    let text =
        format!("{entry}headers = {{ X-Key = 'CANARY-header' }}\nenv = {{ K = 'CANARY-env' }}\n");
    let app = TestApp::start(&text);
    let error = app.failed("a").await;
    assert_has(&error, "x-key");
    let mut form = app.get("/services/a").await;
    let unchanged = app.patch("/services/a", form.clone()).await.ok();
    assert_eq!((&unchanged["diff"], app.config()), (&json!([]), text));

    form["name"] = "copy".into();
    let copied = app.post("/services", form.clone()).await.ok();
    let shown = format!("{error} {form} {copied} {}", app.log());
    assert!(!shown.contains("CANARY"), "{shown}");
    assert_eq!(app.config().matches("CANARY").count(), 6);
    assert_eq!(
        app.post("/services/copy/reveal", json!({})).await.ok()["env"]["K"],
        "CANARY-env"
    );
}

#[tokio::test]
async fn a_hand_edit_applies_and_a_broken_one_changes_nothing() {
    let good = local("a", json!({"starts_file": "a"}));
    let app = TestApp::start(&good);
    app.connected("a").await;

    let broken = format!("{good}oops\n");
    app.write("bot_config.toml", &broken);
    let state = until(
        async || app.get("/state").await,
        |state| state["broken"] == true,
    )
    .await;
    assert_eq!(
        (
            &state["problems"][0]["line"],
            &state["services"][0]["state"]
        ),
        (&json!(5), &json!("connected"))
    );
    assert_eq!(
        app.patch("/services/a", json!({"enabled": false}))
            .await
            .status,
        409
    );
    assert_eq!(app.config(), broken);

    app.write(
        "bot_config.toml",
        &format!(
            "{good}{}[[mcp.servers]]\nname = 'bad'\ntransport = 'ws'\n",
            local("b", json!({}))
        ),
    );
    app.connected("b").await;
    assert_has(&app.failed("bad").await, "transport: must be one of");
    assert_eq!(app.starts("a").len(), 1);
}

#[tokio::test]
async fn the_file_is_touched_again_for_maibot() {
    let app = TestApp::start(OFF);
    let modified = async || {
        std::fs::metadata(app.path("bot_config.toml"))
            .unwrap()
            .modified()
            .unwrap()
    };
    app.patch("/services/a", json!({"command": "y"})).await.ok();
    let saved = modified().await;
    until(modified, |now| *now > saved).await;
}

#[tokio::test]
async fn client_capabilities_are_patched_in_place() {
    let app =
        TestApp::start("[mcp]\nenable = true # on\n\n[mcp.client.roots]\nitems = []\n\n[x]\n");
    let roots = json!({"enable": true, "items": [{"uri": "file:///a", "name": "A"}]});
    app.patch(
        "/mcp",
        json!({"client": {"roots": roots, "sampling": {"enable": false}}}),
    )
    .await
    .ok();
    let expected = "[mcp.client.roots]\nenable = true\n\n[[mcp.client.roots.items]]\nuri = \"file:///a\"\nname = \"A\"\n";
    assert_eq!(
        app.config(),
        format!("[mcp]\nenable = true # on\n\n{expected}\n[x]\n")
    );
    let no_mode = app
        .patch(
            "/mcp",
            json!({"client": {"elicitation": {"enable": true, "allow_form": false}}}),
        )
        .await;
    assert_eq!(
        no_mode.problems(),
        [("client.elicitation.allow_form", "elicitation_mode_required")]
    );
}

#[tokio::test]
async fn an_unchanged_state_is_a_304() {
    let app = TestApp::start(OFF);
    let etag = send(app.api(Method::GET, "/state")).await.headers["etag"].clone();
    let again = async || {
        send(
            app.api(Method::GET, "/state")
                .header("if-none-match", &etag),
        )
        .await
        .status
    };
    assert_eq!(again().await, 304);
    app.patch("/services/a", json!({"command": "y"})).await.ok();
    assert_eq!(again().await, 200);
}

#[test]
fn check_names_file_line_and_cause_and_writes_nothing() {
    let dir = folder(&format!("{OFF}read_timeout_seconds = -1\n"), "");
    let (code, _, errors) = run(&dir, &["check"]);
    assert_eq!(code, 1);
    assert_has(
        &errors,
        "bot_config.toml:6: read_timeout_seconds: must be a number of seconds above 0",
    );
    assert_eq!(std::fs::read_dir(&dir).unwrap().count(), 1);
    assert_eq!(run(&folder(OFF, ""), &["check"]).0, 0);
    assert_eq!(run(&dir, &["check", "--config", "missing.toml"]).0, 1);
}

#[tokio::test]
async fn an_entry_is_picked_by_its_fingerprint_wherever_it_is() {
    let twin = OFF.replace("'x'", "'y'").replace("# mine\n", "");
    let app = TestApp::start(&format!("{OFF}\n{twin}"));
    let fingerprint = app.get("/state").await["services"][1]["fingerprint"]
        .as_str()
        .unwrap()
        .to_owned();
    let path = format!("/services/-?service=a&entry={fingerprint}");

    let above = "[[mcp.servers]]\nname = 'acme/crm'\nenabled = false\n\n";
    app.write("bot_config.toml", &format!("{above}{OFF}\n{twin}"));
    app.delete(&path).await.ok();
    assert_eq!(app.config(), format!("{above}{OFF}"));
    assert_eq!(
        app.delete(&path).await.json["reason"]["code"],
        "service_gone"
    );

    app.delete("/services/a?keep_heading=true").await.ok();
    assert_eq!(app.config(), format!("{above}# mine\n"));
    assert_eq!(
        app.get("/services/-?service=acme%2Fcrm").await["name"],
        "acme/crm"
    );
}
