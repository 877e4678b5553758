//! Edits the configuration files of other clients, and takes the edits back. Everything here blocks.

mod disk;
mod entry;
mod file;
mod json;
mod preview;
mod record;
mod undo;

pub use disk::{Permissions, check_writable, permissions_of, replace};
pub use entry::{keys_in, leads_to};
pub use file::ClientFile;
pub use preview::masked_diff;
pub use record::{Moved, Record, Records};
pub use undo::undone;
