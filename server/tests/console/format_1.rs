//! `tests/format-1` is what release 0.1.0 wrote. Its `answers.json` has what that release answered.

use std::{env, fs};

use crate::harness::*;

#[tokio::test]
async fn a_folder_of_the_first_release_opens_whole() {
    let hosted = HttpKit::start(json!({"token": "token-of-format-1", "tools": ["hosted"]}));
    let dir = TempDir::new().unwrap();
    finish(
        std::process::Command::new("cp")
            .args(["-R", "tests/format-1/."])
            .arg(dir.path()),
    );
    let at = |name: &str| dir.path().join(name);
    fs::rename(at("data"), at(".mcp-console")).unwrap();
    let replace = |name: &str, old: &str, new: &str| {
        fs::write(
            at(name),
            fs::read_to_string(at(name)).unwrap().replace(old, new),
        )
        .unwrap();
    };
    // The service that was signed in to is on another port now.
    for name in [
        "bot_config.toml",
        ".mcp-console/oauth/4ca5c7e415d13fee35010a41.json",
    ] {
        replace(name, ":18999", &format!(":{}", hosted.port));
    }
    replace(
        "tools.json",
        r#""edited", "description": "first""#,
        r#""edited", "description": "second""#,
    );
    let answers: Value = serde_json::from_slice(&fs::read(at("answers.json")).unwrap()).unwrap();
    let admin_token = fs::read_to_string(at(".mcp-console/admin-token")).unwrap();
    let path = format!(
        "{}:{}",
        testkit().trim_end_matches("/testkit"),
        env::var("PATH").unwrap()
    );
    let app = TestApp::launch(dir, &[], &[("PATH", &path), ("MCP_CONSOLE_TOKEN", "")]);
    let ask = async |method, path: &str| {
        let request = app.anonymous(method, &format!("/api/v1{path}"));
        send(request.bearer_auth(&admin_token)).await.ok()
    };

    // The key, the sign-in to a service, and the approvals of the pinned one.
    let agent = app.agent_of(answers["key"].as_str().unwrap()).await;
    until(
        async || agent.tools().await,
        |tools| tools == &["same", "hosted"],
    )
    .await;
    agent.call("hosted", json!({})).await;
    assert_eq!(
        ask(Method::GET, "/activity").await["calls"][0]["outcome"],
        "ok"
    );
    assert_eq!(
        ask(Method::GET, "/services/kit").await["env"]["KEY"],
        answers["mask"]
    );

    let mut versions = ask(Method::GET, "/history").await["versions"].clone();
    let versions = &mut versions.as_array_mut().unwrap()[1..];
    for version in versions.iter_mut() {
        version.as_object_mut().unwrap().remove("by");
    }
    assert_eq!(json!(versions), answers["history"]);
    ask(Method::POST, "/history/2/restore").await;
    assert!(app.config().contains("old-secret") && !app.config().contains("hosted"));
    assert_eq!(app.read(".mcp-console/format"), "1\n");
}
