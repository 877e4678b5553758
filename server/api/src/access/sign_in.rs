//! Beginning, listing and ending sign-ins.

use std::time::{Duration, Instant};

use http::HeaderMap;
use model::api::{Failure, SignInRow};
use model::{Code, Settings};

use super::compare::equal;
use super::cookies::{self, Purpose, cookie};
use super::sessions::{Device, SESSION_SECONDS};
use super::team::{Listed, Who};
use super::{Access, Visitor};

/// The link is printed, so it ends up in logs. It stops working this long after it was first opened.
const LINK_GRACE: Duration = Duration::from_secs(10 * 60);

/// A stranger must not be able to fill the record.
const RECORD_REFUSAL_EVERY: Duration = Duration::from_secs(60);

impl Access {
    /// The code is in the fragment, which browsers send to no server or proxy.
    pub fn sign_in_link(&self) -> String {
        let url = self.site.url(&HeaderMap::new());
        format!("{url}/login#{}", self.link_code)
    }

    /// A link that works once, for the address that this request used.
    pub fn one_time_link(&self, who: Who, headers: &HeaderMap) -> String {
        let code = self.links.issue(who, Instant::now());
        format!("{}/login#{code}", self.site.url(headers))
    }

    /// Returns whose token or link this is.
    pub(crate) fn redeem(&self, token: &str, settings: &Settings) -> Option<Who> {
        if equal(token, &self.link_code)
            && self.link_opened.get_or_init(Instant::now).elapsed() < LINK_GRACE
        {
            return Some(Who::AdminToken);
        }
        let by_link = self.links.redeem(token, Instant::now());
        let who = by_link.or_else(|| self.owner_of(token.trim()))?;
        self.sessions.team.get().person(&who, settings).map(|_| who)
    }

    /// Says whether a refusal is to be recorded now.
    pub(crate) fn is_refusal_news(&self) -> bool {
        let mut last = self.last_refusal.lock();
        let is_news = last.is_none_or(|at| at.elapsed() > RECORD_REFUSAL_EVERY);
        if is_news {
            *last = Some(Instant::now());
        }
        is_news
    }

    /// Returns the cookie to set. It blocks.
    pub(crate) fn sign_in(&self, who: &Who, device: Device) -> Result<String, Failure> {
        let begun = self.sessions.begin(who, device);
        let value = begun.map_err(|reason| Failure::new(500, reason))?;
        Ok(cookie(&self.site, Purpose::SignIn, &value, SESSION_SECONDS))
    }

    /// Ends the request's sign-in for good. Returns the cookie that clears it from the browser. It blocks.
    pub(crate) fn sign_out(&self, headers: &HeaderMap) -> Result<String, Failure> {
        let ids: Vec<_> = self
            .sign_ins(headers)
            .into_iter()
            .map(|(id, _)| id)
            .collect();
        if !ids.is_empty() {
            self.end(ids)?;
        }
        Ok(cookie(&self.site, Purpose::SignIn, "", 0))
    }

    /// Returns whose it was. It blocks.
    pub(crate) fn end_sign_in(&self, id: &str) -> Result<Who, Failure> {
        let team = self.sessions.team.get();
        let listed = team
            .sign_ins
            .get(id)
            .ok_or(Failure::new(404, Code::NotFound))?;
        self.end(vec![id.to_owned()])?;
        Ok(listed.who.clone())
    }

    /// Newest first.
    pub(crate) fn all_sign_ins(&self, asker: &Visitor, settings: &Settings) -> Vec<SignInRow> {
        let team = self.sessions.team.get();
        let row = |(id, listed): (&String, &Listed)| {
            let person = team.person(&listed.who, settings)?;
            self.sessions.holds(id, listed).then(|| SignInRow {
                id: id.clone(),
                name: person.name,
                role: person.role,
                at: listed.at,
                address: listed.address.clone(),
                browser: listed.browser.clone(),
                is_own: asker.sign_in.as_ref() == Some(id),
            })
        };
        team.sign_ins.iter().rev().filter_map(row).collect()
    }

    /// Returns the sign-ins that a request's cookies prove.
    pub(super) fn sign_ins(&self, headers: &HeaderMap) -> Vec<(String, Who)> {
        let values = cookies::values(&self.site, Purpose::SignIn, headers);
        values
            .iter()
            .filter_map(|value| self.sessions.verify(value))
            .collect()
    }

    fn end(&self, ids: Vec<String>) -> Result<(), Failure> {
        self.sessions
            .end(ids)
            .map_err(|reason| Failure::new(500, reason))
    }
}
