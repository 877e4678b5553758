//! What one comment line says, as far as that tells whose it is.

use std::ops::Range;

use super::layout::parse_document;

use super::lines::{comments_above, is_comment};

/// Words by which a comment speaks of a whole list, in the two languages of the files that we edit.
const LIST_WORDS: [&str; 5] = ["servers", "services", "列表", "mcp 服务", "mcp服务"];
const RULES: [&str; 8] = ["---", "===", "***", "###", "~~~", "___", "──", "══"];

pub struct Comment<'t> {
    pub line: Range<usize>,
    /// What follows the `#`.
    words: &'t str,
}

impl<'t> Comment<'t> {
    /// The comment lines at the start of `gap`.
    pub fn leading(text: &'t str, gap: Range<usize>) -> Vec<Self> {
        let mut comments = Vec::new();
        let mut start = gap.start;
        for line in text[gap]
            .split_inclusive('\n')
            .take_while(|line| is_comment(line))
        {
            let words = line.trim_start()[1..].trim();
            comments.push(Self {
                line: start..start + line.len(),
                words,
            });
            start += line.len();
        }
        comments
    }

    /// The comment lines at the end of `gap`, below any commented-out TOML.
    pub fn trailing_prose(text: &'t str, gap: Range<usize>) -> Vec<Self> {
        let mut comments = Self::leading(text, comments_above(text, gap.end, gap.start)..gap.end);
        let prose = comments
            .iter()
            .rposition(Self::is_toml)
            .map_or(0, |last| last + 1);
        comments.split_off(prose)
    }

    /// Whether it has `name` as a whole word, in any case.
    pub fn names(&self, name: &str) -> bool {
        let words = self.words.to_lowercase();
        let name = name.trim().to_lowercase();
        let is_letter = |c: char| c.is_ascii_alphanumeric();
        let stands_alone = |at: usize| {
            !words[..at].ends_with(is_letter) && !words[at + name.len()..].starts_with(is_letter)
        };
        !name.is_empty() && words.match_indices(&name).any(|(at, _)| stands_alone(at))
    }

    pub fn speaks_of_a_list(&self) -> bool {
        let words = self.words.to_lowercase();
        LIST_WORDS.iter().any(|word| words.contains(word))
    }

    /// `# ---- Remote ----`
    pub fn is_ruled(&self) -> bool {
        RULES
            .iter()
            .any(|rule| self.words.starts_with(rule) || self.words.ends_with(rule))
    }

    /// `# ----------------`
    pub fn is_bare_rule(&self) -> bool {
        self.is_ruled() && !self.words.contains(char::is_alphanumeric)
    }

    /// A commented-out statement, or one line of a statement that has several.
    pub fn is_toml(&self) -> bool {
        let code = self.code();
        let parses = |text: String| parse_document(&text).is_ok();
        match code.chars().next() {
            None => false,
            Some(']' | '}') => true,
            _ if code.ends_with("\"\"\"") || code.ends_with("'''") => true,
            Some('"' | '\'' | '{') if parses(format!("items = [{code}\n]")) => true,
            // Most prose ends here, without the cost of a parse.
            Some(first) if first != '[' && !code.contains('=') => false,
            _ => ["", "\n]", "\n}"]
                .iter()
                .any(|closer| parses(format!("{code}{closer}"))),
        }
    }

    /// A commented-out header, unless it is that of a sub-table of `table`.
    pub fn is_header_outside(&self, table: &[&str]) -> bool {
        let code = self.code();
        let Some(header) = code
            .starts_with('[')
            .then(|| parse_document(code).ok())
            .flatten()
        else {
            return false;
        };
        let reached = table
            .iter()
            .try_fold(header.as_table(), |parent, key| parent.get(key)?.as_table());
        reached.is_none_or(|table| table.is_empty())
    }

    /// A line may have been commented out more than once.
    fn code(&self) -> &str {
        self.words.trim_start_matches(['#', ' '])
    }
}
