//! The value of the header by which a routed MaiBot is made to list its tools again.
//!
//! It changes often and means nothing to a person. So it is blanked as MaiBot's file is read, and put
//! back as the file is written: no revision, version or diff ever sees it change.

use std::ops::Range;

pub const BLANK_STAMP: &str = "mcpc-tools-0000000000000000";
const PREFIX: &str = "mcpc-tools-";

pub fn stamp_of(number: u64) -> String {
    format!("{PREFIX}{number:016x}")
}

pub fn is_stamp(value: &str) -> bool {
    let digits = value.strip_prefix(PREFIX).unwrap_or_default();
    value.len() == BLANK_STAMP.len()
        && digits.len() == 16
        && digits.bytes().all(|digit| digit.is_ascii_hexdigit())
}

/// The stamps of one file, in order. A copied or commented-out entry has one too.
#[derive(Default)]
pub struct Stamps(Vec<String>);

impl Stamps {
    pub fn take_from(text: &mut String) -> Self {
        let mut stamps = Vec::new();
        for place in places(text) {
            stamps.push(text[place.clone()].to_owned());
            text.replace_range(place, BLANK_STAMP);
        }
        Self(stamps)
    }

    pub fn all(stamp: String) -> Self {
        Self(vec![stamp])
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    /// Any further place gets the last stamp.
    pub fn put_into(&self, text: &mut String) {
        for (index, place) in places(text).into_iter().enumerate() {
            if let Some(stamp) = self.0.get(index).or(self.0.last()) {
                text.replace_range(place, stamp);
            }
        }
    }
}

fn places(text: &str) -> Vec<Range<usize>> {
    let starts = text.match_indices(PREFIX).map(|(start, _)| start);
    let places = starts.map(|start| start..start + BLANK_STAMP.len());
    places
        .filter(|place| text.get(place.clone()).is_some_and(is_stamp))
        .collect()
}
