//! The frame around every page: routes, sidebar and what concerns the whole console.

use icondata_core::Icon as Symbol;
use leptos_router::components::{FlatRoutes, Route, Router};
use leptos_router::hooks::use_location;
use leptos_router::path;
use model::{Code, File, Language};
use wasm_bindgen::JsCast;

use crate::dom::{self, set_on_root};
use crate::pages::*;
use crate::prelude::*;
use crate::questions::Questions;
use crate::ui::{Boot, Page, Ui, is_browser};
use crate::waiting_calls::WaitingCalls;
use crate::words::{language_tag, problem_line};
use crate::{leave_guard, links, poll, session};

#[component]
pub fn App(boot: Boot) -> impl IntoView {
    let ui = Ui::provide(&boot);
    let is_signed_in = matches!(boot.page, Page::Console(_));
    if is_browser() {
        dom::ignore_double_clicks();
    }
    if is_browser() && is_signed_in {
        leave_guard::install();
        session::follow_other_tabs();
    }
    // Not before hydration, which must find the page as the server drew it.
    Effect::new(move || {
        if is_signed_in {
            untrack(poll::start);
        }
        set_on_root("data-hydrated", "");
    });

    let shown = boot.page;
    let in_language = move |_| match &shown {
        Page::Console(_) => view! { <Console /> }.into_any(),
        Page::Failure(failure) => view! { <FailurePage failure=failure.clone() /> }.into_any(),
        Page::SignIn { offers_oidc } => {
            view! { <SignInPage offers_oidc=*offers_oidc /> }.into_any()
        }
        Page::Join => view! { <JoinPage /> }.into_any(),
    };
    // The router would take over the links of a page that has no routes to show.
    let page = move || view! { <For each=move || [language_tag(ui.language.get())] key=|tag| *tag children=in_language /> };
    if is_signed_in {
        view! { <Router base=boot.base>{page()}</Router> }.into_any()
    } else {
        page().into_any()
    }
}

#[component]
fn Console() -> impl IntoView {
    // The router would take this link for a page.
    let skip = |event: web_sys::MouseEvent| {
        event.prevent_default();
        dom::focus("#main");
    };
    let nowhere = || view! { <NotFound text=say(&Code::NotFound.into()) /> };
    view! {
        <a class="skip" href="#main" on:click=skip>
            {t("Skip to content", "跳到主要内容")}
        </a>
        <Sidebar />
        <main id="main" tabindex="-1" class:stale=move || ui().lost.read().is_some()>
            <div class="notices">
                <LostNotice />
                <ConsoleNotices />
                <Questions />
                <WaitingCalls />
            </div>
            <FlatRoutes fallback=nowhere>
                <Route path=path!("/plugins") view=PanelPage />
                <Route path=path!("/plugins/new") view=NewServicePage />
                <Route path=path!("/plugins/mcp") view=ManagePage />
                <Route path=path!("/plugins/mcp/:name") view=ServicePage />
                <Route path=path!("/connect") view=ConnectPage />
                <Route path=path!("/activity") view=ActivityPage />
                <Route path=path!("/history") view=HistoryPage />
                <Route path=path!("/oauth/authorize") view=ConsentPage />
                <Route path=path!("/team") view=TeamPage />
                <Route path=path!("/tools") view=ToolsPage />
                <Route path=path!("/playground") view=PlaygroundPage />
            </FlatRoutes>
        </main>
        <PromptArea />
        <ToastArea />
    }
}

#[component]
fn Sidebar() -> impl IntoView {
    let signing_out = Job::new();
    let sign_out = move || signing_out.start(session::sign_out());
    let own_name = match ui().name.get_value() {
        name if ui().is_viewer => Some(fill(t("{} (viewer)", "{}（查看者）"), name)),
        name => ui().has_own_name().then_some(name),
    };
    view! {
        <aside class="sidebar">
            <Brand />
            <nav aria-label=t("Main", "主导航")>
                <p>{t("Extensions", "扩展集成")}</p>
                <SidebarLink
                    icon=icons::LuPuzzle
                    label=t("Plugin Extensions", "插件扩展")
                    to=links::PANEL
                />
                <p>{t("Agents", "智能体")}</p>
                <SidebarLink icon=icons::LuWrench label=t("Tools", "工具") to="/tools" />
                <SidebarLink icon=icons::LuCable label=t("Connect", "接入") to="/connect" />
                <p>{t("Records", "记录")}</p>
                <SidebarLink icon=icons::LuActivity label=t("Activity", "活动") to="/activity" />
                <SidebarLink icon=icons::LuHistory label=t("History", "历史") to="/history" />
                {(!ui().is_viewer).then(|| view! {
                    <p>{t("People", "成员")}</p>
                    <SidebarLink icon=icons::LuUsers label=t("Team", "团队") to="/team" />
                })}
            </nav>
            {own_name.map(|name| view! { <div class="hint person">{name}</div> })}
            <div class="preferences">
                <Preferences />
                <Button
                    look=Look::Icon
                    icon=icons::LuLogOut
                    label=t("Sign out", "退出登录")
                    on_click=sign_out
                    for_viewers=true
                />
            </div>
        </aside>
    }
    .into_any()
}

#[component]
fn SidebarLink(icon: Symbol, label: &'static str, to: &'static str) -> impl IntoView {
    let path = use_location().pathname;
    let current = move || path.read().starts_with(&href(to)).then_some("page");
    view! {
        <a href=href(to) aria-current=current>
            <Icon icon />
            <span>{label}</span>
        </a>
    }
    .into_any()
}

#[component]
pub fn Brand() -> impl IntoView {
    view! {
        <div class="brand">
            <span class="logo">
                <Icon icon=icons::LuPlug />
            </span>
            "MCP Console"
        </div>
    }
    .into_any()
}

#[component]
pub fn Preferences() -> impl IntoView {
    let switch_language = || spawn_local(switch_language());
    let theme = t("Switch between light and dark", "切换浅色或深色");
    view! {
        <Button
            look=Look::Quiet
            icon=icons::LuLanguages
            label=t("中文", "English")
            on_click=switch_language
            for_viewers=true
        />
        <Button look=Look::Icon icon=icons::LuSunMoon label=theme on_click=switch_theme for_viewers=true />
    }
    .into_any()
}

async fn switch_language() {
    if !leave_guard::may_leave().await {
        return;
    }
    let other = match ui().language.get_untracked() {
        Language::English => Language::Chinese,
        Language::Chinese => Language::English,
    };
    remember("language", language_tag(other));
    set_on_root("lang", language_tag(other));
    ui().toast.set(None);
    ui().language.set(other);
}

fn switch_theme() {
    let style = document()
        .document_element()
        .and_then(|root| window().get_computed_style(&root).ok()?);
    let scheme = style.and_then(|style| style.get_property_value("color-scheme").ok());
    let other = if scheme.as_deref() == Some("dark") {
        "light"
    } else {
        "dark"
    };
    remember("theme", other);
    set_on_root("data-theme", other);
}

/// In a cookie, so that the server renders the next page the same way.
fn remember(name: &str, value: &str) {
    let cookie = format!(
        "mcp_console_{name}={value}; Path={}; Max-Age=31536000; SameSite=Lax",
        href("/")
    );
    let _ = document()
        .unchecked_into::<web_sys::HtmlDocument>()
        .set_cookie(&cookie);
}

#[component]
fn LostNotice() -> impl IntoView {
    let notice = |failure: Failure| {
        let text = format!(
            "{} {}",
            say(&failure.reason),
            t(
                "The states shown are not live.",
                "当前显示的状态不是实时的。"
            )
        );
        // In another tab, so that what was typed here stays.
        let sign_in = view! {
            <a class="button" href=href("/login") target="_blank">
                {t("Sign in", "登录")}
            </a>
        };
        view! {
            <Notice tone=Tone::Bad text>
                {(failure.status == 401).then_some(sign_in)}
            </Notice>
        }
    };
    move || ui().lost.get().map(notice)
}

/// What is wrong with each file as a whole.
#[component]
fn ConsoleNotices() -> impl IntoView {
    let read_only = ui().watch(|state| state.read_only.clone());
    let read_only = move || {
        let text = format!(
            "{} {}",
            t("The console is read-only.", "控制台为只读。"),
            say(&read_only.get()?)
        );
        Some(view! { <Notice tone=Tone::Warning text /> })
    };
    let restarted = ui().watch(|state| state.restarted_tasks.clone());
    let restarted = move || {
        let lines: Vec<_> = restarted.read().iter().map(say).collect();
        (!lines.is_empty()).then(|| view! { <Notice tone=Tone::Warning text=lines.join("\n") /> })
    };
    view! {
        <FileProblems file=File::Config />
        <FileProblems file=File::Services />
        <FileProblems file=File::Settings />
        {read_only}
        {restarted}
    }
}

#[component]
fn FileProblems(file: File) -> impl IntoView {
    let lines = ui().watch(move |state| {
        let general = state
            .problems
            .iter()
            .filter(|problem| problem.file == file && problem.service.is_none());
        general
            .map(|problem| problem_line(problem, state))
            .collect::<Vec<_>>()
    });
    let is_broken = ui().watch(|state| state.broken);
    move || {
        let mut lines = lines.get();
        let restore = (is_broken.get() && !lines.is_empty()).then(|| {
            let kept = t(
                "Running services are left as they were, and the file is not saved over.",
                "运行中的服务保持不变，该文件也不会被覆盖。",
            );
            lines.push(kept.into());
            view! { <Link label=t("Restore a version", "恢复历史版本") to="/history" /> }
        });
        (!lines.is_empty()).then(|| {
            view! {
                <Notice tone=Tone::Bad text=lines.join("\n")>
                    <Link label=t("Edit as text", "以文本编辑") to=text_editor_page(file) />
                    {restore}
                </Notice>
            }
        })
    }
}
