//! One service's counts since the console started.

use std::collections::VecDeque;

use model::api::Minute;

use super::journal::Call;
use model::now_ms;

const MINUTES: usize = 60;
const MINUTE_MS: u64 = 60_000;

/// The bounds are in microseconds.
pub const DURATION_BOUNDS: [u64; 7] = [
    1_000, 10_000, 100_000, 500_000, 2_000_000, 10_000_000, 60_000_000,
];

#[derive(Clone, Default)]
pub struct Usage {
    /// The index is an [`Outcome`](model::api::Outcome).
    pub outcomes: [u64; 5],
    /// Each counts the calls that took up to its bound, and longer than the one before.
    pub durations: [u64; DURATION_BOUNDS.len()],
    pub micros: u64,
    /// Only minutes with calls are kept, by their number since 1970.
    minutes: VecDeque<(u64, Minute)>,
}

impl Usage {
    /// Returns the sum for each minute of the last hour, oldest first.
    pub fn last_hour(usages: impl IntoIterator<Item = Self>) -> Vec<Minute> {
        let now = now_ms() / MINUTE_MS;
        let mut hour = vec![Minute::default(); MINUTES];
        for (number, minute) in usages.into_iter().flat_map(|usage| usage.minutes) {
            let age = now.saturating_sub(number) as usize;
            if let Some(sum) = hour.get_mut(age) {
                add(sum, minute);
            }
        }
        hour.reverse();
        hour
    }

    pub(crate) fn count(&mut self, call: &Call) {
        self.outcomes[call.outcome as usize] += 1;
        self.micros += call.micros;
        let bucket = DURATION_BOUNDS.iter().position(|&most| call.micros <= most);
        if let Some(bucket) = bucket {
            self.durations[bucket] += 1;
        }
        let number = call.at / MINUTE_MS;
        let one = Minute {
            calls: 1,
            errors: call.outcome.is_error().into(),
            micros: call.micros,
        };
        match self.minutes.front_mut() {
            Some((latest, sum)) if *latest == number => add(sum, one),
            _ => {
                self.minutes.truncate(MINUTES - 1);
                self.minutes.push_front((number, one));
            }
        }
    }
}

fn add(sum: &mut Minute, more: Minute) {
    sum.calls += more.calls;
    sum.errors += more.errors;
    sum.micros += more.micros;
}
