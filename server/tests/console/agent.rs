//! A bare client of `/mcp`, for looking at exactly what crosses. The official clients run in `end2end/`.

use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use net::Events;
use reqwest::RequestBuilder;

use crate::harness::*;

pub struct Agent {
    http: reqwest::Client,
    url: String,
    key: String,
    /// `None` in the modern era.
    pub session: Option<String>,
    capabilities: Value,
    next_id: AtomicU64,
}

/// The messages of one answer or stream.
pub struct Messages(Result<Events, Option<String>>);

impl TestApp {
    pub async fn agent(&self) -> Agent {
        self.agent_at("/mcp", TOKEN, false, json!({})).await
    }

    pub async fn agent_of(&self, key: &str) -> Agent {
        self.agent_at("/mcp", key, false, json!({})).await
    }

    /// One of each era.
    pub async fn agents(&self, capabilities: Value) -> [Agent; 2] {
        [
            self.agent_at("/mcp", TOKEN, false, capabilities.clone())
                .await,
            self.agent_at("/mcp", TOKEN, true, capabilities).await,
        ]
    }

    pub async fn agent_at(
        &self,
        path: &str,
        key: &str,
        modern: bool,
        capabilities: Value,
    ) -> Agent {
        let (http, url, key) = (
            self.http.clone(),
            format!("{}{path}", self.url),
            key.to_owned(),
        );
        let mut agent = Agent {
            http,
            url,
            key,
            session: None,
            capabilities,
            next_id: AtomicU64::new(1),
        };
        if !modern {
            agent.initialize("2025-11-25").await;
        }
        agent
    }

    pub async fn all_connected(&self) {
        let waiting = |state: &Value| {
            state["services"]
                .as_array()
                .unwrap()
                .iter()
                .any(|row| row["state"] != "connected")
        };
        until(async || self.get("/state").await, |state| !waiting(state)).await;
    }
}

impl Agent {
    /// Opens a new session, and returns the result.
    pub async fn initialize(&mut self, version: &str) -> Value {
        let info = json!({"name": "t", "version": "1"});
        let params = json!({"protocolVersion": version, "capabilities": self.capabilities, "clientInfo": info});
        let request = json!({"jsonrpc": "2.0", "id": 0, "method": "initialize", "params": params});
        let answer = send(self.bare(Method::POST).json(&request)).await;
        self.session = Some(answer.headers["mcp-session-id"].to_str().unwrap().into());
        answer.json["result"].clone()
    }

    pub async fn pid(&self) -> u32 {
        self.inspect("").await["pid"].as_u64().unwrap() as u32
    }

    /// What the testkit was told that the console can answer, without the extensions.
    pub async fn declared(&self, prefix: &str) -> Value {
        let mut capabilities = self.inspect(prefix).await["capabilities"].take();
        capabilities.as_object_mut().unwrap().remove("extensions");
        capabilities
    }

    pub fn bare(&self, method: Method) -> RequestBuilder {
        let request = self
            .http
            .request(method, &self.url)
            .bearer_auth(&self.key)
            .header("accept", "application/json, text/event-stream");
        self.session.iter().fold(request, |request, session| {
            request.header("mcp-session-id", session)
        })
    }

    pub fn prepare(&self, method: &str, mut params: Value) -> RequestBuilder {
        let mut request = self.bare(Method::POST);
        if self.session.is_none() {
            params["_meta"]["io.modelcontextprotocol/protocolVersion"] = "2026-07-28".into();
            params["_meta"]["io.modelcontextprotocol/clientCapabilities"] =
                self.capabilities.clone();
            request = request
                .header("mcp-protocol-version", "2026-07-28")
                .header("mcp-method", method);
            request = params["name"]
                .as_str()
                .or(params["uri"].as_str())
                .or(params["taskId"].as_str())
                .into_iter()
                .fold(request, |request, name| request.header("mcp-name", name));
        }
        request.json(
            &json!({"jsonrpc": "2.0", "id": self.next_id.fetch_add(1, Relaxed), "method": method, "params": params}),
        )
    }

    pub fn last_id(&self) -> u64 {
        self.next_id.load(Relaxed) - 1
    }

    pub async fn start(&self, method: &str, params: Value) -> Messages {
        Messages::of(self.prepare(method, params)).await
    }

    /// The reply, whole.
    pub async fn request(&self, method: &str, params: Value) -> Value {
        self.start(method, params).await.reply().await
    }

    pub async fn call(&self, tool: &str, arguments: Value) -> Value {
        self.request("tools/call", json!({"name": tool, "arguments": arguments}))
            .await
    }

    /// The text of a call's result, or of its error.
    pub async fn text(&self, tool: &str, arguments: Value) -> String {
        text_of(&self.call(tool, arguments).await)
    }

    /// What the testkit knows of itself.
    pub async fn inspect(&self, prefix: &str) -> Value {
        serde_json::from_str(&self.text(&format!("{prefix}inspect"), json!({})).await).unwrap()
    }

    pub async fn tools(&self) -> Vec<String> {
        let reply = self.request("tools/list", json!({})).await;
        reply["result"]["tools"]
            .as_array()
            .unwrap()
            .iter()
            .map(|tool| tool["name"].as_str().unwrap().to_owned())
            .collect()
    }

    pub async fn post(&self, mut message: Value) {
        message["jsonrpc"] = "2.0".into();
        assert_eq!(
            send(self.bare(Method::POST).json(&message)).await.status,
            202
        );
    }

    /// The stream of list changes and of these resources' updates.
    pub async fn listen(&self, uris: &[&str]) -> Messages {
        if self.session.is_some() {
            for uri in uris {
                assert_eq!(
                    self.request("resources/subscribe", json!({"uri": uri}))
                        .await["result"],
                    json!({})
                );
            }
            return Messages::of(self.bare(Method::GET)).await;
        }
        let wanted =
            json!({"notifications": {"toolsListChanged": true, "resourceSubscriptions": uris}});
        let mut stream = self.start("subscriptions/listen", wanted).await;
        assert_eq!(
            stream.next().await["method"],
            "notifications/subscriptions/acknowledged"
        );
        stream
    }
}

impl Messages {
    async fn of(request: RequestBuilder) -> Self {
        let response = request.send().await.unwrap();
        match response.headers()["content-type"] == "text/event-stream" {
            true => Self(Ok(Events::new(response, &Default::default()))),
            false => Self(Err(Some(response.text().await.unwrap()))),
        }
    }

    /// Null at the end.
    pub async fn next(&mut self) -> Value {
        let text = match &mut self.0 {
            Ok(events) => tokio::time::timeout(std::time::Duration::from_secs(45), events.next())
                .await
                .unwrap()
                .ok()
                .and_then(|event| event.data),
            Err(only) => only.take(),
        };
        text.map(|text| serde_json::from_str(&text).unwrap())
            .unwrap_or_default()
    }

    pub async fn reply(&mut self) -> Value {
        loop {
            let message = self.next().await;
            if message.get("method").is_none() {
                return message;
            }
        }
    }
}

#[track_caller]
pub fn text_of(reply: &Value) -> String {
    let text = reply["result"]["content"][0]["text"]
        .as_str()
        .or(reply["error"]["message"].as_str());
    text.unwrap_or_else(|| panic!("no text in {reply}"))
        .to_owned()
}

/// A console in front of the testkit on each transport and in each era. Each name is also its tools' prefix.
pub struct EveryKind {
    pub app: TestApp,
    _kits: Vec<HttpKit>,
}

impl EveryKind {
    pub const PREFIXES: [&str; 5] = ["stdio_", "modern_stdio_", "http_", "modern_http_", "sse_"];

    pub async fn start(head: &str) -> Self {
        let (mut config, mut kits) = (head.to_owned(), Vec::new());
        for prefix in Self::PREFIXES {
            let script = json!({"prefix": prefix, "modern": prefix.starts_with("modern")});
            if prefix.contains("stdio") {
                config += &local(prefix, script);
                continue;
            }
            let kit = HttpKit::start(script);
            config += &if prefix == "sse_" {
                remote(prefix, "sse", &kit.url("/sse"))
            } else {
                remote(prefix, "streamable_http", &kit.url("/mcp"))
            };
            kits.push(kit);
        }
        let app = TestApp::start(&config);
        app.all_connected().await;
        Self { app, _kits: kits }
    }
}
