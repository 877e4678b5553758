//! A query to weighted terms.

use std::collections::HashMap;
use std::sync::LazyLock;

use regex::Regex;

use crate::words::{Term, compounds, identifiers, pairs, terms};

// Weights beside that of an ordinary first word.
const LATE_WORD: f32 = 0.75;
const SYNONYM: f32 = 0.4;
const PAIR: f32 = 0.3;
const COMPOUND: f32 = 0.3;
const ARGUMENT: f32 = 0.3;

/// Verbs that tools' names use for the same thing.
const SYNONYMS: [&str; 8] = [
    "get fetch retrieve read show view",
    "list show all",
    "create add make new generate produce",
    "delete remove",
    "update edit modify change set",
    "search find query lookup",
    "run execute",
    "write save",
];

/// How much each term counts.
pub fn weights(query: &str) -> HashMap<Term, f32> {
    // What is quoted, and URLs and paths, are mostly the arguments of the call rather than a description of the tool.
    static VALUE: LazyLock<Regex> = LazyLock::new(|| {
        Regex::new(r#""[^"]*"|“[^”]*”|\B'[^']*'\B|`[^`]*`|\w+://\S+|\B/\S+/\S+"#)
            .expect("the pattern is fixed")
    });
    static GROUPS: LazyLock<[Vec<Term>; 8]> = LazyLock::new(|| SYNONYMS.map(terms));

    let mut weights = HashMap::new();
    let mut raise = |term, weight: f32| {
        let known = weights.entry(term).or_insert(0.0_f32);
        *known = known.max(weight);
    };
    let prose = VALUE.replace_all(query, " ");
    let words = terms(&prose);
    // People say what they want first, and the details after.
    let by_position =
        |position: usize| LATE_WORD + (1.0 - LATE_WORD) * (-(position as f32) / 20.0).exp();
    for (position, &word) in words.iter().enumerate() {
        raise(word, by_position(position));
        let alike = GROUPS
            .iter()
            .filter(|group| group.contains(&word))
            .flatten();
        for &other in alike {
            raise(other, SYNONYM * by_position(position));
        }
    }
    for (position, pair) in pairs(&words).enumerate() {
        raise(pair, PAIR * by_position(position));
    }
    for whole in compounds(&prose) {
        raise(whole, COMPOUND);
    }
    for whole in identifiers(&prose) {
        raise(whole, 1.0);
    }
    let value_weight = if words.is_empty() { 1.0 } else { ARGUMENT };
    for value in VALUE.find_iter(query) {
        for word in terms(value.as_str()) {
            raise(word, value_weight);
        }
    }
    weights
}
