//! What a version changed, in a line.

use std::collections::{BTreeMap, BTreeSet};

use model::{Code, File, Message};
use serde_json::Value;

use crate::Snapshot;

const MOST_NAMES: usize = 5;

/// What can happen to a service, in the order in which it is told.
const SERVICE_CHANGES: [Code; 5] = [
    Code::VersionAdded,
    Code::VersionRemoved,
    Code::VersionEnabled,
    Code::VersionDisabled,
    Code::VersionChanged,
];

const KEY_CHANGES: [Code; 3] = [
    Code::VersionKeyAdded,
    Code::VersionKeyRevoked,
    Code::VersionKeyChanged,
];

/// All that the files say about one service.
#[derive(PartialEq)]
struct Entry<'s> {
    enabled: bool,
    table: &'s Value,
    settings: &'s Value,
}

pub fn summary(before: &Snapshot, after: &Snapshot) -> Vec<Message> {
    if let Some(code) = change_of_condition(before, after) {
        return vec![code.into()];
    }
    let differs = |file: File, pointer: &str| {
        before.sources[file].value.pointer(pointer) != after.sources[file].value.pointer(pointer)
    };
    let mut summary = changes_of_services(before, after);
    match (before.is_routed(), after.is_routed()) {
        (false, true) => return [vec![Code::VersionRouted.into()], summary].concat(),
        (true, false) => return [vec![Code::VersionUnrouted.into()], summary].concat(),
        _ => {}
    }
    if after.is_routed() && differs(File::Config, "/mcp/servers") {
        summary.push(Code::VersionDirect.into());
    }
    if differs(File::Config, "/mcp/enable") || differs(File::Config, "/mcp/client") {
        summary.push(Code::VersionClient.into());
    }
    let [old, new] = [before, after].map(|files| &files.sources.settings.value);
    summary.extend(changes_of_keys(&old["keys"], &new["keys"]));
    let mut settings = Vec::new();
    for table in differing(old, new).filter(|name| !matches!(*name, "services" | "keys")) {
        settings.push(with_fields(table, differing(&old[table], &new[table])));
    }
    if !settings.is_empty() {
        summary.push(Code::VersionSettingsOf.with("names", abridged(&settings)));
    }
    if summary.is_empty() {
        let is_in_our_part = |file| before.own_text(file) != after.own_text(file);
        let code = if File::ALL.into_iter().any(is_in_our_part) {
            Code::VersionLayout
        } else {
            Code::VersionOutside
        };
        summary.push(code.into());
    }
    summary
}

/// A restore leaves keys alone, so such a version cannot be undone.
pub fn is_only_about_keys(summary: &[Message]) -> bool {
    summary
        .iter()
        .all(|phrase| KEY_CHANGES.contains(&phrase.code))
}

fn changes_of_keys(old: &Value, new: &Value) -> Vec<Message> {
    let change = |name: &str| match (&old[name], &new[name]) {
        (Value::Null, _) => (Code::VersionKeyAdded, name.to_owned()),
        (_, Value::Null) => (Code::VersionKeyRevoked, name.to_owned()),
        (old, new) => (
            Code::VersionKeyChanged,
            with_fields(name, differing(old, new)),
        ),
    };
    phrases(
        &KEY_CHANGES,
        &differing(old, new).map(change).collect::<Vec<_>>(),
    )
}

/// The keys whose values differ between two tables.
fn differing<'v>(old: &'v Value, new: &'v Value) -> impl Iterator<Item = &'v str> {
    let keys = |table: &'v Value| {
        table
            .as_object()
            .into_iter()
            .flatten()
            .map(|(key, _)| key.as_str())
    };
    let all: BTreeSet<_> = keys(old).chain(keys(new)).collect();
    all.into_iter().filter(move |key| old[key] != new[key])
}

/// Such as "search (args, env)".
fn with_fields<'f>(name: &str, fields: impl Iterator<Item = &'f str>) -> String {
    let fields: Vec<_> = fields.map(str::to_owned).collect();
    if fields.is_empty() {
        return name.to_owned();
    }
    format!("{name} ({})", abridged(&fields))
}

/// One for each kind of change that there is, with the names that it is about.
fn phrases(kinds: &[Code], changes: &[(Code, String)]) -> Vec<Message> {
    let mut phrases = Vec::new();
    for code in kinds {
        let of_this_kind = changes.iter().filter(|(change, _)| change == code);
        let names: Vec<_> = of_this_kind.map(|(_, name)| name.clone()).collect();
        if !names.is_empty() {
            phrases.push(code.with("names", abridged(&names)));
        }
    }
    phrases
}

/// Tells of a version in which a file broke, was mended, or came back whole.
fn change_of_condition(before: &Snapshot, after: &Snapshot) -> Option<Code> {
    let changed = before.files_changed_in(after);
    for &file in &changed {
        let source = &after.sources[file];
        if !source.is_sound() {
            return Some(if source.is_blank() {
                Code::VersionGone
            } else {
                Code::VersionBroken
            });
        }
    }
    if before.sources.config.is_blank()
        && changed.contains(&File::Config)
        && after.sources.config.has_other_sections()
    {
        return Some(Code::VersionWhole);
    }
    let was_broken = changed.iter().any(|&file| !before.sources[file].is_sound());
    was_broken.then_some(Code::VersionMended)
}

fn changes_of_services(before: &Snapshot, after: &Snapshot) -> Vec<Message> {
    let old = entries_by_name(before);
    let new = entries_by_name(after);
    let removed = old.keys().filter(|name| !new.contains_key(*name));
    let mut changes = Vec::new();
    for &name in new.keys().chain(removed) {
        match change_of_entry(old.get(name), new.get(name)) {
            Some(Code::VersionChanged) => {
                let (old, new) = (&old[name], &new[name]);
                let fields =
                    differing(old.table, new.table).chain(differing(old.settings, new.settings));
                changes.push((Code::VersionChanged, with_fields(name, fields)));
            }
            change => changes.extend(change.map(|change| (change, name.to_owned()))),
        }
    }
    phrases(&SERVICE_CHANGES, &changes)
}

fn change_of_entry(old: Option<&Entry<'_>>, new: Option<&Entry<'_>>) -> Option<Code> {
    match (old, new) {
        (None, _) => Some(Code::VersionAdded),
        (_, None) => Some(Code::VersionRemoved),
        (Some(old), Some(new)) if !old.enabled && new.enabled => Some(Code::VersionEnabled),
        (Some(old), Some(new)) if old.enabled && !new.enabled => Some(Code::VersionDisabled),
        _ => (old != new).then_some(Code::VersionChanged),
    }
}

/// The first few names, and how many more there are.
fn abridged(names: &[String]) -> String {
    if names.len() <= MOST_NAMES {
        return names.join(", ");
    }
    let first = names[..MOST_NAMES].join(", ");
    format!("{first} (+{})", names.len() - MOST_NAMES)
}

fn entries_by_name(files: &Snapshot) -> BTreeMap<&str, Entry<'_>> {
    let tables = &files.sources[files.config.services_file()].value["mcp"]["servers"];
    let settings = &files.sources.settings.value["services"];
    let mut entries = BTreeMap::new();
    for (index, service) in files.config.services.iter().enumerate() {
        let entry = Entry {
            enabled: service.enabled,
            table: &tables[index],
            settings: &settings[service.key()],
        };
        entries.insert(service.key(), entry);
    }
    entries
}
