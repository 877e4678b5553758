//! Reads `mcp-console.toml`.

use std::collections::HashMap;

use indexmap::IndexMap;
use serde_json::Value;

use super::Fields;
use crate::{
    ActivitySettings, CatalogSettings, ClientKey, Code, Discovery, File, Gateway, Group, Mirrors,
    Problem, SamplingSettings, Secret, Service, ServiceSettings, Settings, is_plain_name,
};

const MOST_PATTERN_BYTES: usize = 500;

pub fn file(file: &Value, services: &[Service<Secret>], problems: &mut Vec<Problem>) -> Settings {
    let mut fields = Fields::new(File::Settings, file, problems);
    let mut settings = Settings {
        gateway: fields.table("gateway", gateway),
        discovery: fields.table("discovery", discovery),
        sampling: fields.table("sampling", sampling),
        elicitation_timeout_seconds: fields
            .table("elicitation", |table| table.seconds("timeout_seconds")),
        groups: fields.table("groups", |groups| named(groups, group)),
        catalog: fields.table("catalog", |table| CatalogSettings {
            url: table.filled("url"),
        }),
        mirrors: fields.table("mirrors", |table| Mirrors {
            npm: mirror(table, "npm"),
            python: mirror(table, "python"),
        }),
        activity: fields.table("activity", |table| ActivitySettings {
            record_payloads: table.switch("record_payloads", false),
        }),
        keys: fields.table("keys", |keys| named(keys, key)),
        ..Settings::default()
    };
    let mut owners: HashMap<&str, Vec<usize>> = HashMap::new();
    for (index, service) in services.iter().enumerate() {
        owners.entry(service.key()).or_default().push(index);
    }
    let names =
        Fields::new(File::Settings, file, problems).table("services", |tables| tables.keys());
    for name in names {
        let mut found = Vec::new();
        let read = Fields::new(File::Settings, &file["services"], &mut found).table(name, service);
        settings.services.insert(name.to_owned(), read);
        // A problem here is one of the service that has this name, at `settings.<key>`.
        for problem in found {
            let Some(owners) = owners.get(name) else {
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
    settings
}

pub fn service(table: &mut Fields<'_, '_>) -> ServiceSettings {
    // A misspelt filter would otherwise expose everything.
    for key in table.keys() {
        if is_misspelt_filter(key) {
            table.report(key, Code::UnknownKey);
        }
    }
    let rename_tools: IndexMap<String, String> = table.text_table("rename_tools");
    if !rename_tools.values().all(|name| is_plain_name(name)) {
        table.report("rename_tools", Code::NameNotPlain);
    }
    ServiceSettings {
        cwd: table.filled("cwd"),
        env_file: table.filled("env_file"),
        startup_timeout_seconds: table.seconds("startup_timeout_seconds"),
        tool_timeout_seconds: table.seconds("tool_timeout_seconds"),
        allow_tools: globs(table, "allow_tools"),
        deny_tools: globs(table, "deny_tools").unwrap_or_default(),
        rename_tools,
        oauth_client_id: table.filled("oauth_client_id"),
        oauth_client_secret: table.text("oauth_client_secret").unwrap_or_default(),
        oauth_client_metadata_url: table.filled("oauth_client_metadata_url"),
        oauth_scopes: table.texts("oauth_scopes").unwrap_or_default(),
        always_listed: table.texts("always_listed").unwrap_or_default(),
        pinned: table.switch("pinned", false),
        instances: table.choice("instances").unwrap_or_default(),
        on_demand: table.switch("on_demand", false),
        idle_timeout_seconds: table.seconds("idle_timeout_seconds"),
        source: table.text("source"),
        import_id: table.text("import_id"),
    }
}

fn mirror(table: &mut Fields<'_, '_>, key: &str) -> Option<String> {
    let url = table.filled(key)?.trim().to_owned();
    let host = url.strip_prefix("https://").or(url.strip_prefix("http://"));
    if host.is_none_or(|host| host.is_empty() || host.contains(char::is_whitespace)) {
        table.report(key, Code::UrlInvalid);
        return None;
    }
    Some(url)
}

fn is_misspelt_filter(key: &str) -> bool {
    const WORDS: [&str; 6] = ["allow", "deny", "block", "disabled", "include", "exclude"];
    let is_filter = matches!(key, "allow_tools" | "deny_tools");
    !is_filter && WORDS.iter().any(|word| key.to_lowercase().contains(word))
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
    }
}

/// SuprClaw's `ttl` is accepted, and has no effect there either.
fn discovery(table: &mut Fields<'_, '_>) -> Discovery {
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

fn sampling(table: &mut Fields<'_, '_>) -> SamplingSettings {
    const MOST: usize = 1_000_000_000;
    SamplingSettings {
        base_url: table.filled("base_url"),
        model: table.filled("model"),
        api_key: table.text("api_key").unwrap_or_default(),
        requests_per_minute: table.count("requests_per_minute", MOST),
        tokens_per_hour: table.count("tokens_per_hour", MOST),
        max_tokens: table.count("max_tokens", MOST),
    }
}

fn group(table: &mut Fields<'_, '_>) -> Group {
    Group {
        services: table.texts("services").unwrap_or_default(),
        discovery: table
            .has("discovery")
            .then(|| table.switch("discovery", false)),
    }
}

fn key(table: &mut Fields<'_, '_>) -> ClientKey {
    let sha256 = table
        .text::<String>("sha256")
        .unwrap_or_default()
        .to_ascii_lowercase();
    if sha256.len() != 64 {
        table.report("sha256", Code::HashInvalid);
    }
    // A limit that is misspelt or cannot be read opens nothing.
    let unknown: Vec<_> = table
        .keys()
        .into_iter()
        .filter(|key| {
            !matches!(
                *key,
                "sha256" | "groups" | "metrics" | "maibot" | "routing" | "discovery"
            )
        })
        .collect();
    for key in &unknown {
        table.report(key, Code::UnknownKey);
    }
    let limited = table.has("groups") || !unknown.is_empty();
    ClientKey {
        sha256,
        metrics: table.switch("metrics", false),
        routing: table.switch("routing", false),
        maibot: table.switch("maibot", false),
        discovery: table
            .has("discovery")
            .then(|| table.switch("discovery", false)),
        groups: limited.then(|| table.texts("groups").unwrap_or_default()),
    }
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
