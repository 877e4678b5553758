//! The fields of a service's form. `ServiceForm::as_shown` must know of each one that can be hidden.

use model::forms::ServiceForm;
use model::{AuthMode, Instances, Transport};

use super::limits::{CallLimits, SandboxFields};
use crate::form::{
    AllowedTools, ChoiceField, Form, ListField, NumberField, SwitchField, TableField, TextField,
    field,
};
use crate::prelude::*;
use crate::words::transport_label;

#[component]
pub fn ServiceFields(form: Form<ServiceForm>) -> impl IntoView {
    let transports = Transport::ALL
        .iter()
        .map(|&transport| (transport, transport_label(transport)))
        .collect();
    let is_local = Memo::new(move |_| form.draft.read().typed.is_local());
    view! {
        <div>
            <div class="fields">
                <TextField
                    field=field!(form, "name", service.name)
                    label=t("Name", "服务名称")
                    placeholder="filesystem"
                />
                <SwitchField
                    field=field!(form, "enabled", service.enabled)
                    label=t("Enabled", "启用")
                />
                <ChoiceField
                    field=field!(form, "transport", service.transport)
                    label=t("Transport", "传输方式")
                    options=transports
                />
            </div>
            <div class="fields">
                <Show when=move || is_local.get() fallback=move || view! { <RemoteFields form /> }>
                    <LocalFields form />
                </Show>
            </div>
            <Folded summary=t("Advanced settings", "高级设置")>
                <Timeouts form is_local />
                <Paths form is_local />
                <Show when=move || !is_local.get()>
                    <AccessFields form />
                </Show>
                <Lifetime form />
                <Filters form />
                <CallLimits form />
                <Show when=move || is_local.get()>
                    <SandboxFields form />
                </Show>
            </Folded>
        </div>
    }
    .into_any()
}

#[component]
fn LocalFields(form: Form<ServiceForm>) -> impl IntoView {
    view! {
        <TextField
            field=field!(form, "command", service.command)
            label=t("Command", "启动命令")
            placeholder="npx"
            hint=t(
                "Only the program; its arguments go below.",
                "只填写程序本身，参数请填在下方。",
            )
        />
        <ListField
            field=field!(form, "args", service.args)
            label=t("Arguments", "命令参数")
            noun=t("Argument", "参数")
        />
        <TableField
            field=field!(form, "env", service.env)
            label=t("Environment variables", "环境变量")
            noun=t("Variable", "变量")
            hint=t(
                "${NAME} is read from the env file or the console's environment.",
                "${NAME} 会从环境文件或控制台的环境中读取。",
            )
        />
    }
}

#[component]
fn RemoteFields(form: Form<ServiceForm>) -> impl IntoView {
    let mode = field!(form, "authorization.mode", service.authorization.mode);
    let modes = vec![
        (AuthMode::None, t("None", "无")),
        (AuthMode::Bearer, t("Bearer token", "Bearer 令牌")),
    ];
    view! {
        <TextField
            field=field!(form, "url", service.url)
            label=t("Service URL", "服务 URL")
            placeholder="https://mcp.example.com/mcp"
        />
        <ChoiceField field=mode label=t("Authentication", "认证模式") options=modes />
        <Show when=move || mode.get() == AuthMode::Bearer>
            <TextField
                field=field!(form, "authorization.bearer_token", service.authorization.bearer_token)
                label=t("Token", "令牌")
            />
        </Show>
        <TableField
            field=field!(form, "headers", service.headers)
            label=t("Request headers", "请求 Headers")
            noun=t("Header", "请求头")
        />
    }
}

#[component]
fn Timeouts(form: Form<ServiceForm>, is_local: Memo<bool>) -> impl IntoView {
    view! {
        <div class="columns">
            <Show when=move || !is_local.get()>
                <NumberField
                    field=field!(form, "http_timeout_seconds", service.http_timeout_seconds)
                    label=t("HTTP timeout (s)", "HTTP 超时（秒）")
                    placeholder="30"
                    hint=t("For connecting and listing.", "用于建立连接和获取列表。")
                />
            </Show>
            <NumberField
                field=field!(form, "read_timeout_seconds", service.read_timeout_seconds)
                label=t("Read timeout (s)", "读取超时（秒）")
                placeholder="300"
                hint=t("For the answer to a call.", "等待调用结果的时间。")
            />
            <NumberField
                field=field!(
                    form, "settings.startup_timeout_seconds", settings.plain.startup_timeout_seconds
                )
                label=t("Startup timeout (s)", "启动超时（秒）")
                placeholder="60"
                hint=t("Until the tools are listed.", "直到列出工具为止。")
            />
            <NumberField
                field=field!(
                    form, "settings.tool_timeout_seconds", settings.plain.tool_timeout_seconds
                )
                label=t("Tool timeout (s)", "工具超时（秒）")
                hint=t("Overrides the read timeout.", "优先于读取超时。")
            />
        </div>
    }
}

#[component]
fn Paths(form: Form<ServiceForm>, is_local: Memo<bool>) -> impl IntoView {
    let hint = t(
        "A relative path starts at the folder of mcp-console.toml.",
        "相对路径从 mcp-console.toml 所在目录算起。",
    );
    view! {
        <div class="columns">
            <Show when=move || is_local.get()>
                <TextField
                    field=field!(form, "settings.cwd", settings.plain.cwd).or_empty()
                    label=t("Working folder", "工作目录")
                    hint
                />
            </Show>
            <TextField
                field=field!(form, "settings.env_file", settings.plain.env_file).or_empty()
                label=t("Env file", "环境文件")
                hint
            />
        </div>
    }
}

#[component]
fn AccessFields(form: Form<ServiceForm>) -> impl IntoView {
    let redirect = fill(
        t(
            "Its redirect URI is {}/oauth/callback.",
            "回调地址为 {}/oauth/callback。",
        ),
        ui().url.get_value(),
    );
    view! {
        <TextField
            field=field!(form, "settings.ca_file", settings.plain.ca_file).or_empty()
            label=t("CA file", "CA 证书文件")
            hint=t(
                "For a private certificate: the file with the certificate of the authority that issued it.",
                "服务使用私有证书时，填写其签发机构的证书文件。",
            )
        />
        <div class="columns">
            <TextField
                field=field!(form, "settings.oauth_client_id", settings.plain.oauth_client_id)
                    .or_empty()
                label=t("OAuth client ID", "OAuth 客户端 ID")
                hint=t(
                    "Only if the service lets no client register itself.",
                    "仅在服务不支持自动注册客户端时需要。",
                )
            />
            <TextField
                field=field!(form, "settings.oauth_client_secret", settings.oauth_client_secret)
                label=t("OAuth client secret", "OAuth 客户端密钥")
            />
            <TextField
                field=field!(
                    form, "settings.oauth_client_metadata_url", settings.plain.oauth_client_metadata_url
                )
                    .or_empty()
                label=t("OAuth client metadata URL", "OAuth 客户端元数据 URL")
                hint=t(
                    "Instead of an ID, if the service accepts one.",
                    "如果服务支持，可用它代替 ID。",
                )
            />
        </div>
        <Hint text=redirect />
        <ListField
            field=field!(form, "settings.oauth_scopes", settings.plain.oauth_scopes)
            label=t("OAuth scopes", "OAuth 权限范围")
            noun=t("Scope", "权限范围")
            hint=t("Left empty, the service says which.", "留空则由服务决定。")
        />
        <ListField
            field=field!(form, "settings.oauth_accepted_urls", settings.plain.oauth_accepted_urls)
            label=t("Accepted sign-in servers", "已接受的登录服务器")
            noun=t("Sign-in server", "登录服务器")
            hint=t(
                "Signing in offers to add one here if it breaks a rule.",
                "登录服务器不符合规范时，登录过程会询问是否添加到这里。",
            )
        />
    }
}

#[component]
fn Lifetime(form: Form<ServiceForm>) -> impl IntoView {
    let on_demand = field!(form, "settings.on_demand", settings.plain.on_demand);
    let instances = field!(form, "settings.instances", settings.plain.instances);
    let choices = vec![
        (Instances::Key, t("Per key", "每个密钥")),
        (Instances::Session, t("Per session", "每个会话")),
        (Instances::Project, t("Per project", "每个项目")),
        (Instances::Shared, t("Shared", "共用")),
    ];
    let usual_timeout = Memo::new(move |_| match (on_demand.get(), instances.get()) {
        (true, _) => Some("300"),
        (false, Instances::Shared) => None,
        (false, _) => Some("1800"),
    });
    let idle_timeout = move || {
        let usual = usual_timeout.get()?;
        let field = field!(
            form,
            "settings.idle_timeout_seconds",
            settings.plain.idle_timeout_seconds
        );
        Some(view! {
            <NumberField
                field
                label=t("Idle timeout (s)", "空闲超时（秒）")
                placeholder=usual
            />
        })
    };
    view! {
        <div class="stack">
            <ChoiceField field=instances label=t("Instances", "实例") options=choices />
            {move || view! { <Hint text=instances_hint(instances.get()) /> }}
        </div>
        <SwitchField
            field=on_demand
            label=t("Run on demand", "按需运行")
            hint=t(
                "It starts at a call and stops when idle. Its tools stay listed.",
                "调用时启动，空闲后停止；工具始终保留在列表中。",
            )
        />
        {idle_timeout}
        <SwitchField
            field=field!(form, "settings.pinned", settings.plain.pinned)
            label=t("Pin its tools", "锁定工具")
            hint=t(
                "New and changed tools are withheld until you approve them.",
                "新增或变更的工具需经你批准后才会提供。",
            )
        />
    }
}

fn instances_hint(instances: Instances) -> &'static str {
    match instances {
        Instances::Key => t(
            "Each client key gets its own connection, so that agents never see each other's state.",
            "每个客户端密钥使用独立的连接，智能体之间互不可见。",
        ),
        Instances::Session => t(
            "Each session or bridge gets its own connection, even with the same key.",
            "每个会话或桥接进程使用独立的连接，即使密钥相同。",
        ),
        Instances::Project => t(
            "Each key gets one for each project folder, which becomes its root, its working folder and ${PROJECT}. Allow the folders on the Connect page.",
            "每个密钥的每个项目目录使用独立的连接，该目录即其 Root、工作目录和 ${PROJECT}。请在“接入”页面设置允许的目录。",
        ),
        Instances::Shared => t(
            "All agents use one connection and share its state. Choose this for a service that keeps one file or needs a fixed port.",
            "所有智能体共用一个连接及其状态。只使用一个数据文件或需要固定端口的服务请选此项。",
        ),
    }
}

#[component]
fn Filters(form: Form<ServiceForm>) -> impl IntoView {
    let allowed = field!(form, "settings.allow_tools", settings.plain.allow_tools);
    let globs = t(
        "A name, or a pattern such as get_*.",
        "工具名，或如 get_* 的匹配模式。",
    );
    view! {
        <AllowedTools field=allowed hint=globs />
        <ListField
            field=field!(form, "settings.deny_tools", settings.plain.deny_tools)
            label=t("Denied tools", "禁止的工具")
            noun=t("Denied tool", "禁止的工具")
            hint=globs
        />
        <TableField
            field=field!(form, "settings.rename_tools", settings.plain.rename_tools)
            label=t("Renamed tools", "重命名的工具")
            noun=t("New name", "新名称")
            hint=t(
                "The tool's own name, then the one that agents see.",
                "先填工具的原名，再填智能体看到的名称。",
            )
        />
    }
}
