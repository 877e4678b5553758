//! The one owner of a service's tokens. It alone refreshes them and writes their file.

use std::sync::Arc;
use std::time::{Duration, Instant};

use model::api::SignInState;
use model::{Message, Secret};
use parking_lot::Mutex;
use protocol::Json;
use rmcp::transport::CredentialStore;
use upstream::Challenge;
use url::Url;

use super::stored::{Refresher, Stored, explained, failed, resource_of};
use super::transport::Route;
use crate::log::Log;
use crate::shared::Shared;

/// While a service refuses even fresh tokens, its provider is asked for another only this often.
const REFRESH_IN_VAIN_EVERY: Duration = Duration::from_secs(300);

pub struct Credential {
    pub(super) log: Arc<Log>,
    pub(super) shared: Arc<Shared>,
    pub(super) state: Mutex<State>,
    /// This is locked during a refresh, since a refresh token may work only once.
    refresher: tokio::sync::Mutex<Option<Refresher>>,
    /// This is locked during a write, and so never on the thread that relays.
    file: Mutex<File>,
}

#[derive(Default)]
pub(super) struct State {
    /// This is where the service connects, unless it has no use for a sign-in.
    pub resource: Option<String>,
    /// These may be for another URL than the service's present one.
    pub stored: Option<Arc<Stored>>,
    /// This `WWW-Authenticate` header is waiting for a sign-in.
    pub challenge: Option<String>,
    /// The service gave its challenge at this time, and may have been having a bad moment.
    doubtful_since: Option<Instant>,
    pub failure: Option<Message>,
    route: Route,
}

struct File {
    /// There is no name while the file is being moved.
    name: Option<String>,
    /// The tokens changed while there was no name.
    is_stale: bool,
}

impl Credential {
    /// Reads the stored sign-in, if there is one. It blocks.
    pub fn load(file: String, log: Arc<Log>, shared: Arc<Shared>) -> Arc<Self> {
        let bytes = shared.options.storage.read(&file);
        let stored = bytes.and_then(|bytes| serde_json::from_slice::<Stored>(&bytes).ok());
        if let Some(stored) = &stored {
            log.add_secrets(&stored.secrets());
        }
        let state = State {
            stored: stored.map(Arc::new),
            ..State::default()
        };
        let file = File {
            name: Some(file),
            is_stale: false,
        };
        Arc::new(Self {
            log,
            shared,
            state: Mutex::new(state),
            refresher: Default::default(),
            file: Mutex::new(file),
        })
    }

    /// Waits for a write in progress, and holds back later ones, so that the file can be moved.
    pub fn release_file(&self) {
        self.file.lock().name = None;
    }

    /// Follows the file to its new name. It blocks.
    pub fn take_file(&self, name: String) {
        let mut file = self.file.lock();
        file.name = Some(name);
        if file.is_stale {
            self.write(&mut file);
        }
    }

    /// Notes where the service now connects, or that it has no use for a sign-in.
    pub fn bind(&self, url: Option<&Url>, route: Route) {
        let resource = url.map(resource_of);
        let mut state = self.state.lock();
        state.route = route;
        if state.resource != resource {
            state.resource = resource;
            state.challenge = None;
            state.failure = None;
        }
    }

    pub fn sign_in_state(&self) -> SignInState {
        let state = self.state.lock();
        if state.challenge.is_some() {
            SignInState::Needed
        } else if state.stored_for_service().is_some() {
            SignInState::Done
        } else {
            SignInState::None
        }
    }

    pub fn failure(&self) -> Option<Message> {
        self.state.lock().failure.clone()
    }

    pub async fn sign_out(self: &Arc<Self>) {
        self.replace(None, None).await;
    }

    /// Sets the tokens, once no refresh is under way.
    pub(super) async fn replace(self: &Arc<Self>, stored: Option<Stored>, next: Option<Refresher>) {
        let mut refresher = self.refresher.lock().await;
        *refresher = next;
        self.keep(stored).await;
        let mut state = self.state.lock();
        state.challenge = None;
        state.doubtful_since = None;
        state.failure = None;
    }

    pub(super) fn stored_for(&self, resource: &str) -> Option<Arc<Stored>> {
        self.state.lock().stored_for(resource)
    }

    /// Returns the token to send, after refreshing one that has expired or was refused.
    pub(super) async fn token(
        self: &Arc<Self>,
        resource: &str,
        refused: Option<Secret>,
    ) -> Result<Option<Secret>, Message> {
        let mut refresher = self.refresher.lock().await;
        let Some(stored) = self.stored_for(resource) else {
            return Ok(None);
        };
        let route = self.state.lock().route.clone();
        let refresher = match &mut *refresher {
            Some(ready) => ready,
            empty => empty.insert(stored.refresher(&route).await.map_err(failed)?),
        };
        let Refresher {
            manager,
            store,
            transport,
        } = &*refresher;
        let doubtful_since = self.state.lock().doubtful_since;
        let is_in_vain =
            doubtful_since.is_some_and(|since| since.elapsed() < REFRESH_IN_VAIN_EVERY);
        let token = async {
            if !is_in_vain && refused.is_some_and(|refused| refused == stored.access_token()) {
                self.state.lock().doubtful_since = None;
                manager.refresh_token().await?;
            }
            manager.get_access_token().await
        };
        match token.await {
            Ok(token) => {
                if token != stored.access_token().expose()
                    && let Ok(Some(credentials)) = store.load().await
                {
                    tracing::debug!("refreshed the sign-in");
                    let refreshed = Stored {
                        credentials,
                        ..(*stored).clone()
                    };
                    self.keep(Some(refreshed)).await;
                }
                Ok(Some(token.into()))
            }
            Err(error) if refresher.is_refused_for_good(&error) => {
                tracing::debug!("the sign-in cannot be refreshed");
                self.keep(None).await;
                Ok(None)
            }
            Err(error) => Err(self.log.cleaned(explained(error, transport))),
        }
    }

    /// Notes that the service asks for a sign-in. The tokens stay, since only their provider can
    /// say that they are over.
    pub(super) fn challenged(&self, resource: &str, challenge: Challenge) {
        let token = self
            .stored_for(resource)
            .map(|stored| stored.access_token());
        // The request set out before a sign-in or a refresh, and says nothing of the new token.
        if token.is_some() && token != challenge.token {
            return;
        }
        let is_doubtful =
            !challenge.wants_more_scopes && (token.is_some() || challenge.header.is_none());
        let mut state = self.state.lock();
        state.challenge = Some(challenge.header.unwrap_or_default());
        state.doubtful_since =
            is_doubtful.then(|| state.doubtful_since.unwrap_or_else(Instant::now));
        drop(state);
        self.shared.state_changed();
    }

    pub(super) fn note_success(&self) {
        let mut state = self.state.lock();
        if state.doubtful_since.take().is_some() {
            state.challenge = None;
            drop(state);
            self.shared.state_changed();
        }
    }

    async fn keep(self: &Arc<Self>, stored: Option<Stored>) {
        if let Some(stored) = &stored {
            self.log.add_secrets(&stored.secrets());
        }
        self.state.lock().stored = stored.map(Arc::new);
        let credential = self.clone();
        let _ = tokio::task::spawn_blocking(move || credential.write(&mut credential.file.lock()))
            .await;
    }

    fn write(&self, file: &mut File) {
        file.is_stale = file.name.is_none();
        let Some(name) = &file.name else { return };
        let stored = self.state.lock().stored.clone();
        let storage = &self.shared.options.storage;
        match stored {
            Some(stored) => {
                storage.write(name, Json::of(&stored).as_bytes());
            }
            None => storage.remove(name),
        }
    }
}

impl State {
    pub fn stored_for_service(&self) -> Option<Arc<Stored>> {
        self.stored_for(self.resource.as_deref()?)
    }

    fn stored_for(&self, resource: &str) -> Option<Arc<Stored>> {
        self.stored
            .clone()
            .filter(|stored| stored.resource == resource)
    }
}
