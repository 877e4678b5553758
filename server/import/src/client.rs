//! The clients that can be connected to the console, as data: where each keeps its servers, and how it spells ours.

use std::path::{Path, PathBuf};

use model::{Code, Message};
use serde_json::{Value, json};

use crate::Draft;
use crate::document::Document;

pub struct Client {
    /// Its name in commands and routes.
    pub id: &'static str,
    pub name: &'static str,
    base: Base,
    /// A variable that takes the place of `base`.
    variable: Option<&'static str>,
    /// From `base`. The first that exists is the client's file, or else the last.
    files: &'static [&'static str],
    /// A folder, from `base`, that the client makes when it first runs.
    sign: &'static str,
    /// Where its servers sit. The first that the file has is used, or else the last.
    places: &'static [&'static [&'static str]],
    entry: fn(&Contact<'_>) -> Value,
}

/// What a client needs to reach the console.
pub struct Contact<'a> {
    pub url: &'a str,
    pub key: &'a str,
    /// The console's binary. A desktop program does not have the shell's PATH, so this is absolute.
    pub program: &'a str,
}

#[derive(Clone, Copy)]
enum Base {
    /// This folder in the user's home.
    Home(&'static str),
    /// Where the system has applications keep their settings.
    Applications,
}

pub static CLIENTS: [Client; 8] = [
    Client {
        id: "claude-code",
        name: "Claude Code",
        base: Base::Home(""),
        variable: Some("CLAUDE_CONFIG_DIR"),
        files: &[".claude.json"],
        sign: ".claude",
        places: &[&["mcpServers"]],
        entry: typed_http,
    },
    Client {
        id: "claude-desktop",
        name: "Claude Desktop",
        base: Base::Applications,
        variable: None,
        files: &["Claude/claude_desktop_config.json"],
        sign: "Claude",
        places: &[&["mcpServers"]],
        // Its file takes only commands.
        entry: bridge,
    },
    Client {
        id: "cursor",
        name: "Cursor",
        base: Base::Home(""),
        variable: None,
        files: &[".cursor/mcp.json"],
        sign: ".cursor",
        places: &[&["mcpServers"]],
        entry: |to| json!({"url": to.url, "headers": headers(to)}),
    },
    Client {
        id: "vscode",
        name: "VS Code",
        base: Base::Applications,
        variable: None,
        files: &["Code/User/mcp.json"],
        sign: "Code/User",
        places: &[&["servers"]],
        entry: typed_http,
    },
    Client {
        id: "codex",
        name: "Codex",
        base: Base::Home(".codex"),
        variable: Some("CODEX_HOME"),
        files: &["config.toml"],
        sign: "",
        places: &[&["mcp_servers"]],
        entry: |to| json!({"url": to.url, "http_headers": headers(to)}),
    },
    Client {
        id: "opencode",
        name: "OpenCode",
        base: Base::Home(".config"),
        variable: Some("XDG_CONFIG_HOME"),
        files: &["opencode/opencode.jsonc", "opencode/opencode.json"],
        sign: "opencode",
        places: &[&["mcp", "servers"], &["mcp"]],
        entry: |to| json!({"type": "remote", "url": to.url, "headers": headers(to), "oauth": false}),
    },
    Client {
        id: "gemini",
        name: "Gemini CLI",
        base: Base::Home(""),
        variable: Some("GEMINI_CLI_HOME"),
        files: &[".gemini/settings.json"],
        sign: ".gemini",
        places: &[&["mcpServers"]],
        entry: |to| json!({"httpUrl": to.url, "headers": headers(to)}),
    },
    Client {
        id: "nanobot",
        name: "nanobot",
        base: Base::Home(""),
        variable: None,
        files: &[".nanobot/config.json"],
        sign: ".nanobot",
        places: &[&["tools", "mcp_servers"], &["tools", "mcpServers"]],
        // It refuses a URL on loopback.
        entry: bridge,
    },
];

impl Client {
    pub fn with_id(id: &str) -> Option<&'static Self> {
        CLIENTS.iter().find(|client| client.id == id)
    }

    /// Its file for all of this user's projects. `None` if the user has no home.
    pub fn path(&self) -> Option<PathBuf> {
        let base = self.base_folder()?;
        let mut paths = self.files.iter().map(|file| below(&base, file));
        let existing = paths.clone().find(|path| path.exists());
        existing.or_else(|| paths.next_back())
    }

    pub fn is_installed(&self) -> bool {
        let has_sign = |base: PathBuf| below(&base, self.sign).is_dir();
        self.base_folder().is_some_and(has_sign) || self.path().is_some_and(|path| path.exists())
    }

    /// The keys that lead to the servers in this file.
    pub fn place(&self, root: &Value) -> &'static [&'static str] {
        let is_used = |place: &[&str]| {
            let found = place.iter().fold(root, |value, key| &value[key]);
            // In OpenCode's older layout, `mcp.servers` is a server of that name.
            found.is_object() && !found["type"].is_string()
        };
        let used = self.places.iter().find(|place| is_used(place));
        used.unwrap_or(&self.places[self.places.len() - 1])
    }

    /// The console, as one of this client's servers.
    pub fn entry(&self, contact: &Contact<'_>) -> Value {
        (self.entry)(contact)
    }

    /// One server of the file at `path`, as the importer reads it.
    pub fn draft(&self, path: &Path, root: &Value, name: &str) -> Result<Draft, Message> {
        let place = self.place(root);
        let entry = &place.iter().fold(root, |value, key| &value[key])[name];
        let wrap = |inner, key: &&str| json!({*key: inner});
        let mut alone = place.iter().rev().fold(json!({name: entry}), wrap);
        // OpenCode keeps its filters there.
        if alone.get("tools").is_none() {
            alone["tools"] = root["tools"].clone();
        }
        let mut found = Document::strict(&path.display().to_string()).value(&alone);
        let why = found.skipped.pop().and_then(|skipped| skipped.why);
        let draft = found.drafts.pop();
        draft.ok_or_else(|| why.unwrap_or_else(|| Code::NothingToRun.into()))
    }

    fn base_folder(&self) -> Option<PathBuf> {
        let home = |folder| Some(below(&std::env::home_dir()?, folder));
        self.variable
            .and_then(folder_in)
            .or_else(|| match self.base {
                Base::Home(folder) => home(folder),
                Base::Applications if cfg!(windows) => {
                    folder_in("APPDATA").or_else(|| home("AppData/Roaming"))
                }
                Base::Applications if cfg!(target_os = "macos") => {
                    home("Library/Application Support")
                }
                Base::Applications => folder_in("XDG_CONFIG_HOME").or_else(|| home(".config")),
            })
    }
}

fn folder_in(variable: &str) -> Option<PathBuf> {
    std::path::absolute(std::env::var_os(variable)?).ok()
}

/// Joins part by part, so that a path on Windows has one kind of slash.
fn below(folder: &Path, relative: &str) -> PathBuf {
    let mut path = folder.to_owned();
    path.extend(Path::new(relative).components());
    path
}

fn headers(to: &Contact<'_>) -> Value {
    json!({"Authorization": format!("Bearer {}", to.key)})
}

fn typed_http(to: &Contact<'_>) -> Value {
    json!({"type": "http", "url": to.url, "headers": headers(to)})
}

fn bridge(to: &Contact<'_>) -> Value {
    json!({
        "command": to.program,
        "args": ["stdio", "--url", to.url],
        "env": {"MCP_CONSOLE_TOKEN": to.key},
    })
}
