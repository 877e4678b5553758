//! A mask stands for its secret as the file spells it, and a backslash means another thing between other quotes.

use std::collections::{HashMap, HashSet};

use model::secret::HIDDEN;
use toml_parser::lexer::TokenKind;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Quotes {
    /// A backslash starts an escape.
    Double,
    Single,
}

/// `edited`, with the secret in place of each mask whose quotes were changed, spelled to mean the same there.
pub fn requoted(shown: &str, edited: &str, secrets: &HashMap<String, String>) -> String {
    let has_marks = |(_, secret): &(&String, &String)| secret.contains(['\\', '"']);
    let delicate: Vec<_> = secrets.iter().filter(has_marks).collect();
    let mut shown_between = HashSet::new();
    for (token, quotes) in tokens(shown) {
        let inside = delicate
            .iter()
            .filter(|(mask, _)| quotes.is_some() && token.contains(*mask));
        shown_between.extend(inside.map(|(mask, _)| (*mask, quotes)));
    }

    let mut requoted = String::new();
    for (token, quotes) in tokens(edited) {
        let mut token = token.to_owned();
        for &(mask, secret) in delicate.iter().filter(|_| quotes.is_some()) {
            let was_in = |quotes| shown_between.contains(&(mask, Some(quotes)));
            let respelled = match (quotes, was_in(Quotes::Double), was_in(Quotes::Single)) {
                (Some(Quotes::Double), false, true) => {
                    Some(secret.replace('\\', "\\\\").replace('"', "\\\""))
                }
                (Some(Quotes::Single), true, false) => unescaped(secret),
                _ => None,
            };
            if let Some(respelled) = respelled {
                token = token.replace(mask, &respelled);
            }
        }
        requoted += &token;
    }
    requoted
}

/// All of the text in pieces. A string that holds a mask comes with its quotes.
fn tokens(text: &str) -> impl Iterator<Item = (&str, Option<Quotes>)> {
    toml_parser::Source::new(text).lex().map(|token| {
        let piece = &text[token.span().start()..token.span().end()];
        let quotes = match token.kind() {
            _ if !piece.contains(HIDDEN) => None,
            TokenKind::BasicString | TokenKind::MlBasicString => Some(Quotes::Double),
            TokenKind::LiteralString | TokenKind::MlLiteralString => Some(Quotes::Single),
            _ => None,
        };
        (piece, quotes)
    })
}

/// `None` for `C:\Users` or `C:\new`, whose backslashes were never meant as escapes: single quotes mend those.
fn unescaped(spelled: &str) -> Option<String> {
    let value: toml_edit::Value = format!("\"{spelled}\"").parse().ok()?;
    let text = value.as_str()?;
    (!text.contains(char::is_control)).then(|| text.to_owned())
}
