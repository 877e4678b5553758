//! Our parser reads TOML 1.1, and the one in an installed MaiBot may know only 1.0.

use toml_parser::Source;
use toml_parser::lexer::TokenKind;

use super::line_number;

/// The first line with a line break or last comma in an inline table, or with the escapes `\e` and `\x`.
pub fn line_of_newer_syntax(text: &str) -> Option<usize> {
    let (mut open, mut previous) = (Vec::new(), TokenKind::Newline);
    for token in Source::new(text)
        .lex()
        .filter(|token| token.kind() != TokenKind::Whitespace)
    {
        let (kind, span) = (token.kind(), token.span());
        match kind {
            TokenKind::LeftCurlyBracket | TokenKind::LeftSquareBracket => open.push(kind),
            TokenKind::RightCurlyBracket | TokenKind::RightSquareBracket => drop(open.pop()),
            _ => {}
        }
        let is_newer = match kind {
            TokenKind::Newline => open.last() == Some(&TokenKind::LeftCurlyBracket),
            TokenKind::RightCurlyBracket => previous == TokenKind::Comma,
            TokenKind::BasicString | TokenKind::MlBasicString => text[span.start()..span.end()]
                .split("\\\\")
                .any(|part| part.contains("\\e") || part.contains("\\x")),
            _ => false,
        };
        if is_newer {
            return Some(line_number(text, span.start()));
        }
        previous = kind;
    }
    None
}
