//! Services in other clients' formats.

use std::collections::HashMap;

use crate::harness::*;
use crate::importing::{assert_servers, servers_in};

#[test]
fn export_then_import_gives_the_same_services() {
    let config = "[[mcp.servers]]\nname = '本地 a'\ncommand = 'npx'\nargs = ['x', '--token', 'SECRET', '${DIR}']\nenv = { K = 'SECRET', P = '${P}' }\n\
        [[mcp.servers]]\nname = 'b'\ntransport = 'streamable_http'\nurl = 'https://h/sse?k=SECRET'\nheaders = { X-K = 'SECRET', X-V = '${V}' }\n\
        [[mcp.servers]]\nname = 'c'\ntransport = 'sse'\nurl = 'https://h/x'\nauthorization = { mode = 'bearer', bearer_token = 'SECRET' }\n";
    let settings = "[services.'本地 a']\ncwd = '/w'\nenv_file = 'e'\nallow_tools = []\ntool_timeout_seconds = 7.5\n[services.b]\ndeny_tools = ['d']\nstartup_timeout_seconds = 9\n";
    let dir = folder(config, settings);
    for (format, file) in [
        ("claude", ".mcp.json"),
        ("cursor", "mcp.json"),
        ("vscode", "mcp.json"),
        ("codex", "config.toml"),
        ("opencode", "opencode.json"),
        ("gemini", "settings.json"),
        ("maibot", "b.toml"),
    ] {
        let (_, masked, _) = run(&dir, &["export", "--format", format]);
        assert!(
            !masked.contains("SECRET\"") && masked.contains("MCP_C_TOKEN"),
            "{masked}"
        );
        assert_eq!(servers_in(file, masked).unwrap()[0]["env"]["K"], "${K}");

        let token = if format == "maibot" {
            json!({"bearer_token": "SECRET"})
        } else {
            json!({"headers": {"Authorization": "Bearer SECRET"}})
        };
        let mut expected = json!([
            {"name": "本地 a", "command": "npx", "args": ["x", "--token", "SECRET", "${DIR}"], "env": {"K": "SECRET", "P": "${P}"}, "cwd": "/w", "env_file": "e", "tool_timeout_seconds": 7.5},
            {"name": "b", "transport": "streamable_http", "url": "https://h/sse?k=SECRET", "headers": {"X-K": "SECRET", "X-V": "${V}"}, "deny_tools": ["d"], "startup_timeout_seconds": 9},
            token,
        ]);
        expected[2]["transport"] = "sse".into();
        let again = servers_in(
            file,
            run(&dir, &["export", "--format", format, "--show-secrets"]).1,
        )
        .unwrap();
        assert_servers(&again, &expected, format);
        assert_eq!(again[0]["allow_tools"], json!([]), "{format}");
    }
    assert_has(
        &run(&dir, &["export", "b"]).2,
        "Claude has no setting for the deny_tools of “b”",
    );
}

/// Each secret in it is made from `number`.
fn random_service(name: &str, number: usize, random: &mut fastrand::Rng) -> String {
    let variable = random
        .choice(["API_KEY", "api_key", "TOKEN", "MCP_A_TOKEN"])
        .unwrap();
    let connection = match random.u8(..4) {
        0 => format!(
            "command = 'x'\nenv = {{ {variable} = 'SECRET{number}a', NODE_ENV = 'production' }}"
        ),
        1 => format!(
            "command = 'sh'\nargs = ['-c', '{variable}=SECRET{number}a exec x --token SECRET{number}b -v']"
        ),
        2 => format!(
            "transport = 'sse'\nurl = 'https://h/?key=SECRET{number}a'\nheaders = {{ {variable} = 'SECRET{number}b' }}"
        ),
        _ => format!(
            "transport = 'sse'\nurl = 'https://h/'\nauthorization = {{ mode = 'bearer', bearer_token = 'SECRET{number}a' }}"
        ),
    };
    format!("[[mcp.servers]]\nname = '{name}'\n{connection}\n")
}

#[tokio::test]
async fn each_of_many_random_services_gets_its_own_secrets_back() {
    let reference = |name: &str| format!("${{{name}}}");
    for seed in 0..12 {
        let mut random = fastrand::Rng::with_seed(seed);
        let mut names = ["a", "A", "a-b", "a_b", "a b", "天气", "地图", "a_token"];
        random.shuffle(&mut names);
        let numbered = names.iter().enumerate();
        let config: String = numbered
            .map(|(number, name)| random_service(name, number, &mut random))
            .collect();
        let app = TestApp::start(&format!("[mcp]\nenable = false\n{config}"));
        let format = random
            .choice(["claude", "cursor", "vscode", "opencode", "gemini"])
            .unwrap();
        let exported = async |secrets: bool| {
            let request = json!({"format": format, "secrets": secrets});
            app.post("/export", request).await.ok()
        };
        let imported = |export: &Value| {
            let mut servers = servers_in("mcp.json", export["text"].as_str().unwrap()).unwrap();
            for server in servers.as_array_mut().unwrap() {
                server["source"].take();
                server["import_id"].take();
            }
            servers.to_string()
        };
        let masked = exported(false).await;
        assert!(
            !masked["text"].as_str().unwrap().contains("SECRET0a"),
            "seed {seed}"
        );

        // The user sets each listed variable to the secret of the service that the list names.
        let mut filled = imported(&masked);
        let mut used = HashMap::new();
        for variable in masked["variables"].as_array().unwrap() {
            let owner = names
                .iter()
                .position(|name| variable["service"] == *name)
                .unwrap();
            let letter = used
                .entry(owner)
                .and_modify(|letter| *letter = 'b')
                .or_insert('a');
            let name = variable["name"].as_str().unwrap();
            filled = filled.replace(&reference(name), &format!("SECRET{owner}{letter}"));
        }
        assert_eq!(filled, imported(&exported(true).await), "seed {seed}");
    }
}

#[test]
fn a_disabled_service_never_comes_out_enabled_unasked() {
    let service = |enabled| {
        format!("[[mcp.servers]]\nname = 'a'\nenabled = {enabled}\ncommand = 'is-{enabled}'\n")
    };
    let dir = folder(&(service(false) + &service(true)), "");
    let (_, claude, warnings) = run(&dir, &["export"]);
    assert!(claude.contains("is-true") && !claude.contains("is-false"));
    assert_has(&warnings, "left out");
    let opencode: Value =
        serde_json::from_str(&run(&dir, &["export", "--format", "opencode"]).1).unwrap();
    assert_eq!(opencode["mcp"]["a-2"]["enabled"], false);
    assert_eq!(opencode["mcp"]["a"]["command"][0], "is-true");
}

#[test]
fn a_default_is_kept_only_for_a_client_that_knows_defaults() {
    let dir = folder(
        "[[mcp.servers]]\nname = 'a'\ncommand = 'x'\nargs = ['${DIR:-/srv}']\n",
        "",
    );
    assert_has(&run(&dir, &["export"]).1, "${DIR:-/srv}");
    let (_, cursor, warnings) = run(&dir, &["export", "--format", "cursor"]);
    assert_has(&cursor, "\"${env:DIR}\"");
    assert_has(&warnings, "DIR");
}

#[test]
fn no_variable_is_shared_with_another_service_or_the_shell() {
    let config = "[[mcp.servers]]\nname = 'a'\ncommand = 'x'\nenv = { T = '${TOKEN}', PWD = 'hunter22' }\n\
        [[mcp.servers]]\nname = 'b'\ncommand = 'x'\nenv = { U = '${TOKEN}', API_KEY = 'k', BASE_URL = 'https://h' }\n";
    let dir = folder(
        config,
        "[services.a]\nenv_file = 'a.env'\n[services.b]\nenv_file = 'b.env'\n",
    );
    let (_, exported, advice) = run(&dir, &["export"]);
    for variable in ["MCP_A_TOKEN", "MCP_B_TOKEN", "MCP_A_PWD", "MCP_B_API_KEY"] {
        assert_has(&exported, variable);
        assert_has(&advice, variable);
    }
}
