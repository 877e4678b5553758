//! Our part of a file, as text: `[mcp]` of MaiBot's, and all of any other.

use std::ops::Range;

use model::File;

use crate::toml::{BOM, Layout, Node, newline_of, past_trailing_comments, spliced};

/// Where our part is. Text that does not parse has no ranges: there is no telling where `[mcp]` is.
pub fn own_ranges(file: File, text: &str) -> Vec<Range<usize>> {
    Layout::parse(text)
        .map(|layout| own_ranges_in(file, &layout))
        .unwrap_or_default()
}

pub fn own_ranges_in(file: File, layout: &Layout<'_>) -> Vec<Range<usize>> {
    let text = layout.text;
    match file {
        File::Config => table_ranges(layout, "mcp"),
        File::Services | File::Settings => {
            let start = text.len() - without_bom(text).len();
            std::iter::once(start..text.len()).collect()
        }
    }
}

pub fn without_bom(text: &str) -> &str {
    text.strip_prefix(BOM).unwrap_or(text)
}

/// `typed` in place of all of `old`, with its BOM and line ends. The lines before the first change and after the
/// last keep their very bytes.
pub fn rewritten(old: &str, typed: &str) -> String {
    let body = without_bom(old);
    let typed = typed.replace("\r\n", "\n");
    let old_lines: Vec<_> = body.split_inclusive('\n').collect();
    let new_lines: Vec<_> = typed.split_inclusive('\n').collect();
    let is_same = |(old, new): &(&&str, &&str)| old.replace("\r\n", "\n") == **new;
    let head = old_lines.iter().zip(&new_lines).take_while(is_same).count();
    let old_from_end = old_lines[head..].iter().rev();
    let new_from_end = new_lines[head..].iter().rev();
    let tail = old_from_end.zip(new_from_end).take_while(is_same).count();
    let changed = new_lines[head..new_lines.len() - tail].concat();

    let mut text = old[..old.len() - body.len()].to_owned();
    text += &old_lines[..head].concat();
    text += &changed.replace('\n', newline_of(old));
    text + &old_lines[old_lines.len() - tail..].concat()
}

/// `host` with the top-level table of that name as `donor` spells it. Both must parse.
pub fn transplant(host: &str, donor: &str, table: &str) -> String {
    let ranges = |text| {
        Layout::parse(text)
            .map(|layout| table_ranges(&layout, table))
            .unwrap_or_default()
    };
    let old = ranges(host);
    let new = ranges(donor);
    // When only the table differs, the donor is exact down to its blank lines.
    if has_lines_around(host, donor, &new) && has_lines_around(donor, host, &old) {
        return donor.to_owned();
    }
    let parts: Vec<_> = new.into_iter().map(|range| &donor[range]).collect();
    replaced(host, &old, &parts)
}

/// Puts each part in place of its range, or all of them in place of the first, with the text's own line ends.
pub fn replaced(text: &str, ranges: &[Range<usize>], parts: &[&str]) -> String {
    let newline = newline_of(text);
    let fitted = |part: &str| {
        part.lines()
            .flat_map(|line| [line, newline])
            .collect::<String>()
    };
    let mut parts: Vec<_> = parts.iter().map(|part| fitted(part)).collect();
    if parts.len() != ranges.len() {
        parts = vec![parts.join(newline)];
    }
    if ranges.is_empty() {
        let part = parts.concat();
        let gap = if text.is_empty() || part.is_empty() {
            0
        } else if text.ends_with('\n') {
            1
        } else {
            2
        };
        return format!("{text}{}{part}", newline.repeat(gap));
    }
    // The ranges that are left without a part are emptied.
    parts.resize(ranges.len(), String::new());
    spliced(text, ranges.iter().cloned().zip(parts).collect())
}

/// Whether `text` has, in order, every line that `other` has outside these ranges, but for the blank ones next to them.
fn has_lines_around(text: &str, other: &str, ranges: &[Range<usize>]) -> bool {
    let starts = std::iter::once(0).chain(ranges.iter().map(|range| range.end));
    let ends = ranges.iter().map(|range| range.start).chain([other.len()]);
    let mut lines = text.split('\n');
    let is_blank = |line: &&str| line.trim().is_empty();
    starts.zip(ends).all(|(start, end)| {
        let mut between: Vec<_> = other[start..end.max(start)]
            .split('\n')
            .skip_while(is_blank)
            .collect();
        while between.pop_if(|line| is_blank(line)).is_some() {}
        between
            .into_iter()
            .all(|wanted| lines.any(|line| line == wanted))
    })
}

fn table_ranges(layout: &Layout<'_>, table: &str) -> Vec<Range<usize>> {
    let table = layout.root.get(table);
    table
        .map(|node| ranges_of(layout, node))
        .unwrap_or_default()
}

/// The stretches of text that are a table's, with the comments that touch them.
pub fn ranges_of(layout: &Layout<'_>, node: &Node) -> Vec<Range<usize>> {
    layout
        .runs(node)
        .into_iter()
        .map(|run| run.start..past_trailing_comments(layout.text, run.end))
        .collect()
}
