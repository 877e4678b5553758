//! The one model of every form and dialog: what was loaded, what was typed, and what the file says now.

mod list;
mod merge;
mod patch;
mod side;
#[cfg(test)]
mod tests;

pub use merge::Conflict;
pub use patch::MergePatch;
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::Value;
pub use side::Side;

/// What a form edits.
pub trait FormValue:
    Clone + PartialEq + Serialize + DeserializeOwned + Send + Sync + 'static
{
    /// Without what was typed into fields that the form now hides.
    #[must_use]
    fn as_shown(&self, _stored: &Self) -> Self {
        self.clone()
    }
}

#[derive(Clone, Debug, PartialEq)]
pub struct Draft<T> {
    loaded: T,
    pub typed: T,
    current: T,
    conflicts: Vec<Conflict>,
}

impl<T: FormValue> Draft<T> {
    pub fn new(stored: T) -> Self {
        Self {
            loaded: stored.clone(),
            typed: stored.clone(),
            current: stored,
            conflicts: Vec::new(),
        }
    }

    /// What the file says now.
    pub fn current(&self) -> &T {
        &self.current
    }

    /// What a save would store.
    pub fn shown(&self) -> T {
        self.typed.as_shown(&self.current)
    }

    pub fn is_changed(&self) -> bool {
        self.shown() != self.current
    }

    /// Nothing may be saved until these are settled.
    pub fn conflicts(&self) -> &[Conflict] {
        &self.conflicts
    }

    /// Takes in what the file says now.
    pub fn follow(&mut self, current: T) {
        self.current = current;
        self.merge(&|_| None);
    }

    /// Takes in another spelling of the same version, such as secrets in place of their masks.
    pub fn respell(&mut self, current: T) {
        let open: Vec<_> = self
            .conflicts
            .iter()
            .map(|conflict| conflict.path.clone())
            .collect();
        self.current = current;
        self.merge(&|path| {
            open.iter()
                .all(|conflict| conflict != path)
                .then_some(Side::Mine)
        });
    }

    pub fn settle(&mut self, path: &str, side: Side) {
        self.merge(&|other| (other == path).then_some(side));
    }

    /// The file now holds `sent`. What was typed since then is still a change.
    pub fn saved(&mut self, sent: T) {
        self.loaded = sent.clone();
        self.current = sent;
    }

    fn merge(&mut self, settle: &dyn Fn(&str) -> Option<Side>) {
        let merged = merge::merge(
            &json(&self.loaded),
            &json(&self.typed),
            &json(&self.current),
            settle,
        );
        self.loaded = typed_again(merged.loaded);
        self.typed = typed_again(merged.typed);
        self.conflicts = merged.conflicts;
    }
}

/// `typed` with the changes that lead from `old` to `new`. Where both changed a field, `side` picks.
pub(crate) fn with_changes<T: FormValue>(
    typed: &T,
    old: &T,
    new: &T,
    side: impl Fn(&str) -> Side,
) -> T {
    typed_again(
        merge::merge(&json(old), &json(typed), &json(new), &|path| {
            Some(side(path))
        })
        .typed,
    )
}

fn json(value: &impl Serialize) -> Value {
    serde_json::to_value(value).expect("a form's tables have text keys")
}

fn typed_again<T: DeserializeOwned>(merged: Value) -> T {
    serde_json::from_value(merged).expect("each field of a merge comes from a value of this type")
}
