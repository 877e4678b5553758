//! Carries services from one text to another as they are spelled, comments and all. The caller checks
//! what the results mean.

use serde_json::json;

use crate::part::{ranges_of, replaced};
use crate::toml::{Edit, Layout, List, Node, Path, newline_of, patch, spliced};

pub fn servers() -> Path {
    Path::of(&["mcp", "servers"])
}

/// Whether the services are one value, as MaiBot's core writes them, and not `[[mcp.servers]]` tables.
pub fn is_inline(text: &str) -> bool {
    Layout::parse(text).is_ok_and(|layout| list_in(&layout).is_some_and(Node::is_value))
}

/// `host` with the list of services that `donor` has, in `donor`'s shape.
pub fn with_list_of(host: &str, donor: &str) -> Option<String> {
    let donors = Layout::parse(donor).ok()?;
    let Some(list) = list_in(&donors) else {
        return without_list(host);
    };
    let host = in_shape(host, list.is_value())?;
    let hosts = Layout::parse(&host).ok()?;
    let place = list_in(&hosts)?;
    if list.is_value() {
        let value = donor[list.span.clone()].replace("\r\n", "\n");
        let value = value.replace('\n', newline_of(&host));
        return Some(spliced(&host, vec![(place.span.clone(), value)]));
    }
    let parts = ranges_of(&donors, list).into_iter();
    let parts: Vec<_> = parts.map(|range| &donor[range]).collect();
    Some(replaced(&host, &ranges_of(&hosts, place), &parts))
}

/// `host` with one of `donor`'s services after its own. The comments come too, if both have tables.
pub fn with_entry_of(host: &str, donor: &str, index: usize) -> Option<String> {
    let donors = Layout::parse(donor).ok()?;
    let entry = list_in(&donors)?.children.get(index)?;
    let end = list_in(&Layout::parse(host).ok()?).map_or(0, |list| list.children.len());
    let host = patch(host, &[Edit::Insert(servers(), end, vec![entry.value()])]).ok()?;
    if entry.is_value() || is_inline(&host) {
        return Some(host);
    }
    let given = List::at(&donors, &servers().0)?;
    let parts = given.stretches(index).iter();
    let parts: Vec<_> = parts.map(|owned| &donor[owned.certain.clone()]).collect();
    let hosts = Layout::parse(&host).ok()?;
    let places = hosts.bodies(list_in(&hosts)?.children.get(end)?);
    Some(replaced(&host, &places, &parts))
}

/// The text with these comment lines before its list of services, or else at its end.
pub fn with_comments(text: &str, comments: &[&str]) -> String {
    if comments.is_empty() {
        return text.to_owned();
    }
    let start_of_list = || {
        let layout = Layout::parse(text).ok()?;
        let list = list_in(&layout)?;
        let first = ranges_of(&layout, list)
            .first()
            .map_or(list.span.start, |range| range.start);
        Some(text[..first].rfind('\n').map_or(0, |newline| newline + 1))
    };
    let newline = newline_of(text);
    let comments = comments.join(newline);
    match start_of_list() {
        Some(at) => format!("{}{comments}{newline}{newline}{}", &text[..at], &text[at..]),
        None => format!("{text}{newline}{comments}{newline}"),
    }
}

fn list_in<'l>(layout: &'l Layout<'_>) -> Option<&'l Node> {
    layout.root.get("mcp")?.get("servers")
}

fn without_list(text: &str) -> Option<String> {
    let layout = Layout::parse(text).ok()?;
    match list_in(&layout) {
        None => Some(text.to_owned()),
        Some(list) if list.is_value() => with_list_of(text, "mcp.servers = []"),
        Some(list) => Some(replaced(text, &ranges_of(&layout, list), &[])),
    }
}

/// The text with some list of that shape, which only marks the place for another.
fn in_shape(text: &str, wants_inline: bool) -> Option<String> {
    let layout = Layout::parse(text).ok()?;
    if list_in(&layout).is_some_and(|list| list.is_value() == wants_inline) {
        return Some(text.to_owned());
    }
    let stand_in = if wants_inline {
        Edit::Set(servers(), json!([]))
    } else {
        Edit::Insert(servers(), 0, vec![json!({"name": ""})])
    };
    patch(&without_list(text)?, &[stand_in]).ok()
}
