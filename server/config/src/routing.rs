//! The next version of the files when MaiBot is routed through the console, or no longer is.

use model::{File, Routing};
use serde_json::{Value, json};

use crate::error::{Error, Refusal};
use crate::moving::{is_inline, servers, with_comments, with_entry_of, with_list_of};
use crate::part::transplant;
use crate::retype::require_known_syntax;
use crate::revise::{
    patched_text, require_meaning, require_only_mcp_changed, require_valid, with_plain_newlines,
};
use crate::toml::{Edit, newline_of, same};
use crate::{History, Snapshot};

const SERVICES_HEAD: &str = "\
# The services that MaiBot reaches through mcp-console.
# `mcp-console disconnect maibot` moves them back.

[mcp]
";

const ENTRY_HEADING: &str = "# mcp-console offers the services of mcp-services.toml here.\n";

/// The files with the services in their own, and only `entry` in MaiBot's.
pub fn routed(before: &Snapshot, entry: Value) -> Result<Snapshot, Error> {
    require_all_sound(before)?;
    let services = list_of(before, File::Config);
    let old = before.text(File::Config);
    let head = SERVICES_HEAD.replace('\n', newline_of(old));
    let moved = with_list_of(&head, old).ok_or(cannot_splice(File::Services))?;

    let entry_text = if is_inline(old) {
        let replace = Edit::Set(servers(), json!([entry]));
        patched_text(File::Config, "[mcp]\nservers = 0\n", &[replace])?
    } else {
        let insert = Edit::Insert(servers(), 0, vec![entry.clone()]);
        ENTRY_HEADING.to_owned() + &patched_text(File::Config, "", &[insert])?
    };
    let config = with_list_of(old, &entry_text).ok_or(cannot_splice(File::Config))?;
    checked(before, (config, vec![entry]), (moved, services))
}

/// The files with the services back in MaiBot's, before any that it has been given since.
pub fn unrouted(before: &Snapshot, history: &History<'_>) -> Result<Snapshot, Error> {
    require_all_sound(before)?;
    // The file is deleted, and with it whatever is no service.
    let mut strays = before.config.problems.clone();
    strays.retain(|problem| problem.file == File::Services && problem.service.is_none());
    require_valid(strays)?;
    let old = before.text(File::Config);
    let mut donor = before.text(File::Services).to_owned();
    let mut services = list_of(before, File::Services);
    let entries = list_of(before, File::Config);
    for (index, _) in before.config.routing.iter().flat_map(Routing::direct) {
        if is_behind_console(before, index)? {
            continue;
        }
        donor = with_entry_of(&donor, old, index).ok_or(cannot_splice(File::Services))?;
        services.push(entries[index].clone());
    }
    let config = match history.routing_step() {
        Some((original, first)) if is_unchanged(&first, before, &original) => {
            transplant(old, original.text(File::Config), "mcp")
        }
        _ => {
            let config = with_list_of(old, &donor).ok_or(cannot_splice(File::Config))?;
            require_known_syntax(File::Services, old, &donor)?;
            let is_lost =
                |line: &&str| !config.contains(line.trim()) && !SERVICES_HEAD.contains(line.trim());
            let comments = donor.lines().filter(|line| line.trim().starts_with('#'));
            with_comments(&config, &comments.filter(is_lost).collect::<Vec<_>>())
        }
    };
    let after = checked(before, (config, services), (String::new(), Vec::new()))?;

    // MaiBot rejects its whole file for one bad entry.
    let mut problems = after.config.problems.clone();
    problems.retain(|problem| problem.file == File::Config && problem.service.is_some());
    for problem in &mut problems {
        let name = problem
            .service
            .map(|index| after.config.services[index].key());
        let about = model::Code::AboutService.with("name", name.unwrap_or_default());
        let reason = about.with_message("cause", problem.reason.clone());
        *problem = model::Problem::new(File::Services, problem.path.clone(), reason);
    }
    require_valid(problems)?;
    Ok(after)
}

/// The files with the entry at this position of MaiBot's moved to the services.
pub fn adopted(before: &Snapshot, index: usize) -> Result<Snapshot, Error> {
    require_all_sound(before)?;
    let old = before.text(File::Config);
    let mut entries = list_of(before, File::Config);
    let entry = entries.remove(index);
    let config = patched_text(File::Config, old, &[Edit::Remove(servers().index(index))])?;
    let mut services = list_of(before, File::Services);
    let mut moved = before.text(File::Services).to_owned();
    if !is_behind_console(before, index)? {
        moved = with_entry_of(&moved, old, index).ok_or(cannot_splice(File::Services))?;
        services.push(entry);
    }
    checked(before, (config, entries), (moved, services))
}

/// Whether the services have this entry of MaiBot's already, as after a backup was copied over its file.
fn is_behind_console(files: &Snapshot, index: usize) -> Result<bool, Error> {
    let mut entries = files
        .config
        .routing
        .iter()
        .flat_map(|routing| &routing.entries);
    let entry = entries.nth(index).expect("the caller found it there");
    let services = &files.config.services;
    if services.contains(entry) {
        return Ok(true);
    }
    if entry.enabled
        && services
            .iter()
            .any(|own| own.enabled && own.key() == entry.key())
    {
        let clash = model::Code::NameInBothFiles.with("name", entry.key());
        require_valid(vec![model::Problem::new(File::Config, "", clash)])?;
    }
    Ok(false)
}

/// Whether `[mcp]` and the services are `now` as routing left them, and were then as in `original`.
fn is_unchanged(first: &Snapshot, now: &Snapshot, original: &Snapshot) -> bool {
    let is_same = |file| first.own_text(file) == now.own_text(file);
    is_same(File::Config)
        && is_same(File::Services)
        && has_list(&original.sources.config.value, list_of(now, File::Services))
}

/// Each file is given as its new text, and the services that this must have.
fn checked(
    before: &Snapshot,
    (config, entries): (String, Vec<Value>),
    (services, moved): (String, Vec<Value>),
) -> Result<Snapshot, Error> {
    let after = before
        .with_text(File::Config, config)
        .with_text(File::Services, services);
    let mut mcp = before.sources.config.value["mcp"].clone();
    mcp["servers"] = entries.into();
    require_only_mcp_changed(before, &after, &mcp)?;
    let result = &after.sources.services;
    require_meaning(File::Services, result, |value| has_list(value, moved))?;
    Ok(after)
}

fn has_list(file: &Value, list: Vec<Value>) -> bool {
    let found = with_plain_newlines(servers().get(file));
    same(&found, &with_plain_newlines(&list.into()))
}

fn list_of(files: &Snapshot, file: File) -> Vec<Value> {
    let list = files.raw(file, &servers()).as_array();
    list.cloned().unwrap_or_default()
}

fn require_all_sound(files: &Snapshot) -> Result<(), Error> {
    files.broken().map_or(Ok(()), |broken| Err(broken.into()))
}

fn cannot_splice(file: File) -> Error {
    Error::EditRefused(file, Refusal::CannotSplice)
}
