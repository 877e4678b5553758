//! Makes what it can of a server's message that is not quite JSON.

use bytes::Bytes;

use crate::decoding::MOST_VALUES;
use crate::message::{Incoming, batch};

/// Python writes these for numbers that JSON lacks. JavaScript writes `null`.
const NOT_NUMBERS: [&str; 3] = ["NaN", "Infinity", "-Infinity"];

/// An id is looked for this close to either end, where no result's own `id` can be taken for it.
const ENVELOPE_BYTES: usize = 48;

/// Returns whether the text had to be repaired, and each message that it has, with its own text.
pub fn messages(text: &Bytes) -> (bool, Vec<(Bytes, Incoming)>) {
    let repaired = repaired(text);
    let parts = batch(&repaired, MOST_VALUES).unwrap_or_else(|| vec![repaired.clone()]);
    let read = |part: Bytes| Incoming::parse(&part).ok().map(|message| (part, message));
    (
        repaired != text,
        parts.into_iter().filter_map(read).collect(),
    )
}

/// Replaces bytes that are not UTF-8, and numbers that JSON lacks.
fn repaired(text: &[u8]) -> Bytes {
    let text = String::from_utf8_lossy(text);
    let mut repaired = String::with_capacity(text.len());
    let mut rest = &*text;
    let mut is_quoted = false;
    let mut is_escaped = false;
    while let Some(next) = rest.chars().next() {
        if !is_quoted
            && let Some(after) = NOT_NUMBERS.iter().find_map(|word| rest.strip_prefix(word))
        {
            repaired.push_str("null");
            rest = after;
            continue;
        }
        is_quoted ^= next == '"' && !is_escaped;
        is_escaped = next == '\\' && !is_escaped;
        repaired.push(next);
        rest = &rest[next.len_utf8()..];
    }
    repaired.into()
}

/// Returns the numeric id of a reply that cannot be parsed, so that its call need not wait for
/// another.
pub fn reply_id(text: &[u8]) -> Option<u64> {
    let text = text.trim_ascii();
    let without_spaces = |part: &[u8]| String::from_utf8_lossy(part).replace(' ', "");
    let head = without_spaces(&text[..text.len().min(2 * ENVELOPE_BYTES)]);
    let tail = without_spaces(&text[text.len().saturating_sub(ENVELOPE_BYTES)..]);
    let body = head
        .find("\"result\":")
        .or_else(|| head.find("\"error\":"))?;
    if !head.starts_with("{\"") || head[..body].contains("\"method\"") {
        return None;
    }
    let (_, after) = head[..body].split_once("\"id\":").or_else(|| {
        let last_members = tail.strip_suffix('}')?.rsplit(['}', ']']).next()?;
        last_members.rsplit_once("\"id\":")
    })?;
    after.split(',').next()?.trim_matches('"').parse().ok()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_that_json_lacks_become_null_but_not_inside_texts() {
        let given = br#"[NaN,-Infinity,"NaN \" NaN \\",Infinity]"#;
        assert_eq!(&repaired(given)[..], br#"[null,null,"NaN \" NaN \\",null]"#);
    }

    #[test]
    fn the_id_of_a_broken_reply_is_found_at_either_end() {
        let cases = [
            (
                r#"{"jsonrpc": "2.0", "id": 101, "result": {"id": 5, oops"#,
                Some(101),
            ),
            (
                r#"{"result":{"id":5,oops},"jsonrpc":"2.0","id":"102"}"#,
                Some(102),
            ),
            (r#"{"result":{oops,"id":5}}"#, None),
            (r#"{"id":101,"method":"a","params":{"result":oops}}"#, None),
            (r#"Sending {"id":101,"result":{"#, None),
        ];
        for (text, expected) in cases {
            assert_eq!(reply_id(text.as_bytes()), expected, "{text}");
        }
    }
}
