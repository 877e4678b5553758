//! What a save is to do, worked out from what was asked so that only real differences become edits.

use model::File;
use serde_json::{Map, Value, json};
use similar::{Algorithm, DiffTag, capture_diff_slices};

use crate::by_file::ByFile;
use crate::likeness::{Rename, Shift, find_edited, find_renames, find_shift};
use crate::toml::{Edit, Path, same};

#[derive(Debug, Default)]
pub struct Change {
    pub(crate) edits: ByFile<Vec<Edit>>,
}

impl Change {
    pub fn push(&mut self, file: File, edit: Edit) {
        self.edits[file].push(edit);
    }

    pub fn edit_count(&self) -> usize {
        File::ALL.iter().map(|&file| self.edits[file].len()).sum()
    }

    /// Applies a JSON merge patch to the table `old` at `path`. A key that the file leaves out is not written just
    /// to repeat its value in `defaults`, where an array stands for an empty one and holds its items' defaults.
    /// An empty table there stands for one whose keys the user chooses, and so can rename.
    pub fn merge(&mut self, file: File, path: &Path, old: &Value, patch: &Value, defaults: &Value) {
        let Some(patch) = patch.as_object() else {
            return;
        };
        let has_own_keys = defaults.as_object().is_some_and(Map::is_empty);
        let renames = if has_own_keys {
            find_renames(old, patch)
        } else {
            Vec::new()
        };
        for &Rename { from, to } in &renames {
            self.push(file, Edit::Rename(path.key(from), to.to_owned()));
            let renamed = json!({ to: old[from] });
            let rest = json!({ to: replacement(&old[from], &patch[to]) });
            self.merge(file, path, &renamed, &rest, &Value::Null);
        }

        let is_renamed = |key: &str| {
            renames
                .iter()
                .any(|rename| rename.from == key || rename.to == key)
        };
        for (key, new) in patch.iter().filter(|(key, _)| !is_renamed(key)) {
            let path = path.key(key);
            let old = &old[key];
            let default = &defaults[key];
            match (old, new) {
                (Value::Null, Value::Null) => {}
                (_, Value::Null) => self.push(file, Edit::Remove(path)),
                (Value::Object(_) | Value::Null, Value::Object(_)) => {
                    self.merge(file, &path, old, new, default)
                }
                (Value::Null, Value::Array(items)) if items.is_empty() && default.is_array() => {}
                (Value::Null, _)
                    if !default.is_null() && !default.is_array() && same(new, default) => {}
                (Value::Null, Value::Array(items)) if !items.is_empty() => {
                    self.push(file, Edit::Insert(path, 0, items.clone()));
                }
                (Value::Array(old), Value::Array(new)) => {
                    self.replace_items(file, &path, old, new, &default[0])
                }
                _ if !old.is_null() && same(old, new) => {}
                _ => self.push(file, Edit::Set(path, new.clone())),
            }
        }
    }

    /// Touches only the items that differ, so that the others keep their comments.
    fn replace_items(
        &mut self,
        file: File,
        path: &Path,
        old: &[Value],
        new: &[Value],
        defaults: &Value,
    ) {
        // A table is compared by the keys that are sent for it, so its unknown keys neither count nor get lost.
        let sent: Vec<_> = new
            .first()
            .and_then(Value::as_object)
            .into_iter()
            .flat_map(|table| table.keys())
            .collect();
        let spell = |item: &Value| match item {
            Value::Object(table) => sent
                .iter()
                .map(|&key| table.get(key).unwrap_or(&defaults[key]).to_string())
                .collect(),
            _ => item.to_string(),
        };
        let spelled = |items: &[Value]| items.iter().map(spell).collect::<Vec<String>>();
        let wanted = spelled(new);

        // An item that was edited stays itself, even if its neighbour goes in the same save.
        let mut old = old.to_vec();
        for Shift { from, to } in find_edited(&old, new, &spelled(&old), &wanted) {
            self.replace_item(file, &path.index(from), &old[from], &new[to], defaults);
            old[from] = new[to].clone();
        }

        // An item that only changes place is moved, not removed and written anew.
        for _ in 0..old.len() {
            let Some(Shift { from, to }) = find_shift(&spelled(&old), &wanted) else {
                break;
            };
            self.push(
                file,
                Edit::Move {
                    array: path.clone(),
                    from,
                    to,
                },
            );
            let item = old.remove(from);
            old.insert(to, item);
        }

        // From the end, so that earlier indexes still hold.
        for operation in capture_diff_slices(Algorithm::Myers, &spelled(&old), &wanted)
            .iter()
            .rev()
        {
            let (tag, removed, added) = operation.as_tag_tuple();
            if tag == DiffTag::Equal {
                continue;
            }
            let paired = removed.len().min(added.len());
            for index in removed.clone().skip(paired).rev() {
                self.push(file, Edit::Remove(path.index(index)));
            }
            if added.len() > paired {
                self.push(
                    file,
                    Edit::Insert(
                        path.clone(),
                        removed.end,
                        new[added.start + paired..added.end].to_vec(),
                    ),
                );
            }
            for (index, item) in removed.zip(&new[added]) {
                self.replace_item(file, &path.index(index), &old[index], item, defaults);
            }
        }
    }

    fn replace_item(
        &mut self,
        file: File,
        path: &Path,
        old: &Value,
        new: &Value,
        defaults: &Value,
    ) {
        if old.is_object() && new.is_object() {
            self.merge(file, path, old, new, defaults);
        } else {
            self.push(file, Edit::Set(path.clone(), new.clone()));
        }
    }
}

/// The merge patch that turns `old` into just `new`.
fn replacement(old: &Value, new: &Value) -> Value {
    let mut patch = new.clone();
    if let (Some(old), Some(patch)) = (old.as_object(), patch.as_object_mut()) {
        for (key, old) in old {
            let new = replacement(old, &new[key]);
            patch.insert(key.clone(), new);
        }
    }
    patch
}
