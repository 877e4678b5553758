//! Who may sign in, and who has.

use crate::schema::{bodies, choice};

choice!(
    /// A viewer changes, runs and reveals nothing.
    Role { Viewer = "viewer", Admin = "admin" }
);

bodies! {
    pub struct Person {
        /// `(admin)` stands for whoever has the admin token.
        pub name: String,
        pub role: Role,
    }

    pub struct PersonRow {
        pub name: String,
        pub role: Role,
        pub has_joined: bool,
        /// Set while an invitation is open.
        pub invited_until: Option<u64>,
    }

    pub struct RoleChange {
        pub role: Role,
    }

    pub struct Invitation {
        /// It works once, and is shown only now.
        pub url: String,
        pub until: u64,
    }

    pub struct Joined {
        pub name: String,
        pub role: Role,
        /// For signing in again, and for the API. It is shown only now.
        pub token: String,
    }

    pub struct SignInRow {
        pub id: String,
        pub name: String,
        pub role: Role,
        pub at: u64,
        /// Behind a proxy, this is the proxy's.
        pub address: String,
        /// The browser's `User-Agent`.
        pub browser: String,
        /// This request came with it.
        pub is_own: bool,
    }

    /// What a client asks for when it connects by OAuth.
    pub struct ConsentRequest {
        /// As the client gives it. Nobody has checked it.
        pub client_name: String,
        /// The site that has published the client's description. Absent if the client has registered itself.
        pub publisher: Option<String>,
        /// Where the browser is sent with the code.
        pub returns_to: String,
        /// That is a program on the browser's own machine.
        pub returns_locally: bool,
        /// The group of the endpoint that it asks for.
        pub group: Option<String>,
        /// A free name for its key.
        pub key_name: String,
    }
}

impl crate::draft::FormValue for Person {}
