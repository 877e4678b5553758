//! Clients: those that register, and those that publish a document about themselves.

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use model::{Code, Message, printable};
use net::Guard;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use url::Url;

use crate::redirect;
use crate::refusal::Refusal;
use crate::seal::Seal;

const ID: &str = "client";
const SECRET: &str = "secret";
const MOST_NAME_CHARS: usize = 80;

/// The id goes in URLs.
const MOST_ID_BYTES: usize = 2000;

pub struct Clients(pub Seal);

#[derive(Default, Serialize, Deserialize)]
pub(crate) struct Client {
    pub name: String,
    pub redirect_uris: Vec<String>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    has_secret: bool,
    /// Two registrations that say the same are still two clients.
    #[serde(default)]
    salt: String,
    /// The host of its document.
    #[serde(skip)]
    pub publisher: Option<String>,
}

/// The fields of RFC 7591 that matter here.
#[derive(Deserialize)]
struct Description {
    client_id: Option<String>,
    client_name: Option<String>,
    redirect_uris: Vec<String>,
    token_endpoint_auth_method: Option<String>,
}

impl Clients {
    /// `salt` must be random.
    pub fn register(&self, body: &[u8], salt: &str) -> Result<Value, Refusal> {
        let invalid =
            |cause: &dyn ToString| Refusal::new("invalid_client_metadata", cause.to_string());
        let description: Description =
            serde_json::from_slice(body).map_err(|error| invalid(&error))?;
        let uris = &description.redirect_uris;
        if uris.is_empty() || !uris.iter().all(|uri| redirect::is_acceptable(uri)) {
            return Err(Refusal::new(
                "invalid_redirect_uri",
                Message::from(Code::OauthRedirectUnsafe),
            ));
        }
        let asked = description.token_endpoint_auth_method.as_deref();
        let with_secret = ["client_secret_post", "client_secret_basic"];
        let method = asked
            .filter(|asked| with_secret.contains(asked))
            .unwrap_or("none");
        let client = Client {
            has_secret: method != "none",
            salt: salt.chars().take(12).collect(),
            ..description.client()
        };
        let id = self.0.close(
            ID,
            &BASE64_URL_SAFE_NO_PAD.encode(json!(client).to_string()),
        );
        if id.len() > MOST_ID_BYTES {
            return Err(invalid(&"The redirect URIs are too many or too long."));
        }
        let mut registered = json!({
            "client_id": id,
            "client_name": client.name,
            "redirect_uris": client.redirect_uris,
            "token_endpoint_auth_method": method,
            "grant_types": ["authorization_code", "refresh_token"],
            "response_types": ["code"],
        });
        if client.has_secret {
            registered["client_secret"] = self.0.close(SECRET, &client.salt).into();
            registered["client_secret_expires_at"] = 0.into();
        }
        Ok(registered)
    }

    /// Only a console that nobody else can reach reads a document from its own machine.
    pub(crate) async fn find(&self, id: &str, is_private: bool) -> Result<Client, Message> {
        if let Some(client) = self.registered(id) {
            return Ok(client);
        }
        let url = Url::parse(id).map_err(|_| Code::OauthClientUnknown)?;
        let host = url.host_str().unwrap_or_default().to_owned();
        let is_local = is_private && net::is_loopback(&url);
        if url.scheme() != "https" && !is_local || url.path() == "/" || !redirect::is_acceptable(id)
        {
            return Err(Code::OauthDocumentPlace.into());
        }
        let guard = Guard::public(Vec::from_iter(is_local.then(|| host.clone())));
        let description = fetch(&guard, id).await;
        let description =
            description.map_err(|cause| Code::OauthDocumentFailed.with_message("cause", cause))?;
        Ok(Client {
            publisher: Some(host),
            ..description.client()
        })
    }

    /// A client with a document has no secret. Its grant is bound to its id all the same.
    pub(crate) fn authenticate(&self, id: &str, secret: &str) -> Result<(), Refusal> {
        let is_known = match self.registered(id) {
            Some(client) => !client.has_secret || self.0.open(SECRET, secret) == Some(&client.salt),
            None => Url::parse(id).is_ok(),
        };
        is_known.then_some(()).ok_or_else(|| {
            Refusal::new(
                "invalid_client",
                "The client is unknown, or its secret is wrong.",
            )
        })
    }

    fn registered(&self, id: &str) -> Option<Client> {
        let json = BASE64_URL_SAFE_NO_PAD.decode(self.0.open(ID, id)?).ok()?;
        serde_json::from_slice(&json).ok()
    }
}

impl Description {
    fn client(&self) -> Client {
        let name = printable(self.client_name.as_deref().unwrap_or_default().trim());
        Client {
            name: name.chars().take(MOST_NAME_CHARS).collect(),
            redirect_uris: self.redirect_uris.clone(),
            ..Client::default()
        }
    }
}

async fn fetch(guard: &Guard, id: &str) -> Result<Description, Message> {
    let request = http::Request::get(id).header("accept", "application/json");
    let answer = guard
        .exchange(request.body(Vec::new()).map_err(|_| Code::UrlInvalid)?)
        .await?;
    if answer.status() != 200 {
        return Err(net::status_failure(answer.status(), ""));
    }
    let description = serde_json::from_slice::<Description>(answer.body()).ok();
    let own = description.filter(|description| description.client_id.as_deref() == Some(id));
    own.ok_or(Code::OauthDocumentForeign.into())
}
