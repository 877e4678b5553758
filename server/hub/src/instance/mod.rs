//! One connection of a service, kept up by one task. An instance outlives its processes and
//! sessions.

mod answers;
mod connect;
mod demand;
mod handle;
mod health;
mod relist;
mod setup;
mod status;
mod subscriptions;
mod supervisor;

pub use connect::Connection;
pub use handle::{InUse, Instance};
pub use setup::{Common, Demands, Setup};
pub use status::Status;
pub use supervisor::supervise;
