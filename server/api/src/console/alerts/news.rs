//! Decides what is news. No I/O.

use std::collections::{BTreeSet, HashMap};

use model::api::{ServiceRow, ServiceState, SignInState, State};
use model::{Code, Message};
use serde::{Deserialize, Serialize};

/// Of a failure's parameters, these are the console's own. The others may quote a service, and so a secret.
const PLAIN_PARAMS: [&str; 9] = [
    "status", "code", "seconds", "signal", "host", "most", "variable", "command", "method",
];

/// These end a message as a sentence of their own, and so leave no gap.
const APPENDED_PARAMS: [&str; 2] = ["stderr", "body"];

/// Something that is told once, for as long as it lasts.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(tag = "kind", rename_all = "snake_case")]
pub enum Condition {
    Down {
        service: String,
    },
    SignIn {
        service: String,
    },
    Tool {
        service: String,
        fingerprint: String,
    },
    Call {
        id: String,
    },
}

#[derive(Clone, Debug, PartialEq)]
pub struct Alert {
    pub event: &'static str,
    pub service: String,
    pub message: Message,
}

/// What there is to tell, and what has been told once it is.
#[derive(Default)]
pub struct News {
    pub alerts: Vec<Alert>,
    pub told: BTreeSet<Condition>,
}

#[derive(Default)]
pub struct Watch {
    down_since: HashMap<String, u64>,
}

impl Watch {
    /// `changes` gives the fingerprints of a service's changed tools.
    pub fn look(
        &mut self,
        state: &State,
        changes: impl Fn(&str) -> Vec<String>,
        told: &BTreeSet<Condition>,
        after_ms: u64,
        now: u64,
    ) -> News {
        let mut news = News::default();
        let mut down_since = HashMap::new();
        let enabled = state
            .services
            .iter()
            .filter(|row| state.enable && row.state != ServiceState::Disabled);
        for row in enabled {
            let service = row.name.trim().to_owned();
            let is_up = row.state == ServiceState::Connected || is_because(row, Code::Idle);
            let down = Condition::Down {
                service: service.clone(),
            };
            if is_up && told.contains(&down) {
                news.tell("recovered", &service, Code::AlertUp.into());
            }
            if is_up {
                let changed = (row.changed_tools > 0).then(|| changes(&service));
                for fingerprint in changed.unwrap_or_default() {
                    let tool = Condition::Tool {
                        service: service.clone(),
                        fingerprint,
                    };
                    news.hold(
                        tool,
                        told,
                        ("tools_changed", &service, Code::AlertTools.into()),
                    );
                }
            } else {
                // While it tries again, nothing is known to have ended.
                let own = told.iter().filter(|condition| condition.is_of(&service));
                news.told.extend(own.cloned());
            }

            if row.sign_in == SignInState::Needed {
                let sign_in = Condition::SignIn {
                    service: service.clone(),
                };
                news.hold(
                    sign_in,
                    told,
                    ("sign_in_needed", &service, Code::AlertSignIn.into()),
                );
            } else if !is_up {
                let has_failed = row.state == ServiceState::Error;
                let since = self
                    .down_since
                    .get(&service)
                    .copied()
                    .or(has_failed.then_some(now));
                if since.is_some_and(|since| now >= since + after_ms) {
                    let message = match row.reason.clone().filter(|_| has_failed) {
                        Some(reason) => {
                            Code::AlertDown.with_message("cause", without_quotes(reason))
                        }
                        None => Code::AlertDown.into(),
                    };
                    news.hold(down, told, ("down", &service, message));
                }
                down_since.extend(since.map(|since| (service, since)));
            }
        }
        self.down_since = down_since;
        for call in &state.waiting_calls {
            let waiting = Condition::Call {
                id: call.id.clone(),
            };
            let message = Code::AlertCall.with("name", &call.key);
            news.hold(waiting, told, ("call_waiting", &call.service, message));
        }
        news
    }
}

impl News {
    fn hold(
        &mut self,
        condition: Condition,
        told: &BTreeSet<Condition>,
        (event, service, message): (&'static str, &str, Message),
    ) {
        if !told.contains(&condition) {
            self.tell(event, service, message);
        }
        self.told.insert(condition);
    }

    fn tell(&mut self, event: &'static str, service: &str, message: Message) {
        let alert = Alert {
            event,
            service: service.to_owned(),
            message: message.with("service", service),
        };
        if self.alerts.last() != Some(&alert) {
            self.alerts.push(alert);
        }
    }
}

impl Condition {
    /// `current` gives the name that a service has now.
    pub fn after_renames(mut self, current: impl Fn(&str) -> Option<String>) -> Self {
        if let Self::Down { service } | Self::SignIn { service } | Self::Tool { service, .. } =
            &mut self
            && let Some(name) = current(service)
        {
            *service = name;
        }
        self
    }

    fn is_of(&self, name: &str) -> bool {
        match self {
            Self::Down { service } | Self::SignIn { service } | Self::Tool { service, .. } => {
                service == name
            }
            Self::Call { .. } => false,
        }
    }
}

fn is_because(row: &ServiceRow, code: Code) -> bool {
    row.reason
        .as_ref()
        .is_some_and(|reason| reason.code == code)
}

fn without_quotes(message: Message) -> Message {
    let mut plain = Message::from(message.code);
    for (name, value) in message.params.iter() {
        plain = match message.nested.get(name) {
            Some(nested) => plain.with_message(name, without_quotes(nested.clone())),
            None if PLAIN_PARAMS.contains(&name.as_str()) || value.is_empty() => {
                plain.with(name, value)
            }
            None if APPENDED_PARAMS.contains(&name.as_str()) => plain,
            None => plain.with(name, "…"),
        };
    }
    plain
}

#[cfg(test)]
mod tests {
    use ServiceState::{Connected, Disabled, Error, NotConnected};

    use super::*;

    /// The states are ten seconds apart, and a service is told of after 25.
    fn events(states: &[ServiceState]) -> Vec<(usize, &'static str)> {
        let mut watch = Watch::default();
        let mut told = BTreeSet::new();
        let mut events = Vec::new();
        for (step, &state) in states.iter().enumerate() {
            let row = ServiceRow {
                name: "a".into(),
                state,
                ..ServiceRow::default()
            };
            let state = State {
                enable: true,
                services: vec![row],
                ..State::default()
            };
            let news = watch.look(&state, |_| Vec::new(), &told, 25_000, step as u64 * 10_000);
            events.extend(news.alerts.iter().map(|alert| (step, alert.event)));
            told = news.told;
        }
        events
    }

    #[test]
    fn an_outage_is_told_once_and_only_if_it_lasts() {
        assert_eq!(
            events(&[Error, Error, Connected, Error, Error, Connected]),
            []
        );
        assert_eq!(events(&[NotConnected; 5]), []);
        assert_eq!(
            events(&[
                Error,
                NotConnected,
                Error,
                Error,
                NotConnected,
                Error,
                Connected,
                Connected
            ]),
            [(3, "down"), (6, "recovered")]
        );
        assert_eq!(
            events(&[Error, Error, Error, Error, Disabled, Connected]),
            [(3, "down")]
        );
    }
}
