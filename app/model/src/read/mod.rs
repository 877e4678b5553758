//! Turns parsed files into a [`Config`]. A bad value becomes a problem and a default, so that one bad entry
//! hides nothing else.

mod fields;
mod mcp;
mod settings;
mod team;

use serde_json::Value;

use self::fields::Fields;
use crate::{Code, Config, File, Problem, Routing, Secret, Service, ServiceSettings, validate};

/// Reads and validates the whole of both files.
pub fn read_config(config_file: &Value, settings_file: &Value) -> Config {
    let mut config = Config {
        shared_with_maibot: config_file.get("inner").is_some(),
        ..Config::default()
    };
    let section = &config_file["mcp"];
    let mut fields = Fields::new(File::Config, section, &mut config.problems);
    if !section.is_null() && !section.is_object() {
        fields.report("", Code::McpNotTable);
    }
    config.mcp = mcp::section(&mut fields);
    let entries = fields.list("servers");
    for (index, entry) in entries.iter().enumerate() {
        let mut fields = Fields::new(File::Config, entry, &mut config.problems).of(index);
        config.services.push(mcp::service(&mut fields));
    }
    config.settings = settings::file(settings_file, &config.services, &mut config.problems);
    validate::config(&mut config);
    config
}

/// Like [`read_config`], while the services have a file of their own.
pub fn read_routed(config_file: &Value, services_file: &Value, settings_file: &Value) -> Config {
    let maibots = read_config(config_file, &Value::Null);
    let mut config = read_config(services_file, settings_file);
    for problem in &mut config.problems {
        if problem.file == File::Config {
            problem.file = File::Services;
        }
    }
    let keys = |table: &'_ Value| {
        table
            .as_object()
            .map(|table| table.keys().cloned().collect::<Vec<_>>())
            .unwrap_or_default()
    };
    let outer = keys(services_file).into_iter().filter(|key| key != "mcp");
    let inner = keys(&services_file["mcp"])
        .into_iter()
        .filter(|key| key != "servers");
    for key in outer.chain(inner) {
        let code = match key.as_str() {
            "enable" | "client" => Code::BelongsToMaibot,
            _ => Code::OnlyServices,
        };
        config
            .problems
            .push(Problem::new(File::Services, key, code));
    }
    for mut problem in maibots.problems {
        if let Some(position) = problem.service.take() {
            problem.path = format!("servers.{position}.{}", problem.path);
        }
        config.problems.push(problem);
    }
    Config {
        mcp: maibots.mcp,
        shared_with_maibot: false,
        routing: Some(Routing {
            entries: maibots.services,
        }),
        ..config
    }
}

/// Reads and validates one service on its own: the keys of an entry, and `settings`.
pub fn read_service(draft: &Value) -> (Service<Secret>, ServiceSettings, Vec<Problem>) {
    let mut problems = Vec::new();
    let mut fields = Fields::new(File::Config, draft, &mut problems);
    let service = mcp::service(&mut fields);
    let settings = fields.table("settings", settings::service);
    problems.extend(validate::service(&service));
    (service, settings, problems)
}
