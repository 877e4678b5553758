//! Edits between `[ ]` or `{ }`, on one line or over several.

use std::ops::Range;

use super::lines::{comments_above, indent_at, line_end, line_start, skip_trivia};
use super::{Kind, Node, Splice};

pub struct Container<'t> {
    text: &'t str,
    inside: Range<usize>,
    is_table: bool,
    members: Vec<Member>,
}

struct Member {
    /// The item, or `key = value`.
    body: Range<usize>,
    comma: Option<usize>,
    /// Set when no other member shares its lines.
    alone: Option<Alone>,
}

struct Alone {
    comments_above: Range<usize>,
    /// From the comma, or the body, to the end of the line, without its newline.
    tail: Range<usize>,
    end: usize,
}

impl<'t> Container<'t> {
    pub fn new(text: &'t str, node: &Node) -> Self {
        let inside = node.span.start + 1..node.span.end - 1;
        let mut floor = inside.start;
        let members = node.own_values().into_iter().map(|value| {
            let body = skip_trivia(text, floor)..value.span.end;
            let comma = Some(skip_trivia(text, body.end)).filter(|&next| text[next..].starts_with(','));
            let after = comma.map_or(body.end, |comma| comma + 1);
            let alone = Alone::find(text, &body, floor, after);
            floor = after;
            Member { body, comma, alone }
        });
        Self { text, members: members.collect(), inside, is_table: node.kind == Kind::InlineTable }
    }

    pub fn len(&self) -> usize {
        self.members.len()
    }

    pub fn position_of(&self, value: &Node) -> Option<usize> {
        self.members.iter().position(|member| member.body.end == value.span.end)
    }

    pub fn insert(&self, index: usize, bodies: &[String], newline: &str) -> Vec<Splice> {
        let at = |position: usize, text: String| (position..position, text);
        let joined = bodies.join(", ");
        let Some(neighbour) = self.members.get(index).or(self.members.last()) else {
            return vec![match (self.is_table, self.text[self.inside.clone()].trim().is_empty()) {
                (true, true) => (self.inside.clone(), format!(" {joined} ")),
                _ => at(self.inside.start, joined),
            }];
        };
        let indent = indent_at(self.text, neighbour.body.start);
        let lines = format!("{indent}{}", bodies.join(&format!(",{newline}{indent}")));
        match (&neighbour.alone, index < self.len(), neighbour.comma) {
            (None, true, _) => vec![at(neighbour.body.start, format!("{joined}, "))],
            (None, false, _) => vec![at(neighbour.body.end, format!(", {joined}"))],
            (Some(alone), true, _) => vec![at(alone.comments_above.start, format!("{lines},{newline}"))],
            (Some(alone), false, Some(_)) => vec![at(alone.end, format!("{lines},{newline}"))],
            //  "a" # why   ->   "a", # why
            //                   "b"
            (Some(alone), false, None) => vec![at(neighbour.body.end, ",".into()), at(alone.end, lines + newline)],
        }
    }

    pub fn remove(&self, index: usize) -> Vec<Splice> {
        let cut = |range: Range<usize>| (range, String::new());
        let blank = |range: Range<usize>| self.text[range].bytes().all(|byte| b" \t,".contains(&byte));
        let member = &self.members[index];
        let previous = index.checked_sub(1).map(|previous| &self.members[previous]);
        let body = member.body.clone();

        let mut cuts = match (&member.alone, previous, self.members.get(index + 1)) {
            (Some(alone), ..) => {
                // A table's heading goes with it; a comment above a plain value may be about those below too.
                let is_entry = self.text[body.start..].starts_with('{');
                vec![cut(if is_entry { alone.comments_above.start } else { alone.comments_above.end }..alone.end)]
            }
            (_, _, Some(next)) if blank(body.end..next.body.start) => return vec![cut(body.start..next.body.start)],
            (_, Some(previous), _) if blank(previous.body.end..body.start) => {
                return vec![cut(previous.body.end..body.end)];
            }
            (_, None, None) if blank(self.inside.start..body.start) && blank(body.end..self.inside.end) => {
                return vec![cut(self.inside.clone())];
            }
            _ => std::iter::once(body).chain(member.comma.map(|comma| comma..comma + 1)).map(cut).collect(),
        };
        // The last member had no comma, so the one that is last now loses its own.
        if let (None, Some(comma)) = (member.comma, previous.and_then(|previous| previous.comma)) {
            cuts.push(cut(comma..comma + 1));
        }
        cuts
    }

    /// `order[slot]` is the member that goes there. Commas stay; comments move if every member has its own lines.
    pub fn reorder(&self, order: &[usize]) -> Vec<Splice> {
        let all_alone = self.members.iter().all(|member| member.alone.is_some());
        let parts = |member: &Member| match &member.alone {
            Some(alone) if all_alone => vec![alone.comments_above.clone(), member.body.clone(), alone.tail.clone()],
            _ => vec![member.body.clone()],
        };
        let pairs = self.members.iter().zip(order).map(|(slot, &moved)| (parts(slot), parts(&self.members[moved])));
        let parts = pairs.flat_map(|(slots, moved)| slots.into_iter().zip(moved));
        parts.map(|(slot, moved)| (slot, self.text[moved].to_owned())).collect()
    }
}

impl Alone {
    fn find(text: &str, body: &Range<usize>, floor: usize, after: usize) -> Option<Self> {
        // Checked first and on the gap alone: MaiBot writes hundreds of members on one line.
        let (_, indent) = text[floor..body.start].rsplit_once('\n')?;
        let (start, end) = (line_start(text, body.start), line_end(text, after));
        let tail = text[after..end].trim_end_matches(['\r', '\n']);
        let ends_line = tail.trim().is_empty() || tail.trim_start().starts_with('#');
        (indent.trim().is_empty() && ends_line && !text[body.end..after].contains('\n')).then(|| Self {
            comments_above: comments_above(text, start, floor)..start,
            tail: after..after + tail.len(),
            end,
        })
    }
}
