//! Makes what is stored under a service's name follow that service. Every method blocks.

use std::collections::BTreeSet;
use std::sync::Arc;

use model::Config;
use protocol::Json;
use serde::de::DeserializeOwned;

use crate::listing::StoredLists;
use crate::reconcile::{Doubt, Lineage, Record, Removed, Roster, known_names};
use crate::storage::{LISTS, REMOVED_LISTS, REMOVED_SIGN_INS, SIGN_INS, Storage, file_for};

const ROSTER: &str = "services.json";
const KNOWN_NAMES: &str = "known-services.json";

pub struct Ledger {
    storage: Arc<dyn Storage>,
    pub roster: Roster,
    /// Orphaned settings cannot be meant for these services.
    known_names: BTreeSet<String>,
}

struct Move {
    from: String,
    to: String,
}

impl Ledger {
    pub fn open(storage: Arc<dyn Storage>) -> Self {
        let known_names = read(&*storage, KNOWN_NAMES).unwrap_or_default();
        let roster =
            read(&*storage, ROSTER).unwrap_or_else(|| first_roster(&*storage, &known_names));
        Self {
            storage,
            roster,
            known_names,
        }
    }

    /// While the settings cannot be read, any of them may be meant for any service.
    pub fn update_known_names(&mut self, config: &Config) -> BTreeSet<String> {
        if config.settings.unreadable {
            return BTreeSet::new();
        }
        let names = known_names(config, &self.known_names);
        if names != self.known_names {
            self.storage.write(KNOWN_NAMES, Json::of(&names).as_bytes());
            self.known_names.clone_from(&names);
        }
        names
    }

    /// A removed service's lists are set aside for its return. They also stay under its name:
    /// whoever takes that name starts with its approvals, which fails closed.
    pub fn follow(&mut self, lineage: Lineage) {
        let limits: Vec<_> = lineage
            .doubts
            .iter()
            .filter_map(|doubt| Some((&doubt.name, self.approvals_for(doubt)?)))
            .collect();
        let mut moves = Vec::new();
        for rename in &lineage.renames {
            for folder in [LISTS, SIGN_INS] {
                moves.push(Move {
                    from: file_for(folder, &rename.from),
                    to: file_for(folder, &rename.to),
                });
            }
        }
        for removed in &lineage.removed {
            if let Some(lists) = self.storage.read(&file_for(LISTS, &removed.name)) {
                self.storage.write(&removed_lists(removed), &lists);
            }
            moves.push(Move {
                from: file_for(SIGN_INS, &removed.name),
                to: removed_sign_in(removed),
            });
        }
        for returned in &lineage.returned {
            moves.push(Move {
                from: removed_lists(returned),
                to: file_for(LISTS, &returned.name),
            });
            moves.push(Move {
                from: removed_sign_in(returned),
                to: file_for(SIGN_INS, &returned.name),
            });
        }
        self.move_files(&moves);

        for (name, stored) in limits {
            let has_its_own = self.storage.read(&file_for(LISTS, name)).is_some();
            if !has_its_own {
                stored.write(&*self.storage, name);
            }
        }
        self.keep(lineage.roster);
    }

    /// Deletes what was set aside for services that were removed too long ago.
    pub fn expire(&mut self, now_ms: u64) {
        let mut roster = self.roster.clone();
        roster.forget_expired(now_ms);
        self.keep(roster);
    }

    fn keep(&mut self, roster: Roster) {
        if roster == self.roster {
            return;
        }
        self.storage.write(ROSTER, Json::of(&roster).as_bytes());
        self.roster = roster;
        let files =
            |Removed { record, .. }: &Removed| [removed_sign_in(record), removed_lists(record)];
        let kept: BTreeSet<_> = self.roster.removed.iter().flat_map(files).collect();
        let folders = [REMOVED_SIGN_INS, REMOVED_LISTS];
        for file in folders
            .into_iter()
            .flat_map(|folder| self.storage.list(folder))
        {
            if !kept.contains(&file) {
                self.storage.remove(&file);
            }
        }
    }

    /// A service in doubt gets the approvals of the one service that it may be. If it may be any of
    /// several, nothing is approved.
    fn approvals_for(&self, doubt: &Doubt) -> Option<StoredLists> {
        let approvals = |old: &Record| {
            let set_aside = StoredLists::read_file(&*self.storage, &removed_lists(old));
            let by_name = || StoredLists::read(&*self.storage, &old.name).approved;
            set_aside.approved.or_else(by_name)
        };
        let approvals: Vec<_> = doubt.candidates.iter().filter_map(approvals).collect();
        let approved = match &approvals[..] {
            [] => return None,
            [only] => only.clone(),
            _ => Arc::default(),
        };
        Some(StoredLists {
            approved: Some(approved),
            ..StoredLists::default()
        })
    }

    /// Reads every file before it writes any, since two services may have swapped names.
    fn move_files(&self, moves: &[Move]) {
        let found: Vec<_> = moves
            .iter()
            .filter_map(|one| Some((one, self.storage.read(&one.from)?)))
            .collect();
        for (one, bytes) in &found {
            tracing::debug!(one.from, one.to, "moving a service's file");
            let is_written = self.storage.write(&one.to, bytes);
            let is_reused = found.iter().any(|(other, _)| other.to == one.from);
            if is_written && !is_reused {
                self.storage.remove(&one.from);
            }
        }
    }
}

/// Names the file in which a removed service's sign-in waits. No service reads it.
pub fn removed_sign_in(record: &Record) -> String {
    set_aside(REMOVED_SIGN_INS, record)
}

fn removed_lists(record: &Record) -> String {
    set_aside(REMOVED_LISTS, record)
}

fn set_aside(folder: &str, record: &Record) -> String {
    file_for(folder, &format!("{}\0{}", record.name, record.target))
}

fn read<T: DeserializeOwned>(storage: &dyn Storage, file: &str) -> Option<T> {
    serde_json::from_slice(&storage.read(file)?).ok()
}

/// Earlier releases kept no roster, but their files tell which names had anything stored.
fn first_roster(storage: &dyn Storage, known_names: &BTreeSet<String>) -> Roster {
    let mut names = known_names.clone();
    for sign_in in storage.list(SIGN_INS) {
        let lists = sign_in.replacen(SIGN_INS, LISTS, 1);
        names.extend(StoredLists::service_in(storage, &lists));
    }
    let record = |name| Record {
        name,
        ..Record::default()
    };
    Roster {
        present: names.into_iter().map(record).collect(),
        removed: Vec::new(),
    }
}
