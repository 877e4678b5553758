//! A sign-in as it is kept in the data folder, and rmcp's manager that refreshes it.

use std::sync::Arc;

use model::{Code, Message, Secret};
use rmcp::transport::auth::{AuthorizationMetadata, OAuthClientConfig};
use rmcp::transport::{
    AuthError, AuthorizationManager, CredentialStore, InMemoryCredentialStore, StoredCredentials,
};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use url::Url;

use super::transport::{Route, Transport};

#[derive(Clone, Serialize, Deserialize)]
pub struct Stored {
    /// The tokens are sent only to this URL.
    pub resource: String,
    pub metadata: AuthorizationMetadata,
    pub client_secret: Option<String>,
    pub redirect_uri: String,
    pub credentials: StoredCredentials,
}

/// The manager puts each new token into the store.
pub struct Refresher {
    pub manager: AuthorizationManager,
    pub store: InMemoryCredentialStore,
    pub transport: Arc<Transport>,
}

impl Stored {
    pub fn access_token(&self) -> Secret {
        self.token("access_token")
    }

    pub fn secrets(&self) -> [Secret; 3] {
        let client_secret = self.client_secret.clone().unwrap_or_default();
        [
            self.access_token(),
            self.token("refresh_token"),
            client_secret.into(),
        ]
    }

    pub async fn refresher(&self, route: &Route) -> Result<Refresher, AuthError> {
        let mut refresher = Refresher::new(&self.resource, route).await?;
        refresher.store.save(self.credentials.clone()).await?;
        // This only learns the resource's name. The server stays the one that was signed in to.
        let _ = refresher.manager.resolve_metadata().await;
        refresher.manager.set_metadata(self.metadata.clone());
        let mut client = OAuthClientConfig::new(&self.credentials.client_id, &self.redirect_uri);
        client.client_secret.clone_from(&self.client_secret);
        refresher.manager.configure_client(client)?;
        Ok(refresher)
    }

    fn token(&self, key: &str) -> Secret {
        let tokens = json!(self.credentials.token_response);
        tokens[key].as_str().unwrap_or_default().to_owned().into()
    }
}

impl Refresher {
    pub async fn new(resource: &str, route: &Route) -> Result<Self, AuthError> {
        let transport = Arc::new(Transport::new(&Url::parse(resource)?, route).await);
        let creating =
            AuthorizationManager::new_with_oauth_http_client(resource, transport.clone());
        let mut manager = creating.await?;
        // Many providers have their login page on another origin, and do not name themselves after it.
        manager.set_allow_missing_response_issuer(true);
        let store = InMemoryCredentialStore::new();
        manager.set_credential_store(store.clone());
        Ok(Self {
            manager,
            store,
            transport,
        })
    }

    /// Whether trying the refresh again is of no use. Providers have many words for that, and some
    /// say it with status 200.
    pub fn is_refused_for_good(&self, error: &AuthError) -> bool {
        const PASSING: [&str; 3] = ["temporarily_unavailable", "server_error", "slow_down"];
        let is_refusal = |(status, body): (http::StatusCode, Value)| {
            let is_lasting = body["error"]
                .as_str()
                .is_some_and(|code| !PASSING.contains(&code));
            is_lasting && matches!(status.as_u16(), 200 | 400 | 401 | 403)
        };
        match error {
            AuthError::AuthorizationRequired | AuthError::TokenRefreshRejected(_) => true,
            AuthError::TokenRefreshFailed(_) => {
                self.transport.last_answer().is_some_and(is_refusal)
            }
            _ => false,
        }
    }
}

/// Says why a step failed, in the network's own words if it was the network.
pub fn explained(error: AuthError, transport: &Transport) -> Message {
    match transport.last_failure() {
        Some(cause) if cause.code == Code::AddressRefused => {
            Code::SignInInwards.with("url", &cause.params["path"])
        }
        Some(cause) => Code::SignInFailed.with_message("cause", cause),
        None => failed(error),
    }
}

/// Returns a service's URL without what may be secret, which is also its OAuth resource.
pub fn resource_of(url: &Url) -> String {
    format!("{}{}", url.origin().ascii_serialization(), url.path())
}

pub fn failed(cause: impl ToString) -> Message {
    Code::SignInFailed.with("cause", cause)
}
