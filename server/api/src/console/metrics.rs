//! Prometheus's text format.

use hub::{DURATION_BOUNDS, Kind};
use model::Choice;
use model::api::{Outcome, ServiceState};

use super::Console;

impl Console {
    pub fn metrics(&self) -> String {
        let family = |name, kind, help| {
            (
                name,
                format!("# HELP mcp_console_{name} {help}\n# TYPE mcp_console_{name} {kind}\n"),
            )
        };
        let mut families = [
            family("service_up", "gauge", "Whether the service is connected."),
            family("service_tools", "gauge", "Tools that the service lists."),
            family("calls_total", "counter", "Calls by outcome."),
            family("call_duration_seconds", "histogram", "How long calls took."),
        ];
        let [up, tools, calls, durations] = &mut families;
        for service in self.hub.services() {
            let (status, usage) = (service.status(), service.usage());
            let label = service
                .name
                .replace('\\', "\\\\")
                .replace('"', "\\\"")
                .replace('\n', "\\n");
            let sample =
                |(name, text): &mut (&str, String), suffix: &str, labels: &str, value: f64| {
                    text.push_str(&format!(
                        "mcp_console_{name}{suffix}{{service=\"{label}\"{labels}}} {value}\n"
                    ));
                };
            sample(up, "", "", (status.state == ServiceState::Connected).into());
            sample(tools, "", "", status.lists.of(Kind::Tool).len() as f64);
            for (outcome, count) in Outcome::ALL.iter().zip(usage.outcomes) {
                sample(
                    calls,
                    "",
                    &format!(",outcome=\"{}\"", outcome.word()),
                    count as f64,
                );
            }
            let (total, mut so_far) = (usage.outcomes.iter().sum::<u64>() as f64, 0);
            for (bound, count) in DURATION_BOUNDS.into_iter().zip(usage.durations) {
                so_far += count;
                sample(
                    durations,
                    "_bucket",
                    &format!(",le=\"{}\"", bound as f64 / 1e6),
                    so_far as f64,
                );
            }
            sample(durations, "_bucket", ",le=\"+Inf\"", total);
            sample(durations, "_sum", "", usage.micros as f64 / 1e6);
            sample(durations, "_count", "", total);
        }
        families.map(|(_, text)| text).concat()
    }
}
