//! Takes each message, and finds what answers it.

use std::sync::Arc;

use serde_json::{Value, json};
use tokio::task::AbortHandle;

use crate::server::{
    Answer, Context, MODERN, Out, SUBSCRIPTION, Server, Stop, error, notification,
};
use crate::{conformance, tools};

impl Server {
    /// Returns the task that answers, if the message is a request.
    pub fn receive(
        self: &Arc<Self>,
        message: &Value,
        headers: Value,
        out: Out,
    ) -> Option<AbortHandle> {
        let id = message["id"].clone();
        let params = message["params"].clone();
        let Some(method) = message["method"].as_str().map(str::to_owned) else {
            let _ = self
                .asked
                .lock()
                .remove(&id.to_string())?
                .send(message.clone());
            return None;
        };
        self.heard.lock().push(method.clone());
        match (method.as_str(), self.script.on_probe.as_str()) {
            ("server/discover", "exit") => std::process::exit(3),
            ("server/discover", "ignore") => return None,
            ("notifications/cancelled", _) => self
                .running
                .lock()
                .remove(&params["requestId"].to_string())?
                .abort(),
            _ => {}
        }
        if id.is_null() || self.script.ignores.contains(&method) {
            return None;
        }
        if method == "subscriptions/listen" && self.script.modern {
            let params =
                json!({"_meta": {SUBSCRIPTION: id}, "notifications": params["notifications"]});
            let _ = out.send(notification(
                "notifications/subscriptions/acknowledged",
                &params,
            ));
            self.listeners.lock().push((out, message.clone()));
            return None;
        }
        let key = id.to_string();
        let context = Context {
            server: self.clone(),
            params,
            headers,
            out,
        };
        let task = tokio::spawn(async move {
            let body = match context.answer(&method).await {
                Ok(result) => format!("\"result\":{}", context.completed(result, &method)),
                Err(Stop::InputRequired(result)) => {
                    context.server.questions.lock().push(id.clone());
                    format!("\"result\":{result}")
                }
                Err(Stop::Raw(result)) => format!("\"result\":{result}"),
                Err(Stop::Error(error)) => format!("\"error\":{error}"),
            };
            context.server.running.lock().remove(&id.to_string());
            let id = if context.server.script.quotes_ids {
                json!(id.to_string())
            } else {
                id
            };
            let _ = context
                .out
                .send(format!("{{\"jsonrpc\":\"2.0\",\"id\":{id},{body}}}"));
        });
        self.running.lock().insert(key, task.abort_handle());
        Some(task.abort_handle())
    }
}

impl Context {
    async fn answer(&self, method: &str) -> Answer {
        let server = &self.server;
        let script = &self.server.script;
        let info = json!({"name": "testkit", "version": "1.0.0"});
        let mut capabilities = json!({"tools": {"listChanged": true}, "logging": {}});
        if script.conformance {
            capabilities["prompts"] = json!({"listChanged": true});
            capabilities["resources"] = json!({"subscribe": true, "listChanged": true});
            capabilities["completions"] = json!({});
        }
        for (name, capability) in &script.capabilities {
            capabilities[name] = capability.clone();
        }
        if let Some(result) = script.results.get(method) {
            return Ok(result.clone());
        }
        let instructions = script.instructions.as_deref().unwrap_or("For tests.");
        let is_modern = script.modern && !(script.initializes && method == "initialize");
        if is_modern && self.params["_meta"]["io.modelcontextprotocol/protocolVersion"] != MODERN {
            return Err(error(-32602, "this server speaks only 2026-07-28"));
        }
        let uri = || self.params["uri"].as_str().unwrap_or_default().to_owned();
        match (method, is_modern) {
            ("server/discover", true) => {
                let meta = json!({"io.modelcontextprotocol/serverInfo": info});
                Ok(
                    json!({"supportedVersions": [MODERN], "capabilities": capabilities, "_meta": meta, "instructions": instructions}),
                )
            }
            ("initialize", false) => {
                *server.client.lock() = self.params.clone();
                let version = &self.params["protocolVersion"];
                Ok(
                    json!({"protocolVersion": version, "capabilities": capabilities, "serverInfo": info, "instructions": instructions}),
                )
            }
            ("ping" | "logging/setLevel", false) => Ok(json!({})),
            ("resources/subscribe" | "resources/unsubscribe", false) => {
                let mut subscribed = server.subscribed.lock();
                subscribed.remove(&uri());
                subscribed.extend((method == "resources/subscribe").then(uri));
                Ok(json!({}))
            }
            ("tools/list", _) => Ok(self.page(tools::list(server))),
            ("tools/call", _) => tools::call(self).await,
            _ if script.conformance => conformance::answer(self, method).await,
            _ => Err(error(-32601, "Method not found")),
        }
    }

    fn page(&self, tools: Vec<Value>) -> Value {
        let script = &self.server.script;
        let start = self.params["cursor"]
            .as_str()
            .and_then(|cursor| cursor.parse().ok())
            .unwrap_or(0);
        let end = script
            .page_size
            .map_or(tools.len(), |size| tools.len().min(start + size));
        let mut page = json!({"tools": tools[start..end]});
        if end < tools.len() || script.repeat_cursor {
            page["nextCursor"] = (end % tools.len()).to_string().into();
        }
        page
    }

    fn completed(&self, mut result: Value, method: &str) -> Value {
        if self.server.script.modern {
            result["resultType"] = "complete".into();
            if method.ends_with("/list") || matches!(method, "resources/read" | "server/discover") {
                result["ttlMs"] = 0.into();
                result["cacheScope"] = "private".into();
            }
        }
        result
    }
}
