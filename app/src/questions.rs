//! What services ask of the admin: a notice on every page, and a dialog to answer in.

use std::collections::HashMap;

use model::api::{Action, Answer, Question};
use model::{Code, ExactJson, JsonSchema};

use crate::prelude::*;
use crate::schema_form::{SchemaForm, is_sendable};
use crate::words::titled;

const MOST_QUOTED_BYTES: usize = 160;

#[component]
pub fn Questions() -> impl IntoView {
    let waiting = ui().watch(|state| state.questions.clone());
    let opened = RwSignal::new(None::<Question>);
    // By question, so that what was typed outlives the dialog.
    let typed = StoredValue::new(HashMap::<String, ExactJson>::new());

    let note_endings = move |now: &Vec<Question>, before: Option<&Vec<Question>>, _| {
        for gone in before
            .into_iter()
            .flatten()
            .filter(|question| !now.contains(question))
        {
            typed.write_value().remove(&gone.id);
            let is_open = opened.read_untracked().as_ref() == Some(gone);
            if let Some(reason) = untrack(|| ending_of(&gone.id)).filter(|_| !is_open) {
                Toast::new(Tone::Warning, titled(&gone.service, &say(&reason))).show();
            }
        }
    };
    Effect::watch(move || waiting.get(), note_endings, true);

    let notice = move |question: Question| {
        let text = fill(
            t("“{}” is asking for your input.", "“{}”请求你的输入。"),
            &question.service,
        );
        // Two questions of one service are told apart by how they start.
        let start = question.message.lines().next().unwrap_or_default();
        let text = format!(
            "{text}\n{}",
            &start[..start.floor_char_boundary(MOST_QUOTED_BYTES)]
        );
        let open = move || opened.set(Some(question.clone()));
        view! {
            <div class="question">
                <Notice tone=Tone::Info text>
                    <Button look=Look::Primary label=t("Answer", "回答") on_click=open />
                </Notice>
            </div>
        }
    };
    view! {
        <For each=move || waiting.get() key=|question| question.id.clone() children=notice />
        <For each=move || opened.get() key=|question| question.id.clone() let:question>
            <QuestionDialog question typed on_close=move || opened.set(None) />
        </For>
    }
    .into_any()
}

/// It stays open until the service has the answer, or to say why the service no longer wants one.
#[component]
fn QuestionDialog(
    question: Question,
    typed: StoredValue<HashMap<String, ExactJson>>,
    #[prop(into)] on_close: Callback<()>,
) -> impl IntoView {
    let Question {
        id,
        service,
        message,
        schema,
        url,
    } = question;
    let schema = JsonSchema::new(schema);
    let content = RwSignal::new(
        typed
            .read_value()
            .get(&id)
            .cloned()
            .unwrap_or_else(|| schema.unanswered()),
    );
    let id = StoredValue::new(id);
    let url = StoredValue::new(url);
    let failure = RwSignal::new(None::<Failure>);
    let refused = RwSignal::new(ExactJson::Null);
    let job = Job::new();
    crate::dom::focus("dialog .generated :is(textarea, select, input:not([type=checkbox]))");

    let is_waiting = ui().watch(move |state| {
        state
            .questions
            .iter()
            .any(|question| question.id == *id.read_value())
    });
    let ending = Memo::new(move |_| {
        let is_over = !is_waiting.get() && !job.running().get();
        is_over.then(|| ending_of(&id.read_value()).unwrap_or_else(|| Code::QuestionGone.into()))
    });
    let cannot_answer = Signal::derive(move || ending.read().is_some() || job.running().get());

    let answer = move |action: Action| {
        let content = (action == Action::Accept && url.read_value().is_none())
            .then(|| content.get_untracked());
        if cannot_answer.get_untracked() || !content.as_ref().is_none_or(is_sendable) {
            return;
        }
        if let (Action::Accept, Some(url)) = (action, url.get_value()) {
            let _ = window().open_with_url_and_target_and_features(
                &url,
                "_blank",
                "noopener,noreferrer",
            );
        }
        job.start(async move {
            refused.set(content.clone().unwrap_or_default());
            let outcome = api::answer_question(&id.get_value(), &Answer { action, content })
                .send()
                .await;
            crate::poll::after_change().await;
            match outcome {
                Ok(()) => on_close.run(()),
                Err(refusal) => {
                    failure.set(Some(refusal));
                    crate::dom::focus("dialog [aria-invalid=true]");
                }
            }
        });
    };
    let leave = move || {
        if is_waiting.get_untracked() {
            typed
                .write_value()
                .insert(id.get_value(), content.get_untracked());
        }
        on_close.run(());
    };
    let actions = move || {
        let accept = if url.read_value().is_some() {
            t("Open the page", "打开网页")
        } else {
            t("Accept", "接受")
        };
        let later = move || {
            if ending.read().is_some() {
                t("Close", "关闭")
            } else {
                t("Later", "稍后")
            }
        };
        view! {
            {move || view! { <Button label=later() on_click=leave /> }}
            <Button
                label=t("Cancel", "取消")
                disabled=cannot_answer
                on_click=move || answer(Action::Cancel)
            />
            <Button
                label=t("Decline", "拒绝")
                disabled=cannot_answer
                on_click=move || answer(Action::Decline)
            />
            <Button look=Look::Primary label=accept disabled=cannot_answer />
        }
    };

    let problems = Signal::derive(move || {
        let mut problems = failure
            .get()
            .map(|failure| failure.problems)
            .unwrap_or_default();
        // A problem stands until its field is edited.
        problems.retain(|problem| {
            content.read().get(&problem.path) == refused.read().get(&problem.path)
        });
        problems
    });
    let other_failure = Signal::derive(move || {
        failure
            .get()
            .filter(|failure| failure.problems.is_empty() && is_waiting.get())
    });
    let body = match url.get_value() {
        Some(url) => view! { <CodeBlock text=url /> }.into_any(),
        None => {
            view! { <SchemaForm schema value=content problems fills_defaults=true /> }.into_any()
        }
    };
    let actions = move || {
        view! {
            <div class="outcome-line">
                {move || {
                    ending
                        .get()
                        .map(|reason| view! { <Notice tone=Tone::Warning text=say(&reason) /> })
                }} <FailureNotice failure=other_failure />
            </div>
            {actions()}
        }
    };
    view! {
        <Dialog
            title=fill(t("“{}” asks", "“{}”的请求"), service)
            on_close=leave
            on_submit=move || answer(Action::Accept)
            actions
        >
            <div class="stack wide">
                <CodeBlock class="prose" text=message />
                {body}
                <Hint text=t(
                    "Decline says no. Cancel says that you give no answer. Later keeps the service waiting.",
                    "“拒绝”表示不同意；“取消”表示不作回答；“稍后”会让服务继续等待。",
                ) />
            </div>
        </Dialog>
    }
    .into_any()
}

fn ending_of(id: &str) -> Option<model::Message> {
    ui().state
        .read()
        .ended_questions
        .iter()
        .find(|ended| ended.id == id)
        .map(|ended| ended.reason.clone())
}
