//! Decides who owns each comment line between two statements. Every edit that adds, moves or removes asks here.
//!
//! ```text
//! # ---- MCP services ----     the list's: a title or a divider stays where it is
//! # Forecasts                  the heading of `weather`
//! [[mcp.servers]]
//! name = "weather"
//! # args = []                  closes `weather`
//! # [[mcp.servers]]            nobody's: a commented-out entry stays where it is
//! # name = "old"
//! ```
//!
//! A comment that touches no entry is nobody's. Prose that touches two closes the upper one, unless it names the
//! lower one. In a list whose entries all have a heading it is taken for the lower one's. That is a guess, good
//! enough for a move but not for a removal.

use std::ops::Range;

use super::comment::Comment;
use super::lines::{follows_blank_line, is_blank_line, line_end, past_trailing_comments};

/// An entry of a list, or one stretch of an entry whose sub-tables stand apart from it.
pub struct Stretch<'t> {
    /// Its position in the list.
    pub entry: usize,
    pub name: &'t str,
    /// The keys in its header. `None` for an entry of an inline array.
    pub table: Option<Vec<&'t str>>,
    /// It is a sub-table, so the comment that closes it may be about the entry around it.
    pub is_inside_entry: bool,
    /// Its whole lines, from the first statement to the last.
    pub body: Range<usize>,
    /// The body, with the comment and blank lines on both sides.
    pub room: Range<usize>,
}

pub struct Owned {
    pub entry: usize,
    pub body: Range<usize>,
    /// The body with its heading and its closing comment: what a move takes.
    pub whole: Range<usize>,
    /// The same without comments that may be another's: what a removal takes.
    pub certain: Range<usize>,
}

/// What each stretch owns. `stretches` are those of one list, in the order of the text.
pub fn assign(text: &str, stretches: &[Stretch<'_>]) -> Vec<Owned> {
    let style = Style::of(text, stretches);
    let mut assigned: Vec<Owned> = Vec::new();
    for (index, stretch) in stretches.iter().enumerate() {
        let floor = assigned
            .last()
            .map_or(0, |above| above.whole.end)
            .max(stretch.room.start);
        let below = stretches
            .get(index + 1)
            .filter(|below| below.body.start == stretch.room.end);
        let heading = heading(text, stretch, floor, index == 0, &style);
        let closing = closing(text, stretch, below, style.all_have_headings);
        assigned.push(Owned {
            entry: stretch.entry,
            body: stretch.body.clone(),
            whole: heading.likely..closing.likely,
            certain: heading.certain..closing.certain,
        });
    }
    assigned
}

/// Past the comments that close a statement which is in no list. `below` is the gap under it.
pub fn closing_end(text: &str, below: Range<usize>) -> usize {
    let body = below.start..below.start;
    let stretch = Stretch {
        entry: 0,
        name: "",
        table: Some(Vec::new()),
        is_inside_entry: false,
        body,
        room: below,
    };
    let end = closing(text, &stretch, None, false).likely;
    past_trailing_comments(text, end)
}

/// The start of the prose above a plain value or a `key = value`, which moves with it.
pub fn value_heading(text: &str, above: Range<usize>) -> usize {
    Comment::trailing_prose(text, above.clone())
        .first()
        .map_or(above.end, |first| first.line.start)
}

/// What goes when a plain value or a `key = value` is removed. The prose above it may be about the values below
/// too, or about the whole table if it comes first. So it goes only if it names the value, or can be neither.
pub fn value_removal(
    text: &str,
    name: &str,
    lines: Range<usize>,
    floor: usize,
    is_first: bool,
) -> Range<usize> {
    let prose = Comment::trailing_prose(text, floor..lines.start);
    let next_line = text[lines.end..line_end(text, lines.end)].trim();
    let heads_others =
        is_first || !(next_line.is_empty() || next_line.starts_with(['#', '[', ']', '}']));
    let is_own = !heads_others || prose.iter().any(|comment| comment.names(name));
    prose
        .first()
        .filter(|_| is_own)
        .map_or(lines.start, |first| first.line.start)..lines.end
}

/// How far from the body the entry's comments reach, on one side.
struct Reach {
    likely: usize,
    certain: usize,
}

/// What the entries of a list have in common.
struct Style {
    is_single: bool,
    all_have_headings: bool,
    all_are_ruled: bool,
}

impl Style {
    fn of(text: &str, stretches: &[Stretch<'_>]) -> Self {
        let prose = |stretch: &Stretch<'_>| {
            Comment::trailing_prose(text, stretch.room.start..stretch.body.start)
        };
        let is_single = stretches.iter().all(|stretch| stretch.entry == 0);
        let is_ruled = |(index, stretch)| {
            below_title(&prose(stretch), stretch, index == 0)
                .iter()
                .any(Comment::is_ruled)
        };
        Self {
            is_single,
            all_have_headings: stretches.iter().all(|stretch| !prose(stretch).is_empty()),
            all_are_ruled: !is_single && stretches.iter().enumerate().all(is_ruled),
        }
    }
}

fn heading(
    text: &str,
    stretch: &Stretch<'_>,
    floor: usize,
    is_first: bool,
    style: &Style,
) -> Reach {
    let prose = Comment::trailing_prose(text, floor..stretch.body.start);
    let mut own = below_title(&prose, stretch, is_first);
    if !style.all_are_ruled {
        own = below_divider(own, stretch.name);
    }
    let Some(first) = own.first() else {
        return Reach {
            likely: stretch.body.start,
            certain: stretch.body.start,
        };
    };

    let is_inline = stretch.table.is_none();
    let is_named = own.iter().any(|comment| comment.names(stretch.name));
    let may_close_another =
        !(follows_blank_line(text, prose[0].line.start) || is_inline && style.all_have_headings);
    let may_be_title = is_first && !style.is_single && !style.all_have_headings;
    let is_certain = is_named || !(may_close_another || may_be_title);
    Reach {
        likely: first.line.start,
        certain: if is_certain {
            first.line.start
        } else {
            stretch.body.start
        },
    }
}

/// Leaves out the lines at the top of a list that speak of the list and not of its first entry.
fn below_title<'c, 't>(
    prose: &'c [Comment<'t>],
    stretch: &Stretch<'_>,
    is_first: bool,
) -> &'c [Comment<'t>] {
    if !is_first || stretch.is_inside_entry {
        return prose;
    }
    let mut unnamed = prose
        .iter()
        .take_while(|comment| !comment.names(stretch.name));
    let Some(title) = unnamed.position(Comment::speaks_of_a_list) else {
        return prose;
    };
    let is_underlined = prose.get(title + 1).is_some_and(Comment::is_bare_rule);
    &prose[title + 1 + usize::from(is_underlined)..]
}

/// Leaves out everything down to the last ruled line, unless that part names this entry.
fn below_divider<'c, 't>(prose: &'c [Comment<'t>], name: &str) -> &'c [Comment<'t>] {
    let length = prose
        .iter()
        .rposition(Comment::is_ruled)
        .map_or(0, |last| last + 1);
    let (divider, rest) = prose.split_at(length);
    if divider.iter().any(|comment| comment.names(name)) {
        prose
    } else {
        rest
    }
}

fn closing(
    text: &str,
    stretch: &Stretch<'_>,
    below: Option<&Stretch<'_>>,
    all_have_headings: bool,
) -> Reach {
    let comments = Comment::leading(text, stretch.body.end..stretch.room.end);
    let end_of = |count: usize| {
        comments[..count]
            .last()
            .map_or(stretch.body.end, |last| last.line.end)
    };
    let end = end_of(comments.len());
    let touches_next = !is_blank_line(text, end) && !text[end..].trim_start().starts_with(']');
    let below = below.filter(|_| touches_next);

    let starts_another = |comment: &Comment<'_>| match &stretch.table {
        Some(table) if comment.is_toml() => comment.is_header_outside(table),
        None if comment.is_toml() => true,
        _ if comment.is_ruled() && !comment.names(stretch.name) => true,
        _ => below.is_some_and(|below| comment.names(below.name)),
    };
    let count = comments
        .iter()
        .position(starts_another)
        .unwrap_or(comments.len());
    let is_plainly_own = |comment: &Comment<'_>| comment.is_toml() || comment.names(stretch.name);
    let plain_count = comments[..count]
        .iter()
        .rposition(is_plainly_own)
        .map_or(0, |last| last + 1);
    let plain_end = end_of(plain_count);

    if count < comments.len() {
        return Reach {
            likely: plain_end,
            certain: plain_end,
        };
    }
    let closes_it = below.is_some_and(|below| below.table.is_some()) && !all_have_headings;
    if !touches_next || closes_it {
        return Reach {
            likely: end,
            certain: if stretch.is_inside_entry {
                plain_end
            } else {
                end
            },
        };
    }
    // Prose that names this entry may run on over more lines, and a move must not tear it.
    let runs_on = below.is_some()
        && comments[..plain_count]
            .last()
            .is_some_and(|last| !last.is_toml());
    Reach {
        likely: if runs_on { end } else { plain_end },
        certain: plain_end,
    }
}
