use crate::links::{PANEL, query_value};
use crate::prelude::*;
use crate::shell::{Brand, Preferences};

#[component]
pub fn SignInPage() -> impl IntoView {
    let token = RwSignal::new(String::new());
    let failure = RwSignal::new(None);
    let job = Job::new();
    let sign_in = move |token: String| {
        job.restart(async move {
            match api::sign_in(token).send().await {
                Ok(()) => drop(location().replace(&href(&next_page()))),
                Err(refusal) => failure.set(Some(refusal)),
            }
        });
    };
    let follow_link = move || {
        if let Some(code) = location().hash().unwrap_or_default().strip_prefix('#') {
            sign_in(code.to_owned());
        }
    };
    Effect::new(move || {
        follow_link();
        let listener = window_event_listener(leptos::ev::hashchange, move |_| follow_link());
        on_cleanup(|| listener.remove());
    });

    let label = t("Admin token", "管理员令牌");
    let hint = t(
        "Double-click the program again, or run “mcp-console open”. Or paste the token from MCP_CONSOLE_TOKEN or from .mcp-console/admin-token beside the configuration.",
        "请再双击一次程序，或运行“mcp-console open”。也可以粘贴 MCP_CONSOLE_TOKEN 的值，或配置文件旁 .mcp-console/admin-token 中的令牌。",
    );
    view! {
        <main class="sign-in">
            <Submittable class="card fields" on_submit=move || sign_in(token.get_untracked())>
                <Brand />
                <h1>{t("Sign in", "登录")}</h1>
                <Labelled label hint>
                    <TextInput kind=TextKind::Password label value=token />
                </Labelled>
                <FailureNotice failure />
                <Button look=Look::Primary label=t("Sign in", "登录") />
            </Submittable>
            <div class="actions">
                <Preferences />
            </div>
        </main>
    }
}

/// Only a path of this console, or a link to this page could lead anywhere.
fn next_page() -> String {
    let is_ours =
        |next: &String| next.starts_with('/') && next[1..].starts_with(char::is_alphabetic);
    query_value(&location().search().unwrap_or_default(), "next")
        .filter(is_ours)
        .unwrap_or_else(|| PANEL.into())
}
