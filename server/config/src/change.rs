//! What a save is to do, worked out from what was asked so that only real differences become edits.

use model::File;
use serde_json::Value;
use similar::{Algorithm, DiffTag, capture_diff_slices};

use crate::toml::{Edit, Path, same};

#[derive(Debug, Default)]
pub struct Change {
    pub(crate) edits: [Vec<Edit>; 2],
}

impl Change {
    pub fn push(&mut self, file: File, edit: Edit) {
        self.edits[file as usize].push(edit);
    }

    pub fn edit_count(&self) -> usize {
        self.edits.iter().map(Vec::len).sum()
    }

    /// Applies a JSON merge patch to the table `old` at `path`. A key that the file leaves out is not written just
    /// to repeat its value in `defaults`, where an array stands for an empty one and holds its items' defaults.
    pub fn merge(&mut self, file: File, path: &Path, old: &Value, patch: &Value, defaults: &Value) {
        for (key, new) in patch.as_object().into_iter().flatten() {
            let (path, old, default) = (path.key(key), &old[key], &defaults[key]);
            match (old, new) {
                (Value::Null, Value::Null) => {}
                (_, Value::Null) => self.push(file, Edit::Remove(path)),
                (Value::Object(_) | Value::Null, Value::Object(_)) => self.merge(file, &path, old, new, default),
                (Value::Null, Value::Array(items)) if items.is_empty() && default.is_array() => {}
                (Value::Null, _) if !default.is_null() && !default.is_array() && same(new, default) => {}
                (Value::Null, Value::Array(items)) if !items.is_empty() => {
                    self.push(file, Edit::Insert(path, 0, items.clone()));
                }
                (Value::Array(old), Value::Array(new)) => self.replace_items(file, &path, old, new, &default[0]),
                _ if !old.is_null() && same(old, new) => {}
                _ => self.push(file, Edit::Set(path, new.clone())),
            }
        }
    }

    /// Touches only the items that differ, so that the others keep their comments.
    fn replace_items(&mut self, file: File, path: &Path, old: &[Value], new: &[Value], defaults: &Value) {
        // A table is compared by the keys that are sent for it, so its unknown keys neither count nor get lost.
        let sent: Vec<_> = new.first().and_then(Value::as_object).into_iter().flat_map(|table| table.keys()).collect();
        let spell = |item: &Value| match item {
            Value::Object(table) => {
                sent.iter().map(|&key| table.get(key).unwrap_or(&defaults[key]).to_string()).collect()
            }
            _ => item.to_string(),
        };
        let spelled = |items: &[Value]| items.iter().map(spell).collect::<Vec<String>>();

        // From the end, so that earlier indexes still hold.
        for operation in capture_diff_slices(Algorithm::Myers, &spelled(old), &spelled(new)).iter().rev() {
            let (tag, removed, added) = operation.as_tag_tuple();
            if tag == DiffTag::Equal {
                continue;
            }
            let paired = removed.len().min(added.len());
            for index in removed.clone().skip(paired).rev() {
                self.push(file, Edit::Remove(path.index(index)));
            }
            if added.len() > paired {
                self.push(file, Edit::Insert(path.clone(), removed.end, new[added.start + paired..added.end].to_vec()));
            }
            for (index, item) in removed.zip(&new[added]) {
                if old[index].is_object() && item.is_object() {
                    self.merge(file, &path.index(index), &old[index], item, defaults);
                } else {
                    self.push(file, Edit::Set(path.index(index), item.clone()));
                }
            }
        }
    }
}
