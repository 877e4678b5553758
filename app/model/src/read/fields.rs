//! Reads the values of one table, and reports those of the wrong kind.

use std::cell::RefCell;

use indexmap::IndexMap;
use serde_json::Value;

use crate::{Choice, Code, File, Message, Problem, unknown_key};

/// Above a year, a timeout is surely a slip, and far larger ones overflow a clock.
const MOST_SECONDS: f64 = 365.0 * 24.0 * 3600.0;

/// One table being read. Each getter reports a value of the wrong kind and then treats it as absent.
pub struct Fields<'v, 'p> {
    file: File,
    service: Option<usize>,
    prefix: String,
    table: &'v Value,
    problems: &'p mut Vec<Problem>,
    /// The keys that a getter has looked for. In the settings, any other is unknown.
    known: RefCell<Vec<String>>,
}

impl<'v, 'p> Fields<'v, 'p> {
    pub fn new(file: File, table: &'v Value, problems: &'p mut Vec<Problem>) -> Self {
        Self {
            file,
            service: None,
            prefix: String::new(),
            table,
            problems,
            known: RefCell::default(),
        }
    }

    /// Files this table's problems under a service.
    pub fn of(self, service: usize) -> Self {
        Self {
            service: Some(service),
            ..self
        }
    }

    pub fn report(&mut self, key: &str, reason: impl Into<Message>) {
        let problem = Problem::new(self.file, format!("{}{key}", self.prefix), reason);
        self.problems.push(Problem {
            service: self.service,
            ..problem
        });
    }

    pub fn problem_count(&self) -> usize {
        self.problems.len()
    }

    /// Returns all that the table has, whatever it is.
    pub fn values(&self) -> IndexMap<String, Value> {
        let members = self.table.as_object().cloned().unwrap_or_default();
        members.into_iter().collect()
    }

    pub fn has(&self, key: &str) -> bool {
        !self.value(key).is_null()
    }

    /// Reports each key that no getter has looked for, and returns them. Call it last.
    pub fn refuse_unknown(&mut self) -> Vec<&'v str> {
        let mut unknown = self.keys();
        let mut known = self.known.take();
        known.dedup();
        unknown.retain(|key| self.file == File::Settings && !known.iter().any(|one| one == key));
        for key in &unknown {
            self.report(key, unknown_key(key, &known));
        }
        unknown
    }

    /// Takes a key that means nothing to the console.
    pub fn ignore(&self, key: &str) {
        self.value(key);
    }

    /// The text there, or none, without reporting anything.
    pub fn peek(&self, key: &str) -> &'v str {
        self.table[key].as_str().unwrap_or_default()
    }

    pub fn keys(&self) -> Vec<&'v str> {
        self.table
            .as_object()
            .into_iter()
            .flatten()
            .map(|(key, _)| key.as_str())
            .collect()
    }

    pub fn table<T>(&mut self, key: &str, read: impl FnOnce(&mut Fields<'v, '_>) -> T) -> T {
        let table = self.get(key, Code::ExpectedTable, |value| {
            value.is_object().then_some(value)
        });
        self.nested(key, table.unwrap_or(&Value::Null), read)
    }

    pub fn nested<T>(
        &mut self,
        key: &str,
        table: &'v Value,
        read: impl FnOnce(&mut Fields<'v, '_>) -> T,
    ) -> T {
        let prefix = format!("{}{key}.", self.prefix);
        read(&mut Fields {
            file: self.file,
            service: self.service,
            prefix,
            table,
            problems: self.problems,
            known: RefCell::default(),
        })
    }

    pub fn list(&mut self, key: &str) -> &'v [Value] {
        let tables = |value: &'v Value| {
            value
                .as_array()
                .filter(|items| items.iter().all(Value::is_object))
        };
        self.get(key, Code::ExpectedTableList, tables)
            .map_or(&[], Vec::as_slice)
    }

    /// A switch that cannot be read is off, whatever its default.
    pub fn switch(&mut self, key: &str, default: bool) -> bool {
        self.get(key, Code::ExpectedSwitch, Value::as_bool)
            .unwrap_or(default && !self.has(key))
    }

    pub fn seconds(&mut self, key: &str) -> Option<f64> {
        self.get(key, Code::ExpectedSeconds, |value| {
            value.as_f64().filter(|s| *s > 0.0)
        })
        .map(|s| s.min(MOST_SECONDS))
    }

    pub fn count(&mut self, key: &str, most: usize) -> Option<usize> {
        let count = self
            .value(key)
            .as_u64()
            .map(|count| count as usize)
            .filter(|count| (1..=most).contains(count));
        if count.is_none() && self.has(key) {
            self.report(key, Code::ExpectedCount.with("most", most));
        }
        count
    }

    pub fn choice<T: Choice>(&mut self, key: &str) -> Option<T> {
        let value = self.value(key);
        let choice = value.as_str().and_then(T::from_word);
        if choice.is_none() && !value.is_null() {
            let words: Vec<_> = T::ALL.iter().map(|choice| choice.word()).collect();
            self.report(key, Code::ExpectedChoice.with("choices", words.join(", ")));
        }
        choice
    }

    pub fn text<T: From<String>>(&mut self, key: &str) -> Option<T> {
        self.get(key, Code::ExpectedText, Value::as_str);
        as_text(&self.table[key])
    }

    /// An empty text counts as absent.
    pub fn filled(&mut self, key: &str) -> Option<String> {
        self.text(key).filter(|text: &String| !text.is_empty())
    }

    pub fn url(&mut self, key: &str) -> Option<String> {
        let url = self.filled(key)?.trim().to_owned();
        let host = url.strip_prefix("https://").or(url.strip_prefix("http://"));
        if host.is_none_or(|host| host.is_empty() || host.contains(char::is_whitespace)) {
            self.report(key, Code::UrlInvalid);
            return None;
        }
        Some(url)
    }

    pub fn texts<T: From<String>>(&mut self, key: &str) -> Option<Vec<T>> {
        self.get(key, Code::ExpectedTextList, |value| {
            value
                .as_array()
                .filter(|all| all.iter().all(Value::is_string))
        });
        match &self.table[key] {
            Value::Array(items) => Some(items.iter().filter_map(as_text).collect()),
            // The form shows it as one row, so that saving mends it.
            single => Some(vec![as_text(single)?]),
        }
    }

    pub fn text_table<T: From<String>>(&mut self, key: &str) -> IndexMap<String, T> {
        self.table(key, |table| {
            table
                .keys()
                .into_iter()
                .filter_map(|name| Some((name.to_owned(), table.text(name)?)))
                .collect()
        })
    }

    fn value(&self, key: &str) -> &'v Value {
        if self.file == File::Settings {
            self.known.borrow_mut().push(key.to_owned());
        }
        &self.table[key]
    }

    fn get<T>(
        &mut self,
        key: &str,
        expected: Code,
        read: impl FnOnce(&'v Value) -> Option<T>,
    ) -> Option<T> {
        let value = Some(self.value(key)).filter(|value| !value.is_null())?;
        let read = read(value);
        if read.is_none() {
            self.report(key, expected);
        }
        read
    }
}

/// `8080` is a problem where text is due, but the form shows it as "8080", so that saving mends it.
fn as_text<T: From<String>>(value: &Value) -> Option<T> {
    match value {
        Value::String(text) => Some(text.clone().into()),
        Value::Number(_) | Value::Bool(_) => Some(value.to_string().into()),
        _ => None,
    }
}
