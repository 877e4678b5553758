//! Buttons, and links that look like them.

use icondata_core::Icon as Symbol;

use crate::prelude::*;

#[derive(Clone, Copy, Default)]
pub enum Look {
    #[default]
    Plain,
    Primary,
    Quiet,
    Danger,
    /// Only its icon shows.
    Icon,
}

impl Look {
    fn class(self) -> &'static str {
        match self {
            Self::Plain => "button",
            Self::Primary => "button primary",
            Self::Quiet => "button quiet",
            Self::Danger => "button danger",
            Self::Icon => "button quiet square",
        }
    }
}

#[component]
pub fn Icon(icon: Symbol) -> impl IntoView {
    view! { <svg class="icon" viewBox="0 0 24 24" aria-hidden="true" inner_html=icon.data></svg> }
        .into_any()
}

#[component]
pub fn Button(
    #[prop(into)] label: String,
    /// Without one, the button submits its form.
    #[prop(optional, into)]
    on_click: Option<Callback<()>>,
    #[prop(optional)] look: Look,
    #[prop(optional)] icon: Option<Symbol>,
    /// It then does nothing, but keeps the focus.
    #[prop(optional, into)]
    disabled: Option<Signal<bool>>,
    /// Each of several quick clicks counts.
    #[prop(optional)]
    repeats: bool,
    /// It changes nothing, so a viewer is shown it too.
    #[prop(optional)]
    for_viewers: bool,
) -> impl IntoView {
    if ui().is_viewer && !for_viewers {
        return ().into_any();
    }
    let is_disabled = move || disabled.is_some_and(|disabled| disabled.get());
    let click = move |event: web_sys::MouseEvent| match on_click {
        _ if untrack(is_disabled) => event.prevent_default(),
        Some(on_click) => on_click.run(()),
        None => {}
    };
    let title = matches!(look, Look::Icon).then(|| label.clone());
    let text = title.is_none().then_some(label);
    view! {
        <button
            type=if on_click.is_some() { "button" } else { "submit" }
            class=look.class()
            aria-label=title.clone()
            title=title
            aria-disabled=move || is_disabled().then_some("true")
            data-repeats=repeats
            on:click=click
        >
            {icon.map(|icon| view! { <Icon icon /> })}
            {text}
        </button>
    }
    .into_any()
}

#[component]
pub fn Link(
    label: &'static str,
    /// A path of the console.
    #[prop(into)]
    to: Signal<String>,
    #[prop(optional)] look: Look,
    #[prop(optional)] icon: Option<Symbol>,
    /// It leads to a page that is of no use to a viewer.
    #[prop(optional)]
    for_admins: bool,
) -> impl IntoView {
    if ui().is_viewer && for_admins {
        return ().into_any();
    }
    view! {
        <a class=look.class() href=move || href(&to.read())>
            {icon.map(|icon| view! { <Icon icon /> })}
            {label}
        </a>
    }
    .into_any()
}

/// Saves a `data:` URL as a file.
#[component]
pub fn Download(file_name: String, data: String) -> impl IntoView {
    let label = fill(t("Download {}", "下载 {}"), &file_name);
    view! {
        <a class="button download" download=file_name href=data>
            <Icon icon=icons::LuDownload />
            <span>{label}</span>
        </a>
    }
    .into_any()
}
