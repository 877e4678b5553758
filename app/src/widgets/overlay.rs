//! The one dialog and the one toast.

use std::sync::Arc;
use std::time::Duration;

use leptos::html;

use crate::prelude::*;

type Action = (&'static str, Look, Arc<dyn Fn() + Send + Sync>);

#[derive(Clone)]
pub struct Dialog {
    title: String,
    body: Arc<dyn Fn() -> AnyView + Send + Sync>,
    actions: Vec<Action>,
    /// What it is about, and the label for leaving that open.
    subject: Option<(String, &'static str)>,
}

impl Dialog {
    pub fn new(title: impl Into<String>, body: impl Fn() -> AnyView + Send + Sync + 'static) -> Self {
        Self { title: title.into(), body: Arc::new(body), actions: Vec::new(), subject: None }
    }

    /// The dialog closes before `run`.
    pub fn action(mut self, label: &'static str, look: Look, run: impl Fn() + Send + Sync + 'static) -> Self {
        self.actions.push((label, look, Arc::new(run)));
        self
    }

    /// For something that may go away by itself.
    pub fn about(self, id: String, leave: &'static str) -> Self {
        Self { subject: Some((id, leave)), ..self }
    }

    pub fn close_if_about(id: &str) {
        let is_it = |dialog: &Self| dialog.subject.as_ref().is_some_and(|(subject, _)| subject == id);
        if crate::ui::is_browser() && ui().dialog.read_untracked().as_ref().is_some_and(is_it) {
            ui().dialog.set(None);
        }
    }

    pub fn open(self) {
        ui().dialog.set(Some(self));
    }

    fn view(self) -> AnyView {
        let leave = if self.actions.is_empty() { t("Close", "关闭") } else { t("Cancel", "取消") };
        let leave = self.subject.map_or(leave, |(_, label)| label);
        let cancel: Action = (leave, Look::Plain, Arc::new(|| ()));
        let buttons = std::iter::once(cancel).chain(self.actions).map(|(label, look, run)| {
            button(look, None, label, move || {
                ui().dialog.set(None);
                run();
            })
        });
        let body = untrack(|| (self.body)());
        view! { <h2 id="dialog-title">{self.title}</h2> {group("dialog-body", vec![body])} {group("actions", buttons.collect())} }.into_any()
    }
}

#[derive(Clone)]
pub struct Toast {
    tone: Tone,
    text: String,
    action: Option<Action>,
}

impl Toast {
    pub fn new(tone: Tone, text: impl Into<String>) -> Self {
        Self { tone, text: text.into(), action: None }
    }

    pub fn action(self, label: &'static str, run: impl Fn() + Send + Sync + 'static) -> Self {
        Self { action: Some((label, Look::Plain, Arc::new(run))), ..self }
    }

    pub fn show(self) {
        ui().toast.set(Some(self));
    }

    fn view(self) -> AnyView {
        let dismiss = || ui().toast.set(None);
        // An error stays until it has been read.
        if !matches!(self.tone, Tone::Bad) {
            let timer =
                set_timeout_with_handle(dismiss, Duration::from_secs(if self.action.is_some() { 10 } else { 4 }));
            let timer = timer.ok();
            on_cleanup(move || timer.iter().for_each(TimeoutHandle::clear));
        }
        let action = self.action.map(|(label, look, run)| button(look, None, label, move || run()));
        let close = icon_button(icons::LuX, t("Dismiss", "关闭提示").into(), dismiss);
        notice(self.tone, self.text, group("actions", action.into_iter().chain([close]).collect()))
    }
}

pub fn overlays() -> AnyView {
    let element = NodeRef::<html::Dialog>::new();
    Effect::new(move || match (element.get(), ui().dialog.read().is_some()) {
        // The content comes first, so that the browser has a button to focus.
        (Some(element), true) => request_animation_frame(move || {
            if ui().dialog.read_untracked().is_some() {
                let _ = element.show_modal();
            }
        }),
        (Some(element), false) => element.close(),
        (None, _) => {}
    });
    view! {
        <dialog node_ref=element aria-labelledby="dialog-title" on:cancel=|_: web_sys::Event| ui().dialog.set(None)>
            {live(|| ui().dialog.get().map_or_else(nothing, Dialog::view))}
        </dialog>
        <div class="toast" role="region" aria-label=t("Notifications", "通知")>{live(|| ui().toast.get().map_or_else(nothing, Toast::view))}</div>
    }
    .into_any()
}
