//! The codes of sign-in links that work once, and only for a short time.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use parking_lot::Mutex;

use super::compare::equal;
use super::team::Who;

const LIFETIME: Duration = Duration::from_secs(5 * 60);
const MOST_LINKS: usize = 32;

#[derive(Default)]
pub struct Links(Mutex<VecDeque<Link>>);

struct Link {
    code: String,
    who: Who,
    expires: Instant,
}

impl Links {
    /// Returns a new code. The oldest makes room for it.
    pub fn issue(&self, who: Who, now: Instant) -> String {
        let code = hub::random_token();
        let mut links = self.0.lock();
        if links.len() == MOST_LINKS {
            links.pop_front();
        }
        links.push_back(Link {
            code: code.clone(),
            who,
            expires: now + LIFETIME,
        });
        code
    }

    /// Returns whose the code is, if it is good. It is not afterwards.
    pub fn redeem(&self, code: &str, now: Instant) -> Option<Who> {
        let mut links = self.0.lock();
        let position = links.iter().position(|link| equal(code, &link.code));
        let link = position.and_then(|position| links.remove(position));
        link.filter(|link| now < link.expires).map(|link| link.who)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_code_ends_when_it_is_used_old_or_crowded_out() {
        let links = Links::default();
        let now = Instant::now();
        let codes: Vec<_> = (0..=MOST_LINKS)
            .map(|_| links.issue(Who::AdminToken, now))
            .collect();
        assert!(links.redeem(&codes[0], now).is_none());
        assert!(links.redeem(&codes[1], now + LIFETIME / 2).is_some());
        assert!(links.redeem(&codes[1], now).is_none());
        assert!(links.redeem(&codes[2], now + LIFETIME).is_none());
        assert!(links.redeem("", now).is_none());
    }
}
