//! Turns one edit into splices, in the shape that the text already has.

use serde_json::{Map, Value};

use super::inline::Container;
use super::lines::{indent_at, past_trailing_comments, with_separator};
use super::{Edit, Kind, Layout, Node, Path, Refused, Splice, Step, render, spliced};

/// `text` has no BOM and ends with a newline.
pub fn apply(text: String, edit: &Edit, newline: &str) -> Result<String, Refused> {
    let editor = Editor { layout: Layout::parse(&text).map_err(|_| Refused)?, newline };
    match editor.plan(edit).ok_or(Refused)? {
        Plan::Splices(splices) => Ok(spliced(&text, splices)),
        Plan::Steps(first, then) => {
            then.iter().try_fold(spliced(&text, first), |text, edit| apply(text, edit, newline))
        }
    }
}

enum Plan {
    Splices(Vec<Splice>),
    /// Some splices, and edits that finish the job on the result.
    Steps(Vec<Splice>, Vec<Edit>),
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
            Edit::Remove(path) => self.remove(path),
            Edit::Insert(path, index, values) => self.insert(path, *index, values),
            Edit::Move { array, from, to } => self.reorder(self.find(array)?, *from, *to).map(Plan::Splices),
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
            Some(_) => Plan::Steps(vec![], vec![Edit::Remove(path.clone()), Edit::Set(path.clone(), value.clone())]),
            None => Plan::Splices(self.add(&path.0, value)?),
        })
    }

    fn extend(&self, path: &Path, members: &Map<String, Value>) -> Option<Plan> {
        let trail = self.layout.trail(&path.0);
        let section = |(key, value): (&String, &Value)| {
            Some(render::section(&path.key(key).0, value.as_object()?, false, self.newline))
        };
        Some(match members.iter().map(section).collect::<Option<Vec<_>>>().filter(|_| self.prefers_sections(&trail)) {
            Some(sections) => {
                Plan::Splices(vec![self.place_section(trail.last()?, sections.join(self.newline), false)])
            }
            None => Plan::Steps(
                vec![],
                members.iter().map(|(key, value)| Edit::Set(path.key(key), value.clone())).collect(),
            ),
        })
    }

    /// Adds a key that does not exist yet, with any tables that lead to it.
    fn add(&self, path: &[Step], value: &Value) -> Option<Vec<Splice>> {
        let trail = self.layout.trail(path);
        let (depth, parent) = (trail.len() - 1, *trail.last()?);
        let missing = render::keys(&path[depth..]);
        if missing.len() != path.len() - depth || parent.is_array() {
            return None;
        }

        if self.prefers_sections(&trail) && (missing.len() > 1 || value.is_object()) || parent.kind == Kind::Implicit {
            let (header, table) = match value {
                Value::Object(table) => (path, table.clone()),
                _ => (path.split_last()?.1, Map::from_iter([((*missing.last()?).to_owned(), value.clone())])),
            };
            let section = render::section(header, &table, false, self.newline);
            return Some(vec![self.place_section(parent, section, header.len() == depth)]);
        }

        // In `a.b = 1`, a new key of `a` is written `a.c = 2`, in the table that holds that line.
        let holder = trail.iter().rposition(|node| node.kind != Kind::Dotted)?;
        let nested = missing[1..].iter().rev().fold(value.clone(), |value, &key| serde_json::json!({ key: value }));
        let pair = render::pair(&render::keys(&path[holder..=depth]), &nested);
        let text = self.layout.text;
        if trail[holder].kind == Kind::InlineTable {
            let container = Container::new(text, trail[holder]);
            return Some(container.insert(container.len(), &[pair], self.newline));
        }
        let above = parent.own_values().last().copied().or((depth > 0).then_some(parent));
        let (end, indent) = above.map_or((0, ""), |node| (node.lines(text).end, indent_at(text, node.span.start)));
        Some(vec![(end..end, format!("{indent}{pair}{}", self.newline))])
    }

    /// New tables get a header, but inside an `[[entry]]` only if it has others that do.
    fn prefers_sections(&self, trail: &[&Node]) -> bool {
        let in_entry = trail.iter().any(|node| node.kind == Kind::Sections);
        let has_sections = trail.last().is_some_and(|node| node.children.iter().any(|c| c.kind == Kind::Section));
        trail.iter().all(|node| !node.is_value() && node.kind != Kind::Dotted) && (!in_entry || has_sections)
    }

    /// Puts a section after the parent's others, yet never between `[[entries]]`. The parent's own comes first.
    fn place_section(&self, parent: &Node, section: String, is_parent: bool) -> Splice {
        let text = self.layout.text;
        let plain = parent.children.iter().filter(|child| child.kind != Kind::Sections);
        let own = (parent.kind == Kind::Section).then(|| parent.lines(text).end);
        let end = plain.flat_map(|child| self.layout.runs(child)).map(|run| run.end).chain(own).max();
        match end {
            _ if std::ptr::eq(parent, &self.layout.root) => self.after(text.len(), section),
            Some(end) if !is_parent => self.after(end, section),
            _ => self.before(self.layout.runs(parent).first().map_or(0, |run| run.start), section),
        }
    }

    fn after(&self, end: usize, sections: String) -> Splice {
        let text = self.layout.text;
        let end = past_trailing_comments(text, end);
        let gap = if end == 0 { "" } else { self.newline };
        (end..end, format!("{gap}{sections}"))
    }

    fn before(&self, start: usize, sections: String) -> Splice {
        (start..start, sections + self.newline)
    }

    fn remove(&self, path: &Path) -> Option<Plan> {
        let (text, node) = (self.layout.text, self.find(path)?);
        let trail = self.layout.trail(&path.0);
        let holder = trail[..path.0.len()].iter().rfind(|node| node.kind != Kind::Dotted)?;
        Some(match node.kind {
            Kind::Dotted => {
                Plan::Steps(vec![], node.children.iter().map(|child| Edit::Remove(path.key(&child.key))).collect())
            }
            _ if holder.is_value() => {
                let container = Container::new(text, holder);
                Plan::Splices(container.remove(container.position_of(node)?))
            }
            _ if node.is_value() => Plan::Splices(vec![(node.lines(text), String::new())]),
            _ => {
                let runs = self.layout.runs(node).into_iter();
                Plan::Splices(runs.map(|run| (with_separator(text, run), String::new())).collect())
            }
        })
    }

    fn insert(&self, path: &Path, index: usize, values: &[Value]) -> Option<Plan> {
        let (text, trail) = (self.layout.text, self.layout.trail(&path.0));
        let parents = &trail[..trail.len().min(path.0.len())];
        let tables: Option<Vec<_>> = values.iter().map(Value::as_object).collect();
        let sections = tables.filter(|_| self.prefers_sections(parents)).map(|tables| {
            let sections = tables.iter().map(|table| render::section(&path.0, table, true, self.newline));
            sections.collect::<Vec<_>>().join(self.newline)
        });

        let splice = match (self.find(path), sections) {
            (Some(array), Some(sections)) if array.kind == Kind::Sections => match array.children.get(index) {
                Some(next) => self.before(self.layout.runs(next).first()?.start, sections),
                None => self.after(self.layout.runs(array).last()?.end, sections),
            },
            //  servers = [] # note   ->   # note
            //                             [[mcp.servers]]
            (Some(array), Some(_)) if array.kind == Kind::Array && is_bare_empty(text, array) => {
                let lines = array.lines(text);
                let comment = text[array.span.end..lines.end].find('#').map_or(lines.end, |at| array.span.end + at);
                let again = Edit::Insert(path.clone(), index, values.to_vec());
                return Some(Plan::Steps(vec![(lines.start..comment, String::new())], vec![again]));
            }
            (Some(array), _) if array.kind == Kind::Array => {
                let bodies: Vec<_> = values.iter().map(render::value).collect();
                return Some(Plan::Splices(Container::new(text, array).insert(index, &bodies, self.newline)));
            }
            (Some(_), _) => return None,
            (None, Some(sections)) if trail.len() == 1 => self.after(text.len(), sections),
            (None, Some(sections)) => self.after(self.layout.runs(trail.last()?).last()?.end, sections),
            (None, None) => return self.set(path, &Value::Array(values.to_vec())),
        };
        Some(Plan::Splices(vec![splice]))
    }

    fn reorder(&self, array: &Node, from: usize, to: usize) -> Option<Vec<Splice>> {
        let mut order: Vec<_> = (0..array.children.len()).collect();
        order.get(from.max(to))?;
        order.remove(from);
        order.insert(to, from);
        let text = self.layout.text;
        if array.kind == Kind::Array {
            return Some(Container::new(text, array).reorder(&order));
        }
        // An entry's sub-tables may stand apart from it. They travel with it, or its token would land under another.
        let mut splices = Vec::new();
        for (slot, &moved) in order.iter().enumerate().filter(|(slot, moved)| slot != *moved) {
            let runs = self.layout.runs(&array.children[moved]).into_iter();
            let mut entry = runs.map(|run| &text[run]).collect::<Vec<_>>().join(self.newline);
            splices.extend(
                self.layout.runs(&array.children[slot]).into_iter().map(|run| (run, std::mem::take(&mut entry))),
            );
        }
        Some(splices)
    }

    fn rename(&self, path: &Path, name: &str) -> Option<Plan> {
        let node = self.find(path)?;
        let named_once = node.is_value()
            || node.kind == Kind::Section && node.children.iter().all(|c| c.is_value() || c.kind == Kind::Dotted);
        if named_once {
            return Some(Plan::Splices(vec![(node.key_span.clone(), render::key(name))]));
        }
        let renamed = Path(path.0.split_last()?.1.to_vec()).key(name);
        Some(Plan::Steps(vec![], vec![Edit::Set(renamed, node.value()), Edit::Remove(path.clone())]))
    }
}

/// `[]` with no comment inside.
fn is_bare_empty(text: &str, array: &Node) -> bool {
    text[array.span.start + 1..array.span.end - 1].trim().is_empty()
}
