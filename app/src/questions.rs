//! What services ask of the admin: a notice on every page, and a dialog to answer in.

use model::api::{Action, Question};

use crate::prelude::*;
use crate::schema_form::SchemaForm;

pub fn notices() -> AnyView {
    let questions = ui().watch(|state| state.questions.clone());
    let item = |question: Question| {
        // Made here, so that what was typed outlives the dialog.
        let (form, said) = (
            SchemaForm::new(question.schema.clone()),
            fill(t("“{}” is asking for your input.", "“{}”请求你的输入。"), &question.service),
        );
        let id = question.id.clone();
        on_cleanup(move || Dialog::close_if_about(&id));
        notice(Tone::Info, said, button(Look::Primary, None, t("Answer", "回答"), move || ask(question.clone(), form)))
    };
    view! { <For each=move || questions.get() key=|question| question.id.clone() children=item /> }.into_any()
}

fn ask(question: Question, form: SchemaForm) {
    let Question { id, service, message, url, .. } = question;
    let path = format!("/questions/{id}");
    let reply = |action: Action| {
        let (path, url) = (path.clone(), url.clone());
        move || {
            if let (Action::Accept, Some(label)) = (action, form.unreadable.read_untracked().first()) {
                return Toast::new(Tone::Warning, fill(t("“{}” has no valid value yet.", "“{}”的值无效。"), label))
                    .show();
            }
            if let (Action::Accept, Some(url)) = (action, &url) {
                let _ = window().open_with_url_and_target_and_features(url, "_blank", "noopener,noreferrer");
            }
            act(Request::post(&path, &json!({"action": action, "content": form.value.get_untracked()})));
        }
    };
    let accept = if url.is_some() { t("Open the page", "打开网页") } else { t("Accept", "接受") };
    let (cancel, decline, agree) = (reply(Action::Cancel), reply(Action::Decline), reply(Action::Accept));
    let body = move || {
        let content = url.clone().map_or_else(|| form.view(), |url| code_block("", url.into_any()));
        group("stack wide generated", vec![code_block("prose", message.clone().into_any()), content])
    };
    Dialog::new(fill(t("“{}” asks", "“{}”的请求"), service), body)
        .about(id, t("Later", "稍后"))
        .action(t("Cancel", "取消"), Look::Plain, cancel)
        .action(t("Decline", "拒绝"), Look::Plain, decline)
        .action(accept, Look::Primary, agree)
        .open();
}
