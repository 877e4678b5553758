//! The form of one service, and its connection test.

use model::Transport;
use model::api::TestResult;

use crate::form::{Form, switch_row};
use crate::prelude::*;

pub fn editor(form: Form, stored: Option<Entry>, save: Callback<()>) -> AnyView {
    let (job, result) = (Job::new(), RwSignal::new(None::<TestResult>));
    let test = move || {
        result.set(None);
        job.start(async move {
            match Request::post("/connection-test", &form.value()).json().await {
                Ok(found) => result.set(Some(found)),
                Err(failure) => form.fail(failure),
            }
        });
    };
    let test = button_unless(job.running(), Look::Plain, Some(icons::LuZap), t("Test connection", "测试连接"), test);
    let outcome = live(move || result.get().map_or_else(nothing, test_result));
    let fields = card(
        t("Connection", "连接设置"),
        "",
        stored.map(|entry| reveal(form, entry)).into_iter().collect(),
        vec![form.view(move || fields(form))],
    );
    vec![fields, outcome, form.save_bar(vec![job.progress(t("Connecting…", "正在连接…")), test], save)].into_any()
}

fn reveal(form: Form, entry: Entry) -> AnyView {
    let job = Job::new();
    button(Look::Quiet, Some(icons::LuEye), t("Reveal secrets", "显示密钥"), move || {
        let request = Request::post(&entry.api("/reveal"), &json!({})).at(form.revision.get_value());
        job.start(async move {
            match request.json().await {
                Ok(revealed) => form.respell(revealed),
                Err(failure) => report(&failure),
            }
        });
    })
}

fn fields(form: Form) -> AnyView {
    let transports = Transport::ALL.iter().map(|&transport| (transport.word(), transport_label(transport))).collect();
    let transport = form.text("transport");
    let is_local = Memo::new(move |_| *transport.read() == Transport::Stdio.word());
    let common = vec![
        form.text_field("name", t("Name", "服务名称"), "filesystem", ""),
        form.switch_field("enabled", t("Enabled", "启用"), ""),
        form.choice_field("transport", t("Transport", "传输方式"), transports),
    ];
    let specific =
        live(move || group("fields", if is_local.get() { untrack(|| local(form)) } else { untrack(|| remote(form)) }));
    let more = live(move || {
        let is_local = is_local.get();
        group("fields", untrack(|| advanced(form, is_local)))
    });
    group(
        "",
        vec![group("fields", common), specific, folded(t("Advanced settings", "高级设置").into(), false, vec![more])],
    )
}

fn local(form: Form) -> Vec<AnyView> {
    let variables = t(
        "${NAME} is read from the env file or the console's environment.",
        "${NAME} 会从环境文件或控制台的环境中读取。",
    );
    vec![
        form.text_field(
            "command",
            t("Command", "启动命令"),
            "npx",
            t("Only the program; its arguments go below.", "只填写程序本身，参数请填在下方。"),
        ),
        form.list_field("args", t("Arguments", "命令参数"), t("Argument", "参数"), ""),
        form.table_field("env", t("Environment variables", "环境变量"), t("Variable", "变量"), variables),
    ]
}

fn remote(form: Form) -> Vec<AnyView> {
    let mode = form.text("authorization.mode");
    let modes = vec![("none", t("None", "无")), ("bearer", t("Bearer token", "Bearer 令牌"))];
    let token = move || form.text_field("authorization.bearer_token", t("Token", "令牌"), "", "");
    vec![
        form.text_field("url", t("Service URL", "服务 URL"), "https://mcp.example.com/mcp", ""),
        form.choice_field("authorization.mode", t("Authentication", "认证模式"), modes),
        live(move || when(*mode.read() == "bearer", token)),
        form.table_field("headers", t("Request headers", "请求 Headers"), t("Header", "请求头"), ""),
    ]
}

fn advanced(form: Form, is_local: bool) -> Vec<AnyView> {
    let relative =
        t("A relative path starts at the folder of mcp-console.toml.", "相对路径从 mcp-console.toml 所在目录算起。");
    let http = || {
        form.number_field(
            "http_timeout_seconds",
            t("HTTP timeout (s)", "HTTP 超时（秒）"),
            "30",
            t("For connecting and listing.", "用于建立连接和获取列表。"),
        )
    };
    let timeouts = vec![
        when(!is_local, http),
        form.number_field(
            "read_timeout_seconds",
            t("Read timeout (s)", "读取超时（秒）"),
            "300",
            t("For the answer to a call.", "等待调用结果的时间。"),
        ),
        form.number_field(
            "settings.startup_timeout_seconds",
            t("Startup timeout (s)", "启动超时（秒）"),
            "60",
            t("Until the tools are listed.", "直到列出工具为止。"),
        ),
        form.number_field(
            "settings.tool_timeout_seconds",
            t("Tool timeout (s)", "工具超时（秒）"),
            "",
            t("Overrides the read timeout.", "优先于读取超时。"),
        ),
    ];
    let cwd = || form.optional_field("settings.cwd", t("Working folder", "工作目录"), "", relative);
    let env_file = form.optional_field("settings.env_file", t("Env file", "环境文件"), "", relative);
    vec![
        group("columns", timeouts),
        group("columns", vec![when(is_local, cwd), env_file]),
        when(!is_local, || oauth(form)),
        lifetime(form),
        filters(form),
    ]
}

fn lifetime(form: Form) -> AnyView {
    let on_demand = form.is_on("settings.on_demand");
    let idle =
        move || form.number_field("settings.idle_timeout_seconds", t("Idle timeout (s)", "空闲超时（秒）"), "300", "");
    let fields = vec![
        form.switch_field(
            "settings.on_demand",
            t("Run on demand", "按需运行"),
            t(
                "It starts at a call and stops when idle. Its tools stay listed.",
                "调用时启动，空闲后停止；工具始终保留在列表中。",
            ),
        ),
        live(move || when(on_demand.get(), idle)),
        form.switch_field(
            "settings.pinned",
            t("Pin its tools", "锁定工具"),
            t("New and changed tools are withheld until you approve them.", "新增或变更的工具需经你批准后才会提供。"),
        ),
    ];
    group("stack wide", fields)
}

fn oauth(form: Form) -> AnyView {
    let explanation = t("Only if the service lets no client register itself.", "仅在服务不支持自动注册客户端时需要。");
    let client = vec![
        form.optional_field("settings.oauth_client_id", t("OAuth client ID", "OAuth 客户端 ID"), "", explanation),
        form.optional_field("settings.oauth_client_secret", t("OAuth client secret", "OAuth 客户端密钥"), "", ""),
    ];
    let redirect =
        hint(fill(t("Its redirect URI is {}/oauth/callback.", "回调地址为 {}/oauth/callback。"), ui().url.get_value()));
    let scopes = form.list_field(
        "settings.oauth_scopes",
        t("OAuth scopes", "OAuth 权限范围"),
        t("Scope", "权限范围"),
        t("Left empty, the service says which.", "留空则由服务决定。"),
    );
    group("stack wide", vec![group("columns", client), redirect, scopes])
}

fn filters(form: Form) -> AnyView {
    const ALLOW: &str = "settings.allow_tools";
    let limited = Memo::new(move |_| form.get(ALLOW).is_array());
    let label = t("Allow only listed tools", "仅允许列出的工具");
    let limit =
        switch(label.into(), limited.into(), move |on| form.set(ALLOW, if on { json!([]) } else { Value::Null }));
    let globs = t("A name, or a pattern such as get_*.", "工具名，或如 get_* 的匹配模式。");
    let allowed =
        move || form.list_field(ALLOW, t("Allowed tools", "允许的工具"), t("Allowed tool", "允许的工具"), globs);
    let fields = vec![
        switch_row(
            label,
            t("Tools that the service adds later are then off too.", "开启后，服务日后新增的工具也默认不可用。"),
            limit,
        ),
        live(move || when(limited.get(), allowed)),
        form.list_field("settings.deny_tools", t("Denied tools", "禁止的工具"), t("Denied tool", "禁止的工具"), globs),
        form.table_field(
            "settings.rename_tools",
            t("Renamed tools", "重命名的工具"),
            t("New name", "新名称"),
            t("The tool's own name, then the one that agents see.", "先填工具的原名，再填智能体看到的名称。"),
        ),
    ];
    group("stack wide", fields)
}

fn test_result(result: TestResult) -> AnyView {
    scroll_to(".test-result");
    if let Some(cause) = &result.failure {
        return group("test-result", vec![notice(Tone::Bad, say(cause), nothing())]);
    }
    let mut summary =
        fill(t("The connection works. Tools found: {}.", "连接成功，发现 {} 个工具。"), result.tools.len());
    if let Some(working) = result.working_transport {
        summary += &fill(t(" It only answers as {}.", "该服务只能通过{}连接。"), transport_label(working));
    }
    let tools = result
        .tools
        .into_iter()
        .map(|tool| group("tool", vec![text("mono", tool.name), text("hint clamp", tool.description)]));
    group(
        "test-result card fields",
        vec![notice(Tone::Good, summary, nothing()), group("found-tools", tools.collect())],
    )
}
