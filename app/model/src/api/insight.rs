//! What has happened: versions of the files, a service's condition, and changed tools.

use crate::Message;
use crate::api::{LogLine, ServiceState, StateChange};
use crate::schema::{bodies, choice};

choice!(Origin { Api = "api", Browser = "browser", Terminal = "terminal", Hand = "hand" });

bodies! {
    pub struct History {
        /// Newest first.
        pub versions: Vec<Version>,
    }

    pub struct Version {
        pub id: u64,
        /// In milliseconds since 1970.
        pub at: u64,
        pub origin: Origin,
        /// Who saved it: a person, `(admin)` for the admin token, or in a terminal the system's user.
        pub by: Option<String>,
        pub summary: Vec<Message>,
        /// It can be restored: both files can be understood, and MaiBot's was not deleted or emptied.
        pub readable: bool,
    }

    /// A file or its `[mcp]`, with masks for its secrets.
    pub struct FileText {
        pub text: String,
        /// The text is the entire file: always for the settings, and for MaiBot's file while that cannot be
        /// understood, is gone or is empty.
        #[serde(default)]
        pub whole: bool,
        /// The line of this text, from 1, with the first reason why the file cannot be understood.
        #[serde(default)]
        pub error_line: Option<usize>,
    }

    pub struct ServiceStatus {
        /// When it entered its present state.
        pub since: u64,
        pub pid: Option<u32>,
        /// Resident in its process group; known on Linux only.
        pub memory_bytes: Option<usize>,
        pub protocol_version: Option<String>,
        /// The name and version that it gives itself.
        pub server: Option<String>,
        pub instructions: Option<String>,
        /// Newest first.
        pub changes: Vec<StateChange>,
        /// The fields above describe the first of these.
        #[serde(default)]
        pub instances: Vec<InstanceRow>,
    }

    /// One connection to a service, and whose it is.
    pub struct InstanceRow {
        /// A key's name, `(anonymous)` or `(admin)`. Absent while it is shared or unclaimed.
        pub owner: Option<String>,
        /// The start of the owner's session id.
        pub session: Option<String>,
        pub folder: Option<String>,
        pub state: ServiceState,
        pub reason: Option<Message>,
        pub pid: Option<u32>,
        pub memory_bytes: Option<usize>,
    }

    pub struct ServiceLog {
        pub lines: Vec<LogLine>,
    }

    pub struct ToolChange {
        pub name: String,
        pub added: bool,
        /// Unified, from the approved definition to the present one.
        pub diff: String,
        pub fingerprint: String,
    }

    pub struct Approval {
        /// Of the changes that were reviewed. A definition that has changed again since is not approved.
        pub fingerprints: Vec<String>,
    }
}
