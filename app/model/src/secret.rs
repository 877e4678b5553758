//! Which parts of a service are secret, and a type that keeps them from being logged or serialised.

use std::fmt;
use std::ops::Range;

/// Text that may hold a credential. It has no `Display` or `Serialize`, and `Debug` hides it.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Secret(String);

impl Secret {
    pub fn expose(&self) -> &str {
        &self.0
    }
}

impl From<String> for Secret {
    fn from(text: String) -> Self {
        Self(text)
    }
}

impl fmt::Debug for Secret {
    fn fmt(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str(HIDDEN)
    }
}

/// Stands for a secret in a log, and starts every mask.
pub const HIDDEN: &str = "••••";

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

/// `text` with each secret part replaced by what `hide` makes of it.
pub fn hide(text: &str, place: Place<'_>, hide: &mut dyn FnMut(&str) -> String) -> String {
    let mut shown = String::new();
    let mut done = 0;
    for part in secret_parts(text, place) {
        let secret = &text[part.clone()];
        if part.start >= done && !secret.is_empty() && !is_reference(secret) {
            shown += &text[done..part.start];
            shown += &hide(secret);
            done = part.end;
        }
    }
    shown + &text[done..]
}

/// `${NAME}` and `Bearer ${NAME}` only point at a secret.
fn is_reference(text: &str) -> bool {
    let name = text
        .trim_start_matches("Bearer ")
        .strip_prefix("${")
        .and_then(|rest| rest.strip_suffix('}'));
    name.is_some_and(|name| !name.contains(['}', '$']) && !name.contains(":-"))
}

fn secret_parts(text: &str, place: Place<'_>) -> Vec<Range<usize>> {
    let from = |start| std::iter::once(start..text.len()).collect();
    match place {
        Place::Value => from(0),
        Place::Url => url_parts(text, 0),
        Place::Argument { previous } if is_secret_flag(previous) && !text.starts_with("--") => {
            from(0)
        }
        Place::Argument { .. } => argument_parts(text),
    }
}

/// One argument may be a whole shell line. Its quoting is unknown, so a secret runs to the end of it.
fn argument_parts(text: &str) -> Vec<Range<usize>> {
    let mut parts = Vec::new();
    let mut start = 0;
    for word in text.split_inclusive(char::is_whitespace) {
        let secret = if is_secret_flag(word.trim_end()) {
            Some(word.len())
        } else {
            assigned_value(word)
        };
        if let Some(offset) = secret {
            parts.push(start + offset..text.len());
            break;
        }
        if word.contains("://") {
            parts.extend(url_parts(word.trim_end(), start));
        }
        start += word.len();
    }
    parts
}

/// Where the value starts in `NAME=value`, `--token=value` or `--env=NAME=value`.
fn assigned_value(word: &str) -> Option<usize> {
    let (name, value) = word.split_once('=')?;
    let bare = name.trim_start_matches(['"', '\'']);
    let is_name = !bare.is_empty()
        && bare
            .chars()
            .all(|c| c.is_alphanumeric() || "_.-".contains(c));
    if !is_name {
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

fn is_secret_flag(word: &str) -> bool {
    const WORDS: [&str; 8] = [
        "key",
        "token",
        "secret",
        "pass",
        "header",
        "auth",
        "bearer",
        "credential",
    ];
    let is_flag = word.starts_with('-') && !word.contains(['=', ' ']);
    is_flag
        && (word == "-H"
            || WORDS
                .iter()
                .any(|secret| word.to_ascii_lowercase().contains(secret)))
}

/// The password (or a lone user name, which is how tokens are often sent) and each query value.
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
    if let Some(query) = url[host..].find(['?', '#', ';']) {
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

#[cfg(test)]
mod tests {
    use super::*;

    fn check(place: Place<'_>, text: &str, expected: &str) {
        assert_eq!(hide(text, place, &mut |_| "*".into()), expected);
    }

    #[test]
    fn urls_hide_passwords_and_query_values() {
        check(
            Place::Url,
            "https://me:pw@host:1/a@b?x=1&y=2&z",
            "https://me:*@host:1/a@b?x=*&y=*&*",
        );
        check(Place::Url, "https://token@host/mcp", "https://*@host/mcp");
        check(
            Place::Url,
            "postgres://me:p/w?@host/db",
            "postgres://me:*@host/db",
        );
        check(
            Place::Url,
            "https://host/@scope/mcp?key=${KEY}",
            "https://host/@scope/mcp?key=${KEY}",
        );
    }

    #[test]
    fn arguments_hide_assignments_and_what_follows_a_secret_flag() {
        let first = Place::Argument { previous: "" };
        check(
            Place::Argument {
                previous: "--Api-Key",
            },
            "abc",
            "*",
        );
        check(Place::Argument { previous: "-H" }, "X-Key: abc", "*");
        check(Place::Argument { previous: "--port" }, "80", "80");
        check(first, "--token=abc", "--token=*");
        check(first, "--port=80", "--port=80");
        check(first, "--env=A=b", "--env=A=*");
        check(first, "NAME=a b", "NAME=*");
        check(
            first,
            "--db=mysql://u:pw@h/d?a=b",
            "--db=mysql://u:*@h/d?a=*",
        );
        check(first, "run --password 'a b'", "run --password *");
        check(first, "@scope/server-github", "@scope/server-github");
    }

    #[test]
    fn a_reference_is_shown_unless_it_has_a_default() {
        check(Place::Value, "Bearer ${TOKEN}", "Bearer ${TOKEN}");
        check(Place::Value, "${TOKEN:-abc}", "*");
        check(Place::Value, "", "");
    }
}
