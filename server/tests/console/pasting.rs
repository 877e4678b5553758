//! What people paste, from READMEs and from other clients.

use crate::harness::*;
use crate::importing::{assert_servers, import, servers_in};

fn entry(fields: &Value) -> String {
    json!({"mcpServers": {"x": fields}}).to_string()
}

#[test]
fn pasted_command_lines_and_urls_are_read() {
    let cases = [
        (
            "KEY=1 npx -y @scope/files@1.2 '/my docs'",
            json!({"name": "files", "command": "npx", "args": ["-y", "@scope/files@1.2", "/my docs"], "env": {"KEY": "1"}}),
        ),
        (
            "$ claude mcp add -e A=b db \\\n  -- uvx db --x",
            json!({"name": "db", "command": "uvx", "args": ["db", "--x"], "env": {"A": "b"}}),
        ),
        (
            "claude mcp add --transport sse w https://h.example/x -H 'K: v'",
            json!({"name": "w", "transport": "sse", "headers": {"K": "v"}}),
        ),
        (
            "https://mcp.example.com/sse\n",
            json!({"name": "mcp.example.com", "transport": "sse"}),
        ),
        (r"node C:\tools\s.js", json!({"args": [r"C:\tools\s.js"]})),
        (
            "1. Add:\n\n   ```yaml\n   mcpServers:\n     a:\n       command: x\n       env: {A: 007, B: yes}\n   ```",
            json!({"env": {"A": "007", "B": "yes"}}),
        ),
        (
            r#"{"command": "x", "args": [1.10, 12345678901234567890123]}"#,
            json!({"args": ["1.10", "12345678901234567890123"]}),
        ),
        (
            "claude mcp add x --env A=1 B=2 -- npx y",
            json!({"name": "x", "command": "npx", "env": {"A": "1", "B": "2"}}),
        ),
        (
            "```sh\n# Add it\nTOKEN=$GITHUB_PAT npx y # like this\n```",
            json!({"args": ["y"], "env": {"TOKEN": "${GITHUB_PAT}"}}),
        ),
        (
            r#"claude mcp add-json x '{"command": "uvx", "args": ["y"]}'"#,
            json!({"name": "x", "command": "uvx"}),
        ),
        (
            "Put this in your file:\n{\"mcpServers\": {\"x\": {\"command\": \"y\"}}}\nThen restart.",
            json!({"name": "x", "command": "y"}),
        ),
        (
            "cursor://anysphere.cursor-deeplink/mcp/install?name=x&config=eyJjb21tYW5kIjoibnB4IC15IHoifQ==",
            json!({"name": "x", "command": "npx", "args": ["-y", "z"]}),
        ),
        (
            "vscode:mcp/install?%7B%22name%22%3A%22x%22%2C%22command%22%3A%22y%22%7D",
            json!({"name": "x", "command": "y"}),
        ),
        (
            "｛“mcpServers”：｛“x”：｛“command”：“y”，“args”：[“你好，世界”]｝｝｝",
            json!({"name": "x", "args": ["你好，世界"]}),
        ),
        (
            r#"{"mcpServers": {"Xk3_9aQ-7LmPz0RtYv2Bc": {"name": "time", "isActive": true, "command": "y"}}}"#,
            json!({"name": "time"}),
        ),
        (
            r#"{"mcpServers": [{"name": "x", "command": "y", "working_dir": "/w"}]}"#,
            json!({"cwd": "/w"}),
        ),
        (
            "env A=1 npx y",
            json!({"command": "npx", "env": {"A": "1"}}),
        ),
        (
            "export A=1\nnpx y",
            json!({"command": "npx", "env": {"A": "1"}}),
        ),
        (
            "claude mcp add x -- npx y && claude mcp list",
            json!({"args": ["y"]}),
        ),
        (
            "droid mcp add x \"npx y\"",
            json!({"command": "npx", "args": ["y"]}),
        ),
        (
            r#"code --add-mcp "{\"name\":\"x\",\"command\":\"y\"}""#,
            json!({"name": "x", "command": "y"}),
        ),
        (
            "claude mcp add x —transport http https://h.example --header “A：b c”",
            json!({"transport": "streamable_http", "headers": {"A": "b c"}}),
        ),
        (
            "服务地址：https://h.example/sse，请妥善保管。",
            json!({"url": "https://h.example/sse"}),
        ),
        (
            "｛“x”：｛“command”：“y”，“args”：［“@a/b”］｝｝",
            json!({"args": ["@a/b"]}),
        ),
    ];
    for (text, expected) in cases {
        assert_servers(
            &servers_in("pasted.txt", text).unwrap(),
            &json!([expected]),
            text,
        );
    }
}

#[test]
fn a_service_that_differs_only_in_a_secret_is_another_one() {
    let dir = folder("", "");
    let added = |key: &str, flag: &str| {
        let text = entry(&json!({"command": "y", "env": {"KEY": key}}));
        import(&dir, &text, &[flag]).unwrap()["servers"][0]["name"].clone()
    };
    assert_eq!(added("one", "--rename"), "x");
    assert_eq!(added("one", "--rename"), Value::Null);
    assert_eq!(added("two", "--rename"), "x-2");
    assert_eq!(added("one", "--again"), "x-3");
}

#[test]
fn a_readme_offers_its_variants_and_names_a_broken_block() {
    let blocks = [
        entry(&json!({"command": "npx", "args": ["y"]})),
        entry(&json!({"command": "docker", "args": ["run", "y"]})),
        r#"{"mcpServers": {"z": {"command": "y" "args": [}}}"#.to_owned(),
    ];
    let dir = folder("", "");
    let readme = blocks.map(|block| format!("Or:\n\n```json\n{block}\n```\n"));
    std::fs::write(dir.path().join("README.md"), readme.concat()).unwrap();
    for (variant, command) in [("1", "npx"), ("2", "docker")] {
        let printed = import(&dir, "README.md", &["--dry-run", "--variant", variant]).unwrap();
        assert_servers(&printed["servers"], &json!([{"command": command}]), variant);
        assert_has(&printed["skipped"].to_string(), "line 14");
    }
}

#[tokio::test]
async fn an_unfilled_placeholder_keeps_a_service_from_being_enabled() {
    for open in ["<YOUR_API_KEY>", "YOUR_API_KEY_HERE", "${workspaceFolder}"] {
        let dir = folder("", "");
        let text = entry(&json!({"command": "y", "env": {"KEY": open}}));
        import(&dir, &text, &[]).unwrap();
        let app = TestApp::launch(dir, &[], &[]);
        let refused = app.patch("/services/x", json!({"enabled": true})).await;
        assert_eq!(refused.problems()[0].1, "placeholder_left", "{open}");
    }
    let text = entry(&json!({"command": "y", "args": ["db://<user>:<password>@host"]}));
    let values = ["--set", "<user>=me", "--set", "<password>=pw"];
    let dir = folder("", "");
    import(&dir, &text, &values).unwrap();
    assert_has(
        &run(&dir, &["export", "x", "--show-secrets"]).1,
        "db://me:pw@host",
    );
}

#[test]
fn a_zip_and_a_folder_under_the_home_are_read() {
    use std::io::Write;

    let dir = folder("", "");
    let text = entry(&json!({"command": "y"}));
    let file = std::fs::File::create(dir.path().join("a.zip")).unwrap();
    let mut zip = zip::ZipWriter::new(file);
    let options = zip::write::SimpleFileOptions::default();
    zip.start_file("a-main/.mcp.json", options).unwrap();
    zip.write_all(text.as_bytes()).unwrap();
    zip.finish().unwrap();
    std::fs::create_dir(dir.path().join("work")).unwrap();
    std::fs::write(dir.path().join("work/.mcp.json"), text).unwrap();
    for source in ["a.zip", "~/work"] {
        let printed = import(&dir, source, &["--dry-run"]).unwrap();
        assert_servers(&printed["servers"], &json!([{"name": "x"}]), source);
    }
}

#[test]
fn one_value_never_fills_two_keys() {
    let dir = folder("", "");
    let text = entry(&json!({"command": "y", "env": {"A": "YOUR_KEY", "B": "YOUR_KEY"}}));
    let printed = import(&dir, &text, &["--dry-run"]).unwrap();
    assert_eq!(
        printed["servers"][0]["env"],
        json!({"A": "${input:A}", "B": "${input:B}"})
    );

    let service = |command| json!({"command": command, "env": {"A": "YOUR_KEY"}});
    let two = json!({"mcpServers": {"a": service("a"), "b": service("b")}}).to_string();
    let refused = import(&dir, &two, &["--set", "YOUR_KEY=1"]).unwrap_err();
    assert_has(&refused, "several services");
}
