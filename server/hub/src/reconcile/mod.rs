//! What a new configuration changes, as plain values. Nothing here reads a file or starts a task.

mod diff;
mod lineage;
mod roster;
mod wanted;

pub use diff::{Change, diff};
pub use lineage::{Doubt, Hints, Lineage, Rename, trace};
pub use roster::{Record, Removed, Roster};
pub use wanted::{WantedServices, known_names, project_folders, wanted};
