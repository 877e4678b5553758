//! One entry of any client to a draft.

use model::api::Placeholder;
use model::{Code, Message, Transport};

use serde_json::{Map, Value, json};

use crate::Draft;
use crate::dialect::{Dialect, Timeout};
use crate::fields::{Fields, unusable};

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
/// Each spelling of a timeout comes with its units per second.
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
    let table = entry.as_object().ok_or(Code::NothingToRun)?;
    let mut entry = Fields::new(table, origin.dialect);
    entry.discard(&["name", "enabled", "disabled", "isactive"]);
    let mut form = connection(&mut entry)?;
    form["name"] = name.into();
    form["enabled"] = false.into();
    let settings = settings(&mut entry, &mut form)?;
    form["settings"] = settings;
    form["settings"]["source"] = origin.source.into();

    if form.to_string().contains(model::secret::HIDDEN) {
        return Err(Code::MaskInSource.into());
    }
    let (service, settings, problems) = model::read_service(&form);
    if let Some(problem) = problems.first() {
        return Err(unusable(&problem.path, problem.reason.clone()));
    }
    Ok(Draft::new(
        service,
        settings,
        entry.into_rest(),
        origin.placeholders,
    ))
}

fn connection(entry: &mut Fields) -> Result<Value, Message> {
    let is_http_url = entry.has("httpurl");
    // OpenCode's "remote" says less than a `transport` beside it does.
    let mut kind = entry.text(KIND)?;
    if kind.as_deref() == Some("remote") {
        kind = entry.text(KIND)?.or(kind);
    }
    let kind = kind.map(|kind| kind.to_lowercase().replace(['_', '-', ' '], ""));
    let has_command = COMMAND
        .iter()
        .filter_map(|key| entry.peek(key))
        .any(|value| *value != json!([]));
    let stated = match kind.as_deref() {
        _ if is_http_url => Some(Transport::StreamableHttp),
        Some("stdio" | "local") => Some(Transport::Stdio),
        Some("http" | "streamablehttp") => Some(Transport::StreamableHttp),
        Some("sse") => Some(Transport::Sse),
        None if has_command => Some(Transport::Stdio),
        None | Some("remote") => None,
        Some(_) if !has_command && !URL.iter().any(|key| entry.has(key)) => {
            return Err(Code::NothingToRun.into());
        }
        Some(other) => return Err(Code::TransportUnsupported.with("name", other)),
    };
    let mut form = if stated == Some(Transport::Stdio) {
        local(entry)?
    } else {
        remote(entry, stated)?
    };

    let mut env: Map<_, _> = entry
        .list(ENV_NAMES)?
        .into_iter()
        .flatten()
        .map(|name| (name.clone(), reference(&name)))
        .collect();
    env.extend(entry.table(ENV)?);
    form["env"] = env.into();
    Ok(form)
}

fn local(entry: &mut Fields) -> Result<Value, Message> {
    let is_list = COMMAND
        .iter()
        .filter_map(|key| entry.peek(key))
        .any(Value::is_array);
    let is_line = entry.dialect.splits_command && !is_list;
    let mut words = entry.list(COMMAND)?.unwrap_or_default();
    let args = entry.list(&["args"])?.unwrap_or_default();
    if is_line
        && args.is_empty()
        && let [line] = &words[..]
    {
        words = shlex::split(line).ok_or_else(|| unusable("command", Code::QuoteUnclosed))?;
    }
    let (command, first_args) = words.split_first().ok_or(Code::NothingToRun)?;
    let args = [first_args, &args].concat();
    Ok(json!({"transport": Transport::Stdio, "command": command.trim(), "args": args}))
}

fn remote(entry: &mut Fields, stated: Option<Transport>) -> Result<Value, Message> {
    let url = entry
        .text(URL)?
        .ok_or(Code::NothingToRun)?
        .trim()
        .to_owned();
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

    let mut headers = entry.table(HEADERS)?;
    for (header, variable) in entry.table(&["envhttpheaders"])? {
        headers.insert(header, reference(variable.as_str().unwrap_or_default()));
    }
    let is_bearer = entry.text(&["authorization.mode"])?.as_deref() == Some("bearer");
    let token_key = if is_bearer {
        "authorization.bearertoken"
    } else {
        "bearertoken"
    };
    let token = entry.text(&[token_key])?.map(Value::String);
    let token = token.or(entry.text(TOKEN_NAME)?.map(|name| reference(&name)));
    Ok(json!({
        "transport": stated.or(entry.dialect.url_transport).unwrap_or(by_path),
        "url": url,
        "headers": headers,
        "authorization": token.map(|token| json!({"mode": "bearer", "bearer_token": token})),
    }))
}

fn settings(entry: &mut Fields, form: &mut Value) -> Result<Value, Message> {
    let (tool, startup) = match entry.dialect.timeout {
        Timeout::Unknown => (None, None),
        Timeout::Tool(unit) => (entry.seconds(&[("timeout", unit)]), None),
        Timeout::Startup(unit) => (None, entry.seconds(&[("timeout", unit)])),
    };
    let read = entry.seconds(&[("readtimeoutseconds", 1.0)]);
    form["http_timeout_seconds"] = entry.seconds(&[("httptimeoutseconds", 1.0)]).into();

    let allow = allowed_tools(entry)?;
    let mut deny = Vec::new();
    while let Some(list) = entry.list(DENY)? {
        deny.extend(list);
    }
    let tool_timeout = entry
        .seconds(TOOL_TIMEOUT)
        .or(tool)
        .or(read)
        .or(entry.dialect.default_tool_timeout);
    Ok(json!({
        "cwd": entry.text(&["cwd", "workingdirectory", "workingdir"])?,
        "env_file": entry.text(&["envfile"])?,
        "ca_file": entry.text(&["cafile"])?,
        "tool_timeout_seconds": tool_timeout,
        "startup_timeout_seconds": entry.seconds(STARTUP_TIMEOUT).or(startup),
        "allow_tools": allow,
        "deny_tools": deny,
    }))
}

/// `None` allows every tool. Several lists can only narrow each other.
fn allowed_tools(entry: &mut Fields) -> Result<Option<Vec<String>>, Message> {
    let mut spellings = ALLOW.to_vec();
    let tools = entry.peek("tools").and_then(Value::as_array);
    if tools.is_some_and(|tools| tools.iter().all(Value::is_string)) {
        spellings.push("tools");
    }
    let mut allowed: Option<Vec<String>> = None;
    while let Some(list) = entry.list(&spellings)? {
        let has_wildcard = list.iter().any(|tool| tool == "*");
        if has_wildcard || (list.is_empty() && entry.dialect.empty_allow_means_all) {
            continue;
        }
        match &mut allowed {
            Some(allowed) => allowed.retain(|tool| list.contains(tool)),
            None => allowed = Some(list),
        }
    }
    Ok(allowed)
}

fn reference(name: &str) -> Value {
    format!("${{{name}}}").into()
}
