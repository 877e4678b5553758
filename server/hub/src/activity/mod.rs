//! The record of calls: the latest ones, and counts for each service. It is kept in memory only.

mod journal;
mod usage;

pub use journal::{Call, CallFilter, Details, Journal};
pub use usage::{DURATION_BOUNDS, Usage};
