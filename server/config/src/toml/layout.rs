//! Where each table, key and value stands in the text.

use std::ops::Range;

use serde_json::{Value, json};
use toml_edit::{Document, Item, Key, Table};

use super::Step;
use super::lines::{comments_above, line_end, line_start};

#[derive(Debug)]
pub struct SyntaxError {
    pub line: usize,
    /// Never quotes the line, which may hold a secret.
    pub cause: String,
}

#[derive(Debug, PartialEq)]
pub enum Kind {
    Scalar(Value),
    Array,
    InlineTable,
    /// A `[table]`, one `[[entry]]`, or the root.
    Section,
    /// `a` in `[a.b]`, while there is no `[a]`.
    Implicit,
    /// `a` in `a.b = 1`.
    Dotted,
    /// All `[[entries]]` of one name.
    Sections,
}

#[derive(Debug)]
pub struct Node {
    pub kind: Kind,
    /// Empty for an item of an array.
    pub key: String,
    /// The value, or the header.
    pub span: Range<usize>,
    pub children: Vec<Node>,
}

pub struct Layout<'t> {
    pub text: &'t str,
    pub root: Node,
    /// The whole lines of each header and each `key = value`, in order.
    statements: Vec<Range<usize>>,
}

pub fn parse_document(text: &str) -> Result<Document<&str>, SyntaxError> {
    model::check_toml_limits(text).map_err(|excess| SyntaxError {
        line: line_number(text, excess.position),
        cause: excess.cause,
    })?;
    Document::parse(text).map_err(|error| {
        let line = line_number(text, error.span().map_or(0, |span| span.start));
        SyntaxError {
            line,
            cause: model::syntax_cause(&error.message().trim().replace('\n', "; "), text, line),
        }
    })
}

impl<'t> Layout<'t> {
    pub fn parse(text: &'t str) -> Result<Self, SyntaxError> {
        let document = parse_document(text)?;
        let root = Node {
            span: 0..0,
            ..Node::table(None, document.as_table())
        };
        let mut statements: Vec<_> = root
            .children
            .iter()
            .flat_map(|child| child.statements(text))
            .collect();
        statements.sort_by_key(|lines| lines.start);
        Ok(Self {
            text,
            root,
            statements,
        })
    }

    /// The root, then each node on the path, as far as they exist.
    pub fn trail(&self, path: &[Step]) -> Vec<&Node> {
        let mut steps = path.iter();
        std::iter::successors(Some(&self.root), |node| node.child(steps.next()?)).collect()
    }

    /// The stretches of text that are this node's alone, each with the comments that touch it from above.
    pub fn runs(&self, node: &Node) -> Vec<Range<usize>> {
        let with_comments = |body: Range<usize>| {
            comments_above(self.text, body.start, self.room_around(&body).start)..body.end
        };
        self.bodies(node).into_iter().map(with_comments).collect()
    }

    /// The stretches of text that are this node's alone, each from its first statement to its last.
    pub fn bodies(&self, node: &Node) -> Vec<Range<usize>> {
        let mut own = node.statements(self.text);
        own.sort_by_key(|lines| lines.start);
        let mut bodies: Vec<Range<usize>> = Vec::new();
        for lines in own {
            match bodies.last_mut() {
                Some(body) if body.end == self.end_of_statement_before(lines.start) => {
                    body.end = lines.end
                }
                _ => bodies.push(lines),
            }
        }
        bodies
    }

    /// From the end of the statement before these lines to the start of the one after them.
    pub fn room_around(&self, lines: &Range<usize>) -> Range<usize> {
        let next = self
            .statements
            .partition_point(|statement| statement.start < lines.end);
        let end = self
            .statements
            .get(next)
            .map_or(self.text.len(), |statement| statement.start);
        self.end_of_statement_before(lines.start)..end
    }

    /// The statements that are not this node's.
    pub fn statements_outside(&self, node: Option<&Node>) -> impl Iterator<Item = &'t str> {
        let runs = node.map(|node| self.runs(node)).unwrap_or_default();
        let outside = self
            .statements
            .iter()
            .filter(move |lines| !runs.iter().any(|run| run.contains(&lines.start)));
        outside.map(|lines| self.text[lines.clone()].trim_end())
    }

    fn end_of_statement_before(&self, position: usize) -> usize {
        let before = self
            .statements
            .partition_point(|lines| lines.start < position);
        before
            .checked_sub(1)
            .map_or(line_start(self.text, 0), |index| self.statements[index].end)
    }
}

impl Node {
    pub fn child(&self, step: &Step) -> Option<&Self> {
        match step {
            Step::Key(key) => self.get(key),
            Step::Index(index) => self.children.get(*index).filter(|_| self.is_array()),
        }
    }

    pub fn get(&self, key: &str) -> Option<&Self> {
        self.children
            .iter()
            .find(|child| child.key == key)
            .filter(|_| !self.is_array())
    }

    /// Where it is first written. A table with no header of its own starts with its first member.
    pub fn start(&self) -> usize {
        match self.children.first() {
            Some(first) if self.span.is_empty() => first.start(),
            _ => self.span.start,
        }
    }

    pub fn is_array(&self) -> bool {
        matches!(self.kind, Kind::Array | Kind::Sections)
    }

    /// It stands after a `=`, or inside something that does.
    pub fn is_value(&self) -> bool {
        matches!(self.kind, Kind::Scalar(_) | Kind::Array | Kind::InlineTable)
    }

    /// It is written as one or more `[sections]`.
    pub fn has_header(&self) -> bool {
        matches!(self.kind, Kind::Section | Kind::Implicit | Kind::Sections)
    }

    /// What a comment would call it: its key, or for an item of an array its `name` or its text.
    pub fn name(&self) -> &str {
        if self.key.is_empty() {
            self.get("name").unwrap_or(self).text().unwrap_or_default()
        } else {
            &self.key
        }
    }

    pub fn text(&self) -> Option<&str> {
        if let Kind::Scalar(Value::String(text)) = &self.kind {
            Some(text)
        } else {
            None
        }
    }

    pub fn value(&self) -> Value {
        match &self.kind {
            Kind::Scalar(value) => value.clone(),
            Kind::Array | Kind::Sections => self.children.iter().map(Self::value).collect(),
            _ => Value::Object(
                self.children
                    .iter()
                    .map(|child| (child.key.clone(), child.value()))
                    .collect(),
            ),
        }
    }

    /// The values written directly in this table or array, through dotted keys, in the order of the text.
    pub fn own_values(&self) -> Vec<&Self> {
        let mut values = Vec::new();
        for child in &self.children {
            match child.kind {
                Kind::Dotted => values.extend(child.own_values()),
                _ if child.is_value() => values.push(child),
                _ => {}
            }
        }
        values.sort_by_key(|value| value.span.start);
        values
    }

    /// The whole lines of a `key = value`, or of a header.
    pub fn lines(&self, text: &str) -> Range<usize> {
        line_start(text, self.span.start)..line_end(text, self.span.end)
    }

    fn statements(&self, text: &str) -> Vec<Range<usize>> {
        let own = (self.is_value() || self.kind == Kind::Section).then(|| self.lines(text));
        let below = self
            .children
            .iter()
            .filter(|_| !self.is_value())
            .flat_map(|child| child.statements(text));
        own.into_iter().chain(below).collect()
    }

    fn new(kind: Kind, key: Option<&Key>, span: Option<Range<usize>>, children: Vec<Self>) -> Self {
        Self {
            kind,
            key: key.map_or("", Key::get).to_owned(),
            span: span.unwrap_or_default(),
            children,
        }
    }

    fn table(key: Option<&Key>, table: &Table) -> Self {
        let kind = match (table.is_dotted(), table.is_implicit() && key.is_some()) {
            (true, _) => Kind::Dotted,
            (false, true) => Kind::Implicit,
            (false, false) => Kind::Section,
        };
        let children = table
            .iter()
            .filter_map(|(name, item)| Self::item(table.key(name), item));
        Self::new(kind, key, table.span(), children.collect())
    }

    fn item(key: Option<&Key>, item: &Item) -> Option<Self> {
        match item {
            Item::None => None,
            Item::Value(value) => Some(Self::inline(key, value)),
            Item::Table(table) => Some(Self::table(key, table)),
            Item::ArrayOfTables(tables) => {
                let children = tables.iter().map(|table| Self::table(None, table));
                Some(Self::new(
                    Kind::Sections,
                    key,
                    tables.span(),
                    children.collect(),
                ))
            }
        }
    }

    fn inline(key: Option<&Key>, value: &toml_edit::Value) -> Self {
        use toml_edit::Value as Toml;
        let scalar = |json| (Kind::Scalar(json), Vec::new());
        let (kind, children) = match value {
            Toml::String(text) => scalar(json!(text.value())),
            Toml::Integer(number) => scalar(json!(number.value())),
            Toml::Float(number) if !number.value().is_nan() => {
                scalar(json!(number.value().clamp(f64::MIN, f64::MAX)))
            }
            Toml::Boolean(switch) => scalar(json!(switch.value())),
            Toml::Datetime(time) if key.is_some_and(|key| key.get() == "expires") => {
                scalar(json!(time.value().to_string()))
            }
            // JSON has no date or NaN. No other setting takes this stand-in either, so each reports it.
            Toml::Float(_) | Toml::Datetime(_) => scalar(json!([[value.type_name()]])),
            Toml::Array(items) => (
                Kind::Array,
                items.iter().map(|item| Self::inline(None, item)).collect(),
            ),
            Toml::InlineTable(table) => (
                if table.is_dotted() {
                    Kind::Dotted
                } else {
                    Kind::InlineTable
                },
                table
                    .iter()
                    .map(|(name, value)| Self::inline(table.key(name), value))
                    .collect(),
            ),
        };
        Self::new(kind, key, value.span(), children)
    }
}

pub fn line_number(text: &str, position: usize) -> usize {
    1 + text
        .bytes()
        .take(position)
        .filter(|&byte| byte == b'\n')
        .count()
}
