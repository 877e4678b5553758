//! A long text, in pages that end at a line where they can.

pub struct Pages {
    text: String,
    /// Where each page ends.
    ends: Vec<usize>,
    most_chars: usize,
}

/// A search shows this much of a line on each side of what it found.
const CONTEXT_BYTES: usize = 100;

/// A search may show this much however small the pages are, or it could show nothing.
const LEAST_FOUND_CHARS: usize = 500;

impl Pages {
    pub fn new(text: String, most_chars: usize) -> Self {
        let mut ends = Vec::new();
        let mut start = 0;
        while start < text.len() {
            start += first_page(&text[start..], most_chars).len();
            ends.push(start);
        }
        Self {
            text,
            ends,
            most_chars,
        }
    }

    pub fn count(&self) -> usize {
        self.ends.len()
    }

    pub fn size(&self) -> usize {
        self.text.len() + size_of_val(&*self.ends)
    }

    /// Pages are counted from 1.
    pub fn page(&self, number: usize) -> Option<&str> {
        let index = number.checked_sub(1)?;
        let end = *self.ends.get(index)?;
        let start = index.checked_sub(1).map_or(0, |before| self.ends[before]);
        Some(&self.text[start..end])
    }

    /// Returns the places that have this text, each with its page, as far as they fit on one.
    pub fn search(&self, wanted: &str) -> String {
        // Only ASCII is folded, so that positions stay the same.
        let folded = self.text.to_ascii_lowercase();
        let mut room = self.most_chars.max(LEAST_FOUND_CHARS);
        let mut found = String::new();
        let (mut count, mut shown_until) = (0, 0);
        for (at, matched) in folded.match_indices(&wanted.to_ascii_lowercase()) {
            count += 1;
            if at < shown_until || room == 0 {
                continue;
            }
            let before = &self.text[self
                .text
                .floor_char_boundary(at.saturating_sub(CONTEXT_BYTES))
                ..at];
            let after = &self.text[at..self
                .text
                .floor_char_boundary(at + matched.len() + CONTEXT_BYTES)];
            let before = before.rsplit('\n').next().unwrap_or_default();
            let after = after.split('\n').next().unwrap_or_default();
            shown_until = at + after.len();
            let page = self.ends.partition_point(|&end| end <= at) + 1;
            let line = format!("Page {page}: {before}{after}\n");
            match room.checked_sub(line.chars().count()) {
                Some(left) => (room, found) = (left, found + &line),
                None => (room, found) = (0, found + "More are not shown.\n"),
            }
        }
        format!("Matches: {count}\n{found}")
    }
}

/// A page ends after its last whole line, unless that would leave it less than half full.
pub fn first_page(text: &str, most_chars: usize) -> &str {
    let Some((end, _)) = text.char_indices().nth(most_chars) else {
        return text;
    };
    let line_end = text[..end].rfind('\n').map(|newline| newline + 1);
    &text[..line_end
        .filter(|&line_end| line_end >= end / 2)
        .unwrap_or(end)]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_pages_are_the_whole_text_and_a_search_names_them() {
        let text = "一二三\nfour\nFive six seven\n";
        let pages = Pages::new(text.into(), 6);
        let all: Vec<_> = (0..9).filter_map(|number| pages.page(number)).collect();
        assert_eq!(all, ["一二三\n", "four\n", "Five s", "ix sev", "en\n"]);
        assert_eq!(
            pages.search("five SIX"),
            "Matches: 1\nPage 3: Five six seven\n"
        );
    }
}
