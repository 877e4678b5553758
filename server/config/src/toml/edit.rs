//! What an edit is, and what it means for the parsed value.

use serde_json::{Map, Value};

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Step {
    Key(String),
    Index(usize),
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Path(pub Vec<Step>);

impl Path {
    pub fn of(keys: &[&str]) -> Self {
        Self(keys.iter().map(|&key| Step::Key(key.to_owned())).collect())
    }

    pub fn key(&self, key: &str) -> Self {
        self.and(Step::Key(key.to_owned()))
    }

    pub fn index(&self, index: usize) -> Self {
        self.and(Step::Index(index))
    }

    /// The value there, or null.
    pub fn get<'v>(&self, root: &'v Value) -> &'v Value {
        self.0.iter().fold(root, |value, step| match step {
            Step::Key(key) => &value[key],
            Step::Index(index) => &value[index],
        })
    }

    fn and(&self, step: Step) -> Self {
        Self([&self.0[..], &[step]].concat())
    }
}

#[derive(Clone, Debug, PartialEq)]
pub enum Edit {
    /// Creates the tables on the way, if needed.
    Set(Path, Value),
    /// Sets several keys that the table does not have yet, in one pass over the text.
    Extend(Path, Map<String, Value>),
    Remove(Path),
    /// Like `Remove`, but the comment above the entry stays, as nobody's.
    RemoveKeepingHeading(Path),
    /// Puts items into an array at this index, creating the array if needed.
    Insert(Path, usize, Vec<Value>),
    Move {
        array: Path,
        from: usize,
        to: usize,
    },
    /// Gives the last key of the path a new name.
    Rename(Path, String),
}

/// The intended result of an edit, against which the patched text is checked. `None` if it does not fit.
pub fn apply_to_value(root: &mut Value, edit: &Edit) -> Option<()> {
    match edit {
        Edit::Set(path, value) => *reach(root, &path.0)? = value.clone(),
        Edit::Extend(path, members) => {
            for (key, value) in members {
                *reach(root, &path.key(key).0)? = value.clone();
            }
        }
        Edit::Remove(path) | Edit::RemoveKeepingHeading(path) => drop(take(root, path)?),
        Edit::Insert(path, index, values) => {
            let array = reach(root, &path.0)?;
            if array.is_null() {
                *array = Value::Array(Vec::new());
            }
            array
                .as_array_mut()
                .filter(|items| *index <= items.len())?
                .splice(index..index, values.iter().cloned());
        }
        Edit::Move { array, from, to } => {
            let items = reach(root, &array.0)?
                .as_array_mut()
                .filter(|items| *from.max(to) < items.len())?;
            let item = items.remove(*from);
            items.insert(*to, item);
        }
        Edit::Rename(path, name) => {
            let value = take(root, path)?;
            reach(root, path.0.split_last()?.1)?
                .as_object_mut()?
                .insert(name.clone(), value);
        }
    }
    Some(())
}

/// Equal as TOML readers see it: `30` is `30.0`, and an empty table or array is as good as none.
pub fn same(a: &Value, b: &Value) -> bool {
    match (a, b) {
        (Value::Number(a), Value::Number(b)) => a.as_f64() == b.as_f64(),
        (Value::Array(a), Value::Array(b)) => {
            a.len() == b.len() && a.iter().zip(b).all(|(a, b)| same(a, b))
        }
        (Value::Object(left), Value::Object(right)) => {
            left.iter().all(|(key, value)| same(value, &b[key]))
                && right
                    .iter()
                    .all(|(key, value)| left.contains_key(key) || same(value, &Value::Null))
        }
        (Value::Object(table), Value::Null) | (Value::Null, Value::Object(table)) => {
            table.values().all(|value| same(value, &Value::Null))
        }
        (Value::Array(items), Value::Null) | (Value::Null, Value::Array(items)) => items.is_empty(),
        _ => a == b,
    }
}

fn reach<'v>(root: &'v mut Value, steps: &[Step]) -> Option<&'v mut Value> {
    steps.iter().try_fold(root, |value, step| match step {
        Step::Index(index) => value.get_mut(index),
        Step::Key(key) => {
            if value.is_null() {
                *value = Value::Object(Map::new());
            }
            Some(value.as_object_mut()?.entry(key).or_insert(Value::Null))
        }
    })
}

fn take(root: &mut Value, path: &Path) -> Option<Value> {
    let (last, parents) = path.0.split_last()?;
    match (reach(root, parents)?, last) {
        (Value::Object(table), Step::Key(key)) => table.shift_remove(key),
        (Value::Array(items), Step::Index(index)) if *index < items.len() => {
            Some(items.remove(*index))
        }
        _ => None,
    }
}

/// The edit does not fit the text, or its result would not mean what was asked.
#[derive(Debug, PartialEq)]
pub struct Refused;
