//! Manage services: the master switch, the list, and the client's capabilities.

mod client;
mod explore;
mod export;
mod import;
mod preview;

use model::api::{ServiceRow, ServiceState};

use super::panel::no_services;
use crate::form::switch_row;
use crate::prelude::*;

pub fn page() -> AnyView {
    let parts: Vec<Tab> = vec![
        ("", t("Installed", "已安装"), Box::new(installed)),
        ("explore", t("Explore", "发现"), Box::new(explore::tab)),
        ("import", t("Import", "导入"), Box::new(import::tab)),
        ("export", t("Export", "导出"), Box::new(export::tab)),
    ];
    let add = link(Look::Primary, Some(icons::LuPlus), t("Add service", "添加服务"), "/plugins/new");
    vec![
        back_link(t("Back to plugin extensions", "返回插件扩展"), "/plugins"),
        page_header(t("Manage services", "管理服务").into(), "", vec![add]),
        tabbed(t("Manage services", "管理服务"), "/plugins/mcp".into(), parts),
    ]
    .into_any()
}

fn installed() -> AnyView {
    let enabled = ui().watch(|state| state.enable);
    let label = t("Enable MCP", "启用 MCP");
    let master = switch(label.into(), enabled.into(), |on| save_now(Request::patch("/mcp", &json!({"enable": on}))));
    let master = switch_row(
        label,
        t("The master switch. While it is off, no service is connected.", "总开关。关闭后不会连接任何服务。"),
        master,
    );
    let order = t(
        "When two services have a tool of the same name, the one higher up keeps it.",
        "两个服务的工具重名时，排在前面的服务保留该名称。",
    );
    let list =
        vec![service_list(RwSignal::default(), row), no_services(t("No MCP services yet.", "尚未添加 MCP 服务。"))];
    vec![group("card fields", vec![master]), card(t("Services", "服务"), order, vec![], list), client::form()]
        .into_any()
}

fn row(entry: Entry, row: Memo<ServiceRow>) -> AnyView {
    let name = entry.label();
    let named = |wording| fill(wording, &name);
    let stored = StoredValue::new(entry.clone());
    let enabled = Signal::derive(move || row.read().state != ServiceState::Disabled);
    let shift = move |by: isize| {
        let (entry, state) = (stored.get_value(), ui().state.get_untracked());
        let to =
            entry.position(&state).and_then(|from| from.checked_add_signed(by)).filter(|to| *to < state.services.len());
        to.into_iter().for_each(|to| save_now(Request::post(&entry.api("/move"), &json!({"to": to}))));
    };
    let navigate = leptos_router::hooks::use_navigate();
    let duplicate = move || {
        let (navigate, index) =
            (navigate.clone(), stored.get_value().position(&ui().state.get_untracked()).unwrap_or_default());
        crate::leave_guard::unless_dirty(move || navigate(&format!("/plugins/new?copy={index}"), Default::default()));
    };
    let actions = vec![
        icon_button(icons::LuArrowUp, named(t("Move {} up", "上移 {}")), move || shift(-1)),
        icon_button(icons::LuArrowDown, named(t("Move {} down", "下移 {}")), move || shift(1)),
        icon_button(icons::LuCopy, named(t("Duplicate service {}", "复制服务 {}")), duplicate),
        icon_button(icons::LuTrash2, named(t("Delete service {}", "删除服务 {}")), move || {
            deletion(&stored.get_value()).start()
        }),
    ];
    let summary = vec![
        switch(named(t("Enable {}", "启用 {}")), enabled, move |on| set_enabled(stored.get_value(), on)),
        view! { <a class="name" href=href(&entry.page())>{name.clone()}</a> }.into_any(),
        service_facts(row),
        group("actions tight", actions),
    ];
    vec![group("row", summary), service_advice(entry, row)].into_any()
}

fn set_enabled(entry: Entry, on: bool) {
    entry.patch(&json!({"enabled": on}));
    if on && !ui().state.read_untracked().enable {
        let body = || t("The master switch is off, so no service connects.", "总开关已关闭，服务不会连接。").into_any();
        let turn_on = || save_now(Request::patch("/mcp", &json!({"enable": true})));
        Dialog::new(t("Turn MCP on too?", "同时启用 MCP？"), body)
            .action(t("Turn on", "启用"), Look::Primary, turn_on)
            .open();
    }
}

pub fn deletion(entry: &Entry) -> Review {
    Review {
        title: fill(t("Delete “{}”?", "删除“{}”？"), entry.label()),
        confirm: (t("Delete service", "删除服务"), Look::Danger),
        ..Review::new(Request::delete(&entry.api("")).at(ui().revision()))
    }
}
