//! Buttons, links and inputs. Each public function boxes its closures and hands on, so its view is compiled once.

use icondata_core::Icon;

use crate::prelude::*;

#[derive(Clone, Copy)]
pub enum Look {
    Plain,
    Primary,
    Quiet,
    Danger,
}

impl Look {
    fn class(self) -> &'static str {
        ["button", "button primary", "button quiet", "button danger"][self as usize]
    }
}

pub fn icon(symbol: Icon) -> AnyView {
    view! { <svg class="icon" viewBox="0 0 24 24" aria-hidden="true" inner_html=symbol.data></svg> }.into_any()
}

pub fn button(look: Look, symbol: Option<Icon>, label: impl Into<String>, click: impl Fn() + 'static) -> AnyView {
    any_button(look.class(), symbol, label.into(), None, None, Box::new(click))
}

pub fn button_unless(
    disabled: Signal<bool>,
    look: Look,
    symbol: Option<Icon>,
    label: impl Into<String>,
    click: impl Fn() + 'static,
) -> AnyView {
    any_button(look.class(), symbol, label.into(), None, Some(disabled), Box::new(click))
}

pub fn icon_button(symbol: Icon, label: String, click: impl Fn() + 'static) -> AnyView {
    any_button("button quiet square", Some(symbol), String::new(), Some(label), None, Box::new(click))
}

fn any_button(
    class: &'static str,
    symbol: Option<Icon>,
    text: String,
    title: Option<String>,
    disabled: Option<Signal<bool>>,
    click: Box<dyn Fn()>,
) -> AnyView {
    let disabled = move || disabled.is_some_and(|disabled| disabled.get());
    view! {
        <button type="button" class=class aria-label=title.clone() title=title disabled=disabled on:click=move |_| click()>
            {symbol.map(icon)}
            {(!text.is_empty()).then_some(text)}
        </button>
    }
    .into_any()
}

pub fn link(look: Look, symbol: Option<Icon>, label: &'static str, path: &str) -> AnyView {
    view! { <a class=look.class() href=href(path)>{symbol.map(icon)}{label}</a> }.into_any()
}

/// Shows `on` and nothing else: a click only asks for the change.
pub fn switch(label: String, on: Signal<bool>, set: impl Fn(bool) + 'static) -> AnyView {
    fn build(label: String, on: Signal<bool>, set: Box<dyn Fn(bool)>) -> AnyView {
        let checked = move || if on.get() { "true" } else { "false" };
        let click = move |_| set(!on.get_untracked());
        view! { <button type="button" role="switch" class="switch" aria-label=label aria-checked=checked on:click=click></button> }
            .into_any()
    }
    build(label, on, Box::new(set))
}

pub fn search_box(label: &'static str, query: RwSignal<String>) -> AnyView {
    let input = NodeRef::<leptos::html::Input>::new();
    // What was typed before the wasm arrived counts too.
    input.on_load(move |input| query.set(input.value()));
    view! {
        <label class="search">
            {icon(icons::LuSearch)}
            <input type="search" node_ref=input aria-label=label placeholder=label on:input=move |event| query.set(event_target_value(&event)) />
        </label>
    }
    .into_any()
}

/// One of a few, as radio buttons. Options are (value, label).
pub fn segments(
    label: &'static str,
    options: Vec<(&'static str, &'static str)>,
    chosen: Signal<String>,
    choose: Callback<&'static str>,
) -> AnyView {
    let option = |(value, text): (&'static str, &'static str)| {
        view! {
            <label>
                <input type="radio" name=label prop:checked=move || *chosen.read() == value on:change=move |_| choose.run(value) />
                {text}
            </label>
        }
    };
    view! { <div class="segments" role="radiogroup" aria-label=label>{options.into_iter().map(option).collect_view()}</div> }.into_any()
}

pub fn checkbox(label: String, on: Signal<bool>, set: impl Fn(bool) + 'static) -> AnyView {
    fn build(label: String, on: Signal<bool>, set: Box<dyn Fn(bool)>) -> AnyView {
        view! { <input type="checkbox" aria-label=label prop:checked=on on:change=move |event| set(event_target_checked(&event)) /> }.into_any()
    }
    build(label, on, Box::new(set))
}

/// Any number of `options`, kept in the order in which they were chosen.
pub fn checklist(label: &'static str, options: Vec<String>, chosen: RwSignal<Vec<String>>) -> AnyView {
    let option =
        |name: String| view! { <label>{member_checkbox(name.clone(), name.clone(), chosen)}{name}</label> }.into_any();
    fieldset(label, "", vec![group("checklist", options.into_iter().map(option).collect())])
}

pub fn fieldset(label: &'static str, name: &'static str, content: Vec<AnyView>) -> AnyView {
    view! { <fieldset class="field" name=name><legend class="label">{label}</legend>{content}</fieldset> }.into_any()
}

/// Options are (value, label).
pub fn select(label: &'static str, options: Vec<(String, String)>, chosen: RwSignal<String>) -> AnyView {
    select_with(label.into(), options, &chosen.get_untracked(), Box::new(move |value| chosen.set(value)))
}

pub fn select_with(
    label: String,
    options: Vec<(String, String)>,
    chosen: &str,
    choose: Box<dyn Fn(String)>,
) -> AnyView {
    let option = |(value, text): (String, String)| {
        let selected = chosen == value;
        view! { <option value=value selected=selected>{text}</option> }
    };
    let options = options.into_iter().map(option).collect_view();
    view! { <select aria-label=label on:change=move |event| choose(event_target_value(&event))>{options}</select> }
        .into_any()
}

/// Whether `member` is among the `chosen`.
pub fn member_checkbox(label: String, member: String, chosen: RwSignal<Vec<String>>) -> AnyView {
    let member = StoredValue::new(member);
    let set = move |on: bool| {
        chosen.update(|chosen| {
            chosen.retain(|other| *other != *member.read_value());
            chosen.extend(on.then(|| member.get_value()));
        });
    };
    checkbox(label, Signal::derive(move || chosen.read().contains(&member.read_value())), set)
}
