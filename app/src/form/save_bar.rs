//! The end of a form: what stands in the way of saving, and the button.

use model::Code;
use model::draft::{Conflict, Side};
use serde_json::Value;

use super::FormStatus;
use crate::prelude::*;
use crate::routing;
use crate::words::titled;

/// Keeps the save button in view. Its children are further buttons.
#[component]
pub fn SaveBar(status: FormStatus, #[prop(optional)] children: Option<Children>) -> impl IntoView {
    let running = status.job.running();
    let is_waiting = Memo::new(move |_| running.get() && ui().prompt.read().is_none());
    view! {
        <div class="save-bar" hidden=ui().is_viewer>
            <FormOutcome status />
            <div class="actions">
                <Show when=move || status.has_changes.get()>
                    <span class="unsaved">{t("Unsaved changes", "有未保存的修改")}</span>
                </Show>
                <Show when=move || is_waiting.get()>
                    <Spinner label=t("Saving…", "正在保存…") />
                </Show>
                {children.map(|buttons| buttons())}
                <Button
                    look=Look::Primary
                    icon=icons::LuSave
                    label=t("Save and apply", "保存并应用")
                    disabled=running
                />
            </div>
        </div>
    }
    .into_any()
}

/// Conflicts to settle, and whatever stopped the last save.
#[component]
pub fn FormOutcome(status: FormStatus) -> impl IntoView {
    let refusal = Memo::new(move |_| {
        let failure = status.failure.get()?;
        // A problem that has been mended since, or a conflict that has been settled, is no longer news.
        let problems = status.problems.get();
        let is_mended = problems.is_empty() && !failure.problems.is_empty();
        let is_settled =
            failure.reason.code == Code::ConflictsOpen && status.conflicts.read().is_empty();
        let lines = problems
            .iter()
            .map(|problem| titled(&status.label_of(&problem.path), &say(&problem.reason)));
        let lines: Vec<_> = std::iter::once(say(&failure.reason)).chain(lines).collect();
        (!is_mended && !is_settled).then(|| lines.join("\n"))
    });
    let route = move || {
        status.job.start(async move {
            routing::route().await;
            if ui().state.read_untracked().services_path.is_some() {
                status.problems.set(Vec::new());
            }
        });
    };
    view! {
        {move || {
            refusal
                .get()
                .map(|text| {
                    view! {
                        <Notice tone=Tone::Bad text>
                            <Show when=move || routing::would_help(&status.problems.read())>
                                <Button label=routing::offer_label() on_click=route />
                            </Show>
                        </Notice>
                    }
                })
        }}
        <For
            each=move || status.conflicts.get()
            key=|conflict| (conflict.path.clone(), conflict.theirs.to_string())
            let:conflict
        >
            <ConflictNotice status conflict />
        </For>
    }
    .into_any()
}

#[component]
fn ConflictNotice(status: FormStatus, conflict: Conflict) -> impl IntoView {
    let label = untrack(|| status.label_of(&conflict.path));
    let wording = match conflict.theirs {
        Value::Array(_) => t(
            "Part of “{}” was changed here and in the file. There, the file now has:",
            "“{}”的某一部分在此处和文件中都被修改了。文件中该部分现在是：",
        ),
        _ => t(
            "“{}” was changed here and in the file. The file now has:",
            "“{}”在此处和文件中都被修改了。文件中现在是：",
        ),
    };
    let text = fill(wording, &label);
    let settle = move |side| {
        let path = conflict.path.clone();
        move || status.settle.run((path.clone(), side))
    };
    let keep_mine = settle(Side::Mine);
    let take_theirs = settle(Side::Theirs);
    view! {
        <div
            class="conflict"
            role="group"
            aria-label=fill(t("Conflict in {}", "{} 的冲突"), &label)
        >
            <Notice tone=Tone::Warning text>
                <Button label=t("Keep mine", "保留我的") on_click=keep_mine />
                <Button label=t("Use the file's", "采用文件中的") on_click=take_theirs />
            </Notice>
            <CodeBlock text=spelled(&conflict.theirs) />
        </div>
    }
}

fn spelled(value: &Value) -> String {
    let text = match value {
        Value::Null => String::new(),
        Value::String(text) => text.clone(),
        Value::Bool(true) => t("On", "开启").into(),
        Value::Bool(false) => t("Off", "关闭").into(),
        Value::Array(items) => items
            .iter()
            .map(|item| item.as_str().map_or_else(|| spelled(item), Into::into))
            .collect::<Vec<_>>()
            .join("\n"),
        other => other.to_string().trim_end_matches(".0").to_owned(),
    };
    if text.is_empty() {
        t("(nothing)", "（空）").into()
    } else {
        text
    }
}
