//! Bars over time.

use crate::prelude::*;

const HEIGHT: u64 = 100;

pub fn sparkline(calls: &[u64]) -> AnyView {
    let label = fill(t("Calls in the last 20 minutes: {}", "最近 20 分钟的调用次数：{}"), calls.iter().sum::<u64>());
    bars("sparkline", label, calls)
}

/// One bar for each minute of the last hour. `spell` words a value.
pub fn chart(
    class: &'static str,
    title: &'static str,
    headline: String,
    values: &[u64],
    spell: fn(u64) -> String,
) -> AnyView {
    let peak = fill(t("peak {}", "峰值 {}"), spell(values.iter().copied().max().unwrap_or(0)));
    let parts = vec![
        text("hint", title),
        group("ends", vec![text("value", headline), text("hint", peak.clone())]),
        bars(class, format!("{title}, {peak}"), values),
        group("ends hint", vec![text("", t("an hour ago", "一小时前")), text("", t("now", "现在"))]),
    ];
    group("card figure", parts)
}

fn bars(class: &'static str, label: String, values: &[u64]) -> AnyView {
    let peak = values.iter().copied().max().unwrap_or(0).max(1);
    // The least value that is not zero still shows.
    let height = |value: u64| (value * HEIGHT / peak).max(value.min(1) * 4);
    let outline: String =
        values.iter().enumerate().map(|(at, value)| format!("M{at} {HEIGHT}v-{0}h.8v{0}z", height(*value))).collect();
    let extent = format!("0 0 {} {HEIGHT}", values.len());
    view! { <svg class=class viewBox=extent preserveAspectRatio="none" role="img" aria-label=label><path d=outline /></svg> }
        .into_any()
}
