//! Finds each place where a key is spelled, so that a rename changes nothing else.

use std::ops::Range;

use toml_parser::Source;
use toml_parser::lexer::TokenKind;

use super::{Kind, Node};

/// The parser gives one place for a key, but `a` is also in `[a.b]` and in `a.c = 1`.
pub fn spellings(text: &str, node: &Node) -> Vec<Range<usize>> {
    let is_word = |kind| {
        matches!(
            kind,
            TokenKind::Atom | TokenKind::BasicString | TokenKind::LiteralString
        )
    };
    let tokens = Source::new(text)
        .lex()
        .filter(|token| is_word(token.kind()));
    let words: Vec<_> = tokens
        .map(|token| token.span().start()..token.span().end())
        .collect();
    let spelling = |mention: Mention| {
        let count = words.partition_point(|word| word.end <= mention.end);
        words[count - 1 - mention.keys_after].clone()
    };
    mentions(node, 0, true).into_iter().map(spelling).collect()
}

/// A header or a dotted key that has the renamed key in it.
struct Mention {
    end: usize,
    keys_after: usize,
}

/// `is_dotted` holds while only dotted keys lead here from the renamed key.
fn mentions(node: &Node, keys_after: usize, is_dotted: bool) -> Vec<Mention> {
    if node.is_value() {
        return Vec::from_iter(is_dotted.then_some(Mention {
            end: node.span.start,
            keys_after,
        }));
    }
    let mut found = Vec::new();
    if node.kind == Kind::Section {
        found.push(Mention {
            end: node.span.end,
            keys_after,
        });
    }
    let keys_after = if node.is_array() {
        keys_after
    } else {
        keys_after + 1
    };
    for child in &node.children {
        found.extend(mentions(
            child,
            keys_after,
            is_dotted && node.kind == Kind::Dotted,
        ));
    }
    found
}
