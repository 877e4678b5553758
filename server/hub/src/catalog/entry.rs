//! One tool, prompt or resource under the name that agents see.

use std::sync::Arc;

use model::{Code, Decision, Message};
use protocol::{Era, Item, Json};

use super::presets::Presets;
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
    /// What the rules of the key and its groups say, unless they just allow it.
    pub(super) ruling: Option<Arc<Decision>>,
    pub presets: Option<Arc<Presets>>,
    pub(super) obstacle: Option<Obstacle>,
}

/// What keeps an entry from being listed.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Obstacle {
    Conflict,
    Filter,
    Rule,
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
            Obstacle::Rule => match self.ruling.as_deref()? {
                Decision::Deny(reason) => reason.clone(),
                Decision::Allow | Decision::Ask(_) => return None,
            },
            Obstacle::Withheld => Code::ToolWithheld.into(),
            Obstacle::Unapproved => Code::ToolUnapproved.into(),
            Obstacle::ServiceDown => match self.service.status().reason.clone() {
                Some(cause) => Code::ToolServiceDown.with_message("cause", cause),
                None => Code::ToolServiceDown.into(),
            },
        })
    }

    /// Says why a call of it waits for an admin.
    pub fn why_asks(&self) -> Option<&Message> {
        match self.ruling.as_deref()? {
            Decision::Ask(reason) => Some(reason),
            Decision::Allow | Decision::Deny(_) => None,
        }
    }

    pub fn definition(&self, era: Era) -> Json {
        let definition = self.item.definition_for(&self.name, era);
        match &self.presets {
            Some(presets) => presets.without_them(&definition),
            None => definition,
        }
    }
}
