//! Things said to the admin: badges, notices and the one toast.

use std::sync::Arc;
use std::time::Duration;

use crate::prelude::*;
use crate::tasks::after;
use crate::words::failure_text;

#[derive(Clone, Copy, Default, PartialEq)]
pub enum Tone {
    #[default]
    Neutral,
    Info,
    Good,
    Warning,
    Bad,
}

impl Tone {
    pub fn class(self, element: &str) -> String {
        let tone = match self {
            Self::Neutral => return element.to_owned(),
            Self::Info => "info",
            Self::Good => "good",
            Self::Warning => "warning",
            Self::Bad => "bad",
        };
        format!("{element} {tone}")
    }
}

#[component]
pub fn Badge(#[prop(into)] text: String, #[prop(optional)] tone: Tone) -> impl IntoView {
    view! { <span class=tone.class("badge")>{text}</span> }.into_any()
}

/// Its children are what can be done about it.
#[component]
pub fn Notice(
    tone: Tone,
    #[prop(into)] text: String,
    #[prop(optional)] children: Option<Children>,
) -> impl IntoView {
    let icon = match tone {
        Tone::Neutral | Tone::Info => icons::LuInfo,
        Tone::Good => icons::LuCircleCheck,
        Tone::Warning => icons::LuTriangleAlert,
        Tone::Bad => icons::LuCircleAlert,
    };
    view! {
        <div class=tone.class("notice") role=if tone == Tone::Bad { "alert" } else { "status" }>
            <Icon icon />
            <p>{text}</p>
            {children.map(|actions| actions())}
        </div>
    }
    .into_any()
}

#[component]
pub fn FailureNotice(#[prop(into)] failure: Signal<Option<Failure>>) -> impl IntoView {
    let text = Memo::new(move |_| failure.read().as_ref().map(failure_text));
    (move || {
        text.get()
            .map(|text| view! { <Notice tone=Tone::Bad text /> })
    })
    .into_any()
}

#[derive(Clone)]
pub struct Toast {
    id: String,
    tone: Tone,
    text: String,
    action: Option<(&'static str, Action)>,
}

type Action = Arc<dyn Fn() + Send + Sync>;

impl Toast {
    pub fn new(tone: Tone, text: impl Into<String>) -> Self {
        Self {
            id: crate::dom::unique_id(),
            tone,
            text: text.into(),
            action: None,
        }
    }

    pub fn action(self, label: &'static str, run: impl Fn() + Send + Sync + 'static) -> Self {
        Self {
            action: Some((label, Arc::new(run))),
            ..self
        }
    }

    pub fn show(self) {
        ui().toast.set(Some(self));
    }
}

#[component]
pub fn ToastArea() -> impl IntoView {
    view! {
        <div class="toast" role="region" aria-label=t("Notifications", "通知")>
            <For each=|| ui().toast.get() key=|toast| toast.id.clone() let:toast>
                <ToastNotice toast />
            </For>
        </div>
    }
    .into_any()
}

#[component]
fn ToastNotice(toast: Toast) -> impl IntoView {
    let dismiss = || ui().toast.set(None);
    // An error stays until it has been read.
    if toast.tone != Tone::Bad {
        after(
            Duration::from_secs(if toast.action.is_some() { 10 } else { 4 }),
            dismiss,
        );
    }
    view! {
        <Notice tone=toast.tone text=toast.text>
            <div class="actions tight">
                {toast.action.map(|(label, run)| view! { <Button label on_click=move || run() /> })}
                <Button
                    look=Look::Icon
                    icon=icons::LuX
                    label=t("Dismiss", "关闭提示")
                    on_click=dismiss
                    for_viewers=true
                />
            </div>
        </Notice>
    }
}
