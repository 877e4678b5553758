//! Data that a page fetches, with its loading and error states.

use std::pin::Pin;
use std::time::Duration;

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

/// A value from the API. It is fetched again whenever a signal that `request` reads changes.
pub struct Fetch<T> {
    pub value: RwSignal<Option<T>>,
    failure: RwSignal<Option<Failure>>,
}

impl<T> Clone for Fetch<T> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T> Copy for Fetch<T> {}

impl<T: serde::de::DeserializeOwned + PartialEq + Send + Sync + 'static> Fetch<T> {
    pub fn new(request: impl Fn() -> Request + 'static) -> Self {
        let (fetch, job) = (Self { value: RwSignal::new(None), failure: RwSignal::new(None) }, Job::new());
        Effect::new(move || {
            let request = request();
            job.start(async move {
                let fetched = request.json().await.map(|value| {
                    let value = Some(value);
                    if *fetch.value.read_untracked() != value {
                        fetch.value.set(value);
                    }
                });
                fetch.failure.set(fetched.err());
            });
        });
        fetch
    }

    /// Draws once there is a value, and again only if `draw` reads a signal.
    pub fn once_loaded(self, draw: impl Fn() -> AnyView + Send + Sync + 'static) -> AnyView {
        let loaded = Memo::new(move |_| self.value.read().is_some());
        let failure = Memo::new(move |_| self.failure.get());
        let content = live(move || if loaded.get() { draw() } else { when(failure.read().is_none(), loading) });
        vec![live(move || failure.read().as_ref().map_or_else(nothing, failure_notice)), content].into_any()
    }

    /// Draws again whenever the value changes.
    pub fn view(self, draw: impl Fn(&T) -> AnyView + Send + Sync + 'static) -> AnyView {
        self.once_loaded(move || self.value.read().as_ref().map_or_else(nothing, |value| untrack(|| draw(value))))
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

/// What was typed, once the typing pauses.
pub fn debounced(typed: RwSignal<String>) -> Memo<String> {
    let settled = RwSignal::new(typed.get_untracked());
    Effect::new(move || {
        let text = typed.get();
        let timer = set_timeout_with_handle(move || _ = settled.try_set(text), Duration::from_millis(200)).ok();
        on_cleanup(move || timer.iter().for_each(TimeoutHandle::clear));
    });
    Memo::new(move |_| settled.get())
}

/// Fires regularly while its part of the page is shown.
pub fn every(period: Duration) -> Trigger {
    let tick = Trigger::new();
    Effect::new(move || {
        let timer = set_interval_with_handle(move || tick.notify(), period).ok();
        on_cleanup(move || timer.iter().for_each(IntervalHandle::clear));
    });
    tick
}
