//! The three-way merge of a form: what was loaded, what was typed, and what the file says now.

use serde_json::{Map, Value};

use super::list::merge_list;
use super::side::Side;

/// A field that was changed in the form and in the file, to different values.
#[derive(Clone, Debug, PartialEq)]
pub struct Conflict {
    /// The field, dotted.
    pub path: String,
    /// What the file has there: null if nothing, and of a list only the items that clash.
    pub theirs: Value,
}

#[derive(Debug, PartialEq)]
pub struct Merged {
    /// The base for the next merge. It stays behind the file only where there is a conflict.
    pub loaded: Value,
    pub typed: Value,
    pub conflicts: Vec<Conflict>,
}

/// An untouched field follows the file, and a touched one keeps what was typed. Where both changed, `settle` picks
/// a side for that path, or leaves a conflict.
pub fn merge(
    loaded: &Value,
    typed: &Value,
    current: &Value,
    settle: &dyn Fn(&str) -> Option<Side>,
) -> Merged {
    let mut merger = Merger {
        settle,
        conflicts: Vec::new(),
    };
    let field = merger.field("", Some(loaded), Some(typed), Some(current));
    Merged {
        loaded: field.loaded.unwrap_or_default(),
        typed: field.typed.unwrap_or_default(),
        conflicts: merger.conflicts,
    }
}

/// The path of a member of the table at `parent`.
pub fn member_path(parent: &str, key: &str) -> String {
    if parent.is_empty() {
        key.to_owned()
    } else {
        format!("{parent}.{key}")
    }
}

struct Merger<'a> {
    settle: &'a dyn Fn(&str) -> Option<Side>,
    conflicts: Vec<Conflict>,
}

/// One field after the merge. `None` is a key that is absent.
struct Field {
    loaded: Option<Value>,
    typed: Option<Value>,
}

impl Merger<'_> {
    fn field(
        &mut self,
        path: &str,
        loaded: Option<&Value>,
        typed: Option<&Value>,
        current: Option<&Value>,
    ) -> Field {
        let agreed = |typed: Option<Value>| Field {
            loaded: current.cloned(),
            typed,
        };
        if current == loaded || current == typed {
            return agreed(typed.cloned());
        }
        if typed == loaded {
            return agreed(current.cloned());
        }
        let side = (self.settle)(path);
        let theirs = match (loaded, typed, current) {
            (
                Some(Value::Object(loaded)),
                Some(Value::Object(typed)),
                Some(Value::Object(current)),
            ) => {
                return self.table(path, loaded, typed, current);
            }
            (
                Some(Value::Array(loaded)),
                Some(Value::Array(typed)),
                Some(Value::Array(current)),
            ) => match merge_list(loaded, typed, current, side) {
                Ok(items) => return agreed(Some(items.into())),
                Err(clashing) => clashing.into(),
            },
            _ => match side {
                Some(Side::Mine) => return agreed(typed.cloned()),
                Some(Side::Theirs) => return agreed(current.cloned()),
                None => current.cloned().unwrap_or_default(),
            },
        };
        self.conflicts.push(Conflict {
            path: path.to_owned(),
            theirs,
        });
        Field {
            loaded: loaded.cloned(),
            typed: typed.cloned(),
        }
    }

    fn table(
        &mut self,
        path: &str,
        loaded: &Map<String, Value>,
        typed: &Map<String, Value>,
        current: &Map<String, Value>,
    ) -> Field {
        // The form's keys come first, so that its rows keep their order.
        let keys: indexmap::IndexSet<_> = typed.keys().chain(current.keys()).collect();
        let mut next_loaded = Map::new();
        let mut next_typed = Map::new();
        for key in keys {
            let field = self.field(
                &member_path(path, key),
                loaded.get(key),
                typed.get(key),
                current.get(key),
            );
            next_loaded.extend(field.loaded.map(|value| (key.clone(), value)));
            next_typed.extend(field.typed.map(|value| (key.clone(), value)));
        }
        Field {
            loaded: Some(next_loaded.into()),
            typed: Some(next_typed.into()),
        }
    }
}
