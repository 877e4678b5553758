//! Switches, boxes and choices. Each shows its value and nothing else: a click only asks for a change.

use crate::prelude::*;

/// A value to show, and the way to change it.
pub struct Binding<V: Send + Sync + 'static> {
    pub value: Signal<V>,
    pub set: Callback<V>,
}

impl<V: Send + Sync> Clone for Binding<V> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<V: Send + Sync> Copy for Binding<V> {}

impl<V: Clone + PartialEq + Send + Sync> Binding<V> {
    pub fn new(
        get: impl Fn() -> V + Send + Sync + 'static,
        set: impl Fn(V) + Send + Sync + 'static,
    ) -> Self {
        Self::boxed(Box::new(get), Callback::new(set))
    }

    /// A part of this value.
    pub fn part<P: Clone + PartialEq + Send + Sync>(
        self,
        get: impl Fn(&V) -> P + Send + Sync + 'static,
        set: impl Fn(&mut V, P) + Send + Sync + 'static,
    ) -> Binding<P> {
        Binding::new(
            move || self.value.with(&get),
            move |part| self.update(|whole| set(whole, part)),
        )
    }

    pub fn update(self, change: impl FnOnce(&mut V)) {
        let mut value = self.value.get_untracked();
        change(&mut value);
        self.set.run(value);
    }

    fn boxed(get: Box<dyn Fn() -> V + Send + Sync>, set: Callback<V>) -> Self {
        Self {
            value: Memo::new(move |_| get()).into(),
            set,
        }
    }
}

impl Binding<Vec<String>> {
    /// Whether the list holds `member`.
    pub fn holds(self, member: String) -> Binding<bool> {
        let sought = member.clone();
        self.part(
            move |members| members.contains(&sought),
            move |members, is_member| {
                members.retain(|other| *other != member);
                members.extend(is_member.then(|| member.clone()));
            },
        )
    }
}

impl<V: Send + Sync> From<RwSignal<V>> for Binding<V> {
    fn from(signal: RwSignal<V>) -> Self {
        Self {
            value: signal.into(),
            set: Callback::new(move |value| signal.set(value)),
        }
    }
}

#[component]
pub fn Switch(#[prop(into)] label: String, #[prop(into)] value: Binding<bool>) -> impl IntoView {
    view! {
        <button
            type="button"
            role="switch"
            class="switch"
            disabled=ui().is_viewer
            aria-label=label
            aria-checked=move || value.value.get().to_string()
            on:click=move |_| value.set.run(!value.value.get_untracked())
        ></button>
    }
    .into_any()
}

/// A switch with its name and meaning beside it.
#[component]
pub fn SwitchRow(
    label: &'static str,
    #[prop(into)] value: Binding<bool>,
    #[prop(optional)] hint: &'static str,
) -> impl IntoView {
    view! {
        <div class="switch-row">
            <div>
                <span class="label">{label}</span>
                <Hint text=hint />
            </div>
            <Switch label value />
        </div>
    }
    .into_any()
}

#[component]
pub fn Checkbox(
    #[prop(into)] label: String,
    #[prop(into)] value: Binding<bool>,
    #[prop(optional)] shows_label: bool,
) -> impl IntoView {
    let input = view! {
        <input
            type="checkbox"
            aria-label=label.clone()
            prop:checked=value.value
            on:change=move |event| value.set.run(event_target_checked(&event))
        />
    }
    .into_any();
    if shows_label {
        view! { <label class="checkbox">{input} {label}</label> }.into_any()
    } else {
        input
    }
}

/// Any number of `options`. A chosen one that is no longer an option is listed too, since it would be sent.
#[component]
pub fn Checklist(
    label: &'static str,
    #[prop(into)] options: Signal<Vec<String>>,
    #[prop(into)] value: Binding<Vec<String>>,
) -> impl IntoView {
    let listed = move || {
        options
            .get()
            .into_iter()
            .chain(value.value.get())
            .collect::<indexmap::IndexSet<_>>()
    };
    view! {
        <fieldset class="field">
            <legend class="label">{label}</legend>
            <div class="checklist">
                <For each=listed key=Clone::clone let:name>
                    <Checkbox label=name.clone() value=value.holds(name) shows_label=true />
                </For>
            </div>
        </fieldset>
    }
    .into_any()
}

/// One of a few, as radio buttons.
#[component]
pub fn Segments<V: Clone + PartialEq + Send + Sync + 'static>(
    #[prop(into)] label: String,
    /// Each with its label.
    options: Vec<(V, &'static str)>,
    #[prop(into)] value: Binding<V>,
) -> impl IntoView {
    // Radio buttons of one name are one choice, and two fields may have the same label.
    let name = crate::dom::unique_id();
    let segment = |(option, text): (V, &'static str)| {
        let chosen = option.clone();
        let is_chosen = Signal::derive(move || *value.value.read() == option);
        view! {
            <Segment
                name=name.clone()
                text
                is_chosen
                on_choose=move || value.set.run(chosen.clone())
            />
        }
        .into_any()
    };
    let segments: Vec<_> = options.into_iter().map(segment).collect();
    view! {
        <div class="segments" role="radiogroup" aria-label=label>
            {segments}
        </div>
    }
    .into_any()
}

#[component]
fn Segment(
    name: String,
    text: &'static str,
    is_chosen: Signal<bool>,
    #[prop(into)] on_choose: Callback<()>,
) -> impl IntoView {
    view! {
        <label>
            <input
                type="radio"
                name=name
                checked=is_chosen.get_untracked()
                prop:checked=is_chosen
                on:change=move |_| on_choose.run(())
            />
            {text}
        </label>
    }
    .into_any()
}

#[component]
pub fn Select(
    #[prop(into)] label: String,
    /// Each value with its label.
    #[prop(into)]
    options: Signal<Vec<(String, String)>>,
    #[prop(into)] value: Binding<String>,
) -> impl IntoView {
    let option = move |(option, text): (String, String)| {
        let own = option.clone();
        let is_chosen = Signal::derive(move || options.with(|_| *value.value.read() == own));
        view! {
            <option value=option selected=is_chosen.get_untracked() prop:selected=is_chosen>
                {text}
            </option>
        }
    };
    // A browser shows the first option in place of a value that it lacks.
    let listed = move || {
        let mut options = options.get();
        let value = value.value.get();
        if options.iter().all(|(option, _)| *option != value) {
            options.push((
                value.clone(),
                fill(t("{} (not in the list)", "{}（不在列表中）"), value),
            ));
        }
        options
    };
    view! {
        <select aria-label=label on:change=move |event| value.set.run(event_target_value(&event))>
            <For each=listed key=Clone::clone children=option />
        </select>
    }
    .into_any()
}

/// Options for a `Select`: the empty value, labelled `all`, and then each name.
pub fn all_or_one_of(all: &str, names: Vec<String>) -> Vec<(String, String)> {
    let named = names.into_iter().map(|name| (name.clone(), name));
    std::iter::once((String::new(), all.to_owned()))
        .chain(named)
        .collect()
}
