//! A pasted command line or URL, as an entry.

use serde_json::{Value, json};

/// Any line would split into words, so only those that start with a known launcher or a path count.
const LAUNCHERS: [&str; 16] = [
    "npx", "uvx", "uv", "node", "python", "python3", "docker", "podman", "bunx", "bun", "deno",
    "pipx", "pnpm", "java", "dotnet", "cmd",
];

/// The name, if the line gives one, and the entry.
pub fn entry(text: &str) -> Option<(String, Value)> {
    let line = text.trim().trim_start_matches("$ ").replace("\\\n", " ");
    if line.contains('\n') {
        return None;
    }
    // On Windows a backslash is part of a path, not an escape.
    let line = if line.contains(":\\") && !line.contains('\'') {
        line.replace('\\', "\\\\")
    } else {
        line
    };
    match &shlex::split(&line)?[..] {
        [_client, mcp, add, rest @ ..] if mcp == "mcp" && add == "add" => added(rest),
        [url] if is_url(url) => Some((String::new(), json!({"url": url}))),
        words => Some((String::new(), launched(words)?)),
    }
}

/// A program with its arguments, after any `NAME=value` words.
fn launched(words: &[String]) -> Option<Value> {
    let start = words.iter().position(|word| !word.contains('='))?;
    let (assignments, command) = words.split_at(start);
    let program = command[0].as_str();
    let is_path = program.contains(['/', '\\']);
    let is_named_like_a_server = program.contains("mcp") && program.contains('-');
    let is_program = LAUNCHERS.contains(&program) || is_path || is_named_like_a_server;
    let is_configuration = program.contains(['{', '[', '#']) || program.starts_with("//");
    if !is_program || is_configuration {
        return None;
    }
    let env: Value = assignments
        .iter()
        .filter_map(|assignment| assignment.split_once('='))
        .collect();
    Some(json!({"command": command, "env": env}))
}

/// What follows `claude mcp add`, `codex mcp add` or `gemini mcp add`.
fn added(words: &[String]) -> Option<(String, Value)> {
    let mut entry = json!({});
    let mut name = None;
    let mut words = words.iter().map(String::as_str);
    while let Some(word) = words.next() {
        let (flag, attached) = match word.split_once('=') {
            Some((flag, value)) if word.starts_with("--") => (flag, Some(value)),
            _ => (word, None),
        };
        let mut value = || attached.or_else(|| words.next());
        match flag {
            "-e" | "--env" => {
                let (key, value) = value()?.split_once('=')?;
                entry["env"][key] = value.into();
            }
            "-H" | "--header" => {
                let (key, value) = value()?.split_once(':')?;
                entry["headers"][key] = value.trim().into();
            }
            "-t" | "--transport" => entry["type"] = value()?.into(),
            "--url" => entry["url"] = value()?.into(),
            "--bearer-token-env-var" => entry["bearer_token_env_var"] = value()?.into(),
            "--include-tools" | "--exclude-tools" => {
                entry[&flag[2..]] = value()?.split(',').collect()
            }
            "--" => entry["command"] = words.by_ref().collect(),
            _ if flag.starts_with('-') && flag != "--trust" => entry[flag] = value()?.into(),
            _ if flag.starts_with('-') => {}
            _ if name.is_none() => name = Some(word),
            _ if is_url(word) => entry["url"] = word.into(),
            _ => {
                entry["command"] = std::iter::once(word)
                    .chain(words.by_ref().filter(|word| *word != "--"))
                    .collect()
            }
        }
    }
    Some((name?.to_owned(), entry))
}

/// For an entry that has no name: its host, package or program.
pub fn suggested_name(entry: &Value) -> String {
    let url = entry["url"]
        .as_str()
        .and_then(|url| url::Url::parse(url).ok());
    if let Some(host) = url.as_ref().and_then(url::Url::host_str) {
        return host.to_owned();
    }
    let parts = [&entry["command"], &entry["args"]].map(|part| {
        part.as_array()
            .map_or(std::slice::from_ref(part), Vec::as_slice)
    });
    let words: Vec<_> = parts
        .into_iter()
        .flatten()
        .filter_map(Value::as_str)
        .collect();
    // What follows a flag may be its value, and so a secret.
    let harmless = |previous: &str| {
        !previous.starts_with('-') || matches!(previous, "-y" | "--yes" | "-m" | "--rm" | "-i")
    };
    let is_subject = |word: &str| {
        !LAUNCHERS.contains(&word)
            && !["run", "dlx", "x", "/c"].contains(&word)
            && !word.starts_with('-')
            && !word.contains(['=', ' '])
            && !word.contains("://")
    };
    let mut pairs = std::iter::once("").chain(words.iter().copied()).zip(&words);
    let subject = pairs
        .find(|(previous, word)| harmless(previous) && is_subject(word))
        .map_or("service", |(_, word)| word);
    let last = subject.rsplit(['/', '\\']).next().unwrap_or_default();
    last.split(['@', ':'])
        .find(|part| !part.is_empty())
        .unwrap_or("service")
        .to_owned()
}

fn is_url(word: &str) -> bool {
    word.starts_with("http://") || word.starts_with("https://")
}
