//! Text to terms, the same way for tools and queries.

use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher, Hash};
use std::sync::LazyLock;

use heck::ToSnakeCase;
use rust_stemmers::{Algorithm, Stemmer};

/// A hash stands for each term; at 64 bits no two will meet.
pub type Term = u64;

const STOP_WORDS: &str = "a an and any are as at be but by can could do does for from has have how i if in into is it its \
    me my of on or our please s should so that the their them then there these this those to us via was we what when \
    which will with would you your d ll m t am about also just like need want tell give provide sure some using named called";

pub fn term(of: impl Hash) -> Term {
    BuildHasherDefault::<DefaultHasher>::default().hash_one(of)
}

/// Stemmed words, with identifiers split. Chinese, Japanese and Korean have no spaces, and give character pairs.
pub fn terms(text: &str) -> Vec<Term> {
    let mut terms = Vec::new();
    for word in words(text) {
        let characters: Vec<char> = word.chars().collect();
        for run in characters.chunk_by(|a, b| is_unspaced(*a) == is_unspaced(*b)) {
            if is_unspaced(run[0]) {
                terms.extend(run.windows(2.min(run.len())).map(term));
            } else {
                let identifier = run.iter().collect::<String>().to_snake_case();
                terms.extend(identifier.split('_').filter_map(stem));
            }
        }
    }
    terms
}

/// The mixed-case words whole, so that "github" finds "GitHub".
pub fn compounds(text: &str) -> impl Iterator<Item = Term> {
    let is_compound = |word: &&str| {
        word.chars().skip(1).any(char::is_uppercase) && word.chars().any(char::is_lowercase)
    };
    words(text)
        .filter(is_compound)
        .filter_map(|word| stem(&word.to_lowercase()))
}

/// Single characters of unspaced scripts, so that a query of one finds something.
pub fn characters(text: &str) -> impl Iterator<Item = Term> {
    text.chars()
        .filter(|&character| is_unspaced(character))
        .map(|character| term(&[character][..]))
}

/// Identifiers of several parts, whole, so that a query that names a tool finds that one.
pub fn identifiers(text: &str) -> impl Iterator<Item = Term> {
    let tokens =
        text.split(|character: char| !character.is_alphanumeric() && !"_-".contains(character));
    tokens
        .map(ToSnakeCase::to_snake_case)
        .filter(|token| token.contains('_'))
        .map(term)
}

pub fn pairs(terms: &[Term]) -> impl Iterator<Item = Term> {
    terms.windows(2).map(term)
}

fn words(text: &str) -> impl Iterator<Item = &str> {
    text.split(|character: char| !character.is_alphanumeric())
        .filter(|word| !word.is_empty())
}

fn stem(word: &str) -> Option<Term> {
    static ENGLISH: LazyLock<Stemmer> = LazyLock::new(|| Stemmer::create(Algorithm::English));
    static STOP: LazyLock<std::collections::HashSet<&str>> =
        LazyLock::new(|| STOP_WORDS.split_whitespace().collect());
    (!word.is_empty() && !STOP.contains(word)).then(|| term(ENGLISH.stem(word)))
}

fn is_unspaced(character: char) -> bool {
    matches!(character, '\u{3040}'..='\u{9fff}' | '\u{ac00}'..='\u{d7af}' | '\u{f900}'..='\u{faff}' | '\u{20000}'..='\u{2ffff}')
}
