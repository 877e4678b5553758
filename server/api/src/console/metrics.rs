//! Prometheus's text format, version 0.0.4.

use std::fmt::Display;

use hub::{DURATION_BOUNDS, Usage};
use model::Choice;
use model::api::{Outcome, ServiceState};
use protocol::Kind;

use super::Console;

/// One metric's description, and its samples so far.
struct Family {
    name: String,
    text: String,
}

impl Console {
    pub fn metrics(&self) -> String {
        let mut up = Family::new("service_up", "gauge", "Whether the service is connected.");
        let mut tools = Family::new("service_tools", "gauge", "Tools that the service lists.");
        let mut calls = Family::new("calls_total", "counter", "Calls by outcome.");
        let mut durations =
            Family::new("call_duration_seconds", "histogram", "How long calls took.");
        for service in self.hub.services() {
            let status = service.status();
            let usage = service.usage();
            let labels = label("service", &service.name);
            up.add(
                "",
                &labels,
                u8::from(status.state == ServiceState::Connected),
            );
            tools.add("", &labels, service.lists().of(Kind::Tool).len());
            for (outcome, count) in Outcome::ALL.iter().zip(usage.outcomes) {
                let outcome = label("outcome", outcome.word());
                calls.add("", &format!("{labels},{outcome}"), count);
            }
            durations.add_histogram(&labels, &usage);
        }
        [up.text, tools.text, calls.text, durations.text].concat()
    }
}

impl Family {
    fn new(name: &str, kind: &str, help: &str) -> Self {
        let name = format!("mcp_console_{name}");
        let text = format!("# HELP {name} {help}\n# TYPE {name} {kind}\n");
        Self { name, text }
    }

    fn add(&mut self, suffix: &str, labels: &str, value: impl Display) {
        self.text += &format!("{}{suffix}{{{labels}}} {value}\n", self.name);
    }

    fn add_histogram(&mut self, labels: &str, usage: &Usage) {
        let mut so_far = 0;
        for (bound, count) in DURATION_BOUNDS.into_iter().zip(usage.durations) {
            so_far += count;
            let bound = label("le", &seconds(bound).to_string());
            self.add("_bucket", &format!("{labels},{bound}"), so_far);
        }
        let total: u64 = usage.outcomes.iter().sum();
        self.add("_bucket", &format!("{labels},le=\"+Inf\""), total);
        self.add("_sum", labels, seconds(usage.micros));
        self.add("_count", labels, total);
    }
}

fn label(name: &str, value: &str) -> String {
    let value = value
        .replace('\\', "\\\\")
        .replace('"', "\\\"")
        .replace('\n', "\\n");
    format!("{name}=\"{value}\"")
}

fn seconds(micros: u64) -> f64 {
    micros as f64 / 1e6
}
