//! One entry of any client to a draft.

use std::sync::LazyLock;

use indexmap::IndexMap;
use model::api::Placeholder;
use model::{Code, Message, Transport};
use regex::Regex;
use serde_json::{Map, Value, json};

use crate::Draft;
use crate::dialect::{Dialect, Timeout};

// Spellings are in lower case without `_` and `-`, since several clients take both camelCase and snake_case.
const KIND: &[&str] = &["type", "transport", "transporttype"];
const COMMAND: &[&str] = &["command", "cmd", "executable"];
const URL: &[&str] = &["httpurl", "url", "serverurl", "baseurl", "uri"];
const ENV: &[&str] = &["env", "environment", "envs"];
const ENV_NAMES: &[&str] = &["envvars", "envkeys"];
const HEADERS: &[&str] = &["headers", "httpheaders", "requestoptions.headers"];
const TOKEN_NAME: &[&str] = &["bearertokenenvvar", "bearertokenenv"];
const ALLOW: &[&str] = &[
    "enabledtools",
    "allowedtools",
    "allowtools",
    "includetools",
    "availabletools",
    "toolfilter.include",
];
const DENY: &[&str] = &[
    "disabledtools",
    "blockedtools",
    "denytools",
    "excludetools",
    "toolfilter.exclude",
];
/// With units per second.
const TOOL_TIMEOUT: &[(&str, f64)] = &[
    ("tooltimeoutseconds", 1.0),
    ("tooltimeoutsec", 1.0),
    ("tooltimeout", 1.0),
    ("requesttimeoutms", 1000.0),
];
const STARTUP_TIMEOUT: &[(&str, f64)] = &[
    ("startuptimeoutseconds", 1.0),
    ("startuptimeoutsec", 1.0),
    ("startuptimeoutms", 1000.0),
    ("connectiontimeoutms", 1000.0),
    ("connecttimeout", 1.0),
    ("connectiontimeout", 1000.0),
    ("inittimeout", 1000.0),
];

pub struct Origin<'a> {
    pub source: &'a str,
    pub dialect: Dialect,
    pub placeholders: &'a [Placeholder],
}

/// Fails with the reason to skip the entry.
pub fn draft(name: &str, entry: &Value, origin: &Origin<'_>) -> Result<Draft, Message> {
    let mut entry = Entry::new(entry.as_object().ok_or(Code::NothingToRun)?, origin.dialect);
    entry.take(&["name", "enabled", "disabled"]);
    let mut form = entry.connection()?;
    form["name"] = name.into();
    form["enabled"] = false.into();
    let settings = entry.settings(&mut form)?;
    form["settings"] = settings;
    form["settings"]["source"] = origin.source.into();

    let (service, settings, problems) = model::read_service(&form);
    if let Some(problem) = problems.first() {
        return Err(unusable(&problem.path, problem.reason.clone()));
    }
    Ok(Draft::new(
        service,
        settings,
        entry.rest.into_values().collect(),
        origin.placeholders,
    ))
}

/// An entry from which each field is taken as it is understood. What is left is the vendor's.
struct Entry {
    /// By normalised spelling: the key as written, and the value.
    rest: IndexMap<String, (String, Value)>,
    dialect: Dialect,
}

impl Entry {
    fn new(fields: &Map<String, Value>, dialect: Dialect) -> Self {
        let mut flat = Vec::new();
        for (key, value) in fields {
            match (key.as_str(), value.as_object()) {
                // Older Zed: `command: {path, args, env}`. Newer Cline: `transport: {type, url}`.
                ("command" | "transport", Some(inner)) => {
                    flat.extend(inner.iter().map(|(key, value)| {
                        (
                            if key == "path" {
                                "command".into()
                            } else {
                                key.clone()
                            },
                            value,
                        )
                    }));
                }
                (
                    "toolFilter" | "tool_filter" | "requestOptions" | "authorization",
                    Some(inner),
                ) => {
                    flat.extend(
                        inner
                            .iter()
                            .map(|(inner, value)| (format!("{key}.{inner}"), value)),
                    );
                }
                _ => flat.push((key.clone(), value)),
            }
        }
        let mut rest = IndexMap::new();
        for (key, value) in flat
            .into_iter()
            .filter(|(_, value)| !value.is_null() && *value != "")
        {
            let spelling = key.to_lowercase().replace(['_', '-'], "");
            let unique = if rest.contains_key(&spelling) {
                format!("{spelling} {key}")
            } else {
                spelling
            };
            rest.insert(unique, (key, value.clone()));
        }
        Self { rest, dialect }
    }

    fn connection(&mut self) -> Result<Value, Message> {
        let is_http_url = self.rest.contains_key("httpurl");
        // OpenCode's "remote" says less than a `transport` beside it does.
        let mut kind = self.text(KIND)?;
        if kind.as_deref() == Some("remote") {
            kind = self.text(KIND)?.or(kind);
        }
        let kind = kind.map(|kind| kind.to_lowercase().replace(['_', '-', ' '], ""));
        let has_command = COMMAND.iter().any(|key| {
            self.rest
                .get(*key)
                .is_some_and(|(_, value)| *value != json!([]))
        });
        let stated = match kind.as_deref() {
            _ if is_http_url => Some(Transport::StreamableHttp),
            Some("stdio" | "local") => Some(Transport::Stdio),
            Some("http" | "streamablehttp") => Some(Transport::StreamableHttp),
            Some("sse") => Some(Transport::Sse),
            None if has_command => Some(Transport::Stdio),
            None | Some("remote") => None,
            Some(_) if !has_command && !URL.iter().any(|key| self.rest.contains_key(*key)) => {
                return Err(Code::NothingToRun.into());
            }
            Some(other) => return Err(Code::TransportUnsupported.with("name", other)),
        };
        let mut form = if stated == Some(Transport::Stdio) {
            self.local()?
        } else {
            self.remote(stated)?
        };

        let mut env: Map<_, _> = self
            .list(ENV_NAMES)?
            .into_iter()
            .flatten()
            .map(|name| (name.clone(), reference(&name)))
            .collect();
        env.extend(self.table(ENV)?);
        form["env"] = env.into();
        Ok(form)
    }

    fn local(&mut self) -> Result<Value, Message> {
        let is_line = self.dialect.splits_command
            && !COMMAND.iter().any(|key| {
                self.rest
                    .get(*key)
                    .is_some_and(|(_, value)| value.is_array())
            });
        let (mut words, args) = (
            self.list(COMMAND)?.unwrap_or_default(),
            self.list(&["args"])?.unwrap_or_default(),
        );
        if let ([line], [], true) = (&words[..], &args[..], is_line) {
            words = shlex::split(line).ok_or_else(|| unusable("command", Code::QuoteUnclosed))?;
        }
        let (command, first_args) = words.split_first().ok_or(Code::NothingToRun)?;
        Ok(
            json!({"transport": Transport::Stdio, "command": command.trim(), "args": ([first_args, &args].concat())}),
        )
    }

    fn remote(&mut self, stated: Option<Transport>) -> Result<Value, Message> {
        let url = self.text(URL)?.ok_or(Code::NothingToRun)?.trim().to_owned();
        if ["ws://", "wss://"]
            .iter()
            .any(|scheme| url.to_lowercase().starts_with(scheme))
        {
            return Err(Code::TransportUnsupported.with("name", "WebSocket"));
        }
        let path = url
            .split(['?', '#'])
            .next()
            .unwrap_or_default()
            .trim_end_matches('/');
        let by_path = if path.ends_with("/sse") && !path.ends_with("//sse") {
            Transport::Sse
        } else {
            Transport::StreamableHttp
        };

        let mut headers = self.table(HEADERS)?;
        headers.extend(
            self.table(&["envhttpheaders"])?
                .into_iter()
                .map(|(header, name)| (header, reference(name.as_str().unwrap_or_default()))),
        );
        let is_bearer = self.text(&["authorization.mode"])?.as_deref() == Some("bearer");
        let token = self
            .text(if is_bearer {
                &["authorization.bearertoken"]
            } else {
                &["bearertoken"]
            })?
            .map(Value::String);
        let token = token.or(self.text(TOKEN_NAME)?.map(|name| reference(&name)));
        Ok(json!({
            "transport": stated.or(self.dialect.url_transport).unwrap_or(by_path),
            "url": url,
            "headers": headers,
            "authorization": token.map(|token| json!({"mode": "bearer", "bearer_token": token})),
        }))
    }

    fn settings(&mut self, form: &mut Value) -> Result<Value, Message> {
        let (tool, startup) = match self.dialect.timeout {
            Timeout::Unknown => (None, None),
            Timeout::Tool(unit) => (self.seconds(&[("timeout", unit)]), None),
            Timeout::Startup(unit) => (None, self.seconds(&[("timeout", unit)])),
        };
        let read = self.seconds(&[("readtimeoutseconds", 1.0)]);
        form["http_timeout_seconds"] = self.seconds(&[("httptimeoutseconds", 1.0)]).into();

        // Several lists can only narrow each other.
        let mut allow = None::<Vec<String>>;
        let plain_list = self.rest.get("tools").is_some_and(|(_, tools)| {
            tools
                .as_array()
                .is_some_and(|all| all.iter().all(Value::is_string))
        });
        while let Some(list) =
            self.list(&[ALLOW, if plain_list { &["tools"] } else { &[] }].concat())?
        {
            let means_all = list.iter().any(|tool| tool == "*")
                || list.is_empty() && self.dialect.empty_allow_means_all;
            if !means_all {
                allow = Some(allow.map_or(list.clone(), |other| {
                    other
                        .into_iter()
                        .filter(|tool| list.contains(tool))
                        .collect()
                }));
            }
        }
        let mut deny = Vec::new();
        while let Some(list) = self.list(DENY)? {
            deny.extend(list);
        }
        Ok(json!({
            "cwd": self.text(&["cwd", "workingdirectory"])?,
            "env_file": self.text(&["envfile"])?,
            "tool_timeout_seconds": self.seconds(TOOL_TIMEOUT).or(tool).or(read).or(self.dialect.default_tool_timeout),
            "startup_timeout_seconds": self.seconds(STARTUP_TIMEOUT).or(startup),
            "allow_tools": allow,
            "deny_tools": deny,
        }))
    }

    /// Removes every one of these fields.
    fn take(&mut self, spellings: &[&str]) {
        self.rest
            .retain(|spelling, _| !spellings.contains(&spelling.as_str()));
    }

    fn first(&mut self, spellings: &[&str]) -> Option<(String, Value)> {
        let position = |wanted: &&str| {
            self.rest
                .keys()
                .position(|key| key.split(' ').next() == Some(wanted))
        };
        Some(
            self.rest
                .shift_remove_index(spellings.iter().find_map(position)?)?
                .1,
        )
    }

    fn text(&mut self, spellings: &[&str]) -> Result<Option<String>, Message> {
        self.first(spellings)
            .map(|(key, value)| self.word(&key, &value))
            .transpose()
    }

    /// One text is a list of one.
    fn list(&mut self, spellings: &[&str]) -> Result<Option<Vec<String>>, Message> {
        let Some((key, value)) = self.first(spellings) else {
            return Ok(None);
        };
        let items = value
            .as_array()
            .map_or(std::slice::from_ref(&value), Vec::as_slice)
            .iter()
            .filter(|item| !item.is_null());
        items
            .map(|item| self.word(&key, item.get("name").unwrap_or(item)))
            .collect::<Result<_, _>>()
            .map(Some)
    }

    fn table(&mut self, spellings: &[&str]) -> Result<Map<String, Value>, Message> {
        let mut merged = Map::new();
        while let Some((key, value)) = self
            .first(spellings)
            .filter(|(_, value)| *value != json!([]))
        {
            for (name, value) in value
                .as_object()
                .ok_or_else(|| unusable(&key, Code::NotTable))?
            {
                if !value.is_null() {
                    merged.insert(name.clone(), self.word(&key, value)?.into());
                }
            }
        }
        Ok(merged)
    }

    /// One that is no positive number is left to the vendor's fields.
    fn seconds(&mut self, spellings: &[(&str, f64)]) -> Option<f64> {
        spellings.iter().find_map(|&(spelling, unit)| {
            let (_, value) = self.rest.get(spelling)?;
            let number = value
                .as_f64()
                .or_else(|| value.as_str()?.trim().parse().ok())
                .filter(|n: &f64| *n > 0.0 && n.is_finite())?;
            self.take(&[spelling]);
            Some(number / unit)
        })
    }

    /// A scalar as text, with each client's way of naming a variable turned into `${NAME}`.
    fn word(&self, key: &str, value: &Value) -> Result<String, Message> {
        static VARIABLE: LazyLock<[Regex; 2]> = LazyLock::new(|| {
            [
                r"\$?\{env:([A-Za-z_]\w*(?::-[^}]*)?)\}|\$env:([A-Za-z_][A-Za-z0-9_]*)",
                r"\$([A-Za-z_][A-Za-z0-9_]*)",
            ]
            .map(|pattern| Regex::new(pattern).expect("the pattern is fixed"))
        });
        let text = match value {
            Value::String(text) if text.contains(['$', '{']) => {
                VARIABLE[0].replace_all(text, "$${$1$2}")
            }
            Value::String(text) => return Ok(text.clone()),
            Value::Number(_) | Value::Bool(_) => return Ok(value.to_string()),
            _ => return Err(unusable(key, Code::NotText)),
        };
        Ok(if self.dialect.bare_variables {
            VARIABLE[1].replace_all(&text, "$${$1}").into_owned()
        } else {
            text.into_owned()
        })
    }
}

fn reference(name: &str) -> Value {
    format!("${{{name}}}").into()
}

fn unusable(key: &str, cause: impl Into<Message>) -> Message {
    Code::FieldUnusable
        .with("name", key)
        .with_message("cause", cause)
}
