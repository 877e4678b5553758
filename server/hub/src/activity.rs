//! The record of calls: the latest ones, and counts for each service. It is kept in memory only.

use std::collections::VecDeque;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering::Relaxed};
use std::time::Instant;

use model::api::{CallRecord, Minute, Outcome};
use model::{Choice, Message};
use parking_lot::Mutex;

use crate::protocol::{Json, Object};
use crate::{CallError, Caller, Hub, Service, now_ms};

const MOST_CALLS: usize = 5000;
const MOST_PAYLOAD_BYTES: usize = 2000;
const MINUTES: usize = 60;

/// In microseconds.
pub const DURATION_BOUNDS: [u64; 7] = [
    1_000, 10_000, 100_000, 500_000, 2_000_000, 10_000_000, 60_000_000,
];

#[derive(Default)]
pub struct Journal {
    calls: Mutex<VecDeque<Call>>,
    keeps_payloads: AtomicBool,
}

#[derive(Clone)]
struct Call {
    at: u64,
    key: Arc<str>,
    service: Option<Arc<str>>,
    tool: Arc<str>,
    micros: u64,
    outcome: Outcome,
    details: Option<Box<Details>>,
}

#[derive(Clone, Default)]
struct Details {
    reason: Option<Message>,
    arguments: Option<String>,
    result: Option<String>,
}

/// One service's counts since the console started.
#[derive(Clone, Default)]
pub struct Usage {
    /// Indexed by [`Outcome`].
    pub outcomes: [u64; 5],
    /// The calls that took up to each of [`DURATION_BOUNDS`], and longer than the one before.
    pub durations: [u64; DURATION_BOUNDS.len()],
    pub micros: u64,
    /// Only those with calls, by their number since 1970.
    minutes: VecDeque<(u64, Minute)>,
}

pub struct CallFilter<'a> {
    pub service: Option<&'a str>,
    pub key: Option<&'a str>,
    pub outcome: Option<&'a str>,
    /// A part of the tool's name, in lower case.
    pub tool: &'a str,
    pub limit: usize,
}

/// A call in progress. If it is dropped unfinished, the call was cancelled.
pub struct Recording {
    hub: Arc<Hub>,
    service: Option<Arc<Service>>,
    began: Instant,
    call: Call,
}

impl Recording {
    pub fn start(
        hub: &Arc<Hub>,
        service: Option<&Arc<Service>>,
        tool: Arc<str>,
        caller: &Caller,
        params: &Object,
    ) -> Self {
        let (key, name) = (
            caller.label.clone(),
            service.map(|service| service.name.clone()),
        );
        let call = Call {
            at: 0,
            key,
            service: name,
            tool,
            micros: 0,
            outcome: Outcome::Cancelled,
            details: None,
        };
        let mut recording = Self {
            hub: hub.clone(),
            service: service.cloned(),
            began: Instant::now(),
            call,
        };
        if let Some(arguments) = params
            .get("arguments")
            .and_then(|arguments| recording.excerpt(arguments))
        {
            recording.details().arguments = Some(arguments);
        }
        recording
    }

    pub fn finish(mut self, outcome: &Result<Json, CallError>) {
        let (outcome, payload, reason) = match outcome {
            Ok(result) if result.has_true("isError") => (Outcome::ToolError, Some(result), None),
            Ok(result) => (Outcome::Ok, Some(result), None),
            Err(CallError::Rpc(error)) => (Outcome::ToolError, Some(error), None),
            Err(CallError::Failed(reason)) => (Outcome::Failed, None, Some(reason)),
            Err(CallError::NotOffered(reason)) => (Outcome::Refused, None, Some(reason)),
        };
        self.call.outcome = outcome;
        if let Some(result) = payload.and_then(|payload| self.excerpt(payload)) {
            self.details().result = Some(result);
        }
        if reason.is_some() {
            self.details().reason = reason.cloned();
        }
    }

    fn details(&mut self) -> &mut Details {
        self.call.details.get_or_insert_default()
    }

    fn excerpt(&self, payload: &Json) -> Option<String> {
        let service = self
            .service
            .as_ref()
            .filter(|_| self.hub.journal.keeps_payloads.load(Relaxed))?;
        Some(
            service
                .log
                .excerpt(&payload.to_string(), MOST_PAYLOAD_BYTES),
        )
    }
}

impl Drop for Recording {
    fn drop(&mut self) {
        let (micros, details) = (
            self.began.elapsed().as_micros() as u64,
            self.call.details.take(),
        );
        let call = Call {
            at: now_ms(),
            micros,
            details,
            ..self.call.clone()
        };
        self.service
            .iter()
            .for_each(|service| service.usage.lock().count(&call));
        let mut calls = self.hub.journal.calls.lock();
        calls.truncate(MOST_CALLS - 1);
        calls.push_front(call);
    }
}

impl Journal {
    /// Switching it off also forgets what was kept.
    pub fn keep_payloads(&self, on: bool) {
        if self.keeps_payloads.swap(on, Relaxed) && !on {
            for details in self
                .calls
                .lock()
                .iter_mut()
                .filter_map(|call| call.details.as_mut())
            {
                (details.arguments, details.result) = (None, None);
            }
        }
    }
}

impl Hub {
    /// Newest first.
    pub fn recent_calls(&self, filter: &CallFilter<'_>) -> Vec<CallRecord> {
        let wanted = |call: &&Call| {
            filter
                .service
                .is_none_or(|service| call.service.as_deref() == Some(service))
                && filter.key.is_none_or(|key| *call.key == *key)
                && filter
                    .outcome
                    .is_none_or(|outcome| call.outcome.word() == outcome)
                && call.tool.to_lowercase().contains(filter.tool)
        };
        let record = |call: &Call| {
            let Details {
                reason,
                arguments,
                result,
            } = *call.details.clone().unwrap_or_default();
            let Call {
                at,
                micros,
                outcome,
                ..
            } = *call;
            let (key, tool) = (call.key.to_string(), call.tool.to_string());
            let service = call.service.as_deref().unwrap_or_default().to_owned();
            CallRecord {
                at,
                key,
                service,
                tool,
                micros,
                outcome,
                reason,
                arguments,
                result,
            }
        };
        self.journal
            .calls
            .lock()
            .iter()
            .filter(wanted)
            .take(filter.limit)
            .map(record)
            .collect()
    }
}

impl Usage {
    /// The sum over these services for each minute of the last hour, oldest first.
    pub fn last_hour<'s>(services: impl IntoIterator<Item = &'s Arc<Service>>) -> Vec<Minute> {
        let (mut hour, now) = (vec![Minute::default(); MINUTES], now_ms() / 60_000);
        for service in services {
            for (number, minute) in &service.usage.lock().minutes {
                if let Some(sum) = hour.get_mut(now.saturating_sub(*number) as usize) {
                    add(sum, *minute);
                }
            }
        }
        hour.reverse();
        hour
    }

    fn count(&mut self, call: &Call) {
        self.outcomes[call.outcome as usize] += 1;
        self.micros += call.micros;
        if let Some(bucket) = DURATION_BOUNDS
            .iter()
            .position(|bound| call.micros <= *bound)
        {
            self.durations[bucket] += 1;
        }
        let (number, one) = (
            call.at / 60_000,
            Minute {
                calls: 1,
                errors: call.outcome.is_error().into(),
                micros: call.micros,
            },
        );
        match self.minutes.front_mut() {
            Some((latest, sum)) if *latest == number => add(sum, one),
            _ => {
                self.minutes.truncate(MINUTES - 1);
                self.minutes.push_front((number, one));
            }
        }
    }
}

fn add(sum: &mut Minute, more: Minute) {
    *sum = Minute {
        calls: sum.calls + more.calls,
        errors: sum.errors + more.errors,
        micros: sum.micros + more.micros,
    };
}
