//! One tool, prompt or resource under the name that agents see.

use std::sync::Arc;

use model::{Code, Message};
use protocol::{Era, Item, Json};

use crate::service::Service;

#[derive(Clone)]
pub struct Entry {
    pub name: Arc<str>,
    pub service: Arc<Service>,
    pub item: Arc<Item>,
    /// This says who has its own name. It is then hidden, or has a prefixed name.
    pub conflict: Option<Message>,
    /// The service's filters let it through.
    pub allowed: bool,
    /// It is listed even with discovery on.
    pub always_listed: bool,
    pub(super) obstacle: Option<Obstacle>,
}

/// What keeps an entry from being listed.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Obstacle {
    Conflict,
    Filter,
    Withheld,
    Unapproved,
    ServiceDown,
}

impl Entry {
    pub fn is_listed(&self) -> bool {
        self.obstacle.is_none()
    }

    pub fn is_hidden_by_conflict(&self) -> bool {
        self.obstacle == Some(Obstacle::Conflict)
    }

    /// Says whether it may be called, though its service may be down.
    pub(crate) fn is_open(&self) -> bool {
        matches!(self.obstacle, None | Some(Obstacle::ServiceDown))
    }

    /// Says why it is not listed. This is for the admin: an agent must not learn that it exists.
    pub fn why_not_listed(&self) -> Option<Message> {
        Some(match self.obstacle? {
            Obstacle::Conflict => self.conflict.clone()?,
            Obstacle::Filter => self.service.tuning().filter.why_denied(&self.item.key),
            Obstacle::Withheld => Code::ToolWithheld.into(),
            Obstacle::Unapproved => Code::ToolUnapproved.into(),
            Obstacle::ServiceDown => match self.service.status().reason.clone() {
                Some(cause) => Code::ToolServiceDown.with_message("cause", cause),
                None => Code::ToolServiceDown.into(),
            },
        })
    }

    pub fn definition(&self, era: Era) -> Json {
        self.item.definition_for(&self.name, era)
    }
}
