//! The calls that wait for an admin, and the tools that one has allowed for an hour.

use std::collections::HashMap;
use std::sync::Arc;
use std::time::{Duration, Instant};

use indexmap::IndexMap;
use model::api::{EntryKind, Outcome, Verdict, WaitingCall};
use model::{Code, Message, now_ms};
use parking_lot::Mutex;
use protocol::Json;
use record::Entry;
use tokio::sync::oneshot;

use crate::principal::Principal;
use crate::random::random_token;
use crate::shared::Shared;

const MOST_OF_KEY: usize = 8;
const HOUR: Duration = Duration::from_secs(3600);

pub struct Waiting {
    shared: Arc<Shared>,
    calls: Mutex<IndexMap<String, Call>>,
    allowed_until: Mutex<HashMap<Subject, Instant>>,
}

/// Who calls which tool.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct Subject {
    pub principal: Principal,
    pub service: Arc<str>,
    pub tool: Arc<str>,
}

struct Call {
    subject: Subject,
    shown: WaitingCall,
    arguments: Json,
    answer: oneshot::Sender<Verdict>,
}

/// Dropping it withdraws the call.
pub struct Ticket<'w> {
    waiting: &'w Waiting,
    id: String,
    pub answer: oneshot::Receiver<Verdict>,
}

impl Waiting {
    pub(crate) fn new(shared: Arc<Shared>) -> Self {
        Self {
            shared,
            calls: Mutex::default(),
            allowed_until: Mutex::default(),
        }
    }

    pub fn calls(&self) -> Vec<WaitingCall> {
        self.calls
            .lock()
            .values()
            .map(|call| call.shown.clone())
            .collect()
    }

    pub fn arguments(&self, id: &str) -> Option<Json> {
        Some(self.calls.lock().get(id)?.arguments.clone())
    }

    /// Returns whether the call was still waiting.
    pub fn answer(&self, id: &str, verdict: Verdict, admin: &str) -> bool {
        let Some(call) = self.withdraw(id) else {
            return false;
        };
        let (outcome, what) = match verdict {
            Verdict::Once => (Outcome::Ok, Code::EventCallOnce),
            Verdict::Hour => (Outcome::Ok, Code::EventCallHour),
            Verdict::Refuse => (Outcome::Refused, Code::EventCallRefused),
        };
        let WaitingCall {
            key, service, tool, ..
        } = &call.shown;
        let event = Entry::event(
            EntryKind::Approval,
            outcome,
            what.with("name", key).with("tool", tool),
        );
        self.shared
            .options
            .record
            .add(event.by(admin).about(service));
        if verdict == Verdict::Hour {
            self.allowed_until
                .lock()
                .insert(call.subject, Instant::now() + HOUR);
        }
        call.answer.send(verdict).is_ok()
    }

    pub(crate) fn is_allowed(&self, subject: &Subject) -> bool {
        let until = self.allowed_until.lock().get(subject).copied();
        until.is_some_and(|until| Instant::now() < until)
    }

    pub(crate) fn add(
        &self,
        subject: Subject,
        reason: Message,
        arguments: Json,
        within: Duration,
    ) -> Result<Ticket<'_>, Message> {
        let mut calls = self.calls.lock();
        let own = calls
            .values()
            .filter(|call| call.subject.principal == subject.principal);
        if own.count() >= MOST_OF_KEY {
            return Err(Code::TooManyWaiting.with("most", MOST_OF_KEY));
        }
        let id = random_token();
        let shown = WaitingCall {
            id: id.clone(),
            key: subject.principal.label().to_owned(),
            service: subject.service.to_string(),
            tool: subject.tool.to_string(),
            reason: Some(reason),
            until: now_ms() + within.as_millis() as u64,
        };
        let (answer, answered) = oneshot::channel();
        calls.insert(
            id.clone(),
            Call {
                subject,
                shown,
                arguments,
                answer,
            },
        );
        self.shared.state_changed();
        Ok(Ticket {
            waiting: self,
            id,
            answer: answered,
        })
    }

    /// Ends the calls of every other key.
    pub(crate) fn keep_only(&self, is_kept: impl Fn(&Principal) -> bool) {
        self.calls
            .lock()
            .retain(|_, call| is_kept(&call.subject.principal));
    }

    pub(crate) fn end_allowances(&self) {
        self.allowed_until.lock().clear();
    }

    fn withdraw(&self, id: &str) -> Option<Call> {
        let call = self.calls.lock().shift_remove(id);
        self.shared.state_changed();
        call
    }
}

impl Drop for Ticket<'_> {
    fn drop(&mut self) {
        self.waiting.withdraw(&self.id);
    }
}
