//! What a new machine lacks: programs, certificates, packages, and English.

use crate::harness::*;

#[tokio::test]
async fn plain_http_needs_no_certificates() {
    let kit = HttpKit::start(json!({}));
    let dir = folder(&remote("kit", "streamable_http", &kit.url("/mcp")), "");
    let bare = [
        ("SSL_CERT_FILE", "/dev/null"),
        ("SSL_CERT_DIR", "/dev/null"),
    ];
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
        assert_has(
            &app.failed(command).await,
            &format!("It comes with {name}."),
        );
    }
}

#[tokio::test]
async fn mirrors_reach_services_from_the_environment_and_from_the_settings() {
    let own = [
        ("UV_INDEX", "http://own/uv"),
        ("NPM_CONFIG_REGISTRY", "http://own/npm"),
    ];
    let app = TestApp::launch(folder(&local("kit", json!({})), ""), &[], &own);
    let agent = app.agent().await;
    assert_eq!(
        agent.inspect("").await["env"]["NPM_CONFIG_REGISTRY"],
        "http://own/npm"
    );

    let typo = app
        .patch("/settings", json!({"mirrors": {"npm": "near/npm"}}))
        .await;
    assert_eq!(typo.problems(), [("mirrors.npm", "url_invalid")]);
    let mirrors = json!({"npm": "http://near/npm", "python": "http://me:hunter22@near/simple"});
    let saved = app
        .patch("/settings", json!({"mirrors": mirrors}))
        .await
        .ok();
    app.post("/services/kit/restart", json!({})).await.ok();
    let env = agent.inspect("").await["env"].take();
    assert_eq!(env["UV_INDEX"], "http://own/uv");
    assert_eq!(env["npm_config_registry"], mirrors["npm"]);
    assert!(env["NPM_CONFIG_REGISTRY"].is_null());
    assert!(
        env["UV_DEFAULT_INDEX"] == mirrors["python"] && env["PIP_INDEX_URL"] == mirrors["python"]
    );

    agent
        .call("print", json!({"text": mirrors["python"]}))
        .await;
    let log = until(
        || app.get("/services/kit/log"),
        |log| log.to_string().contains("@near"),
    )
    .await;
    for shown in [saved, log, app.get("/settings").await] {
        assert!(!shown.to_string().contains("hunter22"), "{shown}");
    }
}

#[tokio::test]
async fn a_first_download_shows_its_progress() {
    let dir = folder(&entry("npx", ""), "");
    let download =
        "echo \"fetch at level $npm_config_loglevel\" >&2; until [ -e done ]; do sleep 0.1; done";
    let bin = stand_in(
        &dir,
        "npx",
        &format!("{download}; exec {} '{{}}'", testkit()),
    );
    let path = format!("{}:/usr/bin:/bin", bin.display());
    let app = TestApp::launch(dir, &[], &[("PATH", &path)]);
    let row = app
        .until_row("npx", |row| row["progress"].is_object())
        .await;
    assert_eq!(row["progress"]["params"]["printed"], "fetch at level http");
    app.write("done", "");
    assert!(app.connected("npx").await["progress"].is_null());

    app.post("/services/npx/restart", json!({})).await.ok();
    assert!(app.agent().await.inspect("").await["env"]["npm_config_loglevel"].is_null());
}

#[tokio::test]
async fn a_failed_download_is_called_one() {
    let dir = folder(&entry("npx", ""), "");
    let bin = stand_in(&dir, "npx", "echo 'npm error 404 Not Found' >&2; exit 1");
    let path = format!("{}:/usr/bin:/bin", bin.display());
    let app = TestApp::launch(dir, &[], &[("PATH", &path)]);
    assert_has(&app.failed("npx").await, "could not be downloaded");
}

#[test]
fn the_terminal_follows_the_locale_but_json_does_not() {
    let dir = folder(&entry("a", ""), "");
    let in_chinese = |args: &[&str]| finish(command(&dir).args(args).env("LANG", "zh_CN.UTF-8"));
    assert_has(&in_chinese(&["--help"]).1, "列出服务");
    assert_has(&in_chinese(&["add", "--help"]).1, "远程服务的 URL");
    assert_has(&in_chinese(&["check"]).1, "配置正确");
    assert_has(&in_chinese(&["list"]).1, "未连接");
    assert_has(&in_chinese(&["add", "a", "--", "x"]).2, "错误：");
    let (code, _, error) = in_chinese(&["remove", "b"]);
    assert!(code == 3 && !error.contains("service"), "{error}");
    assert_eq!(
        in_chinese(&["list", "--json"]).1,
        run(&dir, &["list", "--json"]).1
    );
}
