//! Calls: charts of the last hour, and the latest ones.

use std::time::Duration;

use model::api::{Activity, CallRecord, Minute, Outcome};

use crate::form::switch_row;
use crate::prelude::*;

pub fn page() -> AnyView {
    let description = t("Calls through this console since it started.", "控制台启动以来经由它的调用。");
    vec![page_header(t("Activity", "活动").into(), description, vec![]), view(None)].into_any()
}

/// Of all services, or of one.
pub fn view(only: Option<String>) -> AnyView {
    let [typed, key, outcome] = [(); 3].map(|()| RwSignal::new(String::new()));
    let (is_general, service) = (only.is_none(), RwSignal::new(only.unwrap_or_default()));
    let (tick, tool) = (every(Duration::from_secs(3)), debounced(typed));
    let activity = Fetch::<Activity>::new(move || {
        tick.track();
        ui().state.track();
        let [service, key, outcome, tool] =
            [service.get(), key.get(), outcome.get(), tool.get()].map(|text| encode(&text));
        Request::get(&format!("/activity?service={service}&key={key}&outcome={outcome}&tool={tool}"))
    });
    let minutes = Memo::new(move |_| activity.value.read().as_ref().map(|now| now.minutes.clone()).unwrap_or_default());
    let calls = Memo::new(move |_| activity.value.read().as_ref().map(|now| now.calls.clone()).unwrap_or_default());
    let keys = Memo::new(move |seen: Option<&Vec<String>>| {
        let mut keys = seen.cloned().unwrap_or_default();
        keys.extend(calls.read().iter().map(|call| call.key.clone()));
        keys.sort();
        keys.dedup();
        keys
    });

    let choice = |label, all: &str, options: Vec<(String, String)>, chosen| {
        select(label, std::iter::once((String::new(), all.to_owned())).chain(options).collect(), chosen)
    };
    let named = |names: Vec<String>| names.into_iter().map(|name| (name.clone(), name)).collect();
    let outcomes = Outcome::ALL.iter().map(|&outcome| (outcome.word().into(), outcome_label(outcome).1.into()));
    let filters = vec![
        search_box(t("Search by tool", "按工具搜索"), typed),
        when(is_general, || {
            choice(t("Service", "服务"), t("All services", "全部服务"), named(service_names()), service)
        }),
        live(move || choice(t("Key", "密钥"), t("All keys", "全部密钥"), named(keys.get()), key)),
        choice(t("Outcome", "结果"), t("All outcomes", "全部结果"), outcomes.collect(), outcome),
    ];
    let list = activity.once_loaded(move || {
        let none = move || when(calls.read().is_empty(), || empty(icons::LuActivity, t("No calls to show.", "没有可显示的调用。"), nothing()));
        // Keyed, so that an opened call stays open as new ones arrive.
        let key = |(twin, call): &(usize, CallRecord)| (call.at, call.micros, call.result.is_some(), *twin);
        view! { <ul class="rows"><For each=move || numbered(calls.get()) key=key children=|(_, call)| row(call) /></ul> {live(none)} }
            .into_any()
    });
    let charts = live(move || charts(&minutes.read()));
    vec![
        charts,
        group("actions filters", filters),
        group("card", vec![list]),
        when(is_general, || payload_switch(activity)),
    ]
    .into_any()
}

/// Tells apart calls that ended in the same millisecond, counting from the oldest.
fn numbered(calls: Vec<CallRecord>) -> Vec<(usize, CallRecord)> {
    let twins = |at: usize| calls[at + 1..].iter().take_while(|older| older.at == calls[at].at).count();
    (0..calls.len()).map(twins).zip(calls.iter().cloned()).collect()
}

fn charts(minutes: &[Minute]) -> AnyView {
    let series = |value: fn(&Minute) -> u64| minutes.iter().map(value).collect::<Vec<_>>();
    let (calls, errors) = (series(|minute| minute.calls), series(|minute| minute.errors));
    let [total, failed, micros] = [&calls, &errors, &series(|minute| minute.micros)].map(|all| all.iter().sum::<u64>());
    let (means, rate) =
        (series(|minute| minute.micros / minute.calls.max(1)), |count| fill(t("{}/min", "{}/分钟"), count));
    let charts = vec![
        chart("chart", t("Calls", "调用"), total.to_string(), &calls, rate),
        chart("chart bad", t("Errors", "错误"), failed.to_string(), &errors, rate),
        chart("chart", t("Mean duration", "平均耗时"), duration(micros / total.max(1)), &means, duration),
    ];
    group("figures charts", charts)
}

fn row(call: CallRecord) -> impl IntoView {
    let (tone, outcome) = outcome_label(call.outcome);
    let cells = vec![
        text("hint time", clock_time(call.at)),
        text("name mono", call.tool),
        text("hint", format!("{} → {}", call.key, if call.service.is_empty() { "–" } else { &call.service })),
        text("count took", duration(call.micros)),
        group("outcome", vec![badge(tone, outcome)]),
    ];
    let reason = call.reason.map(|reason| group("advice", vec![text("cause bad", say(&reason))]));
    let payloads: Vec<_> =
        call.arguments.into_iter().chain(call.result).map(|json| code_block("", json.into_any())).collect();
    let payloads = when(!payloads.is_empty(), || {
        folded(t("Arguments and result", "参数与结果").into(), false, vec![group("fields", payloads)])
    });
    view! { <li>{group("row", cells)}{reason}{payloads}</li> }
}

fn outcome_label(outcome: Outcome) -> (Tone, &'static str) {
    match outcome {
        Outcome::Ok => (Tone::Good, t("Done", "成功")),
        Outcome::ToolError => (Tone::Bad, t("Tool error", "工具报错")),
        Outcome::Failed => (Tone::Bad, t("Failed", "失败")),
        Outcome::Refused => (Tone::Warning, t("Refused", "已拒绝")),
        Outcome::Cancelled => (Tone::Info, t("Cancelled", "已取消")),
    }
}

fn payload_switch(activity: Fetch<Activity>) -> AnyView {
    let on = Memo::new(move |_| activity.value.read().as_ref().is_some_and(|now| now.records_payloads));
    let label = t("Record arguments and results", "记录参数和结果");
    let set = |on| save_now(Request::patch("/settings", &json!({"activity": {"record_payloads": on}})));
    let explanation =
        t("Their first 2 kB, in memory. They may hold private data.", "只在内存中保留前 2 kB，其中可能含有隐私数据。");
    group("card fields", vec![switch_row(label, explanation, switch(label.into(), on.into(), set))])
}
