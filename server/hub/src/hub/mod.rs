//! The set of services, and what they offer together.

mod apply;
mod start;
mod state;
mod trial;
mod upkeep;

pub use state::Hub;
