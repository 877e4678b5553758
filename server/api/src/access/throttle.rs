//! Slows the guessing of the admin token.

use std::collections::HashMap;
use std::net::IpAddr;
use std::time::{Duration, Instant};

use model::Code;
use model::api::Failure;
use parking_lot::Mutex;

const MOST_FAILURES: u32 = 10;
const WINDOW: Duration = Duration::from_secs(60);
const MOST_ADDRESSES: usize = 10_000;

#[derive(Default)]
pub struct Throttle(Mutex<HashMap<IpAddr, Record>>);

struct Record {
    failures: u32,
    since: Instant,
    /// The address has shown the right token before, so one misconfigured agent there does not lock the admin out.
    known: bool,
}

impl Throttle {
    /// While an address is throttled, a right guess is answered like a wrong one.
    pub fn judge(&self, address: IpAddr, right: bool) -> Result<(), Failure> {
        let mut records = self.0.lock();
        if records.len() >= MOST_ADDRESSES {
            records.clear();
        }
        let record = records.entry(address).or_insert_with(|| Record {
            failures: 0,
            since: Instant::now(),
            known: false,
        });
        if right && record.known {
            return Ok(());
        }
        if record.since.elapsed() > WINDOW {
            record.failures = 0;
            record.since = Instant::now();
        }
        if record.failures >= MOST_FAILURES {
            return Err(Failure::new(429, Code::Throttled));
        }
        if right {
            record.known = true;
            Ok(())
        } else {
            record.failures += 1;
            Err(Failure::new(401, Code::WrongToken))
        }
    }
}
