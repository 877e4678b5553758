//! The browser flow: discovery, registration or a given client, PKCE, and the code's exchange.

use std::sync::Arc;

use indexmap::IndexSet;
use model::{Code, Message};
use rmcp::transport::auth::{AuthorizationMetadata, OAuthClientConfig, WWWAuthenticateParams};
use rmcp::transport::{
    AuthError, AuthorizationRequest, AuthorizationSession, CredentialStore, InMemoryCredentialStore,
};
use url::Url;

use super::credential::Credential;
use super::discovery::discover;
use super::stored::{Refresher, Stored, explained, failed};
use super::transport::{Route, Transport};

/// How the console presents itself to an authorisation server.
pub struct ClientSettings {
    pub name: String,
    pub redirect_uri: String,
    pub scopes: Vec<String>,
    pub id: Option<String>,
    pub secret: Option<String>,
    pub metadata_url: Option<String>,
    pub route: Route,
}

/// A sign-in that waits for the browser to come back.
pub struct BrowserFlow {
    credential: Arc<Credential>,
    session: AuthorizationSession,
    store: InMemoryCredentialStore,
    transport: Arc<Transport>,
    resource: String,
    metadata: AuthorizationMetadata,
    client_secret: Option<String>,
}

impl BrowserFlow {
    pub async fn start(
        credential: Arc<Credential>,
        client: ClientSettings,
    ) -> Result<Self, Message> {
        let Some(resource) = credential.state.lock().resource.clone() else {
            return Err(Code::SignInFailed.with_message("cause", Code::SignInNotApplicable));
        };
        let challenge = credential.state.lock().challenge.clone();
        let mut refresher = Refresher::new(&resource, &client.route)
            .await
            .map_err(failed)?;
        let metadata = discover(&refresher, &resource, challenge.as_deref(), &client.route).await?;
        refresher.manager.set_metadata(metadata.clone());

        let mut scopes = client.scopes.clone();
        if scopes.is_empty() {
            scopes = refresher.manager.select_initial_scopes(&[]).await;
        }
        scopes.extend(missing_scopes(challenge.as_deref(), &resource));
        // Asking for more must not give up what was granted before.
        if let Some(earlier) = credential.stored_for(&resource) {
            scopes.extend(earlier.credentials.granted_scopes.clone());
        }
        let scopes = IndexSet::<String>::from_iter(scopes).into_iter().collect();
        let request = request_for(client, scopes, &mut refresher, &metadata).await?;
        let Refresher {
            manager,
            store,
            transport,
        } = refresher;
        let client_secret = request.client_secret.clone();
        if let Some(secret) = &client_secret {
            credential.log.add_secrets(&[secret.clone().into()]);
        }
        let session = AuthorizationSession::new(manager, request).await;
        let session = session.map_err(|(_, error)| failed(error))?;
        Ok(Self {
            credential,
            session,
            store,
            transport,
            resource,
            metadata,
            client_secret,
        })
    }

    pub fn page(&self) -> &str {
        &self.session.auth_url
    }

    pub fn is_answered_by(&self, query: &str) -> bool {
        let (_, own_query) = self.page().split_once('?').unwrap_or_default();
        let sent = parameter(own_query, "state");
        sent.is_some() && sent == parameter(query, "state")
    }

    /// Returns whether it worked. Either way the service's row then shows how it went.
    pub async fn finish(self, query: &str) -> bool {
        let credential = &self.credential;
        match Box::pin(self.exchange(query)).await {
            Ok(stored) => {
                let refresher = Refresher {
                    manager: self.session.auth_manager,
                    store: self.store,
                    transport: self.transport,
                };
                credential.replace(Some(stored), Some(refresher)).await;
                true
            }
            Err(reason) => {
                let reason = credential.log.cleaned(reason);
                credential.log.note(reason.clone());
                credential.state.lock().failure = Some(reason);
                credential.shared.state_changed();
                false
            }
        }
    }

    async fn exchange(&self, query: &str) -> Result<Stored, Message> {
        if let Some(error) = parameter(query, "error") {
            let description = parameter(query, "error_description");
            return Err(failed(description.unwrap_or(error)));
        }
        let redirect_uri = self.session.redirect_uri.clone();
        let callback = format!("{redirect_uri}?{query}");
        self.session
            .handle_callback_url(&callback)
            .await
            .map_err(|error| explained(error, &self.transport))?;
        let Some(credentials) = self.store.load().await.map_err(failed)? else {
            return Err(Code::SignInFailed.with_message("cause", Code::NoTokenIssued));
        };
        if self.credential.state.lock().resource.as_ref() != Some(&self.resource) {
            return Err(Code::SignInFailed.with_message("cause", Code::UrlChanged));
        }
        Ok(Stored {
            resource: self.resource.clone(),
            metadata: self.metadata.clone(),
            client_secret: self.client_secret.clone(),
            redirect_uri,
            credentials,
        })
    }
}

/// Returns the scopes that the service has said the token lacks.
fn missing_scopes(challenge: Option<&str>, resource: &str) -> Vec<String> {
    let parse = |(header, resource)| WWWAuthenticateParams::parse(header, &resource);
    let challenge = challenge.zip(Url::parse(resource).ok()).map(parse);
    let missing = challenge.filter(WWWAuthenticateParams::is_insufficient_scope);
    let missing = missing.and_then(|one| one.scope).unwrap_or_default();
    missing.split_whitespace().map(str::to_owned).collect()
}

/// Registers here rather than inside rmcp's session, which would not tell us the client's secret.
async fn request_for(
    client: ClientSettings,
    scopes: Vec<String>,
    refresher: &mut Refresher,
    metadata: &AuthorizationMetadata,
) -> Result<AuthorizationRequest, Message> {
    let mut request = AuthorizationRequest::new(client.redirect_uri);
    request.scopes = scopes;
    let takes_documents = metadata
        .additional_fields
        .get("client_id_metadata_document_supported")
        .is_some_and(|on| on == true);
    if client.id.is_some() {
        request.client_id = client.id;
        request.client_secret = client.secret;
    } else if takes_documents && client.metadata_url.is_some() {
        request.client_metadata_url = client.metadata_url;
    } else {
        let Refresher {
            manager, transport, ..
        } = refresher;
        // OpenID providers take only a loopback address from a "native" client.
        let is_local = Url::parse(&request.redirect_uri).is_ok_and(|url| net::is_loopback(&url));
        let kind = OAuthClientConfig::new("", &request.redirect_uri)
            .with_application_type(if is_local { "native" } else { "web" });
        manager.configure_client(kind).map_err(failed)?;
        let scopes: Vec<_> = request.scopes.iter().map(String::as_str).collect();
        let registering = manager.register_client(&client.name, &request.redirect_uri, &scopes);
        let registered = registering.await.map_err(|error| match error {
            AuthError::RegistrationFailed(cause) if transport.last_failure().is_none() => {
                Code::RegistrationRefused.with("cause", &cause[..cause.floor_char_boundary(200)])
            }
            other => explained(other, transport),
        })?;
        request.client_id = Some(registered.client_id);
        request.client_secret = registered.client_secret;
    }
    Ok(request)
}

fn parameter(query: &str, name: &str) -> Option<String> {
    url::form_urlencoded::parse(query.as_bytes())
        .find(|(key, _)| key == name)
        .map(|(_, value)| value.into_owned())
}
