//! Writes: at once, or after showing the diff.

use std::sync::Arc;

use model::api::{Failure, FileDiff, Saved};

use crate::prelude::*;

/// A write that is shown as a diff, and made once the admin confirms it.
pub struct Review {
    pub request: Request,
    pub title: String,
    pub confirm: (&'static str, Look),
    pub saved: Arc<dyn Fn() + Send + Sync>,
    pub failed: Arc<dyn Fn(Failure) + Send + Sync>,
}

impl Review {
    pub fn new(request: Request) -> Self {
        Self {
            request,
            title: t("Review the changes", "确认修改").into(),
            confirm: (t("Save", "保存"), Look::Primary),
            saved: Arc::new(|| ()),
            failed: Arc::new(|failure| report(&failure)),
        }
    }

    pub fn start(self) {
        let Self { request, title, confirm: (label, look), saved, failed } = self;
        spawn_local(async move {
            let diff = match request.dry_run().json::<Saved>().await {
                Ok(dry) => dry.diff,
                Err(failure) => {
                    crate::poll::after_change().await;
                    return failed(failure);
                }
            };
            let save = move || {
                let (request, saved, failed) = (request.clone(), saved.clone(), failed.clone());
                spawn_local(async move {
                    match request.write().await {
                        Ok(result) => {
                            announce(&result);
                            saved();
                        }
                        Err(failure) => failed(failure),
                    }
                });
            };
            Dialog::new(title, move || diff_view(&diff)).action(label, look, save).open();
        });
    }
}

/// For a change that one click makes and another takes back.
pub fn save_now(request: Request) {
    spawn_local(async {
        match request.at(ui().revision()).write().await {
            Ok(saved) => announce(&saved),
            Err(failure) => report(&failure),
        }
    });
}

/// For a request that changes no file.
pub fn act(request: Request) {
    spawn_local(async {
        match request.send().await {
            Ok(_) => crate::poll::after_change().await,
            Err(failure) => report(&failure),
        }
    });
}

pub fn report(failure: &Failure) {
    Toast::new(Tone::Bad, failure_text(failure)).show();
}

pub fn announce(saved: &Saved) {
    let toast = Toast::new(Tone::Good, t("Saved and applied.", "已保存并应用。"));
    let Some(version) = saved.undo else { return toast.show() };
    // At this save's own revision, so that it never takes a later change back too.
    let request = Request::post(&format!("/history/{version}/restore"), &json!({})).at(saved.revision.clone());
    let undo = move || {
        let request = request.clone();
        spawn_local(async {
            match request.write::<Saved>().await {
                Ok(_) => {
                    if !ui().dirty.get_untracked() {
                        ui().redraw.notify();
                    }
                    Toast::new(Tone::Good, t("Undone.", "已撤销。")).show();
                }
                Err(failure) => report(&failure),
            }
        });
    };
    toast.action(t("Undo", "撤销修改"), undo).show();
}

pub fn diff_view(diffs: &[FileDiff]) -> AnyView {
    if diffs.is_empty() {
        return hint(t("The files stay as they are.", "文件内容不会改变。"));
    }
    let state = ui().state.get_untracked();
    let file = |diff: &FileDiff| [text("file-name", file_name(diff.file, &state)), diff_lines(&diff.text)];
    group("stack", diffs.iter().flat_map(file).collect())
}

pub fn diff_lines(unified: &str) -> AnyView {
    let line = |line: &str| match line.as_bytes().first() {
        Some(b'+') => text("added", line),
        Some(b'-') => text("removed", line),
        Some(b'@') => text("gap", "⋯"),
        _ => text("", line),
    };
    code_block("diff", unified.lines().skip(1).map(line).collect::<Vec<_>>().into_any())
}
