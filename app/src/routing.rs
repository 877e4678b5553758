//! The dialogs that put MaiBot behind the console, and take it out again.

use model::{Code, Problem};

use crate::prelude::*;
use crate::saving::{Review, report};

pub fn offer_label() -> &'static str {
    t("Route MaiBot", "接入麦麦")
}

/// Says whether a save was refused only because MaiBot connects to the service by itself.
pub fn would_help(problems: &[Problem]) -> bool {
    let is_ignored = |problem: &Problem| problem.reason.code == Code::MaibotWouldIgnore;
    problems.iter().any(is_ignored)
}

pub async fn route() {
    match api::routing().send().await {
        Ok(status) if status.asks_for_address => route_at(status.address).await,
        Ok(_) => review_routing(None).await,
        Err(failure) => report(&failure),
    }
}

/// Asks for the address first, with this one filled in.
pub async fn route_at(suggested: String) {
    let typed = ArcRwSignal::new(suggested);
    let shown = typed.clone();
    let body = move || {
        let hint = t(
            "If MaiBot runs in Docker or on another machine, give the address at which it reaches the console, such as http://mcp-console:8741. The console then answers to that name.",
            "如果麦麦运行在 Docker 或另一台机器上，请填写它访问控制台的地址，例如 http://mcp-console:8741。控制台随后会接受该主机名。",
        );
        let value = RwSignal::from(shown.clone());
        view! {
            <div class="stack">
                <Hint text=hint />
                <TextInput label=t("The console's address", "控制台地址") value />
            </div>
        }
    };
    let title = t(
        "Where does MaiBot find the console?",
        "麦麦通过哪个地址访问控制台？",
    );
    let prompt = Prompt::new(title, body).confirm(t("Continue", "继续"), Look::Primary);
    if prompt.ask().await {
        review_routing(Some(typed.get_untracked())).await;
    }
}

pub async fn review_routing(address: Option<String>) {
    let is_routed = ui().state.read_untracked().services_path.is_some();
    let review = if is_routed {
        Review::of_changes()
    } else {
        let title = t(
            "Route MaiBot through the console?",
            "让麦麦经由控制台连接？",
        );
        let consequence = t(
            "The services move to mcp-services.toml, and MaiBot gets one entry with a key of its own. It then has its tools only while the console runs. You can go back at any time.",
            "服务将移至 mcp-services.toml，麦麦只保留一个带有专用密钥的条目。此后只有控制台运行时麦麦才能使用工具。你可以随时恢复。",
        );
        Review::new(title, offer_label(), Look::Primary).note(Tone::Info, consequence)
    };
    review.run(api::route_maibot(address)).await;
}

pub async fn unroute() {
    let status = match api::routing().send().await {
        Ok(status) => status,
        Err(failure) => return report(&failure),
    };
    let title = t(
        "Move the services back to MaiBot's file?",
        "把服务移回麦麦的配置文件？",
    );
    let mut review = Review::new(title, t("Move back", "移回"), Look::Primary);
    if !status.not_honoured.is_empty() {
        let lines: Vec<_> = status.not_honoured.iter().map(say).collect();
        review = review.note(Tone::Warning, lines.join("\n"));
    }
    review.run(api::unroute_maibot()).await;
}
