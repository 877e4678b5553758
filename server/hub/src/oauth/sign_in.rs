//! The browser flow: discovery, registration or a given client, PKCE, and the code's exchange.

use std::sync::Arc;

use model::{Code, Message};
use rmcp::transport::auth::AuthorizationMetadata;
use rmcp::transport::{
    AuthorizationManager, AuthorizationRequest, AuthorizationSession, CredentialStore,
    InMemoryCredentialStore,
};
use url::Url;

use super::{Stored, failed, new_manager};
use crate::Service;

/// One that waits for the browser to come back.
pub struct SignIn {
    service: Arc<Service>,
    session: AuthorizationSession,
    store: InMemoryCredentialStore,
    resource: Url,
    metadata: AuthorizationMetadata,
    client_secret: Option<String>,
}

impl Service {
    pub async fn start_sign_in(self: &Arc<Self>, redirect_uri: String) -> Result<SignIn, Message> {
        Box::pin(self.prepare_sign_in(redirect_uri))
            .await
            .map_err(|reason| self.log.cleaned(reason))
    }

    async fn prepare_sign_in(self: &Arc<Self>, redirect_uri: String) -> Result<SignIn, Message> {
        let (resource, challenge, earlier) = {
            let state = self.grant.state.lock();
            (
                state.resource.clone(),
                state.challenge.clone(),
                state.stored.clone(),
            )
        };
        let resource = resource
            .ok_or_else(|| Code::SignInFailed.with_message("cause", Code::SignInNotApplicable))?;
        let (mut manager, store) = new_manager(resource.as_str()).await.map_err(failed)?;
        let metadata = manager
            .resolve_metadata_from_challenge(challenge.as_deref())
            .await
            .map_err(failed)?
            .metadata;
        let endpoints = [&metadata.authorization_endpoint, &metadata.token_endpoint]
            .into_iter()
            .chain(&metadata.registration_endpoint);
        if !{ endpoints }.all(|endpoint| net::is_secure(endpoint)) {
            return Err(Code::UrlNotSecure.into());
        }
        manager.set_metadata(metadata.clone());

        let mut request = self
            .client_request(&mut manager, &metadata, redirect_uri)
            .await?;
        // Asking for more must not give up what was granted before.
        let granted = earlier
            .iter()
            .flat_map(|stored| &stored.credentials.granted_scopes);
        request.scopes.extend(
            granted
                .filter(|scope| !request.scopes.contains(scope))
                .cloned()
                .collect::<Vec<_>>(),
        );
        let client_secret = request.client_secret.clone();
        self.log
            .add_secrets(&[client_secret.clone().unwrap_or_default().into()]);
        let session = AuthorizationSession::new(manager, request)
            .await
            .map_err(|(_, error)| failed(error))?;
        Ok(SignIn {
            service: self.clone(),
            session,
            store,
            resource,
            metadata,
            client_secret,
        })
    }

    /// Registers here rather than inside rmcp's session, which would not tell us the client's secret.
    async fn client_request(
        &self,
        manager: &mut AuthorizationManager,
        metadata: &AuthorizationMetadata,
        redirect_uri: String,
    ) -> Result<AuthorizationRequest, Message> {
        let (settings, launch) = (
            self.policy.load().settings.clone(),
            self.launch().ok_or(Code::Stopped)?,
        );
        let mut request = AuthorizationRequest::new(redirect_uri);
        request.scopes = if settings.oauth_scopes.is_empty() {
            manager.select_initial_scopes(&[]).await
        } else {
            settings.oauth_scopes
        };
        let takes_documents = metadata
            .additional_fields
            .get("client_id_metadata_document_supported")
            .is_some_and(|on| on == true);
        match (settings.oauth_client_id, settings.oauth_client_metadata_url) {
            (Some(id), _) => {
                let secret = launch.expand(settings.oauth_client_secret.expose())?;
                (request.client_id, request.client_secret) = (
                    Some(launch.expand(&id)?),
                    Some(secret).filter(|secret| !secret.is_empty()),
                );
            }
            (None, Some(document)) if takes_documents => {
                request.client_metadata_url = Some(document)
            }
            _ => {
                let scopes: Vec<_> = request.scopes.iter().map(String::as_str).collect();
                let client = manager
                    .register_client(&launch.client_name, &request.redirect_uri, &scopes)
                    .await
                    .map_err(failed)?;
                (request.client_id, request.client_secret) =
                    (Some(client.client_id), client.client_secret);
            }
        }
        Ok(request)
    }
}

impl SignIn {
    pub fn page(&self) -> &str {
        &self.session.auth_url
    }

    pub fn is_answered_by(&self, query: &str) -> bool {
        let sent = self
            .page()
            .split_once('?')
            .and_then(|(_, query)| parameter(query, "state"));
        sent.is_some() && sent == parameter(query, "state")
    }

    /// Either way the service's row then shows how it went.
    pub async fn finish(self, query: &str) {
        let (service, grant) = (&self.service, &self.service.grant);
        match Box::pin(self.exchange(query))
            .await
            .map_err(|reason| service.log.cleaned(reason))
        {
            Ok(stored) => {
                let mut refreshing = grant.refreshing.lock().await;
                grant.keep(Some(stored)).await;
                *refreshing = Some((self.session.auth_manager, self.store));
                let mut state = grant.state.lock();
                (state.challenge, state.failure) = (None, None);
                drop(state);
                service.restart();
            }
            Err(reason) => {
                service.log.note(reason.clone());
                grant.state.lock().failure = Some(reason);
                service.shared.changed(false);
            }
        }
    }

    async fn exchange(&self, query: &str) -> Result<Stored, Message> {
        if let Some(error) = parameter(query, "error") {
            return Err(failed(
                parameter(query, "error_description").unwrap_or(error),
            ));
        }
        let redirect_uri = self.session.redirect_uri.clone();
        self.session
            .handle_callback_url(&format!("{redirect_uri}?{query}"))
            .await
            .map_err(failed)?;
        let credentials = self.store.load().await.map_err(failed)?;
        let credentials = credentials
            .ok_or_else(|| Code::SignInFailed.with_message("cause", Code::NoTokenIssued))?;
        if self.service.grant.state.lock().resource.as_ref() != Some(&self.resource) {
            return Err(Code::SignInFailed.with_message("cause", Code::UrlChanged));
        }
        let (metadata, client_secret) = (self.metadata.clone(), self.client_secret.clone());
        Ok(Stored {
            resource: self.resource.to_string(),
            metadata,
            client_secret,
            redirect_uri,
            credentials,
        })
    }
}

fn parameter(query: &str, name: &str) -> Option<String> {
    url::form_urlencoded::parse(query.as_bytes())
        .find(|(key, _)| key == name)
        .map(|(_, value)| value.into_owned())
}
