mod charts;
mod controls;
mod layout;
mod loading;
mod overlay;
mod saving;
mod service_row;
mod tool_list;

pub use charts::*;
pub use controls::*;
pub use icondata_lu as icons;
pub use layout::*;
pub use loading::*;
pub use overlay::*;
pub use saving::*;
pub use service_row::*;
pub use tool_list::*;
