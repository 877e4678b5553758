//! The connection, the process, and recent changes of state.

use std::time::Duration;

use model::api::{ServiceState, ServiceStatus, StateChange};

use crate::prelude::*;

pub fn tab(entry: Entry) -> AnyView {
    let (tick, path) = (every(Duration::from_secs(2)), entry.api("/status"));
    let status = Fetch::<ServiceStatus>::new(move || (tick.track(), Request::get(&path)).1);
    let fact = |label, value: fn(&ServiceStatus) -> Option<String>| {
        figure(label, move || status.value.read().as_ref().and_then(value).unwrap_or_else(|| "–".into()))
    };
    let figures = vec![
        fact(t("Uptime", "运行时长"), |now| {
            let is_up = now.changes.first()?.state == ServiceState::Connected;
            is_up.then(|| duration(ui().now.get().saturating_sub(now.since).max(1000) * 1000))
        }),
        fact(t("Process", "进程"), |now| now.pid.map(|pid| pid.to_string())),
        fact(t("Memory", "内存"), |now| now.memory_bytes.map(byte_size)),
        fact(t("Protocol", "协议版本"), |now| now.protocol_version.clone()),
        fact(t("Server", "服务端"), |now| now.server.clone()),
    ];
    let details =
        Memo::new(move |_| status.value.read().as_ref().map(|now| (now.instructions.clone(), now.changes.clone())));
    let details = status.once_loaded(move || {
        let (instructions, changes) = details.get().unwrap_or_default();
        let instructions = instructions.map_or_else(nothing, |said| {
            card(
                t("Instructions", "使用说明"),
                "",
                vec![],
                vec![group("fields", vec![code_block("log", said.into_any())])],
            )
        });
        let changes = group("rows", changes.iter().map(change).collect());
        vec![instructions, card(t("Recent states", "最近的状态"), "", vec![], vec![changes])].into_any()
    });
    vec![group("figures connection", figures), details].into_any()
}

fn change(change: &StateChange) -> AnyView {
    let reason = change.reason.as_ref().map(say).unwrap_or_default();
    group("row", vec![text("hint time", clock_time(change.at)), state_badge(change.state), text("cause", reason)])
}
