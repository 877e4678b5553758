//! Finds a service's authorisation server. Where that breaks a rule, the error names a URL that the
//! admin may accept for this service.

use model::{Code, Message};
use rmcp::transport::auth::AuthorizationMetadata;
use rmcp::transport::{AuthError, AuthorizationManager};
use url::Url;

use super::stored::{Refresher, explained};
use super::transport::Route;

pub async fn discover(
    refresher: &Refresher,
    resource: &str,
    challenge: Option<&str>,
    route: &Route,
) -> Result<AuthorizationMetadata, Message> {
    let is_accepted = |url: &str| route.accepted_urls.iter().any(|accepted| accepted == url);
    let failed = |error| explained(error, &refresher.transport);
    let metadata = match resolve(refresher, challenge).await {
        Ok(metadata) => metadata,
        Err(error) => {
            let (expected, named) = match &error {
                AuthError::AuthorizationServerMismatch {
                    expected_issuer,
                    received_issuer,
                } => (expected_issuer, received_issuer),
                AuthError::AuthorizationServerMissingIssuer { expected_issuer } => {
                    (expected_issuer, expected_issuer)
                }
                _ => return Err(failed(error)),
            };
            if !is_accepted(named) {
                let code = if named == expected {
                    Code::SignInNoIssuer
                } else {
                    Code::SignInOtherIssuer
                };
                return Err(code.with("expected", expected).with("url", named));
            }
            refresher
                .transport
                .last_answer()
                .ok_or_else(|| failed(error))?
                .1
        }
    };

    let endpoints = [&metadata.authorization_endpoint, &metadata.token_endpoint];
    for endpoint in endpoints.into_iter().chain(&metadata.registration_endpoint) {
        if net::is_secure(endpoint) {
            continue;
        }
        let url = Url::parse(endpoint)
            .ok()
            .filter(|url| url.scheme() == "http");
        let url = url.ok_or(Code::UrlNotSecure)?;
        // The tokens go to that host in the clear in any case.
        let is_like_service = Url::parse(resource)
            .is_ok_and(|own| own.scheme() == "http" && own.host() == url.host());
        let origin = url.origin().ascii_serialization();
        if !is_like_service && !is_accepted(&origin) {
            return Err(Code::SignInInTheClear.with("url", origin));
        }
    }
    Ok(metadata)
}

async fn resolve(
    refresher: &Refresher,
    challenge: Option<&str>,
) -> Result<AuthorizationMetadata, AuthError> {
    let unavailable = match refresher
        .manager
        .resolve_metadata_from_challenge(challenge)
        .await
    {
        Ok(found) => return Ok(found.metadata),
        Err(error) => error,
    };
    let AuthError::AuthorizationServersUnavailable {
        authorization_servers,
        ..
    } = &unavailable
    else {
        return Err(unavailable);
    };
    // rmcp passes over a server at a private address. Our transport knows when that is in order.
    for server in authorization_servers {
        let transport = refresher.transport.clone();
        let direct = AuthorizationManager::new_with_oauth_http_client(server, transport).await?;
        let found = direct.resolve_metadata().await?;
        if found.source.is_discovered() {
            return Ok(found.metadata);
        }
    }
    Err(unavailable)
}
