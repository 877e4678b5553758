//! The record of calls and events, and what each service costs.

use indexmap::IndexMap;

use crate::Message;
use crate::schema::{bodies, choice};

choice!(Outcome { Ok = "ok", ToolError = "tool_error", Failed = "failed", Refused = "refused", Cancelled = "cancelled" });

choice!(
    /// The first five are calls, and the others events. A `request` is a call of any other method.
    /// `admin` is what an admin did that left no version in the history.
    EntryKind {
        Tool = "tool", Prompt = "prompt", Resource = "resource", Search = "search", Request = "request",
        Approval = "approval", SignIn = "sign_in", State = "state", Alert = "alert", Admin = "admin"
    }
);

choice!(Span { Hour = "hour", Day = "day", Month = "month", All = "all" });

impl Outcome {
    pub fn is_error(self) -> bool {
        !matches!(self, Self::Ok | Self::Cancelled)
    }
}

impl EntryKind {
    pub fn is_event(self) -> bool {
        matches!(
            self,
            Self::Approval | Self::SignIn | Self::State | Self::Alert | Self::Admin
        )
    }
}

bodies! {
    pub struct Activity {
        /// The sums of all rows that pass the filter, for each step of the span, oldest first.
        pub minutes: Vec<Minute>,
        pub step_seconds: u64,
        /// Newest first.
        pub calls: Vec<CallRecord>,
        /// Send this as `before` for the next page.
        pub next: Option<u64>,
        /// Every key, or person, that the record has.
        pub keys: Vec<String>,
        pub services: Vec<String>,
        pub records_payloads: bool,
        /// Why something may be missing.
        pub problems: Vec<Message>,
    }

    #[derive(Copy)]
    pub struct Minute {
        pub calls: u64,
        pub errors: u64,
        /// The sum of the calls' durations.
        pub micros: u64,
    }

    /// A call or an event.
    pub struct CallRecord {
        pub id: u64,
        pub at: u64,
        pub kind: EntryKind,
        /// For an event, the person, if there was one.
        pub key: String,
        /// Empty for a name that no service has.
        pub service: String,
        /// The name of the tool or prompt, the resource's URI, or else the method.
        pub tool: String,
        pub micros: u64,
        pub outcome: Outcome,
        /// Why a call went wrong, or what the event was.
        pub reason: Option<Message>,
        pub arguments: Option<String>,
        pub result: Option<String>,
    }

    pub struct Sparklines {
        /// Calls in each of the last 20 minutes, for the services that had any.
        pub services: IndexMap<String, Vec<u64>>,
    }

    pub struct Costs {
        /// In file order. Disabled services cost nothing, and are left out.
        pub services: Vec<ServiceCost>,
        /// Since then, every call is in the record.
        pub recorded_since: Option<u64>,
        /// Calls are not being recorded, so a tool that seems unused may not be.
        pub is_paused: bool,
    }

    pub struct ServiceCost {
        pub name: String,
        /// Of all its instances; known on Linux only.
        pub memory_bytes: Option<usize>,
        pub is_local: bool,
        pub on_demand: bool,
        /// What its tools' definitions add to an agent's list.
        pub list_bytes: usize,
        pub last_used: Option<u64>,
        /// Those in that list.
        pub tools: Vec<ToolCost>,
    }

    pub struct ToolCost {
        /// As the service calls it.
        pub name: String,
        pub list_bytes: usize,
        pub last_used: Option<u64>,
    }
}
