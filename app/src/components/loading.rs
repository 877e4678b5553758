//! Data that a page fetches, with its loading and error states.

use crate::api::Request;
use crate::prelude::*;

pub type Fetched<T> = LocalResource<Result<T, Failure>>;

/// It is fetched again whenever a signal that `request` reads changes.
pub fn fetched<T: 'static>(request: impl Fn() -> Request<T> + 'static) -> Fetched<T> {
    let is_lost = Memo::new(|_| ui().lost.read().is_some());
    LocalResource::new(move || {
        // What failed while the console was away is tried again when it is back.
        depend_on(is_lost);
        request().send()
    })
}

/// The last value that arrived. A failed refresh leaves it as it was.
pub fn latest<T: Clone + PartialEq + Send + Sync + 'static>(
    resource: Fetched<T>,
) -> Memo<Option<T>> {
    Memo::new(move |last: Option<&Option<T>>| {
        resource
            .get()
            .and_then(Result::ok)
            .or_else(|| last?.clone())
    })
}

/// A spinner, then the children, and above them why the last request failed.
#[component]
pub fn Loaded<T, V>(
    resource: Fetched<T>,
    children: impl Fn(Memo<T>) -> V + Send + Sync + 'static,
) -> impl IntoView
where
    T: Clone + Default + PartialEq + Send + Sync + 'static,
    V: IntoView + 'static,
{
    let latest = latest(resource);
    let value = Memo::new(move |_| latest.get().unwrap_or_default());
    let is_loaded = Signal::derive(move || latest.read().is_some());
    let failure = Signal::derive(move || {
        resource
            .map(|outcome| outcome.as_ref().err().cloned())
            .flatten()
    });
    view! {
        <WhenLoaded is_loaded failure>
            {children(value).into_any()}
        </WhenLoaded>
    }
}

#[component]
pub fn WhenLoaded(
    is_loaded: Signal<bool>,
    failure: Signal<Option<Failure>>,
    children: ChildrenFn,
) -> impl IntoView {
    let loading = move || {
        let spinner = || {
            view! {
                <div class="empty">
                    <Spinner label=t("Loading…", "正在加载…") />
                </div>
            }
        };
        failure.read().is_none().then(spinner)
    };
    view! {
        <FailureNotice failure />
        <Show when=move || is_loaded.get() fallback=move || loading>
            {untrack(|| children())}
        </Show>
    }
    .into_any()
}

#[component]
pub fn Spinner(label: &'static str) -> impl IntoView {
    view! {
        <span class="spinner" role="status">
            {label}
        </span>
    }
    .into_any()
}

/// While a job runs: what is going on, and a way to stop it.
#[component]
pub fn JobProgress(job: Job, label: &'static str) -> impl IntoView {
    let running = job.running();
    let cancel = move || {
        job.cancel();
        Toast::new(Tone::Info, t("Cancelled.", "已取消。")).show();
    };
    view! {
        <Show when=move || running.get()>
            <div class="progress">
                <Spinner label />
                <Button label=t("Cancel", "取消") on_click=cancel for_viewers=true />
            </div>
        </Show>
    }
    .into_any()
}
