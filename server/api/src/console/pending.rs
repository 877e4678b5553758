//! What an admin has begun and not yet finished. It is kept in memory only.

use std::collections::{HashMap, VecDeque};
use std::sync::Arc;
use std::time::Instant;

use hub::SignIn;
use import::Draft;
use model::api::CallProgress;
use parking_lot::Mutex;

const MOST_PREVIEWS: usize = 8;

#[derive(Default)]
pub struct SignIns(pub Mutex<Vec<BegunSignIn>>);

pub struct BegunSignIn {
    pub since: Instant,
    pub sign_in: SignIn,
    /// The path of the page on which it began.
    pub return_to: String,
}

/// The progress of the calls in flight, by the id that their maker chose.
#[derive(Default)]
pub struct Trials(pub Mutex<HashMap<String, CallProgress>>);

/// The drafts stay here, so that their secrets need not visit the browser.
#[derive(Default)]
pub struct Previews(pub Mutex<VecDeque<KeptPreview>>);

pub struct KeptPreview {
    pub id: String,
    pub drafts: Arc<[Draft]>,
}

impl Previews {
    pub fn keep(&self, id: String, drafts: Vec<Draft>) {
        let mut previews = self.0.lock();
        previews.truncate(MOST_PREVIEWS - 1);
        previews.push_front(KeptPreview {
            id,
            drafts: drafts.into(),
        });
    }

    pub fn drafts_of(&self, id: &str) -> Option<Arc<[Draft]>> {
        let previews = self.0.lock();
        let preview = previews.iter().find(|preview| preview.id == id)?;
        Some(preview.drafts.clone())
    }
}
