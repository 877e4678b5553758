//! A service's log, followed as it grows.

use std::time::Duration;

use leptos::html;
use model::api::{LogLine, ServiceLog};

use crate::prelude::*;

const MOST_LINES: usize = 1000;

pub fn tab(entry: Entry) -> AnyView {
    let (lines, typed) = (RwSignal::new(Vec::<LogLine>::new()), RwSignal::new(String::new()));
    let (tick, pane) = (every(Duration::from_secs(1)), NodeRef::<html::Pre>::new());
    let path = entry.api("/log") + if entry.index.is_some() { "&" } else { "?" };
    let news = Fetch::<ServiceLog>::new(move || {
        tick.track();
        Request::get(&format!("{path}after={}", lines.read_untracked().last().map_or(0, |last| last.number)))
    });
    Effect::new(move || {
        let new = news.value.get().unwrap_or_default().lines;
        let Some(first) = new.first().map(|line| line.number) else { return };
        // Someone who has scrolled up is reading.
        let at_end =
            |pane: web_sys::HtmlPreElement| pane.scroll_height() - pane.scroll_top() - pane.client_height() < 40;
        if pane.get_untracked().is_none_or(at_end) {
            request_animation_frame(move || {
                pane.try_get_untracked().flatten().iter().for_each(|pane| pane.set_scroll_top(i32::MAX))
            });
        }
        lines.update(|lines| {
            lines.retain(|line| line.number < first);
            lines.extend(new);
            lines.drain(..lines.len().saturating_sub(MOST_LINES));
        });
    });
    let shown = Memo::new(move |_| {
        let needle = typed.read().trim().to_lowercase();
        lines.read().iter().filter(|line| line.text.to_lowercase().contains(&needle)).cloned().collect::<Vec<_>>()
    });
    let line = |line: LogLine| {
        group("", vec![text("hint", format!("{} {:8}", clock_time(line.at), line.source.word())), text("", line.text)])
    };
    let is_empty = Memo::new(move |_| shown.read().is_empty());
    let none = news.once_loaded(move || {
        when(is_empty.get(), || empty(icons::LuScrollText, t("No lines to show.", "没有可显示的日志。"), nothing()))
    });
    view! {
        {search_box(t("Search the log", "搜索日志"), typed)}
        <pre class="log" node_ref=pane tabindex="0" role="log" aria-label=t("Log", "日志") hidden=move || is_empty.get()>
            <For each=move || shown.get() key=|line| (line.number, line.at) children=line />
        </pre>
        {none}
    }
    .into_any()
}
