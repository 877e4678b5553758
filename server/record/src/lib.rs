//! The lasting record of calls and events, in SQLite. Adding to it never waits; all else blocks.

mod block;
mod database;
mod entry;
mod logs;
mod queue;
mod reading;
mod record;
mod trimming;
mod usage;
mod writing;

pub use entry::{Details, Entry};
pub use reading::{Filter, Period};
pub use record::Record;
pub use usage::LastUses;
