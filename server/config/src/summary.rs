//! What a version changed, in a line.

use std::collections::BTreeMap;

use model::{Code, File, Message};
use serde_json::Value;

use crate::Snapshot;
use crate::part::own_text;

const MOST_NAMES: usize = 5;

pub fn summary(before: &Snapshot, after: &Snapshot) -> Vec<Message> {
    if let Some(code) = change_of_condition(before, after) {
        return vec![code.into()];
    }
    let mut summary = services(before, after);
    let differ = |file: File, pointer: &str| {
        before.sources[file].value.pointer(pointer) != after.sources[file].value.pointer(pointer)
    };
    let is_other = |table: &&String| !matches!(table.as_str(), "services" | "keys");
    let settings = [before, after]
        .into_iter()
        .filter_map(|side| side.sources.settings.value.as_object());
    let tables = settings.flat_map(|tables| tables.keys());
    let parts = [
        (
            Code::VersionClient,
            differ(File::Config, "/mcp/enable") || differ(File::Config, "/mcp/client"),
        ),
        (Code::VersionKeys, differ(File::Settings, "/keys")),
        (
            Code::VersionSettings,
            tables
                .filter(is_other)
                .any(|table| differ(File::Settings, &format!("/{table}"))),
        ),
    ];
    summary.extend(
        parts
            .into_iter()
            .filter(|(_, changed)| *changed)
            .map(|(code, _)| code.into()),
    );
    if summary.is_empty() {
        let is_ours = File::BOTH
            .into_iter()
            .any(|file| own_text(file, before) != own_text(file, after));
        summary.push(
            if is_ours {
                Code::VersionLayout
            } else {
                Code::VersionOutside
            }
            .into(),
        );
    }
    summary
}

/// For a version in which a file broke, was mended, or came back whole.
fn change_of_condition(before: &Snapshot, after: &Snapshot) -> Option<Code> {
    let changed: Vec<_> = File::BOTH
        .into_iter()
        .filter(|&file| before.text(file) != after.text(file))
        .collect();
    if let Some(broken) = changed
        .iter()
        .map(|&file| &after.sources[file])
        .find(|source| !source.is_sound())
    {
        return Some(if broken.is_blank() {
            Code::VersionGone
        } else {
            Code::VersionBroken
        });
    }
    if before.sources.config.is_blank()
        && changed.contains(&File::Config)
        && after.sources.config.has_other_sections()
    {
        return Some(Code::VersionWhole);
    }
    changed
        .iter()
        .any(|&file| !before.sources[file].is_sound())
        .then_some(Code::VersionMended)
}

fn services(before: &Snapshot, after: &Snapshot) -> Vec<Message> {
    let old = entries(before);
    let new = entries(after);
    let verb = |name: &str| match (old.get(name), new.get(name)) {
        (None, _) => Some(Code::VersionAdded),
        (_, None) => Some(Code::VersionRemoved),
        (Some((false, ..)), Some((true, ..))) => Some(Code::VersionEnabled),
        (Some((true, ..)), Some((false, ..))) => Some(Code::VersionDisabled),
        (old, new) => (old != new).then_some(Code::VersionChanged),
    };
    let names = new
        .keys()
        .chain(old.keys().filter(|name| !new.contains_key(*name)));
    let changes: Vec<_> = names
        .filter_map(|name| Some((verb(name)?, *name)))
        .collect();
    let phrase = |code: Code| {
        let names: Vec<_> = changes
            .iter()
            .filter(|(verb, _)| *verb == code)
            .map(|(_, name)| *name)
            .collect();
        let rest = names
            .len()
            .checked_sub(MOST_NAMES + 1)
            .map(|rest| format!(" (+{})", rest + 1));
        let listed = names[..names.len().min(MOST_NAMES)].join(", ") + &rest.unwrap_or_default();
        (!names.is_empty()).then(|| code.with("names", listed))
    };
    [
        Code::VersionAdded,
        Code::VersionRemoved,
        Code::VersionEnabled,
        Code::VersionDisabled,
        Code::VersionChanged,
    ]
    .into_iter()
    .filter_map(phrase)
    .collect()
}

/// By name: whether it is enabled, its entry, and its settings.
fn entries(files: &Snapshot) -> BTreeMap<&str, (bool, &Value, &Value)> {
    let config = &files.sources.config.value;
    let settings = &files.sources.settings.value;
    let services = files.config.services.iter().enumerate();
    services
        .map(|(index, service)| {
            (
                service.key(),
                (
                    service.enabled,
                    &config["mcp"]["servers"][index],
                    &settings["services"][service.key()],
                ),
            )
        })
        .collect()
}
