//! The rules between values: MaiBot's, and what a connection could never be made without.

use std::collections::{HashMap, HashSet};

use crate::{AuthMode, Code, Config, File, Message, Problem, Secret, Service, ServiceSettings, Transport};

pub const MOST_SERVICES: usize = 2000;

pub fn config(config: &mut Config) {
    let mut found = Vec::new();
    let client = &config.mcp.client;
    for (index, root) in client.roots.items.iter().enumerate() {
        if root.enabled && root.uri.trim().is_empty() {
            found.push(problem(format!("client.roots.items.{index}.uri"), Code::RootUriRequired));
        }
    }
    if client.elicitation.enable && !client.elicitation.allow_form && !client.elicitation.allow_url {
        found.push(problem("client.elicitation.allow_form", Code::ElicitationModeRequired));
    }

    let crate::Settings { discovery, groups, .. } = &config.settings;
    let discovers = discovery.enabled || groups.values().any(|group| group.discovery == Some(true));
    if discovers && !discovery.use_bm25 && !discovery.use_regex {
        found.push(Problem::new(File::Settings, "discovery.use_bm25", Code::EngineRequired));
    }

    let mut names = HashSet::new();
    for (index, entry) in config.services.iter().enumerate() {
        let mut own = service(entry);
        if entry.enabled && !entry.key().is_empty() && !names.insert(entry.key()) {
            own.push(problem("name", Code::NameTaken.with("name", entry.key())));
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
        *known.entry((problem.path, problem.reason.code)).or_insert(0_usize) += 1;
    }
    // An entry's position and name may both change, so problems are matched by field and kind. Those of untouched
    // entries are matched first, which leaves the blame with the entry that was changed.
    let mut problems = found_by_saving(after);
    let narrowed = |problem: &Problem| {
        let name = problem.service.map(|index| after.services[index].key()).unwrap_or_default();
        let (old, new) = (before.settings.services.get(name)?, after.settings.services.get(name)?);
        let denies_more = new.deny_tools.iter().any(|pattern| !old.deny_tools.contains(pattern));
        let allows_less = old
            .allow_tools
            .iter()
            .flatten()
            .any(|pattern| new.allow_tools.as_ref().is_some_and(|new| !new.contains(pattern)));
        Some(problem.reason.code == Code::MaibotWouldIgnore && (denies_more || allows_less))
    };
    // Each further tool that is switched off misleads anew, even where a hand edit began it.
    if let Some(problem) = problems.iter().find(|problem| narrowed(problem) == Some(true)) {
        return vec![problem.clone()];
    }
    let touched = |index: usize| !before.services.contains(&after.services[index]);
    problems.sort_by_cached_key(|problem| problem.service.is_some_and(touched));
    problems.retain(|problem| match known.get_mut(&(problem.path.clone(), problem.reason.code)) {
        Some(left @ 1..) => {
            *left -= 1;
            false
        }
        _ => true,
    });
    problems
}

fn found_by_saving(config: &Config) -> Vec<Problem> {
    let mut found = config.problems.clone();
    if config.shared_with_maibot {
        for (index, service) in config.services.iter().enumerate().filter(|(_, service)| service.enabled) {
            for (path, what) in ignored_by_maibot(service, &config.settings_of(service)) {
                found.push(problem(path, Code::MaibotWouldIgnore.with("what", what)).of_service(index));
            }
        }
    }
    found
}

/// Each field that only the console honours, with a name for it. MaiBot connects to the services in its own file
/// by itself, so an admin who relied on one would be misled.
fn ignored_by_maibot(service: &Service<Secret>, settings: &ServiceSettings) -> Vec<(&'static str, &'static str)> {
    let is_local = service.transport == Transport::Stdio;
    let expands = |text: &Secret| text.expose().contains("${");
    let uses = [
        (is_local && settings.cwd.is_some(), "settings.cwd", "cwd"),
        (settings.env_file.is_some(), "settings.env_file", "env_file"),
        (settings.allow_tools.is_some(), "settings.allow_tools", "allow_tools"),
        (!settings.deny_tools.is_empty(), "settings.deny_tools", "deny_tools"),
        (is_local && expands(&service.command), "command", "${…}"),
        (is_local && service.args.iter().any(expands), "args", "${…}"),
        (is_local && service.env.values().any(expands), "env", "${…}"),
        (!is_local && expands(&service.url), "url", "${…}"),
        (!is_local && service.headers.values().any(expands), "headers", "${…}"),
        (!is_local && expands(&service.authorization.bearer_token), "authorization.bearer_token", "${…}"),
    ];
    uses.into_iter().filter(|(used, ..)| *used).map(|(_, path, what)| (path, what)).collect()
}

/// A disabled service may be incomplete.
pub fn service(service: &Service<Secret>) -> Vec<Problem> {
    let mut found = Vec::new();
    let mut require = |holds: bool, path: &str, reason: &dyn Fn() -> Message| {
        if service.enabled && !holds {
            found.push(problem(path, reason()));
        }
    };
    let filled = |text: &Secret| !text.expose().trim().is_empty();

    require(!service.key().is_empty(), "name", &|| Code::NameRequired.into());
    if service.transport == Transport::Stdio {
        require(filled(&service.command), "command", &|| Code::CommandRequired.into());
        for name in service.env.keys() {
            let legal = !name.is_empty() && !name.contains(['=', '\0']);
            require(legal, "env", &|| Code::VariableNameInvalid.with("name", name));
        }
    } else {
        let reason = if filled(&service.url) { Code::UrlInvalid } else { Code::UrlRequired };
        require(looks_like_url(service.url.expose()), "url", &|| reason.into());
        for (name, value) in &service.headers {
            let legal = is_header_name(name) && !value.expose().trim().contains(['\r', '\n', '\0']);
            require(legal, "headers", &|| Code::HeaderInvalid.with("name", name));
        }
    }
    let unfilled = |text: &Secret| text.expose().contains("${input:");
    let fields = [
        ("args", service.args.iter().any(unfilled)),
        ("env", service.env.values().any(unfilled)),
        ("url", unfilled(&service.url)),
        ("headers", service.headers.values().any(unfilled)),
        ("authorization.bearer_token", unfilled(&service.authorization.bearer_token)),
    ];
    for (path, has_placeholder) in fields {
        require(!has_placeholder, path, &|| Code::PlaceholderLeft.into());
    }
    let has_token = service.authorization.mode != AuthMode::Bearer || filled(&service.authorization.bearer_token);
    require(has_token, "authorization.bearer_token", &|| Code::TokenRequired.into());
    found
}

fn problem(path: impl Into<String>, reason: impl Into<Message>) -> Problem {
    Problem::new(File::Config, path, reason)
}

/// The whole URL is parsed at connect time, when its variables are known.
fn looks_like_url(url: &str) -> bool {
    let url = url.trim().to_ascii_lowercase();
    let host = url.strip_prefix("http://").or_else(|| url.strip_prefix("https://"));
    url.starts_with("${") || host.is_some_and(|host| !host.is_empty() && !host.starts_with('/'))
}

fn is_header_name(name: &str) -> bool {
    !name.is_empty() && name.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"!#$%&'*+-.^_`|~".contains(&byte))
}
