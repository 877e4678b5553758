//! Merges two edits of a list, item by item.
//!
//! A merge of text, as git makes it, calls edits of neighbouring lines a conflict. Neighbouring arguments and lines
//! of TOML are independent, and keeping one side would then undo the other's edit too.

use std::ops::Range;

use serde_json::Value;
use similar::{Algorithm, DiffTag, capture_diff_slices};

use super::Side;

/// One side put these items in place of that range of the loaded list.
struct Edit<'a> {
    side: Side,
    range: Range<usize>,
    items: &'a [Value],
}

/// Where the edits clash, `side` wins. With no side, it fails with the file's items that clash.
pub fn merge_list(
    loaded: &[Value],
    typed: &[Value],
    current: &[Value],
    side: Option<Side>,
) -> Result<Vec<Value>, Vec<Value>> {
    let mut edits = edits_of(Side::Mine, loaded, typed);
    edits.extend(edits_of(Side::Theirs, loaded, current));
    edits.sort_by_key(|edit| (edit.range.start, edit.range.end));

    let mut merged = Vec::new();
    let mut clashing: Option<Vec<Value>> = None;
    let mut done = 0;
    let mut rest = &edits[..];
    while !rest.is_empty() {
        let (count, range) = overlapping(rest);
        let (group, later) = rest.split_at(count);
        let mine = applied(loaded, range.clone(), group, Side::Mine);
        let theirs = applied(loaded, range.clone(), group, Side::Theirs);
        merged.extend_from_slice(&loaded[done..range.start]);
        let winner = if count == 1 || mine == theirs {
            Some(group[0].side)
        } else {
            side
        };
        match winner {
            Some(Side::Mine) => merged.extend(mine),
            Some(Side::Theirs) => merged.extend(theirs),
            None => clashing.get_or_insert_default().extend(theirs),
        }
        done = range.end;
        rest = later;
    }
    merged.extend_from_slice(&loaded[done..]);
    clashing.map_or(Ok(merged), Err)
}

fn edits_of<'a>(side: Side, loaded: &[Value], edited: &'a [Value]) -> Vec<Edit<'a>> {
    let spelled = |items: &[Value]| items.iter().map(Value::to_string).collect::<Vec<_>>();
    let mut edits = Vec::new();
    let mut start = 0;
    for operation in capture_diff_slices(Algorithm::Myers, &spelled(loaded), &spelled(edited)) {
        let end = start + operation.old_range().len();
        if operation.tag() != DiffTag::Equal {
            edits.push(Edit {
                side,
                range: start..end,
                items: &edited[operation.new_range()],
            });
        }
        start = end;
    }
    edits
}

/// How many of the first edits overlap, and the range that they cover. Two insertions at one place overlap too.
fn overlapping(edits: &[Edit<'_>]) -> (usize, Range<usize>) {
    let mut covered = edits[0].range.clone();
    let mut count = 1;
    while let Some(next) = edits
        .get(count)
        .filter(|next| next.range.start < covered.end || next.range == covered)
    {
        covered.end = covered.end.max(next.range.end);
        count += 1;
    }
    (count, covered)
}

/// That range of the loaded list, as one side left it.
fn applied(loaded: &[Value], range: Range<usize>, edits: &[Edit<'_>], side: Side) -> Vec<Value> {
    let mut items = Vec::new();
    let mut done = range.start;
    for edit in edits.iter().filter(|edit| edit.side == side) {
        items.extend_from_slice(&loaded[done..edit.range.start]);
        items.extend_from_slice(edit.items);
        done = edit.range.end;
    }
    items.extend_from_slice(&loaded[done..range.end]);
    items
}
