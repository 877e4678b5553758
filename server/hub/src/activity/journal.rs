//! The latest calls.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use model::api::{CallRecord, Outcome};
use model::{Choice, Message};
use parking_lot::Mutex;

use crate::principal::Principal;

const MOST_CALLS: usize = 5000;

#[derive(Default)]
pub struct Journal {
    calls: Mutex<VecDeque<Call>>,
    keeps_payloads: AtomicBool,
}

pub struct Call {
    pub at: u64,
    pub principal: Principal,
    /// A call that was refused, or that the console answered itself, has no service.
    pub service: Option<Arc<str>>,
    pub tool: Arc<str>,
    pub micros: u64,
    pub outcome: Outcome,
    pub details: Option<Box<Details>>,
}

#[derive(Clone, Default)]
pub struct Details {
    pub reason: Option<Message>,
    pub arguments: Option<String>,
    pub result: Option<String>,
}

pub struct CallFilter<'a> {
    pub service: Option<&'a str>,
    pub key: Option<&'a str>,
    pub outcome: Option<&'a str>,
    /// This is a part of the tool's name, in lower case.
    pub tool: &'a str,
    pub limit: usize,
}

impl Journal {
    pub fn add(&self, call: Call) {
        let mut calls = self.calls.lock();
        calls.truncate(MOST_CALLS - 1);
        calls.push_front(call);
    }

    /// Returns the matching calls, newest first.
    pub fn recent(&self, filter: &CallFilter<'_>) -> Vec<CallRecord> {
        let calls = self.calls.lock();
        let matching = calls.iter().filter(|call| filter.matches(call));
        matching.take(filter.limit).map(Call::to_record).collect()
    }

    pub fn keeps_payloads(&self) -> bool {
        self.keeps_payloads.load(Relaxed)
    }

    /// Switching it off also forgets what was kept.
    pub fn keep_payloads(&self, on: bool) {
        let was_on = self.keeps_payloads.swap(on, Relaxed);
        if on || !was_on {
            return;
        }
        for call in self.calls.lock().iter_mut() {
            if let Some(details) = &mut call.details {
                details.arguments = None;
                details.result = None;
            }
        }
    }
}

impl CallFilter<'_> {
    fn matches(&self, call: &Call) -> bool {
        let service = call.service.as_deref();
        self.service.is_none_or(|name| service == Some(name))
            && self.key.is_none_or(|key| call.principal.label() == key)
            && self.outcome.is_none_or(|word| call.outcome.word() == word)
            && call.tool.to_lowercase().contains(self.tool)
    }
}

impl Call {
    fn to_record(&self) -> CallRecord {
        let details = self.details.clone().unwrap_or_default();
        CallRecord {
            at: self.at,
            key: self.principal.label().to_owned(),
            service: self.service.as_deref().unwrap_or_default().to_owned(),
            tool: self.tool.to_string(),
            micros: self.micros,
            outcome: self.outcome,
            reason: details.reason,
            arguments: details.arguments,
            result: details.result,
        }
    }
}
