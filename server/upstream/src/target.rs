//! What to connect to, and as whom.

use std::sync::Arc;
use std::time::Duration;

use http::HeaderMap;
use model::{Message, Secret};
use process::Command;
use protocol::Abilities;
use rmcp::model::Implementation;
use tokio::task::JoinHandle;
use url::Url;

pub enum Target {
    Command(Command),
    Remote(Remote),
}

#[derive(Clone)]
pub struct Remote {
    pub url: Url,
    pub headers: HeaderMap,
    pub timeout: Duration,
    pub trust: net::Trust,
    pub tokens: Option<Arc<dyn TokenSource>>,
}

/// What the console tells a server about itself.
#[derive(Clone, Debug, PartialEq)]
pub struct ClientInfo {
    pub implementation: Implementation,
    pub abilities: Abilities,
}

/// Gives the bearer tokens for one URL.
pub trait TokenSource: Send + Sync {
    /// Starts fetching the token to send, or returns `None` if nobody has signed in. `refused` is a
    /// token that the server has just turned down.
    fn token(self: Arc<Self>, refused: Option<Secret>) -> Option<PendingToken>;

    /// Hears that the server asks for a sign-in.
    fn challenged(&self, challenge: Challenge);

    /// Hears that the server has taken a message.
    fn note_success(&self);
}

/// This is a task, so that a cancelled call cannot lose a token that has just been rotated.
pub type PendingToken = JoinHandle<Result<Option<Secret>, Message>>;

pub struct Challenge {
    /// The `WWW-Authenticate` header. Without one, the server may just as well want an API key.
    pub header: Option<String>,
    /// The token that the request carried.
    pub token: Option<Secret>,
    /// The token is good, but it needs more scopes.
    pub wants_more_scopes: bool,
}
