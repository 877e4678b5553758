//! One call, or one event.

use std::sync::Arc;

use model::api::{EntryKind, Outcome};
use model::{Message, now_ms};

#[derive(Default)]
pub struct Entry {
    /// When it ended.
    pub at: u64,
    pub kind: EntryKind,
    /// The client key, or for an event the person.
    pub key: Option<Arc<str>>,
    pub service: Option<Arc<str>>,
    /// As the agent called it.
    pub name: Option<Arc<str>>,
    /// As the service calls it. This stays the same when a tool gets a prefix or a new name.
    pub own_name: Option<Arc<str>>,
    pub micros: u64,
    pub outcome: Outcome,
    pub details: Option<Box<Details>>,
}

#[derive(Default)]
pub struct Details {
    pub reason: Option<Message>,
    /// This and `result` may be private, and so never reach the disk.
    pub arguments: Option<String>,
    pub result: Option<String>,
}

impl Entry {
    pub fn event(kind: EntryKind, outcome: Outcome, what: impl Into<Message>) -> Self {
        let details = Details {
            reason: Some(what.into()),
            ..Details::default()
        };
        Self {
            at: now_ms(),
            kind,
            outcome,
            details: Some(Box::new(details)),
            ..Self::default()
        }
    }

    #[must_use]
    pub fn by(self, who: &str) -> Self {
        Self {
            key: Some(who.into()),
            ..self
        }
    }

    #[must_use]
    pub fn about(self, service: &str) -> Self {
        Self {
            service: Some(service.into()),
            ..self
        }
    }

    /// Roughly what it takes in memory.
    pub(crate) fn size(&self) -> usize {
        let Some(details) = &self.details else {
            return size_of::<Self>();
        };
        let reason = details.reason.iter().flat_map(|one| one.params.values());
        let texts = reason.chain(&details.arguments).chain(&details.result);
        size_of::<Self>() + 1024 + texts.map(String::len).sum::<usize>()
    }
}

/// The database has an empty text where an entry has none.
pub(crate) fn text(field: &Option<Arc<str>>) -> &str {
    field.as_deref().unwrap_or_default()
}
