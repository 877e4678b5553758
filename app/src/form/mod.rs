//! A form is a JSON value being edited. Fields address it by the dotted paths that the validator's problems use.

mod fields;
mod rows;

use std::sync::Arc;

pub use fields::*;
use model::Problem;
use model::api::Failure;

use crate::prelude::*;

#[derive(Clone, Copy)]
pub struct Form {
    value: RwSignal<Value>,
    /// What is stored.
    original: RwSignal<Value>,
    pub revision: StoredValue<String>,
    pub problems: RwSignal<Vec<Problem>>,
    failure: RwSignal<Option<Failure>>,
    /// Inputs are only filled when they are drawn, so that nothing ever moves half-typed text.
    redraw: Trigger,
    job: Job,
}

impl Form {
    pub fn new() -> Self {
        let (value, original, problems, failure) = Default::default();
        let form = Self {
            value,
            original,
            revision: StoredValue::default(),
            problems,
            failure,
            redraw: Trigger::new(),
            job: Job::new(),
        };
        let dirty = ui().dirty;
        Effect::new(move || dirty.set(form.is_dirty()));
        on_cleanup(move || _ = dirty.try_set(false));
        form
    }

    /// Fills the form from the API, once the page is in a browser.
    pub fn load(self, request: Request, adjust: fn(&mut Value)) {
        if !crate::ui::is_browser() {
            return;
        }
        self.job.start(async move {
            match request.send().await.and_then(|answer| Ok((answer.json()?, answer.revision()))) {
                Ok((mut value, revision)) => {
                    adjust(&mut value);
                    self.reset(value, revision);
                }
                Err(failure) => self.failure.set(Some(failure)),
            }
        });
    }

    pub fn reset(self, value: Value, revision: String) {
        self.revision.set_value(revision);
        self.original.set(value.clone());
        self.failure.set(None);
        self.fill(value);
    }

    pub fn fill(self, value: Value) {
        self.value.set(value);
        self.redraw.notify();
    }

    /// Takes a different spelling of what is stored, such as secrets for their masks, and keeps what was typed.
    pub fn respell(self, stored: Value) {
        let mut value = self.value.get_untracked();
        respell(&mut value, &self.original.get_untracked(), &stored);
        self.original.set(stored);
        self.fill(value);
    }

    pub fn value(self) -> Value {
        self.value.get_untracked()
    }

    pub fn get(self, path: &str) -> Value {
        self.value.read().pointer(&pointer(path)).cloned().unwrap_or_default()
    }

    pub fn peek(self, path: &str) -> Value {
        untrack(|| self.get(path))
    }

    pub fn text(self, path: &'static str) -> Memo<String> {
        Memo::new(move |_| self.get(path).as_str().unwrap_or_default().to_owned())
    }

    pub fn is_on(self, path: &str) -> Memo<bool> {
        let path = path.to_owned();
        Memo::new(move |_| self.get(&path) == true)
    }

    pub fn set(self, path: &str, new: Value) {
        self.value.update(|value| {
            let place = path.split('.').fold(value, |value, key| match key.parse::<usize>() {
                Ok(index) if value.is_array() => &mut value[index],
                _ => &mut value[key],
            });
            *place = new;
        });
        self.problems.update(|problems| problems.retain(|problem| !is_within(&problem.path, path)));
    }

    pub fn is_dirty(self) -> bool {
        difference(&self.original.read(), &self.value.read()).is_some()
    }

    /// Only what was changed, as a JSON merge patch, so that it can also go on top of someone else's save.
    pub fn patch(self) -> Value {
        difference(&self.original.read_untracked(), &self.value.read_untracked()).unwrap_or_else(|| json!({}))
    }

    /// The fields, or the loading or error state.
    pub fn view(self, draw: impl Fn() -> AnyView + Send + Sync + 'static) -> AnyView {
        live(move || {
            self.redraw.track();
            if !self.value.read_untracked().is_null() {
                return untrack(&draw);
            }
            self.failure.read().as_ref().map_or_else(loading, failure_notice)
        })
    }

    /// Shows the diff, then saves. Problems go to their fields.
    pub fn submit(self, request: Request, saved: impl Fn() + Send + Sync + 'static) {
        self.failure.set(None);
        let saved = move || {
            ui().dirty.set(false);
            if self.original.try_set(self.value.try_get_untracked().unwrap_or_default()).is_none() {
                self.problems.set(Vec::new());
                saved();
            }
        };
        let review = Review::new(request.at(self.revision.get_value()));
        Review { saved: Arc::new(saved), failed: Arc::new(move |failure| self.fail(failure)), ..review }.start();
    }

    pub fn fail(self, failure: Failure) {
        self.problems.try_set(failure.problems.clone());
        self.failure.try_set(Some(failure));
        request_animation_frame(|| {
            if let Ok(Some(field)) = document().query_selector("[aria-invalid=true]") {
                let _ = field.closest("details").ok().flatten().map(|details| details.set_attribute("open", ""));
                let _ = wasm_bindgen::JsCast::unchecked_into::<web_sys::HtmlElement>(field).focus();
            }
        });
    }

    /// Whatever stopped the last save.
    pub fn outcome(self, save: Callback<()>) -> AnyView {
        live(move || match self.failure.get() {
            Some(failure) if failure.status == 412 => {
                let text = t(
                    "The configuration changed since this form was loaded. What you typed is still here.",
                    "配置在此表单加载之后已被修改。你输入的内容仍保留在这里。",
                );
                let retry = move || {
                    self.revision.set_value(ui().revision());
                    save.run(());
                };
                notice(
                    Tone::Warning,
                    text.into(),
                    button(Look::Plain, None, t("Review against the new version", "基于新版本重新确认"), retry),
                )
            }
            Some(failure) => failure_notice(&failure),
            None => nothing(),
        })
    }

    /// The bar that keeps the save button in view.
    pub fn save_bar(self, mut extra: Vec<AnyView>, save: Callback<()>) -> AnyView {
        let dirty = Memo::new(move |_| self.is_dirty());
        extra.insert(0, live(move || when(dirty.get(), || text("unsaved", t("Unsaved changes", "有未保存的修改")))));
        extra.push(button(Look::Primary, Some(icons::LuSave), t("Save and apply", "保存并应用"), move || {
            save.run(())
        }));
        group("save-bar", vec![self.outcome(save), group("actions", extra)])
    }
}

fn pointer(path: &str) -> String {
    format!("/{}", path.replace('.', "/"))
}

fn is_within(path: &str, field: &str) -> bool {
    path.strip_prefix(field).is_some_and(|rest| rest.is_empty() || rest.starts_with('.'))
}

/// The merge patch that turns `old` into `new`, if they differ.
fn difference(old: &Value, new: &Value) -> Option<Value> {
    let Some(table) = new.as_object().filter(|_| old.is_object() || old.is_null()) else {
        let same_number = old.is_number() && old.as_f64() == new.as_f64();
        return (old != new && !same_number).then(|| new.clone());
    };
    let gone = old.as_object().into_iter().flatten().filter(|(key, _)| !table.contains_key(*key));
    let changed = table.iter().chain(gone.map(|(key, _)| (key, &Value::Null)));
    let patch: serde_json::Map<_, _> =
        changed.filter_map(|(key, new)| Some((key.clone(), difference(&old[key], new)?))).collect();
    (!patch.is_empty()).then_some(Value::Object(patch))
}

fn respell(value: &mut Value, old: &Value, new: &Value) {
    match value {
        Value::Object(table) => table.iter_mut().for_each(|(key, value)| respell(value, &old[key], &new[key])),
        Value::Array(items) => {
            for item in items {
                let position = old.as_array().and_then(|old| old.iter().position(|old| old == item));
                position.into_iter().for_each(|index| *item = new[index].clone());
            }
        }
        _ if value == old => *value = new.clone(),
        _ => {}
    }
}
