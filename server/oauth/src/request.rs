//! What a client asks an admin for. A faulty request is shown to the admin and never redirected,
//! so that the console sends nobody to a stranger's page unasked.

use model::api::ConsentRequest;
use model::{Code, Message};
use url::{Url, form_urlencoded};

use crate::client::{Client, Clients};
use crate::{metadata, redirect};

pub struct Request {
    pub(crate) client_id: String,
    pub(crate) redirect_uri: String,
    pub(crate) challenge: String,
    /// `/mcp` or `/mcp/GROUP`.
    pub(crate) endpoint: String,
    client: Client,
    redirect: Url,
    state: Option<String>,
    issuer: String,
}

impl Request {
    /// `query` is that of the authorisation URL, and `base` the console's own URL.
    pub async fn read(
        query: &str,
        base: &str,
        clients: &Clients,
        is_private: bool,
    ) -> Result<Self, Message> {
        let invalid = |name: &str| Code::OauthRequestInvalid.with("name", name);
        let field = |name: &str| {
            let mut values =
                form_urlencoded::parse(query.as_bytes()).filter(|(key, _)| key == name);
            match (values.next(), values.next()) {
                (_, Some(_)) => Err(invalid(name)),
                (only, None) => Ok(only.map(|(_, value)| value.into_owned())),
            }
        };
        if field("response_type")?.as_deref() != Some("code") {
            return Err(invalid("response_type"));
        }
        let is_sha256 = field("code_challenge_method")?.as_deref() == Some("S256");
        let challenge =
            field("code_challenge")?.filter(|challenge| is_sha256 && challenge.len() == 43);
        let challenge = challenge.ok_or(Code::OauthNeedsPkce)?;
        let endpoint = endpoint_of(&field("resource")?.unwrap_or(base.to_owned()), base)?;

        let client_id = field("client_id")?.ok_or_else(|| invalid("client_id"))?;
        let client = clients.find(&client_id, is_private).await?;
        let redirect_uri = match (field("redirect_uri")?, &client.redirect_uris[..]) {
            (Some(asked), _) => asked,
            (None, [only]) => only.clone(),
            (None, _) => return Err(invalid("redirect_uri")),
        };
        if !client
            .redirect_uris
            .iter()
            .any(|own| redirect::matches(own, &redirect_uri))
        {
            return Err(Code::OauthRedirectForeign.into());
        }
        let redirect = Url::parse(&redirect_uri)
            .ok()
            .filter(|_| redirect::is_acceptable(&redirect_uri));
        Ok(Self {
            redirect: redirect.ok_or(Code::OauthRedirectUnsafe)?,
            client_id,
            redirect_uri,
            challenge,
            endpoint,
            client,
            state: field("state")?,
            issuer: base.to_owned(),
        })
    }

    /// The key's name is left for the caller to choose.
    pub fn shown(&self) -> ConsentRequest {
        ConsentRequest {
            client_name: self.client.name.clone(),
            publisher: self.client.publisher.clone(),
            returns_to: self.redirect.to_string(),
            returns_locally: self.redirect.scheme() != "https" || net::is_loopback(&self.redirect),
            group: self.endpoint.strip_prefix("/mcp/").map(str::to_owned),
            key_name: String::new(),
        }
    }

    /// Returns where the browser goes if the admin says no.
    pub fn denied(&self) -> String {
        self.answer("error", "access_denied")
    }

    pub(crate) fn answer(&self, name: &str, value: &str) -> String {
        let mut url = self.redirect.clone();
        url.query_pairs_mut()
            .append_pair(name, value)
            .extend_pairs(self.state.iter().map(|state| ("state", state)))
            .append_pair("iss", &self.issuer);
        url.into()
    }
}

/// Returns the path of the endpoint that a `resource` names. It must be this console's.
pub(crate) fn endpoint_of(resource: &str, base: &str) -> Result<String, Message> {
    let path = || {
        let (resource, base) = (Url::parse(resource).ok()?, Url::parse(base).ok()?);
        let path = resource
            .path()
            .strip_prefix(base.path().trim_end_matches('/'))?;
        let endpoint = metadata::endpoint(path).filter(|_| resource.origin() == base.origin());
        endpoint.map(str::to_owned)
    };
    path().ok_or_else(|| Code::OauthResourceForeign.with("url", resource))
}
