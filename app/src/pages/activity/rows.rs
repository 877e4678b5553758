//! The rows of calls and events.

use model::api::{CallRecord, EntryKind, Outcome};

use crate::prelude::*;
use crate::words::{clock_time, duration};

#[component]
pub fn EntryList(entries: Memo<Vec<CallRecord>>) -> impl IntoView {
    // Keyed, so that an opened call stays open as new ones arrive.
    let key = |entry: &CallRecord| (entry.id, entry.service.clone(), entry.result.is_some());
    let row = |entry: CallRecord| {
        if entry.kind.is_event() {
            view! { <EventRow event=entry /> }.into_any()
        } else {
            view! { <CallRow call=entry /> }.into_any()
        }
    };
    view! {
        <ul class="rows">
            <For each=move || entries.get() key children=row />
        </ul>
        <Show when=move || entries.read().is_empty()>
            <Empty
                icon=icons::LuActivity
                text=t("Nothing to show in this span.", "这段时间内没有可显示的记录。")
            />
        </Show>
    }
}

#[component]
fn CallRow(call: CallRecord) -> impl IntoView {
    let (tone, outcome) = outcome_label(call.outcome);
    let service = if call.service.is_empty() {
        "–"
    } else {
        &call.service
    };
    let route = format!("{} → {service}", call.key);
    let payloads: Vec<_> = call.arguments.into_iter().chain(call.result).collect();
    let payloads = (!payloads.is_empty()).then(|| {
        view! {
            <Folded summary=t("Arguments and result", "参数与结果")>
                {payloads.into_iter().map(|text| view! { <CodeBlock text /> }).collect_view()}
            </Folded>
        }
    });
    view! {
        <li>
            <div class="row call">
                <span class="hint time">{clock_time(call.at)}</span>
                <span class="name mono">{model::printable(&call.tool)}</span>
                {(call.kind != EntryKind::Tool).then(|| view! { <Badge text=kind_label(call.kind) /> })}
                <span class="hint">{route}</span>
                <span class="count took">{duration(call.micros)}</span>
                <div class="outcome">
                    <Badge tone text=outcome />
                </div>
            </div>
            {call.reason.map(|reason| view! { <Advice tone text=say(&reason) /> })}
            {payloads}
        </li>
    }
}

#[component]
fn EventRow(event: CallRecord) -> impl IntoView {
    let (tone, outcome) = outcome_label(event.outcome);
    let time = clock_time(event.at);
    let facts = [&time, kind_label(event.kind), &event.service, &event.key];
    let facts: Vec<_> = facts.into_iter().filter(|fact| !fact.is_empty()).collect();
    view! {
        <li class="row tall">
            <div class="tool">
                <span class="event">{event.reason.as_ref().map(say)}</span>
                <Hint text=facts.join(" · ") />
            </div>
            {event.outcome.is_error().then(|| view! { <Badge tone text=outcome /> })}
        </li>
    }
}

pub fn kind_label(kind: EntryKind) -> &'static str {
    match kind {
        EntryKind::Tool => t("Tool", "工具"),
        EntryKind::Prompt => t("Prompt", "提示词"),
        EntryKind::Resource => t("Resource", "资源"),
        EntryKind::Search => t("Search", "搜索"),
        EntryKind::Request => t("Other request", "其他请求"),
        EntryKind::Approval => t("Approval", "批准"),
        EntryKind::SignIn => t("Sign-in", "登录"),
        EntryKind::State => t("State", "状态"),
        EntryKind::Admin => t("Admin action", "管理操作"),
        EntryKind::Alert => t("Alert", "告警"),
    }
}

pub fn outcome_label(outcome: Outcome) -> (Tone, &'static str) {
    match outcome {
        Outcome::Ok => (Tone::Good, t("Done", "成功")),
        Outcome::ToolError => (Tone::Bad, t("Tool error", "工具报错")),
        Outcome::Failed => (Tone::Bad, t("Failed", "失败")),
        Outcome::Refused => (Tone::Warning, t("Refused", "已拒绝")),
        Outcome::Cancelled => (Tone::Info, t("Cancelled", "已取消")),
    }
}
