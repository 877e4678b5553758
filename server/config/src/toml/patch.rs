//! The way in: reading a text, and applying edits to it.

use serde_json::Value;

use super::{BOM, Edit, Layout, Refused, SyntaxError, newline_of, splice};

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
