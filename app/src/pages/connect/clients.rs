//! The clients on the console's machine, and whether each is connected.

use std::time::Duration;

use model::api::{ClientRow, ClientState};

use super::client_dialog::{ClientDialog, Step};
use crate::prelude::*;
use crate::tasks::every;
use crate::words::clock_time;

/// Neither a call nor an edit of a client's file changes the state that the page polls.
const REFRESH_EVERY: Duration = Duration::from_secs(5);

#[component]
pub(super) fn Clients() -> impl IntoView {
    let tick = every(REFRESH_EVERY);
    let resource = fetched(move || {
        tick.track();
        depend_on(ui().revision);
        api::clients()
    });
    let opened = RwSignal::new(None::<(ClientRow, Step)>);
    let on_step = Callback::new(move |chosen| opened.set(Some(chosen)));
    let on_close = Callback::new(move |()| {
        opened.set(None);
        tick.notify();
    });
    let nothing_found = || {
        let text = t(
            "No client was found. For one on another machine, use a snippet below.",
            "未找到客户端。其他机器上的客户端请使用下方的配置片段。",
        );
        view! { <Empty icon=icons::LuMonitor text /> }
    };
    view! {
        <Card
            title=t("Clients on this machine", "本机客户端")
            description=t(
                "The console adds itself to a client's own file, and can take that back.",
                "控制台会把自己写入客户端的配置文件，之后可以撤回。",
            )
        >
            <Loaded resource let:clients>
                <Show when=move || !clients.read().is_empty() fallback=nothing_found>
                    <ul class="rows">
                        <For each=move || clients.get() key=|row| row.id.clone() let:first>
                            <ClientItem row=followed(first, clients) on_step />
                        </For>
                    </ul>
                </Show>
            </Loaded>
        </Card>
        {move || opened.get().map(|(row, step)| view! { <ClientDialog row step on_close /> })}
    }
    .into_any()
}

/// A row is updated and not replaced, so that a refresh leaves the focus where it is.
fn followed(first: ClientRow, clients: Memo<Vec<ClientRow>>) -> Memo<ClientRow> {
    Memo::new(move |_| {
        let now = clients.get().into_iter().find(|row| row.id == first.id);
        now.unwrap_or_else(|| first.clone())
    })
}

#[component]
fn ClientItem(row: Memo<ClientRow>, on_step: Callback<(ClientRow, Step)>) -> impl IntoView {
    let state = Memo::new(move |_| row.read().state);
    let has_own_services = Memo::new(move |_| row.read().own_services > 0);
    let button = move |label: &'static str, step: Step| {
        view! { <Button label on_click=move || on_step.run((row.get_untracked(), step)) /> }
    };
    let connect = move || match state.get() {
        ClientState::NotConnected | ClientState::ByHand => {
            Some(button(t("Connect", "接入"), Step::Connect))
        }
        ClientState::Outdated => Some(button(t("Connect again", "重新接入"), Step::Connect)),
        ClientState::Connected => has_own_services
            .get()
            .then(|| button(t("Move services", "迁移服务"), Step::Move)),
    };
    let disconnect = move || {
        matches!(state.get(), ClientState::Connected | ClientState::Outdated)
            .then(|| button(t("Disconnect", "断开"), Step::Disconnect))
    };
    view! {
        <li class="row client">
            <div class="about">
                <div class="title">
                    <span class="label">{move || row.get().name}</span>
                    {move || badge(state.get())}
                </div>
                <div class="file-name">{move || row.get().path}</div>
                {move || view! { <Hint text=news(&row.read()) /> }}
            </div>
            <div class="actions">{connect} {disconnect}</div>
        </li>
    }
    .into_any()
}

fn badge(state: ClientState) -> impl IntoView {
    let (tone, text) = match state {
        ClientState::NotConnected => (Tone::Neutral, t("Not connected", "未接入")),
        ClientState::Connected => (Tone::Good, t("Connected", "已接入")),
        ClientState::ByHand => (Tone::Info, t("Set up by hand", "手动配置")),
        ClientState::Outdated => (Tone::Warning, t("Needs attention", "需要处理")),
    };
    view! { <Badge tone text /> }
}

/// What is wrong with the client, or else when it last called.
fn news(row: &ClientRow) -> String {
    match (&row.problem, row.last_call_at) {
        (Some(problem), _) => say(problem),
        (None, Some(at)) => fill(t("Last call: {}", "最近调用：{}"), clock_time(at)),
        (None, None) if row.key.is_some() => t("No call on record.", "尚无调用记录。").to_owned(),
        (None, None) => String::new(),
    }
}
