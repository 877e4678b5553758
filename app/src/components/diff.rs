//! What a change does, line by line.

use model::api::FileDiff;

use crate::prelude::*;
use crate::words::file_name;

#[component]
pub fn FileDiffs(diffs: Vec<FileDiff>) -> impl IntoView {
    if diffs.is_empty() {
        return view! { <Hint text=t("The files stay as they are.", "文件内容不会改变。") /> }
            .into_any();
    }
    let state = ui().state.get_untracked();
    let file = |diff: FileDiff| {
        view! {
            <span class="file-name">{file_name(diff.file, &state)}</span>
            <Diff unified=diff.text />
        }
    };
    view! { <div class="stack">{diffs.into_iter().map(file).collect_view()}</div> }.into_any()
}

#[component]
pub fn Diff(unified: String) -> impl IntoView {
    let line = |line: &str| {
        let (class, text) = match line.as_bytes().first() {
            Some(b'+') => ("added", line),
            Some(b'-') => ("removed", line),
            Some(b'@') => ("gap", "⋯"),
            _ => ("", line),
        };
        view! { <span class=class>{text.to_owned()}</span> }
    };
    // The first line only says where the first change is.
    view! {
        <pre class="diff" tabindex="0">
            {unified.lines().skip(1).map(line).collect_view()}
        </pre>
    }
    .into_any()
}
