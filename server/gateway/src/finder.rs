//! Search indexes over catalogs, built off the thread that relays calls.

use std::collections::HashMap;
use std::sync::{Arc, Weak};

use hub::{Catalog, Scope};
use protocol::Kind;
use search::{Document, Index};
use tokio::sync::Mutex;

/// A document is known by its service, its exposed name, and the definition's hash.
type Key = (Arc<str>, Arc<str>, u64);

#[derive(Default)]
pub struct Finder(Arc<Mutex<HashMap<Scope, Built>>>);

struct Built {
    /// Clients of one scope may have catalogs that differ, even at one time.
    catalog: Weak<Catalog>,
    keys: Vec<Key>,
    documents: Vec<Arc<Document>>,
    index: Arc<Index>,
}

impl Finder {
    /// The index is over every tool entry, hidden ones too, so that a switch or an outage needs no
    /// new index.
    pub async fn index(&self, catalog: &Arc<Catalog>) -> Arc<Index> {
        let mut built = self.0.clone().lock_owned().await;
        if let Some(own) = built
            .get(&catalog.scope)
            .filter(|own| own.catalog.as_ptr() == Arc::as_ptr(catalog))
        {
            return own.index.clone();
        }
        let catalog = catalog.clone();
        tokio::task::spawn_blocking(move || rebuild(&mut built, &catalog))
            .await
            .unwrap_or_else(|_| Arc::new(Index::new(Vec::new())))
    }
}

fn rebuild(built: &mut HashMap<Scope, Built>, catalog: &Arc<Catalog>) -> Arc<Index> {
    let entries = catalog.entries(Kind::Tool);
    let keys: Vec<Key> = entries
        .iter()
        .map(|entry| {
            (
                entry.service.name.clone(),
                entry.name.clone(),
                entry.item.hash,
            )
        })
        .collect();
    if let Some(own) = built.get_mut(&catalog.scope).filter(|own| own.keys == keys) {
        own.catalog = Arc::downgrade(catalog);
        return own.index.clone();
    }
    let analysed: HashMap<_, _> = built
        .values()
        .flat_map(|own| own.keys.iter().zip(&own.documents))
        .collect();
    let document = |(key, entry): (&Key, &hub::Entry)| {
        // A prefix only repeats the service's name.
        let name = if entry.name.starts_with("mcp_") {
            &entry.item.key
        } else {
            &entry.name
        };
        let analyse = || {
            Arc::new(Document::new(
                &key.0,
                name,
                &entry.item.definition.parse().unwrap_or_default(),
            ))
        };
        analysed
            .get(key)
            .map_or_else(analyse, |&known| known.clone())
    };
    let documents: Vec<_> = keys.iter().zip(entries).map(document).collect();
    let index = Arc::new(Index::new(documents.clone()));
    built.insert(
        catalog.scope.clone(),
        Built {
            catalog: Arc::downgrade(catalog),
            keys,
            documents,
            index: index.clone(),
        },
    );
    index
}
