//! Reads `mcp-console.toml`. An unknown key may be a misspelt limit, so it shuts whatever its table is about.

use std::collections::HashMap;

use indexmap::IndexMap;
use serde_json::Value;

use super::{Fields, team};
use crate::filter::names_no_service;
use crate::{
    ActivitySettings, CatalogSettings, ClientKey, Code, Discovery, File, Gateway, Group,
    MOST_KEPT_DAYS, MOST_KEPT_MEGABYTES, Mirrors, Presets, Problem, Rules, SamplingSettings,
    Sandbox, Secret, Service, ServiceSettings, Settings, is_plain_name, parse_expiry,
};

const MOST_PATTERN_BYTES: usize = 500;
const MOST_COUNTED: usize = 1_000_000_000;

pub fn file(file: &Value, services: &[Service<Secret>], problems: &mut Vec<Problem>) -> Settings {
    let mut fields = Fields::new(File::Settings, file, problems);
    let mut may_limit_all = false;
    let mut settings = Settings {
        gateway: fields.table("gateway", |table| {
            let gateway = gateway(table);
            may_limit_all |= !table.refuse_unknown().is_empty();
            gateway
        }),
        discovery: side_table(&mut fields, "discovery", &mut may_limit_all, discovery),
        sampling: side_table(&mut fields, "sampling", &mut may_limit_all, sampling),
        elicitation_timeout_seconds: side_table(
            &mut fields,
            "elicitation",
            &mut may_limit_all,
            |table| table.seconds("timeout_seconds"),
        ),
        groups: fields.table("groups", |groups| named(groups, group)),
        catalog: side_table(&mut fields, "catalog", &mut may_limit_all, |table| {
            CatalogSettings {
                url: table.filled("url"),
            }
        }),
        mirrors: side_table(&mut fields, "mirrors", &mut may_limit_all, |table| {
            Mirrors {
                npm: table.url("npm"),
                python: table.url("python"),
            }
        }),
        activity: side_table(&mut fields, "activity", &mut may_limit_all, activity),
        alerts: side_table(&mut fields, "alerts", &mut may_limit_all, team::alerts),
        oidc: side_table(&mut fields, "oidc", &mut may_limit_all, team::oidc),
        keys: fields.table("keys", |keys| named(keys, key)),
        ..Settings::default()
    };
    let names = fields.table("services", |tables| tables.keys());
    settings.unreadable = !fields.refuse_unknown().is_empty() || may_limit_all;
    let is_about_oidc = |problem: &Problem| problem.path.starts_with("oidc.");
    settings.offers_oidc = settings.oidc.issuer.is_some() && !problems.iter().any(is_about_oidc);
    let is_about_sampling = |problem: &Problem| problem.path.starts_with("sampling.");
    if problems
        .iter()
        .any(|one| one.is_unknown_key() && is_about_sampling(one))
    {
        settings.sampling.requests_per_minute = Some(0);
    }

    let mut owners: HashMap<&str, Vec<usize>> = HashMap::new();
    for (index, service) in services.iter().enumerate() {
        owners.entry(service.key()).or_default().push(index);
    }
    for name in names {
        let mut found = Vec::new();
        let read = Fields::new(File::Settings, &file["services"], &mut found).table(name, service);
        settings.services.insert(name.to_owned(), read);
        // A problem here is one of the service that has this name, at `settings.<key>`.
        for problem in found {
            let Some(owners) = owners.get(name) else {
                // The name may be misspelt too, so the key could be meant for any service.
                settings.unreadable |= problem.is_unknown_key() && !services.is_empty();
                let path = format!("services.{}", problem.path);
                problems.push(Problem { path, ..problem });
                continue;
            };
            let path = problem.path.replacen(name, "settings", 1);
            let problem = Problem { path, ..problem };
            for &index in owners {
                problems.push(problem.clone().of_service(index));
            }
        }
    }
    if !services.is_empty() {
        let names: Vec<_> = owners.into_keys().collect();
        report_rules_for_nobody(&settings, &names, problems);
    }
    settings
}

/// One that allows opens nothing, and so does no harm.
fn report_rules_for_nobody(settings: &Settings, services: &[&str], problems: &mut Vec<Problem>) {
    for (table, name, rules) in settings.all_rules() {
        let [_allowed, limits @ ..] = rules.lists();
        for (list, patterns) in limits {
            if let Some(pattern) = patterns
                .iter()
                .find(|pattern| names_no_service(pattern, services))
            {
                let reason = Code::PatternForNobody.with("pattern", pattern);
                problems.push(Problem::new(
                    File::Settings,
                    format!("{table}.{name}.{list}"),
                    reason,
                ));
            }
        }
    }
}

pub fn service(table: &mut Fields<'_, '_>) -> ServiceSettings {
    let rename_tools: IndexMap<String, String> = table.text_table("rename_tools");
    if !rename_tools.values().all(|name| is_plain_name(name)) {
        table.report("rename_tools", Code::NameNotPlain);
    }
    let settings = ServiceSettings {
        cwd: table.filled("cwd"),
        env_file: table.filled("env_file"),
        ca_file: table.filled("ca_file"),
        startup_timeout_seconds: table.seconds("startup_timeout_seconds"),
        tool_timeout_seconds: table.seconds("tool_timeout_seconds"),
        allow_tools: globs(table, "allow_tools"),
        deny_tools: globs(table, "deny_tools").unwrap_or_default(),
        arguments: table.table("arguments", presets),
        max_result_chars: table.count("max_result_chars", MOST_COUNTED),
        sandbox: table
            .has("sandbox")
            .then(|| table.table("sandbox", sandbox)),
        rename_tools,
        oauth_client_id: table.filled("oauth_client_id"),
        oauth_client_secret: table.text("oauth_client_secret").unwrap_or_default(),
        oauth_client_metadata_url: table.filled("oauth_client_metadata_url"),
        oauth_scopes: table.texts("oauth_scopes").unwrap_or_default(),
        oauth_accepted_urls: table.texts("oauth_accepted_urls").unwrap_or_default(),
        always_listed: table.texts("always_listed").unwrap_or_default(),
        pinned: table.switch("pinned", false),
        instances: table.choice("instances").unwrap_or_default(),
        on_demand: table.switch("on_demand", false),
        idle_timeout_seconds: table.seconds("idle_timeout_seconds"),
        source: table.text("source"),
        import_id: table.text("import_id"),
    };
    // An import keeps there what it did not understand.
    table.ignore("vendor");
    table.refuse_unknown();
    settings
}

fn presets(tools: &mut Fields<'_, '_>) -> Presets {
    let mut presets = Presets::new();
    for tool in tools.keys() {
        let arguments = tools.table(tool, |arguments| arguments.values());
        if tool.trim().is_empty() || arguments.contains_key("") {
            tools.report(tool, Code::PresetUnnamed);
        }
        if !arguments.is_empty() {
            presets.insert(tool.to_owned(), arguments);
        }
    }
    presets
}

fn sandbox(table: &mut Fields<'_, '_>) -> Sandbox {
    let mut paths = |key| {
        let paths: Vec<String> = table.texts(key).unwrap_or_default();
        // It would stand for the folder of the settings.
        if paths.iter().any(|path| path.trim().is_empty()) {
            table.report(key, Code::PathEmpty);
        }
        paths
    };
    let sandbox = Sandbox {
        read: paths("read"),
        write: paths("write"),
        network: table.switch("network", false),
    };
    table.refuse_unknown();
    sandbox
}

/// Rules that cannot all be read allow nothing.
fn rules(table: &mut Fields<'_, '_>) -> Rules {
    let earlier = table.problem_count();
    let mut rules = Rules {
        allow_tools: tool_paths(table, "allow_tools"),
        deny_tools: tool_paths(table, "deny_tools").unwrap_or_default(),
        ask_tools: tool_paths(table, "ask_tools").unwrap_or_default(),
        ask_destructive: table.switch("ask_destructive", false),
        read_only: table.switch("read_only", false),
        calls_per_minute: table.count("calls_per_minute", MOST_COUNTED),
        max_result_chars: table.count("max_result_chars", MOST_COUNTED),
    };
    if table.problem_count() > earlier {
        rules.allow_tools = Some(Vec::new());
    }
    rules
}

/// A name alone could be a service's or a tool's, and would match nothing.
fn tool_paths(table: &mut Fields<'_, '_>, key: &str) -> Option<Vec<String>> {
    let patterns = globs(table, key)?;
    let is_half = |pattern: &&String| !pattern.contains('/') && !pattern.starts_with('*');
    if let Some(half) = patterns.iter().find(is_half) {
        table.report(key, Code::PatternNeedsService.with("pattern", half));
    }
    Some(patterns)
}

fn expiry(table: &mut Fields<'_, '_>) -> Option<String> {
    let text = table.has("expires").then(|| table.peek("expires"))?;
    if parse_expiry(text).is_none() {
        table.report("expires", Code::ExpiryInvalid);
    }
    Some(text.to_owned())
}

/// Reads a table that limits no tool. A filter that was typed at the end of the file may still have landed in it.
fn side_table<T>(
    file: &mut Fields<'_, '_>,
    name: &str,
    may_limit_all: &mut bool,
    read: impl FnOnce(&mut Fields<'_, '_>) -> T,
) -> T {
    file.table(name, |table| {
        let value = read(table);
        *may_limit_all |= table.refuse_unknown().into_iter().any(sounds_like_limit);
        value
    })
}

fn sounds_like_limit(key: &str) -> bool {
    let words =
        "allow deny block disable include exclude tool group service pin only sandbox expire";
    let key = key.to_lowercase();
    words.split(' ').any(|word| key.contains(word))
}

fn globs(table: &mut Fields<'_, '_>, key: &str) -> Option<Vec<String>> {
    let patterns: Vec<String> = table.texts(key)?;
    // Braces nest, and a glob is compiled by recursion.
    if patterns.iter().any(|one| one.len() > MOST_PATTERN_BYTES) {
        table.report(key, Code::PatternTooLong.with("most", MOST_PATTERN_BYTES));
        return Some(Vec::new());
    }
    if let Some(error) = patterns
        .iter()
        .find_map(|pattern| globset::Glob::new(pattern).err())
    {
        table.report(key, Code::PatternInvalid.with("cause", error));
    }
    Some(patterns)
}

fn gateway(table: &mut Fields<'_, '_>) -> Gateway {
    Gateway {
        tool_names: table.choice("tool_names").unwrap_or_default(),
        reserved_tools: table.texts("reserved_tools").unwrap_or_default(),
        allow_anonymous: table.switch("allow_anonymous", false),
        project_folders: table.texts("project_folders").unwrap_or_default(),
        access_token_seconds: table.count("access_token_seconds", 24 * 3600),
    }
}

fn discovery(table: &mut Fields<'_, '_>) -> Discovery {
    // SuprClaw has this key, and it has no effect there either.
    table.ignore("ttl");
    let default = Discovery::default();
    Discovery {
        enabled: table.switch("enabled", default.enabled),
        max_search_results: table
            .count("max_search_results", 100)
            .unwrap_or(default.max_search_results),
        use_bm25: table.switch("use_bm25", default.use_bm25),
        use_regex: table.switch("use_regex", default.use_regex),
    }
}

fn activity(table: &mut Fields<'_, '_>) -> ActivitySettings {
    ActivitySettings {
        record_payloads: table.switch("record_payloads", false),
        paused: table.switch("paused", false),
        keep_days: table.count("keep_days", MOST_KEPT_DAYS),
        max_megabytes: table.count("max_megabytes", MOST_KEPT_MEGABYTES),
    }
}

fn sampling(table: &mut Fields<'_, '_>) -> SamplingSettings {
    SamplingSettings {
        base_url: table.filled("base_url"),
        model: table.filled("model"),
        api_key: table.text("api_key").unwrap_or_default(),
        requests_per_minute: table.count("requests_per_minute", MOST_COUNTED),
        tokens_per_hour: table.count("tokens_per_hour", MOST_COUNTED),
        max_tokens: table.count("max_tokens", MOST_COUNTED),
    }
}

fn group(table: &mut Fields<'_, '_>) -> Group {
    let mut group = Group {
        services: table.texts("services").unwrap_or_default(),
        discovery: table
            .has("discovery")
            .then(|| table.switch("discovery", false)),
        rules: rules(table),
    };
    if !table.refuse_unknown().is_empty() {
        group.services.clear();
    }
    group
}

fn key(table: &mut Fields<'_, '_>) -> ClientKey {
    let sha256 = table
        .text::<String>("sha256")
        .unwrap_or_default()
        .to_ascii_lowercase();
    if sha256.len() != 64 {
        table.report("sha256", Code::HashInvalid);
    }
    let expires = expiry(table);
    let mut key = ClientKey {
        sha256,
        // A limit that cannot be read opens nothing.
        groups: table
            .has("groups")
            .then(|| table.texts("groups").unwrap_or_default()),
        metrics: table.switch("metrics", false),
        routing: table.switch("routing", false),
        maibot: table.switch("maibot", false),
        discovery: table
            .has("discovery")
            .then(|| table.switch("discovery", false)),
        expires_at: expires
            .as_deref()
            .map(|text| parse_expiry(text).unwrap_or(0)),
        expires,
        rules: rules(table),
    };
    if !table.refuse_unknown().is_empty() {
        key.groups = Some(Vec::new());
        key.metrics = false;
    }
    key
}

fn named<T>(
    tables: &mut Fields<'_, '_>,
    read: fn(&mut Fields<'_, '_>) -> T,
) -> IndexMap<String, T> {
    let names = tables.keys();
    let entry = |name: &str| {
        if !is_plain_name(name) {
            tables.report(name, Code::NameNotPlain);
        }
        (name.to_owned(), tables.table(name, read))
    };
    names.into_iter().map(entry).collect()
}
