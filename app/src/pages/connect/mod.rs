//! Connect: the endpoint, how each agent is pointed at it, and who may call what.

mod access;
mod snippets;

use model::api::SettingsForm;

use crate::form::Form;
use crate::prelude::*;

pub fn page() -> AnyView {
    let revision = ui().watch(|state| state.revision.clone());
    let settings = Fetch::<SettingsForm>::new(move || (revision.get(), Request::get("/settings")).1);
    let groups =
        Memo::new(move |_| settings.value.read().iter().flat_map(|settings| settings.groups.keys().cloned()).collect());
    // Kept only while this page is open, to fill the snippets.
    let new_key = RwSignal::new(None);
    vec![
        page_header(
            t("Connect", "接入").into(),
            t("One endpoint gives any agent every connected tool.", "一个端点，即可向任何智能体提供所有已连接的工具。"),
            vec![],
        ),
        snippets::card(groups, new_key),
        access::keys(revision, groups, new_key),
        access::groups(settings),
        beside_maibot(),
        gateway_form(),
    ]
    .into_any()
}

fn endpoint(group: &str) -> String {
    format!("{}/mcp{}{group}", ui().url.get_value(), if group.is_empty() { "" } else { "/" })
}

fn beside_maibot() -> AnyView {
    let shared = ui().state.read_untracked().shared_with_maibot;
    let way = |title, in_use: bool, explanation| {
        let title =
            group("title", vec![text("label", title), when(in_use, || badge(Tone::Info, t("in use", "当前方式")))]);
        group("stack", vec![title, hint(explanation)])
    };
    let ways = vec![
        way(
            t("Edit MaiBot's own file", "直接编辑麦麦的配置文件"),
            shared,
            t(
                "Start the console on MaiBot's bot_config.toml. MaiBot reloads each save and connects to the services by itself, so each runs twice. It knows nothing of filters, ${NAME}, env files or working folders, and the console refuses to save those.",
                "用麦麦的 bot_config.toml 启动控制台。麦麦会在每次保存后重新加载并自行连接服务，因此每个服务会运行两份。麦麦不支持过滤、${NAME}、环境文件和工作目录，控制台会拒绝保存这些设置。",
            ),
        ),
        way(
            t("Put the console in front", "让控制台作为网关"),
            !shared,
            t(
                "Give the console a file of its own with --config, move the services there, and add the MaiBot snippet above to MaiBot as its one service. Filters, keys and search then apply, and each service runs once. MaiBot lists tools only when it connects.",
                "用 --config 为控制台指定独立的文件并把服务移过去，再把上方的 MaiBot 片段作为唯一的服务加入麦麦。这样过滤、密钥和搜索都会生效，每个服务只运行一份。麦麦只在连接时获取一次工具列表。",
            ),
        ),
    ];
    card(
        t("Two ways to run beside MaiBot", "与麦麦配合的两种方式"),
        "",
        vec![],
        vec![group("fields", vec![group("columns", ways)])],
    )
}

fn gateway_form() -> AnyView {
    let form = Form::new();
    form.load(Request::get("/settings"), |_| ());
    let save = Callback::new(move |()| form.submit(Request::patch("/settings", &form.patch()), || ()));
    let fields = move || {
        let names = vec![("original", t("Their own", "保持原名")), ("prefixed", "mcp_{service}_{tool}")];
        let reserved = t(
            "Names that the agent's plugins already use. MaiBot's six built-in names always are reserved.",
            "智能体插件已占用的名称。麦麦的六个内置名称始终保留。",
        );
        let anonymous = t(
            "For clients that cannot send one. Any program on this machine can then call every tool. It has no effect once the console is reachable from elsewhere.",
            "用于无法发送密钥的客户端。开启后本机任何程序都能调用所有工具。控制台可从其他机器访问时此项无效。",
        );
        let fields = vec![
            form.choice_field("gateway.tool_names", t("Tool names", "工具名称"), names),
            form.list_field(
                "gateway.reserved_tools",
                t("Reserved names", "保留名称"),
                t("Reserved name", "保留名称"),
                reserved,
            ),
            form.switch_field(
                "gateway.allow_anonymous",
                t("Allow calls without a key", "允许不带密钥的调用"),
                anonymous,
            ),
        ];
        group("fields", fields)
    };
    vec![card(t("Gateway", "网关设置"), "", vec![], vec![form.view(fields)]), form.save_bar(vec![], save)].into_any()
}
