//! What a misspelt name was meant to be.

use similar::get_close_matches;

use crate::{Code, Message};

/// Comparing takes the square of the length.
const LONGEST_NAME: usize = 100;

/// Says that a key is unknown, and suggests one of the `known` ones, or else lists them.
pub fn unknown_key(key: &str, known: &[impl AsRef<str>]) -> Message {
    let known: Vec<_> = known.iter().map(AsRef::as_ref).collect();
    let advice = match closest(key, &known, 0.6) {
        Some(meant) => Code::DidYouMean.with("name", meant),
        None if known.is_empty() => return Code::UnknownKey.into(),
        None => Code::KnownKeys.with("names", known.join(", ")),
    };
    Code::UnknownKey.with_message("advice", advice)
}

/// Whether one name may be a slip for the other.
pub fn resembles(name: &str, other: &str) -> bool {
    closest(name, &[&other.to_lowercase()], 0.8).is_some()
}

fn closest<'k>(word: &str, known: &[&'k str], least_likeness: f32) -> Option<&'k str> {
    if word.len() > LONGEST_NAME {
        return None;
    }
    let word = word.trim().to_lowercase();
    let best = *get_close_matches(word.as_str(), known, 1, least_likeness).first()?;
    known.iter().copied().find(|one| *one == best)
}
