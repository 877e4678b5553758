//! The last stage: every call is recorded, however it ends.

use std::sync::Arc;
use std::time::Instant;

use model::api::{EntryKind, Outcome};
use model::secret::{HIDDEN, Place, hide};
use model::{Code, Message, now_ms};
use protocol::{Json, Method, Object};
use record::{Details, Entry};

use super::exchange::CallError;
use super::route::Route;
use crate::caller::Caller;
use crate::catalog::READ_RESULT;
use crate::hub::Hub;
use crate::log::Log;
use crate::service::Service;

const MOST_PAYLOAD_BYTES: usize = 2000;

/// This leaves room for the longest secret to reach over the cut.
const LOOKED_AT_BYTES: usize = 256 << 10;
const MOST_REASON_BYTES: usize = 300;

/// Of a name or URI that an agent gives, this much is repeated and recorded.
pub const MOST_NAME_BYTES: usize = 200;

/// A call in progress. If it is dropped unfinished, the call was cancelled.
pub struct Recording {
    hub: Arc<Hub>,
    service: Option<Arc<Service>>,
    began: Instant,
    entry: Entry,
}

impl Recording {
    pub fn start(
        hub: &Arc<Hub>,
        route: &Route<'_>,
        method: &Method,
        params: &Object,
        caller: &Caller,
    ) -> Self {
        let mut recording = Self::unrouted(hub, method, caller);
        recording.service = route.service().cloned();
        recording.entry.service = route.service().map(|service| service.name.clone());
        recording.entry.name = Some(match route {
            Route::Tool(entry) | Route::Prompt(entry) if *method != Method::Complete => {
                recording.entry.own_name = Some(entry.item.key.clone());
                entry.name.clone()
            }
            Route::Own(name) => {
                recording.entry.kind = if *name == READ_RESULT {
                    EntryKind::Tool
                } else {
                    EntryKind::Search
                };
                (*name).into()
            }
            _ if *method == Method::ReadResource => {
                recording.shown_name(&params.text("uri").unwrap_or_default())
            }
            _ => method.as_str().into(),
        });
        if let Some(arguments) = params.get("arguments")
            && let Some(excerpt) = recording.payload(arguments)
        {
            recording.details().arguments = Some(excerpt);
        }
        recording
    }

    /// For a name that no service has.
    pub fn unknown(hub: &Arc<Hub>, method: &Method, name: &str, caller: &Caller) -> Self {
        let mut recording = Self::unrouted(hub, method, caller);
        recording.entry.name = Some(recording.shown_name(name));
        recording
    }

    fn unrouted(hub: &Arc<Hub>, method: &Method, caller: &Caller) -> Self {
        let kind = match method {
            Method::CallTool => EntryKind::Tool,
            Method::GetPrompt => EntryKind::Prompt,
            Method::ReadResource => EntryKind::Resource,
            _ => EntryKind::Request,
        };
        Self {
            hub: hub.clone(),
            service: None,
            began: Instant::now(),
            entry: Entry {
                kind,
                key: Some(caller.label()),
                outcome: Outcome::Cancelled,
                ..Entry::default()
            },
        }
    }

    /// The span has names only, and never an argument or a result.
    pub fn span(&self) -> tracing::Span {
        let is_uri = self.entry.kind == EntryKind::Resource;
        tracing::debug_span!(
            "call",
            principal = self.entry.key.as_deref(),
            service = self.entry.service.as_deref(),
            subject = self.entry.name.as_deref().filter(|_| !is_uri)
        )
    }

    pub fn refuse(mut self, reason: Message) {
        self.entry.outcome = Outcome::Refused;
        self.details().reason = Some(reason);
    }

    pub fn finish(mut self, outcome: &Result<Json, CallError>) {
        match outcome {
            Ok(result) if result.has_true("isError") => self.note_error(result, first_text(result)),
            Ok(result) => {
                self.entry.outcome = Outcome::Ok;
                self.note_result(result);
            }
            Err(CallError::Rpc(error)) => self.note_error(error.json(), error.message()),
            Err(CallError::Failed(reason)) => {
                self.entry.outcome = Outcome::Failed;
                self.details().reason = Some(reason.clone());
            }
            Err(CallError::NotOffered(reason) | CallError::Refused(reason)) => {
                self.refuse(reason.clone())
            }
        }
    }

    fn note_error(&mut self, result: &Json, said: Option<String>) {
        self.entry.outcome = Outcome::ToolError;
        let reason = match said {
            Some(said) => Code::ToolSaid.with(
                "answer",
                without_url_secrets(&self.excerpt(said.trim(), MOST_REASON_BYTES)),
            ),
            None => Code::ToolSaidNothing.into(),
        };
        self.details().reason = Some(reason);
        self.note_result(result);
    }

    fn note_result(&mut self, result: &Json) {
        if let Some(excerpt) = self.payload(result) {
            self.details().result = Some(excerpt);
        }
    }

    fn details(&mut self) -> &mut Details {
        self.entry.details.get_or_insert_default()
    }

    fn payload(&self, payload: &Json) -> Option<String> {
        let is_kept = self.hub.record().keeps_payloads();
        let start = || {
            String::from_utf8_lossy(
                &payload.as_bytes()[..payload.as_bytes().len().min(LOOKED_AT_BYTES)],
            )
        };
        is_kept.then(|| self.excerpt(&start(), MOST_PAYLOAD_BYTES))
    }

    fn shown_name(&self, name: &str) -> Arc<str> {
        without_url_secrets(&self.excerpt(name, MOST_NAME_BYTES)).into()
    }

    fn excerpt(&self, text: &str, most_bytes: usize) -> String {
        match &self.service {
            Some(service) => service.log.excerpt(text, most_bytes),
            None => Log::default().excerpt(text, most_bytes),
        }
    }
}

impl Drop for Recording {
    fn drop(&mut self) {
        let entry = Entry {
            at: now_ms(),
            micros: self.began.elapsed().as_micros() as u64,
            ..std::mem::take(&mut self.entry)
        };
        tracing::debug!(outcome = ?entry.outcome, micros = entry.micros, "the call has ended");
        if let Some(service) = &self.service {
            service.usage.lock().count(entry.outcome, entry.micros);
        }
        self.hub.record().add(entry);
    }
}

/// An agent's URI may have a password or a token in it, and an error may repeat that.
fn without_url_secrets(text: &str) -> String {
    let masked = |word: &str| {
        if !word.contains("://") {
            return word.to_owned();
        }
        let url = word.trim_end();
        hide(url, Place::Url, &mut |_| HIDDEN.into()) + &word[url.len()..]
    };
    text.split_inclusive(char::is_whitespace)
        .map(masked)
        .collect()
}

fn first_text(result: &Json) -> Option<String> {
    let content = result.object()?.get("content")?.first_items(8)?;
    content.iter().find_map(|item| item.object()?.text("text"))
}
