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

/// A later version compares as greater.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Version {
    V2024_11_05,
    V2025_03_26,
    V2025_06_18,
    V2025_11_25,
    V2026_07_28,
}

impl Version {
    pub const LATEST_LEGACY: Self = Self::V2025_11_25;
    pub const MODERN: Self = Self::V2026_07_28;

    pub fn parse(text: &str) -> Option<Self> {
        let all = [
            Self::V2024_11_05,
            Self::V2025_03_26,
            Self::V2025_06_18,
            Self::V2025_11_25,
            Self::V2026_07_28,
        ];
        all.into_iter().find(|version| version.as_str() == text)
    }

    pub fn as_str(self) -> &'static str {
        match self {
            Self::V2024_11_05 => LEGACY[3],
            Self::V2025_03_26 => LEGACY[2],
            Self::V2025_06_18 => LEGACY[1],
            Self::V2025_11_25 => LEGACY[0],
            Self::V2026_07_28 => MODERN,
        }
    }

    pub fn era(self) -> Era {
        if self >= Self::MODERN {
            Era::Modern
        } else {
            Era::Legacy
        }
    }
}
