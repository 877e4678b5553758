//! Signing in through a company's OpenID provider. Nothing is stored until that has succeeded.

use std::sync::Arc;

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use http::HeaderMap;
use hub::launch::Variables;
use model::{Code, Message, Settings};
use openidconnect::core::{
    CoreAuthenticationFlow, CoreClient, CoreClientAuthMethod, CoreUserInfoClaims,
};
use openidconnect::{
    AuthType, AuthorizationCode, ClientId, ClientSecret, CsrfToken, EndUserEmail, EndpointMaybeSet,
    EndpointNotSet, EndpointSet, Nonce, OAuth2TokenResponse, PkceCodeChallenge, PkceCodeVerifier,
    RedirectUrl, Scope, TokenResponse,
};
use serde::Deserialize;

use super::Access;
use super::compare::equal;
use super::cookies::{self, Purpose, cookie};
use super::provider::{Http, failed};
use super::team::Who;

const FINISH_WITHIN_SECONDS: u64 = 15 * 60;

type Client = CoreClient<
    EndpointSet,
    EndpointNotSet,
    EndpointNotSet,
    EndpointNotSet,
    EndpointMaybeSet,
    EndpointMaybeSet,
>;

/// What the provider sends the browser back with.
#[derive(Default, Deserialize)]
#[serde(default)]
pub struct Callback {
    state: String,
    code: String,
    error: Option<String>,
    error_description: Option<String>,
}

impl Access {
    /// Returns the provider's page, and the cookie to set. `next` is the page to end on.
    pub(crate) async fn begin_at_provider(
        &self,
        settings: &Settings,
        headers: &HeaderMap,
        next: &str,
    ) -> Result<(String, String), Message> {
        let (client, _) = self.client(settings, headers).await?;
        let seed = hub::random_token();
        let [state, nonce, verifier] = self.derived_from(&seed);
        let challenge =
            PkceCodeChallenge::from_code_verifier_sha256(&PkceCodeVerifier::new(verifier));
        let (page, _, _) = client
            .authorize_url(
                CoreAuthenticationFlow::AuthorizationCode,
                || CsrfToken::new(state),
                || Nonce::new(nonce),
            )
            .add_scope(Scope::new("email".into()))
            .set_pkce_challenge(challenge)
            .url();
        let value = format!("{seed}.{}", BASE64_URL_SAFE_NO_PAD.encode(next));
        Ok((
            page.into(),
            cookie(&self.site, Purpose::Provider, &value, FINISH_WITHIN_SECONDS),
        ))
    }

    /// Returns who has signed in, and the page to end on.
    pub(crate) async fn finish_at_provider(
        &self,
        settings: &Settings,
        headers: &HeaderMap,
        callback: Callback,
    ) -> Result<(Who, String), Message> {
        let values = cookies::values(&self.site, Purpose::Provider, headers);
        let mut begun = values.iter().filter_map(|value| value.split_once('.'));
        let own = begun.find(|(seed, _)| equal(&self.derived_from(seed)[0], &callback.state));
        let (seed, next) = own.ok_or(Code::OidcLate)?;
        if let Some(error) = callback.error {
            return Err(Code::OidcFailed.with("cause", callback.error_description.unwrap_or(error)));
        }
        let who = self.ask_who(settings, headers, seed, callback.code).await?;
        if self.sessions.team.get().person(&who, settings).is_none() {
            let refusal = match who {
                Who::Provided { email: None, .. } => Code::OidcUnverified,
                _ => Code::OidcNotAllowed,
            };
            return Err(refusal.with("name", who.name()));
        }
        let next = BASE64_URL_SAFE_NO_PAD.decode(next).unwrap_or_default();
        Ok((who, String::from_utf8_lossy(&next).into_owned()))
    }

    async fn ask_who(
        &self,
        settings: &Settings,
        headers: &HeaderMap,
        seed: &str,
        code: String,
    ) -> Result<Who, Message> {
        let (client, http) = self.client(settings, headers).await?;
        let [_, nonce, verifier] = self.derived_from(seed);
        let exchange = client
            .exchange_code(AuthorizationCode::new(code))
            .map_err(failed)?;
        let exchange = exchange.set_pkce_verifier(PkceCodeVerifier::new(verifier));
        let tokens = exchange.request_async(&*http).await.map_err(failed)?;
        let id_token = tokens
            .id_token()
            .ok_or_else(|| Code::OidcFailed.with("cause", "no id_token"))?;
        let claims = id_token
            .claims(&client.id_token_verifier(), &Nonce::new(nonce))
            .map_err(failed)?;

        let mut email = verified(claims.email(), claims.email_verified());
        let subject = claims.subject().clone();
        // Many providers give the address only there.
        if email.is_none()
            && let Ok(request) =
                client.user_info(tokens.access_token().clone(), Some(subject.clone()))
            && let Ok::<CoreUserInfoClaims, _>(more) = request.request_async(&*http).await
        {
            email = verified(more.email(), more.email_verified());
        }
        Ok(Who::Provided {
            issuer: settings.oidc.issuer.clone().unwrap_or_default(),
            subject: subject.into(),
            email,
        })
    }

    /// The state, the nonce and the PKCE verifier. The seed never leaves the cookie.
    fn derived_from(&self, seed: &str) -> [String; 3] {
        ["state", "nonce", "verifier"]
            .map(|part| self.sessions.sign(&format!("oidc {part} {seed}")))
    }

    async fn client(
        &self,
        settings: &Settings,
        headers: &HeaderMap,
    ) -> Result<(Client, Arc<Http>), Message> {
        let oidc = &settings.oidc;
        let (true, Some(issuer), Some(id)) = (settings.offers_oidc, &oidc.issuer, &oidc.client_id)
        else {
            return Err(Code::OidcOff.into());
        };
        let (metadata, http) = self.provider.discover(issuer).await?;
        let secret = Variables::new(Default::default()).expand(oidc.client_secret.expose())?;
        let secret = (!secret.is_empty()).then(|| ClientSecret::new(secret));
        let auth_type = match metadata.token_endpoint_auth_methods_supported() {
            Some(methods) if !methods.contains(&CoreClientAuthMethod::ClientSecretBasic) => {
                AuthType::RequestBody
            }
            _ => AuthType::BasicAuth,
        };
        let callback = format!("{}/login/oidc/callback", self.site.url(headers));
        let client =
            CoreClient::from_provider_metadata(metadata, ClientId::new(id.clone()), secret)
                .set_redirect_uri(RedirectUrl::new(callback).map_err(failed)?)
                .set_auth_type(auth_type);
        Ok((client, http))
    }
}

/// Some providers let people give any address, so one that is not verified proves nothing.
fn verified(email: Option<&EndUserEmail>, is_verified: Option<bool>) -> Option<String> {
    email
        .filter(|_| is_verified == Some(true))
        .map(|email| email.to_string())
}
