//! Reads what a server offers, page by page.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use budget::Resource;
use futures::StreamExt;
use futures::stream::FuturesUnordered;
use model::{Code, Message};
use protocol::headers::without_mirroring;
use protocol::{ErrorCode, Item, Json, Kind, Object};
use rmcp::model::ServerCapabilities;
use tokio::task::coop::consume_budget;
use tokio::time::timeout;

use crate::inbox::RequestError;
use crate::link::Link;

const MOST_ITEMS: usize = 20_000;
const MOST_MIB: usize = 16;
const MOST_PAGES: usize = 2000;
const OTHER_LISTS_WITHIN: Duration = Duration::from_millis(250);

#[derive(Default)]
pub struct List {
    pub items: Vec<Arc<Item>>,
    /// A modern server may say how long the list can be relied on.
    pub fresh_for: Option<Duration>,
}

/// `limit` is for each page.
pub async fn fetch_list(link: &Arc<Link>, kind: Kind, limit: Duration) -> Result<List, Message> {
    let mut list = List::default();
    if !is_offered(kind, &link.peer.capabilities) {
        return Ok(list);
    }
    let method = kind.list_method();
    let mut keys = HashSet::new();
    let mut cursors = HashSet::new();
    let mut params = Object::default();
    let mut bytes = 0;
    loop {
        let page = match link.ask(&method, &params, limit).await {
            Ok(page) => page.object().unwrap_or_default(),
            Err(RequestError::Failed(fault)) => return Err(fault.reason),
            Err(RequestError::Refused(error)) => {
                let cause = error.message().unwrap_or_default();
                if list.items.is_empty() && error.code() != Some(ErrorCode::METHOD_NOT_FOUND) {
                    let refused = Code::ServiceRefused.with("method", method);
                    return Err(refused.with("cause", cause));
                }
                let note = Code::LogRequestFailed.with("request", method);
                link.note_once(note.with("cause", cause));
                return Ok(list);
            }
        };
        bytes += page.size();
        if bytes > MOST_MIB << 20 {
            return Err(Code::ListTooLarge
                .with("method", method)
                .with("most", MOST_MIB));
        }
        let lifetime = page.parse("ttlMs").filter(|&millis| millis > 0);
        list.fresh_for = list.fresh_for.or(lifetime.map(Duration::from_millis));
        let definitions = page.get(kind.plural());
        let definitions = definitions.and_then(|all| all.first_items(MOST_ITEMS + 1));
        for definition in definitions.unwrap_or_default() {
            // Calls get their turn while a long page is checked.
            consume_budget().await;
            match read_item(link, kind, &definition) {
                Some(mut item) if keys.insert(item.key.clone()) => {
                    let size = definition.as_bytes().len() + size_of::<Item>();
                    let held = link.account().take(Resource::Lists, size)?;
                    item.definition = item.definition.with_guard(held);
                    list.items.push(Arc::new(item));
                }
                Some(_) => {}
                None => {
                    let note = Code::LogMalformed.with("method", &method);
                    link.note_once(note.with("definition", definition));
                }
            }
        }
        if list.items.len() > MOST_ITEMS || cursors.len() >= MOST_PAGES {
            let note = Code::LogListCut
                .with("method", &method)
                .with("items", MOST_ITEMS)
                .with("pages", MOST_PAGES);
            link.note_once(note);
            list.items.truncate(MOST_ITEMS);
            return Ok(list);
        }
        let cursor = page.text("nextCursor").unwrap_or_default();
        if cursor.is_empty() || !cursors.insert(cursor.clone()) {
            return Ok(list);
        }
        params.set("cursor", Json::of(&cursor));
    }
}

/// Reads every list of a new connection, which only the tools can hold up or fail. A list is `None`
/// if it has not come soon after them, or could not be read.
pub async fn first_lists(link: &Arc<Link>, limit: Duration) -> Result<[Option<List>; 4], Message> {
    let fetch = async |kind| (kind, fetch_list(link, kind, limit).await);
    let mut fetching: FuturesUnordered<_> = Kind::ALL.map(fetch).into_iter().collect();
    let mut lists: [Option<List>; 4] = Default::default();
    let mut patience = Duration::MAX;
    while let Ok(Some((kind, fetched))) = timeout(patience, fetching.next()).await {
        if kind == Kind::Tool {
            lists[kind as usize] = Some(fetched?);
            patience = OTHER_LISTS_WITHIN;
        } else {
            lists[kind as usize] = fetched.ok();
        }
    }
    Ok(lists)
}

/// A faulty `x-mcp-header` makes a tool invalid only where the header would have to be sent.
fn read_item(link: &Link, kind: Kind, definition: &Json) -> Option<Item> {
    match Item::read(kind, definition) {
        None if !link.is_modern_http() => Item::read(kind, &without_mirroring(definition)?),
        item => item,
    }
}

fn is_offered(kind: Kind, offers: &ServerCapabilities) -> bool {
    // Some servers declare nothing at all, and have tools.
    let declares_no_others = offers.prompts.is_none() && offers.resources.is_none();
    match kind {
        Kind::Tool => offers.tools.is_some() || declares_no_others,
        Kind::Prompt => offers.prompts.is_some(),
        Kind::Resource | Kind::Template => offers.resources.is_some(),
    }
}
