//! The last stage: every call is recorded, however it ends.

use std::sync::Arc;
use std::time::Instant;

use model::api::Outcome;
use protocol::{Json, Object};

use super::exchange::CallError;
use crate::activity::{Call, Details};
use crate::hub::Hub;
use crate::log::Log;
use crate::principal::Principal;
use crate::service::Service;
use model::now_ms;

const MOST_PAYLOAD_BYTES: usize = 2000;

/// A call in progress. If it is dropped unfinished, the call was cancelled.
pub struct Recording {
    hub: Arc<Hub>,
    service: Option<Arc<Service>>,
    principal: Principal,
    subject: Arc<str>,
    began: Instant,
    outcome: Outcome,
    details: Option<Box<Details>>,
}

impl Recording {
    pub fn start(
        hub: &Arc<Hub>,
        service: Option<&Arc<Service>>,
        subject: Arc<str>,
        principal: &Principal,
    ) -> Self {
        Self {
            hub: hub.clone(),
            service: service.cloned(),
            principal: principal.clone(),
            subject,
            began: Instant::now(),
            outcome: Outcome::Cancelled,
            details: None,
        }
    }

    pub fn note_arguments(&mut self, params: &Object) {
        if let Some(arguments) = params.get("arguments")
            && let Some(excerpt) = self.excerpt(arguments)
        {
            self.details().arguments = Some(excerpt);
        }
    }

    pub fn finish(mut self, outcome: &Result<Json, CallError>) {
        self.outcome = match outcome {
            Ok(result) if result.has_true("isError") => Outcome::ToolError,
            Ok(_) => Outcome::Ok,
            Err(CallError::Rpc(_)) => Outcome::ToolError,
            Err(CallError::Failed(_)) => Outcome::Failed,
            Err(CallError::NotOffered(_) | CallError::Refused(_)) => Outcome::Refused,
        };
        match outcome {
            Ok(result) => self.note_result(result),
            Err(CallError::Rpc(error)) => self.note_result(error.json()),
            Err(
                CallError::Failed(reason)
                | CallError::NotOffered(reason)
                | CallError::Refused(reason),
            ) => {
                self.details().reason = Some(reason.clone());
            }
        }
    }

    fn note_result(&mut self, result: &Json) {
        if let Some(excerpt) = self.excerpt(result) {
            self.details().result = Some(excerpt);
        }
    }

    fn details(&mut self) -> &mut Details {
        self.details.get_or_insert_default()
    }

    fn excerpt(&self, payload: &Json) -> Option<String> {
        if !self.hub.journal.keeps_payloads() {
            return None;
        }
        let text = payload.to_string();
        Some(match &self.service {
            Some(service) => service.log.excerpt(&text, MOST_PAYLOAD_BYTES),
            None => Log::default().excerpt(&text, MOST_PAYLOAD_BYTES),
        })
    }
}

impl Drop for Recording {
    fn drop(&mut self) {
        let call = Call {
            at: now_ms(),
            principal: self.principal.clone(),
            service: self.service.as_ref().map(|service| service.name.clone()),
            tool: self.subject.clone(),
            micros: self.began.elapsed().as_micros() as u64,
            outcome: self.outcome,
            details: self.details.take(),
        };
        tracing::debug!(outcome = ?call.outcome, micros = call.micros, "the call has ended");
        if let Some(service) = &self.service {
            service.usage.lock().count(&call);
        }
        self.hub.journal.add(call);
    }
}
