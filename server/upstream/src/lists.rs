//! Reads what a server offers, page by page.

use std::collections::HashSet;
use std::sync::Arc;
use std::time::Duration;

use futures::future::try_join_all;
use model::{Code, Message};
use protocol::{ErrorCode, Item, Json, Kind, Lists, Object};
use rmcp::model::ServerCapabilities;

use crate::inbox::RequestError;
use crate::link::Link;

const MOST_ITEMS: usize = 20_000;
const MOST_PAGES: usize = 2000;

/// `limit` is for each page. Only a failure to list the tools is an error; any other is logged.
pub async fn fetch_lists(link: &Arc<Link>, limit: Duration) -> Result<Lists, Message> {
    let lists = try_join_all(Kind::ALL.map(|kind| fetch(link, kind, limit))).await?;
    Ok(Lists(lists.try_into().expect("one list for each kind")))
}

async fn fetch(link: &Arc<Link>, kind: Kind, limit: Duration) -> Result<Vec<Arc<Item>>, Message> {
    let mut items = Vec::new();
    if !is_offered(kind, &link.peer.capabilities) {
        return Ok(items);
    }
    let method = kind.list_method();
    let mut keys = HashSet::new();
    let mut cursors = HashSet::new();
    let mut params = Object::default();
    loop {
        let page = match link.ask(&method, &params, limit).await {
            Ok(page) => page.object().unwrap_or_default(),
            Err(error) => {
                tolerate(link, kind, items.is_empty(), error)?;
                return Ok(items);
            }
        };
        let definitions = page.get(kind.plural()).and_then(Json::items);
        for definition in definitions.unwrap_or_default() {
            match Item::read(kind, &definition) {
                Some(item) if keys.insert(item.key.clone()) => items.push(Arc::new(item)),
                Some(_) => {}
                None => {
                    let note = Code::LogMalformed.with("method", &method);
                    link.log().note(note.with("definition", definition));
                }
            }
        }
        if items.len() > MOST_ITEMS || cursors.len() >= MOST_PAGES {
            let note = Code::LogListCut
                .with("method", &method)
                .with("items", MOST_ITEMS)
                .with("pages", MOST_PAGES);
            link.log().note(note);
            items.truncate(MOST_ITEMS);
            return Ok(items);
        }
        let cursor = page.text("nextCursor").unwrap_or_default();
        if cursor.is_empty() || !cursors.insert(cursor.clone()) {
            return Ok(items);
        }
        params.set("cursor", Json::of(&cursor));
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

/// Logs a failure that the connection can do without, and returns any other.
fn tolerate(
    link: &Link,
    kind: Kind,
    has_nothing: bool,
    error: RequestError,
) -> Result<(), Message> {
    let method = kind.list_method();
    let note = Code::LogRequestFailed.with("request", &method);
    match error {
        RequestError::Refused(error) => {
            let cause = error.message().unwrap_or_default();
            let is_unknown = error.code() == Some(ErrorCode::METHOD_NOT_FOUND);
            if kind == Kind::Tool && has_nothing && !is_unknown {
                return Err(Code::ServiceRefused
                    .with("method", method)
                    .with("cause", cause));
            }
            link.log().note(note.with("cause", cause));
        }
        RequestError::Failed(fault) if kind == Kind::Tool => return Err(fault.reason),
        RequestError::Failed(fault) => link.log().note(note.with_message("cause", fault.reason)),
    }
    Ok(())
}
