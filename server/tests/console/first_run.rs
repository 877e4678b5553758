//! What a new machine lacks: programs, certificates, packages, and English.

use crate::harness::*;

#[tokio::test]
async fn plain_http_needs_no_certificates() {
    let kit = HttpKit::start(json!({}));
    let dir = folder(&remote("kit", "streamable_http", &kit.url("/mcp")), "");
    let bare = [("SSL_CERT_FILE", "/dev/null"), ("SSL_CERT_DIR", "/dev/null")];
    let app = TestApp::launch(dir, &[], &bare);
    app.connected("kit").await;
    assert_eq!(finish(command(&app.dir).arg("tools").envs(bare)).0, 0);
}

fn entry(command: &str, rest: &str) -> String {
    format!("[[mcp.servers]]\nname = '{command}'\ncommand = '{command}'\n{rest}\n")
}

#[tokio::test]
async fn a_missing_runner_says_how_to_install_it() {
    let runners = [("npx", "Node.js"), ("uvx", "uv"), ("docker", "Docker")];
    let config = runners.map(|(command, _)| entry(command, "env = { PATH = '/nowhere' }"));
    let app = TestApp::start(&config.concat());
    for (command, name) in runners {
        assert_has(&app.failed(command).await, &format!("It comes with {name}."));
    }
}
