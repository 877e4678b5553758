//! Unguessable identifiers.

/// Returns 192 random bits, as hex.
pub fn random_token() -> String {
    let mut bytes = [0; 24];
    getrandom::fill(&mut bytes).expect("the system provides randomness");
    hex::encode(bytes)
}
