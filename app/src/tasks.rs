//! Work that goes on over time, and ends with its part of the page.

use std::time::Duration;

use futures::FutureExt;
use futures::future::{AbortHandle, Abortable, LocalBoxFuture};
use leptos::prelude::*;
use leptos::task::spawn_local;

const TYPING_PAUSE: Duration = Duration::from_millis(200);

/// One piece of work at a time. Unlike an `Action` it can be cancelled, and is when its component goes away.
#[derive(Clone, Copy)]
pub struct Job(RwSignal<Option<AbortHandle>>);

impl Job {
    pub fn new() -> Self {
        let job = Self(RwSignal::new(None));
        on_cleanup(move || job.cancel());
        job
    }

    /// Does nothing while earlier work is running.
    pub fn start(self, work: impl Future + 'static) {
        if self.0.read_untracked().is_none() {
            self.spawn(work.map(drop).boxed_local());
        }
    }

    /// Cancels earlier work.
    pub fn restart(self, work: impl Future<Output = ()> + 'static) {
        self.cancel();
        self.spawn(work.boxed_local());
    }

    pub fn cancel(self) {
        if let Some(running) = self.0.try_update(Option::take).flatten() {
            running.abort();
        }
    }

    pub fn running(self) -> Signal<bool> {
        Signal::derive(move || self.0.read().is_some())
    }

    fn spawn(self, work: LocalBoxFuture<'static, ()>) {
        let (handle, registration) = AbortHandle::new_pair();
        self.0.set(Some(handle.clone()));
        spawn_local(async move {
            let _ = Abortable::new(work, registration).await;
            if !handle.is_aborted() {
                self.0.try_set(None);
            }
        });
    }
}

/// Makes the caller run again when the memo changes. `track` would not do: a memo that nobody reads never changes.
pub fn depend_on<T: Send + Sync + 'static>(memo: Memo<T>) {
    memo.with(|_| ());
}

/// What was typed, once the typing pauses.
pub fn debounced(typed: RwSignal<String>) -> Memo<String> {
    let settled = RwSignal::new(typed.get_untracked());
    Effect::new(move || {
        let text = typed.get();
        after(TYPING_PAUSE, move || settled.set(text));
    });
    Memo::new(move |_| settled.get())
}

/// Runs once, unless its owner has gone by then.
pub fn after(delay: Duration, run: impl FnOnce() + 'static) {
    if let Ok(timer) = set_timeout_with_handle(run, delay) {
        on_cleanup(move || timer.clear());
    }
}

/// Fires regularly. A resource that tracks it finishes one request before it starts the next.
pub fn every(period: Duration) -> Trigger {
    let tick = Trigger::new();
    Effect::new(move || {
        if let Ok(timer) = set_interval_with_handle(move || tick.notify(), period) {
            on_cleanup(move || timer.clear());
        }
    });
    tick
}
