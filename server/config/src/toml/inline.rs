//! Edits between `[ ]` or `{ }`, on one line or over several.

use std::ops::Range;

use super::lines::{indent_at, line_end, line_start, skip_trivia};
use super::owners::Owned;
use super::{Kind, Node, Splice, owners};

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
    lines: Range<usize>,
    /// Its lines with the comments that it owns.
    whole: Range<usize>,
    /// The end of the member before it, or of the bracket.
    floor: usize,
    /// From the comma, or the body, to the end of the line, without its newline.
    tail: Range<usize>,
}

impl<'t> Container<'t> {
    pub fn new(text: &'t str, node: &Node) -> Self {
        let inside = node.span.start + 1..node.span.end - 1;
        let mut floor = inside.start;
        let members = node.own_values().into_iter().map(|value| {
            let body = skip_trivia(text, floor)..value.span.end;
            let comma =
                Some(skip_trivia(text, body.end)).filter(|&next| text[next..].starts_with(','));
            let after = comma.map_or(body.end, |comma| comma + 1);
            let alone = Alone::find(text, &body, floor, after);
            floor = after;
            Member { body, comma, alone }
        });
        Self {
            text,
            members: members.collect(),
            inside,
            is_table: node.kind == Kind::InlineTable,
        }
    }

    /// Gives the entries of an array the comments that were found to be theirs.
    pub fn with_owners(mut self, entries: &[Vec<Owned>]) -> Self {
        for (index, member) in self.members.iter_mut().enumerate() {
            if let Some(alone) = &mut member.alone
                && let Some(owned) = entries.get(index).and_then(|owned| owned.first())
            {
                alone.whole = owned.whole.clone();
            }
        }
        self
    }

    /// A member's whole lines, if it shares them with no other.
    pub fn own_lines(&self, index: usize) -> Option<Range<usize>> {
        self.members[index]
            .alone
            .as_ref()
            .map(|alone| alone.lines.clone())
    }

    /// A member that has its own lines, with the comment and blank lines on both sides.
    pub fn room_around(&self, index: usize) -> Range<usize> {
        let member = &self.members[index];
        let start = member
            .alone
            .as_ref()
            .map_or(member.body.start, |alone| line_end(self.text, alone.floor));
        let next = self
            .members
            .get(index + 1)
            .map_or(self.inside.end, |next| next.body.start);
        start..line_start(self.text, next)
    }

    pub fn len(&self) -> usize {
        self.members.len()
    }

    pub fn position_of(&self, value: &Node) -> Option<usize> {
        self.members
            .iter()
            .position(|member| member.body.end == value.span.end)
    }

    pub fn insert(&self, index: usize, bodies: &[String], newline: &str) -> Vec<Splice> {
        let at = |position: usize, text: String| (position..position, text);
        let joined = bodies.join(", ");
        let Some(neighbour) = self.members.get(index).or(self.members.last()) else {
            return vec![match (
                self.is_table,
                self.text[self.inside.clone()].trim().is_empty(),
            ) {
                (true, true) => (self.inside.clone(), format!(" {joined} ")),
                _ => at(self.inside.start, joined),
            }];
        };
        let indent = indent_at(self.text, neighbour.body.start);
        let lines = format!("{indent}{}", bodies.join(&format!(",{newline}{indent}")));
        match (&neighbour.alone, index < self.len(), neighbour.comma) {
            (None, true, _) => vec![at(neighbour.body.start, format!("{joined}, "))],
            (None, false, _) => vec![at(neighbour.body.end, format!(", {joined}"))],
            (Some(alone), true, _) => vec![at(alone.whole.start, format!("{lines},{newline}"))],
            (Some(alone), false, Some(_)) => {
                vec![at(alone.whole.end, format!("{lines},{newline}"))]
            }
            //  "a" # why   ->   "a", # why
            //                   "b"
            (Some(alone), false, None) => {
                vec![
                    at(neighbour.body.end, ",".into()),
                    at(alone.whole.end, lines + newline),
                ]
            }
        }
    }

    /// Removes a member that is not an entry on its own lines. Those are `List::remove`'s.
    pub fn remove(&self, index: usize, name: &str) -> Vec<Splice> {
        let cut = |range: Range<usize>| (range, String::new());
        let blank =
            |range: Range<usize>| self.text[range].bytes().all(|byte| b" \t,".contains(&byte));
        let member = &self.members[index];
        let previous = index.checked_sub(1).map(|previous| &self.members[previous]);
        let body = member.body.clone();

        let mut cuts = match (&member.alone, previous, self.members.get(index + 1)) {
            (Some(alone), ..) => {
                vec![cut(owners::value_removal(
                    self.text,
                    name,
                    alone.lines.clone(),
                    alone.floor,
                    index == 0,
                ))]
            }
            (_, _, Some(next)) if blank(body.end..next.body.start) => {
                return vec![cut(body.start..next.body.start)];
            }
            (_, Some(previous), _) if blank(previous.body.end..body.start) => {
                return vec![cut(previous.body.end..body.end)];
            }
            (_, None, None)
                if blank(self.inside.start..body.start) && blank(body.end..self.inside.end) =>
            {
                return vec![cut(self.inside.clone())];
            }
            _ => std::iter::once(body)
                .chain(member.comma.map(|comma| comma..comma + 1))
                .map(cut)
                .collect(),
        };
        cuts.extend(self.spare_comma(index));
        cuts
    }

    /// When the last member goes and had no comma, the one that is last now loses its own.
    pub fn spare_comma(&self, removed: usize) -> Option<Splice> {
        let comma = self.members[removed.checked_sub(1)?].comma?;
        self.members[removed]
            .comma
            .is_none()
            .then(|| (comma..comma + 1, String::new()))
    }

    /// `order[slot]` is the member that goes there. Commas stay; comments move if every member has its own lines.
    pub fn reorder(&self, order: &[usize]) -> Vec<Splice> {
        let all_alone = self.members.iter().all(|member| member.alone.is_some());
        let parts = |member: &Member| match &member.alone {
            Some(alone) if all_alone => {
                let heading = alone.whole.start..alone.lines.start;
                let closing = alone.lines.end..alone.whole.end;
                vec![heading, member.body.clone(), alone.tail.clone(), closing]
            }
            _ => vec![member.body.clone()],
        };
        let pairs = self
            .members
            .iter()
            .zip(order)
            .map(|(slot, &moved)| (parts(slot), parts(&self.members[moved])));
        let parts = pairs.flat_map(|(slots, moved)| slots.into_iter().zip(moved));
        parts
            .map(|(slot, moved)| (slot, self.text[moved].to_owned()))
            .collect()
    }
}

impl Alone {
    fn find(text: &str, body: &Range<usize>, floor: usize, after: usize) -> Option<Self> {
        // Checked first and on the gap alone: MaiBot writes hundreds of members on one line.
        let (_, indent) = text[floor..body.start].rsplit_once('\n')?;
        let start = line_start(text, body.start);
        let end = line_end(text, after);
        let tail = text[after..end].trim_end_matches(['\r', '\n']);
        let ends_line = tail.trim().is_empty() || tail.trim_start().starts_with('#');
        (indent.trim().is_empty() && ends_line && !text[body.end..after].contains('\n')).then(
            || Self {
                lines: start..end,
                whole: owners::value_heading(text, floor..start)..end,
                floor,
                tail: after..after + tail.len(),
            },
        )
    }
}
