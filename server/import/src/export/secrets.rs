//! Gives each secret a variable that no other has, so that no service is sent another's.

use std::collections::{HashMap, HashSet};
use std::sync::LazyLock;

use model::api::ExportedVariable;
use model::secret::{Place, hide, is_plain_setting};
use model::{AuthMode, Secret, Service};
use regex::Regex;
use sha2::{Digest, Sha256};

/// `${NAME}` or `${NAME:-default}`
pub const REFERENCE: &str = r"\$\{([A-Za-z_][A-Za-z0-9_]*)(:-[^}]*)?\}";
static REFERENCES: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(REFERENCE).expect("the pattern is fixed"));

/// Text around a reference that is no longer than this, such as `Token `, is no secret.
const LONGEST_GLUE: usize = 7;

const SHELL_FLAGS: [&str; 5] = ["-c", "-lc", "-ec", "/c", "-command"];

/// Names are chosen among all services, exported or not, so that two exports cannot share one.
pub struct Variables {
    /// How many services have each variable, or each prefix. Windows ignores case, so all is in capitals.
    users: HashMap<String, usize>,
    taken: HashSet<String>,
    made: Vec<ExportedVariable>,
}

impl Variables {
    pub fn new(all: &[Service<Secret>]) -> Self {
        let mut users = HashMap::new();
        let mut taken = HashSet::new();
        for service in all {
            let names = service.env.keys().map(|name| capitals(name));
            for name in names.chain([plain_prefix(service.key())]) {
                *users.entry(name).or_default() += 1;
            }
            service.map_texts(&mut |text, _| {
                taken.extend(
                    REFERENCES
                        .captures_iter(text)
                        .map(|found| capitals(&found[1])),
                );
            });
        }
        Self {
            users,
            taken,
            made: Vec::new(),
        }
    }

    /// Leaves out those of fields that the format has no use for.
    pub fn used_in(mut self, text: &str) -> Vec<ExportedVariable> {
        let words: HashSet<_> = text
            .split(|c: char| !c.is_ascii_alphanumeric() && c != '_')
            .collect();
        self.made.retain(|variable| words.contains(&*variable.name));
        self.made
    }

    pub fn replace_secrets(&mut self, stored: &Service<Secret>) -> Service<String> {
        let owner = stored.key();
        let prefix = self.prefix(owner);
        let mut service = stored.revealed();
        let mut count = 0;
        let mut numbered = |field: &str| {
            count += 1;
            self.add(format!("{prefix}_SECRET_{count}"), owner, field)
        };
        service.command = in_argument(&service.command, "", &mut || numbered("command"));
        let mut previous = "";
        for (index, word) in stored.args.iter().map(Secret::expose).enumerate() {
            service.args[index] =
                in_argument(word, previous, &mut || numbered(&format!("args.{index}")));
            previous = word;
        }
        service.url = hide(&service.url, Place::Url, &mut |_| numbered("url"));

        for (name, value) in &mut service.env {
            // Codex can pass a variable on only under its own name.
            let own = capitals(name);
            let is_unique = own.eq_ignore_ascii_case(name)
                && self.users[&own] == 1
                && !self.taken.contains(&own);
            let is_name = !name.starts_with(|c: char| c.is_ascii_digit());
            let wanted = if is_unique && is_name {
                name.clone()
            } else {
                format!("{prefix}_{own}")
            };
            *value = in_value(name, value, || {
                self.add(wanted, owner, &format!("env.{name}"))
            });
        }
        for (name, value) in &mut service.headers {
            let wanted = format!("{prefix}_{}", capitals(name));
            *value = in_value(name, value, || {
                self.add(wanted, owner, &format!("headers.{name}"))
            });
        }
        let token = &mut service.authorization.bearer_token;
        *token = match service.authorization.mode {
            AuthMode::Bearer => in_value("token", token, || {
                self.add(
                    format!("{prefix}_TOKEN"),
                    owner,
                    "authorization.bearer_token",
                )
            }),
            AuthMode::None => String::new(),
        };
        service
    }

    /// A hash tells apart names that are alike in capitals, such as any two Chinese ones.
    fn prefix(&self, service: &str) -> String {
        let plain = plain_prefix(service);
        if service.is_ascii() && self.users[&plain] == 1 {
            return plain;
        }
        let hash = hex::encode_upper(&Sha256::digest(service)[..3]);
        format!("{}_{hash}", plain.trim_end_matches('_'))
    }

    /// Returns a reference to a new variable.
    fn add(&mut self, wanted: String, service: &str, field: &str) -> String {
        let mut name = wanted.clone();
        let mut number = 1;
        while !self.taken.insert(capitals(&name)) {
            number += 1;
            name = format!("{wanted}_{number}");
        }
        let reference = format!("${{{name}}}");
        self.made.push(ExportedVariable {
            name,
            service: service.to_owned(),
            field: field.to_owned(),
        });
        reference
    }
}

fn plain_prefix(service: &str) -> String {
    format!("MCP_{}", capitals(service))
}

fn capitals(text: &str) -> String {
    text.to_ascii_uppercase()
        .replace(|c: char| !c.is_ascii_alphanumeric(), "_")
}

/// The value of a variable, a header or the token is replaced whole, or not at all.
fn in_value(name: &str, value: &str, variable: impl FnOnce() -> String) -> String {
    if value.is_empty() || is_plain_setting(name, value) {
        return value.to_owned();
    }
    // A default may be the secret itself.
    let without_defaults = REFERENCES.replace_all(value, "$${$1}");
    let is_glue = |text: &str| text.len() <= LONGEST_GLUE;
    let is_clean_url = value.contains("://")
        && hide(&without_defaults, Place::Url, &mut |_| String::new()) == without_defaults;
    if REFERENCES.is_match(value) && (is_clean_url || REFERENCES.split(value).all(is_glue)) {
        return without_defaults.into_owned();
    }
    variable()
}

/// A form masks the whole rest of a shell line. Here the line must still run, so each secret ends
/// where the shell would end it.
fn in_argument(text: &str, previous: &str, variable: &mut dyn FnMut() -> String) -> String {
    if !SHELL_FLAGS.contains(&&*previous.to_ascii_lowercase()) {
        return hide(text, Place::Argument { previous }, &mut |_| variable());
    }
    let mut line = String::new();
    let mut rest = text.to_owned();
    while !rest.is_empty() {
        let mut next = String::new();
        line += &hide(&rest, Place::Argument { previous: "" }, &mut |tail| {
            let (opening, word, after) = first_word(tail);
            let is_shells_own = word.is_empty() || word.starts_with('$') && !word.contains(":-");
            let replaced = if is_shells_own {
                word.to_owned()
            } else {
                variable()
            };
            // Only a part of a URL can end before the line does, and that has no space in it.
            let (closing, later) =
                after.split_at(after.find(char::is_whitespace).unwrap_or(after.len()));
            later.clone_into(&mut next);
            format!("{opening}{replaced}{closing}")
        });
        if next.len() >= rest.len() {
            break;
        }
        rest = next;
    }
    line
}

/// Splits what comes before a shell's word, the word, and all that follows it.
fn first_word(text: &str) -> (&str, &str, &str) {
    let quotes = ['"', '\''];
    let spaces = text.len() - text.trim_start().len();
    let opening = text[spaces..].chars().next().filter(|c| quotes.contains(c));
    let (before, text) = text.split_at(spaces + usize::from(opening.is_some()));
    // A quote without a partner was opened before this text, as in `-e "TOKEN=a b"`.
    let unpaired = quotes
        .into_iter()
        .find(|quote| text.matches(*quote).count() % 2 == 1);
    let mut is_escaped = false;
    let ends_word = |c: char| {
        let was_escaped = is_escaped;
        is_escaped = c == '\\' && !was_escaped;
        !was_escaped
            && opening
                .or(unpaired)
                .map_or(c.is_whitespace() || ";&|)".contains(c), |quote| c == quote)
    };
    let (word, after) = text.split_at(text.find(ends_word).unwrap_or(text.len()));
    (before, word, after)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_shell_line_loses_its_secrets_and_nothing_else() {
        for (line, expected) in [
            ("TOKEN=abc exec x", "TOKEN=* exec x"),
            (
                "A='a b' B=c\\ d; x --token  \"e f\" --port 1",
                "A='*' B=*; x --token  \"*\" --port 1",
            ),
            ("run -e \"KEY=a b\" image", "run -e \"KEY=*\" image"),
            (
                "A=$MINE x 'db://u:pw@h/d' -p hunter22",
                "A=$MINE x 'db://u:*@h/d' -p *",
            ),
        ] {
            assert_eq!(in_argument(line, "-c", &mut || "*".into()), expected);
        }
        assert_eq!(in_argument("KEY=a b", "-e", &mut || "*".into()), "KEY=*");
    }

    #[test]
    fn only_a_value_that_is_surely_plain_stays() {
        for (name, value, expected) in [
            ("NODE_ENV", "production", "production"),
            ("BASE_URL", "https://host/v1", "https://host/v1"),
            ("READ_ONLY", "true", "true"),
            ("DB", "db://me:${PW}@host/name", "db://me:${PW}@host/name"),
            ("KEY", "Token ${KEY:-hunter22}", "Token ${KEY}"),
            ("KEY", "${USER}:hunter22", "*"),
            ("DATABASE_URL", "db://me:pw@host", "*"),
            ("WEBHOOK_URL", "https://host/abc", "*"),
            ("BOT", "hunter22", "*"),
        ] {
            assert_eq!(in_value(name, value, || "*".into()), expected);
        }
    }
}
