//! Putting MaiBot behind the console, and taking it out again.

use rustix::process::Signal;

use crate::harness::*;

const SERVICES: &str = "mcp-services.toml";

/// As MaiBot's core writes it before any service is added.
const DEFAULT: &str = "[inner]\nversion = \"8.0.0\"\n\n[mcp] # MCP\nenable = true # on\nservers = [] # none yet\n\n[mcp.client]\nclient_name = \"MaiBot\"\n\n[bot]\nnickname = \"麦麦\"\n";

const BY_HAND: &str = r#"[inner]
version = "8.0.0"

[mcp]
enable = true

# Notes first.
[[mcp.servers]]
name = "notes" # mine
enabled = false
command = "notes"

[mcp.servers.env]
TOKEN = "hunter2-hunter2"

# Then the tracker.
[[mcp.servers]]
name = "tracker"
enabled = false
transport = "sse"
url = "http://127.0.0.1:1/sse"

[mcp.client]
client_name = "Mine"

# The bot
[bot]
nickname = "麦麦"
"#;

fn shapes() -> Vec<String> {
    let inline = r#"[{name = "a", enabled = false, command = "a", authorization = {mode = "none", bearer_token = ""}}]"#;
    let plain = [
        DEFAULT.to_owned(),
        DEFAULT.replace("[] #", &format!("{inline} #")),
        DEFAULT.replace("servers = [] # none yet\n", ""),
        "[inner]\nversion = \"8.0.0\"\n".to_owned(),
        BY_HAND.to_owned(),
    ];
    let as_saved = |text: String| {
        let windows = format!("\u{feff}{}", text.replace('\n', "\r\n"));
        [text.trim_end().to_owned(), windows, text]
    };
    plain.into_iter().flat_map(as_saved).collect()
}

fn with_kit() -> String {
    "[inner]\nversion = \"8.0.0\"\n".to_owned() + &local("kit", json!({}))
}

async fn routed(config: &str) -> TestApp {
    let app = TestApp::start(config);
    app.post("/maibot", json!({})).await.ok();
    app
}

fn after<'t>(text: &'t str, prefix: &str) -> &'t str {
    let rest = &text[text.find(prefix).unwrap()..];
    rest.split('"').next().unwrap()
}

fn key(app: &TestApp) -> String {
    after(&app.config(), "mcpc_").to_owned()
}

fn stamp(app: &TestApp) -> String {
    after(&app.config(), "mcpc-tools-").to_owned()
}

async fn next_stamp(app: &TestApp, last: &str) -> String {
    until(async || stamp(app), |now| now != last).await
}

async fn names(app: &TestApp) -> Vec<Value> {
    let state = app.get("/state").await;
    let rows = state["services"].as_array().unwrap().iter();
    rows.map(|row| row["name"].clone()).collect()
}

#[tokio::test]
async fn every_shape_of_file_is_routed_and_comes_back_byte_for_byte() {
    for original in shapes() {
        let app = TestApp::start(&original);
        let before = names(&app).await;
        let preview = app.post("/maibot?dry_run=true", json!({})).await.ok();
        assert!(!preview.to_string().contains("hunter2") && !preview.to_string().contains("mcpc_"));
        assert_eq!(app.config(), original);

        app.post("/maibot", json!({})).await.ok();
        assert_eq!(names(&app).await, before, "{original}");
        assert_eq!(app.config().matches("name = \"mcp-console\"").count(), 1);
        assert_eq!(app.get("/state").await["problems"], json!([]));
        assert_eq!(app.post("/maibot", json!({})).await.ok()["diff"], json!([]));

        app.delete("/maibot").await.ok();
        assert_eq!(app.config(), original);
        assert!(!app.path(SERVICES).exists());
        assert_eq!(app.get("/keys").await, json!([]));
    }
}

#[tokio::test]
async fn edits_made_meanwhile_go_back_with_their_comments() {
    let app = routed(BY_HAND).await;
    assert_has(
        &app.read(SERVICES),
        "# Notes first.\n[[mcp.servers]]\nname = \"notes\" # mine",
    );
    assert!(!app.config().contains("notes"));
    app.patch("/services/notes", json!({"command": "other"}))
        .await
        .ok();
    app.write("bot_config.toml", &app.config().replace("麦麦", "小麦"));
    app.delete("/maibot").await.ok();
    let expected = BY_HAND.replace("command = \"notes\"", "command = \"other\"");
    assert_eq!(app.config(), expected.replace("麦麦", "小麦"));
}

#[tokio::test]
async fn maibot_is_told_of_new_tools_and_of_a_start_without_a_new_version() {
    let mut app = TestApp::start(&with_kit());
    let off = json!({"settings": {"deny_tools": ["crash"]}});
    let refused = app.patch("/services/kit", off.clone()).await;
    assert_eq!(refused.problems()[0].1, "maibot_would_ignore");
    app.all_connected().await;
    app.post("/maibot", json!({})).await.ok();
    let first = stamp(&app);
    let maibot = app.agent_of(&key(&app)).await;
    assert_eq!(app.get("/maibot").await["is_connected"], false);
    let _stream = maibot.listen(&[]).await;
    maibot.pid().await;
    let status = app.get("/maibot").await;
    assert!(status["is_connected"] == true && status["last_call"].is_u64());

    let saved = app.patch("/services/kit", off).await.ok();
    let versions = app.get("/history").await;
    let second = next_stamp(&app, &first).await;
    assert!(!maibot.tools().await.contains(&"crash".into()));
    assert_eq!(app.get("/history").await, versions);
    assert_eq!(app.get("/state").await["revision"], saved["revision"]);
    let lost = &app.get("/maibot").await["not_honoured"][0];
    assert_eq!(lost["nested"]["cause"]["code"], "maibot_calls_denied");

    app.restart(Signal::KILL);
    next_stamp(&app, &second).await;
    assert_eq!(app.get("/history").await, versions);
}

#[tokio::test]
async fn a_restore_across_the_step_changes_all_three_files() {
    let app = routed(BY_HAND).await;
    let (old_key, services) = (key(&app), app.read(SERVICES));
    app.post("/history/1/restore", json!({})).await.ok();
    assert_eq!(app.config(), BY_HAND);
    assert!(!app.path(SERVICES).exists());
    assert_eq!(app.get("/keys").await, json!([]));

    app.post("/history/2/restore", json!({})).await.ok();
    assert_eq!(app.read(SERVICES), services);
    assert_ne!(key(&app), old_key);
    assert!(app.get("/maibot").await["entry_problem"].is_null());
}

#[tokio::test]
async fn a_service_added_in_maibot_is_direct_until_it_is_adopted() {
    let app = routed(&with_kit()).await;
    let added = "\n# From MaiBot's own page\n[[mcp.servers]]\nname = \"late\"\nenabled = false\n";
    app.write("bot_config.toml", &(app.config() + added));
    let status = until(|| app.get("/maibot"), |now| now["direct"][0].is_object()).await;
    let wrong = json!({"index": 0, "name": "late"});
    assert_eq!(app.post("/maibot/adopt", wrong).await.status, 404);
    app.post("/maibot/adopt", status["direct"][0].clone())
        .await
        .ok();
    assert_eq!(names(&app).await, ["kit", "late"]);
    assert!(app.read(SERVICES).ends_with(added) && !app.config().contains("late"));
}

#[tokio::test]
async fn an_address_is_trusted_and_a_spoilt_entry_is_mended() {
    let app = TestApp::start(DEFAULT);
    let health = || {
        send(
            app.api(Method::GET, "/state")
                .header("host", "console:8741"),
        )
    };
    assert_eq!(health().await.status, 403);
    let refused = app.post("/maibot", json!({"address": "ftp://x"})).await;
    assert_eq!(refused.problems(), [("address", "address_invalid")]);
    app.post("/maibot", json!({"address": "console:8741/"}))
        .await
        .ok();
    assert_has(&app.config(), "\"http://console:8741/mcp\"");
    assert_eq!(health().await.status, 200);
    let problem = async || app.get("/maibot").await["entry_problem"]["code"].take();
    assert_eq!(problem().await, "entry_out_of_reach");

    app.post("/maibot", json!({"address": app.url})).await.ok();
    app.delete("/keys/maibot").await.ok();
    assert_eq!(problem().await, "entry_key_revoked");
    app.write("bot_config.toml", DEFAULT);
    until(problem, |code| code == "entry_missing").await;
    app.post("/maibot", json!({})).await.ok();
    assert!(problem().await.is_null());
}

#[tokio::test]
async fn services_outlive_the_loss_of_their_file() {
    let app = routed(&with_kit()).await;
    let services = app.read(SERVICES);
    std::fs::remove_file(app.path(SERVICES)).unwrap();
    until(|| app.get("/state"), |state| state["broken"] == true).await;
    app.connected("kit").await;
    assert_eq!(app.delete("/maibot").await.status, 409);
    app.post("/history/2/restore", json!({})).await.ok();
    assert_eq!(app.read(SERVICES), services);
}

#[tokio::test]
async fn a_row_warns_of_what_maibot_cannot_do_until_it_is_routed() {
    let config = with_kit() + &local("new", json!({"modern": true, "prefix": "new_"}));
    let app = TestApp::start(&config);
    app.all_connected().await;
    assert!(app.row("kit").await["maibot_warnings"].is_null());
    assert_eq!(
        app.row("new").await["maibot_warnings"][0]["code"],
        "maibot_no_modern"
    );
    app.post("/maibot", json!({})).await.ok();
    assert!(app.row("new").await["maibot_warnings"].is_null());
}

#[test]
fn the_commands_route_edit_and_go_back_without_a_console() {
    let dir = folder(BY_HAND, "");
    let config = || std::fs::read_to_string(dir.path().join("bot_config.toml")).unwrap();
    assert_has(&run(&dir, &["connect", "maibot"]).2, "give --yes");
    assert_has(&run(&dir, &["connect", "maibot", "--dry-run"]).1, SERVICES);
    assert_eq!(config(), BY_HAND);
    assert_eq!(run(&dir, &["connect", "maibot", "--yes"]).0, 0);
    assert_has(&run(&dir, &["add", "home", "--", "~/x"]).1, SERVICES);
    assert_has(
        &run(&dir, &["disconnect", "maibot", "--dry-run"]).1,
        "- home: MaiBot ignores",
    );
    assert_has(&run(&dir, &["disable", "home"]).1, SERVICES);
    assert_eq!(run(&dir, &["remove", "home"]).0, 0);
    assert_eq!(run(&dir, &["disconnect", "maibot", "--yes"]).0, 0);
    assert_eq!(config(), BY_HAND);

    let other = folder("[mcp]\n", "");
    assert_has(
        &run(&other, &["connect", "maibot", "--yes"]).2,
        "not MaiBot's own file",
    );
}

#[tokio::test]
async fn the_key_keeps_its_limits_through_a_mend_and_an_undo_and_never_outlives_routing() {
    let app = routed(DEFAULT).await;
    let limits = async || app.get("/keys").await[0]["groups"].take();
    let lose_entry = async || {
        app.write("bot_config.toml", DEFAULT);
        app.post("/reload", json!({})).await.ok();
    };
    app.write("mcp-console.toml", &(app.settings() + "groups = []\n"));
    lose_entry().await;
    app.post("/maibot", json!({})).await.ok();
    assert!(limits().await == json!([]) && !app.settings().contains("maibot-2"));
    assert_eq!(
        app.get("/maibot").await["not_honoured"][0]["code"],
        "maibot_gets_all"
    );

    let undo = app.delete("/maibot").await.ok()["undo"].take();
    app.post(&format!("/history/{undo}/restore"), json!({}))
        .await
        .ok();
    assert_eq!(limits().await, json!([]));
    lose_entry().await;
    app.delete("/maibot").await.ok();
    assert_eq!(app.get("/keys").await, json!([]));
}

#[tokio::test]
async fn an_entry_without_its_header_or_with_too_short_a_timeout_is_mended() {
    let app = routed(&with_kit()).await;
    let mends = async |code: &str| {
        let status = until(
            || app.get("/maibot"),
            |now| now["entry_problem"].is_object(),
        )
        .await;
        assert!(status["entry_problem"]["code"] == code && status["direct"] == json!([]));
        app.post("/maibot", json!({})).await.ok();
        assert!(app.get("/maibot").await["entry_problem"].is_null());
    };
    app.write(
        "bot_config.toml",
        &app.config().replace("headers =", "# headers ="),
    );
    mends("entry_changed").await;
    app.patch("/services/kit", json!({"read_timeout_seconds": 900}))
        .await
        .ok();
    mends("entry_impatient").await;
}

#[test]
fn a_command_takes_a_lost_file_of_services_for_lost() {
    let dir = folder(BY_HAND, "");
    assert_eq!(run(&dir, &["connect", "maibot", "--yes"]).0, 0);
    std::fs::remove_file(dir.path().join(SERVICES)).unwrap();
    assert_has(
        &run(&dir, &["check"]).2,
        "mcp-services.toml: The file is gone",
    );
    assert_has(&run(&dir, &["connect", "maibot", "--yes"]).2, SERVICES);
    assert_eq!(run(&dir, &["undo"]).0, 0);
    assert_has(&run(&dir, &["list"]).1, "tracker");
}

#[tokio::test]
async fn going_back_loses_no_comment_and_no_misspelt_service() {
    for original in [DEFAULT, BY_HAND, "[inner]\n", &with_kit()] {
        let app = routed(original).await;
        let services = app.read(SERVICES);
        app.write(
            SERVICES,
            &format!("{services}\n[[mcp.server]]\nname = 'typo'\n"),
        );
        assert_eq!(
            app.delete("/maibot").await.problems(),
            [("server", "only_services")]
        );
        let notes = ["# Above all", "# [[mcp.servers]]\n# name = 'later'"];
        app.write(
            SERVICES,
            &format!("{}\n{services}\n{}\n", notes[0], notes[1]),
        );
        app.delete("/maibot").await.ok();
        assert!(
            notes.iter().all(|note| app.config().contains(note)),
            "{}",
            app.config()
        );
    }
}

#[tokio::test]
async fn a_backup_that_was_copied_over_maibots_file_has_a_way_out() {
    let app = routed(&with_kit()).await;
    app.write("bot_config.toml", &with_kit().replace("{}", "{ }"));
    assert_eq!(
        app.delete("/maibot").await.problems(),
        [("", "name_in_both_files")]
    );
    app.write("bot_config.toml", &with_kit());
    app.delete("/maibot").await.ok();
    assert_eq!(app.config(), with_kit());
}
