//! Alerts to a webhook.

use std::sync::Arc;

use axum::extract::RawQuery;
use axum::routing::post;
use axum::{Json, Router};
use parking_lot::Mutex;
use rustix::process::Signal;

use crate::harness::*;
use crate::record::entries;

#[derive(Clone, Default)]
struct Webhook {
    posts: Arc<Mutex<Vec<(String, Value)>>>,
    answer: Arc<Mutex<Value>>,
}

impl Webhook {
    async fn url(&self) -> String {
        let own = self.clone();
        let take = move |RawQuery(query): RawQuery, Json(body): Json<Value>| async move {
            let answer = own.answer.lock().clone();
            if answer.is_null() {
                own.posts.lock().push((query.unwrap_or_default(), body));
            }
            Json(answer)
        };
        mock(Router::new().route("/CANARY-hook", post(take))).await + "/CANARY-hook"
    }

    async fn until_told(&self, wanted: &[&str]) {
        let events = async || {
            let posts = self.posts.lock();
            let events = posts
                .iter()
                .flat_map(|(_, body)| body["events"].as_array().unwrap());
            events
                .map(|one| one["event"].as_str().unwrap().to_owned())
                .collect::<Vec<_>>()
        };
        until(events, |events| events == wanted).await;
    }
}

#[tokio::test]
async fn each_event_is_told_once_without_what_a_service_printed() {
    let webhook = Webhook::default();
    *webhook.answer.lock() = json!({"errcode": 130101, "errmsg": "too fast for /CANARY-hook"});
    let script = json!({"tools_file": "tools"}).to_string();
    let line = "test -f mended || { echo CANARY-printed >&2; exit 3; }; exec \"$0\" \"$1\"";
    let args = json!(["-c", line, testkit(), script]);
    let config = format!("[[mcp.servers]]\nname = '<!channel>'\ncommand = 'sh'\nargs = {args}\n");
    let alerts = format!(
        "[alerts]\nwebhook_url = '{}'\nafter_seconds = 0.5\n",
        webhook.url().await
    );
    let mut app =
        TestApp::with_settings(&config, &(alerts + &keys(&["k"]) + "ask_tools = ['*/a']\n"));
    let failures = until(
        async || entries(&app, "kind=alert").await,
        |all| !all.is_empty(),
    )
    .await;
    assert_has(&failures[0].to_string(), "too fast for /••••");
    *webhook.answer.lock() = Value::Null;
    webhook.until_told(&["down"]).await;
    assert_eq!(
        webhook.posts.lock()[0].1["text"]
            .as_str()
            .unwrap()
            .split(" is down.")
            .next(),
        Some("MCP Console: The service “&lt;!channel&gt;”")
    );

    until(
        async || app.read(".mcp-console/alerts.json"),
        |told| told.contains("down"),
    )
    .await;
    app.restart(Signal::TERM);
    app.failed("<!channel>").await;
    let offer = |description: &str| {
        let tool =
            json!({"name": "a", "description": description, "inputSchema": {"type": "object"}});
        app.write("tools", &json!([tool]).to_string());
    };
    offer("first");
    app.write("mended", "");
    let restart = async || {
        app.post("/services/-/restart?service=<!channel>", json!({}))
            .await
            .ok()
    };
    restart().await;
    webhook.until_told(&["down", "recovered"]).await;
    offer("second");
    restart().await;
    webhook
        .until_told(&["down", "recovered", "tools_changed"])
        .await;
    let agent = app.agent_of("k").await;
    tokio::select! {
        reply = agent.call("a", json!({"text": "CANARY-argument"})) => panic!("{reply}"),
        () = webhook.until_told(&["down", "recovered", "tools_changed", "call_waiting"]) => {}
    }
    assert!(
        !format!(
            "{:?}{}",
            webhook.posts.lock(),
            app.log().replace("CANARY-printed", "")
        )
        .contains("CANARY")
    );
}

#[tokio::test]
async fn the_test_has_the_shape_and_signature_of_each_robot() {
    let webhook = Webhook::default();
    let alerts = format!(
        "[alerts]\nwebhook_url = '{}'\nsigning_secret = 'SECret'\n",
        webhook.url().await
    );
    let app = TestApp::with_settings("", &alerts);
    let mut draft = app.get("/settings").await["alerts"].clone();
    draft["language"] = "zh".into();
    for format in ["feishu", "dingtalk"] {
        draft["format"] = format.into();
        app.post("/alerts/test", draft.clone()).await.ok();
    }
    let sign = |key: &str, text: &str| {
        let script = "import base64, hmac, sys; print(base64.b64encode(hmac.digest(*map(str.encode, sys.argv[1:]), 'sha256')).decode())";
        finish(std::process::Command::new("python3").args(["-c", script, key, text]))
            .1
            .trim()
            .to_owned()
    };
    let posts = webhook.posts.lock().clone();
    let text = "MCP Console: 这是一条测试消息，告警会发送到这里。";
    let feishu = &posts[0].1;
    let seconds = feishu["timestamp"].as_str().unwrap();
    let signed = sign(&format!("{seconds}\nSECret"), "");
    assert_eq!(
        *feishu,
        json!({"msg_type": "text", "content": {"text": text}, "timestamp": seconds, "sign": signed})
    );
    let (query, dingtalk) = &posts[1];
    assert_eq!(
        *dingtalk,
        json!({"msgtype": "text", "text": {"content": text}})
    );
    let fields = query_of(&format!("http://hook/?{query}"));
    assert_eq!(
        fields["sign"],
        sign("SECret", &format!("{}\nSECret", fields["timestamp"]))
    );

    *webhook.answer.lock() = json!({"code": 19021, "msg": "sign match fail"});
    draft["format"] = "feishu".into();
    let refused = app.post("/alerts/test", draft).await;
    assert_eq!(refused.status, 422);
    assert_has(&refused.text, "sign match fail");
}
