//! Plain text: its line ends, and putting new text into it.

use std::ops::Range;

pub const BOM: &str = "\u{feff}";

/// Puts this text in place of that range.
pub type Splice = (Range<usize>, String);

/// The line end that most lines have.
pub fn newline_of(text: &str) -> &'static str {
    if 2 * text.matches("\r\n").count() > text.matches('\n').count() {
        "\r\n"
    } else {
        "\n"
    }
}

pub fn spliced(text: &str, mut splices: Vec<Splice>) -> String {
    splices.sort_by_key(|(range, _)| (range.start, range.end));
    let (mut result, mut done) = (String::with_capacity(text.len()), 0);
    for (range, replacement) in splices {
        result += &text[done..range.start.max(done)];
        result += &replacement;
        done = range.end.max(done);
    }
    result + &text[done..]
}
