//! Finds the servers in one file or paste.

use model::api::{Placeholder, Skipped};
use model::{Code, Message};
use serde_json::{Value, json};

use crate::dialect::{Dialect, PLACES};
use crate::normalise::{Origin, draft};
use crate::syntax::Syntax;
use crate::{Found, MOST_FILE_MIB, command_line, registry};

/// `source` is a path, a URL or a description; its last part is taken for the file's name.
pub fn read(source: &str, bytes: &[u8]) -> Result<Found, Message> {
    Document::loose(source).read(bytes)
}

#[derive(Clone, Copy)]
pub struct Document<'a> {
    pub source: &'a str,
    /// The text is known to be about MCP, so a bare map or a single server counts too.
    pub loose: bool,
}

/// One server as a document has it.
struct Located {
    /// The keys that lead to it. It is empty for a server that stands alone.
    place: &'static [&'static str],
    /// The client that its place gives away.
    dialect: Option<Dialect>,
    name: String,
    entry: Value,
}

impl Located {
    fn alone(name: String, entry: Value) -> Self {
        Self {
            place: &[],
            dialect: None,
            name,
            entry,
        }
    }
}

impl<'a> Document<'a> {
    pub fn loose(source: &'a str) -> Self {
        Self {
            source,
            loose: true,
        }
    }

    pub fn strict(source: &'a str) -> Self {
        Self {
            source,
            loose: false,
        }
    }

    pub fn read(self, bytes: &[u8]) -> Result<Found, Message> {
        let text = decode(self.source, bytes)?;
        let syntax = Syntax::of(self.file_name(), &text);
        let whole = || match (command_line::entry(&text).filter(|_| self.loose), syntax) {
            (Some((name, entry)), _) => Ok(self.entries([Located::alone(name, entry)], &[])),
            (None, Some(syntax)) => Ok(self.value(&syntax.parse(&text, self.source)?)),
            (None, None) => Ok(Found::default()),
        };
        let blocks = fenced_blocks(&text);
        if blocks.is_empty() {
            return whole();
        }
        // A configuration may quote Markdown in a string, and prose may look like the start of YAML.
        match whole() {
            Ok(found) if !found.drafts.is_empty() => Ok(found),
            _ => Ok(self.blocks(&blocks)),
        }
    }

    pub fn value(self, root: &Value) -> Found {
        if let Some(server) = registry::entry(root) {
            return match server {
                Ok((name, entry, placeholders)) => {
                    self.entries([Located::alone(name, entry)], &placeholders)
                }
                Err(why) => Found {
                    skipped: vec![Skipped::new(self.file_name(), self.source, why)],
                    ..Found::default()
                },
            };
        }
        let mut places = Vec::new();
        find_places(root, &mut Vec::new(), &mut places);
        let is_map_of_tables = root.as_object().is_some_and(|map| {
            map.iter()
                .all(|(key, value)| value.is_object() || key.starts_with('$'))
        });
        let single = json!([root]);
        if places.is_empty() && self.loose {
            if is_server(root) {
                places.push((&[], None, &single));
            } else if is_map_of_tables {
                places.push((&[], None, root));
            }
        }
        let entries = places.into_iter().flat_map(|(place, dialect, servers)| {
            named(servers)
                .into_iter()
                .map(move |(name, entry)| Located {
                    place,
                    dialect,
                    entry: with_outer_filter(root, &name, entry),
                    name,
                })
        });
        let mut found = self.entries(entries, &inputs(root));
        if has_client_settings(root) {
            let why = Code::ClientSectionNotImported.into();
            let section = Skipped::new("[mcp.client]", self.source, why);
            found.skipped.push(section);
        }
        found
    }

    /// Blocks that do not parse or hold no servers are passed over. `… mcp add` lines count if nothing else does.
    fn blocks(self, blocks: &[String]) -> Found {
        let mut found = Found::default();
        let values = blocks
            .iter()
            .filter_map(|block| Syntax::of("", block)?.parse(block, self.source).ok());
        for value in values {
            let in_block = self.value(&value);
            if !in_block.drafts.is_empty() {
                found.extend(in_block);
            }
        }
        if found.drafts.is_empty() {
            let commands = blocks
                .iter()
                .filter(|block| block.contains(" mcp add "))
                .filter_map(|block| command_line::entry(block))
                .map(|(name, entry)| Located::alone(name, entry));
            found = self.entries(commands, &[]);
        }
        found
    }

    fn entries(
        self,
        entries: impl IntoIterator<Item = Located>,
        placeholders: &[Placeholder],
    ) -> Found {
        let mut found = Found::default();
        for Located {
            place,
            dialect,
            name,
            entry,
        } in entries
        {
            let dialect = dialect.unwrap_or_else(|| Dialect::of(self.file_name(), place, &entry));
            let name = if name.trim().is_empty() {
                command_line::suggested_name(&entry)
            } else {
                name
            };
            let origin = Origin {
                source: self.source,
                dialect,
                placeholders,
            };
            match draft(&name, &entry, &origin) {
                Ok(draft) => found.drafts.push(draft),
                Err(why) => found.skipped.push(Skipped::new(&name, self.source, why)),
            }
        }
        found
    }

    fn file_name(&self) -> &str {
        self.source.rsplit(['/', '\\']).next().unwrap_or_default()
    }
}

pub fn decode(source: &str, bytes: &[u8]) -> Result<String, Message> {
    if bytes.len() as u64 > MOST_FILE_MIB << 20 {
        return Err(Code::FileTooLarge
            .with("path", source)
            .with("most", MOST_FILE_MIB));
    }
    match encoding_rs::UTF_8.decode(bytes) {
        (text, _, false) if !text.contains('\0') => {
            Ok(text.replace("\r\n", "\n").replace('\r', "\n"))
        }
        _ => Err(Code::SourceEncoding.with("path", source)),
    }
}

type Place<'v> = (&'static [&'static str], Option<Dialect>, &'v Value);

/// Finds tables of servers in the order of the text, and nowhere but in the known places.
fn find_places<'v>(value: &'v Value, path: &mut Vec<&'v str>, found: &mut Vec<Place<'v>>) {
    for (key, inner) in value.as_object().into_iter().flatten() {
        path.push(key);
        let starts_with = |place: &[&str]| {
            place.len() >= path.len()
                && place
                    .iter()
                    .zip(&*path)
                    .all(|(step, key)| *step == "*" || step == key)
        };
        let here = PLACES
            .iter()
            .find(|(place, _)| place.len() == path.len() && starts_with(place));
        let leads_on = PLACES
            .iter()
            .any(|(place, _)| place.len() > path.len() && starts_with(place));
        match here {
            Some((place, dialect)) if holds_servers(place, inner) => {
                found.push((place, *dialect, inner))
            }
            _ if leads_on => find_places(inner, path, found),
            _ => {}
        }
        path.pop();
    }
}

/// Some of the places have names that other programs use for other things.
fn holds_servers(place: &[&str], value: &Value) -> bool {
    match place {
        ["mcp"] => {
            value.get("servers").is_none_or(is_server)
                && value
                    .as_object()
                    .is_some_and(|map| map.values().any(is_server))
        }
        ["servers" | "extensions"] => value.is_object() && !is_server(value),
        _ => (value.is_object() || value.is_array()) && !is_server(value),
    }
}

fn is_server(value: &Value) -> bool {
    let says = |key: &&str| value[key].is_string() || value[key].is_array();
    [
        "command",
        "url",
        "serverUrl",
        "baseUrl",
        "httpUrl",
        "cmd",
        "uri",
    ]
    .iter()
    .any(says)
}

/// Whether MaiBot's `[mcp.client]` says more than its defaults. In OpenCode's file, that may be a server's name.
fn has_client_settings(root: &Value) -> bool {
    let client = &root["mcp"]["client"];
    if !client.is_object() || is_server(client) {
        return false;
    }
    let read = model::read_config(&json!({"mcp": {"client": client}}), &Value::Null);
    read.mcp.client != model::Client::default() || !read.problems.is_empty()
}

fn named(servers: &Value) -> Vec<(String, &Value)> {
    match servers {
        Value::Object(map) => map
            .iter()
            .filter(|(key, _)| *key != "$schema")
            .map(|(name, entry)| (name.clone(), entry))
            .collect(),
        list => {
            let name = |entry: &Value| {
                entry["name"]
                    .as_str()
                    .or(entry["uses"].as_str())
                    .unwrap_or_default()
                    .to_owned()
            };
            list.as_array()
                .into_iter()
                .flatten()
                .map(|entry| (name(entry), entry))
                .collect()
        }
    }
}

/// OpenCode switches tools off outside the server's entry: `"tools": {"<server>_<tool>": false}`.
fn with_outer_filter(root: &Value, name: &str, entry: &Value) -> Value {
    let mut denied = Vec::new();
    for (pattern, is_on) in root["tools"].as_object().into_iter().flatten() {
        if *is_on != false {
            continue;
        }
        let own_tool = pattern
            .strip_prefix(name)
            .and_then(|rest| rest.strip_prefix('_'));
        let covers_server = pattern
            .strip_suffix('*')
            .is_some_and(|start| name.starts_with(start));
        if let Some(tool) = own_tool {
            denied.push(tool);
        } else if covers_server {
            denied.push("*");
        }
    }
    let mut entry = entry.clone();
    if !denied.is_empty() && entry.is_object() {
        entry["deny-tools"] = json!(denied);
    }
    entry
}

/// VS Code's descriptions of its `${input:id}` placeholders.
fn inputs(root: &Value) -> Vec<Placeholder> {
    let declared = [&root["inputs"], &root["mcp"]["inputs"]]
        .into_iter()
        .filter_map(Value::as_array)
        .flatten();
    let text = |value: &Value| value.as_str().unwrap_or_default().to_owned();
    let placeholder = |input: &Value| Placeholder {
        text: format!("${{input:{}}}", text(&input["id"])),
        description: text(&input["description"]),
        secret: input["password"] == true,
        required: false,
        default: if input["password"] == true {
            String::new()
        } else {
            text(&input["default"])
        },
    };
    declared.map(placeholder).collect()
}

/// Each block's text, without the indent of its fence.
fn fenced_blocks(text: &str) -> Vec<String> {
    let mut blocks = Vec::new();
    let mut lines = text.lines();
    while let Some(line) = lines.next() {
        let start = line.trim_start_matches([' ', '\t', '>']);
        let indent = &line[..line.len() - start.len()];
        let Some(fence) = ["```", "~~~"]
            .into_iter()
            .find(|fence| start.starts_with(fence))
        else {
            continue;
        };
        let inside: Vec<_> = lines
            .by_ref()
            .map(|line| line.strip_prefix(indent).unwrap_or(line))
            .take_while(|line| !line.trim_start().starts_with(fence))
            .collect();
        blocks.push(inside.join("\n"));
    }
    blocks
}
