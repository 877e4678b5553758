//! What works through the console, and not when MaiBot connects to a service by itself.

use model::api::SignInState;
use model::{Code, Config, Instances, Message, Secret, Service, ignored_by_maibot};

use super::Console;
use super::routing_key::routing_keys;

impl Console {
    /// Returns what would fail or mislead. A command that only edits the files knows no connection.
    pub(super) fn maibot_warnings(&self, config: &Config, entry: &Service<Secret>) -> Vec<Message> {
        let mut warnings = Vec::new();
        if !entry.enabled {
            return warnings;
        }
        if let Some(service) = self.hub.service(entry.key()) {
            let demands = service.demands();
            let signs_in = service.sign_in_state() != SignInState::None;
            let failures = [
                (demands.redirect, Code::MaibotNoRedirect),
                (demands.modern_era, Code::MaibotNoModern),
                (signs_in, Code::MaibotNoSignIn),
                (demands.questions, Code::MaibotNoQuestions),
            ];
            let failures = failures.into_iter().filter(|(fails, _)| *fails);
            warnings.extend(failures.map(|(_, code)| Message::from(code)));
        }
        for (_, what) in ignored_by_maibot(entry, &config.settings_of(entry)) {
            let code = match what {
                "allow_tools" | "deny_tools" => Code::MaibotCallsDenied,
                _ => Code::MaibotIgnores,
            };
            warnings.push(code.with("what", what));
        }
        warnings.dedup();
        warnings
    }

    /// Returns all that MaiBot would lose if it were no longer routed, each line with its service.
    pub(super) fn not_honoured(&self, config: &Config) -> Vec<Message> {
        let mut lines = Vec::new();
        if routing_keys(config).any(|name| config.settings.keys[name].groups.is_some()) {
            lines.push(Code::MaibotGetsAll.into());
        }
        for entry in config.services.iter().filter(|entry| entry.enabled) {
            let own = config.settings_of(entry);
            let harmless = [
                (own.pinned, "pinned"),
                (!own.rename_tools.is_empty(), "rename_tools"),
                (own.on_demand, "on_demand"),
                (own.tool_timeout_seconds.is_some(), "tool_timeout_seconds"),
                (own.instances != Instances::default(), "instances"),
            ];
            let harmless = harmless.into_iter().filter(|(is_used, _)| *is_used);
            let mut causes = self.maibot_warnings(config, entry);
            causes.extend(harmless.map(|(_, what)| Code::MaibotIgnores.with("what", what)));
            let about = Code::AboutService.with("name", entry.key());
            lines.extend(
                causes
                    .into_iter()
                    .map(|cause| about.clone().with_message("cause", cause)),
            );
        }
        lines
    }
}
