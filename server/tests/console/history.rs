//! Versions, restoring, and editing as text.

use rustix::process::Signal;

use crate::harness::*;

const CONFIG: &str = "[bot]\nname = \"a\" # theirs\n\n[mcp]\nenable = false\n\n# About one\n[[mcp.servers]]\nname = \"one\"\ncommand = \"x\"\nenv = { KEY = \"hunter2-secret\" }\n\n# A loose note\n\n[[mcp.servers]]\nname = 'two' # kept\ncommand = \"y\"\n# args = []\n\n[chat]\napi_key = \"their-secret\"\n";

async fn restore(app: &TestApp, id: &Value) -> Answer {
    app.post(&format!("/history/{id}/restore"), json!({})).await
}

async fn put(app: &TestApp, text: &str) -> Answer {
    send(app.api(Method::PUT, "/toml").json(&json!({"text": text}))).await
}

async fn summaries(app: &TestApp) -> Vec<String> {
    let versions = app.get("/history").await["versions"]
        .as_array()
        .unwrap()
        .clone();
    versions
        .iter()
        .map(|each| {
            format!(
                "{} {}",
                each["origin"].as_str().unwrap(),
                each["summary"][0]["code"].as_str().unwrap()
            )
        })
        .collect()
}

#[tokio::test]
async fn undo_gives_the_same_bytes_however_the_file_was_saved() {
    for config in [
        CONFIG.into(),
        format!("\u{feff}{}", CONFIG.replace('\n', "\r\n")),
        CONFIG.split("\n\n[chat]").next().unwrap().into(),
    ] {
        let app = TestApp::start(&config);
        for name in ["one", "two"] {
            let undo = app.delete(&format!("/services/{name}")).await.ok()["undo"].clone();
            assert_ne!(app.config(), config);
            restore(&app, &undo).await.ok();
            assert_eq!(app.config(), config);
        }
    }
}

#[tokio::test]
async fn a_restore_keeps_the_rest_of_the_file_and_revives_no_key() {
    let mut app = TestApp::start(CONFIG);
    let key = app.post("/keys", json!({"name": "agent"})).await.ok()["key"]
        .as_str()
        .unwrap()
        .to_owned();
    let undo = app.delete("/services/one").await.ok()["undo"].clone();
    assert_eq!(app.delete("/keys/agent").await.ok()["undo"], Value::Null);
    let later = app.post("/keys", json!({"name": "later"})).await.ok();
    let by_hand = |text: &str| {
        text.replace("# theirs", "# edited")
            .replace("[chat]", "[chat]\nnew = 1")
    };
    app.write("bot_config.toml", &by_hand(&app.config()));
    app.restart(Signal::KILL);

    restore(&app, &undo).await.ok();
    assert_eq!(app.config(), by_hand(CONFIG));
    let kept = app.get("/keys").await;
    assert_eq!(kept[0]["fingerprint"], later["fingerprint"]);
    assert!(kept[1].is_null());
    assert_eq!(
        send(app.anonymous(Method::POST, "/mcp").bearer_auth(key))
            .await
            .status,
        401
    );
    let expected = [
        "api version_added",
        "hand version_outside",
        "api version_key_added",
        "api version_key_revoked",
        "api version_removed",
        "api version_key_added",
        "hand version_first",
    ];
    assert_eq!(summaries(&app).await, expected);
    let diff = app.get("/history/1").await.to_string();
    assert_has(&diff, "+# About one");
    assert!(
        !diff.contains("hunter2") && !diff.contains("their-secret"),
        "{diff}"
    );
    assert_eq!(restore(&app, &json!(99)).await.status, 404);
}

#[tokio::test]
async fn a_restore_keeps_even_the_blank_lines_of_other_sections() {
    let app = TestApp::start(CONFIG);
    let undo = app.delete("/services/one").await.ok()["undo"].clone();
    app.write(
        "bot_config.toml",
        &app.config().replace("[chat]\n", "[chat]\n\n"),
    );
    restore(&app, &undo).await.ok();
    assert_eq!(app.config(), CONFIG.replace("[chat]\n", "[chat]\n\n"));
}

#[tokio::test]
async fn only_an_undo_brings_a_bad_entry_back() {
    let config = CONFIG.replace("command = \"y\"", "command = \"\"");
    let app = TestApp::start(&config);
    let undo = app.delete("/services/two").await.ok()["undo"].clone();
    restore(&app, &undo).await.ok();
    assert_eq!(app.config(), config);
    for name in ["two", "one"] {
        app.delete(&format!("/services/{name}")).await.ok();
    }
    assert_eq!(
        restore(&app, &undo).await.problems(),
        [("command", "command_required")]
    );
}

#[tokio::test]
async fn the_history_is_bounded() {
    let app = TestApp::start(CONFIG);
    for round in 0..205 {
        app.patch("/services/one", json!({"command": format!("c{round}")}))
            .await
            .ok();
    }
    let versions = app.get("/history").await["versions"].clone();
    assert_eq!(
        (versions.as_array().unwrap().len(), &versions[0]["id"]),
        (200, &json!(206))
    );
}

#[tokio::test]
async fn text_is_edited_with_masks_and_the_same_checks() {
    let config = CONFIG.replace('\n', "\r\n");
    let app = TestApp::start(&config);
    let text = app.get("/toml").await["text"].as_str().unwrap().to_owned();
    assert!(
        !text.contains("secret") && !text.contains("[bot]"),
        "{text}"
    );
    let refused = [
        (text.replace("\"y\"", "\"y"), "typed_syntax"),
        (format!("{text}[bot2]\n"), "only_mcp"),
        (text.replace(" }", ", }"), "syntax_too_new"),
        (text.replace("'two'", "'one'"), "name_taken"),
        (
            text.replace(
                "\"y\"",
                &format!("\"{}000000000000\"", model::secret::HIDDEN),
            ),
            "mask_unknown",
        ),
    ];
    for (text, code) in refused {
        assert_eq!(put(&app, &text).await.problems()[0].1, code);
    }
    assert_eq!(app.config(), config);
    put(&app, &text.replace("'two'", "'three'")).await.ok();
    assert_eq!(app.config(), config.replace("'two'", "'three'"));
}

#[tokio::test]
async fn a_file_that_does_not_parse_is_mended_as_text_or_by_a_restore() {
    let app = TestApp::start(CONFIG);
    let broken = CONFIG.replace("\"hunter2-secret\" }", "\"hunter2-secret\" ]");
    app.write("bot_config.toml", &broken);
    let text = app.get("/toml").await["text"].as_str().unwrap().to_owned();
    assert!(
        !text.contains("secret") && text.contains("name = \"one\""),
        "{text}"
    );
    put(&app, &text.replace("\" ]", "\" }")).await.ok();
    assert_eq!(app.config(), CONFIG);

    app.write("bot_config.toml", &broken);
    assert_eq!(restore(&app, &json!(2)).await.status, 409);
    restore(&app, &json!(1)).await.ok();
    assert_eq!(
        (app.config().as_str(), &app.get("/state").await["broken"]),
        (CONFIG, &json!(false))
    );
    assert_eq!(
        summaries(&app).await[..2],
        ["api version_mended", "hand version_broken"]
    );
}

#[tokio::test]
async fn a_broken_file_comes_whole_with_its_line_and_is_revealed_on_request() {
    let app = TestApp::start(CONFIG);
    let reveal = |revision| {
        send(
            app.api(Method::POST, "/toml/reveal?file=config")
                .header("if-match", revision),
        )
    };
    let sound = send(app.api(Method::GET, "/toml")).await;
    assert_eq!(
        [&sound.json["whole"], &sound.json["error_line"]],
        [&json!(false), &Value::Null]
    );
    let revealed = reveal(sound.headers["etag"].clone()).await.text;
    assert!(
        revealed.contains("hunter2-secret") && !revealed.contains("their-secret"),
        "{revealed}"
    );

    let broken = CONFIG.replace("[chat]", "chat]");
    app.write("bot_config.toml", &broken);
    assert_eq!(reveal(sound.headers["etag"].clone()).await.status, 412);
    let stale = put(&app, sound.json["text"].as_str().unwrap()).await;
    assert_eq!(
        (stale.status, &stale.json["reason"]["code"]),
        (409, &json!("whole_text_needed"))
    );

    let masked = send(app.api(Method::GET, "/toml")).await;
    assert_eq!(
        [&masked.json["whole"], &masked.json["error_line"]],
        [&json!(true), &json!(20)]
    );
    let revealed = reveal(masked.headers["etag"].clone()).await;
    assert_eq!(revealed.headers["etag"], masked.headers["etag"]);
    assert_eq!(
        revealed.json,
        json!({"text": broken, "whole": true, "error_line": 20})
    );
    let saved = send(
        app.api(Method::PUT, "/toml")
            .json(&json!({"text": CONFIG, "whole": true})),
    )
    .await
    .ok();
    assert_has(
        saved["diff"][0]["text"].as_str().unwrap(),
        "-chat]\n+[chat]\n",
    );
    restore(&app, &saved["undo"]).await.ok();
    assert_eq!(app.config(), broken);
}

#[tokio::test]
async fn beside_a_broken_config_services_run_on_and_a_key_is_revoked_at_one_revision() {
    let config = format!(
        "[mcp]\nenable = true\n{}",
        local("kit", json!({"starts_file": "starts"}))
    );
    let app = TestApp::start(&config);
    app.connected("kit").await;
    let by_api = app.post("/keys", json!({"name": "by-api"})).await.ok()["key"].clone();
    let by_hand = app.post("/keys", json!({"name": "by-hand"})).await.ok()["key"].clone();
    let is_refused = async |key: &Value| {
        send(
            app.anonymous(Method::POST, "/mcp")
                .bearer_auth(key.as_str().unwrap()),
        )
        .await
        .status
            == 401
    };
    app.write(
        "bot_config.toml",
        &config.replace("enable = true", "enable = \"true\""),
    );
    let state = until(
        async || app.get("/state").await,
        |state| state["broken"] == true,
    )
    .await;

    let revision = state["revision"].to_string();
    for path in [
        "/toml",
        "/toml?file=settings",
        "/settings",
        "/mcp",
        "/services/kit",
    ] {
        assert_eq!(
            send(app.api(Method::GET, path)).await.headers["etag"],
            revision,
            "{path}"
        );
    }
    let revoke = |path| send(app.api(Method::DELETE, path).header("if-match", &revision));
    assert_eq!(
        revoke("/keys/by-api?dry_run=true").await.ok()["revision"],
        state["revision"]
    );
    let saved = revoke("/keys/by-api").await.ok();
    assert_eq!(app.get("/state").await["revision"], saved["revision"]);
    assert!(is_refused(&by_api).await && !is_refused(&by_hand).await);

    app.write("mcp-console.toml", "# no keys\n");
    until(async || app.get("/keys").await, |keys| *keys == json!([])).await;
    assert!(is_refused(&by_hand).await);
    assert_eq!(
        app.agent().await.inspect("").await["pid"],
        app.starts("starts")[0]
    );
}
