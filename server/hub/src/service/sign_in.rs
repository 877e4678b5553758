//! Signing in to a service, and out of it.

use std::sync::Arc;

use model::api::SignInState;
use model::{Code, Message, ServiceSettings};

use super::entry::Service;
use crate::credentials::{BrowserFlow, ClientSettings, Route};
use crate::launch::Launch;

/// A sign-in that waits for the browser to come back.
pub struct SignIn {
    service: Arc<Service>,
    flow: BrowserFlow,
}

impl Service {
    pub fn sign_in_state(&self) -> SignInState {
        self.credential.sign_in_state()
    }

    /// Says why the last sign-in did not work, while one is still needed.
    pub fn sign_in_failure(&self) -> Option<Message> {
        self.credential.failure()
    }

    pub async fn start_sign_in(self: &Arc<Self>, redirect_uri: String) -> Result<SignIn, Message> {
        match Box::pin(self.start_flow(redirect_uri)).await {
            Ok(flow) => Ok(SignIn {
                service: self.clone(),
                flow,
            }),
            Err(reason) => Err(self.log.cleaned(reason)),
        }
    }

    pub async fn sign_out(&self) {
        self.credential.sign_out().await;
        self.restart();
    }

    async fn start_flow(&self, redirect_uri: String) -> Result<BrowserFlow, Message> {
        let launch = self.instances.first.launch().ok_or(Code::Stopped)?;
        let settings = self.tuning().settings.clone();
        let reading = move || client_settings(&launch, settings, redirect_uri);
        let client = tokio::task::spawn_blocking(reading).await;
        let client = client.map_err(|error| Code::Internal.with("cause", error))??;
        BrowserFlow::start(self.credential.clone(), client).await
    }
}

impl SignIn {
    pub fn page(&self) -> &str {
        self.flow.page()
    }

    pub fn is_answered_by(&self, query: &str) -> bool {
        self.flow.is_answered_by(query)
    }

    /// Whether or not it works, the service's row then shows how it went.
    pub async fn finish(self, query: &str) {
        if self.flow.finish(query).await {
            self.service.restart();
        }
    }
}

/// Expanding variables reads the env file, so this blocks.
fn client_settings(
    launch: &Launch,
    settings: ServiceSettings,
    redirect_uri: String,
) -> Result<ClientSettings, Message> {
    let mut client = ClientSettings {
        name: launch.client.implementation.name.clone(),
        redirect_uri,
        scopes: settings.oauth_scopes,
        id: None,
        secret: None,
        metadata_url: settings.oauth_client_metadata_url,
        route: Route {
            trust: launch.trust()?,
            accepted_urls: settings.oauth_accepted_urls,
        },
    };
    if let Some(id) = &settings.oauth_client_id {
        let secret = launch.expand(settings.oauth_client_secret.expose())?;
        client.id = Some(launch.expand(id)?);
        client.secret = Some(secret).filter(|secret| !secret.is_empty());
    }
    Ok(client)
}
