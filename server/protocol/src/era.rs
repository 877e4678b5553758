//! The protocol's versions, and the two eras that they fall into.

pub const MODERN: &str = "2026-07-28";

/// The versions that open with `initialize`, newest first.
pub const LEGACY: [&str; 4] = ["2025-11-25", "2025-06-18", "2025-03-26", "2024-11-05"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Era {
    /// A connection opens with `initialize`, and either side may send requests.
    Legacy,
    /// Every request stands alone, and a server asks for input with an `input_required` result.
    Modern,
}

impl Era {
    /// Versions are dates, so they compare as text.
    pub fn of_version(version: &str) -> Self {
        if version >= MODERN {
            Self::Modern
        } else {
            Self::Legacy
        }
    }
}
