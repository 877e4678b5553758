//! Which old key or item a new one is, so that it keeps its comments and its unknown keys.

use std::collections::HashSet;

use serde_json::{Map, Value};
use similar::{Algorithm, DiffOp, DiffTag, capture_diff_slices};

use crate::toml::same;

/// Past this many pairs to compare, a list was replaced and not edited.
const MOST_PAIRS: usize = 400;

pub struct Rename<'p> {
    pub from: &'p str,
    pub to: &'p str,
}

/// Pairs the keys that go with those that come: by equal value, or because only one goes and one comes.
pub fn find_renames<'p>(old: &Value, patch: &'p Map<String, Value>) -> Vec<Rename<'p>> {
    let keys = || patch.keys().map(String::as_str);
    let going: Vec<_> = keys()
        .filter(|&key| patch[key].is_null() && !old[key].is_null())
        .collect();
    let mut coming: Vec<_> = keys()
        .filter(|&key| !patch[key].is_null() && old[key].is_null())
        .collect();
    if let ([from], [to]) = (&going[..], &coming[..]) {
        return vec![Rename { from, to }];
    }
    let mut renames = Vec::new();
    for from in going {
        if let Some(index) = coming.iter().position(|&to| same(&old[from], &patch[to])) {
            renames.push(Rename {
                from,
                to: coming.remove(index),
            });
        }
    }
    renames
}

pub struct Shift {
    pub from: usize,
    pub to: usize,
}

/// An item that the difference removes in one place and adds in another.
pub fn find_shift(old: &[String], new: &[String]) -> Option<Shift> {
    let mut differences = capture_diff_slices(Algorithm::Myers, old, new);
    differences.retain(|difference| difference.tag() != DiffTag::Equal);
    differences
        .iter()
        .flat_map(DiffOp::old_range)
        .find_map(|from| {
            let arrival = differences
                .iter()
                .find(|difference| new[difference.new_range()].contains(&old[from]))?;
            let place = arrival.old_range().start;
            Some(Shift {
                from,
                to: if place > from { place - 1 } else { place },
            })
        })
}

/// Pairs the items that go with those that come and resemble them. The spellings say which items are the same.
pub fn find_edited(
    old: &[Value],
    new: &[Value],
    old_spelled: &[String],
    new_spelled: &[String],
) -> Vec<Shift> {
    let mut going = missing_from(new_spelled, old_spelled);
    let coming = missing_from(old_spelled, new_spelled);
    if going.len() * coming.len() > MOST_PAIRS {
        return Vec::new();
    }
    let pair = |to: usize| {
        let mut alike = going
            .iter()
            .copied()
            .filter(|&from| resembles(&old[from], &new[to]));
        // If several resemble it, their order has to decide.
        let from = alike.next().filter(|_| alike.next().is_none())?;
        going.retain(|&other| other != from);
        Some(Shift { from, to })
    };
    coming.into_iter().filter_map(pair).collect()
}

/// The indexes of the `items` that `others` lacks.
fn missing_from(others: &[String], items: &[String]) -> Vec<usize> {
    let others: HashSet<_> = others.iter().collect();
    (0..items.len())
        .filter(|&index| !others.contains(&items[index]))
        .collect()
}

/// Two tables share a text, or two texts share more than half of the longer at their ends.
fn resembles(old: &Value, new: &Value) -> bool {
    match (old, new) {
        (Value::Object(old), Value::Object(_)) => old.iter().any(|(key, value)| {
            value.as_str().is_some_and(|text| !text.is_empty()) && *value == new[key]
        }),
        (Value::String(old), Value::String(new)) => {
            let start = old
                .bytes()
                .zip(new.bytes())
                .take_while(|(old, new)| old == new);
            let end = old
                .bytes()
                .rev()
                .zip(new.bytes().rev())
                .take_while(|(old, new)| old == new);
            (start.count() + end.count()) * 2 > old.len().max(new.len())
        }
        _ => false,
    }
}
