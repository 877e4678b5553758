//! The list of services, and the facts that each row gives.

use model::api::{ServiceRow, ServiceState};

use crate::prelude::*;
use crate::words::transport_label;

/// How a row answers a search.
#[derive(Clone, Copy, PartialEq)]
enum Match {
    ByName,
    ByTransport,
    No,
}

impl Match {
    fn of(row: &ServiceRow, needle: &str) -> Self {
        if row.name.to_lowercase().contains(needle) {
            Self::ByName
        } else if row.transport.word().contains(needle)
            || transport_label(row.transport)
                .to_lowercase()
                .contains(needle)
        {
            Self::ByTransport
        } else {
            Self::No
        }
    }
}

/// One row for each service. A row stays in place while its service does, so a poll moves no focus.
#[component]
pub fn ServiceList(
    query: RwSignal<String>,
    row: fn(Address, Memo<ServiceRow>) -> AnyView,
) -> impl IntoView {
    let needle = Memo::new(move |_| query.read().trim().to_lowercase());
    // Rows that do not match are hidden where they are, which is much quicker than removing them.
    let ordered = Memo::new(move |_| {
        let needle = needle.get();
        let services = ui().services.read();
        let mut rows: Vec<_> = services
            .iter()
            .map(|(address, row)| (address, Match::of(row, &needle)))
            .collect();
        if rows.iter().any(|(_, found)| *found == Match::ByName) {
            rows.sort_by_key(|(_, found)| *found == Match::ByTransport);
        }
        rows.into_iter()
            .map(|(address, _)| address.clone())
            .collect::<Vec<_>>()
    });
    let item = move |address: Address| {
        let own = address.clone();
        let service = ui().row(move || own.clone());
        view! {
            <li hidden=move || {
                Match::of(&service.read(), &needle.read()) == Match::No
            }>{row(address, service)}</li>
        }
    };
    let none_found = move || {
        let services = ui().services.read();
        !services.is_empty()
            && services
                .values()
                .all(|row| Match::of(row, &needle.read()) == Match::No)
    };
    view! {
        <ul class="rows">
            <For each=move || ordered.get() key=Clone::clone children=item />
        </ul>
        <Show when=none_found>
            <Empty
                icon=icons::LuSearchX
                text=t("No service matches this search.", "没有匹配的服务。")
            />
        </Show>
    }
    .into_any()
}

#[component]
pub fn StateBadge(state: ServiceState) -> impl IntoView {
    let (class, text) = state_look(state);
    view! { <span class=class>{text}</span> }
}

fn state_look(state: ServiceState) -> (&'static str, &'static str) {
    match state {
        ServiceState::Connected => ("state connected", t("Connected", "已连接")),
        ServiceState::NotConnected => ("state waiting", t("Not connected", "未连接")),
        ServiceState::Error => ("state failed", t("Connection error", "连接异常")),
        ServiceState::Disabled => ("state off", t("Disabled", "已禁用")),
    }
}

/// Transport, state and tool count.
#[component]
pub fn ServiceFacts(row: Memo<ServiceRow>) -> impl IntoView {
    let facts = move || {
        let ServiceRow {
            transport,
            state,
            tool_count,
            ..
        } = *row.read();
        let is_lost = ui().lost.read().is_some();
        let (class, state) = if is_lost {
            ("state off", t("Unknown", "未知"))
        } else {
            state_look(state)
        };
        let tools = if tool_count == 1 {
            t("{} tool", "{} 个工具")
        } else {
            t("{} tools", "{} 个工具")
        };
        view! {
            <div class="facts">
                <span class="transport">{transport_label(transport)}</span>
                <span class=class>{state}</span>
                <span class="count">{fill(tools, tool_count)}</span>
            </div>
        }
    };
    facts.into_any()
}
