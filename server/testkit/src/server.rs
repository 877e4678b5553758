//! The protocol, on any transport.

use std::collections::{HashMap, HashSet};
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::sync::{mpsc, oneshot};
use tokio::task::AbortHandle;

use crate::script::Script;

pub const MODERN: &str = "2026-07-28";
pub const SUBSCRIPTION: &str = "io.modelcontextprotocol/subscriptionId";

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
    pub running: Mutex<HashMap<String, AbortHandle>>,
    pub asked: Mutex<HashMap<String, oneshot::Sender<Value>>>,
    /// The ids under which it has asked for input, as a cancellation would name them.
    pub questions: Mutex<Vec<Value>>,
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
            if let Some(state) = state {
                result["requestState"] = state.into();
            }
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
}

pub fn notification(method: &str, params: &Value) -> String {
    json!({"jsonrpc": "2.0", "method": method, "params": params}).to_string()
}
