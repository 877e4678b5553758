//! The console's pages. The server renders them once; after that they talk to `/api/v1` like any other client.
//!
//! Widgets are plain functions that return `AnyView`, which keeps compile time and the wasm small.
#![recursion_limit = "256"]

mod api;
mod form;
mod leave_guard;
mod pages;
mod poll;
mod questions;
#[cfg(feature = "ssr")]
mod render;
mod schema_form;
mod shell;
mod ui;
mod widgets;

#[cfg(feature = "ssr")]
pub use render::{Site, router, sign_in_router};
pub use shell::App;
pub use ui::Boot;

/// What every page and widget uses.
mod prelude {
    pub use leptos::prelude::*;
    pub use leptos::task::spawn_local;
    pub use model::Choice;
    pub use serde_json::{Value, json};

    pub use crate::api::{Request, encode};
    pub use crate::ui::{href, say, t, ui};
    pub use crate::widgets::*;
}
