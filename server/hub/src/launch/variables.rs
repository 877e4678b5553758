//! `${NAME}`, `${NAME:-default}` and `${secret:NAME}`, and what a child process inherits.

use std::ffi::OsString;
use std::ops::Range;

use indexmap::IndexMap;
use model::{Code, Message, Mirrors, Secret};

use crate::secrets::Secrets;

const ADMIN_TOKEN: &str = "MCP_CONSOLE_TOKEN";
const SECRET: &str = "secret:";
const PROJECT: &str = "PROJECT";

/// Programs need these to run at all. Anything else in the console's environment may be someone's
/// secret.
const INHERITED: &str = "\
    HOME USER LOGNAME PATH SHELL TERM COLORTERM LANG LANGUAGE TZ TMPDIR TEMP TMP HTTP_PROXY \
    HTTPS_PROXY ALL_PROXY NO_PROXY SSL_CERT_FILE SSL_CERT_DIR NODE_EXTRA_CA_CERTS \
    REQUESTS_CA_BUNDLE CURL_CA_BUNDLE APPDATA LOCALAPPDATA USERPROFILE USERNAME HOMEDRIVE \
    HOMEPATH SYSTEMROOT SYSTEMDRIVE WINDIR COMSPEC PATHEXT PROGRAMFILES PROGRAMFILES(X86) \
    PROGRAMW6432 PROGRAMDATA PROCESSOR_ARCHITECTURE UV_DEFAULT_INDEX UV_INDEX UV_INDEX_URL \
    PIP_INDEX_URL NPM_CONFIG_REGISTRY";

pub struct Variables {
    from_file: IndexMap<String, String>,
    pub(super) project: Option<String>,
    pub(super) stored: Secrets,
    /// The number of the key whose own secrets come first.
    pub(super) key: Option<u64>,
    used: Vec<Secret>,
}

pub struct Reference<'t> {
    pub name: &'t str,
    pub default: Option<&'t str>,
    pub range: Range<usize>,
}

impl<'t> Reference<'t> {
    /// Returns the name in `${secret:NAME}`.
    pub fn secret(&self) -> Option<&'t str> {
        self.name.strip_prefix(SECRET)
    }
}

/// Finds each `${NAME}` and `${secret:NAME}` in a text. Other things in braces, such as `${input:id}`, are not ours.
pub fn references(text: &str) -> impl Iterator<Item = Reference<'_>> {
    let mut done = 0;
    std::iter::from_fn(move || {
        loop {
            let start = done + text[done..].find("${")?;
            let rest = &text[start + 2..];
            let has_prefix = rest.starts_with(SECRET) && !rest.starts_with("secret:-");
            let bare = if has_prefix {
                &rest[SECRET.len()..]
            } else {
                rest
            };
            let length = bare.find(|c: char| !c.is_ascii_alphanumeric() && c != '_')?;
            let (name, after) = rest.split_at(rest.len() - bare.len() + length);
            done = start + 2 + name.len();
            let default = match after.strip_prefix(":-") {
                _ if !name.starts_with(|c: char| !c.is_ascii_digit()) => continue,
                Some(default) => Some(&default[..default.find('}')?]),
                None if after.starts_with('}') => None,
                None => continue,
            };
            done += default.map_or(0, |default| default.len() + 2) + 1;
            return Some(Reference {
                name,
                default,
                range: start..done,
            });
        }
    })
}

impl Variables {
    pub fn new(from_file: IndexMap<String, String>) -> Self {
        Self {
            from_file,
            project: None,
            stored: Secrets::default(),
            key: None,
            used: Vec::new(),
        }
    }

    /// Returns the allowed part of the console's environment, then the mirrors, then the env file.
    pub fn inherited(&self, mirrors: &Mirrors) -> Vec<(OsString, OsString)> {
        let mirrors = [
            ("npm_config_registry", &mirrors.npm),
            ("UV_DEFAULT_INDEX", &mirrors.python),
            ("PIP_INDEX_URL", &mirrors.python),
        ];
        let mut env: Vec<_> = std::env::vars_os().collect();
        env.retain(|(name, _)| name.to_str().is_some_and(is_inherited));
        for (name, url) in mirrors {
            if let Some(url) = url {
                // npm reads its variables in any case.
                env.retain(|(earlier, _)| !earlier.eq_ignore_ascii_case(name));
                env.push((name.into(), url.into()));
            }
        }
        let from_file = self.from_file.iter();
        env.extend(from_file.map(|(name, value)| (name.into(), value.into())));
        env
    }

    pub fn expand(&mut self, text: &str) -> Result<String, Message> {
        match references(text).find(|reference| self.value_of(reference).is_none()) {
            Some(unset) => Err(Code::VariableUnset.with("name", unset.name)),
            None => Ok(self.expand_leniently(text)),
        }
    }

    /// No shell owns `${secret:NAME}`, so one that is not set is an error even in an argument.
    pub fn require_secrets(&self, text: &str) -> Result<(), Message> {
        let unset = references(text).filter(|reference| self.value_of(reference).is_none());
        match unset.filter_map(|reference| reference.secret()).next() {
            Some(name) => Err(Code::SecretUnset.with("name", name)),
            None => Ok(()),
        }
    }

    /// Leaves an unset variable as it is written, since a shell may own it.
    pub fn expand_leniently(&mut self, text: &str) -> String {
        let mut expanded = String::new();
        let mut done = 0;
        for reference in references(text) {
            let Some(value) = self.value_of(&reference) else {
                continue;
            };
            expanded += &text[done..reference.range.start];
            expanded += &value;
            done = reference.range.end;
            if !is_inherited(reference.name) && self.project.as_ref() != Some(&value) {
                self.used.push(value.into());
            }
        }
        expanded + &text[done..]
    }

    pub fn secrets(self) -> impl Iterator<Item = Secret> {
        self.from_file
            .into_values()
            .map(Secret::from)
            .chain(self.used)
    }

    fn value_of(&self, reference: &Reference<'_>) -> Option<String> {
        if reference.name == PROJECT && self.project.is_some() {
            return self.project.clone();
        }
        let own = || {
            std::env::var(reference.name)
                .ok()
                .filter(|_| !reference.name.eq_ignore_ascii_case(ADMIN_TOKEN))
        };
        let value = match reference.secret() {
            Some(name) => self
                .stored
                .get(name, self.key)
                .map(|value| value.expose().to_owned()),
            None => self.from_file.get(reference.name).cloned().or_else(own),
        };
        match reference.default {
            Some(default) => Some(
                value
                    .filter(|value| !value.is_empty())
                    .unwrap_or_else(|| default.to_owned()),
            ),
            None => value,
        }
    }
}

pub fn is_inherited(name: &str) -> bool {
    name.starts_with("LC_")
        || name.starts_with("XDG_")
        || INHERITED
            .split(' ')
            .any(|known| known.eq_ignore_ascii_case(name))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn variables() -> Variables {
        Variables::new([("A".into(), "${B}".into()), ("EMPTY".into(), String::new())].into())
    }

    #[test]
    fn expands_once_with_defaults() {
        let expanded =
            variables().expand("${A}/${EMPTY:-d}/${NO_SUCH:-e f}/${EMPTY}/$A/${input:x}/${/}/${");
        assert_eq!(expanded.unwrap(), "${B}/d/e f//$A/${input:x}/${/}/${");
    }

    #[test]
    fn an_unset_variable_is_an_error_except_in_arguments() {
        assert_eq!(
            variables().expand("${NO_SUCH}"),
            Err(Code::VariableUnset.with("name", "NO_SUCH"))
        );
        assert_eq!(
            variables().expand_leniently("${NO_SUCH} ${A}"),
            "${NO_SUCH} ${B}"
        );
    }
}
