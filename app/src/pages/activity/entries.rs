//! Calls or events: their filters, charts and pages.

use std::time::Duration;

use model::Language;
use model::api::{Activity, EntryKind, Minute, Outcome, Span};

use super::rows::{EntryList, kind_label, outcome_label};
use crate::links::use_kept_query;
use crate::prelude::*;
use crate::tasks::{debounced, every};
use crate::words::duration;

/// Of all services, or of one.
#[component]
pub fn Entries(
    #[prop(optional)] of_service: Option<Signal<String>>,
    #[prop(optional)] events: bool,
) -> impl IntoView {
    // On a service's page, `service` is already a part of the address.
    let [typed, service, key, kind, outcome, span_word] =
        ["q", "of", "key", "kind", "outcome", "span"].map(use_kept_query);
    let usual_span = if events { Span::Day } else { Span::Hour };
    let span = Binding::new(
        move || Span::from_word(&span_word.read()).unwrap_or(usual_span),
        move |span: Span| span_word.set(span.word().into()),
    );
    let tool = debounced(typed);
    let filter = Memo::new(move |_| {
        vec![
            ("events", events.to_string()),
            ("span", span.value.get().word().to_owned()),
            ("service", of_service.unwrap_or(service.into()).get()),
            ("key", key.get()),
            ("kind", kind.get()),
            ("outcome", outcome.get()),
            ("tool", tool.get()),
        ]
    });
    // Each page after the first is known by the id that it starts before.
    let turned = RwSignal::new(Vec::<u64>::new());
    Effect::watch(
        move || filter.get(),
        move |_, _, _| turned.write().clear(),
        false,
    );

    let tick = every(Duration::from_secs(3));
    let resource = fetched(move || {
        tick.track();
        ui().state.track();
        api::activity(&filter.read()).query_if("before", turned.read().last())
    });
    let latest = latest(resource);
    let activity = Memo::new(move |_| latest.get().unwrap_or_default());
    let figures = Memo::new(move |_| {
        let now = activity.read();
        (
            now.minutes.clone(),
            now.step_seconds,
            span.value.get_untracked(),
        )
    });
    let charts = move || {
        let (steps, step_seconds, span) = figures.get();
        (!events).then(|| view! { <Charts steps step_seconds span /> })
    };
    let problems = Memo::new(move |_| activity.read().problems.iter().map(say).collect::<Vec<_>>());
    let problems = move || {
        let text = problems.read().join("\n");
        (!text.is_empty()).then(|| view! { <Notice tone=Tone::Warning text /> })
    };

    let named = move |all: &'static str, names: fn(&Activity) -> &Vec<String>| {
        Memo::new(move |_| all_or_one_of(all, names(&activity.read()).clone()))
    };
    let services = named(t("All services", "全部服务"), |now| &now.services);
    let (who, everyone) = if events {
        (t("Person", "人员"), t("Everyone", "所有人"))
    } else {
        (t("Key", "密钥"), t("All keys", "全部密钥"))
    };
    let keys = named(everyone, |now| &now.keys);
    let kinds = EntryKind::ALL
        .iter()
        .filter(|kind| kind.is_event() == events);
    let kinds = options(
        t("All kinds", "全部类型"),
        kinds.map(|&kind| (kind.word(), kind_label(kind))),
    );
    let outcomes = Outcome::ALL
        .iter()
        .map(|&outcome| (outcome.word(), outcome_label(outcome).1));
    let outcomes = options(t("All outcomes", "全部结果"), outcomes);
    let spans = vec![
        (Span::Hour, t("Hour", "一小时")),
        (Span::Day, t("Day", "一天")),
        (Span::Month, t("Month", "一个月")),
        (Span::All, t("All", "全部")),
    ];
    let is_chinese = ui().language.get_untracked() == Language::Chinese;
    let turn = move || {
        let next = activity.read_untracked().next;
        turned.update(|turned| turned.extend(next.filter(|next| turned.last() != Some(next))));
    };
    view! {
        <div class="ends wraps">
            <Segments<Span> label=t("Span", "时间范围") options=spans value=span />
            <a class="button" download href=move || api::activity_csv(&filter.read(), is_chinese)>
                <Icon icon=icons::LuDownload />
                {t("Export CSV", "导出 CSV")}
            </a>
        </div>
        {problems}
        {charts}
        <div class="actions filters">
            {(!events).then(|| view! { <SearchBox label=t("Search by tool", "按工具搜索") query=typed /> })}
            {of_service.is_none().then(|| view! { <Select label=t("Service", "服务") options=services value=service /> })}
            <Select label=who options=keys value=key />
            <Select label=t("Kind", "类型") options=kinds value=kind />
            <Select label=t("Outcome", "结果") options=outcomes value=outcome />
        </div>
        <div class="card">
            <Loaded resource let:activity>
                <EntryList entries=Memo::new(move |_| activity.read().calls.clone()) />
                <Pager
                    position=Signal::derive(move || fill(t("Page {}", "第 {} 页"), turned.read().len() + 1))
                    at_start=Signal::derive(move || turned.read().is_empty())
                    at_end=Signal::derive(move || activity.read().next.is_none())
                    on_previous=move || turned.update(|turned| turned.truncate(turned.len().saturating_sub(1)))
                    on_next=turn
                />
            </Loaded>
        </div>
    }
    .into_any()
}

fn options(
    all: &str,
    others: impl Iterator<Item = (&'static str, &'static str)>,
) -> Vec<(String, String)> {
    let mut options = all_or_one_of(all, Vec::new());
    options.extend(others.map(|(word, label)| (word.into(), label.into())));
    options
}

#[component]
fn Charts(steps: Vec<Minute>, step_seconds: u64, span: Span) -> impl IntoView {
    let series = |value: fn(&Minute) -> u64| steps.iter().map(value).collect::<Vec<_>>();
    let total = |value: fn(&Minute) -> u64| steps.iter().map(value).sum::<u64>();
    let calls = total(|step| step.calls);
    let errors = total(|step| step.errors);
    let mean = total(|step| step.micros) / calls.max(1);
    let rate = Callback::new(move |count: u64| match step_seconds {
        0..=60 => fill(t("{}/min", "{}/分钟"), count),
        _ => format!("{count}/{}", duration(step_seconds * 1_000_000)),
    });
    let start = match span {
        Span::Hour => t("an hour ago", "一小时前").to_owned(),
        Span::Day => t("a day ago", "一天前").to_owned(),
        Span::Month | Span::All => fill(t("{} days ago", "{} 天前"), step_seconds * 60 / 86_400),
    };
    view! {
        <div class="figures charts">
            <Chart
                title=t("Calls", "调用")
                headline=calls.to_string()
                values=series(|step| step.calls)
                spell=rate
                start=start.clone()
            />
            <Chart
                class="chart bad"
                title=t("Errors", "错误")
                headline=errors.to_string()
                values=series(|step| step.errors)
                spell=rate
                start=start.clone()
            />
            <Chart
                title=t("Mean duration", "平均耗时")
                headline=duration(mean)
                values=series(|step| step.micros / step.calls.max(1))
                spell=Callback::new(duration)
                start
            />
        </div>
    }
}
