//! What to paste into each agent.

use super::endpoint;
use crate::prelude::*;

const AGENTS: [&str; 8] =
    ["MaiBot", "nanobot", "Claude Code", "Claude Desktop", "Cursor", "VS Code", "Codex", "OpenCode"];

pub fn card(groups: Memo<Vec<String>>, new_key: RwSignal<Option<String>>) -> AnyView {
    let (agent, chosen) = (RwSignal::new(AGENTS[0].to_owned()), RwSignal::new(String::new()));
    let scope = live(move || {
        let options = std::iter::once((String::new(), t("All services", "全部服务").to_owned()))
            .chain(groups.get().into_iter().map(|name| (name.clone(), name)));
        when(!groups.read().is_empty(), || select(t("Group", "分组"), options.collect(), chosen))
    });
    let agents = segments(
        t("Agent", "智能体"),
        AGENTS.map(|name| (name, name)).into(),
        agent.into(),
        Callback::new(move |name: &str| agent.set(name.into())),
    );
    let snippet = live(move || {
        let (place, content) =
            snippet(&agent.read(), &endpoint(&chosen.read()), new_key.read().as_deref().unwrap_or("YOUR_KEY"));
        let advice = when(new_key.read().is_none(), || {
            hint(t("Create a key below, and it is filled in here.", "在下方创建密钥后，会自动填入此处。"))
        });
        group("stack", vec![text("file-name", place), copyable(content), advice])
    });
    let body = vec![
        group("fields", vec![live(move || copyable(endpoint(&chosen.read())))]),
        group("fields", vec![agents, snippet]),
    ];
    crate::widgets::card(
        t("Endpoint", "端点"),
        t("Streamable HTTP, for clients of either protocol era.", "Streamable HTTP，新旧两代协议的客户端均可使用。"),
        vec![scope],
        body,
    )
}

/// Where it goes, and the text.
fn snippet(agent: &str, url: &str, key: &str) -> (&'static str, String) {
    let headers = json!({"Authorization": format!("Bearer {key}")});
    let pretty = |value: Value| format!("{value:#}");
    match agent {
        "MaiBot" => (
            "config/bot_config.toml",
            format!(
                "[[mcp.servers]]\nname = \"console\"\ntransport = \"streamable_http\"\nurl = \"{url}\"\nauthorization = {{ mode = \"bearer\", bearer_token = \"{key}\" }}"
            ),
        ),
        "nanobot" => (
            "~/.nanobot/config.json",
            pretty(
                json!({"tools": {"mcpServers": {"console": {"type": "streamableHttp", "url": url, "headers": headers}}}}),
            ),
        ),
        "Claude Code" => (
            t("In a terminal", "在终端中运行"),
            format!("claude mcp add --transport http console '{url}' --header 'Authorization: Bearer {key}'"),
        ),
        "Claude Desktop" => (
            "claude_desktop_config.json",
            pretty(
                json!({"mcpServers": {"console": {"command": "mcp-console", "args": ["stdio", "--url", url], "env": {"MCP_CONSOLE_TOKEN": key}}}}),
            ),
        ),
        "Cursor" => {
            ("~/.cursor/mcp.json", pretty(json!({"mcpServers": {"console": {"url": url, "headers": headers}}})))
        }
        "VS Code" => (
            ".vscode/mcp.json",
            pretty(json!({"servers": {"console": {"type": "http", "url": url, "headers": headers}}})),
        ),
        "Codex" => (
            "~/.codex/config.toml",
            format!("[mcp_servers.console]\nurl = \"{url}\"\nhttp_headers = {{ Authorization = \"Bearer {key}\" }}"),
        ),
        _ => (
            "opencode.json",
            pretty(json!({"mcp": {"console": {"type": "remote", "url": url, "headers": headers, "oauth": false}}})),
        ),
    }
}
