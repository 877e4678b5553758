//! The entries of an array, or the tables under one parent, each with its comments.

use super::inline::Container;
use super::lines::{follows_blank_line, is_blank_line, line_start, with_separator};
use super::owners::{self, Owned, Stretch};
use super::{Kind, Layout, Node, Splice, Step, render, spliced};

/// Whether a removed entry's heading goes with it.
#[derive(Clone, Copy, PartialEq)]
pub enum Heading {
    Remove,
    Keep,
}

/// How many bytes of comments an entry has above and below itself.
#[derive(Clone, Copy, Default)]
pub struct Margins {
    heading: usize,
    closing: usize,
}

pub struct List<'t> {
    text: &'t str,
    /// For each child of the node, its stretches. A `key = value` or a plain item has none.
    pub entries: Vec<Vec<Owned>>,
    is_inside_entry: bool,
}

impl<'t> List<'t> {
    /// The children of the node at `path`.
    pub fn at(layout: &Layout<'t>, path: &[Step]) -> Option<Self> {
        let node = *layout.trail(path).get(path.len())?;
        let is_inside_entry =
            !node.is_array() && path.iter().any(|step| matches!(step, Step::Index(_)));
        let mut stretches = match node.kind {
            Kind::Array => inline_stretches(layout.text, node),
            _ => section_stretches(layout, node, path, is_inside_entry),
        };
        stretches.sort_by_key(|stretch| stretch.body.start);
        let mut entries: Vec<Vec<Owned>> = node.children.iter().map(|_| Vec::new()).collect();
        for owned in owners::assign(layout.text, &stretches) {
            entries[owned.entry].push(owned);
        }
        Some(Self {
            text: layout.text,
            entries,
            is_inside_entry,
        })
    }

    pub fn stretches(&self, index: usize) -> &[Owned] {
        self.entries.get(index).map_or(&[], Vec::as_slice)
    }

    /// Past the closing comment of an entry.
    pub fn end_of(&self, index: usize) -> Option<usize> {
        self.stretches(index).last().map(|last| last.whole.end)
    }

    pub fn margins(&self) -> Vec<Margins> {
        let margins = |stretches: &Vec<Owned>| Margins {
            heading: stretches
                .first()
                .map_or(0, |first| first.body.start - first.whole.start),
            closing: stretches
                .last()
                .map_or(0, |last| last.whole.end - last.body.end),
        };
        self.entries.iter().map(margins).collect()
    }

    /// The margins of the entries that a removal leaves.
    pub fn margins_without(&self, index: usize) -> Vec<Margins> {
        let mut margins = self.margins();
        // A heading that stays because it may close the entry above goes on touching that entry.
        if let Some(first) = self.stretches(index).first()
            && let Some(above) =
                (0..self.entries.len()).find(|&other| self.end_of(other) == Some(first.whole.start))
        {
            margins[above].closing += first.certain.start - first.whole.start;
        }
        margins.remove(index);
        margins
    }

    pub fn remove(&self, index: usize, heading: Heading, newline: &str) -> Vec<Splice> {
        self.stretches(index)
            .iter()
            .map(|owned| self.cut(owned, heading, newline))
            .collect()
    }

    /// `order[slot]` is the `[[entry]]` that goes there.
    pub fn reorder(&self, order: &[usize], newline: &str) -> Vec<Splice> {
        let mut splices = Vec::new();
        for (slot, &moved) in order
            .iter()
            .enumerate()
            .filter(|(slot, moved)| slot != *moved)
        {
            // Sub-tables that stand apart travel with their entry, or its token would land under another.
            let texts: Vec<_> = self
                .stretches(moved)
                .iter()
                .map(|owned| &self.text[owned.whole.clone()])
                .collect();
            let mut entry = texts.join(newline);
            for owned in self.stretches(slot) {
                splices.push((owned.whole.clone(), std::mem::take(&mut entry)));
            }
        }
        splices
    }

    /// The text with a blank line wherever an edit has put a comment where it would be read as another's.
    pub fn fenced(&self, intended: &[Margins], newline: &str) -> String {
        let mut fences = Vec::new();
        for (stretches, intended) in self.entries.iter().zip(intended) {
            if let Some(first) = stretches.first() {
                let start = first.body.start.saturating_sub(intended.heading);
                fences.extend((start != first.whole.start).then_some(start));
            }
            if let Some(last) = stretches.last() {
                let end = last.body.end + intended.closing;
                fences.extend((end != last.whole.end).then_some(end));
            }
        }
        fences.dedup();
        fences.retain(|&at| !follows_blank_line(self.text, at) && !is_blank_line(self.text, at));
        spliced(
            self.text,
            fences
                .into_iter()
                .map(|at| (at..at, newline.to_owned()))
                .collect(),
        )
    }

    fn cut(&self, owned: &Owned, heading: Heading, newline: &str) -> Splice {
        let start = if heading == Heading::Keep {
            owned.body.start
        } else {
            owned.certain.start
        };
        let end = owned.certain.end;
        if start > owned.whole.start {
            // The heading that stays must not come to head whatever is next.
            let gap = if is_blank_line(self.text, end) {
                ""
            } else {
                newline
            };
            return (start..end, gap.to_owned());
        }
        if self.is_inside_entry && end < owned.whole.end && follows_blank_line(self.text, start) {
            // The comment that stays goes on closing the entry around this sub-table.
            return (line_start(self.text, start - 1)..end, String::new());
        }
        (with_separator(self.text, start..end), String::new())
    }
}

fn section_stretches<'n>(
    layout: &Layout<'_>,
    parent: &'n Node,
    path: &'n [Step],
    is_inside_entry: bool,
) -> Vec<Stretch<'n>> {
    let mut stretches = Vec::new();
    for (entry, child) in parent
        .children
        .iter()
        .enumerate()
        .filter(|(_, child)| child.has_header())
    {
        let mut table = render::keys(path);
        if !parent.is_array() {
            table.push(&child.key);
        }
        for body in layout.bodies(child) {
            let room = layout.room_around(&body);
            let table = Some(table.clone());
            stretches.push(Stretch {
                entry,
                name: child.name(),
                table,
                is_inside_entry,
                body,
                room,
            });
        }
    }
    stretches
}

fn inline_stretches<'n>(text: &str, array: &'n Node) -> Vec<Stretch<'n>> {
    let container = Container::new(text, array);
    let tables = array
        .children
        .iter()
        .enumerate()
        .filter(|(_, child)| child.kind == Kind::InlineTable);
    let stretch = |(entry, child): (usize, &'n Node)| {
        let body = container.own_lines(entry)?;
        let room = container.room_around(entry);
        Some(Stretch {
            entry,
            name: child.name(),
            table: None,
            is_inside_entry: false,
            body,
            room,
        })
    };
    tables.filter_map(stretch).collect()
}
