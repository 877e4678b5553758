//! Masks stand for secrets wherever they would be shown. A mask identifies its secret, so it can be sent back.

use std::collections::HashMap;

use hmac::{Hmac, KeyInit, Mac};
use model::api::FileDiff;
use model::secret::HIDDEN;
use model::{Code, File, Problem, Secret};
use serde_json::Value;
use sha2::Sha256;
use similar::TextDiff;

use crate::hider::masked_text;
use crate::{Path, Snapshot};

const DIGITS: usize = 12;

pub struct Masker(Hmac<Sha256>);

impl Masker {
    /// The key keeps a short secret from being guessed from its mask.
    pub fn new(key: &[u8]) -> Self {
        Self(Hmac::new_from_slice(key).expect("HMAC takes a key of any length"))
    }

    pub fn mask(&self, secret: &str) -> String {
        format!("{HIDDEN}{}", self.digest(secret))
    }

    /// For each service, a short text that changes with anything in its entry but the name.
    pub fn fingerprints<'f>(&self, files: &'f Snapshot) -> &'f [String] {
        let fingerprint = |entry: &Value| {
            let members = entry.as_object().into_iter().flatten().filter(|(key, _)| *key != "name");
            self.digest(&members.map(|(key, value)| format!("{key}={value}\n")).collect::<String>())
        };
        let entries = files.raw(File::Config, &Path::of(&["mcp", "servers"])).as_array();
        files.fingerprints.get_or_init(|| entries.into_iter().flatten().map(fingerprint).collect())
    }

    fn digest(&self, text: &str) -> String {
        let digest = self.0.clone().chain_update(text).finalize().into_bytes();
        hex::encode(&digest[..DIGITS / 2])
    }

    /// Puts the stored secrets back into a request's body.
    pub fn unmask(&self, body: &mut Value, stored: impl FnOnce() -> Vec<Secret>) -> Result<(), Vec<Problem>> {
        let mut masked = Vec::new();
        find_masked(body, String::new(), &mut masked);
        if masked.is_empty() {
            return Ok(());
        }
        let secrets = stored().into_iter();
        let known = secrets.map(|secret| (self.mask(secret.expose()), secret.expose().to_owned())).collect();
        let mut problems = Vec::new();
        for (path, text) in masked {
            match resolve(text, &known) {
                Some(resolved) => *text = resolved,
                None => problems.push(Problem::new(File::Config, path, Code::MaskUnknown)),
            }
        }
        if problems.is_empty() { Ok(()) } else { Err(problems) }
    }

    /// What differs in `[mcp]` and in the settings. The rest of MaiBot's file is never shown.
    pub fn diff(&self, before: &Snapshot, after: &Snapshot) -> Vec<FileDiff> {
        let changed = File::BOTH.into_iter().filter(|&file| before.text(file) != after.text(file));
        let diffs =
            changed.map(|file| FileDiff { file, text: unified_diff(self.text(file, before), self.text(file, after)) });
        diffs.filter(|diff| !diff.text.is_empty()).collect()
    }

    /// Our part of a file, for editing as text.
    pub fn text<'f>(&self, file: File, files: &'f Snapshot) -> &'f str {
        let masked = || masked_text(file, files.text(file), &mut |secret| self.mask(secret)).replace("\r\n", "\n");
        files.masked[file as usize].get_or_init(masked)
    }

    /// What `text` gave, edited, with the secrets back in place.
    pub fn unmask_text(&self, file: File, files: &Snapshot, edited: &str) -> Option<String> {
        let mut known = HashMap::new();
        masked_text(file, files.text(file), &mut |secret| {
            known.insert(self.mask(secret), secret.to_owned());
            String::new()
        });
        resolve(edited, &known)
    }
}

pub fn unified_diff(old: &str, new: &str) -> String {
    // Past the deadline the diff is still right, only longer than it need be.
    let diff = TextDiff::configure().timeout(std::time::Duration::from_millis(200)).diff_lines(old, new);
    diff.unified_diff().missing_newline_hint(false).to_string()
}

fn find_masked<'v>(value: &'v mut Value, path: String, found: &mut Vec<(String, &'v mut String)>) {
    match value {
        Value::String(text) if text.contains(HIDDEN) => found.push((path, text)),
        Value::Array(items) => items.iter_mut().for_each(|item| find_masked(item, path.clone(), found)),
        Value::Object(table) => {
            for (key, value) in table {
                find_masked(value, if path.is_empty() { key.clone() } else { format!("{path}.{key}") }, found);
            }
        }
        _ => {}
    }
}

fn resolve(text: &str, known: &HashMap<String, String>) -> Option<String> {
    let mut pieces = text.split(HIDDEN);
    let mut resolved = pieces.next()?.to_owned();
    for piece in pieces {
        let (digits, rest) = piece.split_at_checked(DIGITS)?;
        resolved += known.get(&format!("{HIDDEN}{digits}"))?;
        resolved += rest;
    }
    Some(resolved)
}
