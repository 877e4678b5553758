//! The two configuration files: read, patch, journalled write. Everything here blocks.

mod change;
mod data_folder;
mod hider;
mod history;
mod journal;
mod mask;
mod part;
mod paths;
mod revise;
mod snapshot;
mod store;
mod summary;
mod toml;

pub use change::Change;
pub use data_folder::DataFolder;
pub use history::History;
pub use mask::{Masker, unified_diff};
pub use paths::Paths;
pub use revise::{restored, retyped};
pub use snapshot::{Broken, Snapshot};
pub use store::{Outcome, Store, Write};
pub use toml::{Edit, Path, Step, apply_to_value, parse_value, patch, same};
