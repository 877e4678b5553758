use std::fs;
use std::path::Path;

use crate::harness::*;

/// What `import --json` prints, or its error.
pub fn import(dir: &TempDir, source: &str, flags: &[&str]) -> Result<Value, String> {
    match run(
        dir,
        &[&["import", source, "--json", "--show-secrets"], flags].concat(),
    ) {
        (0, printed, _) => Ok(serde_json::from_str(&printed).unwrap()),
        (1, _, error) => Err(error),
        other => panic!("{other:?}"),
    }
}

pub fn servers_in(name: &str, content: impl AsRef<[u8]>) -> Result<Value, String> {
    let dir = folder("", "");
    fs::write(dir.path().join(name), content).unwrap();
    import(&dir, name, &["--dry-run", "--config", "target.toml"])
        .map(|printed| printed["servers"].clone())
}

/// A listed `[]` or `""` means empty or absent; unlisted fields are free.
#[track_caller]
pub fn assert_servers(actual: &Value, expected: &Value, case: &str) {
    assert_eq!(
        actual.as_array().unwrap().len(),
        expected.as_array().unwrap().len(),
        "{case}: {actual}"
    );
    for (actual, expected) in actual
        .as_array()
        .unwrap()
        .iter()
        .zip(expected.as_array().unwrap())
    {
        assert_eq!(actual["enabled"], false);
        for (key, value) in expected.as_object().unwrap() {
            assert!(
                config::same(&actual[key], value),
                "{case}: {key} is {}, not {value}",
                actual[key]
            );
        }
    }
}

#[test]
fn every_clients_file_is_read_however_it_was_saved_and_only_once() {
    let cases =
        fs::read_dir(Path::new(env!("CARGO_MANIFEST_DIR")).join("import/tests/cases")).unwrap();
    let cases: Vec<_> = cases.map(|case| case.unwrap().path()).collect();
    assert_eq!(cases.len(), 33);
    for case in cases {
        let expected: Value =
            serde_json::from_slice(&fs::read(case.join("expected.json")).unwrap()).unwrap();
        let file = fs::read_dir(&case)
            .unwrap()
            .map(|file| file.unwrap().path())
            .find(|file| !file.ends_with("expected.json"))
            .unwrap();
        let (dir, source) = (folder("", ""), file.to_str().unwrap());
        if expected["error"] == true {
            assert!(
                import(&dir, source, &[]).is_err() && !dir.path().join("bot_config.toml").exists(),
                "{source}"
            );
            continue;
        }
        assert_servers(
            &import(&dir, source, &[]).unwrap()["servers"],
            &expected["servers"],
            source,
        );
        assert_eq!(run(&dir, &["check"]).0, 0, "{source}");
        assert_eq!(
            import(&dir, source, &[]).unwrap()["servers"],
            json!([]),
            "{source}"
        );

        if let Ok(text) = fs::read_to_string(&file) {
            let windows = format!(
                "\u{feff}{}",
                text.trim_start_matches('\u{feff}')
                    .replace("\r\n", "\n")
                    .replace('\n', "\r\n")
            );
            let utf16: Vec<u8> = windows.encode_utf16().flat_map(u16::to_be_bytes).collect();
            assert_servers(
                &servers_in(file.file_name().unwrap().to_str().unwrap(), utf16).unwrap(),
                &expected["servers"],
                source,
            );
        }
    }
}

#[test]
fn a_filter_never_comes_out_wider() {
    let cases = [
        (
            r#"{"tools": {"mcpServers": {"a": {"command": "x", "enabledTools": []}}}}"#,
            json!({"allow_tools": []}),
        ),
        (
            r#"{"a": {"command": "x", "allowedTools": ["p", "q"], "includeTools": ["q"]}}"#,
            json!({"allow_tools": ["q"]}),
        ),
        (
            r#"{"a": {"command": "x", "disabledTools": ["p"], "disabled_tools": "q"}}"#,
            json!({"deny_tools": ["p", "q"]}),
        ),
        (
            r#"{"mcp": {"a": {"type": "local", "command": ["x"]}}, "tools": {"a_drop*": false}}"#,
            json!({"deny_tools": ["drop*"]}),
        ),
    ];
    for (text, expected) in cases {
        let (key, value) = expected.as_object().unwrap().iter().next().unwrap();
        assert_eq!(
            &servers_in("x.json", text).unwrap()[0][key],
            value,
            "{text}"
        );
    }
    assert_has(
        &servers_in(
            "x.json",
            r#"{"a": {"command": "x", "includeTools": {"p": true}}}"#,
        )
        .unwrap_err(),
        "“includeTools” cannot be used",
    );
}

#[test]
fn a_broken_or_oversized_file_is_refused_whole_with_its_cause() {
    let laughs: String = (1..12)
        .map(|n| format!("a{n}: &a{n} [{}]\n", format!("*a{}, ", n - 1).repeat(9)))
        .collect();
    let cases = [
        (
            "x.json",
            "{\"mcpServers\": {\n\"a\": {\"command\": \"C:\\Users\\me\"}}}".to_owned(),
            "line 2: not valid JSON",
        ),
        (
            "x.json",
            "{\"a\": {\"command\": \"C:\\temp\\run\"}}".into(),
            "each backslash doubled",
        ),
        (
            "x.json",
            "{\"a\": {\"command\": \"x\"}\n\"b\": {\"command\": \"y\"}}".into(),
            "not valid JSON",
        ),
        (
            "x.json",
            "{\"a\": {\"command\": \"x\"}, \"a\": {\"command\": \"y\"}}".into(),
            "“a” is there twice",
        ),
        (
            "x.toml",
            "[mcp_servers.a]\ncommand = \"SECRET\n".into(),
            "line 2: not valid TOML",
        ),
        (
            "x.yaml",
            "mcpServers:\n  a:\n    command: [SECRET\n".into(),
            "not valid YAML",
        ),
        ("x.yaml", format!("a0: &a0 x\n{laughs}"), "not valid YAML"),
        ("x.json", "[".repeat(100_000), "depth"),
        (
            "x.json",
            " ".repeat(17 << 20),
            "larger than the limit of 16 MiB",
        ),
    ];
    for (name, text, cause) in cases {
        let error = servers_in(name, text).unwrap_err();
        assert!(
            error.contains(cause) && !error.contains("SECRET"),
            "{error}"
        );
    }
}

#[test]
fn a_folder_is_searched_past_files_that_fail() {
    let dir = folder("[[mcp.servers]]\nname = 'taken'\ncommand = 'mine'\n", "");
    let files = [
        (
            "in/a/.cursor/mcp.json",
            r#"{"mcpServers": {"one": {"command": "x", "odd": {"k": null}}, "ws": {"url": "wss://h"}, "taken": {"command": "y"}}}"#,
        ),
        ("in/b/mcp.json", "{broken"),
        ("in/c/config.toml", "[mcp_servers.one]\ncommand = 'x'\n"),
        (
            "in/package.json",
            r#"{"repository": {"url": "https://mcp.example"}}"#,
        ),
        (
            "in/node_modules/x/mcp.json",
            r#"{"mcpServers": {"theirs": {"command": "z"}}}"#,
        ),
    ];
    for (name, text) in files {
        fs::create_dir_all(dir.path().join(name).parent().unwrap()).unwrap();
        fs::write(dir.path().join(name), text).unwrap();
    }
    let printed = import(&dir, "in", &[]).unwrap();
    assert_servers(&printed["servers"], &json!([{"name": "one"}]), "folder");
    let reasons: Vec<_> = printed["skipped"]
        .as_array()
        .unwrap()
        .iter()
        .map(|entry| entry["why"]["code"].as_str().unwrap())
        .collect();
    assert_eq!(
        reasons,
        [
            "transport_unsupported",
            "source_broken",
            "name_in_use",
            "already_present"
        ]
    );
    assert_has(
        &fs::read_to_string(dir.path().join("mcp-console.toml")).unwrap(),
        "vendor = { odd = { k = \"null\" } }",
    );
    assert_servers(
        &import(&dir, "in", &["--rename"]).unwrap()["servers"],
        &json!([{"name": "taken-2"}]),
        "rename",
    );

    fs::rename(dir.path().join("in/a/.cursor"), dir.path().join(".cursor")).unwrap();
    assert_eq!(
        import(&dir, "--found", &[]).unwrap()["skipped"]
            .as_array()
            .unwrap()
            .len(),
        3
    );
}

#[tokio::test]
async fn a_preview_is_masked_and_its_placeholders_are_filled() {
    let app = TestApp::start("");
    let text = r#"{"servers": {"a": {"url": "https://h.example/mcp", "headers": {"A": "${input:key}", "B": "SECRET", "C": "${env:HOME}"}}}}"#;
    let preview = app.post("/imports", json!({"text": text})).await.ok();
    assert!(!preview.to_string().contains("SECRET"));
    assert_eq!(
        preview["services"][0]["variables"],
        json!([{"name": "HOME", "sent_to": "h.example"}])
    );
    let confirm =
        json!({"services": [{"index": 0, "name": "mine", "values": {"${input:key}": "typed"}}]});
    app.post(
        &format!("/imports/{}", preview["id"].as_str().unwrap()),
        confirm,
    )
    .await
    .ok();
    assert_has(
        &app.config(),
        "enabled = false\ntransport = \"streamable_http\"\nurl = \"https://h.example/mcp\"\nheaders = { A = \"typed\", B = \"SECRET\"",
    );
    assert_eq!(
        app.post("/imports", json!({"text": text})).await.ok()["services"][0]["standing"],
        "present"
    );
}
