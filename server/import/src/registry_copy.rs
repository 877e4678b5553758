//! A copy of a registry's entries, in memory. Its own search matches only names.

use std::collections::HashSet;
use std::sync::Arc;
use std::sync::atomic::AtomicU64;
use std::time::{Duration, Instant};

use indexmap::{IndexMap, IndexSet};
use model::{Code, Message};
use parking_lot::Mutex;
use search::{Document, Index};
use serde_json::json;
use tokio::sync::watch;
use tokio::time::timeout;
use url::Url;

use crate::blocking::blocking;
use crate::catalog_rows::{Row, Rows, mentions, page_url};
use crate::download::download;

const FRESH_FOR: Duration = Duration::from_secs(3600);
const RETRY_AFTER: Duration = Duration::from_secs(30);
const PAGE: usize = 100;
const MOST_PAGES: usize = 1000;
const MOST_MIB: usize = 128;

/// A search waits this long for the copy, and then makes do with what has come.
pub const PATIENCE: Duration = Duration::from_millis(1500);

pub struct RegistryCopy {
    url: Url,
    began: Instant,
    held: Mutex<Held>,
    /// This is set when the reading has ended.
    outcome: watch::Sender<Option<Result<(), Message>>>,
}

#[derive(Default)]
struct Held {
    by_id: IndexMap<String, (Row, Arc<Document>)>,
    bytes: usize,
    /// This is dropped when rows are added.
    index: Option<Index>,
    names_searched: HashSet<String>,
}

pub struct Matches {
    pub rows: Vec<Row>,
    /// How many entries have come, while more are coming.
    pub loading: Option<usize>,
    pub failure: Option<Message>,
}

impl RegistryCopy {
    pub fn start(url: Url) -> Arc<Self> {
        let copy = Arc::new(Self {
            url,
            began: Instant::now(),
            held: Mutex::default(),
            outcome: watch::Sender::new(None),
        });
        let own = copy.clone();
        tokio::spawn(async move { own.outcome.send_replace(Some(own.read_all().await)) });
        copy
    }

    pub fn is_good_for(&self, url: &Url) -> bool {
        let has_failed = matches!(*self.outcome.borrow(), Some(Err(_)));
        self.url == *url && self.began.elapsed() < if has_failed { RETRY_AFTER } else { FRESH_FOR }
    }

    pub async fn search(self: Arc<Self>, query: &str, most: usize) -> Result<Matches, Message> {
        let _ = timeout(PATIENCE, self.outcome.subscribe().wait_for(Option::is_some)).await;
        let outcome = self.outcome.borrow().clone();
        // Meanwhile the registry's own search finds names. It may refuse a shorter one.
        if outcome.is_none()
            && query.chars().count() >= 3
            && self.held.lock().names_searched.insert(query.to_owned())
        {
            let _ = timeout(PATIENCE, self.read_page(("search", Some(query)))).await;
        }
        let query = query.to_lowercase();
        blocking(move || {
            let mut held = self.held.lock();
            Ok(Matches {
                rows: held.matching(&query, most),
                loading: outcome.is_none().then_some(held.by_id.len()),
                failure: outcome.and_then(Result::err),
            })
        })
        .await
    }

    async fn read_all(self: &Arc<Self>) -> Result<(), Message> {
        let mut cursor = None;
        for _ in 0..MOST_PAGES {
            let next = self.read_page(("cursor", cursor.as_deref())).await?;
            // Nobody else has the copy once the catalog's URL has changed.
            if next.is_none() || next == cursor || Arc::strong_count(self) == 1 {
                return Ok(());
            }
            cursor = next;
        }
        Err(Code::TooMany.with("most", MOST_PAGES * PAGE))
    }

    /// Returns the next page's cursor.
    async fn read_page(
        self: &Arc<Self>,
        parameter: (&str, Option<&str>),
    ) -> Result<Option<String>, Message> {
        let url = page_url(&self.url, PAGE, parameter);
        let named = Vec::from_iter(url.host_str().map(str::to_owned));
        let bytes = download(&url, &named, &AtomicU64::default()).await?;
        let copy = self.clone();
        blocking(move || {
            let source = net::shown(&url);
            let page = Rows::of(&serde_json::from_slice(&bytes).unwrap_or_default(), &source)?;
            let mut held = copy.held.lock();
            page.rows.into_iter().for_each(|row| held.add(row));
            if held.bytes > MOST_MIB << 20 {
                return Err(Code::FileTooLarge
                    .with("path", source)
                    .with("most", MOST_MIB));
            }
            Ok(page.next_cursor)
        })
        .await
    }
}

impl Held {
    fn add(&mut self, row: Row) {
        let about = &row.about;
        let document = Document::new(
            &about.publisher,
            &about.name,
            &json!({"description": about.description}),
        );
        self.bytes += row.json.len();
        self.index = None;
        self.by_id
            .insert(about.id.clone(), (row, Arc::new(document)));
    }

    /// Whole words rank first. A word that is still being typed matches as a part of one.
    fn matching(&mut self, query: &str, most: usize) -> Vec<Row> {
        let documents = || {
            self.by_id
                .values()
                .map(|(_, document)| document.clone())
                .collect()
        };
        let index = self.index.get_or_insert_with(|| Index::new(documents()));
        let mut found = IndexSet::<usize>::from_iter(index.search(query, most, |_| true));
        let rows = self.by_id.values().enumerate();
        found.extend(
            rows.filter(|(_, (row, _))| mentions(&row.about, query))
                .map(|(at, _)| at)
                .take(most),
        );
        found
            .into_iter()
            .take(most)
            .map(|at| self.by_id[at].0.clone())
            .collect()
    }
}
