//! What MaiBot's own file has while its services are behind the console.

use crate::{Secret, Service};

/// This header marks the console's entry. MaiBot lists its tools again whenever the value changes.
pub const REVISION_HEADER: &str = "X-Tools-Revision";

pub const ENTRY_NAME: &str = "mcp-console";

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Routing {
    /// These are the entries of MaiBot's file, in order.
    pub entries: Vec<Service<Secret>>,
}

impl Routing {
    /// Returns the console's entry, and its position.
    pub fn entry(&self) -> Option<(usize, &Service<Secret>)> {
        let entries = || self.entries.iter().enumerate();
        // MaiBot's own pages let its owner clear the headers.
        let is_as_written = |entry: &Service<Secret>| {
            entry.key() == ENTRY_NAME && entry.url.expose().ends_with("/mcp")
        };
        let marked = entries().find(|(_, entry)| entry.headers.contains_key(REVISION_HEADER));
        marked.or_else(|| entries().find(|(_, entry)| is_as_written(entry)))
    }

    /// Yields the services that MaiBot connects to by itself, each with its position.
    pub fn direct(&self) -> impl Iterator<Item = (usize, &Service<Secret>)> {
        let own = self.entry().map(|(position, _)| position);
        let entries = self.entries.iter().enumerate();
        entries.filter(move |(position, _)| Some(*position) != own)
    }
}
