//! The two configuration files: read, patch, journalled write. Everything here blocks.

mod change;
mod data_folder;
mod journal;
mod mask;
mod snapshot;
mod store;
mod toml;

pub use change::Change;
pub use data_folder::DataFolder;
pub use mask::Masker;
pub use snapshot::{Broken, Snapshot};
pub use store::{Outcome, Paths, Store};
pub use toml::{Edit, Path, Step, apply_to_value, parse_value, patch, same};
