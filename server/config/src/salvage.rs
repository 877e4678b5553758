//! Makes a broken file sound by taking back as little as it can of what was changed since it last was.

use std::ops::Range;
use std::time::Duration;

use model::File;
use similar::{DiffTag, TextDiff};

use crate::line_hider::header_of;
use crate::source::first_fault_line;

/// Each attempt parses the whole file, so their number depends on its size.
const MOST_BYTES_PARSED: usize = 32 << 20;
const MOST_ATTEMPTS: usize = 500;

/// `broken` itself if it is sound, and `sound` at the worst.
pub fn salvaged(file: File, sound: &str, broken: &str) -> String {
    let mut attempts = (MOST_BYTES_PARSED / broken.len().max(1)).min(MOST_ATTEMPTS);
    let mut text = broken.to_owned();
    while let Some(fault) = first_fault_line(file, &text) {
        match improved(file, sound, &text, fault, &mut attempts) {
            Some(better) => text = better,
            None => return sound.to_owned(),
        }
    }
    text
}

/// Puts `text` in place of these lines of the broken file.
struct Mend {
    lines: Range<usize>,
    text: String,
}

/// With the one mend that makes it sound, or else the first that gets past this fault.
fn improved(
    file: File,
    sound: &str,
    broken: &str,
    fault: usize,
    attempts: &mut usize,
) -> Option<String> {
    let old: Vec<_> = sound.split_inclusive('\n').collect();
    let new: Vec<_> = broken.split_inclusive('\n').collect();
    let mut past_the_fault = None;
    for mend in mends(&old, &new, fault) {
        let Some(left) = attempts.checked_sub(1) else {
            break;
        };
        *attempts = left;
        let text = new[..mend.lines.start].concat() + &mend.text + &new[mend.lines.end..].concat();
        let Some(next_fault) = first_fault_line(file, &text) else {
            return Some(text);
        };
        // The parser does not report faults in the order of their lines, so any other line is progress.
        if text.split_inclusive('\n').nth(next_fault - 1) != new.get(fault - 1).copied() {
            past_the_fault.get_or_insert(text);
        }
    }
    past_the_fault
}

/// For each changed stretch, nearest to the fault first: each of its lines taken back, then all of it.
fn mends(old: &[&str], new: &[&str], fault: usize) -> Vec<Mend> {
    let diff = TextDiff::configure()
        .timeout(Duration::from_secs(1))
        .diff_slices(old, new);
    let mut changes: Vec<_> = diff
        .ops()
        .iter()
        .map(|operation| operation.as_tag_tuple())
        .collect();
    changes.retain(|(tag, ..)| *tag != DiffTag::Equal);
    changes.sort_by_key(|(_, _, added)| (added.start >= fault, added.start.abs_diff(fault)));

    let mut mends = Vec::new();
    for (_, removed, added) in changes.into_iter().take(MOST_ATTEMPTS) {
        // Where lines are missing, the file may have been cut off, and they must all come back.
        if added.len() >= removed.len() {
            let mut suspects: Vec<_> = added.clone().collect();
            suspects.sort_by_key(|index| index.abs_diff(fault - 1));
            for index in suspects.into_iter().take(8) {
                let earlier = earlier_spelling(new[index], &old[removed.clone()]);
                mends.extend(earlier.map(|text| Mend {
                    lines: index..index + 1,
                    text: text.to_owned(),
                }));
            }
        }
        mends.push(Mend {
            lines: added,
            text: old[removed].concat(),
        });
    }
    mends
}

/// The line that this one was made from, or nothing if it is new. A new header cannot be taken back alone: its
/// keys would join the table above.
fn earlier_spelling<'t>(line: &str, removed: &[&'t str]) -> Option<&'t str> {
    let shared = |other: &str| {
        let at_start = line
            .bytes()
            .zip(other.bytes())
            .take_while(|(a, b)| a == b)
            .count();
        let at_end = line
            .bytes()
            .rev()
            .zip(other.bytes().rev())
            .take_while(|(a, b)| a == b)
            .count();
        at_start + at_end
    };
    let first_word = |text: &str| text.split([' ', '=']).next().unwrap_or_default().to_owned();
    let is_alike =
        |other: &&str| 2 * shared(other) > line.len() || first_word(other) == first_word(line);
    let likest = removed
        .iter()
        .copied()
        .filter(is_alike)
        .max_by_key(|other| shared(other));
    likest.or_else(|| header_of(line).is_none().then_some(""))
}
