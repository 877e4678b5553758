//! What pages are made of.

mod advice;
mod button;
mod charts;
mod dialog;
mod diff;
mod inputs;
mod layout;
mod loading;
mod notice;
mod service_list;
mod service_sign_in;
mod tabs;
mod text_input;
mod tool_list;

pub use advice::*;
pub use button::*;
pub use charts::*;
pub use dialog::*;
pub use diff::*;
pub use inputs::*;
pub use layout::*;
pub use loading::*;
pub use notice::*;
pub use service_list::*;
pub use tabs::*;
pub use text_input::*;
pub use tool_list::*;
