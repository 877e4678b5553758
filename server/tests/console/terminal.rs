//! The commands that manage services.

use crate::harness::*;

#[test]
fn edits_and_undo_need_no_console() {
    let dir = folder("# mine\n[mcp]\nenable = true\n", "");
    let config = || std::fs::read_to_string(dir.path().join("bot_config.toml")).unwrap();
    let (code, diff, _) = run(
        &dir,
        &[
            "add",
            "one",
            "--env",
            "KEY=hunter2-secret",
            "--",
            "npx",
            "-y",
            "thing",
        ],
    );
    assert!(
        code == 0 && diff.contains("+command = \"npx\"") && !diff.contains("hunter2"),
        "{diff}"
    );
    let added = config();
    assert_eq!(run(&dir, &["disable", "one"]).0, 0);
    assert_has(&run(&dir, &["list"]).1, "one  stdio  disabled");
    assert_eq!(run(&dir, &["enable", "one"]).0, 0);
    assert_eq!(run(&dir, &["remove", "one", "--json"]).0, 0);
    assert_eq!(run(&dir, &["undo"]).0, 0);
    assert_eq!(config(), added);
    assert_has(&run(&dir, &["history"]).1, "terminal  Removed one");

    let failing: [&[&str]; 4] = [
        &["add", "one", "--", "x"],
        &["add", "two"],
        &["enable", "two"],
        &["restart", "one"],
    ];
    assert_eq!(failing.map(|args| run(&dir, args).0), [1, 2, 3, 4]);
    assert_has(&run(&dir, &["completions", "bash"]).1, "undo");
}

#[tokio::test]
async fn a_running_console_is_listed_restarted_and_followed() {
    let app = TestApp::start(&local(
        "kit",
        json!({"banner": "\u{1b}[2Jhello", "starts_file": "starts"}),
    ));
    app.connected("kit").await;
    let state: Value = serde_json::from_str(&run(&app.dir, &["list", "--json"]).1).unwrap();
    assert_eq!(state["services"][0]["state"], "connected");
    assert_has(
        &run(&app.dir, &["logs", "kit"]).1,
        "stdout  \\u{1b}[2Jhello",
    );

    let followed = std::fs::File::create(app.path("followed")).unwrap();
    let mut follower = command(&app.dir)
        .args(["logs", "-f", "kit", "--json"])
        .stdout(followed)
        .spawn()
        .unwrap();
    assert_eq!(run(&app.dir, &["restart", "kit"]).0, 0);
    until(
        async || app.read("followed"),
        |lines| lines.matches("hello").count() == 2,
    )
    .await;
    follower.kill().unwrap();
    follower.wait().unwrap();
    assert_eq!(run(&app.dir, &["disable", "kit"]).0, 0);
    app.until_row("kit", |row| row["state"] == "disabled").await;
}

#[test]
fn undo_brings_back_a_broken_or_deleted_file() {
    let config = "[bot]\nname = 'a'\n\n[mcp]\nenable = true\n\n[chat]\nsize = 1\n";
    let dir = folder(config, "");
    let path = dir.path().join("bot_config.toml");
    assert_eq!(run(&dir, &["history"]).0, 0);
    std::fs::write(&path, config.replace("[chat]", "chat]")).unwrap();
    assert_has(&run(&dir, &["undo"]).1, "+[chat]");
    std::fs::remove_file(&path).unwrap();
    assert_eq!(run(&dir, &["undo"]).0, 0);
    assert_eq!(std::fs::read_to_string(&path).unwrap(), config);
}

#[test]
fn a_command_logs_only_when_it_is_verbose() {
    let dir = folder("[mcp]\n", "");
    let mut quiet = command(&dir);
    quiet.env("RUST_LOG", "trace,hyper=debug");
    let output = quiet.args(["add", "one", "--", "x"]).output().unwrap();
    assert!(output.status.success());
    assert_eq!(output.stderr, b"");

    let (code, out, log) = run(&dir, &["disable", "one", "--json", "--verbose"]);
    assert_eq!(code, 0);
    assert_has(&log, "origin=terminal");
    assert!(serde_json::from_str::<Value>(&out).is_ok(), "{out}");
}
