//! Finds the servers in one file or paste.

use model::api::{Placeholder, Skipped};
use model::{Code, Message};
use serde_json::{Value, json};

use crate::dialect::{Dialect, PLACES};
use crate::markdown::{Block, braced_block, fenced_blocks};
use crate::normalise::{Origin, draft};
use crate::syntax::Syntax;
use crate::{Found, MOST_FILE_MIB, command_line, install_link, registry};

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
        if let Some(link) = install_link::read(&text).filter(|_| self.loose) {
            return Ok(self.value(&link?));
        }
        let syntax = Syntax::of(self.file_name(), &text);
        let commands = self.commands(if self.loose { &text } else { "" });
        let whole = match syntax.filter(|_| commands.is_empty()) {
            Some(syntax) => syntax
                .parse(&text, self.source)
                .map(|root| self.value(&root)),
            None => Ok(commands),
        };
        // A configuration may quote Markdown in a string, and prose may look like the start of YAML.
        if whole.as_ref().is_ok_and(|found| !found.drafts.is_empty()) {
            return whole;
        }
        let blocks = fenced_blocks(&text);
        if !blocks.is_empty() {
            return Ok(self.blocks(&blocks));
        }
        let may_have_prose = self.loose && !matches!(syntax, Some(Syntax::Toml | Syntax::Fragment));
        let block = braced_block(&text)
            .filter(|block| may_have_prose && block.text.len() < text.trim().len());
        match block.map(|block| (self.block(Syntax::Json, &block), block)) {
            Some((Ok(found), _)) if !found.drafts.is_empty() => Ok(found),
            Some((Err(why), block)) if block.mentions_server() && syntax != Some(Syntax::Json) => {
                Err(why)
            }
            _ => whole,
        }
    }

    pub fn value(self, root: &Value) -> Found {
        if let Some((name, ways)) = registry::ways(root) {
            let mut found = Found::default();
            for way in ways {
                match way {
                    Ok((entry, placeholders)) => found
                        .extend(self.entries([Located::alone(name.clone(), entry)], &placeholders)),
                    Err(why) => found.skipped.push(Skipped::new(&name, self.source, why)),
                }
            }
            return found.with_variants();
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

    /// A README often shows several ways to run its server. Its commands count if nothing else does.
    fn blocks(self, blocks: &[Block]) -> Found {
        let mut found = Found::default();
        let mut commands = Found::default();
        for block in blocks {
            let text = &block.text;
            let adds_server = text.contains(" mcp add") || text.contains("--add-mcp");
            let in_commands = self.commands(if adds_server || blocks.len() == 1 {
                text
            } else {
                ""
            });
            match Syntax::of("", text)
                .filter(|_| in_commands.is_empty())
                .map(|syntax| self.block(syntax, block))
            {
                Some(Ok(in_block)) if !in_block.drafts.is_empty() => found.extend(in_block),
                Some(Err(why)) if block.mentions_server() => {
                    found
                        .skipped
                        .push(Skipped::new(self.file_name(), self.source, why));
                }
                _ => commands.extend(in_commands),
            }
        }
        if found.drafts.is_empty() {
            found.extend(commands);
        }
        found.with_variants()
    }

    /// An error's line is counted in the whole document.
    fn block(self, syntax: Syntax, block: &Block) -> Result<Found, Message> {
        let root = syntax.parse(&block.text, self.source).map_err(|why| {
            let line = why
                .params
                .get("line")
                .and_then(|line| line.parse().ok())
                .unwrap_or(1);
            why.with("line", block.lines_above + line)
        })?;
        Ok(self.value(&root))
    }

    fn commands(self, text: &str) -> Found {
        let entries = command_line::entries(text).into_iter();
        self.entries(
            entries.map(|(name, entry)| Located::alone(name, entry)),
            &[],
        )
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
            .map(|(key, entry)| (own_name(entry).unwrap_or(key).to_owned(), entry))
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

/// Cherry Studio, which `isActive` gives away, keys its servers by a generated id.
fn own_name(entry: &Value) -> Option<&str> {
    entry["name"]
        .as_str()
        .filter(|name| entry["isActive"].is_boolean() && !name.trim().is_empty())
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
        default: if input["password"] == true {
            String::new()
        } else {
            text(&input["default"])
        },
        ..Placeholder::default()
    };
    declared.map(placeholder).collect()
}
