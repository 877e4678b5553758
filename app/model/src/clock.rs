//! The wall clock. The pages ask the browser instead, since wasm has no system time.

use std::time::UNIX_EPOCH;

/// The time in milliseconds since 1970.
pub fn now_ms() -> u64 {
    let elapsed = UNIX_EPOCH.elapsed().unwrap_or_default();
    elapsed.as_millis() as u64
}
