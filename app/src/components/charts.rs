//! Bars over time.

use crate::prelude::*;

const HEIGHT: u64 = 100;

#[component]
pub fn Sparkline(calls: Vec<u64>) -> impl IntoView {
    let label = fill(
        t(
            "Calls in the last 20 minutes: {}",
            "最近 20 分钟的调用次数：{}",
        ),
        calls.iter().sum::<u64>(),
    );
    view! { <Bars class="sparkline" label values=calls /> }
}

/// One bar for each step of time, up to the present.
#[component]
pub fn Chart(
    #[prop(default = "chart")] class: &'static str,
    title: &'static str,
    headline: String,
    values: Vec<u64>,
    /// Words a value.
    spell: Callback<u64, String>,
    /// Words the time of the first bar.
    start: String,
) -> impl IntoView {
    let peak = fill(
        t("peak {}", "峰值 {}"),
        spell.run(values.iter().copied().max().unwrap_or(0)),
    );
    let label = format!("{title}, {peak}");
    view! {
        <div class="card figure">
            <span class="hint">{title}</span>
            <div class="ends">
                <span class="value">{headline}</span>
                <span class="hint">{peak}</span>
            </div>
            <Bars class label values />
            <div class="ends hint">
                <span>{start}</span>
                <span>{t("now", "现在")}</span>
            </div>
        </div>
    }
    .into_any()
}

#[component]
fn Bars(class: &'static str, label: String, values: Vec<u64>) -> impl IntoView {
    let peak = values.iter().copied().max().unwrap_or(0).max(1);
    // The least value that is not zero still shows.
    let height = |value: u64| (value * HEIGHT / peak).max(value.min(1) * 4);
    let outline: String = values
        .iter()
        .enumerate()
        .map(|(at, value)| format!("M{at} {HEIGHT}v-{0}h.8v{0}z", height(*value)))
        .collect();
    let extent = format!("0 0 {} {HEIGHT}", values.len());
    view! {
        <svg class=class viewBox=extent preserveAspectRatio="none" role="img" aria-label=label>
            <path d=outline />
        </svg>
    }
    .into_any()
}
