//! Gives each secret a variable that no other has, so that no service is sent another's.

use std::collections::{BTreeSet, HashMap, HashSet};
use std::sync::LazyLock;

use model::api::ExportedVariable;
use model::secret::{Place, hide, hide_in_command, is_plain_setting};
use model::{AuthMode, Secret, Service};
use regex::{Captures, Regex};
use sha2::{Digest, Sha256};

/// `${NAME}` or `${NAME:-default}`
pub const REFERENCE: &str = r"\$\{([A-Za-z_][A-Za-z0-9_]*)(:-[^}]*)?\}";
static REFERENCES: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(REFERENCE).expect("the pattern is fixed"));

/// Text around a reference that is no longer than this, such as `Token `, is no secret.
const LONGEST_GLUE: usize = 7;

/// Every shell has these already, with values of its own.
const SHELLS_OWN: &str =
    "USER USERNAME LOGNAME PWD OLDPWD HOME PATH SHELL HOST HOSTNAME UID LANG TERM TEMP TMP OS";

/// Names are chosen among all services, exported or not, so that two exports cannot share one.
pub struct Variables {
    /// How many services have each variable, or each prefix. Windows ignores case, so all is in capitals.
    users: HashMap<String, usize>,
    taken: HashSet<String>,
    /// How many services refer to each variable.
    readers: HashMap<String, usize>,
    made: Vec<ExportedVariable>,
}

impl Variables {
    pub fn new(all: &[Service<Secret>]) -> Self {
        let mut users = HashMap::new();
        let mut taken = HashSet::new();
        let mut readers = HashMap::new();
        for service in all {
            let names = service.env.keys().map(|name| capitals(name));
            for name in names.chain([plain_prefix(service.key())]) {
                *users.entry(name).or_default() += 1;
            }
            for name in referred_to(service) {
                taken.insert(capitals(&name));
                *readers.entry(name).or_default() += 1;
            }
        }
        Self {
            users,
            taken,
            readers,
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

    /// Two services may each have their own value of one variable in an env file. A client that knows no such files
    /// would give both the same.
    pub fn apart_from_others(&mut self, stored: &Service<Secret>) -> Service<Secret> {
        let prefix = self.prefix(stored.key());
        let mut renamed = HashMap::new();
        for name in referred_to(stored) {
            if self.readers[&name] > 1 && !SHELLS_OWN.split(' ').any(|own| own == name) {
                let field = format!("env_file: {name}");
                let reference = self.add(
                    format!("{prefix}_{}", capitals(&name)),
                    stored.key(),
                    &field,
                );
                renamed.insert(name, reference);
            }
        }
        stored.map_texts(&mut |text, _| {
            let rename = |found: &Captures<'_>| {
                renamed
                    .get(&found[1])
                    .map_or(&found[0], |new| new)
                    .to_owned()
            };
            REFERENCES.replace_all(text, rename).into_owned().into()
        })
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
        (service.command, service.args) =
            hide_in_command(&service.command, &service.args, &mut |field, _| {
                numbered(field)
            });
        service.url = hide(&service.url, Place::Url, &mut |_| numbered("url"));

        // With another provider's address, `OPENAI_API_KEY` is not the key that the user's shell has by that name.
        let has_own_address = service.env.values().any(|value| value.starts_with("http"));
        for (name, value) in &mut service.env {
            // Codex can pass a variable on only under its own name.
            let own = capitals(name);
            let is_unique = own.eq_ignore_ascii_case(name)
                && self.users[&own] == 1
                && !self.taken.contains(&own);
            let is_name = !name.starts_with(|c: char| c.is_ascii_digit())
                && !SHELLS_OWN.split(' ').any(|taken| taken == own)
                && !has_own_address;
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

fn referred_to(service: &Service<Secret>) -> BTreeSet<String> {
    let mut names = BTreeSet::new();
    service.map_texts(&mut |text, _| {
        names.extend(
            REFERENCES
                .captures_iter(text)
                .map(|found| found[1].to_owned()),
        )
    });
    names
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

#[cfg(test)]
mod tests {
    use super::*;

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
