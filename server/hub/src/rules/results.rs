//! The results that were cut, each for the key that got it.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;
use std::time::{Duration, Instant};

use budget::{Account, Held, Resource};
use parking_lot::Mutex;

use super::pages::Pages;
use crate::principal::Principal;
use crate::random::random_token;

const KEPT_FOR: Duration = Duration::from_secs(3600);
const MOST_OF_KEY: usize = 100;
const ID_CHARS: usize = 12;

/// Each key's oldest comes first.
#[derive(Default)]
pub struct Results(Mutex<HashMap<Principal, VecDeque<Kept>>>);

struct Kept {
    id: String,
    since: Instant,
    pages: Arc<Pages>,
    _held: Held,
}

impl Results {
    /// Returns its id, unless there is no room even without the key's earlier ones.
    pub fn keep(
        &self,
        principal: &Principal,
        account: &Account,
        pages: &Arc<Pages>,
    ) -> Option<String> {
        let mut all = self.0.lock();
        let own = all.entry(principal.clone()).or_default();
        let held = loop {
            match account.take(Resource::Results, pages.size()) {
                Ok(held) if own.len() < MOST_OF_KEY => break held,
                _ => drop(own.pop_front()?),
            }
        };
        let id = random_token()[..ID_CHARS].to_owned();
        own.push_back(Kept {
            id: id.clone(),
            since: Instant::now(),
            pages: pages.clone(),
            _held: held,
        });
        Some(id)
    }

    pub fn get(&self, principal: &Principal, id: &str) -> Option<Arc<Pages>> {
        let all = self.0.lock();
        let kept = all.get(principal)?.iter().find(|kept| kept.id == id)?;
        kept.is_fresh().then(|| kept.pages.clone())
    }

    /// Also drops those that are too old.
    pub fn keep_only(&self, is_kept: impl Fn(&Principal) -> bool) {
        self.0.lock().retain(|principal, own| {
            own.retain(Kept::is_fresh);
            is_kept(principal) && !own.is_empty()
        });
    }
}

impl Kept {
    fn is_fresh(&self) -> bool {
        self.since.elapsed() < KEPT_FOR
    }
}
