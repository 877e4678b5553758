//! Limits on what is decoded. A decoded value takes about 40 times the room of its shortest text.

use std::fmt;

use serde::de::{Deserializer, IgnoredAny, SeqAccess, Visitor};
use serde_json::value::RawValue;

/// This is the limit for one tree of values, and for the items of one array.
pub const MOST_VALUES: usize = 100_000;

/// Whether this JSON has at most [`MOST_VALUES`] values.
pub fn is_cheap_to_decode(text: &[u8]) -> bool {
    if text.len() <= MOST_VALUES {
        return true;
    }
    let mut values = 0;
    let mut rest = text;
    while let Some((&byte, after)) = rest.split_first() {
        values += usize::from(matches!(byte, b',' | b'[' | b'{'));
        if values > MOST_VALUES {
            return false;
        }
        rest = if byte == b'"' {
            past_string(after)
        } else {
            after
        };
    }
    true
}

fn past_string(mut text: &[u8]) -> &[u8] {
    while let Some(at) = memchr::memchr2(b'"', b'\\', text) {
        if text[at] == b'"' {
            return &text[at + 1..];
        }
        text = text.get(at + 2..).unwrap_or_default();
    }
    &[]
}

/// Returns up to `most` items of an array, or `None` if the text is none.
pub fn first_items(text: &[u8], most: usize) -> Option<Vec<&RawValue>> {
    let mut json = serde_json::Deserializer::from_slice(text);
    let items = json.deserialize_seq(FirstItems(most)).ok()?;
    json.end().ok()?;
    Some(items)
}

struct FirstItems(usize);

impl<'de> Visitor<'de> for FirstItems {
    type Value = Vec<&'de RawValue>;

    fn expecting(&self, out: &mut fmt::Formatter<'_>) -> fmt::Result {
        out.write_str("an array")
    }

    fn visit_seq<A: SeqAccess<'de>>(self, mut array: A) -> Result<Self::Value, A::Error> {
        let mut items = Vec::new();
        while items.len() < self.0 {
            match array.next_element()? {
                Some(item) => items.push(item),
                None => return Ok(items),
            }
        }
        while array.next_element::<IgnoredAny>()?.is_some() {}
        Ok(items)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_count_and_what_is_inside_a_text_does_not() {
        let many = "0,".repeat(MOST_VALUES);
        assert!(!is_cheap_to_decode(format!("[{many}0]").as_bytes()));
        assert!(!is_cheap_to_decode(format!(r#"["\\",{many}0]"#).as_bytes()));
        assert!(is_cheap_to_decode(format!(r#"["\"{many}"]"#).as_bytes()));
    }
}
