//! Hides the secrets in a whole file that may not parse.
//!
//! One wrong quote changes how all that follows is read, so each line is judged alone. Punctuation is always shown,
//! which keeps a typo in view. A word or a string is shown only for a reason that is given here.

use model::secret::{Place, hide};

/// Shown before a `=` even on a line whose quotes do not pair up.
const KNOWN_KEYS: [&str; 13] = [
    "name",
    "enabled",
    "transport",
    "command",
    "args",
    "env",
    "url",
    "headers",
    "http_timeout_seconds",
    "read_timeout_seconds",
    "authorization",
    "mode",
    "bearer_token",
];
/// Keys of a service whose value is shown if it is one plain word.
const PLAIN_IN_SERVICE: [&str; 3] = ["name", "transport", "command"];
const SECRET_WORDS: [&str; 12] = [
    "webhook", "key", "token", "secret", "pass", "pwd", "pin", "code", "auth", "密码", "密钥",
    "令牌",
];
const LONG_QUOTES: [&str; 2] = ["\"\"\"", "'''"];

/// The text with as many lines as it had. `mask` is never given a line end.
pub fn masked_lines(text: &str, mask: &mut dyn FnMut(&str) -> String) -> String {
    let text = text.replace("\r\n", "\n");
    let lines: Vec<_> = text.split('\n').collect();
    let mut shown = Vec::with_capacity(lines.len());
    let mut in_service = false;
    let mut long_string: Option<&str> = None;
    for (index, &line) in lines.iter().enumerate() {
        let mut rest = line;
        let mut start = String::new();
        if let Some(quotes) = long_string {
            let end = line.find(quotes).unwrap_or(line.len());
            start = hide(&line[..end], Place::Value, mask);
            rest = &line[end..];
        } else if let Some(header) = header_of(line) {
            in_service = header.starts_with("mcp") && header.ends_with("servers");
        }
        shown.push(start + &Line::new(rest, in_service).masked(mask));
        // What follows an inline table or a mistyped header may be a service's variables.
        in_service &= header_of(line).is_some() || !line.contains('{') && !line.contains("mcp.");

        let below = &lines[index + 1..];
        long_string = match long_string {
            Some(quotes) if !line.contains(quotes) => Some(quotes),
            Some(quotes) => opened_string(&rest[quotes.len()..], below),
            None => opened_string(line, below),
        };
    }
    shown.join("\n")
}

/// What stands between the brackets of a line that looks like a header, even with one of them missing.
pub fn header_of(line: &str) -> Option<&str> {
    let code = line.split('#').next()?.trim();
    let inner = code
        .trim_start_matches(['[', ' '])
        .trim_end_matches([']', ' ']);
    let first = inner.split(['.', ',', ' ', ']']).next()?;
    let is_header = inner.len() < code.len() && !code.contains('=') && is_lowercase_name(first);
    is_header.then_some(inner)
}

/// The quotes of a multi-line string that starts on this line and ends below it.
fn opened_string(line: &str, below: &[&str]) -> Option<&'static str> {
    let quotes = LONG_QUOTES
        .into_iter()
        .find(|quotes| line.matches(quotes).count() % 2 == 1)?;
    let (before_next, _) = below.iter().find_map(|line| line.split_once(quotes))?;
    // If the next quotes start a value, this string was never closed.
    (!before_next.ends_with(" = ")).then_some(quotes)
}

#[derive(Clone, Copy, PartialEq)]
enum Kind {
    Space,
    Mark,
    Word,
    /// What stands between two quotes.
    Quoted,
    /// What follows a `#`.
    Comment,
}

#[derive(Clone, Copy)]
struct Token<'t> {
    kind: Kind,
    text: &'t str,
}

struct Line<'t> {
    tokens: Vec<Token<'t>>,
    /// If not, any word may be a piece of a string, and the line is split into words and marks alone.
    quotes_pair_up: bool,
    is_header: bool,
    in_service: bool,
}

impl<'t> Line<'t> {
    fn new(text: &'t str, in_service: bool) -> Self {
        let paired = tokens_with_strings(text);
        Self {
            quotes_pair_up: paired.is_some(),
            tokens: paired.unwrap_or_else(|| plain_tokens(text)),
            is_header: header_of(text).is_some(),
            in_service,
        }
    }

    fn masked(&self, mask: &mut dyn FnMut(&str) -> String) -> String {
        let first = self
            .tokens
            .iter()
            .position(|token| token.kind != Kind::Space)
            .unwrap_or_default();
        let lists_services = self
            .tokens
            .get(first)
            .is_some_and(|token| token.text == "servers");
        let mut shown = String::new();
        let mut open = Vec::new();
        let mut previous = "";
        let mut key = None;
        let mut in_service = false;
        let mut hid_a_word = false;
        for (at, token) in self.tokens.iter().enumerate() {
            let starts_pair =
                self.quotes_pair_up && open.last() == Some(&"{") && matches!(previous, "{" | ",");
            let is_key = token.kind == Kind::Word && self.is_key(at, at == first, starts_pair);
            if is_key {
                // Deeper down, `name` may be a variable or a header.
                let starts_item = starts_pair && (shown.ends_with("[{") || shown.ends_with("}, {"));
                let starts_service = lists_services && starts_item && open == ["[", "{"];
                in_service = starts_service || self.in_service && at == first;
            }
            let is_shown = match token.kind {
                Kind::Space | Kind::Mark => true,
                Kind::Word if is_key => true,
                Kind::Word if self.is_header => self.quotes_pair_up && is_name(token.text),
                Kind::Word | Kind::Quoted => {
                    key.is_some_and(|key| self.is_plain_value(key, token, in_service))
                }
                Kind::Comment => false,
            };
            let shown_length = match token.kind {
                // After a stray word, or where a value is due, the `#` may be part of a secret that lost its quotes.
                Kind::Comment if !hid_a_word && key.is_none() => prose_length(token.text),
                _ if is_shown => token.text.len(),
                _ => 0,
            };
            shown += &token.text[..shown_length];
            shown += &hide(&token.text[shown_length..], Place::Value, mask);

            hid_a_word |= token.kind == Kind::Word && !is_shown && !is_number(token.text);
            match (token.kind, token.text) {
                (Kind::Space, _) => continue,
                (Kind::Mark, "[" | "{") => open.push(token.text),
                (Kind::Mark, "]" | "}") => drop(open.pop()),
                _ => {}
            }
            // A key vouches only for the value right after it.
            let leads_to_value =
                token.kind == Kind::Mark && matches!(token.text, "=" | "\"" | "'" | "#");
            key = if is_key {
                Some(token.text)
            } else {
                key.filter(|_| leads_to_value)
            };
            previous = token.text;
        }
        shown
    }

    fn is_key(&self, at: usize, starts_line: bool, starts_pair: bool) -> bool {
        let word = self.tokens[at].text;
        let is_spaced = self
            .tokens
            .get(at + 1)
            .is_some_and(|next| next.kind == Kind::Space);
        let mut following = self.tokens[at + 1..]
            .iter()
            .filter(|token| token.kind != Kind::Space);
        let next = following.next().map_or("", |token| token.text);
        if next == "=" {
            // Base64 ends in `=` too, and the rest of a string that was cut in two may hold one.
            let has_value =
                self.quotes_pair_up && following.next().is_some_and(|token| token.text != "=");
            let is_placed = starts_line || starts_pair;
            return KNOWN_KEYS.contains(&word)
                || is_placed && is_name(word) && (is_spaced || has_value);
        }
        // `timeout 30`, with its `=` missing.
        let value_follows =
            next.starts_with(['"', '\'', '[', '{', '＝']) || is_switch(next) || is_number(next);
        starts_line && is_spaced && value_follows && is_lowercase_name(word)
    }

    fn is_plain_value(&self, key: &str, value: &Token<'_>, in_service: bool) -> bool {
        if is_switch(value.text) || key == "mode" && matches!(value.text, "none" | "bearer") {
            return true;
        }
        if in_service && PLAIN_IN_SERVICE.contains(&key) {
            return is_name(value.text);
        }
        let is_bare = value.kind == Kind::Word && self.quotes_pair_up;
        let is_count = is_bare
            && is_lowercase_name(key)
            && !SECRET_WORDS.iter().any(|word| key.contains(word));
        is_number(value.text) && value.text.len() <= 5 && (is_count || key.ends_with("_seconds"))
    }
}

/// `None` if a string is not closed, or touches a word, as happens when a quote is missing.
fn tokens_with_strings(line: &str) -> Option<Vec<Token<'_>>> {
    let mut tokens: Vec<Token<'_>> = Vec::new();
    let mut rest = line;
    while let Some(token) = plain_token(rest) {
        let touches_word = tokens
            .last()
            .is_some_and(|last| last.kind == Kind::Word && !last.text.ends_with('.'));
        if token.text == "#" {
            tokens.push(token);
            tokens.push(Token {
                kind: Kind::Comment,
                text: &rest[1..],
            });
            break;
        }
        if !matches!(token.text, "\"" | "'") {
            tokens.push(token);
            rest = &rest[token.text.len()..];
            continue;
        }
        let quotes = LONG_QUOTES
            .into_iter()
            .find(|quotes| rest.starts_with(quotes))
            .unwrap_or(token.text);
        let inside = &rest[quotes.len()..];
        let length = string_length(inside, quotes)?;
        rest = &inside[length + quotes.len()..];
        if touches_word
            || plain_token(rest)
                .is_some_and(|next| next.kind == Kind::Word && !rest.starts_with('.'))
        {
            return None;
        }
        let mark = Token {
            kind: Kind::Mark,
            text: quotes,
        };
        tokens.extend([
            mark,
            Token {
                kind: Kind::Quoted,
                text: &inside[..length],
            },
            mark,
        ]);
    }
    Some(tokens)
}

fn string_length(inside: &str, quotes: &str) -> Option<usize> {
    let mut characters = inside.char_indices();
    while let Some((at, character)) = characters.next() {
        if inside[at..].starts_with(quotes) {
            return Some(at);
        }
        if character == '\\' && quotes.starts_with('"') {
            characters.next();
        }
    }
    None
}

fn plain_tokens(mut rest: &str) -> Vec<Token<'_>> {
    let mut tokens = Vec::new();
    while let Some(token) = plain_token(rest) {
        rest = &rest[token.text.len()..];
        tokens.push(token);
    }
    tokens
}

fn plain_token(text: &str) -> Option<Token<'_>> {
    let first = text.chars().next()?;
    let kind = kind_of(first);
    let length = match kind {
        Kind::Mark => first.len_utf8(),
        _ => text
            .find(|next| kind_of(next) != kind)
            .unwrap_or(text.len()),
    };
    Some(Token {
        kind,
        text: &text[..length],
    })
}

/// A Chinese keyboard's marks are a common typo, so they count as marks too.
fn kind_of(character: char) -> Kind {
    match character {
        _ if character.is_whitespace() => Kind::Space,
        _ if "[]{}=,#\"'“”‘’＝，【】".contains(character) => Kind::Mark,
        _ => Kind::Word,
    }
}

/// How much of a comment is plain words. People keep old tokens in comments, so the rest is hidden.
fn prose_length(comment: &str) -> usize {
    let is_in_word =
        |character: char| character.is_ascii_alphanumeric() || "_-+/".contains(character);
    let mut length = 0;
    for piece in comment.split_inclusive(|character| !is_in_word(character)) {
        let word = piece.trim_end_matches(|character| !is_in_word(character));
        let is_short =
            word.len() <= 3 && (is_number(word) || word.chars().all(|c| c.is_ascii_alphabetic()));
        let is_word = word.len() <= 24
            && word
                .chars()
                .skip(1)
                .all(|c| c.is_ascii_lowercase() || c == '_');
        if !is_short && !is_word {
            break;
        }
        length += piece.len();
        let so_far = &comment[..length];
        let names_a_secret =
            |secret: &&str| word.to_lowercase().contains(*secret) || so_far.ends_with(*secret);
        if piece.ends_with(['=', ':', '：', '"', '\'']) || SECRET_WORDS.iter().any(names_a_secret)
        {
            break;
        }
    }
    length
}

/// Made by a person: a generated token has more digits, or changes case more often.
fn is_name(word: &str) -> bool {
    let digits = word.bytes().filter(u8::is_ascii_digit).count();
    let humps = word
        .as_bytes()
        .windows(2)
        .filter(|pair| pair[0].is_ascii_lowercase() && pair[1].is_ascii_uppercase());
    let is_plain = word
        .chars()
        .all(|character| character.is_alphanumeric() || "_-.".contains(character));
    is_plain && word.len() <= 48 && digits <= 3 && humps.count() <= 2
}

fn is_lowercase_name(word: &str) -> bool {
    word.starts_with(|first: char| first.is_ascii_lowercase())
        && is_name(word)
        && !word.contains(|character: char| character.is_uppercase() || character == '-')
}

/// `true` or `false`, or a slip for one such as `tru` or `Flase`.
fn is_switch(word: &str) -> bool {
    let is_made_of = |letters: &str| {
        word.chars()
            .all(|letter| letters.contains(letter.to_ascii_lowercase()))
    };
    (3..=5).contains(&word.len()) && (is_made_of("true") || is_made_of("false"))
        || matches!(word, "yes" | "no" | "on" | "off")
}

fn is_number(word: &str) -> bool {
    !word.is_empty()
        && word
            .bytes()
            .all(|byte| byte.is_ascii_digit() || b"._-".contains(&byte))
}
