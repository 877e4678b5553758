//! One connection of a service, kept up by one task. An instance outlives its processes and
//! sessions.

mod connect;
mod demand;
mod handle;
mod health;
mod setup;
mod status;
mod subscriptions;
mod supervisor;

pub use connect::Connection;
pub use handle::{InUse, Instance};
pub use setup::{ListKeeper, Setup};
pub use status::Status;
pub use supervisor::supervise;
