//! Everything that a set of services offers, under the names that agents see. A catalog is built
//! once for each change and scope.

mod entry;
mod index;
mod instructions;
mod names;
mod offer;
mod paging;
mod presets;
mod resources;
mod scope;
mod section;

pub use self::entry::Entry;
pub use self::index::{Catalog, Owners};
pub use self::paging::READ_RESULT;
pub use self::scope::Scope;
