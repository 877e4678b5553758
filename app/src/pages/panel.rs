//! Plugin Extensions: the MCP Services section.

use std::time::Duration;

use model::api::{ServiceRow, Sparklines};

use super::maibot::MaibotCard;
use crate::links::{MANAGE, service_page, use_kept_query};
use crate::prelude::*;
use crate::saving::{Review, report, save_now};
use crate::tasks::every;
use crate::words::service_label;

#[component]
pub fn PanelPage() -> impl IntoView {
    let query = use_kept_query("q");
    let tick = every(Duration::from_secs(15));
    provide_context(latest(fetched(move || {
        tick.track();
        api::sparklines()
    })));
    let count = ui().watch(|state| state.services.len());
    let description = t(
        "Connect local or remote tool services; they become available to MaiBot after saving",
        "连接本地或远程工具服务，保存后即可供麦麦调用",
    );
    let nothing_yet = t(
        "No MCP services yet, click \"Manage services\" to connect more tools",
        "尚未添加 MCP 服务，点击『管理服务』连接更多工具",
    );
    view! {
        <PageHeader title=t("Plugin Extensions", "插件扩展") />
        <OrphanedSettings />
        <MaibotCard />
        <ServiceSearch query />
        <section class="card" aria-labelledby="mcp-services">
            <header>
                <div>
                    <h2 id="mcp-services">
                        <span class="dot"></span>
                        {t("MCP Services", "MCP 服务")}
                        <span class="badge">{count}</span>
                    </h2>
                    <Hint text=description />
                </div>
                <Link
                    icon=icons::LuSettings2
                    label=t("Manage services", "管理服务")
                    to=MANAGE
                />
            </header>
            <ServiceList query row=|address, row| view! { <PanelRow address row /> }.into_any() />
            <NoServices text=nothing_yet />
        </section>
    }
    .into_any()
}

#[component]
pub fn ServiceSearch(query: RwSignal<String>) -> impl IntoView {
    view! {
        <SearchBox label=t("Search by name or transport", "按名称或传输方式搜索") query />
    }
}

#[component]
fn PanelRow(address: Address, row: Memo<ServiceRow>) -> impl IntoView {
    let sparklines = expect_context::<Memo<Option<Sparklines>>>();
    let name = address.name.clone();
    let calls = Memo::new(move |_| sparklines.read().as_ref()?.services.get(&name).cloned());
    view! {
        <a class="row" href=href(&service_page(&address))>
            <span class="name">{service_label(&address)}</span>
            {move || calls.get().map(|calls| view! { <Sparkline calls /> })}
            <ServiceFacts row />
        </a>
        <ServiceAdvice address row />
    }
}

#[component]
fn OrphanedSettings() -> impl IntoView {
    let names = ui().watch(|state| state.orphaned_settings.clone());
    let job = Job::new();
    let notice = move |name: String| {
        let wording = t(
            "The tool filter for “{}” names no service. Until it is attached or discarded, services with a new name expose nothing.",
            "“{}”的工具过滤设置没有对应的服务。在关联或丢弃之前，新名称的服务不会提供任何工具。",
        );
        let text = fill(wording, &name);
        let discard = move || job.start(Review::of_changes().run(api::discard_settings(&name)));
        view! {
            <Notice tone=Tone::Warning text>
                <Button label=t("Discard", "丢弃") on_click=discard />
            </Notice>
        }
    };
    view! { <For each=move || names.get() key=Clone::clone children=notice /> }
}

/// The empty state, with a service that works on any machine.
#[component]
pub fn NoServices(text: &'static str) -> impl IntoView {
    let is_empty = ui().watch(|state| state.services.is_empty() && !state.broken);
    let job = Job::new();
    let add_example = move || {
        job.start(async {
            match api::example_service().send().await {
                Ok(example) => save_now(api::add_service(&example)),
                Err(failure) => report(&failure),
            }
        });
    };
    view! {
        <Show when=move || is_empty.get()>
            <Empty icon=icons::LuPlug text>
                <Button
                    look=Look::Primary
                    icon=icons::LuSparkles
                    label=t("Add an example service", "添加示例服务")
                    on_click=add_example
                />
            </Empty>
        </Show>
    }
    .into_any()
}
