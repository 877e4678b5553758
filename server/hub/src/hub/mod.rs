//! The set of services, and what they offer together.

mod apply;
mod background;
mod recording;
mod start;
mod state;
mod trial;
mod upkeep;

pub use state::Hub;
