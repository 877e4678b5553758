//! Edits TOML text and knows nothing of what a setting means.
//!
//! toml_edit parses, and says where each key and value stands; an edit is then a splice into the original text.
//! Printing its document instead would drop carriage returns and regroup dotted keys.

mod comment;
mod dialect;
mod edit;
mod inline;
mod layout;
mod lines;
mod list;
mod owners;
mod rename;
mod render;
mod splice;

use std::ops::Range;

pub use dialect::line_of_newer_syntax;
pub use edit::{Edit, Path, Step, apply_to_value, same};
pub use layout::{Kind, Layout, Node, SyntaxError, line_number};
pub use lines::past_trailing_comments;
use serde_json::Value;

pub const BOM: &str = "\u{feff}";

/// Puts this text in place of that range.
pub type Splice = (Range<usize>, String);

/// The edit does not fit the text, or its result would not mean what was asked.
#[derive(Debug, PartialEq)]
pub struct Refused;

pub fn parse_value(text: &str) -> Result<Value, SyntaxError> {
    Layout::parse(text).map(|layout| layout.root.value())
}

/// Text in, text out: every byte that no edit is about stays.
pub fn patch(text: &str, edits: &[Edit]) -> Result<String, Refused> {
    if edits.is_empty() {
        return Ok(text.to_owned());
    }
    let body = text.strip_prefix(BOM).unwrap_or(text);
    let newline = newline_of(body);
    let unterminated = !body.is_empty() && !body.ends_with('\n');
    let mut patched = if unterminated {
        format!("{body}{newline}")
    } else {
        body.to_owned()
    };
    for edit in edits {
        patched = splice::apply(patched, edit, newline)?;
    }
    if unterminated && let Some(line) = patched.strip_suffix('\n') {
        patched.truncate(line.strip_suffix('\r').unwrap_or(line).len());
    }
    Ok(format!("{}{patched}", &text[..text.len() - body.len()]))
}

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
