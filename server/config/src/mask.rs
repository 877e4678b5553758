//! Masks stand for secrets wherever they would be shown. A mask identifies its secret, so it can be sent back.

use std::collections::HashMap;
use std::ops::Range;

use hmac::{Hmac, KeyInit, Mac};
use model::api::FileDiff;
use model::secret::{HIDDEN, Place, hide};
use model::{Code, File, Problem, Secret};
use serde_json::Value;
use sha2::Sha256;
use similar::TextDiff;
use toml_parser::lexer::TokenKind;

use crate::Snapshot;
use crate::toml::{Layout, Node, Splice, spliced};

const DIGITS: usize = 12;

/// Keys whose text is never secret. Any other text in a service is, since an unknown key may well hold a token.
const PLAIN_IN_SERVICE: [&str; 4] = ["name", "transport", "mode", "description"];

pub struct Masker(Hmac<Sha256>);

impl Masker {
    /// The key keeps a short secret from being guessed from its mask.
    pub fn new(key: &[u8]) -> Self {
        Self(Hmac::new_from_slice(key).expect("HMAC takes a key of any length"))
    }

    pub fn mask(&self, secret: &str) -> String {
        let digest = self.0.clone().chain_update(secret).finalize().into_bytes();
        format!("{HIDDEN}{}", hex::encode(&digest[..DIGITS / 2]))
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
        let diffs = changed.map(|file| {
            let [old, new] = [before, after].map(|side| masked_text(file, side.text(file), &mut |s| self.mask(s)));
            let [old, new] = [old, new].map(|text| text.replace("\r\n", "\n"));
            let text = TextDiff::from_lines(&old, &new).unified_diff().missing_newline_hint(false).to_string();
            FileDiff { file, text }
        });
        diffs.filter(|diff| !diff.text.is_empty()).collect()
    }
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

/// Our part of a file that parses, with masks in place of its secrets as they are spelled there.
fn masked_text(file: File, text: &str, mask: &mut dyn FnMut(&str) -> String) -> String {
    let Ok(layout) = Layout::parse(text) else { return String::new() };
    let (node, runs) = match (file, layout.root.get("mcp")) {
        (File::Config, Some(mcp)) => (mcp, layout.runs(mcp)),
        (File::Config, None) => return String::new(),
        (File::Settings, _) => (&layout.root, std::iter::once(0..text.len()).collect()),
    };
    let mut hider = Hider { text, mask, splices: Vec::new() };
    hider.node(node, false);
    hider.comments();
    let part = |run: &Range<usize>| {
        let inside = hider.splices.iter().filter(|(range, _)| run.contains(&range.start));
        let moved = inside.map(|(range, masked)| (range.start - run.start..range.end - run.start, masked.clone()));
        spliced(&text[run.clone()], moved.collect())
    };
    runs.iter().map(part).collect::<Vec<_>>().join("\n")
}

struct Hider<'a> {
    text: &'a str,
    mask: &'a mut dyn FnMut(&str) -> String,
    splices: Vec<Splice>,
}

impl Hider<'_> {
    fn node(&mut self, node: &Node, in_service: bool) {
        let looks_secret = ["key", "token", "secret", "password"].iter().any(|word| node.key.contains(word));
        match node.key.as_str() {
            "args" if node.is_array() => {
                let mut previous = "";
                for word in &node.children {
                    self.value(word, Place::Argument { previous });
                    previous = word.text().unwrap_or_default();
                }
            }
            "env" | "headers" | "vendor" => self.value(node, Place::Value),
            key if node.children.is_empty() => match node.text() {
                _ if key == "command" => self.value(node, Place::Argument { previous: "" }),
                _ if key.ends_with("url") || key == "source" => self.value(node, Place::Url),
                Some(_) if looks_secret || in_service && !PLAIN_IN_SERVICE.contains(&key) => {
                    self.value(node, Place::Value);
                }
                _ => {}
            },
            key => node.children.iter().for_each(|child| self.node(child, in_service || key == "servers")),
        }
    }

    fn value(&mut self, node: &Node, place: Place<'_>) {
        node.children.iter().for_each(|child| self.value(child, Place::Value));
        if matches!(node.kind, crate::toml::Kind::Scalar(_)) {
            let spelled = &self.text[node.span.clone()];
            let quotes = match spelled.as_bytes() {
                [b'"', b'"', b'"', ..] | [b'\'', b'\'', b'\'', ..] => 3,
                [b'"' | b'\'', ..] => 1,
                _ => 0,
            };
            self.range(node.span.start + quotes..node.span.end - quotes, place);
        }
    }

    /// People comment out an old token rather than delete it: `# bearer_token = "…"`.
    fn comments(&mut self) {
        for token in toml_parser::Source::new(self.text).lex().filter(|token| token.kind() == TokenKind::Comment) {
            let (start, end) = (token.span().start(), token.span().end());
            let comment = &self.text[start..end];
            match comment.find('=').and_then(|equals| Some(equals + comment[equals..].find(['"', '\''])?)) {
                Some(quote) => {
                    self.range(start..start + quote, Place::Argument { previous: "" });
                    self.range(start + quote..end, Place::Value);
                }
                None => self.range(start..end, Place::Argument { previous: "" }),
            }
        }
    }

    fn range(&mut self, range: Range<usize>, place: Place<'_>) {
        let spelled = &self.text[range.clone()];
        let shown = hide(spelled, place, self.mask);
        if shown != spelled {
            self.splices.push((range, shown));
        }
    }
}
