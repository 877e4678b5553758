use leptos_router::hooks::use_query_map;
use model::api::Failure;

use crate::form::Input;
use crate::prelude::*;
use crate::shell::{brand, preferences};

pub fn page() -> AnyView {
    let (token, failure) = (RwSignal::new(String::new()), RwSignal::new(None::<Failure>));
    // Only a path of this console, or the link could lead anywhere.
    let is_ours = |next: &String| next.starts_with('/') && next[1..].starts_with(char::is_alphabetic);
    let next = use_query_map().get_untracked().get("next").filter(is_ours).unwrap_or_else(|| "/plugins".into());
    let sign_in = Callback::new(move |token: String| {
        let next = href(&next);
        spawn_local(async move {
            match Request::post("/session", &json!({"token": token})).send().await {
                Ok(_) => drop(location().replace(&next)),
                Err(refusal) => failure.set(Some(refusal)),
            }
        });
    });
    let follow_link = move || {
        if let Some(code) = location().hash().unwrap_or_default().strip_prefix('#') {
            sign_in.run(code.to_owned());
        }
    };
    Effect::new(move || {
        follow_link();
        let listener = window_event_listener(leptos::ev::hashchange, move |_| follow_link());
        on_cleanup(|| listener.remove());
    });

    let input =
        Input { kind: "password", ..Input::new(t("Admin token", "管理员令牌"), "", move |text| token.set(text)) };
    let explanation = hint(t(
        "Open the link that the console printed when it started, or paste the token from MCP_CONSOLE_TOKEN or from .mcp-console/admin-token beside the configuration.",
        "请打开控制台启动时输出的链接，或粘贴 MCP_CONSOLE_TOKEN 的值，或配置文件旁 .mcp-console/admin-token 中的令牌。",
    ));
    let submit = move |event: web_sys::SubmitEvent| {
        event.prevent_default();
        sign_in.run(token.get_untracked());
    };
    view! {
        <main class="sign-in">
            <form class="card fields" on:submit=submit>
                {brand()}
                <h1>{t("Sign in", "登录")}</h1>
                {input.labelled(explanation)}
                {live(move || failure.read().as_ref().map_or_else(nothing, failure_notice))}
                <button class="button primary" type="submit">{t("Sign in", "登录")}</button>
            </form>
            {group("actions", vec![preferences()])}
        </main>
    }
    .into_any()
}
