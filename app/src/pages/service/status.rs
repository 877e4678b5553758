//! The connection, the process, and recent changes of state.

use std::time::Duration;

use model::api::{InstanceRow, ServiceState, ServiceStatus, StateChange};

use crate::prelude::*;
use crate::tasks::every;
use crate::words::{byte_size, clock_time, duration};

#[component]
pub fn StatusTab(address: Memo<Address>) -> impl IntoView {
    let tick = every(Duration::from_secs(2));
    let resource = fetched(move || {
        tick.track();
        api::service_status(&address.read())
    });
    view! {
        <Loaded resource let:status>
            <Status status />
        </Loaded>
    }
}

#[component]
fn Status(status: Memo<ServiceStatus>) -> impl IntoView {
    let fact = move |value: fn(&ServiceStatus) -> Option<String>| {
        Signal::derive(move || value(&status.read()))
    };
    let instructions = Memo::new(move |_| status.read().instructions.clone());
    let instructions = move || {
        let text = instructions.get()?;
        Some(view! {
            <Card title=t("Instructions", "使用说明")>
                <div class="fields">
                    <CodeBlock class="log" text />
                </div>
            </Card>
        })
    };
    let changes = Memo::new(move |_| status.read().changes.clone());
    let instances = Memo::new(move |_| status.read().instances.clone());
    let instances = move || {
        let row = |instance| view! { <InstanceItem instance /> };
        instances.get().into_iter().map(row).collect_view()
    };
    view! {
        <div class="figures connection">
            <Figure label=t("Uptime", "运行时长") value=fact(uptime) />
            <Figure
                label=t("Process", "进程")
                value=fact(|now| now.pid.map(|pid| pid.to_string()))
            />
            <Figure label=t("Memory", "内存") value=fact(|now| now.memory_bytes.map(byte_size)) />
            <Figure
                label=t("Protocol", "协议版本")
                value=fact(|now| now.protocol_version.clone())
            />
            <Figure label=t("Server", "服务端") value=fact(|now| now.server.clone()) />
        </div>
        <Card
            title=t("Instances", "实例")
            description=t(
                "The figures above are of the first one, which your own calls use.",
                "上方数据来自第一个实例，你自己的调用也使用它。",
            )
        >
            <ul class="rows">{instances}</ul>
        </Card>
        {instructions}
        <Card title=t("Recent states", "最近的状态")>
            <div class="rows">
                {move || {
                    changes
                        .get()
                        .into_iter()
                        .map(|change| view! { <ChangeRow change /> })
                        .collect_view()
                }}
            </div>
        </Card>
    }
}

#[component]
fn InstanceItem(instance: InstanceRow) -> impl IntoView {
    let owner = instance
        .owner
        .unwrap_or_else(|| t("No owner", "无归属").into());
    let session = instance
        .session
        .map(|id| fill(t("session {}", "会话 {}"), id));
    let process = instance
        .pid
        .map(|pid| fill(t("process {}", "进程 {}"), pid));
    let facts = [
        session,
        instance.folder,
        process,
        instance.memory_bytes.map(byte_size),
    ];
    let facts: Vec<_> = facts.into_iter().flatten().collect();
    view! {
        <li>
            <div class="row">
                <span class="name">{owner}</span>
                <Hint text=facts.join(" · ") />
                <StateBadge state=instance.state />
            </div>
            {instance.reason.map(|reason| view! { <Advice text=say(&reason) /> })}
        </li>
    }
}

#[component]
fn ChangeRow(change: StateChange) -> impl IntoView {
    view! {
        <div class="row">
            <span class="hint time">{clock_time(change.at)}</span>
            <StateBadge state=change.state />
            <span class="cause">{change.reason.as_ref().map(say)}</span>
        </div>
    }
}

fn uptime(status: &ServiceStatus) -> Option<String> {
    let is_up = status.changes.first()?.state == ServiceState::Connected;
    is_up.then(|| duration(ui().now.get().saturating_sub(status.since).max(1000) * 1000))
}
