//! Team: who may sign in, and who has.

mod people;
mod provider;
mod sign_ins;

use std::time::Duration;

use model::api::Role;

use self::people::People;
use self::provider::ProviderSettings;
use self::sign_ins::SignIns;
use crate::api::Request;
use crate::prelude::*;
use crate::saving::report;
use crate::tasks::every;

#[component]
pub fn TeamPage() -> impl IntoView {
    let changed = every(Duration::from_secs(5));
    let description = t(
        "Give each person a name of their own, so that the history says who did what. The admin token keeps working.",
        "让每个人使用自己的名字，历史记录就能说明是谁做了什么。管理员令牌仍然有效。",
    );
    view! {
        <PageHeader title=t("Team", "团队") description />
        <People changed />
        <SignIns changed />
        <ProviderSettings />
    }
    .into_any()
}

fn role_label(role: Role) -> &'static str {
    match role {
        Role::Viewer => t("Viewer", "查看者"),
        Role::Admin => t("Admin", "管理员"),
    }
}

/// Sends the request once the admin has confirmed it.
async fn send_if_confirmed(prompt: Prompt, request: Request<()>, changed: Trigger) {
    if prompt.ask().await {
        let _ = request.send().await.inspect_err(report);
        changed.notify();
        crate::poll::refresh().await;
    }
}
