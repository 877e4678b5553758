//! Calls that wait for the admin: a notice on every page, and a dialog to decide in.

use model::Code;
use model::api::{Verdict, WaitingCall};

use crate::prelude::*;
use crate::words::{clock_time, failure_text};

#[component]
pub fn WaitingCalls() -> impl IntoView {
    let waiting = ui().watch(|state| state.waiting_calls.clone());
    let opened = RwSignal::new(None::<WaitingCall>);
    let notice = move |call: WaitingCall| {
        let text = summary(&call);
        let open = move || opened.set(Some(call.clone()));
        view! {
            <div class="question">
                <Notice tone=Tone::Warning text>
                    <Button look=Look::Primary label=t("Review the call", "审核调用") on_click=open />
                </Notice>
            </div>
        }
    };
    view! {
        <For each=move || waiting.get() key=|call| call.id.clone() children=notice />
        <For each=move || opened.get() key=|call| call.id.clone() let:call>
            <CallDialog call on_close=move || opened.set(None) />
        </For>
    }
    .into_any()
}

fn summary(call: &WaitingCall) -> String {
    let wording = fill(t("“{}” wants to call {}.", "“{}”请求调用 {}。"), &call.key);
    fill(
        &wording,
        model::printable(&format!("{}/{}", call.service, call.tool)),
    )
}

/// Enter only closes it, so that nothing runs by a slip of the hand.
#[component]
fn CallDialog(call: WaitingCall, #[prop(into)] on_close: Callback<()>) -> impl IntoView {
    let id = StoredValue::new(call.id.clone());
    let resource = fetched(move || api::waiting_call(&id.read_value()));
    let arguments = latest(resource);
    let job = Job::new();
    let failure = RwSignal::new(None::<String>);
    let is_waiting = ui().watch(move |state| {
        state
            .waiting_calls
            .iter()
            .any(|call| call.id == *id.read_value())
    });
    let problem = move || {
        let is_over = !is_waiting.get() && !job.running().get();
        let text = failure
            .get()
            .or_else(|| is_over.then(|| say(&Code::CallGone.into())))?;
        Some(view! { <Notice tone=Tone::Bad text /> })
    };
    let disabled = Signal::derive(move || {
        !is_waiting.get() || job.running().get() || arguments.read().is_none()
    });
    let answer = move |verdict| {
        job.start(async move {
            let outcome = api::answer_waiting_call(&id.get_value(), verdict)
                .send()
                .await;
            crate::poll::after_change().await;
            match outcome {
                Ok(()) => on_close.run(()),
                Err(refusal) => failure.set(Some(failure_text(&refusal))),
            }
        });
    };
    let actions = move || {
        view! {
            <Button label=t("Close", "关闭") on_click=on_close />
            <Button look=Look::Danger label=t("Refuse", "拒绝") disabled on_click=move || answer(Verdict::Refuse) />
            <Button label=t("Allow for an hour", "允许一小时") disabled on_click=move || answer(Verdict::Hour) />
            <Button look=Look::Primary label=t("Allow once", "允许一次") disabled on_click=move || answer(Verdict::Once) />
        }
    };
    let terms = t(
        "Unanswered, it is refused at {}. “For an hour” also allows this key's later calls of this tool, with any arguments.",
        "如果无人答复，它将在 {} 被拒绝。“允许一小时”还会允许此密钥之后对该工具的调用，不论参数是什么。",
    );
    let terms = fill(terms, clock_time(call.until));
    let reason = call.reason.as_ref().map(say).unwrap_or_default();
    view! {
        <Dialog title=summary(&call) on_close on_submit=on_close actions>
            <div class="stack wide">
                <Hint text=reason />
                <Loaded resource let:arguments>
                    {move || view! { <CodeBlock text=arguments.get().text /> }}
                </Loaded>
                <Hint text=terms />
                {problem}
            </div>
        </Dialog>
    }
}
