//! A client's connection, which counts against whoever has last used it.

use std::net::SocketAddr;

use budget::{Account, Held, Resource};
use model::api::Failure;
use parking_lot::Mutex;

pub struct Connection {
    pub peer: SocketAddr,
    held: Mutex<Option<Held>>,
}

impl Connection {
    pub fn new(peer: SocketAddr) -> Self {
        Self {
            peer,
            held: Mutex::default(),
        }
    }

    /// Whether no request on it has been admitted yet.
    pub fn is_stranger(&self) -> bool {
        self.held.lock().is_none()
    }

    pub(crate) fn count_against(&self, account: &Account) -> Result<(), Failure> {
        let mut held = self.held.lock();
        if !held.as_ref().is_some_and(|held| held.is_of(account)) {
            let taken = account.take(Resource::ClientSockets, 1);
            *held = Some(taken.map_err(|reason| Failure::new(429, reason))?);
        }
        Ok(())
    }
}
