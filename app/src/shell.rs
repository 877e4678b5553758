//! The frame around every page: routes, sidebar and what concerns the whole console.

use leptos_router::components::{FlatRoutes, Route, Router};
use leptos_router::hooks::use_location;
use leptos_router::path;
use model::Language;
use wasm_bindgen::JsCast;

use crate::leave_guard::{self, unless_dirty};
use crate::prelude::*;
use crate::ui::{Boot, Ui, is_browser};
use crate::{pages, poll};

/// The routes below, as the server spells them.
#[cfg(feature = "ssr")]
pub const PAGES: &[&str] = &[
    "/plugins",
    "/plugins/new",
    "/plugins/mcp",
    "/plugins/mcp/{name}",
    "/tools",
    "/playground",
    "/connect",
    "/activity",
    "/history",
];

#[component]
pub fn App(boot: Boot) -> AnyView {
    let (signed_in, base) = (boot.state.is_some(), boot.base.clone());
    let ui = Ui::provide(boot);
    if is_browser() && signed_in {
        leave_guard::install();
    }
    Effect::new(move || {
        if signed_in {
            untrack(poll::start);
        }
        set_on_root("data-hydrated", "");
    });
    let content = move || {
        ui.language.track();
        ui.redraw.track();
        untrack(|| if signed_in { frame() } else { pages::sign_in::page() })
    };
    view! { <Router base>{content}</Router> }.into_any()
}

fn frame() -> AnyView {
    view! {
        <a class="skip" href="#main">{t("Skip to content", "跳到主要内容")}</a>
        {sidebar()}
        <main id="main" class:stale=move || ui().lost.read().is_some()>
            {notices()}
            <FlatRoutes fallback=|| empty(icons::LuSearchX, t("Nothing is at this address.", "该地址不存在。"), ().into_any())>
                <Route path=path!("/plugins") view=pages::panel::page />
                <Route path=path!("/plugins/new") view=pages::service::new_page />
                <Route path=path!("/plugins/mcp") view=pages::manage::page />
                <Route path=path!("/plugins/mcp/:name") view=pages::service::page />
                <Route path=path!("/connect") view=pages::connect::page />
                <Route path=path!("/activity") view=pages::activity::page />
                <Route path=path!("/history") view=pages::history::page />
                <Route path=path!("/tools") view=pages::tools::page />
                <Route path=path!("/playground") view=pages::playground::page />
            </FlatRoutes>
        </main>
        {overlays()}
    }
    .into_any()
}

fn sidebar() -> AnyView {
    let path = use_location().pathname;
    let entry = |symbol, label: &'static str, to: &str| {
        let to = href(to);
        let target = to.clone();
        let current = move || path.read().starts_with(&target).then_some("page");
        view! { <a href=to aria-current=current>{icon(symbol)}<span>{label}</span></a> }.into_any()
    };
    let sign_out = || {
        unless_dirty(|| {
            spawn_local(async {
                let _ = Request::delete("/session").send().await;
                let _ = location().assign(&href("/login"));
            });
        });
    };
    view! {
        <aside class="sidebar">
            {brand()}
            <nav aria-label=t("Main", "主导航")>
                <p>{t("Extensions", "扩展集成")}</p>
                {entry(icons::LuPuzzle, t("Plugin Extensions", "插件扩展"), "/plugins")}
                <p>{t("Agents", "智能体")}</p>
                {entry(icons::LuWrench, t("Tools", "工具"), "/tools")}
                {entry(icons::LuCable, t("Connect", "接入"), "/connect")}
                <p>{t("Records", "记录")}</p>
                {entry(icons::LuActivity, t("Activity", "活动"), "/activity")}
                {entry(icons::LuHistory, t("History", "历史"), "/history")}
            </nav>
            <div class="preferences">
                {preferences()}
                {icon_button(icons::LuLogOut, t("Sign out", "退出登录").into(), sign_out)}
            </div>
        </aside>
    }
    .into_any()
}

pub fn brand() -> AnyView {
    view! { <div class="brand"><span class="logo">{icon(icons::LuPlug)}</span>"MCP Console"</div> }.into_any()
}

pub fn preferences() -> AnyView {
    let switch_language = || {
        unless_dirty(|| {
            let other =
                if ui().language.get_untracked() == Language::English { Language::Chinese } else { Language::English };
            remember("language", language_tag(other));
            set_on_root("lang", language_tag(other));
            ui().language.set(other);
        });
    };
    let switch_theme = || {
        let scheme = document().document_element().and_then(|root| window().get_computed_style(&root).ok()?);
        let is_dark = scheme.and_then(|style| style.get_property_value("color-scheme").ok()).as_deref() == Some("dark");
        let other = if is_dark { "light" } else { "dark" };
        remember("theme", other);
        set_on_root("data-theme", other);
    };
    view! {
        {button(Look::Quiet, Some(icons::LuLanguages), t("中文", "English"), switch_language)}
        {icon_button(icons::LuSunMoon, t("Switch between light and dark", "切换浅色或深色").into(), switch_theme)}
    }
    .into_any()
}

pub fn language_tag(language: Language) -> &'static str {
    if language == Language::Chinese { "zh-CN" } else { "en" }
}

/// What is wrong with the console or its files as a whole.
fn notices() -> AnyView {
    let lost = move || {
        ui().lost.get().map(|failure| {
            let sign_in = (failure.status == 401)
                .then(|| view! { <a class="button" href=href("/login") target="_blank">{t("Sign in", "登录")}</a> });
            let text = format!(
                "{} {}",
                say(&failure.reason),
                t("The states shown are not live.", "当前显示的状态不是实时的。")
            );
            notice(Tone::Bad, text, sign_in.into_any())
        })
    };
    let files = ui().watch(|state| {
        let general = state.problems.iter().filter(|problem| problem.service.is_none());
        let lines = general.map(|problem| problem_line(problem, state)).collect::<Vec<_>>();
        (state.broken, lines, state.read_only.clone())
    });
    let files = move || {
        let (broken, mut lines, read_only) = files.get();
        if broken {
            lines.push(
                t(
                    "Running services are left as they were, and the file is not saved over.",
                    "运行中的服务保持不变，该文件也不会被覆盖。",
                )
                .into(),
            );
        }
        let mend = || link(Look::Plain, None, t("Edit as text", "以文本编辑"), "/history?tab=toml");
        let problems = (!lines.is_empty()).then(|| notice(Tone::Bad, lines.join("\n"), mend()));
        let read_only = read_only.map(|reason| {
            notice(
                Tone::Warning,
                format!("{} {}", t("The console is read-only.", "控制台为只读。"), say(&reason)),
                ().into_any(),
            )
        });
        (problems, read_only)
    };
    view! { <div class="notices">{lost}{files}{crate::questions::notices()}</div> }.into_any()
}

fn set_on_root(attribute: &str, value: &str) {
    let _ = document().document_element().map(|root| root.set_attribute(attribute, value));
}

/// In a cookie, so that the server renders the next page the same way.
fn remember(name: &str, value: &str) {
    let cookie = format!("mcp_console_{name}={value}; Path={}; Max-Age=31536000; SameSite=Lax", href("/"));
    let _ = document().unchecked_into::<web_sys::HtmlDocument>().set_cookie(&cookie);
}
