//! Plugin Extensions: the MCP Services section.

use model::api::{ServiceRow, Sparklines};

use crate::prelude::*;

pub fn page() -> AnyView {
    let query = RwSignal::new(String::new());
    let tick = every(std::time::Duration::from_secs(15));
    provide_context(Fetch::<Sparklines>::new(move || (tick.track(), Request::get("/activity/sparklines")).1));
    let count = ui().watch(|state| state.services.len());
    let manage = link(Look::Plain, Some(icons::LuSettings2), t("Manage services", "管理服务"), "/plugins/mcp");
    let description = t(
        "Connect local or remote tool services; they become available to MaiBot after saving",
        "连接本地或远程工具服务，保存后即可供麦麦调用",
    );
    view! {
        {page_header(t("Plugin Extensions", "插件扩展").into(), "", vec![])}
        {orphans()}
        {search_box(t("Search by name or transport", "按名称或传输方式搜索"), query)}
        <section class="card" aria-labelledby="mcp-services">
            <header>
                <div>
                    <h2 id="mcp-services">
                        <span class="dot"></span>
                        {t("MCP Services", "MCP 服务")}
                        {live(move || text("badge", count.get().to_string()))}
                    </h2>
                    {hint(description)}
                </div>
                {group("actions", vec![manage])}
            </header>
            {service_list(query, row)}
            {no_services(t(
                "No MCP services yet, click \"Manage services\" to connect more tools",
                "尚未添加 MCP 服务，点击『管理服务』连接更多工具",
            ))}
        </section>
    }
    .into_any()
}

fn row(entry: Entry, row: Memo<ServiceRow>) -> AnyView {
    let (lines, name) = (expect_context::<Fetch<Sparklines>>(), entry.name.clone());
    let calls = Memo::new(move |_| lines.value.read().as_ref()?.services.get(&name).cloned());
    let line = live(move || calls.get().map_or_else(nothing, |calls| sparkline(&calls)));
    let summary =
        view! { <a class="row" href=href(&entry.page())>{text("name", entry.label())}{line}{service_facts(row)}</a> };
    vec![summary.into_any(), service_advice(entry, row)].into_any()
}

fn orphans() -> AnyView {
    let names = ui().watch(|state| state.orphaned_settings.clone());
    let orphan = |name: String| {
        let wording = t(
            "The tool filter for “{}” names no service. Until it is attached or discarded, services with a new name expose nothing.",
            "“{}”的工具过滤设置没有对应的服务。在关联或丢弃之前，新名称的服务不会提供任何工具。",
        );
        let path = format!("/orphaned-settings/{}", encode(&name));
        let discard = move || Review::new(Request::delete(&path).at(ui().revision())).start();
        notice(Tone::Warning, fill(wording, name), button(Look::Plain, None, t("Discard", "丢弃"), discard))
    };
    live(move || names.get().into_iter().map(orphan).collect::<Vec<_>>().into_any())
}

/// The empty state, with a service that works on any machine.
pub fn no_services(prompt: &'static str) -> AnyView {
    let is_empty = ui().watch(|state| state.services.is_empty() && !state.broken);
    let add_example = || {
        spawn_local(async {
            match Request::get("/example-service").json::<Value>().await {
                Ok(example) => save_now(Request::post("/services", &example)),
                Err(failure) => report(&failure),
            }
        });
    };
    live(move || {
        when(is_empty.get(), || {
            let add = button(
                Look::Primary,
                Some(icons::LuSparkles),
                t("Add an example service", "添加示例服务"),
                add_example,
            );
            empty(icons::LuPlug, prompt, add)
        })
    })
}
