use std::fs;

use mcp_console_config::Masker;
use model::{Code, Transport};
use serde_json::json;

use crate::Folder;

#[track_caller]
fn check_problems(text: &str, expected: &[(usize, &str, Code)]) {
    let snapshot = Folder::with(text).load().unwrap();
    let found: Vec<_> = snapshot
        .config
        .problems
        .iter()
        .map(|p| (p.line.unwrap(), p.path.as_str(), p.reason.code))
        .collect();
    assert_eq!(found, expected);
}

#[test]
fn defaults_are_maibots() {
    let config = Folder::with("[[mcp.servers]]\nname = 'a'\ncommand = 'x'")
        .load()
        .unwrap()
        .config
        .clone();
    let client = &config.mcp.client;
    let service = &config.services[0];
    assert!(
        config.mcp.enable
            && service.enabled
            && client.elicitation.allow_form
            && !client.sampling.tool_support
    );
    assert_eq!(
        (
            &*client.client_name,
            &*client.client_version,
            &*client.sampling.task_name
        ),
        ("MaiBot", "1.0.0", "planner")
    );
    assert_eq!(
        (
            service.transport,
            service.http_timeout_seconds,
            service.read_timeout_seconds
        ),
        (Transport::Stdio, 30.0, 300.0)
    );
}

#[test]
fn each_problem_has_its_line_and_field() {
    check_problems(
        "[[mcp.servers]]\nenabled = false\n[[mcp.servers]]\nenabled = false\n",
        &[],
    );
    check_problems(
        "[[mcp.servers]]\nenabled = false\ntransport = 'ws'\n",
        &[(3, "transport", Code::ExpectedChoice)],
    );
    check_problems(
        "[[mcp.servers]]\nname = 'a'\ncommand = 'x'\nargs = [1]\nread_timeout_seconds = 0\n[[mcp.servers]]\nname = ' a '\n",
        &[
            (4, "args", Code::ExpectedTextList),
            (5, "read_timeout_seconds", Code::ExpectedSeconds),
            (6, "command", Code::CommandRequired),
            (7, "name", Code::NameTaken),
        ],
    );
    check_problems(
        "[[mcp.servers]]\nname = 'a'\ntransport = 'sse'\nauthorization.mode = 'bearer'\n",
        &[
            (1, "url", Code::UrlRequired),
            (4, "authorization.bearer_token", Code::TokenRequired),
        ],
    );
    check_problems(
        "[[mcp.client.roots.items]]\n[mcp.client.elicitation]\nenable = true\nallow_form = false\n",
        &[
            (1, "client.roots.items.0.uri", Code::RootUriRequired),
            (
                4,
                "client.elicitation.allow_form",
                Code::ElicitationModeRequired,
            ),
        ],
    );
}

#[test]
fn a_file_that_does_not_parse_names_its_line_without_quoting_it() {
    let broken = Folder::with("[mcp]\n\ntoken = \"hunter2\n")
        .load()
        .err()
        .unwrap();
    assert_eq!(
        (broken.problems[0].line, broken.problems[0].reason.code),
        (Some(3), Code::Syntax)
    );
    assert!(!broken.problems[0].message.contains("hunter2"));
    let broken = Folder::with(b"[mcp]\n# \xc2\xf3").load().err().unwrap();
    assert_eq!(
        (broken.problems[0].line, broken.problems[0].reason.code),
        (Some(2), Code::NotUtf8)
    );
}

#[test]
fn a_truncated_or_deleted_file_is_not_taken_for_an_empty_configuration() {
    let folder = Folder::with("[[mcp.servers]]\nname = 'a'\ncommand = 'x'\n");
    folder.load().unwrap();
    fs::write(&folder.store.paths.config, "").unwrap();
    assert_eq!(
        folder.load().err().unwrap().problems[0].reason.code,
        Code::FileVanished
    );
    fs::remove_file(&folder.store.paths.config).unwrap();
    assert_eq!(
        folder.load().err().unwrap().problems[0].reason.code,
        Code::FileVanished
    );
}

#[test]
fn a_diff_shows_no_secret_and_nothing_outside_mcp() {
    let folder = Folder::with(
        "[webui]\ntoken = 'SECRET0'\n[[mcp.servers]]\n# bearer_token = \"SECRET1\"\napi_key = 'SECRET2'\nurl = 'http://u:SECRET3@h/?k=SECRET4'\nenabled = false\nenv = { A = 'SECRET5' }\nargs = ['--token', 'SECRET6', 'plain']\n",
    );
    let outcome = folder
        .patch_service(
            0,
            &json!({"name": "a", "api_key": null, "env": {"A": "SECRET7"}}),
        )
        .unwrap();
    let diff = &Masker::new(b"key").diff(&outcome.before, &outcome.after)[0].text;
    assert!(
        diff.contains("+name = \"a\"") && diff.contains("plain") && diff.contains("bearer_token"),
        "{diff}"
    );
    assert!(
        !diff.contains("SECRET") && !diff.contains("webui"),
        "{diff}"
    );
}

#[test]
fn a_mask_resolves_to_its_stored_value_or_is_a_problem() {
    let folder = Folder::with("[[mcp.servers]]\nenabled = false\nurl = 'http://h/?k=abc'\n");
    let config = folder.load().unwrap().config.clone();
    let masker = Masker::new(b"key");
    let mut body = json!({"url": format!("http://other/?k={}&x", masker.mask("abc"))});
    masker.unmask(&mut body, || config.secrets()).unwrap();
    assert_eq!(body["url"], "http://other/?k=abc&x");
    let problems = masker
        .unmask(&mut json!({"env": {"A": masker.mask("gone")}}), || {
            config.secrets()
        })
        .unwrap_err();
    assert_eq!(
        (problems[0].path.as_str(), problems[0].reason.code),
        ("env.A", Code::MaskUnknown)
    );
}

#[test]
fn a_diff_does_not_show_a_comment_that_stays_as_removed() {
    let entry = |name: &str| format!("[[mcp.servers]]\nname = '{name}'\nenabled = false\n");
    let folder = Folder::with(format!(
        "{}\n# Tried in May\n{}\n[chat]\nkey = 'SECRET'\n",
        entry("a"),
        entry("b")
    ));
    let mut change = mcp_console_config::Change::default();
    change.push(
        model::File::Config,
        mcp_console_config::Edit::RemoveKeepingHeading(crate::servers().index(1)),
    );
    let outcome = folder
        .store
        .save(&Default::default(), |_| {
            Ok::<_, mcp_console_config::Error>(change)
        })
        .unwrap();
    let diff = &Masker::new(b"key").diff(&outcome.before, &outcome.after)[0].text;
    assert!(
        diff.contains("\n # Tried in May\n") && diff.contains("\n-name = 'b'\n"),
        "{diff}"
    );
    assert!(!diff.contains("SECRET"), "{diff}");
}
