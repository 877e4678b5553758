//! Finds the secrets in TOML text.

use std::ops::Range;

use model::File;
use model::secret::{Place, hide};
use toml_parser::lexer::TokenKind;

use crate::part::own_ranges_in;
use crate::toml::{Layout, Node, Splice, spliced};

/// Keys whose text is never secret. Any other text in a service is, since an unknown key may well hold a token.
const PLAIN_IN_SERVICE: [&str; 4] = ["name", "transport", "mode", "description"];

/// Our part of a file, with masks in place of its secrets as they are spelled there.
pub fn masked_text(file: File, text: &str, mask: &mut dyn FnMut(&str) -> String) -> String {
    let mut hider = Hider { text, mask, splices: Vec::new() };
    let layout = Layout::parse(text).ok();
    match &layout {
        Some(layout) if file == File::Settings => hider.node(&layout.root, false),
        Some(layout) => layout.root.get("mcp").into_iter().for_each(|mcp| hider.node(mcp, false)),
        None => hider.all_values(),
    }
    hider.comments();
    let part = |run: &Range<usize>| {
        let inside = hider.splices.iter().filter(|(range, _)| run.contains(&range.start));
        let moved = inside.map(|(range, masked)| (range.start - run.start..range.end - run.start, masked.clone()));
        spliced(&text[run.clone()], moved.collect())
    };
    own_ranges_in(file, text, layout.as_ref()).iter().map(part).collect::<Vec<_>>().join("\n")
}

struct Hider<'a> {
    text: &'a str,
    mask: &'a mut dyn FnMut(&str) -> String,
    splices: Vec<Splice>,
}

impl Hider<'_> {
    fn node(&mut self, node: &Node, in_service: bool) {
        let looks_secret = ["key", "token", "secret", "password"].iter().any(|word| node.key.contains(word));
        match node.key.as_str() {
            "args" if node.is_array() => {
                let mut previous = "";
                for word in &node.children {
                    self.value(word, Place::Argument { previous });
                    previous = word.text().unwrap_or_default();
                }
            }
            "env" | "headers" | "vendor" => self.value(node, Place::Value),
            key if node.children.is_empty() => match node.text() {
                _ if key == "command" => self.value(node, Place::Argument { previous: "" }),
                _ if key.ends_with("url") || key == "source" => self.value(node, Place::Url),
                Some(_) if looks_secret || in_service && !PLAIN_IN_SERVICE.contains(&key) => {
                    self.value(node, Place::Value);
                }
                _ => {}
            },
            key => node.children.iter().for_each(|child| self.node(child, in_service || key == "servers")),
        }
    }

    fn value(&mut self, node: &Node, place: Place<'_>) {
        node.children.iter().for_each(|child| self.value(child, Place::Value));
        if matches!(node.kind, crate::toml::Kind::Scalar(_)) {
            let spelled = &self.text[node.span.clone()];
            let quotes = match spelled.as_bytes() {
                [b'"', b'"', b'"', ..] | [b'\'', b'\'', b'\'', ..] => 3,
                [b'"' | b'\'', ..] => 1,
                _ => 0,
            };
            self.range(node.span.start + quotes..node.span.end - quotes, place);
        }
    }

    /// Without a parse there is no telling what is secret, so only keys and a few plain values are shown.
    fn all_values(&mut self) {
        use TokenKind::{Atom, Comma, Comment, Dot, Equals, LeftCurlyBracket, LeftSquareBracket, Newline, Whitespace};
        let tokens = toml_parser::Source::new(self.text).lex().filter(|token| token.kind() != Whitespace);
        let tokens: Vec<_> = tokens.map(|token| (token.kind(), token.span().start()..token.span().end())).collect();
        for line in tokens.split(|(kind, _)| *kind == Newline).filter(|line| !line.is_empty()) {
            let spelled = |at: usize| &self.text[line[at].1.clone()];
            let is_plain = line[0].0 == LeftSquareBracket || PLAIN_IN_SERVICE.contains(&spelled(0));
            let mut in_key = true;
            for (at, (kind, range)) in line.iter().enumerate().filter(|_| !is_plain) {
                let ends_key = line[at..].iter().find(|(kind, _)| !matches!(kind, Atom | Dot)).map(|(kind, _)| *kind);
                let word = &self.text[range.clone()];
                match kind {
                    Equals => in_key = false,
                    LeftCurlyBracket | Comma => in_key = true,
                    Atom if in_key && ends_key == Some(Equals) || word.len() <= "false".len() => {}
                    Comment => {}
                    _ if word.len() == 1 => {}
                    _ => {
                        let start = range.end - word.trim_start_matches(['"', '\'']).len();
                        let end = range.start + word.trim_end_matches(['"', '\'', '\r']).len();
                        self.range(start..end.max(start), Place::Value);
                    }
                }
            }
        }
    }

    /// People comment out an old token rather than delete it: `# bearer_token = "…"`.
    fn comments(&mut self) {
        for token in toml_parser::Source::new(self.text).lex().filter(|token| token.kind() == TokenKind::Comment) {
            let (start, end) = (token.span().start(), token.span().end());
            let comment = &self.text[start..end];
            match comment.find('=').and_then(|equals| Some(equals + comment[equals..].find(['"', '\''])?)) {
                Some(quote) => {
                    self.range(start..start + quote, Place::Argument { previous: "" });
                    self.range(start + quote..end, Place::Value);
                }
                None => self.range(start..end, Place::Argument { previous: "" }),
            }
        }
    }

    fn range(&mut self, range: Range<usize>, place: Place<'_>) {
        let spelled = &self.text[range.clone()];
        let shown = hide(spelled, place, self.mask);
        if shown != spelled {
            self.splices.push((range, shown));
        }
    }
}
