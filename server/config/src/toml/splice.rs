//! Turns one edit into splices, in the shape that the text already has.

use std::ops::Range;

use serde_json::{Map, Value};

use super::inline::Container;
use super::lines::indent_at;
use super::list::{Heading, List, Margins};
use super::{
    Edit, Kind, Layout, Node, Path, Refused, Splice, Step, owners, rename, render, spliced,
};

/// `text` has no BOM and ends with a newline.
pub fn apply(text: String, edit: &Edit, newline: &str) -> Result<String, Refused> {
    let editor = Editor {
        layout: Layout::parse(&text).map_err(|_| Refused)?,
        newline,
    };
    match editor.plan(edit).ok_or(Refused)? {
        Plan::Splices(splices) => Ok(spliced(&text, splices)),
        Plan::Steps(first, then) => then.iter().try_fold(spliced(&text, first), |text, edit| {
            apply(text, edit, newline)
        }),
        Plan::InList {
            splices,
            list,
            margins,
        } => {
            let edited = spliced(&text, splices);
            let layout = Layout::parse(&edited).map_err(|_| Refused)?;
            let fenced = List::at(&layout, &list.0).map(|list| list.fenced(&margins, newline));
            Ok(fenced.unwrap_or(edited))
        }
    }
}

enum Plan {
    Splices(Vec<Splice>),
    /// Some splices, and edits that finish the job on the result.
    Steps(Vec<Splice>, Vec<Edit>),
    /// Splices after which the entries of a list must own just these comments.
    InList {
        splices: Vec<Splice>,
        list: Path,
        margins: Vec<Margins>,
    },
}

struct Editor<'t> {
    layout: Layout<'t>,
    newline: &'t str,
}

impl Editor<'_> {
    fn plan(&self, edit: &Edit) -> Option<Plan> {
        match edit {
            Edit::Set(path, value) => self.set(path, value),
            Edit::Extend(path, members) => self.extend(path, members),
            Edit::Remove(path) => self.remove(path, Heading::Remove),
            Edit::RemoveKeepingHeading(path) => self.remove(path, Heading::Keep),
            Edit::Insert(path, index, values) => self.insert(path, *index, values),
            Edit::Move { array, from, to } => self.reorder(array, *from, *to),
            Edit::Rename(path, name) => self.rename(path, name),
        }
    }

    fn find(&self, path: &Path) -> Option<&Node> {
        self.layout.trail(&path.0).get(path.0.len()).copied()
    }

    fn set(&self, path: &Path, value: &Value) -> Option<Plan> {
        Some(match self.find(path) {
            Some(node) if node.is_value() => {
                let old = &self.layout.text[node.span.clone()];
                Plan::Splices(vec![(node.span.clone(), render::value_like(value, old))])
            }
            Some(_) => Plan::Steps(
                vec![],
                vec![
                    Edit::Remove(path.clone()),
                    Edit::Set(path.clone(), value.clone()),
                ],
            ),
            None => Plan::Splices(self.add(&path.0, value)?),
        })
    }

    fn extend(&self, path: &Path, members: &Map<String, Value>) -> Option<Plan> {
        let trail = self.layout.trail(&path.0);
        let section = |(key, value): (&String, &Value)| {
            Some(render::section(
                &path.key(key).0,
                value.as_object()?,
                false,
                self.newline,
            ))
        };
        Some(
            match members
                .iter()
                .map(section)
                .collect::<Option<Vec<_>>>()
                .filter(|_| self.prefers_sections(&trail))
            {
                Some(sections) => {
                    let parent = &path.0[..trail.len() - 1];
                    Plan::Splices(vec![self.place_section(
                        parent,
                        sections.join(self.newline),
                        false,
                    )?])
                }
                None => Plan::Steps(
                    vec![],
                    members
                        .iter()
                        .map(|(key, value)| Edit::Set(path.key(key), value.clone()))
                        .collect(),
                ),
            },
        )
    }

    /// Adds a key that does not exist yet, with any tables that lead to it.
    fn add(&self, path: &[Step], value: &Value) -> Option<Vec<Splice>> {
        let trail = self.layout.trail(path);
        let (depth, parent) = (trail.len() - 1, *trail.last()?);
        let missing = render::keys(&path[depth..]);
        if missing.len() != path.len() - depth || parent.is_array() {
            return None;
        }

        if self.prefers_sections(&trail) && (missing.len() > 1 || value.is_object())
            || parent.kind == Kind::Implicit
        {
            let (header, table) = match value {
                Value::Object(table) => (path, table.clone()),
                _ => (
                    path.split_last()?.1,
                    Map::from_iter([((*missing.last()?).to_owned(), value.clone())]),
                ),
            };
            let section = render::section(header, &table, false, self.newline);
            return Some(vec![self.place_section(
                &path[..depth],
                section,
                header.len() == depth,
            )?]);
        }

        // In `a.b = 1`, a new key of `a` is written `a.c = 2`, in the table that holds that line.
        let holder = trail.iter().rposition(|node| node.kind != Kind::Dotted)?;
        let nested = missing[1..].iter().rev().fold(
            value.clone(),
            |value, &key| serde_json::json!({ key: value }),
        );
        let pair = render::pair(&render::keys(&path[holder..=depth]), &nested);
        let text = self.layout.text;
        if trail[holder].kind == Kind::InlineTable {
            let container = Container::new(text, trail[holder]);
            return Some(container.insert(container.len(), &[pair], self.newline));
        }
        let above = parent
            .own_values()
            .last()
            .copied()
            .or((depth > 0).then_some(parent));
        let (end, indent) = above.map_or((0, ""), |node| {
            (node.lines(text).end, indent_at(text, node.span.start))
        });
        Some(vec![(end..end, format!("{indent}{pair}{}", self.newline))])
    }

    /// New tables get a header, but inside an `[[entry]]` only if it has others that do.
    fn prefers_sections(&self, trail: &[&Node]) -> bool {
        let in_entry = trail.iter().any(|node| node.kind == Kind::Sections);
        let has_sections = trail
            .last()
            .is_some_and(|node| node.children.iter().any(|c| c.kind == Kind::Section));
        trail
            .iter()
            .all(|node| !node.is_value() && node.kind != Kind::Dotted)
            && (!in_entry || has_sections)
    }

    /// Puts a section after the parent's others, yet never between `[[entries]]`. The parent's own comes first.
    fn place_section(&self, path: &[Step], section: String, is_parent: bool) -> Option<Splice> {
        if path.is_empty() {
            return Some(self.after(self.layout.text.len(), section));
        }
        let parent = *self.layout.trail(path).last()?;
        let list = List::at(&self.layout, path)?;
        let plain = parent
            .children
            .iter()
            .enumerate()
            .filter(|(_, child)| child.kind != Kind::Sections);
        let ends =
            plain.filter_map(|(index, child)| list.end_of(index).or_else(|| self.end_of(child)));
        let own = (parent.kind == Kind::Section)
            .then(|| self.past_closing(parent.lines(self.layout.text)));
        Some(match ends.chain(own).max() {
            Some(end) if !is_parent => self.after(end, section),
            _ => {
                let run = self.layout.runs(parent).into_iter().next()?;
                let gap = self.layout.room_around(&run).start;
                let floor = if gap == 0 {
                    0
                } else {
                    self.past_closing(gap..gap)
                };
                self.before(run.start.max(floor), section)
            }
        })
    }

    /// Past a node's last statement and the comments that close it.
    fn end_of(&self, node: &Node) -> Option<usize> {
        self.layout
            .bodies(node)
            .pop()
            .map(|body| self.past_closing(body))
    }

    fn past_closing(&self, lines: Range<usize>) -> usize {
        owners::closing_end(
            self.layout.text,
            lines.end..self.layout.room_around(&lines).end,
        )
    }

    fn after(&self, end: usize, sections: String) -> Splice {
        let gap = if end == 0 { "" } else { self.newline };
        (end..end, format!("{gap}{sections}"))
    }

    fn before(&self, start: usize, sections: String) -> Splice {
        (start..start, sections + self.newline)
    }

    fn remove(&self, path: &Path, heading: Heading) -> Option<Plan> {
        let text = self.layout.text;
        let node = self.find(path)?;
        if node.kind == Kind::Dotted {
            // From the last, so that a comment above them all is judged when only one is left.
            let removals = node
                .children
                .iter()
                .rev()
                .map(|child| Edit::Remove(path.key(&child.key)));
            return Some(Plan::Steps(vec![], removals.collect()));
        }
        let parent_path = Path(path.0.split_last()?.1.to_vec());
        let parent = self.find(&parent_path)?;
        let index = parent
            .children
            .iter()
            .position(|child| std::ptr::eq(child, node))?;
        let list = List::at(&self.layout, &parent_path.0)?;
        if list.stretches(index).is_empty() {
            return self.remove_value(&parent_path, node).map(Plan::Splices);
        }
        let mut splices = list.remove(index, heading, self.newline);
        if parent.kind == Kind::Array {
            splices.extend(Container::new(text, parent).spare_comma(index));
        }
        Some(Plan::InList {
            splices,
            list: parent_path,
            margins: list.margins_without(index),
        })
    }

    fn remove_value(&self, parent: &Path, node: &Node) -> Option<Vec<Splice>> {
        let text = self.layout.text;
        let holder = self
            .layout
            .trail(&parent.0)
            .into_iter()
            .rfind(|node| node.kind != Kind::Dotted)?;
        if holder.is_value() {
            let container = Container::new(text, holder);
            return Some(container.remove(container.position_of(node)?, node.name()));
        }
        let lines = node.lines(text);
        let floor = self.layout.room_around(&lines).start;
        let is_first = std::ptr::eq(*holder.own_values().first()?, node);
        Some(vec![(
            owners::value_removal(text, node.name(), lines, floor, is_first),
            String::new(),
        )])
    }

    fn insert(&self, path: &Path, index: usize, values: &[Value]) -> Option<Plan> {
        let text = self.layout.text;
        let trail = self.layout.trail(&path.0);
        let parents = &trail[..trail.len().min(path.0.len())];
        let tables: Option<Vec<_>> = values.iter().map(Value::as_object).collect();
        let sections = tables
            .filter(|_| self.prefers_sections(parents))
            .map(|tables| {
                let sections = tables
                    .iter()
                    .map(|table| render::section(&path.0, table, true, self.newline));
                sections.collect::<Vec<_>>().join(self.newline)
            });

        let Some(array) = self.find(path) else {
            let Some(sections) = sections else {
                return self.set(path, &Value::Array(values.to_vec()));
            };
            let end = if trail.len() == 1 {
                text.len()
            } else {
                self.end_of(trail.last()?)?
            };
            return Some(Plan::Splices(vec![self.after(end, sections)]));
        };
        let list = List::at(&self.layout, &path.0)?;
        let splices = match (&array.kind, sections) {
            (Kind::Sections, Some(sections)) => vec![match list.stretches(index).first() {
                Some(next) => self.before(next.whole.start, sections),
                None => self.after(list.end_of(array.children.len() - 1)?, sections),
            }],
            //  servers = [] # note   ->   # note
            //                             [[mcp.servers]]
            (Kind::Array, Some(_)) if is_bare_empty(text, array) => {
                let lines = array.lines(text);
                let comment = text[array.span.end..lines.end]
                    .find('#')
                    .map_or(lines.end, |at| array.span.end + at);
                let again = Edit::Insert(path.clone(), index, values.to_vec());
                return Some(Plan::Steps(
                    vec![(lines.start..comment, String::new())],
                    vec![again],
                ));
            }
            (Kind::Array, _) => {
                let bodies: Vec<_> = values.iter().map(render::value).collect();
                Container::new(text, array)
                    .with_owners(&list.entries)
                    .insert(index, &bodies, self.newline)
            }
            _ => return None,
        };
        let old = list.margins();
        let (above, below) = old.split_at_checked(index)?;
        let margins = [above, &vec![Margins::default(); values.len()], below].concat();
        Some(Plan::InList {
            splices,
            list: path.clone(),
            margins,
        })
    }

    fn reorder(&self, path: &Path, from: usize, to: usize) -> Option<Plan> {
        let array = self.find(path).filter(|node| node.is_array())?;
        let mut order: Vec<_> = (0..array.children.len()).collect();
        order.get(from.max(to))?;
        order.remove(from);
        order.insert(to, from);

        let list = List::at(&self.layout, &path.0)?;
        let splices = match array.kind {
            Kind::Array => Container::new(self.layout.text, array)
                .with_owners(&list.entries)
                .reorder(&order),
            _ => list.reorder(&order, self.newline),
        };
        if order.iter().any(|&index| list.stretches(index).is_empty()) {
            // Plain items, and entries that share a line, have no margins to keep.
            return Some(Plan::Splices(splices));
        }
        let old = list.margins();
        Some(Plan::InList {
            splices,
            list: path.clone(),
            margins: order.iter().map(|&moved| old[moved]).collect(),
        })
    }

    fn rename(&self, path: &Path, name: &str) -> Option<Plan> {
        let Step::Key(_) = path.0.last()? else {
            return None;
        };
        let spellings = rename::spellings(self.layout.text, self.find(path)?);
        Some(Plan::Splices(
            spellings
                .into_iter()
                .map(|key| (key, render::key(name)))
                .collect(),
        ))
    }
}

/// `[]` with no comment inside.
fn is_bare_empty(text: &str, array: &Node) -> bool {
    text[array.span.start + 1..array.span.end - 1]
        .trim()
        .is_empty()
}
