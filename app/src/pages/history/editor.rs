//! A file as text: `[mcp]`, the settings, or all of a file that cannot be understood.

use leptos::html;
use model::File;
use model::api::FileText;
use model::forms::TextForm;

use crate::dom::scroll_to_centre;
use crate::form::{FieldNotes, Form, FormFields, RevealButton, SaveBar, field};
use crate::prelude::*;
use crate::words::file_name;

#[component]
pub fn TextEditor(file: File) -> impl IntoView {
    let revealed = RwSignal::new(false);
    let form = Form::stored_at(move || {
        let request = if revealed.get() {
            api::reveal_text(file)
        } else {
            api::text(file)
        };
        Ok(request.and_then(
            |FileText {
                 text,
                 whole,
                 error_line,
             }| {
                Ok(TextForm {
                    lines: TextForm::split(&text),
                    whole,
                    error_line,
                })
            },
        ))
    });
    let save = move || {
        let request = move |_: &TextForm, shown: &TextForm| {
            api::put_text(
                file,
                &FileText {
                    text: shown.text(),
                    whole: shown.whole,
                    error_line: None,
                },
            )
        };
        form.review(request, || ());
    };

    let lines = field!(form, "lines", lines);
    let text = lines.binding.part(
        |lines| lines.join("\n"),
        |lines, text: String| *lines = TextForm::split(&text),
    );
    let error_line = Memo::new(move |_| {
        let refused_at = form
            .status
            .problems
            .read()
            .iter()
            .find_map(|problem| problem.line);
        refused_at.or(form.draft.read().typed.error_line)
    });
    let title = move || {
        let name = file_name(file, &ui().state.read());
        if form.draft.read().typed.whole {
            name
        } else {
            fill(t("[mcp] of {}", "{} 中的 [mcp]"), name)
        }
    };
    let masks = t(
        "Secrets are masked; a mask keeps its stored value.",
        "密钥已被遮盖；保留遮盖内容即保留原值。",
    );
    view! {
        <Submittable on_submit=save>
            <FormFields status=form.status>
                <div class="card fields source">
                    <div class="ends">
                        <span class="file-name">{title}</span>
                        <RevealButton form revealed />
                    </div>
                    <NumberedText text error_line />
                    <FieldNotes place=lines.place label=t("The text", "文本") hint=masks />
                </div>
            </FormFields>
            <SaveBar status=form.status />
        </Submittable>
    }
    .into_any()
}

/// The line with an error is marked, and brought into view.
#[component]
fn NumberedText(text: Binding<String>, error_line: Memo<Option<usize>>) -> impl IntoView {
    let area = NodeRef::<html::Textarea>::new();
    keep_filled(move || area.get().map(Into::into), text);
    let count = Memo::new(move |_| text.value.read().split('\n').count());
    let marked = Memo::new(move |_| error_line.get().map(|line| line.clamp(1, count.get())));
    Effect::new(move || {
        if error_line.get().is_some() {
            scroll_to_centre(".line-numbers mark");
        }
    });
    let numbers =
        |lines: std::ops::Range<usize>| lines.map(|line| format!("{line}\n")).collect::<String>();
    let after_last = move || count.get() + 1;
    view! {
        <div class="numbered">
            <div class="line-numbers" aria-hidden="true">
                {move || numbers(1..marked.get().unwrap_or_else(after_last))}
                {move || marked.get().map(|line| view! { <mark>{line}</mark> })}
                {move || marked.get().map(|line| numbers(line + 1..after_last()))}
            </div>
            <textarea
                node_ref=area
                aria-label="TOML"
                rows=move || count.get() + 1
                wrap="off"
                spellcheck="false"
                autocapitalize="off"
                on:input=move |event| text.set.run(event_target_value(&event))
            ></textarea>
        </div>
    }
}
