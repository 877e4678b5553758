//! Which service a request means.

use config::Snapshot;
use model::api::Failure;
use model::{Address, Code, Config, Identity};

use super::Console;

/// Disabled services may be nameless or share a name, and then a name alone does not tell.
#[derive(Clone)]
pub enum Pick {
    Name(String),
    /// A name with the entry's fingerprint, which holds wherever the entry has moved to.
    Entry(Address),
    /// A position in the file, which holds only at a known revision.
    Index(usize),
}

impl Console {
    pub(super) fn position(&self, pick: &Pick, now: &Snapshot) -> Result<usize, Failure> {
        let missing = |name: &str| Failure::new(404, Code::NoSuchService.with("name", name));
        match pick {
            Pick::Name(name) => {
                let key = name.trim();
                let positions: Vec<_> = named(&now.config, key).collect();
                match positions[..] {
                    [index] if !key.is_empty() => Ok(index),
                    [] => Err(missing(name)),
                    _ => Err(Failure::new(409, Code::AmbiguousService.with("name", name))),
                }
            }
            Pick::Entry(address) => {
                let gone = || Failure::new(404, Code::ServiceGone.with("name", &address.name));
                address.position(&self.identities(now)).ok_or_else(gone)
            }
            Pick::Index(index) if *index < now.config.services.len() => Ok(*index),
            Pick::Index(index) => Err(missing(&format!("#{index}"))),
        }
    }

    fn identities(&self, now: &Snapshot) -> Vec<Identity> {
        let entries = now
            .config
            .services
            .iter()
            .zip(self.masker.fingerprints(now));
        entries
            .map(|(service, fingerprint)| Identity {
                name: service.key().into(),
                fingerprint: fingerprint.clone(),
            })
            .collect()
    }
}

/// The positions of the services that have this name.
pub(super) fn named<'c>(config: &'c Config, name: &'c str) -> impl Iterator<Item = usize> {
    config
        .services
        .iter()
        .enumerate()
        .filter(move |(_, service)| service.key() == name)
        .map(|(index, _)| index)
}
