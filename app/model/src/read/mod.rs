//! Turns parsed files into a [`Config`]. A bad value becomes a problem and a default, so that one bad entry
//! hides nothing else.

mod fields;
mod mcp;
mod settings;

use serde_json::Value;

use self::fields::Fields;
use crate::{Code, Config, File, Problem, Secret, Service, ServiceSettings, validate};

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

/// Reads and validates one service on its own: the keys of an entry, and `settings`.
pub fn read_service(draft: &Value) -> (Service<Secret>, ServiceSettings, Vec<Problem>) {
    let mut problems = Vec::new();
    let mut fields = Fields::new(File::Config, draft, &mut problems);
    let service = mcp::service(&mut fields);
    let settings = fields.table("settings", settings::service);
    problems.extend(validate::service(&service));
    (service, settings, problems)
}
