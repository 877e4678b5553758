//! The rules between values: MaiBot's, and what a connection could never be made without.

use std::collections::{HashMap, HashSet};

use crate::{
    AuthMode, Code, Config, File, Message, Problem, Root, Roots, Secret, Service, ServiceSettings,
    Transport,
};

pub const MOST_SERVICES: usize = 2000;

pub fn config(config: &mut Config) {
    let mut found = Vec::new();
    let client = &config.mcp.client;
    for (index, root) in client.roots.items.iter().enumerate() {
        if let Some(fault) = root.fault().filter(|_| root.enabled) {
            found.push(problem(format!("client.roots.items.{index}.uri"), fault));
        }
    }
    if client.elicitation.enable && !client.elicitation.allow_form && !client.elicitation.allow_url
    {
        found.push(problem(
            "client.elicitation.allow_form",
            Code::ElicitationModeRequired,
        ));
    }

    let crate::Settings {
        discovery, groups, ..
    } = &config.settings;
    let discovers = discovery.enabled || groups.values().any(|group| group.discovery == Some(true));
    if discovers && !discovery.use_bm25 && !discovery.use_regex {
        found.push(Problem::new(
            File::Settings,
            "discovery.use_bm25",
            Code::EngineRequired,
        ));
    }

    let mut names = HashSet::new();
    let mut maibots_names = HashSet::new();
    for (index, entry) in config.services.iter().enumerate() {
        let mut own = service(entry);
        if let Some(settings) = config
            .settings
            .services
            .get(entry.key())
            .filter(|_| entry.enabled)
        {
            for (path, text) in [
                ("settings.cwd", &settings.cwd),
                ("settings.env_file", &settings.env_file),
            ] {
                if text.as_ref().is_some_and(|text| text.contains("${input:")) {
                    own.push(problem(path, Code::PlaceholderLeft));
                }
            }
        }
        if entry.enabled && !entry.key().is_empty() {
            let stripped = strip_as_maibot(&entry.name);
            let is_new_to_maibot = maibots_names.insert(stripped);
            if !names.insert(entry.key()) {
                own.push(problem("name", Code::NameTaken.with("name", entry.key())));
            } else if !is_new_to_maibot && !stripped.is_empty() {
                let reason = Code::NameTakenButForControls.with("name", stripped);
                own.push(problem("name", reason));
            }
        }
        if index >= MOST_SERVICES {
            own.push(problem("name", Code::TooMany.with("most", MOST_SERVICES)));
        }
        found.extend(own.into_iter().map(|problem| problem.of_service(index)));
    }
    config.problems.extend(found);
}

/// What a save would add to the problems. One that mends a bad entry, or leaves it no worse, adds none.
pub fn new_problems(before: &Config, after: &Config) -> Vec<Problem> {
    let mut known = HashMap::new();
    for problem in found_by_saving(before) {
        *known.entry(identity(&problem)).or_insert(0_usize) += 1;
    }
    // An entry's position and name may both change, so problems are matched by field and kind. Those of untouched
    // entries are matched first, which leaves the blame with the entry that was changed.
    let mut problems = found_by_saving(after);
    let misleads_anew = |problem: &&Problem| {
        let name = problem.service.map(|index| after.services[index].key());
        problem.reason.code == Code::MaibotWouldIgnore
            && is_filter_narrowed(before, after, name.unwrap_or_default())
    };
    // Each further tool that is switched off misleads anew, even where a hand edit began it.
    if let Some(problem) = problems.iter().find(misleads_anew) {
        return vec![problem.clone()];
    }
    let touched = |index: usize| !before.services.contains(&after.services[index]);
    problems.sort_by_cached_key(|problem| problem.service.is_some_and(touched));
    problems.retain(|problem| match known.get_mut(&identity(problem)) {
        Some(left @ 1..) => {
            *left -= 1;
            false
        }
        _ => true,
    });
    problems
}

fn is_filter_narrowed(before: &Config, after: &Config, name: &str) -> bool {
    let Some(old) = before.settings.services.get(name) else {
        return false;
    };
    let Some(new) = after.settings.services.get(name) else {
        return false;
    };
    let denies_more = new
        .deny_tools
        .iter()
        .any(|pattern| !old.deny_tools.contains(pattern));
    let allows_less = match (&old.allow_tools, &new.allow_tools) {
        (Some(old), Some(new)) => old.iter().any(|pattern| !new.contains(pattern)),
        _ => false,
    };
    denies_more || allows_less
}

/// What makes a problem the same one after a save. A root's path holds its position, which may change.
fn identity(problem: &Problem) -> (String, Code) {
    let subject = match problem.reason.code {
        Code::RootNotLocal | Code::RootUriRequired => &problem.message,
        _ => &problem.path,
    };
    (subject.clone(), problem.reason.code)
}

fn found_by_saving(config: &Config) -> Vec<Problem> {
    let mut found = config.problems.clone();
    if !config.shared_with_maibot {
        return found;
    }
    for (index, service) in config.services.iter().enumerate() {
        if !service.enabled {
            continue;
        }
        for (path, what) in ignored_by_maibot(service, &config.settings_of(service)) {
            let reason = Code::MaibotWouldIgnore.with("what", what);
            found.push(problem(path, reason).of_service(index));
        }
    }
    found
}

/// Each field that only the console honours, with a name for it. MaiBot connects to the services in its own file
/// by itself, so an admin who relied on one would be misled.
pub fn ignored_by_maibot(
    service: &Service<Secret>,
    settings: &ServiceSettings,
) -> Vec<(&'static str, &'static str)> {
    let is_local = service.transport == Transport::Stdio;
    let expands = |text: &Secret| text.expose().contains("${");
    let starts_at_home = |text: &Secret| crate::in_home_folder(text.expose()).is_some();
    let uses = [
        (is_local && settings.cwd.is_some(), "settings.cwd", "cwd"),
        (settings.env_file.is_some(), "settings.env_file", "env_file"),
        (
            !is_local && settings.ca_file.is_some(),
            "settings.ca_file",
            "ca_file",
        ),
        (
            settings.allow_tools.is_some(),
            "settings.allow_tools",
            "allow_tools",
        ),
        (
            !settings.deny_tools.is_empty(),
            "settings.deny_tools",
            "deny_tools",
        ),
        (
            !settings.arguments.is_empty(),
            "settings.arguments",
            "arguments",
        ),
        (
            is_local && settings.sandbox.is_some(),
            "settings.sandbox",
            "sandbox",
        ),
        (is_local && expands(&service.command), "command", "${…}"),
        (is_local && service.args.iter().any(expands), "args", "${…}"),
        (is_local && starts_at_home(&service.command), "command", "~"),
        (
            is_local && service.args.iter().any(starts_at_home),
            "args",
            "~",
        ),
        (is_local && service.env.values().any(expands), "env", "${…}"),
        (!is_local && expands(&service.url), "url", "${…}"),
        (
            !is_local && service.headers.values().any(expands),
            "headers",
            "${…}",
        ),
        (
            !is_local && expands(&service.authorization.bearer_token),
            "authorization.bearer_token",
            "${…}",
        ),
    ];
    uses.into_iter()
        .filter(|(used, ..)| *used)
        .map(|(_, path, what)| (path, what))
        .collect()
}

/// A disabled service may be incomplete.
pub fn service(service: &Service<Secret>) -> Vec<Problem> {
    let mut found = Vec::new();
    if !service.enabled {
        return found;
    }
    if let Some(fault) = missing(&service.name, Code::NameRequired) {
        found.push(problem("name", fault));
    }
    if service.transport == Transport::Stdio {
        if let Some(fault) = missing(service.command.expose(), Code::CommandRequired) {
            found.push(problem("command", fault));
        }
        for name in service.env.keys() {
            if name.is_empty() || name.contains(['=', '\0']) {
                found.push(problem("env", Code::VariableNameInvalid.with("name", name)));
            }
        }
    } else {
        if let Some(fault) = missing(service.url.expose(), Code::UrlRequired) {
            found.push(problem("url", fault));
        } else if !looks_like_url(service.url.expose()) {
            found.push(problem("url", Code::UrlInvalid));
        }
        for (name, value) in &service.headers {
            if !is_header_name(name) || value.expose().trim().contains(['\r', '\n', '\0']) {
                found.push(problem("headers", Code::HeaderInvalid.with("name", name)));
            }
        }
    }
    let unfilled = |text: &Secret| text.expose().contains("${input:");
    let fields = [
        ("command", unfilled(&service.command)),
        ("args", service.args.iter().any(unfilled)),
        ("env", service.env.values().any(unfilled)),
        ("url", unfilled(&service.url)),
        ("headers", service.headers.values().any(unfilled)),
        (
            "authorization.bearer_token",
            unfilled(&service.authorization.bearer_token),
        ),
    ];
    for (path, has_placeholder) in fields {
        if has_placeholder {
            found.push(problem(path, Code::PlaceholderLeft));
        }
    }
    let authorization = &service.authorization;
    if authorization.mode == AuthMode::Bearer
        && let Some(fault) = missing(authorization.bearer_token.expose(), Code::TokenRequired)
    {
        found.push(problem("authorization.bearer_token", fault));
    }
    found
}

/// Why a required text counts as missing, if it does. Control characters get their own words, since nobody sees them.
fn missing(text: &str, when_empty: Code) -> Option<Code> {
    if text.trim().is_empty() {
        return Some(when_empty);
    }
    let is_unseen = |c: char| c.is_whitespace() || c.is_control();
    text.chars()
        .all(is_unseen)
        .then_some(Code::OnlyControlCharacters)
}

/// Python's `strip` takes four separators for white space that Rust's `trim` does not.
fn strip_as_maibot(text: &str) -> &str {
    text.trim_matches(|c: char| c.is_whitespace() || ('\u{1c}'..='\u{1f}').contains(&c))
}

impl Roots {
    /// The roots that services are given. A faulty one is left out, since a service would refuse the whole list for it.
    pub fn offered(&self) -> Vec<Root> {
        let usable = |root: &&Root| self.enable && root.enabled && root.fault().is_none();
        self.items.iter().filter(usable).cloned().collect()
    }
}

impl Root {
    /// The scheme of a URI, in lower case; `None` for a path. A single letter is a Windows drive.
    pub fn scheme(uri: &str) -> Option<String> {
        let (scheme, _) = uri.trim().split_once(':')?;
        let is_legal = scheme
            .chars()
            .all(|c| c.is_ascii_alphanumeric() || "+-.".contains(c));
        let starts_with_letter = scheme.starts_with(|c: char| c.is_ascii_alphabetic());
        (is_legal && starts_with_letter && scheme.len() > 1).then(|| scheme.to_ascii_lowercase())
    }

    fn fault(&self) -> Option<Message> {
        let uri = self.uri.trim();
        match Self::scheme(uri) {
            None => missing(uri, Code::RootUriRequired).map(Message::from),
            Some(scheme) if scheme != "file" => Some(Code::RootNotLocal.with("uri", uri)),
            // A bare `file://` would be read as the whole disk.
            Some(_) if matches!(&uri["file:".len()..], "" | "//") => {
                Some(Code::RootUriRequired.into())
            }
            // In `file://home/mai`, "home" is another computer, and the folder would be `/mai`.
            Some(_) if names_a_host(uri) => Some(Code::RootNotLocal.with("uri", uri)),
            Some(_) => None,
        }
    }
}

fn names_a_host(file_uri: &str) -> bool {
    let Some(rest) = file_uri["file:".len()..].strip_prefix("//") else {
        return false;
    };
    let host = rest.split(['/', '\\']).next().unwrap_or_default();
    let is_drive = host.len() == 2 && host.ends_with(':');
    !is_drive && !matches!(host.to_ascii_lowercase().as_str(), "" | "~" | "localhost")
}

fn problem(path: impl Into<String>, reason: impl Into<Message>) -> Problem {
    Problem::new(File::Config, path, reason)
}

/// The whole URL is parsed at connect time, when its variables are known.
fn looks_like_url(url: &str) -> bool {
    let url = url.trim().to_ascii_lowercase();
    let host = url
        .strip_prefix("http://")
        .or_else(|| url.strip_prefix("https://"));
    url.starts_with("${") || host.is_some_and(|host| !host.is_empty() && !host.starts_with('/'))
}

fn is_header_name(name: &str) -> bool {
    !name.is_empty()
        && name
            .bytes()
            .all(|byte| byte.is_ascii_alphanumeric() || b"!#$%&'*+-.^_`|~".contains(&byte))
}

#[cfg(test)]
mod tests {
    use serde_json::{Value, json};

    use super::*;

    fn with_roots(uris: &[&str]) -> Config {
        let items: Vec<_> = uris.iter().map(|uri| json!({"uri": uri})).collect();
        crate::read_config(
            &json!({"mcp": {"client": {"roots": {"enable": true, "items": items}}}}),
            &Value::Null,
        )
    }

    #[test]
    fn a_root_is_a_path_or_a_file_uri() {
        for good in [
            "/a",
            "a/b:c",
            "~",
            "C:\\a",
            "file:///a",
            "FILE:///a",
            "file://~/a",
            "file://localhost/a",
            "file://C:/a",
        ] {
            assert_eq!(with_roots(&[good]).problems, [], "{good}");
        }
        for bad in [
            "https://example.com",
            " s3://bucket",
            "mailto:a@b",
            "file://",
            "file://home/mai",
            " ",
            "\u{1f}",
        ] {
            let config = with_roots(&["/a", bad]);
            assert_eq!(config.problems[0].path, "client.roots.items.1.uri", "{bad}");
            assert_eq!(
                config.mcp.client.roots.offered(),
                config.mcp.client.roots.items[..1]
            );
        }
    }

    /// The field and code of each problem that saving these services would bring.
    fn refusals(servers: Value) -> Vec<(String, Code)> {
        let after = crate::read_config(&json!({"mcp": {"servers": servers}}), &Value::Null);
        let problems = new_problems(&Config::default(), &after).into_iter();
        problems.map(|one| (one.path, one.reason.code)).collect()
    }

    #[test]
    fn control_characters_alone_fill_no_required_field() {
        for unseen in ["\u{1c}", "\u{1d}\u{1e}", " \u{1f}\u{3000}", "\u{1}"] {
            let bearer = json!({"mode": "bearer", "bearer_token": unseen});
            let cases = [
                ("name", json!({"name": unseen, "command": "x"})),
                ("command", json!({"name": "a", "command": unseen})),
                (
                    "url",
                    json!({"name": "a", "transport": "sse", "url": unseen}),
                ),
                (
                    "authorization.bearer_token",
                    json!({"name": "a", "command": "x", "authorization": bearer}),
                ),
            ];
            for (field, mut service) in cases {
                let expected = [(field.to_owned(), Code::OnlyControlCharacters)];
                assert_eq!(refusals(json!([service])), expected, "{unseen:?}");
                service["enabled"] = false.into();
                assert_eq!(refusals(json!([service])), [], "{unseen:?}");
            }
        }
    }

    #[test]
    fn names_must_differ_as_maibot_trims_them() {
        let pair = |first: &str, second: &str| {
            refusals(json!([{"name": first, "command": "x"}, {"name": second, "command": "x"}]))
        };
        let taken = [("name".to_owned(), Code::NameTakenButForControls)];
        assert_eq!(pair("a", "a \u{1f}"), taken);
        assert_eq!(pair("\u{1c}a", "a"), taken);
        assert_eq!(pair("a", " a"), [("name".to_owned(), Code::NameTaken)]);
        assert_eq!(pair("ab", "a\u{1f}b"), []);
    }

    #[test]
    fn a_bad_root_that_only_moves_does_not_block_a_save() {
        let before = with_roots(&["/a", "s3://old"]);
        assert_eq!(new_problems(&before, &with_roots(&["s3://old"])), []);
        assert_eq!(
            new_problems(&before, &with_roots(&["/a", "s3://new"])).len(),
            1
        );
    }
}
