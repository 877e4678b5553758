//! How one connection borrows a service's tokens.

use std::sync::Arc;

use model::Secret;
use tracing::Instrument;
use upstream::{Challenge, PendingToken, TokenSource};
use url::Url;

use super::credential::Credential;
use super::stored::resource_of;
use crate::log::Log;

#[derive(Clone)]
pub enum Borrower {
    Service(Arc<Credential>),
    /// A test of a draft uses the tokens of the service that has its name, if there is one. What
    /// the draft's server says never changes that service's sign-in.
    Draft(Option<Arc<Credential>>),
}

pub struct Tokens {
    borrower: Borrower,
    resource: String,
    log: Arc<Log>,
}

impl Tokens {
    pub fn new(borrower: Borrower, url: &Url, log: Arc<Log>) -> Arc<Self> {
        Arc::new(Self {
            borrower,
            resource: resource_of(url),
            log,
        })
    }

    fn owner(&self) -> Option<&Arc<Credential>> {
        match &self.borrower {
            Borrower::Service(owner) => Some(owner),
            Borrower::Draft(owner) => owner.as_ref(),
        }
    }
}

impl TokenSource for Tokens {
    fn token(self: Arc<Self>, refused: Option<Secret>) -> Option<PendingToken> {
        let owner = self.owner()?;
        owner.stored_for(&self.resource)?;
        let owner = owner.clone();
        let fetching = async move {
            let token = owner.token(&self.resource, refused).await?;
            // A draft has a log of its own, which must hide the token too.
            if let Borrower::Draft(_) = self.borrower {
                self.log.add_secrets(token.as_slice());
            }
            Ok(token)
        };
        Some(tokio::spawn(fetching.in_current_span()))
    }

    fn challenged(&self, challenge: Challenge) {
        if let Borrower::Service(owner) = &self.borrower {
            owner.challenged(&self.resource, challenge);
        }
    }

    fn note_success(&self) {
        if let Borrower::Service(owner) = &self.borrower {
            owner.note_success();
        }
    }
}
