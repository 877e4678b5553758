//! Data that a page fetches, with its loading and error states.

use std::pin::Pin;

use futures::future::{AbortHandle, Abortable};
use model::api::Failure;

use crate::prelude::*;

/// Work that can be cancelled. It is, when it is started again or its part of the page goes away.
#[derive(Clone, Copy)]
pub struct Job(RwSignal<Option<AbortHandle>>);

impl Job {
    pub fn new() -> Self {
        let job = Self(RwSignal::new(None));
        on_cleanup(move || job.cancel());
        job
    }

    pub fn start(self, work: impl Future<Output = ()> + 'static) {
        self.start_boxed(Box::pin(work));
    }

    pub fn cancel(self) {
        if let Some(running) = self.0.try_update(Option::take).flatten() {
            running.abort();
        }
    }

    pub fn running(self) -> Signal<bool> {
        Signal::derive(move || self.0.read().is_some())
    }

    /// While it runs: what is going on, and a way to stop it.
    pub fn progress(self, label: &'static str) -> AnyView {
        live(move || {
            when(self.0.read().is_some(), || {
                group(
                    "progress",
                    vec![spinner(label), button(Look::Plain, None, t("Cancel", "取消"), move || self.cancel())],
                )
            })
        })
    }

    fn start_boxed(self, work: Pin<Box<dyn Future<Output = ()>>>) {
        self.cancel();
        let (handle, registration) = AbortHandle::new_pair();
        self.0.set(Some(handle.clone()));
        spawn_local(async move {
            if Abortable::new(work, registration).await.is_ok() && !handle.is_aborted() {
                self.0.try_set(None);
            }
        });
    }
}

pub fn spinner(label: &'static str) -> AnyView {
    view! { <span class="spinner" role="status">{label}</span> }.into_any()
}

pub fn loading() -> AnyView {
    group("empty", vec![spinner(t("Loading…", "正在加载…"))])
}

pub fn failure_notice(failure: &Failure) -> AnyView {
    notice(Tone::Bad, failure_text(failure), nothing())
}

pub fn failure_text(failure: &Failure) -> String {
    let lines = std::iter::once(say(&failure.reason)).chain(failure.problems.iter().map(problem_text));
    lines.collect::<Vec<_>>().join("\n")
}
