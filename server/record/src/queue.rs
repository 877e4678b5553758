//! The entries that are not written yet.

use crate::entry::Entry;

/// This is some seconds of calls at full speed, and hours of ordinary use while the disk is full.
const MOST_BYTES: usize = 32 << 20;

#[derive(Default)]
pub struct Queue {
    pub entries: Vec<Entry>,
    bytes: usize,
    /// How many entries have found no room since the console started.
    pub dropped: u64,
}

impl Queue {
    pub fn push(&mut self, entry: Entry) {
        if self.bytes < MOST_BYTES {
            self.bytes += entry.size();
            self.entries.push(entry);
        } else {
            self.dropped += 1;
        }
    }

    pub fn take(&mut self) -> Vec<Entry> {
        self.bytes = 0;
        std::mem::take(&mut self.entries)
    }

    /// Entries that could not be written go ahead of those that have come since.
    pub fn put_back(&mut self, earlier: Vec<Entry>) {
        let later = self.take();
        for entry in earlier.into_iter().chain(later) {
            self.push(entry);
        }
    }
}
