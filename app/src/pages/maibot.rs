//! Whether MaiBot goes through the console, and how that is going.

use std::time::Duration;

use model::api::{DirectService, RoutingStatus};
use model::{Code, Message};

use crate::prelude::*;
use crate::routing;
use crate::saving::Review;
use crate::tasks::every;
use crate::words::clock_time;

/// MaiBot's connection and calls are not in the state that the page polls.
const REFRESH_EVERY: Duration = Duration::from_secs(5);

#[component]
pub fn MaibotCard() -> impl IntoView {
    let is_direct = ui().watch(|state| state.shared_with_maibot);
    let is_routed = ui().watch(|state| state.services_path.is_some());
    let not_found = t(
        "MaiBot's own file was not found here. If you use MaiBot, start the console in the folder that has its “config” folder.",
        "这里没有找到麦麦的配置文件。如果你使用麦麦，请在含有其“config”文件夹的那一层启动控制台。",
    );
    view! {
        <Show when=move || is_direct.get()>
            <Offer />
        </Show>
        <Show when=move || is_routed.get()>
            <Routed />
        </Show>
        <Show when=move || !is_direct.get() && !is_routed.get()>
            <Hint text=not_found />
        </Show>
    }
    .into_any()
}

#[component]
fn Offer() -> impl IntoView {
    let description = t(
        "MaiBot connects to these services by itself; routed through the console, it gets your tool switches, pins, sign-ins and the call record, and no service runs twice for it.",
        "麦麦目前自行连接这些服务；改为经由控制台后，工具开关、锁定、登录和调用记录都会对它生效，服务也不必为它多运行一份。",
    );
    let job = Job::new();
    let actions = move || view! { <Button label=routing::offer_label() on_click=move || job.start(routing::route()) /> };
    view! { <Card title=t("MaiBot", "麦麦") description actions /> }
}

#[component]
fn Routed() -> impl IntoView {
    let tick = every(REFRESH_EVERY);
    let status = latest(fetched(move || {
        tick.track();
        depend_on(ui().revision);
        api::routing()
    }));
    let part = move |of: fn(&RoutingStatus) -> Option<String>| {
        Memo::new(move |_| status.read().as_ref().and_then(of))
    };
    let address = part(|status| Some(status.address.clone()));
    let entry_problem = Memo::new(move |_| status.get()?.entry_problem);
    let write_problem = part(|status| status.write_problem.as_ref().map(say));
    let direct = move || status.get().map(|status| status.direct).unwrap_or_default();

    let job = Job::new();
    let change_address = move || {
        job.start(routing::route_at(
            address.get_untracked().unwrap_or_default(),
        ))
    };
    let actions = move || {
        view! {
            <Button label=t("Change address", "修改地址") on_click=change_address />
            <Button
                label=t("Stop routing", "断开麦麦")
                on_click=move || job.start(routing::unroute())
            />
        }
    };
    let entry_advice = move |problem: Message| {
        // With these two, the entry itself is in order.
        let can_mend = !matches!(problem.code, Code::EntryOutOfReach | Code::SwitchedOff);
        let mend = move || job.start(routing::review_routing(None));
        view! {
            <Advice tone=Tone::Bad text=say(&problem)>
                {can_mend.then(|| view! { <Button label=t("Mend", "修复") on_click=mend /> })}
            </Advice>
        }
    };
    let write_advice = |cause| {
        let wording = t(
            "MaiBot cannot be told of new tools: {}",
            "无法通知麦麦工具已变化：{}",
        );
        view! { <Advice tone=Tone::Bad text=fill(wording, cause) /> }
    };
    let description = t(
        "It reaches the services through the console, and lists its tools again when they change.",
        "它经由控制台使用各个服务，工具变化时会重新获取列表。",
    );
    view! {
        <Card title=t("MaiBot", "麦麦") description actions>
            <ul class="rows">
                <li>
                    {move || status.get().map(|status| view! { <Connection status /> })}
                    {move || entry_problem.get().map(entry_advice)}
                    {move || write_problem.get().map(write_advice)}
                </li>
                <For
                    each=direct
                    key=|service| (service.index, service.name.clone(), service.enabled)
                    let:service
                >
                    <Direct service job />
                </For>
            </ul>
        </Card>
    }
    .into_any()
}

#[component]
fn Connection(status: RoutingStatus) -> impl IntoView {
    let (tone, text) = if status.is_connected {
        (Tone::Good, t("Connected", "已连接"))
    } else {
        (Tone::Warning, t("Not connected", "未连接"))
    };
    let last_call = match status.last_call {
        Some(at) => fill(t("Last call: {}", "最近调用：{}"), clock_time(at)),
        None => t("No call on record.", "尚无调用记录。").to_owned(),
    };
    view! {
        <div class="row client">
            <div class="about">
                <div class="file-name">{status.address}</div>
                <Hint text=last_call />
            </div>
            <Badge tone text />
        </div>
    }
}

#[component]
fn Direct(service: DirectService, job: Job) -> impl IntoView {
    let request = api::adopt(&service);
    let adopt = move || job.start(Review::of_changes().run(request.clone()));
    let hint = if service.enabled {
        t(
            "It is in MaiBot's own file, so MaiBot connects to it by itself, and nothing here applies.",
            "它写在麦麦自己的配置文件中，由麦麦自行连接，这里的设置对它无效。",
        )
    } else {
        t(
            "It is in MaiBot's own file, and disabled there.",
            "它写在麦麦自己的配置文件中，且已禁用。",
        )
    };
    view! {
        <li class="row client">
            <div class="about">
                <div class="title">
                    <span class="label">{service.name}</span>
                    <Badge tone=Tone::Warning text=t("Direct", "直连") />
                </div>
                <Hint text=hint />
            </div>
            <Button label=t("Adopt", "接管") on_click=adopt />
        </li>
    }
}
