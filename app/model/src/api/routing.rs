//! Routing MaiBot through the console.

use crate::Message;
use crate::schema::bodies;

bodies! {
    pub struct RoutingStatus {
        pub is_routed: bool,
        /// Where MaiBot reaches the console, or would by default.
        pub address: String,
        /// The console listens beyond this machine, so MaiBot may need another address.
        pub asks_for_address: bool,
        /// MaiBot has a stream open to the console now.
        pub is_connected: bool,
        /// In milliseconds since 1970. Absent if it has no call among the recorded ones.
        pub last_call: Option<u64>,
        /// What is wrong with the console's entry in MaiBot's file. Connecting again mends it.
        pub entry_problem: Option<Message>,
        /// Why MaiBot cannot be told that its tools have changed.
        pub write_problem: Option<Message>,
        /// The services that MaiBot connects to by itself.
        pub direct: Vec<DirectService>,
        /// What MaiBot would not honour if the services went back to its file.
        pub not_honoured: Vec<Message>,
    }

    pub struct DirectService {
        /// Its position in MaiBot's file.
        pub index: usize,
        pub name: String,
        /// A request needs none.
        #[serde(default)]
        pub enabled: bool,
    }

    pub struct RoutingRequest {
        /// The console's URL as MaiBot reaches it. Absent keeps the present one, or takes the default.
        #[serde(default)]
        pub address: Option<String>,
    }
}
