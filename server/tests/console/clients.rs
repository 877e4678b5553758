//! Connecting the clients on this machine. Each test's folder is its home.

use std::fs;
use std::io::Write;
use std::os::unix::fs::{PermissionsExt, symlink};
use std::process::Stdio;

use crate::harness::*;

const CURSOR: &str = ".cursor/mcp.json";
const CODEX: &str = ".codex/config.toml";
const SETTINGS: &str = "mcp-console.toml";
const CONFIG: &str = "bot_config.toml";

const COMMENTED_JSON: &str = "\u{feff}// mine\r\n{\r\n\t\"theme\": \"hunter2-theme\", // dark\r\n\t\"mcpServers\": {\r\n\t\t// my notes\r\n\t\t\"notes\": {\r\n\t\t\t\"command\": \"notes-server\", // the new one\r\n\t\t\t\"env\": { \"TOKEN\": \"hunter2\" },\r\n\t\t},\r\n\t},\r\n}";
const COMMENTED_TOML: &str = "\u{feff}# mine\r\ntheme = \"hunter2-theme\" # dark\r\n\r\n# my notes\r\n[mcp_servers.notes]\r\ncommand = \"notes-server\"\r\nenv = { TOKEN = \"hunter2\" }\r\n";
const COMMENTED: [(&str, &str, &str); 2] = [
    ("cursor", CURSOR, COMMENTED_JSON),
    ("codex", CODEX, COMMENTED_TOML),
];

fn put(home: &TempDir, name: &str, text: impl AsRef<[u8]>) {
    let path = home.path().join(name);
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, text).unwrap();
}

fn text(home: &TempDir, name: &str) -> String {
    fs::read_to_string(home.path().join(name)).unwrap_or_default()
}

fn parsed(home: &TempDir, name: &str) -> Value {
    let text = text(home, name);
    if name.ends_with(".toml") {
        config::parse_value(&text).unwrap()
    } else {
        serde_json::from_str(&text).unwrap()
    }
}

fn mode(home: &TempDir, name: &str) -> u32 {
    let metadata = fs::metadata(home.path().join(name)).unwrap();
    metadata.permissions().mode() & 0o777
}

fn set_mode(home: &TempDir, name: &str, mode: u32) {
    fs::set_permissions(home.path().join(name), fs::Permissions::from_mode(mode)).unwrap();
}

fn key_in(home: &TempDir, name: &str) -> String {
    let text = text(home, name);
    let from_key = &text[text.find("mcpc_").unwrap()..];
    from_key.split('"').next().unwrap().to_owned()
}

/// Runs a command that must succeed, without a question, and returns what it printed.
#[track_caller]
fn done(home: &TempDir, line: &str) -> String {
    let words: Vec<_> = line.split(' ').chain(["--yes"]).collect();
    let (code, output, errors) = run(home, &words);
    assert_eq!(code, 0, "{errors}");
    output
}

#[track_caller]
fn refusal(home: &TempDir, line: &str) -> String {
    let (code, output, errors) = run(home, &line.split(' ').collect::<Vec<_>>());
    assert_eq!(code, 1, "{output}");
    errors
}

fn service_names(home: &TempDir) -> Vec<String> {
    let config = parsed(home, CONFIG);
    let services = config["mcp"]["servers"].as_array().into_iter().flatten();
    let name = |service: &Value| service["name"].as_str().unwrap().to_owned();
    services.map(name).collect()
}

#[test]
fn each_client_gets_its_own_key_in_its_own_spelling() {
    let applications = if cfg!(target_os = "macos") {
        "Library/Application Support"
    } else {
        ".config"
    };
    let desktop = format!("{applications}/Claude/claude_desktop_config.json");
    let vscode = format!("{applications}/Code/User/mcp.json");
    let opencode = ".config/opencode/opencode.json";
    let (gemini, nanobot) = (".gemini/settings.json", ".nanobot/config.json");
    let urls = [
        ("claude-code", ".claude.json", "/mcpServers/console/url"),
        ("claude-desktop", &desktop, "/mcpServers/console/args/2"),
        ("cursor", CURSOR, "/mcpServers/console/url"),
        ("vscode", &vscode, "/servers/console/url"),
        ("codex", CODEX, "/mcp_servers/console/url"),
        ("opencode", opencode, "/mcp/console/url"),
        ("gemini", gemini, "/mcpServers/console/httpUrl"),
        ("nanobot", nanobot, "/tools/mcpServers/console/args/2"),
    ];
    let home = folder("", "");
    for (client, file, pointer) in urls {
        let output = done(&home, &format!("connect {client}"));
        let url = parsed(&home, file).pointer(pointer).cloned();
        assert_eq!(url.unwrap(), "http://127.0.0.1:8741/mcp", "{client}");
        let stored = &parsed(&home, SETTINGS)["keys"][client]["sha256"];
        assert_eq!(*stored, gateway::hash_key(&key_in(&home, file)));
        assert!(!output.contains("mcpc_"), "{output}");
        assert_eq!(mode(&home, file), 0o600);
    }
    for (client, file, _) in urls {
        done(&home, &format!("disconnect {client}"));
        assert!(!home.path().join(file).exists(), "{client}");
    }
    assert!(!text(&home, SETTINGS).contains("sha256"));
}

#[test]
fn a_file_keeps_its_layout_and_comes_back_byte_for_byte() {
    for (client, file, original) in COMMENTED {
        let home = folder("", "");
        put(&home, file, original);
        set_mode(&home, file, 0o644);
        let preview = done(
            &home,
            &format!("connect {client} --move-services --dry-run"),
        );
        assert_has(&preview, "notes-server");
        assert!(!preview.contains("hunter2"), "{preview}");
        assert_has(&refusal(&home, &format!("connect {client}")), "--yes");
        assert_eq!(text(&home, file), original);
        assert_eq!(text(&home, SETTINGS), "");

        done(&home, &format!("connect {client}"));
        let connected = text(&home, file);
        let is_added = |line: &str| line.starts_with('+') || line.starts_with([' ', '@']);
        let diff = config::unified_diff(original, &connected);
        assert!(diff.lines().all(is_added), "{diff}");
        assert!(!connected.replace("\r\n", "").contains('\n'));
        assert!(!connected.contains("\n "), "{connected}");
        let backup = format!(".mcp-console/clients/{client}.backup");
        assert_eq!(text(&home, &backup), original);
        assert_eq!([mode(&home, file), mode(&home, &backup)], [0o600; 2]);

        let settings = text(&home, SETTINGS);
        assert_has(&done(&home, &format!("connect {client}")), "already");
        assert_eq!(text(&home, file), connected);
        assert_eq!(text(&home, SETTINGS), settings);

        done(&home, &format!("connect {client} --move-services"));
        assert!(!text(&home, file).contains("notes-server"));
        assert_eq!(service_names(&home), ["notes"]);
        done(&home, &format!("disconnect {client}"));
        assert_eq!(text(&home, file), original);
        assert_eq!(mode(&home, file), 0o644);
        assert_eq!(service_names(&home), [""; 0]);
        let again = refusal(&home, &format!("disconnect {client} --yes"));
        assert_has(&again, "nothing to take back");
    }
}

#[test]
fn what_changed_meanwhile_survives_a_disconnect() {
    for (client, file, original) in COMMENTED {
        let home = folder("", "");
        put(&home, file, original);
        done(&home, &format!("connect {client} --move-services"));
        put(&home, file, text(&home, file).replace("dark", "light"));
        done(&home, &format!("disconnect {client}"));
        let after = text(&home, file);
        for kept in [
            "\u{feff}",
            "light",
            "my notes",
            "notes-server",
            "\"hunter2\"",
        ] {
            assert_has(&after, kept);
        }
        assert_eq!(after.contains("the new one"), client == "cursor");
        assert!(!after.contains("console"), "{after}");
        assert_eq!(service_names(&home), [""; 0]);
    }

    let home = folder("", "");
    let nanobot = ".nanobot/config.json";
    put(&home, nanobot, "{\n  \"starts\": 1\n}\n");
    done(&home, "connect nanobot");
    let started_again = text(&home, nanobot).replace("\"starts\": 1", "\"starts\": 2");
    put(&home, nanobot, started_again);
    done(&home, "disconnect nanobot");
    assert_eq!(text(&home, nanobot), "{\n  \"starts\": 2\n}\n");
}

#[test]
fn an_entry_that_the_user_renamed_is_still_ours() {
    let home = folder("", "");
    put(&home, CURSOR, "{}\n");
    done(&home, "connect cursor");
    put(
        &home,
        CURSOR,
        text(&home, CURSOR).replace("\"console\"", "\"hub\""),
    );
    assert_has(&done(&home, "connect cursor"), "already");
    done(&home, "disconnect cursor");
    assert_eq!(parsed(&home, CURSOR), json!({}));
}

#[test]
fn the_folder_file_and_layout_that_a_client_uses_are_followed() {
    let home = folder("", "");
    let opencode = "elsewhere/opencode/opencode.jsonc";
    let notes = json!({"type": "local", "command": ["notes"]});
    let file = json!({"mcp": {"servers": {"notes": notes}}, "tools": {"notes_erase": false}});
    put(&home, opencode, file.to_string());
    let connected = command(&home)
        .env("XDG_CONFIG_HOME", home.path().join("elsewhere"))
        .args(["connect", "opencode", "--move-services", "--yes"])
        .output();
    assert!(connected.unwrap().status.success());
    assert_eq!(
        parsed(&home, opencode)["mcp"]["servers"]["console"]["type"],
        "remote"
    );
    let moved = &parsed(&home, SETTINGS)["services"]["notes"];
    assert_eq!(moved["deny_tools"], json!(["erase"]));
    done(&home, "disconnect opencode");
    assert_eq!(text(&home, opencode), file.to_string());
}

#[test]
fn a_service_that_cannot_move_stays_in_the_client() {
    let config = "[[mcp.servers]]\nname = 'taken'\ncommand = 'ours'\n\n[[mcp.servers]]\nname = 'account'\ncommand = 'mail'\nenv = { TOKEN = 'work' }\n";
    let home = folder(config, "");
    let staying = json!({
        "socket": {"url": "ws://127.0.0.1:1"},
        "asks": {"command": "a", "env": {"KEY": "${input:key}"}},
        "off": {"command": "b", "disabled": true},
        "here": {"command": "c", "args": ["./data"]},
        "unset": {"command": "d", "env": {"KEY": "${env:NOT_SET_ANYWHERE}"}},
        "account": {"command": "mail", "env": {"TOKEN": "private"}},
    });
    let mut servers = staying.clone();
    servers["taken"] = json!({"command": "theirs"});
    servers["console"] = json!({"command": "game-console"});
    put(&home, CURSOR, json!({"mcpServers": servers}).to_string());

    let output = done(&home, "connect cursor --move-services --json");
    let change: Value = serde_json::from_str(&output).unwrap();
    let left = change["left"].as_array().unwrap().iter();
    let reasons: Vec<_> = left.map(|left| &left["why"]["code"]).collect();
    let expected = [
        "transport_unsupported",
        "stays_placeholder",
        "stays_switched_off",
        "stays_relative",
        "stays_variable",
        "stays_different",
    ];
    assert_eq!(reasons, expected);
    let mut in_client = parsed(&home, CURSOR)["mcpServers"].take();
    let ours = in_client.as_object_mut().unwrap().remove("console-2");
    assert_has(&ours.unwrap().to_string(), "mcpc_");
    assert_eq!(in_client, staying);
    let names = ["taken", "account", "taken-2", "console"];
    assert_eq!(service_names(&home), names);
    done(&home, "disconnect cursor");
    assert_eq!(text(&home, CONFIG), config);
}

#[test]
fn the_console_keeps_a_moved_service_that_is_shared_or_was_edited() {
    let home = folder("", "");
    let shared = json!({"command": "shared"});
    let both = json!({"mcpServers": {"shared": shared, "edited": {"command": "first"}}});
    put(&home, CURSOR, both.to_string());
    let one = json!({"mcpServers": {"same": shared}});
    put(&home, ".claude.json", one.to_string());
    done(&home, "connect cursor --move-services");
    done(&home, "connect claude-code --move-services");
    put(
        &home,
        CONFIG,
        text(&home, CONFIG).replace("first", "second"),
    );

    let output = done(&home, "disconnect cursor");
    assert_has(&output, "Stays in the console: shared");
    assert_has(&output, "Stays in the console: edited");
    assert_eq!(service_names(&home), ["shared", "edited"]);
    done(&home, "disconnect claude-code");
    assert_eq!(service_names(&home), ["edited"]);
    assert_eq!(parsed(&home, CURSOR), both);
}

#[test]
fn a_file_that_is_not_understood_is_refused_with_its_cause() {
    let cases: [(&str, &str, &[u8], &str); 7] = [
        (
            "cursor",
            CURSOR,
            b"{\n\"a\": 1\n\"b\": 2}",
            "not valid JSON",
        ),
        ("cursor", CURSOR, br#"{"a": "C:\Users"}"#, "line 1"),
        ("cursor", CURSOR, b"[]", "other than a table"),
        ("cursor", CURSOR, br#"{"mcpServers": [1]}"#, "mcpServers"),
        ("cursor", CURSOR, b"\xff\xfe{\0}\0", "not UTF-8"),
        (
            "cursor",
            CURSOR,
            br#"{"mcpServers": {}, "mcpServers": {}}"#,
            "twice",
        ),
        ("codex", CODEX, b"a = 1\nb = ", "line 2: not valid TOML"),
    ];
    for (client, file, bytes, cause) in cases {
        let home = folder("", "");
        put(&home, file, bytes);
        assert_has(&refusal(&home, &format!("connect {client} --yes")), cause);
        assert_eq!(fs::read(home.path().join(file)).unwrap(), bytes);
        assert_eq!(text(&home, SETTINGS), "");
    }
}

#[test]
fn a_failure_half_way_leaves_no_key_and_no_change() {
    let settings = keys(&["other"]);
    let home = folder("", &settings);
    // Through this link the file reads as missing, and only the last step fails.
    let link = home.path().join(".claude.json");
    symlink("dotfiles/claude.json", &link).unwrap();
    assert_has(&refusal(&home, "connect claude-code --yes"), "Cannot write");
    assert_eq!(text(&home, SETTINGS), settings);
    let record = home.path().join(".mcp-console/clients/claude-code.json");
    assert!(!record.exists());

    put(&home, "dotfiles/claude.json", "{}");
    for read_only in [SETTINGS, ".claude.json"] {
        set_mode(&home, read_only, 0o400);
        assert_has(&refusal(&home, "connect claude-code --yes"), "read-only");
        set_mode(&home, read_only, 0o600);
        assert_eq!(text(&home, ".claude.json"), "{}");
        assert_eq!(text(&home, SETTINGS), settings);
    }

    done(&home, "connect claude-code");
    let connected = text(&home, "dotfiles/claude.json");
    assert!(link.is_symlink() && connected.contains("mcpc_"));
    set_mode(&home, SETTINGS, 0o400);
    assert_has(&refusal(&home, "disconnect claude-code --yes"), "read-only");
    assert_eq!(text(&home, ".claude.json"), connected);
}

#[tokio::test]
async fn the_api_lists_connects_mends_and_disconnects() {
    const ROUTE: &str = "/clients/cursor/connection";
    let app = TestApp::with_settings("", &keys(&["cursor"]));
    let row = async || app.get("/clients").await[0].clone();
    assert_eq!(app.get("/clients").await, json!([]));
    let pasted =
        json!({"url": app.url.clone() + "/mcp", "headers": {"Authorization": "Bearer cursor"}});
    let original =
        json!({"mcpServers": {"kit": {"command": testkit(), "args": ["{}"]}, "hub": pasted}});
    put(&app.dir, CURSOR, "{}");
    assert_eq!(row().await["state"], "not_connected");

    let moving = json!({"move_services": true});
    let trial = format!("{ROUTE}?dry_run=true");
    let preview = app.post(&trial, moving.clone()).await.ok();
    put(&app.dir, CURSOR, original.to_string());
    let revision = preview["revision"].as_str().unwrap();
    let stale = app.api(Method::POST, ROUTE).header("if-match", revision);
    assert_eq!(send(stale.json(&moving)).await.status, 412);
    assert_eq!(row().await["state"], "by_hand");

    assert_eq!(app.post(ROUTE, moving).await.ok()["moved"], json!(["kit"]));
    app.connected("kit").await;
    let connected = row().await;
    assert_eq!(connected["state"], "connected");
    assert_eq!(connected["key"], "cursor-2");
    assert_eq!(connected["last_call_at"], Value::Null);
    let agent = app.agent_of(&key_in(&app.dir, CURSOR)).await;
    agent.call("echo", json!({})).await;
    until(row, |row| row["last_call_at"].is_u64()).await;

    let mut edited = parsed(&app.dir, CURSOR);
    edited["mcpServers"]["hub"]["timeout"] = 5.into();
    put(&app.dir, CURSOR, edited.to_string());
    app.delete("/keys/cursor-2").await.ok();
    assert_eq!(row().await["problem"]["code"], "client_key_gone");
    app.post(ROUTE, json!({})).await.ok();
    assert_eq!(row().await["state"], "connected");
    assert_eq!(parsed(&app.dir, CURSOR)["mcpServers"]["hub"]["timeout"], 5);

    let key = key_in(&app.dir, CURSOR);
    app.delete(ROUTE).await.ok();
    assert_eq!(parsed(&app.dir, CURSOR), original);
    let call = app.anonymous(Method::POST, "/mcp").bearer_auth(key);
    assert_eq!(send(call).await.status, 401);
    assert_eq!(app.delete("/clients/emacs/connection").await.status, 404);
}

#[tokio::test]
async fn the_bridge_in_a_file_reaches_the_running_console_and_follows_its_address() {
    let mut app = TestApp::start(&local("kit", json!({})));
    done(&app.dir, "connect nanobot");
    let key = key_in(&app.dir, ".nanobot/config.json");
    app.stop(rustix::process::Signal::TERM);
    // While the old port is held, the console cannot get it again.
    let _held = std::net::TcpListener::bind(app.url.trim_start_matches("http://"));
    app.restart(rustix::process::Signal::TERM);
    let clients = app.get("/clients").await;
    assert_eq!(clients[0]["problem"]["code"], "client_address_old");
    done(&app.dir, "connect nanobot");
    app.connected("kit").await;

    let file = parsed(&app.dir, ".nanobot/config.json");
    let entry = &file["tools"]["mcpServers"]["console"];
    assert_eq!(entry["env"], json!({"MCP_CONSOLE_TOKEN": key}));
    let args = entry["args"].as_array().unwrap().iter();
    let mut bridge = std::process::Command::new(entry["command"].as_str().unwrap())
        .args(args.map(|word| word.as_str().unwrap()))
        .env_clear()
        .env("MCP_CONSOLE_TOKEN", key)
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let request = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/list"});
    writeln!(bridge.stdin.take().unwrap(), "{request}").unwrap();
    let answer = bridge.wait_with_output().unwrap().stdout;
    assert_has(&String::from_utf8_lossy(&answer), "\"echo\"");
}

#[test]
fn a_service_that_would_not_work_in_the_console_stays() {
    let servers = json!({
        "script": {"command": "node", "args": ["build/index.js"]},
        "variable": {"command": "x", "env": {"A": "${env:MCP_CONSOLE_REGISTRY}"}},
        "old": {"url": "http://127.0.0.1:1/mcp", "headers": {"Authorization": "Bearer mcpc_old"}},
        "fine": {"command": "uv", "args": ["--directory", "/work", "run", "server.py"]},
    });
    let home = folder("", "");
    put(&home, CURSOR, json!({"mcpServers": servers}).to_string());
    done(&home, "connect cursor --move-services");
    assert_eq!(service_names(&home), ["fine"]);

    let only_own = json!({"mcp": {"allowed": ["a"]}, "mcpServers": {"a": {"command": "a"}}});
    put(&home, ".gemini/settings.json", only_own.to_string());
    done(&home, "connect gemini --move-services");
    assert_eq!(service_names(&home), ["fine"]);
}

#[tokio::test]
async fn a_change_shows_at_once_and_a_stopped_console_is_still_the_one_to_connect_to() {
    let mut app = TestApp::start(&local("kit", json!({})));
    assert_eq!(run(&app.dir, &["disable", "kit"]).0, 0);
    assert_eq!(app.row("kit").await["state"], "disabled");

    app.stop(rustix::process::Signal::KILL);
    put(&app.dir, "elsewhere/note", "");
    let mut connect = command(&app.dir);
    connect
        .current_dir(app.path("elsewhere"))
        .args(["connect", "cursor", "--yes"]);
    assert_has(&finish(&mut connect).2, "started last");
    assert_has(&app.read(CURSOR), &app.url);
    assert_has(&app.settings(), "[keys.cursor]");
}
