//! What the panel shows, serialised once per change.

use std::collections::{BTreeSet, HashMap};
use std::hash::{DefaultHasher, Hash, Hasher};
use std::sync::Arc;

use bytes::Bytes;
use model::api::{Role, ServiceRow, ServiceState, State};
use model::{Code, Config, File, Settings, literal_pattern};
use protocol::Kind;

use super::Console;
use super::cached::{Files, Polled};

impl Console {
    pub fn state(&self) -> Arc<Polled> {
        let files = self.files.read().clone();
        let generation = self.hub.generation() + self.host.generation();
        let mut cached = self.polled.lock();
        let fresh = |polled: &&Arc<Polled>| {
            Arc::ptr_eq(&polled.made_from.0, &files) && polled.made_from.1 == generation
        };
        if let Some(polled) = cached.as_ref().filter(fresh) {
            return polled.clone();
        }
        let state = self.gather(&files);
        cached.insert(polled(state, (files, generation))).clone()
    }

    /// A service's question, and its link, are for whoever may answer it.
    pub fn state_for(&self, role: Role) -> Arc<Polled> {
        let whole = self.state();
        if role == Role::Admin || whole.state.questions.is_empty() {
            return whole;
        }
        let state = State {
            questions: Vec::new(),
            ..whole.state.clone()
        };
        polled(state, whole.made_from.clone())
    }

    fn gather(&self, files: &Files) -> State {
        let config = &files.good.config;
        let catalog = self.hub.admin_catalog();
        let mut conflicts: HashMap<&str, usize> = HashMap::new();
        for entry in catalog
            .entries(Kind::Tool)
            .iter()
            .filter(|entry| entry.is_hidden_by_conflict())
        {
            *conflicts.entry(&entry.service.name).or_default() += 1;
        }
        let row = |(index, fingerprint): (usize, &String)| ServiceRow {
            fingerprint: fingerprint.clone(),
            ..self.row(config, index, &conflicts)
        };
        State {
            revision: files.good.revision.clone(),
            enable: config.mcp.enable,
            problems: files.problems().to_vec(),
            broken: !files.good.is_sound(),
            services: self
                .masker
                .fingerprints(&files.good)
                .iter()
                .enumerate()
                .map(row)
                .collect(),
            config_path: self.store.paths.config.display().to_string(),
            settings_path: self.store.paths.settings.display().to_string(),
            services_path: config
                .routing
                .as_ref()
                .map(|_| self.store.paths.of(File::Services).display().to_string()),
            shared_with_maibot: config.shared_with_maibot,
            read_only: files.read_only.clone(),
            sampling_problem: self.host.sampling_problem(),
            questions: self.host.questions.waiting(),
            ended_questions: self.host.questions.ended(),
            waiting_calls: self.hub.waiting.calls(),
            restarted_tasks: self.hub.restarted_tasks(),
            orphaned_settings: config.orphaned_settings(),
        }
    }

    fn row(&self, config: &Config, index: usize, conflicts: &HashMap<&str, usize>) -> ServiceRow {
        let entry = &config.services[index];
        let mut row = ServiceRow {
            name: entry.name.clone(),
            transport: entry.transport,
            ..ServiceRow::default()
        };
        if let Some(service) = self.hub.service(entry.key()) {
            row.pinned = service.is_pinned();
            row.inherits_pin = service.inherits_pin();
        }
        if config.shared_with_maibot && config.mcp.enable {
            row.maibot_warnings = self.maibot_warnings(config, entry);
        }
        let problem = config.problems_of(index).next();
        if let Some(problem) = problem {
            let meant_off = !entry.enabled && problem.path != "enabled";
            row.state = if meant_off {
                ServiceState::Disabled
            } else {
                ServiceState::Error
            };
            row.reason = Some(problem.reason.clone());
            row.field = Some(problem.path.clone());
            row.error = Some(problem.to_string());
        } else if !entry.enabled {
            row.state = ServiceState::Disabled;
        } else if !config.mcp.enable {
            row.reason = Some(Code::SwitchedOff.into());
        } else if let Some(service) = self.hub.service(entry.key()) {
            let status = service.status();
            row.sign_in = service.sign_in_state();
            row.risky_folder = service
                .risky_folder()
                .map(|folder| folder.display().to_string());
            row.withheld = service.is_withheld();
            row.changed_tools = service.unapproved().len();
            row.conflicts = conflicts.get(entry.key()).copied().unwrap_or_default();
            row.state = status.state;
            row.reason = service
                .sign_in_failure()
                .filter(|_| status.state != ServiceState::NotConnected)
                .or(status.reason.clone());
            row.error = row
                .reason
                .as_ref()
                .filter(|_| status.state == ServiceState::Error)
                .map(ToString::to_string);
            row.instance_failure = service.instance_failure();
            row.first_owner = service
                .first_owner()
                .map(|owner| owner.principal.label().into());
            row.progress.clone_from(&status.progress);
            row.retry_at = status.retry_at;
            row.recovered_from.clone_from(&status.recovered_from);
            row.working_transport = status.working_transport;
            if status.state == ServiceState::Connected || status.is_idle() {
                row.tool_count = service.lists().of(Kind::Tool).len();
                row.unmatched_rules = unmatched_rules(&config.settings, &service);
            }
            // Nothing else keeps an enabled service from being tried.
            if row.withheld && status.state == ServiceState::Disabled {
                row.state = ServiceState::NotConnected;
                row.reason = Some(Code::WaitsForSandbox.into());
            }
        }
        row
    }
}

fn polled(state: State, made_from: (Arc<Files>, u64)) -> Arc<Polled> {
    let json = Bytes::from(serde_json::to_vec(&state).expect("the state has string keys"));
    let mut hash = DefaultHasher::new();
    json.hash(&mut hash);
    let etag = format!("\"{:016x}\"", hash.finish());
    Arc::new(Polled {
        state,
        json,
        etag,
        made_from,
    })
}

/// A misspelt tool would be left without the limit that was meant for it.
fn unmatched_rules(settings: &Settings, service: &hub::Service) -> Vec<String> {
    let own = settings.services.get(&*service.name);
    let lists = service.lists();
    let is_tool = |name: &str| lists.of(Kind::Tool).iter().any(|tool| *tool.key == *name);
    let is_new_name =
        |name: &str| own.is_some_and(|own| own.rename_tools.values().any(|new| new == name));
    let presets = own
        .iter()
        .flat_map(|own| own.arguments.keys())
        .map(String::as_str);
    let limits = settings
        .all_rules()
        .flat_map(|(_, _, rules)| rules.deny_tools.iter().chain(&rules.ask_tools));
    let ruled = limits
        .filter_map(|pattern| pattern.strip_prefix(&*service.name)?.strip_prefix('/'))
        .filter(|name| literal_pattern(name) == *name && !is_new_name(name));
    let unmatched: BTreeSet<_> = presets.chain(ruled).filter(|name| !is_tool(name)).collect();
    unmatched.into_iter().map(str::to_owned).collect()
}
