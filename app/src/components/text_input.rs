//! Inputs for text.

use leptos::html;
use model::secret::HIDDEN;
use wasm_bindgen::JsValue;

use crate::prelude::*;

#[derive(Clone, Copy, Default, PartialEq)]
pub enum TextKind {
    #[default]
    Line,
    Password,
    Lines,
    /// Like `Lines`, but Enter submits the form and Shift+Enter breaks the line.
    Growing,
}

#[component]
pub fn TextInput(
    #[prop(into)] label: Signal<String>,
    #[prop(into)] value: Binding<String>,
    #[prop(optional)] kind: TextKind,
    #[prop(optional, into)] placeholder: Signal<String>,
    #[prop(optional, into)] invalid: Signal<bool>,
    /// The id of the element that holds its hint and problems.
    #[prop(optional)]
    notes: Option<String>,
) -> impl IntoView {
    // A one-line input would silently drop the line breaks of, say, a private key.
    let has_lines = Memo::new(move |had: Option<&bool>| {
        matches!(kind, TextKind::Lines | TextKind::Growing)
            || had == Some(&true)
            || value.value.read().contains('\n')
    });
    let notes = StoredValue::new(notes);
    let invalid = move || invalid.get().then_some("true");
    let typed = move |event| value.set.run(event_target_value(&event));
    let line = move || {
        let input = NodeRef::<html::Input>::new();
        keep_filled(move || input.get().map(Into::into), value);
        // Text typed next to a mask would be joined to the old secret, so typing replaces the mask.
        let select_mask = move || {
            let text = value.value.read_untracked();
            let (start, mask) = text.split_at(text.rfind(' ').map_or(0, |space| space + 1));
            if let Some(input) = input.get_untracked().filter(|_| mask.starts_with(HIDDEN)) {
                let _ = input.set_selection_range(utf16_length(start), utf16_length(&text));
            }
        };
        view! {
            <input
                type=if kind == TextKind::Password { "password" } else { "text" }
                node_ref=input
                aria-label=label
                aria-invalid=invalid
                aria-describedby=notes.get_value()
                placeholder=placeholder
                spellcheck="false"
                autocomplete="off"
                autocapitalize="off"
                on:input=typed
                on:focus=move |_| select_mask()
                on:click=move |_| select_mask()
            />
        }
    };
    let lines = move || {
        let area = NodeRef::<html::Textarea>::new();
        keep_filled(move || area.get().map(Into::into), value);
        let submit_on_enter = move |event: web_sys::KeyboardEvent| {
            if kind == TextKind::Growing
                && event.key() == "Enter"
                && !event.shift_key()
                && !event.is_composing()
            {
                event.prevent_default();
                let _ = area
                    .get_untracked()
                    .and_then(|area| area.form())
                    .map(|form| form.request_submit());
            }
        };
        view! {
            <textarea
                node_ref=area
                aria-label=label
                aria-invalid=invalid
                aria-describedby=notes.get_value()
                placeholder=placeholder
                spellcheck="false"
                on:input=typed
                on:keydown=submit_on_enter
            ></textarea>
        }
    };
    view! {
        <Show when=move || has_lines.get() fallback=line>
            {lines()}
        </Show>
    }
    .into_any()
}

/// A label above its input, and a hint below.
#[component]
pub fn Labelled(
    #[prop(into)] label: String,
    #[prop(optional, into)] hint: Signal<String>,
    children: Children,
) -> impl IntoView {
    view! {
        <div class="field">
            <label>
                <span class="label">{label}</span>
                {children()}
            </label>
            {move || view! { <Hint text=hint.get() /> }}
        </div>
    }
    .into_any()
}

#[component]
pub fn SearchBox(label: &'static str, query: RwSignal<String>) -> impl IntoView {
    let input = NodeRef::<html::Input>::new();
    keep_filled(move || input.get().map(Into::into), query.into());
    view! {
        <label class="search">
            <Icon icon=icons::LuSearch />
            <input
                type="search"
                node_ref=input
                aria-label=label
                placeholder=label
                on:input=move |event| query.set(event_target_value(&event))
            />
        </label>
    }
    .into_any()
}

/// Writes to an input only when its text differs, since a write ends an input method's composition.
pub fn keep_filled(element: impl Fn() -> Option<JsValue> + 'static, text: Binding<String>) {
    Effect::new(move |was_filled: Option<Option<()>>| {
        let element = element()?;
        let wanted = text.value.get();
        let shown = js_sys::Reflect::get(&element, &"value".into())
            .ok()?
            .as_string()?;
        if was_filled.flatten().is_none() && !shown.is_empty() {
            // It was typed before the wasm arrived.
            text.set.run(shown);
        } else if shown != wanted {
            replace_text(&element, &shown, &wanted);
        }
        Some(())
    });
}

/// A browser would put the caret at the end, and what is being typed would go on there.
fn replace_text(input: &JsValue, old: &str, new: &str) {
    let set = |name: &str, value: JsValue| js_sys::Reflect::set(input, &name.into(), &value);
    let caret = js_sys::Reflect::get(input, &"selectionEnd".into())
        .ok()
        .and_then(|caret| caret.as_f64());
    let _ = set("value", new.into());
    let has_focus = document()
        .active_element()
        .is_some_and(|active| *input == JsValue::from(active));
    if let Some(caret) = caret.filter(|_| has_focus && !old.is_empty()) {
        let same_start = old
            .encode_utf16()
            .zip(new.encode_utf16())
            .take_while(|(old, new)| old == new);
        let growth = f64::from(utf16_length(new)) - f64::from(utf16_length(old));
        let moved = if caret as usize <= same_start.count() {
            caret
        } else {
            (caret + growth).max(0.0)
        };
        let _ = set("selectionEnd", moved.into()).and(set("selectionStart", moved.into()));
    }
}

/// Browsers count places in a text this way.
fn utf16_length(text: &str) -> u32 {
    text.encode_utf16().count() as u32
}
