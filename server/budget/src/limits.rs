//! How much there is of each resource, and how much of it one owner may have.

use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};

use model::{Code, Message};

const MIB: usize = 1 << 20;

/// The console's own files need these, whatever else is open.
const OWN_DESCRIPTORS: usize = 40;

static DESCRIPTORS: AtomicUsize = AtomicUsize::new(32_768);

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Resource {
    /// The bytes of messages that are being read, relayed or written.
    Messages,
    /// The bytes that a local service has not read yet.
    Unsent,
    /// The bytes of the definitions that a service lists.
    Lists,
    /// The bytes of notifications that wait for a client's stream.
    Notifications,
    /// The bytes that a key's sessions take.
    Sessions,
    /// The bytes that a key's subscriptions take.
    Subscriptions,
    /// The bytes of results that were cut, and that a key may still page through.
    Results,
    /// A key's calls, or a service's requests, that wait for an answer.
    Calls,
    ClientSockets,
    ServiceSockets,
    /// The descriptors that local services take.
    Pipes,
}

pub const RESOURCES: usize = Resource::Pipes as usize + 1;

pub struct Limits {
    pub total: usize,
    pub share: usize,
    /// The last eighth of the total is only for owners who have no more than this. So a few who are
    /// at their share leave the others room for ordinary use.
    pub modest: usize,
}

/// Call it at the start, with the system's limit on open files.
pub fn set_descriptor_limit(limit: usize) {
    DESCRIPTORS.fetch_min(limit, Relaxed);
}

/// Returns how many connections may be open that have shown no key or sign-in.
pub fn most_strangers() -> usize {
    sixteenths_of_descriptors(2).min(512)
}

fn sixteenths_of_descriptors(sixteenths: usize) -> usize {
    let free = DESCRIPTORS.load(Relaxed).saturating_sub(OWN_DESCRIPTORS);
    (free * sixteenths / 16).max(8)
}

impl Resource {
    pub(crate) fn limits(self) -> Limits {
        let descriptors = |sixteenths, modest| {
            let total = sixteenths_of_descriptors(sixteenths);
            (total, total / 2, modest)
        };
        let (total, share, modest) = match self {
            Self::Messages => (512 * MIB, 192 * MIB, 2 * MIB),
            Self::Unsent => (256 * MIB, 128 * MIB, MIB),
            Self::Lists => (256 * MIB, 96 * MIB, MIB),
            Self::Notifications | Self::Sessions | Self::Subscriptions => {
                (64 * MIB, 16 * MIB, MIB / 4)
            }
            Self::Results => (256 * MIB, 64 * MIB, 2 * MIB),
            Self::Calls => (16_384, 4096, 64),
            Self::ClientSockets | Self::ServiceSockets => descriptors(3, 8),
            Self::Pipes => descriptors(8, 4),
        };
        Limits {
            total,
            share,
            modest,
        }
    }

    /// `code` says whose limit `most` is.
    pub(crate) fn refusal(self, code: Code, most: usize) -> Message {
        let (what, is_memory) = match self {
            Self::Messages => (Code::WhatMessages, true),
            Self::Unsent => (Code::WhatUnsent, true),
            Self::Lists => (Code::WhatLists, true),
            Self::Notifications => (Code::WhatNotifications, true),
            Self::Sessions => (Code::WhatSessions, true),
            Self::Subscriptions => (Code::WhatSubscriptions, true),
            Self::Results => (Code::WhatResults, true),
            Self::Calls => (Code::WhatCalls, false),
            Self::ClientSockets | Self::ServiceSockets => (Code::WhatSockets, false),
            Self::Pipes => (Code::WhatPipes, false),
        };
        let refusal = code.with_message("what", what);
        match self {
            _ if is_memory => refusal.with("most", format!("{} MiB", most / MIB)),
            Self::Calls => refusal.with("most", most),
            _ => refusal.with("most", most).with_message(
                "advice",
                Code::RaiseOpenFiles.with("limit", DESCRIPTORS.load(Relaxed)),
            ),
        }
    }
}
