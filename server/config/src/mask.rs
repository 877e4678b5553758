//! Masks stand for secrets wherever they would be shown. A mask identifies its secret, so it can be sent back.

use std::collections::{HashMap, HashSet};

use hmac::{Hmac, KeyInit, Mac};
use model::api::{FileDiff, FileText};
use model::secret::HIDDEN;
use model::{Code, File, Problem, Secret};
use serde_json::Value;
use sha2::Sha256;
use similar::TextDiff;

use crate::hider::{DIFF_WITHIN, MaskedFile};
use crate::line_hider::masked_lines;
use crate::part::without_bom;
use crate::requote::requoted;
use crate::source::{Condition, Source};
use crate::toml::Layout;
use crate::{Error, Path, Snapshot};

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
            let members = entry
                .as_object()
                .into_iter()
                .flatten()
                .filter(|(key, _)| *key != "name");
            self.digest(
                &members
                    .map(|(key, value)| format!("{key}={value}\n"))
                    .collect::<String>(),
            )
        };
        let entries = files
            .raw(files.config.services_file(), &Path::of(&["mcp", "servers"]))
            .as_array();
        files
            .fingerprints
            .get_or_init(|| entries.into_iter().flatten().map(fingerprint).collect())
    }

    fn digest(&self, text: &str) -> String {
        let digest = self.0.clone().chain_update(text).finalize().into_bytes();
        hex::encode(&digest[..DIGITS / 2])
    }

    /// Puts the stored secrets back into a request's body.
    pub fn unmask(
        &self,
        body: &mut Value,
        stored: impl FnOnce() -> Vec<Secret>,
    ) -> Result<(), Vec<Problem>> {
        let mut masked = Vec::new();
        find_masked(body, String::new(), &mut masked);
        if masked.is_empty() {
            return Ok(());
        }
        let secrets = stored().into_iter();
        let known = secrets
            .map(|secret| (self.mask(secret.expose()), secret.expose().to_owned()))
            .collect();
        let mut problems = Vec::new();
        for (path, text) in masked {
            match resolve(text, &known) {
                Some(resolved) => *text = resolved,
                None => problems.push(Problem::new(File::Config, path, Code::MaskUnknown)),
            }
        }
        if problems.is_empty() {
            Ok(())
        } else {
            Err(problems)
        }
    }

    /// What differs in `[mcp]` and in the settings. The rest of MaiBot's file is shown only where the file is
    /// mended, broken, lost or brought back as a whole.
    pub fn diff(&self, before: &Snapshot, after: &Snapshot) -> Vec<FileDiff> {
        let changed = File::ALL
            .into_iter()
            .filter(|&file| before.text(file) != after.text(file));
        let diff = |file| FileDiff {
            file,
            text: self.diff_of(file, &before.sources[file], &after.sources[file]),
        };
        changed
            .map(diff)
            .filter(|diff| !diff.text.is_empty())
            .collect()
    }

    /// A file for editing as text: our part of it while it is sound, else all of it.
    pub fn text(&self, file: File, files: &Snapshot) -> Result<FileText, Error> {
        let source = &files.sources[file];
        let text = if source.is_sound() {
            self.masked(file, source).part()
        } else {
            self.whole(source)
        };
        file_text(file, files, text)
    }

    /// What `text` gives, with nothing hidden.
    pub fn revealed_text(file: File, files: &Snapshot) -> Result<FileText, Error> {
        let text = match files.is_edited_whole(file) {
            true => without_bom(files.text(file)).to_owned(),
            false => files.own_text(file),
        };
        file_text(file, files, text.replace("\r\n", "\n"))
    }

    /// What `text` gave, edited, with the secrets back in place. The error is the line of an unknown mask.
    pub fn unmask_text(&self, file: File, files: &Snapshot, edited: &str) -> Result<String, usize> {
        let source = &files.sources[file];
        let mut known = HashMap::new();
        let mut note = |secret: &str| {
            let mask = self.mask(secret);
            known.insert(mask.clone(), secret.to_owned());
            mask
        };
        let shown = match Layout::parse(source.text()) {
            Ok(layout) if source.is_sound() => MaskedFile::new(file, &layout, &mut note).part(),
            _ => masked_lines(without_bom(source.text()), &mut note),
        };
        let edited = requoted(&shown, edited, &known);
        // The file itself may have the dots that start a mask.
        let stored: HashSet<_> = source
            .text()
            .lines()
            .filter(|line| line.contains(HIDDEN))
            .collect();
        let mut unmasked = String::new();
        for (index, line) in edited.split_inclusive('\n').enumerate() {
            match resolve(line, &known) {
                Some(resolved) => unmasked += &resolved,
                None if stored.contains(line.trim_end_matches(['\r', '\n'])) => unmasked += line,
                None => return Err(index + 1),
            }
        }
        Ok(unmasked)
    }

    fn diff_of(&self, file: File, old: &Source, new: &Source) -> String {
        let loses_sections = |from: &Source, to: &Source| {
            let has_none = to.was_ever_understood() && !to.has_other_sections();
            file == File::Config && from.has_other_sections() && has_none
        };
        if old.is_sound()
            && new.is_sound()
            && !loses_sections(old, new)
            && !loses_sections(new, old)
        {
            let [old, new] =
                MaskedFile::parts_to_compare(self.masked(file, old), self.masked(file, new));
            return unified_diff(&old, &new);
        }
        unified_diff(&self.whole(old), &self.whole(new))
    }

    fn masked<'s>(&self, file: File, sound: &'s Source) -> &'s MaskedFile {
        sound
            .masked
            .get_or_init(|| match Layout::parse(sound.text()) {
                Ok(layout) => MaskedFile::new(file, &layout, &mut |secret| self.mask(secret)),
                Err(_) => MaskedFile::default(),
            })
    }

    fn whole(&self, source: &Source) -> String {
        masked_lines(without_bom(source.text()), &mut |secret| self.mask(secret))
    }
}

fn file_text(file: File, files: &Snapshot, text: String) -> Result<FileText, Error> {
    let source = &files.sources[file];
    if source.condition == Condition::Unreadable {
        files.require_sound(file)?;
    }
    let error_line = source.faults.first().and_then(|fault| fault.line);
    Ok(FileText {
        text,
        whole: files.is_edited_whole(file),
        error_line,
    })
}

pub fn unified_diff(old: &str, new: &str) -> String {
    let diff = TextDiff::configure()
        .timeout(DIFF_WITHIN)
        .diff_lines(old, new);
    diff.unified_diff().missing_newline_hint(false).to_string()
}

fn find_masked<'v>(value: &'v mut Value, path: String, found: &mut Vec<(String, &'v mut String)>) {
    match value {
        Value::String(text) if text.contains(HIDDEN) => found.push((path, text)),
        Value::Array(items) => items
            .iter_mut()
            .for_each(|item| find_masked(item, path.clone(), found)),
        Value::Object(table) => {
            for (key, value) in table {
                find_masked(
                    value,
                    if path.is_empty() {
                        key.clone()
                    } else {
                        format!("{path}.{key}")
                    },
                    found,
                );
            }
        }
        _ => {}
    }
}

fn resolve(text: &str, known: &HashMap<String, String>) -> Option<String> {
    let mut pieces = text.split(HIDDEN);
    let mut resolved = pieces.next()?.to_owned();
    for piece in pieces {
        // The text just before a mask may have dots of its own.
        let masked = piece.trim_start_matches('•');
        resolved += &piece[..piece.len() - masked.len()];
        let (digits, rest) = masked.split_at_checked(DIGITS)?;
        resolved += known.get(&format!("{HIDDEN}{digits}"))?;
        resolved += rest;
    }
    Some(resolved)
}
