//! The authorisation server for clients of `/mcp` that cannot send a key. An admin's consent makes
//! an ordinary key, and the tokens only stand for that.
//!
//! A stranger can make it store nothing: a client's id is its own signed description, and a grant
//! is made only by an admin.

mod client;
mod grants;
pub mod metadata;
mod redirect;
mod refusal;
mod request;
mod seal;

pub use client::Clients;
pub use grants::{Grants, TokenRequest};
pub use refusal::Refusal;
pub use request::Request;
pub use seal::Seal;
