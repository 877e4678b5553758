//! All of a form's state that does not depend on what it edits.

use std::collections::HashMap;

use futures::FutureExt;
use futures::future::LocalBoxFuture;
use model::Problem;
use model::draft::{Conflict, Side};

use crate::prelude::*;

#[derive(Clone, Copy)]
pub struct FormStatus {
    pub is_loaded: RwSignal<bool>,
    pub load_failure: RwSignal<Option<Failure>>,
    pub has_changes: Signal<bool>,
    pub conflicts: Memo<Vec<Conflict>>,
    pub settle: Callback<(String, Side)>,
    /// What the validator found. Each is shown at its field until that is edited.
    pub problems: RwSignal<Vec<Problem>>,
    /// By path, the fields on show whose text is no value, and why. Nothing is sent while there is one.
    pub unreadable: RwSignal<HashMap<String, String>>,
    /// By path, the labels of the fields that have been on show.
    pub labels: RwSignal<HashMap<String, String>>,
    /// What stopped the last save.
    pub failure: RwSignal<Option<Failure>>,
    /// The save, from the click until it is done or cancelled.
    pub job: Job,
}

impl FormStatus {
    pub(super) fn new(
        is_changed: Memo<bool>,
        conflicts: Memo<Vec<Conflict>>,
        settle: Callback<(String, Side)>,
    ) -> Self {
        let unreadable = RwSignal::<HashMap<_, _>>::default();
        let has_changes =
            Memo::new(move |_| is_changed.get() || !unreadable.read().is_empty()).into();
        crate::leave_guard::protect(has_changes);
        Self {
            is_loaded: RwSignal::new(true),
            load_failure: RwSignal::default(),
            has_changes,
            conflicts,
            settle,
            problems: RwSignal::default(),
            unreadable,
            labels: RwSignal::default(),
            failure: RwSignal::default(),
            job: Job::new(),
        }
    }

    /// Runs a save, unless one is running or a field is unreadable. Its problems go to their fields.
    pub fn submit(self, save: impl Future<Output = Result<(), Failure>> + 'static) {
        self.submit_boxed(save.boxed_local());
    }

    /// If not, the focus goes to the field that is in the way.
    pub fn can_send(self) -> bool {
        let is_readable = self.unreadable.read_untracked().is_empty();
        if !is_readable {
            focus_first_problem();
        }
        is_readable && self.is_loaded.get_untracked()
    }

    pub fn fail(self, mut failure: Failure) {
        // A key's or group's form has only what is below its name in the file.
        for problem in &mut failure.problems {
            if let ["keys" | "groups", _, own] = problem.path.splitn(3, '.').collect::<Vec<_>>()[..]
            {
                problem.path = own.to_owned();
            }
        }
        self.problems.set(failure.problems.clone());
        self.failure.set(Some(failure));
        focus_first_problem();
    }

    /// The label of the field that holds this path, with the rest of the path after it.
    pub fn label_of(self, path: &str) -> String {
        let labels = self.labels.read();
        let holder = labels
            .iter()
            .filter(|(field, _)| is_within(path, field))
            .max_by_key(|(field, _)| field.len());
        match holder {
            Some((field, label)) if field.len() < path.len() => {
                format!("{label} › {}", &path[field.len() + 1..])
            }
            Some((_, label)) => label.clone(),
            None => path.to_owned(),
        }
    }

    fn submit_boxed(self, save: LocalBoxFuture<'static, Result<(), Failure>>) {
        if !self.can_send() {
            return;
        }
        self.job.start(async move {
            self.failure.set(None);
            if let Err(failure) = save.await {
                self.fail(failure);
            }
        });
    }
}

/// Whether `path` is that field's, or one below it.
pub fn is_within(path: &str, field: &str) -> bool {
    path.strip_prefix(field)
        .is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
}

fn focus_first_problem() {
    crate::dom::focus("[aria-invalid=true]");
}
