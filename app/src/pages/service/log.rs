//! A service's log, followed as it grows.

use std::time::Duration;

use leptos::html;
use model::api::{LogLine, LogSource};

use crate::prelude::*;
use crate::tasks::every;
use crate::words::clock_time;

const MOST_LINES: usize = 1000;

/// Someone who has scrolled up further than this is reading, and is not moved.
const AT_END_PIXELS: i32 = 40;

#[component]
pub fn LogTab(address: Address) -> impl IntoView {
    let lines = RwSignal::new(Vec::<LogLine>::new());
    let tick = every(Duration::from_secs(1));
    let news = fetched(move || {
        tick.track();
        api::service_log(
            &address,
            lines.read_untracked().last().map_or(0, |last| last.number),
        )
    });

    let pane = NodeRef::<html::Pre>::new();
    Effect::new(move || {
        let Some(Ok(news)) = news.get() else { return };
        let Some(first) = news.lines.first().map(|line| line.number) else {
            return;
        };
        stay_at_end(pane);
        lines.update(|lines| {
            lines.retain(|line| line.number < first);
            lines.extend(news.lines);
            lines.drain(..lines.len().saturating_sub(MOST_LINES));
        });
    });

    let query = RwSignal::new(String::new());
    let shown = Memo::new(move |_| {
        let needle = query.read().trim().to_lowercase();
        lines
            .read()
            .iter()
            .filter(|line| worded(line).to_lowercase().contains(&needle))
            .cloned()
            .collect::<Vec<_>>()
    });
    let is_empty = move || shown.read().is_empty();
    view! {
        <SearchBox label=t("Search the log", "搜索日志") query />
        <pre
            class="log"
            node_ref=pane
            tabindex="0"
            role="log"
            aria-label=t("Log", "日志")
            hidden=is_empty
        >
            <For each=move || shown.get() key=|line| (line.number, line.at) let:line>
                <div>
                    <span class="hint">
                        {format!("{} {} ", clock_time(line.at), source_label(line.source))}
                    </span>
                    <span>{worded(&line)}</span>
                </div>
            </For>
        </pre>
        <Loaded resource=news let:_news>
            <Show when=is_empty>
                <Empty
                    icon=icons::LuScrollText
                    text=t("No lines to show.", "没有可显示的日志。")
                />
            </Show>
        </Loaded>
    }
    .into_any()
}

fn stay_at_end(pane: NodeRef<html::Pre>) {
    let Some(pane) = pane.get_untracked() else {
        return;
    };
    if pane.scroll_height() - pane.scroll_top() - pane.client_height() < AT_END_PIXELS {
        request_animation_frame(move || pane.set_scroll_top(i32::MAX));
    }
}

/// The console's own lines are in the admin's language.
fn worded(line: &LogLine) -> String {
    let text = line.message.as_ref().map_or_else(|| line.text.clone(), say);
    match &line.owner {
        Some(owner) => format!("[{owner}] {text}"),
        None => text,
    }
}

fn source_label(source: LogSource) -> String {
    if source == LogSource::Console {
        t("console", "控制台").into()
    } else {
        format!("{:7}", source.word())
    }
}
