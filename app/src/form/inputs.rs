//! Single fields, each with its label, hint and problems.

use serde::Serialize;
use serde::de::DeserializeOwned;

use super::{Field, FieldNotes};
use crate::prelude::*;

#[component]
pub fn TextField(
    field: Field<String>,
    label: &'static str,
    #[prop(optional)] placeholder: &'static str,
    #[prop(optional)] hint: &'static str,
) -> impl IntoView {
    let place = field.place;
    view! {
        <div class="field" data-field=move || place.path()>
            <label>
                <span class="label">{label}</span>
                <TextInput
                    label
                    placeholder
                    value=field.binding
                    invalid=place.is_invalid()
                    notes=place.notes_id()
                />
            </label>
            <FieldNotes place label hint />
        </div>
    }
    .into_any()
}

/// `N` is a number, or an optional one. Left empty, one that is not optional takes its placeholder's value.
#[component]
pub fn NumberField<N: Clone + PartialEq + Serialize + DeserializeOwned + Send + Sync + 'static>(
    field: Field<N>,
    label: &'static str,
    #[prop(optional)] placeholder: &'static str,
    #[prop(optional)] hint: &'static str,
) -> impl IntoView {
    let read = move |text: &str| match text.trim() {
        "" => read_number::<N>("null").or_else(|| read_number(placeholder)),
        text => read_number(text).filter(|_| text != "null"),
    };
    let text = RwSignal::new(spell_number(&field.binding.value.get_untracked()));
    // A value from the file replaces the text, unless that is being typed.
    let follow = move |number: &N| {
        if read(&text.read_untracked()).is_some_and(|typed| typed != *number) {
            text.set(spell_number(number));
        }
    };
    Effect::watch(
        move || field.get(),
        move |number, _, _| follow(number),
        false,
    );
    field.place.block_while(move || {
        read(&text.read())
            .is_none()
            .then(|| number_wanted::<N>().to_owned())
    });

    let typed = move |typed: String| {
        if let Some(number) = read(&typed) {
            field.binding.set.run(number);
        }
        text.set(typed);
    };
    let field = Field {
        binding: Binding::new(move || text.get(), typed),
        place: field.place,
    };
    view! { <TextField field label placeholder hint /> }
}

#[component]
pub fn SwitchField(
    field: Field<bool>,
    label: &'static str,
    #[prop(optional)] hint: &'static str,
) -> impl IntoView {
    view! {
        <div class="field" data-field=move || field.place.path()>
            <SwitchRow label hint value=field.binding />
            <FieldNotes place=field.place label />
        </div>
    }
    .into_any()
}

#[component]
pub fn ChoiceField<V: Clone + PartialEq + Send + Sync + 'static>(
    field: Field<V>,
    label: &'static str,
    options: Vec<(V, &'static str)>,
) -> impl IntoView {
    view! {
        <div class="field" data-field=move || field.place.path()>
            <span class="label">{label}</span>
            <Segments<V> label options value=field.binding />
            <FieldNotes place=field.place label />
        </div>
    }
    .into_any()
}

fn read_number<N: DeserializeOwned>(text: &str) -> Option<N> {
    serde_json::from_str(text).ok()
}

fn spell_number(number: &impl Serialize) -> String {
    let json = serde_json::to_string(number).unwrap_or_default();
    json.trim_end_matches("null")
        .trim_end_matches(".0")
        .to_owned()
}

fn number_wanted<N: DeserializeOwned>() -> &'static str {
    if read_number::<N>("0.5").is_some() {
        t(
            "Type a number, such as 30 or 0.5.",
            "请输入数字，例如 30 或 0.5。",
        )
    } else {
        t("Type a whole number, such as 5.", "请输入整数，例如 5。")
    }
}
