//! A pasted command line or URL, as an entry.

use serde_json::{Value, json};

use crate::shell;

/// Any line would split into words, so only those that start with a known launcher or a path count.
const LAUNCHERS: [&str; 16] = [
    "npx", "uvx", "uv", "node", "python", "python3", "docker", "podman", "bunx", "bun", "deno",
    "pipx", "pnpm", "java", "dotnet", "cmd",
];

/// No command line is nearly this long, and finding that out would take a while.
const MOST_BYTES: usize = 16 << 10;

/// Each entry, with its name if the text gives one. Among several commands, only those that add a server count.
pub fn entries(text: &str) -> Vec<(String, Value)> {
    let commands = (text.len() <= MOST_BYTES)
        .then(|| shell::commands(text))
        .flatten();
    match &with_variables_in_front(commands.unwrap_or_default())[..] {
        [words] if adding(words).is_none() => {
            let entry = match &words[..] {
                [url] if is_url(url) => Some(json!({"url": url})),
                words => launched(words).or_else(|| url_in_sentence(text)),
            };
            entry
                .map(|entry| (String::new(), entry))
                .into_iter()
                .collect()
        }
        commands => commands.iter().filter_map(|words| adding(words)).collect(),
    }
}

/// `export A=1` and `env A=1` mean what `A=1` in front of the command does.
fn with_variables_in_front(commands: Vec<Vec<String>>) -> Vec<Vec<String>> {
    let mut exported = Vec::new();
    let mut others = Vec::new();
    for words in commands {
        match words[0].as_str() {
            "export" => exported.extend_from_slice(&words[1..]),
            "env" => others.push([&exported, &words[1..]].concat()),
            _ if adding(&words).is_some() => others.push(words),
            _ => others.push([&exported, &words[..]].concat()),
        }
    }
    others
}

/// Chinese has no spaces, so a URL ends at the first character that is not ASCII.
fn url_in_sentence(text: &str) -> Option<Value> {
    let is_sentence = !text.is_ascii() && !text.contains(['{', '｛', '=', '"']);
    let mut urls = text
        .split(|c: char| !c.is_ascii_graphic())
        .filter(|word| is_url(word));
    let url = urls
        .next()
        .filter(|_| is_sentence && urls.next().is_none())?;
    Some(json!({"url": url}))
}

/// A client's own command for adding a server.
fn adding(words: &[String]) -> Option<(String, Value)> {
    let json = |word: &String| {
        serde_json::from_str::<Value>(word)
            .ok()
            .filter(Value::is_object)
    };
    match words {
        [_client, mcp, add, rest @ ..] if mcp == "mcp" && add == "add" => added(rest),
        [_client, mcp, add, rest @ ..] if mcp == "mcp" && add == "add-json" => {
            let (at, entry) = rest
                .iter()
                .enumerate()
                .find_map(|(at, word)| Some((at, json(word)?)))?;
            let is_name = |at: &usize| {
                !rest[*at].starts_with('-')
                    && (*at == 0 || !matches!(&*rest[at - 1], "-s" | "--scope"))
            };
            Some((rest[(0..at).find(is_name)?].clone(), entry))
        }
        [_editor, flag, entry] if flag == "--add-mcp" => {
            let entry = json(entry)?;
            Some((entry["name"].as_str().unwrap_or_default().to_owned(), entry))
        }
        _ => None,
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
    let is_configuration = program.contains(['{', '｛', '[', '#']) || program.contains("//");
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
    // These two flags take any number of values.
    let mut list = None;
    while let Some(word) = words.next() {
        let is_item = |(table, sign): &(&str, char)| {
            let key = word.split_once(*sign).map_or("", |(key, _)| key);
            let is_key = key.starts_with(char::is_alphabetic)
                && key.chars().all(|c| c.is_alphanumeric() || "_-".contains(c));
            is_key && !is_url(word) && (*table == "env" || key.len() > 1)
        };
        list = list.filter(is_item);
        if let Some((table, sign)) = list {
            add_item(&mut entry[table], word, sign)?;
            continue;
        }
        let (flag, attached) = match word.split_once('=') {
            Some((flag, value)) if word.starts_with("--") => (flag, Some(value)),
            _ => (word, None),
        };
        let mut value = || attached.or_else(|| words.next());
        match flag {
            "-e" | "--env" | "-H" | "--header" => {
                let (table, sign) = if matches!(flag, "-e" | "--env") {
                    ("env", '=')
                } else {
                    ("headers", ':')
                };
                add_item(&mut entry[table], value()?, sign)?;
                list = Some((table, sign));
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
    // Some clients take the whole command line as one word.
    if let [Value::String(line)] = entry["command"].as_array().map_or(&[][..], Vec::as_slice)
        && let Some(words) = shlex::split(line)
        && words
            .first()
            .is_some_and(|program| LAUNCHERS.contains(&program.as_str()))
    {
        entry["command"] = words.into();
    }
    Some((name?.to_owned(), entry))
}

fn add_item(table: &mut Value, item: &str, sign: char) -> Option<()> {
    let (key, value) = item.split_once(sign).or_else(|| item.split_once('：'))?;
    table[key] = if sign == ':' { value.trim() } else { value }.into();
    Some(())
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
