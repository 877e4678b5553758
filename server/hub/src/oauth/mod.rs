//! A service's OAuth tokens: stored, bound to its URL, and refreshed by rmcp.

mod sign_in;

use std::sync::Arc;

use http::StatusCode;
use http::header::WWW_AUTHENTICATE;
use model::api::SignInState;
use model::{Code, Message, Secret};
use parking_lot::Mutex;
use reqwest::Response;
use rmcp::transport::auth::{AuthorizationMetadata, OAuthClientConfig};
use rmcp::transport::{
    AuthError, AuthorizationManager, CredentialStore, InMemoryCredentialStore, StoredCredentials,
};
use serde::{Deserialize, Serialize};
use serde_json::json;
pub use sign_in::SignIn;
use url::Url;

use crate::log::Log;
use crate::memory::file_for;
use crate::{Service, Shared};

pub struct Grant {
    file: String,
    log: Arc<Log>,
    shared: Arc<Shared>,
    state: Mutex<State>,
    /// Held while refreshing, since a refresh token may work only once.
    refreshing: tokio::sync::Mutex<Option<(AuthorizationManager, InMemoryCredentialStore)>>,
}

#[derive(Default)]
struct State {
    /// The service's URL without what may be secret, which is also the OAuth resource.
    resource: Option<Url>,
    stored: Option<Arc<Stored>>,
    /// The `WWW-Authenticate` header that is waiting for a sign-in.
    challenge: Option<String>,
    failure: Option<Message>,
}

#[derive(Clone, Serialize, Deserialize)]
struct Stored {
    resource: String,
    metadata: AuthorizationMetadata,
    client_secret: Option<String>,
    redirect_uri: String,
    credentials: StoredCredentials,
}

impl Grant {
    pub fn new(service: &str, log: Arc<Log>, shared: Arc<Shared>) -> Arc<Self> {
        Arc::new(Self {
            file: file_for("oauth", service),
            log,
            shared,
            state: Mutex::default(),
            refreshing: Default::default(),
        })
    }

    /// Tokens that were stored for another URL are never loaded, and so never sent.
    pub fn bind(&self, url: Option<&Url>) {
        let resource = url.and_then(|url| {
            format!("{}{}", url.origin().ascii_serialization(), url.path())
                .parse::<Url>()
                .ok()
        });
        let mut state = self.state.lock();
        if state.resource != resource {
            let stored = resource.as_ref().and_then(|_| {
                serde_json::from_slice::<Stored>(&self.shared.options.shelf.read(&self.file)?).ok()
            });
            let stored = stored.filter(|stored| {
                resource
                    .as_ref()
                    .is_some_and(|resource| resource.as_str() == stored.resource)
            });
            stored
                .iter()
                .for_each(|stored| self.log.add_secrets(&stored.secrets()));
            *state = State {
                resource,
                stored: stored.map(Arc::new),
                ..State::default()
            };
        }
    }

    /// The token to send, if there is one. `refused` is one that the service has just turned down.
    pub async fn token(
        self: &Arc<Self>,
        refused: Option<Secret>,
    ) -> Result<Option<Secret>, Message> {
        if self.state.lock().stored.is_none() {
            return Ok(None);
        }
        // In a task of its own: a call that is cancelled must not lose a token that has just been rotated.
        let grant = self.clone();
        tokio::spawn(async move { grant.current_token(refused).await })
            .await
            .map_err(failed)?
    }

    /// Whether this response asks for a sign-in, for a first token or for more scopes.
    pub async fn takes_challenge(&self, response: &Response) -> bool {
        let header = response
            .headers()
            .get(WWW_AUTHENTICATE)
            .and_then(|value| value.to_str().ok())
            .unwrap_or_default();
        let asks = match response.status() {
            StatusCode::UNAUTHORIZED => header.to_ascii_lowercase().contains("bearer"),
            StatusCode::FORBIDDEN => header.contains("insufficient_scope"),
            _ => false,
        };
        if asks {
            self.state.lock().challenge = Some(header.to_owned());
            if response.status() == StatusCode::UNAUTHORIZED {
                self.keep(None).await;
            }
            self.shared.changed(false);
        }
        asks
    }

    async fn current_token(&self, refused: Option<Secret>) -> Result<Option<Secret>, Message> {
        let mut refreshing = self.refreshing.lock().await;
        let Some(stored) = self.state.lock().stored.clone() else {
            return Ok(None);
        };
        let (manager, store) = match &mut *refreshing {
            Some(ready) => ready,
            empty => empty.insert(stored.restore().await.map_err(failed)?),
        };
        let token = async {
            if refused.is_some_and(|refused| refused == stored.access_token()) {
                manager.refresh_token().await?;
            }
            manager.get_access_token().await
        };
        match token.await {
            Ok(token) => {
                if token != stored.access_token().expose()
                    && let Ok(Some(credentials)) = store.load().await
                {
                    self.keep(Some(Stored {
                        credentials,
                        ..(*stored).clone()
                    }))
                    .await;
                }
                Ok(Some(token.into()))
            }
            Err(AuthError::AuthorizationRequired | AuthError::TokenRefreshRejected(_)) => {
                self.keep(None).await;
                Ok(None)
            }
            Err(error) => Err(self.log.cleaned(failed(error))),
        }
    }

    async fn keep(&self, stored: Option<Stored>) {
        stored
            .iter()
            .for_each(|stored| self.log.add_secrets(&stored.secrets()));
        let bytes = stored
            .as_ref()
            .and_then(|stored| serde_json::to_vec(stored).ok());
        let had = std::mem::replace(&mut self.state.lock().stored, stored.map(Arc::new));
        if had.is_some() || bytes.is_some() {
            self.write(bytes).await;
        }
    }

    async fn write(&self, bytes: Option<Vec<u8>>) {
        let (shelf, file) = (self.shared.options.shelf.clone(), self.file.clone());
        let _ = tokio::task::spawn_blocking(move || {
            bytes.map_or_else(|| shelf.remove(&file), |bytes| shelf.write(&file, &bytes))
        })
        .await;
    }
}

impl Stored {
    fn access_token(&self) -> Secret {
        self.secrets().swap_remove(0)
    }

    /// The access token first.
    fn secrets(&self) -> Vec<Secret> {
        let tokens = json!(self.credentials.token_response);
        let texts = [
            tokens["access_token"].as_str(),
            tokens["refresh_token"].as_str(),
            self.client_secret.as_deref(),
        ];
        texts
            .map(|text| text.unwrap_or_default().to_owned().into())
            .into()
    }

    async fn restore(&self) -> Result<(AuthorizationManager, InMemoryCredentialStore), AuthError> {
        let (mut manager, store) = new_manager(&self.resource).await?;
        store.save(self.credentials.clone()).await?;
        // Only to learn the name under which the resource is known; the server stays the one that was signed in to.
        let _ = manager.resolve_metadata().await;
        manager.set_metadata(self.metadata.clone());
        let mut client = OAuthClientConfig::new(&self.credentials.client_id, &self.redirect_uri);
        client.client_secret.clone_from(&self.client_secret);
        manager.configure_client(client)?;
        Ok((manager, store))
    }
}

impl Service {
    pub fn sign_in_state(&self) -> SignInState {
        match &*self.grant.state.lock() {
            State {
                challenge: Some(_), ..
            } => SignInState::Needed,
            State {
                stored: Some(_), ..
            } => SignInState::Done,
            _ => SignInState::None,
        }
    }

    /// Why the last sign-in did not work, while one is still needed.
    pub fn sign_in_failure(&self) -> Option<Message> {
        self.grant.state.lock().failure.clone()
    }

    pub async fn sign_out(&self) {
        *self.grant.refreshing.lock().await = None;
        *self.grant.state.lock() = State::default();
        self.grant.write(None).await;
        self.restart();
    }
}

async fn new_manager(
    resource: &str,
) -> Result<(AuthorizationManager, InMemoryCredentialStore), AuthError> {
    let (mut manager, store) = (
        AuthorizationManager::new(resource).await?,
        InMemoryCredentialStore::new(),
    );
    manager.set_credential_store(store.clone());
    Ok((manager, store))
}

fn failed(cause: impl ToString) -> Message {
    Code::SignInFailed.with("cause", cause)
}
