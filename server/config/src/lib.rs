//! The two configuration files: read, patch, journalled write. Everything here blocks.

mod by_file;
mod change;
mod data_folder;
mod error;
mod hider;
mod history;
mod in_place;
mod journal;
mod lease;
mod likeness;
mod line_hider;
mod locate;
mod mask;
mod part;
mod paths;
mod restore;
mod retype;
mod revise;
mod salvage;
mod snapshot;
mod source;
mod store;
mod summary;
mod toml;

pub use by_file::ByFile;
pub use change::Change;
pub use data_folder::DataFolder;
pub use error::{Broken, Error, Refusal};
pub use history::History;
pub use mask::{Masker, unified_diff};
pub use paths::Paths;
pub use restore::restored;
pub use retype::retyped;
pub use snapshot::{Snapshot, Texts};
pub use store::{Outcome, Store, Write};
pub use toml::{Edit, Path, Step, apply_to_value, parse_value, patch, same};
