//! The wasm entry point.
#![cfg(target_arch = "wasm32")]

use app::{App, Boot};
use leptos::prelude::*;

#[wasm_bindgen::prelude::wasm_bindgen]
pub fn hydrate() {
    std::panic::set_hook(Box::new(|panic| leptos::logging::error!("{panic}")));
    let boot = Boot::from_page().expect("the server renders the boot data into every page");
    leptos::mount::hydrate_body(|| view! { <App boot /> });
}
