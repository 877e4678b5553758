//! Which parts of a service are secret, and a type that keeps them from being logged or serialised.

mod command;
mod parts;
mod shapes;

use std::fmt;

pub use self::command::hide_in_command;
pub use self::parts::Place;
use self::parts::secret_parts;
use self::shapes::is_key_like;
pub use self::shapes::{is_plain_setting, is_secret_name};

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

/// Returns the parts that `hide` would hide.
pub fn secrets_in(text: &str, place: Place<'_>) -> Vec<Secret> {
    let mut found = Vec::new();
    hide(text, place, &mut |secret| {
        found.push(secret.to_owned().into());
        String::new()
    });
    found
}

/// A form hides a value whole, but a service may print only a piece of it: the password of a URL, the
/// token after `Bearer`, one line of a key, or the first word of the rest of a shell line.
pub fn pieces_of(secret: &str) -> Vec<&str> {
    let mut pieces = vec![secret];
    pieces.extend(secret.lines().map(str::trim));
    let quotes = ['"', '\''];
    pieces.extend(secret.split(quotes).find(|quoted| !quoted.is_empty()));
    let ends_word = |c: char| c.is_whitespace() || quotes.contains(&c) || ";,{}".contains(c);
    let words: Vec<_> = secret
        .split(ends_word)
        .filter(|word| !matches!(*word, "" | ":"))
        .collect();
    pieces.extend(words.first());
    pieces.extend(words.last());
    let mut previous = "";
    for word in words {
        if is_key_like(word) || is_secret_name(previous) {
            pieces.push(word);
        }
        for part in secret_parts(word, Place::Argument { previous }) {
            let value = &word[part];
            pieces.push(value);
            if value.contains("://") {
                let in_url = secret_parts(value, Place::Url).into_iter();
                pieces.extend(in_url.map(|part| &value[part]));
            }
        }
        if !word.contains('/') {
            pieces.extend(word.split_once(':').map(|(_user, password)| password));
        }
        previous = word;
    }
    pieces
}

/// `${NAME}` and `Bearer ${NAME}` only point at a secret.
fn is_reference(text: &str) -> bool {
    let name = text
        .trim_start_matches("Bearer ")
        .strip_prefix("${")
        .and_then(|rest| rest.strip_suffix('}'));
    name.is_some_and(|name| !name.contains(['}', '$']) && !name.contains(":-"))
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
    fn a_key_in_a_path_is_hidden_and_a_name_is_not() {
        for key in [
            "6f1c2a9e-3b4d-4e5f-8a7b-0c1d2e3f4a5b",
            "fc-0a1b2c3d4e5f60718293",
            "NjA4ZTk0YmQtYWJj-ZGVm_x==",
            "12345678901234567890",
            "0a1b2c3d4e5f60",
        ] {
            let url = format!("https://host/s/{key}/mcp?a=b");
            check(Place::Url, &url, "https://host/s/*/mcp?a=*");
        }
        for url in [
            "https://host/modelcontextprotocol/server-sequential-thinking/v1",
            "https://a1b2c3d4e5f6a7b8c9.host/qwen2-5-72b-instruct/2025-06-18/${KEY_1A2B3C4D5E6F}",
            "file:///tmp/6f1c2a9e-3b4d-4e5f-8a7b-0c1d2e3f4a5b",
        ] {
            check(Place::Url, url, url);
        }
    }

    #[test]
    fn what_follows_p_is_hidden_unless_it_is_a_port_package_or_folder() {
        let after_p = Place::Argument { previous: "-p" };
        for secret in ["hunter22", "my-secret-pw", "123456", "p@ssword"] {
            check(after_p, secret, "*");
        }
        let plain = "80 8080:80 127.0.0.1:80:80/tcp @scope/name mcp-remote tsx@latest 3.12 python3.12 ./out /srv";
        for plain in plain.split(' ') {
            check(after_p, plain, plain);
        }
        let first = Place::Argument { previous: "" };
        check(first, "db -u me -p hunter22 go", "db -u me -p *");
        check(first, "docker run -p 80:80 x", "docker run -p 80:80 x");
    }

    #[test]
    fn an_attached_password_or_one_in_json_is_hidden_and_a_lookalike_is_not() {
        let first = Place::Argument { previous: "" };
        check(first, "-pHunter22", "-p*");
        check(first, "-p=hunter", "-p=*");
        check(
            first,
            r#"{"a":1,"apiKey":"hunter22"}"#,
            r#"{"a":1,"apiKey":*"#,
        );
        for plain in [
            "-port",
            "-path=/srv",
            "-p8080:80",
            "package==1.2",
            "mkdir -p data && serve",
            "x --max-tokens 4096 --keyboard us --no-token serve",
        ] {
            check(first, plain, plain);
        }
        let mount = "type=bind,src=/a,dst=/b";
        check(
            Place::Argument {
                previous: "--mount",
            },
            mount,
            mount,
        );
    }

    #[test]
    fn a_secret_is_also_known_by_its_looks() {
        for (previous, secret) in [
            ("--pwd", "x"),
            ("--pat", "x"),
            ("-s", "Zk3mQ9xT2bV7nL4wR8cY"),
            ("-u", "root:hunter22"),
            ("--dsn", "root:hunter22@tcp(h:3306)/db"),
            ("", "ghp_abcdefghijklmnop"),
        ] {
            check(Place::Argument { previous }, secret, "*");
        }
        for (previous, plain) in [
            ("-y", "a1b2c3d4e5f6g7h8"),
            ("-u", "1000:1000"),
            ("--path", "/srv"),
        ] {
            check(Place::Argument { previous }, plain, plain);
        }
    }

    #[test]
    fn the_pieces_of_a_secret_are_what_a_service_may_print() {
        for secret in [
            "postgres://me:hunter22@host/db",
            "hunter22 exec server --port 80",
            "'hunter22' exec server --port 80",
            "x; DB=mysql://me:hunter22@host/db exec server",
            "x exec server --token hunter22 --port 80",
            "Bearer hunter22",
            "me:hunter22",
            "Server=db;Password=hunter22;Port=1",
            r#"{"user": "me", "password": "hunter22", "port": 1}"#,
        ] {
            let pieces = pieces_of(secret);
            assert!(pieces.contains(&"hunter22"), "{pieces:?}");
            assert!(!pieces.contains(&"--port"), "{pieces:?}");
        }
    }

    #[test]
    fn a_reference_is_shown_unless_it_has_a_default() {
        check(Place::Value, "Bearer ${TOKEN}", "Bearer ${TOKEN}");
        check(Place::Value, "${TOKEN:-abc}", "*");
        check(Place::Value, "", "");
    }
}
