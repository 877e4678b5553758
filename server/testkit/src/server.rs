//! The protocol, on any transport.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::sync::{mpsc, oneshot};
use tokio::task::AbortHandle;

use crate::{Script, conformance, tools};

pub const MODERN: &str = "2026-07-28";
const SUBSCRIPTION: &str = "io.modelcontextprotocol/subscriptionId";

/// Takes the text of messages to the client.
pub type Out = mpsc::UnboundedSender<String>;

#[derive(Default)]
pub struct Server {
    pub script: Script,
    pub added_tools: Mutex<Vec<Value>>,
    pub added_prompts: Mutex<Vec<Value>>,
    /// The `initialize` params.
    pub client: Mutex<Value>,
    /// The method of each message that came, and "abandoned" for each call that was cut short.
    pub heard: Mutex<Vec<String>>,
    /// Where announcements go, with the `subscriptions/listen` request if there is one.
    pub listeners: Mutex<Vec<(Out, Value)>>,
    pub subscribed: Mutex<HashSet<String>>,
    running: Mutex<HashMap<String, AbortHandle>>,
    asked: Mutex<HashMap<String, oneshot::Sender<Value>>>,
    /// The ids under which it has asked for input, as a cancellation would name them.
    questions: Mutex<Vec<Value>>,
    next_id: AtomicU64,
}

/// One request being answered.
pub struct Context {
    pub server: Arc<Server>,
    pub params: Value,
    pub headers: Value,
    pub out: Out,
}

/// Any end but an ordinary result.
pub enum Stop {
    Error(Value),
    InputRequired(Value),
    /// The exact text of a result.
    Raw(String),
}

pub type Answer = Result<Value, Stop>;

pub fn error(code: i64, message: &str) -> Stop {
    Stop::Error(json!({"code": code, "message": message}))
}

pub fn text(text: impl ToString) -> Answer {
    Ok(json!({"content": [{"type": "text", "text": text.to_string()}]}))
}

impl Server {
    pub fn new(script: Script) -> Arc<Self> {
        Arc::new(Self {
            script,
            ..Self::default()
        })
    }

    /// Returns the task that answers, if the message is a request.
    pub fn receive(
        self: &Arc<Self>,
        message: &Value,
        headers: Value,
        out: Out,
    ) -> Option<AbortHandle> {
        let (id, params) = (message["id"].clone(), message["params"].clone());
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
        if id.is_null() {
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
        let (key, context) = (
            id.to_string(),
            Context {
                server: self.clone(),
                params,
                headers,
                out,
            },
        );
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
            let _ = context
                .out
                .send(format!("{{\"jsonrpc\":\"2.0\",\"id\":{id},{body}}}"));
        });
        self.running.lock().insert(key, task.abort_handle());
        Some(task.abort_handle())
    }

    pub fn announce(&self, method: &str, params: &Value) {
        for (out, listen) in self.listeners.lock().iter() {
            let mut params = params.clone();
            let wanted = match (listen.get("id"), &params["uri"]) {
                (None, Value::String(uri)) => self.subscribed.lock().contains(uri),
                (Some(_), uri @ Value::String(_)) => {
                    listen["params"]["notifications"]["resourceSubscriptions"]
                        .as_array()
                        .is_some_and(|all| all.contains(uri))
                }
                _ => true,
            };
            if let Some(id) = listen.get("id") {
                params["_meta"] = json!({SUBSCRIPTION: id});
            }
            if wanted {
                let _ = out.send(notification(method, &params));
            }
        }
    }
}

impl Context {
    pub fn argument(&self, name: &str) -> &Value {
        &self.params["arguments"][name]
    }

    pub fn text_argument(&self, name: &str) -> &str {
        self.argument(name).as_str().unwrap_or_default()
    }

    pub fn capabilities(&self) -> Value {
        let own = self.params["_meta"].get("io.modelcontextprotocol/clientCapabilities");
        own.cloned()
            .unwrap_or_else(|| self.server.client.lock()["capabilities"].clone())
    }

    pub fn progress(&self, progress: u64, total: u64) {
        if let Some(token) = self.params["_meta"].get("progressToken") {
            let params = json!({"progressToken": token, "progress": progress, "total": total});
            let _ = self
                .out
                .send(notification("notifications/progress", &params));
        }
    }

    pub fn log(&self, level: &str, data: &str) {
        if !self.server.script.modern
            || self.params["_meta"]
                .get("io.modelcontextprotocol/logLevel")
                .is_some()
        {
            let _ = self.out.send(notification(
                "notifications/message",
                &json!({"level": level, "data": data}),
            ));
        }
    }

    /// Gets the client's answers to `{key: {method, params}}`, in the way of this era.
    pub async fn ask(&self, requests: Value, state: Option<&str>) -> Answer {
        let entries = requests.as_object().expect("requests are keyed");
        if self.server.script.modern {
            let given = &self.params["inputResponses"];
            if entries.keys().all(|key| given[key].is_object())
                && self.params["requestState"].as_str() == state
            {
                return Ok(given.clone());
            }
            let mut result = json!({"resultType": "input_required", "inputRequests": requests});
            state
                .into_iter()
                .for_each(|state| result["requestState"] = state.into());
            return Err(Stop::InputRequired(result));
        }
        let mut answers = json!({});
        for (key, request) in entries {
            let id = json!(format!("ask-{}", self.server.next_id.fetch_add(1, Relaxed)));
            let (sender, receiver) = oneshot::channel();
            self.server.questions.lock().push(id.clone());
            self.server.asked.lock().insert(id.to_string(), sender);
            let request = json!({"jsonrpc": "2.0", "id": id, "method": request["method"], "params": request["params"]});
            let _ = self.out.send(request.to_string());
            let reply = receiver.await.unwrap_or_default();
            answers[key] = reply
                .get("result")
                .cloned()
                .ok_or_else(|| Stop::Error(reply["error"].clone()))?;
        }
        Ok(answers)
    }

    /// A legacy call that asked goes on waiting, so a test sees the cancellation alone.
    pub fn cancel_questions(&self) {
        for id in self.server.questions.lock().drain(..) {
            let _ = self.out.send(notification(
                "notifications/cancelled",
                &json!({"requestId": id}),
            ));
        }
    }

    async fn answer(&self, method: &str) -> Answer {
        let (server, script) = (&self.server, &self.server.script);
        let info = json!({"name": "testkit", "version": "1.0.0"});
        let mut capabilities = json!({"tools": {"listChanged": true}, "logging": {}});
        if script.conformance {
            capabilities["prompts"] = json!({"listChanged": true});
            capabilities["resources"] = json!({"subscribe": true, "listChanged": true});
            capabilities["completions"] = json!({});
        }
        if script.modern
            && self.params["_meta"]["io.modelcontextprotocol/protocolVersion"] != MODERN
        {
            return Err(error(-32602, "this server speaks only 2026-07-28"));
        }
        let uri = || self.params["uri"].as_str().unwrap_or_default().to_owned();
        match (method, script.modern) {
            ("server/discover", true) => {
                let meta = json!({"io.modelcontextprotocol/serverInfo": info});
                Ok(
                    json!({"supportedVersions": [MODERN], "capabilities": capabilities, "_meta": meta}),
                )
            }
            ("initialize", false) => {
                *server.client.lock() = self.params.clone();
                let version = &self.params["protocolVersion"];
                Ok(
                    json!({"protocolVersion": version, "capabilities": capabilities, "serverInfo": info, "instructions": "For tests."}),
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

fn notification(method: &str, params: &Value) -> String {
    json!({"jsonrpc": "2.0", "method": method, "params": params}).to_string()
}
