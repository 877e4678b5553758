//! What a TOML text may cost. The parser limits brackets and dotted keys each alone, so together they can
//! overflow the stack; and each value takes some hundred bytes once it is parsed.

use toml_parser::Source;
use toml_parser::lexer::TokenKind;

const MOST_DEPTH: usize = 64;
const MOST_VALUES: usize = 250_000;

pub struct TomlExcess {
    /// In bytes from the start.
    pub position: usize,
    pub cause: String,
}

/// Call this before a text goes to any TOML parser.
pub fn check_toml_limits(text: &str) -> Result<(), TomlExcess> {
    // Each open bracket has the token that closes it, and the depth around it.
    let mut open: Vec<(TokenKind, usize)> = Vec::new();
    let mut depth = 0;
    let mut depth_in_bracket = 0;
    let mut values = 0;
    for token in Source::new(text).lex() {
        match token.kind() {
            TokenKind::Dot => {
                depth += 1;
                values += 1;
            }
            TokenKind::Equals => values += 1,
            TokenKind::Comma => {
                depth = depth_in_bracket;
                values += 1;
            }
            TokenKind::Newline if open.is_empty() => depth = 0,
            opening @ (TokenKind::LeftSquareBracket | TokenKind::LeftCurlyBracket) => {
                open.push((closing(opening), depth_in_bracket));
                depth += 1;
                depth_in_bracket = depth;
                values += 1;
            }
            kind => {
                if let Some((_, around)) = open.pop_if(|(closing, _)| *closing == kind) {
                    depth_in_bracket = around;
                }
            }
        }
        let cause = if depth > MOST_DEPTH {
            format!("nested deeper than {MOST_DEPTH} levels")
        } else if values > MOST_VALUES {
            format!("more than {MOST_VALUES} values")
        } else {
            continue;
        };
        let position = token.span().start();
        return Err(TomlExcess { position, cause });
    }
    Ok(())
}

fn closing(opening: TokenKind) -> TokenKind {
    match opening {
        TokenKind::LeftSquareBracket => TokenKind::RightSquareBracket,
        _ => TokenKind::RightCurlyBracket,
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn dots_and_brackets_count_together_and_neighbours_do_not() {
        let nested = |levels| "a.b.c = {".repeat(levels) + &"}".repeat(levels);
        assert!(check_toml_limits(&nested(21)).is_ok());
        assert!(check_toml_limits(&nested(22)).is_err());
        for wide in [
            "[[a.b]]\nc.d = 1.5\n".repeat(1000),
            format!("a = [{}]", "{ b.c = [1.5] },\n".repeat(1000)),
            format!("a = '{0}' # {0}", "[.".repeat(1000)),
        ] {
            assert!(check_toml_limits(&wide).is_ok());
        }
        assert!(check_toml_limits(&format!("a = [{}]", "0,".repeat(MOST_VALUES))).is_err());
    }
}
