//! The next version of the files from an earlier one.

use model::File;
use serde_json::Value;

use crate::error::{Error, Refusal};
use crate::history::Recalled;
use crate::part::transplant;
use crate::revise::{
    apply_all, patched_text, require_meaning, require_only_mcp_changed, require_valid,
};
use crate::salvage::salvaged;
use crate::source::Source;
use crate::toml::{Edit, Path, parse_value, same};
use crate::{History, Snapshot};

const LIMITS: &str = "groups allow_tools deny_tools ask_tools ask_destructive read_only expires calls_per_minute max_result_chars";

/// The files with `[mcp]`, the services and the settings of a version. Keys stay as they are, so that a revoked one stays revoked.
/// Only an undo, or the return of a lost file, may bring a problem back.
pub fn restored(before: &Snapshot, history: &History<'_>, id: u64) -> Result<Snapshot, Error> {
    let version = history.recall(id, before)?;
    if !version.is_readable && !version.undoes_a_save {
        return Err(Error::VersionNotRestorable);
    }
    let baseline = history.last_understood(before);
    let config = config_text(before, &baseline, &version)?;
    let settings = settings_text(before, &baseline, &version)?;
    let after = before
        .with_text(File::Config, config)
        .with_text(
            File::Services,
            version.files.text(File::Services).to_owned(),
        )
        .with_text(File::Settings, settings);
    // Across routing, a version is restored as MaiBot had it then.
    let baseline = if after.is_routed() == baseline.is_routed() {
        &baseline
    } else {
        &version.files
    };
    if !version.is_undo && !replaces_a_stand_in(before, &version) {
        require_valid(model::new_problems(&baseline.declared(), &after.declared()))?;
    }
    Ok(after)
}

/// Whether MaiBot's file was lost since this version, and a save has begun a new one with nothing but `[mcp]`.
fn replaces_a_stand_in(before: &Snapshot, version: &Recalled) -> bool {
    let now = &before.sources.config;
    let is_only_mcp = now.is_sound() && !now.is_blank() && !now.has_other_sections();
    version.was_lost_since && is_only_mcp && version.files.sources.config.has_other_sections()
}

fn config_text(
    before: &Snapshot,
    baseline: &Snapshot,
    version: &Recalled,
) -> Result<String, Error> {
    let now = &before.sources.config;
    let wanted = &version.files.sources.config;
    if version.undoes_a_save || replaces_a_stand_in(before, version) {
        return Ok(wanted.text().to_owned());
    }
    if now.is_blank() && wanted.is_blank() {
        return Ok(now.text().to_owned());
    }
    let host_text = sound_text(File::Config, before, baseline, version);
    let host = before.with_text(File::Config, host_text);
    let text = transplant(host.text(File::Config), wanted.text(), "mcp");
    let result = host.with_text(File::Config, text.clone());
    require_only_mcp_changed(&host, &result, &wanted.value["mcp"])?;
    Ok(text)
}

fn settings_text(
    before: &Snapshot,
    baseline: &Snapshot,
    version: &Recalled,
) -> Result<String, Error> {
    let now = before.text(File::Settings);
    let wanted = &version.files.sources.settings;
    if wanted.text() == now {
        return Ok(now.to_owned());
    }
    if !wanted.is_sound() {
        return Ok(without_revoked_hashes(wanted.text(), now));
    }
    let donor = sound_text(File::Settings, before, baseline, version);
    let mut intended = parse_value(&donor).map_err(|error| {
        Error::EditRefused(File::Settings, Refusal::Syntax { line: error.line })
    })?;
    let mut edits = Vec::new();
    if !before.sources.settings.is_sound() {
        let last_keys = &last_sound(File::Settings, baseline, version).value["keys"];
        edits.extend(returns_of_limits(&intended["keys"], last_keys, now));
        edits.extend(removals_of_revoked_keys(&intended["keys"], now));
    }
    if version.is_undo && before.sources.settings.is_sound() {
        edits.extend(earlier_limits(&intended["keys"], &wanted.value["keys"]));
    }
    apply_all(File::Settings, &mut intended, &edits)?;
    if !edits.is_empty() && same_keys(&intended, &wanted.value) {
        return Ok(wanted.text().to_owned());
    }
    let donor = patched_text(File::Settings, &donor, &edits)?;
    let mut text = transplant(wanted.text(), &donor, "keys");
    // Like a revoked key, someone who was taken off the list must not come back with an old version.
    if !version.is_undo && !same(&intended["oidc"], &wanted.value["oidc"]) {
        text = transplant(&text, &donor, "oidc");
    }
    let result = wanted.followed_by(File::Settings, Some(text.clone()));
    require_meaning(File::Settings, &result, |value| same_keys(&intended, value))?;
    Ok(text)
}

/// The file as it is, made sound if it is not. What a restore leaves alone is taken from this.
fn sound_text(file: File, before: &Snapshot, baseline: &Snapshot, version: &Recalled) -> String {
    let now = &before.sources[file];
    let last = last_sound(file, baseline, version);
    if file == File::Config && now.is_blank() {
        return last.text().to_owned();
    }
    salvaged(file, last.text(), now.text())
}

fn last_sound<'s>(file: File, baseline: &'s Snapshot, version: &'s Recalled) -> &'s Source {
    let last = &baseline.sources[file];
    if last.is_sound() && !last.is_blank() {
        last
    } else {
        &version.files.sources[file]
    }
}

/// The line that was taken back may have been a key's limit. Such a key gets back each limit that it last had, and
/// a new one gets no groups.
fn returns_of_limits(keys: &Value, last_keys: &Value, broken: &str) -> Vec<Edit> {
    let written = parse_value(broken).unwrap_or_default();
    let mut edits = Vec::new();
    for (name, key) in keys.as_object().into_iter().flatten() {
        if *key == written["keys"][name] {
            continue;
        }
        let path = |limit| Path::of(&["keys", name, limit]);
        let last = &last_keys[name];
        if last["sha256"] != key["sha256"] {
            edits.push(Edit::Set(path("groups"), Value::Array(Vec::new())));
            continue;
        }
        for limit in LIMITS.split(' ') {
            if key[limit].is_null() && !last[limit].is_null() {
                edits.push(Edit::Set(path(limit), last[limit].clone()));
            }
        }
    }
    edits
}

/// The edit that broke the file may also have deleted a key, or commented it out.
fn removals_of_revoked_keys(keys: &Value, broken: &str) -> Vec<Edit> {
    let mut edits = Vec::new();
    for (name, key) in keys.as_object().into_iter().flatten() {
        if let Some(hash) = key["sha256"].as_str()
            && !has_hash(broken, hash)
        {
            edits.push(Edit::Remove(Path::of(&["keys", name])));
        }
    }
    edits
}

/// Deleting a group, or renaming a service, changes the keys that name it. So an undo gives keys their limits back.
fn earlier_limits(keys: &Value, earlier_keys: &Value) -> Vec<Edit> {
    let mut edits = Vec::new();
    for (name, key) in keys.as_object().into_iter().flatten() {
        let earlier = &earlier_keys[name];
        if earlier["sha256"] != key["sha256"] {
            continue;
        }
        for limit in LIMITS
            .split(' ')
            .filter(|limit| earlier[limit] != key[limit])
        {
            let path = Path::of(&["keys", name, limit]);
            edits.push(match &earlier[limit] {
                Value::Null => Edit::Remove(path),
                value => Edit::Set(path, value.clone()),
            });
        }
    }
    edits
}

/// A key cannot be cut out of text that does not parse, but without its hash it opens nothing.
fn without_revoked_hashes(broken: &str, now: &str) -> String {
    let mut text = broken.to_owned();
    let lines = broken.lines().map(without_comment);
    for line in lines.filter(|line| line.contains("sha256")) {
        let hashes = line
            .split(|c: char| !c.is_ascii_hexdigit())
            .filter(|word| word.len() == 64);
        for hash in hashes.filter(|hash| !has_hash(now, hash)) {
            text = text.replace(hash, "");
        }
    }
    text
}

fn has_hash(text: &str, hash: &str) -> bool {
    text.lines()
        .any(|line| without_comment(line).contains(hash))
}

fn without_comment(line: &str) -> &str {
    line.split_once('#').map_or(line, |(code, _)| code)
}

/// An empty `[keys]` is as good as none.
fn same_keys(settings: &Value, other: &Value) -> bool {
    let keys =
        |settings: &Value| Value::Object(settings["keys"].as_object().cloned().unwrap_or_default());
    same(&keys(settings), &keys(other))
}
