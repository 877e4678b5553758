//! A sign-in as it is kept in the data folder, and rmcp's manager that refreshes it.

use model::{Code, Message, Secret};
use rmcp::transport::auth::{AuthorizationMetadata, OAuthClientConfig};
use rmcp::transport::{
    AuthError, AuthorizationManager, CredentialStore, InMemoryCredentialStore, StoredCredentials,
};
use serde::{Deserialize, Serialize};
use serde_json::json;
use tokio::runtime::Handle;
use tokio::task::spawn_blocking;
use url::Url;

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

    pub async fn refresher(&self) -> Result<Refresher, AuthError> {
        let mut refresher = Refresher::new(&self.resource).await?;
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
    pub async fn new(resource: &str) -> Result<Self, AuthError> {
        // The manager builds HTTP clients, which read the system's certificates.
        let creating = AuthorizationManager::new(resource.to_owned());
        let created = spawn_blocking(|| Handle::current().block_on(creating)).await;
        let mut manager =
            created.map_err(|error| AuthError::InternalError(error.to_string()))??;
        let store = InMemoryCredentialStore::new();
        manager.set_credential_store(store.clone());
        Ok(Self { manager, store })
    }
}

/// Returns a service's URL without what may be secret, which is also its OAuth resource.
pub fn resource_of(url: &Url) -> String {
    format!("{}{}", url.origin().ascii_serialization(), url.path())
}

pub fn failed(cause: impl ToString) -> Message {
    Code::SignInFailed.with("cause", cause)
}
