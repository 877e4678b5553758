//! The clients on the console's machine, and connecting them.

use crate::Message;
use crate::api::{FileDiff, Skipped};
use crate::schema::{bodies, choice};

choice!(
    /// `by_hand`: someone else wrote the client's entry. `outdated`: ours is gone, or its key or address is.
    ClientState {
        NotConnected = "not_connected",
        Connected = "connected",
        ByHand = "by_hand",
        Outdated = "outdated"
    }
);

bodies! {
    pub struct ClientRow {
        /// Such as `claude-code`.
        pub id: String,
        pub name: String,
        /// Its configuration file, which may not exist yet.
        pub path: String,
        pub state: ClientState,
        /// Why its file cannot be read, or why its entry does not work.
        pub problem: Option<Message>,
        /// The name of the key that its file holds.
        pub key: Option<String>,
        /// That key's latest call in the record, in milliseconds since 1970.
        pub last_call_at: Option<u64>,
        /// How many services it connects to by itself.
        pub own_services: usize,
    }

    pub struct ConnectRequest {
        /// Also move the client's own services into the console.
        #[serde(default)]
        pub move_services: bool,
    }

    /// What connecting or disconnecting a client did, or would do.
    pub struct ClientChange {
        /// Identifies what this was worked out from. Send a dry run's as `If-Match`.
        pub revision: String,
        pub path: String,
        /// The entries that change in the client's file: masked, unified, and empty if none does.
        pub client_diff: String,
        /// What changes in the console's own files.
        pub diff: Vec<FileDiff>,
        /// The services that go from the client to the console, or back.
        pub moved: Vec<String>,
        /// The services that stay where they are.
        pub left: Vec<Skipped>,
        pub warnings: Vec<Message>,
        /// Where the copy of the client's file is kept, if it had one.
        pub backup: Option<String>,
    }
}

impl ClientChange {
    pub fn is_empty(&self) -> bool {
        self.client_diff.is_empty() && self.diff.is_empty()
    }
}
