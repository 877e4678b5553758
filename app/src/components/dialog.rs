//! Dialogs: one that holds a form, and a question to await.

use futures::StreamExt;
use futures::channel::mpsc;
use leptos::html;

use crate::dom::{remember_focus, unique_id};
use crate::prelude::*;

/// It is open for as long as it exists.
#[component]
pub fn Dialog(
    #[prop(into)] title: String,
    #[prop(into)] on_close: Callback<()>,
    #[prop(into)] on_submit: Callback<()>,
    /// Its buttons.
    #[prop(into)]
    actions: ViewFnOnce,
    children: Children,
) -> impl IntoView {
    let dialog = NodeRef::<html::Dialog>::new();
    on_cleanup(remember_focus());
    dialog.on_load(|dialog| drop(dialog.show_modal()));
    let heading = unique_id();
    let labelled_by = heading.clone();
    let escape = move |event: web_sys::Event| {
        event.prevent_default();
        on_close.run(());
    };
    view! {
        <dialog node_ref=dialog aria-labelledby=labelled_by on:cancel=escape>
            <Submittable on_submit>
                <h2 id=heading>{title}</h2>
                <div class="dialog-body">{children()}</div>
                <div class="actions">{actions.run()}</div>
            </Submittable>
        </dialog>
    }
    .into_any()
}

/// Something to read, and perhaps to confirm.
#[derive(Clone)]
pub struct Prompt {
    title: String,
    body: ViewFn,
    confirm: Option<(&'static str, Look)>,
}

#[derive(Clone)]
pub struct OpenPrompt {
    id: String,
    prompt: Prompt,
    answers: mpsc::UnboundedSender<bool>,
}

impl Prompt {
    pub fn new(title: impl Into<String>, body: impl Into<ViewFn>) -> Self {
        Self {
            title: title.into(),
            body: body.into(),
            confirm: None,
        }
    }

    pub fn confirm(self, label: &'static str, look: Look) -> Self {
        Self {
            confirm: Some((label, look)),
            ..self
        }
    }

    /// Whether the admin confirmed. The dialog closes when the future ends or is dropped.
    pub async fn ask(self) -> bool {
        let (answers, mut answered) = mpsc::unbounded();
        let opened = CloseOnDrop(unique_id());
        ui().prompt.set(Some(OpenPrompt {
            id: opened.0.clone(),
            prompt: self,
            answers,
        }));
        answered.next().await == Some(true)
    }
}

struct CloseOnDrop(String);

impl Drop for CloseOnDrop {
    fn drop(&mut self) {
        ui().prompt
            .update(|open| drop(open.take_if(|open| open.id == self.0)));
    }
}

#[component]
pub fn PromptArea() -> impl IntoView {
    view! {
        <For each=|| ui().prompt.get() key=|open| open.id.clone() let:open>
            <PromptDialog open />
        </For>
    }
    .into_any()
}

#[component]
fn PromptDialog(open: OpenPrompt) -> impl IntoView {
    let Prompt {
        title,
        body,
        confirm,
    } = open.prompt;
    let answer = Callback::new(move |confirmed: bool| drop(open.answers.unbounded_send(confirmed)));
    let close = move || answer.run(false);
    let actions = move || {
        let leave = if confirm.is_some() {
            t("Cancel", "取消")
        } else {
            t("Close", "关闭")
        };
        view! {
            <Button label=leave on_click=close for_viewers=true />
            {confirm.map(|(label, look)| view! { <Button label look /> })}
        }
    };
    view! {
        <Dialog title on_close=close on_submit=move || answer.run(true) actions>
            {body.run()}
        </Dialog>
    }
}

/// Cancel, and the button that submits the dialog's form.
#[component]
pub fn DialogButtons(label: &'static str, job: Job, on_close: Callback<()>) -> impl IntoView {
    view! {
        <Button label=t("Cancel", "取消") on_click=on_close for_viewers=true />
        <Button look=Look::Primary label disabled=job.running() />
    }
}
