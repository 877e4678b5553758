//! What MaiBot's own file has while its services are behind the console.

use crate::{Secret, Service};

/// This header marks the console's entry. MaiBot lists its tools again whenever the value changes.
pub const REVISION_HEADER: &str = "X-Tools-Revision";

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Routing {
    /// These are the entries of MaiBot's file, in order.
    pub entries: Vec<Service<Secret>>,
}

impl Routing {
    /// Returns the console's entry, and its position.
    pub fn entry(&self) -> Option<(usize, &Service<Secret>)> {
        let mut entries = self.entries.iter().enumerate();
        entries.find(|(_, entry)| Self::is_console(entry))
    }

    /// Yields the services that MaiBot connects to by itself, each with its position.
    pub fn direct(&self) -> impl Iterator<Item = (usize, &Service<Secret>)> {
        let own = self.entry().map(|(position, _)| position);
        let entries = self.entries.iter().enumerate();
        entries.filter(move |(position, _)| Some(*position) != own)
    }

    pub fn is_console(entry: &Service<Secret>) -> bool {
        entry.headers.contains_key(REVISION_HEADER)
    }
}
