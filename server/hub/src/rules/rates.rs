//! Counts each key's calls against its `calls_per_minute`, and its groups'.

use std::collections::HashMap;
use std::time::{Duration, Instant};

use model::{Code, Message, Rate};
use parking_lot::Mutex;

use crate::principal::Principal;

const MINUTE: Duration = Duration::from_secs(60);

/// Each call costs its share of a minute. This is when a key's calls so far are paid off, by the group that counts them.
#[derive(Default)]
pub struct Rates(Mutex<HashMap<(Principal, Option<String>), Instant>>);

impl Rates {
    /// A call that one limit refuses counts against none.
    pub fn take<'r>(
        &self,
        principal: &Principal,
        rates: impl Iterator<Item = Rate<'r>>,
        now: Instant,
    ) -> Result<(), Message> {
        let mut paid_off = self.0.lock();
        let mut charges = Vec::new();
        for Rate { group, per_minute } in rates {
            let counter = (principal.clone(), group.map(str::to_owned));
            let from = paid_off.get(&counter).map_or(now, |&at| at.max(now));
            let until = from + MINUTE / u32::try_from(per_minute).unwrap_or(u32::MAX);
            if until > now + MINUTE {
                let seconds = (until - now - MINUTE).as_secs() + 1;
                return Err(Code::TooManyCalls
                    .with("most", per_minute)
                    .with("seconds", seconds));
            }
            charges.push((counter, until));
        }
        paid_off.extend(charges);
        Ok(())
    }

    pub fn forget_paid(&self) {
        let now = Instant::now();
        self.0.lock().retain(|_, until| *until > now);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_burst_is_allowed_and_then_one_call_for_each_share_of_a_minute() {
        let rates = Rates::default();
        let start = Instant::now();
        let allowed = |seconds| {
            let now = start + Duration::from_secs(seconds);
            let limits = || {
                [(None, 100), (Some("g"), 3)].map(|(group, per_minute)| Rate { group, per_minute })
            };
            (0..500)
                .filter(|_| {
                    rates
                        .take(&Principal::Anonymous, limits().into_iter(), now)
                        .is_ok()
                })
                .count()
        };
        assert_eq!([0, 19, 20, 600].map(allowed), [3, 0, 1, 3]);
    }
}
