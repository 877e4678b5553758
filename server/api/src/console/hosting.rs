//! Sign-ins to services that are under way.

use std::time::{Duration, Instant};

use model::Code;
use model::api::{Failure, SignInPage};

use super::pending::BegunSignIn;
use super::{Console, Pick};

const SIGN_IN_WITHIN: Duration = Duration::from_secs(15 * 60);

impl Console {
    pub async fn start_sign_in(
        &self,
        pick: &Pick,
        redirect_uri: String,
        return_to: String,
    ) -> Result<SignInPage, Failure> {
        let sign_in = self
            .running(pick)?
            .start_sign_in(redirect_uri)
            .await
            .map_err(|reason| Failure::new(502, reason))?;
        let page = SignInPage {
            url: sign_in.page().to_owned(),
        };
        let mut waiting = self.sign_ins.0.lock();
        waiting.retain(|begun| begun.since.elapsed() < SIGN_IN_WITHIN);
        waiting.push(BegunSignIn {
            since: Instant::now(),
            sign_in,
            return_to,
        });
        Ok(page)
    }

    /// `query` is what the authorisation server sent the browser back with. A state works once.
    /// Returns the page to go back to.
    pub async fn finish_sign_in(&self, query: &str) -> Result<String, Failure> {
        let is_it = |begun: &mut BegunSignIn| {
            begun.since.elapsed() < SIGN_IN_WITHIN && begun.sign_in.is_answered_by(query)
        };
        let begun = self
            .sign_ins
            .0
            .lock()
            .extract_if(.., is_it)
            .next()
            .ok_or_else(|| Failure::new(400, Code::SignInUnknown))?;
        begun.sign_in.finish(query).await;
        Ok(begun.return_to)
    }
}
