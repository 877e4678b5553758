//! The connection, the process, and recent changes of state.

use std::time::Duration;

use model::api::{ServiceState, ServiceStatus, StateChange};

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
