use std::collections::HashMap;

use serde_json::Value;

use super::Fields;
use crate::{File, Problem, Secret, Service, ServiceSettings, Settings};

pub fn file(file: &Value, services: &[Service<Secret>], problems: &mut Vec<Problem>) -> Settings {
    let mut settings = Settings::default();
    let mut owners: HashMap<&str, Vec<usize>> = HashMap::new();
    for (index, service) in services.iter().enumerate() {
        owners.entry(service.key()).or_default().push(index);
    }
    let names = Fields::new(File::Settings, file, problems).table("services", |tables| tables.keys());
    for name in names {
        let mut found = Vec::new();
        let read = Fields::new(File::Settings, &file["services"], &mut found).table(name, service);
        settings.services.insert(name.to_owned(), read);
        // A problem here is one of the service that has this name, at `settings.<key>`.
        for problem in found {
            match owners.get(name) {
                Some(owners) => problems.extend(owners.iter().map(|&index| {
                    Problem { path: problem.path.replacen(name, "settings", 1), ..problem.clone() }.of_service(index)
                })),
                None => problems.push(Problem { path: format!("services.{}", problem.path), ..problem }),
            }
        }
    }
    settings
}

pub fn service(table: &mut Fields<'_, '_>) -> ServiceSettings {
    ServiceSettings {
        cwd: table.text("cwd").filter(|path: &String| !path.is_empty()),
        env_file: table.text("env_file").filter(|path: &String| !path.is_empty()),
        startup_timeout_seconds: table.seconds("startup_timeout_seconds"),
        tool_timeout_seconds: table.seconds("tool_timeout_seconds"),
    }
}
