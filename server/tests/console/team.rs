//! Named admins and viewers.

use rustix::process::Signal;

use crate::access::admin_routes;
use crate::harness::*;
use crate::record::entries;

/// Someone who has accepted an invitation.
pub struct Member {
    pub token: String,
    pub cookie: String,
}

async fn accept(app: &TestApp, invitation: &Value) -> Answer {
    let (_, code) = invitation["url"].as_str().unwrap().split_once('#').unwrap();
    send(
        app.anonymous(Method::POST, "/api/v1/invitation")
            .json(&json!({"token": code})),
    )
    .await
}

fn cookie_of(answer: &Answer) -> String {
    let cookie = answer.headers["set-cookie"].to_str().unwrap();
    cookie.split(';').next().unwrap().to_owned()
}

pub async fn invite(app: &TestApp, name: &str, role: &str) -> Member {
    let invitation = app
        .post("/people", json!({"name": name, "role": role}))
        .await
        .ok();
    let joined = accept(app, &invitation).await;
    assert_eq!(accept(app, &invitation).await.status, 401);
    Member {
        cookie: cookie_of(&joined),
        token: joined.ok()["token"].as_str().unwrap().to_owned(),
    }
}

impl Member {
    fn ask(&self, app: &TestApp, method: Method, path: &str) -> reqwest::RequestBuilder {
        app.anonymous(method, &format!("/api/v1{path}"))
            .header("cookie", &self.cookie)
    }

    /// The statuses that its cookie and its token get.
    async fn statuses(&self, app: &TestApp) -> [u16; 2] {
        let by_token = app
            .anonymous(Method::GET, "/api/v1/state")
            .bearer_auth(&self.token);
        [
            send(self.ask(app, Method::GET, "/state")).await.status,
            send(by_token).await.status,
        ]
    }
}

#[tokio::test]
async fn a_viewer_walks_the_whole_api_and_changes_runs_and_reveals_nothing() {
    let config = local("a", json!({"calls_file": "calls"})) + "env = { KEY = 'CANARY-env' }\n";
    let settings = "[activity]\nrecord_payloads = true\n[alerts]\nwebhook_url = 'http://127.0.0.1:1/CANARY'\n\
                    after_seconds = 9999\n[oidc]\nclient_secret = 'CANARY-oidc'\n";
    let app = TestApp::with_settings(&config, settings);
    app.all_connected().await;
    app.agent()
        .await
        .call("echo", json!({"text": "CANARY-argument"}))
        .await;
    let failure = json!({"isError": true, "content": [{"type": "text", "text": "CANARY-result"}]});
    app.agent()
        .await
        .call("raw", json!({"result": failure.to_string()}))
        .await;
    let viewer = invite(&app, "Vera", "viewer").await;

    let mut read = 0;
    for (method, path) in admin_routes(&app).await {
        if method == Method::DELETE && path == "/api/v1/session" {
            continue;
        }
        let query = if path.contains("/toml") {
            "?file=settings"
        } else {
            ""
        };
        let path = &(path + query);
        let request = app
            .anonymous(method.clone(), path)
            .header("cookie", &viewer.cookie);
        let answer = send(request.json(&json!({}))).await;
        assert!(!answer.text.contains("CANARY"), "{path}: {}", answer.text);
        if method != Method::GET {
            assert_eq!(
                answer.json["reason"]["code"], "viewer_refused",
                "{method} {path}"
            );
        }
        read += usize::from(answer.status == 200);
    }
    assert!(read >= 20, "{read}");
    assert_eq!(
        [app.config(), app.settings(), app.read("calls")],
        [config, settings.into(), "echo\nraw\n".into()]
    );
    for path in ["/mcp", "/metrics"] {
        let answer = send(app.anonymous(Method::GET, path).bearer_auth(&viewer.token)).await;
        assert_eq!(answer.status, 401);
    }
    send(viewer.ask(&app, Method::DELETE, "/session"))
        .await
        .ok();
    assert_eq!(viewer.statuses(&app).await, [401, 200]);
}

#[tokio::test]
async fn what_an_admin_does_has_their_name_and_nothing_of_theirs_outlives_their_removal() {
    let mut app = TestApp::start(&local("kit", json!({})));
    let ann = invite(&app, "安 Ann", "admin").await;
    app.restart_in_place(Signal::KILL).await;
    let call =
        json!({"method": "tools/call", "params": {"name": "echo", "arguments": {"text": "a"}}});
    send(ann.ask(&app, Method::POST, "/calls/1").json(&call))
        .await
        .ok();
    assert_eq!(entries(&app, "").await[0]["key"], "(安 Ann)");
    let patch = json!({"read_timeout_seconds": 9, "settings": {"pinned": true}});
    send(ann.ask(&app, Method::PATCH, "/services/kit").json(&patch))
        .await
        .ok();
    let version = app.get("/history").await["versions"][0].clone();
    assert_eq!(version["by"], "安 Ann");
    assert_eq!(
        version["summary"][0]["params"]["names"],
        "kit (read_timeout_seconds, pinned)"
    );

    let link = send(ann.ask(&app, Method::POST, "/session/links"))
        .await
        .ok();
    let spare = json!({"name": "Spare", "role": "admin"});
    let spare = send(ann.ask(&app, Method::POST, "/people").json(&spare))
        .await
        .ok();
    app.patch("/people/安 Ann", json!({"role": "viewer"}))
        .await
        .ok();
    assert_eq!(
        send(ann.ask(&app, Method::POST, "/reload")).await.status,
        403
    );
    app.delete("/people/安 Ann").await.ok();
    let (_, code) = link["url"].as_str().unwrap().split_once('#').unwrap();
    let by_link = app
        .anonymous(Method::POST, "/api/v1/session")
        .json(&json!({"token": code}));
    assert_eq!(send(by_link).await.status, 401);
    invite(&app, "安 Ann", "admin").await;
    assert_eq!(ann.statuses(&app).await, [401, 401]);
    assert_eq!(accept(&app, &spare).await.status, 401);
    assert!(!app.read(".mcp-console/team.json").contains(&ann.token));

    for name in ["(admin)", "..", "a/b", "", "安 ann"] {
        let refused = app
            .post("/people", json!({"name": name, "role": "admin"}))
            .await;
        assert_eq!(refused.problems()[0].0, "name");
    }
}

#[tokio::test]
async fn a_sign_in_is_listed_and_ended_and_a_new_link_replaces_a_lost_token() {
    let app = TestApp::start("");
    let bo = invite(&app, "Bo", "admin").await;
    let again = app
        .anonymous(Method::POST, "/api/v1/session")
        .json(&json!({"token": bo.token}));
    let second = Member {
        cookie: cookie_of(&send(again).await),
        token: bo.token.clone(),
    };
    let listed = send(bo.ask(&app, Method::GET, "/sign-ins")).await.ok();
    assert_eq!([&listed[0]["is_own"], &listed[1]["is_own"]], [false, true]);
    app.delete(&format!("/sign-ins/{}", listed[0]["id"].as_str().unwrap()))
        .await
        .ok();
    assert_eq!(
        [bo.statuses(&app).await, second.statuses(&app).await],
        [[200, 200], [401, 200]]
    );

    let invitation = app.post("/people/Bo/invitation", json!({})).await.ok();
    assert_eq!(bo.statuses(&app).await, [200, 200]);
    accept(&app, &invitation).await.ok();
    assert_eq!(bo.statuses(&app).await, [401, 401]);
    assert_eq!(entries(&app, "kind=sign_in&key=Bo").await.len(), 3);

    let file = ".mcp-console/team.json";
    app.write(file, &format!("\u{feff}{}", app.read(file)));
    assert_eq!(app.get("/people").await[0]["name"], "Bo");
    app.write(file, "{");
    assert_has(
        &send(app.api(Method::GET, "/people")).await.text,
        "team.json",
    );
}

#[tokio::test]
async fn a_restore_brings_nobody_back_onto_the_providers_list() {
    let settings =
        "[oidc]\nissuer = 'https://login.example'\nclient_id = 'c'\nadmins = ['gone@a.example']\n";
    let app = TestApp::with_settings("", settings);
    app.patch("/settings", json!({"oidc": {"admins": ["new@a.example"]}}))
        .await
        .ok();
    app.patch("/settings", json!({"discovery": {"enabled": true}}))
        .await
        .ok();
    app.post("/history/1/restore", json!({})).await.ok();
    assert_eq!(
        app.settings().trim(),
        settings.replace("gone@", "new@").trim()
    );
    let sloppy = app
        .patch("/settings", json!({"oidc": {"viewers": ["*"]}}))
        .await;
    assert_eq!(sloppy.problems(), [("oidc.viewers", "oidc_entry_invalid")]);
}
