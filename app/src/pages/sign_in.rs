//! Signing in, and accepting an invitation.

use model::api::{Joined, Role};

use crate::links::{PANEL, query_value, with_query};
use crate::prelude::*;
use crate::shell::{Brand, Preferences};

#[component]
pub fn SignInPage(offers_oidc: bool) -> impl IntoView {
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
        "Double-click the program again, or run “mcp-console open”. Or paste the token from MCP_CONSOLE_TOKEN or from .mcp-console/admin-token beside the configuration. If you were invited, paste your own token.",
        "请再双击一次程序，或运行“mcp-console open”。也可以粘贴 MCP_CONSOLE_TOKEN 的值，或配置文件旁 .mcp-console/admin-token 中的令牌。受邀成员请粘贴自己的令牌。",
    );
    let to_provider =
        || drop(location().assign(&href(&with_query("/login/oidc", "next", &next_page()))));
    let company = t("Sign in with your company account", "使用公司账号登录");
    view! {
        <main class="sign-in">
            <Submittable class="card fields" on_submit=move || sign_in(token.get_untracked())>
                <Brand />
                <h1>{t("Sign in", "登录")}</h1>
                {offers_oidc.then(|| view! { <Button look=Look::Primary label=company on_click=to_provider /> })}
                <Labelled label hint>
                    <TextInput kind=TextKind::Password label value=token />
                </Labelled>
                <FailureNotice failure />
                <Button look=if offers_oidc { Look::Plain } else { Look::Primary } label=t("Sign in", "登录") />
            </Submittable>
            <div class="actions">
                <Preferences />
            </div>
        </main>
    }
}

/// The invitation is used only by a click, and so not by a program that looks at links.
#[component]
pub fn JoinPage() -> impl IntoView {
    let joined = RwSignal::new(None::<Joined>);
    let failure = RwSignal::new(None);
    let job = Job::new();
    let accept = move || {
        let code = location().hash().unwrap_or_default().replace('#', "");
        job.start(async move {
            match api::join(code).send().await {
                Ok(welcome) => joined.set(Some(welcome)),
                Err(refusal) => failure.set(Some(refusal)),
            }
        });
    };
    let step = move || {
        match joined.get() {
        Some(joined) => view! { <Welcome joined /> }.into_any(),
        None => view! {
            <h1>{t("You are invited", "你收到了一份邀请")}</h1>
            <p>{t("This link signs you in to the console, and works once.", "此链接可让你登录控制台，只能使用一次。")}</p>
            <FailureNotice failure />
            <Button look=Look::Primary label=t("Accept the invitation", "接受邀请") on_click=accept />
        }
        .into_any(),
    }
    };
    view! {
        <main class="sign-in">
            <div class="card fields">
                <Brand />
                {step}
            </div>
            <div class="actions">
                <Preferences />
            </div>
        </main>
    }
}

#[component]
fn Welcome(joined: Joined) -> impl IntoView {
    let role = match joined.role {
        Role::Admin => t("You are an admin.", "你是管理员。"),
        Role::Viewer => t(
            "You are a viewer: you can look, but change nothing.",
            "你是查看者：可以查看，但不能修改。",
        ),
    };
    let advice = t(
        "Keep this token as you would a password. It signs you in again, and is shown only now.",
        "请像保管密码一样保管此令牌。再次登录时需要它，且只显示这一次。",
    );
    view! {
        <h1>{fill(t("Welcome, {}", "欢迎，{}"), joined.name)}</h1>
        <p>{role}</p>
        <Notice tone=Tone::Info text=advice />
        <Copyable text=joined.token />
        <Link look=Look::Primary label=t("Open the console", "打开控制台") to=PANEL />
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
