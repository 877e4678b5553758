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
