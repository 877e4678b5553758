//! The console's pages. The server renders them once; after that they talk to `/api/v1` like any other client.
//!
//! Components end in `into_any()`, which keeps compile time and the wasm small.
#![recursion_limit = "256"]

mod api;
mod components;
mod dom;
mod form;
mod leave_guard;
mod links;
mod pages;
mod poll;
mod questions;
#[cfg(feature = "ssr")]
mod render;
mod routing;
mod saving;
mod schema_form;
mod session;
mod shell;
mod tasks;
mod ui;
mod waiting_calls;
mod words;

#[cfg(feature = "ssr")]
pub use render::{Site, failure_router, router, sign_in_router};
pub use shell::App;
pub use ui::Boot;

/// What every page and component uses.
mod prelude {
    pub use icondata_lu as icons;
    pub use leptos::prelude::*;
    pub use leptos::task::spawn_local;
    pub use model::api::Failure;
    pub use model::{Address, Choice};

    pub(crate) use crate::api;
    pub use crate::components::*;
    pub use crate::links::href;
    pub use crate::tasks::{Job, depend_on};
    pub use crate::ui::ui;
    pub use crate::words::{fill, say, t};
}
