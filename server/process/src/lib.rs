//! Starts and ends process trees. This crate knows nothing of MCP, and has no C dependency, so that
//! it can be linted for every system.

mod group;
mod pipe;
pub mod reaper;
mod tree;

pub use pipe::grow_pipe;
pub use reaper::Reaper;
pub use tree::{Command, Pipes, Process};
