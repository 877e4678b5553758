//! One service's counts since the console started, for `/metrics`.

use model::api::Outcome;

/// The bounds are in microseconds.
pub const DURATION_BOUNDS: [u64; 7] = [
    1_000, 10_000, 100_000, 500_000, 2_000_000, 10_000_000, 60_000_000,
];

#[derive(Clone, Default)]
pub struct Usage {
    /// The index is an [`Outcome`].
    pub outcomes: [u64; 5],
    /// Each counts the calls that took up to its bound, and longer than the one before.
    pub durations: [u64; DURATION_BOUNDS.len()],
    pub micros: u64,
}

impl Usage {
    pub(crate) fn count(&mut self, outcome: Outcome, micros: u64) {
        self.outcomes[outcome as usize] += 1;
        self.micros += micros;
        if let Some(bucket) = DURATION_BOUNDS.iter().position(|&most| micros <= most) {
            self.durations[bucket] += 1;
        }
    }
}
