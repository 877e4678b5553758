//! Finds the secret parts of a URL or a command line, by where they stand.

use std::ops::Range;

use super::shapes::{
    has_plain_p, is_key_like, is_port_package_or_folder, is_secret_name, is_unnamed_secret,
};

/// Where a text stands, which decides how much of it is secret.
#[derive(Clone, Copy, Debug)]
pub enum Place<'a> {
    /// A token, or the value of a variable or header.
    Value,
    Url,
    /// A word of a command line, after the word `previous`.
    Argument {
        previous: &'a str,
    },
}

/// The parts are in order.
pub fn secret_parts(text: &str, place: Place<'_>) -> Vec<Range<usize>> {
    let from = |start| std::iter::once(start..text.len()).collect();
    match place {
        Place::Value => from(0),
        Place::Url => url_parts(text, 0),
        Place::Argument { previous } if is_secret_after(previous, text) => from(0),
        Place::Argument {
            previous: "--mount",
        } if !text.split('=').any(is_secret_name) => Vec::new(),
        Place::Argument { .. } => argument_parts(text),
    }
}

/// One argument may be a whole shell line. Its quoting is unknown, so a secret runs to the end of it.
fn argument_parts(text: &str) -> Vec<Range<usize>> {
    let mut parts = Vec::new();
    let mut start = 0;
    let (mut before_previous, mut previous) = ("", "");
    for word in text.split_inclusive(char::is_whitespace) {
        let is_folder_or_package = previous == "-p" && has_plain_p(before_previous);
        let secret = if let Some(start) = attached_password(word.trim_end()) {
            Some(start)
        } else if is_secret_flag(word.trim_end()) {
            Some(word.len())
        } else if is_secret_after(previous, word.trim_end()) && !is_folder_or_package {
            Some(0)
        } else {
            json_value(word).or_else(|| assigned_value(word))
        };
        if let Some(offset) = secret {
            parts.push(start + offset..text.len());
            break;
        }
        if word.contains("://") {
            parts.extend(url_parts(word.trim_end(), start));
        }
        start += word.len();
        if !word.trim().is_empty() {
            (before_previous, previous) = (previous, word.trim_end());
        }
    }
    parts
}

/// Where the value starts in `-pSecret1` or `-p=secret`. Small letters alone are a flag, as in `-port`.
fn attached_password(word: &str) -> Option<usize> {
    let rest = word.strip_prefix("-p")?;
    let value = rest.strip_prefix('=').unwrap_or(rest);
    let name = rest.split('=').next().unwrap_or_default();
    let is_flag = !name.is_empty() && name.chars().all(|c| c.is_ascii_lowercase() || c == '-');
    (!is_flag && is_secret_after("-p", value)).then_some(word.len() - value.len())
}

/// Where the value starts in `{"apiKey":"value"}`.
fn json_value(word: &str) -> Option<usize> {
    word.match_indices("\":").find_map(|(end, colon)| {
        let name = word[..end].rsplit('"').next()?;
        is_secret_name(name).then_some(end + colon.len())
    })
}

/// Where the value starts in `NAME=value`, `--token=value` or `--env=NAME=value`.
fn assigned_value(word: &str) -> Option<usize> {
    let (name, value) = word.split_once('=')?;
    let bare = name.trim_start_matches(['"', '\'']);
    let is_name = !bare.is_empty()
        && bare
            .chars()
            .all(|c| c.is_alphanumeric() || "_.-".contains(c));
    let is_pinned_version = value.starts_with('=') && value[1..].starts_with(char::is_numeric);
    if !is_name || is_pinned_version {
        return None;
    }
    let start = name.len() + 1;
    let is_harmless_flag = bare.starts_with('-') && !is_secret_flag(bare);
    if is_harmless_flag {
        Some(start + assigned_value(value)?)
    } else {
        Some(start)
    }
}

fn is_secret_after(previous: &str, word: &str) -> bool {
    match previous {
        "-p" => !word.is_empty() && !word.starts_with('-') && !is_port_package_or_folder(word),
        _ if is_secret_flag(previous) => !word.starts_with("--"),
        _ => {
            !word.contains(char::is_whitespace)
                && !word.contains("://")
                && !word.starts_with('-')
                && is_unnamed_secret(previous, word)
        }
    }
}

fn is_secret_flag(word: &str) -> bool {
    word == "-H" || word.starts_with('-') && is_secret_name(word)
}

/// The password (or a lone user name, which is how tokens are often sent), each key in the path, and
/// each query value.
fn url_parts(url: &str, offset: usize) -> Vec<Range<usize>> {
    let mut parts = Vec::new();
    let authority = url.find("://").map_or(0, |scheme| scheme + 3);
    let rest = &url[authority..];
    let before_path = &rest[..rest.find(['/', '?']).unwrap_or(rest.len())];
    // People leave "/" and "?" unescaped in passwords, and then what follows the colon is no port.
    let no_port = before_path
        .rsplit_once(':')
        .is_some_and(|(_, port)| port.parse::<u16>().is_err());
    let mut host = authority;
    if let Some(at) = before_path
        .rfind('@')
        .or_else(|| rest.find('@').filter(|_| no_port))
    {
        let password = rest[..at].find(':').map_or(0, |colon| colon + 1);
        parts.push(authority + password..authority + at);
        host += at;
    }
    let query = url[host..].find(['?', '#', ';']);
    let host_and_path = &url[host..query.map_or(url.len(), |query| host + query)];
    let mut start = host;
    for segment in host_and_path.split('/') {
        if start > host && !url.starts_with("file:") && is_key_like(segment) {
            parts.push(start..start + segment.len());
        }
        start += segment.len() + 1;
    }
    if let Some(query) = query {
        let mut start = host + query + 1;
        for pair in url[start..].split('&') {
            let value = pair.find('=').map_or(0, |equals| equals + 1);
            parts.push(start + value..start + pair.len());
            start += pair.len() + 1;
        }
    }
    parts
        .into_iter()
        .map(|part| part.start + offset..part.end + offset)
        .collect()
}
