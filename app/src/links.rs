//! The addresses of pages, and what their queries hold.
//!
//! The router decodes a parameter twice, which turns `My%20Notes` into `My Notes`. So queries are read here.

use leptos::prelude::*;
use leptos_router::hooks::use_location;
use model::Address;
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

use crate::ui::ui;

pub const PANEL: &str = "/plugins";
pub const MANAGE: &str = "/plugins/mcp";
pub const NEW_SERVICE: &str = "/plugins/new";

/// Behind a proxy, every link starts with its base.
pub fn href(path: &str) -> String {
    ui().base.get_value() + path
}

pub fn encode(text: &str) -> String {
    const RESERVED: &AsciiSet = &NON_ALPHANUMERIC.remove(b'-').remove(b'_').remove(b'.');
    utf8_percent_encode(text, RESERVED).to_string()
}

pub fn with_query(path: &str, name: &str, value: &str) -> String {
    let joint = if path.contains('?') { '&' } else { '?' };
    format!("{path}{joint}{name}={}", encode(value))
}

pub fn query_value(query: &str, name: &str) -> Option<String> {
    let mut pairs = form_urlencoded::parse(query.trim_start_matches('?').as_bytes());
    pairs
        .find(|(key, _)| key == name)
        .map(|(_, value)| value.into_owned())
}

/// The first tab has no name.
pub fn with_tab(page: &str, tab: &str) -> String {
    if tab.is_empty() {
        page.to_owned()
    } else {
        with_query(page, "tab", tab)
    }
}

pub fn service_page(address: &Address) -> String {
    let name = &address.name;
    let fits_a_path =
        !matches!(name.as_str(), "" | "." | "..") && !name.contains(['%', '/', '\\', '?', '#']);
    if fits_a_path && address.entry.is_none() {
        return format!("{MANAGE}/{}", encode(name));
    }
    with_address(&format!("{MANAGE}/-"), address)
}

pub fn with_address(path: &str, address: &Address) -> String {
    let path = with_query(path, "service", &address.name);
    address
        .entry
        .as_ref()
        .map_or(path.clone(), |entry| with_query(&path, "entry", entry))
}

/// The service that the page's address names, if any.
pub fn use_address() -> Memo<Option<Address>> {
    let location = use_own_location();
    Memo::new(move |_| {
        let (path, query) = location.get();
        let in_path = || {
            Some(
                percent_decode_str(service_in(&path)?)
                    .decode_utf8_lossy()
                    .into_owned(),
            )
        };
        let name = query_value(&query, "service").or_else(in_path)?;
        Some(Address {
            entry: query_value(&query, "entry"),
            ..Address::named(&name)
        })
    })
}

pub fn use_query(name: &'static str) -> Memo<Option<String>> {
    let location = use_own_location();
    Memo::new(move |_| query_value(&location.read().1, name))
}

/// The path and the query, which stay as they were once they are another page's.
fn use_own_location() -> Memo<(String, String)> {
    let location = use_location();
    Memo::new(move |last: Option<&(String, String)>| {
        let path = location.pathname.get();
        let is_same_page =
            |other: &str| other == path || service_in(other).and(service_in(&path)).is_some();
        last.filter(|(other, _)| !is_same_page(other))
            .cloned()
            .unwrap_or_else(|| (path.clone(), location.search.get()))
    })
}

/// The encoded name in the path of a service's page.
fn service_in(path: &str) -> Option<&str> {
    path.strip_prefix(&href(MANAGE))?
        .strip_prefix('/')
        .map(|name| name.trim_end_matches('/'))
}

/// A value that is kept in the page's address, so that going back to the page brings it back.
pub fn use_kept_query(name: &'static str) -> RwSignal<String> {
    let (page, query) = use_own_location().get_untracked();
    let value = RwSignal::new(query_value(&query, name).unwrap_or_default());
    ui().queries.write().insert(
        page.clone(),
        replaced(&query, name, &value.read_untracked()),
    );
    let keep = move |value: &String| {
        let query = replaced(&location().search().unwrap_or_default(), name, value);
        // Browsers limit how often this may be done, and the page works without it.
        let _ = window().history().and_then(|history| {
            history.replace_state_with_url(
                &wasm_bindgen::JsValue::NULL,
                "",
                Some(&format!("{page}{query}")),
            )
        });
        ui().queries.write().insert(page.clone(), query);
    };
    Effect::watch(move || value.get(), move |value, _, _| keep(value), false);
    value
}

/// `path`, with the query that it had when it was last shown.
pub fn as_last_seen(path: &str) -> String {
    let query = ui().queries.read_untracked().get(&href(path)).cloned();
    format!("{path}{}", query.unwrap_or_default())
}

/// Empty, or with its question mark. An empty value removes the parameter.
pub fn replaced(query: &str, name: &str, value: &str) -> String {
    let others = form_urlencoded::parse(query.trim_start_matches('?').as_bytes())
        .filter(|(key, _)| key != name);
    let query = others.fold(String::new(), |query, (key, value)| {
        with_query(&query, &encode(&key), &value)
    });
    if value.is_empty() {
        query
    } else {
        with_query(&query, name, value)
    }
}
