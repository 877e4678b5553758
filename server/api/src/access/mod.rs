//! Who may use the console, and how they prove it.

mod compare;
mod connection;
mod cookies;
mod gate;
mod links;
mod oidc;
mod people;
mod provider;
mod sessions;
mod sign_in;
mod site;
mod team;

pub use connection::Connection;
pub use gate::{Access, Visitor};
pub use oidc::Callback;
pub use sessions::Device;
pub use site::Site;
pub use team::Who;
