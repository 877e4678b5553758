//! Positions of lines, blanks and comments.

use std::ops::Range;

use super::BOM;

pub fn line_start(text: &str, position: usize) -> usize {
    let first = if text.starts_with(BOM) { BOM.len() } else { 0 };
    text[..position]
        .rfind('\n')
        .map_or(first, |newline| newline + 1)
}

/// Just past the line's newline.
pub fn line_end(text: &str, position: usize) -> usize {
    text[position..]
        .find('\n')
        .map_or(text.len(), |newline| position + newline + 1)
}

pub fn indent_at(text: &str, position: usize) -> &str {
    let line = &text[line_start(text, position)..];
    &line[..line.len() - line.trim_start_matches([' ', '\t']).len()]
}

/// The start of the comment lines that touch the line at `start` from above, but not before `floor`.
pub fn comments_above(text: &str, mut start: usize, floor: usize) -> usize {
    while start > floor {
        let above = line_start(text, start - 1);
        if above < floor || !is_comment(&text[above..start]) {
            break;
        }
        start = above;
    }
    start
}

/// Past the comment lines that follow `end`, unless they introduce whatever comes next.
pub fn past_trailing_comments(text: &str, end: usize) -> usize {
    let length: usize = text[end..]
        .split_inclusive('\n')
        .take_while(|line| is_comment(line))
        .map(str::len)
        .sum();
    if is_blank_line(text, end + length) {
        end + length
    } else {
        end
    }
}

/// Widens whole lines over one of the blank lines around them, so that removing them leaves no double gap.
pub fn with_separator(text: &str, lines: Range<usize>) -> Range<usize> {
    let ends_array = text[lines.end..]
        .trim_start_matches([' ', '\t'])
        .starts_with(']');
    if !is_blank_line(text, lines.end) && !ends_array {
        return lines;
    }
    match lines
        .start
        .checked_sub(1)
        .map(|newline| line_start(text, newline))
    {
        Some(above) if is_blank_line(text, above) => above..lines.end,
        Some(_) => lines,
        None => lines.start..line_end(text, lines.end),
    }
}

/// Past white space, line ends and comments.
pub fn skip_trivia(text: &str, mut position: usize) -> usize {
    loop {
        position = text.len()
            - text[position..]
                .trim_start_matches([' ', '\t', '\r', '\n'])
                .len();
        if !text[position..].starts_with('#') {
            return position;
        }
        position = line_end(text, position);
    }
}

/// True at the end of the text too.
pub fn is_blank_line(text: &str, start: usize) -> bool {
    text[start..line_end(text, start)].trim().is_empty()
}

/// True at the start of the text too.
pub fn follows_blank_line(text: &str, start: usize) -> bool {
    start == 0 || is_blank_line(text, line_start(text, start - 1))
}

pub fn is_comment(line: &str) -> bool {
    line.trim_start().starts_with('#')
}
