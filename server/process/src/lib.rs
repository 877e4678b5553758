//! Starts and ends process trees. This crate knows nothing of MCP, and has no C dependency, so that
//! it can be linted for every system.

mod memory;
mod pipe;
pub mod reaper;
mod sandbox;
mod session;
mod tree;

pub use memory::resident_by_tree;
pub use pipe::grow_pipe;
pub use reaper::Reaper;
pub use sandbox::Sandbox;
pub use tree::{Command, Pipes, Process};
