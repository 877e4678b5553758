//! Our part of a file, as text: all of the settings, and `[mcp]` of MaiBot's.

use std::ops::Range;

use model::File;

use crate::Snapshot;
use crate::toml::{BOM, Layout, newline_of, past_trailing_comments, spliced};

pub fn own_ranges(file: File, text: &str) -> Vec<Range<usize>> {
    own_ranges_in(file, text, Layout::parse(text).ok().as_ref())
}

pub fn own_ranges_in(file: File, text: &str, layout: Option<&Layout<'_>>) -> Vec<Range<usize>> {
    match file {
        File::Config => table_ranges(text, layout, "mcp"),
        File::Settings => std::iter::once(if text.starts_with(BOM) { BOM.len() } else { 0 }..text.len()).collect(),
    }
}

pub fn own_text(file: File, files: &Snapshot) -> String {
    let text = files.text(file);
    own_ranges(file, text).into_iter().map(|range| &text[range]).collect::<Vec<_>>().join("\n")
}

/// `host` with the top-level table of that name as `donor` spells it.
pub fn transplant(host: &str, donor: &str, table: &str) -> String {
    let [old, new] = [host, donor].map(|text| table_ranges(text, Layout::parse(text).ok().as_ref(), table));
    // When only the table differs, the donor is exact down to its blank lines.
    if has_lines_around(host, donor, &new) && has_lines_around(donor, host, &old) {
        return donor.to_owned();
    }
    replaced(host, &old, &new.into_iter().map(|range| &donor[range]).collect::<Vec<_>>())
}

/// Puts each part in place of its range, or all of them in place of the first, with the text's own line ends.
pub fn replaced(text: &str, ranges: &[Range<usize>], parts: &[&str]) -> String {
    let newline = newline_of(text);
    let fitted = |part: &str| part.lines().flat_map(|line| [line, newline]).collect::<String>();
    let mut parts: Vec<_> = parts.iter().map(|part| fitted(part)).collect();
    if parts.len() != ranges.len() {
        parts = vec![parts.join(newline)];
    }
    if ranges.is_empty() {
        let part = parts.concat();
        let gap = if text.is_empty() || part.is_empty() { 0 } else { 2 - usize::from(text.ends_with('\n')) };
        return format!("{text}{}{part}", newline.repeat(gap));
    }
    spliced(text, ranges.iter().cloned().zip(parts.into_iter().chain(std::iter::repeat(String::new()))).collect())
}

/// Whether `text` has, in order, every line that `other` has outside these ranges, but for the blank ones next to them.
fn has_lines_around(text: &str, other: &str, ranges: &[Range<usize>]) -> bool {
    let starts = std::iter::once(0).chain(ranges.iter().map(|range| range.end));
    let ends = ranges.iter().map(|range| range.start).chain([other.len()]);
    let (mut lines, is_blank) = (text.split('\n'), |line: &&str| line.trim().is_empty());
    starts.zip(ends).all(|(start, end)| {
        let mut between: Vec<_> = other[start..end.max(start)].split('\n').skip_while(is_blank).collect();
        while between.pop_if(|line| is_blank(line)).is_some() {}
        between.into_iter().all(|wanted| lines.any(|line| line == wanted))
    })
}

fn table_ranges(text: &str, layout: Option<&Layout<'_>>, table: &str) -> Vec<Range<usize>> {
    let Some(layout) = layout else { return ranges_by_header(text, table) };
    let runs = layout.root.get(table).map(|node| layout.runs(node)).unwrap_or_default();
    runs.into_iter().map(|run| run.start..past_trailing_comments(text, run.end)).collect()
}

/// For text that does not parse: from each of the table's headers to the last statement before another's.
fn ranges_by_header(text: &str, table: &str) -> Vec<Range<usize>> {
    let body = text.strip_prefix(BOM).unwrap_or(text);
    let (mut ranges, mut inside, mut start) = (Vec::<Range<usize>>::new(), false, text.len() - body.len());
    for line in body.split_inclusive('\n') {
        let (content, end) = (line.trim(), start + line.len());
        if content.starts_with('[') {
            let name = content.trim_start_matches(['[', ' ', '"', '\'']).split(['.', ']', ' ', '"', '\'']).next();
            if name == Some(table) && !inside {
                ranges.push(start..end);
            }
            inside = name == Some(table);
        }
        if let Some(range) = ranges.last_mut().filter(|_| inside && !content.is_empty() && !content.starts_with('#')) {
            range.end = end;
        }
        start = end;
    }
    ranges
}
