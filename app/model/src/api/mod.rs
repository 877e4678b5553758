//! The bodies of `/api/v1`.

mod activity;
mod agents;
mod clients;
mod import;
mod insight;
mod routing;
mod team;

pub use activity::*;
pub use agents::*;
pub use clients::*;
pub use import::*;
pub use insight::*;
pub use routing::*;
use serde::{Deserialize, Serialize};
pub use team::*;

use crate::schema::{bodies, choice};
use crate::{ExactJson, File, Message, Problem, Transport};

choice!(ServiceState {
    NotConnected = "not_connected",
    Connected = "connected",
    Error = "error",
    Disabled = "disabled"
});

choice!(LogSource { Console = "console", Stderr = "stderr", Stdout = "stdout", Mcp = "mcp" });

choice!(SignInState { None = "none", Needed = "needed", Done = "done" });

choice!(Action { Cancel = "cancel", Accept = "accept", Decline = "decline" });

bodies! {
    /// An elicitation: a form, or a page to open.
    pub struct Question {
        pub id: String,
        pub service: String,
        pub message: String,
        #[cfg_attr(feature = "openapi", schema(value_type = Value))]
        pub schema: ExactJson,
        pub url: Option<String>,
    }

    pub struct Answer {
        pub action: Action,
        /// A field that is left out gets the schema's default.
        #[cfg_attr(feature = "openapi", schema(value_type = Option<Value>))]
        pub content: Option<ExactJson>,
    }

    /// The page at which the admin signs in, to a service or to the console.
    pub struct SignInPage {
        pub url: String,
    }

    pub struct LogLine {
        /// Counts up; ask for the lines after the last one seen.
        pub number: u64,
        pub at: u64,
        pub source: LogSource,
        /// Whose instance it is about, if that has an owner.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub owner: Option<String>,
        pub text: String,
        /// Set for the console's own lines, whose `text` is this in English.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub message: Option<Message>,
    }

    pub struct StateChange {
        pub at: u64,
        pub state: ServiceState,
        pub reason: Option<Message>,
    }

    /// What the panel polls.
    pub struct State {
        /// Identifies the content of both files; send it back as `If-Match`.
        pub revision: String,
        pub enable: bool,
        pub problems: Vec<Problem>,
        /// A file cannot be understood, so `services` is from the last version that could.
        pub broken: bool,
        pub services: Vec<ServiceRow>,
        pub config_path: String,
        pub settings_path: String,
        /// Set while MaiBot is routed through the console: the file that has the services.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub services_path: Option<String>,
        pub shared_with_maibot: bool,
        /// Why nothing can be saved.
        pub read_only: Option<Message>,
        /// Settings with a filter whose service is gone, perhaps renamed by hand.
        pub orphaned_settings: Vec<String>,
        /// Why the console has no model to sample with, while sampling is on.
        pub sampling_problem: Option<Message>,
        /// What services are waiting for a person to answer.
        pub questions: Vec<Question>,
        /// The latest few that ended without an answer, oldest first.
        #[serde(default)]
        pub ended_questions: Vec<EndedQuestion>,
        /// The calls that wait for an admin, oldest first.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        pub waiting_calls: Vec<WaitingCall>,
        /// The parts of the console that have failed within the last hour.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        pub restarted_tasks: Vec<Message>,
    }

    pub struct ServiceRow {
        pub name: String,
        /// Stands for all of its entry but the name. It tells apart entries that share a name.
        #[serde(default)]
        pub fingerprint: String,
        pub transport: Transport,
        pub state: ServiceState,
        /// What the service lists, before conflicts and filters.
        pub tool_count: usize,
        /// Names that a preset or a rule gives for its tools, but that none of them has.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        pub unmatched_rules: Vec<String>,
        /// A folder that it is given, and that has the console's own files in it.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub risky_folder: Option<String>,
        /// `reason` in English, when it is a fault.
        pub error: Option<String>,
        /// Why the service is not connected.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub reason: Option<Message>,
        /// The field that `reason` is about, when the entry itself is at fault.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub field: Option<String>,
        /// When the next attempt is due, in milliseconds since 1970.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub retry_at: Option<u64>,
        /// The failure that it came back from.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub recovered_from: Option<StateChange>,
        /// How far a first start has come, while it downloads the service.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub progress: Option<Message>,
        /// Why a further instance, for another client, could not start.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub instance_failure: Option<Message>,
        /// What will not work for MaiBot, which connects to this service by itself.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        pub maibot_warnings: Vec<Message>,
        /// Whose instance the admin's calls use.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub first_owner: Option<String>,
        /// How many of its tools are hidden, because something else has their name.
        #[serde(default)]
        pub conflicts: usize,
        /// How many of its tools are new or changed since they were approved.
        #[serde(default)]
        pub changed_tools: usize,
        /// No agent gets such tools until they are approved.
        #[serde(default)]
        pub pinned: bool,
        /// It is pinned only by what a rename by hand left under its old name.
        #[serde(default)]
        pub inherits_pin: bool,
        /// It exposes nothing, because orphaned settings may be meant for it.
        #[serde(default)]
        pub withheld: bool,
        #[serde(default)]
        pub sign_in: SignInState,
        /// The transport that connected, when the configured one did not.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        pub working_transport: Option<Transport>,
    }

    pub struct Saved {
        pub revision: String,
        /// Masked; empty when nothing changed.
        pub diff: Vec<FileDiff>,
        /// The version whose restoring takes this back.
        pub undo: Option<u64>,
    }

    pub struct FileDiff {
        pub file: File,
        /// Unified, without a header.
        pub text: String,
    }

    pub struct Position {
        pub to: usize,
    }

    pub struct TestResult {
        pub failure: Option<Message>,
        pub tools: Vec<ToolSummary>,
        pub working_transport: Option<Transport>,
    }

    pub struct ToolSummary {
        pub name: String,
        pub description: String,
    }

    pub struct SignIn {
        /// The admin token, a person's own token, or the code from the sign-in link.
        pub token: String,
    }
}

/// A question that was withdrawn before anyone answered it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct EndedQuestion {
    pub id: String,
    pub service: String,
    pub reason: Message,
}

/// An error, sent as `application/problem+json`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[cfg_attr(feature = "openapi", derive(utoipa::ToSchema))]
pub struct Failure {
    pub status: u16,
    /// `reason` in English.
    pub title: String,
    pub reason: Message,
    pub problems: Vec<Problem>,
}

impl Failure {
    pub fn new(status: u16, reason: impl Into<Message>) -> Self {
        let reason = reason.into();
        Self {
            status,
            title: reason.to_string(),
            reason,
            problems: Vec::new(),
        }
    }

    #[must_use]
    pub fn with(self, problems: Vec<Problem>) -> Self {
        Self { problems, ..self }
    }
}

impl std::fmt::Display for Failure {
    fn fmt(&self, out: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        out.write_str(&self.title)?;
        for problem in &self.problems {
            out.write_str("\n  ")?;
            if problem.file == File::Services {
                out.write_str("mcp-services.toml: ")?;
            }
            match problem.line {
                Some(line) => write!(out, "line {line}: {problem}")?,
                None => write!(out, "{problem}")?,
            }
        }
        Ok(())
    }
}

impl std::error::Error for Failure {}
