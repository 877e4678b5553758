//! Manage services: the master switch, the list, and the client's capabilities.

mod client;
mod explore;
mod export;
mod import;
mod mirrors;
mod preview;
mod roots;
mod secrets;

use leptos_router::NavigateOptions;
use leptos_router::hooks::use_navigate;
use model::api::{ServiceRow, ServiceState};
use model::draft::MergePatch;

use self::client::ClientCapabilities;
use self::explore::ExploreTab;
use self::export::ExportTab;
use self::import::ImportTab;
use self::mirrors::Mirrors;
use self::secrets::Secrets;
use super::panel::{NoServices, ServiceSearch};
use crate::leave_guard::may_leave;
use crate::links::{MANAGE, NEW_SERVICE, PANEL, service_page, use_kept_query, with_address};
use crate::prelude::*;
use crate::saving::{Review, move_to_place_of, save_now};
use crate::words::service_label;

/// What the rows of the list share.
#[derive(Clone, Copy)]
struct Listing {
    /// A search hides a row's neighbours, and so the point of moving it.
    is_searching: Memo<bool>,
    /// The dialog that a row has opened. It outlives the row.
    asking: Job,
}

#[component]
pub fn ManagePage() -> impl IntoView {
    let title = t("Manage services", "管理服务");
    view! {
        <div class="back">
            <BackLink label=t("Back to plugin extensions", "返回插件扩展") to=PANEL />
        </div>
        <PageHeader title>
            <Link
                look=Look::Primary
                icon=icons::LuPlus
                label=t("Add service", "添加服务")
                to=NEW_SERVICE
                for_admins=true
            />
        </PageHeader>
        <Tabs label=title page=MANAGE>
            <Tab slot label=t("Installed", "已安装")>
                <InstalledTab />
            </Tab>
            <Tab slot name="explore" label=t("Explore", "发现") for_admins=true>
                <ExploreTab />
            </Tab>
            <Tab slot name="import" label=t("Import", "导入") for_admins=true>
                <ImportTab />
            </Tab>
            <Tab slot name="export" label=t("Export", "导出") for_admins=true>
                <ExportTab />
            </Tab>
            <Tab slot name="settings" label=t("Settings", "设置")>
                <Secrets />
                <Mirrors />
            </Tab>
        </Tabs>
    }
    .into_any()
}

#[component]
fn InstalledTab() -> impl IntoView {
    let query = use_kept_query("q");
    provide_context(Listing {
        is_searching: Memo::new(move |_| !query.read().trim().is_empty()),
        asking: Job::new(),
    });
    let master = Binding::new(|| ui().state.read().enable, switch_mcp);
    let master_hint = t(
        "The master switch. While it is off, no service is connected.",
        "总开关。关闭后不会连接任何服务。",
    );
    let order = t(
        "When two services have a tool of the same name, the one higher up keeps it.",
        "两个服务的工具重名时，排在前面的服务保留该名称。",
    );
    view! {
        <div class="card fields">
            <SwitchRow label=t("Enable MCP", "启用 MCP") hint=master_hint value=master />
        </div>
        <ServiceSearch query />
        <Card title=t("Services", "服务") description=order>
            <ServiceList query row=|address, row| view! { <ManagedRow address row /> }.into_any() />
            <NoServices text=t("No MCP services yet.", "尚未添加 MCP 服务。") />
        </Card>
        <ClientCapabilities />
    }
}

#[component]
fn ManagedRow(address: Address, row: Memo<ServiceRow>) -> impl IntoView {
    let Listing {
        is_searching,
        asking,
    } = expect_context();
    let name = service_label(&address);
    let named = |wording| fill(wording, &name);
    let own = StoredValue::new(address.clone());

    let enabled = Binding::new(
        move || row.read().state != ServiceState::Disabled,
        move |on: bool| {
            save_now(api::patch_service(
                &own.read_value(),
                &MergePatch::set(&["enabled"], on),
            ));
            if on && !ui().state.read_untracked().enable {
                asking.start(offer_master_switch());
            }
        },
    );
    let neighbour = move |step: isize| {
        let services = ui().services.read();
        let position = services
            .get_index_of(&*own.read_value())?
            .checked_add_signed(step)?;
        services
            .get_index(position)
            .map(|(address, _)| address.clone())
            .filter(|_| !is_searching.get())
    };
    let is_stuck = move |step| Signal::derive(move || neighbour(step).is_none());
    let shift = move |step| {
        move || {
            if let Some(other) = untrack(|| neighbour(step)) {
                move_to_place_of(own.get_value(), other);
            }
        }
    };
    let navigate = use_navigate();
    let duplicate = move || {
        let navigate = navigate.clone();
        let page = with_address(NEW_SERVICE, &own.read_value());
        asking.start(async move {
            if may_leave().await {
                navigate(&page, NavigateOptions::default());
            }
        });
    };
    let delete = move || asking.start(delete_service(own.get_value()));
    view! {
        <div class="row">
            <Switch label=named(t("Enable {}", "启用 {}")) value=enabled />
            <a class="name" href=href(&service_page(&address))>
                {name.clone()}
            </a>
            <ServiceFacts row />
            <div class="actions tight">
                <Button
                    look=Look::Icon
                    icon=icons::LuArrowUp
                    label=named(t("Move {} up", "上移 {}"))
                    disabled=is_stuck(-1)
                    on_click=shift(-1)
                />
                <Button
                    look=Look::Icon
                    icon=icons::LuArrowDown
                    label=named(t("Move {} down", "下移 {}"))
                    disabled=is_stuck(1)
                    on_click=shift(1)
                />
                <Button
                    look=Look::Icon
                    icon=icons::LuCopy
                    label=named(t("Duplicate service {}", "复制服务 {}"))
                    on_click=duplicate
                />
                <Button
                    look=Look::Icon
                    icon=icons::LuTrash2
                    label=named(t("Delete service {}", "删除服务 {}"))
                    on_click=delete
                />
            </div>
        </div>
        <ServiceAdvice address row />
    }
}

fn switch_mcp(on: bool) {
    save_now(api::patch_client(&MergePatch::set(&["enable"], on)));
}

async fn offer_master_switch() {
    let text = t(
        "The master switch is off, so no service connects.",
        "总开关已关闭，服务不会连接。",
    );
    let prompt = Prompt::new(t("Turn MCP on too?", "同时启用 MCP？"), move || text);
    if prompt
        .confirm(t("Turn on", "启用"), Look::Primary)
        .ask()
        .await
    {
        switch_mcp(true);
    }
}

/// Returns whether it was deleted.
pub async fn delete_service(address: Address) -> bool {
    let title = fill(t("Delete “{}”?", "删除“{}”？"), service_label(&address));
    Review::new(title, t("Delete service", "删除服务"), Look::Danger)
        .or(
            t("Keep the comment above it", "保留它上方的注释"),
            api::delete_service(&address, true),
        )
        .run(api::delete_service(&address, false))
        .await
}
