//! The console's use cases, the routes that offer them, and who may call those.

mod access;
mod console;
mod error;
mod routes;

pub use access::{Access, Connection, Site, Visitor, Who};
pub use console::{ADDRESS_FILE, AtRevision, Console, Options, Pick, ToolQuery, Write};
pub use routes::{App, Pages, Routes};
