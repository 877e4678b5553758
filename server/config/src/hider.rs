//! Finds the secrets in TOML text that parses.

use std::ops::Range;

use model::File;
use model::secret::{Place, hide};
use similar::{ChangeTag, TextDiff};
use toml_parser::lexer::TokenKind;

use crate::part::{own_ranges_in, without_bom};
use crate::toml::{Layout, Node, Splice, spliced};

/// Past this a diff is still right, only longer than it need be.
pub const DIFF_WITHIN: std::time::Duration = std::time::Duration::from_millis(200);

/// Keys whose text is never secret. Any other text in a service is, since an unknown key may well hold a token.
const PLAIN_IN_SERVICE: [&str; 4] = ["name", "transport", "mode", "description"];

/// A sound file with masks in place of the secrets in our part and in every comment.
#[derive(Clone, Default)]
pub struct MaskedFile {
    /// Other sections' secrets are not masked, so only what `own_lines` picks may be shown.
    text: String,
    /// Counted from 0.
    own_lines: Vec<Range<usize>>,
}

impl MaskedFile {
    pub fn new(file: File, layout: &Layout<'_>, mask: &mut dyn FnMut(&str) -> String) -> Self {
        let text = layout.text;
        let mut hider = Hider {
            text,
            mask,
            splices: Vec::new(),
        };
        match file {
            File::Config => layout
                .root
                .get("mcp")
                .into_iter()
                .for_each(|mcp| hider.node(mcp, false)),
            File::Services | File::Settings => hider.node(&layout.root, false),
        }
        hider.comments();
        // Masks keep the number of lines.
        let lines_before = |position: usize| without_bom(&text[..position]).lines().count();
        let own_lines = own_ranges_in(file, layout)
            .into_iter()
            .map(|run| lines_before(run.start)..lines_before(run.end));
        Self {
            own_lines: own_lines.collect(),
            text: without_bom(&spliced(text, hider.splices)).replace("\r\n", "\n"),
        }
    }

    /// Our part alone.
    pub fn part(&self) -> String {
        let lines = self.lines();
        self.own_lines
            .iter()
            .map(|run| lines[run.clone()].concat())
            .collect::<Vec<_>>()
            .join("\n")
    }

    /// Our part of two versions. A comment that an edit only left outside it, or took into it, is in both, so that a
    /// diff does not show it as removed or added.
    pub fn parts_to_compare(old: &Self, new: &Self) -> [String; 2] {
        let old_lines = old.lines();
        let new_lines = new.lines();
        let mut old_part = String::new();
        let mut new_part = String::new();
        for change in TextDiff::configure()
            .timeout(DIFF_WITHIN)
            .diff_slices(&old_lines, &new_lines)
            .iter_all_changes()
        {
            let line = change.value();
            let was_own = change.old_index().is_some_and(|number| old.owns(number));
            let is_own = change.new_index().is_some_and(|number| new.owns(number));
            let is_no_statement = line.trim().is_empty() || line.trim_start().starts_with('#');
            let stays = change.tag() == ChangeTag::Equal && is_no_statement && (was_own || is_own);
            if was_own || stays {
                old_part += line;
            }
            if is_own || stays {
                new_part += line;
            }
        }
        [old_part, new_part]
    }

    fn lines(&self) -> Vec<&str> {
        self.text.split_inclusive('\n').collect()
    }

    fn owns(&self, line: usize) -> bool {
        self.own_lines.iter().any(|run| run.contains(&line))
    }
}

struct Hider<'a> {
    text: &'a str,
    mask: &'a mut dyn FnMut(&str) -> String,
    splices: Vec<Splice>,
}

impl Hider<'_> {
    fn node(&mut self, node: &Node, in_service: bool) {
        let looks_secret = ["key", "token", "secret", "password"]
            .iter()
            .any(|word| node.key.contains(word));
        match node.key.as_str() {
            "args" if node.is_array() => {
                let mut previous = "";
                for word in &node.children {
                    self.value(word, Place::Argument { previous });
                    previous = word.text().unwrap_or_default();
                }
            }
            "env" | "headers" | "vendor" | "webhook_url" => self.value(node, Place::Value),
            "mirrors" => node
                .children
                .iter()
                .for_each(|mirror| self.value(mirror, Place::Url)),
            key if node.children.is_empty() => match node.text() {
                _ if key == "command" => self.value(node, Place::Argument { previous: "" }),
                _ if key.ends_with("url") || key == "source" => self.value(node, Place::Url),
                Some(_) if looks_secret || in_service && !PLAIN_IN_SERVICE.contains(&key) => {
                    self.value(node, Place::Value);
                }
                _ => {}
            },
            key => node
                .children
                .iter()
                .for_each(|child| self.node(child, in_service || key == "servers")),
        }
    }

    fn value(&mut self, node: &Node, place: Place<'_>) {
        node.children
            .iter()
            .for_each(|child| self.value(child, Place::Value));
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

    /// People comment out an old token rather than delete it: `# bearer_token = "…"`.
    fn comments(&mut self) {
        for token in toml_parser::Source::new(self.text)
            .lex()
            .filter(|token| token.kind() == TokenKind::Comment)
        {
            let (start, end) = (token.span().start(), token.span().end());
            let comment = &self.text[start..end];
            match comment
                .find('=')
                .and_then(|equals| Some(equals + comment[equals..].find(['"', '\''])?))
            {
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
        let shown = hide(spelled, place, &mut |secret| {
            mask_each_line(secret, self.mask)
        });
        if shown != spelled {
            self.splices.push((range, shown));
        }
    }
}

fn mask_each_line(secret: &str, mask: &mut dyn FnMut(&str) -> String) -> String {
    let mut masked = String::new();
    for line in secret.split_inclusive('\n') {
        let content = line.trim_end_matches(['\r', '\n']);
        if !content.is_empty() {
            masked += &mask(content);
        }
        masked += &line[content.len()..];
    }
    masked
}
