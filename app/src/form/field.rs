//! One part of a form's value, with the problems that are about it.

use model::draft::FormValue;

use super::status::is_within;
use super::{Form, FormStatus};
use crate::prelude::*;

/// `field!(form, "name", service.name)`: the path that the validator uses for it, then where it is in the value.
macro_rules! field {
    ($form:expr, $path:literal, $($step:ident).+) => {
        $form.field($path, |value| &value.$($step).+, |value| &mut value.$($step).+)
    };
}
pub(crate) use field;

pub struct Field<V: Send + Sync + 'static> {
    pub binding: Binding<V>,
    pub place: Place,
}

/// Where a field is in its form.
#[derive(Clone, Copy)]
pub struct Place {
    /// That of a row in a list changes with the rows above it.
    path: Signal<String>,
    notes_id: StoredValue<String>,
    status: FormStatus,
}

impl<V: Send + Sync> Clone for Field<V> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<V: Send + Sync> Copy for Field<V> {}

impl<T: FormValue> Form<T> {
    pub fn field<V: Clone + PartialEq + Send + Sync>(
        self,
        path: &str,
        get: fn(&T) -> &V,
        get_mut: fn(&mut T) -> &mut V,
    ) -> Field<V> {
        let place = Place {
            path: Signal::stored(path.to_owned()),
            notes_id: StoredValue::new(format!("notes-{path}")),
            status: self.status,
        };
        let set = move |value| {
            *get_mut(&mut self.draft.write().typed) = value;
            place.forget_problems();
        };
        Field {
            binding: Binding::new(move || get(&self.draft.read().typed).clone(), set),
            place,
        }
    }
}

impl<V: Clone + Default + PartialEq + Send + Sync> Field<Option<V>> {
    /// Whether it has a value. Switching it off and on again loses nothing that was typed.
    pub fn is_on(self) -> Binding<bool> {
        let set_aside = StoredValue::new(V::default());
        self.binding.part(Option::is_some, move |value, on| {
            set_aside.update_value(|aside| *aside = value.take().unwrap_or_else(|| aside.clone()));
            *value = on.then(|| set_aside.get_value());
        })
    }
}

impl<V: Clone + PartialEq + Send + Sync> Field<V> {
    pub fn get(self) -> V {
        self.binding.value.get()
    }

    /// The same field, edited as another type.
    pub fn edited_as<E: Clone + PartialEq + Send + Sync>(
        self,
        show: fn(&V) -> E,
        read: fn(E) -> V,
    ) -> Field<E> {
        Field {
            binding: self
                .binding
                .part(show, move |value, edited| *value = read(edited)),
            place: self.place,
        }
    }

    /// The field at `step` inside this one. A field whose keys lie among the form's own has no path.
    pub fn part<P: Clone + PartialEq + Send + Sync>(
        self,
        step: impl Fn() -> String + Send + Sync + 'static,
        get: impl Fn(&V) -> P + Send + Sync + 'static,
        set: impl Fn(&mut V, P) + Send + Sync + 'static,
    ) -> Field<P> {
        let place = Place {
            path: Signal::derive(move || {
                let own = self.place.path();
                if own.is_empty() {
                    step()
                } else {
                    format!("{own}.{}", step())
                }
            }),
            notes_id: StoredValue::new(crate::dom::unique_id()),
            ..self.place
        };
        let set = move |whole: &mut V, part| {
            set(whole, part);
            place.forget_problems();
        };
        Field {
            binding: self.binding.part(get, set),
            place,
        }
    }
}

impl Field<Option<String>> {
    /// Left empty, it is absent.
    pub fn or_empty(self) -> Field<String> {
        self.edited_as(
            |text| text.clone().unwrap_or_default(),
            |text| Some(text).filter(|text| !text.is_empty()),
        )
    }
}

impl Place {
    pub fn path(self) -> String {
        self.path.get()
    }

    pub fn notes_id(self) -> String {
        self.notes_id.get_value()
    }

    pub fn is_invalid(self) -> Signal<bool> {
        Signal::derive(move || !self.problems().is_empty())
    }

    /// Gives conflicts and refusals a name for it, which stays when the field is hidden.
    pub fn call_it(self, label: &'static str) {
        Effect::new(move || {
            _ = self
                .status
                .labels
                .write()
                .insert(self.path(), label.to_owned())
        });
    }

    /// Keeps the form from being sent for as long as `reason` gives one, and the field is on show.
    pub fn block_while(self, reason: impl Fn() -> Option<String> + 'static) {
        let unreadable = self.status.unreadable;
        Effect::new(move || {
            let Some(reason) = reason() else { return };
            let path = self.path();
            unreadable.write().insert(path.clone(), reason);
            on_cleanup(move || _ = unreadable.try_update(|by_path| by_path.remove(&path)));
        });
    }

    fn problems(self) -> Vec<String> {
        let path = self.path();
        let unreadable = self.status.unreadable.read().get(&path).cloned();
        let problems = self.status.problems.read();
        let own = problems
            .iter()
            .filter(|problem| is_within(&problem.path, &path));
        unreadable
            .into_iter()
            .chain(own.map(|problem| say(&problem.reason)))
            .collect()
    }

    fn forget_problems(self) {
        let path = self.path.get_untracked();
        self.status
            .problems
            .write()
            .retain(|problem| !is_within(&problem.path, &path));
    }
}

/// Below a field: its problems, or else its hint.
#[component]
pub fn FieldNotes(
    place: Place,
    label: &'static str,
    #[prop(optional)] hint: &'static str,
) -> impl IntoView {
    place.call_it(label);
    let problems = Memo::new(move |_| place.problems().join("\n"));
    let notes = move || match problems.get() {
        problems if problems.is_empty() => view! { <Hint text=hint /> }.into_any(),
        problems => view! { <span class="problem">{problems}</span> }.into_any(),
    };
    view! {
        <div class="notes" id=place.notes_id()>
            {notes}
        </div>
    }
    .into_any()
}
