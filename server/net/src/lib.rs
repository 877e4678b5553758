//! HTTP for every crate that calls out: clients that keep credentials to their origin, bounded
//! bodies, and failures in words that a person can act on.

mod address;
mod body;
mod client;
mod guard;
mod large;
mod trust;

pub use address::{Reach, host_and_port, is_loopback, is_secure, shown};
pub use body::{Events, read_body, read_chunks};
pub use client::*;
pub use guard::Guard;
pub use large::{LARGE_BYTES, Turns, freed_aside, sized_work};
use model::Message;
pub use trust::Trust;

/// The limit on any one message, from a service or a client.
pub const MOST_MESSAGE_MIB: usize = 64;
pub const MOST_MESSAGE_BYTES: usize = MOST_MESSAGE_MIB << 20;

/// A request got no reply.
#[derive(Clone, Debug)]
pub struct Fault {
    pub reason: Message,
    /// The service may have acted on it, so it must never be sent again.
    pub may_have_run: bool,
}

impl Fault {
    pub fn unsent(reason: impl Into<Message>) -> Self {
        Self {
            reason: reason.into(),
            may_have_run: false,
        }
    }

    pub fn unknown(reason: impl Into<Message>) -> Self {
        Self {
            reason: reason.into(),
            may_have_run: true,
        }
    }
}
