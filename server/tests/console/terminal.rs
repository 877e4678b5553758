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

#[test]
fn several_services_are_switched_in_one_save_or_not_at_all() {
    let entry = |name| format!("[[mcp.servers]]\nname = '{name}' # {name}\ncommand = 'x'\n");
    let original = ["a", "b", "c"].map(entry).concat();
    let dir = folder(&original, "");
    let path = dir.path().join("bot_config.toml");
    let config = || std::fs::read_to_string(&path).unwrap();

    assert_eq!(run(&dir, &["disable", "a", "nobody"]).0, 3);
    assert_eq!(run(&dir, &["disable"]).0, 2);
    assert_eq!(run(&dir, &["disable", "a", "--all"]).0, 2);
    assert_eq!(config(), original);

    assert_eq!(run(&dir, &["disable", "c", "a", "c"]).0, 0);
    assert_has(&run(&dir, &["check"]).1, "Services: 3, enabled: 1.");
    assert_eq!(run(&dir, &["undo"]).0, 0);
    assert_eq!(config(), original);

    assert_eq!(run(&dir, &["disable", "--all"]).0, 0);
    assert_has(&run(&dir, &["check"]).1, "enabled: 0.");
    let with_draft = config() + "[[mcp.servers]]\nname = 'draft'\nenabled = false\n";
    std::fs::write(&path, &with_draft).unwrap();
    let (code, _, error) = run(&dir, &["enable", "--all"]);
    assert_eq!((code, config()), (1, with_draft));
    assert_has(&error, "draft.command: A stdio service needs a command.");
}

#[test]
fn every_write_reminds_maibot() {
    let dir = folder("[inner]\nversion = '1'\n\n[mcp]\nservers = []\n", "");
    let modified = |path: std::path::PathBuf| path.metadata().unwrap().modified().unwrap();
    let writes: [&[&str]; 2] = [&["import", "npx -y thing"], &["enable", "--all"]];
    for args in writes {
        assert_eq!(run(&dir, args).0, 0);
        // A version is recorded after the file is written, so only a touch can make the file the newer one.
        let versions = std::fs::read_dir(dir.path().join(".mcp-console/history")).unwrap();
        let recorded = versions.map(|file| modified(file.unwrap().path())).max();
        let touched = modified(dir.path().join("bot_config.toml"));
        assert!(touched > recorded.unwrap(), "{args:?}");
    }
}

#[test]
fn an_import_says_when_it_leaves_out_client_settings() {
    let dir = folder("", "");
    let import = |name: &str, text: &str| {
        std::fs::write(dir.path().join(name), text).unwrap();
        let (code, out, error) = run(&dir, &["import", name, "--dry-run"]);
        assert_eq!(code, 0, "{error}");
        out
    };
    let maibots = |sampling: bool| {
        format!(
            "[mcp.client]\nclient_name = 'MaiBot'\nroots = {{ items = [] }}\nsampling = {{ enable = {sampling} }}\n\
             [[mcp.servers]]\nname = 'a'\ncommand = 'x'\n"
        )
    };
    assert_has(
        &import("a.toml", &maibots(true)),
        "- [mcp.client]: Only services are imported.",
    );
    assert_has(&import("a.toml", &maibots(false)), "skipped 0.");
    let opencodes = r#"{"mcp": {"client": {"type": "local", "command": ["x"], "roots": 1}}}"#;
    assert_has(
        &import("opencode.json", opencodes),
        "Would add 1, disabled; skipped 0.",
    );
}
