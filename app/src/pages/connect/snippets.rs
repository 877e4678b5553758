//! What to paste into each agent.

use serde_json::{Value, json};

use super::{FreshKey, endpoint};
use crate::prelude::*;

const AGENTS: [&str; 9] = [
    "Claude Code",
    "Claude Desktop",
    "Cursor",
    "VS Code",
    "Codex",
    "OpenCode",
    "Gemini",
    "nanobot",
    "MaiBot",
];

#[component]
pub(super) fn Endpoint(
    group_names: Memo<Vec<String>>,
    fresh_key: Memo<Option<FreshKey>>,
) -> impl IntoView {
    let limit = Memo::new(move |_| fresh_key.get()?.row.groups);
    // The groups that exist, and that the key in the snippet opens.
    let open_groups = Memo::new(move |_| {
        let is_open = |name: &String| {
            limit
                .read()
                .as_ref()
                .is_none_or(|limit| limit.contains(name))
        };
        group_names
            .get()
            .into_iter()
            .filter(is_open)
            .collect::<Vec<_>>()
    });
    let picked = RwSignal::new(String::new());
    let group = Binding::new(
        move || {
            Some(picked.get())
                .filter(|picked| open_groups.read().contains(picked))
                .unwrap_or_default()
        },
        move |name| picked.set(name),
    );
    let options = Signal::derive(move || {
        let all = if limit.read().is_some() {
            t("All of the key's groups", "该密钥的全部分组")
        } else {
            t("All services", "全部服务")
        };
        all_or_one_of(all, open_groups.get())
    });
    let actions = move || {
        view! {
            <Show when=move || !open_groups.read().is_empty()>
                <Select label=t("Group", "分组") options value=group />
            </Show>
        }
    };

    let agent = RwSignal::new(AGENTS[0]);
    let url = Signal::derive(move || endpoint(&group.value.read()));
    let snippet = Memo::new(move |_| {
        let key = fresh_key
            .get()
            .map_or_else(|| "YOUR_KEY".to_owned(), |key| key.secret);
        snippet(agent.get(), &url.read(), &key)
    });
    let description = t(
        "Streamable HTTP, for clients of either protocol era.",
        "Streamable HTTP，新旧两代协议的客户端均可使用。",
    );
    let for_bridge = t(
        "Unless mcp-console is on that computer's PATH, put the program's full path in its place.",
        "如果那台电脑的 PATH 中没有 mcp-console，请把它换成程序的完整路径。",
    );
    let for_maibot = t(
        "This is for a MaiBot whose file the console cannot reach. Make its key with “For MaiBot” on. It sees new tools only after a restart.",
        "适用于控制台无法访问麦麦配置文件的情况。创建密钥时请开启“供麦麦使用”。麦麦重启后才能看到新工具。",
    );
    view! {
        <Card title=t("Endpoint", "端点") description actions>
            <div class="fields"><Copyable text=url /></div>
            <div class="fields">
                <Segments<&'static str> label=t("Agent", "智能体") options=AGENTS.map(|name| (name, name)).into() value=agent />
                <div class="stack">
                    <span class="file-name">{move || snippet.read().0}</span>
                    <Copyable text=Signal::derive(move || snippet.get().1) />
                    <Show when=move || agent.get() == "MaiBot">
                        <Hint text=for_maibot />
                    </Show>
                    <Show when=move || ["Claude Desktop", "nanobot"].contains(&agent.get())>
                        <Hint text=for_bridge />
                    </Show>
                    <Show when=move || fresh_key.read().is_none()>
                        <Hint text=t("Create a key below, and it is filled in here.", "在下方创建密钥后，会自动填入此处。") />
                    </Show>
                </div>
            </div>
        </Card>
    }
    .into_any()
}

/// Where it goes, and the text.
fn snippet(agent: &str, url: &str, key: &str) -> (&'static str, String) {
    let headers = json!({"Authorization": format!("Bearer {key}")});
    let bridge = json!({"command": "mcp-console", "args": ["stdio", "--url", url], "env": {"MCP_CONSOLE_TOKEN": key}});
    let pretty = |value: Value| format!("{value:#}");
    match agent {
        "MaiBot" => (
            t(
                "config/bot_config.toml, in place of the line “servers = …” under [mcp]",
                "config/bot_config.toml，替换 [mcp] 下的“servers = …”一行",
            ),
            format!(
                "servers = [{{ name = \"console\", transport = \"streamable_http\", url = \"{url}\", authorization = {{ mode = \"bearer\", bearer_token = \"{key}\" }} }}]"
            ),
        ),
        // nanobot refuses a URL on loopback or a private network.
        "nanobot" => (
            "~/.nanobot/config.json",
            pretty(json!({"tools": {"mcpServers": {"console": bridge}}})),
        ),
        "Claude Code" => (
            t("In a terminal", "在终端中运行"),
            format!(
                "claude mcp add --transport http console '{url}' --header 'Authorization: Bearer {key}'"
            ),
        ),
        "Claude Desktop" => (
            "claude_desktop_config.json",
            pretty(json!({"mcpServers": {"console": bridge}})),
        ),
        "Gemini" => (
            "~/.gemini/settings.json",
            pretty(json!({"mcpServers": {"console": {"httpUrl": url, "headers": headers}}})),
        ),
        "Cursor" => (
            "~/.cursor/mcp.json",
            pretty(json!({"mcpServers": {"console": {"url": url, "headers": headers}}})),
        ),
        "VS Code" => (
            ".vscode/mcp.json",
            pretty(
                json!({"servers": {"console": {"type": "http", "url": url, "headers": headers}}}),
            ),
        ),
        "Codex" => (
            "~/.codex/config.toml",
            format!(
                "[mcp_servers.console]\nurl = \"{url}\"\nhttp_headers = {{ Authorization = \"Bearer {key}\" }}"
            ),
        ),
        _ => (
            "opencode.json",
            pretty(
                json!({"mcp": {"console": {"type": "remote", "url": url, "headers": headers, "oauth": false}}}),
            ),
        ),
    }
}
