//! Which services there were at the last change. It is stored, so that a rename is recognised even
//! if it was made while the console was not running.

use serde::{Deserialize, Serialize};

/// A removed service's sign-in and approvals are kept for an undo for this long.
const KEEP_REMOVED_MS: u64 = 24 * 60 * 60 * 1000;

const MOST_FORMER_NAMES: usize = 8;

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Roster {
    pub present: Vec<Record>,
    pub removed: Vec<Removed>,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Record {
    pub name: String,
    /// This is a hash of its command line or URL. It is empty where an earlier release kept none.
    pub target: String,
    pub pinned: bool,
    /// It is pinned only because a rename by hand left `pinned = true` under its old name. That
    /// holds until it is pinned under its own name.
    pub inherits_pin: bool,
    /// The latest comes first.
    pub former_names: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Removed {
    pub record: Record,
    pub at: u64,
}

impl Roster {
    pub fn forget_expired(&mut self, now_ms: u64) {
        self.removed
            .retain(|removed| now_ms.saturating_sub(removed.at) < KEEP_REMOVED_MS);
    }
}

impl Record {
    pub fn inherit_pin_of(&mut self, earlier: &Self, pinned_names: &[&str]) {
        let is_left_behind = earlier.pinned
            && earlier.name != self.name
            && pinned_names.contains(&earlier.name.as_str());
        if !self.pinned && (earlier.inherits_pin || is_left_behind) {
            self.pinned = true;
            self.inherits_pin = true;
        }
    }

    pub fn remember_names_of(&mut self, earlier: &Self) {
        for name in [&earlier.name].into_iter().chain(&earlier.former_names) {
            if *name != self.name && !self.former_names.contains(name) {
                self.former_names.push(name.clone());
            }
        }
        self.former_names.truncate(MOST_FORMER_NAMES);
    }
}
