//! Connect: the endpoint, how each agent is pointed at it, and who may call what.

mod client_dialog;
mod clients;
mod consent;
mod groups;
mod keys;
mod rules;
mod snippets;

use model::ToolNames;
use model::api::KeyRow;

use self::clients::Clients;
pub use self::consent::ConsentPage;
use self::groups::Groups;
use self::keys::Keys;
use self::snippets::Endpoint;
use super::maibot::MaibotCard;
use super::settings_card::SettingsCard;
use crate::form::{ChoiceField, Form, ListField, SwitchField, field};
use crate::prelude::*;

/// A key that was just made. It is kept only while this page is open.
#[derive(Clone, PartialEq)]
struct FreshKey {
    secret: String,
    row: KeyRow,
}

#[component]
pub fn ConnectPage() -> impl IntoView {
    let settings = fetched(|| {
        depend_on(ui().revision);
        api::settings()
    });
    let keys = fetched(|| {
        depend_on(ui().revision);
        api::keys()
    });
    let stored = latest(settings);
    let group_names = Memo::new(move |_| {
        stored
            .read()
            .iter()
            .flat_map(|now| now.groups.keys().cloned())
            .collect()
    });

    let created = RwSignal::new(None::<FreshKey>);
    let listed = latest(keys);
    // As it is stored now, and none once it has been revoked.
    let fresh_key = Memo::new(move |_| {
        let created = created.get()?;
        let row = listed
            .get()?
            .into_iter()
            .find(|key| key.fingerprint == created.row.fingerprint)?;
        Some(FreshKey { row, ..created })
    });
    let description = t(
        "One endpoint gives any agent every connected tool.",
        "一个端点，即可向任何智能体提供所有已连接的工具。",
    );
    view! {
        <PageHeader title=t("Connect", "接入") description />
        <MaibotCard />
        <Clients />
        <Endpoint group_names fresh_key />
        <Keys
            resource=keys
            group_names
            fresh_key
            on_created=Callback::new(move |key| created.set(Some(key)))
        />
        <Groups resource=settings />
        <GatewaySettings />
    }
    .into_any()
}

fn endpoint(group: &str) -> String {
    format!(
        "{}/mcp{}{group}",
        ui().url.get_value(),
        if group.is_empty() { "" } else { "/" }
    )
}

#[component]
fn GatewaySettings() -> impl IntoView {
    let form = Form::stored(api::settings);
    let names = || {
        vec![
            (ToolNames::Auto, t("Prefix on conflict", "冲突时加前缀")),
            (ToolNames::Original, t("Hide on conflict", "冲突时隐藏")),
            (ToolNames::Prefixed, "mcp_{service}_{tool}"),
        ]
    };
    let reserved = t(
        "Names that the agent's plugins already use. No key gets a tool under one of them.",
        "智能体插件已占用的名称。任何密钥都不会获得使用这些名称的工具。",
    );
    let projects = t(
        "For services that run once per project: a client's project must lie inside one of these, such as ~/code.",
        "用于按项目运行的服务：客户端的项目必须位于其中某个目录之内，例如 ~/code。",
    );
    let anonymous = t(
        "For clients that cannot send one. Any program on this machine can then call every tool. It has no effect once the console is reachable from elsewhere.",
        "用于无法发送密钥的客户端。开启后本机任何程序都能调用所有工具。控制台可从其他机器访问时此项无效。",
    );
    view! {
        <SettingsCard form title=t("Gateway", "网关设置")>
            <ChoiceField
                field=field!(form, "gateway.tool_names", gateway.tool_names)
                label=t("Tool names", "工具名称")
                options=names()
            />
            <ListField
                field=field!(form, "gateway.reserved_tools", gateway.reserved_tools)
                label=t("Reserved names", "保留名称")
                noun=t("Reserved name", "保留名称")
                hint=reserved
            />
            <ListField
                field=field!(form, "gateway.project_folders", gateway.project_folders)
                label=t("Project folders", "项目目录")
                noun=t("Project folder", "项目目录")
                hint=projects
            />
            <SwitchField
                field=field!(form, "gateway.allow_anonymous", gateway.allow_anonymous)
                label=t("Allow calls without a key", "允许不带密钥的调用")
                hint=anonymous
            />
        </SettingsCard>
    }
}

fn plain_name_hint() -> &'static str {
    t(
        "1 to 64 letters, digits, “_” or “-”.",
        "1 到 64 个英文字母、数字、“_”或“-”。",
    )
}
