//! The few shapes that pages are made of.

use icondata_core::Icon as Symbol;
use wasm_bindgen_futures::JsFuture;

use crate::links::as_last_seen;
use crate::prelude::*;

/// Quiet text. Empty text takes no room.
#[component]
pub fn Hint(#[prop(into)] text: String) -> impl IntoView {
    (!text.is_empty())
        .then(|| view! { <div class="hint">{text}</div> })
        .into_any()
}

/// Its children are the page's actions.
#[component]
pub fn PageHeader(
    #[prop(into)] title: Signal<String>,
    #[prop(optional)] description: &'static str,
    #[prop(optional)] children: Option<Children>,
) -> impl IntoView {
    Effect::new(move || document().set_title(&format!("{} · MCP Console", title.get())));
    view! {
        <header class="page-header">
            <div>
                <h1>{title}</h1>
                <Hint text=description />
            </div>
            {children.map(|actions| view! { <div class="actions">{actions()}</div> })}
        </header>
    }
    .into_any()
}

/// Leads back to a page as it was left, with its search.
#[component]
pub fn BackLink(label: &'static str, to: &'static str) -> impl IntoView {
    view! { <Link look=Look::Quiet icon=icons::LuArrowLeft label to=as_last_seen(to) /> }
}

#[component]
pub fn Card(
    title: &'static str,
    #[prop(optional)] description: &'static str,
    #[prop(optional, into)] actions: ViewFnOnce,
    #[prop(optional)] children: Option<Children>,
) -> impl IntoView {
    view! {
        <section class="card" aria-label=title>
            <header>
                <div>
                    <h2>{title}</h2>
                    <Hint text=description />
                </div>
                <div class="actions">{actions.run()}</div>
            </header>
            {children.map(|body| body())}
        </section>
    }
    .into_any()
}

#[component]
pub fn Folded(summary: &'static str, children: Children) -> impl IntoView {
    view! {
        <details>
            <summary>{summary}</summary>
            <div class="fields">{children()}</div>
        </details>
    }
    .into_any()
}

/// Stands in for a list that has nothing in it.
#[component]
pub fn Empty(
    icon: Symbol,
    #[prop(into)] text: String,
    #[prop(optional)] children: Option<Children>,
) -> impl IntoView {
    view! {
        <div class="empty">
            <Icon icon />
            <span>{text}</span>
            {children.map(|actions| actions())}
        </div>
    }
    .into_any()
}

/// Preformatted text. It can take the focus, so that the keyboard can scroll it.
#[component]
pub fn CodeBlock(
    #[prop(into)] text: String,
    #[prop(optional)] class: &'static str,
) -> impl IntoView {
    view! {
        <pre class=class tabindex="0">
            {text}
        </pre>
    }
    .into_any()
}

/// Text to paste elsewhere.
#[component]
pub fn Copyable(#[prop(into)] text: Signal<String>) -> impl IntoView {
    let copy = move || spawn_local(copy(text.get_untracked()));
    view! {
        <div class="copyable">
            <pre tabindex="0">{text}</pre>
            <Button look=Look::Icon icon=icons::LuCopy label=t("Copy", "复制") on_click=copy for_viewers=true />
        </div>
    }
    .into_any()
}

async fn copy(text: String) {
    // Over plain HTTP, away from localhost, browsers offer no clipboard.
    let has_clipboard = window().is_secure_context();
    if has_clipboard
        && JsFuture::from(window().navigator().clipboard().write_text(&text))
            .await
            .is_ok()
    {
        return Toast::new(Tone::Good, t("Copied.", "已复制。")).show();
    }
    let advice = t(
        "The browser refused. Select the text and copy it.",
        "浏览器拒绝了复制，请手动选中并复制。",
    );
    Toast::new(Tone::Warning, advice).show();
}

/// One number or fact. Without a value it shows a dash.
#[component]
pub fn Figure(label: &'static str, #[prop(into)] value: Signal<Option<String>>) -> impl IntoView {
    view! {
        <div class="card figure">
            <span class="hint">{label}</span>
            <span class="value">{move || value.get().unwrap_or_else(|| "–".into())}</span>
        </div>
    }
    .into_any()
}

#[component]
pub fn Pager(
    #[prop(optional, into)] position: Signal<String>,
    #[prop(into)] at_start: Signal<bool>,
    #[prop(into)] at_end: Signal<bool>,
    #[prop(into)] on_previous: Callback<()>,
    #[prop(into)] on_next: Callback<()>,
) -> impl IntoView {
    view! {
        <div class="pager" hidden=move || at_start.get() && at_end.get()>
            <span>{position}</span>
            <Button
                label=t("Previous", "上一页")
                disabled=at_start
                on_click=on_previous
                repeats=true
                for_viewers=true
            />
            <Button label=t("Next", "下一页") disabled=at_end on_click=on_next repeats=true for_viewers=true />
        </div>
    }
    .into_any()
}

/// A form that Enter submits, and that never reloads the page.
#[component]
pub fn Submittable(
    #[prop(into)] on_submit: Callback<()>,
    #[prop(default = "contents")] class: &'static str,
    children: Children,
) -> impl IntoView {
    let submit = move |event: web_sys::SubmitEvent| {
        event.prevent_default();
        on_submit.run(());
    };
    view! {
        <form class=class novalidate on:submit=submit>
            {children()}
        </form>
    }
    .into_any()
}
