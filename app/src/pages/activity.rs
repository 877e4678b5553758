//! Calls: charts of the last hour, and the latest ones.

use std::time::Duration;

use model::api::{CallRecord, Minute, Outcome};
use model::draft::MergePatch;

use crate::prelude::*;
use crate::saving::save_now;
use crate::tasks::{debounced, every};
use crate::words::{clock_time, duration};

#[component]
pub fn ActivityPage() -> impl IntoView {
    let description = t(
        "Calls through this console since it started.",
        "控制台启动以来经由它的调用。",
    );
    view! {
        <PageHeader title=t("Activity", "活动") description />
        <Calls />
    }
}

/// Of all services, or of one.
#[component]
pub fn Calls(#[prop(optional)] of_service: Option<Signal<String>>) -> impl IntoView {
    let [typed, service, key, outcome] = [(); 4].map(|()| RwSignal::new(String::new()));
    let tool = debounced(typed);
    let tick = every(Duration::from_secs(3));
    let resource = fetched(move || {
        tick.track();
        ui().state.track();
        let service = of_service.unwrap_or(service.into()).get();
        api::activity()
            .query("service", service)
            .query("key", key.get())
            .query("outcome", outcome.get())
            .query("tool", tool.get())
    });
    let activity = latest(resource);
    let minutes = Memo::new(move |_| {
        activity
            .read()
            .as_ref()
            .map(|now| now.minutes.clone())
            .unwrap_or_default()
    });
    let seen_keys = Memo::new(move |seen: Option<&Vec<String>>| {
        let mut keys = seen.cloned().unwrap_or_default();
        keys.extend(
            activity
                .read()
                .iter()
                .flat_map(|now| &now.calls)
                .map(|call| call.key.clone()),
        );
        keys.sort();
        keys.dedup();
        keys
    });

    let service_names = ui().service_names();
    let services =
        Signal::derive(move || all_or_one_of(t("All services", "全部服务"), service_names.get()));
    let keys = Signal::derive(move || all_or_one_of(t("All keys", "全部密钥"), seen_keys.get()));
    let mut outcomes = all_or_one_of(t("All outcomes", "全部结果"), Vec::new());
    outcomes.extend(
        Outcome::ALL
            .iter()
            .map(|&outcome| (outcome.word().into(), outcome_label(outcome).1.into())),
    );
    let records_payloads = Binding::new(
        move || {
            activity
                .read()
                .as_ref()
                .is_some_and(|now| now.records_payloads)
        },
        |on| {
            save_now(api::patch_settings(&MergePatch::set(
                &["activity", "record_payloads"],
                on,
            )))
        },
    );
    let is_general = of_service.is_none();
    view! {
        {move || view! { <Charts minutes=minutes.get() /> }}
        <div class="actions filters">
            <SearchBox label=t("Search by tool", "按工具搜索") query=typed />
            {is_general
                .then(|| {
                    view! { <Select label=t("Service", "服务") options=services value=service /> }
                })}
            <Select label=t("Key", "密钥") options=keys value=key />
            <Select label=t("Outcome", "结果") options=outcomes value=outcome />
        </div>
        <div class="card">
            <Loaded resource let:activity>
                <CallList calls=Memo::new(move |_| activity.read().calls.clone()) />
            </Loaded>
        </div>
        {is_general.then(|| view! { <PayloadSwitch value=records_payloads /> })}
    }
    .into_any()
}

#[component]
fn Charts(minutes: Vec<Minute>) -> impl IntoView {
    let series = |value: fn(&Minute) -> u64| minutes.iter().map(value).collect::<Vec<_>>();
    let total = |value: fn(&Minute) -> u64| minutes.iter().map(value).sum::<u64>();
    let calls = total(|minute| minute.calls);
    let errors = total(|minute| minute.errors);
    let mean = total(|minute| minute.micros) / calls.max(1);
    let rate = |count| fill(t("{}/min", "{}/分钟"), count);
    view! {
        <div class="figures charts">
            <Chart
                title=t("Calls", "调用")
                headline=calls.to_string()
                values=series(|minute| minute.calls)
                spell=rate
            />
            <Chart
                class="chart bad"
                title=t("Errors", "错误")
                headline=errors.to_string()
                values=series(|minute| minute.errors)
                spell=rate
            />
            <Chart
                title=t("Mean duration", "平均耗时")
                headline=duration(mean)
                values=series(|minute| minute.micros / minute.calls.max(1))
                spell=duration
            />
        </div>
    }
}

#[component]
fn CallList(calls: Memo<Vec<CallRecord>>) -> impl IntoView {
    // Keyed, so that an opened call stays open as new ones arrive.
    let key =
        |(twin, call): &(usize, CallRecord)| (call.at, call.micros, call.result.is_some(), *twin);
    view! {
        <ul class="rows">
            <For
                each=move || numbered(calls.get())
                key
                children=|(_, call)| view! { <CallRow call /> }
            />
        </ul>
        <Show when=move || calls.read().is_empty()>
            <Empty
                icon=icons::LuActivity
                text=t("No calls to show.", "没有可显示的调用。")
            />
        </Show>
    }
}

/// Tells apart calls that ended in the same millisecond, counting from the oldest.
fn numbered(calls: Vec<CallRecord>) -> Vec<(usize, CallRecord)> {
    let twins = |at: usize| {
        calls[at + 1..]
            .iter()
            .take_while(|older| older.at == calls[at].at)
            .count()
    };
    (0..calls.len())
        .map(twins)
        .zip(calls.iter().cloned())
        .collect()
}

#[component]
fn CallRow(call: CallRecord) -> impl IntoView {
    let (tone, outcome) = outcome_label(call.outcome);
    let route = format!(
        "{} → {}",
        call.key,
        if call.service.is_empty() {
            "–"
        } else {
            &call.service
        }
    );
    let payloads: Vec<_> = call.arguments.into_iter().chain(call.result).collect();
    let payloads = (!payloads.is_empty()).then(|| {
        view! {
            <Folded summary=t(
                "Arguments and result",
                "参数与结果",
            )>
                {payloads.into_iter().map(|text| view! { <CodeBlock text /> }).collect_view()}
            </Folded>
        }
    });
    view! {
        <li>
            <div class="row call">
                <span class="hint time">{clock_time(call.at)}</span>
                <span class="name mono">{call.tool}</span>
                <span class="hint">{route}</span>
                <span class="count took">{duration(call.micros)}</span>
                <div class="outcome">
                    <Badge tone text=outcome />
                </div>
            </div>
            {call.reason.map(|reason| view! { <Advice tone=Tone::Bad text=say(&reason) /> })}
            {payloads}
        </li>
    }
    .into_any()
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

#[component]
fn PayloadSwitch(value: Binding<bool>) -> impl IntoView {
    let hint = t(
        "Their first 2 kB, in memory. They may hold private data.",
        "只在内存中保留前 2 kB，其中可能含有隐私数据。",
    );
    view! {
        <div class="card fields">
            <SwitchRow
                label=t("Record arguments and results", "记录参数和结果")
                hint
                value
            />
        </div>
    }
}
