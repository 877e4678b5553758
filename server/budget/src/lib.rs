//! Whatever the console holds for a key or a service is taken from that owner's [`Account`], and
//! given back when the [`Held`] is dropped. `limits.rs` has every figure.

mod account;
mod limits;

pub use account::{Account, Held};
pub use limits::{Resource, most_strangers, set_descriptor_limit};
